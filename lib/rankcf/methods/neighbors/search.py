"""Neighbour search: compare users in blocks and keep only the top k of each."""

from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.cluster import on_cluster
from rankcf.compute.kernels import kernel
from rankcf.compute.limits import require_memory, require_time
from rankcf.compute.threads import in_parallel, spans, thread_count
from rankcf.compute.top_k import top_k
from rankcf.data.ratings import MAX_IDS
from rankcf.data.rows import Floats, Rows, offsets
from rankcf.methods.neighbors.similarity import (
    RatingSimilarity,
    Similarities,
    TermSimilarity,
    co_ratings,
)
from rankcf.methods.training import Profiles, Training

NOISE = 1e-7  # a similarity this small is a rounded 0


def overlap_weights(overlap: str, scale: float, most_shared: int) -> Floats:
    """What a similarity is multiplied by, for each number of co-rated items."""
    shared = np.arange(most_shared + 1.0)
    if overlap == "none":
        return np.ones_like(shared)
    if overlap == "shrink":
        return shared / (shared + scale)
    return np.minimum(shared / scale, 1.0 if overlap == "capped" else np.inf)


class NeighborSearch:
    """Finds any users' neighbours among the training users."""

    def __init__(
        self, train: Training, similarity: str, top_k: int, overlap: str, scale: float, k: int
    ) -> None:
        self.measure: RatingSimilarity | TermSimilarity
        if similarity in ("term-cosine", "weighted-tau"):
            self.measure = TermSimilarity(train, similarity)
        else:
            self.measure = RatingSimilarity(train, similarity, top_k)
        self.k = min(k, train.n_users)
        self.weights = overlap_weights(overlap, scale, int(train.by_user.lengths.max()))
        self.ranks = train.user_ranks

    def find(self, users: Profiles, client: Any = None) -> Rows:
        """Each user's neighbours and their weights, on this machine or on a Dask cluster."""
        n_users = len(users.users)
        job, advice = f"Finding the neighbours of {n_users:,} users", "Ask about fewer users."
        require_memory(24.0 * n_users * self.k, job, advice)
        cores = sum(client.nthreads().values()) if client else thread_count()
        require_time(self.measure.seconds(users.ratings) / max(cores, 1), job, advice)
        self.measure.get_ready()
        if not client and self._symmetry_pays(users):
            return self._find_for_everyone(job).take(users.users)
        blocks = [users.span(*span) for span in spans(n_users, self.measure.block_size(n_users))]
        if client:
            found = on_cluster(client, NeighborSearch.find_block, self, blocks, job)
        else:
            found = in_parallel(self.find_block, blocks, job)
        return Rows.concatenate([users.ratings.span(0, 0), *found])

    def find_block(self, users: Profiles) -> Rows:
        top = NearestNeighbors(len(users.users), self.k, self.weights, self.ranks)
        for row, similarities in enumerate(self.measure.compare(users)):
            top.keep(row, users.users[row], similarities)
        return top.rows()

    def _symmetry_pays(self, users: Profiles) -> bool:
        """For VSRank's costly products, if most users ask, most meet, and overlaps go unused."""
        train = self.measure.train
        return bool(
            isinstance(self.measure, TermSimilarity)
            and (users.users >= 0).all()
            and len(users.users) > 0.6 * train.n_users
            and (self.weights == 1).all()
            and co_ratings(train, users.ratings).sum() > train.n_users**2
        )

    def _find_for_everyone(self, job: str) -> Rows:
        """Each block offers candidates to later users too, whose running top k they must beat."""
        measure, lock, n_users = self.measure, Lock(), len(self.ranks)
        top = NearestNeighbors(n_users, self.k, self.weights, self.ranks)
        assert isinstance(measure, TermSimilarity)

        def offer(block: tuple[int, int]) -> None:
            for user, others, similarity in measure.compare_onwards(*block):
                with lock:
                    others = np.append(others, top.neighbors[user, : top.counts[user]])
                    similarity = np.append(similarity, top.weights[user, : top.counts[user]])
                    unweighted = np.zeros(len(others), np.int32)
                    top.keep(user, np.int32(user), Similarities(others, similarity, unweighted))

        blocks = spans(n_users, measure.block_size(n_users))
        list(in_parallel(offer, blocks, job))
        return top.rows()


class NearestNeighbors:
    """For each of some users or items, the k largest positive similarities, weighted by overlap."""

    def __init__(self, n_users: int, k: int, by_overlap: Floats, ranks: NDArray) -> None:
        self.by_overlap, self.ranks = by_overlap, ranks
        self.neighbors = np.empty((n_users, k), np.int32)
        self.weights = np.empty((n_users, k))
        self.counts = np.zeros(n_users, np.int64)

    def keep(self, row: int, me: np.int32, similarities: Similarities) -> None:
        kept = self.neighbors[row], self.weights[row]
        self.counts[row] = _nearest(*similarities, self.by_overlap, me, self.ranks, *kept)

    def rows(self) -> Rows:
        """Neighbours ascending, so that later sums run in one order however they were found."""
        filled = np.arange(self.weights.shape[1]) < self.counts[:, None]
        parts = (self.weights[filled], self.neighbors[filled], offsets(self.counts))
        found = sparse.csr_array(parts, (len(self.counts), MAX_IDS))
        found.sort_indices()
        return Rows(parts[2], found.indices.astype(np.int32), found.data)


@kernel
def _nearest(
    others: NDArray, similarity: NDArray, shared: NDArray, by_overlap: NDArray, me: int,
    ranks: NDArray, neighbors: NDArray, kept_weights: NDArray,
) -> int:  # fmt: skip
    weights = np.empty(len(others))
    for at in range(len(others)):
        counts = (similarity[at] > NOISE) & (others[at] != me)
        weights[at] = abs(similarity[at] * by_overlap[np.uint32(shared[at])] * counts)
    return top_k(others, weights, ranks, neighbors, kept_weights)
