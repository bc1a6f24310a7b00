"""A node with a helper, and no function of its own name. Its edges and every edit follow the function that runs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.errors import Refused
from workbook import assistance
from workbook.code import references
from workbook.graph import wiring
from workbook.graph.model import Graph, Node
from workbook.templating import drafting, rendering


def source(language, **functions):
    """Each function is its parameters and its value."""
    form = "def {}({}):\n    return {}\n" if language == "python" else "{} <- function({}) {{\n    {}\n}}\n"
    return "".join(form.format(name, *parts) for name, parts in functions.items())


@pytest.fixture(params=["python", "r"])
def language(request):
    return request.param


@pytest.fixture
def book(book):
    book.add("sql", "flights", "SELECT 1 AS id")
    book.add("sql", "planes", "SELECT 2 AS id")
    return book


@pytest.mark.parametrize(
    ("helper", "main", "parents"),
    [
        (("x", "x"), "flights", ["flights"]),
        (("", "1"), "flights", ["flights"]),
        (("n=1", "n"), "flights, limit=5", ["flights"]),
        (("planes", "planes"), "flights", ["flights"]),
        (("flights", "flights"), "flights, planes", ["flights", "planes"]),
        (("flights, n", "flights + n"), "flights", ["flights"]),
        (("planes, n", "planes + n"), "", []),
    ],
)
def test_the_edges_are_those_of_the_function_that_takes_the_inputs(book, language, helper, main, parents):
    book.add(language, "late", source(language, helper=helper, main=(main, "helper(1)")))
    assert book.parents("late") == parents
    book.type("late", book["late"].code + "# More.\n")
    assert (book.parents("late"), wiring.function_of(book["late"])) == (parents, "main")
    assert assistance.problems_in(book.opened(), "late", book["late"].code) == []


def test_a_function_that_runs_is_not_displaced_by_one_that_is_typed_or_by_a_new_node(book, language):
    book.add(language, "late", source(language, main=("flights", "flights")))
    others = source(language, check=("", "main(1)"), unused=("flights, planes, trips", "trips"))
    book.type("late", book["late"].code + others.replace("main(1)", "1"))
    book.add("sql", "trips", "SELECT 3 AS id")
    assert book.parents("late") == ["flights"]
    book.type("late", source(language, main=("flights", "flights"), check=("", "main(1)")))
    assert book.parents("late") == ["flights"]


def test_a_node_that_the_function_waits_for_is_connected_when_it_comes(book, language):
    book.add(language, "late", source(language, helper=("x", "x"), main=("trips", "helper(trips)")))
    book.add("sql", "trips", "SELECT 3 AS id")
    assert book.parents("late") == ["trips"]


def test_the_last_definition_counts(book, language):
    first = source(language, helper=("x", "x"), main=("planes", "1"))
    book.add(language, "late", first + source(language, main=("flights", "helper(flights)")))
    assert book.parents("late") == ["flights"]


def test_edits_of_the_graph_rewrite_the_function_that_runs(book, language):
    def code(parameters, name="main"):
        return source(language, helper=("x", "x"), **{name: (parameters, "helper(1)")})

    book.add(language, "late", code("flights"), parents=["flights"])
    book.edit("connect", source="planes", target="late")
    assert book["late"].code == code("flights, planes")
    book.edit("rename", id="flights", name="trips")
    book.edit("rename", id="late", name="delayed")
    book.edit("disconnect", source="planes", target="late")
    assert (book["late"].code, book.parents("late")) == (code("trips"), ["flights"])
    # The helper would now fit as well, and it comes first.
    book.edit("rename", id="flights", name="x")
    assert (book["late"].code, book.parents("late")) == (code("x", "delayed"), ["flights"])


@pytest.mark.parametrize(
    "edit", [{"op": "disconnect", "source": "flights", "target": "late"}, {"op": "delete", "ids": ["flights"]}]
)
def test_losing_an_input_does_not_hand_the_node_to_its_helper(book, language, edit):
    book.add(language, "late", source(language, helper=("", "1"), main=("flights", "helper()")))
    book.edit(**edit)
    assert book["late"].code == source(language, helper=("", "1"), late=("", "helper()"))


@pytest.mark.parametrize("main", ["main", "late"])
def test_a_node_does_not_take_the_name_of_its_helper(book, language, main):
    book.add(language, "late", source(language, helper=("flights, n", "n"), **{main: ("flights", "helper(1, 2)")}))
    with pytest.raises(Refused, match=rf"would run helper\(\) in place of {main}\(\)"):
        book.edit("rename", id="late", name="helper")


def test_a_helper_that_runs_is_pointed_out(book, language):
    book.add(language, "late", source(language, helper=("flights", "flights"), main=("flights", "helper(flights)")))
    [problem] = assistance.problems_in(book.opened(), "late", book["late"].code)
    assert (problem.line, problem.message) == (
        1,
        "This node runs helper(). To run main() instead, rename that to late.",
    )


def test_annotations_of_the_function_that_runs_set_the_types(book):
    code = "def helper(x: pd.DataFrame): pass\n@decorated\ndef main(flights: pd.DataFrame): helper(flights)\n"
    book.add("python", "late", code)
    assert [edge.type for edge in book["late"].inputs] == ["pandas"]
    book.edit("set_input_type", id="late", alias="flights", type="spark")
    assert book["late"].code == code.replace("flights: pd.DataFrame", "flights")


def test_a_template_is_made_of_the_function_that_runs(book, language):
    book.add(language, "late", source(language, helper=("x", "x"), main=("flights", "helper(flights)")))
    content = drafting.draft(book.opened().graph, ["late"])
    rendering.check(content)
    assert content.steps[0].code == source(language, helper=("x", "x"), late=("flights", "helper(flights)"))


PARENTS = st.sampled_from(["a", "b", "c"])
FUNCTIONS = st.tuples(
    st.sampled_from(["f", "g", "h"]),
    st.lists(st.sampled_from(["a", "b", "c", "x"]), unique=True, max_size=3).map(", ".join),
    st.sampled_from(["1", "f()", "g()", "x"]),
)
CHANGES = st.one_of(
    st.tuples(st.sampled_from([wiring.connect, wiring.disconnect]), PARENTS, st.just("node")),
    st.tuples(st.just(lambda *given: wiring.rename(*given, [])), PARENTS, st.sampled_from(["x", "y"])),
    st.tuples(st.just(lambda *given: wiring.rename(*given, [])), st.just("node"), st.sampled_from(["f", "z"])),
)


@given(st.sampled_from(["python", "r"]), st.lists(FUNCTIONS, min_size=2, max_size=4), st.lists(CHANGES, max_size=4))
def test_whatever_the_code_and_the_edits_each_edge_is_a_parameter_of_what_runs(language, functions, changes):
    text = "".join(source(language, **{name: parts}) for name, *parts in functions)
    parents = [Node(id=name, name=name, kind="sql") for name in "abc"]
    graph = wiring.follow_code(Graph([*parents, Node(id="node", name="node", kind=language, code=text)]), "node", [])
    for change, *arguments in [(lambda graph: graph,), *changes]:
        try:
            graph = change(graph, *arguments)
        except Refused:
            continue
        node = graph.nodes["node"]
        parameters = references(language, node.code, wiring.function_of(node))
        assert set(node.aliases) <= parameters.keys()
        read = {*node.aliases, *(graph.nodes[parent].name for parent in graph.parents["node"])}
        assert parameters.keys() & graph.named.keys() <= read
