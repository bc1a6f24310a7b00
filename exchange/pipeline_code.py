"""Each kind of node is written to a pipeline file as Python, SQL or R."""

import re
from contextlib import suppress

from exchange.manual_tables import write_table
from exchange.pipeline_files import trimmed
from runtime.nodes.sources import NodeError
from workbook.graph.model import Node


def language_and_code(node: Node) -> tuple[str, str]:
    node = node.as_code()
    if not node.traits.has_cells:
        return node.kind, fitted(node.code)
    with suppress(NodeError):
        return "python", write_table(node.name, node.code)
    return "python", f'def {node.name}():\n    raise ValueError("A cell of this table does not fit its type.")\n'


def fitted(code: str) -> str:
    """Returns the nearest text that reads back from a pipeline file unchanged."""
    code = re.sub(r"\r+\n|\r+\Z", "\n", code).replace("\0", "").lstrip("\ufeff")
    return trimmed(re.sub(r"^(?=@transform_pandas\b)", " ", code, flags=re.MULTILINE))
