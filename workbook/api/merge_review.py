"""A review holds all that a reviewer sees of a merge."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.contrib.auth.models import User
from ninja import Schema

from builds.api.schemas import JobOut, briefly
from builds.environments import shared_code
from builds.planning.discarding import Discard
from catalog import permissions, resources
from catalog.dependents import Dependents
from catalog.permissions import Role
from common import dag
from common.errors import Refused
from workbook import revisions, write_modes
from workbook.access import OpenBranch
from workbook.api.testing_routes import JudgedTest
from workbook.branching import adoption, holding, merging, outlook, previews
from workbook.branching.previews import Live
from workbook.graph.merge import ClashKind, Resolution, outcomes, substance
from workbook.graph.model import Edge, Graph, Node, title_of
from workbook.models import Merge
from workbook.outputs import dataset_branches_of
from workbook.testing import guarding, verdicts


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
    # These are the item's fields on the target and after the merge, without place and colour, or null if it is absent.
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class MergeConflict(Schema):
    """In a conflict, ours is the target and theirs is the source."""

    key: str
    kind: ClashKind
    item: str
    field: str | None
    # The item's title comes first, then those of the other nodes in the conflict.
    titles: list[str]
    ours: dict[str, Any] | None
    theirs: dict[str, Any] | None
    # A conflict in a text, or in steps as JSON, has two outcomes: if our side wins what clashes, and if theirs does.
    texts: list[str] | None
    resolution: Resolution | None


class AffectedNode(Schema):
    id: str
    name: str
    saved: bool
    # A node with several outputs has their names here, and each of them is listed with its data.
    outputs: list[str] = []
    # "pending" has yet to run with the merged logic. After the merge, data was "adopted" or the old data "kept".
    # After a revert, what was adopted is "withdrawn", or "left" on the target for lack of earlier data that fits.
    state: Literal["pending", "computed", "adopted", "kept", "withdrawn", "left"]
    job: JobOut | None = None
    # The node's job failed on the source, and the preview has not run the node since.
    failed_on_source: bool = False
    # If the user may view the node's dataset, these give its id, the target's transaction and the merge's.
    dataset: UUID | None = None
    before: UUID | None = None
    after: UUID | None = None
    # The target's own data is out of date, so not every difference comes from the merge.
    before_is_stale: bool = False
    # The target's dataset has history, and is rebuilt from all rows by the merge or by the first job after it.
    discard: Discard | None = None
    # The node is run only if the user agrees to run these nodes, which reach outside.
    outside: list[str] = []
    # The target does not adopt the node's data, which holds only on the branch that made it, or comes from such data.
    stays: bool = False


class MergeEventOut(Schema):
    id: int
    action: str
    text: str
    author: str | None
    created_at: datetime


class MergeReview(MergeOut):
    role: Role
    changes: list[MergeChange]
    # This many items differ only in place or colour.
    cosmetic: int
    events: list[MergeEventOut]
    affected: list[AffectedNode] = []
    conflicts: list[MergeConflict] = []
    # These are the tests of the merged graph, and a sentence for each of the target's that it changes or removes.
    tests: list[JudgedTest] = []
    weakened_tests: list[str] = []
    # These nodes reach outside. Run Affected runs them, and what needs them, only if the user agrees.
    outside: list[str] = []
    # These branches changed since the preview was made.
    moved: list[str] = []
    # The data of these nodes changed since the preview was made.
    moved_inputs: list[str] = []
    # A protected target adopts only rows that the preview made on a module of its own.
    protected: bool = False
    # The target would no longer make the datasets of these nodes, given by id. `readers` depend on those datasets.
    abandoned: dict[str, str] = {}
    readers: Dependents | None = None
    approved_by: str | None = None
    # The blocker says why the user can't complete the merge, or revert it once merged. It is null if they can.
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
        weakened_tests=guarding.weakened(before, after),
        events=[
            MergeEventOut(id=e.pk, action=e.action, text=e.text, author=_name(e.author), created_at=e.created_at)
            for e in merge.events.select_related("author").order_by("pk")
        ],
    )
    if merge.status in Merge.LIVE:
        live = Live.of(user, merge)
        held = previews.awaiting_agreement(live)
        described.conflicts, described.affected = _conflicts(user, merge, before), _previewed(live, held)
        described.outside = holding.names_in(held)
        described.moved, described.moved_inputs = live.moved, live.names(live.moved_inputs)
        described.protected = live.target.protected
        described.tests = list(map(JudgedTest.of, verdicts.judge(live.scratch, isolated=live.target.protected)))
        abandoned, described.readers = outlook.abandoned(user, merge)
        described.abandoned = {node.id: node.name for node in abandoned}
        described.approved_by = _name(merging.approver(live))
        described.blocker = _refusal(lambda: merging.require_mergeable(user, live))
    elif merge.status != Merge.Status.CLOSED and merge.target:
        described.affected = _merged(merge, OpenBranch(user, merge.workbook, merge.target), after)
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
            texts=outcomes(clash, base, ours, theirs),
            resolution=merge.resolutions.get(clash.key),
        )
        for clash in previews.outcome(merge)[1]
    ]


def _previewed(live: Live, held: dict[str, list[str]]) -> list[AffectedNode]:
    forecasts, compiler = outlook.forecasts(live), live.scratch.compiler()
    saved = [each for each in forecasts if each.node.saved]
    staying = {it.node.id for it in saved if adoption.stays_on_its_branch(compiler, compiler.reach(it.node.id)[0])}
    # What is below such a node is adopted only if the target has the very rows that it was made from.
    rows = {it.node.id: [version and version.content_hash for version in (it.before, it.after)] for it in saved}
    staying |= dag.reachable(compiler.graph.children, [key for key in staying if len(set(rows[key])) > 1])
    jobs = briefly(live.scratch.user, (each.job for each in forecasts if each.job))
    return [
        AffectedNode(
            id=each.node.id,
            name=each.node.name,
            saved=each.node.saved,
            outputs=[output.name for output in live.scratch.graph.outputs_of(each.node)],
            state="pending" if each.is_pending else "computed",
            job=jobs[each.job.pk] if each.job else None,
            failed_on_source=each.failed_on_source,
            dataset=each.dataset,
            before=each.before.pk if each.before else None,
            after=each.after.pk if each.after else None,
            before_is_stale=each.before_is_stale,
            discard=each.discard,
            outside=held.get(each.node.id, []),
            stays=each.node.id in staying,
        )
        for each in forecasts
    ]


def _merged(merge: Merge, target: OpenBranch, graph: Graph) -> list[AffectedNode]:
    listed, outputs = previews.affected(merge, target, graph) | merge.adopted.keys(), target.outputs(graph)
    held = {
        str(head) for head in dataset_branches_of(merge.workbook, target.branch.name).values_list("head", flat=True)
    }
    described = []
    for node in (node for node in graph.in_run_order if node.saved and node.id in listed):
        entry = AffectedNode(id=node.id, name=node.name, saved=True, state="kept", dataset=outputs.get(node.id))
        if node.id in merge.adopted:
            before, after = merge.adopted[node.id]
            entry.before, entry.after = before and UUID(before), UUID(after)
            if merge.status == Merge.Status.MERGED:
                entry.state = "adopted"
            else:
                entry.state = "left" if after in held else "withdrawn"
        described.append(entry)
    return described


def _fields(user: User, graph: Graph, key: str) -> dict[str, Any] | None:
    item = graph.items.get(key)
    fields = substance(item)
    if fields and isinstance(item, Node):
        fields["inputs"] = [_describe_edge(edge, graph.nodes[edge.source].name) for edge in item.inputs]
        fields |= {"write": write_modes.in_words(item.write), "reads_outside": item.reads_outside}
        if item.traits.is_output:
            maker = graph.maker(item).name
            fields |= {"inputs": [], "output_of": maker, "dataset_of": item.dataset_of and maker}
        fields["outputs"] = [each.name for each in graph.outputs_of(item)]
        fields["template"] = item.template and f"{item.template.title}, version {item.template.version}"
        fields["values"] = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in item.values.items()]
        if item.dataset:
            fields["dataset"] = resources.visible_paths(user, [item.dataset]).get(item.dataset, str(item.dataset))
    if fields and "shared_code" in fields:
        fields["shared_code"] = shared_code.labels(user, fields["shared_code"])
    return fields


def _describe_edge(edge: Edge, parent: str) -> str:
    alias = f" as {edge.alias}" if edge.alias != parent else ""
    choices = [edge.type] * (edge.type != "spark") + ["new rows"] * (edge.rows == "new")
    return parent + alias + (f" ({', '.join(choices)})" if choices else "")


def _refusal(check: Callable[[], object]) -> str | None:
    try:
        check()
    except Refused as refusal:
        return str(refusal)
    return None


def _name(user: User | None) -> str | None:
    return user.username if user else None
