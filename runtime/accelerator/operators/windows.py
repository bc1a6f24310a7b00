"""A window gives its rows in the order of its partitions and its own order, as one partition of Spark's does."""

from dataclasses import replace

from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.allow_list import WINDOW_FUNCTIONS
from runtime.accelerator.operators.rows import with_keys
from runtime.accelerator.relations import Column, Relation, select
from runtime.accelerator.translator import Translator, typed
from runtime.plans.trees import Tree


@entry("Window")
def _window(translator: Translator, plan: Tree) -> Relation:
    child, partition = with_keys(translator, translator.relation(plan.children[0]), plan["partitionSpec"])
    child, order = with_keys(translator, child, plan["orderSpec"])
    parts = f"PARTITION BY {', '.join(key.name for key in partition)}" if partition else ""
    over = f"OVER ({parts}{replace(child, order=(*order, *child.order)).order_by})"
    columns, items = [], []
    for named in plan["windowExpressions"]:
        function = named.children[0].children[0]
        columns.append(column := Column(named.id, translator.name(), named.type))
        sql = translator.use(WINDOW_FUNCTIONS, function).write(function)
        items.append(f"{typed(f'{sql} {over}', named.type)} AS {column.name}")
    return Relation(select(["*", *items], child.source), (*child.columns, *columns), (*partition, *order, *child.order))
