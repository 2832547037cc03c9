"""Ordering items by one Gaussian-process regression for each user."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.linalg import pair_dots
from rankcf.compute.threads import one_blas_thread
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.base import Method
from rankcf.methods.co_occurrence import co_occurrence
from rankcf.methods.explanation import Parts
from rankcf.methods.gp import habits, process
from rankcf.methods.gp.tastes import Side, first_guess, fit_tastes
from rankcf.methods.lists.ranking import Job
from rankcf.methods.settings import Count, CountOrZero, Seed, Span, learned
from rankcf.methods.training import Profiles, Training

RARE = 5.0  # imaginary lone raters of each item, so that one shared rater is no strong link
USUAL_LOCAL, LOCAL_DOUBT = 0.65, 0.25  # the prior's mean and spread, for data that says little


class GaussianProcess(Method):
    """The ranking half of `GPRank`, which documents its formula and settings."""

    factors: Count = 20
    habits: CountOrZero = 48
    rounds: Count = 10
    warp: Annotated[float, Span(0.01, 2)] = 0.45
    local: Annotated[float, Span(0, 0.9)] | None = None
    head: Count = 4096
    seed: Seed = 0

    gain_units_: list[float] = learned()  # the gains' mean and spread
    habits_: Floats = learned()  # items by the leading vectors of who rated what
    habit_strengths_: Floats = learned()  # their singular values
    user_units_: list[float] = learned()  # what standardises a user's habits
    prior_: Floats = learned()  # from those habits to the prior mean of their vector
    loadings_: Floats = learned()  # items by factors: the low-rank part of the kernel
    item_biases_: Floats = learned()
    item_variances_: Floats = learned()  # of the biases
    noise_: float = learned()  # the variance of a rating
    user_precisions_: Floats = learned()  # how far each user's ratings are trusted

    def prior_means(self, ratings: Mapping[Any, float], items: Iterable[Any]) -> Floats:
        """m for these items, given what a new user chose to rate."""
        prior = next(self._regressions(self._new_user(ratings).profiles, local=1))[1]
        wanted = self._find_items(list(items))
        return self.item_biases_[wanted] + self.loadings_[wanted] @ prior

    def liking(self, users: Profiles, items: Positions) -> Floats:
        """For a row of items a user: the expected y above their usual, by the low-rank kernel.

        All users are trusted alike, so the same ratings give the same answer whoever gave them.
        """
        vectors, usual = [], []
        for rated, prior, residuals, noise in self._regressions(users, local=1):
            loadings = self.loadings_[rated]
            weighted = loadings.T / noise
            shift = np.linalg.solve(weighted @ loadings + np.eye(len(prior)), weighted @ residuals)
            vectors.append([prior + shift])
            usual.append([np.mean(loadings @ (prior + shift) + self.item_biases_[rated])])
        tastes = np.einsum("...f,...f", vectors, self.loadings_[items])
        return np.clip(tastes + self.item_biases_[items] - usual, -3, 3)

    def _gains(self, ratings: Floats) -> Floats:
        low, high = self.scale_.to_values(np.array(self.ratings_.scale))
        return np.exp(4 * self.warp * (ratings - low) / (high - low or 1))

    def _targets(self, ratings: Floats) -> Floats:
        return (self._gains(ratings) - self.gain_units_[0]) / self.gain_units_[1]

    def _habits(self, rated: Rows) -> Floats:
        damped = self.train_.matrix(rated, habits.damped(self.train_, rated))
        return damped @ self.habits_ / np.sqrt(self.habit_strengths_)

    def _fit(self, train: Training) -> None:
        gains = self._gains(train.by_user.values)
        self.gain_units_ = [float(gains.mean()), float(gains.std()) or 1.0]
        self.habit_strengths_, self.habits_ = habits.learn_habits(train, self.habits, self.seed)
        of_users, counts = self._habits(train.by_user), train.by_user.lengths
        of_items = self.habits_ * np.sqrt(self.habit_strengths_)
        of_items *= habits.item_damping(train)[:, None]
        self.user_units_ = habits.feature_units(of_users, counts)
        item_units = habits.feature_units(of_items, train.item_counts)

        targets = train.with_values(self._targets(train.by_user.values))
        start = first_guess(targets, self.factors, self.seed)
        size = start.shape[1]
        of_users = habits.features(of_users, counts, *self.user_units_)
        of_items = habits.features(of_items, train.item_counts, *item_units)
        variances = np.append((start[:, :-1] ** 2).mean(axis=0) + 1e-6, 0.2)
        users = Side(targets.by_user, of_users, np.zeros((train.n_users, size)), 0.3 * np.eye(size))
        items = Side(targets.by_item, of_items, start, np.diag(variances))
        self.noise_ = fit_tastes(users, items, self.rounds)
        design = np.c_[items.means[:, :-1], np.ones(train.n_items)]
        self.item_biases_, self.item_variances_ = items.means[:, -1].copy(), items.bias_variances
        root = np.linalg.cholesky(users.prior_covariance)  # in these units the prior is white
        self.loadings_ = design @ root
        self.prior_ = np.linalg.solve(root, users.regression.T).T
        self.user_precisions_ = users.precisions

    @cached_property
    def _head(self) -> tuple[Positions, Positions]:
        return self.train_.most_rated(self.head)

    @property
    def local_share(self) -> float:
        """The setting `local`, or without it the share that was chosen from the ratings."""
        return self._share_and_kernel[0]

    @cached_property
    def _share_and_kernel(self) -> tuple[float, NDArray[np.float32]]:
        """The kernel's local part covers the head, and leaves out the diagonal."""
        counts = self.train_.by_user.lengths
        ties = co_occurrence(self.train_, self._head[0], np.sqrt(counts.mean() / counts))
        lengths = np.sqrt(ties.diagonal() + RARE)
        ties /= lengths
        ties /= lengths[:, None]
        np.square(ties, out=ties)
        np.fill_diagonal(ties, 0)
        share = self._best_share(ties) if self.local is None else self.local
        ties *= share * self.noise_
        return share, ties

    def _best_share(self, ties: NDArray[np.float32]) -> float:
        """The share at which a user's other ratings best predict each one, in a sample.

        The error is close to a parabola in the share, so three shares are enough to try.
        """
        train, shares = self.train_, np.array([0.0, 0.4, 0.8])
        users = train.profiles(np.sort(np.argsort(train.user_keys)[:600]))
        costs = ((shares - USUAL_LOCAL) / LOCAL_DOUBT) ** 2
        problems = zip(users.users, users.keys, self._regressions(users, local=0), strict=True)
        for user, key, (items, _, residuals, noise) in problems:
            some = np.argsort(train.item_keys[items] ^ key)[:48]
            items, loadings = items[some], self.loadings_[items[some]]
            local = self._near(items, items, ties).astype(float)
            np.fill_diagonal(local, 1 - 1 / self.user_precisions_[user])
            broad = loadings @ loadings.T + np.diag(noise[some])
            kernels = broad + np.multiply.outer(self.noise_ * shares, local)
            costs += process.left_out_errors(kernels, residuals[some]) / self.noise_
        finer = np.linspace(0, 0.8, 801)
        return float(finer[np.polyval(np.polyfit(shares, costs, 2), finer).argmin()])

    def _near(self, items: Any, others: Positions, local: Any = None) -> NDArray:
        """The local kernel between any items, which is 0 outside the head."""
        local = self._share_and_kernel[1] if local is None else local
        rows, columns = self._head[1][items, None], self._head[1][others]
        return local[rows, columns] * ((rows >= 0) & (columns >= 0))

    def _prepare(self, job: Job, users: Profiles, client: Any = None) -> None:
        with one_blas_thread:
            self.local_share  # noqa: B018 (made here, before threads ask for it)

    def _regressions(
        self, users: Profiles, local: float
    ) -> Iterator[tuple[Positions, Floats, Floats, Floats]]:
        """For each user: the rated items, the prior's vector, the residuals and their noise."""
        rated = users.ratings
        counts = rated.lengths
        if (users.users < 0).any():  # do not extrapolate below the fewest ratings in training
            counts = np.maximum(counts, self.train_.by_user.lengths.min())
        priors = habits.features(self._habits(rated), counts, *self.user_units_) @ self.prior_
        expected = pair_dots(rated.starts, rated.columns, priors, self.loadings_)
        expected += self.item_biases_[rated.columns]
        residuals = rated._replace(values=self._targets(rated.values) - expected)
        precisions = np.where(users.users < 0, 1.0, self.user_precisions_[users.users])
        noises = self.noise_ * (local + (1 - local) / precisions)
        for row in range(rated.n_rows):
            items, left = residuals.row(row)
            yield items, priors[row], left, noises[row] + self.item_variances_[items]

    def _solve(self, items: Positions, residuals: Floats, noise: Floats) -> Floats:
        places = self._head[1][items]
        order = np.argsort(places < 0, kind="stable")
        loadings = np.ascontiguousarray(self.loadings_[items[order]].T, np.float32)
        alpha = np.empty(len(items))
        in_head, local = places[places >= 0], self._share_and_kernel[1]
        alpha[order] = process.solve(residuals[order], noise[order], loadings, in_head, local)
        return alpha

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        scores: list[Any] = []
        problems = self._regressions(users, self.local_share)
        for row, (items, prior, residuals, noise) in enumerate(problems):
            alpha, wanted = self._solve(items, residuals, noise), candidates.row(row)[0]
            vector, near = prior + alpha @ self.loadings_[items], self._near(wanted, items) @ alpha
            scores.append(self.item_biases_[wanted] + self.loadings_[wanted] @ vector + near)
        return np.round(np.concatenate(scores), 10)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        items, prior, residuals, noise = next(self._regressions(user, self.local_share))
        kernel = self.loadings_[items] @ self.loadings_[item] + self._near([item], items)[0]
        labels = ["the item's standing with everyone", "expected from what the user chose to rate"]
        pulls = kernel * self._solve(items, residuals, noise)
        return [
            Parts("baseline", labels, [self.item_biases_[item], self.loadings_[item] @ prior]),
            Parts("item", items, pulls, user.ratings.values, kernel),
        ]
