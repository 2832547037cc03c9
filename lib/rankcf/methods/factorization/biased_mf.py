"""Biased matrix factorisation, the rating-based yardstick."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

import numpy as np

from rankcf import progress
from rankcf.compute.linalg import pair_dots, ridge_rows
from rankcf.data.rows import Floats, Rows
from rankcf.methods.explanation import Parts
from rankcf.methods.factorization.factors import FactorModel, random_factors
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Seed, Span, learned
from rankcf.methods.training import Profiles, Training

PENALTIES = (0.05, 0.07, 0.1, 0.14, 0.2, 0.3, 0.5, 1.0)


class BiasedMF(FactorModel):
    """score(u, i) = item mean + user bias + p_u . q_i, with p and q fitted to what the two biases
    leave, by alternating least squares.

    Settings:
        factors: the length of p and q.
        penalty: the ridge penalty on a vector, for each of its ratings. With 0 it is the one that
            best predicts a tenth of the training ratings, set aside.
        damping: imaginary neutral ratings added to each bias and, for the penalty, to each vector.
        passes: rounds of solving for items and then users.
        seed: for the start.
    """

    predicts_ratings = True
    needs_ratings = True
    SEARCH = {"factors": Span(8, 64), "penalty": Span(0.02, 0.2), "damping": Span(2, 50)}

    shortlist: CountOrZero = 30
    factors: Count = 32
    penalty: NonNegative = 0.0
    damping: NonNegative = 25.0
    passes: Count = 10
    seed: Seed = 0

    item_means_: Floats = learned()  # damped
    penalty_: float = learned()  # as given, or as chosen

    def _fit(self, train: Training) -> None:
        self.penalty_ = self.penalty or self._best_penalty(train)
        passes = islice(self._passes(train), self.passes)
        self._keep(*deque(progress.track(passes, self.passes, self.name), maxlen=1).pop())

    def _passes(self, train: Training) -> Iterator[tuple[Floats, Floats]]:
        """The factors after each pass. The biases ride along as two more."""
        self.item_means_ = train.item_means(self.damping)
        biases, by_user = self._residuals(train.by_user)
        by_item = train.with_values(by_user.values).by_item
        users = 0.3 * random_factors(train.user_keys, self.factors, self.seed)
        while True:
            items = self._solve(by_item, users)
            users = self._solve_users(by_user, items, learn=True)
            yield _with_biases(users, biases), np.c_[items, self.item_means_, np.ones(len(items))]

    def _best_penalty(self, train: Training) -> float:
        """Raise it, going on from the last factors, until the error on unseen ratings rises."""
        rest, aside = train.validation_split(0.1, self.seed)
        if len(aside.values) < 50:
            return PENALTIES[2]
        passes, best, least = self._passes(rest), PENALTIES[0], np.inf
        for self.penalty_ in PENALTIES:
            users, items = next(islice(passes, 3 if least == np.inf else 1, None))
            predicted = pair_dots(aside.starts, aside.columns, users, items)
            error = np.sum((predicted - aside.values) ** 2)
            if error >= least:
                break
            best, least = self.penalty_, error
        return best

    def _solve_users(self, residuals: Rows, items: Floats, learn: bool = False) -> Floats:
        return self._solve(residuals, items)

    def _residuals(self, rated: Rows) -> tuple[Floats, Rows]:
        excess = rated.values - self.item_means_[rated.columns]
        biases = rated.sums(excess) / (rated.lengths + self.damping)
        return biases, rated._replace(values=excess - np.repeat(biases, rated.lengths))

    def _solve(self, rows: Rows, fixed: Floats) -> Floats:
        penalties = self.penalty_ * (rows.lengths + self.damping)
        return ridge_rows(rows, np.ascontiguousarray(fixed), penalties)

    def _fold_in(self, rated: Rows) -> Floats:
        biases, residuals = self._residuals(rated)
        return _with_biases(self._solve_users(residuals, self.item_factors_[:, :-2]), biases)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """p is a ridge solution, so the score is linear in the user's residuals."""
        (rated, ratings), (bias, residuals) = user.ratings.row(0), self._residuals(user.ratings)
        q = self.item_factors_[:, :-2]
        penalty = self.penalty_ * (len(rated) + self.damping)
        gram = q[rated].T @ q[rated] + penalty * np.eye(self.factors)
        weights = q[rated] @ np.linalg.solve(gram, q[item])
        labels = ["the item's mean rating", "the user's bias"]
        return [
            Parts("baseline", labels, [self.item_means_[item], bias[0]]),
            Parts("item", rated, weights * residuals.values, ratings, weights),
        ]


def _with_biases(users: Floats, biases: Floats) -> Floats:
    return np.c_[users, np.ones(len(users)), biases]
