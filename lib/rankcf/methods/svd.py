"""Truncated singular value decomposition of the rating matrix."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import svds

from rankcf.data.rows import Floats, Rows
from rankcf.methods.explanation import Parts
from rankcf.methods.factors import FactorModel
from rankcf.methods.limits import require_memory, require_time
from rankcf.methods.settings import Count, Span
from rankcf.methods.training import Profiles, Training


def leading_directions(matrix: Any, rank: int) -> tuple[Floats, Floats]:
    """The largest singular values and their right vectors (as columns), zero ones left out."""
    smaller = min(matrix.shape)
    if matrix.count_nonzero() == 0:
        return np.zeros(0), np.zeros((matrix.shape[1], 0))
    if 3 * rank < smaller:
        _, values, directions = svds(
            matrix, rank, tol=1e-8, random_state=0, return_singular_vectors="vh"
        )
    else:  # nearly full rank, where a dense solver is the right one
        job, cells = f"A rank-{rank} SVD", float(matrix.shape[0]) * matrix.shape[1]
        require_memory(32 * cells, job, "Use fewer factors.")
        require_time(cells * smaller / 1e9, job, "Use fewer factors.")
        _, values, directions = linalg.svd(matrix.toarray(), full_matrices=False)
    order = np.argsort(-values)[:rank]
    order = order[values[order] > 1e-6 * values.max()]
    return values[order], directions[order].T


@dataclass(kw_only=True, eq=False)
class SVD(FactorModel):
    """score(u) = r_u V V', with V the leading right singular vectors and unrated items as 0.

    Settings:
        factors: the rank. The published 943 is full rank on ml-100k, which only returns the
            training matrix.
        binary: decompose who rated what, and ignore the ratings' values.
    """

    name: ClassVar = "svd"
    PUBLISHED: ClassVar = {"factors": 943, "binary": False}
    SEARCH: ClassVar = {"factors": Span(4, 64), "binary": (False, True)}

    factors: Count = 16
    binary: bool = True

    def _inputs(self, rated: Rows) -> Floats:
        return np.ones(len(rated.values)) if self.binary else rated.values

    def _fit(self, train: Training) -> None:
        matrix = train.matrix(values=self._inputs(train.by_user))
        directions = leading_directions(matrix, self.factors)[1]
        self._keep(matrix @ directions, directions)

    def _fold_in(self, rated: Rows) -> Floats:
        return self.train_.matrix(rated, self._inputs(rated)) @ self.item_factors_

    # At full rank an unrated item scores exactly 0, and rounding noise must not order them.

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return np.round(super()._score(users, candidates), 9)

    def _score_catalogue(self, users: Profiles, n: int) -> Floats:
        return np.round(super()._score_catalogue(users, n), 9)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rated, ratings = user.ratings.row(0)
        weights = self.item_factors_[rated] @ self.item_factors_[item]
        return [Parts("item", rated, self._inputs(user.ratings) * weights, ratings, weights)]
