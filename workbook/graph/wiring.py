"""Wiring keeps a node's edges and its code saying the same thing."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from common import dag
from common.errors import Conflict, Refused
from runtime.protocol import InputType
from workbook import code
from workbook.graph.model import Edge, Graph, Node
from workbook.nocode.model import StepList
from workbook.templating import instances
from workbook.testing.model import renamed

# Such a function gives the edges that a node has had lately, newest first.
FormerInputs = Callable[[str], Iterable[Edge]]


def no_former_inputs(node_id: str) -> Iterable[Edge]:
    return ()


def connect(graph: Graph, source_id: str, target_id: str) -> Graph:
    source, target = graph.node(source_id), graph.node(target_id)
    if not target.traits.takes_inputs:
        raise Refused(f"{target.name} has no code, so it takes no inputs.")
    if problem := graph.why_unreadable(source):
        raise Refused(problem)
    if source_id in graph.parents[target_id]:
        return graph
    if target.template:
        return instances.connect(graph, source_id, target)
    if any(edge.alias == source.name for edge in target.inputs):
        raise Conflict(f"{target.name} already has an input named {source.name}.")
    function = code.intended(target.kind, target.code, target.name, target.aliases, [*target.aliases, source.name])
    if target.traits.has_steps:
        target = target.but(recipe=target.recipe.with_input(source.name))
    else:
        target = target.but(code=code.add_input(target.kind, target.code, function, source.name))
    edge = Edge(source=source_id, alias=source.name, typed=source.name in target.recipe.inputs)
    return graph.put(_running(target.but(inputs=(*target.inputs, edge)), function))


def disconnect(graph: Graph, source_id: str, target_id: str) -> Graph:
    target = graph.node(target_id)
    if target.traits.is_output:
        raise Refused(f"An output can't be parted from the node that returns it. Delete {target.name} instead.")
    return graph.put(_without_input(target, source_id, keep_if_used=False))


def delete(graph: Graph, ids: list[str]) -> Graph:
    """A parameter that a child still uses is kept, so that a new node of that name takes the old one's place."""
    ids = graph.with_outputs(ids)
    for node_id in ids:
        graph = graph.put(*(_without_input(child, node_id, keep_if_used=True) for child in graph.readers_of(node_id)))
    return graph.without(node_id for node_id in ids if node_id in graph.nodes)


def set_input_type(graph: Graph, target_id: str, alias: str, type: InputType) -> Graph:
    target = graph.node(target_id)
    if target.template:
        raise Refused(f"The template of {target.name} sets the types of its inputs.")
    if not target.traits.is_function:
        raise Refused("Only a Python or R node chooses the type of its inputs.")
    global_code = graph.global_code(target.kind)
    text = code.set_input_type(target.kind, target.code, function_of(target), alias, type, global_code)
    inputs = tuple(edge.model_copy(update={"type": type}) if edge.alias == alias else edge for edge in target.inputs)
    return graph.put(target.but(code=text, inputs=inputs))


def set_steps(
    graph: Graph, node_id: str, step_list: StepList, notices: list[str], former: FormerInputs = no_former_inputs
) -> Graph:
    node = graph.node(node_id)
    require_steps(node)
    return follow_code(graph.put(node.but(recipe=step_list)), node_id, notices, former)


def require_steps(node: Node) -> None:
    if not node.traits.has_steps:
        raise Refused(f"{node.name} is not a no-code node, so it has no steps.")


def follow_code(graph: Graph, node_id: str, notices: list[str], former: FormerInputs = no_former_inputs) -> Graph:
    """Makes the node's edges those that its code names. Code that can't be read leaves them alone."""
    node = graph.node(node_id)
    names = _references(graph, node)
    if names is None or node.template:
        return graph
    fold = str.lower if node.traits.ignores_case else str
    annotated = {fold(name): type for name, type in names.items()}
    keeps_drawn = node.traits.is_query
    edges = [edge for edge in node.inputs if fold(edge.alias) in annotated or (keeps_drawn and not edge.typed)]
    bound = {fold(edge.alias) for edge in edges}
    for name in names:
        if fold(name) not in bound and (parent := node_called(graph, name, any_case=node.traits.ignores_case)):
            if parent is node or parent.id in dag.reachable(graph.children, [node.id]):
                notices.append(f"{node.name} can't read {parent.name}: that would make a cycle.")
            elif problem := graph.why_unreadable(parent):
                notices.append(problem)
            else:
                edge = Edge(source=parent.id, alias=parent.name, typed=keeps_drawn)
                # A typo takes an edge away for a moment, and must not cost it its type or its choice of rows.
                # Nor must a new parent that takes a deleted one's name.
                was = next((old for old in former(node_id) if old.source == parent.id or old.alias == edge.alias), edge)
                edges.append(edge.model_copy(update={"type": edge.type if keeps_drawn else was.type, "rows": was.rows}))
    typed = (edge.model_copy(update={"type": annotated.get(fold(edge.alias)) or edge.type}) for edge in edges)
    return graph.put(node.but(inputs=tuple(typed)))


def adopt_readers(graph: Graph, name: str, former: FormerInputs) -> Graph:
    """Connects the nodes whose code already asks for a name that now exists."""
    parent = graph.named[name]
    for node in list(graph.nodes.values()):
        may_ask = name in node.code or name in node.recipe.inputs
        if may_ask and node is not parent and all(edge.alias != name for edge in node.inputs):
            followed = follow_code(graph, node.id, [], former).nodes[node.id]
            if asked := [edge for edge in followed.inputs if edge.alias == name]:
                # The reader's other edges stay, unless the name is what another of its functions was waiting for.
                stays = function_of(followed) == function_of(node)
                graph = graph.put(node.but(inputs=(*node.inputs, *asked)) if stays else followed)
    return graph


def rename(graph: Graph, node_id: str, name: str, notices: list[str], former: FormerInputs = no_former_inputs) -> Graph:
    node = graph.node(node_id)
    if name == node.name:
        return graph
    check_name(graph, name)
    changed = [with_name(node, name)]
    for child in graph.readers_of(node_id):
        try:
            changed.append(with_alias(child, node_id, name))
        except code.CannotRewrite as reason:
            notices.append(f"{child.name} still reads it under its old name: {reason}")
    return adopt_readers(graph.put(*changed), name, former)


def check_name(graph: Graph, name: str) -> None:
    if problem := code.check_name(name):
        raise Refused(problem)
    if name in graph.named:
        raise Conflict(f"This workbook already has a node named {name}.")


def function_of(node: Node) -> str:
    return code.running(node.kind, node.code, node.name, node.aliases)


def with_name(node: Node, name: str) -> Node:
    if node.traits.is_output:
        return node.but(name=name, returned_as=None if name == node.key else node.key)
    function = function_of(node)
    with suppress(code.CannotRewrite):
        if node.traits.has_code and function == node.name:
            return node.but(name=name, code=code.rename_self(node.kind, node.code, function, name))
    # A function that keeps its old name may still be found by its parameters.
    return _running(node.but(name=name), function)


def with_inputs(node: Node, inputs: tuple[Edge, ...]) -> Node:
    """Replaces the node's edges without consulting its code, and keeps the same function running."""
    return _running(node.but(inputs=inputs), function_of(node))


def with_alias(child: Node, source_id: str, alias: str) -> Node:
    if child.template or child.traits.is_output:
        return child
    edge = next(edge for edge in child.inputs if edge.source == source_id)
    if any(other.alias == alias for other in child.inputs if other is not edge):
        raise code.CannotRewrite(f"it has another input named {alias}.")
    inputs = tuple(other.model_copy(update={"alias": alias}) if other is edge else other for other in child.inputs)
    child = child.but(tests=renamed(child.tests, "inputs", {edge.alias: alias}))
    if child.traits.has_steps:
        return child.but(recipe=child.recipe.with_aliases({edge.alias: alias}), inputs=inputs)
    function = function_of(child)
    text = code.rename_input(child.kind, child.code, function, edge.alias, alias)
    return _named_if_need_be(child.but(code=text, inputs=inputs), function)


def _named_if_need_be(node: Node, function: str) -> Node:
    """Gives `function` the node's name if another function would otherwise run after an edit."""
    defined = [each.function.name for each in code.definitions(node.kind, node.code, node.name)]
    if function not in defined or function_of(node) == function:
        return node
    return node.but(code=code.rename_self(node.kind, node.code, function, node.name))


def _running(node: Node, function: str) -> Node:
    try:
        return _named_if_need_be(node, function)
    except code.CannotRewrite as reason:
        raise Refused(
            f"{node.name} would run {function_of(node)}() in place of {function}(), which can't take its name. {reason}"
        ) from None


def _references(graph: Graph, node: Node) -> dict[str, str | None] | None:
    if node.traits.has_steps:
        return dict.fromkeys(node.recipe.inputs)
    if not node.traits.has_code:
        return None
    below = {graph.nodes[key].name for key in (node.id, *dag.reachable(graph.children, [node.id]))}
    offered = {
        *node.aliases,
        *(name for name in graph.named.keys() - below if graph.named[name].id not in graph.outputs),
    }
    function = code.intended(node.kind, node.code, node.name, node.aliases, offered)
    return code.references(node.kind, node.code, function, graph.global_code(node.kind))


def _without_input(node: Node, source_id: str, *, keep_if_used: bool) -> Node:
    text, aliases = node.code, [edge.alias for edge in node.inputs if edge.source == source_id]
    function = function_of(node)
    node = node.but(inputs=tuple(edge for edge in node.inputs if edge.source != source_id))
    if node.traits.has_steps:
        return node if keep_if_used else node.but(recipe=node.recipe.with_aliases(dict.fromkeys(aliases, "")))
    for alias in aliases:
        shorter = code.remove_input(node.kind, text, function, alias)
        if not (keep_if_used and re.search(rf"\b{re.escape(alias)}\b", shorter)):
            text = shorter
    return _running(node.but(code=text), function)


def node_called(graph: Graph, name: str, *, any_case: bool) -> Node | None:
    if name in graph.named or not any_case:
        return graph.named.get(name)
    similar = [node for node in graph.nodes.values() if node.name.lower() == name.lower()]
    return similar[0] if len(similar) == 1 else None
