"""DO-NMF's objective for one user, whose `scores` cover the whole catalogue."""

import numpy as np
from scipy.special import expit as sigmoid

from rankcf.data.rows import Floats, Positions


def smoothed_positions(scores: Floats, rated: Positions, temperature: float = 1.0) -> Floats:
    above = sigmoid((scores - scores[rated, None]) / temperature)  # rated items by all items
    return 1 + above.sum(axis=1) - 0.5  # the item itself adds sigmoid(0)


def smoothed_dcg(
    scores: Floats, rated: Positions, gains: Floats, temperature: float = 1.0
) -> float:
    return float(np.sum(gains / np.log2(1 + smoothed_positions(scores, rated, temperature))))


def smoothed_dcg_gradient(
    scores: Floats, rated: Positions, gains: Floats, temperature: float = 1.0
) -> Floats:
    above = sigmoid((scores - scores[rated, None]) / temperature)
    position = smoothed_positions(scores, rated, temperature)
    worth = gains * np.log(2) / ((1 + position) * np.log(1 + position) ** 2)  # of one place up
    pull = worth[:, None] * above * (1 - above) / temperature
    return np.bincount(rated, pull.sum(axis=1), len(scores)) - pull.sum(axis=0)
