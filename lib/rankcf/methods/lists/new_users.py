"""A history that the model has not seen, as a profile."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rankcf.data.events import Events, masked
from rankcf.data.ids import Ids
from rankcf.data.ratings import Ratings
from rankcf.data.readers import columns, sources
from rankcf.data.readers.options import Options
from rankcf.data.readers.table import ratings_table
from rankcf.data.readers.times import VERY_FAR, in_unit_of
from rankcf.data.rows import Rows
from rankcf.errors import RankCFError, naming, warn
from rankcf.methods.lists.requests import UserRequest, refuse_unknown
from rankcf.methods.training import NEW_USER, Profiles, Scale, Training


def new_user(given: Any, known: Ratings, items: Ids, scale: Scale, train: Training) -> UserRequest:
    """`given` is a frame, {item: value} or items. If `known` was `ordered`, so is it."""
    read = partial(_from_frame, train=train) if hasattr(given, "columns") else _from_mapping
    ids, values, times, weights = read(given, known)
    positions = items.find(ids)
    is_known, counts = positions >= 0, (values > 0) | (not known.events)
    refuse_unknown("item", ids * (not is_known.any()), "It is not in the training data.")
    for kept, why in ((is_known, "are not in the data"), (counts, "have a count of 0 or less")):
        if count := (~kept).sum():
            first = ids[kept.argmin()]
            warn(f"Skipped {count:,} of the new user's items, such as {first!r}, that {why}.")
    if not len(rows := np.flatnonzero(is_known & counts)):
        raise RankCFError("A new user needs at least one rating, as {item: rating}.")
    rows = rows if times is None else rows[np.argsort(times[rows], kind="stable")]
    turns = np.argsort(positions[rows], kind="stable")
    positions, values, times, weights = masked(rows[turns], positions, values, times, weights)
    rated, starts = np.unique(positions, return_index=True)
    if len(rated) < len(positions) and times is None and not known.events:
        raise RankCFError("The new user rates the same item twice.")
    sequence, key = None if known.sequence is None else turns, np.zeros(1, np.uint64)
    log = Events(np.append(starts, len(rows)), values, times, sequence, weights)
    latest = values[log.starts[1:] - 1]
    if known.events:  # an event of no stated type counts in full
        latest = log.values * (known.scale[1] if weights is None else 1)
    ratings = Rows(np.array([0, len(rated)]), rated, scale.to_values(latest))
    times, sequence = log.latest()
    order = times if sequence is None else sequence
    history = Training(ratings, key, train.item_keys, times, log if known.events else None, order)
    profile = Profiles(ratings, np.array([NEW_USER], np.int32), key, history)
    return UserRequest(pl.Series(["new"]), profile)


def _from_frame(frame: Any, known: Ratings, train: Training) -> tuple[list, Any, Any, Any]:
    if not any(columns.name_fit(str(name), "user") for name in frame.columns):
        frame = frame.assign(user=0) if hasattr(frame, "assign") else frame.with_columns(user=0)
    with naming("The new user's frame"):
        kept = {name: weight for name, (_, weight) in known.event_types.items() if weight}
        scale = None if known.events else known.scale
        options = Options(feedback=known.feedback, scale=scale, event=kept, shared=True)
        rows, notes, *_ = ratings_table(sources.from_frame(frame), options)
        if rows["user"].n_unique() > 1:
            raise RankCFError(f"it holds {rows['user'].n_unique():,} users. Give one user's rows.")
    for note in (note for note in notes if note.startswith(("Left out", "The timestamps"))):
        warn(f"The new user's frame: {note}")
    values, times = rows["count" if known.events else "rating"].cast(float).to_numpy(), None
    if "timestamp" in rows.columns and known.timestamps is not None:
        times = in_unit_of(rows["timestamp"].fill_null(0).to_numpy(), int(known.timestamps[0]))
        is_bad = rows["timestamp"].is_null().to_numpy()
        if train.times is not None:
            is_bad = is_bad | (times - train.ticks[-1] > VERY_FAR * float(np.ptp(train.ticks)))
        if is_bad.any():
            warn(f"{is_bad.sum():,} of the new user's times are blank or far off, so count as old.")
            times = np.where(is_bad, known.timestamps.min(), times)
    weights = rows["event_weight"].to_numpy() if "event_weight" in rows.columns else None
    return rows["item"].to_list(), values, times, weights


def _from_mapping(given: Any, known: Ratings) -> tuple[list, Any, None, None]:
    pairs = list(given.items()) if hasattr(given, "items") else []  # or a pandas Series
    if known.events and not (pairs or isinstance(given, str)):
        pairs = [(item, 1) for item in given]
    low, high = (-np.inf, np.inf) if known.events else known.scale
    for item, value in pairs:
        if not (isinstance(value, int | float | np.number | np.bool_) and low <= value <= high):
            on_scale = "" if known.events else f" on the model's scale, {low:g} to {high:g}"
            raise RankCFError(f"The rating {value!r} for item {item!r} is not a number{on_scale}.")
    return [item for item, _ in pairs], np.array([value for _, value in pairs], float), None, None
