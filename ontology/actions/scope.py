"""A scope opens the types that a form names with a user's rights, and checks that the form fits them."""

from uuid import UUID

from django.contrib.auth.models import User

from catalog.permissions import Role
from common.errors import Refused
from ontology import access
from ontology.access import OpenLink
from ontology.actions.forms import ActionCondition, ActionForm, ActionRule, ActionValue
from ontology.models import Store

MAX_NESTING = 5
MAX_CONDITIONS = 200
COMBINATIONS = ("all", "any", "none")


class Scope:
    """Opening a scope needs `role` on all that the rules write to, and the right to view all that the form reads."""

    def __init__(self, user: User, form: ActionForm, role: Role) -> None:
        self._user, self._role, self.form = user, role, form
        self.parameters = {
            parameter.name: access.open_type(user, _given(parameter.object_type, f"{parameter.name} needs a type."))
            for parameter in form.parameters
            if parameter.takes_objects
        }
        self.targets = [self._target(rule) for rule in form.rules]

    def check(self) -> None:
        """The types may have changed since the form was saved, so each submission is checked too."""
        if len({parameter.name for parameter in self.form.parameters}) < len(self.form.parameters):
            raise Refused("Two parameters have the same name.")
        for rule, target in zip(self.form.rules, self.targets, strict=True):
            if isinstance(target, OpenLink):
                if (self._objects(rule.parameter), self._objects(rule.other)) != (target.first, target.second):
                    raise Refused(f"{target.type} links a {target.first} to a {target.second}, in that order.")
                continue
            key = set(target.key) if rule.kind.startswith("create") else set()
            for name in key - rule.values.keys():
                raise Refused(f"Creating a {target} needs a value for {name}.")
            for name in rule.values.keys() - key - set(target.editable):
                raise Refused(f"{name} is not an editable property of {target}.")
            for value in rule.values.values():
                self._check_value(value, many=rule.parameter if rule.kind == "modify" else "")
        conditions = [entry for criterion in self.form.criteria for entry in criterion.condition.walk()]
        if len(conditions) > MAX_CONDITIONS or any(depth > MAX_NESTING for _, depth in conditions):
            raise Refused(f"An action has at most {MAX_CONDITIONS} conditions, nested at most {MAX_NESTING} deep.")
        for condition, _ in conditions:
            self._check_condition(condition)

    def _target(self, rule: ActionRule) -> Store | OpenLink:
        if rule.kind in ("link", "unlink"):
            return access.open_link(self._user, _given(rule.type, "A rule needs its link type."), self._role)
        creates = rule.kind.startswith("create")
        type_id = _given(rule.type, "A rule needs its object type.") if creates else self._objects(rule.parameter).pk
        return access.open_type(self._user, type_id, self._role)

    def _objects(self, name: str) -> Store:
        if name not in self.parameters:
            raise Refused(f"A rule needs an object parameter, and {name!r} is not one.")
        return self.parameters[name]

    def _check_condition(self, condition: ActionCondition) -> None:
        needed = {"in_group": ["right"], "is_null": ["left"], "not_null": ["left"]}.get(
            condition.test, [] if condition.test in COMBINATIONS else ["left", "right"]
        )
        for side in needed:
            value = getattr(condition, side)
            if value is None:
                raise Refused(f"A condition lacks its {side} side.")
            self._check_value(value, many=value.parameter if side == "left" else "")

    def _check_value(self, value: ActionValue, many: str) -> None:
        """`many` is the one list of objects that has a current object here."""
        if value.source != "parameter":
            return
        if not value.parameter:
            raise Refused("A rule or criterion takes its value from a parameter, but none is chosen.")
        parameter = self.form.parameter(value.parameter)
        if parameter is None:
            raise Refused(f"There is no parameter named {value.parameter!r}.")
        if parameter.type == "objects" and parameter.name != many:
            raise Refused(f"{parameter.name} is a list of objects, so it gives no single value here.")
        if value.property and value.property not in self._objects(parameter.name).columns:
            raise Refused(f"{parameter.name} has no property {value.property}.")


def _given(value: UUID | None, otherwise: str) -> UUID:
    if value is None:
        raise Refused(otherwise)
    return value
