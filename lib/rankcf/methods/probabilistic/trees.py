"""Growing a least-squares regression tree on answers of -1, 0 or 1, most of which are 0.

A user's answers are a sparse row of codes: twice the question's number, plus 1 if they liked it.
"""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inner_kernel, kernel

LEAF = -1


@kernel
def grow_tree(
    starts: NDArray, answers: NDArray, asked: NDArray, item: int, raters: NDArray, y: NDArray,
    depth: int, min_leaf: int, damping: float,
) -> tuple[NDArray, NDArray, NDArray]:  # fmt: skip
    """By node, parents first: (item asked, left, right, raters), the threshold and the value.

    `raters` and `y` are reordered so that each node's lie together.
    """
    most = 2 * (len(y) // min_leaf) + 1
    links, thresholds, values = np.empty((most, 4), np.int64), np.zeros(most), np.zeros(most)
    firsts, depths, means = np.zeros(most, np.int64), np.zeros(most, np.int64), np.zeros(most)
    links[0, 3], node, n_nodes = len(y), 0, 1
    parents = np.zeros(most, np.int64)
    while node < n_nodes:
        first, size, total = firsts[node], links[node, 3], 0.0
        for at in range(first, first + size):
            total += y[at]
        means[node], parent = total / max(size, 1), parents[node]
        step = size / (size + damping) * (means[node] - means[parent])
        values[node] = values[parent] + step if node else total / (size + 5)
        links[node, 0] = links[node, 1] = links[node, 2] = code = LEAF
        if depths[node] < depth and size >= 2 * min_leaf:
            own = raters[first : first + size], y[first : first + size]
            code = _best_answer(starts, answers, asked, item, *own, total, min_leaf)
        if code != LEAF:
            middle = first
            for at in range(first, first + size):
                gave_it = False
                for entry in range(starts[raters[at]], starts[raters[at] + 1]):
                    gave_it |= answers[np.uint64(entry)] == code
                if gave_it != (code % 2 == 1):  # the lower answers go left
                    raters[at], raters[middle] = raters[middle], raters[at]
                    y[at], y[middle] = y[middle], y[at]
                    middle += 1
            links[node, 0], thresholds[node] = asked[code // 2], code % 2 - 0.5
            for side, start, stop in ((1, first, middle), (2, middle, first + size)):
                links[node, side], links[n_nodes, 3], firsts[n_nodes] = n_nodes, stop - start, start
                parents[n_nodes], depths[n_nodes] = node, depths[node] + 1
                n_nodes += 1
        node += 1
    return links[:n_nodes], thresholds[:n_nodes], values[:n_nodes]


@inner_kernel
def _best_answer(
    starts: NDArray, answers: NDArray, asked: NDArray, item: int, raters: NDArray, y: NDArray,
    total: float, min_leaf: int,
) -> int:  # fmt: skip
    """The code that most lowers the squared error by parting those who gave it from the rest."""
    sums = np.zeros((2 * len(asked), 2))
    for at in range(len(raters)):
        value = y[at]
        for entry in range(np.uint64(starts[raters[at]]), np.uint64(starts[raters[at] + 1])):
            answer = answers[entry]
            sums[answer, 0] += 1
            sums[answer, 1] += value
    best, best_fit = LEAF, total**2 / len(y)
    for code in range(len(sums)):
        n, others = sums[code, 0], len(y) - sums[code, 0]
        if asked[code // 2] != item and min(n, others) >= min_leaf:
            fit = sums[code, 1] ** 2 / n + (total - sums[code, 1]) ** 2 / others
            if fit > best_fit * (1 + 1e-9) + 1e-12:  # a tie goes to the more popular question
                best, best_fit = code, fit
    return best
