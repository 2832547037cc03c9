"""Reading ratings from a file, a folder or a data set's name."""

import os
from dataclasses import replace

import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.paths import project_root


def read_ratings(source: str | os.PathLike[str] = "ml-small") -> Ratings:
    """Read a named data set."""
    if source == "ml-small":
        folder = project_root() / "data" / "ml-small"
        titles = pl.read_parquet(folder / "titles.parquet").cast(pl.String)
        frame = pl.read_parquet(folder / "ratings.parquet")
        ratings = Ratings.from_columns(*frame.get_columns())
        return replace(ratings, name="ml-small", titles=dict(titles.iter_rows()))
    folder = project_root().joinpath(os.environ["RANKCF_DATA"], source)
    (path,) = [p for p in folder.iterdir() if p.stem == "ratings" or p.name == "u.data"]
    text = path.read_bytes().replace(b"::", b"\t").replace(b",", b"\t")
    frame = pl.read_csv(text, separator="\t", has_header=path.suffix == ".csv")
    return replace(Ratings.from_columns(*frame.get_columns()[:4]), name=str(source))
