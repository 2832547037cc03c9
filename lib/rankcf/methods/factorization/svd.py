"""Truncated singular value decomposition of the rating matrix."""

import numpy as np

from rankcf.compute.linalg import leading_directions
from rankcf.data.rows import Floats, Rows
from rankcf.methods.explanation import Parts
from rankcf.methods.factorization.factors import FactorModel
from rankcf.methods.lists.ranking import ListRequest
from rankcf.methods.settings import Count, Span
from rankcf.methods.training import Profiles, Training


class SVD(FactorModel):
    """score(u) = r_u V V', with V the leading right singular vectors and unrated items as 0.

    Settings:
        factors: the rank. The published 943 is full rank on ml-100k, which only returns the
            training matrix.
        binary: decompose who rated what, and ignore the ratings' values.
    """

    PUBLISHED = {"factors": 943, "binary": False}
    SEARCH = {"factors": Span(4, 64), "binary": (False, True)}

    factors: Count = 16
    binary: bool = True

    def _inputs(self, rated: Rows) -> Floats:
        return np.ones(len(rated.values)) if self.binary else rated.values

    def _fit(self, train: Training) -> None:
        matrix = train.matrix(values=self._inputs(train.by_user))
        directions = leading_directions(matrix, self.factors)
        self._keep(matrix @ directions, directions)

    def _fold_in(self, rated: Rows) -> Floats:
        return self.train_.matrix(rated, self._inputs(rated)) @ self.item_factors_

    # At full rank an unrated item scores exactly 0, and rounding noise must not order them.
    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return np.round(super()._score(users, candidates), 9)

    def _score_catalogue(self, users: Profiles, request: ListRequest) -> Floats:
        return np.round(super()._score_catalogue(users, request), 9)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rated, ratings = user.ratings.row(0)
        weights = self.item_factors_[rated] @ self.item_factors_[item]
        return [Parts("item", rated, self._inputs(user.ratings) * weights, ratings, weights)]
