"""When an action is submitted, its arguments are checked, then its criteria, and then its rules apply in order."""

from itertools import product

import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field

from common.errors import Refused
from ontology import sources
from ontology.access import OpenLink
from ontology.actions import managing
from ontology.actions.forms import ActionCondition, ActionParameter, ActionRule, ActionValue
from ontology.actions.operands import operand
from ontology.actions.scope import Scope
from ontology.changes import MAX_EDITS, Changes
from ontology.models import Store, Submission
from ontology.values import Values, normalised
from runtime.values.rules import among, holds, parse


class ObjectChoice(BaseModel):
    key: str
    # If a version is given, an object that has changed since is refused.
    version: str | None = None


class ActionArguments(BaseModel):
    values: Values = Field({}, max_length=50)
    objects: dict[str, list[ObjectChoice]] = Field({}, max_length=50)


@transaction.atomic
def submit(user: User, action_id: int, arguments: ActionArguments) -> Submission | None:
    action = managing.find(user, action_id)
    scope = managing.open_to_submit(user, action)
    scope.check()
    run = _Run(user, scope, arguments)
    if unmet := [criterion.message for criterion in scope.form.criteria if not run.holds(criterion.condition)]:
        raise Refused(" ".join(message or "A submission criterion is not met." for message in unmet))
    for rule, target in zip(scope.form.rules, scope.targets, strict=True):
        run.apply(rule, target)
    return run.changes.commit(action)


class _Run:
    """Values are read from the objects as they were before any rule."""

    def __init__(self, user: User, scope: Scope, arguments: ActionArguments) -> None:
        self._user, self._scope, self._now = user, scope, timezone.now()
        self.changes = Changes(user)
        unknown = (arguments.objects.keys() - scope.parameters.keys()) | {
            name for name in arguments.values if name in scope.parameters or not scope.form.parameter(name)
        }
        for name in unknown:
            raise Refused(f"The action takes no such argument as {name}.")
        self._values: Values = {}
        # These keep each number as it was typed, with the digits that a double would lose.
        self._digits: Values = {}
        self._objects: dict[str, dict[str, Values]] = {}
        for parameter in scope.form.parameters:
            if parameter.takes_objects:
                self._take_objects(parameter, arguments.objects.get(parameter.name, []))
            else:
                self._take_value(parameter, arguments.values.get(parameter.name) or None)

    def holds(self, condition: ActionCondition) -> bool:
        """A test of a list of objects must hold for each. Null equals null and nothing else, and has no order."""
        test, left, right = condition.test, condition.left, condition.right
        if test in ("all", "any", "none"):
            results = map(self.holds, condition.conditions)
            return all(results) if test == "all" else any(results) == (test == "any")
        expected = self._read(right) if right and test not in ("is_null", "not_null") else None
        if test == "in_group":
            return self._user.groups.filter(name=expected or "").exists()
        assert left
        keys = self._objects.get(left.parameter) if left.source == "parameter" else None
        texts = [self._read(left, key) for key in keys] if keys else [self._read(left)]
        if expected is None:
            wanted = {"is_null": True, "eq": True, "not_null": False, "ne": False}.get(test)
            return all((text is None) == wanted for text in texts)
        if None in texts and test != "ne":
            return False
        assert right and condition.operator
        present = operand(self._scope, left, [text for text in texts if text is not None])
        return holds(present, condition.operator, operand(self._scope, right, [expected]))

    def apply(self, rule: ActionRule, target: Store | OpenLink) -> None:
        keys = self._objects.get(rule.parameter, {})
        if isinstance(target, OpenLink):
            if len(keys) * len(self._objects[rule.other]) > MAX_EDITS:
                raise Refused(f"At most {MAX_EDITS:,} links can be changed at once.")
            self.changes.set_links(target, list(product(keys, self._objects[rule.other])), linked=rule.kind == "link")
        elif rule.kind == "delete":
            for key in keys:
                self.changes.delete(target, key)
        elif rule.kind == "modify":
            for key in keys:
                self.changes.modify(target, key, self._assigned(rule, target, key))
        else:
            values = self._assigned(rule, target)
            key = values.pop(target.key[0], None) or ""
            if rule.kind == "create" or self.changes.drafts(target, [key])[0].values is None:
                self.changes.create(target, key, values)
            else:
                self.changes.modify(target, key, values)

    def _take_objects(self, parameter: ActionParameter, chosen: list[ObjectChoice]) -> None:
        if parameter.required and not chosen:
            raise Refused(f"{parameter.name} is required.")
        if len(chosen) > (1 if parameter.type == "object" else MAX_EDITS):
            raise Refused(f"Too many objects are given for {parameter.name}.")
        store = self._scope.parameters[parameter.name]
        self.changes.require_seen(store, [(choice.key, choice.version) for choice in chosen])
        found = (self.changes.existing(store, choice.key) for choice in chosen)
        self._objects[parameter.name] = {draft.key: values for draft, values in found}

    def _take_value(self, parameter: ActionParameter, text: str | None) -> None:
        field = parameter.field
        [self._values[parameter.name]] = normalised([text], field)
        if text is None:
            if parameter.required:
                raise Refused(f"{parameter.name} is required.")
            return
        if parameter.choices and not among(field, parameter.choices)(parse([text], field)).true_count:
            raise Refused(f"{parameter.name} must be one of: {', '.join(parameter.choices)}.")
        if parameter.type == "double":
            self._digits[parameter.name] = text

    def _assigned(self, rule: ActionRule, store: Store, key: str | None = None) -> Values:
        """An optional parameter that was left out leaves its property alone."""
        return {
            name: self._stored(value, sources.field_of(store, name), key if value.parameter == rule.parameter else None)
            for name, value in rule.values.items()
            if value.source != "parameter" or self._objects.get(value.parameter) or self._values.get(value.parameter)
        }

    def _stored(self, value: ActionValue, field: pa.Field, key: str | None) -> str | None:
        if value.source == "time" and field.type == pa.date32():
            return self._now.date().isoformat()
        return self._read(value, key)

    def _read(self, value: ActionValue, key: str | None = None) -> str | None:
        if value.source != "parameter":
            now = self._now.replace(tzinfo=None).isoformat(" ")
            return {"static": value.value, "user": self._user.username, "time": now}[value.source]
        if value.parameter in self._values:
            return self._digits.get(value.parameter) or self._values[value.parameter]
        objects = self._objects[value.parameter]
        key = next(iter(objects), None) if key is None else key
        return objects[key][value.property] if key is not None and value.property else key
