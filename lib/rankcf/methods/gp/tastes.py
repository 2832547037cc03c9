"""A low-rank model of ratings whose priors and noise are all learnt, by variational EM.

    y(u, i) = p_u . q_i + b_u + b_i + noise of variance v / w_u
    (p_u, b_u) ~ Normal(a linear function of u's habits, a learnt covariance), and so for items

Each round finds every user's Gaussian posterior given the items', then the reverse, and refits
the priors to them. Nothing is left to tune: unneeded factors shrink away on their own.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rankcf import progress
from rankcf.compute.kernels import kernel
from rankcf.compute.linalg import add_rows, invert, leading_vectors, widened
from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats, Rows
from rankcf.methods.training import Training

NOISE_PRIOR_RATINGS = 20  # a user's own noise level counts once they have about this many
MIN_NOISE = 0.02


@dataclass
class Side:
    """The users or the items. A vector is the factors and then the bias."""

    ratings: Rows
    features: Floats
    means: Floats
    prior_covariance: Floats
    precisions: Floats = field(init=False)  # w: how far each one's ratings are trusted
    regression: Floats = field(init=False)  # from features to the prior mean
    bias_variances: Floats = field(init=False)
    moments: NDArray[np.float32] = field(init=False)  # of (factors, 1, bias): the upper triangle

    def __post_init__(self) -> None:
        self.means = np.ascontiguousarray(self.means)
        size = self.means.shape[1]
        self.regression = np.zeros((self.features.shape[1], size))
        self.precisions, self.bias_variances = np.ones(len(self.means)), np.zeros(len(self.means))
        extended, (i, j) = self.extended(), np.triu_indices(size + 1)
        self.moments = extended.take(i, axis=1) * extended.take(j, axis=1)

    def extended(self) -> NDArray[np.float32]:
        """The means of (factors, 1, bias)."""
        return np.insert(self.means.astype(np.float32), -1, 1.0, axis=1)


def first_guess(targets: Training, factors: int, seed: int) -> Floats:
    """The items' vectors from a truncated SVD of what their biases and the users' leave."""
    rated, counts, biases = targets.by_user, targets.item_counts, targets.item_means(5)
    left = rated.values - biases[rated.columns]
    left -= np.repeat(rated.sums(left) / (rated.lengths + 5), rated.lengths)
    left /= np.sqrt(np.repeat(rated.lengths, rated.lengths) * (counts[rated.columns] + 20))
    matrix = targets.matrix(values=left.astype(np.float32))
    values, vectors = leading_vectors(matrix, factors, seed, rounds=2)
    q = vectors / np.sqrt(counts + 20)[:, None] * (counts > 0)[:, None]
    spread = np.sqrt(counts @ q**2 / counts.sum()) + 1e-9
    return np.c_[0.3 * q / spread * (values / (values.max(initial=0) + 1e-9)) ** 2, biases]


def fit_tastes(users: Side, items: Side, rounds: int) -> float:
    """Update both sides in place, and return the noise variance v."""
    noise, counts = 0.6, users.ratings.lengths
    for _ in progress.track(range(rounds), rounds, "Learning tastes"):
        errors = _update(users, items, noise)
        noise = max(float(errors.sum() / counts.sum()), MIN_NOISE)
        users.precisions = (counts + NOISE_PRIOR_RATINGS) / (errors / noise + NOISE_PRIOR_RATINGS)
        _update(items, users, noise)
    return noise


def _update(own: Side, other: Side, noise: float) -> Floats:
    """Each one's posterior given the other side, then the prior. Returns squared errors."""
    size = own.means.shape[1]
    prior_precision = np.linalg.inv(own.prior_covariance)
    others = widened(other.extended())
    from_prior = own.features @ (own.regression @ prior_precision)

    def block(first: int, stop: int) -> tuple[Floats, Floats]:
        rows, rated = slice(first, stop), own.ratings.span(first, stop)
        trust = other.precisions[rated.columns]
        sums = add_rows(rated.starts, rated.columns, trust, other.moments)
        with_y = add_rows(rated.starts, rated.columns, trust * rated.values, others)
        inputs = (sums, with_y, own.precisions[rows] / noise, from_prior[rows], prior_precision)
        outputs = own.means[rows], own.bias_variances[rows], own.moments[rows]
        errors, total = _posteriors(*inputs, *outputs)
        return np.maximum(errors + rated.sums(rated.values**2), 0), total

    blocks = map_blocks(block, len(own.means), 512, "Learning tastes")
    errors, covariances = zip(*blocks, strict=True)
    x = own.features
    own.regression[:] = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ own.means)
    surprise = own.means - x @ own.regression
    own.prior_covariance = (surprise.T @ surprise + sum(covariances)) / len(x) + 1e-6 * np.eye(size)
    return np.concatenate(errors)


@kernel
def _posteriors(
    sums: NDArray, with_y: NDArray, weights: NDArray, from_prior: NDArray, prior_precision: NDArray,
    means: NDArray, bias_variances: NDArray, moments: NDArray,
) -> tuple[NDArray, NDArray]:  # fmt: skip
    """Bayesian linear regression of (y - the other's bias) on (the other's factors, 1).

    Fills the last three arguments. Returns expected squared errors, less y^2, and the sum of
    the covariances.
    """
    size = len(prior_precision)
    gram, covariance = np.empty((size + 1, size + 1)), np.zeros((size, (size + 7) // 8 * 8))
    target, errors, total = np.empty(size), np.empty(len(sums)), np.zeros((size, size))
    for row in range(len(sums)):
        at = 0
        for i in range(size + 1):
            for j in range(i, size + 1):
                gram[i, j] = gram[j, i] = sums[row, at]
                at += 1
        for i in range(size):
            target[i] = with_y[row, i] - gram[i, size]
            for j in range(size):
                covariance[i, j] = weights[row] * gram[i, j] + prior_precision[i, j]
        invert(covariance)
        for i in range(size):
            mean = 0.0
            for j in range(size):
                mean += covariance[i, j] * (weights[row] * target[j] + from_prior[row, j])
            means[row, i] = mean
        bias_variances[row] = covariance[size - 1, size - 1]
        error, at = gram[size, size] - 2 * with_y[row, size], 0
        for i in range(size):
            error -= 2 * target[i] * means[row, i]
            for j in range(size):
                total[i, j] += covariance[i, j]
                covariance[i, j] += means[row, i] * means[row, j]  # now the second moment
                error += gram[i, j] * covariance[i, j]
        errors[row], bias = error, size - 1
        for i in range(bias):
            for j in range(i, bias):
                moments[row, at + j - i] = covariance[i, j]
            at += bias - i + 2
            moments[row, at - 2], moments[row, at - 1] = means[row, i], covariance[i, bias]
        moments[row, at], moments[row, at + 1] = 1.0, means[row, bias]
        moments[row, at + 2] = covariance[bias, bias]
    return errors, total
