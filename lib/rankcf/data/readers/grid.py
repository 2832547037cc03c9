"""Grids, which have a row for each user and a column for each item, or the reverse."""

import re

import polars as pl

from rankcf.data.readers.columns import BLANKS, TOTAL, as_numbers, name_fit, plain_name
from rankcf.data.readers.layout import CORNERS
from rankcf.data.readers.options import Answer, Doubt, Options
from rankcf.data.readers.sources import Sheet

ROLES = ("user", "item", "rating", "count", "timestamp", "score")


def _text(cells: pl.Series) -> pl.Series:
    """Stripped, and null where a cell says that it holds nothing."""
    text = cells.cast(pl.String, strict=False).str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(BLANKS).fill_null(False), None)


def _numbers(cells: pl.Series) -> pl.Series:
    return as_numbers(_text(cells))


def _without_extras(sheet: Sheet) -> Sheet:
    """A survey's export has the time of each answer, and a spreadsheet's grid its averages."""
    if not sheet.names:
        return sheet
    kept = [
        (at, name)
        for at, name in enumerate(sheet.names)
        if not (plain_name(name) == "timestamp" or re.match(TOTAL, name))
    ]
    names = [name for _, name in kept]
    return sheet._replace(names=names, width=len(kept), column=lambda at: sheet.column(kept[at][0]))


def is_long(sheet: Sheet) -> bool:
    """Whether its header names a user and an item, as no grid's does."""
    return all(any(name_fit(name, role) > 2 for name in sheet.names or ()) for role in ROLES[:2])


def refuse_grid(sheet: Sheet) -> None:
    """A grid's columns, after the first, have no roles and hold numbers of one kind."""
    sheet = _without_extras(sheet)
    if sheet.width < (4 if sheet.names else 5):
        return
    if any(name_fit(name, role) > 1 for name in (sheet.names or ())[1:] for role in ROLES):
        return
    columns = [sheet.column(at).head(200) for at in range(1, min(sheet.width, 30))]
    if any(
        one.dtype.is_nested() or _numbers(one).null_count() > _text(one).null_count()
        for one in columns
    ):
        return
    is_padding = not sheet.names and all((_numbers(one) == 0).all() for one in columns[2:])
    if pl.concat(map(_numbers, columns)).abs().le(999).all() and not is_padding:
        answers: dict[str, Answer] = {
            f"its rows are {one}": {"grid": one} for one in ("users", "items")
        }
        answers["each row is one rating"] = {"user": 1, "item": 2, "rating": 3}
        answers |= {} if sheet.names else {"each line is a user and items": {"lines": "users"}}
        raise Doubt("it looks like a grid, with a rating in each cell.", answers)


def as_rows(sheet: Sheet, options: Options) -> Sheet:
    """One row for each cell that holds anything. Rows and columns with no labels count from 1."""
    sheet = _without_extras(sheet)
    cells = pl.DataFrame({str(at): _text(sheet.column(at)) for at in range(sheet.width)})
    is_filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    is_filled &= ~cells["0"].str.contains(TOTAL).fill_null(False)
    cells, lines = cells.filter(is_filled), sheet.lines.filter(is_filled)
    first, rest = _numbers(cells["0"]), [_numbers(column) for column in cells[:, 1:]]
    codes = [99.0, *_numbers(pl.Series(options.missing_texts, dtype=pl.String)).drop_nulls()]
    rated = sum((one.is_not_null() & ~one.is_in(codes)).cast(pl.Int64) for one in rest)
    is_count = bool(first.eq_missing(rated).all())  # as in Jester's files
    corner = sheet.names[0] if sheet.names else "none"
    is_named = plain_name(corner) in CORNERS or any(name_fit(corner, role) for role in ROLES[:2])
    has_words = first.null_count() > cells["0"].null_count()
    counts_up = len(first) > 5 and not first.null_count() and first.diff().gt(0).all()
    has_labels = not is_count and (has_words or is_named or counts_up)
    numbered = pl.int_range(1, len(cells) + 1, eager=True)
    labels = sheet.column(0).filter(is_filled) if has_labels else numbered
    skip = int(has_labels or is_count)
    names = sheet.names[skip:] if sheet.names else [str(at + 1) for at in range(sheet.width - skip)]
    long = (
        cells[:, skip:].with_columns(label=labels, line=lines)
        .unpivot(index=["label", "line"]).drop_nulls("value")
        .with_columns(pl.col("variable").replace_strict(cells.columns[skip:], names))
        .sort("line", maintain_order=True)
    )  # fmt: skip
    roles = ["user", "item"] if options.grid == "users" else ["item", "user"]
    about = "labels" if has_labels else "counts, and is not used" if is_count else "ratings"
    note = f"Read a grid whose rows are {options.grid}. Its first column holds {about}."
    columns, lines = long.select("label", "variable", "value"), long["line"].alias(lines.name)
    return Sheet(
        [*roles, options.cell_name], 3, columns.to_series, lines, True, (*sheet.notes, note)
    )
