"""Any table of users and items, as a frame with a `line` number and one column for each role."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from rankcf.data.ids import frame_column
from rankcf.data.readers import cells, values
from rankcf.data.readers.columns import NoLayoutError, read_header
from rankcf.data.readers.layout import Layout, find_layout
from rankcf.data.readers.locate import File
from rankcf.data.readers.options import Options
from rankcf.errors import RankCFError, unknown_name

Table = tuple[pl.DataFrame, tuple[str, ...]]  # and notes on how it was read


ROLES = ("user", "item", "rating", "timestamp", "title")


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except RankCFError as error:
        raise type(error)(f"{name}: {error}") from None


def read_file(file: File, roles: Sequence[str], options: Options) -> Table:
    """Read Parquet, a workbook or delimited text."""
    suffix = Path(file.name).suffix.lower()
    if suffix in (".parquet", ".pq"):
        source = file if isinstance(file, Path) else io.BytesIO(file.read_bytes())
        try:
            frame = pl.read_parquet(source, glob=False)
        except pl.exceptions.PolarsError as error:
            raise RankCFError(f"it is not a whole Parquet file ({error}).") from None
        return read_frame(frame, roles, options)
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _read_workbook(cells.sheet_rows(cells.file_bytes(file)), roles, options)
    text, encoding_notes = cells.decode_table(cells.file_bytes(file))
    separator, layout = _text_layout(text, roles, options)
    frame, notes = _typed(cells.text_rows(text, separator, layout.first_line), layout, options)
    return frame.with_columns(
        map(values.unguarded, frame.select("user", "item"))
    ), encoding_notes + notes


def read_frame(frame: Any, roles: Sequence[str], options: Options) -> Table:
    """Read a pandas or polars frame."""
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not hasattr(frame, "columns"):
        raise RankCFError(f"expected a pandas or polars frame, not {type(frame).__name__}.")
    if hasattr(frame, "reset_index"):  # pandas may hold the ids in its index
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
    labels = list(frame.columns)
    names = [str(label) for label in labels]
    places, notes = read_header(names, roles, _counted_from_1(options.columns, names))
    columns = {role: frame_column(frame, labels[place]) for role, place in places.items()}
    return _convert(pl.DataFrame(columns).with_row_index("row", 1), options, False), notes


def _counted_from_1(chosen: Mapping[str, str], names: list[str]) -> Mapping[str, str]:
    """pandas labels unnamed columns 0, 1, 2, so a chosen number may be a label or a count."""
    numbers = {role: name for role, name in chosen.items() if name.isdigit()}
    if not set(numbers.values()) <= set(names):
        return chosen
    as_labels = {role: str(names.index(name) + 1) for role, name in numbers.items()}
    if as_labels != numbers and all(1 <= int(name) <= len(names) for name in numbers.values()):
        raise RankCFError("the column numbers may be labels or count from 1. Name the columns.")
    return {**chosen, **as_labels}


def _text_layout(text: str, roles: Sequence[str], options: Options) -> tuple[str, Layout]:
    """The separator is the first that cuts most rows into enough cells."""
    needed = len([role for role in roles if role not in ("timestamp", "title")])
    heads = {separator: cells.head_rows(text, separator) for separator in cells.SEPARATORS}
    wide = {key: sum(len(row) >= needed for _, row in rows) for key, rows in heads.items()}
    likely = [key for key, rows in heads.items() if 2 * wide[key] > len(rows)]
    others = sorted(heads, key=lambda key: -sum(len(row) - 1 for _, row in heads[key]))
    failures, without_header = [], []
    for separator in likely + [key for key in others if key not in likely]:
        try:
            layout = find_layout(heads[separator], roles, options.columns)
        except NoLayoutError as error:
            failures.append(error)
            continue
        if layout.has_header:
            return separator, layout
        if not failures:
            without_header.append((separator, layout))
    if without_header:
        return without_header[0]
    raise failures[0]


def _read_workbook(
    sheets: dict[str, pl.DataFrame], roles: Sequence[str], options: Options
) -> Table:
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise unknown_name("sheet", options.sheet, sheets)
        sheets = {options.sheet: sheets[options.sheet]}
    layouts, failures = {}, [NoLayoutError("it is empty.")]
    for name, rows in sheets.items():
        head = [(line, [cell.strip() for cell in row]) for line, row in rows.head(200).iter_rows()]
        head = [(line, row) for line, row in head if any(row)]
        try:
            layouts[name] = find_layout(head, roles, options.columns)
        except NoLayoutError as error:
            failures.append(error)
    layouts = {name: layout for name, layout in layouts.items() if layout.has_header} or layouts
    if not layouts:
        raise failures[-1]
    if len(layouts) > 1:
        raise RankCFError(
            f"sheets {', '.join(layouts)} each hold a table. Choose one with --sheet."
        )
    ((name, layout),) = layouts.items()
    frame, notes = _typed(
        [sheets[name].filter(pl.col("line") >= layout.first_line)], layout, options
    )
    return frame, notes + ((f"Read sheet {name!r}.",) if len(sheets) > 1 else ())


def _typed(chunks: Iterable[pl.DataFrame], layout: Layout, options: Options) -> Table:
    row = pl.col("cells").list
    picked = {
        role: row.get(place, null_on_oob=True).str.strip_chars().fill_null("")
        for role, place in layout.places.items()
    }
    frames = []
    for chunk in chunks:
        chunk = chunk.with_columns(**picked)
        if (chunk["user"] == "").any():
            chunk = chunk.filter(row.join("").str.strip_chars() != "")
        long = chunk.filter(row.len() > layout.width)
        surplus = long.select(row.slice(layout.width).list.join("").str.strip_chars()).to_series()
        problem = f"it has more than the table's {layout.width} columns, ending in {{}}."
        values.refuse(surplus != "", long["line"], surplus, problem)
        frames.append(_convert(chunk.drop("cells"), options, True))
    if not frames:
        raise RankCFError("it has a header but no rows.")
    frame = pl.concat(frames, how="vertical_relaxed")
    return frame.with_columns(
        map(values.without_points, frame.select("user", "item"))
    ), layout.notes


def _convert(frame: pl.DataFrame, options: Options, from_text: bool) -> pl.DataFrame:
    lines, converted = frame.to_series(0), []
    for column in frame.get_columns():
        if column.name in ("user", "item"):
            column = values.parse_ids(column, lines, from_text)
        elif column.name in ("rating", "score"):
            column = values.parse_numbers(column, lines, options.decimal)
        elif column.name == "timestamp" and from_text:  # numbers take less room than their text
            whole = column.cast(pl.Int64, strict=False)
            column = column if whole.null_count() else whole
        converted.append(column)
    return pl.DataFrame(converted)


def times_of(frame: pl.DataFrame, options: Options) -> pl.Series | None:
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


def titles_of(frame: pl.DataFrame) -> dict[str, str]:
    if "title" not in frame.columns:
        return {}
    named = frame.select("item", "title").cast(pl.String).filter(pl.col("title") != "")
    if named.n_unique() > 1.2 * named["item"].n_unique():  # they are reviews' headings
        return {}
    return dict(named.group_by("item").agg(pl.col("title").min()).iter_rows())
