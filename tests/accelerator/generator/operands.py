"""Many forms share one query, each with operands of its own, from which the rows that DuckDB leaves are dropped."""

import itertools

import pyarrow as pa

from runtime import plans
from runtime.accelerator.relations import Column
from runtime.accelerator.translation import Translation
from runtime.accelerator.translator import Translator
from tests.accelerator.generator.tables import MILD, WILD
from tests.accelerator.sweep import HOLE
from tests.accelerator.values import TYPES

ROWS = 200
TABLE = "operands"
# TRY refuses DuckDB's own `error`, which this hides.
CATCHABLE_ERROR = "CREATE MACRO error(reason) AS CASE WHEN CAST(reason AS BOOLEAN) THEN NULL END"


def deal(engines, forms, chance):
    """Gives both engines the operands. Returns the query, and for each form the rows of its own operands."""
    operands, items = [], []
    for at, form in enumerate(forms):
        kinds = HOLE.findall(form)
        columns = zip(kinds, zip(*_rows(kinds, chance), strict=True), strict=True)
        operands.append({f"f{at}_{n}": pa.array(cells, TYPES[kind][1]) for n, (kind, cells) in enumerate(columns)})
        names = iter(operands[-1])
        items.append(f"{HOLE.sub(lambda _, names=names: next(names), form)} AS f{at}")
    sql = f"SELECT {', '.join(items)} FROM {TABLE}"
    engines.table(TABLE, _side_by_side(operands))
    for own, taken in zip(operands, _taken(engines, sql), strict=True):
        rows = list(itertools.islice(itertools.cycle(taken or [None]), ROWS))
        own |= {name: cells.take(pa.array(rows, pa.int32())) for name, cells in own.items()}
    engines.table(TABLE, _side_by_side(operands))
    return sql, [pa.table(own) for own in operands]


def _rows(kinds, chance):
    """Returns every combination of values if there is room, and otherwise wild and mild ones at random."""
    every = list(itertools.islice(itertools.product(*([*WILD[kind], None] for kind in kinds)), ROWS + 1))
    if len(every) <= ROWS:
        return list(itertools.islice(itertools.cycle(every), ROWS))
    return [[chance.choice([*(WILD, WILD, MILD)[row % 3][kind], None]) for kind in kinds] for row in range(ROWS)]


def _side_by_side(operands):
    return pa.table({name: cells for own in operands for name, cells in own.items()})


def _taken(engines, sql):
    """Returns, for each of the query's columns, the rows at which DuckDB gives it a value."""
    translator = Translator(engines.database.table_in)

    def written_out(plan):
        if plan.kind != "Project":
            return translator.relation(plan), None
        scan, scope = written_out(plan.children[0])
        terms = [translator.term(each, scope or scan.scope) for each in plan["projectList"]]
        return scan, {id_: Column(id_, term.sql, term.type) for id_, term in zip(plan["ids"], terms, strict=True)}

    scan, results = written_out(plans.describe(engines.frame(sql), "optimised"))
    tests = ", ".join(f"TRY(struct_pack(value := {each.name})) IS NOT NULL" for each in results.values())
    with engines.database.prepared(Translation(list(translator.sources.values()), [], "", [], [])) as database:
        database.execute(CATCHABLE_ERROR)
        flags = database.execute(f"SELECT {tests} FROM {scan.source}").fetchall()
    return [[row for row, is_taken in enumerate(column) if is_taken] for column in zip(*flags, strict=True)]
