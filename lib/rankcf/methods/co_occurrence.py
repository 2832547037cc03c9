"""Who shares an item with a user, and which items share raters."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.compute.linalg import mirror_lower
from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats, Rows, offsets
from rankcf.methods.training import Training

VISITS_AT_A_TIME = 50_000


def new_tally(n_users: int) -> NDArray[np.int32]:
    """One thread's room for `co_raters`: a count for each user, 0 between calls, and a list."""
    return np.zeros((2, n_users + 1), np.int32)


@kernel
def co_raters(items: NDArray, by_item: Rows, tally: NDArray) -> tuple[NDArray, NDArray]:
    """The users who rated any of these items, and how many each rated.

    The cost follows the co-ratings and not the number of users. The next call reuses the first
    array. Given a user-by-item index and some users, it finds items instead.
    """
    counts, found, n_found = tally[0], tally[1], np.uint64(0)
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


def meetings(rated: Rows, by_item: Rows, n_users: int) -> Iterator[tuple[slice, Rows, Rows]]:
    """As many rows at a time as fit the cache: their place, the rows, and their `co_raters`."""
    raters = by_item.starts[rated.columns + 1] - by_item.starts[rated.columns]
    visits, tally = offsets(raters)[rated.starts], new_tally(n_users)
    cuts = np.flatnonzero(np.diff(visits[:-1] // VISITS_AT_A_TIME, prepend=-1)).tolist()
    for first, stop in pairwise([*cuts, rated.n_rows]):
        rows = rated.span(first, stop)
        most = int(min(visits[stop] - visits[first], (stop - first) * n_users))
        yield slice(first, stop), rows, Rows(*_meetings(*rows[:2], by_item, tally, most))


@kernel
def _meetings(
    starts: NDArray, items: NDArray, by_item: Rows, tally: NDArray, most: int
) -> tuple[NDArray, NDArray, NDArray]:
    bounds, n = np.zeros(len(starts), np.int64), 0
    others, shared = np.empty(most, np.int32), np.empty(most, np.int32)
    for row in range(len(starts) - 1):
        found, counts = co_raters(items[starts[row] : starts[row + 1]], by_item, tally)
        for k in range(len(found)):
            others[n + k], shared[n + k] = found[k], counts[k]
        bounds[row + 1] = n = n + len(found)
    return bounds, others[:n], shared[:n]


def co_occurrence(
    train: Training, items: NDArray[np.int32], user_weights: Floats
) -> NDArray[np.float32]:
    """For each pair of these ascending items, the total weight of the users who rated both."""
    by_user = train.matrix(values=np.ones(len(train.by_user.values), np.bool_))[:, items]
    by_item, total = by_user.tocsc(), np.zeros((len(items), len(items)), np.float32)
    index = by_item.indptr, by_item.indices, by_user.indptr, by_user.indices

    def fill(first: int, stop: int) -> None:
        _co_occurrence(first, stop, *index, user_weights, total)

    map_blocks(fill, len(items), 64, "Counting co-occurrences")
    return mirror_lower(total)


@kernel
def _co_occurrence(
    first: int, stop: int, item_starts: NDArray, raters: NDArray, user_starts: NDArray,
    others: NDArray, weights: NDArray, out: NDArray,
) -> None:  # fmt: skip
    for item in range(first, stop):
        for user in raters[item_starts[item] : item_starts[item + 1]]:
            weight, entry = np.float32(weights[user]), np.uint64(user_starts[user])
            while others[entry] < item:  # the user's row holds this item, so it ends
                out[item, np.uint32(others[entry])] += weight
                entry += np.uint64(1)
            out[item, item] += weight
