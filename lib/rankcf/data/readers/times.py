"""Times that cannot be right. Each costs its own row's time, and no other row's."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

FAR = 3  # a stray time lies beyond a gap of this many times the span of the usual ones
VERY_FAR = 50  # beyond this gap, one time counts as stray even if many rows have it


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
