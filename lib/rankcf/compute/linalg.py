"""Products and solves over sparse rows, given as their starts, columns and values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse.linalg import svds

from rankcf.compute.kernels import kernel, summing_kernel
from rankcf.compute.limits import require_memory, require_time
from rankcf.compute.simd import LANES, aligned_zeros, weighted_row_sum
from rankcf.compute.threads import map_blocks, spans


@summing_kernel
def pair_dots(starts: NDArray, items: NDArray, users: NDArray, factors: NDArray) -> NDArray:
    """users[row] @ factors[item] for each entry of sparse rows."""
    dots = np.empty(len(items))
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            total, item = 0.0, items[entry]
            for f in range(users.shape[1]):
                total += users[row, f] * factors[item, f]
            dots[entry] = total
    return dots


@kernel
def add_rows(starts: NDArray, rows: NDArray, amounts: NDArray, matrix: NDArray) -> NDArray:
    """A sparse matrix times a dense one, in single precision."""
    sums = np.zeros((len(starts) - 1, matrix.shape[1]), np.float32)
    for user in range(len(sums)):
        for entry in range(starts[user], starts[user + 1]):
            row, amount = np.uint32(rows[entry]), np.float32(amounts[entry])
            for column in range(matrix.shape[1]):
                sums[user, column] += amount * matrix[row, column]
    return sums


def sparse_product(matrix: Any, dense: NDArray, out: NDArray | None = None) -> NDArray:
    """A SciPy CSR matrix times a dense one of its type, which is quickest with `LANES` columns.

    Only as many rows are made as `out` has.
    """
    out = aligned_zeros(matrix.shape[0], dense.shape[1], dense.dtype) if out is None else out
    if dense.shape[1] == LANES:
        _product_by_lanes(
            matrix.indptr, matrix.indices, matrix.data, np.ascontiguousarray(dense), out
        )
    else:
        out[:] = matrix @ dense
    return out


@kernel
def _product_by_lanes(
    starts: NDArray, columns: NDArray, values: NDArray, dense: NDArray, out: NDArray
) -> None:
    for row in range(len(out)):
        weighted_row_sum(out[row], dense, columns, values, starts[row], starts[row + 1])  # type: ignore[call-arg]


def ridge_rows(
    starts: NDArray,
    columns: NDArray,
    values: NDArray,
    factors: NDArray,
    penalties: NDArray,
    shared: NDArray | None = None,
) -> NDArray:
    """For each row, the x that minimises |factors[columns] @ x - values|^2 + penalty * |x|^2,
    plus x' shared x if that is given."""

    def solve(first: int, stop: int) -> NDArray:
        rows = starts[first : stop + 1], columns, values
        grams, targets = _normal_equations(*rows, factors, penalties[first:stop])
        return np.linalg.solve(grams if shared is None else grams + shared, targets)[:, :, 0]

    return np.concatenate(map_blocks(solve, len(penalties), 128, "Solving"))


@summing_kernel
def _normal_equations(
    starts: NDArray, columns: NDArray, values: NDArray, factors: NDArray, penalties: NDArray
) -> tuple[NDArray, NDArray]:
    size = factors.shape[1]
    grams, targets = np.zeros((len(penalties), size, size)), np.zeros((len(penalties), size, 1))
    for row in range(len(penalties)):
        design = np.empty((starts[row + 1] - starts[row], size))
        for k in range(len(design)):
            for f in range(size):
                design[k, f] = factors[columns[starts[row] + k], f]
                targets[row, f, 0] += design[k, f] * values[starts[row] + k]
        if len(design):
            np.dot(design.T, design, grams[row])
        for f in range(size):
            grams[row, f, f] += penalties[row] if len(design) else 1.0
    return grams, targets


def mirror_lower(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Copy the lower triangle onto the upper one, in place."""
    for first, stop in spans(len(matrix), 256):
        corner = matrix[first:stop, first:stop]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T
        matrix[first:stop, stop:] = matrix[stop:, first:stop].T
    return matrix


def leading_directions(matrix: Any, rank: int) -> tuple[NDArray, NDArray]:
    """The largest singular values and their right vectors (as columns), zero ones left out."""
    smaller = min(matrix.shape)
    if matrix.count_nonzero() == 0:
        return np.zeros(0), np.zeros((matrix.shape[1], 0))
    if 3 * rank < smaller:
        _, values, directions = svds(
            matrix, rank, tol=1e-8, random_state=0, return_singular_vectors="vh"
        )
    else:  # nearly full rank, where a dense solver is the right one
        job, cells = f"A rank-{rank} SVD", float(matrix.shape[0]) * matrix.shape[1]
        require_memory(32 * cells, job, "Use fewer factors.")
        require_time(cells * smaller / 1e9, job, "Use fewer factors.")
        _, values, directions = linalg.svd(matrix.toarray(), full_matrices=False)
    order = np.argsort(-values)[:rank]
    order = order[values[order] > 1e-6 * values.max()]
    return values[order], directions[order].T


@kernel
def invert(matrix: NDArray) -> None:
    """Gauss-Jordan in place; a positive definite matrix needs no pivoting.

    At GPRank's 21 rows, LAPACK takes 1.6 times as long.
    """
    pivot_row = np.empty(len(matrix))
    for k in range(len(matrix)):
        scale, matrix[k, k] = 1 / matrix[k, k], 1.0
        for j in range(len(matrix)):
            pivot_row[j] = matrix[k, j] * scale
        for i in range(len(matrix)):
            factor, matrix[i, k] = matrix[i, k], 0.0
            for j in range(len(matrix)):
                matrix[i, j] -= factor * pivot_row[j]
        for j in range(len(matrix)):
            matrix[k, j] = pivot_row[j]
