"""A node's inputs are worked out here, from its header, its entry in flintbook.yml and the outputs that it names."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from common import dag
from exchange.entries import Entry, ListedInput, refusal
from exchange.named_outputs import ExportedOutput
from exchange.pipeline_files import Block, ExportError
from workbook.code import references, running


class Edges:
    """`outputs` are keyed by name, and `rid_of` takes a node's name or rid."""

    def __init__(
        self,
        blocks: Mapping[str, Block],
        entries: Mapping[str, Entry],
        outputs: Mapping[str, ExportedOutput],
        rid_of: Callable[[str], str],
        notes: list[str],
    ) -> None:
        self._blocks, self._entries, self._outputs, self._rid_of, self._notes = blocks, entries, outputs, rid_of, notes
        self._output_rids = {output.rid for output in outputs.values()}
        self._made_by: dict[str, list[str]] = defaultdict(list)
        for output in outputs.values():
            self._made_by[output.maker].append(output.name)

    def of(self, block: Block) -> tuple[Block, list[dict[str, Any]]]:
        """Returns the block with all its inputs, each by the rid of what it reads, and their listed fields."""
        entry, inputs = self._entries.get(block.rid, Entry()), dict(block.inputs)
        listed: dict[str, ListedInput] = {}
        for edge in entry.inputs:
            for alias in self._aliases(block, entry, edge, inputs):
                if listed.setdefault(alias, edge) is not edge:
                    raise refusal(f"{block.rid}.inputs", f"The input {alias} is listed twice.")
        inputs = {alias: self._read(block, alias, rid, listed.get(alias)) for alias, rid in inputs.items()}
        for name in _named_in(block, entry) if self._outputs else ():
            spelt = _spelling(name, list(self._outputs), block)
            if spelt and not _spelling(name, list(inputs), block) and self._may_join(block, self._outputs[spelt]):
                inputs[spelt] = self._outputs[spelt].rid
        return replace(block, inputs=inputs), [_fields(alias, edge, entry) for alias, edge in listed.items()]

    def _aliases(self, block: Block, entry: Entry, edge: ListedInput, inputs: dict[str, str]) -> list[str]:
        """Finds the inputs that a listed one is about. If only the code has it, it is added to `inputs`."""
        name, source = edge.alias or edge.output, self._source(edge)
        if name and (alias := _spelling(name, list(inputs), block)):
            return [alias]
        # An input that was taken out of an exported header is meant to be gone.
        may_add = not entry.is_complete or source in self._made_by
        if name and may_add and _spelling(name, _named_in(block, entry), block):
            if source is None and name in self._outputs:
                source = self._outputs[name].rid
            if source:
                inputs[name] = source
                return [name]
        others = {other.alias for other in entry.inputs}
        found = [alias for alias, rid in inputs.items() if alias not in others and source in (None, rid)]
        if source and found and not name:
            return found
        if len(found) == 1 and (source or not edge.alias):
            return found
        if entry.is_complete and edge.source and edge.alias:
            return []
        which = f"no input {name or edge.source}" if name or source else "no single input, so give an alias"
        raise refusal(f"{block.rid}.inputs", f"The node has {which}. Its inputs are: {', '.join(inputs) or 'none'}.")

    def _source(self, edge: ListedInput) -> str | None:
        if edge.source is None:
            return None
        if edge.source in self._outputs and edge.source not in self._blocks:
            return self._outputs[edge.source].rid
        return self._rid_of(edge.source)

    def _read(self, block: Block, alias: str, rid: str, edge: ListedInput | None) -> str:
        """Returns the rid of the output that an input means, or else the rid that it has."""
        source = self._source(edge) if edge else None
        if rid not in self._blocks and rid not in self._entries and rid not in self._output_rids:
            # A header may give an output a rid of its own invention.
            rid = source if source and (source in self._made_by or source in self._output_rids) else rid
            if rid == block.inputs.get(alias) and (output := self._namesake(alias, rid)):
                self._notes.append(f"{block.place}: {alias} was taken for the output of that name.")
                return output.rid
        names, wanted = self._made_by.get(rid, []), edge.output if edge else None
        if wanted in names:
            return self._outputs[wanted].rid
        if wanted and source in (None, rid) and rid not in self._output_rids:
            listing = ", ".join(names) or "none"
            raise refusal(f"{block.rid}.inputs", f"{rid} has no output {wanted}. Its outputs are: {listing}.")
        if not names:
            return rid
        if source in self._output_rids:
            return source
        if name := _spelling(alias, names, block) or (names[0] if len(names) == 1 else None):
            return self._outputs[name].rid
        raise ExportError(
            f"{block.place}: the input {alias} could be any of the outputs {', '.join(names)}. Give it the name of "
            f"one, or list it in flintbook.yml as {{alias: {alias}, output: {names[0]}}}."
        )

    def _namesake(self, alias: str, rid: str) -> ExportedOutput | None:
        """Returns the output that has an outside input's name, unless it is made from that input."""
        output = self._outputs.get(alias)
        return output if output and rid not in dag.reachable(self._parents, [output.maker]) else None

    def _may_join(self, block: Block, output: ExportedOutput) -> bool:
        """Between two nodes that Flintbook exported, a missing edge was missing in the workbook too."""
        pair = (self._entries.get(rid) for rid in (block.rid, output.rid))
        return output.maker != block.rid and not all(entry and entry.is_complete for entry in pair)

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        return {rid: list(block.inputs.values()) for rid, block in self._blocks.items()}


def _named_in(block: Block, entry: Entry) -> list[str]:
    function = running(block.language, block.code, entry.name or "", block.inputs)
    return list(references(block.language, block.code, function) or ())


def _spelling(name: str, names: list[str], reader: Block) -> str | None:
    """Returns the one of the names that the reader means by `name`. SQL ignores case."""
    if name in names:
        return name
    similar = [each for each in names if each.lower() == name.lower()] if reader.language == "sql" else []
    return similar[0] if len(similar) == 1 else None


def _fields(alias: str, edge: ListedInput, entry: Entry) -> dict[str, Any]:
    if entry.is_complete and edge.alias not in (None, alias):
        # The header renamed the input. Taking all its rows again would repeat them in the dataset.
        return {"alias": alias, "rows": edge.rows}
    default = {"type": "spark"} if entry.is_complete and edge.source and edge.alias else {}
    return default | edge.model_dump(exclude={"source", "output"}) | {"alias": alias}
