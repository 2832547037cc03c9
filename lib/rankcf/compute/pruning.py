"""Item-to-item sums of which only each row's largest are kept, so no row is ever dense."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.kernels import kernel
from rankcf.compute.threads import map_blocks
from rankcf.compute.top_k import top_k

ROWS_AT_A_TIME = 512


def pruned_product(left: Any, right: Any, scales: NDArray, ranks: NDArray, size: int) -> Any:
    """The `size` largest of each row of left @ right @ diag(scales), off the diagonal.

    Both are CSR matrices with no negative entry. Of equal entries, the higher in `ranks` stays.
    """
    rows = right.indptr[:-1], right.indptr[1:], right.indices, right.data
    return _pruned(left, rows, -1, scales, ranks, size)


def pruned_windows(starts: NDArray, items: NDArray, back: int, ahead: int, *pruning: Any) -> Any:
    """Likewise for the sums of 1 / gap, each time that j is up to `back` places before i in a
    row of `items`, or up to `ahead` places after it."""
    places, lengths = np.arange(len(items), dtype=np.int32), np.diff(starts)
    ones = np.ones(len(items), np.float32)
    where = sparse.csr_array((ones, (items, places)), (len(pruning[0]), len(items)))
    lows = np.maximum(places - back, np.repeat(starts[:-1].astype(np.int32), lengths))
    highs = np.minimum(places + ahead + 1, np.repeat(starts[1:].astype(np.int32), lengths))
    by_gap = 1 / np.maximum(np.abs(np.arange(-back, ahead + 1, dtype=np.float32)), 1)
    return _pruned(where, (lows, highs, items, by_gap), back, *pruning)


def pruned_dense(matrix: NDArray, items: NDArray, n_items: int, size: int) -> Any:
    """The `size` entries of each row that are farthest from 0. The matrix covers only `items`."""
    size = min(size, len(items))
    blocks = np.array_split(matrix, len(items) // ROWS_AT_A_TIME + 1)
    kept = np.vstack([np.sort(np.argpartition(-abs(one), size - 1)[:, :size]) for one in blocks])
    lengths = np.bincount(items, minlength=n_items) * size
    return _matrix(lengths, items[kept].ravel(), np.take_along_axis(matrix, kept, 1).ravel())


def _pruned(left: Any, *rest: Any) -> Any:
    rows, n_rows = (left.indptr, left.indices, left.data), left.shape[0]
    blocks = map_blocks(lambda *at: _rows(*at, rows, *rest), n_rows, ROWS_AT_A_TIME, "Linking")
    return _matrix(*map(np.concatenate, zip(*blocks, strict=True)))


def _matrix(lengths: NDArray, columns: NDArray, values: NDArray) -> Any:
    starts = np.append(0, np.cumsum(lengths)).astype(np.int32 if len(values) < 2**31 else np.int64)
    return sparse.csr_array((values, columns, starts), (len(lengths), len(lengths)))


@kernel
def _rows(
    first: int, stop: int, left: tuple, right: tuple, back: int, scales: NDArray, ranks: NDArray,
    size: int,
) -> tuple:  # fmt: skip
    """Row m of `right` is `columns[lows[m]:highs[m]]`. Its values lie beside those, unless it is a
    window, whose values all start `back` places before m."""
    (lows, highs, columns, values), end = right, 0
    sums, touched = np.zeros(len(scales), np.float32), np.empty(len(scales) + 1, np.int32)
    lengths, weights = np.empty(stop - first, np.int64), np.empty(len(scales))
    kept, kept_values = np.empty(len(lengths) * size, np.int32), np.empty(len(lengths) * size)
    for row in range(first, stop):
        n = np.uint64(0)
        for entry in range(left[0][row], left[0][row + 1]):
            middle, weight = left[1][entry], left[2][entry]
            shift = 0 if back < 0 else middle - back
            for at in range(lows[middle], highs[middle]):
                column = np.uint32(columns[np.uint64(at)])
                touched[n] = column
                n += np.uint64(sums[column] == 0)
                sums[column] += weight * values[np.uint64(at - shift)] + np.float32(1e-30)  # not 0
        sums[row] = 0
        for at in range(n):
            column = np.uint32(touched[at])
            weights[at], sums[column] = sums[column] * scales[column], 0
        room = slice(end, end + size)
        lengths[row - first] = top_k(touched[:n], weights[:n], ranks, kept[room], kept_values[room])
        end += lengths[row - first]
    return lengths, kept[:end], kept_values[:end].astype(np.float32)
