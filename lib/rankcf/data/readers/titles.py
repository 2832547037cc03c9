"""Film titles from the file that MovieLens, Netflix or EachMovie keeps beside its ratings."""

import csv
import io
import re
from typing import Any

import polars as pl

from rankcf.data.readers.locate import File
from rankcf.errors import RankCFError

NAMES = (
    "titles.parquet", "u.item", "movies.dat", "movies.csv",
    "movie_titles.txt", "movie_titles.csv", "Movie.txt",
)  # fmt: skip
# Any other file may only happen to share a folder with them.
PUBLISHED_RATINGS = re.compile(
    r"ratings\.\w+(\.gz)?|u\.data|[ur]\w\.(base|train|test)|(mv|combined_data)_\d+\.txt|vote\.txt",
    re.I,
)


def titles_file(ratings: File) -> File | None:
    if not PUBLISHED_RATINGS.fullmatch(ratings.name):
        return None
    folder: Any = ratings.parent
    folder = folder.parent if folder.name == "training_set" else folder
    return next((folder / name for name in NAMES if (folder / name).is_file()), None)


def titles_beside(ratings: File) -> dict[str, str]:
    """Titles by the item id's text; empty if there is no such file."""
    file = titles_file(ratings)
    return _titles(file.name, file.read_bytes()) if file else {}


def _titles(name: str, content: bytes) -> dict[str, str]:
    if name.endswith(".parquet"):
        try:
            return dict(pl.read_parquet(content).select("item", "title").cast(pl.String).rows())
        except pl.exceptions.PolarsError:
            raise RankCFError(f"{name} is not a Parquet file of item and title.") from None
    from bs4.dammit import UnicodeDammit  # slow to import

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if name.startswith("movie_titles"):  # id, year, then a title whose commas are not quoted
        rows = [line.split(",", 2) for line in re.split(r"\r?\n", text) if line.count(",") >= 2]
        return {film: f"{title} ({year})".removesuffix(" (NULL)") for film, year, title in rows}
    if name == "movies.csv":
        rows = list(csv.reader(io.StringIO(text, newline=None)))
        if not rows or [cell.lower() for cell in rows.pop(0)[1:2]] != ["title"]:
            return {}
    else:
        separator = {"u.item": "|", "movies.dat": "::", "Movie.txt": "\t"}[name]
        rows = [line.split(separator) for line in re.split(r"\r?\n", text)]
    return {row[0]: row[1] for row in rows if len(row) > 1}
