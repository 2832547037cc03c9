"""One user against everyone, from tables that count pairs of ratings.

table[a, b, v] counts the items that the user rated at level a and user v at level b. Filling it
costs one 16-bit increment for each co-rating. Every similarity is a short formula in the table,
and with v as the last axis those formulas run on vector instructions. Counts are exact, so no
result depends on the order of additions.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.compute.simd import LANES
from rankcf.compute.threads import spans
from rankcf.data.rows import Floats, Offsets, Positions, Rows
from rankcf.methods.neighbors.co_rated import FLAT, tau_of
from rankcf.methods.neighbors.dense import MAX_RANGE
from rankcf.methods.neighbors.measure import Strip, co_ratings, mean_overlap
from rankcf.methods.neighbors.strips import StripSimilarity
from rankcf.methods.training import Training

MAX_LEVELS = 12
MAX_COUNT = 2**16 - 1
TILE = 512  # users folded at a time, so that their sums stay in the first-level cache
BAND = 16 * TILE
MARGIN = 96  # keeps a table's rows from sharing cache sets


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
        if steps > MAX_LEVELS - 0.5 or distinct[-1] - distinct[0] > MAX_RANGE:
            return None
        step = float(distinct[-1] - distinct[0]) / round(steps) if steps else step
        grid = cls(float(distinct[0]), step, round(steps) + 1)
        return grid if grid.holds(distinct) else None

    def levels(self, ratings: Floats) -> NDArray[np.uint8]:
        return np.rint((ratings - self.low) / self.step).astype(np.uint8)

    def holds(self, ratings: Floats) -> bool:
        nearest = np.clip(np.rint((ratings - self.low) / self.step), 0, self.size - 1)
        return bool(np.abs(self.low + self.step * nearest - ratings).max() < 1e-9)


class Index(NamedTuple):
    """An inverted index for each band of users. A band's table is small enough for the cache."""

    band: int  # users in each
    starts: Offsets  # by band and item, into the cells
    cells: NDArray[np.uint16]  # each rating as its offset within a plane of the table

    @classmethod
    def of(cls, train: Training, grid: Grid) -> "Index":
        band = BAND if grid.size * (BAND + MARGIN) <= 2**16 else BAND // 2
        rated = train.by_user

        def part(first: int, stop: int) -> tuple[NDArray, NDArray]:
            own = rated.span(first, stop)
            by_item = train.matrix(own, grid.levels(own.values)).tocsc()
            cells = by_item.data * np.uint16(band + MARGIN) + by_item.indices.astype(np.uint16)
            return by_item.indptr + rated.starts[first], cells

        starts, cells = zip(*(part(*span) for span in spans(train.n_users, band)), strict=True)
        return cls(band, np.array(starts, np.int64), np.concatenate(cells))


class Visits(NamedTuple):
    """Some users' ratings, and where the reading of each item's raters stops."""

    starts: Offsets
    items: Positions
    levels: NDArray[np.uint8]
    ends: Offsets  # in the index's cells


class CountedSimilarity(StripSimilarity):
    @staticmethod
    def pays(train: Training, grid: Grid) -> bool:
        """A table has to be swept whole, so enough of it must be filled."""
        return 30 * mean_overlap(train) > grid.size**2

    def __init__(self, train: Training, similarity: str, grid: Grid) -> None:
        super().__init__(train, similarity)
        self.grid, self.rows_at_a_time = grid, LANES if train.n_users < 30_000 else 4
        self.has_triangle = train.by_user.lengths.max() * grid.size <= MAX_COUNT
        self.index = Index.of(train, grid)
        self.centre_levels = np.pad((self.centres - grid.low) / grid.step, (0, TILE))

    def seconds(self, rated: Rows) -> float:
        return 2e-9 * co_ratings(self.train, rated)

    def _suits(self, ratings: Floats) -> bool:
        return len(ratings) * self.grid.size <= MAX_COUNT and self.grid.holds(ratings)

    @cached_property
    def _own_entries(self) -> Offsets:
        """Where each training rating stands in the inverted index, after the earlier users'."""
        rated, band = self.train.by_user, self.index.band
        bands = zip(spans(rated.n_rows, band), self.index.starts.copy(), strict=True)
        return np.concatenate([_places(rated.span(*span).columns, at) for span, at in bands])

    def _earlier(self, first: int, stop: int) -> Strip:
        rated = self.train.by_user
        ends = self._own_entries[rated.starts[first] : rated.starts[stop]]
        return self._counted(rated.span(first, stop), ends, stop)

    def _strip(self, rated: Rows, stop: int) -> Strip:
        return self._counted(rated, self.index.starts[-1, rated.columns + 1], stop)

    def _counted(self, rated: Rows, ends: Offsets, stop: int) -> Strip:
        """Each item's raters are read up to its entry of `ends`."""
        grid = self.grid
        table = np.zeros((grid.size, grid.size, self.index.band + MARGIN), np.uint16)
        shape = rated.n_rows, -(-stop // TILE) * TILE
        strip = Strip(np.empty(shape), np.empty(shape, np.int32))
        visits = self.index, Visits(rated.starts, rated.columns, grid.levels(rated.values), ends)
        if self.is_cosine:
            centres = (self._centres(rated) - grid.low) / grid.step
            _cosines(*visits, table, centres, self.centre_levels, *strip)
        elif self.similarity == "kl":
            _kls(*visits, table, grid.step, *strip)
        else:
            _taus(*visits, table, self.ties_agree, *strip)
        return strip


@kernel
def _places(items: NDArray, cursors: NDArray) -> NDArray:
    places = np.empty(len(items), np.int64)
    for at in range(len(items)):
        places[at] = cursors[items[at]]
        cursors[items[at]] += 1
    return places


@inner_kernel
def count(index: Index, visits: Visits, row: int, first: int, table: NDArray) -> int:
    """Where user `first` stands in the table. At a band's start, this fills the table by walking
    the band's raters of each of one user's items. The folds empty it again."""
    (starts, items, levels, ends), cells = visits, index.cells
    band, within = divmod(first, index.band)
    if within:
        return within
    for level in range(len(table)):
        plane = table[level].reshape(-1)
        for at in range(starts[row], starts[row + 1]):
            if levels[at] == level:
                k = np.uint64(index.starts[band, items[at]])
                end = np.uint64(min(index.starts[band, items[at] + 1], ends[at]))
                while k + np.uint64(4) <= end:
                    a, b = cells[k], cells[k + np.uint64(1)]
                    c, d = cells[k + np.uint64(2)], cells[k + np.uint64(3)]
                    plane[a] += 1
                    plane[b] += 1
                    plane[c] += 1
                    plane[d] += 1
                    k += np.uint64(4)
                for last in range(k, end):
                    plane[cells[last]] += 1
    return 0


@inner_kernel
def _margins(table: NDArray, first: int, own: NDArray, other: NDArray) -> None:
    """Sum a tile along each axis, and empty it.

    own[a] gets the number of shared items that the user rated at a in its low 16 bits, and the
    total of v's levels for them in its high bits. other[b] is the same seen from v.
    """
    for a in range(len(table)):
        for v in range(TILE):
            own[a, v] = other[a, v] = 0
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
def _cosines(
    index: Index, visits: Visits, table: NDArray, own_centres: NDArray, centres: NDArray,
    similarity: NDArray, shared: NDArray,
) -> None:  # fmt: skip
    """Cosine of the levels less each user's centre: Pearson if that is their mean.

    n * sum of (a - centre)(b - centre') = (n sum ab - sum a sum b) + the two total gaps' product.
    """
    own, other = np.empty((len(table), TILE), np.uint32), np.empty((len(table), TILE), np.uint32)
    sums = np.empty((4, TILE), np.uint32)
    for row in range(len(similarity)):
        for first in range(0, similarity.shape[1], TILE):
            within = count(index, visits, row, first, table)
            _margins(table, within, own, other)
            their_centre, result, overlap = (
                centres[first:],
                similarity[row, first:],
                shared[row, first:],
            )
            for v in range(TILE):
                sums[0, v] = sums[1, v] = sums[2, v] = sums[3, v] = 0
            for level in range(len(table)):
                for v in range(TILE):
                    sums[0, v] += own[level, v]
                    sums[1, v] += level * level * (own[level, v] & 0xFFFF)
                for v in range(TILE):
                    sums[2, v] += level * (own[level, v] >> 16)
                    sums[3, v] += level * level * (other[level, v] & 0xFFFF)
                for v in range(TILE * (level > 0)):
                    other[0, v] += other[level, v]
            for v in range(TILE):
                overlap[v] = sums[0, v] & 0xFFFF
            for v in range(TILE):
                n = float(overlap[v])
                a, b = float(np.int32(other[0, v] >> 16)), float(np.int32(sums[0, v] >> 16))
                gap_a, gap_b = a - n * own_centres[row], b - n * their_centre[v]
                xx = n * np.int32(sums[1, v]) - a * a + gap_a * gap_a
                xy = n * np.int32(sums[2, v]) - a * b + gap_a * gap_b
                yy = n * np.int32(sums[3, v]) - b * b + gap_b * gap_b
                result[v] = xy / np.sqrt(xx * yy) if min(xx, yy) > FLAT * n * n else 0.0


@kernel
def _kls(
    index: Index, visits: Visits, table: NDArray, step: float, similarity: NDArray, shared: NDArray
) -> None:
    """KL(P, Q) + KL(Q, P) = sum of (P - Q)(x - y), as the logs of the softmax sums cancel."""
    own, other = np.empty((len(table), TILE), np.uint32), np.empty((len(table), TILE), np.uint32)
    p_sum, p_gap, q_sum, q_gap = np.empty(TILE), np.empty(TILE), np.empty(TILE), np.empty(TILE)
    bits = step / (2 * np.log(2))
    for row in range(len(similarity)):
        for first in range(0, similarity.shape[1], TILE):
            within = count(index, visits, row, first, table)
            _margins(table, within, own, other)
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
def _taus(
    index: Index,
    visits: Visits,
    table: NDArray,
    ties_agree: bool,
    similarity: NDArray,
    shared: NDArray,
) -> None:
    """An item is concordant with those below and left of its cell, discordant below and right."""
    below = np.empty((len(table), TILE), np.uint16)  # by v's level, over the user's lower levels
    left, right = np.empty(TILE, np.uint16), np.empty(TILE, np.uint16)
    total = np.empty(TILE, np.uint16)
    concordant, discordant = np.empty(TILE, np.int32), np.empty(TILE, np.int32)
    for row in range(len(similarity)):
        for first in range(0, similarity.shape[1], TILE):
            within = count(index, visits, row, first, table)
            offset = np.uint64(within)
            result, overlap = similarity[row, first:], shared[row, first:]
            for b in range(len(table)):
                for v in range(TILE):
                    below[b, v] = 0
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
