"""Neighbour search: choose how to compare users, do so in blocks, and keep the top k of each."""

from functools import partial
from typing import Any

import numpy as np

from rankcf.compute.cluster import core_count, on_cluster
from rankcf.compute.limits import memory_bytes, require_memory, require_time
from rankcf.compute.threads import in_parallel, spans
from rankcf.data.rows import Rows
from rankcf.methods.neighbors.similarity.cosine import Cosine
from rankcf.methods.neighbors.similarity.formula import Formula
from rankcf.methods.neighbors.similarity.kl import Divergence
from rankcf.methods.neighbors.similarity.measures import CountedMeasure, DenseMeasure, Measure
from rankcf.methods.neighbors.similarity.nearest import nearest, overlap_weights
from rankcf.methods.neighbors.similarity.tables import Grid
from rankcf.methods.neighbors.similarity.tau import Tau
from rankcf.methods.neighbors.similarity.term_similarity import TermMeasure
from rankcf.methods.neighbors.similarity.triangle import mutual_neighbors
from rankcf.methods.training import Profiles, Training


def measure_for(train: Training, similarity: str, top_k: int, overlap: str) -> Measure:
    """The quickest way to this similarity on data of this shape."""
    if similarity in ("term-cosine", "weighted-tau"):
        return TermMeasure(train, similarity == "weighted-tau", needs_overlaps=overlap != "none")
    formula: Formula
    if similarity in ("pearson", "cosine"):
        formula = Cosine(train, centered=similarity == "pearson")
    elif similarity == "kl":
        formula = Divergence(train, top_k)
        if top_k > 1:
            return Measure(formula, cost=top_k**2)
    else:
        formula = Tau(train, ties_agree=similarity == "tau-ties-agree")
    grid = Grid.of(train.by_user.values)
    if grid and CountedMeasure.pays(train, grid):
        return CountedMeasure(formula, grid)
    return DenseMeasure(formula) if formula.products_pay() else Measure(formula)


class NeighborSearch:
    """Finds any users' neighbours among the training users."""

    def __init__(
        self, train: Training, similarity: str, top_k: int, overlap: str, scale: float, k: int
    ) -> None:
        self.measure = measure_for(train, similarity, top_k, overlap)
        self.weights = overlap_weights(overlap, scale, int(train.by_user.lengths.max()))
        self.k, self.ranks = min(k, train.n_users), train.user_ranks

    def find(self, users: Profiles, client: Any = None) -> Rows:
        """Each user's neighbours and their weights, on this machine or on a Dask cluster."""
        self.get_ready(users, core_count(client))
        n_users, job = len(users.users), "Finding neighbours"
        if not client and self._symmetry_pays(users):
            found = mutual_neighbors(self.measure, self.k, self.weights)
            places = np.argsort(self.measure.order)[users.users]
            return found if np.array_equal(places, range(found.n_rows)) else found.take(places)
        blocks = spans(n_users, self.measure.block_size(n_users))
        spread = partial(on_cluster, client) if client else in_parallel
        parts = spread(lambda span: self.find_block(users.span(*span)), blocks, job)
        return Rows.concatenate([users.ratings.span(0, 0), *parts])

    def get_ready(self, users: Profiles, cores: int) -> None:
        """Refuse a search that is too large, or do the work that its blocks share."""
        job = f"Finding the neighbours of {len(users.users):,} users"
        advice = "Ask about fewer users."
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
            and 60.0 * len(self.ranks) * self.k < min(2e9, memory_bytes() / 8)
        )
