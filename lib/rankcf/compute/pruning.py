"""Item-to-item sums of which only each row's largest are kept, so no row is ever dense."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.compute.threads import map_blocks
from rankcf.compute.top_k import top_k

ROWS_AT_A_TIME = 512


def pruned_product(left: Any, right: Any, scales: NDArray, ranks: NDArray, size: int) -> Any:
    """The `size` largest of each row of left @ right @ diag(scales), off the diagonal.

    Both are CSR matrices with no negative entry. Of equal entries, the higher in `ranks` stays.
    """
    parts = [(one.indptr, one.indices, one.data) for one in (left, right)]
    return _by_rows(lambda *at: _product(*at, *parts, scales, ranks, size), len(scales))


def pruned_windows(
    sequences: Any, offsets: NDArray, scales: NDArray, ranks: NDArray, size: int
) -> Any:
    """Likewise for the sums of 1 / |offset| over the times that item j stands so far from item i.

    `sequences` is a CSR matrix whose rows hold their items in order.
    """
    places = sparse.csr_array(
        (np.arange(sequences.nnz), sequences.indices, sequences.indptr), sequences.shape
    ).tocsc()
    index = (places.indptr, places.indices, places.data), (sequences.indptr, sequences.indices)
    return _by_rows(lambda *at: _windows(*at, *index, offsets, scales, ranks, size), len(scales))


def pruned_dense(matrix: NDArray, items: NDArray, n_items: int, size: int) -> Any:
    """The `size` entries of each row that are farthest from 0. The matrix covers only `items`."""
    size = min(size, len(items))

    def block(first: int, stop: int) -> NDArray:
        return np.sort(np.argpartition(-np.abs(matrix[first:stop]), size - 1)[:, :size])

    kept = np.concatenate(map_blocks(block, len(items), ROWS_AT_A_TIME, "Linking items"))
    lengths = np.bincount(items, minlength=n_items) * size
    return _matrix(lengths, items[kept].ravel(), np.take_along_axis(matrix, kept, 1).ravel())


def _by_rows(rows: Callable[[int, int], tuple], n_items: int) -> Any:
    blocks = map_blocks(rows, n_items, ROWS_AT_A_TIME, "Linking items")
    return _matrix(*map(np.concatenate, zip(*blocks, strict=True)))


def _matrix(lengths: NDArray, columns: NDArray, values: NDArray) -> Any:
    starts = np.append(0, np.cumsum(lengths)).astype(np.int32 if len(values) < 2**31 else np.int64)
    return sparse.csr_array((values, columns, starts), (len(lengths), len(lengths)))


@kernel
def _product(
    first: int, stop: int, left: tuple, right: tuple, scales: NDArray, ranks: NDArray, size: int
) -> tuple:
    sums, touched, out = _room(stop - first, len(scales), size)
    (starts, columns, values), end = right, 0
    for row in range(first, stop):
        n = np.uint64(0)
        for entry in range(left[0][row], left[0][row + 1]):
            middle, weight = left[1][entry], left[2][entry]
            for at in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
                column = np.uint32(columns[at])
                touched[n] = column
                n += np.uint64(sums[column] == 0)
                sums[column] += weight * values[at] + np.float32(1e-30)  # so never 0 again
        out[0][row - first] = _keep(row, sums, touched[:n], scales, ranks, size, out, end)
        end += out[0][row - first]
    return out[0], out[1][:end], out[2][:end]


@kernel
def _windows(
    first: int, stop: int, places: tuple, sequences: tuple, offsets: NDArray, scales: NDArray,
    ranks: NDArray, size: int,
) -> tuple:  # fmt: skip
    sums, touched, out = _room(stop - first, len(scales), size)
    (starts, items), end = sequences, 0
    for row in range(first, stop):
        n = 0
        for entry in range(places[0][row], places[0][row + 1]):
            user, place = places[1][entry], places[2][entry]
            for offset in offsets:
                if starts[user] <= place + offset < starts[user + 1]:
                    column = np.uint32(items[place + offset])
                    touched[n] = column
                    n += sums[column] == 0
                    sums[column] += np.float32(1) / np.float32(abs(offset))
        out[0][row - first] = _keep(row, sums, touched[:n], scales, ranks, size, out, end)
        end += out[0][row - first]
    return out[0], out[1][:end], out[2][:end]


@inner_kernel
def _room(n_rows: int, n_items: int, size: int) -> tuple:
    kept = np.empty(n_rows * size, np.int32), np.empty(n_rows * size, np.float32)
    out = np.empty(n_rows, np.int64), kept[0], kept[1]
    return np.zeros(n_items, np.float32), np.empty(n_items + 1, np.int32), out


@inner_kernel
def _keep(
    row: int, sums: NDArray, touched: NDArray, scales: NDArray, ranks: NDArray, size: int,
    out: tuple, end: int,
) -> int:  # fmt: skip
    """Append the row's largest to `out`, clear `sums`, and say how many were kept."""
    sums[row], weights, largest = 0, np.empty(len(touched)), np.empty(size)
    for at in range(len(touched)):
        column = np.uint32(touched[at])
        weights[at], sums[column] = sums[column] * scales[column], 0
    count = top_k(touched, weights, ranks, out[1][end : end + size], largest)
    for at in range(count):
        out[2][end + at] = largest[at]
    return count
