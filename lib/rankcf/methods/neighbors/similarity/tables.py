"""One user against everyone, from tables that count pairs of ratings.

table[a, b, v] counts the items that the user rated at level a and user v at level b. Filling it
costs one 16-bit increment for each co-rating. Every similarity is a short formula in the table,
and with v as the last axis those formulas run on vector instructions. Counts are exact, so no
result depends on the order of additions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.compute.threads import spans
from rankcf.data.rows import Floats, Offsets, Positions, Rows
from rankcf.methods.training import Training

MAX_LEVELS = 12
MAX_RANGE = 100  # e^rating must not overflow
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
        distinct = np.sort(np.unique_values(ratings))
        step = float(np.diff(distinct).min()) if len(distinct) > 1 else 1.0
        steps = float(distinct[-1] - distinct[0]) / step
        if steps > MAX_LEVELS - 0.5 or distinct[-1] - distinct[0] > MAX_RANGE:
            return None
        step = float(distinct[-1] - distinct[0]) / round(steps) if steps else step
        grid = cls(float(distinct[0]), step, round(steps) + 1)
        is_on_grid = np.abs(grid.low + step * grid.levels(distinct) - distinct) < 1e-9
        return grid if is_on_grid.all() else None

    def levels(self, ratings: Floats) -> NDArray[np.uint8]:
        return np.rint((ratings - self.low) / self.step).astype(np.uint8)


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

    def own_places(self, rated: Rows) -> Offsets:
        """Where each training rating stands in the cells, which is after the earlier users'."""
        bands = zip(spans(rated.n_rows, self.band), self.starts.copy(), strict=True)
        return np.concatenate([_places(rated.span(*span).columns, at) for span, at in bands])


class Counting(NamedTuple):
    """All that `count` needs to fill a table for each of some users."""

    grid: Grid
    raters: Index
    starts: Offsets  # by user, into the next three
    items: Positions
    levels: NDArray[np.uint8]
    ends: Offsets  # where the reading of each item's raters stops, in the index's cells
    table: NDArray[np.uint16]

    @classmethod
    def of(cls, grid: Grid, index: Index, rated: Rows, ends: Offsets) -> "Counting":
        table = np.zeros((grid.size, grid.size, index.band + MARGIN), np.uint16)
        return cls(grid, index, rated.starts, rated.columns, grid.levels(rated.values), ends, table)


@kernel
def _places(items: NDArray, cursors: NDArray) -> NDArray:
    places = np.empty(len(items), np.int64)
    for at in range(len(items)):
        places[at] = cursors[items[at]]
        cursors[items[at]] += 1
    return places


@inner_kernel
def count(counting: Counting, row: int, first: int) -> int:
    """Where user `first` stands in the table. At a band's start, this fills the table by walking
    the band's raters of each of one user's items. Its reader empties it again."""
    _, index, starts, items, levels, ends, table = counting
    cells = index.cells
    band, within = divmod(first, index.band)
    if within:
        return within
    for level in range(len(table)):
        plane = table[level].reshape(-1)
        for at in range(starts[row], starts[row + 1]):
            if levels[at] == level:
                k = np.uint64(index.starts[band, items[at]])
                end = np.uint64(min(index.starts[band, items[at] + 1], ends[at]))
                for entry in range(k, end):
                    plane[cells[entry]] += 1
    return 0


@inner_kernel
def margins(table: NDArray, first: int, own: NDArray, other: NDArray) -> None:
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
