"""A quick measure of top-N accuracy, for methods that choose settings while fitting."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats, Rows
from rankcf.methods.lists.ordering import best_unseen, unseen_mask
from rankcf.methods.training import Training

MAX_USERS = 3000


def validation_users(train: Training, aside: Rows) -> NDArray[np.intp]:
    """Users with ratings both kept and set aside; a fixed random sample if there are many."""
    users = np.flatnonzero((aside.lengths > 0) & (train.by_user.lengths > 0))
    return np.sort(users[np.argsort(train.user_keys[users])[:MAX_USERS]])


def held_out_precision(
    scores_of: Callable[[NDArray[np.intp]], Floats], train: Training, aside: Rows, n: int = 10
) -> float:
    """The share of users' n best unseen items that are among their ratings set aside."""
    users, n = validation_users(train, aside), min(n, train.n_items - 1)

    def hits(first: int, stop: int) -> int:
        rows = users[first:stop]
        best = best_unseen(train, train.profiles(rows), scores_of(rows), n)
        not_aside = unseen_mask(aside.take(rows), train.n_items)
        return int((~not_aside[best.row_of_entry(), best.columns]).sum())

    size = max(500_000 // train.n_items, 1)
    return sum(map_blocks(hits, len(users), size, "Validating")) / max(n * len(users), 1)
