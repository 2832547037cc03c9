"""The tables that go with the ratings: any of them from a file, and the one that describes items."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from rankcf.data.readers import columns, locate, sources, values
from rankcf.data.readers.options import Options
from rankcf.data.readers.sources import Sheet
from rankcf.data.readers.table import Table, blank_as_null
from rankcf.errors import naming, warn
from rankcf.forks import refuse_if_forked


def read_table(
    source: Any, read: Callable[[Sheet, Options], Table], options: Options, least: int = 2
) -> pl.DataFrame:
    """What `read` makes of a file or a frame of at least `least` columns."""
    refuse_if_forked()
    if not isinstance(source, str | os.PathLike):
        with naming("The frame"):
            return read(sources.from_frame(source), options).frame
    with locate.opened(Path(source).expanduser()) as place:
        file = locate.rating_files(place, str(source))[0]
        with naming(file.name):
            found = read(sources.from_file(file, options, least), options)
    for note in found.notes:
        warn(f"{file.name}: {note}")
    return found.frame


def descriptions_table(sheet: Sheet, options: Options) -> Table:
    """Each item, its title if it has one, and the words of all its cells."""
    names = sheet.names or [f"column{at + 1}" for at in range(sheet.width)]
    chosen = {role: name for role, name in options.columns.items() if name in names}
    chosen = {role: chosen[role] for role in chosen.keys() & {"item", "title"}}
    places = columns.by_name(names, ["item", "title"], chosen, sheet.column)[0]
    if "item" not in chosen and columns.name_fit(names[places.get("item", 0)], "item") < 2:
        places = {"title": places.get("title", places.get("item"))} | {"item": 0}
    cells = [_as_text(sheet.column(at)).rename(str(at)) for at in range(sheet.width)]

    def words(at: int) -> pl.Expr:
        """A number is a category, and means something else in each column."""
        code = f"column{at}_" + pl.nth(at).str.replace_all(r"\W", "_")
        return pl.when(pl.nth(at).str.contains(r"^[-\d.,]+$")).then(code).otherwise(pl.nth(at))

    others = [words(at) for at in range(sheet.width) if at != places["item"]]
    frame = pl.DataFrame(cells).select(
        item=blank_as_null(sheet.column(places["item"])),
        title=pl.lit(None, pl.String) if places.get("title") is None else pl.nth(places["title"]),
        text=pl.concat_str(pl.lit(""), *others, separator=" ", ignore_nulls=True),
    )
    frame = frame.drop_nulls("item")
    frame = frame.with_columns(values.parse_ids(frame["item"], sheet.is_text, True))
    texts = pl.col("text").str.strip_chars().sort().str.join(" ")
    return Table(frame.group_by("item").agg(pl.col("title").min(), texts), sheet.notes)


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List and not cells.dtype.inner.is_nested():  # type: ignore[attr-defined]
        return cells.cast(pl.List(pl.String)).list.join(" ")
    cells = cells.is_null().cast(pl.String).clear(len(cells)) if cells.dtype.is_nested() else cells
    return blank_as_null(cells).cast(pl.String).str.strip_chars()
