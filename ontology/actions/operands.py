"""Each value in a form has a type, which must be able to fit where the value is used."""

import pyarrow as pa

from common.errors import Refused
from ontology import sources
from ontology.actions.forms import ActionCondition, ActionValue
from ontology.actions.scope import Scope
from ontology.models import Store
from ontology.values import normalised
from runtime.values.rules import Operand, can_compare, can_store, holds
from runtime.values.types import INSTANT, spark_name


def operand(scope: Scope, value: ActionValue, texts: list[str]) -> Operand:
    if value.source == "static":
        return Operand(texts)
    if value.source != "parameter":
        kind = INSTANT if value.source == "time" else pa.string()
        return Operand(texts, pa.field(f"The current {value.source}", kind))
    if store := scope.parameters.get(value.parameter):
        return Operand(texts, sources.field_of(store, value.property or store.key[0]))
    parameter = scope.form.parameter(value.parameter)
    assert parameter
    return Operand(texts, parameter.field, is_typed=True)


def check_types(scope: Scope) -> None:
    """Checks a form that is being saved. A submission is refused only if its own values don't fit."""
    for parameter in scope.form.parameters:
        if not parameter.takes_objects:
            normalised(parameter.choices, parameter.field)
    for rule, target in zip(scope.form.rules, scope.targets, strict=True):
        if isinstance(target, Store):
            for name, value in rule.values.items():
                _check_assignment(scope, value, target, name)
    for criterion in scope.form.criteria:
        for condition, _ in criterion.condition.walk():
            _check_comparison(scope, condition)


def _check_assignment(scope: Scope, value: ActionValue, store: Store, name: str) -> None:
    field, given = sources.field_of(store, name), operand(scope, value, []).field
    if given is None:
        if name in store.key and not value.value:
            raise Refused(f"A new {store} needs its {name}.")
        normalised([value.value], field)
    elif value.source == "time" and field.type == pa.date32():
        return
    elif not can_store(given, field) or (value.source == "user" and field.type != pa.string()):
        raise Refused(f"{_described(given)}, so it can't be stored in {name}, of type {spark_name(field.type)}.")
    elif value.source == "parameter" and (parameter := scope.form.parameter(value.parameter)):
        normalised(parameter.choices, field)


def _check_comparison(scope: Scope, condition: ActionCondition) -> None:
    if not (condition.operator and condition.left and condition.right):
        return
    left, right = (
        operand(scope, side, [side.value] if side.source == "static" and side.value is not None else [])
        for side in (condition.left, condition.right)
    )
    if left.field is not None and right.field is not None and not can_compare(left.field, right.field):
        other = f"{right.field.name}, of type {spark_name(right.field.type)}"
        raise Refused(f"{_described(left.field)}, so it can't be compared with {other}.")
    holds(left, condition.operator, right)


def _described(field: pa.Field) -> str:
    return f"{field.name} is of type {spark_name(field.type)}"
