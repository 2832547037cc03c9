"""ListCF's similarity: 1 - (KL(P, Q) + KL(Q, P)) / 2 in bits, with P and Q the softmax of x and y.

The logarithms of the softmax's sums cancel, so KL(P, Q) + KL(Q, P) = sum of (P - Q)(x - y).
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError
from rankcf.methods.neighbors.similarity.formula import DenseRows, Formula, SharedSum, Similarities
from rankcf.methods.neighbors.similarity.tables import MAX_RANGE, TILE, Counting, count, margins
from rankcf.methods.training import Training


class Divergence(Formula):
    """With `top_k` above 1, only `from_lists` applies."""

    def __init__(self, train: Training, top_k: int) -> None:
        super().__init__(train)
        self.top_k = top_k
        if top_k > 1 and np.ptp(train.by_user.values) > 15:
            raise RankCFError("top_k above 1 loses precision on so wide a scale: set rescale=True.")

    def from_lists(self, rated: Rows) -> Iterator[Similarities]:
        if self.top_k > 1:
            return self._pair_by_pair(rated, lambda *pairs: _listed_top_k(*pairs, self.top_k))
        return self._pair_by_pair(rated, _listed)

    def from_tables(self, rated: Rows, counting: Counting, out: DenseRows) -> None:
        _counted(counting, *out)

    def from_products(self, rated: Rows, total: SharedSum, shared: NDArray) -> Floats:
        with np.errstate(invalid="ignore"):
            divergence = (total("ex", "1") - total("e", "x")) / total("e", "1")
            divergence += (total("1", "ex") - total("x", "e")) / total("1", "e")
        similarity = np.subtract(1, divergence / (2 * np.log(2)), order="C")
        similarity[shared == 0] = 0
        return similarity

    def features(self, rated: Rows) -> dict[str, Floats]:
        x = rated.centred()
        return {"x": x, "e": np.exp(x), "ex": np.exp(x) * x}

    def products_pay(self) -> bool:
        return super().products_pay() and float(np.ptp(self.train.by_user.values)) <= MAX_RANGE


@kernel
def _listed(bounds: NDArray, x: NDArray, y: NDArray) -> NDArray:
    result = np.ones(len(bounds) - 1)
    for k in range(len(result)):
        if bounds[k + 1] - bounds[k] == 1:
            continue
        x_top = y_top = -np.inf
        for at in range(bounds[k], bounds[k + 1]):
            x_top, y_top = max(x_top, x[at]), max(y_top, y[at])
        p_sum = p_gap = q_sum = q_gap = 0.0
        for at in range(bounds[k], bounds[k + 1]):
            p, q, gap = np.exp(x[at] - x_top), np.exp(y[at] - y_top), x[at] - y[at]
            p_sum, p_gap, q_sum, q_gap = p_sum + p, p_gap + p * gap, q_sum + q, q_gap + q * gap
        result[k] = 1 - (p_gap / p_sum - q_gap / q_sum) / (2 * np.log(2))
    return result


@kernel
def _counted(counting: Counting, similarity: NDArray, shared: NDArray) -> None:
    table, step = counting.table, counting.grid.step
    own, other = np.empty((len(table), TILE), np.uint32), np.empty((len(table), TILE), np.uint32)
    p_sum, p_gap, q_sum, q_gap = np.empty(TILE), np.empty(TILE), np.empty(TILE), np.empty(TILE)
    bits = step / (2 * np.log(2))
    for row in range(len(similarity)):
        for first in range(0, similarity.shape[1], TILE):
            within = count(counting, row, first)
            margins(table, within, own, other)
            result, overlap = similarity[row, first:], shared[row, first:]
            for v in range(TILE):
                p_sum[v], p_gap[v], q_sum[v], q_gap[v], overlap[v] = 0.0, 0.0, 0.0, 0.0, 0
            for level in range(len(table)):
                strength = np.exp(level * step)
                for v in range(TILE):
                    n, m = np.int32(own[level, v] & 0xFFFF), np.int32(other[level, v] & 0xFFFF)
                    overlap[v] += n
                    p_sum[v] += strength * n
                    p_gap[v] += strength * np.int32(n * level - (own[level, v] >> 16))
                    q_sum[v] += strength * m
                    q_gap[v] += strength * np.int32(m * level - (other[level, v] >> 16))
            for v in range(TILE):
                divergence = p_gap[v] / p_sum[v] + q_gap[v] / q_sum[v]
                result[v] = 1 - bits * divergence if overlap[v] else 0.0


@kernel
def _listed_top_k(bounds: NDArray, x: NDArray, y: NDArray, k: int) -> NDArray:
    """By the chain rule, the top-k divergence adds up one top-1 divergence for each place.

    Each is weighted by the probability of the items placed before it. Items with the same two
    ratings are interchangeable, so the loops run over such cells and not over items. The total is
    divided by the number of places, or each further place would leave fewer positive neighbours.
    """
    result = np.empty(len(bounds) - 1)
    longest = np.diff(bounds).max() if len(result) else 0
    cell_x, cell_y, size = np.empty(longest), np.empty(longest), np.empty(longest)
    for user in range(len(result)):
        n_cells, shared = 0, bounds[user + 1] - bounds[user]
        for at in range(bounds[user], bounds[user + 1]):
            cell = 0
            while cell < n_cells and (cell_x[cell] != x[at] or cell_y[cell] != y[at]):
                cell += 1
            if cell == n_cells:
                cell_x[cell], cell_y[cell], size[cell] = x[at], y[at], 0
                n_cells += 1
            size[cell] += 1
        places = min(k, shared - 1)  # the last item's place is certain
        total = _chain(cell_x[:n_cells], cell_y[:n_cells], size[:n_cells], places)
        result[user] = 1 - total / max(places, 1) / (2 * np.log(2))
    return result


@inner_kernel
def _chain(x: NDArray, y: NDArray, size: NDArray, places: int) -> float:
    p, q, gap = np.empty(len(x)), np.empty(len(x)), np.empty(len(x))
    zp = zq = p_gap = q_gap = 0.0
    for c in range(len(x)):
        p[c], q[c], gap[c] = np.exp(x[c] - x[0]), np.exp(y[c] - y[0]), x[c] - x[0] - y[c] + y[0]
        zp, zq = zp + size[c] * p[c], zq + size[c] * q[c]
        p_gap, q_gap = p_gap + size[c] * p[c] * gap[c], q_gap + size[c] * q[c] * gap[c]
    total = _next_place(1.0, 1.0, zp, zq, p_gap, q_gap) if places > 0 else 0.0
    for a in range(len(x) if places > 1 else 0):
        reach_p, reach_q = size[a] * p[a] / zp, size[a] * q[a] / zq
        zp_a, zq_a = zp - p[a], zq - q[a]
        p_gap_a, q_gap_a = p_gap - p[a] * gap[a], q_gap - q[a] * gap[a]
        total += _next_place(reach_p, reach_q, zp_a, zq_a, p_gap_a, q_gap_a)
        for b in range(len(x) if places > 2 else 0):
            left = size[b] - (a == b)
            if left > 0:
                total += _next_place(
                    reach_p * left * p[b] / zp_a, reach_q * left * q[b] / zq_a,
                    zp_a - p[b], zq_a - q[b], p_gap_a - p[b] * gap[b], q_gap_a - q[b] * gap[b],
                )  # fmt: skip
    return total


@inner_kernel
def _next_place(
    reach_p: float, reach_q: float, zp: float, zq: float, p_gap: float, q_gap: float
) -> float:
    """KL(P, Q) and KL(Q, P) over the items left, weighted by each user's chance to get here."""
    log_ratio = np.log(zp / zq)
    return reach_p * (p_gap / zp - log_ratio) + reach_q * (log_ratio - q_gap / zq)
