"""A sync of files loads each one once, and again when it has changed."""

from builds.jobs.executors import Made, Work
from connections.definitions import SyncDefinition
from connections.models import Connection


def sync(work: Work, connection: Connection, definition: SyncDefinition) -> Made:
    raise NotImplementedError
