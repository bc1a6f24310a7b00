import pytest
from django.contrib.auth.models import User
from pydantic import TypeAdapter

from catalog import resources, sharing
from catalog.models import Dataset
from catalog.permissions import Role
from workbook import editing
from workbook.access import open_branch
from workbook.branching import branches, merging, protection
from workbook.graph.edits import Edit

EDIT = TypeAdapter(Edit)


class Book:
    """A workbook in this process, with an owner, an editor and a viewer. A node's id is its first name."""

    def __init__(self):
        self.owner, self.editor, self.viewer = (User.objects.create(username=role) for role in reversed(Role))
        self.project = resources.create_project(self.owner, "Travel")
        sharing.set_role(self.owner, self.project, self.editor, Role.EDITOR)
        sharing.set_role(self.owner, self.project, self.viewer, Role.VIEWER)
        self.id = editing.create_workbook(self.owner, "Delays", self.project.pk).pk

    def open(self, branch="master"):
        return open_branch(self.owner, self.id, branch)

    def edit(self, branch, *edits, user=None):
        return editing.edit(user or self.editor, self.id, branch, [EDIT.validate_python(edit) for edit in edits])

    def add(self, branch, name, code="SELECT 1", saved=False):
        added = {"op": "add_node", "id": name, "kind": "sql", "name": name, "code": code}
        return self.edit(branch, added, {"op": "update", "ids": [name], "saved": saved})

    def write(self, branch, node, code):
        return self.edit(branch, {"op": "set_text", "id": node, "text": code, "base": self.code(branch)[node]})

    def code(self, branch="master"):
        return {key: node.code for key, node in self.open(branch).graph.nodes.items()}

    def dataset(self, node):
        return Dataset.objects.get(producer=self.id, producer_key=node)

    def fork(self, name, parent="master"):
        return branches.create(self.editor, self.id, parent, name)

    def protect(self, branch="master", **options):
        return protection.protect(self.owner, self.id, branch, **{"protected": True} | options)

    def merge(self, branch):
        return merging.merge_now(self.owner, self.id, branch)

    def update(self, branch):
        return merging.merge_now(self.owner, self.id, branch, into_parent=False)


@pytest.fixture
def book(db):
    """It has the saved node `a` and the unsaved `b` on master."""
    made = Book()
    made.add("master", "a", "SELECT 1", saved=True)
    made.add("master", "b", "SELECT 1")
    return made
