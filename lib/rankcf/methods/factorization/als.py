"""Implicit-feedback ALS, after Hu, Koren and Volinsky (2008), from second-hand descriptions."""

import numpy as np

from rankcf import progress
from rankcf.compute.linalg import ridge_rows
from rankcf.data.rows import Floats, Rows
from rankcf.methods.explanation import Parts
from rankcf.methods.factorization.factors import FactorModel, random_factors
from rankcf.methods.settings import Count, Positive, Seed, Span
from rankcf.methods.training import Profiles, Training


class ALS(FactorModel):
    """Minimise the sum over all pairs of c (x - p_u . q_i)^2, plus penalty times the squared
    norms. x marks rated pairs, and c is 1 + confidence for those and 1 for the rest.

    Settings:
        factors: the length of p and q.
        confidence: how much more a rated pair counts.
        penalty: the ridge penalty.
        passes: rounds of solving for items and then users.
        seed: for the start.
    """

    SEARCH = {"factors": Span(8, 128), "confidence": Span(0.3, 30), "penalty": Span(1, 100)}

    factors: Count = 32
    confidence: Positive = 2.0
    penalty: Positive = 20.0
    passes: Count = 10
    seed: Seed = 0

    def _fit(self, train: Training) -> None:
        users = random_factors(train.user_keys, self.factors, self.seed)
        for _ in progress.track(range(self.passes), self.passes, self.name):
            items = self._solve(train.by_item, users)
            users = self._solve(train.by_user, items)
        self._keep(users, items)

    def _solve(self, rows: Rows, fixed: Floats) -> Floats:
        """The unrated pairs enter through one Gram matrix, which every row shares."""
        c, fixed = self.confidence, np.ascontiguousarray(fixed)
        targets = np.full(len(rows.values), 1 + 1 / c)
        penalties = np.full(rows.n_rows, self.penalty / c)
        return ridge_rows(rows._replace(values=targets), fixed, penalties, fixed.T @ fixed / c)

    def _fold_in(self, rated: Rows) -> Floats:
        return self._solve(rated, self.item_factors_)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        (rated, ratings), q = user.ratings.row(0), self.item_factors_
        gram = q.T @ q + self.confidence * q[rated].T @ q[rated]
        gram += self.penalty * np.eye(self.factors)
        weights = (1 + self.confidence) * q[rated] @ np.linalg.solve(gram, q[item])
        return [Parts("item", rated, weights, ratings, weights)]
