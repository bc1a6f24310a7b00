"""The translator walks a plan, and asks the allow-list for the SQL of each operator and expression."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace

from runtime.accelerator.allow_list import EXPRESSIONS, OPERATORS, AllowList, Entry, Term
from runtime.accelerator.relations import Column, Relation
from runtime.accelerator.sql import let, literal, may_raise, quoted, raising
from runtime.accelerator.translation import Source, unlisted
from runtime.accelerator.types import ORDINARY, family, in_duckdb
from runtime.plans.trees import Tree

UTC = ("UTC", "Etc/UTC", "GMT", "Z", "+00:00")

Scope = Mapping[int, Column]


class Translator:
    def __init__(self, table_in: Callable[[str], str]) -> None:
        """`table_in` names the table whose first file has this path."""
        self.table_in = table_in
        self.sources: dict[str, Source] = {}
        self.stages: list[str] = []
        self.entries: set[str] = set()
        # An operator puts here the SQL of expressions that it has computed itself, such as aggregates.
        self.computed: dict[Tree, str] = {}
        self._numbers = itertools.count()

    def name(self) -> str:
        return f"v{next(self._numbers)}"

    def use(self, allow_list: AllowList, node: Tree) -> Entry:
        entry = allow_list.find(node)
        zone = node.fields.get("timeZoneId")
        if zone and zone not in UTC and "timestamp" in (node.type, *(child.type for child in node.children)):
            raise unlisted(f"{node['function']} in the time zone {zone}")
        self.entries.add(entry.name)
        return entry

    def relation(self, plan: Tree) -> Relation:
        relation = self.use(OPERATORS, plan).write(self, plan)
        assert isinstance(relation, Relation)
        return relation

    def whole(self, plan: Tree) -> Relation:
        """Translates the input of an operator that lets DuckDB skip rows, at which Spark might have failed."""
        relation = self.relation(plan)
        return self.stored(relation) if may_raise(relation.source) else relation

    def stored(self, relation: Relation) -> Relation:
        """Computes the relation into a table, before all that reads it."""
        table = self.name()
        self.stages.append(f"CREATE TEMPORARY TABLE {table} AS FROM {relation.source}")
        return replace(relation, source=table)

    def check(self, sql: str, source: str) -> None:
        """Evaluates SQL that may raise on every row, for a place where DuckDB would choose the rows itself."""
        if may_raise(sql):
            self.stages.append(f"SELECT max(hash({sql})) FROM {source}")

    def term(self, node: Tree, scope: Scope) -> Term:
        if node in self.computed:
            return Term(self.computed[node], node)
        match node.kind:
            case "AttributeReference":
                return Term(self._column(node, scope).name, node)
            case "Literal":
                return Term(literal(node["value"], node.type), node)
            case "Alias":
                return self.term(node.children[0], scope)
            case "ScalarSubquery":
                return Term(self._scalar(node), node)
        entry = self.use(EXPRESSIONS, node)
        named: dict[str, str] = {}
        operands = [self._operand(self.term(child, scope), entry, named) for child in node.children]
        own = str(entry.write(node, *operands))
        sql = typed(let(own, **named), node.type)
        # DuckDB would not compute a value of which it knows enough, such as that it is not null.
        return Term(let("value", value=sql) if may_raise(own) else sql, node)

    def _operand(self, term: Term, entry: Entry, named: dict[str, str]) -> Term:
        is_plain = term.sql.isidentifier() or term.node.kind == "Literal"
        if is_plain or entry.lazy or (entry.inline and not may_raise(term.sql)):
            return term
        named[name := self.name()] = term.sql
        return replace(term, sql=name)

    def _column(self, node: Tree, scope: Scope) -> Column:
        if node.id not in scope or not scope[node.id].name:
            raise unlisted(f"the column {node['name']}, of the type {node.type}")
        return scope[node.id]

    def _scalar(self, node: Tree) -> str:
        """Spark also runs a subquery before the query, and fails if it has two rows. The optimiser joins the rest."""
        if node.children:
            raise unlisted("this correlated subquery")
        relation, variable = self.whole(node["plan"]), self.name()
        self.stages.append(f"SET VARIABLE {variable} = (SELECT ({_only_value(relation)}))")
        return typed(f"getvariable({quoted(variable)})", node.type)


def typed(sql: str, kind: str) -> str:
    # Only the entries for structs give a type that is not ordinary, and they fix it themselves.
    return f"CAST({sql} AS {in_duckdb(kind)})" if family(kind) in ORDINARY else f"({sql})"


def _only_value(relation: Relation) -> str:
    return raising(f"SELECT {relation.columns[0].name} FROM {relation.source}")
