"""Users against those they share items with, from explicit lists of co-ratings.

The cost follows the number of co-ratings and not the number of users, and ratings may be any
real numbers. x is the user's ratings of the shared items, and y the other user's.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inlined_kernel, inner_kernel, kernel
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError
from rankcf.methods.co_occurrence import Meetings, meetings
from rankcf.methods.neighbors.measure import Measure, Similarities, co_ratings, mean_overlap
from rankcf.methods.training import Profiles, Training

FLAT = 1e-16  # a sum of squares this small comes from rounding the ratings onto 1 to 5


class ListedSimilarity(Measure):
    """Pearson, cosine, Kendall's tau and ListCF's divergence, on ratings of any kind."""

    def __init__(self, train: Training, similarity: str, top_k: int = 1) -> None:
        super().__init__(train, similarity)
        self.top_k, self.by_item = top_k, train.by_item
        if top_k > 1 and np.ptp(train.by_user.values) > 15:
            raise RankCFError("top_k above 1 loses precision on so wide a scale: set rescale=True.")
        self.is_cosine = similarity in ("pearson", "cosine")
        self.ties_agree = similarity == "tau-ties-agree"
        self.centres = self._centres(train.by_user)

    def seconds(self, rated: Rows) -> float:
        return co_ratings(self.train, rated) * {1: 15e-9, 2: 40e-9, 3: 150e-9}[self.top_k]

    def block_size(self, n_asking: int) -> int:
        n_users = self.train.n_users
        return sparse_block_size(n_users, mean_overlap(self.train) * n_users**2)

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        n_users, rated = self.train.n_users, users.ratings
        if self.is_cosine:
            yield from cosines(self._centred(rated), self.by_item, self.centres)
            return
        cursor = np.empty(n_users, np.int32)
        for _, rows, met in meetings(rated, self.by_item, n_users):
            found = self._from_lists(*_gather(rows, self.by_item, met, cursor))
            yield Similarities(met.starts, met.others, found, met.shared)

    def _centred(self, rated: Rows) -> Rows:
        return rated._replace(values=rated.values - np.repeat(self._centres(rated), rated.lengths))

    def _centres(self, rated: Rows) -> Floats:
        return rated.means() * (self.similarity != "cosine")

    def _from_lists(self, bounds: NDArray, x: Floats, y: Floats) -> Floats:
        if self.top_k > 1:
            return top_k_kls(bounds, x, y, self.top_k)
        if self.similarity == "kl":
            return top_1_kls(bounds, x, y)
        return taus(bounds, x, y, self.ties_agree)


@inlined_kernel
def tau_of(concordant: int, discordant: int, shared: int, ties_agree: bool) -> float:
    pairs = shared * (shared - 1.0) / 2
    agreeing = pairs - discordant if ties_agree else float(concordant)
    return (agreeing - discordant) / pairs if pairs > 0 else 0.0


def sparse_block_size(n_rows: int, visits: float) -> int:
    """Enough rows that a block's work outweighs handing it out, in at least 8 blocks."""
    return int(np.clip(1e6 * n_rows / visits, 16, max(n_rows // 8, 16)))


def cosines(rated: Rows, by_item: Rows, centres: Floats) -> Iterator[Similarities]:
    """Of each row and each other user's ratings less their centre: Pearson if both are centred."""
    sums = np.zeros((len(centres), 3))
    for _, rows, met in meetings(rated, by_item, len(centres)):
        yield Similarities(
            met.starts, met.others, _cosines(rows, by_item, centres, met, sums), met.shared
        )


@kernel
def _gather(
    rated: Rows, by_item: Rows, met: Meetings, cursor: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Where the co-ratings of each pair of users start, then x and y. `cursor` is scratch."""
    starts, raters, values = by_item
    bounds = np.zeros(len(met.others) + 1, np.int64)
    for k in range(len(met.others)):
        bounds[k + 1] = bounds[k] + met.shared[k]
    x, y = np.empty(bounds[-1]), np.empty(bounds[-1])
    for row in range(len(met.starts) - 1):
        for k in range(met.starts[row], met.starts[row + 1]):
            cursor[met.others[k]] = bounds[k]
        for own in range(rated.starts[row], rated.starts[row + 1]):
            item, rating = rated.columns[own], rated.values[own]
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                v = np.uint32(raters[entry])
                at = np.uint32(cursor[v])
                x[at], y[at] = rating, values[entry]
                cursor[v] += 1
    return bounds, x, y


@kernel
def _cosines(rated: Rows, by_item: Rows, centres: NDArray, met: Meetings, sums: NDArray) -> NDArray:
    """`sums` has three zeros for every user, and is left so."""
    starts, raters, values = by_item
    result = np.empty(len(met.others))
    for row in range(len(met.starts) - 1):
        for own in range(rated.starts[row], rated.starts[row + 1]):
            item, a = rated.columns[own], rated.values[own]
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                v = np.uint32(raters[entry])
                b = values[entry] - centres[v]
                sums[v, 0] += a * b
                sums[v, 1] += a * a
                sums[v, 2] += b * b
        for k in range(met.starts[row], met.starts[row + 1]):
            v = np.uint32(met.others[k])
            xx, yy = sums[v, 1], sums[v, 2]
            result[k] = sums[v, 0] / np.sqrt(xx * yy) if min(xx, yy) > FLAT else 0.0
            sums[v, 0] = sums[v, 1] = sums[v, 2] = 0.0
    return result


@kernel
def taus(bounds: NDArray, x: NDArray, y: NDArray, ties_agree: bool) -> NDArray:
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
def top_1_kls(bounds: NDArray, x: NDArray, y: NDArray) -> NDArray:
    """KL(P, Q) + KL(Q, P) = sum of (P - Q)(x - y), as the logs of the softmax sums cancel."""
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
def top_k_kls(bounds: NDArray, x: NDArray, y: NDArray, k: int) -> NDArray:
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
