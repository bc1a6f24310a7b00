"""Python nodes and console commands run in a namespace."""

import ast
import copy
import inspect
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from pyspark.sql import SparkSession

from runtime.nodes import plots
from runtime.nodes.console_variables import ConsoleVariables
from runtime.nodes.node_function import Function, choose
from runtime.nodes.sources import NodeError, Sources
from runtime.nodes.transforms import TransformOutput, Transforms
from runtime.protocol import Step


class Namespace:
    """Each step has its own Python module. As `__main__`, its functions and classes reach UDF workers by value."""

    def __init__(self, spark: SparkSession, sources: Sources, output: TransformOutput | None = None) -> None:
        self._sources = sources
        self._module = ModuleType("__main__")
        self._names = vars(self._module)
        self._names.update(
            spark=spark,
            Transforms=Transforms(output),
            set_output_image_type=plots.set_output_image_type,
            output_image_type=plots.output_image_type,
            # Jobs never share an interpreter, so there is nothing to synchronise.
            synchronous_node_execution=lambda function: function,
        )
        self._global_code = ""
        self._variables = ConsoleVariables(self._names)

    def load_global_code(self, step: Step) -> None:
        """Runs the step's global code, unless the same code ran here last."""
        if step.global_code != self._global_code:
            filename = self._sources.add(step, is_global=True)
            self._execute(ast.parse(step.global_code, filename), filename)
            self._global_code = step.global_code

    def load_node(self, step: Step) -> Callable[[Mapping[str, Any]], Any]:
        """Runs the node's code, and returns a way to call its function with arguments by name."""
        filename = self._sources.add(step)
        tree = ast.parse(step.code, filename)
        self._execute(tree, filename)
        definitions = [
            statement
            for statement in tree.body
            if isinstance(statement, ast.FunctionDef) and callable(self._names.get(statement.name))
        ]
        if not definitions:
            raise NodeError(f"This node defines no function. Put its code in “def {step.name}(…):”.")
        aliases = [argument.alias for argument in step.arguments]
        lines = {each.name: each.lineno for each in definitions}
        name = choose((Function.in_python(each.name, each.args) for each in definitions), step.name, aliases).name
        # A decorator may have changed what the function takes.
        signature = inspect.signature(self._names[name])
        if unwanted := _unwanted(signature, aliases):
            raise NodeError(
                f"{name}() has no parameter for the input “{unwanted[0]}”. Add the parameter, or remove the input.",
                lines[name],
            )
        if missing := _missing(signature, aliases):
            raise NodeError(
                f"The parameter “{missing[0]}” of {name}() is not an input of this node. "
                "Connect a node of that name, or remove the parameter.",
                lines[name],
            )
        return lambda arguments: _call(self._names[name], signature, dict(arguments))

    def run_command(self, step: Step, variables: Mapping[str, Any]) -> Any:
        """Returns the value of the last statement, if that is an expression."""
        filename = self._sources.add(step)
        tree = ast.parse(step.code, filename)
        last = tree.body[-1] if tree.body else None
        with self._variables.offering(variables):
            if not isinstance(last, ast.Expr):
                return self._execute(tree, filename)
            tree.body.pop()
            self._execute(tree, filename)
            return eval(compile(ast.Expression(last.value), filename, "eval"), self._names)

    def _execute(self, tree: ast.Module, filename: str) -> None:
        sys.modules["__main__"] = self._module
        exec(compile(tree, filename, "exec"), self._names)


def _named(signature: inspect.Signature) -> list[inspect.Parameter]:
    return [p for p in signature.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _unwanted(signature: inspect.Signature, aliases: list[str]) -> list[str]:
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
        return []
    return [alias for alias in aliases if alias not in [parameter.name for parameter in _named(signature)]]


def _missing(signature: inspect.Signature, aliases: list[str]) -> list[str]:
    return [p.name for p in _named(signature) if p.default is p.empty and p.name not in aliases]


def _call(function: Callable[..., Any], signature: inspect.Signature, arguments: dict[str, Any]) -> Any:
    # Arguments go by position where possible, which also suits a decorator that passes on only `*args`.
    positional = [arguments.pop(p.name, p.default) for p in _named(signature) if p.kind != p.KEYWORD_ONLY]
    return function(*positional, **arguments)


def copied(value: Any) -> Any:
    """Copies a value, so that no child sees what another did to it. A value that can't be copied is shared."""
    try:
        return copy.deepcopy(value)
    except Exception:
        return value
