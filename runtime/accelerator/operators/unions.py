"""These operators put the rows of several branches one after another."""

from collections.abc import Sequence
from dataclasses import replace

from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.operators.rows import projected
from runtime.accelerator.operators.scans import part_of_table
from runtime.accelerator.relations import Column, Key, Relation
from runtime.accelerator.sql import literal
from runtime.accelerator.translator import Translator
from runtime.accelerator.types import in_duckdb
from runtime.plans.trees import Tree
from runtime.protocol import LATER_FILE


@entry("Union")
def _union(translator: Translator, plan: Tree) -> Relation:
    branches = [child for child in plan.children if not _reads_later_file(child)] or plan.children
    return _stacked(translator, [translator.relation(branch) for branch in branches], plan["ids"])


@entry("Expand")
def _grouping_sets(translator: Translator, plan: Tree) -> Relation:
    child = translator.stored(translator.relation(plan.children[0]))
    copies = [projected(translator, child, row, plan["ids"]) for row in plan["projections"]]
    stacked = _stacked(translator, copies, plan["ids"])
    # Spark gives all copies of a row before the next row.
    return replace(stacked, order=(*stacked.order[1:], *stacked.order[:1]))


def _reads_later_file(plan: Tree) -> bool:
    while plan.kind in ("Project", "Filter", "LocalLimit"):
        [plan] = plan.children
    return part_of_table(plan) == LATER_FILE


def _stacked(translator: Translator, branches: Sequence[Relation], ids: Sequence[int]) -> Relation:
    kinds = [column.type for column in branches[0].columns]
    columns = tuple(Column(id_, translator.name(), kind) for id_, kind in zip(ids, kinds, strict=True))
    if len(branches) == 1:
        pairs = zip(ids, branches[0].columns, strict=True)
        return replace(branches[0], columns=tuple(replace(column, id=id_) for id_, column in pairs))
    shared: list[Key] = []
    places = [_share_keys(translator, branch.order, shared) for branch in branches]
    number, queries = Key(translator.name(), "int"), []
    for at, (branch, own) in enumerate(zip(branches, places, strict=True)):
        pairs_ = zip(branch.columns, columns, strict=True)
        items = [f"CAST({mine.name} AS {in_duckdb(column.type)}) AS {column.name}" for mine, column in pairs_]
        items += [f"{own.get(key) or literal(None, key.type)} AS {key.name}" for key in shared]
        queries.append(f"SELECT {', '.join([*items, f'{at} AS {number.name}'])} FROM {branch.source}")
    # DuckDB may mix the branches' rows as it writes them, so a union is never in order by itself.
    return Relation(f"({' UNION ALL '.join(queries)})", columns, (number, *shared))


def _share_keys(translator: Translator, keys: Sequence[Key], shared: list[Key]) -> dict[Key, str]:
    """Gives each of a branch's keys a later column of `shared` that suits it, so that a sort has few keys."""
    own, free = {}, iter(shared.copy())
    for key in keys:
        suited = next((each for each in free if (each.type, each.direction) == (key.type, key.direction)), None)
        if suited is None:
            shared.append(suited := replace(key, name=translator.name()))
        own[suited] = key.name
    return own
