"""What a method sees: positions in place of ids, and ratings on a known scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.top_k import tie_ranks
from rankcf.data.events import Events
from rankcf.data.ids import mix
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Positions, Rows, entries_of
from rankcf.data.splits import latest_share

NEW_USER = -1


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

    def span(self, first: int, stop: int) -> "Profiles":
        rows = slice(first, stop)
        return Profiles(self.ratings.span(first, stop), self.users[rows], self.keys[rows])

    def take(self, rows: NDArray[np.integer]) -> "Profiles":
        return Profiles(self.ratings.take(rows), self.users[rows], self.keys[rows])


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

    @classmethod
    def of(cls, ratings: Ratings, scale: Scale) -> "Training":
        """On arrays of its own, so that no method can change what the next one is given."""
        starts, items, values = ratings.by_user
        by_user = Rows(starts.copy(), items.copy(), scale.to_values(values))
        item_keys = mix(np.append(ratings.items.hashes, np.uint64(0)))
        times = None if ratings.is_shuffled else ratings.timestamps
        return cls(by_user, ratings.users.hashes.copy(), item_keys, times, ratings.events)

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

    @cached_property
    def now(self) -> int | None:
        """The latest time, if times are real."""
        if self.times is None or self.times.min() == self.times.max():
            return None
        return int(self.times.max())

    def decayed(self, half_life: float, users: Positions | None = None) -> Floats:
        """Each pair's number of events, each worth half as much for every `half_life` of age.

        A rating is one event. The pairs are these users', or everyone's.
        """
        pairs = slice(None) if users is None else entries_of(self.by_user.starts, users)[1]
        starts, times = None, self.times
        if self.events:
            starts, times = self.events.starts, self.events.times
            if not isinstance(pairs, slice):
                starts, pairs = entries_of(starts, pairs)
        if self.now is None or times is None:
            return self.by_user.values[pairs] ** 0 if starts is None else np.diff(starts) * 1.0
        worth = np.exp2((times[pairs] - self.now) / half_life)
        return worth if starts is None else np.add.reduceat(worth, starts[:-1])

    def time_split(self, share: float) -> tuple["Training", Rows, float]:
        """The past, the pairs of the latest `share` of events, and how long those took."""
        log, events = self.events, None
        times = log.times if log else self.times
        assert times is not None
        in_future = is_late = latest_share(times, share)
        in_past, latest = ~is_late, times[~is_late]
        if log:
            (events, in_past), (_, in_future) = log.keep(~is_late), log.keep(is_late)
            latest = latest[events.starts[1:] - 1]
        past = Training(self.by_user.keep(in_past), self.user_keys, self.item_keys, latest, events)
        return past, self.by_user.keep(in_future), float(times.max() - latest.max())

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
        of_user = np.repeat(mix(seed + 1_000_003, self.user_keys), self.by_user.lengths)
        aside = mix(of_user, self.item_keys[self.by_user.columns]) / 2.0**64 < share
        rest = Training(self.by_user.keep(~aside), self.user_keys, self.item_keys)
        return rest, self.by_user.keep(aside)
