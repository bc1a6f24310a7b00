from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from django.utils import timezone

from common.errors import Conflict, NotFound, Refused
from ontology import editing
from ontology.editing import LinkEdits
from ontology.models import Action
from tests.support.actions import SIGN, action, fixed, given, submit
from tests.support.collations import collated

NOW, USER = {"source": "time"}, {"source": "user"}
ROW = {
    "id": [1],
    "name": ["10"],
    "long": [2**53 + 1],
    "single": pa.array([0.1], pa.float32()),
    "money": [Decimal("2.50")],
    "day": [date(2024, 1, 15)],
    "at": [datetime(2024, 1, 15, 10, tzinfo=UTC)],
    "done": [True],
    "marks": [[10]],
}


@pytest.fixture
def things(office):
    return office.type(ROW, fixed=["marks"])


def own(name):
    return given("tasks", name)


@pytest.mark.parametrize(
    ("first", "typed", "key"),
    [
        (1, "007", "7"),
        (1, "+7", "7"),
        (Decimal("9.99"), "1.5", "1.50"),
        (False, "TRUE", "true"),
        (date(2020, 1, 1), "2024-1-5", "2024-01-05"),
        (datetime(2020, 1, 1, tzinfo=UTC), "2024-01-05T01:00+01:00", "2024-01-05 00:00:00"),
    ],
)
def test_a_key_is_one_object_however_it_is_spelled(office, first, typed, key):
    tickets = office.type({"id": [first], "name": ["old"]})
    people = office.type({"id": ["ann"], "ticket": pa.nulls(1, pa.scalar(first).type)})
    by_key = office.link(people, tickets, foreign_key="ticket")
    by_pairs = office.link(people, tickets, pairs={"a": ["nobody"], "b": [first]})
    tickets.edit("create", typed, name="new")
    assert tickets.get(typed).key == key
    with pytest.raises(Conflict, match="already"):
        tickets.edit("create", key)
    for link in (by_key, by_pairs):
        editing.edit_links(office.owner, link, LinkEdits(link=[("ann", typed)]))
        assert (office.linked(link, "to", typed), office.linked(link, "from", "ann")) == (["ann"], [key])
    submit(office.editor, action(tickets, [SIGN]), typed)
    assert [line.operation for line in editing.history(office.owner, tickets.id, typed).edits] == ["modify", "create"]
    with pytest.raises(NotFound, match="id is of type"):
        tickets.get("seven")


def test_a_collated_key_is_one_object_in_any_case(office):
    def codes(*keys):
        return collated({"id": keys, "name": ["stored"] * len(keys)}, id="UTF8_LCASE")

    with pytest.raises(Refused, match="id is repeated: a in rows 1, 3"):
        office.type(codes("a", "b", "A"))
    airports = office.type(codes("jfk"))
    flights = office.type({"id": [1, 2], "origin": ["JFK", "ewr"]})
    link = office.link(flights, airports, foreign_key="origin")
    assert (airports.get("JFK").key, office.linked(link, "from", "1")) == ("jfk", ["jfk"])
    airports.edit("create", "Ewr", name="made")
    for key in ("JFK", "EWR"):
        with pytest.raises(Conflict, match="already"):
            airports.edit("create", key)
    editing.edit_links(office.owner, link, LinkEdits(unlink=[("1", "Jfk")]))
    assert (office.linked(link, "to", "jfk"), office.linked(link, "to", "EWR")) == ([], ["2"])

    edited = airports.edit("modify", "jfk", name="edited")
    airports.arrive(codes("JFK", "EWR"))
    assert airports.rows() == [["JFK", "edited"], ["EWR", "made"]]
    assert office.written_back(airports.id).to_pydict() == {"id": ["JFK", "EWR"], "name": ["edited", "made"]}
    assert len(editing.history(office.owner, airports.id, "JFK").edits) == 1
    editing.undo(office.owner, edited.pk)
    assert airports.get("jfk").values == {"id": "JFK", "name": "stored"}


def test_objects_are_filtered_by_the_day_and_searched_in_any_case(office):
    days = [datetime(2024, 1, 15, 10), datetime(2024, 1, 16)]
    streets = office.type({"id": [1, 2], "name": ["Straße", "Weg"], "at": days})
    assert [row[0] for row in streets.rows(filters=[{"column": 2, "op": "le", "value": "2024-01-15"}])] == ["1"]
    assert [row[0] for row in streets.rows(search="STRASSE")] == ["1"]
    assert [row[0] for row in streets.rows(search="e " * 60 + "weg")] == ["2"]


# Each has a parameter p of this type, and says how the left side compares with the right.
@pytest.mark.parametrize(
    ("left", "right", "kind", "typed", "verdict"),
    [
        (fixed("10"), given("p"), "bigint", "3", "gt"),
        (fixed("2.5"), given("p"), "bigint", "2", "gt"),
        (fixed("10"), given("p"), "double", "1e1", "eq"),
        (fixed("10"), fixed("9"), "string", "x", "gt"),
        (fixed("TRUE"), given("p"), "boolean", "true", "eq"),
        (own("name"), given("p"), "bigint", "9", "gt"),
        (own("name"), given("p"), "string", "9", "lt"),
        (own("long"), given("p"), "double", str(2**53), "gt"),
        (own("long"), given("p"), "string", f"0{2**53 + 1}", "eq"),
        (own("single"), given("p"), "double", "0.1", "eq"),
        (own("money"), given("p"), "bigint", "3", "lt"),
        (own("money"), own("long"), "string", "x", "lt"),
        (own("at"), given("p"), "date", "2024-01-15", "eq"),
        (own("at"), fixed("2024-01-15"), "string", "x", "eq"),
        (own("at"), own("day"), "string", "x", "eq"),
        (own("day"), given("p"), "timestamp", "2024-01-14 23:00", "gt"),
        (own("marks"), fixed("[9]"), "string", "x", "gt"),
        (NOW, given("p"), "date", "2024-01-15", "eq"),
    ],
)
def test_a_criterion_compares_by_type_from_either_side(office, things, monkeypatch, left, right, kind, typed, verdict):
    monkeypatch.setattr(timezone, "now", lambda: datetime(2024, 1, 15, 18, tzinfo=UTC))
    passing = {"lt": ["lt", "le", "ne"], "eq": ["eq", "le", "ge"], "gt": ["gt", "ge", "ne"]}
    mirrored = {"lt": "gt", "gt": "lt"}.get(verdict, verdict)
    # A list of objects can only be on the left.
    parameters = [{"name": "p", "type": kind}, {"name": "one", "type": "object", "object_type": things.id}]
    left, right = (side | {"parameter": "one"} if side.get("property") else side for side in (left, right))
    criteria = []
    for one, other, outcome in [(left, right, verdict), (right, left, mirrored)]:
        for test in ("eq", "ne", "lt", "le", "gt", "ge"):
            condition = {"test": test, "left": one, "right": other}
            criteria.append({"test": "all" if test in passing[outcome] else "none", "conditions": [condition]})
    do = action(things, [SIGN], parameters, criteria)
    assert submit(office.editor, do, "1", objects={"one": [{"key": "1"}]}, p=typed)


@pytest.mark.parametrize(
    ("kind", "typed", "name", "stored"),
    [
        ("double", "5", "long", "5"),
        ("double", "1234567890123456789", "long", "1234567890123456789"),
        ("double", "1e-1", "money", "0.10"),
        ("double", "5", "name", "5"),
        ("bigint", "+7", "single", "7.0"),
        ("string", "007", "long", "7"),
        ("date", "2024-02-01", "at", "2024-02-01 00:00:00"),
        ("double", "5.5", "long", None),
        ("double", "0.125", "money", None),
    ],
)
def test_a_parameter_is_stored_exactly_or_refused(office, things, kind, typed, name, stored):
    do = action(things, [SIGN | {"values": {name: given("p")}}], [{"name": "p", "type": kind}])
    if stored:
        submit(office.editor, do, "1", p=typed)
        assert things.get("1").values[name] == stored
    else:
        with pytest.raises(Refused, match=f"{name} is of type .*, and '{typed}' is not"):
            submit(office.editor, do, "1", p=typed)


@pytest.mark.parametrize(
    ("values", "parameter", "criterion", "message"),
    [
        ({"long": fixed("many")}, {}, None, "long is of type bigint, and 'many' is not"),
        ({"money": fixed("0.125")}, {}, None, "'0.125' is not"),
        ({"long": NOW}, {}, None, "The current time is of type timestamp, so it can't be stored in long"),
        ({"day": USER}, {}, None, "The current user is of type string"),
        ({"done": own("day")}, {}, None, "day is of type date, so it can't be stored in done"),
        ({"day": given("p")}, {"type": "timestamp"}, None, "can't be stored in day"),
        ({"long": given("p")}, {"choices": ["1", "two"]}, None, "'two' is not"),
        ({}, {"type": "date", "choices": ["soon"]}, None, "p is of type date, and 'soon' is not"),
        ({}, {"type": "bigint"}, (fixed("ten"), given("p")), "p is of type bigint, and 'ten' is not"),
        ({}, {"type": "date"}, (own("long"), given("p")), "can't be compared with p, of type date"),
    ],
)
def test_an_action_that_could_never_be_submitted_is_not_saved(things, values, parameter, criterion, message):
    criteria = [{"test": "le", "left": criterion[0], "right": criterion[1]}] if criterion else []
    with pytest.raises(Refused, match=message):
        action(things, [SIGN | {"values": values}], [{"name": "p", **parameter}], criteria)


def test_an_action_from_before_types_were_checked_still_takes_values_that_fit(office, things):
    saved = Action.objects.get(pk=action(things, [SIGN | {"values": {"done": given("p")}}], [{"name": "p"}]))
    saved.form["parameters"][1]["type"] = "bigint"
    saved.save()
    submit(office.editor, saved.pk, "1", p="0")
    assert things.get("1").values["done"] == "false"
