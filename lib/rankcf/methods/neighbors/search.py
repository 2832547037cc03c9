"""Neighbour search: compare users in blocks and keep only the top k of each."""

from typing import Any

import numpy as np

from rankcf.data.rows import Floats, Rows, offsets
from rankcf.methods.limits import require_memory, require_time
from rankcf.methods.neighbors.comparers import RatingComparer, TermComparer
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
        blocks = [users.span(*span) for span in spans(n_users, self.comparer.block_size(n_users))]
        if client:
            found = on_cluster(client, NeighborSearch.find_block, self, blocks, job)
        else:
            found = in_parallel(self.find_block, blocks, job)
        return Rows.concatenate([users.ratings.span(0, 0), *found])

    def find_block(self, users: Profiles) -> Rows:
        neighbors = np.empty((len(users.users), self.k), np.int32)
        weights, counts = np.empty(neighbors.shape), np.zeros(len(neighbors), np.int64)
        for row, comparison in enumerate(self.comparer.compare(users)):
            me, found = users.users[row], (neighbors[row], weights[row])
            counts[row] = strongest(*comparison, self.weights, me, self.lots, self.k, *found)
        filled = np.arange(self.k) < counts[:, None]
        return Rows(offsets(counts), neighbors[filled], weights[filled])
