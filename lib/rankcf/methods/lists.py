"""From scores to ordered lists, with ties settled by lot and never by id or file order."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankcf.data.ids import columns_of, mix
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Rows


def pairs_frame(pairs: Any) -> pl.DataFrame:
    """The distinct (user, item) pairs of Ratings or of a pandas or polars frame."""
    if isinstance(pairs, Ratings):
        return pairs.to_frame().select("user", "item")
    return columns_of(pairs, ("user", "item"), "The pairs").unique()


def lots(user_keys: NDArray[np.uint64], item_keys: NDArray[np.uint64]) -> Floats:
    """A fixed random number in [0, 1) for each pair; the higher lot wins a tie."""
    return (mix(user_keys ^ item_keys) >> np.uint64(11)) / 2.0**53


def best_first(lists: Rows, scores: Floats, n: int | None = None) -> tuple[NDArray[np.intp], Any]:
    """The entries of `lists`, whose values are lots, in output order; and their ranks from 1."""
    order = np.lexsort((-lists.values, -scores, lists.row_of_entry()))
    ranks = np.arange(1, len(order) + 1) - np.repeat(lists.starts[:-1], lists.lengths)
    kept = slice(None) if n is None else ranks <= n
    return order[kept], ranks[kept]


def unseen_mask(seen: Rows, n_items: int) -> NDArray[np.bool_]:
    """For a block of users, the real items that each has not rated."""
    unseen = np.ones((seen.n_rows, n_items), np.bool_)
    unseen[seen.row_of_entry(), seen.columns] = False
    unseen[:, -1] = False  # the cold item
    return unseen


def contenders(scores: Floats, unseen: NDArray[np.bool_], n: int) -> Rows:
    """From a block of catalogue scores, each user's n best unseen items and any tied with them."""
    scores = np.where(unseen, scores, -np.inf)
    place = max(scores.shape[1] - n, 0)
    nth_best = np.partition(scores, place, axis=1)[:, place, None]
    rows, items = np.nonzero(unseen & ~(scores < nth_best))
    values = scores[rows, items].astype(np.float64)
    return Rows.from_sorted(rows, items.astype(np.int32), values, len(scores))
