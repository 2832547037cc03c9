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
from rankcf.data.rows import Floats, Rows
from rankcf.methods.linear import add_rows
from rankcf.methods.parallel import map_blocks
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
    precisions: Floats  # w: how far each one's ratings are trusted
    regression: Floats = field(init=False)  # from features to the prior mean
    bias_variances: Floats = field(init=False)
    moments: NDArray[np.float32] = field(init=False)  # of (factors, 1, bias): the upper triangle

    def __post_init__(self) -> None:
        size = self.means.shape[1]
        self.regression = np.zeros((self.features.shape[1], size))
        self.bias_variances = np.zeros(len(self.means))
        self.moments = np.empty((len(self.means), (size + 1) * (size + 2) // 2), np.float32)
        for first in range(0, len(self.means), 4096):
            rows = slice(first, first + 4096)
            self.store(rows, self.means[rows], np.zeros((1, size, size)))

    def store(self, rows: slice, means: Floats, covariances: Floats) -> None:
        size = means.shape[1]
        extended = np.insert(means, size - 1, 1.0, axis=1)
        i, j = np.triu_indices(size + 1)
        moments = extended[:, i] * extended[:, j]
        varies = (i != size - 1) & (j != size - 1)
        moments[:, varies] += covariances[
            :, np.minimum(i, size - 1)[varies], np.minimum(j, size - 1)[varies]
        ]
        self.means[rows], self.bias_variances[rows] = means, covariances[:, -1, -1]
        self.moments[rows] = moments


def first_guess(targets: Training, factors: int, seed: int) -> Floats:
    """The items' vectors from a truncated SVD of what their biases and the users' leave."""
    from sklearn.utils.extmath import randomized_svd

    rated, counts, biases = targets.by_user, targets.item_counts, targets.item_means(5)
    left = rated.values - biases[rated.columns]
    left -= np.repeat(rated.sums(left) / (rated.lengths + 5), rated.lengths)
    left /= np.sqrt(np.repeat(rated.lengths, rated.lengths) * (counts[rated.columns] + 20))
    matrix = targets.matrix(values=left.astype(np.float32))
    _, values, vectors = randomized_svd(
        matrix, min(factors, *matrix.shape), n_iter=2, random_state=seed
    )
    q = vectors.T / np.sqrt(counts + 20)[:, None] * (counts > 0)[:, None]
    spread = np.sqrt(counts @ q**2 / counts.sum()) + 1e-9
    return np.c_[0.3 * q / spread * (values / (values[0] + 1e-9)) ** 2, biases]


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
    others = np.insert(other.means, size - 1, 1.0, axis=1).astype(np.float32)
    packed = np.zeros((size + 1, size + 1), np.intp)
    packed[np.triu_indices(size + 1)] = np.arange(other.moments.shape[1])
    packed = np.maximum(packed, packed.T)

    def block(first: int, stop: int) -> tuple[Floats, Floats]:
        rows, (starts, columns, y) = slice(first, stop), own.ratings.span(first, stop)
        trust = other.precisions[columns]
        sums = add_rows(starts, columns, trust, other.moments).astype(np.float64)[:, packed]
        with_y = add_rows(starts, columns, trust * y, others)
        gram, target = sums[:, :size, :size], with_y[:, :size] - sums[:, :size, size]
        weight = own.precisions[rows, None] / noise
        covariances = np.linalg.inv(gram * weight[:, :, None] + prior_precision)
        evidence = target * weight + own.features[rows] @ own.regression @ prior_precision
        means = np.einsum("nij,nj->ni", covariances, evidence)
        own.store(rows, means, covariances)
        errors = Rows(starts, columns, y).sums(y * y) - 2 * with_y[:, size] + sums[:, size, size]
        errors += np.einsum("ni,ni->n", np.einsum("nij,nj->ni", gram, means) - 2 * target, means)
        return np.maximum(errors + np.einsum("nij,nij->n", gram, covariances), 0), covariances.sum(
            0
        )

    errors, covariances = zip(
        *map_blocks(block, len(own.means), 256, "Learning tastes"), strict=True
    )
    x = own.features
    own.regression = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ own.means)
    surprise = own.means - x @ own.regression
    own.prior_covariance = (surprise.T @ surprise + sum(covariances)) / len(x) + 1e-6 * np.eye(size)
    return np.concatenate(errors)
