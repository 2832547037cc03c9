"""Item-based collaborative filtering, as described in Koskela (2017), section 2.2."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.compute.limits import require_memory, require_time
from rankcf.compute.threads import map_blocks, thread_count
from rankcf.compute.top_k import tie_ranks
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.neighbors.model import MEAN_DAMPING, Overlap
from rankcf.methods.neighbors.similarity.cosine import listed_cosines
from rankcf.methods.neighbors.similarity.formula import Similarities
from rankcf.methods.neighbors.similarity.measures import sparse_block_size
from rankcf.methods.neighbors.similarity.nearest import nearest, overlap_weights
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Positive, Span, learned
from rankcf.methods.training import Profiles, Training


class IBCF(Method):
    """score(u, i) = b(i) + sum_j s(i, j) (r(u, j) - b(j)) / (prior + sum_j s(i, j)),
    over the items j that u rated among the items most similar to i.

    Settings:
        similarity: a cosine of ratings less the item's mean ("pearson") or the user's.
        overlap, overlap_scale: as for `PointCF`, counting the users who rated both items.
        neighbors: how many similar items each item keeps.
        centered: whether b is the item's mean rating, or 0. With 0, an item that has no rated
            neighbour scores the lowest rating.
        prior: shrinks toward b where the neighbours carry little weight.
    """

    predicts_ratings = True
    needs_ratings = True
    PUBLISHED = {
        "similarity": "adjusted-cosine",
        "overlap": "none",
        "neighbors": 10,
        "centered": False,
        "prior": 0.0,
    }
    SEARCH = {"neighbors": Span(20, 500), "overlap_scale": Span(10, 500), "prior": Span(0.01, 3)}

    shortlist: CountOrZero = 30
    similarity: Literal["pearson", "adjusted-cosine"] = "pearson"
    overlap: Overlap = "shrink"
    overlap_scale: Positive = 100.0
    neighbors: Count = 200
    centered: bool = True
    prior: NonNegative = 0.5

    neighbors_: Rows = learned()  # by item: its similar items and their weights

    def _comparer(self, train: Training) -> Callable[[Positions], Iterator[Similarities]]:
        """Compares items with all that share a rater: the users' cosine, on the transpose."""
        rated = train.by_user
        if self.similarity == "pearson":
            centred = train.with_values(rated.values - train.by_item.means()[rated.columns])
        else:
            centred = train.with_values(rated.centred())
        by_item, no_centres = centred.by_item, np.zeros(train.n_items)
        return lambda items: listed_cosines(by_item.take(items), centred.by_user, no_centres)

    def _fit(self, train: Training) -> None:
        k, advice = min(self.neighbors, train.n_items), "Leave out rarely rated items."
        require_memory(24.0 * train.n_items * k, "Keeping every item's neighbours", advice)
        co_ratings = np.square(train.by_user.lengths, dtype=float).sum()
        require_time(5e-9 * co_ratings / thread_count(), "Comparing all items", advice)
        compare = self._comparer(train)
        weights = overlap_weights(self.overlap, self.overlap_scale, int(train.item_counts.max()))
        ranks = tie_ranks(train.item_keys)

        def block(first: int, stop: int) -> Rows:
            items = np.arange(first, stop, dtype=np.int32)
            return nearest(compare(items), items, k, weights, ranks)

        size = sparse_block_size(train.n_items, co_ratings)
        blocks = map_blocks(block, train.n_items, size, "Comparing items")
        self.neighbors_ = Rows.concatenate(blocks)

    @cached_property
    def _baselines(self) -> tuple[Floats, Floats]:
        """b, and the score of an item with no rated neighbour."""
        means = self.train_.item_means(MEAN_DAMPING)
        lowest = np.full(len(means), self.train_.by_user.values.min())
        return (means, means) if self.centered else (np.zeros(len(means)), lowest)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        scores = _predict(users.ratings, candidates, self.neighbors_, *self._baselines, self.prior)
        return np.round(scores, 12)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        (rated, ratings), (similar, weights) = user.ratings.row(0), self.neighbors_.row(item)
        both, in_rated, in_similar = np.intersect1d(rated, similar, return_indices=True)
        baselines, fallbacks = self._baselines
        ratings, weights = ratings[in_rated], weights[in_similar]
        pulls = weights * (ratings - baselines[both]) / (self.prior + weights.sum())
        label = "the item's mean rating" if self.centered else "the start of the scale"
        start = baselines[item] if len(both) else fallbacks[item]
        return [Parts("baseline", [label], [start]), Parts("item", both, pulls, ratings, weights)]


@kernel
def _predict(
    rated: Rows, candidates: Rows, neighbors: Rows, baselines: NDArray, fallbacks: NDArray,
    prior: float,
) -> NDArray:  # fmt: skip
    scores = np.empty(len(candidates.columns))
    excess, is_rated = np.zeros(len(baselines)), np.zeros(len(baselines))
    for row in range(len(rated.starts) - 1):
        for at in range(rated.starts[row], rated.starts[row + 1]):
            other = rated.columns[at]
            excess[other], is_rated[other] = rated.values[at] - baselines[other], 1.0
        for entry in range(candidates.starts[row], candidates.starts[row + 1]):
            item, total, weight = candidates.columns[entry], 0.0, 0.0
            for at in range(neighbors.starts[item], neighbors.starts[item + 1]):
                total += neighbors.values[at] * excess[neighbors.columns[at]]
                weight += neighbors.values[at] * is_rated[neighbors.columns[at]]
            predicted = baselines[item] + total / (prior + weight)
            scores[entry] = predicted if weight else fallbacks[item]
        for other in rated.columns[rated.starts[row] : rated.starts[row + 1]]:
            excess[other], is_rated[other] = 0.0, 0.0
    return scores
