"""Who shares an item with a user, and which items share raters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.compute.linalg import mirror_lower
from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats, Rows
from rankcf.methods.training import Training


class Tally(NamedTuple):
    """One thread's working arrays for `co_raters`."""

    counts: NDArray[np.int32]  # a zero for every user between calls
    found: NDArray[np.int32]

    @classmethod
    def of(cls, n_users: int) -> "Tally":
        return cls(np.zeros(n_users, np.int32), np.empty(n_users + 1, np.int32))


@kernel
def co_raters(items: NDArray, by_item: Rows, tally: Tally) -> tuple[NDArray, NDArray]:
    """The users who rated any of these items, and how many each rated.

    The cost follows the co-ratings and not the number of users. The next call reuses the first
    array. Given a user-by-item index and some users, it finds items instead.
    """
    counts, found, n_found = tally.counts, tally.found, np.uint64(0)
    starts, raters, visits = by_item.starts, by_item.columns, 0
    for item in items:
        visits += starts[item + 1] - starts[item]
    sweep = visits > 2 * len(counts)  # then looking at everyone once costs less than noting each
    for item in items:
        for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
            user = np.uint32(raters[entry])
            if not sweep:
                found[n_found] = user
                n_found += np.uint64(counts[user] == 0)
            counts[user] += 1
    for other in range(len(counts) * sweep):
        found[n_found] = other
        n_found += np.uint64(counts[other] != 0)
    shared = np.empty(n_found, np.int32)
    for k in range(n_found):
        shared[k], counts[np.uint32(found[k])] = counts[np.uint32(found[k])], 0
    return found[: len(shared)], shared


def co_occurrence(
    train: Training, items: NDArray[np.int32], user_weights: Floats
) -> NDArray[np.float32]:
    """For each pair of these ascending items, the total weight of the users who rated both."""
    place = np.full(train.n_items, -1, np.int32)
    place[items] = np.arange(len(items))
    placed = train.by_user._replace(columns=place[train.by_user.columns])
    placed = placed.keep(placed.columns >= 0)
    total, by_item = np.zeros((len(items), len(items)), np.float32), train.by_item

    def fill(first: int, stop: int) -> None:
        _co_occurrence(first, items[first:stop], by_item, placed, user_weights, total[first:stop])

    map_blocks(fill, len(items), 64, "Counting co-occurrences")
    return mirror_lower(total)


@kernel
def _co_occurrence(
    first: int, items: NDArray, by_item: Rows, by_user: Rows, weights: NDArray, out: NDArray
) -> None:
    starts, others = by_user.starts, by_user.columns
    for row in range(len(items)):
        sums = out[row]
        for user in by_item.columns[by_item.starts[items[row]] : by_item.starts[items[row] + 1]]:
            weight, entry = np.float32(weights[user]), np.uint64(starts[user])
            while others[entry] < first + row:  # the user's row holds this item, so it ends
                sums[np.uint32(others[entry])] += weight
                entry += np.uint64(1)
            sums[first + row] += weight
