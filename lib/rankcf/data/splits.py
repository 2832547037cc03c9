"""Dividing ratings into a training part and a test part."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankcf.data.events import Events
from rankcf.data.ids import mix
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.data.rows import Rows
from rankcf.errors import RankCFError


def holdout(
    ratings: Ratings,
    per_user: int = 10,
    seed: int = 0,
    min_ratings: int | None = None,
    spared: Ratings | None = None,
) -> tuple[Ratings, Ratings]:
    """Hold out `per_user` random ratings of each user who has at least `min_ratings`.

    `min_ratings` defaults to twice `per_user`. Other users stay whole in the training part,
    and `test.notes` counts them. The pairs of `spared`, such as those that settings were chosen
    on, are never held out.
    """
    ratings = read_ratings(ratings)
    needed = 2 * per_user if min_ratings is None else min_ratings
    if per_user < 1 or per_user % 1 or needed <= per_user:
        raise RankCFError("per_user must be a whole number from 1, and below min_ratings.")
    counts = ratings.by_user.lengths
    tested = counts >= needed
    if not tested.any():
        raise RankCFError(
            f"Holding out {per_user} ratings needs users with {needed} or more, but the most "
            f"that anyone has is {counts.max()}. Hold out fewer for each user."
        )
    keys, may_go = ratings.pair_hashes(seed), np.repeat(tested, counts)
    if spared is not None:
        may_go &= ~spared.holds(*ratings.to_frame().select("user", "item"))
        keys[~may_go] = 2**64 - 1
    in_test = (place_within_user(ratings, keys) < per_user) & may_go
    note = f"{(~tested).sum():,} user(s) with fewer than {needed} ratings are not tested."
    return _parts(ratings, ~in_test, in_test, "" if tested.all() else note)


def kfold(
    ratings: Ratings, folds: int = 5, fold: int = 0, seed: int = 0
) -> tuple[Ratings, Ratings]:
    """One of `folds` equal random parts of all ratings as the test part, the rest for training."""
    ratings = read_ratings(ratings)
    if not (0 <= fold < folds and 2 <= folds <= len(ratings)):
        raise RankCFError(f"Cannot take fold {fold} of {folds} from {len(ratings):,} ratings.")
    in_test = np.zeros(len(ratings), np.bool_)
    in_test[np.argsort(ratings.pair_hashes(seed))[fold::folds]] = True
    return _parts(ratings, ~in_test, in_test)


def given_n(
    ratings: Ratings, given: int = 10, seed: int = 0, min_test: int = 10
) -> tuple[Ratings, Ratings]:
    """Train on `given` random ratings of each user and test on the rest.

    Users who would have fewer than `min_test` left are dropped from both parts, as in the
    CoFiRank experiments, and `test.notes` counts them.
    """
    ratings = read_ratings(ratings)
    counts = ratings.by_user.lengths
    if given < 1 or min_test < 1 or counts.max() < given + min_test:
        raise RankCFError(f"No user can give {given} ratings and keep {min_test} for the test.")
    kept = counts >= given + min_test
    is_given = place_within_user(ratings, ratings.pair_hashes(seed)) < given
    of_kept = np.repeat(kept, counts)
    note = f"{(~kept).sum():,} user(s) with fewer than {given + min_test} ratings are left out."
    return _parts(ratings, of_kept & is_given, of_kept & ~is_given, "" if kept.all() else note)


def split_by_time(
    ratings: Ratings, test_share: float = 0.2, repeats: bool = False, earlier: int = 0
) -> tuple[Ratings, Ratings]:
    """Train on everything before one moment and test on the latest `test_share` of ratings.

    Users who first appear after that moment cannot be tested, and `test.notes` counts them. An
    event that repeats a pair from before the cut is tested only with `repeats`. With `earlier`,
    the cut and its test period lie that many such periods further back.
    """
    ratings = read_ratings(ratings)
    times = ratings.events.times if ratings.events else ratings.timestamps
    if times is None or times.min() == times.max():
        why = "has no usable timestamps" if times is None else "has one timestamp throughout"
        problem = f"Cannot split by time: {ratings.name} {why}."
        advice = ["For ordered rows, use protocol last."] * (ratings.sequence is not None)
        raise RankCFError(" ".join([problem, *advice, *ratings.notes]))
    if not 0 < test_share <= test_share * (earlier + 1) < 1:
        raise RankCFError(f"test_share must lie between 0 and 1, not {test_share}.")

    def latest(share: float) -> NDArray[np.bool_]:
        moment = np.partition(times, place := int(len(times) * (1 - share)))[place]
        return times >= moment if moment > times.min() else times > moment

    is_late = latest(test_share * (earlier + 1))
    is_tested = is_late & ~latest(test_share * earlier) if earlier else is_late
    if not is_tested.any():
        raise RankCFError("Cannot split by time: two cuts fall on one moment. Ask for fewer.")
    train, late = ratings.select_events(~is_late), ratings.select_events(is_tested)
    has_past = np.repeat(train.users.find(late.users.values) >= 0, late.by_user.lengths)
    in_test = has_past & (repeats | ~train.holds(*late.to_frame().select("user", "item")))
    if not in_test.any():
        raise RankCFError(
            f"Cannot split by time: no user has {ratings.feedback} on both sides of the cut."
        )
    newcomers = (train.users.find(late.users.values) < 0).sum()
    notes = (f"{newcomers:,} user(s) with no {ratings.feedback[:-1]} before the cut are left out.",)
    return train, replace(late.select(in_test), notes=notes if newcomers else (), trained_on=train)


def leave_last_out(ratings: Ratings, repeats: bool, seed: int) -> tuple[Ratings, Ratings]:
    """Hold out the last event of each user who has two or more. The seed settles ties in time.

    A last event that repeats one of the user's earlier items is tested only with `repeats`.
    """
    order = ratings.timestamps if ratings.sequence is None else ratings.sequence
    if order is None or order.min() == order.max():
        raise RankCFError(
            f"{ratings.name} has no times that say which event is last. If each user's rows are "
            "in order of time, give --ordered (in Python: ordered=True)."
        )
    is_last = last_events(ratings.by_user, ratings.events, order, ratings.pair_hashes(seed))
    if not is_last.any():
        raise RankCFError(f"Nothing can be tested: no user of {ratings.name} has two events.")
    train, last = ratings.select_events(~is_last), ratings.select_events(is_last)
    in_test = repeats | ~train.holds(*last.to_frame().select("user", "item"))
    train, untested = replace(train, is_cut_by_user=True), ratings.n_users - in_test.sum()
    notes = (f"{untested:,} user(s) with one event, or whose last is a repeat, are not tested.",)
    return train, replace(last.select(in_test), notes=notes if untested else (), trained_on=train)


def last_events(pairs: Rows, log: Events | None, order: Any, keys: NDArray) -> NDArray:
    """Marks each user's last event, unless it is their only one. `keys` settle ties in `order`."""
    ends = log.starts if log else np.arange(len(keys) + 1)
    keys = np.where(order is None or order == pairs.maxima(order), keys | np.uint64(1), 0)
    has_more = np.repeat(np.diff(ends[pairs.starts]) > 1, pairs.lengths)
    is_last = np.zeros(ends[-1], np.bool_)
    is_last[ends[1:][(keys == pairs.maxima(keys)) & has_more] - 1] = True
    return is_last


def _parts(
    ratings: Ratings, in_train: NDArray[np.bool_], in_test: NDArray[np.bool_], note: str = ""
) -> tuple[Ratings, Ratings]:
    train, test = replace(ratings.select(in_train), is_shuffled=True), ratings.select(in_test)
    return train, replace(test, notes=(note,) if note else (), trained_on=train)


def own_split(
    train: Ratings, test: Ratings, repeats: bool = False, newcomers: bool = True
) -> tuple[Ratings, Ratings]:
    """The caller's two parts. The past stays as it was, so a pair that recurs is not tested,
    unless `repeats` are wanted. Users with no past score 0 if `newcomers`, except in a k-core.

    Only a test file that is wholly a copy of some training ratings is taken out of training.
    """
    train.users.refuse_respelt(test.users.values, "user", test.name)
    train.items.refuse_respelt(test.items.values, "item", test.name)
    if (train.users.find(test.users.values) < 0).all():
        raise RankCFError(f"No user of {test.name} is in {train.name}.")
    ends = (*train.scale, *test.scale)
    test = replace(test, source_scale=test.source_scale or (min(ends), max(ends)))
    recurs, copies = train.holds(*test.to_frame().select("user", "item")), 0
    recurs &= not repeats
    if recurs.all():
        is_copy = test.holds(*train.to_frame().select("user", "item"))
        same = np.array_equal(train.by_user.values[is_copy], test.by_user.values)
        if train.events or is_copy.all() or not same:
            raise RankCFError(f"Every pair of {test.name} is also in {train.name}.")
        train, copies, recurs = train.select(~is_copy), len(test), ~recurs
    test = replace(test.select(~recurs), notes=test.notes)
    if train.timestamps is not None and test.timestamps is not None:
        overlaps = bool(np.median(test.timestamps) < np.quantile(train.timestamps, 0.8))
        follows = overlaps and _follows(train, test)
        is_shuffled = train.is_shuffled or (overlaps and not follows)
        train = replace(train, is_shuffled=is_shuffled, is_cut_by_user=follows)
    is_new = train.users.find(test.users.values) < 0
    if not (newcomers := newcomers and not any("-core" in one for one in train.filters)):
        test = replace(test.select(~is_new[test.by_user.row_of_entry()]), notes=test.notes)
    fate = "get no list and score 0" if newcomers else "and are left out"
    counts = {
        "test pair(s) are in the training data already, and are not tested.": recurs.sum(),
        "test rating(s), all copies of training ratings, are not trained on.": copies,
        f"test user(s) have no training {train.feedback}, {fate}.": is_new.sum(),
    }
    notes = tuple(f"{count:,} {what}" for what, count in counts.items() if count)
    return train, replace(test, notes=test.notes + notes, trained_on=train)


def _follows(train: Ratings, test: Ratings) -> bool:
    """Whether nearly every test event is at or after the end of its own user's training events."""
    ends = np.maximum.reduceat(np.asarray(train.timestamps), train.by_user.starts[:-1])
    users = train.users.find(test.users.values)[test.by_user.row_of_entry()]
    return bool((test.timestamps >= ends[users])[users >= 0].mean() > 0.9)


def session_advice(ratings: Ratings) -> str:
    """Advice if nearly every user with several events has them all within 2% of the log's time."""
    if not ratings.events or (times := ratings.events.times) is None:
        return ""
    starts = ratings.events.starts[ratings.by_user.starts]
    spans = np.maximum.reduceat(times, starts[:-1]) - np.minimum.reduceat(times, starts[:-1])
    spans = spans[np.diff(starts) > 1]
    if len(spans) == 0 or np.quantile(spans, 0.95) >= 0.02 * np.ptp(times):
        return ""
    return (
        "The users look like sessions, which seldom return. To test what comes next within a "
        "session, use --protocol last."
    )


def sample_users(ratings: Ratings, n_users: int, seed: int = 0) -> Ratings:
    """All the ratings of at most `n_users` random users."""
    chosen = np.argsort(np.argsort(mix(seed, ratings.users.hashes))) < n_users
    return replace(ratings.select(np.repeat(chosen, ratings.by_user.lengths)), notes=ratings.notes)


def densest_part(ratings: Ratings, n_users: int, n_items: int) -> Ratings:
    """For methods too slow for all the data: its most rated items, and a sample of their raters.

    Users with at least 10 of those ratings are drawn first, so that a sample can be split.
    """
    if min(n_users, n_items) < 1:
        raise RankCFError("A part needs at least one user and one item.")
    most_rated = np.lexsort((ratings.items.hashes, -np.bincount(ratings.by_user.columns)))
    part = ratings.select(np.isin(ratings.by_user.columns, most_rated[:n_items]))
    first = np.lexsort((part.users.hashes, part.by_user.lengths < 10))[:n_users]
    return part.select(np.isin(part.by_user.row_of_entry(), first))


def place_within_user(ratings: Ratings, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Each rating's place, from 0, when its user's ratings are sorted by these hashes."""
    rows = ratings.by_user
    user_then_key = rows.row_of_entry().astype(np.uint64) << np.uint64(40) | keys >> np.uint64(24)
    place = np.empty(len(keys), np.int64)
    place[np.argsort(user_then_key, kind="stable")] = rows.places()
    return place
