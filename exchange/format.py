"""An exported workbook is read here, without executing anything in it."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import yaml

from exchange.edges import Edges
from exchange.entries import Entry, is_saved, of_nodes, read_entries, refusal
from exchange.input_types import used_as_pandas, used_as_transform_inputs
from exchange.manual_tables import read_table
from exchange.named_outputs import ExportedOutput, outputs_in
from exchange.naming import name_everything
from exchange.pipeline_files import (
    DATASET_PREFIX,
    FILES,
    UNSAVED_PREFIX,
    Block,
    ExportError,
    has_nodes,
    read_text,
    split,
)
from exchange.sidecar import FILE as SIDECAR_FILE
from exchange.sidecar import Sidecar
from exchange.sidecar import read as read_sidecar
from workbook.code import references, running

__all__ = ["Export", "ExportError", "ExportedImport", "ExportedInput", "ExportedNode", "read_export"]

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
    # Its nodes have the fields of the graph's nodes, however they were written.
    sidecar: Sidecar | None
    outputs: tuple[ExportedOutput, ...] = ()
    # Flintbook wrote the entries of these rids, so what they leave out has its default.
    complete: frozenset[str] = frozenset()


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
    rids = {*by_rid, *(rid for block in blocks for rid in block.inputs.values())}
    rid_of = _finder(blocks, rids, sidecar)
    entries = read_entries(sidecar, rids, rid_of, notes)
    outputs = outputs_in(entries, by_rid)
    wired = list(map(Edges(by_rid, entries, outputs, rid_of, notes).of, blocks))
    blocks, makers = [block for block, _ in wired], {output.rid: output.maker for output in outputs.values()}
    read = (rid for block in blocks for rid in block.inputs.values())
    # An import that nothing reads leaves no trace in the pipeline files.
    unread = (rid for rid, entry in entries.items() if entry.kind == "import")
    outside = dict.fromkeys(rid for rid in (*read, *unread) if rid not in by_rid and rid not in makers)
    entries = of_nodes(entries, by_rid, {*outside, *makers}, notes)
    complete = frozenset(rid for rid, entry in entries.items() if entry.is_complete)
    given = {rid: name for rid in (*by_rid, *outside) if rid in entries and (name := entries[rid].name)}
    names = name_everything(blocks, notes, given, outputs)
    _refuse_cycles(blocks, makers, names)
    nodes = tuple(
        _node(block, names[block.rid], entries.get(block.rid, Entry()), global_code.get(block.language, ""), notes)
        for block in blocks
    )
    listed = {block.rid: {"inputs": inputs} for block, inputs in wired if inputs}
    recorded = {rid: entry.node_fields() | listed.get(rid, {}) for rid, entry in entries.items()}
    _refuse_unsaved_sources(nodes, {rid: fields for rid, fields in recorded.items() if rid not in complete})
    notes += [
        f"{names[rid]} is an unsaved node that the export lacks. It is now an input to bind."
        for rid in outside
        if rid.startswith(UNSAVED_PREFIX)
    ]
    imports = tuple(ExportedImport(rid, names[rid]) for rid in outside)
    rid, sidecar = _workbook_rid(folder, notes), sidecar and sidecar.model_copy(update={"nodes": recorded})
    made = tuple(outputs.values())
    return Export(rid, global_code, _placed(nodes, given), imports, tuple(notes), sidecar, made, complete)


def _finder(blocks: list[Block], rids: Collection[str], sidecar: Sidecar | None) -> Callable[[str], str]:
    """Returns a function that gives the rid for a node's name, and any other text unchanged."""

    @cache
    def by_name() -> dict[str, str]:
        entries = sidecar.nodes.items() if sidecar else ()
        given = {rid: str(fields["name"]) for rid, fields in entries if rid in rids and fields.get("name")}
        return {name: rid for rid, name in name_everything(blocks, [], given, {}).items()}

    return lambda text: text if text in rids else by_name().get(text, text)


def _refuse_unsaved_sources(nodes: tuple[ExportedNode, ...], recorded: Mapping[str, dict[str, Any]]) -> None:
    unsaved = {node.rid: node.name for node in nodes if not node.saved}
    for node in nodes:
        new = {edge["alias"] for edge in recorded.get(node.rid, {}).get("inputs", ()) if edge["rows"] == "new"}
        for source in (edge.rid for edge in node.inputs if edge.alias in new and edge.rid in unsaved):
            cause = f"Only a dataset has new rows, and {unsaved[source]} is not saved."
            raise refusal(f"{node.rid}.inputs", f"{cause} Start its rid with {DATASET_PREFIX} to save it.")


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


def _refuse_cycles(blocks: list[Block], makers: Mapping[str, str], names: dict[str, str]) -> None:
    by_rid = {block.rid: block for block in blocks}
    parents = {block.rid: [makers.get(rid, rid) for rid in block.inputs.values()] for block in blocks}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = error.args[1]
        path = " → ".join(names[rid] for rid in cycle)
        raise ExportError(f"{by_rid[cycle[0]].place}: the nodes form a cycle, {path}.") from error


def _node(block: Block, name: str, entry: Entry, global_code: str, notes: list[str]) -> ExportedNode:
    saved = is_saved(block.rid, name, entry, notes)
    # A complete entry overrules every guess.
    notes = [] if entry.is_complete else notes
    local = _local_inputs(block, name, global_code, notes)
    whole = used_as_transform_inputs(block.language, block.code, block.inputs)
    notes += [f"{name} gets {alias} as a transform input, judging by how its code uses it." for alias in whole]
    inputs = tuple(
        ExportedInput(alias, rid, "transform" if alias in whole else "pandas" if alias in local else "spark")
        for alias, rid in block.inputs.items()
    )
    table = read_table(block.code) if block.language == "python" and not inputs and not entry.outputs else None
    if table:
        notes.append(f"{name} was restored as a manual-entry table.")
    return ExportedNode(block.rid, name, block.language, block.code, saved, inputs, table)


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
