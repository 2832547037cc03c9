"""CoFiRank (Weimer et al., 2007): maximum-margin factorisation for ranking."""

from functools import partial
from typing import Literal

import numpy as np
from numba import objmode
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Rows
from rankcf.methods.factorization.factors import require_finite
from rankcf.methods.factorization.list_loss import ListLossModel
from rankcf.methods.settings import Count, NonNegative, Span


class CoFiRank(ListLossModel):
    """The "ndcg" loss is the maximum, over orders of a user's rated items, of
    1 - NDCG@10(order) + c . (scores in that order - scores in the true order), c_t = t^-0.25.
    The "ordinal" loss is the mean of max(0, 1 - s_i + s_j) over the pairs with r_i > r_j.

    The losses are the paper's; its bundle method is replaced by subgradient steps.

    Settings, besides the shared ones of training:
        loss: which of the two.
        list_size: a longer list is cut into random parts of this size, anew at each step,
            because the losses cost its cube and its square.
        by_length: weigh each list's loss by its number of ratings.
    """

    name = "cofirank"
    PUBLISHED = {
        "loss": "ndcg",
        "factors": 100,
        "item_bias": False,
        "penalty": 1.0,  # chosen on validation data; 0.3 suits the ordinal loss
        "list_size": 50,
        "by_length": False,
    }
    SEARCH = {"factors": Span(4, 32), "penalty": Span(2, 50)}

    loss: Literal["ndcg", "ordinal"] = "ordinal"
    penalty: NonNegative = 12.0
    list_size: Count = 20
    by_length: bool = True

    def _seconds_a_pass(self, rated: Rows) -> float:
        size = min(self.list_size, int(rated.lengths.max()))
        nanoseconds = size**2 / 2 if self.loss == "ndcg" else size
        return super()._seconds_a_pass(rated) + len(rated.values) * nanoseconds / 1e9

    def _loss_gradient(self, rated: Rows, scores: Floats, turn: int) -> Floats:
        is_ndcg, gains = self.loss == "ndcg", rated.values
        if is_ndcg:
            gains = np.exp2(np.clip(rated.values, 0, 100)) - 1
            require_finite(self.name, gains)
        seed = np.uint64(self.seed * self.passes + turn)
        return _gradient(rated.starts, gains, scores, is_ndcg, self.list_size, self.by_length, seed)


@kernel
def _gradient(
    starts: NDArray, gains: NDArray, scores: NDArray, is_ndcg: bool, list_size: int,
    by_length: bool, seed: int,
) -> NDArray:  # fmt: skip
    gradient, shuffled = np.zeros(len(scores)), np.arange(len(scores))
    g, s, part = np.empty(list_size), np.empty(list_size), np.empty(list_size)
    for row in range(len(starts) - 1):
        first, n = starts[row], starts[row + 1] - starts[row]
        state = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(n)
        for k in range(1, n):  # a shuffle that depends on nothing outside this row
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = first + np.int64(((state >> np.uint64(32)) * np.uint64(k + 1)) >> np.uint64(32))
            shuffled[first + k], shuffled[other] = shuffled[other], shuffled[first + k]
        n_parts = (n + list_size - 1) // list_size
        for p in range(n_parts):
            start, size = first + p * n // n_parts, (p + 1) * n // n_parts - p * n // n_parts
            for k in range(size):
                g[k], s[k], part[k] = gains[shuffled[start + k]], scores[shuffled[start + k]], 0.0
            if is_ndcg:
                ndcg_subgradient(g[:size], s[:size], part)
            else:
                ordinal_subgradient(g[:size], s[:size], part)
            for k in range(size):
                gradient[shuffled[start + k]] = part[k] * (size if by_length else 1 / n_parts)
    return gradient


@kernel
def ordinal_subgradient(ratings: NDArray, scores: NDArray, out: NDArray) -> None:
    pairs = 0
    for i in range(len(scores)):
        net = 0
        for j in range(len(scores)):
            gap = scores[i] - scores[j]
            pairs += ratings[i] > ratings[j]
            net += (ratings[i] < ratings[j]) & (gap > -1)
            net -= (ratings[i] > ratings[j]) & (gap < 1)
        out[i] = net
    for i in range(len(scores)):
        out[i] /= max(pairs, 1)


@partial(kernel, nogil=False)  # it calls SciPy
def ndcg_subgradient(gains: NDArray, scores: NDArray, out: NDArray) -> None:
    """c at each item's place in the worst order, less c at its place in the true one."""
    n = len(scores)
    c, discount, true_place, ideal = np.empty(n), np.zeros(n), np.zeros(n, np.int64), 0.0
    for t in range(n):
        c[t], discount[t] = (t + 1) ** -0.25, (t < 10) / np.log2(t + 2)
    for i in range(n):
        for j in range(n):  # equal ratings follow the scores, which gives the tightest bound
            ahead = scores[j] > scores[i] or (scores[j] == scores[i] and j < i)
            true_place[i] += gains[j] > gains[i] or (gains[j] == gains[i] and ahead)
        ideal += gains[i] * discount[true_place[i]]
    if ideal == 0:
        return
    cost = np.empty((n, n))
    for t in range(n):
        for i in range(n):
            cost[t, i] = gains[i] * discount[t] / ideal - c[t] * scores[i]
    with objmode(place="intp[:]"):
        place = linear_sum_assignment(cost.T)[1]
    for i in range(n):
        out[i] = c[place[i]] - c[true_place[i]]
