"""A quick measure of top-N accuracy, for methods that choose settings while fitting."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats, Rows
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ordering import best_allowed
from rankcf.methods.training import Training


def validation_users(train: Training, aside: Rows, most: int = 3000) -> NDArray[np.intp]:
    """Users with ratings both kept and set aside; a fixed random sample if there are many."""
    users = np.flatnonzero((aside.lengths > 0) & (train.by_user.lengths > 0))
    return np.sort(users[np.argsort(train.user_keys[users])[:most]])


def held_out_precision(
    scores_of: Callable[[NDArray[np.intp]], Floats], train: Training, aside: Rows, n: int = 10
) -> float:
    """The share of users' n best unseen items that are among their ratings set aside."""
    users, n = validation_users(train, aside), min(n, train.n_items - 1)

    def hits(first: int, stop: int) -> int:
        rows = users[first:stop]
        profiles = train.profiles(rows)
        unseen = Filters().allowed(profiles.ratings, train.n_items)
        best = best_allowed(train, profiles, scores_of(rows), unseen, n)
        return int(aside.holds(rows[best.row_of_entry()], best.columns).sum())

    size = max(500_000 // train.n_items, 1)
    return sum(map_blocks(hits, len(users), size, "Validating")) / max(n * len(users), 1)
