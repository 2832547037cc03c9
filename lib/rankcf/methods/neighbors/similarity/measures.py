"""Ways to compare any users with the training users, each quick on one shape of data."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rankcf.compute.linalg import sparse_product
from rankcf.compute.simd import LANES, aligned_zeros
from rankcf.compute.threads import spans
from rankcf.data.rows import Floats, Offsets, Rows
from rankcf.methods.neighbors.similarity.formula import DenseRows, Formula, Similarities
from rankcf.methods.neighbors.similarity.tables import MAX_COUNT, TILE, Counting, Grid, Index
from rankcf.methods.training import Profiles, Training


def sparse_block_size(n_rows: int, visits: float) -> int:
    """Enough rows that a block's work outweighs handing it out, in at least 8 blocks."""
    return int(np.clip(1e6 * n_rows / visits, 16, max(n_rows // 8, 16)))


class Measure:
    """A formula from lists of co-ratings, which takes any data. Subclasses are quicker on some."""

    has_triangle = False  # whether `triangle` can be used

    def __init__(self, formula: Formula, cost: float = 1) -> None:
        self.formula, self.train, self.cost = formula, formula.train, cost
        self.order = np.arange(self.train.n_users, dtype=np.int32)  # of the users in the triangle

    def get_ready(self) -> None:
        """Do the work that all blocks share."""

    def seconds(self, rated: Rows) -> float:
        """A rough estimate of one core's time."""
        return 15e-9 * self.cost * self.train.co_ratings(rated)

    def block_size(self, n_asking: int) -> int:
        n_users = self.train.n_users
        return sparse_block_size(n_users, self.train.mean_overlap * n_users**2)

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        """A few of the users at a time, in order."""
        return self.formula.from_lists(users.ratings)

    def triangle_blocks(self) -> list[tuple[int, int]]:
        return spans(self.train.n_users, self.block_size(self.train.n_users))

    def triangle(self, first: int, stop: int) -> Iterator[tuple[int, DenseRows]]:
        """These places in `order` against the earlier ones: a first place, and rows from it on."""
        raise NotImplementedError


class WholeRowMeasure(Measure):
    """Works on whole rows of users, which pays where most users share some items."""

    has_triangle = True
    rows_at_a_time = LANES
    most_ratings = np.inf  # a user who has more is compared by lists, as a new user is

    def block_size(self, n_asking: int) -> int:
        return 2 * LANES if self.train.n_users < 100_000 else LANES

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        n_users = self.train.n_users
        one_row = np.array([0, n_users], np.int64)
        suits = (users.users >= 0) & (users.ratings.lengths <= self.most_ratings)
        for first, stop in spans(len(suits), self.rows_at_a_time if suits.all() else 1):
            if not suits[first]:
                yield from super().compare(users.span(first, stop))
                continue
            out = self._rows(users.ratings.span(first, stop), n_users)
            for similarity, shared in zip(*out, strict=True):
                yield Similarities(one_row, self.order, shared[:n_users], similarity[:n_users])

    def triangle(self, first: int, stop: int) -> Iterator[tuple[int, DenseRows]]:
        for start in range(first, stop, self.rows_at_a_time):
            end = min(start + self.rows_at_a_time, stop)
            yield start, self._rows(self.train.by_user.span(start, end), end, start)

    def _rows(self, rated: Rows, stop: int, first: int | None = None) -> DenseRows:
        """These users against the first `stop` training users. If they are the training users
        from `first` on, each need only be compared with those before them."""
        raise NotImplementedError


class CountedMeasure(WholeRowMeasure):
    """From tables that count pairs of ratings."""

    def __init__(self, formula: Formula, grid: Grid) -> None:
        super().__init__(formula, cost=0.13)
        self.grid, self.index = grid, Index.of(self.train, grid)
        self.rows_at_a_time = LANES if self.train.n_users < 30_000 else 4
        self.most_ratings = MAX_COUNT // grid.size
        self.has_triangle = self.train.by_user.lengths.max() <= self.most_ratings

    @staticmethod
    def pays(train: Training, grid: Grid) -> bool:
        """A table has to be swept whole, so enough of it must be filled."""
        return 30 * train.mean_overlap > grid.size**2

    @cached_property
    def _own_places(self) -> Offsets:
        return self.index.own_places(self.train.by_user)

    def _rows(self, rated: Rows, stop: int, first: int | None = None) -> DenseRows:
        if first is None:
            ends = self.index.starts[-1, rated.columns + 1]
        else:
            ends = self._own_places[slice(*self.train.by_user.starts[[first, stop]])]
        shape = rated.n_rows, -(-stop // TILE) * TILE
        out = DenseRows(np.empty(shape), np.empty(shape, np.int32))
        self.formula.from_tables(rated, Counting.of(self.grid, self.index, rated, ends), out)
        return out


class DenseMeasure(WholeRowMeasure):
    """A sum over shared items of f(x) g(y) is a product of two matrices that hold 0 for no rating.

    Each sum runs over the items in order, so it is the same from either user's side.
    """

    def __init__(self, formula: Formula) -> None:
        super().__init__(formula)
        features = self._features(self.train.by_user).items()
        self.known = {name: self.train.matrix(values=values) for name, values in features}

    def _features(self, rated: Rows) -> dict[str, Floats]:
        return {"1": np.ones(len(rated.values))} | self.formula.features(rated)

    def seconds(self, rated: Rows) -> float:
        return rated.n_rows * (0.4 * len(self.train.by_user.values) + 30 * self.train.n_users) / 1e9

    def _rows(self, rated: Rows, stop: int, first: int | None = None) -> DenseRows:
        own, cells = {}, (rated.columns, rated.row_of_entry())
        for name, values in self._features(rated).items():
            own[name] = aligned_zeros(self.train.n_items, LANES, np.float64)
            own[name][cells] = values

        def total(f: str, g: str) -> Floats:
            return sparse_product(self.known[g], own[f], np.empty((stop, LANES))).T[: rated.n_rows]

        shared = total("1", "1").astype(np.int32, order="C")
        return DenseRows(self.formula.from_products(rated, total, shared), shared)
