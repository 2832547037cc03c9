"""GF-CF (Shen et al., 2021), a graph filter with no training, from second-hand descriptions."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.linalg import leading_vectors, sparse_product, widened
from rankcf.data.rows import Floats, Rows
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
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

    vectors_: NDArray[np.float32] = learned()  # V

    @cached_property
    def _graph(self) -> tuple[Any, Any, NDArray[np.float32]]:
        """N, its transpose, and the items' counts as a column."""
        rated, counts = self.train_.by_user, self.train_.item_counts.clip(1).astype(np.float32)
        of_users = np.repeat(np.maximum(rated.lengths, 1, dtype=np.float32) ** -0.5, rated.lengths)
        to_users = self.train_.matrix(values=of_users * (counts**-0.5)[rated.columns])
        return to_users, to_users.T.tocsr(), counts[:, None]

    def _fit(self, train: Training) -> None:
        self.vectors_ = leading_vectors(self._graph[0], self.factors, self.seed, rounds=5)[1]

    def _filtered(self, signal: NDArray[np.float32], power: float = 0.5) -> NDArray:
        """A signal is items by users."""
        to_users, to_items, counts = self._graph
        low = self.vectors_ @ (self.vectors_.T @ (signal / counts**power)) * counts**power
        return sparse_product(to_items, sparse_product(to_users, signal)) + self.low_pass * low

    def _score_catalogue(self, users: Profiles, request: ListRequest | None) -> Floats:
        chosen = self.train_.matrix(users.ratings, np.ones(len(users.ratings.values), np.float32))
        return self._filtered(widened(chosen.T.toarray())).T[: len(users.users)]

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._score_catalogue(users, None)[candidates.row_of_entry(), candidates.columns]

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rated, ratings = user.ratings.row(0)
        signal = np.zeros((self.train_.n_items, 1), np.float32)
        signal[item] = 1
        weights = self._filtered(signal, power=-0.5)[rated, 0]  # the filter's transpose
        return [Parts("item", rated, weights, ratings, weights)]
