"""What a method sees: positions in place of ids, and ratings on a known scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.top_k import tie_ranks
from rankcf.data.events import Events, masked
from rankcf.data.ids import Ids, mix
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Positions, Rows, entries_of

NEW_USER = -1
NO_ID = np.uint64(0)
CLOCK_TICKS = 16_384


class Scale(NamedTuple):
    """rating = offset + slope * value, where a value is what the method works with."""

    offset: float = 0.0
    slope: float = 1.0

    @classmethod
    def one_to_five(cls, low: float, high: float) -> "Scale":
        """Puts the lowest rating at 1 and the highest at 5; equal ratings all become 3."""
        if low == high:
            return cls(low - 3.0, 1.0)
        slope = (high - low) / 4
        return cls(low - slope, slope)

    def to_values(self, ratings: Floats) -> Floats:
        if self == Scale():
            return ratings.copy()
        # Rounding makes a multiple of the same ratings give exactly the same values.
        return np.round((ratings - self.offset) / self.slope, 10)

    def to_ratings(self, values: Floats) -> Floats:
        return self.offset + self.slope * values


class Profiles(NamedTuple):
    """The users to score. A new user has ratings but no place in the training data."""

    ratings: Rows  # items ascending
    users: Positions  # position in the training data, or NEW_USER
    keys: NDArray[np.uint64]  # hash of the id, for anything random
    history: "Training | None" = None  # of a lone new user: their events and times too

    def span(self, first: int, stop: int) -> "Profiles":
        users, keys = self.users[first:stop], self.keys[first:stop]
        return Profiles(self.ratings.span(first, stop), users, keys, self.history)

    def take(self, rows: NDArray[np.integer]) -> "Profiles":
        return Profiles(self.ratings.take(rows), self.users[rows], self.keys[rows], self.history)


@dataclass(frozen=True, eq=False)
class Training:
    """The training ratings.

    The last item, `cold_item`, has no ratings. It stands for any item that `rank` is asked about
    and the model has never seen, so a method must give it a finite score.
    """

    by_user: Rows
    user_keys: NDArray[np.uint64]
    item_keys: NDArray[np.uint64]
    times: NDArray[np.int64] | None = None  # beside `by_user.values`, if the future is wanted
    events: Events | None = None
    order: NDArray[np.int64] | None = None  # beside those too: larger is later for the same user

    @classmethod
    def of(cls, ratings: Ratings, scale: Scale, items: Ids | None = None) -> "Training":
        """On arrays of its own, so that no method can change what the next one is given.

        `items` may go on after the rated ones, as `Ratings.catalogue` does.
        """
        starts, columns, values = ratings.by_user
        by_user = Rows(starts.copy(), columns.copy(), scale.to_values(values))
        keys = ratings.users.hashes.copy(), mix(np.append((items or ratings.items).hashes, NO_ID))
        times, order = ratings.timestamps, ratings.sequence
        times = None if times is None or times.min() == times.max() else times
        order = None if ratings.is_shuffled else times if order is None else order
        has_present = not (ratings.is_shuffled or ratings.is_cut_by_user)
        return cls(by_user, *keys, times if has_present else None, ratings.events, order)

    @property
    def n_users(self) -> int:
        return len(self.user_keys)

    @property
    def n_items(self) -> int:
        return len(self.item_keys)

    @property
    def cold_item(self) -> int:
        return self.n_items - 1

    @cached_property
    def by_item(self) -> Rows:
        """The inverted index: each item's raters, ascending, and their ratings."""
        columns = self.matrix().tocsc()
        starts, raters = columns.indptr.astype(np.int64), columns.indices
        return Rows(starts, raters.astype(np.int32, copy=False), columns.data)

    @cached_property
    def item_counts(self) -> NDArray[np.int64]:
        return np.bincount(self.by_user.columns, minlength=self.n_items)

    @cached_property
    def by_popularity(self) -> Positions:
        """The real items, most rated first; ties fall by hash."""
        return np.lexsort((self.item_keys[:-1], -self.item_counts[:-1])).astype(np.int32)

    @cached_property
    def user_ranks(self) -> NDArray[np.int32]:
        """An order of the users that owes nothing to their ids, to settle ties."""
        return tie_ranks(self.user_keys)

    @cached_property
    def user_means(self) -> Floats:
        return self.by_user.means()

    @cached_property
    def mean(self) -> float:
        return float(self.by_user.values.mean())

    @cached_property
    def mean_overlap(self) -> float:
        """How many items two users share on average."""
        return float(np.square(self.item_counts, dtype=float).sum()) / self.n_users**2

    def co_ratings(self, rated: Rows) -> float:
        """How many (item, other rater) pairs a comparison of these users with everyone visits."""
        return float(self.item_counts[rated.columns].sum())

    @property
    def event_starts(self) -> NDArray[np.int64]:
        """Where each pair's events start. A rating is one event."""
        return self.events.starts if self.events else np.arange(len(self.by_user.values) + 1)

    @property
    def event_times(self) -> Any:
        return self.events.times if self.events and self.times is not None else self.times

    @cached_property
    def ticks(self) -> NDArray[np.int64]:
        """The events' times in order, or an even sample of them that ends with the last."""
        times = np.sort(self.event_times)
        return times[:: -(len(times) // CLOCK_TICKS + 1)][::-1].copy()

    def ages(self, times: Any) -> Floats:
        """For each time, the share of all events that came later. With no times it is 0.

        On this clock one wrong date is only one event, however far off it is.
        """
        if times is None or self.times is None:
            return np.zeros(1)
        return 1 - np.searchsorted(self.ticks, times, "right") / len(self.ticks)

    def keep(self, wanted: NDArray[np.bool_]) -> "Training":
        """Only the marked events, with positions unchanged. Rows may be empty."""
        events, pairs = self.events.keep(wanted) if self.events else (None, wanted)
        times, order = masked(pairs, self.times, self.order)
        if events:  # a pair's latest event may be gone
            latest, sequence = events.latest()
            times = None if times is None else latest
            order = None if order is None else latest if sequence is None else sequence
        by_user = self.by_user.keep(pairs)
        if self.events and events and events.weights is not None:  # and so may its heaviest
            values = by_user.values * events.values / self.events.values[pairs]
            by_user = by_user._replace(values=values.astype(by_user.values.dtype))
        return Training(by_user, self.user_keys, self.item_keys, times, events, order)

    def of_users(self, users: NDArray[np.integer]) -> "Training":
        """Only these users, who take the positions from 0."""
        starts, pairs = entries_of(self.by_user.starts, users)
        by_user = Rows(starts, *masked(pairs, *self.by_user[1:]))
        (times, order), events = masked(pairs, self.times, self.order), None
        if self.events:
            starts, entries = entries_of(self.events.starts, pairs)
            events = Events(starts, *masked(entries, *self.events[1:]))
        return Training(by_user, self.user_keys[users], self.item_keys, times, events, order)

    def history(self, users: Profiles) -> "Training":
        """These users' ratings, events and times, whether they are known, unknown or new."""
        if users.history:
            return users.history
        known = self.of_users(users.users[users.users >= 0])
        return replace(known, by_user=users.ratings, user_keys=users.keys)

    def pair_keys(self, seed: int) -> NDArray[np.uint64]:
        """A seeded random number for each rating, which depends only on its two ids."""
        of_user = np.repeat(mix(seed + 1_000_003, self.user_keys), self.by_user.lengths)
        return mix(of_user, self.item_keys[self.by_user.columns])

    def with_values(self, values: Floats) -> "Training":
        return replace(self, by_user=self.by_user._replace(values=values))

    def most_rated(self, size: int) -> tuple[Positions, Positions]:
        """That many of the most rated items, ascending, and each item's place among them or -1."""
        items, places = np.sort(self.by_popularity[:size]), np.full(self.n_items, -1, np.int32)
        places[items] = np.arange(len(items))
        return items, places

    def item_means(self, damping: float) -> Floats:
        """Each item's mean after adding `damping` ratings at the overall mean."""
        rows = self.by_user
        excess = np.bincount(rows.columns, rows.values - self.mean, self.n_items)
        return self.mean + excess / np.maximum(self.item_counts + damping, 1e-12)

    def matrix(self, rows: Rows | None = None, values: NDArray[Any] | None = None) -> Any:
        """A SciPy users-by-items matrix of `rows` (all ratings), holding `values` if given."""
        rows = self.by_user if rows is None else rows
        values = rows.values if values is None else values
        starts = rows.starts.astype(np.int32) if len(values) < 2**31 else rows.starts
        return sparse.csr_array((values, rows.columns, starts), (rows.n_rows, self.n_items))

    def profiles(self, users: NDArray[np.integer] | None = None) -> Profiles:
        """The profiles of these training users, or of all."""
        everyone = Profiles(self.by_user, np.arange(self.n_users, dtype=np.int32), self.user_keys)
        return everyone if users is None else everyone.take(users)

    def validation_split(self, share: float, seed: int) -> tuple["Training", Rows]:
        """A random `share` of the ratings set aside, positions unchanged. Rows may be empty."""
        aside = self.pair_keys(seed) / 2.0**64 < share
        rest = Training(self.by_user.keep(~aside), self.user_keys, self.item_keys)
        return rest, self.by_user.keep(aside)
