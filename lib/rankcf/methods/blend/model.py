"""Finding items by learning to rank: cheap scorers, joined by a listwise loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from threading import RLock
from typing import Any, ClassVar

import numpy as np

from rankcf.compute.simd import LANES
from rankcf.compute.threads import map_blocks, one_blas_thread, spans
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.base import Method
from rankcf.methods.blend.features import Scores, activity, features
from rankcf.methods.blend.scorers import Fitted, Scorers, fit_scorers
from rankcf.methods.blend.weights import Examples, blended, learn_weights
from rankcf.methods.explanation import Parts
from rankcf.methods.linear.graph import Singles
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ranking import Wanted
from rankcf.methods.lists.validation import validation_users
from rankcf.methods.settings import Count, NonNegative, Seed, Span, learned
from rankcf.methods.training import Profiles, Training

ASIDE = 1 / 8
CANDIDATES = 200
NO_CANDIDATE = -1e9

_FITTING = RLock()  # callers in two threads may both ask for a first list


@dataclass(kw_only=True, eq=False)
class Blend(Method):
    """score(u, i) = sum over parts of a z + b log(1 + z / 0.01), where z is a part's score over
    the size of the user's top scores. The parts are graph filters, low-rank projections, EASE,
    similar users and popularity; with times, also their recent forms and the user's own events.

    The weights minimise ListCF's top-1 cross-entropy on an eighth of the training data, set
    aside. That is the latest eighth if there are times and most of it is by returning users.

    Settings:
        dislike: how fast a rated item's weight falls, for each standard deviation that its
            rating lies below average, after the first half.
        smoothing: the weight of the low-rank parts before any learning, and so on thin data.
        head: EASE covers this many of the most rated items. The other parts cover all.
        seed: for the split and the randomised SVD.
    """

    name: ClassVar = "blend"
    PUBLISHED: ClassVar = {"rescale": True}  # our own design, so there is nothing to reproduce
    SEARCH: ClassVar[dict[str, Any]] = {"dislike": Span(0, 1)}
    SCORING_SETTINGS: ClassVar[tuple[str, ...]] = ("shortlist", "dislike")

    dislike: NonNegative = 0.6
    smoothing: NonNegative = 0.3
    head: Count = 4096
    seed: Seed = 0

    weights_: Floats | None = learned()  # for new items and with repeats; None until needed
    vectors_: Singles | None = learned()  # items by the graph's leading vectors
    item_model_: Singles | None = learned()  # EASE on the head
    window_: float = learned()  # the time that the eighth set aside took; 0 if times are unused

    def parts(self) -> dict[str, tuple[float, float]]:
        """Each part's learnt a and b, for a user of usual activity who wants new items."""
        self._prepare_to_recommend()
        linear, logarithmic = self._weights(False)[0].reshape(2, -1).tolist()
        return {
            name: (3 * a, b)
            for name, a, b in zip(self._scorers.names, linear, logarithmic, strict=True)
        }

    def _fit(self, train: Training) -> None:
        self.weights_, self.vectors_, self.item_model_, self.window_ = None, None, None, 0.0

    def _prepare_to_rank(self) -> None:
        self._prepare_to_recommend()

    def _prepare_to_recommend(self) -> None:
        with _FITTING, one_blas_thread:
            if self.weights_ is None:
                rest, aside, self.window_ = self._inner_split()
                weights = self._learn(rest, aside)
                del rest, aside  # or both fits would be in memory at once
                self.vectors_, self.item_model_ = fit_scorers(self.train_, self.head, self.seed)
                self.weights_ = weights
            self._scorers  # noqa: B018 (made here, before threads ask for it)

    def _inner_split(self) -> tuple[Training, Rows, float]:
        if self.train_.now is not None:
            past, future, window = self.train_.time_split(ASIDE)
            returning = future.lengths[past.by_user.lengths > 0]
            if returning.sum() > len(future.values) / 2:
                return past, future, window
        rest, aside = self.train_.validation_split(ASIDE, self.seed)
        return (rest if len(rest.by_user.values) else self.train_), aside, 0.0

    def _learn(self, rest: Training, aside: Rows) -> Floats:
        scorers = self._scorers_of(rest, fit_scorers(rest, self.head, self.seed))
        modes = (False, True)[: 1 + self._has_repeats]
        most = int(np.clip(4e9 / len(rest.by_user.values), 500, 4000))
        users = validation_users(rest, aside, most)

        def block(first: int, stop: int) -> list[Examples]:
            profiles, wanted = rest.profiles(users[first:stop]), aside.take(users[first:stop])
            raw, found = self._raw(scorers, profiles), []
            for repeats in modes:
                allowed = Filters(repeats=repeats).allowed(profiles.ratings, rest.n_items)
                is_aside = (
                    allowed & rest.matrix(wanted, np.ones(len(wanted.values), bool)).toarray()
                )
                scores = Scores.of(raw, profiles.ratings, repeats)
                items, is_allowed = scores.candidates(allowed, CANDIDATES)
                scaled = scores.at(np.arange(len(items))[:, None], items)
                hits = np.take_along_axis(is_aside, items, axis=1)
                found.append(
                    Examples(
                        scaled,
                        is_allowed,
                        hits,
                        is_aside.sum(axis=1),
                        self._activity(profiles, rest),
                    )
                )
            return found

        blocks = map_blocks(
            block, len(users), self._width(len(users)), "Scoring what was set aside"
        )
        prior = self._prior(scorers.names)
        learnt = [
            learn_weights(Examples(*map(np.concatenate, zip(*mode, strict=True))), prior)
            for mode in zip(*blocks, strict=True)
        ] or [prior]
        return np.stack([learnt[0], learnt[-1]])

    def _prior(self, names: tuple[str, ...]) -> Floats:
        usual = {"one hop": 0.2, "ease": 0.3, "similar users": 0.1, "popularity": 0.02}
        each = [
            self.smoothing / 6 if name.startswith("rank") else usual.get(name, 0.0)
            for name in names
        ]
        return np.array([each * 2, [0.0] * 2 * len(names)])

    @property
    def _has_repeats(self) -> bool:
        events = self.train_.events
        return bool(self.window_ and events and len(events.amounts) >= len(events.starts))

    def _scorers_of(self, train: Training, fitted: Fitted) -> Scorers:
        return Scorers(train, fitted, self.window_, self._has_repeats)

    @cached_property
    def _scorers(self) -> Scorers:
        assert self.vectors_ is not None and self.item_model_ is not None
        return self._scorers_of(self.train_, Fitted(self.vectors_, self.item_model_))

    def _weights(self, repeats: bool) -> Floats:
        assert self.weights_ is not None
        return self.weights_[int(repeats)]

    @cached_property
    def _mean_and_spread(self) -> tuple[float, float]:
        values = self.train_.by_user.values
        return float(values.mean()), max(float(values.std()), 1e-6)

    def _item_weights(self, ratings: Floats) -> Floats:
        """From 1 for an ordinary or good rating down to 0 for one far below the others."""
        mean, spread = self._mean_and_spread
        return np.clip(1 + self.dislike * ((ratings - mean) / spread + 0.5), 0, 1)

    def _activity(self, users: Profiles, train: Training) -> Floats:
        return activity(users.ratings.lengths, len(train.by_user.values) / train.n_users / 1.5)

    def _width(self, n_users: int) -> int:
        """How many users are scored side by side. On small data one is padded, to round alike."""
        cells = self.train_.n_items + len(self.train_.by_user.values) / 50
        return 1 if self.train_.n_items > 300_000 or (n_users == 1 and cells > 8000) else LANES

    def _raw(self, scorers: Scorers, users: Profiles) -> Singles:
        inputs = scorers.inputs(users, self._item_weights(users.ratings.values))
        return scorers(users.ratings, inputs, users.users, self._width(len(users.users)))

    def _blocks(self, users: Profiles, repeats: bool) -> Iterator[tuple[slice, Profiles, Scores]]:
        for span in spans(len(users.users), self._width(len(users.users))):
            block = users.span(*span)
            yield (
                slice(*span),
                block,
                Scores.of(self._raw(self._scorers, block), block.ratings, repeats),
            )

    def _bonus(self, users: Profiles, rows: Any, items: Positions) -> Floats | float:
        """What a subclass adds to the score of each pair."""
        return 0.0

    def _at(
        self, users: Profiles, scores: Scores, rows: Any, items: Positions, repeats: bool
    ) -> Floats:
        own = self._activity(users, self.train_)[rows]
        return blended(scores.at(rows, items), self._weights(repeats), own) + self._bonus(
            users, rows, items
        )

    def _score_catalogue(self, users: Profiles, wanted: Wanted) -> Floats:
        found = np.full(wanted.allowed.shape, NO_CANDIDATE)
        for span, block, scores in self._blocks(users, wanted.repeats):
            items, _ = scores.candidates(wanted.allowed[span], max(CANDIDATES, wanted.n))
            rows = np.arange(len(items))[:, None]
            found[span][rows, items] = self._at(block, scores, rows, items, wanted.repeats)
        return found

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        found = []
        for span, block, scores in self._blocks(users, False):
            own = candidates.span(span.start, span.stop)
            found.append(self._at(block, scores, own.row_of_entry(), own.columns, False))
        return np.concatenate(found)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """A part that is linear in the user's items is shared among them by what each adds."""
        (rated, ratings), scorers = user.ratings.row(0), self._scorers
        _, _, scores = next(self._blocks(user, False))
        scaled = scores.at(np.zeros(1, np.int32), np.array([item], np.int32))[0]
        weights = np.append(1, self._activity(user, self.train_)) @ self._weights(False)
        terms = (features(scaled) * weights).reshape(2, -1).sum(axis=0)
        shares = scorers.shares(user, self._item_weights(ratings), item)
        by_item, others = np.zeros(len(rated)), {}
        for name, term in zip(scorers.names, terms, strict=True):
            if (
                name in shares
                and abs(total := shares[name].sum()) > 1e-3 * np.abs(shares[name]).sum()
            ):
                by_item += term * shares[name] / total
            elif term:
                others[name] = term
        return [
            Parts("item", rated, by_item, ratings),
            Parts("other", list(others), list(others.values())),
        ]
