"""Non-negative factorisation of the rating matrix."""

from typing import Any, Literal

import numpy as np
from scipy import linalg

from rankcf.compute.limits import require_time
from rankcf.compute.linalg import leading_vectors, threaded_product
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError
from rankcf.methods.factorization.factors import FactorModel
from rankcf.methods.settings import Count, NonNegative, Seed, Span
from rankcf.methods.training import Training

Factors = tuple[Floats, Floats]  # of the users and the items


class NMF(FactorModel):
    """R is close to P Q' in squared error, with P, Q >= 0 and unrated items as 0.

    Settings:
        factors: the rank, or the matrix's own if that is lower.
        ridge: the penalty on half the factors' squared norms.
        solver: coordinate descent from an SVD, or Lee and Seung's multiplicative updates from a
            random start.
        iterations: how many sweeps the solver makes.
        seed: for the solver's start.
    """

    PUBLISHED = {"factors": 64, "solver": "mu", "iterations": 200}
    SEARCH = {"factors": Span(4, 256), "ridge": Span(2, 200)}

    factors: Count = 16
    ridge: NonNegative = 0.0
    solver: Literal["cd", "mu"] = "cd"
    iterations: Count = 50
    seed: Seed = 0

    def _fit(self, train: Training) -> None:
        self._keep(*self._factorize(train))

    def _factorize(self, train: Training) -> Factors:
        if train.by_user.values.min() < 0 or train.by_user.values.max() == 0:
            raise RankCFError(f"{self.name} needs ratings of 0 or more, not all 0: use rescale.")
        rank = min(self.factors, train.n_users, train.n_items)
        seconds = 1e-9 * len(train.by_user.values) * rank * self.iterations
        require_time(seconds, f"{self.name}'s factorisation", "Use fewer factors or iterations.")
        by_user = train.matrix()
        by_item = by_user.T.tocsr()
        start = _svd_start if self.solver == "cd" else _random_start
        users, items = map(np.asfortranarray, start(by_user, rank, self.seed))
        for _ in range(self.iterations):
            self._improve(users, by_user, items)
            self._improve(items, by_item, users)
        return users, items

    def _improve(self, own: Floats, ratings: Any, other: Floats) -> None:
        """One sweep over one side's factors, in place."""
        wanted = np.asfortranarray(threaded_product(ratings, other))
        gram = other.T @ other + self.ridge * np.eye(own.shape[1])
        if self.solver == "mu":
            own *= wanted / np.maximum(own @ gram, 1e-100)
            return
        for f in np.flatnonzero(gram.diagonal()):
            own[:, f] = np.maximum(own[:, f] + (wanted[:, f] - own @ gram[f]) / gram[f, f], 0)

    def _fold_in(self, rated: Rows) -> Floats:
        return self._non_negative_fit(rated, self.item_factors_)

    def _non_negative_fit(self, rated: Rows, items: Floats) -> Floats:
        """For each row r, the p >= 0 that brings items @ p closest to r."""
        from scipy.optimize import nnls  # slow to import

        gram = items.T @ items
        ridge = self.ridge + 1e-9 * (1 + np.trace(gram))
        lower = np.linalg.cholesky(gram + ridge * np.eye(len(gram)))
        projected = self.train_.matrix(rated) @ items
        targets = linalg.solve_triangular(lower, projected.T, lower=True).T
        return np.array([nnls(lower.T, target)[0] for target in targets])


def _random_start(matrix: Any, rank: int, seed: int) -> Factors:
    size, rng = np.sqrt(matrix.mean() / rank), np.random.default_rng(seed)
    users, items = (size * np.abs(rng.standard_normal((n, rank))) for n in matrix.shape)
    return users, items


def _svd_start(matrix: Any, rank: int, seed: int) -> Factors:
    """Of each pair of singular vectors, the positive parts or the negative, whichever are longer.

    This is Boutsidis and Gallopoulos's NNDSVD, as described in scikit-learn's user guide.
    """
    items = leading_vectors(matrix / matrix.max(), rank, seed, rounds=4)[1].astype(np.float64)
    users = matrix @ items

    def parts(signs: Floats | int) -> tuple[Factors, Floats]:
        kept = np.maximum(signs * users, 0), np.maximum(signs * items, 0)
        return kept, np.linalg.norm(kept[0], axis=0) * np.linalg.norm(kept[1], axis=0)

    return balanced(parts(np.where(parts(1)[1] >= parts(-1)[1], 1.0, -1.0))[0])


def balanced(factors: Factors) -> Factors:
    """The same product, with each factor of equal length on both sides."""
    lengths = [np.linalg.norm(side, axis=0) + 1e-12 for side in factors]
    balance = np.sqrt(lengths[1] / lengths[0])
    return factors[0] * balance, factors[1] / balance
