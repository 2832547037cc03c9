"""Finding items by learning to rank: item-to-item tables, joined by a listwise loss."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from threading import RLock
from typing import Any

import numpy as np

from rankcf.compute.limits import require_memory
from rankcf.compute.threads import one_blas_thread
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.base import Method
from rankcf.methods.blend import history
from rankcf.methods.blend.evidence import CANDIDATES, STANDING, Evidence
from rankcf.methods.blend.learning import learn, possible_parts
from rankcf.methods.blend.tables import LINKS, Tables
from rankcf.methods.blend.weights import blended, features
from rankcf.methods.explanation import Parts
from rankcf.methods.lists import ordering
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ranking import Job
from rankcf.methods.settings import Count, NonNegative, Seed, Span, learned
from rankcf.methods.text import item_words
from rankcf.methods.training import Profiles, Training

REASONS = {
    "next": "often chosen next",
    "near": "often chosen at about the same time",
    "near, two hops": "often chosen at about the same time",
    "text": "described alike",
    "new": "described like it, or like what goes with it",
    "own": "chosen before",
}
Bonus = Callable[[Profiles, Positions], Floats]

_FITTING = RLock()  # callers in two threads may both ask for a first list


class Blend(Method):
    """score(u, i) = sum over parts of a z + b z^(1/4), where z is a part's score over the size of
    the user's top scores. A part adds up the rows of the user's items in an item-to-item table.
    The tables hold what is chosen together, what is chosen next and what is described alike.
    Popularity is a part too.

    The weights minimise ListCF's top-1 cross-entropy on training data that is set aside: the
    latest events if there are times. A part that earns nothing there is dropped.

    Settings:
        dislike: how fast a rated item's weight falls below 60% of the scale. With 1 it is 0 from
            two stars of five down, and with 0 every rating counts in full.
        smoothing: the weight of the broad tables before any learning, and so on thin data.
        head: EASE and the broad patterns cover at most this many of the most rated items. The
            other tables cover all.
        seed: for the split and the broad patterns.
    """

    PUBLISHED = {"rescale": True}  # our own design, so there is nothing to reproduce
    SEARCH = {"dislike": Span(0, 1)}
    uses_text = True
    _BLOCKS = 8

    dislike: NonNegative = 1.0
    smoothing: NonNegative = 0.3
    head: Count = 4096
    seed: Seed = 0

    parts_: Any = learned()  # each kept part's table and view; all four are None until needed
    links_: Any = learned()  # those tables, one below another
    standing_: Any = learned()  # `STANDING` by items
    weights_: Any = learned()  # without and with repeats, by contexts, by two features, by parts

    def parts(self) -> dict[str, tuple[float, float]]:
        """Each kept part's learnt a and b, for a user of usual activity who wants unseen items."""
        self.prepare()
        names = [*map(": ".join, self.parts_), *STANDING]
        pairs = self.weights_[0, 0].T * np.array(features(np.float32(1)))
        return {name: (a, b) for name, (a, b) in zip(names, pairs.tolist(), strict=True) if a or b}

    def _fit(self, train: Training) -> None:
        self.parts_ = self.links_ = self.standing_ = self.weights_ = None

    def _prepare(self, job: Job, users: Profiles, client: Any = None) -> None:
        with _FITTING, one_blas_thread:
            if self.weights_ is None:
                self._learn()
            self._evidence  # noqa: B018 (made here, before threads ask for it)

    def _learn(self) -> None:
        train, ratings = self.train_, self.ratings_
        parts = possible_parts(train, ratings)
        self._require_memory(len(dict(parts)))
        liking: Any = self._liking(train.by_user.values).astype(np.float32)
        train = train.with_values(liking)
        if liking.min() <= -1 < liking.max():  # the lowest ratings are no sign of a link
            train = train.keep(liking > -1)
        tables = partial(Tables, cache(partial(item_words, ratings)), self.head, self.seed)
        learnt = learn(train, parts, tables, self.smoothing, self.seed)
        self.parts_, self.links_, self.standing_, self.weights_ = learnt

    def _require_memory(self, n_tables: int) -> None:
        n_items, n_pairs = self.train_.cold_item, len(self.train_.by_user.values)
        links = 16 * n_tables * n_items * min(LINKS, n_items)  # 8 bytes each, and their copy
        head = 12 * min(min(self.head, n_items) ** 2, 36 * n_pairs)
        advice = "Lower `head`." if head > links else "Leave out rarely chosen items."
        require_memory(links + head + 50 * n_pairs, f"The blend of {n_items:,} items", advice)

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.parts_, self.links_, self.standing_, self.train_.item_keys)

    @property
    def _popularity(self) -> Floats:
        return self.standing_[0]

    @cached_property
    def _bad_and_good(self) -> tuple[float, float]:
        """The lowest rating, and the one from which an item counts in full.

        That is 60% of the way up the scale, but the usual positive rating is never a dislike.
        """
        (low, high), given = self.ratings_.scale, self.ratings_.by_user.values
        low = 0 if low > high / 2 else low  # only good ratings were kept, such as 4 and 5
        sample = given[:: len(given) // 100_000 + 1]
        usual = np.median(sample[sample > 0]) if sample.max() > 0 else high
        return low, min(low + 0.6 * (high - low), usual)

    def _liking(self, values: Floats) -> Floats:
        """1 for a good rating, falling below 0 for a bad one; or an event's relative weight."""
        if self.ratings_.events:
            return np.round(self.scale_.to_ratings(values) / self.ratings_.scale[1], 9)
        low, good = self._bad_and_good
        shortfall = np.maximum(good - self.scale_.to_ratings(values), 0) / (good - low or np.inf)
        return np.round(1 - 2.4 * self.dislike * shortfall, 9)

    def _history(self, users: Profiles) -> tuple[Training, dict[str, Floats]]:
        own = self.train_.history(users)
        own = own.with_values(self._liking(own.by_user.values))
        return own, history.views(own, self.train_)

    def _user_weights(self, own: Training, repeats: bool) -> Any:
        contexts = history.contexts(own, self.train_)[:, :, None, None]
        return (contexts * self.weights_[int(repeats)]).sum(axis=1).astype(np.float32)

    def _blended(self, own: Training, items: Rows, scaled: Any, repeats: bool) -> Floats:
        """A user who has liked nothing gets what is popular now. Popularity also settles ties."""
        scores = blended(scaled, items.starts, self._user_weights(own, repeats)).astype(float)
        has_likes = np.repeat(own.by_user.sums(own.by_user.values.clip(0)) > 0, items.lengths)
        scores = np.where(has_likes, scores, self._popularity[items.columns])
        return scores + 1e-9 / self.train_.n_items * self._evidence.ranks[items.columns]

    def _top(self, users: Profiles, n: int, filters: Filters, bonus: Bonus | None = None) -> Rows:
        """A list that is longer than the candidates goes on with the next most promising ones."""
        train, (own, views), repeats = self.train_, self._history(users), filters.repeats
        allowed = filters.allowed_items(own.by_user, train.n_items)
        items, scores = np.empty((own.n_users, 0), np.int32), np.empty((own.n_users, 0))
        while items.shape[1] < n:
            if items.size:
                allowed = np.broadcast_to(allowed, (own.n_users, train.n_items)).copy()
                np.put_along_axis(allowed, items, False, axis=1)
            size = max(CANDIDATES, items.shape[1])
            chosen, scaled = self._evidence.choose(own.by_user, views, repeats, allowed, size)
            more = self._blended(own, chosen, scaled, repeats).reshape(-1, size)
            more += bonus(users, chosen.columns.reshape(-1, size)) if bonus else 0
            if items.size:
                more -= np.maximum(more.max(axis=1) - scores.min(axis=1) + 1e-6, 0)[:, None]
            items, scores = np.c_[items, chosen.columns.reshape(-1, size)], np.c_[scores, more]
        return ordering.best_allowed(train, users, scores, items != train.cold_item, n, items)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        own, views = self._history(users)
        scaled = self._evidence.at(own.by_user, views, False, candidates)
        return self._blended(own, candidates, scaled, False)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """Each part's term is shared among the user's items by what each adds to it.

        An item that the user has is explained as in a list with repeats.
        """
        (own, views), (rated, ratings) = self._history(user), user.ratings.row(0)
        evidence, repeats = self._evidence, item in rated
        if own.by_user.values.max() <= 0:
            return [Parts("other", ["it is popular now"], [self._popularity[item]])]
        alone = Rows(np.array([0, 1]), np.array([item], np.int32), np.empty(0))
        scaled = evidence.at(own.by_user, views, repeats, alone)[:, 0]
        terms = (self._user_weights(own, repeats)[0] * features(scaled)).sum(axis=0, dtype=float)
        shares = evidence.shares(rated, views, item)
        totals = shares.sum(axis=1, keepdims=True)
        shares *= np.divide(terms[:-3, None], totals, out=0 * totals, where=totals != 0)
        reasons = [REASONS.get(table, "often chosen together") for table, _ in self.parts_]
        kinds, used = np.unique(reasons), shares.any(axis=0)
        main = kinds[((kinds[:, None] == reasons) @ shares[:, used]).argmax(axis=0)]
        popular, novelty = terms[-3:-1].sum(), terms[-1]
        label = "it is popular now" if popular > 0 else "popular items go with anything"
        others = {"it is new": novelty} if novelty else {label: popular}
        return [
            Parts("item", rated[used], shares[:, used].sum(axis=0), ratings[used], reasons=main),
            Parts("other", list(others), list(others.values())),
        ]
