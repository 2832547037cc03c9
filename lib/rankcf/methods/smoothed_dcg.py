"""DO-NMF's objective and gradient, a block of users at a time."""

import numpy as np
from numpy.typing import NDArray

from rankcf.data.rows import Floats, Rows
from rankcf.methods.parallel import in_parallel, spans, summing_kernel

BLOCK_SCORES = 500_000
SPREAD = 40.0  # within this range of scores, e and 1 / e both fit single precision


def objective_and_gradients(
    gains: Rows, users: Floats, items: Floats, temperature: float
) -> tuple[float, Floats, Floats]:
    """Smoothed DCG summed over users, and its gradients by the user and the item factors."""
    scaled = (items / temperature).astype(np.float32)

    def block(span: tuple[int, int]) -> tuple[float, NDArray, NDArray]:
        vectors = users[slice(*span)].astype(np.float32)
        scores = vectors @ scaled.T
        scores -= (scores.max(axis=1, keepdims=True) + scores.min(axis=1, keepdims=True)) / 2
        strengths = np.exp(np.clip(scores, -SPREAD, SPREAD))
        total, by_score = _block(*gains.span(*span), scores, strengths)
        return total, by_score @ scaled, by_score.T @ vectors

    total, by_user, by_item = 0.0, [], np.zeros(items.shape)
    blocks = spans(len(users), int(np.clip(BLOCK_SCORES // len(items), 8, 64)))
    for part, user_part, item_part in in_parallel(block, blocks, "DO-NMF pass"):
        total += part
        by_user.append(user_part)
        by_item += item_part
    return total, np.concatenate(by_user, dtype=np.float64), by_item / temperature


@summing_kernel
def _block(
    starts: NDArray, rated: NDArray, gains: NDArray, scores: NDArray, strengths: NDArray
) -> tuple[float, NDArray]:
    """sigmoid(s_j - s_i) = e_j / (e_i + e_j) keeps the exponential out of the inner loop."""
    total, n_items = 0.0, scores.shape[1]
    gradient, slope = np.zeros(scores.shape, np.float32), np.empty(n_items, np.float32)
    one = np.float32(1)
    for u in range(len(scores)):
        is_narrow = scores[u].max() <= SPREAD
        for entry in range(starts[u], starts[u + 1]):
            i = rated[entry]
            own, above, slopes = strengths[u, i], np.float32(0), np.float32(0)
            if is_narrow:
                for j in range(n_items):
                    share = strengths[u, j] / (own + strengths[u, j])
                    slope[j] = share * (one - share)
                    above, slopes = above + share, slopes + slope[j]
            else:
                for j in range(n_items):
                    share = one / (one + np.exp(min(scores[u, i] - scores[u, j], np.float32(60))))
                    slope[j] = share * (one - share)
                    above, slopes = above + share, slopes + slope[j]
            log = np.log(1.5 + above)  # of 1 + position; the item itself added 0.5
            total += gains[entry] * np.log(2) / log
            worth = np.float32(gains[entry] * np.log(2) / ((1.5 + above) * log**2))
            for j in range(n_items):
                gradient[u, j] -= worth * slope[j]
            gradient[u, i] += worth * slopes
    return total, gradient
