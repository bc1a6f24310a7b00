import pyarrow as pa
import pytest

from tests.modules.harness import node, python, sql, step, wait_until
from tests.modules.test_isolation import ACTIVE_TASKS, ENDLESS


@pytest.fixture
def console(module, request):
    name = request.node.name

    def begin(code, global_code="", before=(), inputs=(), **arguments):
        return module.begin(*before, python("console", code, global_code, **arguments), console=name, inputs=inputs)

    begin.name = name
    yield begin
    module.call(module.module.close_console(name))


def test_variables_last_and_the_last_expression_is_the_value(module, console):
    first = console("x = 20\nprint('set')").succeeded()
    assert (first.outcome.returned, first.log) == ("nothing", "set\n")
    failure = console("x += 1\nnope").failure
    assert (failure.line, failure.source_line) == (2, "nope")
    second = console("x * 2")
    assert (second.text, second.outcome.returned, second.log) == ("42", "object", "")
    assert [plot.file for plot in console("import pylab\npylab.plot([x]);").outcome.plots] == ["plot-1.png"]
    assert "NameError" in module.run(node("return x")).failure.message


def test_nodes_are_variables_and_views(module, console):
    parent = sql("p", "SELECT 1 AS n")
    assert console("p.assign(m=p.n + 1)", before=[parent], p="p:pandas").rows == [{"n": 1, "m": 2}]
    assert module.run(parent, sql("q", "SELECT n + 2 AS n FROM p", p="p"), console=console.name).rows == [{"n": 3}]


@pytest.mark.parametrize(
    ("language", "change", "total", "forget"),
    [
        ("python", "d = d[d.n > 1]", "int(d.n.sum())", "del d"),
        ("python", "d.loc[0, 'n'] = 0", "int(d.n.sum())", "del d"),
        ("r", "d$n[1] <- 0", "sum(d$n)", "rm(d)"),
    ],
)
def test_a_nodes_name_that_a_command_changes_keeps_the_change(module, console, language, change, total, forget):
    def run(code, *values):
        inputs = [module.dataset("d", pa.table({"n": values}))]
        return module.run(
            step(language, "console", code, d="d:pandas"), console=console.name, inputs=inputs
        ).succeeded()

    assert [run(total, 1, n).text[-1] for n in (5, 2)] == ["6", "3"]
    run(change, 1, 2)
    changed = run(total, 1, 2)
    assert changed.text[-1] == "2" and "d is your variable" in changed.log
    run(forget, 1, 2)
    assert run(total, 1, 2).text[-1] == "3"


def test_global_code_runs_when_it_is_new_or_changed(console):
    logs = [console("n", f"print('ran'); n = {n}").succeeded().log for n in (1, 1, 2)]
    assert logs == ["ran\n", "", "ran\n"]


def test_lazy_frames_work_until_the_console_is_closed(module, console):
    dataset = module.dataset("d", pa.table({"n": [1, 2]}))
    console("kept = d.filter('n > 1')", inputs=[dataset], d="d").succeeded()
    assert console("kept").rows == [{"n": 2}]
    module.call(module.module.close_console(console.name))
    assert dataset.files[0].stat().st_nlink == 1
    assert "NameError" in console("kept").failure.message


def test_commands_take_turns(module, console):
    gate, wait = module.gate()
    first = console(f"print('waiting')\n{wait}\nx = 1")
    first.wait_for_log("waiting")
    second = console("x")
    gate.touch()
    assert second.text == "1"


def test_an_interrupt_keeps_the_variables(module, console):
    job = console(f"x = 1\n{ENDLESS}")
    wait_until(lambda: job.progress)
    job.cancel()
    assert console("x + spark.range(2).count()").text == "3"
    wait_until(lambda: module.run(ACTIVE_TASKS).text == "0")


def test_a_console_that_ignores_an_interrupt_is_restarted(console):
    job = console("import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nx = 1\nprint('deaf')\nwhile True: pass")
    job.wait_for_log("deaf")
    job.cancel()
    after = console("'x' in globals()")
    assert after.text == "False"
    assert "restarted" in after.log
