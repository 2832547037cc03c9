"""Everyone's neighbours at once, comparing each pair of users once for half the work.

A user is compared only with earlier users, and each result is offered to both. Every formula
rounds alike from either side, so the neighbours are the very same as when one user asks alone.
"""

from threading import Lock

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.compute.threads import in_parallel, map_blocks
from rankcf.compute.top_k import top_k
from rankcf.data.rows import Floats, Rows, offsets
from rankcf.methods.neighbors.similarity.measures import Measure
from rankcf.methods.neighbors.similarity.nearest import ascending, weigh_and_keep

NEARLY = 1 - 1e-8  # a weight this close to the lowest kept one may tie with it, and win


def mutual_neighbors(measure: Measure, k: int, by_overlap: Floats) -> Rows:
    """Each user gathers offers until they have 2k, and is then cut back to the best k.

    The rows come in the measure's `order`.
    """
    order, ranks, lock = measure.order, measure.train.user_ranks, Lock()
    neighbors, weights = np.empty((len(order), 2 * k), np.int32), np.empty((len(order), 2 * k))
    counts = np.zeros(len(order), np.int64)
    floors = np.full(len(order), 1e-300)  # no lower weight can still be among the k
    state = neighbors, weights, counts, floors, ranks

    def offer(block: tuple[int, int]) -> None:
        for first, dense in measure.triangle(*block):
            own = _nearest_earlier(first, *dense, by_overlap, order, ranks, k)
            with lock:
                _offer(first, dense.similarity, *own, order, *state)

    def finish(first: int, stop: int) -> Rows:
        _cut(first, stop, *state)
        rows = slice(first, stop)
        kept = np.arange(k) < counts[rows, None]
        return ascending(offsets(counts[rows]), neighbors[rows, :k][kept], weights[rows, :k][kept])

    list(in_parallel(offer, measure.triangle_blocks(), "Finding neighbours"))
    return Rows.concatenate(map_blocks(finish, len(order), 256, "Choosing neighbours"))


@kernel
def _nearest_earlier(
    first: int, similarity: NDArray, shared: NDArray, by_overlap: NDArray, order: NDArray,
    ranks: NDArray, k: int,
) -> tuple[NDArray, NDArray, NDArray]:  # fmt: skip
    neighbors, weights = np.empty((len(similarity), k), np.int32), np.empty((len(similarity), k))
    counts = np.empty(len(similarity), np.int64)
    for row in range(len(similarity)):
        earlier, me = order[: first + row], order[first + row]
        found, kept = (earlier, similarity[row], shared[row]), (neighbors[row], weights[row])
        counts[row] = weigh_and_keep(*found, by_overlap, me, ranks, *kept)
    return neighbors, weights, counts


@kernel
def _cut(
    first: int, stop: int, neighbors: NDArray, weights: NDArray, counts: NDArray, floors: NDArray,
    ranks: NDArray,
) -> None:  # fmt: skip
    k = neighbors.shape[1] // 2
    for v in range(first, stop):
        found, kept = neighbors[v], weights[v]
        if counts[v] > k:
            counts[v] = top_k(found[: counts[v]], kept[: counts[v]], ranks, found[:k], kept[:k])
        if counts[v] == k:
            floors[v] = kept[:k].min() * NEARLY


@kernel
def _offer(
    first: int, dense: NDArray, own: NDArray, own_weights: NDArray, own_counts: NDArray,
    order: NDArray, neighbors: NDArray, weights: NDArray, counts: NDArray, floors: NDArray,
    ranks: NDArray,
) -> None:  # fmt: skip
    """Give the rows' users their own choices, and offer them to the earlier users."""
    full, passing = neighbors.shape[1], np.empty(dense.shape[1] + 1, np.int64)
    for row in range(len(dense)):
        u = first + row
        if counts[u] + own_counts[row] > full:
            _cut(u, u + 1, neighbors, weights, counts, floors, ranks)
        for slot in range(own_counts[row]):
            neighbors[u, counts[u]], weights[u, counts[u]] = own[row, slot], own_weights[row, slot]
            counts[u] += 1
        _cut(u, u + 1, neighbors, weights, counts, floors, ranks)
        n_passing = np.uint64(0)
        for v in range(u):
            passing[n_passing] = v
            n_passing += np.uint64(dense[row, v] >= floors[v])
        for v in passing[:n_passing]:
            neighbors[v, counts[v]], weights[v, counts[v]] = order[u], dense[row, v]
            counts[v] += 1
            if counts[v] == full:
                _cut(v, v + 1, neighbors, weights, counts, floors, ranks)
