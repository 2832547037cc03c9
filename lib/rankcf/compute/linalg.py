"""Products and solves over sparse rows, given as their starts, columns and values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from rankcf.compute.kernels import inner_kernel, kernel, summing_kernel
from rankcf.compute.limits import require_memory, require_time
from rankcf.compute.simd import LANES, aligned_zeros, weighted_row_sum
from rankcf.compute.threads import map_blocks, spans

BAND = 128
BLOCK_PRODUCTS = 4_000_000  # multiplications that are worth handing to a thread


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


def add_rows(
    starts: NDArray, rows: NDArray, amounts: NDArray, matrix: NDArray, out: NDArray | None = None
) -> NDArray:
    """A sparse matrix times a dense one, in the precision of the dense one."""
    n_rows, width = len(starts) - 1, matrix.shape[1]
    out = aligned_zeros(n_rows, width, matrix.dtype) if out is None else out
    if width >= LANES:
        _add_by_lanes(starts, rows, amounts, np.ascontiguousarray(matrix), out)
    else:
        used = slice(starts[0], starts[-1])
        parts = amounts[used].astype(matrix.dtype, copy=False), rows[used], starts - starts[0]
        out[:] = sparse.csr_array(parts, (n_rows, len(matrix))) @ matrix
    return out


def sparse_product(matrix: Any, dense: NDArray, out: NDArray | None = None) -> NDArray:
    """`add_rows` for a SciPy CSR matrix. Only as many rows are made as `out` has."""
    starts = matrix.indptr if out is None else matrix.indptr[: len(out) + 1]
    return add_rows(starts, matrix.indices, matrix.data, dense, out)


@kernel
def _add_by_lanes(
    starts: NDArray, rows: NDArray, amounts: NDArray, matrix: NDArray, out: NDArray
) -> None:
    """A band of columns at a time, so that it stays in the cache. The last lanes may overlap."""
    width = matrix.shape[1]
    for band in range(0, width, BAND):
        for row in range(len(out)):
            for left in range(band, min(band + BAND, width), LANES):
                column, first, stop = min(left, width - LANES), starts[row], starts[row + 1]
                at = row * width + column
                weighted_row_sum(out, at, matrix, width, column, rows, amounts, first, stop)  # type: ignore[call-arg]


def leading_vectors(matrix: Any, rank: int, seed: int, rounds: int = 3) -> tuple[NDArray, NDArray]:
    """Roughly a CSR matrix's largest singular values and right vectors, by subspace iteration.

    Both are in single precision. Directions that are mere rounding are left out.
    """
    transposed = matrix.T.tocsr()
    size = min(rank + 32, *matrix.shape)
    vectors = np.random.default_rng(seed).standard_normal((matrix.shape[1], size), np.float32)
    for _ in range(rounds):
        vectors = threaded_product(transposed, threaded_product(matrix, vectors))
        squares, turn = np.linalg.eigh(_gram(vectors))
        real = squares > 1e-10 * squares.max(initial=0)
        vectors = vectors @ (turn[:, real] / np.sqrt(squares[real])).astype(np.float32)
    squares, turn = np.linalg.eigh(_gram(threaded_product(matrix, vectors)))
    values = np.sqrt(np.maximum(squares[::-1][:rank], 0)).astype(np.float32)
    return values, vectors @ turn[:, ::-1][:, :rank].astype(np.float32)


def _gram(matrix: NDArray) -> NDArray:
    def block(first: int, stop: int) -> NDArray:
        rows = matrix[first:stop].astype(np.float64)
        return rows.T @ rows

    return np.sum(map_blocks(block, len(matrix), len(matrix) // 8 + 1, "Finding directions"), 0)


def widened(dense: NDArray) -> NDArray:
    """A copy with columns of zeros added, if `add_rows` needs them to work on whole vectors."""
    padded = aligned_zeros(len(dense), max(dense.shape[1], LANES), dense.dtype)
    padded[:, : dense.shape[1]] = dense
    return padded


def threaded_product(matrix: Any, dense: NDArray) -> NDArray:
    """`sparse_product` by blocks of rows, on every core."""
    width = dense.shape[1]
    padded = widened(dense)
    out = aligned_zeros(matrix.shape[0], padded.shape[1], dense.dtype)

    def block(first: int, stop: int) -> None:
        starts = matrix.indptr[first : stop + 1]
        add_rows(starts, matrix.indices, matrix.data, padded, out[first:stop])

    n_blocks = matrix.nnz * out.shape[1] // BLOCK_PRODUCTS + 1
    map_blocks(block, len(out), len(out) // n_blocks + 1, "Multiplying")
    return out[:, :width]


def ridge_rows(
    rows: tuple[NDArray, ...], factors: NDArray, penalties: NDArray, shared: NDArray | None = None
) -> NDArray:
    """For each row, the x that minimises |factors[columns] @ x - values|^2 + penalty * |x|^2,
    plus x' shared x if that is given."""
    size = factors.shape[1]
    base = np.zeros((size, size)) if shared is None else shared
    out = np.empty((len(penalties), size))

    def solve(first: int, stop: int) -> None:
        _ridge(first, stop, *rows, factors, penalties, base, out)

    map_blocks(solve, len(penalties), 128, "Solving")
    return out


@kernel
def _ridge(
    first: int, stop: int, starts: NDArray, columns: NDArray, values: NDArray, factors: NDArray,
    penalties: NDArray, shared: NDArray, out: NDArray,
) -> None:  # fmt: skip
    """The values ride along as a last column, so one product gives the whole normal equations.

    Those are positive definite, and so elimination needs only their upper half and no pivoting.
    """
    size = factors.shape[1]
    system, last = np.empty((size + 1, size + 1)), np.uint64(size)
    for row in range(first, stop):
        design = np.zeros((max(starts[row + 1] - starts[row], 1), size + 1))
        for k in range(starts[row + 1] - starts[row]):
            column = np.uint32(columns[starts[row] + k])
            for f in range(size):
                design[k, f] = factors[column, f]
            design[k, size] = values[starts[row] + k]
        np.dot(design.T, design, system)
        for i in range(size):
            for f in range(size):
                system[i, f] += shared[i, f]
            system[i, i] += penalties[row] if starts[row + 1] > starts[row] else 1.0
        for k in range(size):
            scale = 1 / system[k, k]
            for i in range(k + 1, size):
                factor = system[k, i] * scale
                for j in range(np.uint64(i), last + np.uint64(1)):
                    system[np.uint64(i), j] -= factor * system[k, j]
        for i in range(size - 1, -1, -1):
            left = system[i, size]
            for f in range(i + 1, size):
                left -= system[i, f] * out[row, f]
            out[row, i] = left / system[i, i]


def mirror_lower(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Copy the lower triangle onto the upper one, in place."""
    for first, stop in spans(len(matrix), 256):
        corner = matrix[first:stop, first:stop]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T
        matrix[first:stop, stop:] = matrix[stop:, first:stop].T
    return matrix


def leading_directions(matrix: Any, rank: int) -> NDArray:
    """The right vectors (as columns) of the largest singular values, zero ones left out."""
    from scipy.sparse.linalg import svds  # slow to import

    smaller = min(matrix.shape)
    if matrix.count_nonzero() == 0:
        return np.zeros((matrix.shape[1], 0))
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
    return directions[order].T


@inner_kernel
def invert(matrix: NDArray) -> None:
    """Gauss-Jordan in place; a positive definite matrix needs no pivoting.

    Columns of zeros may pad it to whole vectors. At GPRank's 21 rows, LAPACK is far slower.
    """
    size, width = matrix.shape
    pivot_row, factors = np.empty(width), np.empty(size)
    for k in range(size):
        scale = 1 / matrix[k, k]
        for i in range(size):
            factors[i], matrix[i, k] = matrix[i, k], 0.0
        factors[k], matrix[k, k] = -1.0, 1.0
        for j in range(width):
            pivot_row[j], matrix[k, j] = matrix[k, j] * scale, 0.0
        for i in range(size):
            factor = factors[i]
            for j in range(width):
                matrix[i, j] -= factor * pivot_row[j]
