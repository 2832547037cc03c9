"""Any frame as a table in the terminal."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def cell(value: Any, digits: int = 4) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.{digits}f}"
    return "" if value is None else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))


def is_numbers(column: pl.Series) -> bool:
    looks_numeric = column.cast(pl.String).str.contains(r"^[-+<≥\d.,±%×()* ]*$").all()
    return column.dtype.is_numeric() or bool(looks_numeric)


def print_table(frame: pl.DataFrame, title: str, notes: Sequence[str] = ()) -> None:
    """To standard output. A figure is never cut short to fit the terminal."""
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=0
    )
    for column in frame:
        table.add_column(Text(column.name), justify="right" if is_numbers(column) else "left")
    for row in frame.iter_rows():
        table.add_row(*(Text(cell(value)) for value in row))
    console = Console(width=1000)
    for part in [Text(cell(title)), table, *(Text(cell(note)) for note in notes)]:
        console.print(part)
