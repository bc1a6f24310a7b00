"""An instance stays true to its template: its code is always what its values render to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from common.errors import Refused
from workbook.graph.model import MAX_TEXT_LENGTH, Edge, Graph, Node
from workbook.templating import literals, rendering
from workbook.templating.definition import Setting, TemplatePin


def pin_of(node: Node) -> TemplatePin:
    if node.template is None:
        raise Refused(f"{node.name} is not made from a template.")
    return node.template


def members(graph: Graph, node: Node) -> list[Node]:
    """Returns the nodes that share this node's parameters, itself among them."""
    pin_of(node)
    return [other for other in graph.in_run_order if _family(other) == _family(node)]


def settle(graph: Graph, before: Graph) -> Graph:
    """Spreads a change to a shared parameter over its nodes, and renders each node that changed."""
    families = defaultdict(list)
    for node in graph.nodes.values():
        if node.template:
            families[_family(node)].append(node)
    graph = graph.put(*(node for family in families.values() if len(family) > 1 for node in _agreed(family, before)))
    return graph.put(*(rendered(node) for node in graph.nodes.values() if before.nodes.get(node.id) != node))


def rendered(node: Node) -> Node:
    """Renders the node's code, and drops any value or edge that a merge left and the template has no place for."""
    if node.template is None:
        return node.but(values={}) if node.values else node
    step, parameters = node.template.step, node.template.parameters
    if node.kind != step.language:
        raise Refused(f"{node.name} is not in the language of its template.")
    edges = {edge.alias: edge.source for edge in node.inputs}
    values = fitting(node.template, node.values)
    text = rendering.render(step, parameters, values, node.name, edges)
    if len(text) > MAX_TEXT_LENGTH:
        raise Refused(f"With these values, the code of {node.name} would pass {MAX_TEXT_LENGTH:,} characters.")
    return node.but(code=text, inputs=_edges(node, edges), values=values)


def fitting(pin: TemplatePin, values: Mapping[str, Setting]) -> dict[str, Setting]:
    known = (parameter for parameter in pin.parameters if parameter.name in values)
    return {p.name: values[p.name] for p in known if not literals.misfit(p, values[p.name], pin.step.language)}


def fill(
    graph: Graph, node_id: str, changes: Mapping[str, Setting | None], former: Callable[[str], Iterable[Edge]]
) -> Graph:
    """Sets parameters in every node that shares them. A dataset's value is a node's id, and None clears a value.

    `former` gives the edges that a node has had lately, newest first.
    """
    family = members(graph, graph.node(node_id))
    for name, value in changes.items():
        if all(name not in settings_of(node) for node in family):
            raise Refused(f"{pin_of(family[0]).title} has no parameter named {name}.")
        for node in family:
            _check(graph, node, name, value)
    return graph.put(*(with_settings(node, changes, former(node.id)) for node in family))


def detach(graph: Graph, node_id: str) -> Graph:
    node = graph.node(node_id)
    pin_of(node)
    return graph.put(rendered(node).but(template=None, values={}))


def connect(graph: Graph, source_id: str, target: Node) -> Graph:
    """Binds the first input that is still free."""
    taken = {edge.alias for edge in target.inputs}
    for slot in pin_of(target).step.inputs:
        if slot.alias not in taken:
            return graph.put(with_settings(target, {slot.source: source_id}))
    raise Refused(f"The template of {target.name} has no free input. Change one in its form, or convert it to code.")


def sources(node: Node) -> dict[str, str | None]:
    """Returns the id of the node that this one reads for each dataset parameter and earlier step."""
    edges = {edge.alias: edge.source for edge in node.inputs}
    return {slot.source: edges.get(slot.alias) for slot in pin_of(node).step.inputs}


def with_settings(node: Node, changes: Mapping[str, Setting | None], former: Iterable[Edge] = ()) -> Node:
    """Applies the changes to the node, ignoring the settings that it does not use."""
    settings = {name: changes.get(name, value) for name, value in settings_of(node).items()}
    slots = pin_of(node).step.inputs
    inputs = _edges(node, {slot.alias: str(settings[slot.source]) for slot in slots if settings[slot.source]}, former)
    tables = {slot.source for slot in slots}
    values = {name: value for name, value in settings.items() if value is not None and name not in tables}
    return node.but(inputs=inputs, values=values)


def settings_of(node: Node) -> dict[str, Setting | None]:
    return {**{p.name: node.values.get(p.name) for p in pin_of(node).parameters}, **sources(node)}


def _edges(node: Node, bound: Mapping[str, str], former: Iterable[Edge] = ()) -> tuple[Edge, ...]:
    """Makes an edge for each alias that is bound to a source. An input keeps the choice of rows that it last had."""
    slots = [slot for slot in pin_of(node).step.inputs if slot.alias in bound]
    known = [*node.inputs, *(() if bound.keys() <= set(node.aliases) else former)]
    rows = {edge.alias: edge.rows for edge in reversed(known)}
    return tuple(Edge(source=bound[s.alias], alias=s.alias, type=s.type, rows=rows.get(s.alias, s.rows)) for s in slots)


def _family(node: Node) -> object:
    return node.template and (node.template.instance, node.template.id, node.template.version)


def _check(graph: Graph, node: Node, name: str, value: Setting | None) -> None:
    pin = pin_of(node)
    if value is not None and name in sources(node):
        graph.node(str(value))
    elif value is not None and (parameter := next((p for p in pin.parameters if p.name == name), None)):
        literals.write(parameter, value, pin.step.language)


def _agreed(family: Sequence[Node], before: Graph) -> list[Node]:
    """Makes shared values agree. A new change wins, then the present value, then that of a node that came back."""
    ranked: dict[str, tuple[int, Setting | None]] = {}
    for node in family:
        old = before.nodes.get(node.id)
        had = settings_of(old) if old and _family(old) == _family(node) else None
        settings = settings_of(node)
        for name in (parameter.name for parameter in pin_of(node).parameters):
            rank = 0 if had is None else 1 if had.get(name) == settings[name] else 2
            if name not in ranked or rank > ranked[name][0]:
                ranked[name] = rank, settings[name]
    return [with_settings(node, {name: value for name, (_, value) in ranked.items()}) for node in family]
