"""The splits of the training data on which the blend learns its weights. They imitate the job."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.data.splits import last_events
from rankcf.methods.training import Training

ASIDE = 1 / 8
MOST_USERS = 9000
MOST_PAIRS = 20_000_000
ENOUGH_USERS = 1000  # with fewer who return, users who first came after the cut make up the number


class Rehearsal(NamedTuple):
    past: Training  # all that the tables may be built from
    histories: Training  # of the users to learn from
    futures: Training  # what those users chose next


def rehearsals(train: Training, seed: int) -> Iterator[Rehearsal]:
    """One, or on a small log with times up to three, each a little earlier than the last.

    A handful of items lead the sales after any one cut. Weights that are learnt on that cut alone
    fit those items, however many users there are.
    """
    size = len(train.by_user.values)
    if size > MOST_PAIRS:  # a few dozen weights need no more
        train = train.of_users(np.flatnonzero(train.user_keys / 2.0**64 * size < MOST_PAIRS))
    count = 1 if train.times is None or size < 100 else int(np.clip(1e6 / size, 1, 3))
    for earlier in range(count):
        train = train.keep(~_latest(train, ASIDE / 2, seed + earlier)) if earlier else train
        split = _rehearsal(train, MOST_USERS // count, seed)
        if split.histories.n_users and len(split.past.by_user.values):
            yield split


def _rehearsal(train: Training, most_users: int, seed: int) -> Rehearsal:
    """Sets aside the latest eighth of the events, or a random eighth if there are no times.

    If there is only each user's own order, it sets aside the last event of some users.
    """
    users = np.argsort(train.user_keys)
    n_events = np.diff(train.event_starts[train.by_user.starts])
    if train.times is None and train.order is not None:
        is_late = last_events(train.by_user, train.events, train.order, train.pair_keys(seed))
        is_late &= np.repeat(np.isin(np.arange(train.n_users), users[: 2 * most_users]), n_events)
    else:
        is_late = _latest(train, ASIDE, seed)
    past = train.keep(~is_late)
    n_past = np.diff(past.event_starts[past.by_user.starts])[users]
    returning = users[(n_past > 0) & (n_past < n_events[users])][:most_users]
    newcomers = users[(n_past == 0) & (n_events[users] > 1)]
    users = np.sort(np.append(returning, newcomers[: max(ENOUGH_USERS - len(returning), 0)]))

    # A newcomer's history is all but their last event, as in a session that is still going on.
    some, is_taken = train.of_users(users), np.isin(np.arange(train.n_users), users)
    is_new = np.repeat(past.by_user.lengths[users] == 0, n_events[users])
    is_last = last_events(some.by_user, some.events, some.order, some.pair_keys(seed))
    is_late = np.where(is_new, is_last, is_late[np.repeat(is_taken, n_events)])
    return Rehearsal(past, some.keep(~is_late), some.keep(is_late))


def _latest(train: Training, share: float, seed: int) -> NDArray[np.bool_]:
    """A draw decides among the events at the moment of the cut, so equal times act as none."""
    draws, times = train.pair_keys(seed) / 2.0**64, train.event_times
    draws = np.repeat(draws, np.diff(train.event_starts))
    if times is None:
        return draws < share
    moment = np.quantile(times, 1 - share, method="lower")
    is_later, is_tied = times > moment, times == moment
    return is_later | (is_tied & (draws < (share - is_later.mean()) / is_tied.mean()))
