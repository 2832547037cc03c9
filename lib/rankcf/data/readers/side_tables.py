"""Reading the tables that go with the ratings, among them the one that describes the items."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from rankcf.data.ids import Ids
from rankcf.data.readers import locate, sources, values
from rankcf.data.readers.columns import ID_ENDING, TOTAL, name_fit, plain_name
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
        return read(sources.from_frame(source), options).frame
    with locate.opened(Path(source).expanduser()) as place:
        file = locate.rating_files(place, str(source))[0]
        with naming(file.name):
            found = read(sources.from_file(file, options, least), options)
    for note in found.notes:
        warn(f"{file.name}: {note}")
    return found.frame


def descriptions_table(known: Ids, sheet: Sheet, options: Options) -> Table:
    """Each item, its title if it has one, and the words of all its cells."""
    cells = pl.DataFrame({str(at): _as_text(sheet.column(at)) for at in range(sheet.width)})
    names = sheet.names or ["item", *["text"] * (sheet.width - 1)]
    if not sheet.names and known.find([cells[0, 0]]) < 0 and not re.search(r"\d", str(cells[0, 0])):
        names, cells = [one or "" for one in cells.row(0)], cells[1:]  # a header of unknown names
    named = [at for at, name in enumerate(names) if name] or [0]  # pandas writes its index unnamed

    def place_of(role: str, least_fit: int) -> Any:
        fits = [9 * (one == options.columns.get(role)) + name_fit(one, role) for one in names]
        return fits.index(max(fits)) if max(fits) >= least_fit else None

    def words(at: int) -> pl.Expr:
        """A number is a category, and means something else in each column."""
        code = f"column{at}_" + pl.nth(at).str.replace_all(r"\W", "_")
        return pl.when(pl.nth(at).str.contains(r"^[-\d.,]+$")).then(code).otherwise(pl.nth(at))

    bare_ids = [at for at in named if re.fullmatch(ID_ENDING, plain_name(names[at]))]
    item = next(at for at in (place_of("item", 2), *bare_ids, *named) if at is not None)
    title, others = place_of("title", 1), [words(at) for at in named if at != item]
    frame = cells.select(
        item=blank_as_null(sheet.column(item)).tail(len(cells)),
        title=pl.lit(None, pl.String) if title is None else pl.nth(title),
        text=pl.concat_str(pl.lit(""), *others, separator=" ", ignore_nulls=True),
    )
    ids = pl.col("item").cast(pl.String)
    frame = frame.filter(ids.str.contains(r"\w") & ~ids.str.contains(TOTAL))
    frame = frame.with_columns(values.parse_ids(frame["item"], sheet.is_text, True))
    texts = pl.col("text").str.strip_chars().sort().str.join(" ")
    return Table(frame.group_by("item").agg(pl.col("title").min(), texts), sheet.notes)


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype == pl.Object:  # such as a list of categories
        cells = pl.Series([str(cell or "") for cell in cells.to_list()])
    return blank_as_null(cells).cast(pl.String).str.strip_chars()
