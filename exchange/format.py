"""An exported workbook is read here, without executing anything in it."""

import os
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import yaml

from exchange.input_types import used_as_pandas, used_as_transform_inputs
from exchange.manual_tables import read_table
from exchange.naming import name_everything
from exchange.pipeline_files import FILES, Block, ExportError, has_nodes, read_text, split
from exchange.sidecar import FILE as SIDECAR_FILE
from exchange.sidecar import Sidecar
from exchange.sidecar import read as read_sidecar
from workbook.code import references, running

__all__ = ["Export", "ExportError", "ExportedImport", "ExportedInput", "ExportedNode", "read_export"]

DATASET_PREFIX = "ri.foundry.main.dataset."
UNSAVED_PREFIX = "ri.vector.main.execute."
METADATA_FILE = "workbook.yml"
MAX_METADATA_BYTES = 100_000
MAX_FOLDERS_SEARCHED = 2_000


@dataclass(frozen=True)
class ExportedInput:
    alias: str
    rid: str
    # For an R node, "pandas" stands for a local data frame.
    type: Literal["spark", "pandas", "transform"]


@dataclass(frozen=True)
class ExportedNode:
    rid: str
    name: str
    language: str
    code: str
    saved: bool
    inputs: tuple[ExportedInput, ...]
    # A manual entry has a table, in the shape that a `table` step takes. Its code is then the Python equivalent.
    table: dict[str, Any] | None
    # A node whose name was lost is sorted into its place in the file by this key.
    sorts_as: str | None = None


@dataclass(frozen=True)
class ExportedImport:
    rid: str
    alias: str


@dataclass(frozen=True)
class Export:
    rid: str | None
    # Only the languages that have global code are listed.
    global_code: dict[str, str]
    # The nodes are in file order, which is not run order.
    nodes: tuple[ExportedNode, ...]
    imports: tuple[ExportedImport, ...]
    # The notes say what was guessed, for the user to check.
    notes: tuple[str, ...]
    sidecar: Sidecar | None


def read_export(folder: Path) -> Export:
    """Reads the export in this folder, or the only one below it. Raises ExportError if that fails."""
    notes: list[str] = []
    folder = _locate(folder, notes)
    global_code, blocks = {}, []
    for language, filename in FILES.items():
        code, found = split(language, read_text(folder / filename))
        blocks += found
        if code:
            global_code[language] = code
    if "sql" in global_code:
        notes.append("SQL has no global code, so the text above the first node of pipeline.sql was left out.")
    by_rid = _by_rid(blocks)
    sidecar = read_sidecar(folder)
    recorded = sidecar.nodes if sidecar else {}
    outside = dict.fromkeys(rid for block in blocks for rid in block.inputs.values() if rid not in by_rid)
    # An import that nothing reads leaves no trace in the pipeline files.
    outside |= dict.fromkeys(rid for rid in recorded if recorded[rid].get("kind") == "import" and rid not in by_rid)
    given = {rid: str(recorded[rid].get("name")) for rid in (*by_rid, *outside) if rid in recorded}
    names = name_everything(blocks, notes, given)
    _refuse_cycles(by_rid, names)
    nodes = tuple(
        _node(block, names[block.rid], global_code.get(block.language, ""), [] if block.rid in given else notes)
        for block in blocks
    )
    notes += [
        f"{names[rid]} is an unsaved node that the export lacks. It is now an input to bind."
        for rid in outside
        if rid.startswith(UNSAVED_PREFIX)
    ]
    imports = tuple(ExportedImport(rid, names[rid]) for rid in outside)
    return Export(_workbook_rid(folder, notes), global_code, _placed(nodes, given), imports, tuple(notes), sidecar)


def _placed(nodes: tuple[ExportedNode, ...], given: dict[str, str]) -> tuple[ExportedNode, ...]:
    """A nameless SQL leaf sorts right after the last named node before it: "!" is below every letter of a name."""
    read = {edge.rid for node in nodes for edge in node.inputs} | given.keys()
    placed, last = [], ""
    for position, node in enumerate(nodes):
        if node.language == "sql" and node.rid not in read:
            node = replace(node, sorts_as=f"{last}!{position:05}")
        elif node.language == "sql":
            last = node.name
        placed.append(node)
    return tuple(placed)


def _is_export(folder: Path) -> bool:
    return (folder / SIDECAR_FILE).is_file() or has_nodes(folder)


def _locate(folder: Path, notes: list[str]) -> Path:
    if not folder.is_dir():
        raise ExportError(f"{folder} is not a folder.")
    if _is_export(folder):
        return folder
    found = []
    walk = os.walk(folder)
    for path, subfolders, _ in islice(walk, MAX_FOLDERS_SEARCHED):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if _is_export(Path(path)):
            found.append(Path(path).relative_to(folder))
    if len(found) > 1:
        listed = ", ".join(map(str, found[:10])) + (", …" if len(found) > 10 else "")
        raise ExportError(f"This folder holds {len(found)} exports. Choose one: {listed}")
    if next(walk, None):
        raise ExportError(f"There are more than {MAX_FOLDERS_SEARCHED:,} folders to search. Choose the export's own.")
    if not found:
        raise ExportError("Nothing to import: found no pipeline.py, pipeline.sql or pipeline.R with a node in it.")
    notes.append(f"The export was found in {found[0]}.")
    return folder / found[0]


def _workbook_rid(folder: Path, notes: list[str]) -> str | None:
    try:
        # BaseLoader builds nothing but strings, lists and dicts.
        metadata = yaml.load(read_text(folder / METADATA_FILE, MAX_METADATA_BYTES), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        notes.append("workbook.yml is not valid YAML, and was ignored.")
        return None
    rid = metadata.get("rid") if isinstance(metadata, dict) else None
    return rid if isinstance(rid, str) and rid.startswith("ri.") else None


def _by_rid(blocks: list[Block]) -> dict[str, Block]:
    by_rid: dict[str, Block] = {}
    for block in blocks:
        other = by_rid.setdefault(block.rid, block)
        if other is not block:
            raise ExportError(f"{block.place}: the node at {other.place} also has the Output rid {block.rid}.")
    return by_rid


def _refuse_cycles(by_rid: dict[str, Block], names: dict[str, str]) -> None:
    try:
        TopologicalSorter({rid: block.inputs.values() for rid, block in by_rid.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        path = " → ".join(names[rid] for rid in cycle)
        raise ExportError(f"{by_rid[cycle[0]].place}: the nodes form a cycle, {path}.") from error


def _node(block: Block, name: str, global_code: str, notes: list[str]) -> ExportedNode:
    local = _local_inputs(block, name, global_code, notes)
    whole = used_as_transform_inputs(block.language, block.code, block.inputs)
    notes += [f"{name} gets {alias} as a transform input, judging by how its code uses it." for alias in whole]
    inputs = tuple(
        ExportedInput(alias, rid, "transform" if alias in whole else "pandas" if alias in local else "spark")
        for alias, rid in block.inputs.items()
    )
    table = read_table(block.code) if block.language == "python" and not inputs else None
    if table:
        notes.append(f"{name} was restored as a manual-entry table.")
    return ExportedNode(
        block.rid, name, block.language, block.code, not block.rid.startswith(UNSAVED_PREFIX), inputs, table
    )


def _local_inputs(block: Block, name: str, global_code: str, notes: list[str]) -> set[str]:
    if block.language == "r":
        return set() if "SparkR" in block.code else set(block.inputs)
    if block.language != "python" or not block.inputs:
        return set()
    function = running("python", block.code, name, block.inputs)
    annotated = references("python", block.code, function, global_code) or {}
    guessed = sorted(
        alias for alias in used_as_pandas(block.code, function) & block.inputs.keys() if not annotated.get(alias)
    )
    notes += [f"{name} gets {alias} as a pandas table, judging by how its code uses it." for alias in guessed]
    return {*guessed, *(alias for alias, kind in annotated.items() if kind == "pandas")}
