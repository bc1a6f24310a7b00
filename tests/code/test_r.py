import pytest

from workbook import code
from workbook.code import CannotRewrite


def test_references():
    source = "library(x)\n# node <- function(no)\nhelper <- function(h) { node <- function(inner) 1 }\n"
    assert code.references("r", source, "node") == {"h": None}
    assert list(code.references("r", source + "node <- function(a, `_b` = c(1, 2), ...) {", "node")) == ["a", "_b"]
    assert code.references("r", "node <- function(a b) {}", "node") is None


def test_parameters_are_added_and_removed():
    start = code.starter("r", "node", ["a"])
    assert start == "node <- function(a) {\n    a\n}\n"
    added = code.add_input("r", start, "node", "next")
    assert added == start.replace("(a)", "(a, `next`)")
    assert code.remove_input("r", added, "node", "next") == start


@pytest.mark.parametrize(
    "template",
    [
        "node <- function(§) {\n  § = §$old %>% f(old = §, old.x, 'the old') # old\n  old::old(§)\n}\nold <- 1",
        "node <- function(§)\n  § %>%\n  head(nrow(§))\nold <- 1",
    ],
)
def test_rename_input(template):
    assert code.rename_input("r", template.replace("§", "old"), "node", "old", "new") == template.replace("§", "new")


@pytest.mark.parametrize("body", ["new <- old", "lapply(old, function(old) old)", "glue('{nrow(old)}')", "f(old"])
def test_a_doubtful_rename_is_refused(body):
    with pytest.raises(CannotRewrite):
        code.rename_input("r", f"node <- function(old) {{ {body} }}", "node", "old", "new")


@pytest.mark.parametrize(
    "body",
    [
        "summarise(old, total = sum(old))",
        "old |> dplyr::filter(old > 1)",
        "old %>% group_by(old)",
        "subset(old, old > 100)",
        "lm(log(old) ~ ads, data = old)",
        "lm(ads ~ x + old, old)",
        "ggplot(old, aes(old))",
        "old[, sum(old)]",
    ],
)
def test_a_name_that_may_be_a_column_is_not_renamed(body):
    with pytest.raises(CannotRewrite, match="may also mean a column"):
        code.rename_input("r", f"node <- function(old) {{ {body} }}", "node", "old", "new")


def test_the_table_that_a_verb_or_a_model_takes_is_renamed():
    body = "mutate(filter(§, x > 1), n = nrow(§), m = max(§$x)); lm(y ~ x, data = §); §[§$x > 1, ]; left_join(a, §)"
    old, new = (f"node <- function(§) {{ {body} }}".replace("§", name) for name in ("old", "new"))
    assert code.rename_input("r", old, "node", "old", "new") == new


def test_rename_self():
    template = "§ <- function(a) {\n  old <- §(a)\n  old\n}"
    assert code.rename_self("r", template.replace("§", "old"), "old", "new") == template.replace("§", "new")
    with pytest.raises(CannotRewrite):
        code.rename_self("r", "old <- function(a) lapply(a, old)", "old", "new")


def test_commands():
    assert code.mentioned_names("r", "head(flights$x, n = k)") == {"flights", "k"}
    assert code.command_to_node("r", "x <- 'a\nb'\nx", "n", []) == "n <- function() {\n    x <- 'a\nb'\n    x\n}\n"
