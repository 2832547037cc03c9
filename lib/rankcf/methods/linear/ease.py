"""EASE, the closed-form item model described by Steck (2019)."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from rankcf.compute.limits import require_memory, require_time
from rankcf.compute.linalg import add_rows, mirror_lower
from rankcf.compute.threads import one_blas_thread
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError
from rankcf.methods.base import Method
from rankcf.methods.co_occurrence import co_occurrence
from rankcf.methods.explanation import Parts
from rankcf.methods.lists.ranking import ListRequest
from rankcf.methods.settings import Positive, Span, learned
from rankcf.methods.training import Profiles, Training


def ease_weights(gram: NDArray[np.float32], penalty: float | Floats) -> NDArray[np.float32]:
    """B = -P / diag(P) with a zero diagonal, where P = (gram + penalty)^-1. Overwrites `gram`."""
    gram[np.diag_indices(len(gram))] += penalty
    with one_blas_thread:
        lower, failed = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
        if failed:
            raise RankCFError("EASE's matrix cannot be inverted: raise `penalty`.")
        inverse = mirror_lower(lapack.spotri(lower, overwrite_c=True)[0].T)
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    return inverse


class EASE(Method):
    """score(u) = x_u B, where x marks rated items and B minimises |X - X B|^2 + penalty |B|^2
    with a zero diagonal. It finds items that a user will rate; rating values play no part.

    Settings:
        penalty: the ridge penalty.
    """

    SEARCH = {"penalty": Span(30, 3000)}

    penalty: Positive = 500.0

    weights_: NDArray[np.float32] = learned()  # B, items by items

    def _fit(self, train: Training) -> None:
        job = f"EASE's matrix of {train.cold_item:,} by {train.cold_item:,} items"
        advice = "Leave out rarely rated items, or use gp-rank, which takes any catalogue."
        require_memory(4.5 * train.n_items**2, job, advice)
        require_time(train.n_items**3 / 3e10, job, advice)
        items = np.arange(train.n_items, dtype=np.int32)
        gram = co_occurrence(train, items, np.ones(train.n_users))
        self.weights_ = ease_weights(gram, self.penalty)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        scores = [
            self.weights_[np.ix_(users.ratings.row(row)[0], candidates.row(row)[0])].sum(0, float)
            for row in range(candidates.n_rows)
        ]
        return np.concatenate(scores)

    def _score_catalogue(self, users: Profiles, request: ListRequest) -> Floats:
        starts, items, ratings = users.ratings
        return add_rows(starts, items, np.ones(len(ratings)), self.weights_)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rated, ratings = user.ratings.row(0)
        weights = self.weights_[rated, item]
        return [Parts("item", rated, weights, ratings, weights)]
