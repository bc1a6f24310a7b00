"""A user names a table as `orders` or `shop.orders`. A part that holds a dot or a quote stands in double quotes."""

import csv
import io
from collections.abc import Iterable, Sequence

from runtime.refusal import Refused


def parts_of(name: str) -> list[str]:
    try:
        [parts] = csv.reader([name.strip()], delimiter=".", strict=True)
    except (csv.Error, ValueError):
        parts = []
    if not 1 <= len(parts) <= 2 or not all(parts) or "\0" in name:
        raise Refused(f'{name} is not a table\'s name. Write table or schema.table, and a name with a dot as "a.b".')
    return parts


def spelled(parts: Sequence[str]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=".", lineterminator="").writerow(parts)
    return text.getvalue()


def match(wanted: str, names: Iterable[str]) -> str | None:
    """Finds a table or a column by its exact name, or else by the only one that differs just in letter case."""
    alike = [name for name in names if name.casefold() == wanted.casefold()]
    if wanted not in alike and len(alike) > 1:
        raise Refused(f"{wanted} could be {' or '.join(sorted(alike))}.")
    return wanted if wanted in alike else next(iter(alike), None)


def column_named(wanted: str, names: Sequence[str]) -> str:
    if (found := match(wanted, names)) is None:
        listed = ", ".join(names[:20]) + ", …" * (len(names) > 20)
        raise Refused(f"There is no column {wanted}. The columns are {listed}.")
    return found
