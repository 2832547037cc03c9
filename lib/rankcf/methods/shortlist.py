"""Finding plausible items by evidence, for methods that only predict preference.

    overlap(u, v) = |items of u and v| / sqrt(|items of v|)
    evidence(u, i) = sum of overlap(u, v)^2 over the 60 closest users v who rated i

Rating values play no part. It needs no fitting, so it serves new users and any catalogue.
"""

import numpy as np
from numpy.typing import NDArray

from rankcf.data.rows import Rows
from rankcf.methods.parallel import kernel
from rankcf.methods.training import Profiles, Training

NEIGHBORS = 60


def shortlist(train: Training, users: Profiles, size: int) -> Rows:
    """Each user's `size` unseen items with the most evidence, topped up by popularity."""
    found = _shortlist(
        users.ratings, users.users, train.by_user, train.by_item, train.user_keys,
        train.by_popularity, size,
    )  # fmt: skip
    return Rows(*found)


@kernel
def _offer(scores: NDArray, members: NDArray, score: float, member: int) -> None:
    """Put a member in place of the weakest in a min-heap."""
    at = 0
    while 2 * at + 1 < len(scores):
        child = 2 * at + 1
        if child + 1 < len(scores) and scores[child + 1] < scores[child]:
            child += 1
        if scores[child] >= score:
            break
        scores[at], members[at] = scores[child], members[child]
        at = child
    scores[at], members[at] = score, member


@kernel
def _shortlist(
    rated: Rows,
    positions: NDArray,
    by_user: Rows,
    by_item: Rows,
    user_keys: NDArray,
    by_popularity: NDArray,
    size: int,
) -> tuple[NDArray, NDArray, NDArray]:
    n_items = len(by_item.starts) - 1
    shared = np.zeros(len(user_keys), np.int32)
    met = np.empty(len(user_keys) + 1, np.int32)
    evidence = np.zeros(n_items)
    touched = np.empty(n_items, np.int32)
    tie_break = np.empty(n_items)
    for place in range(len(by_popularity)):
        tie_break[by_popularity[place]] = 1 - 1e-9 * place / n_items
    starts = np.zeros(len(positions) + 1, np.int64)
    columns = np.empty(len(positions) * size, np.int32)
    values = np.empty(len(positions) * size)
    for row in range(len(positions)):
        seen = rated.columns[rated.starts[row] : rated.starts[row + 1]]
        n_met = 0
        for item in seen:
            evidence[item] = -np.inf
            for other in by_item.columns[by_item.starts[item] : by_item.starts[item + 1]]:
                met[n_met] = other
                n_met += shared[np.uint32(other)] == 0
                shared[np.uint32(other)] += 1
        weights, closest = np.zeros(NEIGHBORS), np.zeros(NEIGHBORS, np.int32)
        for other in met[:n_met]:
            weight = float(shared[other]) ** 2 / (by_user.starts[other + 1] - by_user.starts[other])
            weight *= 1 + 1e-9 * (user_keys[other] / 2.0**64)  # ties fall by hash, not by id
            shared[other] = 0
            if weight > weights[0] and other != positions[row]:
                _offer(weights, closest, weight, other)
        n_touched = 0
        for slot in range(NEIGHBORS):
            if weights[slot] > 0:
                other = closest[slot]
                for item in by_user.columns[by_user.starts[other] : by_user.starts[other + 1]]:
                    touched[n_touched] = item
                    n_touched += evidence[item] == 0
                    evidence[item] += weights[slot]
        best, best_items = np.zeros(size), np.zeros(size, np.int32)
        for item in touched[:n_touched]:
            if evidence[item] * tie_break[item] > best[0]:
                _offer(best, best_items, evidence[item] * tie_break[item], item)
        at = starts[row]
        for slot in range(size):
            if best[slot] > 0:
                columns[at], values[at] = best_items[slot], best[slot] / len(seen)
                at += 1
        for item in by_popularity:
            if at == starts[row] + size:
                break
            if evidence[item] == 0:
                columns[at], values[at] = item, 0.0
                at += 1
        starts[row + 1] = at
        for item in touched[:n_touched]:
            evidence[item] = 0
        for item in seen:
            evidence[item] = 0
    return starts, columns[: starts[-1]], values[: starts[-1]]
