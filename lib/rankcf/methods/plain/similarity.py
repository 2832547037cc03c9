"""How alike two users are. A similarity that is undefined counts as 0."""

from itertools import permutations

import numpy as np

from rankcf.data.rows import Floats


def co_rated(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    """Both users' ratings of the items that both rated."""
    both = ~np.isnan(u) & ~np.isnan(v)
    return u[both], v[both]


def cosine(u: Floats, v: Floats) -> float:
    x, y = co_rated(u, v)
    norms = np.sqrt((x @ x) * (y @ y))
    return float(x @ y / norms) if norms > 1e-12 else 0.0


def pearson(u: Floats, v: Floats) -> float:
    """Each user is centred on the mean of all their ratings, not only the shared ones."""
    return cosine(u - np.nanmean(u), v - np.nanmean(v))


def kendall_tau(u: Floats, v: Floats, ties_agree: bool = False) -> float:
    x, y = co_rated(u, v)
    i, j = np.triu_indices(len(x), 1)  # every pair of shared items
    if len(i) == 0:
        return 0.0
    agreement = np.sign(x[i] - x[j]) * np.sign(y[i] - y[j])
    if ties_agree:
        return float(1 - 2 * np.mean(agreement < 0))
    return float(np.mean(agreement > 0) - np.mean(agreement < 0))


def top_k_probabilities(ratings: Floats, k: int = 1) -> dict[tuple[int, ...], float]:
    """The Plackett-Luce probability of each way to fill the first k places."""
    strength, chances = np.exp(ratings - ratings.max(initial=-np.inf)), {}
    for prefix in permutations(range(len(ratings)), k):
        left = [np.delete(strength, prefix[:place]).sum() for place in range(k)]
        chances[prefix] = float(np.prod(strength[list(prefix)] / left))
    return chances


def kl_similarity(u: Floats, v: Floats, k: int = 1) -> float:
    """1 minus the symmetric Kullback-Leibler divergence, in bits for each uncertain place."""
    x, y = co_rated(u, v)
    if len(x) == 0:
        return 0.0
    p = np.array([*top_k_probabilities(x, min(k, len(x))).values()])
    q = np.array([*top_k_probabilities(y, min(k, len(y))).values()])
    places = max(min(k, len(x) - 1), 1)
    return float(1 - (p @ np.log2(p / q) + q @ np.log2(q / p)) / 2 / places)


def degree(gap: Floats) -> Floats:
    return np.log2(1 + np.abs(gap))


def specialty(holders: Floats, opponents: Floats, n_users: int) -> Floats:
    confidence = np.log10(1 + 9 * (holders + opponents) / n_users)
    return confidence * np.log2((holders + opponents) / holders) + (1 - confidence)


def term_weights(u: Floats, everyone: Floats) -> Floats:
    """One signed weight for each pair of items; 0 where the user has no preference."""
    i, j = np.triu_indices(len(u), 1)
    gap = np.nan_to_num(u[i] - u[j])
    agrees = np.sign(gap) * (everyone[:, i] - everyone[:, j])
    holders = np.maximum((agrees > 0).sum(axis=0), 1)
    opponents = (agrees < 0).sum(axis=0)
    return np.sign(gap) * degree(gap) * specialty(holders, opponents, len(everyone))


def term_cosine(u: Floats, v: Floats, everyone: Floats) -> float:
    return cosine(term_weights(u, everyone), term_weights(v, everyone))


def weighted_tau(u: Floats, v: Floats, everyone: Floats) -> float:
    products = term_weights(u, everyone) * term_weights(v, everyone)
    return float(products.sum() / np.abs(products).sum()) if products.any() else 0.0


def overlap_weight(shared: int, overlap: str, scale: float) -> float:
    """What a similarity is multiplied by when it rests on `shared` co-rated items."""
    return {
        "none": 1.0,
        "shrink": shared / (shared + scale),
        "linear": shared / scale,
        "capped": min(shared / scale, 1.0),
    }[overlap]
