"""Finding plausible items by evidence, for methods that only predict preference.

    overlap(u, v) = |items of u and v| / sqrt(|items of v|)
    evidence(u, i) = sum of overlap(u, v)^2 over the 60 closest users v who rated i

Rating values play no part. It needs no fitting, so it serves new users and any catalogue.
"""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.compute.top_k import rounded_weights, top_k
from rankcf.data.rows import Rows
from rankcf.methods.co_occurrence import co_raters, new_tally
from rankcf.methods.training import Profiles, Training

NEIGHBORS = 60


def shortlist(
    train: Training, users: Profiles, size: int, allowed: NDArray[np.bool_] | None = None
) -> Rows:
    """Each user's `size` unseen or `allowed` items with most evidence, topped up by popularity."""
    found = _shortlist(
        users.ratings, users.users, train.by_user, train.by_item, train.user_ranks,
        train.by_popularity, new_tally(train.n_users), size,
        np.empty((0, 0), np.bool_) if allowed is None else allowed,
    )  # fmt: skip
    return Rows(*found)


def after_shortlist(
    train: Training, users: Profiles, top: Rows, more: int, allowed: NDArray[np.bool_]
) -> Rows:
    """The ordered shortlists, each followed by `more` items in order of evidence.

    The method has not scored those, so their scores count down from the shortlist's last.
    """
    allowed[top.row_of_entry(), top.columns] = False
    rest = shortlist(train, users, more, allowed)
    rows, popularity_place = rest.row_of_entry(), np.argsort(train.by_popularity)
    order = np.lexsort((popularity_place[rest.columns], -rounded_weights(rest.values), rows))
    ends = top.starts[rows + 1]
    items = np.insert(top.columns, ends, rest.columns[order])
    scores = np.insert(top.values, ends, top.values[ends - 1] - 1 - rest.places())
    return Rows(top.starts + rest.starts, items, scores)


@kernel
def _shortlist(
    rated: Rows, positions: NDArray, by_user: Rows, by_item: Rows, user_ranks: NDArray,
    by_popularity: NDArray, tally: NDArray, size: int, allowed: NDArray,
) -> tuple[NDArray, NDArray, NDArray]:  # fmt: skip
    n_items = len(by_item.starts) - 1
    evidence, touched = np.zeros(n_items), np.empty(n_items, np.int32)
    item_ranks = np.zeros(n_items, np.int32)
    for place in range(len(by_popularity)):
        item_ranks[by_popularity[place]] = len(by_popularity) - 1 - place
    starts = np.zeros(len(positions) + 1, np.int64)
    columns, values = np.empty(len(positions) * size, np.int32), np.zeros(len(positions) * size)
    closest, closeness = np.empty(NEIGHBORS, np.int32), np.empty(NEIGHBORS)
    for row in range(len(positions)):
        seen = rated.columns[rated.starts[row] : rated.starts[row + 1]]
        for item in seen:
            evidence[item] = -np.inf
        for item in range(allowed.shape[1]):
            evidence[item] = 0.0 if allowed[row, item] else -np.inf
        others, shared = co_raters(seen, by_item, tally)
        weights = np.empty(len(others))
        for k in range(len(others)):
            length = by_user.starts[others[k] + 1] - by_user.starts[others[k]]
            weights[k] = float(shared[k]) ** 2 / length * (others[k] != positions[row])
        n_touched = 0
        for slot in range(top_k(others, weights, user_ranks, closest, closeness)):
            other = closest[slot]
            for item in by_user.columns[by_user.starts[other] : by_user.starts[other + 1]]:
                touched[n_touched] = item
                n_touched += evidence[item] == 0
                evidence[item] += closeness[slot]
        weights = np.empty(n_touched)
        for k in range(n_touched):
            weights[k] = evidence[touched[k]] / len(seen)
        at, stop = starts[row], starts[row] + size
        at += top_k(touched[:n_touched], weights, item_ranks, columns[at:stop], values[at:stop])
        for item in by_popularity:
            if at == stop:
                break
            if evidence[item] == 0:
                columns[at] = item
                at += 1
        starts[row + 1] = at
        for item in touched[:n_touched]:
            evidence[item] = 0
        for item in seen:
            evidence[item] = 0
    return starts, columns[: starts[-1]], values[: starts[-1]]
