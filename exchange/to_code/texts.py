"""Python and Java projects both fill in fixed files, and both hold users' text inside them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Template

from exchange.to_code import history
from exchange.to_code.workbook_to_export import WorkbookToExport
from workbook.code.text import NEWLINE
from workbook.graph.model import Node

TEMPLATES = Path(__file__).with_name("templates")


def filled(template: str, **values: str) -> str:
    return Template((TEMPLATES / f"{template}.txt").read_text("utf-8")).substitute(values)


def readme(template: str, workbook: WorkbookToExport, nodes: list[Node], missing: Mapping[str, str]) -> str:
    """Returns the README. `missing` has a reason for each node, by name, that the project lacks."""
    return filled(
        template,
        name=_markdown(workbook.name),
        branch=_markdown(workbook.branch),
        inputs=_bullets(f"`{node.name}.parquet`: {_origin(node, workbook)}" for node in nodes if node.traits.is_import),
        outputs=_bullets(f"`{node.name}.parquet`" for node in nodes if node.saved),
        notes=_bullets(f"`{name}`: {note}" for name, note in history.notes(workbook.graph, nodes).items()),
        missing=_bullets(f"`{name}`: {_markdown(reason)}" for name, reason in missing.items()),
    )


def comment_lines(text: str) -> list[str]:
    """Returns the text's lines, without characters that could end a comment or hide part of one from its reader."""
    lines = NEWLINE.split(text.rstrip().expandtabs(4)) if text.strip() else []
    return ["".join(letter if letter.isprintable() else " " for letter in line) for line in lines]


def _origin(node: Node, workbook: WorkbookToExport) -> str:
    if node.dataset is None:
        return "not bound to a dataset"
    if node.dataset not in workbook.paths:
        return "a dataset that is gone, or that whoever exported this could not view"
    return _markdown(
        f"the dataset {workbook.paths[node.dataset]}" + f", on its branch {node.branch}" * bool(node.branch)
    )


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items) or "None."


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#~|]", r"\\\g<0>", " ".join(comment_lines(text)))
