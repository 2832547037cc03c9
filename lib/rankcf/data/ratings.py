"""Who rated what, and how highly."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from rankcf.data.events import Events, masked
from rankcf.data.ids import Ids, id_text, mix
from rankcf.data.readers import sources
from rankcf.data.readers.feedback import EventTypes, describe_types
from rankcf.data.readers.options import Options
from rankcf.data.readers.side_tables import descriptions_table, read_table
from rankcf.data.readers.table import Table, ratings_table, titles_of
from rankcf.data.readers.times import time_text, turns, with_sound_times
from rankcf.data.rows import Floats, Positions, Rows, offsets
from rankcf.errors import RankCFError, TooLargeError, naming, warn
from rankcf.forks import refuse_if_forked

MAX_IDS = 2**24  # `top_k` packs a user or an item into 24 bits
ROW_FIELDS = ("timestamp", "sequence", "count", "event_weight", "rating")


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """One rating for each (user, item) pair, on any numeric scale, in the caller's ids.

    Get one from `read_ratings` or `Ratings.from_frame`. Ratings are held sorted by user and
    item, so the order of the input rows affects nothing, unless they were read as `ordered`. Every
    user and item has a rating.
    The arrays cannot be written to. If the `feedback` is "events", each pair has its `counts` and
    its latest time, and its rating is 1, or the highest weight among its types of event.
    """

    users: Ids
    items: Ids
    by_user: Rows
    timestamps: NDArray[np.int64] | None = None  # beside `by_user.values`; larger is later
    titles: dict[str, str] = field(default_factory=dict)  # by the item id's text
    name: str = "ratings"
    notes: tuple[str, ...] = ()  # what reading or splitting left out or replaced
    source_scale: tuple[float, float] | None = None  # of the ratings that these are a part of
    trained_on: "Ratings | None" = None  # of a test part: its training part
    is_shuffled: bool = False  # a random part, whose test ratings do not lie in its future
    declared_scale: tuple[float, float] | None = None
    events: Events | None = None
    sequence: NDArray[np.int64] | None = None  # beside the timestamps: turns, if read as `ordered`
    descriptions: dict[str, str] = field(default_factory=dict)  # the words of an `items` table
    is_cut_by_user: bool = False  # a part whose test follows each user's own end, not one moment
    event_types: EventTypes = field(default_factory=dict)  # of the log that this was read from
    filters: tuple[str, ...] = ()  # what `liked` and `core` kept, in words

    def __post_init__(self) -> None:
        """Kernels do not check their indices, so they are checked here and then frozen."""
        if (most := max(self.n_users, self.n_items)) > MAX_IDS:
            raise TooLargeError(f"{most:,} users or items are more than the limit of {MAX_IDS:,}.")
        starts, items, values = self.by_user
        beside: Any = [one for one in (values, self.timestamps, self.sequence) if one is not None]
        for array in beside:
            if array.shape != items.shape:
                raise RankCFError(f"There are {len(items):,} pairs, but values of {array.shape}.")
        if not np.isfinite(values).all():
            raise RankCFError("Every rating must be a finite number.")
        rows_fit = len(starts) == self.n_users + 1 and (starts[0], starts[-1]) == (0, len(items))
        items_fit = len(items) and items.min() >= 0 and items.max() < self.n_items
        if not (rows_fit and items_fit and (np.diff(starts) > 0).all()):
            raise RankCFError("The rows of ratings do not fit the users and items.")
        for array in (*self.by_user, *beside, *(self.events or ())):
            np.asarray(array).setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()  # a copy's arrays are writable again

    @classmethod
    def from_frame(cls, frame: Any, **options: Any) -> "Ratings":
        """Ratings from a pandas or polars frame, with the options of `read_ratings`."""
        refuse_if_forked()
        reading = Options().given(**options)
        if isinstance(frame, Ratings):
            if reading.ordered and frame.sequence is None:
                raise RankCFError("Ratings keep no order of rows. Read them with `ordered`.")
            return frame.with_options(reading)
        if sparse.issparse(frame):
            frame = sources.matrix_rows(frame, reading, first=0)
        with naming("The frame"):
            sheet = sources.from_frame(frame, bool(reading.grid))
            ratings = cls.from_table(ratings_table(sheet, reading), reading)
        for note in ratings.notes:
            warn(f"The frame: {note}")
        return ratings.with_options(reading)

    @classmethod
    def from_sparse(cls, matrix: Any, **options: Any) -> "Ratings":
        """Ratings from a SciPy users-by-items matrix; ids are positions, and a stored 0 counts."""
        return cls.from_frame(matrix, **options)

    @classmethod
    def from_table(cls, table: Table, options: Options) -> "Ratings":
        """From a reader's checked columns. Of a pair rated twice, the later rating wins."""
        frame, notes = with_sound_times(table.frame)
        frame = frame.with_columns(sequence=turns(frame)) if options.ordered else frame
        users, items, pairs, rows = _sorted_by_pair(frame)
        notes = table.notes + notes + users.notes("users") + items.notes("items")
        is_last, events = np.append(pairs[1:] != pairs[:-1], True), None
        values: Any
        times, sequence, counts, weights, values = (
            rows[name].to_numpy() if name in rows else None for name in ROW_FIELDS
        )
        times = None if times is None else times.astype(np.int64, copy=False)
        if counts is not None:
            starts = np.append(0, np.flatnonzero(is_last) + 1)
            events = Events(starts, counts, times, sequence, weights)
        if replaced := len(pairs) - int(is_last.sum()):
            pairs, times, sequence, values = masked(is_last, pairs, times, sequence, values)
        if replaced and not events:
            rule = "later one in the file" if times is None else "later one, by its timestamp"
            notes += (f"{replaced:,} repeated rating(s) of a pair replaced by the {rule}.",)
        shift = len(items).bit_length()
        starts = np.searchsorted(pairs, np.arange(len(users) + 1) << shift)
        pairs &= (1 << shift) - 1
        values = events.values if events else np.add(values, 0.0, dtype=float)  # -0.0 becomes 0.0
        by_user = Rows(starts, pairs.astype(np.int32), values)
        about: Any = {"notes": notes, "declared_scale": table.scale, "sequence": sequence}
        about |= {"events": events, "event_types": table.event_types or {}}
        return cls(users, items, by_user, times, titles_of(frame), **about)

    def __len__(self) -> int:
        return len(self.by_user.values)

    def __repr__(self) -> str:
        low, high = self.scale
        kind = "pairs with events" if self.events else f"ratings from {low:g} to {high:g}"
        size = f"{self.n_users:,} users, {self.n_items:,} items"
        return f"<{self.name}: {len(self):,} {kind}, {size}>"

    @property
    def n_users(self) -> int:
        return len(self.users)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The lowest and the highest rating, unless a scale was declared."""
        values = self.by_user.values
        return self.declared_scale or (float(values.min()), float(values.max()))

    @property
    def feedback(self) -> str:
        return "events" if self.events else "ratings"

    @property
    def counts(self) -> Floats | None:
        """Of events: each pair's number or total quantity, in the order of `to_frame`."""
        return self.events.counts if self.events else None

    @cached_property
    def catalogue(self) -> Ids:
        """The `items`, and after them the new ones, which have a title or a description only."""
        described = pl.Series(sorted(self.titles.keys() | self.descriptions), dtype=pl.String)
        return self.items.extended(described)

    def title(self, item: Any) -> str:
        """The item's title, or its id where it has none."""
        return self.titles.get(id_text(item), id_text(item))

    def holds(self, users: pl.Series, items: pl.Series) -> NDArray[np.bool_]:
        """Whether each (user, item) pair is among these."""
        user, item = self.users.find(users), self.items.find(items)
        return self.by_user.holds(user, item)

    def to_frame(self) -> pl.DataFrame:
        """Columns user, item, rating and, where there are any, count and timestamp."""
        columns: dict[str, Any] = {
            "user": self.users.take(self.by_user.row_of_entry()),
            "item": self.items.take(self.by_user.columns),
            "rating": self.by_user.values,
        }
        columns |= {"count": self.counts, "timestamp": self.timestamps}
        return pl.DataFrame({name: one for name, one in columns.items() if one is not None})

    def to_log(self) -> pl.DataFrame:
        """`to_frame`, but with a row for every event, so that reading it back loses nothing.

        If the rows were read as `ordered`, they come in that order.
        """
        if not self.events:
            return self.to_frame()[self._log_order]
        pair = np.repeat(np.arange(len(self)), np.diff(self.events.starts))
        columns = {"count": self.events.amounts, "timestamp": self.events.times}
        columns["event_weight"] = self.events.weights
        own = {name: one for name, one in columns.items() if one is not None}
        return self.to_frame().select("user", "item")[pair].with_columns(**own)[self._log_order]

    @property
    def _log_order(self) -> Any:
        sequence = (self.events or self).sequence
        return slice(None) if sequence is None else np.argsort(sequence)

    def info(self) -> dict[str, Any]:
        """Counts, the scale, and the range of any times, as `rankcf info --json` prints them."""
        times = self.events.times if self.events else self.timestamps
        more: dict[str, Any] = {"events": len(self.events.amounts)} if self.events else {}
        more |= {"event_types": describe_types(self.event_types)} if self.event_types else {}
        more |= {"filters": ", ".join(self.filters)} if self.filters else {}
        if times is not None and (first := int(times.min())) < (last := int(times.max())):
            more |= {"first_time": time_text(first, last), "last_time": time_text(last, last)}
        return {
            "users": self.n_users,
            "items": self.n_items,
            "ratings": len(self),
            "min_rating": float(self.by_user.values.min()),
            "max_rating": float(self.by_user.values.max()),
            "mean_rating": float(self.by_user.values.mean()),
            "ratings_per_user": len(self) / self.n_users,
            "ratings_per_item": len(self) / self.n_items,
            "sparsity": 1 - len(self) / (self.n_users * self.n_items),
            "feedback": self.feedback,
        } | more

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

    def with_options(self, options: Options) -> "Ratings":
        """With those reading options applied that act once the rows have been read."""
        ratings = self if options.items is None else self._with_items(options)
        ratings = ratings if options.liked is None else ratings._liked(options.liked)
        ratings = ratings if options.core is None else ratings._core(options.core)
        return replace(ratings, name=options.name) if options.name else ratings

    def _liked(self, lowest: float) -> "Ratings":
        if self.events:
            warn(f"{self.name} holds events already, so `liked` changes nothing.")
            return self
        part = self._filtered(self.by_user.values >= lowest, f"ratings of {lowest:g} or more")
        log = Events(np.arange(len(part) + 1), np.ones(len(part)), part.timestamps, part.sequence)
        return replace(part.with_values(log.values), events=log)

    def _core(self, least: int) -> "Ratings":
        """Leaving out an item may take a user below the least, so it goes on until none is."""
        sides = self.by_user.row_of_entry(), self.by_user.columns
        kept, before = np.ones(len(self), np.bool_), -1
        while before != (before := kept.sum()):
            for side in sides:
                kept &= (np.bincount(side, kept) >= least)[side]
        return self._filtered(kept, f"{least}-core")

    def _filtered(self, kept: NDArray[np.bool_], rule: str) -> "Ratings":
        """An item that is left out loses its text too, or it would pass for a new item."""
        if not kept.any():
            raise RankCFError(f"Nothing of {self.name} is left with {rule}.")
        part = self.select(kept)
        gone = set(self.items.values.cast(str)) - set(part.items.values.cast(str))
        texts: Any = {
            name: {item: text for item, text in getattr(self, name).items() if item not in gone}
            for name in ("titles", "descriptions")
        }
        return replace(part, notes=self.notes, filters=(*self.filters, rule), **texts)

    def _with_items(self, options: Options) -> "Ratings":
        """With the titles and descriptions of the table that `options.items` names."""
        read = partial(descriptions_table, self.items)
        table = read_table(options.items, read, replace(options, sheet=None), least=1)
        self.items.refuse_respelt(table["item"], "item", "the table of items")
        new = table["item"].filter(self.items.find(table["item"]) < 0)
        if not self.titles and len(new) == len(table):
            raise RankCFError(
                "No item in the table of items has a rating, so their text cannot be tied to "
                "anyone's taste. List the rated items too, with their ids in the first column."
            )
        for first in new.sort()[:1]:
            warn(f"{len(new):,} of the {len(table):,} described items are new, such as {first!r}.")
        table = table.cast({"item": pl.String})
        titles = self.titles | dict(table.select("item", "title").drop_nulls().rows())
        return replace(self, titles=titles, descriptions=dict(table.select("item", "text").rows()))

    def with_values(self, values: Floats) -> "Ratings":
        """The same pairs with other ratings, given in the order of `to_frame`."""
        by_user = self.by_user._replace(values=np.array(values, np.float64))
        return replace(self, by_user=by_user, source_scale=None, declared_scale=None, events=None)

    def select_events(self, wanted: NDArray[np.bool_]) -> "Ratings":
        """The events marked in a mask that is by pair and then by time, as `events` is."""
        if not self.events:
            return self.select(wanted)
        events, has_events = self.events.keep(wanted)
        (times, sequence), part = events.latest(), self.select(has_events)
        by_user = part.by_user._replace(values=events.values)  # a later purchase must not show
        return replace(part, by_user=by_user, events=events, timestamps=times, sequence=sequence)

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
        (times, sequence), log = masked(wanted, self.timestamps, self.sequence), self.events
        return replace(
            self,
            users=Ids(self.users.take(users)),
            items=Ids(self.items.take(np.flatnonzero(has_rating))),
            by_user=Rows(offsets(rows.lengths[users]), renumbered[rows.columns], rows.values),
            timestamps=times,
            sequence=sequence,
            events=log.keep(np.repeat(wanted, np.diff(log.starts)))[0] if log else None,
            notes=(),
            source_scale=self.source_scale or self.scale,
        )


def _sorted_by_pair(frame: pl.DataFrame) -> tuple[Ids, Ids, NDArray[np.int64], pl.DataFrame]:
    """The ids, each row's pair as one number, and its values; by pair, then time, then row."""
    with ThreadPoolExecutor(2) as pool:
        (users, user_of), (items, item_of) = pool.map(Ids.encode, frame.select("user", "item"))
    pairs = np.left_shift(user_of, len(items).bit_length(), dtype=np.int64)
    bits = len(frame).bit_length()
    pairs |= item_of
    if len(users).bit_length() + len(items).bit_length() + bits < 64:
        pairs <<= bits  # sorting numbers that carry their row is several times quicker
        pairs |= np.arange(len(pairs), dtype=np.uint32)
        pairs.sort()
        order: NDArray[Any] = pairs.astype(np.uint32) & np.uint32((1 << bits) - 1)
        pairs >>= bits
    else:
        order = np.argsort(pairs, kind="stable")
        pairs = pairs[order]
    repeats = np.flatnonzero(pairs[1:] == pairs[:-1])
    if "timestamp" in frame.columns and len(repeats):
        tied = np.union1d(repeats, repeats + 1)
        times = frame["timestamp"].gather(order[tied]).to_numpy()
        order[tied] = order[tied][np.lexsort((times, pairs[tied]))]
    own = frame.select(f"^({'|'.join(ROW_FIELDS)})$")
    return users, items, pairs, own.rechunk()[order]
