"""From neighbours' ratings of some candidates to one order.

`votes` has a row for each neighbour and a column for each candidate, NaN where the neighbour
did not rate it. `weights` holds the neighbours' similarities.
"""

from itertools import permutations

import numpy as np

from rankcf.data.rows import Floats
from rankcf.methods.plain.similarity import top_k_probabilities


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """The mean over neighbours (the first axis) that skips NaN; 0 if nothing is left."""
    total = np.tensordot(weights, np.nan_to_num(values), 1)
    weight = np.tensordot(weights, ~np.isnan(values), 1)
    return np.divide(total, weight, out=np.zeros_like(total), where=weight > 0)


def predicted_ratings(votes: Floats, weights: Floats, means: Floats, own_mean: float) -> Floats:
    return own_mean + weighted_mean(votes - means[:, None], weights)


def preferences(votes: Floats, weights: Floats, signs: bool = False) -> Floats:
    """psi[i, j]: how much the neighbours who rated both prefer i to j."""
    gaps = votes[:, :, None] - votes[:, None, :]
    return weighted_mean(np.sign(gaps) if signs else gaps, weights)


def greedy_order(psi: Floats) -> list[int]:
    """Take the item with the highest potential, remove its effect, and repeat."""
    potential = psi.sum(axis=1) - psi.sum(axis=0)
    left, order = list(range(len(psi))), []
    while left:
        top = max(left, key=lambda i: round(potential[i], 9))
        order.append(top)
        left.remove(top)
        potential += psi[top] - psi[:, top]
    return order


def random_walk(psi: Floats, jump: Floats, alpha: float) -> Floats:
    """The share of time spent at each item."""
    pull = np.exp(psi.T)  # from the row's item to the column's
    step = pull / pull.sum(axis=1, keepdims=True)
    chain = alpha * step + (1 - alpha) * jump / jump.sum()
    values, vectors = np.linalg.eig(chain.T)
    stationary = vectors[:, values.real.argmax()].real
    return stationary / stationary.sum()


def schulze_wins(votes: Floats) -> Floats:
    """How many others each item beats by the strength of the strongest path."""
    for_it = (votes[:, :, None] > votes[:, None, :]).sum(axis=0)
    path = np.where(for_it > for_it.T, for_it, 0)
    for via in range(len(path)):
        path = np.maximum(path, np.minimum(path[:, [via]], path[[via], :]))
    return (path > path.T).sum(axis=1)


def listwise_shares(
    votes: Floats, weights: Floats, k: int = 1, step: float = 2.0, steps: int = 100
) -> Floats:
    """Each item's probability of first place, after descent on the cross-entropy."""
    prefixes = list(permutations(range(votes.shape[1]), k))
    target = np.zeros((len(votes), len(prefixes)))  # a distribution a row
    for v, ratings in enumerate(votes):
        rated = np.flatnonzero(~np.isnan(ratings))
        for prefix, p in top_k_probabilities(ratings[rated], k).items():
            target[v, prefixes.index(tuple(rated[list(prefix)]))] = p
    target[np.count_nonzero(target, axis=1) == 1] = 0  # a lone item says nothing
    speaks = target > 0
    phi = np.full(len(prefixes), np.e**3)
    for _ in range(steps):
        totals = np.maximum(speaks @ phi, 1e-100)[:, None]
        down, up, before = weights @ (speaks / totals), weights @ target, phi
        if step:
            phi = np.maximum(phi - step * (down - up / phi), np.e)
        else:  # go straight to where this phi's own gradient is 0
            phi = np.divide(up, down, out=phi.copy(), where=down > 0)
        if np.linalg.norm(phi - before) <= 1e-4:
            break
    return np.bincount([prefix[0] for prefix in prefixes], phi) / phi.sum()
