"""A preview puts a merge's outcome on a scratch branch, where it can be run without touching either side."""

import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from builds.jobs import queue
from builds.models import Build, Job, Status
from builds.planning.inputs import Heads
from builds.specs import Spec
from catalog import permissions
from catalog.models import SCRATCH_PREFIX
from catalog.permissions import Role
from common import dag
from common.errors import Conflict, NotFound, Refused
from workbook import editing, outputs, revisions, running
from workbook.access import OpenBranch, open_branch, require_imports
from workbook.branching import adoption, data, holding, notices
from workbook.graph.merge import Clash, Resolution
from workbook.graph.model import Graph, title_of
from workbook.graph.reconcile import reconcile
from workbook.models import Branch, Merge
from workbook.states import State, states_of
from workbook.testing import guarding

KEPT_FOR = timedelta(days=7)


class Unseen(Conflict):
    """What would be merged is not what the user was shown."""

    def __init__(self, message: str = "The merge changed since you looked at it. Look at it again.") -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Live:
    """A live merge is neither done nor closed, so all its branches exist."""

    merge: Merge
    source: Branch
    target: Branch
    scratch: OpenBranch

    @classmethod
    def of(cls, user: User, merge: Merge) -> "Live":
        if not (merge.source and merge.target and merge.scratch):
            raise Conflict(f"The merge of {merge} is {merge.status} already.")
        return cls(merge, merge.source, merge.target, OpenBranch(user, merge.workbook, merge.scratch))

    @property
    def moved(self) -> list[str]:
        """Names the branches that changed since the preview. Protection counts, as it limits what is adopted."""
        merge, source, target = self.merge, self.source, self.target
        target_moved = (target.head_id, target.protected) != (merge.target_revision_id, merge.protected)
        return [source.name] * (source.head_id != merge.source_revision_id) + [target.name] * target_moved

    @property
    def moved_inputs(self) -> list[str]:
        """Lists the nodes whose data, as the target reads it, changed since the preview was made."""
        return [key for key, now in self.hashes(self.merge.inputs).items() if now != self.merge.inputs[key]]

    @property
    def is_current(self) -> bool:
        return not (self.moved or self.moved_inputs)

    def hashes(self, keys: Iterable[str]) -> dict[str, str | None]:
        compiler = self.scratch.compiler()
        refs = [compiler.ref(self.scratch.graph.nodes[key]) for key in keys]
        hashes = Heads(refs, self.target.name, self.target.fallbacks()).hashes(refs)
        return {ref.key: hashes.get(ref.key) for ref in refs}

    def names(self, keys: Iterable[str]) -> list[str]:
        return sorted(self.scratch.graph.nodes[key].name for key in keys)

    def require_seen(self, version: int) -> None:
        if version != self.merge.version:
            raise Unseen

    def require_ready(self) -> None:
        if moved := self.moved:
            raise Unseen(f"{' and '.join(moved)} changed since this preview. Update the merge first.")
        if inputs := self.names(self.moved_inputs):
            raise Unseen(f"The data of {', '.join(inputs)} changed since this preview. Update the merge first.")
        graph, clashes = outcome(self.merge)
        if unresolved := [clash for clash in clashes if clash.key not in self.merge.resolutions]:
            where = names_in(unresolved, revisions.load(self.merge.source_revision), self.scratch.graph, graph)
            raise Conflict(f"Merging {self.merge} has conflicts in {where}. Resolve them in the merge's preview.")


def find(user: User, merge_id: int, role: Role = Role.VIEWER) -> Merge:
    merge = Merge.objects.filter(pk=merge_id, workbook__resource__in=permissions.allowed(user)).first()
    if merge is None:
        raise NotFound("There is no such merge, or you can't view it.")
    permissions.require(user, role, merge.workbook_id)
    return merge


def open_live(user: User, merge_id: int, role: Role = Role.EDITOR) -> Live:
    return Live.of(user, find(user, merge_id, role))


def under_way(user: User, workbook_id: UUID, name: str, *, into_parent: bool = True) -> Live | None:
    branch = open_branch(user, workbook_id, name, Role.EDITOR).branch
    source, target = (branch, branch.parent) if into_parent else (branch.parent, branch)
    merge = Merge.objects.filter(workbook=workbook_id, source=source, target=target, status__in=Merge.LIVE).first()
    return Live.of(user, merge) if merge else None


@transaction.atomic
def preview(user: User, workbook_id: UUID, name: str, *, into_parent: bool = True) -> Merge:
    """Previews the branch's merge into its parent, or the reverse. A preview that exists is brought up to date."""
    opened = open_branch(user, workbook_id, name, Role.EDITOR)
    workbook, branch = opened.workbook, opened.branch
    if branch.parent is None or branch.base is None:
        raise Refused(f"{branch} has no parent to merge with.")
    for forgotten in workbook.merges.filter(status=Merge.Status.PREVIEW, updated_at__lt=timezone.now() - KEPT_FOR):
        discard(user, forgotten)
    if known := under_way(user, workbook_id, name, into_parent=into_parent):
        return update(user, known.merge.pk)
    source, target = (branch, branch.parent) if into_parent else (branch.parent, branch)
    merge = workbook.merges.create(
        source=source,
        target=target,
        scratch=workbook.branches.create(name=SCRATCH_PREFIX + uuid.uuid4().hex, parent=target, head=target.head),
        source_name=source.name,
        target_name=target.name,
        into_parent=into_parent,
        base=branch.base,
        source_revision=source.head,
        target_revision=target.head,
        result=target.head,
        author=user,
    )
    _compute(Live.of(user, merge))
    return merge


@transaction.atomic
def update(user: User, merge_id: int) -> Merge:
    """Takes both branches' later changes into the preview. A resolution holds as long as its conflict is the same."""
    live = open_live(user, merge_id)
    if not live.is_current:
        merge, base = live.merge, (live.source if live.merge.into_parent else live.target).base
        assert base, "Only master has no base."
        merge.base, merge.source_revision, merge.target_revision = base, live.source.head, live.target.head
        _compute(live)
    else:
        if not live.target.protected:
            _gather_results(live)
        touch(live.merge)
    return live.merge


@transaction.atomic
def resolve(user: User, merge_id: int, key: str, resolution: Resolution | None) -> Merge:
    live = open_live(user, merge_id)
    merge = live.merge
    if all(clash.key != key for clash in outcome(merge)[1]):
        raise Conflict("That conflict is gone, because the merge changed. Look at it again.")
    merge.resolutions.pop(key, None)
    if resolution:
        merge.resolutions[key] = resolution.model_dump()
    _compute(live)
    return merge


@transaction.atomic
def run_affected(user: User, merge_id: int, only: Collection[str] | None = None, agreed: holding.Agreed = ()) -> Build:
    """Runs the affected nodes that have no current result yet, on the target's inputs as they are now.

    The tests that have not passed run with them. What would run a node that reaches outside is left out, unless
    `agreed` names that node. Any other node is stopped if it tries to open a connection.
    """
    if not open_live(user, merge_id).moved:
        update(user, merge_id)
    live = open_live(user, merge_id)
    live.require_ready()
    require_imports(user, live.scratch.graph)
    chosen, tests = _left_to_run(live)
    chosen = chosen if only is None else chosen & set(only)
    held = holding.held_back(live.scratch, holding.reaching_outside(live.scratch, live.merge, agreed), chosen, tests)
    tests, offline = [test for test in tests if test.key not in held], holding.not_agreed(live.scratch, agreed)
    isolated = live.target.protected
    return running.start(live.scratch, chosen - held.keys(), isolated=isolated, tests=tests, offline=offline)


def awaiting_agreement(live: Live) -> dict[str, list[str]]:
    """Returns the nodes and tests that a run leaves out, by key, each with the names of the nodes to agree to."""
    reaching = holding.reaching_outside(live.scratch, live.merge)
    return holding.held_back(live.scratch, reaching, *_left_to_run(live)) if reaching else {}


def _left_to_run(live: Live) -> tuple[set[str], list[Spec]]:
    scratch = live.scratch
    nodes = pending(scratch.graph, affected(live.merge, scratch, scratch.graph), states_of(scratch))
    return nodes, guarding.outstanding(scratch, protected=live.target.protected)


def note_new_rows(job: Job) -> None:
    """Raises a merge's version when a job makes rows for a protected target, since no reviewer has seen them yet."""
    if job.build.isolated and job.outputs and job.status == Status.SUCCEEDED:
        for merge in Merge.objects.filter(workbook=job.source_id, scratch__name=job.build.branch):
            _revise(merge, job.build.user)


def discard(user: User, merge: Merge) -> None:
    """A mere preview leaves no trace. A request stays on record."""
    drop_scratch(merge)
    if merge.status == Merge.Status.PREVIEW:
        merge.delete()
    else:
        merge.status = Merge.Status.CLOSED
        touch(merge, user, "closed")


def drop_scratch(merge: Merge) -> None:
    if scratch := merge.scratch:
        merge.scratch = None
        data.retire(merge.workbook, scratch.name)
        scratch.delete()


def touch(merge: Merge, user: User | None = None, action: str = "", text: str = "") -> None:
    merge.save()
    if user:
        merge.events.create(author=user, action=action, text=text)
        notices.tell(merge, user, action, text)


def outcome(merge: Merge) -> tuple[Graph, list[Clash]]:
    """Returns the merged graph and its clashes, in which our side is the target."""
    base, ours, theirs = map(revisions.load, (merge.base, merge.target_revision, merge.source_revision))
    return reconcile(base, ours, theirs, {key: Resolution(**value) for key, value in merge.resolutions.items()})


def affected(merge: Merge, opened: OpenBranch, graph: Graph) -> set[str]:
    """Returns the nodes whose result the merge may change."""
    return opened.compiler(graph).affected_since(opened.compiler(revisions.load(merge.target_revision)))


def pending(graph: Graph, affected: set[str], states: dict[str, State]) -> set[str]:
    """Returns the affected nodes that have yet to run. An ancestor that is stale on the target does not count."""
    behind = {key for key in affected if any(cause.kind != "ancestor" for cause in states[key].causes)}
    stored = [key for key in behind if graph.nodes[key].saved]
    return behind | dag.reachable(graph.children, stored)


def names_in(clashes: list[Clash], *graphs: Graph) -> str:
    names = {key: title_of(item) for graph in graphs for key, item in graph.items.items()}
    return ", ".join(sorted({names.get(clash.item, "a deleted node") for clash in clashes}))


def _compute(live: Live) -> None:
    merge = live.merge
    graph, clashes = outcome(merge)
    # Each preview starts from the target's head, so that new imports meet the same checks as in the merge itself.
    scratch = OpenBranch(live.scratch.user, merge.workbook, live.scratch.branch)
    scratch.branch.head = merge.target_revision
    merge.result = editing.with_free_names(
        editing.store, scratch, graph, f"Preview {merge.version + 1} of merging {merge}", []
    )
    live.scratch.graph = scratch.graph
    merge.resolutions = {clash.key: merge.resolutions[clash.key] for clash in clashes if clash.key in merge.resolutions}
    merge.protected = live.target.protected
    _gather_results(live)
    _revise(merge, scratch.user)


def _revise(merge: Merge, user: User | None) -> None:
    """Raises the version and voids any approval, since what was seen is no longer what would be merged."""
    merge.version += 1
    if merge.approved_by_id:
        merge.approved_by = None
        touch(merge, user, "voided")
    else:
        touch(merge)


def _gather_results(live: Live) -> None:
    """Gives the preview the target's present results, and over them what the source or an earlier run here made.

    A protected target takes neither: code that is not under review shared their modules, and could have altered them.
    """
    scratch, graph = live.scratch, live.scratch.graph
    earlier = replace(adoption.offer_of(scratch.branch), ran_here=True)
    offers = [] if live.target.protected else [earlier, adoption.offer_of(live.source)]
    if live.target.protected:
        queue.request_cancel(Job.objects.filter(source=scratch.workbook.pk, build__branch=scratch.branch.name))
        scratch.branch.node_runs.exclude(job__status=Status.FAILED).delete()
    outputs.dataset_branches_of(scratch.workbook, scratch.branch.name).update(head=None)
    scratch.branch.node_runs.exclude(job__build__branch=scratch.branch.name).delete()
    data.inherit(scratch.branch, live.target)
    outputs.provide(scratch, graph.nodes.values())
    changing = affected(live.merge, scratch, graph) | adoption.adopt(scratch, offers, "", publish=False).keys()
    bearing = changing | dag.reachable(graph.parents, changing)
    live.merge.inputs = live.hashes(key for key in bearing if graph.nodes[key].is_stored)
