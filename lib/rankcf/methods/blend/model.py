"""Finding items by learning to rank: cheap scorers, joined by a listwise loss."""

from collections.abc import Callable, Iterator
from functools import cached_property
from threading import RLock
from typing import Any

import numpy as np

from rankcf.compute.simd import LANES
from rankcf.compute.threads import map_blocks, one_blas_thread, spans
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.base import Method
from rankcf.methods.blend.features import Scores, activity, candidates, features
from rankcf.methods.blend.scorers import Scorers, fit_scorers
from rankcf.methods.blend.weights import Examples, blended, learn_weights
from rankcf.methods.explanation import Parts
from rankcf.methods.linear.graph import Float32Array
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ranking import Job, ListRequest
from rankcf.methods.lists.validation import validation_users
from rankcf.methods.settings import Count, NonNegative, Seed, Span, learned
from rankcf.methods.training import Profiles, Training

ASIDE = 1 / 8

_FITTING = RLock()  # callers in two threads may both ask for a first list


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

    PUBLISHED = {"rescale": True}  # our own design, so there is nothing to reproduce
    SEARCH = {"dislike": Span(0, 1)}

    dislike: NonNegative = 1.0
    smoothing: NonNegative = 0.3
    head: Count = 4096
    seed: Seed = 0

    weights_: Any = learned()  # for new items and with repeats; None until needed
    vectors_: Any = learned()  # items by the graph's leading vectors
    item_model_: Any = learned()  # EASE on the head
    window_: float = learned()  # the time that the eighth set aside took; 0 if times are unused

    def parts(self) -> dict[str, tuple[float, float]]:
        """Each part's learnt a and b, for a user of usual activity who wants new items."""
        self.prepare()
        linear, logarithmic = self.weights_[0][0].reshape(2, -1)
        pairs = zip(3 * linear, logarithmic, strict=True)
        return dict(zip(self._scorers.names, pairs, strict=True))

    def _fit(self, train: Training) -> None:
        self.weights_, self.vectors_, self.item_model_, self.window_ = None, None, None, 0.0

    def _prepare(self, job: Job, users: Profiles, client: Any = None) -> None:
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
        fitted = fit_scorers(rest, self.head, self.seed)
        scorers = Scorers(rest, fitted, self.window_, self._has_repeats)
        modes = (False, True)[: 1 + self._has_repeats]
        most = int(np.clip(4e9 / len(rest.by_user.values), 500, 4000))
        users = validation_users(rest, aside, most)

        def block(first: int, stop: int) -> list[Examples]:
            profiles, hidden = rest.profiles(users[first:stop]), aside.take(users[first:stop])
            is_hidden = rest.matrix(hidden, np.ones(len(hidden.values), bool)).toarray()
            raw, activities = self._raw(scorers, profiles), self._activity(profiles, rest)
            found = []
            for repeats in modes:
                allowed = Filters(repeats=repeats).allowed(profiles.ratings, rest.n_items)
                scores, wanted = Scores.of(raw, profiles.ratings, repeats), allowed & is_hidden
                items = candidates(scores.consensus(len(allowed)), allowed)
                at = np.arange(len(items))[:, None], items
                about_users = wanted.sum(axis=1), activities
                found.append(Examples(scores.at(*at), allowed[at], wanted[at], *about_users))
            return found

        blocks = map_blocks(block, len(users), self._width(len(users)), "Scoring the split")
        prior = self._prior(scorers.names)
        learnt = [
            learn_weights(Examples(*map(np.concatenate, zip(*mode, strict=True))), prior)
            for mode in zip(*blocks, strict=True)
        ] or [prior]
        return np.stack([learnt[0], learnt[-1]])

    def _prior(self, names: tuple[str, ...]) -> Floats:
        usual = {"one hop": 0.2, "ease": 0.3, "similar users": 0.1, "popularity": 0.02}
        usual |= {name: self.smoothing / 6 for name in names if name.startswith("rank")}
        each = [usual.get(name, 0.0) for name in names]
        return np.array([each * 2, [0.0] * 2 * len(names)])

    @property
    def _has_repeats(self) -> bool:
        events = self.train_.events
        return bool(self.window_ and events and len(events.amounts) >= len(events.starts))

    @cached_property
    def _scorers(self) -> Scorers:
        fitted = self.vectors_, self.item_model_
        return Scorers(self.train_, fitted, self.window_, self._has_repeats)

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
        """How many users are scored side by side. On small data a lone user is padded too."""
        cells = self.train_.n_items + len(self.train_.by_user.values) / 50
        return 1 if self.train_.n_items > 300_000 or (n_users == 1 and cells > 8000) else LANES

    def _raw(self, scorers: Scorers, users: Profiles) -> Float32Array:
        inputs = scorers.inputs(users, self._item_weights(users.ratings.values))
        return scorers(users.ratings, inputs, users.users, self._width(len(users.users)))

    def _blocks(self, users: Profiles, repeats: bool) -> Iterator[tuple[slice, Profiles, Scores]]:
        for span in spans(len(users.users), self._width(len(users.users))):
            block = users.span(*span)
            scores = Scores.of(self._raw(self._scorers, block), block.ratings, repeats)
            yield slice(*span), block, scores

    def _blended(
        self, users: Profiles, scores: Scores, rows: Any, items: Positions, repeats: bool
    ) -> Floats:
        activities = self._activity(users, self.train_)[rows]
        return blended(scores.at(rows, items), self.weights_[int(repeats)], activities)

    def _score_catalogue(
        self, users: Profiles, request: ListRequest, bonus: Callable[..., Floats] | None = None
    ) -> Floats:
        """`bonus(users, items)` is added to the candidates' scores. Other items follow them."""
        found = np.empty(request.allowed.shape)
        for span, block, scores in self._blocks(users, request.repeats):
            consensus = scores.consensus(len(block.users))
            items = candidates(consensus, request.allowed[span])
            rows = np.arange(len(items))[:, None]
            best = self._blended(block, scores, rows, items, request.repeats)
            best += bonus(block, items) if bonus else 0
            highest = np.take_along_axis(consensus, items, axis=1).max(axis=1)
            found[span] = consensus + (best.min(axis=1) - highest - 1)[:, None]
            found[span][rows, items] = best
        return found

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        found = []
        for span, block, scores in self._blocks(users, False):
            own = candidates.span(span.start, span.stop)
            found.append(self._blended(block, scores, own.row_of_entry(), own.columns, False))
        return np.concatenate(found)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """A part that is linear in the user's items is shared among them by what each adds."""
        (rated, ratings), scorers = user.ratings.row(0), self._scorers
        _, _, scores = next(self._blocks(user, False))
        scaled = scores.at(np.zeros(1, np.int32), np.array([item], np.int32))[0]
        weights = np.append(1, self._activity(user, self.train_)) @ self.weights_[0]
        terms = (features(scaled) * weights).reshape(2, -1).sum(axis=0)
        shares = scorers.shares(user, self._item_weights(ratings), item)
        by_item, others = np.zeros(len(rated)), {}
        for name, term in zip(scorers.names, terms, strict=True):
            own = shares.get(name, np.zeros(1))
            if abs(own.sum()) > 1e-3 * np.abs(own).sum():
                by_item += term * own / own.sum()
            elif term:
                others[name] = term
        return [
            Parts("item", rated, by_item, ratings),
            Parts("other", list(others), list(others.values())),
        ]
