"""The `branch` command prints these reports of a preview and of a merge."""

from django.contrib.auth.models import User

from catalog import permissions
from catalog.models import Transaction
from common.report import Report
from workbook import discarding, revisions
from workbook.access import OpenBranch
from workbook.branching import holding, merging, outlook, previews
from workbook.branching.outlook import Forecast
from workbook.branching.previews import Live
from workbook.graph.merge import substance
from workbook.graph.model import title_of
from workbook.models import Merge
from workbook.states import states_of
from workbook.testing import guarding, verdicts


def of_preview(live: Live) -> Report:
    user, merge = live.scratch.user, live.merge
    before, after = revisions.load(merge.target_revision).items, live.scratch.graph.items
    changed = [
        title_of(item)
        for key, item in {**before, **after}.items()
        if substance(before.get(key)) != substance(after.get(key))
    ]
    forecasts = outlook.forecasts(live)
    viewable = permissions.allowed_among(user, [each.dataset for each in forecasts if each.dataset])
    nodes = [_node(each, str(each.dataset) in viewable) for each in forecasts]
    common, warning = _common(user, merge)
    judged = verdicts.judge(live.scratch, isolated=live.target.protected)
    skipped = holding.names_in(previews.awaiting_agreement(live))
    if skipped:
        warning.append(f"Not run, since they may reach outside: {', '.join(skipped)}. Nor was what needs them.")
        warning.append("--run-outside runs them, with whatever they read or write there.")
    lines = [
        f"Merging {merge} changes {', '.join(changed) or 'no logic'}.",
        *(line for _, line in nodes),
        *(f"  Test {each.placed}: {each.verdict.replace('_', ' ')}" for each in judged),
        *warning,
        f"Its code and data are compared at /merges/{merge.pk}. To accept this: --reviewed {merging.label(merge)}",
    ]
    value = {**common, "version": merging.label(merge), "changed": changed, "nodes": [node for node, _ in nodes]}
    value["outside"] = skipped
    value["tests"] = [{"node": e.placed.node.name, "name": e.placed.test.name, "status": e.verdict} for e in judged]
    failed = any(each.failed for each in forecasts) or any(each.is_failing for each in judged)
    return Report(value, "\n".join(lines), failed=failed)


def of_merge(user: User, merge: Merge) -> Report:
    assert merge.target, "It was just merged."
    target = OpenBranch(user, merge.workbook, merge.target)
    graph, states = target.graph, states_of(target)
    affected = previews.affected(merge, target, graph)
    adopted = [node.name for node in graph.in_run_order if node.id in merge.adopted]
    stale = [node.name for node in graph.in_run_order if node.saved and node.id in affected and states[node.id].causes]
    common, warning = _common(user, merge)
    lines = [f"Merged {merge}" + (f", with the data of {', '.join(adopted)}." if adopted else ".")]
    if stale:
        lines.append(f"Out of date until built: {', '.join(stale)}.")
    rebuilt = _rebuilt(target, merge, affected)
    lines += [f"{name} is rebuilt from all rows, in place of its history. {why}" for name, why in rebuilt.items()]
    value = {**common, "adopted": adopted, "stale": stale, "drops_rows": list(rebuilt)}
    return Report(value, "\n".join([*lines, *warning]))


def _rebuilt(target: OpenBranch, merge: Merge, affected: set[str]) -> dict[str, str]:
    """Says by name why a dataset loses the history that it had, to the merge or to the first job after it."""
    graph, heads = target.graph, target.heads(target.compiler())
    earlier = {key: Transaction.objects.filter(pk=before).first() for key, (before, _) in merge.adopted.items()}
    makers = {graph.maker(graph.nodes[key]).id for key in affected | earlier.keys()}
    discards = discarding.by_maker(target, makers, heads, {**heads, **earlier})
    return {each.name: discard.why for key, discard in discards.items() for each in graph.saved_by(graph.nodes[key])}


def _common(user: User, merge: Merge) -> tuple[dict[str, object], list[str]]:
    nodes, readers = outlook.abandoned(user, merge)
    names = [node.name for node in nodes]
    value = {"merge": merge.pk, "source": merge.source_name, "target": merge.target_name, "abandoned": names}
    value["weakenedTests"] = tests = guarding.weakened(*map(revisions.load, (merge.target_revision, merge.result)))
    if readers is None:
        return {**value, "readers": None}, [*tests]
    lines = [f"No longer built on {merge.target_name} after this merge: {', '.join(names)}.", *readers.lines()]
    return {**value, "readers": readers.model_dump()}, [*tests, *lines]


def _node(forecast: Forecast, is_viewable: bool) -> tuple[dict[str, object], str]:
    def rows(version: Transaction | None) -> int | None:
        return version.row_count if version and is_viewable else None

    name, before, after = forecast.node.name, rows(forecast.before), rows(forecast.after)
    state = "failed" if forecast.failed else "pending" if forecast.is_pending else "computed"
    counts = "" if after is None else f", rows: {before or 0:,} before, {after:,} after"
    rebuilt = f". It is rebuilt from all rows. {forecast.discard.why}" if forecast.discard else ""
    value: dict[str, object] = {"name": name, "state": state, "rowsBefore": before, "rowsAfter": after}
    return value | {"drops_rows": bool(rebuilt)}, f"  {name}: {state}{counts}{rebuilt}"
