"""Limits give the range in which a measured number is healthy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from health.rules import CheckRule

# This factor makes the median absolute deviation comparable with a standard deviation.
MAD_SCALE = 1.4826
LEAST_HISTORY = 5
# This stands in for the deviation of a history that has none, as a share of its median.
STEADY_SPREAD = 0.02


@dataclass(frozen=True)
class Limits:
    low: float | None
    high: float | None
    note: str = ""

    def admit(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)

    def whole(self) -> "Limits":
        """Returns limits in whole numbers that admit the same counts."""
        return Limits(self.low and max(math.ceil(self.low), 0), self.high and math.floor(self.high), self.note)


def history_needed(rule: CheckRule) -> int:
    return rule.learned.builds if rule.learned else int(rule.max_change is not None)


def limits_of(rule: CheckRule, history: Sequence[float], noise: float, *, only_upper: bool = False) -> Limits:
    """Returns the rule's narrowest limits. `history` is newest first, and a deviation below `noise` is ignored."""
    lows, highs, note = [rule.minimum], [rule.maximum], ""
    if rule.max_change is not None and history:
        lows.append(history[0] - rule.max_change)
        highs.append(history[0] + rule.max_change)
    if rule.learned:
        recent, least = history[: rule.learned.builds], min(LEAST_HISTORY, rule.learned.builds)
        if len(recent) < least:
            note = f"Still learning, from {len(recent)} of {least} builds."
        else:
            centre = median(recent)
            spread = MAD_SCALE * median(abs(value - centre) for value in recent) or STEADY_SPREAD * abs(centre)
            reach = rule.learned.deviations * max(spread, noise)
            lows.append(None if only_upper else centre - reach)
            highs.append(centre + reach)
    return Limits(
        max((low for low in lows if low is not None), default=None),
        min((high for high in highs if high is not None), default=None),
        note,
    )
