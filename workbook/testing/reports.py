"""The `test` command prints this report. docs/commands.md promises its JSON."""

from collections import Counter
from textwrap import indent

from builds.jobs import reporting
from builds.jobs.job_access import with_readable_results
from builds.models import Build
from common.report import Report
from runtime.testing import wording
from runtime.testing.cases import Comparison, Unmatched
from workbook.testing.verdicts import verdict_of

WORDS = {"passed": "passed", "failed": "failed", "error": "could not run"}


def report(build: Build) -> Report:
    jobs = list(build.jobs.all())
    readable = with_readable_results(build.user, jobs) if build.user else set()
    tests, lines = [], []
    for job in jobs:
        plan, findings, is_readable = job.read_plan(), job.read_outcome().findings, job.pk in readable
        if plan.test is None:
            continue
        differences = findings.differences if findings and is_readable else []
        node, verdict, error = plan.steps[-1].name, verdict_of(job), reporting.error_of(job, is_readable)
        described = {"node": node, "name": plan.test.name, "status": verdict, "error": error, "job": str(job.pk)}
        tests.append(described | {"differences": list(map(_difference, differences))})
        lines.append(f"{node}: {plan.test.name}: {WORDS.get(verdict, 'did not run')}")
        lines += [indent(text, "  ") for text in (error, *wording.row_lines(differences)) if text]
    counts = Counter(WORDS.get(str(test["status"]), "did not run") for test in tests)
    lines.append(
        f"Tests: {', '.join(f'{n} {word}' for word, n in counts.items())}." if tests else "There are no tests."
    )
    failed = counts["passed"] < len(tests)
    value = {"status": "failed" if failed else "succeeded", "id": build.pk, "tests": tests}
    return Report(value, "\n".join(lines), failed=failed)


def _difference(comparison: Comparison) -> dict[str, object]:
    names = [name for name, _ in comparison.columns]

    def rows(side: Unmatched) -> dict[str, object]:
        samples = [{"row": dict(zip(names, each.row, strict=False)), "copies": each.copies} for each in side.samples]
        return {"count": side.count, "samples": samples}

    missing, unexpected = rows(comparison.missing), rows(comparison.unexpected)
    return {"output": comparison.output or None, "missing": missing, "unexpected": unexpected}
