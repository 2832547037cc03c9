"""Neighbour search: compare users in blocks and keep only the top k of each."""

from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from rankcf.data.ratings import MAX_USERS
from rankcf.data.rows import Floats, Rows, offsets
from rankcf.methods.limits import require_memory, require_time
from rankcf.methods.neighbors.comparers import Comparison, RatingComparer, TermComparer, co_ratings
from rankcf.methods.neighbors.strongest import strongest
from rankcf.methods.parallel import in_parallel, on_cluster, spans, thread_count
from rankcf.methods.training import Profiles, Training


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
        self.comparer: RatingComparer | TermComparer
        if similarity in ("term-cosine", "weighted-tau"):
            self.comparer = TermComparer(train, similarity)
        else:
            self.comparer = RatingComparer(train, similarity, top_k)
        self.k = min(k, train.n_users)
        self.weights = overlap_weights(overlap, scale, int(train.by_user.lengths.max()))
        self.lots = np.argsort(np.argsort(train.user_keys)).astype(np.int32)

    def find(self, users: Profiles, client: Any = None) -> Rows:
        """Each user's neighbours and their weights, on this machine or on a Dask cluster."""
        n_users = len(users.users)
        job, advice = f"Finding the neighbours of {n_users:,} users", "Ask about fewer users."
        require_memory(24.0 * n_users * self.k, job, advice)
        cores = sum(client.nthreads().values()) if client else thread_count()
        require_time(self.comparer.seconds(users.ratings) / max(cores, 1), job, advice)
        self.comparer.get_ready()
        if not client and self._symmetry_pays(users):
            return self._find_for_everyone(job).take(users.users)
        blocks = [users.span(*span) for span in spans(n_users, self.comparer.block_size(n_users))]
        if client:
            found = on_cluster(client, NeighborSearch.find_block, self, blocks, job)
        else:
            found = in_parallel(self.find_block, blocks, job)
        return Rows.concatenate([users.ratings.span(0, 0), *found])

    def find_block(self, users: Profiles) -> Rows:
        top = Top(len(users.users), self.k)
        for row, comparison in enumerate(self.comparer.compare(users)):
            self._keep(top, row, users.users[row], comparison)
        return top.rows()

    def _keep(self, top: "Top", row: int, me: np.int32, comparison: Comparison) -> None:
        found = (top.neighbors[row], top.weights[row])
        top.counts[row] = strongest(*comparison, self.weights, me, self.lots, self.k, *found)

    def _symmetry_pays(self, users: Profiles) -> bool:
        """For VSRank's costly products, if most users ask, most meet, and overlaps go unused."""
        train = self.comparer.train
        return bool(
            isinstance(self.comparer, TermComparer)
            and (users.users >= 0).all()
            and len(users.users) > 0.6 * train.n_users
            and (self.weights == 1).all()
            and co_ratings(train, users.ratings).sum() > train.n_users**2
        )

    def _find_for_everyone(self, job: str) -> Rows:
        """Each block offers candidates to later users too, whose running top k they must beat."""
        comparer, top, lock = self.comparer, Top(len(self.lots), self.k), Lock()
        assert isinstance(comparer, TermComparer)

        def offer(block: tuple[int, int]) -> None:
            for user, others, similarity in comparer.compare_onwards(*block):
                with lock:
                    others = np.append(others, top.neighbors[user, : top.counts[user]])
                    similarity = np.append(similarity, top.weights[user, : top.counts[user]])
                    unweighted = np.zeros(len(others), np.int32)
                    self._keep(
                        top, user, np.int32(user), Comparison(others, similarity, unweighted)
                    )

        blocks = spans(len(self.lots), comparer.block_size(len(self.lots)))
        list(in_parallel(offer, blocks, job))
        return top.rows()


class Top:
    """Room for k neighbours of each user."""

    def __init__(self, n_users: int, k: int) -> None:
        self.neighbors = np.empty((n_users, k), np.int32)
        self.weights = np.empty((n_users, k))
        self.counts = np.zeros(n_users, np.int64)

    def rows(self) -> Rows:
        """Neighbours ascending, so that later sums run in one order however they were found."""
        filled = np.arange(self.weights.shape[1]) < self.counts[:, None]
        parts = (self.weights[filled], self.neighbors[filled], offsets(self.counts))
        found = sparse.csr_array(parts, (len(self.counts), MAX_USERS))
        found.sort_indices()
        return Rows(parts[2], found.indices.astype(np.int32), found.data)
