"""A decision tree for each item, after Breese et al. as described in Koskela (2017), 2.3.1."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats, Offsets, Rows, offsets
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.probabilistic.trees import LEAF, grow_tree
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Span, learned
from rankcf.methods.training import Profiles, Training

MAX_RATERS = 5000  # a tree learns from a random sample if its item has more


@dataclass(kw_only=True, eq=False)
class BayesNet(Method):
    """score(u, i) = u's mean rating + the value of the leaf of i's tree that u reaches.

    A tree asks whether the user rated another item above their own mean, below it, or not at
    all. Its leaves hold the mean centred rating. The trees are learnt separately, so the network
    may have cycles; strictly it is a dependency network.

    Settings:
        depth: the most questions that a tree asks.
        min_leaf: the fewest raters in a leaf.
        questions: trees may ask about this many of the most rated items.
        damping: a node with n raters keeps n / (n + damping) of the step from its parent's mean.
    """

    name: ClassVar = "bayes-net"
    predicts_ratings: ClassVar = True
    needs_ratings: ClassVar = True
    SEARCH: ClassVar = {"depth": Span(1, 6), "min_leaf": Span(10, 100), "damping": Span(20, 1000)}

    shortlist: CountOrZero = 30
    depth: Count = 4
    min_leaf: Count = 20
    questions: Count = 200
    damping: NonNegative = 200.0

    roots_: Offsets = learned()  # by item: where its tree's nodes start
    links_: NDArray[np.int64] = learned()  # by node: the item asked about, left, right, raters
    thresholds_: Floats = learned()  # by node
    values_: Floats = learned()  # by node: the mean centred rating

    def tree(self, item: Any) -> pl.DataFrame:
        """The item's nodes, root first. A user goes `left` if their opinion is at most `threshold`.

        An opinion is 1 (liked), 0 (not rated) or -1 (disliked). A leaf asks about no item.
        """
        position = self._find_items([item])[0]
        nodes = slice(self.roots_[position], self.roots_[position + 1])
        asks, left, right, raters = self.links_[nodes].T
        asked = self.ratings_.items.take(np.maximum(asks, 0)).scatter(
            np.flatnonzero(asks == LEAF), None
        )
        columns = {
            "asks": asked,
            "threshold": self.thresholds_[nodes],
            "left": left,
            "right": right,
        }
        return pl.DataFrame(
            columns | {"raters": raters, "value": self.scale_.slope * self.values_[nodes]}
        )

    def _fit(self, train: Training) -> None:
        asked = train.by_popularity[: self.questions]
        question = np.full(train.n_items, -1, np.int32)
        question[asked] = np.arange(len(asked))
        rated = train.by_user._replace(values=_opinions(train.by_user))
        rated = rated.keep(question[rated.columns] >= 0)
        answers = (2 * question[rated.columns] + (rated.values > 0)).astype(np.uint32)
        by_item, user_means = train.by_item, train.user_means
        limits = min(self.depth, MAX_RATERS), min(self.min_leaf, MAX_RATERS), float(self.damping)

        def grow(item: int) -> tuple[NDArray, Floats, Floats]:
            raters, ratings = by_item.row(item)
            sample = np.argsort(train.user_keys[raters])[:MAX_RATERS]
            raters, centred = raters[sample], (ratings - user_means[raters])[sample]
            return grow_tree(rated.starts, answers, asked, item, raters, centred, *limits)

        blocks = map_blocks(
            lambda *span: [*map(grow, range(*span))], train.n_items, 64, "Growing trees"
        )
        trees = [tree for block in blocks for tree in block]
        self.roots_ = offsets(np.array([len(links) for links, _, _ in trees]))
        self.links_, self.thresholds_, self.values_ = map(np.concatenate, zip(*trees, strict=True))

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        opinions = users.ratings._replace(values=_opinions(users.ratings))
        leaves = _leaves(opinions, candidates, self.roots_, self.links_, self.thresholds_)
        return np.repeat(users.ratings.means(), candidates.lengths) + self.values_[leaves]

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rated = user.ratings
        given = dict(
            zip(rated.columns, zip(_opinions(rated), rated.values, strict=True), strict=True)
        )
        node = root = self.roots_[item]
        labels = ["the user's mean rating", "the item's mean above its raters' own"]
        parts = [Parts("baseline", labels, [rated.means()[0], self.values_[root]])]
        while (asks := self.links_[node, 0]) != LEAF:
            opinion, rating = given.get(asks, (0, np.nan))
            child = root + self.links_[node, 1 if opinion <= self.thresholds_[node] else 2]
            parts.append(
                Parts(
                    "item", np.array([asks]), [self.values_[child] - self.values_[node]], [rating]
                )
            )
            node = child
        return parts


def _opinions(rated: Rows) -> Floats:
    return np.where(rated.values >= np.repeat(rated.means(), rated.lengths) - 1e-9, 1.0, -1.0)


@kernel
def _leaves(
    opinions: Rows, candidates: Rows, roots: NDArray, links: NDArray, thresholds: NDArray
) -> NDArray:
    leaves, opinion = np.empty(len(candidates.columns), np.int64), np.zeros(len(roots))
    for row in range(len(opinions.starts) - 1):
        for at in range(opinions.starts[row], opinions.starts[row + 1]):
            opinion[opinions.columns[at]] = opinions.values[at]
        for entry in range(candidates.starts[row], candidates.starts[row + 1]):
            node = root = roots[candidates.columns[entry]]
            while links[node, 0] != LEAF:
                node = root + links[node, 1 if opinion[links[node, 0]] <= thresholds[node] else 2]
            leaves[entry] = node
        for at in range(opinions.starts[row], opinions.starts[row + 1]):
            opinion[opinions.columns[at]] = 0
    return leaves
