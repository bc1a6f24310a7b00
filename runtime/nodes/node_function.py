"""The editor, the importer and every runner ask here which function of a Python or R node runs."""

import ast
from collections.abc import Collection, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Function:
    """This class describes a top-level function as it is written, whatever a decorator makes of it."""

    name: str
    parameters: Collection[str]
    # A call must pass these parameters.
    required: Collection[str]
    # A function takes any argument if it has `**` or `...`.
    takes_any: bool

    @classmethod
    def in_python(cls, name: str, arguments: ast.arguments) -> "Function":
        positional = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
        defaults = {
            each.arg: default for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        }
        required = positional[: len(positional) - len(arguments.defaults)]
        required += [keyword for keyword, default in defaults.items() if default is None]
        return cls(name, [*positional, *defaults], required, arguments.kwarg is not None)

    def takes(self, inputs: Collection[str]) -> bool:
        return self.takes_any or all(alias in self.parameters for alias in inputs)

    def fits(self, inputs: Collection[str]) -> bool:
        return self.takes(inputs) and all(parameter in inputs for parameter in self.required)


def choose(functions: Iterable[Function], name: str, inputs: Collection[str]) -> Function:
    """Picks the one named as the node, else the first to fit the inputs, else the first to take them, else the first.

    There must be a function. A function that is defined twice has its first place and its last parameters.
    """
    final = {function.name: function for function in functions}
    return final.get(name) or min(final.values(), key=lambda each: (not each.fits(inputs), not each.takes(inputs)))
