"""An origin says where the value of an expression comes from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from runtime.plans.trees import Tree


@dataclass(frozen=True)
class Origin:
    # Each source is an input's key and a column.
    sources: frozenset[tuple[str, str]] = frozenset()
    # An origin is incomplete if it may have more sources.
    complete: bool = True
    # A struct that the plan itself put together has an origin for each field.
    fields: tuple["Origin", ...] | None = None


NOTHING = Origin()
UNKNOWN = Origin(complete=False)

# A scope maps expression ids to origins.
Scope = Mapping[int, Origin]

# These expressions pass on their first child, with the fields of a struct in place.
WRAPPERS = {"Alias", "Cast", "UpCast", "KnownNotNull", "KnownNullable"}
# These leaves stand for a value from elsewhere.
REFERENCES = {"BoundReference", "VariableReference"}


def combined(origins: Iterable[Origin]) -> Origin:
    origins = list(origins)
    sources = frozenset().union(*(origin.sources for origin in origins))
    return Origin(sources, all(origin.complete for origin in origins))


def either(origins: Iterable[Origin]) -> Origin:
    """Returns the origin of a column that takes its rows from several, as in a union."""
    origins = list(origins)
    whole = combined(origins)
    structs = [origin.fields for origin in origins if origin.fields is not None]
    if len(structs) < len(origins):
        return whole
    return Origin(whole.sources, whole.complete, tuple(map(either, zip(*structs, strict=True))))


def origin_of(expression: Tree, scope: Scope, outer: Scope, subquery: Callable[[Tree], list[Origin]]) -> Origin:
    """`outer` is the scope around a subquery, and `subquery` gives the columns of one within the expression."""

    def visit(node: Tree) -> Origin:
        if node.kind == "AttributeReference":
            return scope.get(node.id, UNKNOWN)
        if node.kind == "OuterReference":
            return outer.get(node.id, UNKNOWN)
        if node.kind in ("ScalarSubquery", "ListQuery"):
            return either(subquery(node)) if node.kind == "ScalarSubquery" else combined(subquery(node))
        if "plan" in node.fields or node.kind in REFERENCES:
            return UNKNOWN
        parts = [visit(child) for child in node.children]
        if node.kind in WRAPPERS:
            return parts[0]
        if node.kind == "GetStructField" and parts[0].fields is not None:
            return parts[0].fields[node["ordinal"]]
        whole = combined(parts)
        return Origin(whole.sources, whole.complete, tuple(parts[1::2])) if node.kind == "CreateNamedStruct" else whole

    return visit(expression)
