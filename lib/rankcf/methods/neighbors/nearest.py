"""Keeping each user's, or each item's, k largest similarities."""

from collections.abc import Iterable
from threading import Lock

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.compute.simd import bit_count
from rankcf.compute.threads import map_blocks
from rankcf.compute.top_k import top_k
from rankcf.data.ratings import MAX_IDS
from rankcf.data.rows import Floats, Positions, Rows, offsets
from rankcf.methods.neighbors.measure import Similarities, Strip

NOISE = 1e-7  # a similarity this small is a rounded 0
NEARLY = 1 - 1e-8  # a weight this close to the lowest kept one may tie with it, and win


def overlap_weights(overlap: str, scale: float, most_shared: int) -> Floats:
    """What a similarity is multiplied by, for each number of co-rated items."""
    shared = np.arange(most_shared + 1.0)
    if overlap == "none":
        return np.ones_like(shared)
    if overlap == "shrink":
        return shared / (shared + scale)
    return np.minimum(shared / scale, 1.0 if overlap == "capped" else np.inf)


def nearest(
    found: Iterable[Similarities], selves: Positions, k: int, by_overlap: Floats, ranks: NDArray
) -> Rows:
    """For each of `selves`, the k largest positive similarities, weighted by overlap.

    Neighbours come ascending, so that later sums run in one order however they were found.
    """
    neighbors, weights = np.empty(len(selves) * k, np.int32), np.empty(len(selves) * k)
    starts, row = np.zeros(len(selves) + 1, np.int64), 0
    for part in found:
        _nearest_rows(part, selves[row:], k, by_overlap, ranks, starts[row:], neighbors, weights)
        row += len(part.starts) - 1
    kept = weights[: starts[-1]].copy(), neighbors[: starts[-1]].copy(), starts
    (matrix := sparse.csr_array(kept, (len(selves), MAX_IDS))).sort_indices()
    return Rows(starts, matrix.indices.astype(np.int32), matrix.data)


class MutualNeighbors:
    """The same for everyone, from strips of a triangle that threads hand in, in any order.

    Each pair is offered to both users. A user who has gathered 2k is cut back to k.
    """

    def __init__(self, order: Positions, k: int, by_overlap: Floats, ranks: NDArray) -> None:
        self.order, self.k, self.by_overlap, self.ranks = order, k, by_overlap, ranks
        self.neighbors = np.empty((len(order), 2 * k), np.int32)
        self.weights = np.empty((len(order), 2 * k))
        self.counts, self.lock = np.zeros(len(order), np.int64), Lock()
        self.floors = np.full(len(order), 1e-300)  # no lower weight can still be among the k

    def offer(self, first: int, strip: Strip) -> None:
        own = _nearest_earlier(first, *strip, self.by_overlap, self.order, self.ranks, self.k)
        with self.lock:
            _offer(first, strip.similarity, *own, self.order, *self._state)

    def rows(self) -> Rows:
        places = np.argsort(self.order)
        starts = offsets(np.minimum(self.counts, self.k)[places])
        found = Rows(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]))

        def finish(first: int, stop: int) -> None:
            _cut(first, stop, *self._state)
            rows = (part[first:stop] for part in (self.neighbors, self.weights, self.counts))
            _ascending(*rows, starts[self.order[first:stop]], len(places), *found[1:])

        map_blocks(finish, len(places), 256, "Choosing neighbours")
        return found

    @property
    def _state(self) -> tuple[NDArray, ...]:
        return self.neighbors, self.weights, self.counts, self.floors, self.ranks


@inner_kernel
def _nearest(
    others: NDArray, similarity: NDArray, shared: NDArray, by_overlap: NDArray, me: int,
    ranks: NDArray, neighbors: NDArray, kept_weights: NDArray,
) -> int:  # fmt: skip
    """The similarities are overwritten by their weights."""
    for at in range(len(others)):
        counts = (similarity[at] > NOISE) & (others[at] != me)
        similarity[at] = abs(similarity[at] * by_overlap[np.uint32(shared[at])] * counts)
    return top_k(others, similarity, ranks, neighbors, kept_weights)


@kernel
def _nearest_rows(
    found: Similarities, selves: NDArray, k: int, by_overlap: NDArray, ranks: NDArray,
    starts: NDArray, neighbors: NDArray, weights: NDArray,
) -> None:  # fmt: skip
    for row in range(len(found.starts) - 1):
        own, room = (
            slice(found.starts[row], found.starts[row + 1]),
            slice(starts[row], starts[row] + k),
        )
        starts[row + 1] = starts[row] + _nearest(
            found.others[own], found.similarity[own], found.shared[own], by_overlap, selves[row],
            ranks, neighbors[room], weights[room],
        )  # fmt: skip


@kernel
def _nearest_earlier(
    first: int, similarity: NDArray, shared: NDArray, by_overlap: NDArray, order: NDArray,
    ranks: NDArray, k: int,
) -> tuple[NDArray, NDArray, NDArray]:  # fmt: skip
    neighbors, weights = np.empty((len(similarity), k), np.int32), np.empty((len(similarity), k))
    counts = np.empty(len(similarity), np.int64)
    for row in range(len(similarity)):
        earlier, me = order[: first + row], order[first + row]
        counts[row] = _nearest(
            earlier,
            similarity[row],
            shared[row],
            by_overlap,
            me,
            ranks,
            neighbors[row],
            weights[row],
        )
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
            lowest = kept[0]
            for slot in range(k):
                lowest = min(lowest, kept[slot])
            floors[v] = lowest * NEARLY


@kernel
def _offer(
    first: int, strip: NDArray, own: NDArray, own_weights: NDArray, own_counts: NDArray,
    order: NDArray, neighbors: NDArray, weights: NDArray, counts: NDArray, floors: NDArray,
    ranks: NDArray,
) -> None:  # fmt: skip
    """Give the strip's users their own choices, and offer them to the earlier users."""
    full, passing = neighbors.shape[1], np.empty(strip.shape[1] + 1, np.int64)
    for row in range(len(strip)):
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
            n_passing += np.uint64(strip[row, v] >= floors[v])
        for v in passing[:n_passing]:
            neighbors[v, counts[v]], weights[v, counts[v]] = order[u], strip[row, v]
            counts[v] += 1
            if counts[v] == full:
                _cut(v, v + 1, neighbors, weights, counts, floors, ranks)


@kernel
def _ascending(
    neighbors: NDArray, weights: NDArray, counts: NDArray, starts: NDArray, n_users: int,
    sorted_neighbors: NDArray, sorted_weights: NDArray,
) -> None:  # fmt: skip
    """Sort each row by setting a bit for each neighbour, whose place is the count of lower bits."""
    marks, before = np.empty(n_users // 64 + 1, np.uint64), np.empty(n_users // 64 + 1, np.int64)
    one = np.uint64(1)
    for row in range(len(counts)):
        for word in range(len(marks)):
            marks[word] = 0
        for v in neighbors[row, : counts[row]]:
            marks[v >> 6] |= one << np.uint64(v & 63)
        at = starts[row]
        for word in range(len(marks)):
            before[word] = at
            at += bit_count(marks[word])  # type: ignore[call-arg]
        for slot in range(counts[row]):
            v = neighbors[row, slot]
            at = before[v >> 6] + bit_count(marks[v >> 6] & (one << np.uint64(v & 63)) - one)  # type: ignore[call-arg]
            sorted_neighbors[at], sorted_weights[at] = v, weights[row, slot]
