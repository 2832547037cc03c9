"""Gaussian-process regression for one user."""

import numpy as np

from rankcf.data.rows import Floats, Positions


def posterior_mean(
    prior: Floats, kernel: Floats, noise: Floats, rated: Positions, targets: Floats
) -> Floats:
    """The expected target of every item, given the targets of the rated ones."""
    among_rated = kernel[np.ix_(rated, rated)] + np.diag(noise)
    alpha = np.linalg.solve(among_rated, targets - prior[rated])
    return prior + kernel[:, rated] @ alpha
