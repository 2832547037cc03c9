"""Which items may stand in each user's list. Filters act before the cut, so lists stay full."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankcf.data.ids import Ids, columns_of, id_text
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ids
from rankcf.data.rows import Positions, Rows
from rankcf.errors import UnknownIdError, warn
from rankcf.methods.lists.requests import as_asked

NamedItems = Positions | Rows  # items for everyone, or for each user asked about


class Filters(NamedTuple):
    only: NamedItems | None = None
    exclude: NamedItems | None = None
    repeats: bool = False

    @classmethod
    def of(cls, users: pl.Series, items: Ids, only: Any, exclude: Any, repeats: bool) -> "Filters":
        only = None if only is None else _positions(only, users, items, "only")
        exclude = None if exclude is None else _positions(exclude, users, items, "exclude")
        return cls(only, exclude, bool(repeats))

    def span(self, first: int, stop: int) -> "Filters":
        """The filters of a block of the users asked about."""
        only, exclude = (one.span(first, stop) if type(one) is Rows else one for one in self[:2])
        return Filters(only, exclude, self.repeats)

    def allowed(self, seen: Rows, n_items: int) -> NDArray[np.bool_]:
        """Users by all items."""
        allowed = self.allowed_items(seen, n_items)
        allowed = allowed if len(allowed) == seen.n_rows else np.repeat(allowed, seen.n_rows, 0)
        if not self.repeats:
            allowed[seen.row_of_entry(), seen.columns] = False
        return allowed

    def allowed_items(self, seen: Rows, n_items: int) -> NDArray[np.bool_]:
        """The same with seen items left in, and with just one row if it holds for everyone."""
        n_rows = seen.n_rows if Rows in (type(self.only), type(self.exclude)) else 1
        allowed = np.full((n_rows, n_items), self.only is None)
        for named, mark in ((self.only, True), (self.exclude, False)):
            if isinstance(named, Rows):
                allowed[named.row_of_entry(), named.columns] = mark
            elif named is not None:
                allowed[:, named] = mark
        allowed[:, -1] = False  # the cold item
        return allowed


def _positions(given: Any, users: pl.Series, items: Ids, name: str) -> NamedItems:
    frame = _frame(given, items, name)
    items.refuse_respelt(frame["item"], "item", f"`{name}`")
    found = items.find(frame["item"])
    if (found < 0).any():
        unknown = frame["item"].filter(found < 0)
        count, first = unknown.n_unique(), unknown[0]
        message = f"{count:,} item(s) of `{name}`, such as {first!r}, are not in the data."
        if name == "only" and (found < 0).all():
            raise UnknownIdError(message)
        warn(message)
    if "user" not in frame.columns:
        return found[found >= 0]
    Ids(users).refuse_respelt(frame["user"], "user", f"`{name}`")
    rows = Ids(users).find(frame["user"])
    if name == "only" and (left_out := len(users) - len(np.unique(rows[rows >= 0]))):
        warn(f"{left_out:,} user(s) have no item in `only`, and get no list.")
    known = np.flatnonzero((rows >= 0) & (found >= 0))
    order = known[np.argsort(rows[known], kind="stable")]
    return Rows.from_sorted(rows[order], found[order], np.ones(len(order)), len(users))


def _frame(given: Any, items: Ids, name: str) -> pl.DataFrame:
    """Column item, and column user if the items are each user's own."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and items.find([given])[0] < 0):
        return read_ids(given)
    if isinstance(given, Ratings):
        return given.to_frame().select("user", "item")
    if isinstance(given, Mapping):
        pairs = [
            (id_text(user), str(one)) for user, own in given.items() for one in as_asked(own, items)
        ]
        return pl.DataFrame(pairs, {"user": pl.String, "item": pl.String}, orient="row")
    if hasattr(given, "columns"):
        return columns_of(given, ("user", "item")["user" not in given.columns :], f"`{name}`")
    return as_asked(given, items).to_frame("item")
