"""A decision tree for each item, after Breese et al. as described in Koskela (2017), 2.3.1."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats, Offsets, Rows, offsets
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.probabilistic.trees import LEAF, grow_tree
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Span, learned
from rankcf.methods.training import Profiles, Training

MAX_RATERS = 5000  # a tree learns from a random sample if its item has more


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

    predicts_ratings = True
    needs_ratings = True
    SEARCH = {"depth": Span(1, 6), "min_leaf": Span(10, 100), "damping": Span(20, 1000)}

    shortlist: CountOrZero = 30
    depth: Count = 4
    min_leaf: Count = 20
    questions: Count = 200
    damping: NonNegative = 200.0

    roots_: Offsets = learned()  # by item: where its tree's nodes start
    links_: NDArray[np.int64] = learned()  # by node: the item asked about, left, right, raters
    thresholds_: Floats = learned()  # by node: an opinion (-1, 0 or 1) up to this goes left
    values_: Floats = learned()  # by node: the mean centred rating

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

        blocks = map_blocks(lambda *at: [*map(grow, range(*at))], train.n_items, 64, "Growing")
        trees = [tree for block in blocks for tree in block]
        self.roots_ = offsets(np.array([len(links) for links, _, _ in trees]))
        self.links_, self.thresholds_, self.values_ = map(np.concatenate, zip(*trees, strict=True))

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        opinions = self.train_.matrix(users.ratings, _opinions(users.ratings))
        rows, roots = candidates.row_of_entry(), self.roots_[candidates.columns]
        leaves = roots.copy()
        while len(at := np.flatnonzero(self.links_[leaves, 0] != LEAF)):  # all go down one level
            asks, left, right, _ = self.links_[leaves[at]].T
            goes_left = opinions[rows[at], asks] <= self.thresholds_[leaves[at]]
            leaves[at] = roots[at] + np.where(goes_left, left, right)
        return np.repeat(users.ratings.means(), candidates.lengths) + self.values_[leaves]

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rated = user.ratings
        opinions = dict(zip(rated.columns, _opinions(rated), strict=True))
        ratings = dict(zip(rated.columns, rated.values, strict=True))
        node = root = self.roots_[item]
        labels = ["the user's mean rating", "the item's mean above its raters' own"]
        parts = [Parts("baseline", labels, [rated.means()[0], self.values_[root]])]
        while (asks := self.links_[node, 0]) != LEAF:
            goes_left = opinions.get(asks, 0) <= self.thresholds_[node]
            child = root + self.links_[node, 1 if goes_left else 2]
            step = self.values_[child] - self.values_[node]
            parts.append(Parts("item", np.array([asks]), [step], [ratings.get(asks, np.nan)]))
            node = child
        return parts


def _opinions(rated: Rows) -> Floats:
    return np.where(rated.centred() >= -1e-9, 1.0, -1.0)
