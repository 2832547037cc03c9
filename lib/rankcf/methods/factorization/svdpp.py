"""SVD++, after Koren (2008), from second-hand descriptions, fitted by alternating least squares."""

from typing import Any

import numpy as np

from rankcf.compute.linalg import pair_dots
from rankcf.data.rows import Floats, Rows
from rankcf.methods.explanation import Parts
from rankcf.methods.factorization.biased_mf import BiasedMF
from rankcf.methods.settings import Positive, learned
from rankcf.methods.training import Profiles, Training


class SVDpp(BiasedMF):
    """`BiasedMF` with p_u + sum_j y_j / sqrt(n_u) for the user's vector, over the n_u items j that
    u rated. So what a user chose to rate says something, whatever they thought of it.

    Settings, besides biased MF's:
        choice_penalty: the ridge penalty on y, as a multiple of the one on a user's own vector.
    """

    name = "svd++"

    choice_penalty: Positive = 1.0

    choice_factors_: Floats = learned()  # y: items by factors

    def _passes(self, train: Training) -> Any:
        self.choice_factors_ = np.zeros((train.n_items, self.factors))
        return super()._passes(train)

    def _choices(self, rated: Rows) -> Any:
        weights = np.maximum(rated.lengths, 1) ** -0.5
        return self.train_.matrix(rated, np.repeat(weights, rated.lengths))

    def _split(self, residuals: Rows, items: Floats) -> tuple[Floats, Rows]:
        """The part of each user's vector that their choices give, and what it leaves."""
        given, items = self._choices(residuals) @ self.choice_factors_, np.ascontiguousarray(items)
        explained = pair_dots(residuals.starts, residuals.columns, given, items)
        return given, residuals._replace(values=residuals.values - explained)

    def _solve_users(self, residuals: Rows, items: Floats, learn: bool = False) -> Floats:
        given, left = self._split(residuals, items)
        users = given + self._solve(left, items)
        if learn:
            self._refit_choices(self._choices(residuals), users)
            given, left = self._split(residuals, items)
            users = given + self._solve(left, items)
        return users

    def _refit_choices(self, choices: Any, users: Floats) -> None:
        """Three steps of steepest descent on |users - choices @ y|^2 + choice_penalty |y|^2."""
        y, spread = self.choice_factors_, (choices**2).sum(axis=0)[:, None] + self.choice_penalty
        for _ in range(3):
            slope = choices.T @ (users - choices @ y) - self.choice_penalty * y
            way = slope / spread
            curvature = ((choices @ way) ** 2).sum(axis=0)
            curvature += self.choice_penalty * (way**2).sum(axis=0)
            y = y + way * (slope * way).sum(axis=0) / (curvature + 1e-300)
        self.choice_factors_ = y

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        baseline, own = super()._explain(user, item)
        rated, q = user.ratings.columns, self.item_factors_[:, :-2]
        direct = self.choice_factors_[rated] @ q[item] / np.sqrt(len(rated))
        left = self._split(self._residuals(user.ratings)[1], q)[1].values
        contributions = direct + np.asarray(own.weights) * left
        return [baseline, Parts("item", rated, contributions, own.ratings, own.weights)]
