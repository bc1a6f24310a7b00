"""Each saved node has a dataset, which is created in the workbook's output folder."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from builds import publishing
from catalog import datasets, moving, permissions
from catalog.models import MASTER, SCRATCH_PREFIX, Ancestry, Dataset, DatasetBranch, Resource
from catalog.permissions import Role
from common.errors import Conflict, Forbidden, NotFound
from workbook.access import OpenBranch, open_branch
from workbook.graph.model import Node
from workbook.models import Branch, Workbook


def folder_of(workbook: Workbook) -> UUID:
    folder = workbook.output_folder_id or workbook.resource.parent_id
    assert folder, "A workbook is never a root."
    return folder


def provide(opened: OpenBranch, nodes: Iterable[Node]) -> None:
    """Gives each of these saved nodes a dataset, and the dataset a branch, where either is missing."""
    saved = [node for node in nodes if node.saved]
    if not saved:
        return
    known = opened.outputs()
    lacking = [node for node in saved if node.id not in known]
    for node in lacking:
        if not _take_over(opened, node):
            workbook, key = opened.workbook, node.producer_key
            try:
                datasets.create_dataset(
                    opened.user, node.name, folder_of(workbook), producer=workbook.resource, producer_key=key
                )
            except Conflict as clash:
                raise Conflict(
                    f"{node.name} can't be saved. {clash} Rename one, or change the output folder.", node=node.id
                ) from None
            except NotFound:
                raise NotFound(f"{node.name} can't be saved: you can't view the output folder.") from None
    _open_dataset_branches(opened, saved)
    # A dataset that was deleted for good comes back on every branch that saves its node.
    for branch in (
        opened.workbook.named_branches().exclude(pk=opened.branch.pk).select_related("head") if lacking else ()
    ):
        if there := {node.producer_key for node in lacking} & branch.head.versions.keys():
            other = OpenBranch(opened.user, opened.workbook, branch)
            _open_dataset_branches(
                other, [n for n in other.graph.nodes.values() if n.saved and n.producer_key in there]
            )
            publish(other)


def dataset_branches_of(workbook: Workbook, branch: str) -> QuerySet[DatasetBranch]:
    """Returns the branch of this name of each of the workbook's datasets."""
    return DatasetBranch.objects.filter(dataset__producer=workbook.pk, name=branch)


def only_on(workbook: Workbook, branch: str) -> list[Resource]:
    """Returns the workbook's datasets that have this branch and no other."""
    others = DatasetBranch.objects.filter(dataset__producer=workbook.pk).exclude(name=branch)
    dataset_branches = dataset_branches_of(workbook, branch).exclude(dataset__in=others.values("dataset"))
    return list(Resource.objects.filter(pk__in=dataset_branches.values("dataset")))


def publish(opened: OpenBranch, *, anew: bool = False) -> None:
    compiler = opened.compiler()
    nodes = {output: key for key, output in compiler.outputs.items() if key in opened.graph.nodes}
    saved = {output: compiler.fingerprints[key] for output, key in nodes.items() if opened.graph.nodes[key].saved}
    publishing.publish(
        opened.workbook.pk, opened.branch.name, saved, lambda output: compiler.spec(nodes[output]), anew=anew
    )


@transaction.atomic
def publish_after_upgrade(plan: Sequence[object] | None = None, **_: Any) -> None:
    """A new release can compile the same steps to other SQL, which builds must run as workbooks do."""
    branches = Branch.objects.exclude(name__startswith=SCRATCH_PREFIX).select_related("head", "workbook")
    for branch in branches.iterator() if plan else ():
        publish(OpenBranch(User(), branch.workbook, branch))


@transaction.atomic
def change_folder(user: User, workbook_id: UUID, folder_id: UUID, *, move_existing: bool) -> None:
    workbook = open_branch(user, workbook_id, MASTER, Role.EDITOR).workbook
    _set_folder(user, workbook, permissions.require(user, Role.EDITOR, folder_id, *Resource.CONTAINERS).pk)
    if move_existing and (strays := list(elsewhere(workbook).values_list("pk", flat=True))):
        moving.move(user, strays, folder_id)


def elsewhere(workbook: Workbook) -> QuerySet[Resource]:
    """Returns the workbook's datasets that are not in its output folder."""
    derived = Resource.objects.filter(dataset__producer=workbook.pk).exclude(parent=folder_of(workbook))
    return derived.exclude(Ancestry.is_in_trash())


def follow_datasets(resource: Resource, user: User) -> None:
    """Sends a workbook's new datasets to the folder to which its other datasets were moved."""
    if resource.kind == Workbook.KIND and resource.workbook.output_folder_id:
        _set_folder(user, resource.workbook, resource.parent_id)


def _set_folder(user: User, workbook: Workbook, folder_id: UUID | None) -> None:
    if workbook.branches.filter(protected=True).exists() and not permissions.may(user, Role.OWNER, workbook.pk):
        raise Forbidden(f"{workbook} has a protected branch, so only an owner can change its output folder.")
    workbook.output_folder_id = None if folder_id == workbook.resource.parent_id else folder_id
    workbook.save()


def _open_dataset_branches(opened: OpenBranch, saved: list[Node]) -> None:
    """An empty branch of its own keeps a node from showing what another branch builds later."""
    known, branch = opened.outputs(), opened.branch
    dataset_branches = [DatasetBranch(dataset_id=known[node.id], name=branch.name, published=False) for node in saved]
    DatasetBranch.objects.bulk_create(dataset_branches, ignore_conflicts=True)
    if branch.protected:
        dataset_branches_of(opened.workbook, branch.name).update(protected=True)


def _take_over(opened: OpenBranch, node: Node) -> bool:
    """A node that replaces a deleted one of the same name gets its dataset, so that its readers keep working."""
    workbook = opened.workbook
    editable = permissions.allowed(opened.user, Role.EDITOR).filter(parent=folder_of(workbook), name=node.name)
    dataset = Dataset.objects.filter(producer=workbook.pk, resource__in=editable).first()
    if dataset is None:
        return False
    if any(dataset.producer_key in branch.head.versions for branch in workbook.named_branches().select_related("head")):
        return False
    if dataset.branches.filter(protected=True).exists() and not permissions.may(opened.user, Role.OWNER, workbook.pk):
        return False
    dataset.producer_key = node.producer_key
    dataset.save(update_fields=["producer_key"])
    return True
