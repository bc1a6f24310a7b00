import pytest
from django.conf import settings
from django.db import connection

from builds.planning.provenance import Provenance
from catalog import blocking, datasets, history, resources, sharing
from catalog.models import Dataset
from catalog.permissions import Role
from common.errors import Blocked, Conflict, Forbidden, NotFound
from health import alerts, checks, evaluation, verdicts
from health.api.views import describe_checks, describe_results
from notifications import inbox
from tests.workbook.local import LocalWorkbook
from workbook.branching import branches, merging, previews, protection


@pytest.fixture
def guard(site):
    return site.check(site.upload({"id": [1, 2]}).dataset_id, "primary_key", columns=["id"], blocking=True)


@pytest.fixture
def book(site):
    """Its node `clean` is saved, and must have a key."""
    made = LocalWorkbook(site.owner, "/Travel/Delays")
    made.add("sql", "clean", "SELECT 1")
    made.save("clean")
    made.output = made.opened().outputs()["clean"]
    made.guard = site.check(made.output, "primary_key", columns=["id"], blocking=True)
    return made


def test_a_bad_upload_or_append_leaves_the_last_good_data_and_no_files(site, guard):
    dataset = guard.dataset_branch.dataset_id
    good, files = site.head(dataset), set((settings.HOME / "data").iterdir())
    with pytest.raises(Blocked, match=r"the check “Primary key: id”, so nothing was written to flights\. 2 of 2 rows"):
        site.upload({"id": [7, 7]})
    with pytest.raises(Blocked, match="2 of 3 rows"):
        site.upload({"id": [2]}, append=True)
    assert (site.head(dataset), set((settings.HOME / "data").iterdir())) == (good, files)
    assert (site.result(guard).status, guard.latest.sample["numbers"]) == ("blocked", [2, 3])
    site.upload({"id": [7, 7]}, branch="trial")
    site.upload({"id": [3]}, append=True)
    assert site.heard() == ["Blocked a bad batch: Primary key: id on flights", "Recovered: Primary key: id on flights"]


def test_a_check_that_cannot_be_evaluated_blocks(site, guard):
    with pytest.raises(Blocked, match=r"can't be evaluated\. The table has no column named id"):
        site.upload({"key": [1]})
    with pytest.raises(Blocked, match="holds no table"):
        site.upload({"id": [1]}, raw=True)


def test_a_writer_that_does_not_run_the_checks_ahead_is_blocked_all_the_same(site, guard):
    staged = datasets.stage([site.file({"id": [1, 1]})])
    with pytest.raises(Blocked):
        datasets.commit(site.owner, guard.dataset_branch.dataset, "master", staged)
    assert guard.dataset_branch.dataset.transactions.count() == 1


@pytest.fixture
def evaluations(monkeypatch):
    """For each evaluation of a check, whether a transaction was open, and so the write lock held."""
    locked, outside = [], len(connection.atomic_blocks)

    def noting(*arguments):
        locked.append(len(connection.atomic_blocks) > outside)
        return verdicts.reach_verdict(*arguments)

    monkeypatch.setattr(evaluation, "reach_verdict", noting)
    return locked


def make(site, book, name, code, ids):
    """Commits what a run of the node with this code would."""
    book.type(name, code)
    provenance = Provenance(logic=book.opened().compiler().spec(name).logic, reads={}).model_dump(mode="json")
    writer = {"producer_id": book.id, "producer_key": name, "provenance": provenance}
    output = Dataset.objects.get(pk=book.opened().outputs()[name])
    datasets.commit(site.owner, output, book.branch, datasets.stage([site.file({"id": ids})]), **writer)


def test_an_upload_a_rollback_and_a_commit_evaluate_once_and_without_the_write_lock(site, guard, evaluations):
    first = site.head(guard.dataset_branch.dataset_id)
    site.upload({"id": [5, 6]})
    history.roll_back(site.owner, first.dataset_id, "master", first.pk)
    staged = blocking.run_checks(first.dataset_id, "master", datasets.stage([site.file({"id": [7]})]))
    datasets.commit(site.owner, first.dataset, "master", staged)
    assert evaluations == [False] * 3
    assert first.dataset.transactions.count() == 3


def test_a_merge_and_its_revert_evaluate_once_and_without_the_write_lock(site, book, evaluations):
    make(site, book, "clean", "SELECT 1", [1])
    branches.create(site.owner, book.id, "master", "idea")
    book.branch = "idea"
    make(site, book, "clean", "SELECT 2", [1, 2])
    merging.revert(site.owner, merging.merge_now(site.owner, book.id, "idea").pk)
    assert site.head(book.output).row_count == 1
    preview = previews.preview(site.owner, book.id, "idea")
    merging.complete(site.owner, preview.pk, preview.version)
    assert (site.head(book.output).row_count, evaluations) == (2, [False] * 4)


@pytest.mark.parametrize("change", ["added", "edited", "resumed"])
def test_a_check_that_comes_into_force_after_the_evaluation_still_blocks(site, guard, change, evaluations):
    dataset = guard.dataset_branch.dataset
    if change != "added":
        late = site.check(dataset.pk, "row_count", minimum=2 if change == "resumed" else 1, blocking=True)
        checks.pause_check(site.owner, late.pk, paused=change == "resumed")
    staged = blocking.run_checks(dataset.pk, "master", datasets.stage([site.file({"id": [1]})]))
    if change == "added":
        site.check(dataset.pk, "row_count", minimum=2, blocking=True)
    elif change == "edited":
        stricter = late.read().model_copy(update={"rule": late.rule.model_copy(update={"minimum": 2})})
        checks.edit_check(site.owner, late.pk, stricter, 1)
    else:
        checks.pause_check(site.owner, late.pk, paused=False)
    with pytest.raises(Blocked, match="Row count"):
        datasets.commit(site.owner, dataset, "master", staged)
    assert dataset.transactions.count() == 1 and not any(evaluations)


def test_a_write_gives_up_on_checks_that_never_stop_changing(site, guard, monkeypatch):
    def edited_meanwhile(check, *arguments):
        checks.edit_check(site.owner, check.pk, check.read(), check.version)
        return verdicts.reach_verdict(check, *arguments)

    monkeypatch.setattr(evaluation, "reach_verdict", edited_meanwhile)
    with pytest.raises(Conflict, match="kept changing"):
        site.upload({"id": [3]})
    assert guard.dataset_branch.dataset.transactions.count() == 1


def test_a_relation_is_judged_by_the_data_that_the_same_merge_brings_in(site, book):
    book.add("sql", "orders", "SELECT 1")
    book.save("orders")
    orders = book.opened().outputs()["orders"]
    for name in ("clean", "orders"):
        make(site, book, name, "SELECT 1", [1])
    rule = {"column": "id", "other_dataset": book.output, "other_column": "id", "minimum": 100}
    site.check(orders, "relation", blocking=True, **rule)
    branches.create(site.owner, book.id, "master", "idea")
    book.branch = "idea"
    for name in ("clean", "orders"):
        make(site, book, name, "SELECT 2", [2, 3])
    merging.merge_now(site.owner, book.id, "idea")
    assert site.head(orders).row_count == 2


def test_an_evaluation_that_a_block_overtakes_does_not_hide_it(site, guard, monkeypatch):
    def overtaken(check, content):
        monkeypatch.undo()
        with pytest.raises(Blocked):
            site.upload({"id": [1, 1]})
        return verdicts.reach_verdict(check, content)

    monkeypatch.setattr(evaluation, "reach_verdict", overtaken)
    assert site.result(guard).status == "blocked"


def test_a_rollback_cannot_restore_bad_data(site):
    bad, good = site.upload({"id": [1, 1]}), site.upload({"id": [1]})
    check = site.check(good.dataset_id, "primary_key", columns=["id"], blocking=True)
    with pytest.raises(Blocked):
        history.roll_back(site.owner, good.dataset_id, "master", bad.pk)
    assert (site.head(good.dataset_id), site.result(check).status) == (good, "passing")


def test_a_merge_cannot_adopt_bad_data(site, book):
    branches.create(site.owner, book.id, "master", "idea")
    book.branch = "idea"
    make(site, book, "clean", "SELECT 2", [1, 1])
    with pytest.raises(Blocked, match="Primary key: id"):
        merging.merge_now(site.owner, book.id, "idea")
    assert datasets.heads([book.output], ["master"]) == {}
    make(site, book, "clean", "SELECT 3", [1, 2, 3])
    merging.merge_now(site.owner, book.id, "idea")
    assert site.head(book.output).row_count == 3


def test_a_blocked_build_stays_blocked_until_a_write_passes(site, book):
    def write(ids):
        staged = blocking.run_checks(book.output, "master", datasets.stage([site.file({"id": ids})]))
        output = Dataset.objects.get(pk=book.output)
        datasets.commit(site.owner, output, "master", staged, producer_id=book.id, producer_key="clean")

    write([1])
    with pytest.raises(Blocked):
        write([2, 2])
    checks.evaluate_soon(site.editor, book.guard.pk)
    assert site.heard() == ["Blocked a bad batch: Primary key: id on clean"]
    for paused in (True, False):
        checks.pause_check(site.editor, book.guard.pk, paused=paused)
    assert (site.result(book.guard).status, book.guard.status) == ("blocked", "blocked")
    write([2])
    assert site.heard()[1:] == ["Recovered: Primary key: id on clean"]


@pytest.mark.parametrize("way", ["check now", "edit"])
def test_a_block_that_someone_clears_is_not_called_a_recovery(site, guard, way):
    for version in (1, 2):
        with pytest.raises(Blocked):
            site.upload({"id": [7, 7]})
        if way == "edit":
            checks.edit_check(site.editor, guard.pk, guard.read(), version)
        else:
            checks.evaluate_soon(site.editor, guard.pk)
        assert site.result(guard).status == "passing"
    assert [title.split(":")[0] for title in site.heard()] == ["Blocked a bad batch", "Cleared by hand"] * 2


def test_only_an_owner_weakens_a_blocking_check_on_a_protected_branch(site, book):
    guard, plain = book.guard, site.check(book.output, "row_count", minimum=1)
    protection.protect(site.owner, book.id, "master", protected=True)
    weaker = guard.read().model_copy(update={"blocking": False})
    for change in (
        lambda user: checks.edit_check(user, guard.pk, guard.read(), 1),
        lambda user: checks.pause_check(user, guard.pk, paused=True),
        lambda user: checks.remove_check(user, guard.pk),
    ):
        with pytest.raises(Forbidden, match="only an owner"):
            change(site.editor)
    assert [one.can_change for one in describe_checks(site.editor, list(checks.visible(site.editor)))] == [False, True]
    checks.remove_check(site.editor, plain.pk)
    checks.edit_check(site.owner, guard.pk, weaker, 1)
    with pytest.raises(Conflict):
        checks.edit_check(site.owner, guard.pk, weaker, 1)


def test_a_paused_check_blocks_nothing_and_is_evaluated_when_resumed(site, guard):
    checks.pause_check(site.editor, guard.pk, paused=True)
    site.upload({"id": [1, 1]})
    assert site.heard() == []
    checks.pause_check(site.editor, guard.pk, paused=False)
    assert site.heard() == ["Failing: Primary key: id on flights"]


def test_a_relation_tells_nothing_of_a_dataset_to_those_who_cannot_view_it(site):
    secret = site.upload({"code": [1]}, "/Secret/codes").dataset_id
    dataset = site.upload({"id": [1, 2]}).dataset_id
    rule = {"column": "id", "other_dataset": secret, "other_column": "code", "minimum": 100}
    with pytest.raises(NotFound):
        site.check(dataset, "relation", user=site.editor, **rule)
    sharing.share(site.owner, secret, "editor", Role.VIEWER)
    alerts.watch(site.viewer, dataset)
    check = site.check(dataset, "relation", user=site.editor, **rule)
    result = site.result(check)
    assert describe_results(site.editor, [result])[0].sample.rows == [["2"]]
    [seen], [info] = describe_results(site.viewer, [result]), describe_checks(site.viewer, [check])
    assert (seen.status, seen.sample, seen.value, info.definition, info.latest.value) == (
        "failing",
        None,
        None,
        None,
        None,
    )
    assert "50%" not in seen.message + info.latest.message + inbox.inbox_of(site.viewer).get().message.body

    sharing.set_role(site.owner, resources.resolve(site.owner, "/Secret/codes"), site.editor, None)
    site.upload({"id": [1]})
    assert site.result(check).status == "error"
