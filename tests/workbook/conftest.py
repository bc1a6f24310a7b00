import pytest
from django.contrib.auth.models import User

from catalog import resources, sharing, uploads
from catalog.permissions import Role
from tests.workbook.local import LocalWorkbook


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada")


@pytest.fixture
def book(ada):
    return LocalWorkbook(ada)


@pytest.fixture
def bob(ada, book):
    """An editor of Ada's project."""
    user = User.objects.create_user("bob")
    sharing.share(ada, resources.resolve(ada, "/Project").pk, "bob", Role.EDITOR)
    return user


@pytest.fixture
def upload(ada, tmp_path):
    def upload_(path, text="id\n1\n", user=ada):
        (tmp_path / "table.csv").write_text(text)
        return uploads.upload_file(user, tmp_path / "table.csv", path).dataset_id

    return upload_
