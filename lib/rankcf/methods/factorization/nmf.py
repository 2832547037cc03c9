"""Non-negative factorisation of the rating matrix."""

import warnings
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from scipy import linalg

from rankcf.compute.limits import require_time
from rankcf.compute.threads import in_parallel
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError
from rankcf.methods.factorization.factors import FactorModel
from rankcf.methods.settings import Count, NonNegative, Seed, Span
from rankcf.methods.training import Training

Factors = tuple[Floats, Floats]  # of the users and the items


@dataclass(kw_only=True, eq=False)
class NMF(FactorModel):
    """R is close to P Q' in squared error, with P, Q >= 0 and unrated items as 0.

    Settings:
        factors: the rank.
        ridge: the penalty on half the factors' squared norms.
        solver: scikit-learn's coordinate descent, or Lee and Seung's multiplicative updates.
        iterations: the most that the solver may take.
        seed: for the solver's start.
    """

    name: ClassVar = "nmf"
    PUBLISHED: ClassVar = {"factors": 64, "solver": "mu", "iterations": 200}
    SEARCH: ClassVar = {"factors": Span(4, 48), "ridge": Span(1, 50)}

    factors: Count = 16
    ridge: NonNegative = 0.0
    solver: Literal["cd", "mu"] = "cd"
    iterations: Count = 50
    seed: Seed = 0

    def _fit(self, train: Training) -> None:
        self._keep(*self._factorize([train])[0])

    def _factorize(self, matrices: list[Training]) -> list[Factors]:
        """Side by side, since the solver uses one core."""
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # `iterations` is a setting
            return list(in_parallel(self._solve, matrices, "Factorising"))

    def _solve(self, train: Training) -> Factors:
        from sklearn import decomposition

        if train.by_user.values.min() < 0 or train.by_user.values.max() == 0:
            raise RankCFError(
                f"{self.name} needs ratings of 0 or more, some above 0: set rescale=True."
            )
        rank = min(self.factors, train.n_users, train.n_items)
        seconds = 3e-9 * len(train.by_user.values) * rank * self.iterations
        require_time(seconds, f"{self.name}'s factorisation", "Use fewer factors or iterations.")
        ridge = {"alpha_W": self.ridge / train.n_items, "alpha_H": self.ridge / train.n_users}
        options = {"solver": self.solver, "max_iter": self.iterations, "random_state": self.seed}
        # The SVD-based start is the better one, but is undefined for some matrices of low rank.
        for start in ("nndsvd", "random") if self.solver == "cd" else ("random",):
            solver = decomposition.NMF(rank, init=start, **options, **ridge)
            with np.errstate(invalid="ignore"):
                users = solver.fit_transform(train.matrix())
            if np.isfinite(users).all() and np.isfinite(solver.components_).all():
                break
        return users, solver.components_.T

    def _fold_in(self, rated: Rows) -> Floats:
        return self._non_negative_fit(rated, self.item_factors_)

    def _non_negative_fit(self, rated: Rows, items: Floats) -> Floats:
        """For each row r, the p >= 0 that brings items @ p closest to r."""
        from scipy.optimize import nnls  # slow to import

        gram = items.T @ items
        lower = np.linalg.cholesky(
            gram + (self.ridge + 1e-9 * (1 + np.trace(gram))) * np.eye(len(gram))
        )
        projected = self.train_.matrix(rated) @ items
        targets = linalg.solve_triangular(lower, projected.T, lower=True).T
        return np.array([nnls(lower.T, target)[0] for target in targets])
