"""Finding items by learning to rank: item-to-item tables, joined by a listwise loss."""

from collections.abc import Callable, Sequence
from functools import cached_property
from threading import RLock
from typing import Any

import numpy as np

from rankcf.compute.limits import require_memory
from rankcf.compute.threads import map_blocks, one_blas_thread
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.base import Method
from rankcf.methods.blend import history, tables
from rankcf.methods.blend.evidence import CANDIDATES, Evidence, Part
from rankcf.methods.blend.rehearsal import Rehearsal, rehearsal
from rankcf.methods.blend.weights import (
    Examples,
    blended,
    features,
    learn_weights,
    without_idle_parts,
)
from rankcf.methods.explanation import Parts
from rankcf.methods.lists import ordering
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ranking import Job
from rankcf.methods.settings import Count, NonNegative, Seed, Span, learned
from rankcf.methods.text import item_words
from rankcf.methods.training import Profiles, Training
from rankcf.methods.trend import best_half_life, recent_popularity

# Each table's views, with the weight that each part has before any learning.
PRIORS = {
    "together": {"all": 0.2, "recent": 0},
    "close": {"all": 0.2, "faded": 0},
    "two_hops": {"all": 0.05, "faded": 0},
    "patterns": {"all": 0.05, "recent": 0},
    "ease": {"all": 0.3, "faded": 0, "recent": 0},
    "next": {"all": 0, "faded": 0.1, "last": 0.1},
    "near": {"all": 0, "faded": 0, "last": 0},
    "near_two_hops": {"all": 0, "faded": 0, "last": 0},
    "text": {"all": 0, "faded": 0, "last": 0},
    "new": {"all": 0.5},
    "own": {"all": 0, "again": 2.0, "amount": 1.0, "lately": 0, "faded": 0},
}
REASONS = {
    "next": "often chosen next",
    "near": "often chosen at about the same time",
    "near_two_hops": "often chosen at about the same time",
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
        head: EASE and the broad patterns cover this many of the most rated items. The other
            tables cover all.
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

    # All are None until a list is needed.
    parts_: Any = learned()  # the table and the view of each part that was kept
    links_: Any = learned()  # their tables, one below another
    standing_: Any = learned()  # popular now, popular ever, and whether new, by item
    weights_: Any = learned()  # without and with repeats, by contexts by two features by parts

    def parts(self) -> dict[str, tuple[float, float]]:
        """Each kept part's learnt a and b, for a user of usual activity who wants unseen items."""
        self.prepare()
        names = [f"{table}, {view}".replace("_", " ") for table, view in self.parts_]
        names += ["popular now", "popular ever", "new"]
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
        train, parts = self.train_, self._possible_parts()
        self._require_memory(parts)
        counts = self._liking(train.by_user.values) > -1
        if not counts.all() and counts.any():
            train = train.keep(counts)
        half_life = best_half_life(train)
        split = rehearsal(train, self.seed)
        fitted = self._fitted(split.past, parts, half_life)
        weights = self._weights(Evidence(parts, *fitted, train.item_keys), split)
        del split, fitted  # or both fits would be in memory at once
        is_kept = weights.any(axis=(0, 1, 2))
        is_kept[len(parts) :] = True
        self.parts_ = [part for part, kept in zip(parts, is_kept, strict=False) if kept]
        self.links_, self.standing_ = self._fitted(train, self.parts_, half_life)
        self.weights_ = weights[..., is_kept]

    def _possible_parts(self) -> list[Part]:
        train, ratings = self.train_, self.ratings_
        has = {
            "text": ratings.titles or ratings.descriptions,
            "new": train.cold_item > ratings.n_items,
            "own": train.events and train.events.counts.max() > 1,
            "recent": train.times is not None,
        }
        has |= dict.fromkeys(
            ["next", "near", "near_two_hops", "faded", "last"], train.order is not None
        )
        has["lately"] = has["recent"]
        every = (Part(table, view) for table, views in PRIORS.items() for view in views)
        return [part for part in every if has.get(part.table, True) and has.get(part.view, True)]

    def _require_memory(self, parts: Sequence[Part]) -> None:
        n_items, n_tables = self.train_.cold_item, len({part.table for part in parts})
        links = 16 * n_tables * n_items * min(tables.LINKS, n_items)
        head = 12 * min(self.head, n_items) ** 2
        advice = "Lower `head`." if head > links else "Leave out rarely chosen items."
        job = f"The blend's tables for {n_items:,} items"
        require_memory(links + head + 50 * len(self.train_.by_user.values), job, advice)

    @cached_property
    def _words(self) -> Any:
        return item_words(self.ratings_)

    def _fitted(
        self, train: Training, parts: Sequence[Part], half_life: float
    ) -> tuple[Rows, Floats]:
        made = tables.Tables(train, lambda: self._words, self.head, self.seed)
        matrices = [getattr(made, name) for name in dict.fromkeys(part.table for part in parts)]
        links = Rows.concatenate([Rows(one.indptr, one.indices, one.data) for one in matrices])
        counts = train.item_counts
        now = recent_popularity(train, half_life)
        return links, np.array(
            [now, counts, (counts == 0) * (self.train_.cold_item > self.ratings_.n_items)], float
        )

    def _weights(self, evidence: Evidence, split: Rehearsal) -> Floats:
        parts = evidence.parts
        prior = np.zeros((3, 2, len(parts) + 3))
        prior[0] = [*(PRIORS[table][view] for table, view in parts), 0.1, 0, 0]
        is_broad = [part.table in ("two_hops", "patterns") for part in parts]
        prior[..., np.flatnonzero(is_broad)] *= self.smoothing / 0.3
        is_own = np.array([part.table == "own" for part in parts] + [False] * 3)
        optional = [at for at, part in enumerate(parts) if at and part.table not in ("new", "own")]

        def learnt(repeats: bool, start: Floats) -> Floats:
            examples = self._examples(evidence, split, repeats)
            weights, curvature = learn_weights(examples, start)
            return without_idle_parts(weights, curvature, len(examples.scaled), optional)

        unseen = learnt(False, prior * ~is_own) * ~is_own
        chosen = split.futures.by_user
        if (
            split.histories.by_user.holds(chosen.row_of_entry(), chosen.columns).any()
            and is_own.any()
        ):
            return np.stack([unseen, learnt(True, prior)])
        return np.stack([unseen, unseen + prior * is_own])

    def _examples(self, evidence: Evidence, split: Rehearsal, repeats: bool) -> Examples:
        allowed = Filters().allowed_items(split.histories.by_user, split.past.n_items)

        def block(first: int, stop: int) -> Examples:
            own, n = split.histories.of_users(np.arange(first, stop)), stop - first
            future, views = split.futures.by_user.span(first, stop), self._views(own, split.past)
            future = future.keep(
                repeats | ~own.by_user.holds(future.row_of_entry(), future.columns)
            )
            items, scaled = evidence.choose(own.by_user, views, repeats, allowed, CANDIDATES)
            hits = split.past.matrix(future, np.ones(len(future.values), np.float32))
            hits = hits[items.row_of_entry(), items.columns].reshape(n, -1)
            # A busy user counts for more than a quiet one, but not in proportion.
            targets = hits / np.sqrt(np.maximum(future.lengths, 1), dtype=np.float32)[:, None]
            is_real = items.columns.reshape(n, -1) != split.past.cold_item
            found = (
                scaled.T.reshape(n, CANDIDATES, -1),
                is_real,
                targets,
                history.contexts(own, split.past),
            )
            return Examples._make(one[hits.any(axis=1)] for one in found)

        blocks = map_blocks(block, split.histories.n_users, 256, "Scoring the split")
        if not blocks:
            return Examples(np.empty((0, 1, 1), np.float32), *np.empty((3, 0, 1)))
        return Examples(*map(np.concatenate, zip(*blocks, strict=True)))

    @cached_property
    def _evidence(self) -> Evidence:
        parts = [Part(*one) for one in self.parts_]
        return Evidence(parts, self.links_, self.standing_, self.train_.item_keys)

    @property
    def _popularity(self) -> Floats:
        return self.train_.item_counts if self.standing_ is None else self.standing_[0]

    def _liking(self, values: Floats) -> Floats:
        """1 for a good rating, falling below 0 for a bad one."""
        low, high = self.ratings_.scale
        low = 0 if low > high / 2 else low  # only good ratings were kept, such as 4 and 5
        places = (self.scale_.to_ratings(values) - low) / (high - low) if high > low else values**0
        return np.round(1 - 4 * self.dislike * np.maximum(0.6 - places, 0), 9)

    def _views(self, own: Training, clock: Training) -> dict[str, Floats]:
        return history.views(own, np.maximum(self._liking(own.by_user.values), 0), clock)

    def _user_weights(self, own: Training, repeats: bool) -> Any:
        contexts = history.contexts(own, self.train_)[:, :, None, None]
        return (contexts * self.weights_[int(repeats)]).sum(axis=1).astype(np.float32)

    def _blended(
        self, own: Training, views: Any, items: Rows, scaled: Any, repeats: bool
    ) -> Floats:
        """A user who has liked nothing gets what is popular now. Popularity also settles ties."""
        scores = blended(scaled, items.starts, self._user_weights(own, repeats)).astype(float)
        scores += 1e-9 / self.train_.n_items * self._evidence.ranks[items.columns]
        has_likes = np.repeat(own.by_user.sums(views["all"]) > 0, items.lengths)
        return np.where(has_likes, scores, self._popularity[items.columns])

    def _top(self, users: Profiles, n: int, filters: Filters, bonus: Bonus | None = None) -> Rows:
        """A list that is longer than the candidates goes on with the next most promising ones."""
        train, own, repeats = self.train_, self.train_.history(users), filters.repeats
        views, allowed = self._views(own, train), filters.allowed_items(own.by_user, train.n_items)
        items, scores = np.empty((own.n_users, 0), np.int32), np.empty((own.n_users, 0))
        while items.shape[1] < n:
            if items.size:
                allowed = np.broadcast_to(allowed, (own.n_users, train.n_items)).copy()
                np.put_along_axis(allowed, items, False, axis=1)
            size = max(CANDIDATES, items.shape[1])
            chosen, scaled = self._evidence.choose(own.by_user, views, repeats, allowed, size)
            more = self._blended(own, views, chosen, scaled, repeats).reshape(-1, size)
            more += bonus(users, chosen.columns.reshape(-1, size)) if bonus else 0
            if items.size:
                more -= np.maximum(more.max(axis=1) - scores.min(axis=1) + 1e-6, 0)[:, None]
            items, scores = np.c_[items, chosen.columns.reshape(-1, size)], np.c_[scores, more]
        return ordering.best_allowed(train, users, scores, items != train.cold_item, n, items)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        own = self.train_.history(users)
        views = self._views(own, self.train_)
        scaled = self._evidence.at(own.by_user, views, False, candidates)
        return self._blended(own, views, candidates, scaled, False)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """Each part's term is shared among the user's items by what each adds to it.

        An item that the user has is explained as in a list with repeats.
        """
        own, (rated, ratings) = self.train_.history(user), user.ratings.row(0)
        views, evidence, repeats = self._views(own, self.train_), self._evidence, item in rated
        if not views["all"].any():
            return [Parts("other", ["it is popular now"], [self._popularity[item]])]
        alone = Rows(np.array([0, 1]), np.array([item], np.int32), np.empty(0))
        scaled = evidence.at(own.by_user, views, repeats, alone)[:, 0]
        terms = (self._user_weights(own, repeats)[0] * features(scaled)).sum(axis=0, dtype=float)
        shares = evidence.shares(rated, views, item)
        totals = shares.sum(axis=1, keepdims=True)
        shares *= np.divide(terms[:-3, None], totals, out=0 * totals, where=totals != 0)
        reasons = np.array(
            [REASONS.get(part.table, "often chosen together") for part in evidence.parts]
        )
        kinds, used = np.unique(reasons), shares.any(axis=0)
        main = kinds[((kinds[:, None] == reasons) @ shares[:, used]).argmax(axis=0)]
        popular, others = terms[-3:-1].sum(), {"it is new": terms[-1]}
        others["it is popular now" if popular > 0 else "popular items go with anything"] = popular
        others = {label: term for label, term in others.items() if term}
        return [
            Parts("item", rated[used], shares[:, used].sum(axis=0), ratings[used], reasons=main),
            Parts("other", list(others), list(others.values())),
        ]
