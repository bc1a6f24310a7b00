"""Short ways to write the steps of a no-code node."""

from workbook.nocode.model import StepList


def step(kind, **fields):
    return {"kind": kind, **fields}


def step_list(source, *steps):
    """A step with no id gets its number."""
    numbered = [{"id": str(number)} | each for number, each in enumerate(steps, 1)]
    return StepList.model_validate({"source": source, "steps": numbered})


def where(column, operator, *values, type="text"):
    return step("filter", conditions=[{"column": column, "operator": operator, "values": values, "type": type}])


def compute(name, expression, **fields):
    return step("compute", name=name, expression=expression, **fields)


def select(*columns):
    return step("select", columns=columns)


def order(*columns):
    """A minus sign means descending."""
    return [{"column": column.removeprefix("-"), "descending": column.startswith("-")} for column in columns]


def pairs(*both, names=("column", "to")):
    return [dict(zip(names, pair, strict=True)) for pair in both]


def join(input, how, *keys, columns=()):
    return step("join", input=input, how=how, keys=pairs(*keys, names=("left", "right")), columns=pairs(*columns))


def functions(column, *names):
    """Each makes a column that is named after it."""
    return [{"function": name, "column": column, "name": name} for name in names]
