"""Types, links and actions that have lost something that they need."""

import pytest

from builds.models import JobSpec
from catalog import trash
from ontology.actions import managing
from ontology.models import Store
from tests.support.calling import call

SHAPE = {"title": "name", "properties": [{"column": "id"}, {"column": "name", "editable": True}], "version": 1}
FATES = pytest.mark.parametrize("fate", ["is in the trash", "was deleted for good"])


def remove(office, resource_id, fate):
    trash.trash(office.owner, [resource_id])
    if "deleted" in fate:
        trash.delete_for_good(office.owner, [resource_id])


@FATES
def test_a_type_that_lost_its_dataset_says_so_and_takes_its_edits_to_another(office, tasks, fate):
    owner, url = office.owner, f"/object-types/{tasks.id}"
    tasks.edit("modify", "2", name="scrub")
    remove(office, tasks.backing.pk, fate)
    lack = f"The backing dataset of Task {fate}."
    assert call(owner, "get", url).json()["store"]["lack"] == lack
    assert call(owner, "post", f"{url}/search", {}).json()["detail"] == lack
    assert [entry["lacks_dataset"] for entry in call(owner, "get", "/ontology").json()] == [True]
    assert len(call(owner, "get", f"/ontology/{tasks.id}/history").json()["edits"]) == 1

    keyless, fresh = office.dataset({"name": ["a"]}), office.dataset({"id": [2, 4], "name": ["mop", "wax"]})
    assert call(owner, "put", url, SHAPE | {"backing": keyless.pk}).status_code == 400
    assert call(office.viewer, "put", url, SHAPE | {"backing": fresh.pk}).status_code == 403
    assert call(office.editor, "put", url, SHAPE | {"backing": fresh.pk}).status_code == 204
    assert tasks.rows() == [["2", "scrub"], ["4", "wax"]]


def test_a_writeback_is_built_from_the_types_new_dataset_which_cant_be_itself(office):
    table = {"id": [1], "name": ["a"]}
    pets, same = office.type(table), office.dataset(table)
    url = f"/object-types/{pets.id}"
    own = call(office.owner, "put", url, SHAPE | {"backing": pets.store.writeback_id})
    assert own.status_code == 400 and "its own writeback" in own.json()["detail"]
    call(office.owner, "put", url, SHAPE | {"backing": same.pk})
    assert [ref.dataset for ref in JobSpec.objects.get(source=pets.id).read_inputs()] == [same.pk]


@FATES
def test_a_link_type_that_lost_its_join_dataset_takes_another(office, tasks, fate):
    link = office.link(tasks, tasks, pairs={"a": [1], "b": [2]})
    url = f"/link-types/{link}"
    call(office.owner, "post", f"{url}/edits", {"link": [["1", "3"]]})
    remove(office, Store.objects.get(pk=link).backing_id, fate)
    assert call(office.owner, "get", url).json()["store"]["lack"].endswith(f"{fate}.")
    assert call(office.owner, "put", f"{url}?backing={office.dataset({'a': [1], 'b': [1]}).pk}").status_code == 204
    assert office.linked(link, "from", "1") == ["1", "3"]


def test_a_link_type_says_that_one_of_its_ends_is_in_the_trash(office, tasks):
    link = office.link(office.type({"id": [1], "task": [1]}), tasks, "task")
    trash.trash(office.owner, [tasks.id])
    detail = call(office.owner, "get", f"/link-types/{link}").json()["detail"]
    assert detail.startswith("Task, which") and detail.endswith("is in the trash.")


@FATES
@pytest.mark.parametrize("lost", ["link type", "object type", "dataset"])
def test_an_action_that_lost_something_stays_listed_with_the_cause_and_can_be_deleted(office, tasks, lost, fate):
    people = office.type({"id": [1], "task": [1]}, "Person")
    link = office.link(people, tasks, "task")
    ends = [{"name": name, "type": "object", "object_type": end.id} for name, end in [("a", people), ("b", tasks)]]
    form = {
        "name": "Assign",
        "parameters": ends,
        "rules": [{"kind": "link", "type": link, "parameter": "a", "other": "b"}],
    }
    action = managing.create_action(office.owner, people.id, managing.ActionDraft(form=form))
    remove(office, {"link type": link, "object type": tasks.id, "dataset": tasks.backing.pk}[lost], fate)

    [listed] = call(office.editor, "get", f"/object-types/{people.id}").json()["actions"]
    assert not listed["can_submit"] and listed["problem"].endswith(f"{fate}.")
    assert call(office.editor, "post", f"/actions/{action.pk}/submit", {}).json()["detail"] == listed["problem"]
    assert call(office.editor, "delete", f"/actions/{action.pk}").status_code == 204
