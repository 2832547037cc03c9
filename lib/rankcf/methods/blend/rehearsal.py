"""The split of the training data on which the blend learns its weights. It imitates the job."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.data.splits import last_events
from rankcf.methods.training import Training

ASIDE = 1 / 8
MOST_USERS = 12_000
ENOUGH_USERS = 2000  # with fewer who return, users who first came after the cut make up the number


class Rehearsal(NamedTuple):
    past: Training  # all that the tables may be built from
    histories: Training  # of the users to learn from
    futures: Training  # what those users chose next


def rehearsal(train: Training, seed: int) -> Rehearsal:
    """Sets aside the latest eighth of the events, or a random eighth if there are no times.

    If there is only each user's own order, it sets aside the last event of some users.
    """
    users = np.argsort(train.user_keys)
    n_events = np.diff(train.event_starts[train.by_user.starts])
    if train.times is None and train.order is not None:
        is_late = _last(train, seed)
        is_late &= np.repeat(np.isin(np.arange(train.n_users), users[: 2 * MOST_USERS]), n_events)
    else:
        is_late = _latest(train, seed)
    past = train.keep(~is_late)
    n_past = np.diff(past.event_starts[past.by_user.starts])[users]
    returning = users[(n_past > 0) & (n_past < n_events[users])][:MOST_USERS]
    newcomers = users[(n_past == 0) & (n_events[users] > 1)]
    users = np.sort(np.append(returning, newcomers[: max(ENOUGH_USERS - len(returning), 0)]))

    # A newcomer's history is all but their last event, as in a session that is still going on.
    some, is_taken = train.of_users(users), np.isin(np.arange(train.n_users), users)
    is_new = np.repeat(past.by_user.lengths[users] == 0, n_events[users])
    is_late = np.where(is_new, _last(some, seed), is_late[np.repeat(is_taken, n_events)])
    return Rehearsal(past, some.keep(~is_late), some.keep(is_late))


def _last(train: Training, seed: int) -> NDArray[np.bool_]:
    order = np.zeros(len(train.by_user.values), np.int64) if train.order is None else train.order
    return last_events(train.by_user, train.events, order, train.pair_keys(seed))


def _latest(train: Training, seed: int) -> NDArray[np.bool_]:
    """A draw decides among the events at the moment of the cut, so equal times act as none."""
    draws, times = train.pair_keys(seed) / 2.0**64, train.event_times
    draws = np.repeat(draws, np.diff(train.event_starts))
    if times is None:
        return draws < ASIDE
    moment = np.quantile(times, 1 - ASIDE, method="lower")
    is_later, is_tied = times > moment, times == moment
    return is_later | (is_tied & (draws < (ASIDE - is_later.mean()) / is_tied.mean()))
