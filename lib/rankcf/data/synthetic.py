"""Made-up ratings with long tails and planted tastes, for tests of scale."""

import numpy as np
import polars as pl

from rankcf.data.ids import Ids
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Rows, offsets
from rankcf.errors import RankCFError

TASTES = 8
BLOCK_USERS = 20_000


def synthetic(
    n_users: int, n_items: int, n_ratings: int, seed: int = 0, activity_spread: float = 1.0
) -> Ratings:
    """Ratings of 1 to 5, exactly `n_ratings` of them, named "synthetic".

    Users' activity is log-normal (`activity_spread=0` makes it equal). Items' popularity falls
    as (rank + n_items / 30)^-1.5, which gives ml-1m's shape about ml-1m's co-ratings. A rating
    is a user's bias, an item's quality, the product of their taste vectors, and noise.
    """
    if not (min(n_users, n_items) >= 1 and n_users <= n_ratings <= n_users * (n_items // 3)):
        raise RankCFError("Ask for at least one rating a user, and at most a third of all pairs.")
    rng = np.random.default_rng(seed)
    counts = _counts(rng.lognormal(0, activity_spread, n_users), n_ratings, n_items // 3)
    popularity = rng.permutation((np.arange(n_items) + n_items / 30) ** -1.5)
    quality = 0.15 * np.log(popularity / np.median(popularity)) + rng.normal(0, 0.4, n_items)
    item_tastes = rng.normal(0, 0.45, (TASTES, n_items)).astype(np.float32)
    urn = np.repeat(np.arange(n_items), np.ceil(popularity / popularity.min() * 8).astype(int))
    items, stars = np.empty(n_ratings, np.int32), np.empty(n_ratings)
    starts = offsets(counts)
    for first in range(0, n_users, BLOCK_USERS):
        block = counts[first : first + BLOCK_USERS]
        user, item = np.divmod(_distinct_pairs(block, urn, n_items, rng), n_items)
        liking = 3.3 + rng.normal(0, 0.4, len(block))[user] + quality[item]
        for taste in item_tastes:
            liking += rng.normal(0, 0.45, len(block))[user] * taste[item]
        entries = slice(starts[first], starts[first + len(block)])
        items[entries] = item
        stars[entries] = np.clip(np.rint(liking + rng.normal(0, 0.7, len(item))), 1, 5)
    users, catalogue = (Ids(pl.int_range(1, n + 1, eager=True)) for n in (n_users, n_items))
    name = f"synthetic-{n_users}x{n_items}"
    ratings = Ratings(users, catalogue, Rows(starts, items, stars), name=name)
    all_rated = np.bincount(items, minlength=n_items).all()
    return ratings if all_rated else ratings.select(np.ones(n_ratings, np.bool_))


def _counts(activity: np.ndarray, total: int, most: int) -> np.ndarray:
    """Whole numbers from 1 to `most`, roughly in proportion to activity, that add up to `total`."""
    counts = np.ones(len(activity), np.int64)
    while (left := total - counts.sum()) > 0:
        share = np.cumsum(activity * (counts < most))
        counts += np.diff(np.rint(share * (left / share[-1])).astype(np.int64), prepend=0)
        np.minimum(counts, most, out=counts)
    return counts


def _distinct_pairs(
    counts: np.ndarray, urn: np.ndarray, n_items: int, rng: np.random.Generator
) -> np.ndarray:
    """Sorted keys user * n_items + item, drawing again for as long as items repeat."""
    finished, pairs, missing = [], np.empty(0, np.int64), counts
    while missing.any():
        users = np.repeat(np.arange(len(counts)), missing)
        pairs = np.sort(np.append(pairs, users * n_items + rng.choice(urn, len(users))))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        owner = pairs // n_items
        missing = (counts - np.bincount(owner, minlength=len(counts))) * (missing > 0)
        finished.append(pairs[missing[owner] == 0])
        pairs = pairs[missing[owner] > 0]
    return np.sort(np.concatenate(finished))
