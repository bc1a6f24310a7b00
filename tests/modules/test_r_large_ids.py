"""The same R code on a day with small ids and on one with ids above 2^53. These need R, but no Spark."""

from decimal import Decimal

import pyarrow as pa
import pytest

from runtime.nodes.sources import NodeError
from runtime.r.session import RError
from tests.modules.r_alone import r_session

SMALL, LARGE = 100_000, 1234567890123456789
ERRORS = (RError, NodeError)


def day(first):
    """Neighbours, which as doubles would be one number, beside small ids."""
    a, b, c = first, first + 1, first + 2
    return {
        "t": pa.table({"id": [b, None, a, 7, b], "alt": [1, c, 2, 3, 4], "v": [1.0, 2.0, 3.0, 4.0, 5.0]}),
        "u": pa.table({"id": [a, c, b], "name": ["a", "c", "b"], "text": [str(a), str(c), str(b)]}),
        "few": pa.table({"id": pa.array([7], pa.int32())}),
    }


def cases(a):
    b, c = a + 1, a + 2
    ids, filled, names = [b, None, a, 7, b], [b, c, a, 7, b], ["b", None, "a", None, "b"]
    texts = list(map(str, filled))
    return {
        "t$id": ids,
        "ifelse(is.na(t$id), t$alt, t$id)": filled,
        "dplyr::if_else(is.na(t$id), 0, t$id)": [b, 0, a, 7, b],
        "dplyr::case_when(is.na(t$id) ~ t$alt, t$v > 4 ~ 0, TRUE ~ t$id)": [b, c, a, 7, 0],
        "dplyr::coalesce(t$id, t$alt)": filled,
        "dplyr::lag(t$id)": [None, *ids[:-1]],
        "sapply(t$id, function(id) id)": ids,
        "sapply(seq_len(nrow(t)), function(i) t$id[i])": ids,
        "sapply(u$id, function(id) id + 1)": [b, c + 1, c],
        "vapply(u$id, as.character, '')": [str(a), str(c), str(b)],
        "{ out <- c(); for (id in u$id) out <- c(out, paste0('K', id - 1)); out }": [f"K{a - 1}", f"K{b}", f"K{a}"],
        "{ t$id[2] <- t$alt[2]; t$id }": filled,
        "c(0, u$id)": [0, a, c, b],
        "base::substring(dplyr::case_when(t$v > 9 ~ 0, TRUE ~ t$alt), 1)": ["1", str(c), "2", "3", "4"],
        "dplyr::between(u$id, u$id[1], u$id[3])": [True, False, True],
        "median(u$id)": [float(b)],
        "names(coef(lm(v ~ . - id - alt, t)))": ["(Intercept)"],
        "order(t$id)": [4, 3, 1, 5, 2],
        "order(-ifelse(is.na(t$id), t$alt, t$id))": [2, 1, 5, 3, 4],
        "sort(t$id)": [7, a, b, b],
        "rank(u$id)": [1.0, 3.0, 2.0],
        "unique(t$id)": [b, None, a, 7],
        "duplicated(t$id)": [False, False, False, False, True],
        "match(t$id, u$id)": [3, None, 1, None, 3],
        "match(t$id, u$text)": [3, None, 1, None, 3],
        "t$id %in% u$id[1]": [False, False, True, False, False],
        "setdiff(u$id, t$id)": [c],
        f"u$id == {b}": [False, False, True],
        f"u$id %in% c({a}, {c})": [True, True, False],
        f"u$id > '{a}'": [False, True, True],
        f"u$id == bit64::as.integer64('{b}')": [False, False, True],
        "as.character(bit64::as.integer64(u$id) + 1L)": [str(b), str(c + 1), str(c)],
        "u$id > 99": [True] * 3,
        "u$id - 1L": [a - 1, b, a],
        "u$id %% 10": [a % 10, c % 10, b % 10],
        "-u$id %/% 7": [-a // 7, -c // 7, -b // 7],
        "diff(u$id)": [2, -1],
        "sum(u$id)": [a + b + c],
        "sum(1, t$id[1:2], na.rm = TRUE)": [b + 1],
        "range(t$id, na.rm = TRUE)": [7, b],
        "u$id / 2": [a / 2, c / 2, b / 2],
        "mean(u$id)": [float(b)],
        "paste0('K', ifelse(is.na(t$id), t$alt, t$id))": [f"K{text}" for text in texts],
        "base::paste(u$id)": [str(a), str(c), str(b)],
        "sprintf('%d-%s-%.0f%%d', u$id[1], u$id[2], u$id[3])": [f"{a}-{c}-{b}%d"],
        "sprintf('%022d|%-21d|%21.0f', -u$id[1], u$id[2], u$id[3])": [f"{-a:022}|{c:<21}|{b:21}"],
        f"ifelse(\t'ë🙂' > '' & u$id == {a}, 'is {a} ', c(`{a}` = 'no')[['{a}']])": [f"is {a} ", "no", "no"],
        "{ library(data.table); as.data.table(u)[id %between% c(1e5, 2e18)]$id }": [a, c, b],
        "paste(pmin(u$id, 2e18))": [str(a), str(c), str(b)],
        "format(u$id[1])": [str(a)],
        "nchar(u$id[1])": [len(str(a))],
        "substr(u$id[3], 1, 30)": [str(b)],
        "factor(ifelse(is.na(t$id), t$alt, t$id))": texts,
        "names(table(t$id))": ["7", str(a), str(b)],
        "names(tapply(t$v, t$id, sum))": ["7", str(a), str(b)],
        "capture.output(print(u[1, 1, drop = FALSE]))[2]": [f"1 {a}"],
        "{ write.csv(u[1, 1:2], file <- tempfile()); readLines(file)[2] }": [f'"1",{a},"a"'],
        "c(class(u$id), typeof(u$id), is.numeric(u$id))": ["numeric", "double", "TRUE"],
        "merge(t, u)$name": ["a", "b", "b"],
        "merge(t, u, by.x = 'id', by.y = 'text')$name": ["a", "b", "b"],
        "merge(cbind(t, k = 1), cbind(u, k = 1), by = c('k', 'id'))$id": [a, b, b],
        "merge(t, few)$id": [7],
        "dplyr::left_join(t, u, by = 'id')$name": names,
        "dplyr::full_join(few, u, by = 'id')$id": [7, a, c, b],
        "dplyr::anti_join(u, t, by = 'id')$id": [c],
        "dplyr::count(t, id)$id": [7, a, b, None],
        "dplyr::bind_rows(few, u)$id": [7, a, c, b],
        "rbind(few, u['id'])$id": [7, a, c, b],
        "aggregate(v ~ id, t, sum)$id": [7, a, b],
        "{ library(dplyr); summarise(group_by(t, v > 3), id = max(id, na.rm = TRUE))$id }": [b, b],
        "{ library(data.table); as.data.table(u)[as.data.table(t), on = 'id']$name }": names,
        "{ library(data.table); rbind(as.data.table(few), as.data.table(u['id']))$id }": [7, a, c, b],
        "{ library(data.table); as.data.table(u)[, .(id = sum(id)), by = name > 'a']$id }": [a, b + c],
    }


@pytest.fixture(scope="module")
def small_days():
    """One R that never hears of a large id, and one for the code that names bit64."""
    with r_session() as plain, r_session() as with_bit64:
        yield lambda code, **tables: (with_bit64 if "bit64" in code else plain)(code, **tables)


@pytest.fixture(scope="module")
def run():
    with r_session() as run:
        yield run


@pytest.mark.parametrize("number", range(len(cases(0))), ids=list(cases(0)))
def test_code_gives_the_same_on_the_day_that_a_large_id_arrives(small_days, run, number):
    types = set()
    for session, first in ((small_days, SMALL), (run, LARGE)):
        code, expected = list(cases(first).items())[number]
        found = session(f"data.frame(x = {code}, row.names = NULL)", **day(first))
        assert found.to_pydict() == {"x": expected}
        types.add(found["x"].type)
    assert len(types) == 1


def test_the_widest_whole_numbers_keep_their_order_and_digits(run):
    values = [10**38 - 1, -(2**63), 2**53 + 1, 2**53, -(10**38) + 1, 2**64, -(2**53) - 1]
    table = pa.table({"n": pa.array(map(Decimal, values), pa.decimal128(38, 0))})
    found = run("t <- t[order(t$n), , drop = FALSE]\nt$text <- as.character(t$n)\nt", t=table)
    assert found.to_pydict() == {"n": sorted(values), "text": list(map(str, sorted(values)))}


def test_many_inputs_of_rising_ids_all_find_room(run):
    tables = {f"t{n}": pa.table({"id": range(2**62 + n * 10**9, 2**62 + n * 10**9 + 20_000)}) for n in range(12)}
    found = run(f"all <- rbind({', '.join(reversed(tables))})\nall[order(all$id), , drop = FALSE]", **tables)
    assert found == pa.concat_tables(tables.values())


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("u$x <- as.vector(u$id, 'character')", "Column “x” .* Call as.character"),
        ("u$x <- c(as.matrix(u[c(1, 1)]) %*% 1:2)", "Column “x” .* Call as.numeric"),
        ("u$id[1] <- 0.5", "Column “id” .* mixes integers above 2\\^53 with fractions"),
        ("u$id <- as.numeric(u$id)", "Column “id” .* have lost digits"),
        ("u$x <- u$id * 10", "too large for a bigint"),
        ("lm(v ~ id, t)", "“id” has integers above 2\\^53"),
    ],
)
def test_what_can_not_be_exact_is_refused(run, code, message):
    with pytest.raises(ERRORS, match=message):
        run(f"{code}\nu", **day(LARGE))


def test_ids_that_code_makes_with_bit64_are_as_safe():
    body = """
        id <- bit64::as.integer64(t$text)
        data.frame(a = ifelse(is.na(id), 5, id), b = sapply(id, identity), c = order(id), d = match(id, rev(id)))
    """
    with r_session() as run:
        found = run(body, t=pa.table({"text": [str(LARGE + 1), None, str(-LARGE)]}))
    assert list(found.to_pydict().values()) == [[LARGE + 1, 5, -LARGE], [LARGE + 1, None, -LARGE], [3, 1, 2], [3, 2, 1]]


def test_a_saved_object_holds_the_ids_themselves(run, tmp_path):
    run(f"saveRDS(u, '{tmp_path}/u.rds')", **day(LARGE))
    with r_session() as later:
        assert later(f"readRDS('{tmp_path}/u.rds')") == day(LARGE)["u"]
