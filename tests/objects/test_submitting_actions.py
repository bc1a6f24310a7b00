from datetime import date

import pytest
from django.contrib.auth.models import Group

from common.errors import Conflict, Forbidden, Refused
from ontology import editing
from ontology.actions import managing, submitting
from ontology.actions.submitting import ActionArguments
from tests.support.actions import SIGN, action, fixed, given, submit


def test_an_action_can_be_granted_without_free_edits(office, tasks):
    group = Group.objects.create(name="crew")
    with pytest.raises(Forbidden, match="owner"):
        action(tasks, [SIGN], user=office.editor, groups=["crew"])
    sign = action(tasks, [SIGN], groups=["crew"])
    with pytest.raises(Forbidden, match="must be granted"):
        submit(office.viewer, sign, "1")
    group.user_set.add(office.viewer)
    done = submit(office.viewer, sign, "1", "3")
    assert [row[1] for row in tasks.rows()] == ["viewer", "mop", "viewer"]
    with pytest.raises(Forbidden):
        tasks.edit("modify", "2", office.viewer, name="free")
    with pytest.raises(Forbidden):
        managing.delete_action(office.editor, sign)
    editing.undo(office.viewer, done.pk)
    assert [row[1] for row in tasks.rows()] == ["sweep", "mop", "dust"]


def test_rules_fold_to_one_edit_for_each_object_and_apply_all_or_nothing(office, tasks):
    rules = [
        SIGN,
        {"kind": "modify", "parameter": "tasks", "values": {"hours": given("hours")}},
        {"kind": "create", "type": tasks.id, "values": {"id": given("id")}},
        {"kind": "create_or_modify", "type": tasks.id, "values": {"id": given("id"), "name": fixed("new")}},
    ]
    parameters = [{"name": "id", "type": "bigint"}, {"name": "hours", "required": False, "choices": ["2", "4"]}]
    do = action(tasks, rules, parameters)
    for values, message in [
        ({"id": "2"}, "already a Task with the key 2"),
        ({}, "id is required"),
        ({"id": "x"}, "id is of type bigint"),
        ({"id": "8", "hours": "3"}, "must be one of: 2, 4"),
        ({"id": "8", "name": "mine"}, "no such argument"),
    ]:
        with pytest.raises(Refused, match=message):
            submit(office.editor, do, "1", **values)
    assert tasks.store.position == 0
    done = submit(office.editor, do, "1", id="8", hours="2")
    assert list(done.edits.order_by("key").values_list("operation", "after")) == [
        ("modify", {"name": "editor", "hours": "2"}),
        ("create", {"id": "8", "name": "new"}),
    ]
    submit(office.editor, do, "3", id="9")
    assert tasks.get("3").values["hours"] == "1"


def test_an_action_links_and_deletes_and_refuses_an_old_version(office, tasks):
    people = office.type({"id": ["a"], "name": ["Ann"]})
    link = office.link(people, tasks, pairs={"a": ["a"], "b": [1]})
    parameters = [
        {"name": "who", "type": "object", "object_type": people.id},
        {"name": "old", "type": "object", "object_type": tasks.id},
    ]
    rules = [
        {"kind": "link", "type": link, "parameter": "who", "other": "tasks"},
        {"kind": "unlink", "type": link, "parameter": "who", "other": "old"},
        {"kind": "modify", "parameter": "tasks", "values": {"name": given("who", "name")}},
        {"kind": "delete", "parameter": "old"},
    ]
    do = action(tasks, rules, parameters)
    objects = {"tasks": [{"key": "2"}, {"key": "3"}], "who": [{"key": "a"}], "old": [{"key": "1"}]}
    with pytest.raises(Conflict, match="Ann has changed"):
        submitting.submit(office.editor, do, ActionArguments(objects=objects | {"who": [{"key": "a", "version": "0"}]}))
    submitting.submit(office.editor, do, ActionArguments(objects=objects))
    assert office.written_back(link).to_pydict() == {"a": ["a", "a"], "b": [2, 3]}
    assert [row[:2] for row in tasks.rows()] == [["2", "Ann"], ["3", "Ann"]]


SHORT = {"test": "lt", "left": given("tasks", "hours"), "right": fixed("10")}
IN_CREW = {"test": "in_group", "right": fixed("crew")}


@pytest.mark.parametrize(
    "condition, keys, holds",
    [
        (SHORT, "13", True),
        (SHORT, "12", False),
        (SHORT | {"test": "ne"}, "12", True),
        ({"test": "is_null", "left": given("tasks", "hours")}, "2", True),
        ({"test": "gt", "left": {"source": "time"}, "right": fixed("2020-01-01")}, "1", True),
        ({"test": "all", "conditions": [SHORT, IN_CREW]}, "1", False),
        ({"test": "any", "conditions": [IN_CREW, {"test": "none", "conditions": [SHORT]}]}, "2", True),
        ({"test": "eq", "left": {"source": "user"}, "right": fixed("owner")}, "1", False),
    ],
)
def test_submission_criteria(office, tasks, condition, keys, holds):
    sign = action(tasks, [SIGN], criteria=[condition])
    if holds:
        assert submit(office.editor, sign, *keys).edits.count() == len(keys)
    else:
        with pytest.raises(Refused, match="Not now"):
            submit(office.editor, sign, *keys)


@pytest.mark.parametrize(
    "values, message", [({"id": fixed("1")}, "id is not an editable"), ({"name": given("x")}, "no parameter named 'x'")]
)
def test_a_form_that_does_not_fit_its_type_is_refused(tasks, values, message):
    with pytest.raises(Refused, match=message):
        action(tasks, [SIGN | {"values": values}])


def test_a_date_is_compared_with_the_current_time_by_its_day(office):
    tasks = office.type({"id": [1, 2], "name": ["past", "future"], "due": [date(2000, 1, 1), date(2999, 1, 1)]})
    overdue = {"test": "lt", "left": given("tasks", "due"), "right": {"source": "time"}}
    sign = action(tasks, [SIGN], criteria=[overdue])
    submit(office.editor, sign, "1")
    with pytest.raises(Refused, match="Not now"):
        submit(office.editor, sign, "2")
    assert [row[1] for row in tasks.rows()] == ["editor", "future"]
