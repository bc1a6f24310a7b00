"""A parameter's annotation can set the type of its input."""

import ast
import re

from workbook.code.python_syntax import dotted_name, parse

# Imports are found by pattern, so that an annotation keeps its meaning while other lines are broken.
_IMPORT = re.compile(r"(?<![^\r\n])(?:import[ \t][^\r\n]*|from[ \t]+[\w.]+[ \t]+import\b(?:[ \t]*\([^()]*\)|[^\r\n]*))")
_CUSTOMARY = {"pd": "pandas"}
_FRAME_MODULES = ("pandas", "pyspark.sql", "pyspark.sql.dataframe")


def imported_names(*sources: str) -> dict[str, str]:
    """Returns what top-level imports call things, such as `{"pd": "pandas"}`. Later sources win."""
    names = dict(_CUSTOMARY)
    for source in sources:
        for match in _IMPORT.finditer(source):
            tree = parse(match[0])
            for statement in tree.body if tree else []:
                if isinstance(statement, ast.Import):
                    names |= {alias.asname: alias.name for alias in statement.names if alias.asname}
                elif isinstance(statement, ast.ImportFrom):
                    for alias in statement.names:
                        name = "DataFrame" if alias.name == "*" and statement.module in _FRAME_MODULES else alias.name
                        names[alias.asname or name] = f"{statement.module}.{name}"
    return names


def input_type(annotation: ast.expr | None, imported: dict[str, str]) -> str | None:
    match annotation:
        case None:
            return None
        case ast.Constant(value=str(text)):
            match parse(text.strip()):
                case ast.Module(body=[ast.Expr(value=value)]):
                    return input_type(value, imported)
            return None
        case (
            ast.BinOp(left=ast.Name() | ast.Attribute() as value, op=ast.BitOr(), right=ast.Constant(value=None))
            | ast.Subscript(value=ast.Name(id="Optional") | ast.Attribute(attr="Optional"), slice=value)
        ):
            return input_type(value, imported)
    first, dot, rest = (dotted_name(annotation) or "").partition(".")
    path = imported.get(first, first) + dot + rest
    if re.fullmatch(r"pandas\.(\w+\.)*DataFrame", path):
        return "pandas"
    if re.fullmatch(r"pyspark\.sql\.(\w+\.)*DataFrame", path):
        return "spark"
    return None
