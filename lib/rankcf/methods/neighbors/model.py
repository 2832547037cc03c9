"""What the four neighbourhood methods share. They differ only in their settings."""

from collections.abc import Iterable
from functools import cached_property
from threading import Lock
from typing import Annotated, Any, Literal, Self

import numpy as np
import polars as pl

from rankcf.compute.cluster import connect, core_count
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Positions, Rows, offsets
from rankcf.errors import TooLargeError
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.lists.ordering import allowed_candidates, tie_breakers
from rankcf.methods.lists.ranking import Job, ListRequest
from rankcf.methods.lists.shortlist import shortlist
from rankcf.methods.neighbors.ordering import listwise, mean, pairwise
from rankcf.methods.neighbors.ordering.votes import EVERYONE, Votes, collect_votes
from rankcf.methods.neighbors.similarity.search import NeighborSearch
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Positive, Share, Span, learned
from rankcf.methods.training import Profiles, Training

Similarity = Literal[
    "pearson", "cosine", "tau", "tau-ties-agree", "term-cosine", "weighted-tau", "kl"
]
Aggregation = Literal["mean", "greedy", "walk", "schulze", "listwise"]
Overlap = Literal["none", "shrink", "linear", "capped"]
Vote = Literal["difference", "sign"]

EAGER_SECONDS = 30  # if everyone's neighbours would take one core longer, they wait until asked for
MEAN_DAMPING = 5.0  # imaginary ratings at the overall mean, added to each item's
MAX_CANDIDATES = {"walk": 2000, "schulze": 500, "listwise 2": 300, "listwise 3": 50}

_EXTENDING = Lock()  # callers in two threads may both add neighbours to one model


class Neighborhood(Method):
    """Find each user's most similar users, then combine their ratings of the candidates.

    Settings:
        similarity: how two users are compared.
        overlap: how a similarity that rests on c co-rated items is discounted. With h the
            `overlap_scale`, "shrink" is c / (c + h), "linear" c / h, "capped" min(c / h, 1).
        neighbors: how many users are kept. Only positive similarities count.
        prior: the weight of one more neighbour, who gives each item its mean rating.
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

    needs_ratings = True
    PUBLISHED = {"neighbors": 100, "overlap": "none", "prior": 0.0}
    SCORING_SETTINGS = (
        "shortlist", "prior", "aggregation", "vote", "alpha", "rated_in_walk", "step", "steps",
    )  # fmt: skip
    SEARCH = {"neighbors": Span(50, 1000), "overlap_scale": Span(10, 500), "prior": Span(0.01, 3)}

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

    def fit(self, ratings: Ratings, *, client: Any = None, lazy: bool = False) -> Self:
        super().fit(ratings, lazy=True)
        if client or not (lazy or self._search.measure.seconds(ratings.by_user) > EAGER_SECONDS):
            self.prepare(client=client)
        return self

    def prepare(
        self, users: Iterable[Any] | None = None, client: Any = None, lists: bool = False
    ) -> Self:
        with connect(client) as connected:
            self._find_neighbors(self._find_users(users).profiles, connected)
        return self

    def similarities(self, user: Any) -> pl.DataFrame:
        """The user's similarity to everyone who shares an item, before overlap weighting."""
        self._search.measure.get_ready()
        profile = self._find_users([user]).profiles
        _, others, shared, similarity = next(self._search.measure.compare(profile))
        columns = {"user": self.ratings_.users.take(others), "similarity": similarity}
        frame = pl.DataFrame(columns | {"shared": shared}).filter(pl.col("shared") > 0)
        return frame.sort("similarity", "user", descending=[True, False])

    def neighbors_of(self, user: Any) -> pl.DataFrame:
        """The user's neighbours and their weights, closest first."""
        profile = self._find_users([user]).profiles
        self._find_neighbors(profile)
        others, weights = self._neighbors(profile).row(0)
        frame = pl.DataFrame({"user": self.ratings_.users.take(others), "weight": weights})
        return frame.sort("weight", "user", descending=[True, False])

    @cached_property
    def _search(self) -> NeighborSearch:
        how = self.similarity, self.top_k, self.overlap, self.overlap_scale, self.neighbors
        return NeighborSearch(self.train_, *how)

    @cached_property
    def _item_means(self) -> Floats:
        return self.train_.item_means(MEAN_DAMPING)

    def _fit(self, train: Training) -> None:
        self.neighbors_ = train.by_user.span(0, 0)
        self.row_of_user_ = np.full(train.n_users, -1, np.int32)

    def _waiting(self, users: Profiles) -> Profiles:
        waiting = np.flatnonzero((users.users >= 0) & (self.row_of_user_[users.users] < 0))
        return users if len(waiting) == len(users.users) else users.take(waiting)

    def _prepare(self, job: Job, users: Profiles, client: Any = None) -> None:
        if not client:
            self._find_neighbors(users)
        elif len((users := self._waiting(users)).users):
            self._search.get_ready(users, core_count(client))

    def _find_neighbors(self, users: Profiles, client: Any = None) -> None:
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
        neighbors = self._neighbors(users)
        return collect_votes(self.train_, neighbors, candidates, self._item_means, self.prior)

    def _voter_means(self, votes: Votes) -> Floats:
        means = self.train_.user_means[votes.voters]
        return np.where(votes.voters == EVERYONE, self.train_.mean, means)

    def _score_catalogue(self, users: Profiles, request: ListRequest) -> Floats:
        candidates = allowed_candidates(self.train_, users, request.allowed)
        return request.spread(self._score(users, candidates, request.n))

    def _score(self, users: Profiles, candidates: Rows, n: int = 2**31) -> Floats:
        """The greedy order stops after each user's n best."""
        self._refuse_long_lists(int(candidates.lengths.max()))
        if self.aggregation == "walk":
            return self._walk(users, candidates)
        votes = self._votes(users, candidates)
        if self.aggregation == "mean":
            scores = mean.predicted_ratings(votes, self._voter_means(votes), users.ratings.means())
            return np.round(scores, 12)  # scores that are equal but for rounding must tie
        if self.aggregation == "greedy":
            return pairwise.greedy_scores(votes, votes.by_voter(), self.vote == "sign", n)
        if self.aggregation == "schulze":
            return pairwise.schulze_scores(votes, votes.by_voter())
        descent = self.top_k, self.step, self.steps
        return np.round(listwise.listwise_scores(votes, votes.by_voter(), *descent), 14)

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
        signs = self.vote == "sign"
        shares = pairwise.walk_scores(votes, votes.by_voter(), signs, jumps, self.alpha)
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
        votes = self._votes(user, Rows(np.array([0, len(items)]), items, np.zeros(len(items))))
        by_voter, table = votes.by_voter(), np.full((len(votes.voters), len(items)), np.nan)
        table[by_voter.row_of_entry(), by_voter.columns] = by_voter.values
        baseline = []
        if self.aggregation == "mean":
            pulls = _shares(table[:, :1] - self._voter_means(votes)[:, None], votes.weights)
            baseline = [Parts("baseline", ["the user's mean rating"], user.ratings.means())]
        elif self.aggregation == "listwise":
            descent = self.top_k, self.step, self.steps
            shares, pulls = listwise.descend(votes, by_voter, 0, *descent, 0)
            start = shares[0] - pulls.sum()
            baseline = [Parts("baseline", ["the even start and the floor"], [start])]
        else:
            gaps = table[:, :1] - table[:, 1:]
            pulls = _shares(np.sign(gaps) if self.vote == "sign" else gaps, votes.weights)
        voted = ~np.isnan(table[:, 0])
        real, prior = voted & (votes.voters != EVERYONE), votes.voters == EVERYONE
        label = ["the item's mean rating"] * prior.sum()
        return [
            *baseline,
            Parts("other", label, pulls[prior], table[prior, 0], votes.weights[prior]),
            Parts("neighbor", votes.voters[real], pulls[real], table[real, 0], votes.weights[real]),
        ]


def _shares(opinions: Floats, weights: Floats) -> Floats:
    """Each voter's part in the sum, over columns, of the weighted mean opinion."""
    said = weights[:, None] * ~np.isnan(opinions)
    return (said * np.nan_to_num(opinions) / np.maximum(said.sum(axis=0), 1e-300)).sum(axis=1)
