"""Dividing ratings into a training part and a test part."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rankcf.data.ratings import Ratings
from rankcf.errors import RankCFError


def holdout(
    ratings: Ratings, per_user: int = 10, seed: int = 0, min_ratings: int | None = None
) -> tuple[Ratings, Ratings]:
    """Hold out `per_user` random ratings of each user who has at least `min_ratings`.

    `min_ratings` defaults to twice `per_user`. Other users stay whole in the training part,
    and `test.notes` counts them.
    """
    needed = 2 * per_user if min_ratings is None else min_ratings
    if per_user < 1 or needed <= per_user:
        raise RankCFError("per_user must be at least 1, and min_ratings more than per_user.")
    counts = ratings.by_user.lengths
    tested = counts >= needed
    if not tested.any():
        raise RankCFError(
            f"Holding out {per_user} ratings needs users with {needed} or more, but the most "
            f"that anyone has is {counts.max()}. Hold out fewer for each user."
        )
    place = place_within_user(ratings, ratings.pair_hashes(seed))
    in_test = (place < per_user) & np.repeat(tested, counts)
    note = f"{(~tested).sum():,} user(s) with fewer than {needed} ratings are not tested."
    test = replace(ratings.select(in_test), notes=() if tested.all() else (note,))
    return ratings.select(~in_test), test


def kfold(
    ratings: Ratings, folds: int = 5, fold: int = 0, seed: int = 0
) -> tuple[Ratings, Ratings]:
    """One of `folds` equal random parts of all ratings as the test part, the rest for training."""
    if not (0 <= fold < folds and 2 <= folds <= len(ratings)):
        raise RankCFError(f"Cannot take fold {fold} of {folds} from {len(ratings):,} ratings.")
    in_test = np.zeros(len(ratings), np.bool_)
    in_test[np.argsort(ratings.pair_hashes(seed))[fold::folds]] = True
    return ratings.select(~in_test), ratings.select(in_test)


def place_within_user(ratings: Ratings, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Each rating's place, from 0, when its user's ratings are sorted by these hashes."""
    rows = ratings.by_user
    user_then_key = rows.row_of_entry().astype(np.uint64) << np.uint64(40) | keys >> np.uint64(24)
    place = np.empty(len(keys), np.int64)
    first_of_user = np.repeat(rows.starts[:-1], rows.lengths)
    place[np.argsort(user_then_key, kind="stable")] = np.arange(len(keys)) - first_of_user
    return place
