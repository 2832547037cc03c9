"""A history that the model has not seen, as a profile."""

from typing import Any

import numpy as np
import polars as pl

from rankcf.data.events import Events, masked
from rankcf.data.ids import Ids, id_text
from rankcf.data.ratings import Ratings
from rankcf.data.readers import columns, sources
from rankcf.data.readers.options import Options
from rankcf.data.readers.table import ratings_table
from rankcf.data.readers.times import in_unit_of
from rankcf.data.rows import Rows
from rankcf.errors import RankCFError, naming, warn
from rankcf.methods.lists.requests import UserRequest, find_items
from rankcf.methods.training import NEW_USER, Profiles, Scale, Training


def new_user(given: Any, known: Ratings, items: Ids, scale: Scale, train: Training) -> UserRequest:
    """`given` is a frame, {item: value} or items. If `known` was `ordered`, so is it."""
    is_frame = hasattr(given, "columns")
    ids, values, times = _from_frame(given, known) if is_frame else _from_mapping(given, known)
    positions = items.find(ids)
    if (positions < 0).all():
        find_items(items, ids)
    if (positions < 0).any():
        count, first = (positions < 0).sum(), ids[positions.argmin()]
        warn(
            f"Skipped {count:,} of the new user's items, such as {first!r}, that are not in the data."
        )
    rows = np.flatnonzero(positions >= 0)
    rows = rows if times is None else rows[np.argsort(times[rows], kind="stable")]
    turns = np.argsort(positions[rows], kind="stable")
    positions, values, times = masked(rows[turns], positions, values, times)
    rated, starts = np.unique(positions, return_index=True)
    if len(rated) < len(positions) and times is None and not known.events:
        raise RankCFError("The new user rates the same item twice.")
    log = Events(
        np.append(starts, len(rows)), values, times, None if known.sequence is None else turns
    )
    latest = np.ones(len(rated)) if known.events else values[log.starts[1:] - 1]
    ratings = Rows(np.array([0, len(rated)]), rated, scale.to_values(latest))
    (times, turns), key = log.latest(), np.zeros(1, np.uint64)
    order, events = times if turns is None else turns, log if known.events else None
    history = Training(ratings, key, train.item_keys, times, events, order)
    return UserRequest(pl.Series(["new"]), Profiles(ratings, np.int32([NEW_USER]), key, history))


def _from_frame(frame: Any, known: Ratings) -> tuple[list, Any, Any]:
    with naming("The new user's frame"):
        sheet = sources.from_frame(frame)
        if not any(columns.name_fit(name, "user") for name in sheet.names or ()):
            own, user = sheet, pl.repeat(0, len(sheet.lines), eager=True)
            column = lambda at: own.column(at - 1) if at else user  # noqa: E731
            sheet = own._replace(
                names=["user", *(own.names or ())], width=own.width + 1, column=column
            )
        options = Options(feedback=known.feedback, scale=None if known.events else known.scale)
        rows, notes, _ = ratings_table(sheet, options)
        if rows["user"].n_unique() > 1:
            raise RankCFError(f"it holds {rows['user'].n_unique():,} users. Give one user's rows.")
    for note in (note for note in notes if note.startswith(("Left out", "The timestamps"))):
        warn(f"The new user's frame: {note}")
    values, times = rows["count" if known.events else "rating"].cast(float).to_numpy(), None
    if "timestamp" in rows.columns and known.timestamps is not None:
        times = rows["timestamp"].fill_null(strategy="min").to_numpy()
        times = in_unit_of(times, int(known.timestamps[0]))
    return rows["item"].to_list(), values, times


def _from_mapping(given: Any, known: Ratings) -> tuple[list, Any, None]:
    is_list = known.events and not isinstance(given, str)
    pairs = (
        list(given.items())
        if hasattr(given, "items")
        else [(one, 1) for one in given]
        if is_list
        else []
    )
    low, high = (-np.inf, np.inf) if known.events else known.scale
    for item, value in pairs:
        if not (isinstance(value, int | float | np.number | np.bool_) and low <= value <= high):
            on_scale = "" if known.events else f" on the model's scale, {low:g} to {high:g}"
            raise RankCFError(f"The rating {value!r} for item {item!r} is not a number{on_scale}.")
    if known.events and (undone := [id_text(item) for item, count in pairs if count <= 0]):
        warn(
            f"Left out {len(undone):,} of the new user's items, such as {undone[0]!r}, that have a "
            "count of 0 or less, as returns do."
        )
        pairs = [pair for pair in pairs if pair[1] > 0]
    if not pairs:
        raise RankCFError("A new user needs at least one rating, as {item: rating}.")
    return [item for item, _ in pairs], np.array([value for _, value in pairs], float), None
