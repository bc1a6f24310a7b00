"""Tests of nodes, written as rows of Python values."""

import json

from tests.support.workbooks import finished


def rows(*listed):
    columns = list(dict.fromkeys(name for row in listed for name in row))
    cells = [[row.get(name) for name in columns] for row in listed]
    as_text = [[cell if cell is None or isinstance(cell, str) else json.dumps(cell) for cell in row] for row in cells]
    return {"columns": columns, "rows": as_text}


def case(name, expected, **inputs):
    """`expected` is a list of rows, or a dict of such lists by output. The name is also the id."""
    by_output = expected if isinstance(expected, dict) else {"": expected}
    return {
        "id": name[:16].replace(" ", "_"),
        "name": name,
        "inputs": {alias: rows(*listed) for alias, listed in inputs.items()},
        "expected": {output: rows(*listed) for output, listed in by_output.items()},
    }


def edit_of(node, tests, base=()):
    return {"op": "set_text", "id": node, "field": "tests", "text": json.dumps(tests), "base": json.dumps(base)}


def set_tests(workbook, node, *tests):
    base = next(each["tests"] for each in workbook.get("/graph")["nodes"] if each["id"] == node)
    workbook.edit(edit_of(node, tests, base))


def verdicts(workbook):
    return {test["name"]: test["verdict"] for test in workbook.get("/tests")["tests"]}


def run_tests(workbook, *ids):
    """Returns each test's verdict and error, by its name."""
    run = workbook.post("/tests/runs", {"ids": ids})
    for job in run["jobs"]:
        finished(workbook.api, job)
    return {test["name"]: test for test in workbook.api.get(f"/builds/{run['build']}/test-report")["value"]["tests"]}
