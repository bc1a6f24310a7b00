"""A node's several outputs have no header in a pipeline file, so they are taken from flintbook.yml here."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from exchange.entries import Entry, refusal
from exchange.pipeline_files import DATASET_PREFIX, Block
from workbook.code import check_name


@dataclass(frozen=True)
class ExportedOutput:
    rid: str
    name: str
    # The maker is the rid of the node that returns the output.
    maker: str


def outputs_in(entries: dict[str, Entry], blocks: Mapping[str, Block]) -> dict[str, ExportedOutput]:
    """Returns the outputs by name, and moves an entry that stands under an output's name to its rid."""
    recorded = {entry.name: rid for rid, entry in entries.items() if entry.kind == "output" and rid not in blocks}
    outputs: dict[str, ExportedOutput] = {}
    for maker, entry in list(entries.items()):
        for name in entry.outputs if maker in blocks else ():
            if blocks[maker].language == "sql" or entry.kind == "table":
                raise refusal(f"{maker}.outputs", "Only a Python or R node can have several outputs.")
            if problem := check_name(name):
                raise refusal(f"{maker}.outputs", f"An output can't be named {name}. {problem}")
            if name in outputs:
                raise refusal(f"{maker}.outputs", f"Two outputs are named {name}, and each needs a dataset of its own.")
            rid = recorded.get(name, name)
            if rid == name:
                rid = f"{DATASET_PREFIX}{uuid.uuid5(uuid.NAMESPACE_URL, f'{maker} {name}')}"
                if name in entries and name not in blocks:
                    entries[rid] = entries.pop(name)
            outputs[name] = ExportedOutput(rid, name, maker)
    return outputs
