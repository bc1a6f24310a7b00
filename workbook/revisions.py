"""Stores graphs as revisions, and reads them back."""

from collections.abc import Iterator
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from builds.environments import registry
from catalog.errors import NotFound
from workbook.graph.model import ITEM, Edge, Graph, WorkbookSettings
from workbook.models import Branch, ItemVersion, Revision, Workbook

BURST_PAUSE = timedelta(minutes=2)
BURSTS_RECALLED = 10


def find(workbook: Workbook, revision_id: int) -> Revision:
    revision = workbook.revisions.filter(pk=revision_id).first()
    if revision is None:
        raise NotFound(f"{workbook} has no revision {revision_id}.")
    return revision


def leading_to(branch: Branch, before: int | None, limit: int) -> QuerySet[Revision]:
    """The last revision of each burst on the way to the branch's head, newest first."""
    earlier = dict(branch.workbook.revisions.values_list("pk", "before_burst"))
    listed: list[int] = []
    revision: int | None = branch.head_id
    while revision and len(listed) < limit:
        if before is None or revision < before:
            listed.append(revision)
        revision = earlier[revision]
    return Revision.objects.filter(pk__in=listed).order_by("-pk")


def load(revision: Revision | None) -> Graph:
    versions = revision.versions.values() if revision else ()
    contents = dict(ItemVersion.objects.filter(pk__in=versions).values_list("pk", "content"))
    return Graph(ITEM.validate_python(contents[version]) for version in versions)


def load_settings(revision: Revision) -> WorkbookSettings:
    """Without the cost of the nodes."""
    stored = ItemVersion.objects.filter(pk=revision.versions.get(WorkbookSettings().id))
    return WorkbookSettings.model_validate(stored.values_list("content", flat=True).first() or {})


def former_inputs(revision: Revision, node_id: str) -> Iterator[Edge]:
    """The node's edges before each of the last few bursts, newest first."""
    for _ in range(BURSTS_RECALLED):
        if revision.before_burst is None or node_id not in revision.before_burst.versions:
            return
        revision = revision.before_burst
        content = ItemVersion.objects.get(pk=revision.versions[node_id]).content
        yield from map(Edge.model_validate, content.get("inputs", ()))


def append(branch: Branch, before: Graph, after: Graph, author: User, summary: str) -> Revision:
    """Makes `after` the head of a branch whose head holds `before`. Only what changed is stored again."""
    head = branch.head
    in_burst = (
        (head.branch_id, head.author_id, head.summary) == (branch.pk, author.pk, summary)
        and before.items.keys() == after.items.keys()
        and timezone.now() - head.created_at < BURST_PAUSE
    )
    branch.head = Revision.objects.create(
        workbook_id=branch.workbook_id,
        branch=branch,
        parent=head,
        versions=_versions(head, before, after),
        summary=summary,
        author=author,
        before_burst_id=head.before_burst_id if in_burst else head.pk,
    )
    branch.save(update_fields=["head"])
    return branch.head


def derive(origin: Revision, graph: Graph, summary: str) -> Revision:
    """A revision that is on no branch."""
    versions = _versions(origin, load(origin), graph)
    return Revision.objects.create(workbook_id=origin.workbook_id, parent=origin, versions=versions, summary=summary)


def _versions(head: Revision, before: Graph, after: Graph) -> dict[str, int]:
    changed = [item for key, item in after.items.items() if before.items.get(key) != item or key not in head.versions]
    # Rewrites and merges make items without validating them, and what is stored must load again.
    contents = [ITEM.validate_python(item.model_dump(mode="json")).model_dump(mode="json") for item in changed]
    if after.settings in changed:
        registry.register(after.settings)
    rows = ItemVersion.objects.bulk_create(
        ItemVersion(workbook_id=head.workbook_id, content=c, dataset=c.get("dataset")) for c in contents
    )
    return {key: head.versions.get(key) for key in after.items} | {row.content["id"]: row.pk for row in rows}
