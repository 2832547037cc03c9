"""A user's history as weights on their items. Each way to weigh them is called a view."""

import numpy as np
from numpy.typing import NDArray

from rankcf.data.rows import Floats
from rankcf.methods.training import Training

FADE = 0.7  # for each later event of the user's own
MEMORY = 1 / 32  # the half-life of the view "recent", as a share of everyone's events
N_CONTEXTS = 3
Views = dict[str, Floats]


def steps_back(history: Training) -> NDArray[np.int64]:
    """For each pair, how many of its user's items came later. Items that tie get one number."""
    rated = history.by_user
    if history.order is None:
        return np.zeros(len(rated.values), np.int64)
    keys = np.unique(history.order, return_inverse=True)[1]
    keys |= rated.row_of_entry().astype(np.int64) << 32
    ends = np.repeat(rated.starts[1:], rated.lengths)
    return ends - np.searchsorted(np.sort(keys), keys, "right")


def views(history: Training, clock: Training) -> Views:
    """A weight for each of the history's pairs, by view.

    The history's values say how much each item was liked, up to 1. Ages are those of `clock`.
    """
    rated, starts, steps = history.by_user, history.event_starts, steps_back(history)
    liked = np.maximum(rated.values, 0)
    ages = clock.ages(history.event_times) * np.ones(starts[-1])
    latest = ages[starts[1:] - 1]
    end = -rated.maxima(-latest)  # the age of the user's last event
    recent = np.exp2((np.repeat(end, np.diff(starts)) - ages) / (4 * MEMORY))
    amounts = history.events.counts if history.events else np.ones(len(liked))
    weights = {
        "all": np.ones(len(liked)),
        "faded": FADE**steps * (steps < 16),
        "last": steps == 0,
        "recent": np.exp2((end - latest) / MEMORY),
        "again": np.diff(starts) - 1,
        "amount": np.log(np.maximum(amounts, 1)),
        "lately": np.add.reduceat(recent, starts[:-1]),
    }
    return {name: liked * one for name, one in weights.items()}


def contexts(history: Training, clock: Training) -> Floats:
    """For each user: a constant, their activity (-1 to 1), and their last event's freshness.

    The blend's weights shift with the last two.
    """
    rated, usual = history.by_user, len(clock.by_user.values) / clock.n_users / 1.5
    activity = np.clip(np.log(np.maximum(rated.lengths, 1) / usual) / 2, -1, 1)
    fresh = np.exp2(-clock.ages(history.times) * np.ones(len(rated.values)) / (MEMORY / 8))
    fresh = rated.sums(rated.maxima(fresh)) / np.maximum(rated.lengths, 1)
    return np.c_[np.ones(rated.n_rows), activity, fresh * (clock.times is not None)]
