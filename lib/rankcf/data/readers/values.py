"""Cells as ids and numbers. A bad one is named by its line."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from rankcf.data.ids import normalize_ids
from rankcf.data.readers.options import Answer, Doubt
from rankcf.errors import RankCFError

FORMULA = r"'*[=+\-@]"  # a spreadsheet would run a cell that starts so; `write` puts ' before it
THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
MAX_MAGNITUDE = 1e15
LEAVE_BLANKS_OUT = {"such rows can be left out": {"missing": ""}}


def refuse(
    bad: pl.Series, lines: pl.Series, cells: pl.Series, problem: str,
    answers: Mapping[str, Answer] | None = None,
) -> None:  # fmt: skip
    """Name the first bad cell by `lines`, whose name is the word for them; `{}` is the cell."""
    if bad.any():
        first = bad.arg_max() or 0
        more = f" The same goes for {bad.sum() - 1:,} more." if bad.sum() > 1 else ""
        problem = f"{lines.name} {lines[first]}: {problem.format(repr(cells[first]))}{more}"
        raise Doubt(problem, answers) if answers else RankCFError(problem)


def blank_as_null(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype == pl.String and (cells < "!").any():  # so some cell may be blank
        return cells.set((cells.str.strip_chars() == "").fill_null(False), None)
    return cells


def parse_ids(cells: pl.Series, from_text: bool, is_guarded: bool) -> pl.Series:
    """Ids from text become whole numbers only if that changes how none of them is written."""
    ids = normalize_ids(cells) if not from_text or cells.dtype != pl.String else cells
    if ids.dtype != pl.String:
        return ids
    if from_text and ids.head(100).cast(pl.Int64, strict=False).null_count() == 0:
        text = pl.first()  # the usual case, of plain whole numbers, needs no look-up
        is_plain = ((text >= "1") | (text == "0")).alias("is_plain")
        whole, plain = on_all_cores(ids, text.cast(pl.Int64, strict=False), is_plain)
        if not whole.null_count() and plain.all():
            return whole
    (written,) = on_all_cores(ids, pl.first().unique())
    meant = written.str.strip_chars()
    if (composed := meant.str.normalize("NFC")).n_unique() < meant.n_unique():
        meant = composed  # an accent can be spelt in two ways
    if is_guarded:
        meant = meant.str.replace(f"^'({FORMULA})", "$1")
    if from_text:
        for rounded in meant.filter(meant.str.contains(r"^\d[.,]\d+[eE]\+\d\d$"))[:1]:
            raise RankCFError(f"the id {rounded!r} has lost digits. Save the ids as text.")
        if meant.str.contains(r"^(0|[1-9]\d{0,14})[.,]0$").all():  # they were once floats
            meant = meant.str.head(-2)
        whole = meant.cast(pl.Int64, strict=False)
        meant = whole if whole.cast(pl.String).eq_missing(meant).all() else meant
    return ids if meant.equals(written) else ids.replace_strict(written, meant)


def on_all_cores(cells: pl.Series, *steps: pl.Expr) -> list[pl.Series]:
    """A Series' own methods use one core."""
    return cells.to_frame().lazy().select(steps).collect(engine="streaming").get_columns()


def cast(cells: pl.Series, kind: Any) -> pl.Series:
    return on_all_cores(cells, pl.first().cast(kind, strict=False))[0]


def parse_numbers(cells: pl.Series, lines: pl.Series, decimal: str | None) -> pl.Series:
    """Finite numbers, written with a decimal point or a decimal comma."""
    role = cells.name
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        raise RankCFError(f"the {role} column holds {cells.dtype}, not numbers.")
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = cells.cast(pl.String)
    answers = LEAVE_BLANKS_OUT if role in ("rating", "count") else None
    refuse(cells.is_null(), lines, cells, f"the {role} is missing.", answers)
    numbers = cast(cells, pl.Float64)
    if role == "count" and numbers.null_count():
        cells = cells.str.to_lowercase().replace({"true": "1", "yes": "1", "false": "0", "no": "0"})
    is_text = cells.dtype == pl.String
    may_be_grouped = is_text and role == "count" and cells.str.contains(".", literal=True).any()
    if is_text and (numbers.null_count() or decimal == "," or may_be_grouped):
        text = cells.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
        if decimal is None:
            grouped, commas = text.str.contains(THOUSANDS), text.str.contains(",", literal=True)
            is_doubted = grouped & (commas | (role == "count"))
            if (commas & ~grouped).any():  # so the comma is the decimal mark
                is_doubted = grouped & ~commas
            elif (text.str.contains(".", literal=True) & ~grouped).any():
                is_doubted = grouped & commas
            marks = {f"{one!r} is the decimal mark": {"decimal": one} for one in ".,"}
            refuse(is_doubted, lines, cells, "{} may have a decimal or a thousands mark.", marks)
        else:
            thousands = "." if decimal == "," else ","
            in_groups = rf"^[-+]?\d{{1,3}}(\{thousands}\d{{3}})+(\{decimal}\d*)?$"
            stray = text.str.contains(thousands, literal=True) & ~text.str.contains(in_groups)
            refuse(stray, lines, cells, f"{{}} does not have {decimal!r} as its decimal mark.")
            text = text.str.replace_all(thousands, "", literal=True)
        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    refuse(numbers.is_null() | numbers.is_nan(), lines, cells, f"the {role} {{}} is not a number.")
    refuse(numbers.is_infinite(), lines, cells, f"the {role} {{}} is infinite.")
    if role in ("rating", "count"):
        problem = f"the {role} {{}} is beyond the limit of {MAX_MAGNITUDE:g}."
        refuse(numbers.abs() > MAX_MAGNITUDE, lines, cells, problem)
    return numbers
