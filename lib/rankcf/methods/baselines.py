"""Orders that ignore the user's taste. A method has earned nothing until it beats them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rankcf.data.ids import mix
from rankcf.data.rows import Floats, Rows
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.settings import CountOrZero, NonNegative, Seed, Span, learned
from rankcf.methods.training import Profiles, Training


@dataclass(kw_only=True, eq=False)
class Random(Method):
    """score(u, i) is uniform on [0, 1), fixed by the seed and the two ids.

    Settings:
        seed: chooses the order.
    """

    name: ClassVar = "random"

    seed: Seed = 0

    def _draw(self, user_keys: np.ndarray, items: np.ndarray) -> Floats:
        return mix(self.seed, user_keys, self.train_.item_keys[items], 1) / 2.0**64

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._draw(np.repeat(users.keys, candidates.lengths), candidates.columns)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        return [Parts("baseline", ["chance"], self._draw(user.keys, np.array([item])))]


@dataclass(kw_only=True, eq=False)
class _OneScoreAnItem(Method):
    """The same score for every user."""

    scores_: Floats = learned()  # by item

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self.scores_[candidates.columns]

    def _score_catalogue(self, users: Profiles, n: int) -> Floats:
        return np.broadcast_to(self.scores_, (len(users.users), len(self.scores_)))


@dataclass(kw_only=True, eq=False)
class Popularity(_OneScoreAnItem):
    """score(i) = the number of ratings that i has."""

    name: ClassVar = "popularity"

    def _fit(self, train: Training) -> None:
        self.scores_ = train.item_counts.astype(np.float64)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        return [Parts("baseline", ["number of ratings"], [self.scores_[item]])]


@dataclass(kw_only=True, eq=False)
class ItemMean(_OneScoreAnItem):
    """score(i) = (sum of i's ratings + damping * overall mean) / (their number + damping).

    Settings:
        damping: imaginary ratings at the overall mean, so that one fan cannot top the list.
    """

    name: ClassVar = "item-mean"
    predicts_ratings: ClassVar = True
    needs_ratings: ClassVar = True
    SEARCH: ClassVar = {"damping": Span(0.5, 50)}

    shortlist: CountOrZero = 30
    damping: NonNegative = 5.0

    def _fit(self, train: Training) -> None:
        # Rounding lets equal means tie, whatever order their ratings were added in.
        self.scores_ = np.round(train.item_means(self.damping), 12)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        mean, count = self.train_.mean, self.train_.item_counts[item]
        return [
            Parts("baseline", ["mean of all ratings"], [mean]),
            Parts("other", [f"the item's {count:,} ratings"], [self.scores_[item] - mean]),
        ]
