"""A sync with a cursor reads only what is new."""

from builds.jobs.executors import Made, Work
from connections.definitions import SyncDefinition
from connections.models import Connection


def sync(work: Work, connection: Connection, definition: SyncDefinition) -> Made:
    raise NotImplementedError
