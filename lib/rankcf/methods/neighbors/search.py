"""Neighbour search: choose how to compare users, do so in blocks, and keep the top k of each."""

from functools import partial
from typing import Any

from rankcf.compute.cluster import core_count, on_cluster
from rankcf.compute.limits import memory_bytes, require_memory, require_time
from rankcf.compute.threads import in_parallel, spans
from rankcf.data.rows import Rows
from rankcf.methods.neighbors.co_rated import ListedSimilarity
from rankcf.methods.neighbors.count_tables import CountedSimilarity, Grid
from rankcf.methods.neighbors.dense import DenseSimilarity
from rankcf.methods.neighbors.measure import Measure
from rankcf.methods.neighbors.nearest import MutualNeighbors, nearest, overlap_weights
from rankcf.methods.neighbors.term_similarity import TermSimilarity
from rankcf.methods.training import Profiles, Training


def measure_for(train: Training, similarity: str, top_k: int) -> Measure:
    """The quickest way to this similarity on data of this shape."""
    if similarity in ("term-cosine", "weighted-tau"):
        return TermSimilarity(train, similarity)
    if similarity == "kl" and top_k > 1:
        return ListedSimilarity(train, similarity, top_k)
    grid = Grid.of(train.by_user.values)
    if grid and CountedSimilarity.pays(train, grid):
        return CountedSimilarity(train, similarity, grid)
    if DenseSimilarity.pays(train, similarity):
        return DenseSimilarity(train, similarity)
    return ListedSimilarity(train, similarity)


class NeighborSearch:
    """Finds any users' neighbours among the training users."""

    def __init__(
        self, train: Training, similarity: str, top_k: int, overlap: str, scale: float, k: int
    ) -> None:
        self.measure, self.k = measure_for(train, similarity, top_k), min(k, train.n_users)
        self.weights = overlap_weights(overlap, scale, int(train.by_user.lengths.max()))
        self.ranks = train.user_ranks

    def find(self, users: Profiles, client: Any = None) -> Rows:
        """Each user's neighbours and their weights, on this machine or on a Dask cluster."""
        self.get_ready(users, core_count(client))
        n_users, job = len(users.users), "Finding neighbours"
        if not client and self._symmetry_pays(users):
            found = self._find_for_everyone(job)
            in_order = n_users == found.n_rows and (users.users[1:] > users.users[:-1]).all()
            return found if in_order else found.take(users.users)
        blocks = spans(n_users, self.measure.block_size(n_users))
        spread = partial(on_cluster, client) if client else in_parallel
        parts = spread(lambda span: self.find_block(users.span(*span)), blocks, job)
        return Rows.concatenate([users.ratings.span(0, 0), *parts])

    def get_ready(self, users: Profiles, cores: int) -> None:
        """Refuse a search that is too large, or do the work that its blocks share."""
        job, advice = (
            f"Finding the neighbours of {len(users.users):,} users",
            "Ask about fewer users.",
        )
        require_memory(24.0 * len(users.users) * self.k, job, advice)
        require_time(self.measure.seconds(users.ratings) / cores, job, advice)
        self.measure.get_ready()

    def find_block(self, users: Profiles) -> Rows:
        return nearest(self.measure.compare(users), users.users, self.k, self.weights, self.ranks)

    def _symmetry_pays(self, users: Profiles) -> bool:
        """If most users ask, and there is room for twice their neighbours and for sorting them."""
        return bool(
            self.measure.has_triangle
            and (users.users >= 0).all()
            and len(users.users) > 0.6 * len(self.ranks)
            and (self.measure.triangle_counts_overlaps or (self.weights == 1).all())
            and 60.0 * len(self.ranks) * self.k < min(2e9, memory_bytes() / 8)
        )

    def _find_for_everyone(self, job: str) -> Rows:
        top = MutualNeighbors(self.measure.order, self.k, self.weights, self.ranks)

        def offer(block: tuple[int, int]) -> None:
            for first, strip in self.measure.triangle(*block):
                top.offer(first, strip)

        list(in_parallel(offer, self.measure.triangle_blocks(), job))
        return top.rows()
