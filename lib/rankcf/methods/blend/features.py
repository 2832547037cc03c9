"""From the scorers' raw numbers to candidates and features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.linear.graph import Float32Array

CANDIDATES = 200
FLOOR = 0.01  # below this share of a user's top scores, the logarithm tells no more apart


class Scores(NamedTuple):
    """Every part's score of every item for a block of users, and what makes them comparable."""

    raw: Float32Array  # scorers by items by users
    units: Float32Array  # scorers by users: about one over the size of their top scores

    @classmethod
    def of(cls, raw: Float32Array, seen: Rows, repeats: bool) -> "Scores":
        counts = np.ones(raw.shape[1:], np.float32)
        if not repeats:
            counts[seen.columns, seen.row_of_entry()] = 1e-12  # or mere rounding would be blown up
        norms = np.sqrt(np.sqrt(_fourth_powers(raw, counts)))
        return cls(raw, np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0))

    def consensus(self, n_users: int) -> Float32Array:
        """Users by items: high where many parts like the item, or one likes it much."""
        return _consensus(self.raw, self.units)[:n_users]

    def at(self, users: NDArray[np.integer], items: Positions) -> Float32Array:
        """The scaled scores of these pairs, with the scorers on the last axis."""
        return self.raw.T[users, items] * self.units.T[users]


def candidates(consensus: Float32Array, allowed: NDArray[np.bool_]) -> Positions:
    """Users by their items of highest consensus, the allowed ones before any other."""
    size = min(CANDIDATES, allowed.shape[1])
    places = np.argpartition(np.where(allowed, consensus, -np.inf), -size, axis=1)
    return places[:, -size:].astype(np.int32)


def features(scaled: Float32Array) -> Float32Array:
    """Each scaled score enters as itself and as a logarithm, which is 0 at 0."""
    logarithms = np.log1p(np.maximum(scaled, 0) / np.float32(FLOOR))
    return np.concatenate([3 * scaled, logarithms], axis=-1)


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
def _consensus(raw: NDArray, units: NDArray) -> NDArray:
    """Users by items: the mean of the scaled scores plus half the largest."""
    width, share = raw.shape[2], np.float32(2 / len(raw))
    consensus = np.empty((width, raw.shape[1]), np.float32)
    total, most = np.empty(width, np.float32), np.empty(width, np.float32)
    for item in range(raw.shape[1]):
        for user in range(width):
            total[user] = most[user] = 0
        for part in range(len(raw)):
            for user in range(width):
                scaled = raw[part, item, user] * units[part, user]
                total[user], most[user] = total[user] + scaled, max(most[user], scaled)
        for user in range(width):
            consensus[user, item] = total[user] * share + most[user]
    return consensus
