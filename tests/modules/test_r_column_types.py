"""The type that R's code gives a column, whatever the day's values. These need R, but no Spark."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.modules.r_alone import r_session

PRICE = pa.decimal128(10, 2)
LONG, INT, DOUBLE, LOCAL = pa.int64(), pa.int32(), pa.float64(), pa.timestamp("us")
HELPERS = "library(dplyr)\nhalf <- function(x) x / 2\nfilled <- function(x, other) ifelse(is.na(x), other, x)"


def day(numbers):
    return pa.table(
        {
            "g": ["a"] * len(numbers),
            "n": numbers,
            "k": pa.array([number % 1000 for number in numbers], INT),
            "v": list(map(float, numbers)),
            "price": pa.array([Decimal(number % 1000) / 10 for number in numbers], PRICE),
            "at": pa.array([dt.datetime(2024, 1, 1)] * len(numbers), LOCAL),
        }
    )


# On the first, every mean and half is whole, and is one of the values.
DAYS = [day([0, 0]), day([20, 40, 60]), day([1, 2, 3_000_000_000]), day([2**60 + 1, 3])]


@pytest.fixture(scope="module")
def run():
    with r_session() as run:
        yield run


@pytest.mark.parametrize(
    ("body", "column", "kind"),
    [
        ("t$copy <- t$n\nt", "copy", LONG),
        ("t[['copy']] <- t[, 'n']\nt[t$v >= 0, ]", "copy", LONG),
        ("ids <- rev(t$n)\ndata.frame(ids)", "ids", LONG),
        ("return(transform(t, copy = n))", "copy", LONG),
        ("within(t, copy <- n)", "copy", LONG),
        ("t %>% rename(key = n)", "key", LONG),
        ("t %>% mutate(copy = filled(n, k))", "copy", LONG),
        ("t %>% group_by(g) %>% summarise(total = sum(n))", "total", LONG),
        ("t$copy <- numeric(nrow(t))\nfor (i in seq_len(nrow(t))) t$copy[i] <- t$n[i]\nt", "copy", LONG),
        ("d <- data.table::as.data.table(t)\nlibrary(data.table)\nd[, copy := n]\nd", "copy", LONG),
        ("merge(t, t, by = 'g')", "n.y", LONG),
        ("names(t)[2] <- 'key'\nt['key']", "key", None),
        ("t$copy <- t$price\nt", "copy", PRICE),
        ("t$copy <- t$at\nt", "copy", LOCAL),
        ("t$k <- t$k + 1\nt", "k", INT),
        ("t$price <- round(t$price * 1.1, 2)\nt", "price", PRICE),
        ("print(summarise(t, n = mean(n)))\nmeans <- summarise(t, n = mean(n))\nt[t$n >= means$n, ]", "n", LONG),
        ("aggregate(n ~ g, t, sum)", "n", LONG),
        ("aggregate(n ~ g, t, mean)", "n", DOUBLE),
        ("t %>% group_by(g) %>% summarise(n = mean(n))", "n", DOUBLE),
        ("t %>% group_by(g) %>% summarise(across(c(n, k), ~ mean(.x, na.rm = TRUE)))", "k", DOUBLE),
        ("t %>% mutate(across(starts_with('k'), log1p))", "n", LONG),
        ("t$n <- half(t$n)\nt", "n", DOUBLE),
        ("t$k[t$k == 1] <- mean(t$k)\nt", "k", DOUBLE),
        ("t$k <- round(t$k * 0.5, 1)\nt", "k", DOUBLE),
        ("t$k <- ave(t$k, t$g)\nt", "k", DOUBLE),
        ("t$top <- ave(t$n, t$g, FUN = max)\nt", "top", LONG),
        ("t$n <- t$n * 0.5\nt", "n", DOUBLE),
        ("t$k <- t$k * t$v\nt", "k", DOUBLE),
        ("t$price <- t$price * 3\nt", "price", DOUBLE),
        ("t$copy <- t$v\nt", "copy", DOUBLE),
        ("t$flag <- ifelse(t$n > 1, 1, 0)\nt", "flag", DOUBLE),
        ("t$number <- as.numeric(t$n)\nt", "number", DOUBLE),
    ],
)
def test_the_code_decides_the_type(run, body, column, kind):
    days = DAYS if kind else [each.drop_columns(["v", "price", "k"]) for each in DAYS]
    assert [run(body, HELPERS, t=each)[column].type for each in days] == [kind or LONG] * len(DAYS)


def test_a_copy_has_the_values_too(run):
    found = run(
        "transform(t, copy = n, code = paste0('K', n))", t=pa.table({"n": [100_000, 3_000_000_000, 9 * 10**15]})
    )
    assert found["copy"] == found["n"]
    assert found["code"].to_pylist() == ["K100000", "K3000000000", "K9000000000000000"]


def test_two_inputs_keep_the_digits_that_a_double_lacks(run):
    thirds = [
        pa.table({"share": pa.array([Decimal(n) / 3 // Decimal("1e-18") / 10**18], pa.decimal128(38, 18))})
        for n in (1, 2)
    ]
    assert run("rbind(a, b)", a=thirds[0], b=thirds[1]) == pa.concat_tables(thirds)


def test_the_last_moment_of_a_day_stays_in_it(run):
    found = run("data.frame(day = as.Date(t$at))", t=pa.table({"at": [dt.datetime.max]}))
    assert found.to_pydict() == {"day": [dt.date.max]}


YEARS = pa.table({"year": pa.array([2019, 2020, 2020], INT), "month": [1, 2, 2], "v": [3.0, None, 4.0]})


@pytest.mark.parametrize(
    "body",
    [
        "t[t$v > 2, ]",
        "d <- t[t$v > 2, ]\nd[!is.na(d$v), ]",
        "dplyr::filter(t[t$v > 3, ], v > 0)",
        "t[c(3, 3, 1), ][2:3, ]",
        "rbind(t[2:3, ], t[2:3, ])",
        "t[match(c(2020, 1, 2), t$year), ]",
        "do.call(rbind, split(t, t$year))",
        "d <- t[1:2, ]\nrownames(d) <- d$year\nd",
        "names(t)[1] <- 'year'\nt[t$v > 2, ]",
    ],
)
def test_row_numbers_make_no_column(run, body):
    assert run(body, t=YEARS).column_names == YEARS.column_names


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        ("data.frame(n = tapply(t$v, t$year, length))", ["2019", "2020"]),
        ("data.frame(n = tapply(t$v, t$month, length))", ["1", "2"]),
        ("d <- t[1:2, ]\nrownames(d) <- d$year\nd['v']", ["2019", "2020"]),
        ("data.frame(v = 1:2, row.names = unique(t$year))", ["2019", "2020"]),
    ],
)
def test_keys_in_the_row_names_are_kept(run, body, keys):
    assert run(body, t=YEARS)["row_name"].to_pylist() == keys
