"""What is popular now: each item's users, of whom the earlier ones count for less."""

import numpy as np

from rankcf.data.rows import Floats
from rankcf.methods.training import Training

HALF_LIVES = 2.0 ** -np.arange(11)  # as shares of all events
HORIZON = 1 / 8  # the share of events to foretell
CUTS = HORIZON * np.arange(0.5, 2.1, 0.25)  # the ages from which that is tried


def recent_popularity(train: Training, half_life: float) -> Floats:
    """The sum over an item's users of 2^(-age / half-life). Without times, their number."""
    worth = None if train.times is None else np.exp2(-train.ages(train.times) / half_life)
    return np.bincount(train.by_user.columns, worth, train.n_items).astype(float)


def best_half_life(train: Training) -> float:
    """The one whose top 10 would have found most of the first choices after several past moments.

    One moment would not do, since its few hit items decide the result for all users alike.
    """
    if train.times is None:
        return np.inf
    sample = slice(None, None, len(train.times) // 300_000 + 1)
    items, latest = train.by_user.columns[sample], train.ages(train.times[sample])
    first = train.ages(train.event_times[train.event_starts[:-1][sample]])
    tried = HALF_LIVES[HALF_LIVES * len(train.times) ** 0.5 >= 1]  # a shorter one sees only noise
    found = np.zeros(len(tried))
    for cut in CUTS:
        is_past = first >= cut
        gains = np.bincount(items[~is_past & (first >= cut - HORIZON)], minlength=train.n_items)
        past, since = items[is_past], np.where(latest >= cut, latest, first)[is_past] - cut
        for at, half_life in enumerate(tried):
            scores = np.bincount(past, np.exp2(-since / half_life), train.n_items)
            near = np.flatnonzero(scores >= np.sort(scores)[-10:][0])
            best = near[np.lexsort((train.item_keys[near], -scores[near]))][:10]
            found[at] += gains[best] @ (1 / np.log2(np.arange(len(best)) + 2))
    return float(tried[found.argmax()])
