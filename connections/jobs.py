"""The engine runs every sync and every export through this executor."""

from builds.jobs.executors import Made, Work
from common.errors import Refused
from connections import exporting, specs
from connections.models import Export, Sync
from connections.syncing import by_cursor, of_files, whole_table


def run(work: Work) -> Made:
    transfer = _transfer(work)
    if isinstance(transfer, Export):
        made = exporting.send(work, transfer)
    else:
        definition = transfer.read_definition()
        mode = of_files if definition.files else by_cursor if definition.cursor else whole_table
        made = mode.sync(work, transfer.connection, definition)
    work.log(made[0].summary)
    return made


def _transfer(work: Work) -> Sync | Export:
    """A job holds no address, so it could otherwise pass off what another source gave as the one that it names."""
    own = {"dataset": work.dataset, "connection": work.source}
    transfer = Sync.objects.filter(**own).first() or Export.objects.filter(**own).first()
    if transfer is None or specs.logic_of(transfer).fingerprint != work.fingerprint:
        raise Refused("Its settings changed after this build had started. Build it again.")
    return transfer
