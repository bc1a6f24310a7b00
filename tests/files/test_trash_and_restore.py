import pytest

from catalog import hooks, resources, sharing, trash
from catalog.models import AuditEntry, DataFile, Dataset, DatasetBranch, Resource, Transaction
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound, Refused


def test_only_an_owner_trashes_and_restores(ada, bob, make):
    thing = make("/P/folder/thing")
    sharing.share(ada, thing.parent_id, "bob", Role.EDITOR)
    with pytest.raises(Forbidden):
        trash.trash(bob, [thing.parent_id])
    trash.trash(ada, [thing.pk, thing.parent_id])
    assert resources.find(ada, "/P/folder/thing") is None
    assert list(trash.trashed(ada)) == [thing.parent]
    for act in (trash.restore, trash.delete_for_good):
        with pytest.raises(NotFound):
            act(bob, [thing.parent_id])
    trash.restore(ada, [thing.parent_id])
    assert resources.find(bob, "/P/folder/thing") == thing


def test_restoring_overwrites_nothing(ada, make):
    old = make("/P/thing")
    trash.trash(ada, [old.pk])
    new = make("/P/thing")
    with pytest.raises(Conflict, match="The name thing is taken"):
        trash.restore(ada, [old.pk])
    trash.restore(ada, [old.pk], "older")
    assert resources.paths_of([old.pk, new.pk]) == {old.pk: "/P/older", new.pk: "/P/thing"}


def test_a_trashed_folder_comes_back_before_what_was_in_it(ada, bob, make):
    thing = make("/P/attic/thing")
    sharing.share(ada, thing.pk, "bob", Role.OWNER)
    trash.trash(ada, [thing.pk])
    trash.trash(ada, [thing.parent_id])
    with pytest.raises(Conflict, match="was in attic"):
        trash.restore(ada, [thing.pk])
    with pytest.raises(Conflict, match="was in a folder"):
        trash.restore(bob, [thing.pk])
    trash.restore(ada, [thing.pk, thing.parent_id])
    assert resources.find(ada, "/P/attic/thing") == thing


def test_a_guard_can_veto_for_something_deep_inside(ada, make, monkeypatch):
    kept, other = make("/P/a/b/kept"), make("/P/other")

    def veto(resource, user):
        if resource == kept:
            raise Refused("It is in use.")

    monkeypatch.setattr(hooks.guard_trashing, "function", veto)
    with pytest.raises(Refused, match="in use"):
        trash.trash(ada, [other.pk, kept.parent.parent_id])
    assert not trash.trashed(ada).exists()


def stored_file(resource):
    dataset = Dataset.objects.create(resource=resource)
    file = DataFile.objects.create(dataset=dataset, path=f"{dataset.pk}/part.parquet", size=0)
    first = Transaction.objects.create(dataset=dataset, last_file=file, file_count=1)
    reuse = Transaction.objects.create(dataset=dataset, previous=first, last_file=file, file_count=1)
    DatasetBranch.objects.create(dataset=dataset, name="master", head=reuse)
    [path] = first.paths()
    path.parent.mkdir(parents=True)
    path.touch(0o400)
    return path


def test_deleting_for_good_removes_only_its_files_and_only_after_the_commit(
    ada, make, django_capture_on_commit_callbacks
):
    doomed = make("/P/old/doomed", "dataset")
    gone, kept = stored_file(doomed), stored_file(make("/P/kept", "dataset"))
    with pytest.raises(NotFound):
        trash.delete_for_good(ada, [doomed.parent_id])
    trash.trash(ada, [doomed.parent_id])
    with django_capture_on_commit_callbacks(execute=True):
        trash.delete_for_good(ada, [doomed.parent_id])
        assert gone.exists()
    assert not gone.parent.exists() and kept.exists()
    assert not Resource.objects.filter(pk=doomed.pk).exists()
    assert AuditEntry.objects.get(action="delete").path == "/P/old"
