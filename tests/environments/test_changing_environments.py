"""A change of environment waits for its installation. The walkthrough has the real installer."""

import pytest
from django.contrib.auth.models import User

from builds.environments import registry
from builds.environments.choices import EnvironmentChoice
from catalog import resources, sharing
from catalog.permissions import Role
from common.errors import Conflict, Forbidden
from tests.workbook.local import LocalWorkbook
from workbook import environment
from workbook.branching import protection

DEFAULT = EnvironmentChoice()
POLARS, MISSPELT = (EnvironmentChoice(python_packages={name: ""}) for name in ("polars", "polrs"))


@pytest.fixture
def book(db):
    return LocalWorkbook(User.objects.create_user("ada"))


def ask(book, choice, base=DEFAULT, user=None):
    environment.request_change(user or book.user, book.id, "master", choice, base)


def test_a_choice_is_stored_only_when_it_has_installed_and_a_failed_one_is_kept(book):
    before = book.revision
    ask(book, MISSPELT)
    registry.finish_install(MISSPELT.environment, "polrs was not found")
    failed = environment.change_of(book.opened())
    assert (failed.error, EnvironmentChoice(**failed.choice)) == ("polrs was not found", MISSPELT)
    ask(book, POLARS)
    assert book.revision == before
    registry.finish_install(POLARS.environment, "")
    assert (book.opened().choice, environment.change_of(book.opened())) == (POLARS, None)
    with pytest.raises(Conflict):
        ask(book, MISSPELT)
    ask(book, DEFAULT, POLARS)
    assert book.opened().choice == DEFAULT


def test_a_change_that_was_replaced_or_discarded_is_not_stored(book):
    ask(book, MISSPELT)
    ask(book, POLARS)
    environment.discard_change(book.user, book.id, "master")
    for choice in (MISSPELT, POLARS):
        registry.finish_install(choice.environment, "")
    assert book.opened().choice == DEFAULT


@pytest.mark.parametrize("meanwhile", ["protected", "editor", "changed meanwhile"])
def test_a_change_meets_the_rules_that_hold_when_it_has_installed(book, meanwhile):
    bob, project = User.objects.create_user("bob"), resources.resolve(book.user, "/Project").pk
    sharing.share(book.user, project, "bob", Role.EDITOR)
    ask(book, POLARS, user=bob)
    {
        "protected": lambda: protection.protect(book.user, book.id, "master", protected=True),
        "editor": lambda: sharing.share(book.user, project, "bob", Role.VIEWER),
        "changed meanwhile": lambda: book.edit("set_environment", choice={"r_packages": {"broom": ""}}, base={}),
    }[meanwhile]()
    before = book.revision
    registry.finish_install(POLARS.environment, "")
    assert book.revision == before and meanwhile in environment.change_of(book.opened()).error
    with pytest.raises((Forbidden, Conflict)):
        ask(book, POLARS, user=bob)
