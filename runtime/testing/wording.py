"""A job, the command and an exported project's tests all word a difference in this way."""

import json
from collections.abc import Iterable

from runtime.testing.cases import Comparison


def summary(differences: Iterable[Comparison]) -> str:
    return " ".join(map(_sentence, differences))


def row_lines(differences: Iterable[Comparison]) -> list[str]:
    """Lists each missing row after a minus, and each unexpected one after a plus."""
    return [
        f"{sign} {f'{each.output}: ' * bool(each.output)}"
        + ", ".join(f"{name}={_shown(cell, kind)}" for (name, kind), cell in zip(each.columns, row.row, strict=False))
        + f" ({row.copies} times)" * (row.copies > 1)
        for each in differences
        for sign, rows in (("-", each.missing), ("+", each.unexpected))
        for row in rows.samples
    ]


def _sentence(comparison: Comparison) -> str:
    counts = {"missing": comparison.missing.count, "unexpected": comparison.unexpected.count}
    parts = [f"{count:,} {'row is' if count == 1 else 'rows are'} {what}" for what, count in counts.items() if count]
    return f"{' and '.join(parts)}{f' in {comparison.output}' * bool(comparison.output)}."


def _shown(cell: str | None, kind: str) -> str:
    return json.dumps(cell, ensure_ascii=False) if cell is None or kind == "string" else cell
