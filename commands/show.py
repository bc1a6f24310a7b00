"""Describes a workbook's nodes, or a dataset."""

from argparse import ArgumentParser, Namespace
from typing import Any

from commands.client.api import Api
from common.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH")


def perform(api: Api, options: Namespace) -> Report:
    found = api.find(options.path, "workbook", "dataset")
    if found["kind"] == "workbook":
        return _workbook(found["id"], api.get(f"/workbooks/{found['id']}/outline", branch=options.branch))
    return _dataset(found["id"], api.get(f"/datasets/{found['id']}/outline", branch=options.branch))


def _workbook(id: str, outline: list[dict[str, Any]]) -> Report:
    nodes = [{key: node[key] for key in ("name", "kind", "saved", "parents", "reads_outside")} for node in outline]
    lines = [
        f"{it['name']} ({it['kind']}{', saved' * it['saved']}{', reads outside data' * it['reads_outside']})"
        f"{' ← ' * bool(it['parents'])}{', '.join(it['parents'])}"
        for it in nodes
    ]
    return Report({"id": id, "nodes": nodes}, "\n".join(lines) or "It has no nodes.")


def _dataset(id: str, outline: dict[str, Any]) -> Report:
    rows, columns, causes = outline["rows"], outline["columns"], outline["stale"]
    lines = [
        "No data yet." if rows is None else f"{rows:,} rows",
        *(f"  {column['name']}: {column['type']}" for column in columns),
        *(f"Out of date: {cause}" for cause in causes),
    ]
    if outline["reads_outside"]:
        last = f" It last did at {outline['read_at']}." if outline["read_at"] else ""
        lines.append(f"It reads outside data, so every build runs it.{last}")
    value = {"id": id, "rows": rows, "columns": columns, "stale": bool(causes), "transaction": outline["transaction"]}
    return Report(value | {"reads_outside": outline["reads_outside"]}, "\n".join(lines))
