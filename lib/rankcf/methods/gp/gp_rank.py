"""GPRank, the default: a Gaussian process to order items, and a learnt blend to find them."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import polars as pl

from rankcf.data.ids import Ids
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.base import Method
from rankcf.methods.blend.model import Blend
from rankcf.methods.explanation import Parts
from rankcf.methods.gp.regression import GaussianProcess
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ranking import Job
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Seed, Span, setting_fields
from rankcf.methods.training import Profiles, Training


class GPRank(Method):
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
            With None it is chosen from the training ratings.
        liking: how much `recommend` favours items that the user is expected to like.
    """

    name = "gp-rank"
    PUBLISHED = Blend.PUBLISHED
    SEARCH = {"factors": Span(8, 28), "warp": Span(0.1, 0.8), "local": Span(0.2, 0.8)}
    SCORING_SETTINGS = ("shortlist", "liking")
    uses_text, _BLOCKS = True, Blend._BLOCKS

    dislike: NonNegative = Blend.dislike
    smoothing: NonNegative = Blend.smoothing
    head: Count = Blend.head
    seed: Seed = 0
    factors: Count = GaussianProcess.factors
    habits: CountOrZero = GaussianProcess.habits
    rounds: Count = GaussianProcess.rounds
    warp: Annotated[float, Span(0.01, 2)] = GaussianProcess.warp
    local: Annotated[float, Span(0, 0.9)] | None = GaussianProcess.local
    liking: NonNegative = 0.1

    @cached_property
    def finder(self) -> Blend:
        """The part that answers `recommend`."""
        return self._part(Blend)

    @cached_property
    def ranker(self) -> Any:
        """The part that answers `rank`: the Gaussian process, or with no grades the finder."""
        has_grades = np.ptp(self.train_.by_user.values) and not self.ratings_.events
        return self._part(GaussianProcess) if has_grades else self.finder

    def explain(self, user: Any, item: Any, job: Job = "recommend") -> pl.DataFrame:
        if job == "rank" or self.shortlist:  # a shortlist is ordered by the ranker
            return self.ranker.explain(user, item, job)
        return super().explain(user, item, job)

    def __getattr__(self, name: str) -> Any:
        """The parts' fields and calls, such as `loadings_`, can be reached from here."""
        for part in () if name.startswith("_") else ("ranker", "finder"):
            if hasattr(vars(self).get(part), name):
                return getattr(vars(self)[part], name)
        return super().__getattr__(name)

    def _part(self, cls: type[Method]) -> Any:
        part = cls(**{name: getattr(self, name) for name in setting_fields(cls)})
        part.ratings_, part.scale_, part.train_ = self.ratings_, self.scale_, self.train_
        if not cls.uses_text:  # to which every new item is the cold one
            keys = np.delete(self.train_.item_keys, slice(self.ratings_.n_items, -1))
            part.train_ = replace(self.train_, item_keys=keys)
        return part

    def _items(self, job: Job = "recommend") -> Ids:
        return self.ranker._items() if job == "rank" else super()._items()

    @property
    def _popularity(self) -> Any:
        return self.finder._popularity if self.ranker is self.finder else self.train_.item_counts

    @property
    def _parts(self) -> tuple[Method, ...]:
        return self, self.ranker, self.finder

    def _fit(self, train: Training) -> None:
        for part in dict.fromkeys([self.ranker, self.finder]):
            part._fit(part.train_)

    def _prepare(self, job: Job, users: Profiles, client: Any = None) -> None:
        (self.ranker if job == "rank" else self.finder)._prepare(job, users)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        if self.ranker is self.finder:
            return self.finder._score(users, candidates)
        items = np.minimum(candidates.columns, self.ratings_.n_items)
        return self.ranker._score(self._rated_only(users), candidates._replace(columns=items))

    def _rated_only(self, users: Profiles) -> Profiles:
        """The Gaussian process learns nothing from a rating of a new item."""
        is_rated = users.ratings.columns < self.ratings_.n_items
        return users._replace(ratings=users.ratings.keep(is_rated))

    def _bonus(self, users: Profiles, items: Positions) -> Floats:
        bonus, users = np.zeros(items.shape), self._rated_only(users)
        if self.ranker is not self.finder and len(rows := np.flatnonzero(users.ratings.lengths)):
            items = np.minimum(items[rows], self.ratings_.n_items)
            bonus[rows] = self.liking * self.ranker.liking(users.take(rows), items)
        return bonus

    def _top(self, users: Profiles, n: int, filters: Filters) -> Rows:
        return self.finder._top(users, n, filters, self._bonus)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        parts = self.finder._explain(user, item)
        if self.ranker is not self.finder:
            bonus = self._bonus(user, np.array([[item]], np.int32))[0]
            parts.append(Parts("other", ["how much the user is expected to like it"], bonus))
        return parts
