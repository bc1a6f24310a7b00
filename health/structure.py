"""Schema checks measure a table's columns."""

from health.measurements import Data, Measurement, count_of
from health.rules import CheckRule

LISTED = 5


def column_count(rule: CheckRule, data: Data) -> Measurement:
    count = len(data.table.columns)
    return Measurement(f"It has {count_of(count, 'column')}.", count)


def schema(rule: CheckRule, data: Data) -> Measurement:
    found = {column["name"]: column["type"] for column in data.table.columns}
    expected = {column.name: column.type for column in rule.expected or ()}
    faults = [
        f"{name} is {found[name]}, not {kind}" if name in found else f"{name} is missing"
        for name, kind in expected.items()
        if name not in found or kind not in ("", found[name])
    ]
    if rule.match in ("exact", "any_order"):
        faults += [f"{name} is new" for name in found if name not in expected]
    if rule.match == "exact" and not faults and list(found) != list(expected):
        faults.append("the order has changed")
    if not faults:
        return Measurement("The columns are as expected.")
    more = f"; and {len(faults) - LISTED} more" if len(faults) > LISTED else ""
    return Measurement(f"The columns differ: {'; '.join(faults[:LISTED])}{more}.", failed=True)
