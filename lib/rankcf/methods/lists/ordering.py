"""From scores to order. Ties fall by a fixed random draw, never by id or file order."""

import numpy as np
from numpy.typing import NDArray

from rankcf.data.ids import mix
from rankcf.data.rows import Floats, Rows
from rankcf.methods.training import Profiles, Training


def tie_breakers(user_keys: NDArray[np.uint64], item_keys: NDArray[np.uint64]) -> Floats:
    """A fixed random number in [0, 1) for each pair; the higher one wins a tie."""
    return (mix(user_keys ^ item_keys) >> np.uint64(11)) / 2.0**53


def as_candidates(train: Training, users: Profiles, items: Rows) -> Rows:
    """These items of each user, with their tie-breakers as values."""
    user_keys = np.repeat(users.keys, items.lengths)
    return items._replace(values=tie_breakers(user_keys, train.item_keys[items.columns]))


def allowed_candidates(train: Training, users: Profiles, allowed: NDArray[np.bool_]) -> Rows:
    """Every allowed item of each user, from a block of users by all items."""
    rows, items = np.nonzero(allowed)
    everything = Rows.from_sorted(rows, items.astype(np.int32), np.empty(0), len(allowed))
    return as_candidates(train, users, everything)


def best_first(candidates: Rows, scores: Floats) -> NDArray[np.intp]:
    """The entries of `candidates` in output order."""
    return np.lexsort((-candidates.values, -scores, candidates.row_of_entry()))


def first_n(candidates: Rows, scores: Floats, n: int) -> Rows:
    """Each user's n best candidates, best first, with their scores."""
    order = best_first(candidates, scores)
    ordered = Rows(candidates.starts, candidates.columns[order], scores[order])
    return ordered.keep(ordered.places() < n)


def best_allowed(
    train: Training, users: Profiles, scores: Floats, allowed: NDArray[np.bool_], n: int,
    items: NDArray[np.int32] | None = None,
) -> Rows:  # fmt: skip
    """`first_n` of each user's allowed items, from a block of users by all items or by `items`."""
    scores, width = np.where(allowed, scores, -np.inf), scores.shape[1]
    # The n-th best of some groups' best is a floor for the n-th best item, and is quicker to find.
    size = max(width // (8 * n), 1)
    best = scores[:, : width // size * size].reshape(len(scores), size, -1).max(axis=1)
    place = max(best.shape[1] - n, 0)
    floor = np.partition(best, place, axis=1)[:, place, None]
    at = np.divmod(np.flatnonzero(allowed & ~(scores < floor)), width)
    columns = at[1].astype(np.int32) if items is None else items[at]
    found = Rows.from_sorted(at[0], columns, scores[at], len(scores))
    return first_n(as_candidates(train, users, found), found.values.astype(np.float64), n)
