import pytest
from django.contrib.auth.models import User

from catalog import resources


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada")


@pytest.fixture
def bob(db):
    return User.objects.create_user("bob")


@pytest.fixture
def make(ada):
    """make(path): a resource of Ada's, with its project and folders."""

    def make_(path, kind="folder", user=ada):
        folder, name = resources.make_parents(user, path)
        return resources.create(user, kind, name, folder.pk)

    return make_
