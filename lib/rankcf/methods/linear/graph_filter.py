"""GF-CF (Shen et al., 2021), a graph filter with no training, from second-hand descriptions."""

from functools import cached_property

import numpy as np

from rankcf.compute.simd import LANES
from rankcf.compute.threads import spans
from rankcf.data.rows import Floats, Rows
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.linear.graph import Float32Array, Graph
from rankcf.methods.lists.ranking import ListRequest
from rankcf.methods.settings import Count, NonNegative, Seed, Span, learned
from rankcf.methods.training import Profiles, Training


class GraphFilter(Method):
    """score(u) = x_u (N'N + low_pass Di^-1/2 V V' Di^1/2), where x marks rated items,
    N = Du^-1/2 X Di^-1/2, and V holds the leading right singular vectors of N.

    Settings:
        factors: how many vectors V has.
        low_pass: the weight of the second term.
        seed: for the randomised SVD.
    """

    SEARCH = {"factors": Span(8, 512), "low_pass": Span(0.03, 3)}

    factors: Count = 256
    low_pass: NonNegative = 0.3
    seed: Seed = 0

    vectors_: Float32Array = learned()  # V

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self.train_)

    def _fit(self, train: Training) -> None:
        self.vectors_ = self._graph.leading_vectors(self.factors, self.seed, rounds=5)

    def _filtered(self, signal: Float32Array, power: float = 0.5) -> Float32Array:
        scale = self._graph.item_counts**power
        low = self.vectors_ @ (self.vectors_.T @ (signal / scale)) * scale
        return (self._graph.spread(signal) + self.low_pass * low).astype(np.float32)

    def _score_catalogue(self, users: Profiles, request: ListRequest | None) -> Floats:
        scores = np.empty((len(users.users), self.train_.n_items))
        for first, stop in spans(len(scores), LANES):
            rated = users.ratings.span(first, stop)
            signal = np.zeros((scores.shape[1], LANES), np.float32)
            signal[rated.columns, rated.row_of_entry()] = 1
            scores[first:stop] = self._filtered(signal).T[: stop - first]
        return scores

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._score_catalogue(users, None)[candidates.row_of_entry(), candidates.columns]

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rated, ratings = user.ratings.row(0)
        signal = np.zeros((self.train_.n_items, 1), np.float32)
        signal[item] = 1
        weights = self._filtered(signal, power=-0.5)[rated, 0]  # the filter's transpose
        return [Parts("item", rated, weights, ratings, weights)]
