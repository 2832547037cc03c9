"""Orders that ignore the user's taste. A method has earned nothing until it beats them."""

import numpy as np

from rankcf.data.ids import mix
from rankcf.data.rows import Floats, Rows
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.lists.ranking import ListRequest
from rankcf.methods.settings import CountOrZero, NonNegative, Seed, Span, learned
from rankcf.methods.training import Profiles, Training
from rankcf.methods.trend import best_half_life, recent_popularity


class Random(Method):
    """score(u, i) is uniform on [0, 1), fixed by the seed and the two ids.

    Settings:
        seed: chooses the order.
    """

    seed: Seed = 0

    def _draw(self, user_keys: np.ndarray, items: np.ndarray) -> Floats:
        return mix(self.seed, user_keys, self.train_.item_keys[items], 1) / 2.0**64

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._draw(np.repeat(users.keys, candidates.lengths), candidates.columns)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        return [Parts("baseline", ["chance"], self._draw(user.keys, np.array([item])))]


class _OneScoreAnItem(Method):
    """The same score for every user."""

    scores_: Floats = learned()  # by item

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self.scores_[candidates.columns]

    def _score_catalogue(self, users: Profiles, request: ListRequest) -> Floats:
        return np.broadcast_to(self.scores_, (len(users.users), len(self.scores_)))


class Popularity(_OneScoreAnItem):
    """score(i) = the number of ratings that i has."""

    def _fit(self, train: Training) -> None:
        self.scores_ = train.item_counts.astype(np.float64)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        return [Parts("baseline", ["number of ratings"], [self.scores_[item]])]


class ItemMean(_OneScoreAnItem):
    """score(i) = (sum of i's ratings + damping * overall mean) / (their number + damping).

    Settings:
        damping: imaginary ratings at the overall mean, so that one fan cannot top the list.
    """

    predicts_ratings = True
    needs_ratings = True
    SEARCH = {"damping": Span(0.5, 50)}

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


class RecentPopularity(_OneScoreAnItem):
    """score(i) = the sum over i's raters of 2^(-age / half-life). Without times, their number.

    Settings:
        half_life: as a share of all events, which is how age is measured too. With 0 it is the
            one that would have foretold the later training data best.
    """

    SEARCH = {"half_life": Span(0.001, 1)}

    half_life: NonNegative = 0.0

    def _fit(self, train: Training) -> None:
        half_life = self.half_life or best_half_life(train)
        self.scores_ = np.round(recent_popularity(train, half_life), 10)

    @property
    def _popularity(self) -> Floats:
        return self.scores_

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        return [Parts("baseline", ["recent ratings"], [self.scores_[item]])]


class BuyAgain(Method):
    """score(u, i) = the number of u's events with i, plus the share of users who have i.

    It is the yardstick for lists that may repeat what a user already has.
    """

    def _own(self, users: Profiles) -> Floats:
        counts = np.diff(self.train_.history(users).event_starts)
        return self.train_.matrix(users.ratings, counts).toarray()

    def _score_catalogue(self, users: Profiles, request: ListRequest | None) -> Floats:
        return self._own(users) + self.train_.item_counts / (self.train_.n_users + 1)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._score_catalogue(users, None)[candidates.row_of_entry(), candidates.columns]

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        share = self.train_.item_counts[item] / (self.train_.n_users + 1)
        labels = ["the user's own events", "its share of users"]
        return [Parts("baseline", labels, [self._own(user)[0, item], share])]
