"""A template's first draft is made from nodes of a workbook."""

import re
from collections.abc import Collection
from contextlib import suppress

from pydantic import ValidationError

from common.errors import Refused
from common.validation import explain
from workbook import code
from workbook.graph import wiring
from workbook.graph.model import Graph, Node, free_name
from workbook.templating import instances, rendering
from workbook.templating.definition import TemplateContent, TemplateInput, TemplateParameter, TemplateStep
from workbook.templating.placeholders import PLACEHOLDER


def draft(graph: Graph, ids: Collection[str]) -> TemplateContent:
    """What the nodes read from outside becomes dataset parameters. Nodes from templates bring their parameters."""
    chosen = {graph.maker(graph.node(node_id)).id for node_id in ids}
    nodes = [node for node in graph.in_run_order if node.id in chosen and node.traits.has_code]
    if not nodes:
        raise Refused("A template is made from Python, SQL or R nodes.")
    inside = set(graph.with_outputs(node.id for node in nodes))
    outside = dict.fromkeys(edge.source for node in nodes for edge in node.inputs if edge.source not in inside)
    try:
        parameters = {
            name: TemplateParameter(name=name, type="dataset") for name in (graph.nodes[key].name for key in outside)
        }
        steps = tuple(_step(graph, node, parameters) for node in nodes)
        tables = {graph.nodes[key].name for key in (*inside, *outside) if key not in graph.outputs}
        listed = tuple(p if p.source in tables else p.model_copy(update={"source": None}) for p in parameters.values())
        return TemplateContent(description=nodes[-1].description, parameters=listed, steps=steps)
    except ValidationError as error:
        raise Refused(f"These nodes can't be a template. {explain(error.errors())}") from None


def _step(graph: Graph, node: Node, parameters: dict[str, TemplateParameter]) -> TemplateStep:
    inputs = [
        TemplateInput(alias=e.alias, source=graph.nodes[e.source].name, type=e.type, rows=e.rows) for e in node.inputs
    ]
    text, global_code = node.code, graph.global_code(node.kind)
    if pin := node.template:
        if len(inputs) < len(pin.step.inputs):
            raise Refused(f"Connect the inputs of {node.name} first.")
        names = _take_parameters(graph, node, parameters)

        def renamed(match: re.Match[str]) -> str:
            return "{{{" + names[match[1]] + "}}}" if match[1] in names else match[0]

        text, global_code = PLACEHOLDER.sub(renamed, rendering.with_name(pin.step, node.name)), pin.step.global_code
    elif node.traits.is_function:
        function = wiring.function_of(node)
        if code.references(node.kind, text, function) is None:
            raise Refused(f"{node.name} defines no function.")
        # A template's function has the name of its node. If the rename fails here, saving the template says so.
        with suppress(code.CannotRewrite):
            text = code.rename_self(node.kind, text, function, node.name)
    fields = {"code": text, "global_code": global_code, "inputs": inputs, "saved": node.saved, "write": node.write}
    fields["reads_outside"] = node.reads_outside
    outputs = [{"name": each.name, "key": each.key} for each in graph.outputs_of(node)]
    return TemplateStep.model_validate({"name": node.name, "language": node.kind, "outputs": outputs, **fields})


def _take_parameters(graph: Graph, node: Node, parameters: dict[str, TemplateParameter]) -> dict[str, str]:
    """Adds the node's parameters and returns their new names. Two that are alike, also in value, become one."""
    sources = {name: graph.nodes[key].name for name, key in instances.sources(node).items() if key}
    names = {}
    for old in instances.pin_of(node).parameters:
        if old.type != "dataset":
            new = old.model_copy(update={"default": node.values.get(old.name), "source": sources.get(old.source or "")})
            if parameters.get(new.name) != new:
                new = new.model_copy(update={"name": free_name(new.name, [*parameters, *graph.named])})
            parameters[new.name], names[old.name] = new, new.name
    return names
