"""Confidence intervals and paired tests, with users as the independent units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rankcf.data.rows import Floats


class Estimate(NamedTuple):
    """A mean over users with its 95% interval, and the two-sided p-value against 0."""

    value: float
    low: float
    high: float
    p: float

    def __str__(self) -> str:
        return f"{self.value:+.4f} (95% interval {self.low:+.4f} to {self.high:+.4f})"


def contrast(
    means: ArrayLike, covariance: ArrayLike, n_users: int, weights: ArrayLike, tests: float = 1
) -> Estimate:
    """Student's t for a weighted sum of methods' scores; weights 1 and -1 give the paired test.

    `covariance` is between the methods' per-user scores, which is all that the test needs.
    As one of several `tests`, its interval widens and its p-value grows by Bonferroni's rule.
    """
    w = np.asarray(weights, float)
    value = float(w @ np.asarray(means))
    if n_users < 2:
        return Estimate(value, -1.0, 1.0, 1.0)
    error = float(np.sqrt(max(w @ np.asarray(covariance) @ w, 0) / n_users))
    if error < 1e-12:
        return Estimate(value, value, value, float(abs(value) < 1e-9))
    margin = float(special.stdtrit(n_users - 1, 1 - 0.025 / tests)) * error
    p = 2 * float(special.stdtr(n_users - 1, -abs(value) / error))
    return Estimate(value, value - margin, value + margin, min(p * tests, 1.0))


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's correction: the chance of any false finding in the family stays below the level."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)]
