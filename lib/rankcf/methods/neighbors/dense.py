"""Similarities on dense data with any real ratings: by matrix products, and by counting bits.

A sum over co-rated items of f(x) g(y) is a product of two matrices that hold 0 where there is no
rating. Each sum runs over the items in order, so it is the same from either user's side.
"""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.compute.linalg import sparse_product
from rankcf.compute.simd import LANES, aligned_zeros, bit_count
from rankcf.data.rows import Floats, Rows
from rankcf.methods.neighbors.co_rated import FLAT, tau_of
from rankcf.methods.neighbors.measure import Strip, mean_overlap
from rankcf.methods.neighbors.strips import StripSimilarity
from rankcf.methods.training import Training

MAX_RANGE = 100  # e^rating must not overflow
MAX_BITS_BYTES = 1e9


class DenseSimilarity(StripSimilarity):
    @staticmethod
    def pays(train: Training, similarity: str) -> bool:
        overlap, ratings = mean_overlap(train), train.by_user.values
        if similarity.startswith("tau"):
            words = _words(train.n_items)
            return words < overlap**2 and 16 * words * train.n_users < MAX_BITS_BYTES
        is_dense = overlap > max(2, len(ratings) / train.n_users / 20)
        return is_dense and (similarity != "kl" or float(np.ptp(ratings)) <= MAX_RANGE)

    def __init__(self, train: Training, similarity: str) -> None:
        super().__init__(train, similarity)
        self.known = {
            name: train.matrix(values=values)
            for name, values in self._features(train.by_user).items()
        }
        if similarity.startswith("tau"):
            self.bits = _pair_bits(*train.by_user, _words(train.n_items))

    def seconds(self, rated: Rows) -> float:
        train = self.train
        words = self.bits[0].size if self.similarity.startswith("tau") else 0
        a_user = len(train.by_user.values) * len(self.known) / 10 + train.n_users * (15 + words / 4)
        return rated.n_rows * a_user / 1e9

    def _suits(self, ratings: Floats) -> bool:
        return self.similarity != "kl" or float(np.ptp(ratings)) <= MAX_RANGE

    def _features(self, rated: Rows) -> dict[str, Floats]:
        x = self._centred(rated).values
        features = {"1": np.ones(len(x))}
        if self.is_cosine:
            features |= {"x": x, "xx": x * x}
        elif self.similarity == "kl":
            features |= {"x": x, "e": np.exp(x), "ex": np.exp(x) * x}
        return features

    def _strip(self, rated: Rows, stop: int) -> Strip:
        own, cells = {}, (rated.columns, rated.row_of_entry())
        for name, values in self._features(rated).items():
            own[name] = aligned_zeros(self.train.n_items, LANES, np.float64)
            own[name][cells] = values

        def total(f: str, g: str) -> Floats:
            return sparse_product(self.known[g], own[f], np.empty((stop, LANES))).T[: rated.n_rows]

        shared = total("1", "1").astype(np.int32, order="C")
        if self.is_cosine:
            xx, yy = total("xx", "1"), total("1", "xx")
            norms = np.sqrt(xx * yy)
            norms[(xx <= FLAT) | (yy <= FLAT)] = np.inf
            return Strip(np.divide(total("x", "x"), norms, order="C"), shared)
        if self.similarity == "kl":  # KL(P, Q) + KL(Q, P) = sum of (P - Q)(x - y)
            with np.errstate(invalid="ignore"):
                divergence = (total("ex", "1") - total("e", "x")) / total("e", "1")
                divergence += (total("1", "ex") - total("x", "e")) / total("1", "e")
            similarity = np.subtract(1, divergence / (2 * np.log(2)), order="C")
            similarity[shared == 0] = 0
            return Strip(similarity, shared)
        bits = _pair_bits(*rated, self.bits.shape[2])
        return Strip(_taus(bits, self.bits, shared, self.ties_agree), shared)


def _words(n_items: int) -> int:
    """Enough for a bit for each pair of items, in whole vectors."""
    return (n_items * (n_items - 1) // 1024 + 1) * 8


@kernel
def _pair_bits(starts: NDArray, items: NDArray, ratings: NDArray, words: int) -> NDArray:
    """For each user and pair of items: whether they prefer either, and whether the later one."""
    bits = np.zeros((len(starts) - 1, 2, words), np.uint64)
    for user in range(len(bits)):
        for a in range(starts[user], starts[user + 1]):
            for b in range(starts[user], a):
                pair = np.uint64(items[a] * (items[a] - 1) // 2 + items[b])
                word, place = pair >> np.uint64(6), pair & np.uint64(63)
                bits[user, 0, word] |= np.uint64(ratings[a] != ratings[b]) << place
                bits[user, 1, word] |= np.uint64(ratings[a] > ratings[b]) << place
    return bits


@kernel
def _taus(own: NDArray, known: NDArray, shared: NDArray, ties_agree: bool) -> NDArray:
    taus = np.empty(shared.shape)
    for v in range(shared.shape[1]):
        for u in range(len(own)):
            decided = discordant = 0
            for word in range(own.shape[2]):
                both = own[u, 0, word] & known[v, 0, word]
                decided += bit_count(both)  # type: ignore[call-arg]
                discordant += bit_count(both & (own[u, 1, word] ^ known[v, 1, word]))
            taus[u, v] = tau_of(decided - discordant, discordant, shared[u, v], ties_agree)
    return taus
