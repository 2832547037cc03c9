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
GOOD_LINK = 0.05  # about what one of a user's items adds to a new item that suits it well
MOST_ITEMS = 2000  # of one user, whose pairs cost the square of their number
MOST_HOLDERS = 1000  # of one word, for the same reason


class Tables:
    """Each table is built on first use. `words` gives the items' TF-IDF."""

    def __init__(self, words: Callable[[], Any], head: int, seed: int, train: Training) -> None:
        if (lengths := train.by_user.lengths).max() > MOST_ITEMS:
            drawn = train.pair_keys(seed) / 2.0**64 * np.repeat(lengths, lengths) < MOST_ITEMS
            train = train.keep(np.repeat(drawn, np.diff(train.event_starts)))
        self.train, self.words, self.head, self.seed = train, words, head, seed
        self.users = np.maximum(train.by_user.lengths, 1).astype(np.float32)
        self.items = np.maximum(train.item_counts, 1).astype(np.float32)
        self.by_item = train.matrix(values=np.ones(len(train.by_user.values), np.float32)).T.tocsr()
        self.pruning, self.built = (tie_ranks(train.item_keys), LINKS), dict[str, Any]()

    def __getitem__(self, name: str) -> Any:
        recipes = {
            "together": lambda: self._shared_users(0.9, 1.0, 0.1),
            "close": lambda: self._shared_users(0.5, 0.5, 0.5),
            "together lately": lambda: self._shared_users(0.7, 0.5, 0.1, LATELY),
            "two hops": lambda: self._product(self["together"], self["together"], 0.4),
            "patterns": self._patterns,
            "ease": self._ease,
            "next": lambda: self._windows(0, 0.25),
            "near": lambda: self._windows(WINDOW, 0.5),
            "near, two hops": lambda: self._product(self["near"], self["near"]),
            "text": self._text,
            "new": self._new,
            "own": lambda: sparse.eye_array(len(self.items), dtype=np.float32, format="csr"),
        }
        if name not in self.built:
            self.built[name] = recipes[name]()
        return self.built[name]

    def stacked(self, names: list[str]) -> Rows:
        """These tables, one below another."""
        # The head's dense algebra takes one core, so the other tables are built beside it.
        dense = [name for name in names if name in ("patterns", "ease")]
        groups = dense, [name for name in names if name not in dense]
        list(in_parallel(lambda group: [self[name] for name in group], groups, "Linking"))
        tables = map(self.__getitem__, names)
        return Rows.concatenate([Rows(one.indptr, one.indices, one.data) for one in tables])

    def _product(self, left: Any, right: Any, after: float = 0) -> Any:
        """The pruned product of two tables, with column j divided by j's count ** `after`."""
        return pruned_product(left, right, self.items**-after, *self.pruning)

    def _shared_users(self, before: float, within: float, after: float, fade: float = 0) -> Any:
        """Di^-before X' Du^-within X Di^-after. `fade` is a half-life for the second X."""
        values = np.repeat(self.users**-within, self.train.by_user.lengths)
        if fade:
            values *= np.exp2(-self.train.ages(self.train.times) / fade)
        shared = self._product(self.by_item, self.train.matrix(values=values), after)
        return _rows_times(shared, self.items**-before)

    @cached_property
    def _head(self) -> tuple[Any, Any]:
        """The most chosen items and their co-occurrence. Small data gets fewer, to save time."""
        n_chosen = int(np.count_nonzero(self.train.item_counts))
        affordable = max(int(6 * len(self.train.by_user.values) ** 0.5), 1000)
        items = self.train.most_rated(min(self.head, affordable, n_chosen))[0]
        weights = np.sqrt(self.users.mean() / self.users).astype(float)
        return items, co_occurrence(self.train, items, weights)

    def _patterns(self) -> Any:
        """The projection on roughly the leading eigenvectors of the head's cosines."""
        (items, gram), random = self._head, np.random.default_rng(self.seed)
        roots, rank = np.sqrt(gram.diagonal() + 1)[:, None], min(PATTERNS, len(items) // 4 + 1)
        vectors = random.standard_normal((len(items), rank), np.float32)
        for _ in range(4):
            vectors = np.linalg.qr(gram @ (vectors / roots) / roots)[0]
        projection = (vectors / roots**0.8) @ (vectors * roots**0.8).T
        np.fill_diagonal(projection, 0)
        return pruned_dense(projection, items, len(self.items), HEAD_LINKS)

    def _ease(self) -> Any:
        items, gram = self._head
        counts = gram.diagonal() + 1.0
        weights = ease_weights(gram.copy(), 60 * counts.mean() ** -0.1 * np.sqrt(counts))
        return pruned_dense(weights, items, len(self.items), HEAD_LINKS)

    @cached_property
    def _sequences(self) -> Any:
        """Each user's items in order of time. Ties fall by a draw from the two ids."""

        def block(first: int, stop: int) -> Any:
            some = self.train.of_users(np.arange(first, stop))
            places = some.by_user.row_of_entry().astype(np.int64) << 24
            keys = (places - steps_back(some)) << 24 | (some.pair_keys(self.seed) >> 40).astype(int)
            return some.by_user.columns[np.argsort(keys)]

        return np.concatenate(map_blocks(block, self.train.n_users, 4096, "Ordering events"))

    def _windows(self, back: int, after: float) -> Any:
        """Di^-1/2 T Di^-after, where T adds up 1 / gap over the events around each of an item's."""
        rows = self.train.by_user.starts, self._sequences
        sums = pruned_windows(*rows, back, WINDOW, self.items**-after, *self.pruning)
        return _rows_times(sums, self.items**-0.5)

    def _text(self) -> Any:
        """The squared cosine of an item's words with those of the items that someone has chosen."""
        holders = _rows_times(self.words().copy(), self.train.item_counts > 0).T.tocsr()
        lengths = np.repeat(np.diff(holders.indptr), np.diff(holders.indptr))
        holders.data *= self.pruning[0][holders.indices] / len(self.items) * lengths < MOST_HOLDERS
        holders.eliminate_zeros()
        return self._product(self.words(), holders).power(2)

    def _new(self) -> Any:
        """A new item gets the mean score of the chosen items that are described like it."""
        text, together, n = self["text"], self["together"], len(self.items)
        lenders = _rows_times(text.copy(), (self.train.item_counts == 0) / (text.sum(axis=1) + 0.3))
        reach = _rows_times(together.copy(), 1 / (together.sum(axis=1) + 1e-30)) + self["own"] / 2
        # Scores are divided by a user's top ones, which would flatter the best of a few new items.
        # So every row also gives the cold item, which is never listed, the score of a good one.
        good = np.full(n, GOOD_LINK, np.float32), np.full(n, n - 1, np.int32), np.arange(n + 1)
        return self._product(reach, lenders.T.tocsr()) + sparse.csr_array(good, (n, n))


def _rows_times(matrix: Any, factors: Any) -> Any:
    """Scales each row in place."""
    matrix.data *= np.repeat(factors, np.diff(matrix.indptr))
    matrix.eliminate_zeros()
    return matrix
