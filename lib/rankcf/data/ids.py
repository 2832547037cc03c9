"""The caller's ids and their positions.

An id is what it looks like when written down: 7, "7" and " 7 " are one id, "007" is another.
"""

from collections.abc import Iterable
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankcf.errors import RankCFError
from rankcf.forks import refuse_if_forked


def normalize_ids(ids: pl.Series) -> pl.Series:
    """Whole numbers as Int64, anything else as text."""
    if ids.dtype.is_nested() or ids.dtype == pl.Object:
        raise RankCFError(f"Ids must be numbers or text, but column {ids.name!r} is {ids.dtype}.")
    if ids.dtype.is_numeric():
        ids = ids.fill_nan(None) if ids.dtype.is_float() else ids
        exact_below = {pl.Float32: 2**24, pl.Float64: 2**53}.get(type(ids.dtype))  # type: ignore[arg-type]
        if exact_below and (ids.abs() >= exact_below).any():
            raise RankCFError(
                f"The {ids.name} ids are floats that are too long to be exact, so some may have "
                "merged. Read them as text, as with dtype=str in pandas."
            )
        whole = ids.cast(pl.Int64, strict=False)
        if whole.null_count() == ids.null_count() and (whole == ids).all():
            return whole
    return ids.cast(pl.String).str.strip_chars()


def frame_column(frame: Any, label: Any) -> pl.Series:
    """One column of a pandas or polars frame. Text, categories and mixed types become text."""
    column = frame[label]
    if isinstance(column, pl.Series):
        return column
    if column.ndim > 1:
        raise RankCFError(f"Several columns are called {label!r}. Give each its own name.")
    if len(column) and isinstance(column.iloc[0], list | np.ndarray):
        return pl.Series([[str(one) for one in np.ravel(cell)] for cell in column])
    if column.dtype.kind == "M":
        return pl.Series(str(label), column.to_numpy("datetime64[us]"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(str(label), column.to_numpy())
    cells = [None if absent else cell for cell, absent in zip(column, column.isna(), strict=True)]
    if all(isinstance(cell, int | np.integer | None) for cell in cells):
        return pl.Series(str(label), cells, strict=False)
    texts = [cell if cell is None else id_text(cell) for cell in cells]
    return pl.Series(str(label), texts, pl.String)


def id_text(value: Any) -> str:
    """One id as it is written down."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def columns_of(frame: Any, names: tuple[str, ...], what: str) -> pl.DataFrame:
    """These columns of a caller's frame, with normalised ids and nothing missing."""
    refuse_if_forked()
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not set(names) <= set(getattr(frame, "columns", ())):
        raise RankCFError(f"{what} must be a frame with columns {', '.join(names)}.")
    columns = {}
    for name in names:
        column = frame_column(frame, name)
        if name in ("user", "item"):
            columns[name] = normalize_ids(column)
        else:
            columns[name] = column.cast(pl.Float64, strict=False).fill_nan(None)
        for row in columns[name].is_null().arg_true()[:1]:
            raise RankCFError(f"{what} have no {name} in row {row + 1}.")
    return pl.DataFrame(columns)


def hash_ids(ids: pl.Series) -> NDArray[np.uint64]:
    """A random-looking number for each id, the same on every machine and in any company."""
    digests = (blake2b(str(value).encode(), digest_size=8).digest() for value in ids.to_list())
    return np.frombuffer(b"".join(digests), dtype="<u8")  # which cannot be written to


def mix(*keys: Any) -> NDArray[np.uint64]:
    """Combine hashes and seeds, element by element, into one hash (SplitMix64's finaliser)."""
    state = np.zeros(1, np.uint64)
    for key in keys:
        state = (state ^ np.asarray(key).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def _bare(ids: pl.Series) -> pl.Series:
    """Without what typing and spreadsheets add or lose."""
    text = ids.cast(pl.String).str.normalize("NFKC").str.to_lowercase()
    return text.str.replace_all(r"^0+|\.0?$", "")


class Ids:
    """Distinct ids in a fixed order, so that position never depends on row order or type."""

    def __init__(self, values: pl.Series) -> None:
        self.values = values

    @classmethod
    def encode(cls, column: pl.Series) -> tuple["Ids", NDArray[np.int32]]:
        """The distinct ids of a column, and each row's position among them."""
        if column.dtype == pl.String:  # tidy each spelling once, not each row
            spellings = column.unique()
            codes = column.cast(pl.Enum(spellings)).to_physical().to_numpy()
            tidy = normalize_ids(spellings)
            ids = cls._in_order(tidy)
            return ids, ids.find(tidy)[codes]
        column = normalize_ids(column)
        if column.dtype == pl.Int64 and column.is_between(0, 4 * len(column)).all() and len(column):
            numbers = column.to_numpy()  # small whole numbers can index a table
            is_used = np.zeros(numbers.max() + 1, np.bool_)
            is_used[numbers] = True
            positions = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
            return cls(pl.Series("id", np.flatnonzero(is_used))), positions[numbers]
        ids = cls._in_order(column)
        return ids, ids.find(column)

    @classmethod
    def _in_order(cls, column: pl.Series) -> "Ids":
        """Shorter text first, which is numeric order for whole numbers of either type."""
        text = pl.col("id").cast(pl.String)
        return cls(column.unique().to_frame("id").sort(text.str.len_bytes(), text)["id"])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return hash_ids(self.values)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(value): position for position, value in enumerate(self.values.to_list())}

    def find(self, wanted: pl.Series | Iterable[Any]) -> NDArray[np.int32]:
        """The position of each wanted id, or -1."""
        refuse_if_forked()
        if not isinstance(wanted, pl.Series):
            return np.array([self._positions.get(id_text(one), -1) for one in wanted], np.int32)
        wanted, known = normalize_ids(wanted), self.values
        if wanted.dtype != known.dtype:
            wanted, known = wanted.cast(pl.String), known.cast(pl.String)
        positions = pl.Series(np.arange(len(known), dtype=np.int32))
        found = wanted.replace_strict(known, positions, default=-1, return_dtype=pl.Int32)
        return found.to_numpy(writable=True)

    def extended(self, texts: pl.Series) -> "Ids":
        """These ids, and then those of `texts` that are not among them."""
        new = texts.filter(self.find(texts) < 0).rename(self.values.name)
        typed = new.cast(self.values.dtype, strict=False)
        new = typed if typed.cast(pl.String).eq_missing(new).all() else new
        return Ids(pl.concat([self.values.cast(new.dtype), new])) if len(new) else self

    def notes(self, kind: str) -> tuple[str, ...]:
        """A note if some ids may be one id, typed in two ways."""
        bare = _bare(self.values if self.values.dtype == pl.String else self.values.clear())
        if not bare.is_duplicated().any():
            return ()
        first, second, *_ = self.values.filter(bare == bare.filter(bare.is_duplicated())[0])
        return (f"Some ids differ only slightly: {first!r} and {second!r} are read as two {kind}.",)

    def refuse_respelt(self, wanted: pl.Series, kind: str, where: str) -> None:
        """Refuse ids that are unknown mostly because zeros or capitals were added or lost."""
        distinct = normalize_ids(wanted).unique(maintain_order=True)
        unknown = distinct.filter(self.find(distinct) < 0)
        unlisted = self.values.filter(Ids(distinct).find(self.values) < 0)
        respelt = unknown.filter(_bare(unknown).is_in(_bare(unlisted).implode()))
        if len(respelt) > 1 and len(respelt) >= 0.2 * min(len(unknown), len(unlisted)):
            ours = unlisted.filter(_bare(unlisted) == _bare(respelt)[0])[0]
            raise RankCFError(
                f"{len(respelt):,} {kind} ids are written otherwise in {where}, such as "
                f"{str(respelt[0])!r} for {str(ours)!r}. Write them alike in both."
            )

    def take(self, positions: NDArray[np.integer]) -> pl.Series:
        """The ids at these positions."""
        refuse_if_forked()
        return self.values.gather(positions)
