import pytest

from builds.engine import job_lifecycle
from builds.jobs import queue
from builds.planning import batch
from catalog import trash
from catalog.models import Resource
from common.errors import Forbidden
from ontology.models import LINK_TYPE, Store
from workbook import editing


@pytest.mark.parametrize("with_link", [False, True])
def test_deleting_an_object_type_for_good_takes_its_link_types_and_leaves_the_datasets(office, tasks, with_link):
    people = office.type({"id": ["a"], "task": [1]})
    office.link(people, tasks, foreign_key="task")
    pairs = office.link(tasks, people, pairs={"a": [1], "b": ["a"]})
    other = office.link(people, people, pairs={"a": ["a"], "b": ["a"]})
    written = Store.objects.get(pk=pairs).writeback_id
    chosen = [tasks.id, *[pairs] * with_link]
    trash.trash(office.owner, chosen)
    assert Resource.objects.filter(kind=LINK_TYPE).count() == 3
    trash.delete_for_good(office.owner, chosen)
    assert [link.pk for link in Resource.objects.filter(kind=LINK_TYPE)] == [other]
    assert Resource.objects.filter(pk=written).exists()


def test_a_project_with_linked_types_is_deleted_whole(office, tasks):
    office.link(tasks, tasks, pairs={"a": [1], "b": [2]})
    trash.trash(office.owner, [office.project.pk])
    trash.delete_for_good(office.owner, [office.project.pk])
    assert not Resource.objects.exclude(kind=Resource.HOME).exists()


def test_with_no_sandbox_an_untrusted_user_builds_a_writeback_but_runs_no_code(office, tasks, monkeypatch):
    monkeypatch.setattr(queue, "sandbox_available", lambda: False)
    build = batch.start(office.editor, batch.BuildRequest(datasets=[tasks.store.writeback_id]))
    assert job_lifecycle.begin(job_lifecycle.prepare(build.jobs.get()), None)
    workbook = editing.create_workbook(office.editor, "Code", office.project.pk)
    with pytest.raises(Forbidden, match="no sandbox"):
        queue.check_rights(office.editor, [tasks.id, workbook.pk], [], {})
