"""Scoring ranked lists against held-out ratings.

Items with equal scores could have come in any order, so every metric is its mean over those
orders. No list can profit from file order or id order.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from rankcf.data.ids import columns_of, frame_column
from rankcf.data.ratings import Ratings
from rankcf.data.readers.options import checked_scale
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError, warn

CUTOFFS = (1, 3, 5, 10)
NAMES = ("ndcg", "ndcg_linear", "precision", "map")


def grades(ratings: Floats, low: float, high: float) -> Floats:
    """The r of the gain 2^r - 1.

    Ratings within 0 to 10 are used as they are. Larger ones would let the top rating outweigh
    all others and negative ones would take NDCG out of [0, 1], so those are put on 0 to 5.
    """
    low = min(low, 0.0)
    if low == 0 and high <= 10:
        return ratings
    return 5 * (ratings - low) / (high - low) if high > low else np.full(len(ratings), 5.0)


def relevance_threshold(low: float, high: float) -> float:
    """4 on five- and six-star scales, as in the thesis; otherwise the top 30% of the scale."""
    return 4.0 if low >= 0 and 4 < high <= 6 else low + 0.7 * (high - low)


def lists_frame(ranked: Any) -> pl.DataFrame:
    """Columns user, item and score of a caller's frame, in which ranks may stand for scores."""
    names = set(getattr(ranked, "columns", ()))
    if "trained_on" in names:
        marks = frame_column(ranked, "trained_on").cast(pl.String).str.to_lowercase()
        if leaks := marks.is_in(["true", "1"]).sum():
            raise RankCFError(
                f"The model was fitted on {leaks:,} of these {len(marks):,} pairs, so scoring them "
                "would flatter it. Fit on ratings without them, such as `rankcf split` writes."
            )
    if "score" in names or "rank" not in names:
        return columns_of(ranked, ("user", "item", "score"), "The ranked lists")
    by_rank = columns_of(ranked, ("user", "item", "rank"), "The ranked lists")
    return by_rank.select("user", "item", score=-pl.col("rank"))


class ScoredLists:
    """Each test user's list, best first, with the held-out rating of each item or NaN."""

    def __init__(self, ranked: Any, test: Ratings) -> None:
        user, item, score = lists_frame(ranked)
        scores = score.to_numpy()
        repeated = pl.DataFrame({"user": user, "item": item}).is_duplicated()
        if repeated.any():
            row = repeated.arg_max() or 0
            raise RankCFError(f"Item {item[row]!r} is listed twice for user {user[row]!r}.")
        users, items = test.users.find(user), test.items.find(item)
        if len(users) and (users < 0).all():
            raise RankCFError(f"No listed user, such as {user[0]!r}, is in the test ratings.")
        if len(items) and (items < 0).all():
            warn(f"No listed item, such as {item[0]!r}, is in the test ratings.")
        # The item key only fixes the order of additions within a tie.
        order = np.lexsort((items, -scores, users))[(users < 0).sum() :]
        users, items, scores = users[order], items[order], scores[order]
        self._source_rows, self._item_ids = order, item

        truth = test.by_user
        held_out = truth.row_of_entry().astype(np.int64) * test.n_items + truth.columns
        wanted = users.astype(np.int64) * test.n_items + items
        self._entry = np.minimum(np.searchsorted(held_out, wanted), len(held_out) - 1)
        self.is_held_out = (held_out[self._entry] == wanted) & (items >= 0)
        self.rows = Rows.from_sorted(users, items, scores, test.n_users)
        self.places = self.rows.places()
        self._opens_tie = (self.places == 0) | (scores != np.roll(scores, 1))
        self._tie = np.cumsum(self._opens_tie) - 1
        self._tie_size = np.bincount(self._tie)[self._tie]

    def first_items(self, k: int) -> pl.Series:
        """The items in everyone's first k; within a tie, in the order given."""
        order = np.lexsort((self._source_rows, self._tie))
        return self._item_ids.gather(self._source_rows[order][self.places < k])

    def expected(self, of_held_out: Floats) -> Floats:
        """At each place, the mean over its tie of a number given for each held-out rating."""
        listed = np.where(self.is_held_out, of_held_out[self._entry], 0.0)
        return np.bincount(self._tie, listed)[self._tie] / self._tie_size

    def total(self, at_place: Floats, k: int) -> Floats:
        """Each user's sum over the first k places."""
        return self.rows.sums(np.where(self.places < k, at_place, 0.0))

    def dcg(self, gain_at_place: Floats, k: int) -> Floats:
        return self.total(gain_at_place / np.log2(self.places + 2), k)

    def precision_at_hits(self, hit: Floats) -> Floats:
        """At each place, the expectation of (is a hit) * (precision so far): the terms of AP."""
        tie_start = np.flatnonzero(self._opens_tie)[self._tie]
        before = np.cumsum(hit) - hit
        before_tie = before[tie_start] - before[np.arange(len(hit)) - self.places]
        others_in_tie = (hit * self._tie_size - 1) / np.maximum(self._tie_size - 1, 1)
        hits_so_far = np.round(before_tie) + 1 + (np.arange(len(hit)) - tie_start) * others_in_tie
        return hit * hits_so_far / (self.places + 1)


def ndcg(lists: ScoredLists, truth: Rows, gains: Floats, cutoffs: Sequence[int]) -> list[Floats]:
    """Each user's DCG over that of the best order; with no gain to be had, any list is best."""
    best_gains = gains[np.lexsort((-gains, truth.row_of_entry()))]
    places = truth.places()
    at_place, has_list = lists.expected(gains), (lists.rows.lengths > 0).astype(float)
    results = []
    for k in cutoffs:
        ideal = truth.sums(np.where(places < k, best_gains / np.log2(places + 2), 0.0))
        ratio = np.divide(lists.dcg(at_place, k), ideal, out=has_list.copy(), where=ideal > 0)
        results.append(np.minimum(ratio, 1.0))
    return results


def scale_of(test: Ratings, given: tuple[float, float] | None) -> tuple[float, float]:
    return (test.source_scale or test.scale) if given is None else checked_scale(given)


def evaluate_users(
    ranked: Any,
    test: Ratings,
    cutoffs: Sequence[int] = CUTOFFS,
    relevant: float | None = None,
    scale: tuple[float, float] | None = None,
) -> pl.DataFrame:
    """One row for each test user, with the metrics of an order of their held-out items."""
    scale = scale_of(test, scale)
    if relevant is not None and relevant > scale[1]:
        warn(f"The scale ends at {scale[1]:g}, so no rating is a hit from {relevant:g}.")
    if not scale[0] <= test.scale[0] <= test.scale[1] <= scale[1]:
        raise RankCFError(f"Some test ratings lie outside the scale {scale[0]:g} to {scale[1]:g}.")
    lists, truth = ScoredLists(ranked, test), test.by_user
    grade = grades(truth.values, *scale)
    threshold = relevance_threshold(*scale) if relevant is None else relevant
    is_relevant = (truth.values >= threshold).astype(np.float64)
    hit = lists.expected(is_relevant)
    average_precision = lists.precision_at_hits(hit)
    n_relevant = np.maximum(truth.sums(is_relevant), 1)
    by_metric = {
        "ndcg": ndcg(lists, truth, 2**grade - 1, cutoffs),
        "ndcg_linear": ndcg(lists, truth, grade, cutoffs),
        "precision": [lists.total(hit, k) / k for k in cutoffs],
        "map": [lists.total(average_precision, k) / n_relevant for k in cutoffs],
    }
    columns = {
        f"{metric}@{k}": values
        for metric, at_cutoffs in by_metric.items()
        for k, values in zip(cutoffs, at_cutoffs, strict=True)
    }
    return pl.DataFrame({"user": test.users.values, "listed": lists.rows.lengths, **columns})


def mean_metrics(per_user: pl.DataFrame) -> dict[str, float]:
    """The mean of each metric, and how many users stand behind it."""
    means = {name: float(per_user[name].to_numpy().mean()) for name in per_user.columns[2:]}
    without_list = int((per_user["listed"] == 0).sum())
    return means | {"users": len(per_user), "users_without_list": without_list}
