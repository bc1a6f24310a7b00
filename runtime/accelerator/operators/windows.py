"""A window gives its rows in the order of its partitions and its own order, as one partition of Spark's does."""

from dataclasses import replace

from runtime.accelerator.aggregation import Layer, extended
from runtime.accelerator.allow_list import AGGREGATES, WINDOW_FUNCTIONS
from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.frames import Window, is_whole_partition
from runtime.accelerator.operators.grouping import grouped
from runtime.accelerator.operators.rows import with_keys
from runtime.accelerator.relations import Key, Relation, select
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import Translator, typed
from runtime.plans.trees import Tree


@entry("Window")
def _window(translator: Translator, plan: Tree) -> Relation:
    child, partition = with_keys(translator, translator.relation(plan.children[0]), plan["partitionSpec"])
    child, peers = with_keys(translator, child, plan["orderSpec"])
    child = replace(child, order=(*peers, *child.order), is_in_order=False)
    nodes = [node for each in plan["windowExpressions"] for node in each.walk() if node.kind == "WindowExpression"]
    totals = [node for node in nodes if node.children[0].kind == "AggregateExpression" and is_whole_partition(node)]
    child = _with_totals(translator, child, partition, totals) if totals else child
    window, results = Window(translator, partition, peers, child.order), Layer(translator)
    for node in (node for node in nodes if node not in totals):
        translator.computed[node] = results.add(typed(_over_frame(translator, node, window, child), node.type))
    child = replace(child, source=results.above(window.above(child.source)), order=(*partition, *child.order))
    return extended(translator, child, child.columns, plan["windowExpressions"], plan["ids"])


def _over_frame(translator: Translator, node: Tree, window: Window, child: Relation) -> str:
    function, allow_list = node.children[0], WINDOW_FUNCTIONS
    if function.kind == "AggregateExpression":
        if function["isDistinct"] or len(function.children) > 1:
            raise unlisted("DISTINCT or FILTER over a window's frame")
        function, allow_list = function.children[0], AGGREGATES
    write = translator.use(allow_list, function).write
    return str(write(function, window.frame(node), *window.inputs.operands(function, child)))


def _with_totals(translator: Translator, child: Relation, partition: list[Key], nodes: list[Tree]) -> Relation:
    """An aggregate of the whole partition is that of a group, joined to each of its rows."""
    child = translator.stored(child)
    groups = grouped(translator, child, partition, [node.children[0] for node in nodes])
    translator.computed |= {node: translator.computed[node.children[0]] for node in nodes}
    own, totals = translator.name(), translator.name()
    on = " AND ".join(f"{own}.{key.name} IS NOT DISTINCT FROM {totals}.{key.name}" for key in partition) or "true"
    items = [f"{own}.*", *(translator.computed[node] for node in nodes)]
    return replace(child, source=select(items, f"{child.source} AS {own} JOIN {groups} AS {totals} ON {on}"))
