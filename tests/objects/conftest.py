import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.contrib.auth.models import User

from builds.jobs.executors import Work
from catalog import datasets, resources, sharing
from catalog.permissions import Role
from ontology import access, defining, editing, reading, sources, writeback
from ontology.defining import NewLinkType, NewObjectType
from ontology.editing import ObjectEdit


class Office:
    """A project in this process, with an owner, an editor and a viewer."""

    def __init__(self, folder):
        self.owner, self.editor, self.viewer = (User.objects.create(username=role) for role in reversed(Role))
        self.project = resources.create_project(self.owner, "Office")
        sharing.set_role(self.owner, self.project, self.editor, Role.EDITOR)
        sharing.set_role(self.owner, self.project, self.viewer, Role.VIEWER)
        self.paths = (folder / str(number) for number in itertools.count())

    def dataset(self, table, folder=None):
        dataset = datasets.create_dataset(self.owner, f"data {next(self.paths).name}", (folder or self.project).pk)
        self.write(dataset, table)
        return dataset

    def write(self, dataset, table):
        # Small row groups, so that a few rows already span several batches.
        pq.write_table(pa.table(table), path := next(self.paths), row_group_size=2)
        return datasets.commit(self.owner, dataset, "master", datasets.stage([path]))

    def type(self, table, name=None, fixed=(), data_folder=None):
        """The first column is the key, and the others are editable."""
        key, *others = pa.table(table).column_names
        new = NewObjectType(
            name=name or f"Type {next(self.paths).name}",
            folder_id=self.project.pk,
            backing=self.dataset(table, data_folder).pk,
            key=key,
            title=others[0],
            properties=[{"column": key}, *({"column": other, "editable": other not in fixed} for other in others)],
        )
        return Objects(self, defining.define_object_type(self.owner, new))

    def link(self, first, second, foreign_key="", pairs=None, data_folder=None):
        join = pairs and {"dataset": self.dataset(pairs, data_folder).pk, "from_column": "a", "to_column": "b"}
        ends = {"from_type": first.id, "to_type": second.id, "foreign_key": foreign_key, "join": join}
        new = NewLinkType(name=f"Link {next(self.paths).name}", folder_id=self.project.pk, **ends)
        return defining.define_link_type(self.owner, new).pk

    def linked(self, link, side, key, user=None):
        return [found.key for found in reading.linked(access.open_link(user or self.owner, link), side, key).objects]

    def written_back(self, store_id, position=None):
        """What a build that was accepted at this position of the log would store."""
        store, folder = access.open_store(self.owner, store_id), next(self.paths)
        folder.mkdir()
        inputs = {writeback.SOURCE: tuple(sources.head_of(store).paths())}
        writeback.write(
            Work(store.pk, store.position if position is None else position, inputs, folder, folder / "log")
        )
        return pq.read_table(folder / "part.parquet")


class Objects:
    def __init__(self, office, store):
        self.office, self.id, self.backing = office, store.pk, store.backing

    @property
    def store(self):
        return access.open_type(self.office.owner, self.id)

    def get(self, key):
        return reading.get(self.store, key)

    def rows(self, **query):
        return [
            list(found.values.values()) for found in reading.search(self.store, reading.ObjectQuery(**query)).objects
        ]

    def edit(self, operation, key, user=None, version=None, **values):
        """Based on the present version, unless one is given."""
        found = reading.look_up(self.store, [key])[0].get(key)
        edit = ObjectEdit(operation=operation, key=key, version=version or (found and found.version), values=values)
        return editing.edit_objects(user or self.office.owner, self.id, [edit])

    def arrive(self, table):
        self.office.write(self.backing, table)


@pytest.fixture
def office(db, tmp_path):
    return Office(tmp_path)


@pytest.fixture
def tasks(office):
    return office.type({"id": [1, 2, 3], "name": ["sweep", "mop", "dust"], "hours": [5, None, 1]}, "Task")
