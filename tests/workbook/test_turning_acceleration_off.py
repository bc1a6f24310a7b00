import pytest
from django.contrib.auth.models import User

from builds.models import JobSpec, Schedule
from builds.scheduling import managing
from catalog import resources
from exchange import exporting, importing
from tests.workbook.local import LocalWorkbook
from workbook import history, running
from workbook.branching import branches
from workbook.graph.merge import merge


@pytest.fixture
def book(db):
    made = LocalWorkbook(User.objects.create_user("ada"))
    made.add("sql", "one", "SELECT 1")
    made.save("one")
    return made


def published(branch="master"):
    spec = JobSpec.objects.get(branch=branch)
    return spec.read_plan().accelerate, spec.logic


def test_the_setting_reaches_runs_and_job_specs_and_is_no_part_of_their_logic(book):
    _, logic = published()
    on_logic = {"conditions": [{"kind": "logic"}]}
    schedule = {"name": "Logic", "build": {"datasets": [book.opened().outputs()["one"]]}, "trigger": on_logic}
    managing.create_schedule(book.user, managing.ScheduleDefinition.model_validate(schedule))

    revision = book.edit("set_acceleration", accelerate=False).revision
    branches.create(book.user, book.id, "master", "dev")

    assert revision.summary == "Turned acceleration off"
    assert published() == published("dev") == (False, logic)
    assert Schedule.objects.get().logic_changed_at is None
    assert not running.run(book.user, book.id, "master", "all").jobs.get().read_plan().accelerate
    history.undo(book.user, book.id, "master", revision.pk)
    assert (published(), published("dev")) == ((True, logic), (False, logic))


def test_it_merges_beside_ansi_mode(book):
    base = book.opened().graph
    theirs = base.put(base.settings.model_copy(update={"ansi": False}))
    merged, clashes = merge(base, book.edit("set_acceleration", accelerate=False).opened.graph, theirs)
    assert (merged.settings.accelerate, merged.settings.ansi, clashes) == (False, False, [])


def test_an_export_names_it_only_when_it_is_off(book, tmp_path):
    resources.create_project(book.user, "Other")
    for accelerate in (False, True):
        book.edit("set_acceleration", accelerate=accelerate)
        files = exporting.export_files(book.opened())
        for path, text in files.items():
            (tmp_path / path).write_text(text)
        copy = importing.import_workbook(book.user, tmp_path, "/Other/Copy", "master", {})
        assert ("accelerate" not in files["flintbook.yml"]) == copy.opened.graph.settings.accelerate == accelerate
