"""Comparing a block of users with the training users: the drivers of the similarity kernels."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.threads import map_blocks, spans
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.errors import RankCFError
from rankcf.methods.co_occurrence import Tally, co_raters
from rankcf.methods.neighbors import co_rated, count_tables, terms
from rankcf.methods.training import Profiles, Training

# A thread's last array of products, which reading it has cleared. A new one for each block would
# cost users squared in all, however few of them meet.
_cleared = threading.local()


class Similarities(NamedTuple):
    """One user against others. The arrays are reused for the next user."""

    others: Positions
    similarity: Floats
    shared: NDArray[np.int32]  # co-rated items; 0 means that there is no similarity


def co_ratings(train: Training, rated: Rows) -> Floats:
    """For each row, how many (item, other rater) pairs a comparison with everyone visits."""
    return rated.sums(train.item_counts[rated.columns])


class RatingSimilarity:
    """Pearson, cosine, Kendall's tau and ListCF's divergence."""

    def __init__(self, train: Training, similarity: str, top_k: int) -> None:
        self.train, self.similarity = train, similarity
        self.top_k = top_k if similarity == "kl" else 1
        if self.top_k > 1 and np.ptp(train.by_user.values) > 15:
            raise RankCFError("top_k above 1 loses precision on so wide a scale: set rescale=True.")
        self.by_item = train.by_item
        self.grid = count_tables.Grid.of(train.by_user.values) if self.top_k == 1 else None
        self.centres = np.zeros(count_tables.padded(train.n_users))
        if similarity == "pearson":
            self.centres[: train.n_users] = train.user_means
        if self.grid:
            self.cells = count_tables.table_cells(self.by_item, self.grid, train.n_users)

    def get_ready(self) -> None:
        """Do the work that all blocks share."""

    def block_size(self, n_asking: int) -> int:
        return 64 if self.train.n_users < 100_000 else 16

    def seconds(self, rated: Rows) -> float:
        """A rough estimate of one core's time."""
        nanoseconds = {1: 2.0 if self.grid else 15.0, 2: 40.0, 3: 150.0}[self.top_k]
        return float(co_ratings(self.train, rated).sum()) * nanoseconds / 1e9

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        n_users, rated = self.train.n_users, users.ratings
        centres = rated.means() * (self.similarity == "pearson")
        tally, cursor = Tally.of(n_users), np.empty(n_users, np.int32)
        sums = np.zeros((n_users, 3))
        grid = self.grid
        if grid and len(rated.values) and not grid.holds(rated.values):
            grid = None  # a new user's ratings lie between the levels
        tabled = np.zeros(rated.n_rows, np.bool_)
        if grid:  # a table has to be swept whole, which pays only if enough of it is filled
            tabled = 30 * co_ratings(self.train, rated) > n_users * grid.size**2
            tabled &= rated.lengths * grid.size <= count_tables.MAX_COUNT
        if grid and tabled.any():
            width, levels = len(self.centres), grid.levels(rated.values)
            table = np.zeros((grid.size, grid.size, width), np.uint16)
            similarity, shared = np.empty(width), np.empty(width, np.int32)
            everyone = np.arange(n_users, dtype=np.int32)
            from_table = Similarities(everyone, similarity[:n_users], shared[:n_users])
        for row, own in enumerate(
            map(slice, rated.starts[:-1].tolist(), rated.starts[1:].tolist())
        ):
            items = rated.columns[own]
            if grid and tabled[row]:
                count_tables.count(items, levels[own], self.by_item.starts, self.cells, table)
                self._fold(table, grid, centres[row], similarity, shared)
                yield from_table
                continue
            others, overlaps = co_raters(items, self.by_item, tally)
            if self.similarity in ("pearson", "cosine"):
                x = rated.values[own] - centres[row]
                found = co_rated.cosines(items, x, self.by_item, self.centres, others, sums)
            else:
                pairs = (items, rated.values[own], self.by_item, others, overlaps, cursor)
                found = self._from_lists(*co_rated.gather(*pairs))
            yield Similarities(others, found, overlaps)

    def _fold(self, table: NDArray, grid: count_tables.Grid, centre: float, *out: NDArray) -> None:
        if self.similarity == "kl":
            count_tables.fold_kl(table, grid.step, *out)
        elif self.similarity in ("pearson", "cosine"):
            count_tables.fold_cosine(table, grid.low, grid.step, centre, self.centres, *out)
        else:
            count_tables.fold_tau(table, self.similarity == "tau-ties-agree", *out)

    def _from_lists(self, bounds: NDArray, x: Floats, y: Floats) -> Floats:
        if self.top_k > 1:
            return co_rated.top_k_kls(bounds, x, y, self.top_k)
        if self.similarity == "kl":
            return co_rated.top_1_kls(bounds, x, y)
        return co_rated.taus(bounds, x, y, self.similarity == "tau-ties-agree")


class TermSimilarity:
    """VSRank's cosine and weighted tau over preference terms."""

    ANCHORS_AT_A_TIME = 256

    def __init__(self, train: Training, similarity: str) -> None:
        self.train, self.is_tau = train, similarity == "weighted-tau"
        self.new_number = np.full(train.n_items, train.cold_item, np.int32)
        self.new_number[train.by_popularity] = np.arange(train.cold_item)
        self.tables = terms.Tables.of(np.unique(train.by_user.values), train.n_users)
        self.known = terms.Anchored.of(train.by_user, self.new_number, self.tables.distinct)
        self.norms = np.empty(0)

    def get_ready(self) -> None:
        """Find the length of each training user's vector, once."""
        if self.is_tau or len(self.norms):
            return

        def squares(first: int, stop: int) -> Floats:
            scratch = terms.Scratch.of(self.train.n_items)
            return self._squares(first, stop, (self.known, self.known, self.tables, scratch))

        n_items = self.train.n_items
        parts = map_blocks(squares, n_items, n_items // 32 + 1, "Weighing terms")
        self.norms = np.sqrt(np.sum(parts, axis=0))

    def block_size(self, n_asking: int) -> int:
        """Every block rereads the known users' terms, so blocks are as large as memory allows."""
        budget = np.clip(40 * len(self.train.by_user.values), 40e6, 500e6) / (1 + self.is_tau)
        most = int(np.clip(budget // (4 * self.train.n_users), 16, 2048))
        n_blocks = 2 * -(-n_asking // (2 * most))
        return max(-(-n_asking // max(n_blocks, 1)), 16)

    def seconds(self, rated: Rows) -> float:
        """A rough estimate of one core's time."""
        train = self.train
        n_terms = float(np.square(train.by_user.lengths, dtype=float).sum()) / 2
        n_blocks = -(-rated.n_rows // self.block_size(rated.n_rows))
        visits = float(co_ratings(train, rated).sum())
        terms_a_rating = n_terms / len(train.by_user.values)
        rereading = min(4 * n_terms * n_blocks, 25 * visits * terms_a_rating)  # only those met
        nanoseconds = 4 * n_terms + rereading + visits * (5 + terms_a_rating / 40)
        return nanoseconds * (1 + self.is_tau) / 1e9

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        train, rated = self.train, users.ratings
        known, tables = self.known, self.tables
        if not np.isin(rated.values, tables.distinct).all():  # a new user's own rating values
            distinct = np.union1d(tables.distinct, rated.values)
            levels = np.searchsorted(distinct, tables.distinct).astype(np.uint32)[known.levels]
            known, tables = known._replace(levels=levels), terms.Tables.of(distinct, train.n_users)
        asking = terms.Anchored.of(rated, self.new_number, tables.distinct)
        inputs = (asking, known, tables, terms.Scratch.of(train.n_items))
        products = self._products(inputs, -1)
        if not self.is_tau:
            own_norms = self.norms[users.users]
            if (users.users < 0).any():
                own_norms = np.sqrt(self._squares(0, train.n_items, inputs))
        tally = Tally.of(train.n_users)
        for row in range(rated.n_rows):
            others, shared = co_raters(rated.row(row)[0], train.by_item, tally)
            dots = terms.take_column(products[0], row, others)
            if self.is_tau:
                divisors = terms.take_column(products[1], row, others)
            else:
                divisors = own_norms[row] * self.norms[others]
            yield Similarities(others, dots / np.maximum(divisors, 1e-30), shared)
        _cleared.products = products

    def compare_onwards(self, first: int, stop: int) -> Iterator[tuple[int, Positions, Floats]]:
        """A block of training users against themselves and all later users, seen from both sides.

        Over all blocks that covers every pair for half the work of `compare`.
        """
        train = self.train
        asking = terms.Anchored.of(
            train.by_user.span(first, stop), self.new_number, self.tables.distinct
        )
        inputs = (asking, self.known, self.tables, terms.Scratch.of(train.n_items))
        products = self._products(inputs, first)
        everyone = np.arange(train.n_users, dtype=np.int32)
        for user in range(first, train.n_users):
            if user < stop:
                others = everyone[first:]
                before = products[:, user, : user - first]
                found = np.concatenate([before, products[:, user:, user - first]], axis=1)
            else:
                others, found = everyone[first:stop], products[:, user]
            found = found.astype(np.float64)
            divisors = found[1] if self.is_tau else self.norms[user] * self.norms[others]
            yield user, others, found[0] / np.maximum(divisors, 1e-30)

    def _squares(self, first: int, stop: int, inputs: tuple) -> Floats:
        """Each asking user's sum of squared weights over a span of anchors."""
        squares = np.zeros(len(inputs[0].row_starts) - 1)
        terms.add_squares(first, stop, *inputs, terms.Terms.of(inputs[0]), squares)
        return squares

    def _products(self, inputs: tuple, onwards_from: int) -> NDArray[np.float32]:
        """Known users by asking users: dot products and, for tau, those of the magnitudes."""
        shape = (1 + self.is_tau, self.train.n_users, len(inputs[0].row_starts) - 1)
        products = vars(_cleared).pop("products", None)
        if products is None or products.shape != shape:
            products = np.zeros(shape, np.float32)
        theirs = terms.Terms.of(inputs[1])
        own = terms.Terms.of(inputs[0]) if onwards_from < 0 else theirs
        for span in spans(self.train.n_items, self.ANCHORS_AT_A_TIME):
            for unsigned, into in enumerate(products):
                terms.add_products(*span, *inputs, own, theirs, bool(unsigned), onwards_from, into)
        return products
