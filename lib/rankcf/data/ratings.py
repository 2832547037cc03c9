"""Who rated what, and how highly."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from rankcf.data.ids import Ids, id_text, mix
from rankcf.data.readers.options import Options
from rankcf.data.readers.table import ROLES, Table, naming, read_frame, times_of, titles_of
from rankcf.data.rows import Floats, Positions, Rows, offsets
from rankcf.errors import RankCFError, TooLargeError, warn

MAX_IDS = 2**24  # `top_k` packs a user or an item into 24 bits


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """One rating for each (user, item) pair, on any numeric scale, in the caller's ids.

    Get one from `read_ratings` or `Ratings.from_frame`. Ratings are held sorted by user and
    item, so the order of the input rows affects nothing. Every user and item has a rating.
    The arrays cannot be written to.
    """

    users: Ids
    items: Ids
    by_user: Rows
    timestamps: NDArray[np.int64] | None = None  # beside `by_user.values`; larger is later
    titles: dict[str, str] = field(default_factory=dict)  # by the item id's text
    name: str = "ratings"
    notes: tuple[str, ...] = ()  # what reading or splitting left out or replaced
    source_scale: tuple[float, float] | None = None  # of the ratings that these are a part of
    training_items: int | None = None  # of a test part: the size of the training catalogue

    def __post_init__(self) -> None:
        """Kernels do not check their indices, so they are checked here and then frozen."""
        if (most := max(self.n_users, self.n_items)) > MAX_IDS:
            raise TooLargeError(f"{most:,} users or items are more than the limit of {MAX_IDS:,}.")
        starts, items, values = self.by_user
        beside: list[Any] = [values] if self.timestamps is None else [values, self.timestamps]
        for array in beside:
            if array.shape != items.shape:
                raise RankCFError(f"There are {len(items):,} pairs, but values of {array.shape}.")
        if not np.isfinite(values).all():
            raise RankCFError("Every rating must be a finite number.")
        rows_fit = len(starts) == self.n_users + 1 and (starts[0], starts[-1]) == (0, len(items))
        items_fit = len(items) and items.min() >= 0 and items.max() < self.n_items
        if not (rows_fit and items_fit and (np.diff(starts) > 0).all()):
            raise RankCFError("The rows of ratings do not fit the users and items.")
        for array in (*self.by_user, *beside):
            np.asarray(array).setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()  # a copy's arrays are writable again

    @classmethod
    def from_frame(cls, frame: Any, **options: Any) -> "Ratings":
        """Ratings from a pandas or polars frame, with the options of `read_ratings`."""
        reading = Options.of(**options)
        if isinstance(frame, Ratings):
            return frame
        if sparse.issparse(frame):
            entries = frame.tocoo()  # keeps stored zeros, and does not add up repeated pairs
            frame = pl.DataFrame({"user": entries.row, "item": entries.col, "rating": entries.data})
        with naming("The frame"):
            ratings = cls.from_table(read_frame(frame, ROLES, reading), reading)
        for note in ratings.notes:
            warn(f"The frame: {note}")
        return ratings

    @classmethod
    def from_sparse(cls, matrix: Any) -> "Ratings":
        """Ratings from a SciPy users-by-items matrix; ids are positions, and a stored 0 counts."""
        return cls.from_frame(matrix)

    @classmethod
    def from_table(cls, table: Table, options: Options) -> "Ratings":
        """Ratings from what a reader found."""
        frame, notes = table
        times = unusable = None
        try:
            times = times_of(frame, options)
        except RankCFError as error:
            unusable = error
            notes += (f"The timestamps are not used: {error}",)
        ratings = cls.from_columns(frame["user"], frame["item"], frame["rating"], times)
        if unusable and len(ratings) < len(frame):
            raise RankCFError(
                f"some pairs are rated twice, and which is later is unclear: {unusable}"
            )
        return replace(ratings, titles=titles_of(frame), notes=notes + ratings.notes)

    @classmethod
    def from_columns(
        cls,
        user: pl.Series,
        item: pl.Series,
        rating: pl.Series,
        timestamp: pl.Series | None = None,
    ) -> "Ratings":
        """Ratings from complete columns. Of a pair rated twice, the later rating wins."""
        if len(rating) == 0:
            raise RankCFError("there are no ratings.")
        users, user_of = Ids.encode(user)
        items, item_of = Ids.encode(item)
        times = None if timestamp is None else timestamp.to_numpy()
        kept = _latest_of_each_pair(user_of, item_of, times)
        values = rating.to_numpy()[kept].astype(np.float64, copy=False)
        values += 0.0  # -0.0 becomes 0.0
        by_user = Rows.from_sorted(user_of[kept], item_of[kept], values, len(users))
        replaced = len(rating) - len(kept)
        rule = " in the file" if times is None else ", by its timestamp"
        note = f"{replaced:,} repeated rating(s) of a pair replaced by the later one{rule}."
        return cls(
            users,
            items,
            by_user,
            None if times is None else times[kept].astype(np.int64, copy=False),
            notes=(note,) if replaced else (),
        )

    def __len__(self) -> int:
        return len(self.by_user.values)

    def __repr__(self) -> str:
        low, high = self.scale
        return (
            f"<{self.name}: {len(self):,} ratings from {low:g} to {high:g}, "
            f"{self.n_users:,} users, {self.n_items:,} items>"
        )

    @property
    def n_users(self) -> int:
        return len(self.users)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The lowest and the highest rating."""
        return float(self.by_user.values.min()), float(self.by_user.values.max())

    def title(self, item: Any) -> str:
        """The item's title, or its id where it has none."""
        return self.titles.get(id_text(item), id_text(item))

    def holds(self, users: pl.Series, items: pl.Series) -> NDArray[np.bool_]:
        """Whether each (user, item) pair is among these."""
        user, item = self.users.find(users).astype(np.int64), self.items.find(items)
        pairs = self.by_user.row_of_entry().astype(np.int64) * self.n_items + self.by_user.columns
        wanted = user * self.n_items + item
        nearest = pairs[np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)]
        return (nearest == wanted) & (user >= 0) & (item >= 0)

    def to_frame(self) -> pl.DataFrame:
        """Columns user, item, rating and, where there is one, timestamp."""
        columns: dict[str, Any] = {
            "user": self.users.take(self.by_user.row_of_entry()),
            "item": self.items.take(self.by_user.columns),
            "rating": self.by_user.values,
        }
        if self.timestamps is not None:
            columns["timestamp"] = self.timestamps
        return pl.DataFrame(columns)

    def info(self) -> dict[str, int | float]:
        """Counts and the scale, as `rankcf info` prints them."""
        return {
            "users": self.n_users,
            "items": self.n_items,
            "ratings": len(self),
            "min_rating": self.scale[0],
            "max_rating": self.scale[1],
            "mean_rating": float(self.by_user.values.mean()),
            "ratings_per_user": len(self) / self.n_users,
            "ratings_per_item": len(self) / self.n_items,
            "sparsity": 1 - len(self) / (self.n_users * self.n_items),
        }

    def pair_hashes(self, seed: int) -> NDArray[np.uint64]:
        """A seeded random key for each rating that depends only on its user and item ids."""
        if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**63):
            raise RankCFError(f"A seed must be a whole number from 0 to 2^63 - 1, not {seed!r}.")
        of_user = np.repeat(mix(seed, self.users.hashes), self.by_user.lengths)
        return mix(of_user, self.items.hashes[self.by_user.columns])

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the (user, item, rating) content, whatever file it came from."""
        digest = sha256()
        for array in (self.users.hashes, self.items.hashes, *self.by_user):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]

    def with_values(self, values: Floats) -> "Ratings":
        """The same pairs with other ratings, given in the order of `to_frame`."""
        by_user = self.by_user._replace(values=np.array(values, np.float64))
        return replace(self, by_user=by_user, source_scale=None)

    def select(self, wanted: NDArray[np.bool_]) -> "Ratings":
        """The ratings marked in a mask that is in the order of `to_frame`."""
        wanted = np.asarray(wanted)
        if wanted.dtype != np.bool_ or wanted.shape != (len(self),):
            raise RankCFError(f"Give one truth value for each of the {len(self):,} ratings.")
        rows = self.by_user.keep(wanted)
        if len(rows.values) == 0:
            raise RankCFError("No ratings are left.")
        users = np.flatnonzero(rows.lengths)
        has_rating = np.zeros(self.n_items, np.bool_)
        has_rating[rows.columns] = True
        renumbered: Positions = (np.cumsum(has_rating) - 1).astype(np.int32)
        return replace(
            self,
            users=Ids(self.users.take(users)),
            items=Ids(self.items.take(np.flatnonzero(has_rating))),
            by_user=Rows(offsets(rows.lengths[users]), renumbered[rows.columns], rows.values),
            timestamps=None if self.timestamps is None else self.timestamps[wanted],
            notes=(),
            source_scale=self.source_scale or self.scale,
        )


def _latest_of_each_pair(users: Positions, items: Positions, times: Any) -> NDArray[np.integer]:
    """Row numbers in pair order; of a repeated pair, the latest by time and then by row."""

    def by_pair(order: NDArray[np.integer]) -> NDArray[np.integer]:
        starts = np.arange(len(order) + 1, dtype=np.int32)
        for key in (items, users):  # transposing is a stable counting sort, lean and linear
            order = sparse.csr_array((order, key[order], starts)).tocsc().data
        return order

    order = by_pair(np.arange(len(users), dtype=np.int32))
    is_last = np.append((np.diff(users[order]) != 0) | (np.diff(items[order]) != 0), True)
    if is_last.all():
        return order
    return (order if times is None else by_pair(np.argsort(times, kind="stable")))[is_last]
