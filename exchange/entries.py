"""An entry is what flintbook.yml says of one node. People write entries too, so shorter forms are accepted here."""

from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from common.validation import explain, place_of
from exchange.pipeline_files import UNSAVED_PREFIX, ExportError
from exchange.sidecar import FILE, Sidecar
from runtime.protocol import Rows, Write
from workbook import write_modes
from workbook.graph.model import MAX_ITEMS, Edge, Node


def _as_list(value: object) -> object:
    return [] if value is None else [value] if isinstance(value, str) else value


def _short_for(field: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {field: value} if isinstance(value, str) else value)


def _as_inputs(value: object) -> object:
    """A mapping has each input's fields, or just its rows, under its alias."""
    if not isinstance(value, dict):
        return _as_list(value)
    return [{"alias": alias} | (each if isinstance(each, dict) else {"rows": each}) for alias, each in value.items()]


Names = Annotated[list[Annotated[str, Field(min_length=1)]], Field(max_length=MAX_ITEMS), BeforeValidator(_as_list)]


class ListedWrite(BaseModel):
    model_config = ConfigDict(extra="forbid")

    mode: Literal["replace", "append", "merge"]
    key: Names = []


class ListedInput(BaseModel):
    model_config = ConfigDict(extra="allow")

    source: str | None = None
    alias: str | None = None
    output: str | None = None
    rows: Rows = "all"


class Entry(BaseModel):
    model_config = ConfigDict(extra="allow")

    name: str | None = None
    kind: str | None = None
    write: Annotated[ListedWrite | None, _short_for("mode")] = None
    reads_outside: bool | None = None
    outputs: Names = []
    inputs: Annotated[
        list[Annotated[ListedInput, _short_for("alias")]], Field(max_length=MAX_ITEMS), BeforeValidator(_as_inputs)
    ] = []
    # Flintbook wrote a complete entry, so a field that it lacks has its default. Otherwise that field is guessed.
    _is_complete: bool = False

    @property
    def is_complete(self) -> bool:
        return self._is_complete

    @property
    def keeps_history(self) -> bool:
        return bool(self.write and self.write.mode != "replace") or any(edge.rows == "new" for edge in self.inputs)

    def node_fields(self) -> dict[str, Any]:
        return self.model_dump(exclude={"outputs", "inputs"}, exclude_none=True) | (self.model_extra or {})


def refusal(key: str, cause: str) -> ExportError:
    return ExportError(f"{FILE}, at nodes.{key}: {cause}")


def read_entries(
    sidecar: Sidecar | None, rids: Collection[str], rid_of: Callable[[str], str], notes: list[str]
) -> dict[str, Entry]:
    """Returns the entries by rid. One may stand under its node's name, which `rid_of` looks up."""
    if sidecar is None:
        return {}
    is_exported = sidecar.model_fields_set >= {"groups", "global_code"}
    read = {key: _entry(key, fields, is_exported, notes) for key, fields in sidecar.nodes.items()}
    outputs = {name for entry in read.values() for name in entry.outputs}
    entries: dict[str, Entry] = {}
    for key, entry in read.items():
        stays = key in rids or entry.is_complete or (key in outputs and not entry.outputs)
        if entries.setdefault(rid := key if stays else rid_of(key), entry) is not entry:
            raise refusal(key, f"The node {rid} has two entries.")
    return entries


def of_nodes(
    entries: Mapping[str, Entry], blocks: Collection[str], codeless: Collection[str], notes: list[str]
) -> dict[str, Entry]:
    """Leaves out the entries of nodes that the export lacks. One that Flintbook wrote was of a node since deleted."""
    for rid, entry in entries.items():
        if rid in blocks or entry.is_complete:
            continue
        if entry.outputs or entry.keeps_history or entry.reads_outside or "tests" in entry.model_fields_set:
            raise refusal(rid, "No node of the pipeline files has this Output rid or name.")
        if rid not in codeless:
            notes.append(f"{FILE} has an entry for {rid}, which the pipeline files lack. It was ignored.")
    return {rid: entry for rid, entry in entries.items() if rid in blocks or rid in codeless}


def is_saved(rid: str, name: str, entry: Entry, notes: list[str]) -> bool:
    """Tells whether a node has a dataset of its own. One with outputs has theirs instead."""
    if entry.outputs:
        return False
    if not rid.startswith(UNSAVED_PREFIX):
        return True
    if entry.keeps_history and entry.is_complete:
        notes.append(f"{name} is not saved as a dataset, so its write mode and new rows count only once it is.")
    elif entry.keeps_history:
        notes.append(f"{name} is saved as a dataset, since it appends, merges or reads new rows.")
    return entry.keeps_history and not entry.is_complete


def _entry(key: str, fields: dict[str, Any], is_exported: bool, notes: list[str]) -> Entry:
    try:
        entry = Entry.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise refusal(f"{key}.{place_of(problem)}", explain([problem])) from None
    entry._is_complete = is_exported and bool(entry.name and entry.kind)
    if write := entry.write:
        try:
            write_modes.checked(Write(write.mode, tuple(write.key)))
        except ValueError as error:
            raise refusal(f"{key}.write", f"{error} A merge is written as {{mode: merge, key: [id]}}.") from None
    if "rows" in fields:
        raise refusal(f"{key}.rows", "Rows are chosen for an input, as in inputs: [{alias: orders, rows: new}].")
    unknown = [name for name in entry.model_extra or () if name not in Node.model_fields]
    unknown += [name for edge in entry.inputs for name in edge.model_extra or () if name not in Edge.model_fields]
    notes += [f"{FILE}, at nodes.{key}: {name} is not a known field, and was ignored." for name in unknown]
    return entry
