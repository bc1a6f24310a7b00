"""All that a reviewer sees of a merge."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.contrib.auth.models import User
from ninja import Schema

from builds.api.schemas import JobOut, briefly
from catalog import permissions, resources
from catalog.errors import Refused
from catalog.permissions import Role
from catalog.text import textmerge
from workbook import revisions
from workbook.access import Opened
from workbook.branching import merging, previews
from workbook.branching.previews import Live
from workbook.graph.merge import TEXTS, ClashKind, Resolution, comparable, merged_recipe, substance
from workbook.graph.model import Edge, Graph, Item, Node, title_of
from workbook.models import Merge
from workbook.states import states_of
from workbook.steps.model import Recipe


class MergeOut(Schema):
    id: int
    workbook_id: UUID
    status: Merge.Status
    source: str
    target: str
    into_parent: bool
    title: str
    author: str | None
    version: int
    updated_at: datetime


class MergeChange(Schema):
    id: str
    title: str
    # Its fields on the target and after the merge, without its place and colour. Null where it does not exist.
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class MergeConflict(Schema):
    """Ours is the target, and theirs the source."""

    key: str
    kind: ClashKind
    item: str
    field: str | None
    # Of the item, and then of the other nodes in the conflict.
    titles: list[str]
    ours: dict[str, Any] | None
    theirs: dict[str, Any] | None
    # For a text, or a recipe as JSON: what it becomes if our side wins the lines in conflict, and if theirs does.
    texts: list[str] | None
    resolution: Resolution | None


class AffectedNode(Schema):
    id: str
    name: str
    saved: bool
    # "pending" has yet to run with the merged logic. After the merge, data was "adopted" or the old data "kept".
    state: Literal["pending", "computed", "adopted", "kept"]
    job: JobOut | None = None
    # Its dataset, if the user may view it, with the target's transaction and the merge's.
    dataset: UUID | None = None
    before: UUID | None = None
    after: UUID | None = None
    # The target's own data is out of date, so not every difference comes from the merge.
    before_is_stale: bool = False


class MergeEventOut(Schema):
    id: int
    action: str
    text: str
    author: str | None
    created_at: datetime


class MergeReview(MergeOut):
    role: Role
    changes: list[MergeChange]
    # How many items differ only in place or colour.
    cosmetic: int
    events: list[MergeEventOut]
    affected: list[AffectedNode] = []
    conflicts: list[MergeConflict] = []
    # The branches that changed since the preview was made.
    moved: list[str] = []
    approved_by: str | None = None
    # Why the user can't complete it, or once it is merged, revert it. Null if they can.
    blocker: str | None = None


def describe_merge(merge: Merge) -> MergeOut:
    copied = ("id", "workbook_id", "status", "into_parent", "title", "version", "updated_at")
    return MergeOut(
        **{name: getattr(merge, name) for name in copied},
        source=merge.source_name,
        target=merge.target_name,
        author=_name(merge.author),
    )


def review(user: User, merge: Merge) -> MergeReview:
    before, after = revisions.load(merge.target_revision), revisions.load(merge.result)
    items = {**{node.id: node for node in after.in_run_order}, **before.items, **after.items}
    differing = [key for key in items if before.items.get(key) != after.items.get(key)]
    changes = [
        MergeChange(
            id=key, title=title_of(items[key]), before=_fields(user, before, key), after=_fields(user, after, key)
        )
        for key in differing
        if substance(before.items.get(key)) != substance(after.items.get(key))
    ]
    described = MergeReview(
        **describe_merge(merge).model_dump(),
        role=permissions.role_on(user, merge.workbook_id) or Role.VIEWER,
        changes=changes,
        cosmetic=len(differing) - len(changes),
        events=[
            MergeEventOut(id=e.pk, action=e.action, text=e.text, author=_name(e.author), created_at=e.created_at)
            for e in merge.events.select_related("author").order_by("pk")
        ],
    )
    if merge.status in Merge.LIVE:
        live = Live.of(user, merge)
        described.conflicts, described.affected = _conflicts(user, merge, before), _previewed(live)
        described.moved = live.moved
        described.approved_by = _name(merging.approver(live))
        described.blocker = _refusal(lambda: merging.require_mergeable(user, live))
    elif merge.status != Merge.Status.CLOSED and merge.target:
        described.affected = _merged(merge, Opened(user, merge.workbook, merge.target), after)
    if merge.status == Merge.Status.MERGED:
        described.blocker = _refusal(lambda: merging.revertible_target(user, merge))
    viewable = permissions.allowed_among(user, [node.dataset for node in described.affected if node.dataset])
    for node in described.affected:
        if str(node.dataset) not in viewable:
            node.dataset = node.before = node.after = None
    return described


def _conflicts(user: User, merge: Merge, ours: Graph) -> list[MergeConflict]:
    base, theirs = revisions.load(merge.base), revisions.load(merge.source_revision)
    items = {**theirs.items, **ours.items}
    return [
        MergeConflict(
            key=clash.key,
            kind=clash.kind,
            item=clash.item,
            field=clash.field,
            titles=[title_of(items[key]) for key in (clash.item, *clash.others)],
            ours=_fields(user, ours, clash.item),
            theirs=_fields(user, theirs, clash.others[0] if clash.kind == "name" else clash.item),
            texts=_texts(clash.field, *(side.items.get(clash.item) for side in (base, ours, theirs))),
            resolution=merge.resolutions.get(clash.key),
        )
        for clash in previews.outcome(merge)[1]
    ]


def _texts(field: str | None, *items: Item | None) -> list[str] | None:
    sides = comparable(items[0], items[1], items[2]) if items[1] and items[2] else items
    if field == "recipe":
        base, ours, theirs = (getattr(item, field, Recipe()) for item in sides)
        won = merged_recipe(base, ours, theirs, "ours"), merged_recipe(base, ours, theirs, "theirs")
        return [recipe.model_dump_json() for recipe in won if recipe]
    if field is None or field not in TEXTS:
        return None
    pieces = textmerge.merge(*(getattr(item, field, "") for item in sides))
    return ["".join(p if isinstance(p, str) else getattr(p, side) for p in pieces) for side in ("ours", "theirs")]


def _previewed(live: Live) -> list[AffectedNode]:
    scratch = live.scratch
    states, on_target = states_of(scratch), states_of(Opened(scratch.user, scratch.workbook, live.target))
    affected = previews.affected(live.merge, scratch, scratch.graph)
    pending = previews.pending(scratch.graph, affected, states)
    jobs = briefly(scratch.user, (job for key in affected if (job := states[key].job)))
    described = []
    for node in (node for node in scratch.graph.in_run_order if node.id in affected):
        state, old = states[node.id], on_target.get(node.id)
        # While it is pending, a job from another branch is about other logic or data.
        job = state.job if state.job and not state.job_is_old else None
        if job and node.id in pending and job.build.branch != scratch.branch.name:
            job = None
        described.append(
            AffectedNode(
                id=node.id,
                name=node.name,
                saved=node.saved,
                state="pending" if node.id in pending else "computed",
                job=jobs[job.pk] if job else None,
                dataset=state.dataset,
                before=old.head.pk if old and old.head else None,
                after=state.head.pk if state.head and node.id not in pending else None,
                before_is_stale=bool(old and old.head and old.causes),
            )
        )
    return described


def _merged(merge: Merge, target: Opened, graph: Graph) -> list[AffectedNode]:
    listed, outputs = previews.affected(merge, target, graph) | merge.adopted.keys(), target.outputs()
    return [
        AffectedNode(
            id=node.id,
            name=node.name,
            saved=True,
            state="adopted" if node.id in merge.adopted else "kept",
            dataset=outputs.get(node.id),
            **dict(zip(("before", "after"), merge.adopted.get(node.id, (None, None)), strict=True)),
        )
        for node in graph.in_run_order
        if node.saved and node.id in listed
    ]


def _fields(user: User, graph: Graph, key: str) -> dict[str, Any] | None:
    item = graph.items.get(key)
    fields = substance(item)
    if fields and isinstance(item, Node):
        fields["inputs"] = [_describe_edge(edge, graph.nodes[edge.source].name) for edge in item.inputs]
        fields["template"] = item.template and f"{item.template.title}, version {item.template.version}"
        fields["values"] = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in item.values.items()]
        if item.dataset:
            fields["dataset"] = resources.visible_paths(user, [item.dataset]).get(item.dataset, str(item.dataset))
    return fields


def _describe_edge(edge: Edge, parent: str) -> str:
    alias = f" as {edge.alias}" if edge.alias != parent else ""
    return parent + alias + (f" ({edge.type})" if edge.type != "spark" else "")


def _refusal(check: Callable[[], object]) -> str | None:
    try:
        check()
    except Refused as refusal:
        return str(refusal)
    return None


def _name(user: User | None) -> str | None:
    return user.username if user else None
