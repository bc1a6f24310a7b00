"""An aggregate gives its groups in the order of their keys."""

from runtime.accelerator.allow_list import AGGREGATES
from runtime.accelerator.allow_list import OPERATORS as entry
from runtime.accelerator.operators.rows import projected, with_keys
from runtime.accelerator.relations import Column, Relation, select
from runtime.accelerator.translation import unlisted
from runtime.accelerator.translator import Translator, typed
from runtime.plans.trees import Tree


@entry("Aggregate")
def _aggregate(translator: Translator, plan: Tree) -> Relation:
    child, keys = with_keys(translator, translator.relation(plan.children[0]), plan["groupingExpressions"])
    calls: dict[str, str] = {}

    def call(function: str, arguments: str) -> str:
        return calls.setdefault(f"{function}({arguments})", translator.name())

    for node in (node for each in plan["aggregateExpressions"] for node in each.walk()):
        if node.kind == "AggregateExpression":
            function, *only_where = node.children
            if only_where or node["isDistinct"]:
                raise unlisted("this aggregate")
            operands = [translator.term(each, child.scope) for each in function.children]
            sql = translator.use(AGGREGATES, function).write(function, call, *operands)
            translator.computed[node] = typed(str(sql), node.type)
    names = [key.name for key in keys]
    items = [*names, *(f"{sql} AS {name}" for sql, name in calls.items())]
    source = select(items, child.source, f" GROUP BY {', '.join(names) or '()'}")
    pairs = zip(plan["groupingExpressions"], keys, strict=True)
    columns = tuple(Column(each.id, key.name, key.type) for each, key in pairs if each.kind == "AttributeReference")
    return projected(translator, Relation(source, columns, tuple(keys)), plan["aggregateExpressions"], plan["ids"])
