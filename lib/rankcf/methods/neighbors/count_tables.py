"""One user against everyone, from tables that count pairs of ratings.

table[a, b, v] counts the items that the user rated at level a and user v at level b. Filling it
costs one 16-bit increment for each co-rating. Every similarity is a short formula in the table,
and with v as the last axis those formulas run on vector instructions. Counts are exact, so no
result depends on the order of additions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Rows

MAX_LEVELS = 12
MAX_COUNT = 2**16 - 1
TILE = 512  # users folded at a time, so that their sums stay in the first-level cache


class Grid(NamedTuple):
    """Evenly spaced rating levels: level a is the rating `low + a * step`."""

    low: float
    step: float
    size: int

    @classmethod
    def of(cls, ratings: Floats) -> "Grid | None":
        """The grid that holds these ratings, if a small one does."""
        distinct = np.unique_values(ratings)
        distinct.sort()
        step = float(np.diff(distinct).min()) if len(distinct) > 1 else 1.0
        steps = float(distinct[-1] - distinct[0]) / step
        if steps > MAX_LEVELS - 0.5 or distinct[-1] - distinct[0] > 100:  # e^r must not overflow
            return None
        step = float(distinct[-1] - distinct[0]) / round(steps) if steps else step
        grid = cls(float(distinct[0]), step, round(steps) + 1)
        return grid if grid.holds(distinct) else None

    def levels(self, ratings: Floats) -> NDArray[np.uint8]:
        return np.rint((ratings - self.low) / self.step).astype(np.uint8)

    def holds(self, ratings: Floats) -> bool:
        return bool(np.abs(self.low + self.step * self.levels(ratings) - ratings).max() < 1e-9)


def padded(n_users: int) -> int:
    """Whole tiles, and a margin that keeps the table's rows from sharing cache sets."""
    return -(-n_users // TILE) * TILE + 96


def table_cells(by_item: Rows, grid: Grid, n_users: int) -> NDArray[np.uint32]:
    """The inverted index with each rating turned into its offset within a plane of the table."""
    cells = grid.levels(by_item.values).astype(np.uint32)
    cells *= padded(n_users)
    cells += by_item.columns.view(np.uint32)
    return cells


@kernel
def count(items: NDArray, levels: NDArray, starts: NDArray, cells: NDArray, table: NDArray) -> None:
    """Walk the raters of each of the user's items. The folds below empty the table again."""
    for level in range(len(table)):
        plane = table[level].reshape(-1)
        for at in range(len(items)):
            if levels[at] == level:
                raters = cells[starts[items[at]] : starts[items[at] + 1]]
                whole = len(raters) // 4 * 4
                for k in range(0, whole, 4):
                    u = np.uint64(k)
                    a, b = raters[u], raters[u + np.uint64(1)]
                    c, d = raters[u + np.uint64(2)], raters[u + np.uint64(3)]
                    plane[a] += 1
                    plane[b] += 1
                    plane[c] += 1
                    plane[d] += 1
                for cell in raters[whole:]:
                    plane[cell] += 1


@kernel
def _margins(table: NDArray, first: int, own: NDArray, other: NDArray) -> None:
    """Sum a tile along each axis, and empty it.

    own[a] gets the number of shared items that the user rated at a in its low 16 bits, and the
    total of v's levels for them in its high bits. other[b] is the same seen from v.
    """
    own[:] = 0
    other[:] = 0
    offset = np.uint64(first)
    for a in range(len(table)):
        for b in range(len(table)):
            with_b, with_a = np.uint32(1 + (b << 16)), np.uint32(1 + (a << 16))
            for v in range(TILE):
                n = np.uint32(table[a, b, offset + np.uint64(v)])
                table[a, b, offset + np.uint64(v)] = 0
                own[a, v] += n * with_b
                other[b, v] += n * with_a


@kernel
def fold_cosine(
    table: NDArray, low: float, step: float, centre: float, centres: NDArray,
    similarity: NDArray, shared: NDArray,
) -> None:  # fmt: skip
    """Cosine of the ratings less each user's centre: Pearson if that is their mean."""
    own, other = np.empty((len(table), TILE), np.uint32), np.empty((len(table), TILE), np.uint32)
    xy, xx, yy = np.empty(TILE), np.empty(TILE), np.empty(TILE)
    for first in range(0, table.shape[2] - TILE, TILE):
        _margins(table, first, own, other)
        tile = slice(first, first + TILE)
        their_centre, result, overlap = centres[tile], similarity[tile], shared[tile]
        for v in range(TILE):
            xy[v], xx[v], yy[v], overlap[v] = 0.0, 0.0, 0.0, 0
        for level in range(len(table)):
            rating = low + level * step
            x = rating - centre
            for v in range(TILE):
                n = np.int32(own[level, v] & 0xFFFF)
                overlap[v] += n
                xx[v] += n * (x * x)
                xy[v] += x * (n * (low - their_centre[v]) + np.int32(own[level, v] >> 16) * step)
                yy[v] += np.int32(other[level, v] & 0xFFFF) * (rating - their_centre[v]) ** 2
        for v in range(TILE):
            norms = np.sqrt(xx[v] * yy[v])
            result[v] = xy[v] / norms if norms > 1e-12 else 0.0


@kernel
def fold_kl(table: NDArray, step: float, similarity: NDArray, shared: NDArray) -> None:
    """KL(P, Q) + KL(Q, P) = sum of (P - Q)(x - y), as the logs of the softmax sums cancel."""
    own, other = np.empty((len(table), TILE), np.uint32), np.empty((len(table), TILE), np.uint32)
    p_sum, p_gap, q_sum, q_gap = np.empty(TILE), np.empty(TILE), np.empty(TILE), np.empty(TILE)
    bits = step / (2 * np.log(2))
    for first in range(0, table.shape[2] - TILE, TILE):
        _margins(table, first, own, other)
        result, overlap = similarity[first : first + TILE], shared[first : first + TILE]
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
def fold_tau(table: NDArray, ties_agree: bool, similarity: NDArray, shared: NDArray) -> None:
    """An item is concordant with those below and left of its cell, discordant below and right."""
    below = np.empty((len(table), TILE), np.uint16)  # by v's level, over the user's lower levels
    left, right = np.empty(TILE, np.uint16), np.empty(TILE, np.uint16)
    total = np.empty(TILE, np.uint16)
    concordant, discordant = np.empty(TILE, np.int32), np.empty(TILE, np.int32)
    for first in range(0, table.shape[2] - TILE, TILE):
        offset = np.uint64(first)
        result, overlap = similarity[first : first + TILE], shared[first : first + TILE]
        below[:] = 0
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
            pairs = overlap[v] * (overlap[v] - 1.0) / 2
            agreeing = pairs - discordant[v] if ties_agree else float(concordant[v])
            result[v] = (agreeing - discordant[v]) / pairs if pairs > 0 else 0.0
