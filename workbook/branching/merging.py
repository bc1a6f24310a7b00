"""A merge is requested, approved, completed and reverted here."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from builds.models import Build
from builds.planning.discarding import require_agreement
from catalog import permissions, resources
from catalog.blocking import moves_heads
from catalog.models import Transaction
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, Refused
from workbook import discarding, editing, revisions
from workbook.access import OpenBranch
from workbook.branching import adoption, branches, data, holding, outlook, previews, protection
from workbook.branching.outlook import Forecast
from workbook.branching.previews import Live, Unseen, open_live, touch
from workbook.graph.merge import merge as merge_items
from workbook.graph.reconcile import reconcile
from workbook.models import Branch, Merge
from workbook.testing import guarding

MAX_EVENTS = 1000


class Failing(Conflict):
    """A node of the merge failed."""


@transaction.atomic
def request(user: User, merge_id: int, title: str, description: str = "") -> Merge:
    merge = open_live(user, merge_id).merge
    if merge.status == Merge.Status.REQUESTED:
        raise Conflict("This merge is requested already.")
    merge.status, merge.title, merge.author = Merge.Status.REQUESTED, title, user
    touch(merge, user, "requested", description)
    return merge


@transaction.atomic
def comment(user: User, merge_id: int, text: str) -> Merge:
    merge = previews.find(user, merge_id)
    if merge.status == Merge.Status.PREVIEW:
        raise Refused("A preview takes no comments. Request the merge first.")
    if merge.events.count() >= MAX_EVENTS:
        raise Refused(f"A merge can have at most {MAX_EVENTS:,} comments.")
    touch(merge, user, "commented", text)
    return merge


@transaction.atomic
def approve(user: User, merge_id: int, version: int) -> Merge:
    live = open_live(user, merge_id, Role.OWNER)
    live.require_seen(version)
    live.require_ready()
    if live.merge.approved_by != user:
        live.merge.approved_by = user
        resources.audit(user, "approve merge", live.merge.workbook.resource, str(live.merge))
        touch(live.merge, user, "approved")
    return live.merge


def approver(live: Live) -> User | None:
    """Returns the user whose approval still holds. It ends with their role as an owner.

    A change to either branch or to an input voids an approval at once, before the preview has taken it in.
    """
    user = live.merge.approved_by
    holds = user and live.is_current and permissions.may(user, Role.OWNER, live.merge.workbook_id)
    return user if holds else None


@transaction.atomic
def close(user: User, merge_id: int) -> None:
    merge = open_live(user, merge_id).merge
    branches.require_may_close(user, merge)
    previews.discard(user, merge)


def require_mergeable(user: User, live: Live) -> None:
    # What an editor can mend comes first, or the review would show it to owners only.
    live.require_ready()
    protection.check_imports(live.target, live.scratch.graph)
    if live.target.protected:
        guarding.require_passed(live.scratch, live.target.name, lambda: previews.awaiting_agreement(live))
    require_rights(user, live.target)
    if live.target.protected and live.merge.status == Merge.Status.REQUESTED and not approver(live):
        raise Conflict("This request needs an owner's approval first.")


def require_rights(user: User, target: Branch) -> None:
    permissions.require(user, Role.EDITOR, target.workbook_id)
    if target.protected and not permissions.may(user, Role.OWNER, target.workbook_id):
        raise Forbidden(f"{target} is protected, so only an owner can merge into it, or revert a merge.")


def require_working(forecasts: Iterable[Forecast]) -> None:
    if failed := [each.node.name for each in forecasts if each.failed]:
        raise Failing(f"{', '.join(failed)} failed. Mend that, run the preview again, or merge anyway.")


@moves_heads
def complete(user: User, merge_id: int, version: int, *, delete_source: bool = False, anyway: bool = False) -> Merge:
    """Merges that version, with the rows that it shows. Only with `anyway` does it merge a node that failed."""
    live = open_live(user, merge_id)
    merge, source, target = live.merge, live.source, live.target
    require_mergeable(user, live)
    live.require_seen(version)
    forecasts = outlook.forecasts(live)
    if not anyway:
        require_working(forecasts)
    opened = OpenBranch(user, merge.workbook, target)
    summary = f"Merged {merge} (merge {merge.pk})"
    merge.result = editing.store(opened, live.scratch.graph, summary)
    if inherits := not (merge.into_parent or target.protected):
        data.inherit(target, source)
    shown = {each.after.dataset_id: each.after for each in forecasts if each.after}
    offer = adoption.Offer(shown, adoption.offer_of(live.scratch.branch).jobs, is_own=inherits)
    merge.adopted = adoption.adopt(opened, [offer], summary, publish=merge.into_parent)
    Branch.objects.filter(pk=(source if merge.into_parent else target).pk).update(base=merge.source_revision)
    previews.drop_scratch(merge)
    merge.status = Merge.Status.MERGED
    touch(merge, user, "merged")
    resources.audit(user, "merge", merge.workbook.resource, f"{merge}, as revision {merge.result_id}")
    if delete_source and merge.into_parent:
        branches.delete(user, merge.workbook_id, source.name)
        merge.refresh_from_db()
    return merge


@moves_heads
def merge_now(
    user: User,
    workbook_id: UUID,
    name: str,
    *,
    into_parent: bool = True,
    reviewed: str | None = None,
    anyway: bool = False,
    remake: bool = False,
    agreed: holding.Agreed = (),
) -> Merge | Build:
    """Merges the state that `reviewed` names, or else the present one. An owner thereby approves a request.

    With `remake`, what the source has computed is first made again for a protected target that is to get it, and
    its tests are run. Then nothing is merged yet, and the result is the build to wait for.
    """
    live = _as_reviewed(user, workbook_id, name, into_parent, reviewed)
    if not anyway:
        require_working(outlook.forecasts(live))
    if remake and (build := _remake(user, live, agreed, is_reviewed=bool(reviewed))):
        return build
    merge = live.merge
    if merge.status == Merge.Status.REQUESTED and permissions.may(user, Role.OWNER, merge.workbook_id):
        approve(user, merge.pk, merge.version)
    return complete(user, merge.pk, merge.version, anyway=anyway)


def label(merge: Merge) -> str:
    """Names a version together with its merge, since a later preview of the same branches counts from 1 again."""
    return f"{merge.pk}.{merge.version}"


def _as_reviewed(user: User, workbook_id: UUID, name: str, into_parent: bool, reviewed: str | None) -> Live:
    known = previews.under_way(user, workbook_id, name, into_parent=into_parent)
    if reviewed is not None:
        if known is None or label(known.merge) != reviewed:
            raise Unseen
    elif known and known.target.protected and known.merge.status == Merge.Status.REQUESTED:
        if known.is_current and not approver(known) and known.merge.events.filter(action="voided").exists():
            raise Unseen("This request changed since it was approved, so it needs a new review.")
    else:
        known = Live.of(user, previews.preview(user, workbook_id, name, into_parent=into_parent))
    known.require_ready()
    protection.check_imports(known.target, known.scratch.graph)
    require_rights(user, known.target)
    return known


def _remake(user: User, live: Live, agreed: holding.Agreed, *, is_reviewed: bool) -> Build | None:
    """Runs the tests for a protected target. It reruns the source's results too, unless that voids a review."""
    if not live.target.protected:
        return None
    nodes = set() if is_reviewed or approver(live) else outlook.computed_only_on_source(live)
    # What is read from outside is never adopted, so only a test needs it.
    nodes -= previews.awaiting_agreement(live).keys()
    if nodes or guarding.outstanding(live.scratch, protected=True):
        with suppress(Forbidden):
            return previews.run_affected(user, live.merge.pk, nodes, agreed)
    return None


@moves_heads
def revert(user: User, merge_id: int, agreed: str | None = None) -> Merge:
    """Takes the merge's changes back and keeps later ones. The data from before returns where it fits again.

    `agreed` is as in `require_agreement`.
    """
    merge = previews.find(user, merge_id)
    target = revertible_target(user, merge)
    opened = OpenBranch(user, merge.workbook, target)
    after, before, present = revisions.load(merge.result), revisions.load(merge.target_revision), opened.graph
    graph, clashes = reconcile(after, present, before, {})
    if clashes:
        changed = previews.names_in(clashes, before, after, present)
        raise Conflict(f"The merge can't be reverted, because of later changes around {changed}.")
    protection.check_imports(target, graph)
    if target.protected:
        guarding.require_met_before(opened, graph, before)
    summary = f"Reverted the merge of {merge} (merge {merge.pk})"
    editing.with_free_names(editing.store, opened, graph, summary, [])
    if target.protected:
        guarding.require_no_known_failure(opened)
    displaced = Transaction.objects.filter(pk__in=[earlier for earlier, _ in merge.adopted.values() if earlier])
    offer = adoption.Offer({earlier.dataset_id: earlier for earlier in displaced.filter(expired_at=None)}, is_own=True)
    # Rows that the target lost before it was protected may have come from anyone's run.
    if not (target.protected and merge.protected is False):
        adoption.adopt(opened, [offer], summary, publish=merge.into_parent)
    if agreed is not None:
        # A refused try takes back the versions that it made, so a mark that names them would never come again.
        discards = discarding.after_change(opened, present)
        require_agreement([each.model_copy(update={"mark": each.why}) for each in discards], agreed)
    _take_out_of_base(merge)
    merge.status = Merge.Status.REVERTED
    touch(merge, user, "reverted")
    resources.audit(user, "revert merge", merge.workbook.resource, f"{merge}, as revision {target.head_id}")
    return merge


def revertible_target(user: User, merge: Merge) -> Branch:
    if merge.status != Merge.Status.MERGED:
        raise Conflict("Only a completed merge can be reverted.")
    if merge.target is None:
        raise Conflict(f"{merge.target_name} was deleted.")
    require_rights(user, merge.target)
    return merge.target


def _take_out_of_base(merge: Merge) -> None:
    """Takes a reverted merge out of the base, so the revert does not spread and the source's changes are new again."""
    child = merge.source if merge.into_parent else merge.target
    if merge.source is None or child is None or child.base is None:
        return
    if child.base_id == merge.source_revision_id:
        child.base = merge.base
    else:
        after, base, before = map(revisions.load, (merge.result, child.base, merge.target_revision))
        graph, _ = merge_items(after, base, before)
        child.base = revisions.derive(child.base, graph, f"The merge base without merge {merge.pk}")
    child.save(update_fields=["base"])
