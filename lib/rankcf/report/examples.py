"""Moving between Ratings and the small matrices that worked examples use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats
from rankcf.errors import warn
from rankcf.report.notebook import table


def as_ratings(matrix: Floats, users: Sequence[Any], items: Sequence[Any]) -> Ratings:
    """Ratings from users by items, with NaN for no rating."""
    rows, columns = np.nonzero(~np.isnan(matrix))
    ids = {"user": pl.Series(users).gather(rows), "item": pl.Series(items).gather(columns)}
    return Ratings.from_frame(
        pl.DataFrame({**ids, "rating": matrix[rows, columns]}),
        scale=(np.nanmin(matrix), np.nanmax(matrix)),
    )


def as_matrix(ratings: Ratings, users: Any, items: Any) -> Floats:
    """These users by these items, with NaN for no rating."""
    rows = ratings.by_user.take(ratings.users.find(list(users)))
    matrix = np.full((rows.n_rows, ratings.n_items + 1), np.nan)  # the last is for unknown items
    matrix[rows.row_of_entry(), rows.columns] = rows.values
    return matrix[:, ratings.items.find(list(items))]


def matrix_table(matrix: Any, rows: Sequence[Any], columns: Sequence[str], digits: int = 0) -> None:
    """Show a matrix with its labels, and with decimals if it has any."""
    if np.asarray(matrix).dtype.kind == "f" and np.nan_to_num(np.asarray(matrix) % 1).any():
        digits = digits or 2
    table(
        {" ": list(map(str, rows))} | dict(zip(columns, np.transpose(matrix), strict=True)), digits
    )


def film(ratings: Ratings, title: str, otherwise: int = 0) -> Any:
    """The id of the film whose title starts so; in other data, of the item that is the
    `otherwise`-th most rated, from 0."""
    items = ratings.items.take(np.argsort(-np.bincount(ratings.by_user.columns), kind="stable"))
    named = (item for item in items if ratings.title(item).startswith(title))
    return next(named, items[min(otherwise, len(items) - 1)])


def someone(ratings: Ratings, user: Any) -> Any:
    """That user's id; in data without them, the id of a fairly active user."""
    (position,) = ratings.users.find([user])
    if position < 0:
        position = np.argsort(ratings.by_user.lengths, kind="stable")[3 * ratings.n_users // 4]
        warn(f"There is no user {user!r}, so {ratings.users.values[int(position)]!r} stands in.")
    return ratings.users.values[int(position)]


def titled(lists: pl.DataFrame, ratings: Ratings) -> pl.DataFrame:
    """A ranked list with titles in place of ids, and each film's number of ratings."""
    counts = np.bincount(ratings.by_user.columns)[ratings.items.find(lists["item"])]
    titles = pl.Series([ratings.title(item) for item in lists["item"]])
    return lists.select(
        "rank",
        titles.alias("film" if ratings.titles else "item"),
        pl.Series("ratings", counts),
        "score",
    )
