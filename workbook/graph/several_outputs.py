"""A Python or R node with outputs is their maker. Its outputs are added, renamed and mended after a merge here."""

from collections.abc import Iterable

from builds.specs import digest
from common.errors import Conflict, Refused
from workbook import code
from workbook.code import returned
from workbook.graph import layout, wiring
from workbook.graph.clipboard import new_id
from workbook.graph.model import MAX_OUTPUTS, Edge, Graph, Node, free_name


def add(
    graph: Graph,
    maker_id: str,
    key: str,
    notices: list[str],
    *,
    id: str | None = None,
    name: str = "",
    former: wiring.FormerInputs = wiring.no_former_inputs,
) -> Graph:
    """Adds the output that the code returns as `key`. The first one takes over its maker's dataset and readers."""
    maker = graph.node(maker_id)
    if not maker.traits.is_function:
        raise Refused("Only a Python or R node can have several outputs.")
    if problem := code.check_name(key) or code.check_name(name or key):
        raise Refused(problem)
    if id in graph.items or any(each.key == key for each in graph.outputs_of(maker)):
        raise Conflict(f"{maker.name} has that output already.")
    wanted = name or key
    if wanted == maker.name:
        # The name stays with the table, so that readers need not change.
        maker = wiring.with_name(maker, _free(f"make_{wanted}", graph))
        graph = graph.put(maker)
        notices.append(f"An output is named {wanted} now, so its node is {maker.name}.")
    if (name := _free(wanted, graph)) != wanted:
        notices.append(f"Another node is named {wanted}, so the output is named {name}.")
    # Two branches that add the same output thereby add one node, with one dataset.
    usual = digest(maker.id, key)[:12]
    id = id or (new_id() if usual in graph.items else usual)
    output = Node(id=id, name=key, kind="output", inputs=(Edge(source=maker.id, alias=maker.name),), saved=True)
    graph = _handed_over(graph.put(wiring.with_name(output, name)), maker.id, id, notices)
    return wiring.adopt_readers(layout.with_room(graph, maker.id), name, former)


def rename_key(graph: Graph, output_id: str, notices: list[str]) -> Graph:
    """Makes the maker's code return the output under the output's name, where that is safe."""
    output = graph.nodes[output_id]
    if not output.returned_as:
        return graph
    maker = graph.maker(output)
    function, is_taken = wiring.function_of(maker), any(each.key == output.name for each in graph.outputs_of(maker))
    names = returned.names(maker.kind, maker.code, function) or []
    # The user may have changed the code first.
    if output.name in names and output.key not in names and not is_taken:
        return graph.put(output.but(returned_as=None))
    try:
        if maker.template:
            raise code.CannotRewrite("Its code comes from a template.")
        if graph.keeps_history(maker):
            raise code.CannotRewrite("A change to its code would rebuild it from all rows.")
        if is_taken:
            raise code.CannotRewrite(f"It returns another output as “{output.name}”.")
        text = returned.rename(maker.kind, maker.code, function, output.key, output.name, graph.global_code(maker.kind))
    except code.CannotRewrite as reason:
        notices.append(f"{maker.name} still returns it as “{output.key}”. {reason}")
        return graph
    return graph.put(maker.but(code=text), output.but(returned_as=None))


def left_to_heir(graph: Graph, maker_id: str) -> Graph:
    """Whoever still saves or reads the maker means its dataset, and so means the output that took that over."""
    heirs = [each for each in graph.outputs_of(graph.nodes[maker_id]) if each.dataset_of]
    return _handed_over(graph, maker_id, heirs[0].id, []) if len(heirs) == 1 else graph


def as_on(graph: Graph, maker_id: str, side: Graph) -> Graph:
    """Makes a merged node's outputs keep the rules, in favour of one side of the merge."""
    maker = graph.nodes[maker_id]
    outputs = sorted(graph.outputs_of(maker), key=lambda each: (each.id not in side.nodes, not each.dataset_of))
    if maker_id not in side.outputs or not maker.traits.is_function:
        return _without_outputs(graph, maker, side)
    kept: dict[str, Node] = {}
    for output in outputs:
        if twin := kept.get(output.key):
            graph = _readers_moved(graph, output.id, twin.id, []).without([output.id])
        elif len(kept) == MAX_OUTPUTS:
            graph = wiring.delete(graph, [output.id])
        else:
            kept[output.key] = output
    first = next((each for each in kept.values() if each.dataset_of), outputs[0])
    graph = graph.put(*(each.but(dataset_of=None) for each in kept.values() if each is not first))
    return _handed_over(graph, maker_id, first.id, [])


def _without_outputs(graph: Graph, maker: Node, side: Graph) -> Graph:
    """Gives the maker back the dataset and the readers that it has on that side."""
    outputs = graph.outputs_of(maker)
    for output in outputs:
        readers = [key for key in graph.children[output.id] if maker.id in side.parents.get(key, ())]
        graph = _readers_moved(graph, output.id, maker.id, [], readers)
    graph = wiring.delete(graph, [each.id for each in outputs])
    return graph.put(maker.but(saved=maker.saved or any(each.dataset_of for each in outputs)))


def _handed_over(graph: Graph, maker_id: str, output_id: str, notices: list[str]) -> Graph:
    if (maker := graph.nodes[maker_id]).saved:
        graph = graph.put(maker.but(saved=False), graph.nodes[output_id].but(dataset_of=maker_id))
    return _readers_moved(graph, maker_id, output_id, notices)


def _readers_moved(graph: Graph, old: str, new: str, notices: list[str], only: Iterable[str] | None = None) -> Graph:
    for reader in graph.readers_of(old) if only is None else [graph.nodes[key] for key in only]:
        reads_both = new in graph.parents[reader.id]
        edges = (edge.model_copy(update={"source": new}) if edge.source == old else edge for edge in reader.inputs)
        graph = graph.put(reader := reader.but(inputs=tuple(edges)))
        try:
            graph = graph if reads_both else graph.put(wiring.with_alias(reader, new, graph.nodes[new].name))
        except code.CannotRewrite as reason:
            notices.append(f"{reader.name} reads {graph.nodes[new].name} under its old name: {reason}")
    return graph


def _free(name: str, graph: Graph) -> str:
    is_free = len(name) <= code.MAX_NAME_LENGTH and name.lower() not in map(str.lower, graph.named)
    return name if is_free else free_name(name[: code.MAX_NAME_LENGTH - 5], graph.named)
