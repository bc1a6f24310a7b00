"""Problems in code are found before it runs. In doubt, nothing is reported."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal

from runtime.protocol import NO_PREVIOUS_OUTPUT
from workbook.code import functions, python_problems, sql_problems
from workbook.code.text import Finding, line_starts

MAX_PROBLEMS = 100
# These patterns find a call that no comment or string on its line comes before.
_PREVIOUS_OUTPUT = {
    "python": re.compile(r"""^[^#"'\n]*?\b(Transforms\.previous_output)\(""", re.MULTILINE),
    "r": re.compile(r"""^[^#"'\n]*?\b(previous\.output)\(""", re.MULTILINE),
}


@dataclass(frozen=True)
class Problem:
    """Lines count from 1. Columns count from 0, in UTF-16 code units as a browser does."""

    line: int
    column: int
    end_line: int
    end_column: int
    severity: Literal["error", "warning"]
    message: str


def problems(
    language: str,
    code: str,
    name: str,
    global_code: str,
    parents: Mapping[str, Sequence[str] | None],
    is_global: bool = False,
    only_replaces: bool = False,
) -> list[Problem]:
    """`parents` gives each alias its column names, or None where they aren't known.

    A node that `only_replaces` is saved, and keeps no history.
    """
    findings: Iterator[Finding]
    if is_global:
        findings = python_problems.in_global_code(code) if language == "python" else iter(())
    elif language == "sql":
        findings = sql_problems.in_node(code, parents)
    else:
        function = functions.running(language, code, name, parents)
        own = python_problems.in_node(code, function, global_code, parents) if language == "python" else ()
        findings = chain(
            _helper_that_runs(language, code, name, function),
            own,
            _previous_outputs(language, code) if only_replaces else (),
        )
    starts = line_starts(code)

    def place(offset: int) -> tuple[int, int]:
        line = bisect_right(starts, offset)
        return line, len(code[starts[line - 1] : offset].encode("utf-16-le", "surrogatepass")) // 2

    return [
        Problem(*place(finding.start), *place(finding.end), finding.severity, finding.message)
        for finding in sorted(set(islice(findings, MAX_PROBLEMS)))
    ]


def _previous_outputs(language: str, code: str) -> Iterator[Finding]:
    for match in _PREVIOUS_OUTPUT[language].finditer(code) if language in _PREVIOUS_OUTPUT else ():
        yield Finding(*match.span(1), NO_PREVIOUS_OUTPUT, "warning")


def _helper_that_runs(language: str, code: str, name: str, function: str) -> Iterator[Finding]:
    defined = functions.definitions(language, code, name) if function != name else []
    if caller := next((each for each in defined if function in each.words and each.function.name != function), None):
        token = next(each.name for each in reversed(defined) if each.function.name == function)
        message = f"This node runs {function}(). To run {caller.function.name}() instead, rename that to {name}."
        yield Finding(token.start, token.end, message, "warning")
