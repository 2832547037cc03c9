"""The parts' weights: ListCF's top-1 cross-entropy, minimised by Newton's method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.compute.threads import map_blocks
from rankcf.data.rows import Floats

WORTH = 0.002  # what a part must take off each user's loss to be kept


class Examples(NamedTuple):
    """Users by their candidates."""

    scaled: NDArray[np.float32]  # and by parts
    is_allowed: NDArray[np.bool_]
    targets: NDArray[np.float32]
    contexts: Floats  # users by what the weights shift with


@inner_kernel
def features(scaled: NDArray) -> tuple[NDArray, NDArray]:
    """A scaled score counts as itself, and by its root, which tells weak evidence from none."""
    root = np.sqrt(np.sqrt(np.maximum(scaled, np.float32(0))))
    return np.float32(3) * scaled, np.float32(4) * root


@kernel
def blended(scaled: NDArray, starts: NDArray, weights: NDArray) -> NDArray:
    """The scores of the columns of `scaled`. `weights` is users by the two features by parts."""
    scores = np.zeros(scaled.shape[1], np.float32)
    for user in range(len(weights)):
        for part in range(len(scaled)):
            a, b = weights[user, 0, part], weights[user, 1, part]
            for at in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
                straight, root = features(scaled[part, at])
                scores[at] += a * straight + b * root
    return scores


def learn_weights(examples: Examples, prior: Floats, pulls: Floats) -> tuple[Floats, Floats]:
    """The weights, as contexts by the two features by parts, and the loss's curvature there.

    `pulls` says how firmly each weight is drawn toward `prior`.
    """
    every, shape = np.concatenate(features(examples.scaled), axis=-1), prior.shape
    targets = examples.targets / examples.targets.sum(axis=1).mean()
    context, prior = examples.contexts.astype(np.float32), prior.reshape(len(prior), -1)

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

    def objective(weights: Floats) -> tuple[float, Floats, Floats]:
        """The loss, Newton's step from here, and the curvature."""
        blocks = map_blocks(lambda *at: terms(weights, *at), len(every), 64, "Learning the blend")
        loss, slope, curvature = (np.sum(part, axis=0) for part in zip(*blocks, strict=True))
        (n, size), away, pull = weights.shape, (weights - prior).ravel(), pulls.ravel()
        curvature = curvature.reshape(n, n, size, size).transpose(0, 2, 1, 3).reshape(n * size, -1)
        curvature += np.diag(pull)
        step = np.linalg.solve(curvature, slope.ravel() + pull * away)
        return loss + pull @ away**2 / 2, step.reshape(weights.shape), curvature

    weights, (loss, step, curvature) = prior, objective(prior)
    for _ in range(30):
        tried, onward, there = objective(weights - step)
        if abs(tried - loss) < 0.2:
            return (weights - step).reshape(shape), there
        if tried < loss:
            weights, loss, step, curvature = weights - step, tried, onward, there
        else:
            step = step / 3
    return weights.reshape(shape), curvature


def without_idle_parts(weights: Floats, curvature: Floats, n_users: int, optional: list) -> Floats:
    """Sets to 0 the weights of the `optional` parts that the others can stand in for.

    Near its lowest point the loss is a quadratic bowl, which says what each removal would cost
    and how the other weights would make up for it.
    """
    w, spread = weights.ravel().copy(), np.linalg.inv(curvature)
    places = {part: np.arange(part, len(w), weights.shape[-1]) for part in optional}
    while places:
        pulls = {part: np.linalg.inv(spread[np.ix_(at, at)]) for part, at in places.items()}
        costs = {part: w[at] @ pulls[part] @ w[at] / 2 for part, at in places.items()}
        part = min(costs, key=costs.__getitem__)
        if costs[part] >= WORTH * n_users:
            break
        at = places.pop(part)
        gain = spread[:, at] @ pulls[part]
        w, spread = w - gain @ w[at], spread - gain @ spread[at]
        w[at], spread[at], spread[:, at] = 0, 0, 0
    return w.reshape(weights.shape)
