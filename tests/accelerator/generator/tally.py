"""A tally sums up the verdicts of a run."""

from collections import Counter

from runtime.accelerator.allow_list import AGGREGATES, EXPRESSIONS, OPERATORS, WINDOW_FUNCTIONS
from tests.accelerator.generator.trials import DECLINED, DIFFERENT, REFUSED, SAME, STEPPED_ASIDE

SOURCES = ("deck", "mixed", "traps")
COUNTS = {
    "Valid in Spark": lambda verdict: verdict.outcome != REFUSED,
    "On the allow-list": lambda verdict: verdict.outcome not in (REFUSED, DECLINED),
    "Finished on DuckDB with the first rows": lambda verdict: verdict.outcome == SAME and verdict.attempts == 1,
    "Finished with those or other rows, and the same as Spark": lambda verdict: verdict.outcome == SAME,
    "The same, and not empty": lambda verdict: verdict.outcome == SAME and verdict.rows > 0,
    "Left to Spark with all rows that were tried": lambda verdict: verdict.outcome == STEPPED_ASIDE,
    "Different": lambda verdict: verdict.outcome == DIFFERENT,
}


class Tally:
    def __init__(self, verdicts=()):
        self.verdicts = list(verdicts)

    @property
    def differences(self):
        return [verdict.reason for verdict in self.verdicts if verdict.outcome == DIFFERENT]

    @property
    def unexercised(self):
        """Returns the entries that were in no query whose rows were compared."""
        listed = {entry.name for each in (OPERATORS, EXPRESSIONS, AGGREGATES, WINDOW_FUNCTIONS) for entry in each}
        return sorted(listed - {name for verdict in self.verdicts if verdict.rows for name in verdict.entries})

    def share(self, count, source=None):
        verdicts = self._from(source)
        return sum(map(COUNTS[count], verdicts)) / (len(verdicts) or 1)

    def _from(self, source):
        return [verdict for verdict in self.verdicts if source in (None, verdict.source)]

    def __str__(self):
        def cell(count, source):
            return f"{sum(map(COUNTS[count], self._from(source))):,} ({self.share(count, source):.1%})"

        sources = (None, *SOURCES)
        lines = [f"| | all | {' | '.join(SOURCES)} |", "|---" * (len(sources) + 1) + "|"]
        lines.append(f"| Queries | {' | '.join(f'{len(self._from(source)):,}' for source in sources)} |")
        lines += [f"| {count} | {' | '.join(cell(count, source) for source in sources)} |" for count in COUNTS]
        grades = Counter(verdict.grade for verdict in self.verdicts if verdict.outcome == SAME)
        lines.append(f"\nCompared, by the rows: {', '.join(f'{n:,} {grade}' for grade, n in grades.most_common())}")
        for title, outcomes in (
            ("invalid", [REFUSED]),
            ("not on the allow-list", [DECLINED]),
            ("left to Spark with the first rows", [STEPPED_ASIDE, SAME]),
        ):
            reasons = Counter(each.reason for each in self.verdicts if each.outcome in outcomes and each.reason)
            lines += [f"\nWhy queries were {title}:"] * bool(reasons)
            lines += [f"{count:7,}  {reason}" for reason, count in reasons.most_common(10)]
        lines.append(f"\nEntries that were never exercised: {', '.join(self.unexercised) or 'none'}")
        return "\n".join(lines)
