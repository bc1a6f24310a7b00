import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builds.scheduling import managing as schedules
from catalog import resources, trash
from catalog.models import Resource
from health import checks
from health.rules import CheckDefinition
from ontology.actions import managing as actions
from tests.support.calling import call
from tests.workbook.local import LocalWorkbook
from workbook.branching import branches, merging, previews


def ask(user, *ids, branch=None):
    answer = call(user, "post", "/resources/dependents", {"ids": ids, "branch": branch})
    assert answer.status_code == 200
    return answer.json()


def told(user, *ids, branch=None):
    return {found["name"]: found["how"] for found in ask(user, *ids, branch=branch)["listed"]}


def importer(user, path, dataset, on="master", **fields):
    workbook = LocalWorkbook(user, path)
    if on != "master":
        workbook.branch = branches.create(user, workbook.id, "master", on).name
    workbook.add("import", "source", dataset=dataset)
    if fields:
        workbook.edit("update", ids=["source"], **fields)
    return workbook


def schedule(user, name, dataset, branch="master"):
    trigger = {"conditions": [{"kind": "data"}]}
    build = {"datasets": [dataset], "branch": branch}
    schedules.create_schedule(user, schedules.ScheduleDefinition(name=name, build=build, trigger=trigger))


@pytest.fixture
def maker(office, tasks):
    """A workbook that saves `total` from the tasks' backing dataset."""
    office.owner.is_superuser = True
    office.owner.save()
    workbook = importer(office.owner, "/Office/Maker", tasks.backing.pk)
    workbook.add("sql", "total", "SELECT * FROM source", parents=["source"])
    workbook.save("total")
    workbook.total = workbook.opened().outputs()["total"]
    return workbook


def test_a_dataset_names_its_importers_schedules_checks_and_types(office, tasks, maker):
    owner, data, name = office.owner, tasks.backing.pk, str(tasks.backing)
    importer(owner, "/Office/Unsaved", data, on="dev")
    importer(owner, "/Office/Reformed", data).edit("delete", ids=["source"])
    trash.trash(owner, [importer(owner, "/Office/Trashed", data).id])
    schedule(owner, "Nightly", maker.total)
    [own] = checks.add_checks(owner, [data], CheckDefinition(rule={"kind": "job_status"}))
    rule = {"kind": "relation", "column": "id", "other_dataset": data, "other_column": "id", "minimum": 100}
    [other] = checks.add_checks(owner, [office.dataset({"id": [1]}).pk], CheckDefinition(rule=rule))
    assert told(owner, data) == {
        "Maker": f"Imports {name} on master.",
        "Unsaved": f"Imports {name} on dev.",
        "Nightly": f"Watches {name} on master.",
        own.title: f"Checks {name} on master.",
        other.title: f"Compares with {name}.",
        "Task": f"Is backed by {name}.",
    }
    assert told(owner, maker.total) == {"Maker": "Writes total on master.", "Nightly": "Builds total on master."}


def test_what_the_user_cant_view_is_counted_and_not_named(office, tasks):
    importer(office.viewer, "/~/Private plans", tasks.backing.pk)
    answer = ask(office.editor, tasks.backing.pk)
    assert ([found["name"] for found in answer["listed"]], answer["hidden"]) == (["Task"], 1)
    assert "Private" not in str(answer)


def test_types_and_link_types_name_their_links_and_actions(office, tasks):
    people = office.type({"id": [1], "task": [1]}, "Person")
    link = office.link(people, tasks, "task")
    ends = [
        {"name": name, "type": "object", "object_type": end.id} for name, end in {"who": people, "what": tasks}.items()
    ]
    rule = {"kind": "link", "type": link, "parameter": "who", "other": "what"}
    actions.create_action(
        office.owner, people.id, actions.ActionDraft(form={"name": "Assign", "parameters": ends, "rules": [rule]})
    )
    link_name = Resource.objects.get(pk=link).name
    assert told(office.owner, tasks.id) == {
        "Assign": "Uses Task.",
        link_name: "Links Task.",
        "task_writeback": "Is built by Task on master.",
    }
    assert told(office.owner, link) == {"Assign": f"Uses {link_name}."}


def test_a_branch_names_only_what_reads_that_branch(office, maker):
    owner = office.owner
    maker.branch = branches.create(owner, maker.id, "master", "dev").name
    maker.type("total", "SELECT id FROM source")
    merging.request(office.editor, previews.preview(office.editor, maker.id, "dev").pk, "Fewer columns")
    importer(owner, "/Office/On master", maker.total)
    importer(owner, "/Office/On dev", maker.total, on="dev")
    importer(owner, "/Office/Pinned", maker.total, branch="dev")
    schedule(owner, "Of master", maker.total)
    schedule(owner, "Of dev", maker.total, "dev")
    assert told(owner, maker.id, branch="dev") == {
        "Fewer columns": "editor asks to merge dev into master in Maker.",
        "On dev": "Imports total on dev.",
        "Pinned": "Imports total on master.",
        "Of dev": "Builds total on dev.",
    }
    assert told(owner, maker.total, branch="master").keys() == {"On master", "On dev", "Of master"}


def test_a_folder_leaves_out_what_goes_with_it_and_takes_a_fixed_number_of_queries(office):
    folder = resources.create(office.owner, "folder", "Old", office.project.pk)

    def queries_with(count):
        for _ in range(count):
            data = office.type({"id": [1], "a": [1]}, data_folder=folder).backing
            checks.add_checks(office.owner, [data.pk], CheckDefinition(rule={"kind": "job_status"}))
            importer(office.owner, f"/Office/Old/inside {data}", data.pk)
            importer(office.owner, f"/Office/outside {data}", data.pk, on="dev")
        with CaptureQueriesContext(connection) as queries:
            names = told(office.owner, folder.pk)
        assert not any(name.startswith("inside") for name in names)
        return len(queries)

    assert queries_with(1) == queries_with(4)
