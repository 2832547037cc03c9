"""The Netflix Prize layouts: a line `MovieID:` and then lines `CustomerID,Rating,YYYY-MM-DD`."""

import re
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from rankcf import progress
from rankcf.data.readers.locate import File
from rankcf.data.readers.values import refuse
from rankcf.errors import RankCFError

BLOCK_BYTES = 2**25


def is_netflix(file: File) -> bool:
    if not file.is_file():  # a pipe can be read only once
        return False
    with suppress(RuntimeError), file.open("rb") as stream:  # if it is locked, reading will say so
        return re.match(rb"\d+:\s*\n\d+,", stream.read(64)) is not None
    return False


def read_netflix(files: list[File]) -> pl.DataFrame:
    """Columns user, item, rating and timestamp (days), read a block at a time."""
    frames: list[pl.DataFrame] = []
    for file in progress.track(files, len(files), "Reading"):
        try:
            frames += _blocks(file)
        except RankCFError as error:
            raise RankCFError(str(error) + f" (in {file.name})" * (len(files) > 1)) from None
    return pl.concat(frames)


def _blocks(file: File) -> Iterator[pl.DataFrame]:
    first_line, film = 1, None
    text = pl.col("text")
    with file.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES) + stream.readline():
            lines = pl.Series("text", [block.decode("latin-1").removesuffix("\n")]).str.split("\n")
            rows = lines.explode().to_frame().with_row_index("line", first_line)
            first_line += len(rows)
            cells = text.str.split_exact(",", 2).struct
            opens_film = text.str.ends_with(":")
            item = pl.when(opens_film).then(text.str.strip_suffix(":").cast(pl.Int32, strict=False))
            rows = (
                rows.lazy()
                .with_columns(text.str.strip_chars())
                .with_columns(
                    user=cells.field("field_0").cast(pl.Int32, strict=False),
                    item=item.forward_fill().fill_null(pl.lit(film, pl.Int32)),
                    rating=cells.field("field_1").cast(pl.UInt8, strict=False),
                    timestamp=cells.field("field_2").str.to_date("%Y-%m-%d", strict=False),
                    skip=item.is_not_null() | (text == ""),
                )
                .collect()
            )
            film = rows["item"][-1]
            rows = rows.filter(~pl.col("skip"))
            found = rows.select("user", "item", "rating", pl.col("timestamp").to_physical())
            broken = found.select(pl.any_horizontal(pl.all().is_null())).to_series()
            refuse(broken, rows["line"], rows["text"], "{} is not CustomerID,Rating,YYYY-MM-DD.")
            yield found
