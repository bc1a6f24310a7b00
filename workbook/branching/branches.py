"""A workbook's branches are created and deleted here."""

import re
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from catalog import permissions, resources, trash
from catalog.permissions import Role
from common import dag
from common.errors import Conflict, Forbidden, Refused
from workbook import outputs, revisions
from workbook.access import OpenBranch, open_branch, require_imports
from workbook.branching import data, previews, protection
from workbook.models import Branch, Merge

MAX_BRANCHES = 100
NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_./-]{0,99}")


@transaction.atomic
def create(user: User, workbook_id: UUID, parent_name: str, name: str) -> Branch:
    opened = open_branch(user, workbook_id, parent_name, Role.EDITOR)
    require_imports(user, opened.graph)
    workbook, parent = opened.workbook, opened.branch
    if not NAME.fullmatch(name):
        raise Refused("A branch's name has 1 to 100 letters, digits and _ . / -, and starts with none of . / -")
    if twin := workbook.branches.filter(name__iexact=name).first():
        raise Conflict(f"{workbook} already has a branch named {twin}.")
    if workbook.named_branches().count() >= MAX_BRANCHES:
        raise Refused(f"A workbook can have at most {MAX_BRANCHES} branches. Delete one first.")
    # A batch build may have written under this name already.
    data.retire(workbook, name)
    branch = workbook.branches.create(name=name, parent=parent, head=parent.head, base=parent.head, created_by=user)
    data.inherit(branch, parent)
    outputs.publish(OpenBranch(user, workbook, branch))
    return branch


@transaction.atomic
def delete(user: User, workbook_id: UUID, name: str) -> None:
    """Deletes a branch with the datasets that no other branch has. Its children become its parent's."""
    opened = open_branch(user, workbook_id, name, Role.EDITOR)
    workbook, branch = opened.workbook, opened.branch
    if branch.parent is None:
        raise Refused(f"{branch} can't be deleted.")
    if branch.protected:
        raise Forbidden(f"{branch} is protected, so it can't be deleted.")
    if branch.children.filter(protected=True).exists() and not permissions.may(user, Role.OWNER, workbook.pk):
        raise Forbidden(f"A protected branch falls back on {branch}, so only an owner can delete it.")
    for merge in workbook.merges.filter(Q(source=branch) | Q(target=branch), status__in=Merge.LIVE):
        require_may_close(user, merge)
        previews.discard(user, merge)
    _hand_over_children(branch, branch.parent)
    orphans = outputs.only_on(workbook, name)
    data.retire(workbook, name)
    for dataset in orphans:
        trash.remove(user, dataset)
    resources.audit(user, "delete branch", workbook.resource, f"{name}, at revision {branch.head_id}")
    branch.delete()


def require_may_close(user: User, merge: Merge) -> None:
    is_anothers = merge.status == Merge.Status.REQUESTED and merge.author != user
    if is_anothers and not permissions.may(user, Role.OWNER, merge.workbook_id):
        raise Forbidden(f"Only its author or an owner can close the merge request “{merge.title}”, of {merge}.")


def _hand_over_children(branch: Branch, heir: Branch) -> None:
    """A child's base becomes the newest revision that both it and the heir have taken in, by edits or by merges."""
    children = list(branch.children.all())
    if not children:
        return
    earlier = {pk: [parent] if parent else [] for pk, parent in branch.workbook.revisions.values_list("pk", "parent")}
    merged = branch.workbook.merges.filter(status=Merge.Status.MERGED)
    for result, source in merged.values_list("result", "source_revision"):
        earlier[result].append(source)
    in_heir = {heir.head_id} | dag.reachable(earlier, [heir.head_id])
    for child in children:
        child.parent = heir
        protection.check_imports(child, revisions.load(child.head))
        child.base_id = max(in_heir & ({child.head_id} | dag.reachable(earlier, [child.head_id])))
        child.save(update_fields=["parent", "base"])
