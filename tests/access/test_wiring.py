import pytest
from django.contrib.auth.models import User

from builds import hooks as builds
from catalog import datasets, moving, resources, trash
from catalog import hooks as catalog
from catalog.models import Resource, Transaction
from common.hooks import Guard, Notice, NotWired


def test_every_hook_is_connected():
    hooks = {name: hook for module in (builds, catalog) for name, hook in vars(module).items()}
    guards = {name: hook.function for name, hook in hooks.items() if isinstance(hook, Guard)}
    notices = {name: hook.listeners for name, hook in hooks.items() if isinstance(hook, Notice)}
    assert guards and notices
    assert [name for name, connected in (guards | notices).items() if not connected] == []


def test_a_guard_cannot_be_replaced():
    with pytest.raises(RuntimeError, match="already"):
        catalog.guard_trashing.connect(lambda resource, user: None)


@pytest.mark.parametrize("guard", ["guard_trashing", "guard_relocating", "find_blocking_checks"])
def test_a_write_fails_if_its_guard_is_not_connected(guard, db, monkeypatch):
    user = User.objects.create(username="ada")
    dataset = datasets.create_dataset(user, "sales", resources.create_project(user, "Project").pk)
    writes = {
        "guard_trashing": lambda: trash.trash(user, [dataset.pk]),
        "guard_relocating": lambda: moving.rename(user, dataset.pk, "other"),
        "find_blocking_checks": lambda: datasets.commit(user, dataset, "master", datasets.stage([])),
    }
    monkeypatch.setattr(getattr(catalog, guard), "function", None)
    with pytest.raises(NotWired):
        writes[guard]()
    assert Resource.objects.filter(name="sales", trashed_at=None) and not Transaction.objects.exists()
