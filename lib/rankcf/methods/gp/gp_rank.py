"""GPRank, the default: a Gaussian process to order items, and an item model to find them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.linalg import add_rows
from rankcf.data.rows import Floats, Rows
from rankcf.methods.explanation import Parts
from rankcf.methods.gp import habits
from rankcf.methods.gp.regression import GaussianProcess
from rankcf.methods.linear.ease import ease_weights
from rankcf.methods.settings import NonNegative, Span, learned
from rankcf.methods.training import Profiles, Training

PENALTY = 70.0  # times the mean count to the power 0.4 gives EASE's penalty


@dataclass(kw_only=True, eq=False)
class GPRank(GaussianProcess):
    """rank: score(u, i) = m(u, i) + K[i, rated] (K[rated, rated] + noise)^-1 (y - m(u, rated)).

    y is the standardised gain of u's ratings, and m its prior mean given what u chose to rate.
    K is a learnt low-rank kernel plus the squared cosine of co-occurrence.

    recommend: score(u, i) = (how strongly u's items point to i) * e^(liking * expected y), where
    the first factor is EASE on damped counts plus a low-rank smoothing of who rated what.
    An item that u disliked points less, or not at all.

    Settings:
        factors: the most dimensions that the learnt kernel may use.
        rounds: of variational EM.
        warp: y = e^(warp * stars), which like NDCG's gain stresses the top of the scale.
        local: the share of the noise that co-occurrence is taken to explain.
        head: items-by-items matrices cover this many of the most rated items. Others have
            only the low-rank parts, so any catalogue fits in memory.
        smoothing: the weight of the low-rank part in `recommend`.
        dislike: how fast a rated item's weight in `recommend` falls, for each standard deviation
            that its rating lies below average, after the first half.
        liking: how much `recommend` favours items that the user is expected to like.
        seed: for the randomised SVDs.
    """

    name: ClassVar = "gp-rank"
    PUBLISHED: ClassVar = {"rescale": True}  # our own design, so there is nothing to reproduce
    SEARCH: ClassVar = {"factors": Span(8, 28), "warp": Span(0.1, 0.8), "local": Span(0.2, 0.8)}
    SCORING_SETTINGS: ClassVar = ("shortlist", "dislike", "liking")

    smoothing: NonNegative = 0.3
    dislike: NonNegative = 0.6
    liking: NonNegative = 0.1

    finder_: NDArray[np.float32] | None = learned()  # EASE on the head, once `recommend` needs it

    def _fit(self, train: Training) -> None:
        super()._fit(train)
        self.finder_ = None

    def _prepare_to_recommend(self) -> None:
        if self.finder_ is None:
            gram = self._co_occurrence()
            counts = gram.diagonal() + 1.0
            penalties = PENALTY * counts.mean() ** 0.4 * np.sqrt(counts / counts.mean())
            self.finder_ = ease_weights(gram, penalties)

    @cached_property
    def _smoother(self) -> tuple[Floats, Floats]:
        """smoothing * (the projection onto the leading habits), as two thin matrices."""
        leading = self.habits_[:, : max(round(0.6 * self.train_.n_users**0.5), 1)]
        damping = habits.item_damping(self.train_)[:, None]
        return leading * damping, self.smoothing * leading / damping

    @cached_property
    def _mean_and_spread(self) -> tuple[float, float]:
        values = self.train_.by_user.values
        return float(values.mean()), max(float(values.std()), 1e-6)

    def _item_weights(self, ratings: Floats) -> Floats:
        """From 1 for an ordinary or good rating down to 0 for one far below the others."""
        mean, spread = self._mean_and_spread
        return np.clip(1 + self.dislike * ((ratings - mean) / spread + 0.5), 0, 1)

    def _appeal(self, users: Profiles) -> Floats:
        """e^(liking * expected y above the user's usual), from the low-rank kernel alone."""
        vectors, usual = [], []
        for items, prior, residuals, noise in self._regressions(users):
            loadings = self.loadings_[items]
            weighted = loadings.T / noise
            shift = np.linalg.solve(weighted @ loadings + np.eye(len(prior)), weighted @ residuals)
            vectors.append(prior + shift)
            usual.append(np.mean(loadings @ vectors[-1] + self.item_biases_[items]))
        expected = (
            np.array(vectors) @ self.loadings_.T + self.item_biases_ - np.array(usual)[:, None]
        )
        return np.exp(self.liking * np.clip(expected, -3, 3))

    @property
    def _all_alike(self) -> bool:
        """With no grades to predict, as in events, `rank` orders as `recommend` does."""
        return self._mean_and_spread[1] <= 1e-6

    def _prepare(self, users: Profiles, client: Any = None) -> None:
        if self._all_alike:
            self._prepare_to_recommend()
        else:
            super()._prepare(users, client)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        if not self._all_alike:
            return super()._score(users, candidates)
        return self._score_catalogue(users, 0)[candidates.row_of_entry(), candidates.columns]

    def _explain_rank(self, user: Profiles, item: int) -> list[Parts]:
        return self._explain(user, item) if self._all_alike else super()._explain_rank(user, item)

    def _score_catalogue(self, users: Profiles, n: int) -> Floats:
        (head, places), (into, out_of), rated = self._head, self._smoother, users.ratings
        weights = self._item_weights(rated.values)
        scores = self.train_.matrix(rated, weights) @ into @ out_of.T
        placed = Rows(rated.starts, places[rated.columns], weights)
        scores[:, head] += add_rows(*placed.keep(placed.columns >= 0), self.finder_)
        return scores * self._appeal(users) + self._last_resort

    @cached_property
    def _last_resort(self) -> Floats:
        """Too small to matter, except where nothing points to any item: then popularity decides."""
        return 1e-5 * self.train_.item_counts / self.train_.item_counts.max()

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        (rated, ratings), places, (into, out_of) = (
            user.ratings.row(0),
            self._head[1],
            self._smoother,
        )
        weights = into[rated] @ out_of[item]
        if places[item] >= 0 and self.finder_ is not None:
            weights += np.where(places[rated] >= 0, self.finder_[places[rated], places[item]], 0)
        weights *= self._item_weights(ratings)
        extras = [weights.sum() * (self._appeal(user)[0, item] - 1), self._last_resort[item]]
        return [
            Parts("item", rated, weights, ratings, weights),
            Parts("other", ["how much the user is expected to like it", "its popularity"], extras),
        ]
