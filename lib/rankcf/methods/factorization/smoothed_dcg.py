"""DO-NMF's objective and gradient, a block of users at a time."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inlined_kernel, summing_kernel
from rankcf.compute.simd import aligned_zeros
from rankcf.compute.threads import in_parallel, spans
from rankcf.data.rows import Floats, Rows

BLOCK_SCORES = 500_000
SPREAD = 40.0  # for scores within this of 0, a product of two e's fits single precision


def objective_and_gradients(
    gains: Rows, users: Floats, items: Floats, temperature: float
) -> tuple[float, Floats, Floats]:
    """Smoothed DCG summed over users, and its gradients by the user and the item factors."""
    n_items, width = len(items), -(-len(items) // 16) * 16  # rows of whole cache lines
    scaled = np.pad(items / temperature, ((0, width - n_items), (0, 0)), "edge").astype(np.float32)

    def block(span: tuple[int, int]) -> tuple[float, NDArray, NDArray]:
        vectors = users[slice(*span)].astype(np.float32)
        strengths, by_score, scratch = (
            aligned_zeros(n, width, np.float32) for n in (len(vectors), len(vectors), 3)
        )
        scores = vectors @ scaled.T
        scores -= (scores.max(axis=1, keepdims=True) + scores.min(axis=1, keepdims=True)) / 2
        np.exp(np.clip(scores, -SPREAD, SPREAD, out=strengths), out=strengths)
        scores[:, n_items:], strengths[:, n_items:] = -np.inf, 0
        total = _block(*gains.span(*span), scores, strengths, scratch, by_score)
        return total, by_score @ scaled, (vectors.T @ by_score).T[:n_items]

    total, by_user, by_item = 0.0, [], np.zeros(items.shape)
    blocks = spans(len(users), int(np.clip(BLOCK_SCORES // len(items), 8, 64)))
    for part, user_part, item_part in in_parallel(block, blocks, "DO-NMF pass"):
        total += part
        by_user.append(user_part)
        by_item += item_part
    return total, np.concatenate(by_user, dtype=np.float64), by_item / temperature


@summing_kernel
def _block(
    starts: NDArray, rated: NDArray, gains: NDArray, scores: NDArray, strengths: NDArray,
    scratch: NDArray, gradient: NDArray,
) -> float:  # fmt: skip
    """sigmoid(s_j - s_i) = e_j / (e_i + e_j) keeps the exponential out of the inner loop.

    That leaves division as the slow step, so two rated items, i and k, share one.
    """
    total, n_items = 0.0, scores.shape[1]
    common, wide = scratch[0], scratch[1:]
    for u in range(len(scores)):
        e, out, is_narrow = strengths[u], gradient[u], True
        for j in range(n_items):
            is_narrow &= e[j] < np.float32(np.exp(SPREAD - 1))
        for entry in range(starts[u], starts[u + 1], 2):
            partner = min(entry + 1, starts[u + 1] - 1)  # an odd one out pairs with itself
            i, k = rated[entry], rated[partner]
            e_i, e_k = e[i], e[k]
            plain = by_e = slopes_i = slopes_k = np.float32(0)
            if is_narrow:
                for j in range(n_items):
                    share = e[j] / ((e_i + e[j]) * (e_k + e[j]))
                    common[j], plain, by_e = share, plain + share, by_e + share * e[j]
                above_i, above_k = by_e + e_k * plain, by_e + e_i * plain
            else:
                above_i = _sigmoids(scores[u], i, wide[0])
                above_k = _sigmoids(scores[u], k, wide[1])
            dcg_i, worth_i = _discounted(gains[entry], above_i)
            dcg_k, worth_k = _discounted(gains[partner] * (partner != entry), above_k)
            total += dcg_i + dcg_k
            for j in range(n_items):
                if is_narrow:
                    both = common[j] * e[j]
                    a, b = both + common[j] * e_k, both + common[j] * e_i
                else:
                    a, b = wide[0, j], wide[1, j]
                a, b = a - a * a, b - b * b
                slopes_i, slopes_k = slopes_i + a, slopes_k + b
                out[j] = out[j] - worth_i * a - worth_k * b
            out[i] += worth_i * slopes_i
            out[k] += worth_k * slopes_k
    return total


@inlined_kernel
def _sigmoids(scores: NDArray, i: int, out: NDArray) -> np.float32:
    """The slow way, for scores too far apart for the quick one. Returns their sum."""
    total = np.float32(0)
    for j in range(len(scores)):
        out[j] = 1 / (1 + np.exp(min(scores[i] - scores[j], 60.0)))
        total += out[j]
    return total


@inlined_kernel
def _discounted(gain: float, above: float) -> tuple[float, np.float32]:
    """An item's term of the DCG, and what one place higher is worth."""
    log = np.log(1.5 + above)  # of 1 + position; the item itself added 0.5 to `above`
    return gain * np.log(2) / log, np.float32(gain * np.log(2) / ((1.5 + above) * log**2))
