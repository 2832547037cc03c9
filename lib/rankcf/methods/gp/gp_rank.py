"""GPRank, the default: a Gaussian process to order items, and a learnt blend to find them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.blend.model import Blend
from rankcf.methods.explanation import Parts
from rankcf.methods.gp.regression import GaussianProcess
from rankcf.methods.settings import NonNegative, Span
from rankcf.methods.training import Profiles, Training


@dataclass(kw_only=True, eq=False)
class GPRank(GaussianProcess, Blend):
    """rank: score(u, i) = m(u, i) + K[i, rated] (K[rated, rated] + noise)^-1 (y - m(u, rated)).

    y is the standardised gain of u's ratings, and m its prior mean given what u chose to rate.
    K is a learnt low-rank kernel plus the squared cosine of co-occurrence.

    recommend: score(u, i) = `Blend`'s score + liking * expected y. With no grades to predict, as
    in events, `rank` gives the blend's score too.

    Settings, besides the blend's:
        factors: the most dimensions that the learnt kernel may use.
        habits: how many numbers describe what a user or an item is rated with; 0 for none.
        rounds: of variational EM.
        warp: y = e^(warp * stars), which like NDCG's gain stresses the top of the scale.
        local: the share of the noise that co-occurrence is taken to explain, among the `head`.
        liking: how much `recommend` favours items that the user is expected to like.
    """

    name: ClassVar = "gp-rank"
    SEARCH: ClassVar = {"factors": Span(8, 28), "warp": Span(0.1, 0.8), "local": Span(0.2, 0.8)}
    SCORING_SETTINGS: ClassVar = ("shortlist", "dislike", "liking")

    liking: NonNegative = 0.1

    @property
    def _has_grades(self) -> bool:
        return self._mean_and_spread[1] > 1e-6

    @property
    def _ranker(self) -> Any:
        """The half that answers `rank`."""
        return GaussianProcess if self._has_grades else Blend

    def _fit(self, train: Training) -> None:
        Blend._fit(self, train)
        if not train.events:
            GaussianProcess._fit(self, train)

    def _prepare_to_rank(self) -> None:
        self._ranker._prepare_to_rank(self)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._ranker._score(self, users, candidates)

    def _explain_rank(self, user: Profiles, item: int) -> list[Parts]:
        return self._ranker._explain_rank(self, user, item)

    def _bonus(self, users: Profiles, rows: Any, items: Positions) -> Floats | float:
        """liking * the expected y above the user's usual, from the low-rank kernel alone."""
        if not self._has_grades:
            return 0.0
        vectors, usual = [], []
        for rated, prior, residuals, noise in self._regressions(users):
            loadings = self.loadings_[rated]
            weighted = loadings.T / noise
            shift = np.linalg.solve(weighted @ loadings + np.eye(len(prior)), weighted @ residuals)
            vectors.append(prior + shift)
            usual.append(np.mean(loadings @ vectors[-1] + self.item_biases_[rated]))
        tastes = np.einsum("...f,...f", np.array(vectors)[rows], self.loadings_[items])
        return self.liking * np.clip(
            tastes + self.item_biases_[items] - np.array(usual)[rows], -3, 3
        )

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        bonus = np.atleast_1d(self._bonus(user, np.zeros(1, int), np.array([item], np.int32)))
        liked = Parts("other", ["how much the user is expected to like it"], bonus)
        return [*super()._explain(user, item), *[liked] * self._has_grades]
