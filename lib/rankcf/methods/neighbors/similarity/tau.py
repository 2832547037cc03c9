"""EigenRank's similarity, Kendall's tau: (concordant - discordant) / pairs of shared items."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inlined_kernel, kernel
from rankcf.compute.simd import bit_count
from rankcf.data.rows import Floats, Rows
from rankcf.methods.neighbors.similarity.formula import DenseRows, Formula, SharedSum, Similarities
from rankcf.methods.neighbors.similarity.tables import TILE, Counting, count
from rankcf.methods.training import Training

MAX_BITS_BYTES = 1e9


class Tau(Formula):
    def __init__(self, train: Training, ties_agree: bool) -> None:
        super().__init__(train)
        self.ties_agree = ties_agree
        self.words = train.n_items * (train.n_items - 1) // 128 + 1  # a bit for each pair of items

    def from_lists(self, rated: Rows) -> Iterator[Similarities]:
        return self._pair_by_pair(rated, lambda *pairs: _listed(*pairs, self.ties_agree))

    def from_tables(self, rated: Rows, counting: Counting, out: DenseRows) -> None:
        _counted(counting, self.ties_agree, *out)

    def from_products(self, rated: Rows, total: SharedSum, shared: NDArray) -> Floats:
        """Pairs of items are no sum over items, so they are counted as bits."""
        own = np.ascontiguousarray(_pair_bits(*rated, self.words).T)
        return _from_bits(own, self._bits, shared, self.ties_agree)

    def products_pay(self) -> bool:
        fits = 16 * self.words * self.train.n_users < MAX_BITS_BYTES
        return fits and self.words < self.train.mean_overlap**2

    @cached_property
    def _bits(self) -> NDArray:
        return _pair_bits(*self.train.by_user, self.words)


@inlined_kernel
def tau_of(concordant: int, discordant: int, shared: int, ties_agree: bool) -> float:
    pairs = shared * (shared - 1.0) / 2
    agreeing = pairs - discordant if ties_agree else float(concordant)
    return (agreeing - discordant) / pairs if pairs > 0 else 0.0


@kernel
def _listed(bounds: NDArray, x: NDArray, y: NDArray, ties_agree: bool) -> NDArray:
    """Every pair of shared items is compared, several at a time by vector instructions."""
    result = np.empty(len(bounds) - 1)
    for k in range(len(result)):
        first, shared = np.uint64(bounds[k]), bounds[k + 1] - bounds[k]
        concordant = discordant = 0
        for i in range(1, shared):
            x_i, y_i = x[bounds[k] + i], y[bounds[k] + i]
            for j in range(i):
                agreement = (x_i - x[first + np.uint64(j)]) * (y_i - y[first + np.uint64(j)])
                concordant += agreement > 0
                discordant += agreement < 0
        result[k] = tau_of(concordant, discordant, shared, ties_agree)
    return result


@kernel
def _counted(counting: Counting, ties_agree: bool, similarity: NDArray, shared: NDArray) -> None:
    """An item is concordant with those below and left of its cell, discordant below and right."""
    table = counting.table
    below = np.empty((len(table), TILE), np.uint16)  # by v's level, over the user's lower levels
    left, right = np.empty(TILE, np.uint16), np.empty(TILE, np.uint16)
    total = np.empty(TILE, np.uint16)
    concordant, discordant = np.empty(TILE, np.int32), np.empty(TILE, np.int32)
    for row in range(len(similarity)):
        for first in range(0, similarity.shape[1], TILE):
            offset = np.uint64(count(counting, row, first))
            result, overlap = similarity[row, first:], shared[row, first:]
            below.reshape(-1)[:] = 0
            for v in range(TILE):
                concordant[v], discordant[v], total[v] = 0, 0, 0
            for a in range(len(table)):
                for v in range(TILE):
                    left[v], right[v] = 0, total[v]
                for b in range(len(table)):
                    for v in range(TILE):
                        n = table[a, b, offset + np.uint64(v)]
                        right[v] -= below[b, v]
                        concordant[v] += n * left[v]
                        discordant[v] += n * right[v]
                    for v in range(TILE):
                        n = table[a, b, offset + np.uint64(v)]
                        table[a, b, offset + np.uint64(v)] = 0
                        left[v] += below[b, v]
                        below[b, v] += n
                        total[v] += n
            for v in range(TILE):
                overlap[v] = total[v]
                result[v] = tau_of(concordant[v], discordant[v], total[v], ties_agree)


@kernel
def _pair_bits(starts: NDArray, items: NDArray, ratings: NDArray, words: int) -> NDArray:
    """For each user and pair of items: whether they prefer either, and whether the later one."""
    bits = np.zeros((len(starts) - 1, 2, words), np.uint64)
    for user in range(len(bits)):
        for a in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            for b in range(np.uint64(starts[user]), a):
                pair = np.uint64(items[a] * (items[a] - 1) // 2 + items[b])
                word, place = pair >> np.uint64(6), pair & np.uint64(63)
                bits[user, 0, word] |= np.uint64(ratings[a] != ratings[b]) << place
                bits[user, 1, word] |= np.uint64(ratings[a] > ratings[b]) << place
    return bits


@kernel
def _from_bits(own: NDArray, known: NDArray, shared: NDArray, ties_agree: bool) -> NDArray:
    """`own` has the users along its last axis, so that the innermost loop takes several at once."""
    taus = np.empty(shared.shape)
    decided, discordant = np.zeros(len(taus), np.int64), np.zeros(len(taus), np.int64)
    for v in range(shared.shape[1]):
        for word in range(len(own)):
            prefers, later = known[v, 0, word], known[v, 1, word]
            for u in range(len(taus) if prefers else 0):
                both = own[word, 0, u] & prefers
                decided[u] += bit_count(both)  # type: ignore[call-arg]
                discordant[u] += bit_count(both & (own[word, 1, u] ^ later))
        for u in range(len(taus)):
            taus[u, v] = tau_of(decided[u] - discordant[u], discordant[u], shared[u, v], ties_agree)
            decided[u] = discordant[u] = 0
    return taus
