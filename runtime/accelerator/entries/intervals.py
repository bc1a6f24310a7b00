"""These entries compute with intervals, as counts of microseconds or months. Spark fails at an overflow in any mode."""

from runtime.accelerator.allow_list import EXPRESSIONS as entry
from runtime.accelerator.allow_list import Term
from runtime.accelerator.entries.moments import DAY, MICROS_IN, MONTHS_IN, SECOND, times
from runtime.accelerator.sql import raising
from runtime.accelerator.types import INTEGERS, INTERVALS
from runtime.plans.trees import Tree

PARTS = {
    "ExtractANSIIntervalYears": "{} // 12",
    "ExtractANSIIntervalMonths": "{} % 12",
    "ExtractANSIIntervalDays": f"{{}} // {DAY}",
    "ExtractANSIIntervalHours": f"{{}} // {MICROS_IN['hour']} % 24",
    "ExtractANSIIntervalMinutes": f"{{}} // {MICROS_IN['minute']} % 60",
    "ExtractANSIIntervalSeconds": f"CAST({{}} % {MICROS_IN['minute']} AS DECIMAL(8, 0)) * 0.000001",
}
ARITHMETIC = {"Add": "{} + {}", "Subtract": "{} - {}", "UnaryMinus": "-{}", "Abs": "abs({})"}


@entry(*PARTS)
def _interval_part(node: Tree, interval: Term) -> str:
    return PARTS[node.kind].format(interval)


@entry(*ARITHMETIC, takes=INTERVALS, gives=INTERVALS)
def _interval_arithmetic(node: Tree, *intervals: Term) -> str:
    return raising(ARITHMETIC[node.kind].format(*intervals))


@entry("MultiplyDTInterval", "MultiplyYMInterval", takes=INTERVALS | INTEGERS)
def _interval_multiple(_: Tree, interval: Term, count: Term) -> str:
    return raising(f"{interval} * {count}")


@entry("MakeYMInterval")
def _make_months(_: Tree, years: Term, months: Term) -> str:
    return raising(f"{years} * 12 + {months}")


@entry("MakeDTInterval")
def _make_micros(_: Tree, days: Term, hours: Term, minutes: Term, seconds: Term) -> str:
    """The sum is in Spark's order, so that it overflows wherever Spark's does."""
    whole = f"{times(days, DAY)} + {times(hours, MICROS_IN['hour'])} + {times(minutes, MICROS_IN['minute'])}"
    return raising(f"CAST(CAST({seconds} AS DECIMAL(38, 6)) * {SECOND} AS BIGINT) + {whole}")


@entry("Cast", takes=INTERVALS, gives=INTERVALS)
def _interval_to_interval(node: Tree, interval: Term) -> str:
    return interval.sql if node.type.endswith("second") else f"{interval} - {interval} % {_last_unit(node.type)}"


@entry("Cast", takes=INTERVALS, gives=INTEGERS)
def _interval_to_integer(node: Tree, interval: Term) -> str:
    count = f"{interval} // {_last_unit(interval.type)}"
    return count if node.type == "bigint" else raising(count)


@entry("Cast", takes=INTEGERS, gives=INTERVALS)
def _integer_to_interval(node: Tree, count: Term) -> str:
    return raising(times(count, _last_unit(node.type)))


def _last_unit(kind: str) -> int:
    """A cast counts an "interval day to hour" in hours."""
    return (MICROS_IN | MONTHS_IN)[kind.split()[-1]]
