"""What the four neighbourhood methods share. They differ only in their settings."""

from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import polars as pl

from rankcf.data.rows import Floats, Positions, Rows, offsets
from rankcf.errors import TooLargeError
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.lists.ordering import tie_breakers
from rankcf.methods.lists.shortlist import shortlist
from rankcf.methods.neighbors import listwise, pairwise
from rankcf.methods.neighbors.search import NeighborSearch
from rankcf.methods.neighbors.votes import (
    CROWD,
    Votes,
    collect_votes,
    predicted_ratings,
    votes_by_voter,
)
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Positive, Share, Span, learned
from rankcf.methods.training import Profiles, Training

Similarity = Literal[
    "pearson", "cosine", "tau", "tau-ties-agree", "term-cosine", "weighted-tau", "kl"
]
Aggregation = Literal["mean", "greedy", "walk", "schulze", "listwise"]
Overlap = Literal["none", "shrink", "linear", "capped"]
Vote = Literal["difference", "sign"]

EAGER_SECONDS = 30  # if everyone's neighbours would take one core longer, they wait until asked for
CROWD_DAMPING = 5.0
MAX_CANDIDATES = {"walk": 2000, "schulze": 500, "listwise 2": 300, "listwise 3": 50}

_EXTENDING = Lock()  # callers in two threads may both add neighbours to one model


@dataclass(kw_only=True, eq=False)
class Neighborhood(Method):
    """Find each user's most similar users, then combine their ratings of the candidates.

    Settings:
        similarity: how two users are compared.
        overlap: how a similarity that rests on c co-rated items is discounted. With h the
            `overlap_scale`, "shrink" is c / (c + h), "linear" c / h, "capped" min(c / h, 1).
        neighbors: how many users are kept. Only positive similarities count.
        prior: the weight of one more neighbour, the crowd, who gives each item its mean rating.
            It decides the order where the real neighbours have little to say.
        aggregation: how the neighbours' ratings become an order.
        vote: whether "greedy" and "walk" average rating differences or only their signs.
        alpha: how often the "walk" follows a preference rather than jumping.
        rated_in_walk: how many of the user's own best-rated items join the walk and draw jumps.
        top_k: how many places the distributions of "kl" and "listwise" cover. The divergence is
            the mean over those places.
        step, steps: the size and the greatest number of "listwise" descent steps. With a size
            of 0, each step is as long as is safe; a fixed one overshoots on large neighbourhoods.
    """

    needs_ratings: ClassVar = True
    PUBLISHED: ClassVar = {"neighbors": 100, "overlap": "none", "prior": 0.0}
    SCORING_SETTINGS: ClassVar = (
        "shortlist", "prior", "aggregation", "vote", "alpha", "rated_in_walk", "step", "steps",
    )  # fmt: skip
    SEARCH: ClassVar = {
        "neighbors": Span(50, 1000),
        "overlap_scale": Span(10, 500),
        "prior": Span(0.01, 3),
    }

    shortlist: CountOrZero = 30
    similarity: Similarity = "pearson"
    overlap: Overlap = "shrink"
    overlap_scale: Positive = 50.0
    neighbors: Count = 200
    prior: NonNegative = 0.3
    aggregation: Aggregation = "mean"
    vote: Vote = "difference"
    alpha: Share = 0.85
    rated_in_walk: CountOrZero = 50
    top_k: Annotated[int, Span(1, 3)] = 1
    step: NonNegative = 0.0
    steps: Count = 10

    neighbors_: Rows = learned()  # similar users and their weights, for the users searched so far
    row_of_user_: Positions = learned()  # in `neighbors_`, or -1

    @property
    def predicts_ratings(self) -> bool:  # type: ignore[override]
        return self.aggregation == "mean"

    @property
    def explains(self) -> str:  # type: ignore[override]
        if self.aggregation == "mean":
            return "the score"
        if self.aggregation == "listwise":
            return "the item's score among the user's shortlist"
        return "the item's total preference over the rest of the user's shortlist"

    def similarities(self, user: Any) -> pl.DataFrame:
        """The user's similarity to everyone who shares an item, before overlap weighting."""
        self._search.measure.get_ready()
        profile = self._find_users([user]).profiles
        _, others, similarity, shared = next(self._search.measure.compare(profile))
        columns = {"user": self.ratings_.users.take(others), "similarity": similarity}
        frame = pl.DataFrame(columns | {"shared": shared}).filter(pl.col("shared") > 0)
        return frame.sort("similarity", "user", descending=[True, False])

    def neighbors_of(self, user: Any) -> pl.DataFrame:
        """The user's neighbours and their weights, closest first."""
        profile = self._find_users([user]).profiles
        self._prepare(profile)
        others, weights = self._neighbors(profile).row(0)
        frame = pl.DataFrame({"user": self.ratings_.users.take(others), "weight": weights})
        return frame.sort("weight", "user", descending=[True, False])

    @cached_property
    def _search(self) -> NeighborSearch:
        return NeighborSearch(
            self.train_,
            self.similarity,
            self.top_k,
            self.overlap,
            self.overlap_scale,
            self.neighbors,
        )

    @cached_property
    def _crowd(self) -> Floats:
        return self.train_.item_means(CROWD_DAMPING)

    def _fit(self, train: Training) -> None:
        self.neighbors_ = train.by_user.span(0, 0)
        self.row_of_user_ = np.full(train.n_users, -1, np.int32)

    def _is_quick_for_everyone(self) -> bool:
        return self._search.measure.seconds(self.train_.by_user) < EAGER_SECONDS

    def _waiting(self, users: Profiles) -> Profiles:
        waiting = np.flatnonzero((users.users >= 0) & (self.row_of_user_[users.users] < 0))
        return users if len(waiting) == len(users.users) else users.take(waiting)

    def _prepare_to_send(self, users: Profiles, cores: int) -> None:
        if len((users := self._waiting(users)).users):
            self._search.get_ready(users, cores)

    def _prepare(self, users: Profiles, client: Any = None) -> None:
        if len((users := self._waiting(users)).users):
            found = self._search.find(users, client)
            with _EXTENDING:
                rows = self.row_of_user_.copy()  # `rescored` twins may share the old one
                rows[users.users] = self.neighbors_.n_rows + np.arange(len(users.users))
                before = self.neighbors_
                self.neighbors_ = Rows.concatenate([before, found]) if before.n_rows else found
                self.row_of_user_ = rows

    def _neighbors(self, users: Profiles) -> Rows:
        if (users.users < 0).any():
            return self._search.find(users)
        return self.neighbors_.take(self.row_of_user_[users.users])

    def _votes(self, users: Profiles, candidates: Rows) -> Votes:
        train, neighbors = self.train_, self._neighbors(users)
        return collect_votes(
            neighbors, candidates, train.by_item, train.n_users, self._crowd, self.prior
        )

    def _voter_means(self, votes: Votes) -> Floats:
        return np.where(
            votes.voters == CROWD, self.train_.mean, self.train_.user_means[votes.voters]
        )

    def _score_top(self, users: Profiles, candidates: Rows, n: int) -> Floats:
        return self._score(users, candidates, n)

    def _score(self, users: Profiles, candidates: Rows, n: int = 2**31) -> Floats:
        self._refuse_long_lists(int(candidates.lengths.max()))
        if self.aggregation == "walk":
            return self._walk(users, candidates)
        votes = self._votes(users, candidates)
        if self.aggregation == "mean":
            scores = predicted_ratings(votes, self._voter_means(votes), users.ratings.means())
            return np.round(scores, 12)  # scores that are equal but for rounding must tie
        by_voter = Rows(*votes_by_voter(votes))
        if self.aggregation == "greedy":
            return pairwise.greedy_scores(votes, by_voter, self.vote == "sign", n)
        if self.aggregation == "schulze":
            return pairwise.schulze_scores(votes, by_voter)
        return np.round(
            listwise.listwise_scores(votes, by_voter, self.top_k, self.step, self.steps), 14
        )

    def _walk(self, users: Profiles, candidates: Rows) -> Floats:
        """A candidate draws jumps with weight 1, and a rated item with e^(rating - own mean)."""
        rated = users.ratings
        user_of = rated.row_of_entry()
        drawn = tie_breakers(users.keys[user_of], self.train_.item_keys[rated.columns])
        order = np.lexsort((drawn, -rated.values, user_of))
        best = order[np.arange(len(order)) - rated.starts[user_of] < self.rated_in_walk]
        pull = np.exp(np.minimum(rated.values[best] - rated.means()[user_of[best]], 300))
        after = candidates.starts[user_of[best] + 1]
        starts = offsets(candidates.lengths + np.minimum(rated.lengths, self.rated_in_walk))
        items = np.insert(candidates.columns, after, rated.columns[best])
        jumps = np.insert(np.ones(len(candidates.columns)), after, pull)
        votes = self._votes(users, Rows(starts, items, jumps))
        by_voter = Rows(*votes_by_voter(votes))
        shares = pairwise.walk_scores(votes, by_voter, self.vote == "sign", jumps, self.alpha)
        return np.round(np.delete(shares, after + np.arange(len(after))), 12)

    def _refuse_long_lists(self, longest: int) -> None:
        kind = f"listwise {self.top_k}" if self.aggregation == "listwise" else self.aggregation
        if longest > MAX_CANDIDATES.get(kind, longest):
            raise TooLargeError(
                f"With these settings {self.name} orders at most {MAX_CANDIDATES[kind]:,} items "
                f"for a user, not {longest:,}. Use a shortlist, or give fewer items."
            )

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        rivals = shortlist(self.train_, user, self.shortlist or 30).columns
        items = np.append(np.int32(item), rivals[rivals != item])
        votes = self._votes(
            user, Rows(offsets(np.array([len(items)])), items, np.zeros(len(items)))
        )
        table, baseline = votes.dense(), []
        if self.aggregation == "mean":
            pulls = _shares(table[:, :1] - self._voter_means(votes)[:, None], votes.weights)
            baseline = [Parts("baseline", ["the user's mean rating"], user.ratings.means())]
        elif self.aggregation == "listwise":
            by_voter = Rows(*votes_by_voter(votes))
            shares, pulls = listwise.descend(
                votes, by_voter, 0, self.top_k, self.step, self.steps, 0
            )
            baseline = [
                Parts("baseline", ["the even start and the floor"], [shares[0] - pulls.sum()])
            ]
        else:
            gaps = table[:, :1] - table[:, 1:]
            pulls = _shares(np.sign(gaps) if self.vote == "sign" else gaps, votes.weights)
        voted = ~np.isnan(table[:, 0])
        real, crowd = voted & (votes.voters != CROWD), votes.voters == CROWD
        label = ["the item's mean rating"] * crowd.sum()
        return [
            *baseline,
            Parts("other", label, pulls[crowd], table[crowd, 0], votes.weights[crowd]),
            Parts("neighbor", votes.voters[real], pulls[real], table[real, 0], votes.weights[real]),
        ]


def _shares(opinions: Floats, weights: Floats) -> Floats:
    """Each voter's part in the sum, over columns, of the weighted mean opinion."""
    said = weights[:, None] * ~np.isnan(opinions)
    return (said * np.nan_to_num(opinions) / np.maximum(said.sum(axis=0), 1e-300)).sum(axis=1)
