import json

import psutil
import pyarrow as pa
import pytest

from tests.modules.harness import node, python, r, sql, step, wait_until

MIXED = """
    SELECT * FROM VALUES
        (9007199254740993, '', double('nan'), date'2024-02-29', timestamp'2024-01-01 00:00:00.000001', 1.10, 3L),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (1, 'Zoë', 0.5, date'1900-01-01', timestamp'1969-12-31 23:59:59.5', 2.25, 4L)
    AS t(id, `a b`, x, day, at, price, `count(1)`)
"""
PASS = {
    "python": lambda name, source: python(name, f"def {name}(t): return t", t=f"{source}:pandas"),
    "sql": lambda name, source: sql(name, "SELECT * FROM t", t=source),
    "r": lambda name, source: r("t", name=name, t=source),
}


def test_a_table_crosses_in_all_six_directions_saved_or_not(module):
    saved = module.run(sql("mixed", MIXED), save=True)
    steps = [sql("s0", MIXED)]
    for number, language in enumerate(["r", "python", "sql", "python", "r", "r", "sql"], 1):
        steps.append(PASS[language](f"s{number}", f"s{number - 1}"))
    from_r = module.run(r("t", t="mixed"), inputs=[saved.as_input("mixed")], save=True)
    back = module.run(PASS["sql"]("back", "from_r"), inputs=[from_r.as_input("from_r")])
    expected = module.run(sql("mixed", MIXED)).preview
    for found in (module.run(*steps).preview, back.preview):
        assert (found.schema.types, repr(found.to_pylist())) == (expected.schema.types, repr(expected.to_pylist()))


def test_global_code_then_the_whole_node_then_its_function(module):
    code = """
        library(splines)
        first <- function(x) x
        stats <- function(b, a) {
            total <- helper(a$n) - b$n
            data.frame(total, degree = attr(bs(1:9), "degree"))
        }
        helper <- function(n) n * FACTOR
    """
    inputs = [module.dataset("a", pa.table({"n": [5]})), module.dataset("b", pa.table({"n": [1]}))]
    job = module.run(step("r", "renamed", code, "FACTOR <- 10", a="a", b="b"), inputs=inputs)
    assert job.rows == [{"total": 49, "degree": 3}]


def test_objects_reach_r_children_and_nothing_else_leaks(module):
    fit = r("library(splines); leak <<- 1; options(digits = 3); lm(dist ~ speed, cars)", name="fit")
    levels = r("data.frame(f = factor('b', c('z', 'b')))", name="levels")
    body = """
        cat(round(coef(m)[[2]], 2), levels(kept$f), class(table$f), exists("leak"), exists("bs"), pi, "")
        diag(2)
    """
    job = module.run(fit, levels, r(body, m="fit", kept="levels:object", table="levels"))
    assert job.log == "3.93 z b character FALSE FALSE 3.141593 "
    assert job.text.splitlines()[1:] == ["[1,]    1    0", "[2,]    0    1"]
    assert module.run(fit, node("pass", m="fit")).failure.message == (
        "“m” returned an R lm, which only an R node can read."
    )
    assert "returned a matrix. Return a data frame" in module.run(r("diag(2)"), save=True).failure.message
    assert "Python dict" in module.run(python("d", "def d(): return {}"), r("d", d="d")).failure.message


def test_plots_are_kept_once_each_and_in_order(module):
    body = """
        hist(cars$dist)
        p <- ggplot(cars, aes(speed, dist)) + geom_point()
        plot(p)
        svg(graphicsFile); plot(1); dev.off()
        p
    """
    job = module.run(r("plot(1)", name="parent"), r(body, "library(ggplot2)", parent="parent"), save=True)
    assert [plot.format for plot in job.succeeded().outcome.plots] == ["png", "png", "svg"]
    assert (job.outcome.returned, job.log) == ("nothing", "")
    returned = module.run(r("#image: svg\nggplot2::ggplot(cars, ggplot2::aes(speed)) + ggplot2::geom_bar()"))
    assert [plot.file for plot in returned.succeeded().outcome.plots] == ["plot-1.svg"]


def test_an_error_leads_with_the_users_line(module):
    job = module.run(r("plot(1)\nwarning('careful')\nhelper(1)", "\nhelper <- function(x) {\n  x + 'a'\n}"))
    failure = job.failure
    assert failure.message == "Error: non-numeric argument to binary operator"
    assert (failure.in_global_code, failure.line, failure.source_line) == (True, 3, "x + 'a'")
    assert failure.traceback == "node, line 4, in node\n    helper(1)\nGlobal code, line 3, in helper\n    x + 'a'\n"
    assert (job.log, len(job.outcome.plots)) == ("Warning: careful\n", 1)


@pytest.mark.parametrize(
    ("code", "line", "message"),
    [
        ("bad <- function() {\n  1 +* 2\n}", 2, "Syntax error: unexpected '*'"),
        ("# Needs a package\nlibrary(absent)\nbad <- function() 1", 2, "there is no package called ‘absent’"),
        ("", None, "This node defines no function"),
        ("bad <- function() quit(status = 4)", None, "R ended before the code had finished (exit code 4)."),
        ("bad <- function() { x <- rep(1, 2.5e8); Sys.sleep(60) }", None, "more than its limit of 1,500 MB"),
    ],
)
def test_a_broken_node_fails_alone(module, code, line, message):
    failure = module.run(step("r", "bad", code)).failure
    assert message in failure.message
    assert (failure.step, failure.line) == ("bad", line)


def test_the_log_streams_and_a_cancel_ends_r(module):
    job = module.begin(r("message('from ', Sys.getpid()); print('waiting'); Sys.sleep(600)"))
    job.wait_for_log('[1] "waiting"')
    process = psutil.Process(int(job.log.split()[1]))
    job.cancel()
    wait_until(lambda: not process.is_running())


def test_r_is_confined(module):
    secret = module.root / "secret.txt"
    secret.write_text("swordfish")
    body = f"cat(nchar(Sys.getenv('SERVER_SECRET')), '')\nreadLines({json.dumps(str(secret), ensure_ascii=False)})"
    job = module.run(r(body))
    assert job.log.startswith("0 Warning") and "Permission denied" in job.log
    assert job.failure.line == 3


def test_the_console_keeps_its_variables_through_an_interrupt(module):
    def command(code, **inputs):
        datasets = [module.dataset(key, pa.table({"n": [1, 2]})) for key in inputs]
        return module.begin(step("r", "console", code, "START <- 40", **inputs), inputs=datasets, console="r")

    assert command("x <- START + nrow(t); kept <- t", t="t").succeeded().outcome.returned == "nothing"
    looping = command("cat('looping\\n'); repeat {}")
    looping.wait_for_log("looping")
    looping.cancel()
    assert command("x").text == "[1] 42"
    assert command("kept").preview == pa.table({"n": [1, 2]})
    assert "console never has" in command("new.output()").failure.message
    assert "R ended" in command("q()").failure.message
    again = command("exists('x')")
    assert (again.text, again.log) == ("[1] FALSE", "[R has restarted, and its variables are gone.]\n")
    module.call(module.module.close_console("r"))
