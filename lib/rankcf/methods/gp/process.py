"""One Gaussian-process regression for each user, by conjugate gradients.

The kernel is loadings @ loadings' + local + diag(noise). Its low-rank part is never formed, and
`local` covers only the items that have a `place` in it.
"""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import summing_kernel

TOLERANCE = 1e-3


def left_out_errors(kernels: NDArray, residuals: NDArray) -> NDArray:
    """For each dense kernel, the total squared error of predicting each rating from the rest."""
    inverses = np.linalg.inv(kernels)
    return np.square(inverses @ residuals / inverses.diagonal(axis1=1, axis2=2)).sum(axis=1)


@summing_kernel
def solve(
    residuals: NDArray, noise: NDArray, loadings: NDArray, places: NDArray, local: NDArray
) -> NDArray:
    """kernel^-1 @ residuals, for one user's rated items; those with a place come first."""
    n, rank, m = len(residuals), loadings.shape[0], len(places)
    near = np.empty((m, m), np.float32)  # only the lower triangle is filled
    for i in range(m):
        for j in range(i):
            near[i, j] = local[np.uint32(places[i]), np.uint32(places[j])]
    alpha, left, direction = np.zeros(n), residuals.copy(), residuals.astype(np.float32)
    product, size = np.empty(n, np.float32), 0.0
    for i in range(n):
        size += left[i] ** 2
    enough = TOLERANCE**2 * size
    for _ in range(200):
        if size <= enough:
            break
        for i in range(n):
            product[i] = noise[i] * direction[i]
        for f in range(rank):
            along = np.float32(0)
            for i in range(n):
                along += loadings[f, i] * direction[i]
            for i in range(n):
                product[i] += along * loadings[f, i]
        for i in range(m):
            total, own = np.float32(0), direction[i]
            for j in range(i):
                total += near[i, j] * direction[j]
                product[j] += near[i, j] * own
            product[i] += total
        curvature = 0.0
        for i in range(n):
            curvature += direction[i] * product[i]
        before, step, size = size, size / curvature, 0.0
        for i in range(n):
            alpha[i] += step * direction[i]
            left[i] -= step * product[i]
            size += left[i] ** 2
        for i in range(n):
            direction[i] = left[i] + size / before * direction[i]
    return alpha
