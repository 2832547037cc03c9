"""What people choose to rate, whatever they thought of it, as short vectors."""

import numpy as np

from rankcf.compute.linalg import leading_vectors
from rankcf.data.rows import Floats, Rows
from rankcf.methods.training import Training


def damped(train: Training, rated: Rows) -> Floats:
    """One entry a rating, smaller for busy users and popular items."""
    by_user = np.repeat(np.maximum(rated.lengths, 1) ** -0.5, rated.lengths)
    return by_user * item_damping(train)[rated.columns]


def item_damping(train: Training) -> Floats:
    return np.maximum(train.item_counts, 1) ** -0.25


def learn_habits(train: Training, size: int, seed: int) -> tuple[Floats, Floats]:
    """The leading singular values and item vectors of the damped who-rated-what matrix."""
    matrix = train.matrix(values=damped(train, train.by_user).astype(np.float32))
    values, vectors = leading_vectors(matrix, size, seed)
    return values.astype(np.float64), vectors.astype(np.float64)


def features(vectors: Floats, counts: np.ndarray, scale: float, log_mean: float) -> Floats:
    """What a prior mean is regressed on: habits, the log number of ratings, and a constant."""
    activity = np.log(np.maximum(counts, 1)) - log_mean
    return np.c_[vectors / scale, activity, np.full(len(counts), 3.0)]


def feature_units(vectors: Floats, counts: np.ndarray) -> list[float]:
    """The `scale` and `log_mean` that standardise these training rows."""
    scale = float(np.sqrt((vectors**2).sum(axis=1).mean()))
    return [scale or 1.0, float(np.log(np.maximum(counts, 1)).mean())]
