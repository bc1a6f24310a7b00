"""A Python node is a function whose parameters are its inputs."""

import ast
import textwrap
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from runtime.nodes.node_function import Function
from workbook.code import signature
from workbook.code.python_annotations import imported_names, input_type
from workbook.code.python_rename import rename_input as rename_input
from workbook.code.python_rename import rename_self as rename_self
from workbook.code.python_scopes import uses
from workbook.code.python_syntax import GRAMMAR, find_signature, function_names, named_parameters, parse, read_signature
from workbook.code.signature import Definition, Parameter
from workbook.code.text import CLOSING, NEWLINE, OPENING, Edit, apply, indent, line_starts, offset_of, scan


def definitions(code: str) -> list[Definition]:
    """Returns the top-level functions, or none unless every signature can be read."""
    names = function_names(code)
    # Broken text above the first function may be the node's own `def`, and this one only a helper.
    if not names or not parse(code[: names[0].end] + "(): pass"):
        return []
    listed = []
    for name, end in zip(names, [*(following.start for following in names[1:]), len(code)], strict=True):
        if not (found := read_signature(code, name)):
            return []
        words = {token.text for token in scan(GRAMMAR, code[found[0].closing.end : end])}
        listed.append(Definition(name, Function.in_python(name.text, found[1]), words))
    return listed


def references(code: str, name: str) -> list[str] | None:
    found = find_signature(code, name)
    return [parameter.arg for parameter in named_parameters(found[1])] if found else None


def input_types(code: str, name: str, global_code: str) -> dict[str, str | None] | None:
    found = find_signature(code, name)
    if not found:
        return None
    parameters = named_parameters(found[1])
    imported = imported_names(global_code, code) if any(parameter.annotation for parameter in parameters) else {}
    return {parameter.arg: input_type(parameter.annotation, imported) for parameter in parameters}


def starter(name: str, aliases: Sequence[str]) -> str:
    return f"def {name}({', '.join(aliases)}):\n    return {aliases[0] if aliases else 'spark.range(10)'}\n"


def add_input(code: str, name: str, alias: str) -> str:
    found = find_signature(code, name)
    if not found:
        return code
    listed, arguments = found
    taken = [*named_parameters(arguments), arguments.vararg, arguments.kwarg]
    if any(parameter and parameter.arg == alias for parameter in taken):
        return code
    required = len(arguments.posonlyargs) + len(arguments.args) - len(arguments.defaults)
    if required >= len(arguments.posonlyargs):
        return signature.insert(code, listed, required + bool(arguments.posonlyargs), alias)
    # After a positional-only default, only a keyword-only parameter may go without one.
    index = len(listed.parameters) - bool(arguments.kwarg)
    return signature.insert(code, listed, index, alias if listed.find("*") is not None else f"*, {alias}")


def remove_input(code: str, name: str, alias: str) -> str:
    found = find_signature(code, name)
    index = found[0].find(alias) if found else None
    if not found or index is None:
        return code
    listed, arguments = found
    # A `/` or `*` that would be left marking nothing goes too.
    if [parameter.arg for parameter in arguments.posonlyargs] == [alias]:
        doomed = [index + 1, index]
    elif [parameter.arg for parameter in arguments.kwonlyargs] == [alias] and not arguments.vararg:
        doomed = [index, index - 1]
    else:
        doomed = [index]
    for index in doomed:
        code = signature.remove(code, listed, index)
        listed = signature.read(listed.name, scan(GRAMMAR, code, listed.opening.start), lambdas=True) or listed
    return code


def set_input_type(code: str, name: str, alias: str, type: str, global_code: str) -> str:
    found = find_signature(code, name)
    index = found[0].find(alias) if found else None
    if not found or index is None or (input_types(code, name, global_code) or {}).get(alias) in (None, type):
        return code
    parameter = found[0].parameters[index]
    return apply(code, [_without_annotation(parameter)])


def _without_annotation(parameter: Parameter) -> Edit:
    depth = 0
    for token, following in pairwise(parameter.tokens):
        if token.text == "=" and depth == 0:
            return Edit(parameter.tokens[0].end, following.start, "=")
        depth += (token.text in OPENING) - (token.text in CLOSING)
    return Edit(parameter.tokens[0].end, parameter.end, "")


def mentioned_names(command: str) -> set[str]:
    tree = parse(command) or parse(textwrap.dedent(command))
    read: set[str] = set()
    defined: set[str] = set()
    for use in uses(tree) if tree else []:
        if use.owner is tree and use.name not in defined:
            (defined if use.binds else read).add(use.name)
    return read


def command_to_node(command: str, name: str, aliases: Sequence[str]) -> str:
    command = NEWLINE.sub("\n", command)
    if not parse(command):
        command = textwrap.dedent(command)
    tree = parse(command)
    hoisted, body = _as_body(command, tree) if tree else ([], command)
    imports = "\n".join(hoisted) + "\n\n" if hoisted else ""
    body = indent(GRAMMAR, body.strip("\n").rstrip())
    return f"{imports}def {name}({', '.join(aliases)}):\n{body}\n"


def _as_body(command: str, tree: ast.Module) -> tuple[list[str], str]:
    """Returns the imports that a function can't hold, and the rest of the command, ending in a return."""
    offset = partial(offset_of, command, line_starts(command))
    hoisted, edits = [], []
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    for node in sorted(imports, key=lambda node: (node.lineno, node.col_offset)):
        if node.names[0].name == "*" or node.module == "__future__":
            start, end = offset(node.lineno, node.col_offset), offset(node.end_lineno or 1, node.end_col_offset or 0)
            hoisted.append(command[start:end])
            alone = node.col_offset == 0 and command[end : end + 1] in "\n"
            edits.append(Edit(start, end + 1, "") if alone else Edit(start, end, "pass"))
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        start = offset(last.lineno, last.col_offset)
        return hoisted, apply(command, [*edits, Edit(start, start, "return ")])
    return hoisted, f"{apply(command, edits).rstrip()}\nreturn {_last_assigned(tree)}"


def _last_assigned(tree: ast.Module) -> str | None:
    pending: list[ast.AST] = list(tree.body)
    while pending:
        match pending.pop():
            case ast.Assign(targets=[target, *_]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target):
                # After `table["x"] = 1`, the table is what was being made.
                while isinstance(target, ast.Subscript | ast.Attribute):
                    target = target.value
                if isinstance(target, ast.Name):
                    return target.id
            case (
                ast.If(body=body) | ast.For(body=body) | ast.While(body=body) | ast.With(body=body) | ast.Try(body=body)
            ):
                pending += body
    return None
