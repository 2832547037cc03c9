"""The blend's parts. Each scores the whole catalogue from x, the weights of a user's items."""

from functools import cached_property
from typing import Any

import numpy as np

from rankcf.compute.linalg import add_rows, sparse_product
from rankcf.compute.simd import aligned_zeros
from rankcf.compute.threads import in_parallel
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.baselines import recent_popularity
from rankcf.methods.co_occurrence import co_occurrence
from rankcf.methods.linear.ease import ease_weights
from rankcf.methods.linear.graph import Float32Array, Graph
from rankcf.methods.training import Profiles, Training

DAMPING = 0.4  # a popular item says less, by its count to this power
RANKS = (32, 128, 512)
PENALTY = 60.0  # times the mean count to the power 0.4 gives EASE's penalty
TRENDS = {"now": 1 / 32, "lately": 1 / 8, "this season": 1 / 2}  # half-lives, in windows
MEMORIES = {"latest": 1 / 8, "recent": 1.0}

TIMELESS = (
    "one hop", "two hops", *(f"rank {rank}" for rank in RANKS), "ease",
    "similar users", "similar niche users", "popularity",
)  # fmt: skip
TIMED = (
    *(f"{part}, {memory} items" for memory in MEMORIES for part in ("one hop", "ease")),
    "similar users lately", *(f"popularity {trend}" for trend in TRENDS),
)  # fmt: skip
REPEATED = ("own events", "own latest events", "own recent events")


Fitted = tuple[Float32Array, ...]  # the graph's leading vectors, and EASE on the most rated items


def fit_scorers(train: Training, head: int, seed: int) -> Fitted:
    def vectors() -> Float32Array:
        affordable = max(int(5e9 / len(train.by_user.values)), RANKS[0])
        return Graph(train).leading_vectors(min(RANKS[-1], affordable), seed)

    def item_model() -> Float32Array:
        lengths = np.maximum(train.by_user.lengths, 1)
        gram = co_occurrence(train, train.most_rated(head)[0], np.sqrt(lengths.mean() / lengths))
        counts = gram.diagonal() + 1.0
        return ease_weights(gram, PENALTY * counts.mean() ** 0.4 * np.sqrt(counts / counts.mean()))

    return tuple(in_parallel(lambda fit: fit(), [vectors, item_model], "Fitting the scorers"))


class Scorers:
    """`window` is the length of time to foretell, or 0 if times are not used."""

    def __init__(self, train: Training, fitted: Fitted, window: float, has_repeats: bool) -> None:
        self.train, self.window, self.graph = train, window, Graph(train)
        self.vectors, self.item_model = fitted
        self.head, self.places = train.most_rated(len(self.item_model))
        self.damping = self.graph.item_counts**DAMPING
        self.names = TIMELESS + TIMED * bool(window) + REPEATED * has_repeats
        self.trends = [recent_popularity(train, window * one) for one in TRENDS.values() if window]
        shares = [*MEMORIES.values(), *[np.inf] * has_repeats]
        self.half_lives = [window * share for share in shares if window]

    @cached_property
    def to_recent_items(self) -> Any:
        recency = self.train.decayed(self.window * TRENDS["this season"]).astype(np.float32)
        return self.train.matrix(values=np.minimum(recency, 1, out=recency)).T.tocsr()

    def inputs(self, users: Profiles, weights: Floats) -> list[Floats]:
        """Arrays with a number for each rating: first the weights, then a copy for each memory in
        which older items count less, and last the pair's events over all time and each memory."""
        is_new, rated = (users.users < 0).any(), users.ratings
        events = [
            np.ones(len(weights)) if is_new else self.train.decayed(one, users.users)
            for one in self.half_lives
        ]
        recent, ever = events[: len(MEMORIES)], events[len(MEMORIES) :]
        faded = [weights * _relative(rated, np.minimum(one, 1)) for one in recent]
        return [weights, *faded, *ever, *recent]

    def __call__(
        self, rated: Rows, inputs: list[Floats], positions: Positions, width: int
    ) -> Float32Array:
        """Scorers by items by users. The users are padded with empty ones to `width`."""
        graph, damping = self.graph, self.damping
        scores = np.empty((len(self.names), self.train.n_items, width), np.float32)
        part, lanes = dict(zip(self.names, scores, strict=True)), rated.row_of_entry()

        def signal(values: Floats, divisor: Float32Array) -> Float32Array:
            dense = aligned_zeros(self.train.n_items, width, np.float32)
            dense[rated.columns, lanes] = values / divisor[rated.columns, 0]
            return dense

        def peers(closeness: Float32Array, power: int, weights: Any = 1) -> Float32Array:
            known = np.flatnonzero(positions >= 0)
            closeness[positions[known], known] = 0  # nobody is their own neighbour
            closeness /= closeness.max(axis=0) + np.float32(1e-30)
            raised = np.square(closeness, out=aligned_zeros(len(closeness), width, np.float32))
            raised *= closeness if power == 3 else 1
            raised *= weights
            return raised

        def ease(values: Floats, out: Float32Array) -> None:
            placed = Rows(rated.starts, self.places[rated.columns], values)
            found = add_rows(*placed.keep(placed.columns >= 0), self.item_model)
            out[:] = 0
            out[self.head, : rated.n_rows] = found.T

        x = inputs[0]
        closeness = sparse_product(graph.to_users, signal(x, damping))
        once = sparse_product(graph.to_items, closeness)
        np.multiply(once, damping, out=part["one hop"])
        np.multiply(graph.spread(once), damping, out=part["two hops"])

        along = np.zeros((self.vectors.shape[1], width), np.float32)
        damped = rated._replace(values=x / damping[rated.columns, 0])
        along[:, : rated.n_rows] = add_rows(*damped, self.vectors).T
        below = np.zeros(scores.shape[1:], np.float32)
        for low, high in zip((0, *RANKS), RANKS, strict=False):
            below += self.vectors[:, low:high] @ along[low:high]
            np.multiply(below, damping, out=part[f"rank {high}"])
        ease(x, part["ease"])

        roots = np.sqrt(graph.user_counts)
        niche = sparse_product(graph.to_users, signal(x, np.sqrt(graph.item_counts)))
        for name, near in (("similar users", closeness), ("similar niche users", niche)):
            sparse_product(graph.to_items, peers(near, 3, roots), part[name])
            part[name] *= np.sqrt(graph.item_counts)  # which undoes N's scaling, leaving X
        part["popularity"][:] = self.train.item_counts[:, None]

        if self.window:
            for memory, faded in zip(MEMORIES, inputs[1:], strict=False):
                hop = graph.spread(signal(faded, damping))
                np.multiply(hop, damping, out=part[f"one hop, {memory} items"])
                ease(faded, part[f"ease, {memory} items"])
            sparse_product(self.to_recent_items, peers(closeness, 2), part["similar users lately"])
            for name, trend in zip(TIMED[-3:], self.trends, strict=True):
                part[name][:] = trend[:, None]
        for name, events in zip(REPEATED, inputs[-3:], strict=False):
            if name in part:
                part[name][:] = 0
                part[name][rated.columns, lanes] = _relative(rated, events)
        return scores

    def shares(self, user: Profiles, weights: Floats, item: int) -> dict[str, Floats]:
        """For each part that is linear in x, what each of one user's items adds to a score."""
        rated, inputs = user.ratings.columns, self.inputs(user, weights)
        signal = np.zeros((self.train.n_items, 1), np.float32)
        signal[item] = 1  # the filters are symmetric, so we spread from the item instead
        once, scale = self.graph.spread(signal), self.damping[item, 0] / self.damping[rated, 0]
        links = {
            "one hop": once[rated, 0] * scale,
            "two hops": self.graph.spread(once)[rated, 0] * scale,
        }
        for rank in RANKS:
            links[f"rank {rank}"] = self.vectors[rated, :rank] @ self.vectors[item, :rank] * scale
        places, place = self.places[rated], self.places[item]
        links["ease"] = self.item_model[places, place] * ((places >= 0) & (place >= 0))
        found = {name: link * inputs[0] for name, link in links.items()}
        for memory, faded in zip(MEMORIES, inputs[1:], strict=False):
            for name in ("one hop", "ease"):
                found[f"{name}, {memory} items"] = links[name] * faded
        return found


def _relative(rated: Rows, values: Floats) -> Floats:
    """Divided by each user's largest."""
    return values / (rated.maxima(values) + 1e-300)
