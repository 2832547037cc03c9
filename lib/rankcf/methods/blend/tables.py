"""The blend's item-to-item tables. Row i of each holds the few items that i speaks most for.

X marks who chose what, and Du and Di hold the users' and the items' counts.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rankcf.compute.pruning import pruned_dense, pruned_product, pruned_windows
from rankcf.compute.threads import in_parallel, map_blocks
from rankcf.compute.top_k import tie_ranks
from rankcf.data.rows import Rows
from rankcf.methods.blend.history import steps_back
from rankcf.methods.co_occurrence import co_occurrence
from rankcf.methods.linear.ease import ease_weights
from rankcf.methods.training import Training

LINKS = 100  # kept in each row
HEAD_LINKS = 200  # in the tables of the most chosen items, which have negative entries too
WINDOW = 10  # how many events ahead count as following
LATELY = 1 / 16  # a half-life, as a share of all events
PATTERNS = 64
GOOD_LINK = 0.05
MOST_ITEMS = 2000  # of one user, whose pairs cost the square of their number
MOST_HOLDERS = 1000  # of one word, for the same reason


class Tables:
    """Each table is built on first use. `words` gives the items' TF-IDF, if they have text."""

    def __init__(self, train: Training, words: Callable[[], Any], head: int, seed: int) -> None:
        lengths = train.by_user.lengths
        if lengths.max() > MOST_ITEMS:
            drawn = train.pair_keys(seed) / 2.0**64 * np.repeat(lengths, lengths) < MOST_ITEMS
            train = train.keep(np.repeat(drawn, np.diff(train.event_starts)))
        self.train, self.words, self.head, self.seed = train, words, head, seed
        self.users = np.maximum(train.by_user.lengths, 1).astype(np.float32)
        self.items = np.maximum(train.item_counts, 1).astype(np.float32)
        self.ranks, self.ones = tie_ranks(train.item_keys), np.ones(train.n_items, np.float32)

    def stacked(self, names: list[str]) -> Rows:
        """These tables, each once, one below another."""
        # The head's dense algebra takes one core, so the other tables are built beside it.
        dense = [name for name in names if name in ("patterns", "ease")]
        groups = dense, [name for name in names if name not in dense]
        list(in_parallel(lambda group: [getattr(self, name) for name in group], groups, "Linking"))
        tables = [getattr(self, name) for name in dict.fromkeys(names)]
        return Rows.concatenate([Rows(one.indptr, one.indices, one.data) for one in tables])

    def _product(self, left: Any, right: Any, scales: Any) -> Any:
        return pruned_product(left, right, scales, self.ranks, LINKS)

    def _shared_users(self, before: float, within: float, after: float, worth: Any = 1) -> Any:
        """Di^-before X' Du^-within (X times each pair's `worth`) Di^-after."""
        values = np.repeat(self.users**-within, self.train.by_user.lengths) * worth
        shared = self._product(self._by_item, self.train.matrix(values=values), self.items**-after)
        return _rows_times(shared, self.items**-before)

    @cached_property
    def _by_item(self) -> Any:
        return self.train.matrix(
            values=np.ones(len(self.train.by_user.values), np.float32)
        ).T.tocsr()

    @cached_property
    def together(self) -> Any:
        return self._shared_users(0.9, 1.0, 0.1)

    @cached_property
    def close(self) -> Any:
        return self._shared_users(0.5, 0.5, 0.5)

    @cached_property
    def together_lately(self) -> Any:
        worth = np.exp2(-self.train.ages(self.train.times) / LATELY, dtype=np.float32)
        return self._shared_users(0.7, 0.5, 0.1, worth)

    @cached_property
    def two_hops(self) -> Any:
        return self._product(self.together, self.together, self.items**-0.4)

    @cached_property
    def _head(self) -> tuple[Any, Any]:
        """The most chosen items and their co-occurrence, in no more than 36 cells for each pair."""
        affordable = max(int(6 * len(self.train.by_user.values) ** 0.5), 1000)
        items = self.train.most_rated(min(self.head, affordable))[0]
        weights = np.sqrt(self.users.mean() / self.users).astype(float)
        return items, co_occurrence(self.train, items, weights)

    @cached_property
    def patterns(self) -> Any:
        """The projection on roughly the leading eigenvectors of the head's cosines."""
        items, gram = self._head
        roots, random = np.sqrt(gram.diagonal() + 1)[:, None], np.random.default_rng(self.seed)
        vectors = random.standard_normal(
            (len(items), min(PATTERNS, len(items) // 4 + 1)), np.float32
        )
        for _ in range(4):
            vectors = np.linalg.qr(gram @ (vectors / roots) / roots)[0]
        projection = (vectors / roots**0.8) @ (vectors * roots**0.8).T
        np.fill_diagonal(projection, 0)
        return pruned_dense(projection, items, self.train.n_items, HEAD_LINKS)

    @cached_property
    def ease(self) -> Any:
        items, gram = self._head
        counts = gram.diagonal() + 1.0
        penalties = 60 * counts.mean() ** 0.4 * np.sqrt(counts / counts.mean())
        weights = ease_weights(gram.copy(), penalties)
        return pruned_dense(weights, items, self.train.n_items, HEAD_LINKS)

    @cached_property
    def _sequences(self) -> Any:
        """Users by items, each row in order of time. Ties fall by a draw from the two ids."""

        def block(first: int, stop: int) -> Any:
            some = self.train.of_users(np.arange(first, stop))
            places = some.by_user.row_of_entry().astype(np.int64) << 24
            keys = (places - steps_back(some)) << 24 | (some.pair_keys(self.seed) >> 40).astype(int)
            return some.by_user.columns[np.argsort(keys)]

        items = np.concatenate(map_blocks(block, self.train.n_users, 4096, "Ordering events"))
        return self.train.matrix(
            self.train.by_user._replace(columns=items), np.ones(len(items), bool)
        )

    def _windows(self, offsets: Any, before: float, after: float) -> Any:
        sums = pruned_windows(self._sequences, offsets, self.items**-after, self.ranks, LINKS)
        return _rows_times(sums, self.items**-before)

    @cached_property
    def next(self) -> Any:
        return self._windows(np.arange(1, WINDOW + 1), 0.5, 0.25)

    @cached_property
    def near(self) -> Any:
        return self._windows(np.r_[-WINDOW:0, 1 : WINDOW + 1], 0.5, 0.5)

    @cached_property
    def near_two_hops(self) -> Any:
        return self._product(self.near, self.near, self.ones)

    @cached_property
    def text(self) -> Any:
        """The squared cosine of an item's words with those of the items that someone has chosen."""
        words = self.words()
        holders = _rows_times(words.copy(), self.train.item_counts > 0).T.tocsr()
        holders.eliminate_zeros()
        lengths = np.repeat(np.diff(holders.indptr), np.diff(holders.indptr))
        holders.data *= self.ranks[holders.indices] / len(self.ranks) * lengths < MOST_HOLDERS
        holders.eliminate_zeros()
        return self._product(words, holders, self.ones).power(2)

    @cached_property
    def new(self) -> Any:
        """A new item gets the mean score of the chosen items that are described like it."""
        is_new = self.train.item_counts == 0
        lenders = _rows_times(self.text.copy(), is_new / (self.text.sum(axis=1) + 0.3))
        lenders.eliminate_zeros()
        reach = _rows_times(self.together.copy(), 1 / (self.together.sum(axis=1) + 1e-30))
        borrowed = self._product(reach + self.own / 2, lenders.T.tocsr(), self.ones)
        # Scores are divided by a user's top ones, which would flatter the best of a few new items.
        # So every row also gives the cold item, which is never listed, the score of a good one.
        n = self.train.n_items
        good = np.full(n, GOOD_LINK, np.float32), np.full(n, n - 1, np.int32), np.arange(n + 1)
        return borrowed + sparse.csr_array(good, (n, n))

    @cached_property
    def own(self) -> Any:
        return sparse.eye_array(self.train.n_items, dtype=np.float32, format="csr")


def _rows_times(matrix: Any, factors: Any) -> Any:
    """Scales each row in place."""
    matrix.data *= np.repeat(factors, np.diff(matrix.indptr))
    return matrix
