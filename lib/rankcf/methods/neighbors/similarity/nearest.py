"""Keeping each user's, or each item's, k largest similarities."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.compute.top_k import top_k
from rankcf.data.ratings import MAX_IDS
from rankcf.data.rows import Floats, Offsets, Positions, Rows
from rankcf.methods.neighbors.similarity.formula import Similarities

NOISE = 1e-7  # a similarity this small is a rounded 0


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
    """For each of `selves`, the k largest positive similarities, weighted by overlap."""
    neighbors, weights = np.empty(len(selves) * k, np.int32), np.empty(len(selves) * k)
    starts, row = np.zeros(len(selves) + 1, np.int64), 0
    for part in found:
        _nearest_rows(part, selves[row:], k, by_overlap, ranks, starts[row:], neighbors, weights)
        row += len(part.starts) - 1
    return ascending(starts, neighbors[: starts[-1]].copy(), weights[: starts[-1]].copy())


def ascending(starts: Offsets, neighbors: Positions, weights: Floats) -> Rows:
    """Each row's neighbours in order, so that later sums do not depend on how they were found."""
    matrix = sparse.csr_array((weights, neighbors, starts), (len(starts) - 1, MAX_IDS))
    matrix.sort_indices()
    return Rows(starts, matrix.indices.astype(np.int32), matrix.data)


@inner_kernel
def weigh_and_keep(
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
        own = slice(found.starts[row], found.starts[row + 1])
        room = slice(starts[row], starts[row] + k)
        starts[row + 1] = starts[row] + weigh_and_keep(
            found.others[own], found.similarity[own], found.shared[own], by_overlap, selves[row],
            ranks, neighbors[room], weights[room],
        )  # fmt: skip
