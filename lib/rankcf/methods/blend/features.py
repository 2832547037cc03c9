"""From the scorers' raw numbers to candidates and features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.linear.graph import Singles

FLOOR = 0.01  # below this share of a user's top scores, the logarithm tells no more apart


class Scores(NamedTuple):
    """Every part's score of every item for a block of users, and what makes them comparable."""

    raw: Singles  # scorers by items by users
    units: Singles  # scorers by users: about one over the size of their top scores

    @classmethod
    def of(cls, raw: Singles, seen: Rows, repeats: bool) -> "Scores":
        counts = np.ones(raw.shape[1:], np.float32)
        if not repeats:
            counts[seen.columns, seen.row_of_entry()] = 1e-12  # or mere rounding would be blown up
        norms = np.sqrt(np.sqrt(_fourth_powers(raw, counts)))
        return cls(raw, np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0))

    def candidates(
        self, allowed: NDArray[np.bool_], size: int
    ) -> tuple[Positions, NDArray[np.bool_]]:
        """Users by `size` items that many parts like, or one likes much; and which are allowed."""
        promise = _promise(self.raw, self.units)[: len(allowed)]
        promise[~allowed] = -np.inf
        size = min(size, promise.shape[1])
        items = np.argpartition(promise, -size, axis=1)[:, -size:].astype(np.int32)
        return items, np.take_along_axis(allowed, items, axis=1)

    def at(self, users: NDArray[np.integer], items: Positions) -> Singles:
        """The scaled scores of these pairs, with the scorers on the last axis."""
        users, items = np.broadcast_arrays(users, items)
        found = _gather(self.raw, self.units, users.astype(np.int32).ravel(), items.ravel().copy())
        return found.reshape(*items.shape, len(self.raw))


def features(scaled: Singles) -> Singles:
    """Each scaled score enters as itself and as a logarithm, which is 0 at 0."""
    return np.concatenate(
        [3 * scaled, np.log1p(np.maximum(scaled, 0) / np.float32(FLOOR))], axis=-1
    )


def activity(lengths: NDArray[np.integer], usual: float) -> Floats:
    """From about -1 for a user with few ratings to 1 for one with many. Weights shift with it."""
    return np.clip(np.log(lengths / usual) / 2, -1, 1)


@kernel
def _fourth_powers(raw: NDArray, counts: NDArray) -> NDArray:
    sums = np.zeros((len(raw), raw.shape[2]), np.float32)
    for part in range(len(raw)):
        total = np.zeros(raw.shape[2], np.float32)
        for item in range(raw.shape[1]):
            for user in range(raw.shape[2]):
                square = max(raw[part, item, user], np.float32(0)) ** 2
                total[user] += square * square * counts[item, user]
        for user in range(raw.shape[2]):
            sums[part, user] = total[user]
    return sums


@kernel
def _promise(raw: NDArray, units: NDArray) -> NDArray:
    """Users by items: the mean of the scaled scores plus half the largest."""
    width, share = raw.shape[2], np.float32(2 / len(raw))
    promise = np.empty((width, raw.shape[1]), np.float32)
    total, most = np.empty(width, np.float32), np.empty(width, np.float32)
    for item in range(raw.shape[1]):
        for user in range(width):
            total[user] = most[user] = 0
        for part in range(len(raw)):
            for user in range(width):
                scaled = raw[part, item, user] * units[part, user]
                total[user], most[user] = total[user] + scaled, max(most[user], scaled)
        for user in range(width):
            promise[user, item] = total[user] * share + most[user]
    return promise


@kernel
def _gather(raw: NDArray, units: NDArray, users: NDArray, items: NDArray) -> NDArray:
    scaled = np.empty((len(items), len(raw)), np.float32)
    for part in range(len(raw)):
        for at in range(len(items)):
            scaled[at, part] = raw[part, items[at], users[at]] * units[part, users[at]]
    return scaled
