"""The features' weights: ListCF's top-1 cross-entropy, minimised by Newton's method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats
from rankcf.methods.blend.features import features
from rankcf.methods.linear.graph import Float32Array

PULL = 1.5  # toward the weights that we would use with no evidence
MIN_USERS = 20


class Examples(NamedTuple):
    """Users by their candidates."""

    scaled: Float32Array  # and by scorers
    is_allowed: NDArray[np.bool_]
    is_hit: NDArray[np.bool_]
    n_aside: NDArray[np.int64]  # by user: their items set aside, found or not
    activity: Floats  # by user

    def ndcg(self, scores: NDArray, k: int = 10) -> float:
        k = min(k, scores.shape[1])
        top = np.argsort(np.where(self.is_allowed, -scores, np.inf), axis=1, kind="stable")[:, :k]
        discounts = 1 / np.log2(np.arange(k) + 2)
        ideal = np.cumsum(discounts)[np.minimum(self.n_aside, k) - 1]
        return float((np.take_along_axis(self.is_hit, top, axis=1) @ discounts / ideal).sum())


def blended(scaled: Float32Array, weights: Floats, activity: Floats) -> Floats:
    """`weights` has two rows: for a usual user, and the change with `activity`."""
    usual, change = np.moveaxis(np.einsum("...f,kf->...k", features(scaled), weights), -1, 0)
    return usual + activity * change


def learn_weights(examples: Examples, prior: Floats) -> Floats:
    """The blend's weights, or those of its best part if that alone finds more."""
    examples = Examples._make(one[examples.is_hit.any(axis=1)] for one in examples)
    if len(examples.scaled) < MIN_USERS:
        return prior
    weights = _minimise(examples, prior)
    parts = [examples.ndcg(part) for part in np.moveaxis(examples.scaled, -1, 0)]
    if examples.ndcg(blended(examples.scaled, weights, examples.activity[:, None])) >= max(parts):
        return weights
    alone = 1e-3 * prior  # enough to order what that part cannot tell apart
    alone[0, np.argmax(parts)] += 3
    return alone


def _minimise(examples: Examples, prior: Floats) -> Floats:
    every = features(examples.scaled)
    # A busy user counts for more than a quiet one, but not in proportion.
    targets = examples.is_hit / np.sqrt(examples.n_aside)[:, None]
    targets = (targets / targets.sum(axis=1).mean()).astype(np.float32)
    context = np.c_[np.ones(len(every)), examples.activity].astype(np.float32)

    def terms(weights: Floats, first: int, stop: int) -> tuple[float, Floats, Floats]:
        rows = slice(first, stop)
        found, target, own = every[rows], targets[rows], context[rows]
        scores = (found @ (own @ weights.astype(np.float32))[:, :, None])[:, :, 0]
        scores = np.where(examples.is_allowed[rows], scores, np.float32(-1e9))
        scores -= scores.max(axis=1, keepdims=True)
        chances = np.exp(np.maximum(scores, -40))
        totals, mass = chances.sum(axis=1), target.sum(axis=1)
        chances /= totals[:, None]
        means = (chances[:, None] @ found)[:, 0]
        slopes = mass[:, None] * means - (target[:, None] @ found)[:, 0]
        centred = (found - means[:, None]) * np.sqrt(chances * mass[:, None])[:, :, None]
        curvatures = (centred.transpose(0, 2, 1) @ centred).reshape(len(own), -1)
        pairs = (own[:, :, None] * own[:, None]).reshape(len(own), -1)
        loss = mass @ np.log(totals) - (target * scores).sum()
        return float(loss), (own.T @ slopes).astype(float), (pairs.T @ curvatures).astype(float)

    def objective(weights: Floats) -> tuple[float, Floats]:
        """The loss, and Newton's step from here."""
        blocks = map_blocks(lambda *at: terms(weights, *at), len(every), 64, "Learning the blend")
        loss, slope, curvature = (np.sum(part, axis=0) for part in zip(*blocks, strict=True))
        size, away = weights.shape[1], weights - prior
        curvature = curvature.reshape(2, 2, size, size).transpose(0, 2, 1, 3).reshape(2 * size, -1)
        step = np.linalg.solve(curvature + PULL * np.eye(2 * size), (slope + PULL * away).ravel())
        return loss + PULL / 2 * (away**2).sum(), step.reshape(weights.shape)

    weights, (loss, step) = prior, objective(prior)
    for _ in range(30):
        tried, onward = objective(weights - step)
        if abs(tried - loss) < 0.05:
            return weights - step
        if tried < loss:
            weights, loss, step = weights - step, tried, onward
        else:
            step = step / 3
    return weights
