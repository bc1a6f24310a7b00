import json

from runtime.module.log import HEAD_BYTES, TAIL_BYTES, CutLog
from tests.modules.harness import node, python

PYPLOT = "import matplotlib.pyplot as plt"


def test_the_log_streams_all_output_in_order(module):
    gate, wait = module.gate()
    body = f"""
        import ctypes, logging, os, subprocess, sys
        print("Zoë")
        {wait}
        print("error", file=sys.stderr)
        subprocess.run(["echo", "child"])
        ctypes.CDLL(None).printf(b"from C\\n")
        logging.warning("careful")
        os.write(1, b"\\xff\\n")
        print("no line end", end="")
    """
    job = module.begin(node(body))
    job.wait_for_log("Zoë\n")
    gate.touch()
    assert job.succeeded().log == "Zoë\nerror\nchild\nfrom C\nWARNING:root:careful\n\ufffd\nno line end"
    assert job.log_calls >= 2


def test_a_million_lines_are_cut_in_the_middle(module):
    log = module.run(node("for n in range(1_000_000): print('line', n)")).succeeded().log
    assert log.startswith("line 0\nline 1\n")
    assert log.endswith("line 999998\nline 999999\n")
    assert log.count("The log is cut here") == 1
    assert len(log) < HEAD_BYTES + TAIL_BYTES + 200


def test_a_log_just_at_the_limit_is_whole():
    text = "a" + "é" * ((HEAD_BYTES + TAIL_BYTES) // 2 - 1) + "z"
    data, log = text.encode(), CutLog()
    assert "".join(log.add(data[at : at + 4097]) for at in range(0, len(data), 4097)) + log.finish() == text


def plots(job):
    return [(plot.format, (job.results / plot.file).read_bytes()) for plot in job.outcome.plots]


def test_shown_open_and_returned_figures_are_each_kept_once(module):
    body = """
        import plotly.express as px, seaborn as sns
        plt.plot([1, 2])
        plt.show()
        plt.clf()
        px.bar(x=["a"], y=[1], title="interactive").show()
        set_output_image_type("svg")
        plt.title("left open")
        return sns.relplot(x=[1], y=[2]).set(title="returned")
    """
    parent = python("parent", "def parent(): plt.plot([1]); plt.show(); plt.plot([2])", PYPLOT)
    job = module.run(parent, node(body, PYPLOT, p="parent"), save=True).succeeded()
    formats, (png, plotly, left_open, returned) = zip(*plots(job), strict=True)
    assert formats == ("png", "plotly", "svg", "svg")
    assert png.startswith(b"\x89PNG")
    assert json.loads(plotly)["layout"]["title"]["text"] == "interactive"
    assert b"left open" in left_open
    assert b"returned" in returned
    assert job.outcome.returned == "nothing"


def test_a_returned_plotly_figure(module):
    job = module.run(node("import plotly.graph_objects as go\nreturn go.Figure(go.Bar(y=[3]))"))
    assert [json.loads(content)["data"][0]["y"] for _, content in plots(job)] == [[3]]


def test_plots_outlive_a_crash(module):
    job = module.run(node("plt.plot([1])\nplt.gcf().show()\n__import__('os')._exit(1)", PYPLOT))
    assert job.failure
    assert [kind for kind, _ in plots(job)] == ["png"]


def test_five_jobs_at_once_have_their_own_plots_and_logs(module):
    gate, wait = module.gate()
    code = "@synchronous_node_execution\n@output_image_type('svg')\ndef n():\n plt.title('job {0}')\n print({0})\n {1}"
    jobs = [module.begin(python("n", code.format(number, wait), PYPLOT)) for number in range(5)]
    for number, job in enumerate(jobs):
        job.wait_for_log(str(number))
    gate.touch()
    for number, job in enumerate(jobs):
        [(_, svg)] = plots(job.succeeded())
        assert f"job {number}" in svg.decode()
        assert job.log == f"{number}\n"
