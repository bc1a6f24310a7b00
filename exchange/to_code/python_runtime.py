"""An exported Python project carries part of Flintbook's runtime, so that it converts tables as a workbook does."""

import ast
import re
from functools import cache
from pathlib import Path

import runtime

PACKAGE = "pipeline.runtime"
ENTRY_POINTS = ("runtime.standalone.command", "runtime.standalone.steps", "runtime.spark.udf_daemon")


@cache
def files(entry_points: tuple[str, ...] = ENTRY_POINTS) -> dict[str, str]:
    """Returns the entry points and all that they import, moved into the project's package."""
    root = Path(runtime.__file__).parents[1]
    found: dict[str, str] = {}
    pending = list(entry_points)
    while pending:
        module = pending.pop()
        stem = module.replace(".", "/")
        path = next((path for path in (f"{stem}/__init__.py", f"{stem}.py") if (root / path).is_file()), None)
        if path is None or path in found:
            continue
        found[path] = (root / path).read_text("utf-8")
        pending.append(module.rpartition(".")[0] or module)
        for node in ast.walk(ast.parse(found[path])):
            if isinstance(node, ast.ImportFrom) and node.module and node.module.partition(".")[0] == "runtime":
                pending += [node.module, *(f"{node.module}.{name.name}" for name in node.names)]
    found["runtime/__init__.py"] = '"""Runs the nodes, and converts tables between Spark, pandas and Parquet."""\n'
    return {
        f"pipeline/{path}": re.sub(r"(?m)^( *from )runtime\b", rf"\1{PACKAGE}", text) for path, text in found.items()
    }
