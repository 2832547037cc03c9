"""The parts of a score, and the table that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rankcf.data.ratings import Ratings
from rankcf.data.rows import Positions
from rankcf.methods.training import Scale


@dataclass(frozen=True)
class Parts:
    """Contributions of one kind, as the method computed them."""

    kind: Literal["neighbor", "item", "baseline", "other"]
    which: Positions | Sequence[str]  # users for "neighbor", items for "item", otherwise labels
    contributions: ArrayLike
    ratings: ArrayLike | None = None  # the neighbour's of the item, or the user's of that item
    weights: ArrayLike | None = None
    reasons: Sequence[str] | None = None  # why each counts, in a few words


def explanation_frame(
    parts: list[Parts], ratings: Ratings, scale: Scale, score_scale: Scale
) -> pl.DataFrame:
    """One row a contribution, baselines first and then the largest, in the caller's units."""
    frames = []
    for part in parts:
        size = len(part.which)
        ids: list[str | None] = [None] * size
        titles: Sequence[str | None] = [str(label) for label in part.which]
        if part.kind in ("neighbor", "item"):
            known = ratings.users if part.kind == "neighbor" else ratings.catalogue
            ids = known.take(np.asarray(part.which, np.int32)).cast(pl.String).to_list()
            titles = [ratings.title(one) for one in ids] if part.kind == "item" else [None] * size
        blank = np.full(size, np.nan)
        given = blank if part.ratings is None else np.asarray(part.ratings, np.float64)
        columns = {
            "kind": pl.Series([part.kind] * size, dtype=pl.String),
            "id": pl.Series(ids, dtype=pl.String),
            "title": pl.Series(titles, dtype=pl.String),
            "rating": np.round(scale.to_ratings(given), 8),
            "weight": blank if part.weights is None else np.asarray(part.weights, np.float64),
            "contribution": score_scale.slope * np.asarray(part.contributions, np.float64),
        }
        if part.reasons is not None:
            columns["reason"] = pl.Series(part.reasons, dtype=pl.String)
        frames.append(pl.DataFrame(columns, nan_to_null=True))
    keys = (pl.col("kind") == "baseline", pl.col("contribution").abs())
    frame = pl.concat(frames, how="diagonal").sort(keys, descending=True, maintain_order=True)
    first_row = pl.int_range(pl.len()) == 0
    return frame.with_columns(pl.col("contribution") + first_row * score_scale.offset)
