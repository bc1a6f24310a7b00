from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from django.db import transaction

from catalog import resources
from common.errors import Conflict, NotFound, Refused
from database.snapshot import snapshot
from lineage import exploring
from lineage.network import Network
from notifications import inbox
from ontology import access, defining, describing, editing, reading, sources
from ontology.defining import ObjectTypeShape
from ontology.editing import LinkEdits, ObjectEdit
from ontology.models import Store


@pytest.mark.parametrize(
    "ids, message",
    [
        ([1, None, None], "id is null in rows 2, 3"),
        ([7, 8, 7], "id is repeated: 7 in rows 1, 3"),
        ([1.0, 2.0, 3.0], "double, which can't be a key"),
    ],
)
def test_a_bad_key_is_refused_with_the_rows_at_fault(office, ids, message):
    with pytest.raises(Refused, match=message):
        office.type({"id": ids, "name": list("abc")})


def test_a_bad_key_that_arrives_later_leaves_the_last_good_objects_and_tells_the_owner_once(office, tasks):
    tasks.arrive({"id": [1], "name": ["good"], "hours": [1]})
    tasks.arrive({"id": [4, 4], "name": ["bad", "worse"], "hours": [1, 1]})
    sources.follow_all()
    sources.follow_all()
    assert tasks.rows() == [["1", "good", "1"]]
    [item] = inbox.inbox_of(office.owner)
    assert "4 in rows 1, 2" in item.message.body
    assert not inbox.inbox_of(office.editor)
    with pytest.raises(Refused, match="id is repeated"):
        office.written_back(tasks.id)
    tasks.arrive({"id": [4], "name": ["mended"], "hours": [1]})
    assert (tasks.rows(), tasks.store.problem) == ([["4", "mended", "1"]], "")


def test_a_dropped_or_retyped_column_is_an_error_that_loses_no_edit(office, tasks):
    def accept(*columns):
        properties = [{"column": name, "editable": name != "id"} for name in columns]
        shape = ObjectTypeShape(title="id", properties=properties)
        defining.change_object_type(office.owner, tasks.id, shape, tasks.store.version)

    tasks.edit("modify", "1", name="scrub")
    for table, message in [
        ({"id": [1], "hours": [2]}, "name of the backing dataset was dropped"),
        ({"id": [1], "name": [9], "hours": [2]}, "name of the backing dataset changed from string to bigint"),
    ]:
        tasks.arrive(table)
        with pytest.raises(Refused, match=message):
            office.written_back(tasks.id)
        assert tasks.get("1").values == {"id": "1", "name": "scrub", "hours": "5"}
    with pytest.raises(Refused, match="Some edits of name are not of its new type"):
        accept("id", "name", "hours")

    tasks.arrive({"id": [1], "hours": [2]})
    accept("id", "hours")
    tasks.arrive({"id": [1], "name": [9], "hours": [2]})
    assert office.written_back(tasks.id).to_pylist() == [{"id": 1, "name": 9, "hours": 2}]
    tasks.arrive({"id": [1], "name": ["new"], "hours": [2]})
    accept("id", "name", "hours")
    assert office.written_back(tasks.id).to_pylist() == [{"id": 1, "name": "scrub", "hours": 2}]


def test_values_are_checked_by_type_and_stay_exact(office):
    cases = {
        "long": (pa.int64(), "9007199254740993", 2**53 + 1, "1.5"),
        "small": (pa.int8(), " 7", 7, "128"),
        "money": (pa.decimal128(20, 2), "123456789012345678.9", Decimal("123456789012345678.90"), "0.001"),
        "ratio": (pa.float64(), "-Infinity", float("-inf"), "1e999"),
        "day": (pa.date32(), "2024-02-29", date(2024, 2, 29), "2023-02-29"),
        "at": (pa.timestamp("us", "UTC"), "2024-01-01T01:00:00+01:00", datetime(2024, 1, 1, tzinfo=UTC), "noon"),
        "done": (pa.bool_(), "TRUE", True, "maybe"),
        "text": (pa.string(), " '; -- ", " '; -- ", "\0"),
    }
    table = {"id": [1], **{name: pa.nulls(1, case[0]) for name, case in cases.items()}, "tags": [["kept"]]}
    things = office.type(table, fixed=["tags"])
    for name, (*_, bad) in cases.items():
        with pytest.raises(Refused, match=name):
            things.edit("modify", "1", **{name: bad})
    with pytest.raises(Refused, match="tags is not an editable property"):
        things.edit("modify", "1", tags="[]")
    for operation, key in [("modify", "1"), ("create", "02")]:
        things.edit(operation, key, **{name: case[1] for name, case in cases.items()})
    expected = {name: case[2] for name, case in cases.items()}
    written = office.written_back(things.id)
    assert written.to_pylist() == [expected | {"id": 1, "tags": ["kept"]}, expected | {"id": 2, "tags": None}]
    assert written.schema.types == pa.table(table).schema.types


def test_an_edit_of_an_old_version_is_refused_with_the_newer_value(office, tasks):
    seen = tasks.get("1").version
    tasks.edit("modify", "1", office.editor, name="theirs")
    with pytest.raises(Conflict) as refusal:
        tasks.edit("modify", "1", version=seen, name="mine")
    assert refusal.value.extra["current"]["values"]["name"] == "theirs"

    seen, untouched = tasks.get("1").version, tasks.get("3").version
    tasks.arrive({"id": [1, 3], "name": ["sweep", "dust"], "hours": [6, 1]})
    edits = [
        ObjectEdit(operation="delete", key="3", version=untouched),
        ObjectEdit(operation="delete", key="1", version=seen),
    ]
    with pytest.raises(Conflict) as refusal:
        editing.edit_objects(office.owner, tasks.id, edits)
    assert refusal.value.extra["current"]["values"]["hours"] == "6"
    assert len(tasks.rows()) == 2
    with pytest.raises(Refused, match="name the version"):
        editing.edit_objects(office.owner, tasks.id, [ObjectEdit(operation="delete", key="3")])
    editing.edit_objects(office.owner, tasks.id, edits[:1])
    assert tasks.rows() == [["1", "theirs", "6"]]


def test_undo_is_for_the_author_until_the_next_edit(office, tasks):
    first = tasks.edit("modify", "1", office.editor, name="one")
    second = tasks.edit("modify", "1", office.editor, name="two")
    with pytest.raises(NotFound):
        editing.undo(office.owner, second.pk)
    with pytest.raises(Conflict):
        editing.undo(office.editor, first.pk)
    editing.undo(office.editor, second.pk)
    lines = editing.history(office.viewer, tasks.id, "1").edits
    assert [(line.author, line.operation, line.before["name"], line.after["name"]) for line in lines] == [
        ("editor", "undo", "two", "one"),
        ("editor", "modify", "one", "two"),
        ("editor", "modify", "sweep", "one"),
    ]


def test_an_edit_that_was_rolled_back_is_forgotten(tasks):
    with transaction.atomic():
        tasks.edit("modify", "1", name="never")
        assert tasks.rows(search="never")
        transaction.set_rollback(True)
    tasks.edit("modify", "2", name="kept")
    assert [row[1] for row in tasks.rows()] == ["sweep", "kept", "dust"]


def test_search_filters_and_order_see_the_edits(tasks):
    tasks.edit("modify", "2", name="Sweep twice", hours="9")
    tasks.edit("create", "4", name="sweep up", hours="7")
    tasks.edit("delete", "1")
    assert [row[0] for row in tasks.rows(search="SWEEP", sort=[{"column": 2}])] == ["4", "2"]
    assert [row[0] for row in tasks.rows(search="up sweep")] == ["4"]
    assert [row[0] for row in tasks.rows(filters=[{"column": 2, "op": "lt", "value": "8"}])] == ["3", "4"]


def test_links_by_foreign_key_and_by_join_dataset(office, tasks):
    people = office.type({"id": ["a", "b"], "name": ["Ann", "Bo"], "task": [1, 1]})
    by_key, by_join = (
        office.link(people, tasks, "task"),
        office.link(people, tasks, pairs={"a": ["a", "a"], "b": [1, 2]}),
    )
    assert (office.linked(by_key, "to", "1"), office.linked(by_join, "from", "a")) == (["a", "b"], ["1", "2"])

    editing.edit_links(office.editor, by_key, LinkEdits(link=[("a", "3")], unlink=[("b", "2")]))
    assert (office.linked(by_key, "from", "a"), office.linked(by_key, "to", "1")) == (["3"], ["b"])
    changed = editing.edit_links(office.editor, by_join, LinkEdits(link=[("b", "2"), ("a", "2")], unlink=[("a", "1")]))
    assert (changed.edits.count(), office.linked(by_join, "to", "2")) == (2, ["a", "b"])
    assert office.written_back(by_join).to_pydict() == {"a": ["a", "b"], "b": [2, 2]}
    with pytest.raises(Conflict, match="no Task with the key 9"):
        editing.edit_links(office.editor, by_join, LinkEdits(link=[("a", "9")]))
    people.edit("delete", "a")
    assert office.linked(by_join, "to", "2") == ["b"]
    with pytest.raises(Refused, match="name is of type string, but the keys of Task are of type bigint"):
        office.link(people, tasks, "name")


def test_a_link_type_accepts_a_retyped_join_dataset_and_keeps_its_edits(office, tasks):
    link = office.link(tasks, tasks, pairs={"a": pa.array([1], pa.int32()), "b": [2]})
    editing.edit_links(office.editor, link, LinkEdits(link=[("1", "1")]))
    office.write(access.open_store(office.owner, link).backing, {"a": [1], "b": [3]})
    assert "changed from int to bigint" in describing.describe_link(office.owner, link).store.problem
    defining.renew_link_type(office.editor, link)
    assert not describing.describe_link(office.owner, link).store.problem
    assert office.written_back(link).to_pydict() == {"a": [1, 1], "b": [3, 1]}


def test_objects_and_links_over_a_dataset_that_the_user_cannot_view_look_absent(office, tasks):
    private = resources.home_of(office.owner)
    secret = office.type({"id": [1], "name": ["hidden"]}, data_folder=private)
    links = [
        office.link(tasks, secret, "hours"),
        office.link(tasks, tasks, pairs={"a": [1], "b": [2]}, data_folder=private),
    ]
    for store in (secret.id, links[1]):
        with pytest.raises(NotFound):
            editing.history(office.editor, store)
    for link in links:
        with pytest.raises(NotFound):
            access.open_link(office.editor, link)
    assert [entry.name for entry in describing.list_types(office.editor)] == ["Task"]
    assert [len(describing.describe_type(user, tasks.id).links) for user in (office.editor, office.owner)] == [0, 2]


def test_lineage_leads_from_a_type_to_its_datasets(office, tasks):
    parents = exploring.expand(Network(office.viewer, "master", []), [str(tasks.id)], "parents")
    assert set(parents) == {str(tasks.backing.pk), str(tasks.store.writeback_id)}


def test_a_read_shows_new_backing_data_before_that_is_recorded(office):
    objects = office.type({"id": [1], "name": ["a"]})
    before = access.open_type(office.owner, objects.id)
    office.write(before.backing, {"id": [1, 2], "name": ["a", "b"]})
    office.write(before.backing, {"id": [1, 1, 1], "name": ["a", "b", "c"]})
    with snapshot():
        store = access.open_type(office.viewer, objects.id)
        assert reading.search(store, reading.ObjectQuery()).total == 2 and "repeated" in store.problem
    assert Store.objects.get(pk=objects.id).source == before.source
    sources.follow_all()
    assert Store.objects.get(pk=objects.id).source == store.source
