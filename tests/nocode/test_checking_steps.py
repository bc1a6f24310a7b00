import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp

from tests.support.nocode import compute, functions, join, order, pairs, select, step, step_list, where
from workbook.code import references, rename_input
from workbook.code.sql_syntax import parse
from workbook.nocode import checks, text
from workbook.nocode.columns import Shape
from workbook.nocode.compiler import compile_steps


def shape(is_old=False, **types):
    return Shape([{"name": name, "type": type} for name, type in types.items()], is_old)


INPUTS = {
    "sales": shape(id="int", shop="string", amount="double", day="date", tags="map<string,int>"),
    "shops": shape(id="bigint", shop="string", city="string"),
    "old": shape(is_old=True, id="int"),
    "exact": shape(at="timestamp", single="float", long="bigint", fine="decimal(38,30)"),
    "unrun": Shape(),
}


def problems(made):
    checked, _ = checks.check(made, INPUTS)
    return [(int(each.id), problem.severity, problem.message) for each in checked for problem in each.problems]


@pytest.mark.parametrize(
    ("made", "severity", "message"),
    [
        (select("amont"), "error", "There is no column called amont. Did you mean amount?"),
        (select("id", "ID"), "unfinished", "id is listed twice."),
        (select(), "unfinished", "Choose a column."),
        (step("drop", columns=INPUTS["sales"].names), "error", "No column would be left."),
        (step("rename", renamings=pairs(("id", "Shop"))), "error", "Two columns would be named Shop."),
        (step("rename", renamings=pairs(("id", ""))), "unfinished", "Name the new column."),
        (step("cast", casts=[{"column": "day", "type": "boolean"}]), "error", "day is date, which can't be cast to"),
        (step("cast", casts=[{"column": "id", "type": "int) --"}]), "unfinished", "is not a type."),
        (step("cast", casts=[{"column": "id", "type": "decimal(2,3)"}]), "unfinished", "A decimal has 1 to 38 digits"),
        (where("amount", ">", "5"), "error", "amount is double, but the value is text."),
        (where("id", "contains", "5", type="number"), "error", "id is int, but the value is text."),
        (where("id", "=", "1 OR 1", type="number"), "unfinished", "“1 OR 1” is not a number."),
        (where("day", "=", "2024-02-30", type="date"), "unfinished", "“2024-02-30” is not a date"),
        (where("id", "between", "1", type="number"), "unfinished", "Enter both ends."),
        (step("filter", conditions=[{"operator": "expression", "expression": "id + 1"}]), "error", "true or false"),
        (step("fill", fills=[{"column": "day", "type": "number", "value": "0"}]), "error", "the value is a number"),
        (compute("id", "1"), "error", "Two columns would be named id."),
        (compute("n", "1", replace=True), "error", "There is no column called n."),
        (compute("n", "amont * 2"), "error", "There is no column called amont. Did you mean amount?"),
        (compute("n", "amount *"), "error", "The expression is unfinished."),
        (compute("n", "amount AS b"), "error", "Leave out the AS"),
        (compute("n", "sum(amount)"), "error", "use an Aggregate or a Window step"),
        (compute("n", "uper(shop)"), "warning", "no function called uper. Did you mean upper?"),
        (compute("n", "1) AS a, (2"), "unfinished", "A ) closes nothing."),
        (compute("n", "1, 2"), "unfinished", "Write one expression."),
        (compute("n", "'a\\'"), "unfinished", "A quote is never closed."),
        (compute("n", "(SELECT 1)"), "unfinished", "can't hold a query"),
        (compute("n", "-- later"), "unfinished", "Enter an expression."),
        (join("", "left", ("id", "id")), "unfinished", "Choose an input."),
        (join("gone", "left", ("id", "id")), "unfinished", "gone is not connected to this node."),
        (join("shops", "left", ("id", "id")), "error", "Two columns would be named shop."),
        (join("shops", "semi", ("id", "city")), "error", "id is int, but city of shops is string."),
        (join("shops", "anti", ("id", "nope")), "error", "shops has no column called nope."),
        (step("union", input="shops", columns=[{"name": "id"}]), "warning", "Left out: shop, amount, day, tags, city."),
        (step("aggregate", measures=functions("shop", "sum")), "error", "shop is string, but sum needs numbers."),
        (step("window", columns=functions("id", "lag")), "unfinished", "Choose the order of the rows."),
        (step("pivot", column="shop", values=["a", "A"]), "unfinished", "Two columns would be named a."),
        (step("sort", order_by=order("tags")), "error", "tags is a map"),
        (step("deduplicate"), "error", "Choose the key columns."),
        (step("limit"), "warning", "Without a Sort before it"),
    ],
)
def test_a_mistake_shows_on_its_step(made, severity, message):
    [(number, found, said)] = problems(
        step_list("sales", step("sort", order_by=order("id")) | {"enabled": False}, made)
    )
    assert (number, found) == (2, severity)
    assert message in said


@pytest.mark.parametrize(
    "expression",
    [
        "sum(amount) OVER (PARTITION BY shop)",
        "CASE WHEN id > 1 THEN 'a;b' ELSE \"c)\" END -- a, b",
        "transform(array(id), x -> x + 1)[0]",
        "tags['a'] + extract(YEAR FROM day)",
        "named_struct('a', id).a",
        "date_add(day, 1) - INTERVAL 2 DAYS",
        "if(amount IS NULL, current_date, to_date(shop, 'yyyy'))",
        "array_max(array(id, 2)) + greatest(id, 1)",
    ],
)
def test_a_right_expression_is_left_alone(expression):
    assert problems(step_list("sales", compute("n", expression))) == []


def test_columns_follow_from_step_to_step():
    made = step_list(
        "sales",
        step("rename", renamings=pairs(("amount", "price"))),
        compute("dear", "price > 5"),
        where("dear", "=", "yes"),
        select("amount"),
    )
    assert [(number, said) for number, _, said in problems(made)] == [
        (3, "dear is boolean, but the value is text."),
        (4, "There is no column called amount."),
    ]


def test_a_blank_step_does_not_fail_the_steps_after_it():
    blank = [select(), step("aggregate"), step("pivot"), step("join"), step("union"), step("compute")]
    assert {severity for _, severity, _ in problems(step_list("sales", *blank, select("id")))} == {"unfinished"}


def test_what_is_not_known_is_not_called_a_mistake():
    assert problems(step_list("unrun", where("any", "=", "1"), compute("n", "other + 1"))) == []
    assert problems(step_list("sales", join("unrun", "left", ("id", "key")), select("its_own"))) == []
    assert problems(step_list("old", select("new"))) == [(1, "warning", "There is no column called new.")]
    # Once a step lists its columns, they are known.
    assert problems(step_list("unrun", select("a"), select("b"))) == [(2, "error", "There is no column called b.")]


def test_the_sql_has_a_cte_for_each_step_and_can_be_worked_on_as_code():
    fill = step("fill", fills=[{"column": "shop", "value": "it's"}])
    made = step_list("sales", fill, select("gone") | {"enabled": False}, join("shops", "left", ("shop", "shop")))
    compiled = compile_steps(made, INPUTS)
    assert compiled.sql == (
        "WITH filled AS (\n  FROM sales\n  |> SET shop = coalesce(shop, 'it\\'s')\n),\n"
        "joined AS (\n  SELECT *\n  FROM filled\n  LEFT JOIN shops USING (shop)\n)\n"
        "SELECT *\nFROM joined\n"
    )
    assert compiled.starts == {"1": 1, "3": 5}
    assert list(references("sql", compiled.sql, "node")) == ["sales", "shops"]
    assert rename_input("sql", compiled.sql, "node", "sales", "orders") == compiled.sql.replace("sales", "orders")


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*"'\"`\\${};\n\r()", "--", "/*", "*/", "select", "a", " "]), min_size=1).map("".join))
def test_any_name_and_value_stay_one_name_and_one_value(typed):
    sql = compile_steps(step_list("sales", where(typed, "=", typed)), INPUTS).sql
    assert "${" not in sql.replace(text.BROKEN_VARIABLE, "")
    condition = parse(sql.replace(text.BROKEN_VARIABLE, "${")).find(exp.Where).this
    assert (type(condition), condition.left.name, condition.right.is_string) == (exp.EQ, typed, True)


@pytest.mark.parametrize(
    ("made", "severity", "message"),
    [
        (step("limit", count="2.5"), "unfinished", "“2.5” is not a whole number"),
        (step("limit", count="3000000000"), "unfinished", "from 0 to 2,147,483,647"),
        (step("limit", count="1; --"), "unfinished", "is not a whole number"),
        (step("cast", casts=[{"column": "long", "type": "decimal(1,5, 2)"}]), "unfinished", "are whole numbers"),
        (where("at", "=", "2024-01-15", type="date"), "error", "a Date is only its midnight"),
        (where("single", "=", "0.1", type="number"), "warning", "Make the value's type Float"),
        (where("long", "=", "16777217", type="float"), "error", "would be rounded to a float"),
        (step("fill", fills=[{"column": "fine", "type": "number", "value": "0"}]), "error", "would round its values"),
        (step("fill", fills=[{"column": "long", "type": "number", "value": "1e99"}]), "error", "would round"),
    ],
)
def test_a_value_that_would_change_is_a_problem(made, severity, message):
    _, found, words = problems(step_list("exact", made))[0]
    assert (found, message in words) == (severity, True), words
