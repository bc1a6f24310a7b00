"""Placing adds a template's nodes to a graph, and moves them to another version."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from common.errors import Refused
from workbook.graph import layout, several_outputs, wiring
from workbook.graph.clipboard import new_id
from workbook.graph.model import Graph, Node, free_name
from workbook.templating import instances, rendering
from workbook.templating.definition import Setting, TemplateContent, TemplatePin, TemplateStep
from workbook.testing.model import renamed


@dataclass(frozen=True)
class Release:
    """A release is one version of a template."""

    id: UUID
    title: str
    version: int
    content: TemplateContent
    # The author is None for a template that comes with Flintbook.
    author: str | None = None
    created_at: datetime | None = None


def add(
    graph: Graph,
    release: Release,
    parents: Sequence[str],
    at: tuple[int, int] | None = None,
    former: wiring.FormerInputs = wiring.no_former_inputs,
) -> Graph:
    """The parents fill the dataset parameters, in order."""
    datasets = [parameter.name for parameter in release.content.parameters if parameter.type == "dataset"]
    settings: dict[str, Setting | None] = {p.name: p.default for p in release.content.parameters}
    settings |= {name: graph.node(parent).id for name, parent in zip(datasets, parents, strict=False)}
    instance, added = new_id(), []
    for step in release.content.steps:
        node = _pinned(_new_node(graph, step), release, step, instance, settings)
        graph, settings[step.name] = graph.put(node), node.id
        graph = _with_outputs(graph, node.id, step, settings, [], former)
        added.append(node.id)
    if at:
        graph = graph.put(graph.nodes[added.pop(0)].but(x=at[0], y=at[1]))
    return _adopt_readers(
        layout.place(graph, added), [str(settings[step.name]) for step in release.content.steps], former
    )


def update(
    graph: Graph,
    node_id: str,
    release: Release,
    notices: list[str],
    former: wiring.FormerInputs = wiring.no_former_inputs,
) -> Graph:
    """Keeps the values that still fit. A node whose step is gone becomes plain code, and keeps its data."""
    pin = instances.pin_of(graph.node(node_id))
    family = {instances.pin_of(node).step.name: node for node in instances.members(graph, graph.node(node_id))}
    settings = _carried_over(list(family.values()), release, notices)
    added = []
    for step in release.content.steps:
        node = family.pop(step.name, None)
        if node is None and step.name in pin.step_names:
            continue
        if node is None:
            node = _new_node(graph, step)
            added.append(node.id)
        graph = _without_lost_outputs(graph, node, step, release, notices)
        graph = graph.put(_pinned(node, release, step, pin.instance, settings))
        settings[step.name] = settings.get(step.name) or node.id
        graph = _with_outputs(graph, node.id, step, settings, notices, former)
    for node in family.values():
        graph = instances.detach(graph, node.id)
        notices.append(f"Version {release.version} has no {node.name}, so that node is plain code now.")
    if cycle := graph.cycle():
        raise Refused(f"That would make a cycle: {cycle}.")
    return _adopt_readers(layout.place(graph, added), added, former)


def _carried_over(family: Sequence[Node], release: Release, notices: list[str]) -> dict[str, Setting | None]:
    content = release.content
    settings: dict[str, Setting | None] = {parameter.name: parameter.default for parameter in content.parameters}
    tables = {name for step in content.steps for name in step.tables}
    tables |= {p.name for p in content.parameters if p.type == "dataset"}
    values: dict[str, Setting] = {}
    for node in family:
        settings |= {name: source for name, source in instances.sources(node).items() if name in tables}
        values |= node.values
    types = {parameter.name: parameter.type for node in family for parameter in instances.pin_of(node).parameters}
    kept = {p.name: values[p.name] for p in content.parameters if p.name in values and p.type == types.get(p.name)}
    for step in content.steps:
        pin = _pin(release, step, "")
        for name in {parameter.name for parameter in pin.parameters} - instances.fitting(pin, kept).keys():
            kept.pop(name, None)
    for parameter in content.parameters:
        if parameter.name in values and parameter.name not in kept:
            notices.append(f"The value of {parameter.title} does not fit version {release.version}, and was reset.")
    return settings | kept


def _with_outputs(
    graph: Graph,
    node_id: str,
    step: TemplateStep,
    settings: dict[str, Setting | None],
    notices: list[str],
    former: wiring.FormerInputs,
) -> Graph:
    """Adds the step's outputs that the node lacks, under free names, and notes each in the settings."""
    for output in step.outputs:
        if all(each.key != output.key for each in graph.outputs.get(node_id, ())):
            name = free_name(output.name, graph.named)
            graph = several_outputs.add(graph, node_id, output.key, notices, name=name, former=former)
        found = next(each for each in graph.outputs[node_id] if each.key == output.key)
        settings[output.name] = known if (known := settings.get(output.name)) in graph.nodes else found.id
    return graph


def _without_lost_outputs(graph: Graph, node: Node, step: TemplateStep, release: Release, notices: list[str]) -> Graph:
    had = {output.key for output in node.template.step.outputs} if node.template else set()
    lost = [each for each in graph.outputs_of(node) if each.key in had - {output.key for output in step.outputs}]
    notices += [f"Version {release.version} has no output {each.name}. Its dataset stays as it is." for each in lost]
    return wiring.delete(graph, [each.id for each in lost]) if lost else graph


def _new_node(graph: Graph, step: TemplateStep) -> Node:
    words = set(re.findall(r"\w+", f"{step.global_code} {step.code}")) if step.language != "sql" else set()
    name = free_name(step.name, {*graph.named, *(word for word in words if word.lower() != step.name.lower())})
    return Node(id=new_id(), name=name, kind=step.language, saved=step.saved, write=step.write)


def _pin(release: Release, step: TemplateStep, instance: str) -> TemplatePin:
    return TemplatePin(
        id=release.id,
        title=release.title,
        version=release.version,
        step=step,
        parameters=rendering.used_by(step, release.content.parameters),
        instance=instance,
        step_names=tuple(other.name for other in release.content.steps),
    )


def _pinned(
    node: Node, release: Release, step: TemplateStep, instance: str, settings: Mapping[str, Setting | None]
) -> Node:
    blank = node.but(template=_pin(release, step, instance), kind=step.language, inputs=(), values={})
    # The switch follows the template when that changes it, and is otherwise the user's.
    if step.reads_outside != bool(node.template and node.template.step.reads_outside):
        blank = blank.but(reads_outside=step.reads_outside)
    # Another version may have another alias for the same input.
    had = {slot.source: slot.alias for slot in node.template.step.inputs} if node.template else {}
    aliases = {had[slot.source]: slot.alias for slot in step.inputs if slot.source in had}
    blank = blank.but(tests=renamed(node.tests, "inputs", aliases))
    pinned, rows = instances.with_settings(blank, settings), {edge.source: edge.rows for edge in node.inputs}
    return pinned.with_rows({edge.alias: rows.get(edge.source, edge.rows) for edge in pinned.inputs})


def _adopt_readers(graph: Graph, ids: Sequence[str], former: wiring.FormerInputs) -> Graph:
    for node_id in ids:
        graph = wiring.adopt_readers(graph, graph.nodes[node_id].name, former)
    return graph
