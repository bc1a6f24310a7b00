"""Stores graphs as revisions, and reads them back."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from builds.environments import registry
from common.errors import NotFound
from workbook.graph.model import ITEM, Edge, Graph, Item, WorkbookSettings
from workbook.graph.parts import texts
from workbook.graph.past import Past
from workbook.models import Branch, ItemVersion, Revision, Workbook

BURST_PAUSE = timedelta(minutes=2)
# An edit that takes out this many characters, or most of a text, starts a new burst.
OVERWRITTEN_LENGTH = 20
BURSTS_RECALLED = 10
BURSTS_SEARCHED = 200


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


def burst_of(revision: Revision) -> list[Revision]:
    """The revisions of its burst, up to itself, oldest first."""
    members = Revision.objects.filter(before_burst=revision.before_burst_id or 0).defer("versions").in_bulk()
    burst = [revision]
    while burst[-1].parent_id in members:
        burst.append(members[burst[-1].parent_id])
    return burst[::-1]


def load(revision: Revision | None) -> Graph:
    versions = revision.versions.values() if revision else ()
    contents = dict(ItemVersion.objects.filter(pk__in=versions).values_list("pk", "content"))
    return Graph(ITEM.validate_python(contents[version]) for version in versions)


def load_settings(revision: Revision) -> WorkbookSettings:
    """Without the cost of the nodes."""
    stored = ItemVersion.objects.filter(pk=revision.versions.get(WorkbookSettings().id))
    return WorkbookSettings.model_validate(stored.values_list("content", flat=True).first() or {})


@dataclass
class BranchPast(Past):
    branch: Branch
    editor: User

    def inputs_of(self, node_id: str) -> Iterator[Edge]:
        revision = self.branch.head
        for _ in range(BURSTS_RECALLED):
            if revision.before_burst is None:
                return
            revision = revision.before_burst
            if node_id in revision.versions:
                yield from getattr(_item(revision.versions[node_id]), "inputs", ())

    def before_deleting(self, ids: Iterable[str]) -> list[tuple[Graph, list[str]]]:
        wanted, found = set(ids), []
        for revision in leading_to(self.branch, None, BURSTS_SEARCHED).iterator(chunk_size=10) if wanted else ():
            if held := wanted & revision.versions.keys():
                graph = load(revision)
                found.append((graph, [key for key in graph.nodes if key in held]))
                wanted -= held
            if not wanted:
                break
        return found

    def own_changes(self, item_id: str, since: int) -> Iterator[tuple[Item, Item]]:
        own = self.branch.revisions.filter(pk__gt=since, author=self.editor).exclude(parent=None).order_by("pk")
        for before, after in own.values_list("parent__versions", "versions"):
            if item_id in before and item_id in after and before[item_id] != after[item_id]:
                yield _item(before[item_id]), _item(after[item_id])


def append(branch: Branch, before: Graph, after: Graph, author: User, summary: str) -> Revision:
    """Makes `after` the head of a branch whose head holds `before`. Only what changed is stored again."""
    head = branch.head
    in_burst = (
        (head.branch_id, head.author_id, head.summary) == (branch.pk, author.pk, summary)
        and before.items.keys() == after.items.keys()
        and timezone.now() - head.created_at < BURST_PAUSE
        and not any(_overwrites(item, after.items[key]) for key, item in before.items.items())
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


def _item(version: int) -> Item:
    return ITEM.validate_python(ItemVersion.objects.get(pk=version).content)


def _overwrites(before: Item, after: Item) -> bool:
    for field in texts.FIELDS if before != after else ():
        old, new = texts.text_of(before, field), texts.text_of(after, field)
        start = _shared_start(old, new)
        removed = len(old) - start - _shared_start(old[start:][::-1], new[start:][::-1])
        if removed >= OVERWRITTEN_LENGTH or 2 * removed > len(old):
            return True
    return False


def _shared_start(a: str, b: str) -> int:
    return bisect_left(range(min(len(a), len(b))), True, key=lambda at: a[: at + 1] != b[: at + 1])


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
