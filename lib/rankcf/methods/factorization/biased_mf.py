"""Biased matrix factorisation, the rating-based yardstick."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rankcf import progress
from rankcf.compute.linalg import ridge_rows
from rankcf.data.rows import Floats, Rows
from rankcf.methods.explanation import Parts
from rankcf.methods.factorization.factors import FactorModel, random_factors
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Positive, Seed, Span, learned
from rankcf.methods.training import Profiles, Training


@dataclass(kw_only=True, eq=False)
class BiasedMF(FactorModel):
    """score(u, i) = item mean + user bias + p_u . q_i, with p and q fitted to what the two biases
    leave, by alternating least squares.

    Settings:
        factors: the length of p and q.
        penalty: the ridge penalty on a vector, for each of its ratings.
        damping: imaginary neutral ratings added to each bias and, for the penalty, to each vector.
        passes: rounds of solving for items and then users.
        seed: for the start.
    """

    name: ClassVar = "biased-mf"
    predicts_ratings: ClassVar = True
    needs_ratings: ClassVar = True
    SEARCH: ClassVar = {"factors": Span(8, 64), "penalty": Span(0.02, 0.2), "damping": Span(2, 50)}

    shortlist: CountOrZero = 30
    factors: Count = 32
    penalty: Positive = 0.07
    damping: NonNegative = 25.0
    passes: Count = 10
    seed: Seed = 0

    item_means_: Floats = learned()  # damped

    def _fit(self, train: Training) -> None:
        self.item_means_ = train.item_means(self.damping)
        biases, by_user = self._residuals(train.by_user)
        by_item = Training(by_user, train.user_keys, train.item_keys).by_item
        users = 0.3 * random_factors(train.user_keys, self.factors, self.seed)
        for _ in progress.track(range(self.passes), self.passes, self.name):
            items = self._solve(by_item, users)
            users = self._solve(by_user, items)
        # The biases ride along as two more factors.
        self._keep(_with_biases(users, biases), np.c_[items, self.item_means_, np.ones(len(items))])

    def _residuals(self, rated: Rows) -> tuple[Floats, Rows]:
        excess = rated.values - self.item_means_[rated.columns]
        biases = rated.sums(excess) / (rated.lengths + self.damping)
        return biases, rated._replace(values=excess - np.repeat(biases, rated.lengths))

    def _solve(self, rows: Rows, fixed: Floats) -> Floats:
        return ridge_rows(
            *rows, np.ascontiguousarray(fixed), self.penalty * (rows.lengths + self.damping)
        )

    def _fold_in(self, rated: Rows) -> Floats:
        biases, residuals = self._residuals(rated)
        return _with_biases(self._solve(residuals, self.item_factors_[:, :-2]), biases)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """p is a ridge solution, so the score is linear in the user's residuals."""
        (rated, ratings), (bias, residuals) = user.ratings.row(0), self._residuals(user.ratings)
        q = self.item_factors_[:, :-2]
        gram = q[rated].T @ q[rated] + self.penalty * (len(rated) + self.damping) * np.eye(
            self.factors
        )
        weights = q[rated] @ np.linalg.solve(gram, q[item])
        labels = ["the item's mean rating", "the user's bias"]
        return [
            Parts("baseline", labels, [self.item_means_[item], bias[0]]),
            Parts("item", rated, weights * residuals.values, ratings, weights),
        ]


def _with_biases(users: Floats, biases: Floats) -> Floats:
    return np.c_[users, np.ones(len(users)), biases]
