"""Graphs are stored as revisions, and read back from them."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby, islice
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from builds.environments import registry
from common.errors import NotFound
from database.prepared import prepared
from workbook.graph.model import ITEM, Edge, Graph, Item, WorkbookSettings
from workbook.graph.parts import texts
from workbook.graph.past import Past
from workbook.models import Branch, ItemVersion, Revision, Workbook
from workbook.version_maps import VersionMap, to_store

BURST_PAUSE = timedelta(minutes=2)
# An edit that takes out this many characters, or most of a text, starts a new burst.
OVERWRITTEN_LENGTH = 20
VERSIONS_RECALLED = 10
BURSTS_SEARCHED = 200
MAPS_AT_ONCE = 20

# This query walks back from a head, counts the revisions that it has listed, and stops once it has enough.
_BURSTS_BEFORE = """WITH RECURSIVE way(id, earlier, listed) AS (
    SELECT id, before_burst_id, 0 FROM "workbook_revision" WHERE id = %s
    UNION ALL
    SELECT r.id, r.before_burst_id, way.listed + CASE WHEN way.id < %s THEN 1 ELSE 0 END
    FROM "workbook_revision" r JOIN way ON r.id = way.earlier WHERE way.listed < %s
) SELECT id FROM way WHERE id < %s AND listed < %s"""


def find(workbook: Workbook, revision_id: int) -> Revision:
    revision = workbook.revisions.filter(pk=revision_id).first()
    if revision is None:
        raise NotFound(f"{workbook} has no revision {revision_id}.")
    return revision


def leading_to(branch: Branch, before: int | None, limit: int) -> QuerySet[Revision]:
    """Returns the last revision of each burst on the way to the branch's head, newest first."""
    below = branch.head_id + 1 if before is None else max(0, min(before, branch.head_id + 1))
    listed = RawSQL(_BURSTS_BEFORE, [branch.head_id, below, limit, below, limit])
    return Revision.objects.filter(pk__in=listed).order_by("-pk")


def burst_of(revision: Revision) -> list[Revision]:
    """Returns the revisions of this revision's burst, up to itself, oldest first."""
    members = Revision.objects.filter(before_burst=revision.before_burst_id or 0).defer("stored_versions").in_bulk()
    burst = [revision]
    while burst[-1].parent_id in members:
        burst.append(members[burst[-1].parent_id])
    return burst[::-1]


def load(revision: Revision | None) -> Graph:
    versions = revision.versions.values() if revision else ()
    contents = dict(_contents(versions))
    return Graph(ITEM.validate_python(contents[version]) for version in versions)


def load_settings(revision: Revision) -> WorkbookSettings:
    """Loads a revision's settings without the cost of loading its nodes."""
    version = revision.versions.get(WorkbookSettings().id, 0)
    return WorkbookSettings.model_validate(dict(_contents([version])).get(version, {}))


@prepared
def _contents(versions: Collection[int]) -> QuerySet[ItemVersion, tuple[int, Any]]:
    return ItemVersion.objects.filter(pk__in=versions).values_list("pk", "content")


@dataclass
class BranchPast(Past):
    branch: Branch
    editor: User

    def inputs_of(self, node_id: str) -> Iterator[Edge]:
        """Work on other nodes does not count against the versions that are recalled."""
        recent = _with_versions(leading_to(self.branch, None, BURSTS_SEARCHED))
        versions = groupby(revision.versions[node_id] for revision in recent if node_id in revision.versions)
        for version, _ in islice(versions, 1 + VERSIONS_RECALLED):
            yield from getattr(_item(version), "inputs", ())

    def before_deleting(self, ids: Iterable[str]) -> list[tuple[Graph, list[str]]]:
        wanted, found = set(ids), []
        for revision in _with_versions(leading_to(self.branch, None, BURSTS_SEARCHED)) if wanted else ():
            if held := wanted & revision.versions.keys():
                graph = load(revision)
                found.append((graph, [key for key in graph.nodes if key in held]))
                wanted -= held
            if not wanted:
                break
        return found

    def own_changes(self, item_id: str, since: int) -> Iterator[tuple[Item, Item]]:
        own = self.branch.revisions.filter(pk__gt=since, author=self.editor).exclude(parent=None).order_by("pk")
        touching = [revision for revision in own if item_id in revision.stored_versions]
        parents = Revision.objects.filter(pk__in={revision.parent_id for revision in touching})
        earlier: dict[int | None, int | None] = {
            parent.pk: parent.versions.get(item_id) for parent in _with_versions(parents)
        }
        for revision in touching:
            before, after = earlier[revision.parent_id], revision.stored_versions[item_id]
            if before and after and before != after:
                yield _item(before), _item(after)


def append(branch: Branch, before: Graph, after: Graph, author: User, summary: str) -> Revision:
    """Makes `after` the head of a branch whose head holds `before`. Only what changed is stored again."""
    head = branch.head
    in_burst = (
        (head.branch_id, head.author_id, head.summary) == (branch.pk, author.pk, summary)
        and before.items.keys() == after.items.keys()
        and timezone.now() - head.created_at < BURST_PAUSE
        and not any(_overwrites(item, after.items[key]) for key, item in before.items.items())
    )
    branch.head = _add_child(
        head,
        _versions(head, before, after),
        branch=branch,
        summary=summary,
        author=author,
        before_burst_id=head.before_burst_id if in_burst else head.pk,
    )
    branch.save(update_fields=["head"])
    return branch.head


def derive(origin: Revision, graph: Graph, summary: str) -> Revision:
    """Stores the graph as a revision that is on no branch."""
    return _add_child(origin, _versions(origin, load(origin), graph), summary=summary)


def _add_child(parent: Revision, versions: VersionMap, **fields: object) -> Revision:
    stored, cost = to_store(parent.versions, versions, parent.replay_cost)
    child = Revision.objects.create(
        workbook_id=parent.workbook_id, parent=parent, stored_versions=stored, replay_cost=cost, **fields
    )
    child.versions = versions
    return child


def _with_versions(revisions: QuerySet[Revision]) -> Iterator[Revision]:
    """Reads the maps of several revisions in one query, and none that the caller does not get to."""
    rows = revisions.iterator(chunk_size=MAPS_AT_ONCE)
    while batch := list(islice(rows, MAPS_AT_ONCE)):
        maps = Revision.versions_of(batch)
        for revision in batch:
            revision.versions = maps[revision.pk]
            yield revision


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


def _versions(head: Revision, before: Graph, after: Graph) -> VersionMap:
    changed = [item for key, item in after.items.items() if before.items.get(key) != item or key not in head.versions]
    # Rewrites and merges make items without validating them, and what is stored must load again.
    contents = [ITEM.validate_python(item.model_dump(mode="json")).model_dump(mode="json") for item in changed]
    if after.settings in changed:
        registry.register(after.settings)
    rows = ItemVersion.objects.bulk_create(
        ItemVersion(
            workbook_id=head.workbook_id,
            content=content,
            dataset=content.get("dataset"),
            environment=after.settings.environment if content.get("shared_code") else "",
        )
        for content in contents
    )
    return {key: head.versions.get(key, 0) for key in after.items} | {row.content["id"]: row.pk for row in rows}
