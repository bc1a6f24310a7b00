"""A job's tables are left in the staging folder here, with what a later job needs in order to go on from them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from runtime import plans
from runtime.accelerator.table import AcceleratedTable
from runtime.incremental.queries import read_query
from runtime.incremental.shapes import InFull, Query, continued
from runtime.lineage import Origins, column_origins
from runtime.protocol import OUTPUT_FOLDER, TRANSLATION_BYTES, Outcome, Request
from runtime.results import part_file, write_preview
from runtime.tables.value import Table

NOT_A_QUERY = "It returns no Spark table, so its rows can't be told apart by where they came from."


def deliver(tables: Mapping[str, Table], request: Request, hides_lineage: bool) -> Outcome:
    """Takes each table by its output's name, which is empty for a node's only one."""
    plan, staging = request.plan, Path(request.staging)
    outcome, query = Outcome(returned="tables" if plan.outputs else "table"), None
    first = next(iter(tables.values()))
    if not plan.save:
        outcome = replace(outcome, truncated=write_preview(first.head(), staging))
    else:
        query, why = _query(tables, request)
        outcome, narrowed = continued(replace(outcome, why_in_full=why), query, plan, request.inputs)
        for number, (table, files) in enumerate(zip(tables.values(), narrowed, strict=True)):
            if isinstance(table, AcceleratedTable):
                table.narrowed_to = files
            _write(table, staging / OUTPUT_FOLDER.format(number) if plan.outputs else staging)
    if hides_lineage:
        return outcome
    translation = first.reusable_translation() if isinstance(first, AcceleratedTable) else None
    origins = _origins(tables, request) if plan.save or translation else None
    if translation:
        # A preview's translation may serve a save.
        query = query if plan.save else _query(tables, request)[0]
        text = replace(translation, origins=origins, continuable=query).to_json()
        outcome = replace(outcome, translation=text if len(text) <= TRANSLATION_BYTES else None)
    return replace(outcome, origins=origins if plan.save else None)


def _write(table: Table, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for number, file in enumerate(table.write(folder)):
        file.rename(part_file(folder, number))


def _query(tables: Mapping[str, Table], request: Request) -> tuple[Query | None, str]:
    """Returns the query, or else why no job can continue its result."""
    if request.plan.keeps_history or not request.inputs:
        return None, ""
    queries = [table for table in tables.values() if isinstance(table, AcceleratedTable)]
    if len(queries) < len(tables):
        return None, NOT_A_QUERY
    try:
        return read_query([each.analysed for each in queries], plans.settings_of(queries[0].frame), request.inputs), ""
    except InFull as reason:
        return None, str(reason)


def _origins(tables: Mapping[str, Table], request: Request) -> Origins:
    found = {
        name: column_origins(table.analysed, table.frame.columns, request.plan, request.inputs)
        for name, table in tables.items()
        if isinstance(table, AcceleratedTable)
    }
    return tuple(replace(origin, output=name) for name, origins in found.items() for origin in origins or ()) or None
