"""What the numbers are. Their ends set the gain and the hit threshold, so odd ones are doubted."""

import numpy as np
import polars as pl

from rankcf.data.readers.options import Options
from rankcf.data.readers.values import refuse
from rankcf.errors import RankCFError

CODES = (0.0, -1.0)  # what "not rated" is stored as, where it does not stand apart
AS_EVENTS = "If these are counts, such as plays or hours, use --feedback events."


class Levels:
    """The distinct values, ascending, and how often each occurs."""

    def __init__(self, numbers: pl.Series) -> None:
        self.numbers, self.size = numbers, len(numbers)
        counted = numbers.to_frame("value").lazy().group_by("value").len().sort("value")
        values, counts = counted.collect(engine="streaming")
        self.values, self.counts = values.to_numpy(), counts.to_numpy().astype(np.int64)

    def quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(np.cumsum(self.counts), share * self.size)])

    def are_counts(self) -> bool:
        """Positive, with a long tail, and not a usual scale with a few strays above it."""
        if self.values[0] < 0 or len(self.values) < 4:
            return False
        apart = self.apart(self.values, self.counts)
        body = self.values[self.values < apart] if apart else self.values
        is_scale = body[-1] <= 10 or (body[-1] <= 100 and self.quantile(0.5) > 20)
        is_scale |= apart is not None and body[-1] in (20, 50, 100)
        return not is_scale and self.values[-1] > 5 * self.quantile(0.5)

    def apart(self, values: np.ndarray, counts: np.ndarray) -> float | None:
        """The lowest value beyond a gap that parts a few values from all those below them."""
        gaps, spans = np.diff(values)[2:], (values - values[0])[2:-1]
        inner = np.maximum.accumulate(np.diff(values))[1:-1]
        beyond, levels = np.cumsum(counts[::-1])[::-1][3:], np.arange(len(values), 0, -1)[3:]
        is_few = levels <= np.minimum(np.arange(len(levels)) + 1, 2)
        is_few |= beyond <= 0.03 * self.size
        is_wide = gaps >= spans * (1 if self.size >= 20 else 5)
        if self.size >= 200:  # enough to have filled the scale
            ends_sharply = (counts[2:-1] >= 20) & (gaps >= 0.15 * spans)
            is_wide |= (gaps > 1.5 * inner) & (ends_sharply | (gaps >= 0.5 * spans))
        found = np.flatnonzero(is_few & is_wide)
        return float(values[found[0] + 3]) if len(found) else None

    def odd_one(self) -> tuple[float, str] | None:
        """A value that may be no rating, and why."""
        values, counts = self.values, self.counts
        if len(values) < 2 or (values[0] >= 0.5 and values[-1] <= 5):
            return None
        if len(values) <= 3:  # such as thumbs and a code
            gaps = np.diff(values)
            end = -1 if gaps[-1] > gaps[0] or (len(values) == 2 and counts[1] < counts[0]) else 0
            wide = 2 * gaps.min() if len(values) == 3 else 5
            is_rare = counts[end] <= 0.01 * self.size and gaps.max() > wide
            is_odd = gaps.max() > 20 * gaps.min() or is_rare
            return (values[end], "stands apart from the other values") if is_odd else None
        apart = "stands apart from those of {:g} to {:g}".format
        if (high := self.apart(values, counts)) is not None:
            return high, apart(values[0], values[values < high][-1])
        low = self.apart(-values[::-1], counts[::-1])
        if low is not None and (low >= 0 or self.size >= 200):
            return -low + 0.0, apart(values[values > -low][0], values[-1])
        is_heap = counts[0] >= max(20, 0.02 * self.size, 2.5 * counts[1], 2.5 * counts[2:4].min())
        if values[0] in CODES and len(values) >= 5 and is_heap:
            return values[0], "is far more common than the values next to it"
        return None


def are_events(levels: Levels, is_named: bool, options: Options) -> bool:
    """Whether a column that may hold ratings holds counts. `is_named` if its name says ratings."""
    if options.feedback or options.scale:
        return options.feedback == "events"
    return levels.values.tolist() == [1.0] or (not is_named and levels.are_counts())


def check_ratings(levels: Levels, lines: pl.Series, is_named: bool, options: Options) -> None:
    """Refuse values outside a declared scale, or, without one, any that may be no rating."""
    numbers = levels.numbers
    if options.scale:
        low, high = options.scale
        problem = f"the rating {{}} is not within {low:g} to {high:g}. --missing leaves it out."
        refuse(~numbers.is_between(low, high), lines, numbers, problem)
        return
    as_they_are = f"--scale {levels.values[0]:.15g} {levels.values[-1]:.15g}"
    from_one = len(levels.values) > 3 and levels.size >= 200 and levels.values[0] == 1
    dwindles = levels.counts[0] > levels.size / 2 and (np.diff(levels.counts[:4]) < 0).all()
    if not options.feedback and (levels.are_counts() or (from_one and dwindles and not is_named)):
        raise RankCFError(
            f"half the values are {levels.quantile(0.5):g} or less, but they run up to "
            f"{levels.values[-1]:g}. {AS_EVENTS} If they are ratings, use {as_they_are}."
        )
    if not (is_named or options.feedback) and levels.quantile(0.5) > 1000:
        raise RankCFError(
            f"the values run up to {levels.values[-1]:g}, as ids do and ratings rarely. If there "
            f"are no ratings, use --feedback events. If these are, use {as_they_are}."
        )
    if found := levels.odd_one():
        value, why = found
        is_it = numbers == value
        raise RankCFError(
            f"{lines.name} {lines[is_it.arg_max() or 0]}: the rating {value:g} {why}, and is in "
            f"{is_it.sum():,} row(s), {100 * is_it.sum() / len(numbers):.2g}% of all. If it means "
            f'"not rated" or is a slip, use --missing {value:g}. If it is a rating, use '
            f"{as_they_are} (in Python: missing=, scale=)."
        )
