"""The tables that go with the ratings: pairs, ids, ranked lists and descriptions of the items."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from rankcf.data.ids import Ids
from rankcf.data.readers import locate, sources, values
from rankcf.data.readers.cells import Cells
from rankcf.data.readers.columns import PATTERNS, TOTAL, name_fit, plain_name
from rankcf.data.readers.options import Doubt, Options, asking_once
from rankcf.data.readers.sources import Sheet
from rankcf.data.readers.table import Table
from rankcf.data.readers.values import blank_as_null
from rankcf.errors import RankCFError, naming, warn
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
            found = asking_once(partial(read, sources.from_file(file, options, least)), options)
    for note in found.notes:
        warn(f"{file.name}: {note}")
    return found.frame


def pairs_table(sheet: Sheet, options: Options) -> Table:
    """Users and items, and the text of any ratings."""
    cells = Cells(sheet, ("user", "item", "rating"), options)
    cells.parse_ids()
    return Table(cells.frame, tuple(cells.notes))


def ids_table(role: str, sheet: Sheet, options: Options) -> Table:
    """A column of users or of items. Items may also come as pairs, beside a column of users."""
    names = sheet.names or ["user", *[""] * (sheet.width - 1)]
    has_users = "user" in options.columns or any(name_fit(name, "user") for name in names)
    if role == "item" and has_users:
        return pairs_table(sheet, options)
    fits = [9 * (name == options.columns.get(role)) + name_fit(name, role) for name in names]
    fits[0] += names[0] == "item"  # which is what `layout` calls a first column named "id"
    if len(names) > 1 and fits.count(max(fits)) > 1:
        raise RankCFError(f"found no {role} column. Name it with --column {role}=NAME.")
    ids = blank_as_null(sheet.column(place := fits.index(max(fits)))).drop_nulls()
    unused = [repr(name) for at, name in enumerate(names) if name and at != place]
    note = f"Did not use column {', '.join(unused)}: the list is for everyone."
    notes = sheet.notes + (note,) * bool(unused and role == "item")
    return Table(values.parse_ids(ids, sheet.is_text, True).to_frame(role), notes)


def lists_table(sheet: Sheet, options: Options) -> Table:
    """Users, items and scores. Ranks, of which the lowest is best, may stand for scores."""
    chosen = dict(options.columns)
    if name_fit(chosen.get("score", ""), "rank"):
        chosen["rank"] = chosen.pop("score")
    roles = ("user", "item", "score", "rank", "trained_on")
    cells = Cells(sheet, roles, replace(options, columns=chosen))
    role = "rank" if "rank" in cells and ("rank" in chosen or "score" not in cells) else "score"
    if role not in cells:
        raise RankCFError(
            "found no score column. Name it with --column score=NAME, or with --column rank=NAME "
            "if it holds positions and 1 is best."
        )
    lists, name = cells.frame.select("user", score=cells.parse_numbers(role)), cells.names[role]
    are_positions = holds_positions(lists) and not (sheet.names and runs_down(lists))
    if role == "rank" and options.shared and name_fit(name, "score"):
        role = "rank" if are_positions else "score"  # the option was meant for another file
    elif are_positions and "rank" not in cells and "score" not in chosen:
        answers = {"the lowest is best": {"rank": name}, "the highest is": {"score": name}}
        raise Doubt("each list's scores count in ones, as positions do.", answers)
    cells.put("score", lists["score"] * (-1 if role == "rank" else 1))
    cells.parse_ids()
    return Table(cells.frame, tuple(cells.notes))


def holds_positions(lists: pl.DataFrame) -> bool:
    """Whether each user's scores are 1, 2, 3 and so on, or start at 0, in any order."""
    score = pl.col("score")
    if not lists.select(score.min().is_in([0.0, 1.0]) & (score.max() > 1)).item():
        return False
    counts_up = score - score.min() + 1 == score.rank("ordinal").over("user")
    return lists.select(counts_up.all()).item()


def runs_down(lists: pl.DataFrame) -> bool:
    """Whether each user's rows come with their highest score first, as a list is written."""
    return lists.select((pl.col("score").diff().over("user") < 0).all()).item()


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

    bare_ids = [at for at in named if re.fullmatch(PATTERNS["id"], plain_name(names[at]))]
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
