"""The engine runs every sync and every export through this executor."""

from dataclasses import replace

from django.contrib.auth.models import User

from builds.jobs import queue
from builds.jobs.executors import Made, Work
from builds.models import UNFINISHED, Job
from catalog.datasets import Staged
from catalog.models import Resource
from common.errors import Refused
from connections import exporting, specs
from connections.models import Connection, Export, Sync
from connections.syncing import by_cursor, of_files, whole_table, wording
from runtime.protocol import Outcome


def run(work: Work) -> Made:
    transfer = _transfer(work)
    if isinstance(transfer, Export):
        made = exporting.send(work, transfer)
    else:
        definition = transfer.read_definition()
        mode = of_files if definition.files else by_cursor if definition.cursor else whole_table
        made = mode.sync(work, transfer.connection, definition)
        if definition.keeps_history:
            made = _saying_what_goes(work, *made)
    work.log(made[0].summary)
    return made


def cancel(resource: Resource, user: User) -> None:
    """Stops the jobs of a sync or an export that can no longer commit. An export would otherwise still send."""
    if resource.kind == Resource.DATASET:
        own = Job.objects.filter(writes__dataset=resource.pk, source__kind=Connection.KIND, status__in=UNFINISHED)
        if own.exists():
            queue.request_cancel(own)


def _saying_what_goes(work: Work, outcome: Outcome, staged: Staged) -> Made:
    head = work.head
    if outcome.incremental or not (head and head.row_count) or head.content_hash == staged.content_hash:
        return outcome, staged
    said = f"{outcome.summary} That replaces the {wording.rows(head.row_count)} that the dataset had."
    return replace(outcome, summary=said), staged


def _transfer(work: Work) -> Sync | Export:
    """A job holds no address, so it could otherwise pass off what another source gave as the one that it names."""
    own = {"dataset": work.dataset, "connection": work.source}
    transfer = Sync.objects.filter(**own).first() or Export.objects.filter(**own).first()
    if transfer is None or specs.logic_of(transfer).fingerprint != work.fingerprint:
        raise Refused("Its settings changed after this build had started. Build it again.")
    return transfer
