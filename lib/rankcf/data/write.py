"""Writing tables so that ids and titles stay text."""

import io
import os
from pathlib import Path

import polars as pl

from rankcf.data.readers.values import FORMULA
from rankcf.errors import RankCFError, TooLargeError
from rankcf.files import atomic_path, looks_like_model

MAX_SHEET_ROWS = 1_048_575


def to_csv(frame: pl.DataFrame, separator: str = ",") -> str:
    """CSV in which no text can run as a formula. Our readers take the guarding ' off again."""
    guarded = frame.with_columns(pl.col(pl.String).str.replace(rf"^(\s*{FORMULA})", "'$1"))
    return guarded.write_csv(separator=separator)


def table_ending(path: str | os.PathLike[str]) -> str:
    """The ending of a file to write a table to, unless it names another kind of file."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".tsv", ".parquet", ".xlsx", ".txt", ""):
        raise RankCFError(f"Cannot write {suffix}: choose .csv, .tsv, .parquet or .xlsx.")
    if looks_like_model(path):
        raise RankCFError(f"{path} is a saved model, which a table would replace.")
    return suffix


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write CSV, or by the name's ending .tsv, .parquet or .xlsx, where 007 stays 007."""
    suffix = table_ending(path)
    if suffix == ".xlsx" and len(frame) > MAX_SHEET_ROWS:
        raise TooLargeError(f"A sheet holds {MAX_SHEET_ROWS:,} rows, not {len(frame):,}. Use CSV.")
    content = io.BytesIO()  # whole first, so that a full disk is one plain OSError
    if suffix == ".parquet":
        frame.write_parquet(content)
    elif suffix == ".xlsx":
        _write_workbook(frame, content)
    else:
        content.write(to_csv(frame, "\t" if suffix == ".tsv" else ",").encode())
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.getbuffer())


def _write_workbook(frame: pl.DataFrame, file: io.BytesIO) -> None:
    import xlsxwriter

    # A spreadsheet's numbers have 15 digits, which a long id would not survive.
    frame = frame.with_columns(pl.col("^(user|item)$").cast(pl.String))
    as_text = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with xlsxwriter.Workbook(file, as_text) as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([frame.columns, *frame.iter_rows()]):
            for column, cell in enumerate(cells):
                (sheet.write_string if isinstance(cell, str) else sheet.write)(row, column, cell)
