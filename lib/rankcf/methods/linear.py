"""Small dense pieces that several model-based methods share."""

import numpy as np
from numpy.typing import NDArray

from rankcf.data.rows import Floats, Rows
from rankcf.methods.parallel import kernel, map_blocks, spans, summing_kernel
from rankcf.methods.training import Training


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


def ridge_rows(rows: Rows, factors: Floats, penalties: Floats) -> Floats:
    """For each row, the x that minimises |factors[columns] @ x - values|^2 + penalty * |x|^2."""

    def solve(first: int, stop: int) -> Floats:
        return _ridge(*rows.span(first, stop), factors, penalties[first:stop])

    return np.concatenate(map_blocks(solve, rows.n_rows, 512, "Solving"))


@summing_kernel
def _ridge(
    starts: NDArray, columns: NDArray, values: NDArray, factors: NDArray, penalties: NDArray
) -> NDArray:
    size = factors.shape[1]
    solved = np.zeros((len(penalties), size))
    for row in range(len(penalties)):
        n = starts[row + 1] - starts[row]
        if n == 0:
            continue
        design, x = np.empty((n, size)), solved[row]
        for k in range(n):
            for f in range(size):
                design[k, f] = factors[columns[starts[row] + k], f]
                x[f] += design[k, f] * values[starts[row] + k]
        lower = design.T @ design
        for i in range(size):  # Cholesky's factor, and the forward substitution with it
            for j in range(i + 1):
                total = lower[i, j] + (penalties[row] if i == j else 0.0)
                for k in range(j):
                    total -= lower[i, k] * lower[j, k]
                lower[i, j] = np.sqrt(total) if i == j else total / lower[j, j]
            for k in range(i):
                x[i] -= lower[i, k] * x[k]
            x[i] /= lower[i, i]
        for i in range(size - 1, -1, -1):
            x[i] /= lower[i, i]
            for k in range(i):
                x[k] -= lower[i, k] * x[i]
    return solved


def co_occurrence(
    train: Training, items: NDArray[np.int32], user_weights: Floats
) -> NDArray[np.float32]:
    """For each pair of these ascending items, the total weight of the users who rated both."""
    place = np.full(train.n_items, -1, np.int32)
    place[items] = np.arange(len(items))
    placed = train.by_user._replace(columns=place[train.by_user.columns])
    placed = placed.keep(placed.columns >= 0)
    total, by_item = np.zeros((len(items), len(items)), np.float32), train.by_item

    def fill(first: int, stop: int) -> None:
        _co_occurrence(first, items[first:stop], by_item, placed, user_weights, total[first:stop])

    map_blocks(fill, len(items), 64, "Counting co-occurrences")
    return mirror_lower(total)


def mirror_lower(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Copy the lower triangle onto the upper one, in place."""
    for first, stop in spans(len(matrix), 256):
        corner = matrix[first:stop, first:stop]
        corner[:] = np.tril(corner) + np.tril(corner, -1).T
        matrix[first:stop, stop:] = matrix[stop:, first:stop].T
    return matrix


@kernel
def _co_occurrence(
    first: int, items: NDArray, by_item: Rows, by_user: Rows, weights: NDArray, out: NDArray
) -> None:
    starts, others = by_user.starts, by_user.columns
    for row in range(len(items)):
        sums = out[row]
        for user in by_item.columns[by_item.starts[items[row]] : by_item.starts[items[row] + 1]]:
            weight, entry = np.float32(weights[user]), np.uint64(starts[user])
            while others[entry] < first + row:  # the user's row holds this item, so it ends
                sums[np.uint32(others[entry])] += weight
                entry += np.uint64(1)
            sums[first + row] += weight
