"""An export's headers hold no names, so its nodes and imports are named here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, count

from exchange.entries import refusal
from exchange.named_outputs import ExportedOutput
from exchange.pipeline_files import Block, ExportError
from workbook.code import MAX_NAME_LENGTH, check_name, python_syntax, r, running


def name_everything(
    blocks: list[Block], notes: list[str], given: dict[str, str], outputs: Mapping[str, ExportedOutput]
) -> dict[str, str]:
    """Gives each rid its own name: the given one, else its function's, else an alias, else `unnamed`."""
    aliases: dict[str, Counter[str]] = defaultdict(Counter)
    for block in blocks:
        for alias, rid in block.inputs.items():
            aliases[rid][alias] += 1
    wanted = given | _function_names([block for block in blocks if block.rid not in given], aliases)
    for rid, name in wanted.items():
        # A maker has no dataset, so it can give up a name that only its function has.
        if name in outputs and (rid in given or rid != outputs[name].maker):
            raise refusal(f"{outputs[name].maker}.outputs", f"The output {name} has the name of the node {rid}.")
    wanted = {output.rid: name for name, output in outputs.items()} | wanted
    for rid in [*(block.rid for block in blocks), *aliases]:
        if rid not in wanted and aliases.get(rid):
            wanted[rid] = aliases[rid].most_common(1)[0][0]

    # Every wanted name that is allowed is granted before any name is made up.
    owners: dict[str, str] = {}
    for rid, name in wanted.items():
        if not check_name(name):
            owners.setdefault(name, rid)
    names = {rid: name for name, rid in owners.items()}
    variants: dict[str, Iterator[str]] = {}

    def make_up(rid: str, stem: str) -> str:
        name = next(name for name in variants.setdefault(stem, _variants(stem)) if name not in owners)
        owners[name], names[rid] = rid, name
        return name

    for rid, name in wanted.items():
        if rid not in names:
            reason = check_name(name) or "Another node has that name."
            notes.append(f"{name} ({rid}) is now called {make_up(rid, name)}. {reason}")
    for block in blocks:
        if block.rid not in names:
            notes.append(
                f"The node at {block.place} has no name in the export, and is now {make_up(block.rid, 'unnamed')}."
            )
    return names


def _function_names(blocks: list[Block], aliases: dict[str, Counter[str]]) -> dict[str, str]:
    names: dict[str, str] = {}
    first: dict[str, Block] = {}
    for block in blocks:
        name = _function_name(block, list(aliases.get(block.rid, ())))
        if name:
            other = first.setdefault(name, block)
            # In broken code the function found may be a mere helper, which proves no clash.
            if other is not block and not (_is_broken(block) or _is_broken(other)):
                raise ExportError(f"{block.place}: the node at {other.place} is also called {name}.")
            names[block.rid] = name
    return names


def _function_name(block: Block, aliases: list[str]) -> str | None:
    if block.language == "sql":
        return None
    if block.language == "r":
        functions = r.function_names(block.code)
    else:
        functions = [token.text for token in python_syntax.function_names(block.code)]
    if len(functions) < 2:
        return next(iter(functions), None)
    lowered = {alias.lower() for alias in aliases}
    preferred = chain(
        (name for name in functions if name in aliases),
        (name for name in functions if name.lower() in lowered),
    )
    return next(preferred, None) or running(block.language, block.code, "", block.inputs) or functions[0]


def _is_broken(block: Block) -> bool:
    return block.language == "python" and python_syntax.parse(block.code) is None


def _variants(name: str) -> Iterator[str]:
    stem = re.sub(r"[^A-Za-z0-9_]|^(?=\d)", "_", name)[: MAX_NAME_LENGTH - 8]
    numbered = (f"{stem}_{number}" if number else stem for number in count())
    return (variant for variant in numbered if not check_name(variant))
