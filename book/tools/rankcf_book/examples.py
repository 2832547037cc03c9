"""Moving between Ratings and the small matrices that worked examples use."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Rows
from rankcf.data.splits import densest_part
from rankcf.errors import warn
from rankcf.methods.base import Method
from rankcf.methods.training import Profiles
from rankcf.report.notebook import table
from rankcf_book import failed_checks

failed_checks.explain_from_now_on()


def corner(ratings: Ratings, n_users: int = 200, n_items: int = 60) -> tuple[Floats, list[str]]:
    """Some raters of the most rated items, as whole stars from 1 to 5, and the items' titles.

    The user in row 0 has rated about a third of the items, so there is something to recommend.
    """
    part = densest_part(ratings, n_users, n_items)
    matrix = np.full((part.n_users, part.n_items), np.nan)
    matrix[part.by_user.row_of_entry(), part.by_user.columns] = part.by_user.values
    stars = np.rint(np.interp(matrix, (np.nanmin(matrix), np.nanmax(matrix)), (1, 5)))
    stars = np.roll(stars, -np.abs(part.by_user.lengths - part.n_items / 3).argmin(), axis=0)
    if np.isnan(stars[0]).sum() < 3:
        stars[0, ::2] = np.nan
    return stars, [ratings.title(item) for item in part.items.values]


def scores_of(model: Method, user: Any, items: Any) -> Floats:
    """A fitted model's scores of these items, in the order given."""
    pairs = pl.DataFrame({"item": items}).with_columns(user=pl.lit(user))
    return pairs.join(model.rank(pairs), "item", maintain_order="left")["score"].to_numpy()


def as_method(name: str, score: Callable[[Floats, int, Any], Any]) -> type[Method]:
    """A chapter's function as a method that `rankcf.compare` can run.

    `score(R, user, items)` gets the training ratings as a matrix with NaN for no rating, a row of
    it, and some of its columns. It returns a score for each of those.
    """

    def _score(model: Method, users: Profiles, candidates: Rows) -> Floats:
        train, scores = model.train_, []
        matrix = np.full((train.n_users + 1, train.n_items), np.nan)  # the last row is a new user's
        matrix[train.by_user.row_of_entry(), train.by_user.columns] = train.by_user.values
        for row, user in enumerate(users.users):
            rated, values = users.ratings.row(row)
            matrix[-1] = np.nan
            matrix[-1, rated] = values
            own, user = (matrix, train.n_users) if user < 0 else (matrix[:-1], user)
            scores.append(score(own, user, candidates.row(row)[0]))
        return np.concatenate(scores)

    return type("FromCells", (Method,), {"name": name, "_score": _score})


def show_top(scores: Floats, items: Any, titles: Sequence[str], n: int = 5) -> None:
    """The n best of these items, which are positions in `titles`, with their scores."""
    best = np.argsort(-np.round(scores, 9), kind="stable")[:n]
    table({"film": [titles[items[at]] for at in best], "score": np.take(scores, best)})


def as_ratings(matrix: Floats) -> Ratings:
    """Ratings from users by items, with NaN for no rating. The ids are the positions."""
    rows, columns = np.nonzero(~np.isnan(matrix))
    frame = pl.DataFrame({"user": rows, "item": columns, "rating": matrix[rows, columns]})
    return Ratings.from_frame(frame, scale=(np.nanmin(matrix), np.nanmax(matrix)))


def matrix_table(matrix: Any, rows: Sequence[Any], columns: Sequence[str], digits: int = 0) -> None:
    """Show a matrix with its labels, and with decimals if it has any."""
    if np.asarray(matrix).dtype.kind == "f" and np.nan_to_num(np.asarray(matrix) % 1).any():
        digits = digits or 2
    cells = dict(zip(columns, np.transpose(matrix), strict=True))
    table({" ": list(map(str, rows))} | cells, digits)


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
    titles = titles.alias("film" if ratings.titles else "item")
    return lists.select("rank", titles, pl.Series("ratings", counts), "score")
