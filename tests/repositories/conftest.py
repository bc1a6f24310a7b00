import uuid

import pytest
from django.contrib.auth.models import User

from tests.support.git import GitFolder


@pytest.fixture
def ada(db):
    return User.objects.create_user("ada")


class Served:
    """A repository on the session's server, in a folder of its own."""

    def __init__(self, server, api, project, token, disk):
        self.server, self.api, self.token, self.disk = server, api, token, disk
        self.folder = api.post("/folders", {"name": uuid.uuid4().hex, "folder_id": project})["id"]

    def create(self):
        self.id = self.api.post("/repositories", {"name": "pipeline", "folder_id": self.folder})["id"]
        return self

    def url(self, token):
        return f"{self.server.url.replace('//', f'//someone:{token}@' if token else '//')}/git/{self.id}/pipeline.git"

    def clone(self, name="clone", *options):
        return GitFolder.clone(self.url(self.token), self.disk / name, *options)

    def get(self, path="", **query):
        return self.api.get(f"/repositories/{self.id}{path}", **query)

    @property
    def on_disk(self):
        return GitFolder(self.server.home / "repositories" / f"{self.id}.git")


@pytest.fixture(scope="session")
def account(server):
    """The admin's API, a project and a token."""
    api = server.api()
    return api, api.post("/projects", {"name": "Repositories"})["id"], api.post("/tokens", {"name": "git"})["secret"]


@pytest.fixture
def place(server, account, tmp_path):
    return Served(server, *account, tmp_path)


@pytest.fixture
def served(place):
    return place.create()
