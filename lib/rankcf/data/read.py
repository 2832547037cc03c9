"""Reading ratings, pairs and ranked lists from wherever the caller has them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rankcf.data import datasets
from rankcf.data.ratings import Ratings
from rankcf.data.readers import locate
from rankcf.data.readers.netflix import is_netflix, read_netflix
from rankcf.data.readers.options import Options
from rankcf.data.readers.table import ROLES, naming, read_file
from rankcf.data.readers.titles import titles_beside
from rankcf.errors import RankCFError, warn

EACHMOVIE_COLUMNS = {"user": "1", "item": "2", "rating": "3", "timestamp": "5"}


def read_ratings(source: Any = "ml-small", *, download: bool = False, **options: Any) -> Ratings:
    """Ratings from a file, a folder, a data set's name, a frame or a SciPy sparse matrix.

    Columns are found by their usual names. Otherwise give `user`, `item`, `rating`, `timestamp`
    or `title`: a name, or a number counted from 1. `decimal`, `day_first` and `sheet` settle
    what a file leaves ambiguous. `download` fetches a MovieLens set that is not at hand.
    Whatever was skipped, replaced or assumed is a `DataWarning`, and is in the result's `notes`.
    """
    if not isinstance(source, str | os.PathLike):
        return Ratings.from_frame(source, **options)
    path, name = datasets.resolve(source, download)
    files = locate.rating_files(locate.opened(path))
    with naming(name if len(files) > 1 else files[0].name):
        ratings = _read_files(files, _for_roles(Options.of(**options), ROLES))
    notes = tuple(
        note for note in ratings.notes if name not in datasets.KNOWN or "header" not in note
    )
    for note in notes:
        warn(f"{name}: {note}")
    return replace(
        ratings, name=name, notes=notes, titles=ratings.titles or titles_beside(files[0])
    )


def read_pairs(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Columns user and item of a file; any others are ignored."""
    return _read_columns(path, ("user", "item"), Options.of(**options))


def read_ranked(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Columns user, item and score of a file, such as one that `rankcf rank` wrote.

    A column of ranks may stand in for the scores, and then 1 is best.
    """
    return _read_columns(path, ("user", "item", "score"), Options.of(**options))


def _for_roles(options: Options, roles: tuple[str, ...]) -> Options:
    return replace(options, columns={r: n for r, n in options.columns.items() if r in roles})


def _read_columns(path: Any, roles: tuple[str, ...], options: Options) -> pl.DataFrame:
    options = _for_roles(options, roles)
    file = locate.rating_files(locate.opened(Path(path).expanduser()))[0]
    with naming(file.name):
        frame, notes = read_file(file, roles, options)
        if frame.is_empty():
            raise RankCFError("it has no rows.")
    for note in notes:
        warn(f"{file.name}: {note}")
    if "place" in frame.columns:
        frame = frame.with_columns(-pl.col("score"))
    return frame.select(roles)


def _read_files(files: list[locate.File], options: Options) -> Ratings:
    if len(files) > 1 or is_netflix(files[0]):
        return Ratings.from_columns(*read_netflix(files).get_columns())
    if files[0].name.lower() != "vote.txt" or options.columns:
        return Ratings.from_table(read_file(files[0], ROLES, options), options)
    options = replace(options, columns=EACHMOVIE_COLUMNS)
    ratings = Ratings.from_table(read_file(files[0], ROLES, options), options)
    fifths = 5 * ratings.by_user.values
    if ratings.scale[0] < 0 or ratings.scale[1] > 1 or not np.allclose(fifths, fifths.round()):
        return ratings
    note = "EachMovie's scores of 0 to 1 were read as 1 to 6, as the literature does."
    return replace(ratings.with_values(fifths.round() + 1), notes=(*ratings.notes, note))
