"""Whether rows are ratings or events, and of which types. Odd ratings raise a question."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from rankcf.data.readers.cells import Cells
from rankcf.data.readers.columns import PATTERNS, are_stars, plain_name
from rankcf.data.readers.options import Doubt
from rankcf.data.readers.values import LEAVE_BLANKS_OUT, cast, refuse
from rankcf.errors import RankCFError, unknown_name

CODES = (0.0, -1.0)  # what "not rated" is stored as, where it does not stand apart
MAX_TYPES = 100
EventTypes = dict[str, Any]  # each type's number of rows, and its weight or 0 if it is left out


class Levels:
    """The distinct values, ascending, and how often each occurs."""

    def __init__(self, numbers: pl.Series) -> None:
        self.size = len(numbers)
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


def settle_ratings(cells: Cells) -> bool:
    """Whether there are ratings. If not, a column that was taken for them is dropped."""
    options = cells.options
    are_declared = options.feedback == "ratings" or bool(options.scale and not options.feedback)
    if are_declared and "count" in cells and "rating" not in cells:
        cells.put("rating", cells.frame["count"])
    if "rating" not in cells and are_declared:
        raise RankCFError("found no rating column. Name it with --column rating=NAME.")
    if "rating" not in cells:
        return False
    if options.feedback == "events" or ("count" in options.columns and "count" in cells):
        marks = cells.frame.drop_in_place("rating").cast(float, strict=False)
        if "count" not in cells and marks.is_in([-1.0, 0.0, 1.0]).fill_null(False).all():
            cells.put("count", marks)  # yes or no, and a no is no event
        return False
    if "event" in cells and cells.frame["rating"].has_nulls():
        answers: Any = {"the rows are events": {"feedback": "events"}} | LEAVE_BLANKS_OUT
        raise Doubt("it has types of event, and only some rows have a rating.", answers)
    levels = Levels(cells.parse_numbers("rating"))
    if levels.values.tolist() == [1.0] and not are_declared:
        cells.frame = cells.frame.drop("rating")
        return False
    _check_ratings(cells, levels)
    cells.frame = cells.frame.drop("count", "event_weight", strict=False)
    return True


def _check_ratings(cells: Cells, levels: Levels) -> None:
    """Refuse values outside a declared scale. Without one, ask about any that may be no rating."""
    options, numbers = cells.options, cells.frame["rating"]
    if options.scale:
        low, high = options.scale
        problem = f"the rating {{}} is not within {low:g} to {high:g}. --missing leaves it out."
        refuse(~numbers.is_between(low, high), cells.lines, numbers, problem)
        return
    ends, name = tuple(levels.values[[0, -1]].tolist()), cells.names.get("rating")
    is_unnamed = cells.sheet.names is None and "rating" not in options.columns
    is_large = levels.are_counts() or (is_unnamed and levels.quantile(0.5) > 1000)
    if odd := None if is_large else levels.odd_one():
        value, why = odd
        is_it = numbers == value
        raise Doubt(
            f"{cells.lines.name} {cells.lines[is_it.arg_max() or 0]}: the rating {value:g} {why}, "
            f"and is in {is_it.sum():,} row(s), {100 * is_it.sum() / len(numbers):.2g}% of all.",
            {'it means "not rated" or is a slip': {"missing": f"{value:.15g}"}}
            | {"it is a rating": {"scale": ends}},
        )
    mostly_ones = ends[0] == 1 and levels.counts[0] > levels.size / 2 > 5  # as small counts are
    is_large |= is_unnamed and mostly_ones
    is_plain = not is_large and (not is_unnamed or are_stars(pl.Series(levels.values)))
    if is_plain or options.feedback or "rating" in options.columns:
        return
    counts: Any = {"they are counts, such as plays or hours": {"count": name}}
    rated = {"they are ratings": {"feedback": "ratings"}}
    ids = {"they are ids, or anything else": {"rating": "none"}} if is_unnamed else {}
    answers = (counts | rated if is_large else rated | counts) | ids
    raise Doubt(
        f"half the values in column {name!r} are {levels.quantile(0.5):g} or less, and they run "
        f"up to {ends[1]:g}, which is unlike stars.",
        ids | answers if levels.quantile(0.5) > 1000 else answers,
    )


def keep_types(cells: Cells) -> EventTypes:
    """Keep the rows of the types that `event` names, or else of all that are a choice."""
    wanted = _weights(cells.options.event)
    if "event" not in cells:
        if wanted and not cells.options.shared and len(cells.names) < cells.sheet.width:
            raise RankCFError("found no column of types. Name it with --column event=NAME.")
        cells.notes += ["It has no types of event, so all rows are kept."] * bool(wanted)
        return {}
    written = cast(cells.frame["event"].cast(pl.String).fill_null("(blank)"), pl.Categorical)
    spellings = written.value_counts().sort("count", "event", descending=[True, False])
    if len(spellings) > MAX_TYPES:
        answer = {"they are no types": {"event_column": "none"}}
        raise Doubt(f"the types of event have {len(spellings):,} different names.", answer)
    named = {one: _type_name(one) for one in spellings["event"]}
    types: EventTypes = {}
    for spelling, rows in spellings.rows():
        name = named[spelling]
        is_choice = not re.search(PATTERNS["not_chosen"], plain_name(name))
        weight = wanted.get(name, 0.0) if wanted else float(is_choice)
        types[name] = [types.get(name, [0])[0] + rows, weight]
    for name in () if cells.options.shared else wanted.keys() - types.keys():
        raise unknown_name("type of event", name, types)
    weights = {spelling: types[name][1] for spelling, name in named.items()}
    is_weighed = bool({*weights.values(), *wanted.values()} - {0, 1})
    if is_weighed or 0 in weights.values():
        each = written.replace_strict(weights, return_dtype=pl.Float64)
        cells.frame = cells.frame.with_columns([each.alias("event_weight")] * is_weighed)
        cells.leave_out(each == 0, "have a type of event that is not kept")
    advice = "" if wanted else " Choose and weigh them with --event TYPE=WEIGHT."
    cells.notes.append(f"Types of event: {describe_types(types)}.{advice}")
    return types


def describe_types(types: EventTypes) -> str:
    remarks = {0: " (left out)", 1: ""}
    return ", ".join(
        f"{name} {rows:,}{remarks.get(weight, f' (weight {weight:g})')}"
        for name, (rows, weight) in types.items()
    )


def _type_name(written: Any) -> str:
    return re.sub(r"[\s_-]+", "_", str(written).strip().lower())


def _weights(given: Any) -> dict[str, float]:
    """From "cart", "cart=2", a list of those, or {type: weight}."""
    texts = np.ravel(np.array([] if given is None else given, object))
    pairs = (f"{text}=1".split("=")[:2] for text in texts)
    weights = {}
    for name, weight in given.items() if isinstance(given, Mapping) else pairs:
        number = pl.Series([str(weight).replace(",", ".").strip()]).cast(float, strict=False)[0]
        if number is None or not 0 < number < np.inf:
            raise RankCFError(f"The weight of {name!r} must be a number above 0, not {weight!r}.")
        weights[_type_name(name)] = number
    return weights
