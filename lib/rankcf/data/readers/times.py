"""Cells as times. One that cannot be right costs its own row's time, and no other row's."""

import re
import warnings
from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankcf.data.readers.columns import as_numbers
from rankcf.data.readers.values import cast, on_all_cores, refuse

DAY_AND_MONTH = r"^\s*(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d\d)\b"
HAS_DATE = r"\d{4}|\d[-/. ]\w+[-/., ]+\d"
DAY = 86_400_000_000  # dates are held in microseconds
FAR = 3  # a stray time lies beyond a gap of this many times the span of the usual ones
VERY_FAR = 50  # beyond this gap, one time counts as stray even if many rows have it


def parse_times(cells: pl.Series, lines: pl.Series, day_first: bool | None) -> pl.Series:
    """Whole numbers that sort as the times do, or null where a cell is blank or unreadable."""
    if cells.dtype in (pl.Date, pl.Datetime):
        cells = cells.dt.epoch("us")
    if not cells.dtype.is_numeric():
        cells = cells.cast(pl.String)
        sample = cells.drop_nulls().gather_every(cells.count() // 1000 + 1).str.strip_chars()
        if 2 * as_numbers(sample).count() < len(sample):
            return _parse_dates(cells, lines, day_first)
        whole = cast(cells, pl.Int64)
        cells = as_numbers(cells.str.strip_chars()) if whole.null_count() else whole
    cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
    refuse(cells.is_null() & (cells.count() == 0), lines, cells, "the time is missing.")
    if cells.dtype.is_float() and (cells != cells.round()).any():
        cells = (cells * (1e6 if cells.abs().le(1e12).all() else 1)).round()
    times = cells.cast(pl.Int64, strict=False)
    refuse(times.is_null() & (times.count() == 0), lines, cells, "{} is not a time.")
    if times.is_between(10**6, 32 * 10**6).all():
        ends_in_year = (times % 10_000).is_between(1900, 2099)  # no month is 19 or 20
        problem = "{} ends in its year. Write dates as 2024-01-31."
        refuse(ends_in_year & ends_in_year.all(), lines, cells, problem)
    return times


def with_time_of_day(dates: pl.Series, cells: pl.Series, lines: pl.Series) -> pl.Series:
    """Whole numbers that sort by date and then by the clock, if the cells are times of day."""
    if cells.dtype not in (pl.String, pl.Time):
        return dates
    clock = cells.cast(pl.String).str.extract(r"(\d{1,2}:\d\d.*)")
    if clock.is_null().all():
        return dates
    moments = _parse_dates("2000-01-01 " + clock.fill_null("0:00"), lines, None).fill_null(0)
    if (dates % DAY == 0).all():
        return dates + moments % DAY
    both = pl.DataFrame({"date": dates, "clock": moments}).to_struct()  # dates in an unknown unit
    return both.rank("dense").cast(pl.Int64).set(dates.is_null(), None)


def _parse_dates(cells: pl.Series, lines: pl.Series, day_first: bool | None) -> pl.Series:
    """polars reads the usual spellings of a file. pandas, which is far slower, reads the rest."""
    import pandas as pd

    has_day_and_month = on_all_cores(cells, pl.first().str.contains(DAY_AND_MONTH))[0].any()
    spelt = _year_first(cells, lines, day_first) if has_day_and_month else cells
    sample = spelt.drop_nulls().gather_every(spelt.count() // 20 + 1)
    has_date = sample.str.contains(HAS_DATE)
    refuse(~has_date.head(1) & (not has_date.any()), lines, sample, "{} has no date in it.")
    with warnings.catch_warnings(action="ignore"):
        forms = Counter(map(pd.tseries.api.guess_datetime_format, sample))
    times = pl.Series(dtype=pl.Int64).extend_constant(None, len(cells))
    for form, _ in forms.most_common(4):
        if form and times.count() < spelt.count() and re.search("%Y.%m.%d|%[bB]", form):
            form = form.replace(".%f", "%.f").replace("%z", "%#z").replace("%Z", "UTC")
            read = pl.first().str.to_datetime(form, time_unit="us", strict=False, cache=False)
            times = times.fill_null(on_all_cores(spelt, read)[0].to_physical())
    left = spelt.filter(times.is_null()).unique().drop_nulls()
    if len(left := left.filter(left.str.contains(HAS_DATE))):
        parsed = pd.to_datetime(left.to_list(), format="mixed", utc=True, errors="coerce")
        moments = pl.Series(parsed.tz_localize(None).as_unit("us").to_numpy()).to_physical()
        times = times.fill_null(spelt.replace_strict(left, moments, default=None))
    is_hopeless = 2 * times.count() < cells.count()
    refuse(times.is_null() & cells.is_not_null() & is_hopeless, lines, cells, "{} is not a date.")
    return times


def _year_first(cells: pl.Series, lines: pl.Series, day_first: bool | None) -> pl.Series:
    """31/1/24 as 2024-1-31. One day above 12 settles the order for the whole file."""
    first, mark, second = cells.str.extract_groups(DAY_AND_MONTH).struct.unnest()[:, :3]
    first, second = first.cast(pl.Int8), second.cast(pl.Int8)
    if day_first is None:
        short = cells.str.contains(r"^\d\d-\d\d-\d\d\b")
        refuse(short, lines, cells, "{} may start or end with its year. Write dates as 2024-01-31.")
        day_first = bool((first > 12).any() or ((mark == ".").any() and not (second > 12).any()))
        if not day_first and not (second > 12).any():
            answers = {f"it is the {one}": {"day_first": one == "day"} for one in ("day", "month")}
            refuse(first != second, lines, cells, "{} may put the day or the month first.", answers)
    month = second if day_first else first
    refuse(month > 12, lines, cells, "{} has day and month in another order.")
    spelt = cells.str.replace(DAY_AND_MONTH, "$4-$3-$1" if day_first else "$4-$1-$3")
    return spelt.str.replace(r"^([0-6]\d-)", "20$1").str.replace(r"^([7-9]\d-)", "19$1")


def in_unit_of(times: NDArray[np.int64], usual: int) -> NDArray[np.int64]:
    """Seconds, milliseconds and so on since 1970, converted to the unit that `usual` is in."""
    if usual < 3e8 or (times.min() > usual / 100 and times.max() < usual * 100.0):
        return times
    thousands = np.log(np.maximum(times, 1) / usual) / np.log(1000)
    steps = np.rint(thousands).astype(np.int64)
    is_date = (np.abs(thousands - steps) < 0.1) & (times > 3e8)
    if np.mean(~is_date & (np.abs(thousands) > 0.3)) > 0.02:  # they count from another start
        return times
    factors = 1000 ** np.abs(steps * is_date)
    return np.where(steps > 0, times // factors, times * factors)


def time_text(time: int, usual: int) -> str:
    """As a date if `usual` is one, in seconds since 1970 or a finer unit. Otherwise as it is."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if 3e7 < usual / per_second < 5e9:
            return str(np.datetime64(time // per_second, "s")).replace("T", " ")
    return str(time)


def turns(frame: pl.DataFrame) -> NDArray[np.int64]:
    """Each row's place in order of time. Equal or absent times leave the rows' own order."""
    times = frame["timestamp"] if "timestamp" in frame.columns else pl.zeros(len(frame), eager=True)
    return times.rank("ordinal").cast(pl.Int64).to_numpy()


def with_sound_times(frame: pl.DataFrame) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Times in one unit, with blank and stray ones set to the earliest, and notes that say so."""
    if "timestamp" not in frame.columns:
        return frame, ()
    lines, cells = frame.to_series(0), frame["timestamp"].cast(pl.Int64)
    sample = np.sort(cells.drop_nulls().gather_every(cells.count() // 100_000 + 1).to_numpy())
    given = cells.fill_null(usual := int(sample[len(sample) // 2])).to_numpy()
    times, is_blank = in_unit_of(given, usual), cells.is_null().to_numpy()
    is_stray = _strays(times, in_unit_of(sample, usual))
    old = "so they count as the oldest"
    remarks = {
        "have a time in another unit, such as milliseconds, which was converted": times != given,
        f"have no readable time, {old}": is_blank,
        f"have a time far from all others, {old}": is_stray,
    }
    notes = tuple(
        f"{rows.sum():,} row(s) {what}. The first is {lines.name} {lines[int(rows.argmax())]}."
        for what, rows in remarks.items()
        if rows.any()
    )
    if not notes:
        return frame, ()
    is_unknown = is_blank | is_stray
    times = np.where(is_unknown, times[~is_unknown].min(), times)
    return frame.with_columns(timestamp=times), notes


def _strays(times: NDArray[np.int64], sample: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Slips are few. Many rows beyond a gap are a part of the log, which went on after a pause."""
    low, high = np.quantile(sample, [0.1, 0.9], method="nearest")
    is_stray = np.zeros(len(times), np.bool_)
    if len(times) < 20 or low == high:
        return is_stray
    span = float(high) - float(low)
    for way, edge, end in ((1, high, times.max()), (-1, low, times.min())):
        if abs(float(end) - float(edge)) > FAR * span:
            tail, rows = np.unique(way * times[way * times >= way * edge], return_counts=True)
            gaps = np.diff(tail.astype(float)) / span
            for at in np.flatnonzero(gaps > FAR)[:1] + 1:
                is_placeholder = gaps[at - 1] > VERY_FAR and len(tail[at:]) <= 3
                if is_placeholder or rows[at:].sum() <= 3 + len(times) / 1000:
                    is_stray |= way * times >= tail[at]
    return is_stray
