"""From the ids and ratings that a caller asks about to positions and profiles."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from rankcf.data.ids import Ids, columns_of, id_text
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Positions
from rankcf.errors import RankCFError, UnknownIdError, unknown_name, warn
from rankcf.methods.training import Profiles, Training

Unknown = Literal["error", "popular"]


class UserRequest(NamedTuple):
    """The users asked about."""

    ids: pl.Series  # distinct
    profiles: Profiles
    marks_source: bool = False  # whether the output says who got popularity order


def pairs_frame(pairs: Any) -> pl.DataFrame:
    """The distinct (user, item) pairs of Ratings or of a pandas or polars frame."""
    if isinstance(pairs, Ratings):
        return pairs.to_frame().select("user", "item")
    return columns_of(pairs, ("user", "item"), "The pairs").unique()


def with_leaks_marked(ranked: pl.DataFrame, pairs: Any, train: Ratings) -> pl.DataFrame:
    """A model has seen the rating of a pair that it was fitted on, so a test of it is no test."""
    seen = train.holds(ranked["user"], ranked["item"])
    if train.events or not seen.any():
        return ranked
    warn(
        f"{seen.sum():,} of the {len(seen):,} pairs are in the training data. The model knows "
        "their ratings, so their order says nothing about its accuracy."
    )
    has_ratings = isinstance(pairs, Ratings) or "rating" in pairs.columns
    return ranked.with_columns(trained_on=seen) if has_ratings else ranked


def find_users(known: Ids, train: Training, users: Any, unknown: Unknown = "error") -> UserRequest:
    """The distinct ids asked about, and their profiles. An unknown user's profile is empty."""
    if unknown not in ("error", "popular"):
        raise unknown_name("choice for unknown users", unknown, ("error", "popular"))
    if users is None:
        return UserRequest(known.values, train.profiles(), unknown == "popular")
    asked = as_asked(users, known)
    positions = known.find(asked.to_list())
    if unknown == "error":
        advice = "Give their history as a new user's, or ask for popular items instead."
        refuse_unknown("user", asked.filter(positions < 0).to_list(), advice)
    rated = train.by_user.take(positions[positions >= 0])
    starts = rated.starts[np.append(0, np.cumsum(positions >= 0))]
    profiles = Profiles(rated._replace(starts=starts), positions, Ids(asked).hashes.copy())
    return UserRequest(asked, profiles, unknown == "popular")


def find_items(known: Ids, items: list[Any]) -> Positions:
    positions = known.find(items)
    missing = [items[at] for at in np.flatnonzero(positions < 0)]
    refuse_unknown("item", missing, "It is not in the training data.")
    return positions


def as_asked(ids: Any, known: Ids) -> pl.Series:
    """Distinct ids in the order given, of the model's own type where they all can be."""
    if hasattr(ids, "columns") or getattr(ids, "ndim", 1) > 1:
        raise RankCFError('Give ids as a list or one column, such as frame["user"], not a table.')
    ids = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else list(ids)
    if any(one is None or (isinstance(one, float | np.floating) and one != one) for one in ids):
        raise RankCFError("One of the ids asked about is missing.")
    texts = pl.Series(list(dict.fromkeys(map(id_text, ids))), dtype=pl.String)
    typed = texts.cast(known.values.dtype, strict=False)
    return typed if typed.cast(pl.String).eq_missing(texts).all() else texts


def refuse_unknown(kind: str, missing: list[Any], advice: str) -> None:
    if missing:
        more = f" and {len(missing) - 5:,} more" if len(missing) > 5 else ""
        named = ", ".join(repr(one) for one in missing[:5])
        raise UnknownIdError(f"The model has never seen {kind} {named}{more}. {advice}")
