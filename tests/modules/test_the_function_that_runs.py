"""The editor reads code, and a run executes it. They must arrive at the same function, which says its own name here."""

import pyarrow as pa
import pytest

from tests.modules.harness import step
from workbook import code

WRAPPER = "wrap = lambda f: lambda *a, **k: f(*a, **k)\n"
CASES = {
    "python": [
        "def helper(t, n): return 'helper'\ndef main(t, n=1): return 'main'",
        "def main(x): pass\ndef helper(t): return 'helper'\ndef main(t): return 'main'",
        WRAPPER + "@wrap\ndef helper(x): return 'helper'\n@wrap\ndef main(t): return 'main'",
        "def main(**inputs): return 'main'\ndef helper(t): return 'helper'",
    ],
    "r": [
        "helper <- function(t, n) rep('helper', n)\nmain <- function(t, n = 1) 'main'",
        "main <- function(x) 1; helper <- function(t) 'helper'; main = \\(t) 'main'",
        "helper <- Negate(is.null)\ntools <- list()\ntools$f <- function(t) 'f'\nmain <- function(t) 'main'",
        "main <- function(...) 'main'\nhelper <- function(t) 'helper'",
        "main <- function(t, unread) 'main'\nhelper <- function(t) 'helper'",
        "main <- function(t, n) if (missing(n)) 'main'\nhelper <- function(t) 'helper'",
    ],
}


@pytest.mark.parametrize("language", CASES)
def test_the_editor_names_the_function_that_runs(module, language):
    nodes = [step(language, f"n{at}", text, t="t:pandas") for at, text in enumerate(CASES[language])]
    names = [node.name for node in nodes]
    listed = ", ".join(names)
    joined = (
        f"def all({listed}): print({listed})" if language == "python" else f"all <- function({listed}) cat({listed})"
    )
    inputs = [module.dataset("t", pa.table({"n": [1]}))]
    job = module.run(*nodes, step(language, "all", joined, **{name: name for name in names}), inputs=inputs)
    read = [code.running(language, node.code, node.name, ["t"]) for node in nodes]
    assert job.succeeded().log.split() == read == ["main"] * len(nodes)
