"""VSRank's cosine and weighted tau: the driver of the kernels in `terms`."""

import threading
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.simd import LANES, aligned_zeros
from rankcf.compute.threads import map_blocks, spans, thread_count
from rankcf.data.rows import Floats, Rows
from rankcf.methods.co_occurrence import meetings
from rankcf.methods.neighbors.similarity import terms
from rankcf.methods.neighbors.similarity.formula import DenseRows, Formula, Similarities
from rankcf.methods.neighbors.similarity.measures import Measure
from rankcf.methods.training import Profiles, Training

ANCHORS_AT_A_TIME = 256

# A thread's last array of products, which reading it has cleared. A new one for each block would
# cost users squared in all, however few of them meet.
_cleared = threading.local()


class TermMeasure(Measure):
    """A product costs the terms of the known user, so in the triangle the quiet users go first."""

    def __init__(self, train: Training, is_tau: bool, needs_overlaps: bool) -> None:
        super().__init__(Formula(train))
        self.is_tau = is_tau
        self.has_triangle = train.mean_overlap > 1 and not needs_overlaps  # it counts none
        self.order = np.argsort(train.by_user.lengths, kind="stable").astype(np.int32)
        self.places = np.argsort(self.order).astype(np.int32)
        self.new_number = np.full(train.n_items, train.cold_item, np.int32)
        self.new_number[train.by_popularity] = np.arange(train.cold_item)
        self.tables = terms.Tables.of(np.unique(train.by_user.values), train.n_users)
        self.known = self._anchored(train.by_user.take(self.order), self.tables)
        self.norms = np.empty(0)  # by place

    def get_ready(self) -> None:
        """Find the length of each training user's vector, once."""
        n_items = self.train.n_items

        def squares(first: int, stop: int) -> Floats:
            inputs = (self.known, self.known, self.tables, terms.Scratch.of(n_items))
            return terms.squares(first, stop, *inputs, terms.Terms.of(self.known))

        if not len(self.norms):
            parts = map_blocks(squares, n_items, n_items // 32 + 1, "Weighing terms")
            self.norms = np.sqrt(np.sum(parts, axis=0))

    def block_size(self, n_asking: int) -> int:
        """Every block rereads the known users' terms, so blocks are as large as memory allows."""
        budget = np.clip(40 * len(self.train.by_user.values), 40e6, 500e6) / (1 + self.is_tau)
        most = int(np.clip(budget // (4 * self.train.n_users), 16, 2048))
        n_blocks = 2 * -(-n_asking // (2 * most))
        return max(-(-n_asking // max(n_blocks, 1)), 16)

    def seconds(self, rated: Rows) -> float:
        train = self.train
        n_terms = float(np.square(train.by_user.lengths, dtype=float).sum()) / 2
        n_blocks = -(-rated.n_rows // self.block_size(rated.n_rows))
        visits, terms_a_rating = train.co_ratings(rated), n_terms / len(train.by_user.values)
        rereading = min(2 * n_terms * n_blocks, 25 * visits * terms_a_rating)  # only those met
        nanoseconds = 4 * n_terms + rereading + visits * (5 + terms_a_rating / 40)
        return nanoseconds * (1 + self.is_tau) / 1e9

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        train, rated = self.train, users.ratings
        known, tables = self.known, self.tables
        if not np.isin(rated.values, tables.distinct).all():  # a new user's own rating values
            distinct = np.union1d(tables.distinct, rated.values)
            levels = np.searchsorted(distinct, tables.distinct).astype(np.uint32)[known.levels]
            known = known._replace(levels=levels)
            tables = terms.Tables.of(distinct, train.n_users)
        inputs = (self._anchored(rated, tables), known, tables, terms.Scratch.of(train.n_items))
        shape = 1 + self.is_tau, train.n_users, rated.n_rows
        products = vars(_cleared).pop("products", None)
        if products is None or products.shape != shape:
            products = np.zeros(shape, np.float32)
        self._add_products(inputs, False, products)
        own_norms = self.norms[self.places[users.users]]
        if (users.users < 0).any():
            own_norms = np.sqrt(terms.squares(0, train.n_items, *inputs, terms.Terms.of(inputs[0])))
        for span, _, met in meetings(rated, train.by_item, train.n_users):
            norms = own_norms[span], self.norms
            found = terms.take_similarities(products, span.start, met, self.places, *norms)
            yield Similarities(*met, found)
        _cleared.products = products

    def triangle_blocks(self) -> list[tuple[int, int]]:
        """A share of the work for each thread, cut further to fit memory; the busiest first."""
        work = np.cumsum(np.diff(self.known.row_starts), dtype=float) ** 3
        cuts = np.searchsorted(work, work[-1] * np.arange(thread_count()) / thread_count())
        size = self.block_size(len(work))
        return [
            (max(stop - size, first), stop)
            for first, end in reversed(list(pairwise([*cuts.tolist(), len(work)])))
            for stop in range(end, first, -size)
        ]

    def triangle(self, first: int, stop: int) -> Iterator[tuple[int, DenseRows]]:
        asking = self._anchored(self.train.by_user.take(self.order[first:stop]), self.tables)
        inputs = (asking, self.known, self.tables, terms.Scratch.of(self.train.n_items))
        width = -(-(stop - first) // 16) * 16  # whole cache lines
        cells = aligned_zeros((1 + self.is_tau) * stop, width, np.float32)
        products = cells.reshape(-1, stop, width)
        self._add_products(inputs, True, products)
        no_overlaps = np.zeros((LANES, stop), np.int32)
        for low, high in reversed(spans(stop - first, LANES)):
            dots, *sizes = products[:, : first + high, low:high].mT.astype(np.float64, order="C")
            own_norms = self.norms[first + low : first + high, None]
            divisors = sizes[0] if self.is_tau else own_norms * self.norms[: first + high]
            dots /= np.maximum(divisors, 1e-30, out=divisors)
            yield first + low, DenseRows(dots, no_overlaps)

    def _anchored(self, rated: Rows, tables: terms.Tables) -> terms.Anchored:
        return terms.Anchored.of(rated, self.new_number, tables.distinct)

    def _add_products(self, inputs: tuple, triangle: bool, products: NDArray) -> None:
        """Known users by asking users: dot products and, for tau, those of the magnitudes."""
        theirs = terms.Terms.of(inputs[1])
        own = theirs if triangle else terms.Terms.of(inputs[0])
        for span in spans(self.train.n_items, ANCHORS_AT_A_TIME):
            for unsigned, into in enumerate(products):
                terms.add_products(*span, *inputs, own, theirs, bool(unsigned), triangle, into)
