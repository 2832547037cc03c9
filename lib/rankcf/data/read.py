"""Reading ratings, pairs and ranked lists from wherever the caller has them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from rankcf import progress
from rankcf.data import datasets
from rankcf.data.ratings import Ratings
from rankcf.data.readers import locate, values
from rankcf.data.readers.netflix import is_netflix, read_netflix
from rankcf.data.readers.table import Options, Table, read_file, read_frame
from rankcf.data.readers.titles import titles_beside
from rankcf.errors import RankCFError, unknown_name

ROLES = ("user", "item", "rating", "timestamp", "title")
EACHMOVIE_COLUMNS = {"user": "1", "item": "2", "rating": "3", "timestamp": "5"}


def read_ratings(
    source: Any = "ml-small",
    *,
    decimal: str | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    download: bool = False,
    **columns: str | int,
) -> Ratings:
    """Ratings from a file, a folder, a data set's name, a frame or a SciPy sparse matrix.

    Columns are found by their usual names. Otherwise give `user`, `item`, `rating`, `timestamp`
    or `title`: a name, or a number counted from 1. `decimal`, `day_first` and `sheet` settle
    what a file leaves ambiguous. `download` fetches a MovieLens set that is not at hand.
    Whatever was skipped, replaced or assumed is in the result's `notes`.
    """
    for role in columns:
        if role not in ROLES:
            raise unknown_name("kind of column", role, ROLES)
    options = Options(
        {role: str(name) for role, name in columns.items()}, decimal, day_first, sheet
    )
    if isinstance(source, Ratings):
        return source
    if sparse.issparse(source):
        entries = source.tocoo()  # keeps stored zeros, and does not add up repeated pairs
        source = pl.DataFrame({"user": entries.row, "item": entries.col, "rating": entries.data})
    if not isinstance(source, str | os.PathLike):
        with _naming("The frame"):
            return _ratings(read_frame(source, ROLES, options), options)
    path, name = datasets.resolve(source, download)
    files = locate.rating_files(locate.opened(path))
    with _naming(name if len(files) > 1 else files[0].name):
        ratings = _read_files(files, options)
    notes = tuple(
        note for note in ratings.notes if name not in datasets.KNOWN or "header" not in note
    )
    return replace(
        ratings, name=name, notes=notes, titles=ratings.titles or titles_beside(files[0])
    )


def read_pairs(path: str | os.PathLike[str], options: Options | None = None) -> pl.DataFrame:
    """Columns user and item of a file; any others are ignored."""
    return _read_columns(path, ("user", "item"), options or Options())


def read_ranked(path: str | os.PathLike[str], options: Options | None = None) -> pl.DataFrame:
    """Columns user, item and score of a file, such as one that `rankcf rank` wrote.

    A column of ranks may stand in for the scores, and then 1 is best.
    """
    return _read_columns(path, ("user", "item", "score"), options or Options())


def _read_columns(path: Any, roles: tuple[str, ...], options: Options) -> pl.DataFrame:
    own = {role: name for role, name in options.columns.items() if role in roles}
    options = replace(options, columns=own)
    file = locate.rating_files(locate.opened(Path(path).expanduser()))[0]
    with _naming(file.name):
        frame, notes = read_file(file, roles, options)
        if frame.is_empty():
            raise RankCFError("it has no rows.")
    for note in notes:
        progress.say(f"{file.name}: {note}")
    if "place" in frame.columns:
        frame = frame.with_columns(-pl.col("score"))
    return frame.select(roles)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except RankCFError as error:
        raise type(error)(f"{name}: {error}") from None


def _read_files(files: list[locate.File], options: Options) -> Ratings:
    if len(files) > 1 or is_netflix(files[0]):
        return Ratings.from_columns(*read_netflix(files).get_columns())
    if files[0].name.lower() != "vote.txt" or options.columns:
        return _ratings(read_file(files[0], ROLES, options), options)
    options = replace(options, columns=EACHMOVIE_COLUMNS)
    ratings = _ratings(read_file(files[0], ROLES, options), options)
    fifths = 5 * ratings.by_user.values
    if ratings.scale[0] < 0 or ratings.scale[1] > 1 or not np.allclose(fifths, fifths.round()):
        return ratings
    note = "EachMovie's scores of 0 to 1 were read as 1 to 6, as the literature does."
    return replace(ratings.with_values(fifths.round() + 1), notes=(*ratings.notes, note))


def _ratings(table: Table, options: Options) -> Ratings:
    frame, notes = table
    times = unusable = None
    try:
        times = _times(frame, options)
    except RankCFError as error:
        unusable = error
        notes += (f"The timestamps are not used: {error}",)
    ratings = Ratings.from_columns(frame["user"], frame["item"], frame["rating"], times)
    if unusable and len(ratings) < len(frame):
        raise RankCFError(f"some pairs are rated twice, and which is later is unclear: {unusable}")
    titles: dict[str, str] = {}
    if "title" in frame.columns:
        named = frame.select("item", "title").cast(pl.String).filter(pl.col("title") != "")
        if named.n_unique() <= 1.2 * named["item"].n_unique():  # or they are reviews' headings
            titles = dict(named.group_by("item").agg(pl.col("title").min()).iter_rows())
    return replace(ratings, titles=titles, notes=notes + ratings.notes)


def _times(frame: pl.DataFrame, options: Options) -> pl.Series | None:
    if "rival" in frame.columns:
        raise RankCFError(
            "several columns could be the time of a rating. Name one with "
            "--column timestamp=NAME (in Python: timestamp='NAME')."
        )
    if "timestamp" not in frame.columns:
        return None
    lines = frame.to_series(0)
    times = values.parse_times(frame["timestamp"], lines, options.day_first)
    return values.with_time_of_day(times, frame["clock"], lines) if "clock" in frame else times
