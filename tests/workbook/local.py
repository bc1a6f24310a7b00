"""A workbook edited through its use cases, in this process."""

from pydantic import TypeAdapter

from catalog import resources
from workbook import editing
from workbook.access import open_branch
from workbook.graph.edits import Edit

EDITS = TypeAdapter(list[Edit])


class LocalWorkbook:
    def __init__(self, user, path="/Project/Workbook"):
        self.user, self.branch = user, "master"
        folder, name = resources.make_parents(user, path)
        self.id = editing.create_workbook(user, name, folder.pk).pk

    def opened(self):
        return open_branch(self.user, self.id, self.branch)

    @property
    def revision(self):
        return self.opened().branch.head_id

    def __getitem__(self, node_id):
        return self.opened().graph.nodes[node_id]

    def parents(self, node_id):
        return [edge.source for edge in self[node_id].inputs]

    def edit(self, op, user=None, based_on=None, **fields):
        edits = EDITS.validate_python([{"op": op, **fields}])
        return editing.edit(user or self.user, self.id, self.branch, edits, based_on)

    def add(self, kind, name, code=None, **fields):
        return self.edit("add_node", id=name, kind=kind, name=name, code=code, **fields)

    def save(self, *ids, saved=True):
        return self.edit("update", ids=ids, saved=saved)

    def type(self, node_id, text, base=None, user=None):
        return self.edit("set_text", user, id=node_id, text=text, base=self[node_id].code if base is None else base)
