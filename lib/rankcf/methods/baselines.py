"""Orders that ignore the user's taste. A method has earned nothing until it beats them."""

from functools import cached_property

import numpy as np

from rankcf.data.ids import mix
from rankcf.data.rows import Floats, Rows
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.lists.ranking import ListRequest
from rankcf.methods.settings import CountOrZero, NonNegative, Seed, Span, learned
from rankcf.methods.training import Profiles, Training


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
        half_life: as a share of the time that the data spans. With 0 it is the one that best
            foretells the latest eighth of the training data.
    """

    SEARCH = {"half_life": Span(0.001, 1)}

    half_life: NonNegative = 0.0

    def _fit(self, train: Training) -> None:
        span = float(np.ptp(train.times)) if train.times is not None else 0.0
        half_life = self.half_life * span
        if span and not half_life:
            past, future, _ = train.time_split(1 / 8)
            gains = np.bincount(future.columns, minlength=train.n_items)

            def foretold(half_life: float) -> float:
                best = np.argsort(-recent_popularity(past, half_life), kind="stable")[:20]
                return float(gains[best] @ (1 / np.log2(np.arange(len(best)) + 2)))

            half_life = max(span / 2.0 ** np.arange(11), key=foretold)
        self.scores_ = np.round(recent_popularity(train, half_life), 10)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        return [Parts("baseline", ["recent ratings"], [self.scores_[item]])]


def recent_popularity(train: Training, half_life: float) -> Floats:
    """No user counts more than once, however often they chose the item."""
    worth = np.minimum(train.decayed(half_life), 1)
    return np.bincount(train.by_user.columns, worth, train.n_items).astype(float)


class BuyAgain(Method):
    """score(u, i) = the number of u's events with i, plus the share of users who have i.

    It is the yardstick for lists that may repeat what a user already has.
    """

    @cached_property
    def _events(self) -> Rows:
        return self.train_.by_user._replace(values=self.train_.decayed(np.inf))

    def _own(self, users: Profiles) -> Floats:
        counts = users.ratings._replace(values=np.ones(len(users.ratings.values)))
        counts = counts if (users.users < 0).any() else self._events.take(users.users)
        return self.train_.matrix(counts).toarray()

    def _score_catalogue(self, users: Profiles, request: ListRequest | None) -> Floats:
        return self._own(users) + self.train_.item_counts / (self.train_.n_users + 1)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._score_catalogue(users, None)[candidates.row_of_entry(), candidates.columns]

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        share = self.train_.item_counts[item] / (self.train_.n_users + 1)
        labels = ["the user's own events", "its share of users"]
        return [Parts("baseline", labels, [self._own(user)[0, item], share])]
