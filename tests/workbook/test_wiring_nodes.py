import pytest

from common.errors import Conflict, Refused


@pytest.fixture
def book(book):
    book.add("sql", "flights", "SELECT 1 AS id")
    book.add("sql", "planes", "SELECT 2 AS id")
    return book


def test_drawing_and_removing_an_edge_changes_the_parameters(book):
    book.add("python", "late", parents=["flights"])
    book.edit("connect", source="planes", target="late")
    assert book["late"].code == "def late(flights, planes):\n    return flights\n"
    book.edit("disconnect", source="planes", target="late")
    assert (book["late"].code, book.parents("late")) == ("def late(flights):\n    return flights\n", ["flights"])


def test_typed_parameters_set_edges_and_their_types(book):
    book.add("python", "late", parents=["flights"])
    book.type("late", "import pandas as pd\ndef late(planes: pd.DataFrame, unknown):\n    pass\n")
    assert [(edge.source, edge.type) for edge in book["late"].inputs] == [("planes", "pandas")]
    book.type("late", "def late(pla")
    assert book.parents("late") == ["planes"]


def test_an_input_that_a_typo_took_away_comes_back_with_its_type(book):
    book.add("python", "late", parents=["flights"])
    book.edit("set_input_type", id="late", alias="flights", type="pandas")
    code = book["late"].code
    book.type("late", code.replace("(flights)", "(fligh)"))
    book.edit("move", positions={"late": {"x": 1, "y": 1}})
    assert book.parents("late") == []
    book.type("late", code.replace("(flights)", "(flights, planes)"))
    assert [(edge.source, edge.type) for edge in book["late"].inputs] == [("flights", "pandas"), ("planes", "spark")]


def test_a_typed_table_comes_and_goes_but_a_drawn_edge_stays(book):
    book.add("sql", "joined", parents=["flights"])
    book.type("joined", "SELECT * FROM PLANES")
    assert book.parents("joined") == ["flights", "planes"]
    book.type("joined", "SELECT 1")
    assert book.parents("joined") == ["flights"]


def test_a_cycle_is_refused_by_name_and_typed_code_is_still_kept(book):
    book.add("sql", "child", parents=["flights"])
    with pytest.raises(Refused, match=r"cycle: (flights → child → flights|child → flights → child)"):
        book.edit("connect", source="child", target="flights")
    with pytest.raises(Refused, match="cycle"):
        book.edit("connect", source="child", target="child")
    edited = book.type("flights", "SELECT * FROM child")
    assert edited.notices == ["flights can't read child: that would make a cycle."]
    assert (book["flights"].code, book.parents("flights")) == ("SELECT * FROM child", [])


def test_a_rename_rewrites_children_and_keeps_their_formatting(book):
    book.add("python", "py", "def py( flights ):  # flights\n    return flights.select( 'flights' )\n")
    book.add("sql", "q", "select  flights.id -- flights\nfrom flights")
    book.edit("rename", id="flights", name="trips")
    assert book["py"].code == "def py( trips ):  # flights\n    return trips.select( 'flights' )\n"
    assert book["q"].code == "select  trips.id -- flights\nfrom trips"
    assert [edge.alias for edge in book["q"].inputs] == ["trips"]


def test_a_child_that_a_rename_would_change_keeps_the_old_alias(book):
    code = "def py(flights):\n    trips = 1\n    return flights.limit(trips)\n"
    book.add("python", "py", code)
    assert "py still reads it under its old name" in book.edit("rename", id="flights", name="trips").notices[0]
    book.type("py", code + "# more\n")
    assert [(edge.source, edge.alias) for edge in book["py"].inputs] == [("flights", "flights")]


@pytest.mark.parametrize(("name", "error"), [("planes", Conflict), ("two words", Refused), ("class", Refused)])
def test_a_bad_name_is_refused(book, name, error):
    with pytest.raises(error):
        book.edit("rename", id="flights", name=name)


def test_a_new_node_takes_the_place_of_a_deleted_one(book):
    book.add("python", "py", "def py(flights, planes):\n    return flights\n")
    book.edit("delete", ids=["flights", "planes"])
    assert (book["py"].code, book.parents("py")) == ("def py(flights):\n    return flights\n", [])
    book.edit("add_node", id="other", kind="sql", name="flights")
    assert book.parents("py") == ["other"]


def test_pasted_nodes_read_each_other_under_new_names(book):
    book.add("python", "py", parents=["flights", "planes"])
    book.save("py")
    book.edit("paste", nodes=[book["flights"].model_dump(), book["py"].model_dump()])
    named = book.opened().graph.named
    assert named["py_1"].code.startswith("def py_1(flights_1, planes):")
    assert [edge.source for edge in named["py_1"].inputs] == [named["flights_1"].id, "planes"]
    assert not named["py_1"].saved


def test_text_past_the_limit_is_refused_even_when_a_merge_makes_it(book):
    base = "SELECT 1\nAS id\n"
    book.type("flights", "--" + "a" * 300_000 + "\n" + base, book["flights"].code)
    with pytest.raises(Refused, match="at most 500,000"):
        book.type("flights", base + "--" + "b" * 300_000, base)
