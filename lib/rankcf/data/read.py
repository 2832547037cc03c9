"""Reading ratings, pairs and ranked lists from wherever the caller has them."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rankcf.data import datasets
from rankcf.data.ratings import Ratings
from rankcf.data.readers import locate, side_tables, sources, table
from rankcf.data.readers.netflix import is_netflix, read_netflix
from rankcf.data.readers.options import Options
from rankcf.data.readers.titles import titles_beside, titles_file
from rankcf.errors import naming, warn
from rankcf.forks import refuse_if_forked

EACHMOVIE_COLUMNS = {"user": "1", "item": "2", "rating": "3", "timestamp": "5"}


def read_ratings(source: Any = "ml-small", *, download: bool = False, **options: Any) -> Ratings:
    """Ratings or events from a file, a folder, a data set's name, a frame or a sparse matrix.

    Columns are found by their usual names. Otherwise give `user`, `item`, `rating`, `count`,
    `timestamp`, `title` or `event_column`: a name, a number counted from 1, or "none". `missing`,
    `scale`, `feedback`, `grid`, `lines`, `decimal`, `day_first` and `sheet` settle what a file
    leaves ambiguous. `download` fetches a MovieLens set that is not at hand. Whatever was skipped,
    replaced or assumed is a `DataWarning`, and is in the result's `notes`.

    `event` is the type of event to keep, a list of types, or {type: weight}. `liked` turns the
    ratings of that or more into events, and `core` then keeps the users and items that have at
    least so many. `name` is what tables and captions call the data.

    `ordered` says that each user's rows are in order of time; with times, it settles their ties.
    `items` is a file or a frame with a column of items and any columns of text or categories. It
    may list new items, which have no rating.
    """
    if not isinstance(source, str | os.PathLike):
        return Ratings.from_frame(source, **options)
    refuse_if_forked()
    reading, (path, name) = Options().given(**options), datasets.resolve(source, download)
    with locate.opened(path) as place:
        files = locate.rating_files(place, str(path))
        with naming(name if len(files) > 1 else files[0].name):
            ratings = _read_files(files, reading)
        titles = ratings.titles or titles_beside(files[0])
    needless = ("No header", "Took", "Read as") if name in datasets.KNOWN else ()
    notes = tuple(note for note in ratings.notes if not note.startswith(needless))
    for note in notes:
        warn(f"{name}: {note}")
    return replace(ratings, name=name, notes=notes, titles=titles).with_options(reading)


def read_pairs(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Columns user and item of a file, and the text of its ratings if it has any."""
    return side_tables.read_table(path, side_tables.pairs_table, Options().given(**options))[:, 1:]


def read_ranked(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """Columns user, item and score of a file, such as one that `rankcf rank` wrote.

    A column of ranks may stand in for the scores, and then 1 is best.
    """
    frame = side_tables.read_table(path, side_tables.lists_table, Options().given(**options))
    return frame.select("user", "item", "score", "^trained_on$")


def read_ids(path: str | os.PathLike[str], role: str = "item", **options: Any) -> pl.DataFrame:
    """A file's column of items or of users. Items come with a column user if it lists pairs."""
    read = partial(side_tables.ids_table, role)
    return side_tables.read_table(path, read, Options().given(**options), 1).select("^(user|item)$")


def files_read(source: str | os.PathLike[str]) -> list[Path]:
    """The files on disk that reading this source opens."""
    path = datasets.resolve(source)[0]
    if archive := locate.enclosing_archive(path):
        return [archive]
    files = locate.rating_files(path, str(path))
    return [file for file in (*files, titles_file(files[0])) if isinstance(file, Path)]


def _read_files(files: list[locate.File], options: Options) -> Ratings:
    if len(files) > 1 or is_netflix(files[0]):
        frame = read_netflix(files)
        if options == Options():  # its ratings are known, and it is too large to copy lightly
            return Ratings.from_table(table.Table(frame, ()), options)
        sheet = sources.from_frame(frame)
    else:
        sheet = sources.from_file(files[0], options)
    if files[0].name.lower() != "vote.txt" or options.columns:
        return Ratings.from_table(table.ratings_table(sheet, options), options)
    options = replace(options, columns=EACHMOVIE_COLUMNS, scale=options.scale or (0, 6))
    ratings = Ratings.from_table(table.ratings_table(sheet, options), options)
    ratings = replace(ratings, declared_scale=None)
    fifths = 5 * ratings.by_user.values
    if ratings.scale[1] > 1 or not np.allclose(fifths, fifths.round()):
        return ratings
    note = "EachMovie's scores of 0 to 1 were read as 1 to 6, as the literature does."
    return replace(ratings.with_values(fifths.round() + 1), notes=(*ratings.notes, note))
