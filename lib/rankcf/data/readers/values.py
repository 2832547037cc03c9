"""Cells as ids, numbers and times. A bad one is named by its line."""

import polars as pl

from rankcf.data.ids import normalize_ids
from rankcf.errors import RankCFError

FORMULA = r"'*[=+\-@]"  # a spreadsheet would run a cell that starts so; `write` puts ' before it
THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
DAY_AND_MONTH = r"^(\d{1,2})([-/.])(\d{1,2})[-/.]\d{2,4}\b"
MAX_MAGNITUDE = 1e15
DAY = 86_400_000_000  # dates are held in microseconds


def refuse(bad: pl.Series, lines: pl.Series, cells: pl.Series, problem: str) -> None:
    """Name the first bad cell by `lines`, whose name is the word for them; `{}` is the cell."""
    if bad.any():
        first = bad.arg_max() or 0
        more = f" The same goes for {bad.sum() - 1:,} more." if bad.sum() > 1 else ""
        problem = problem.format(repr(cells[first]))
        raise RankCFError(f"{lines.name} {lines[first]}: {problem}{more}")


def parse_ids(cells: pl.Series, from_text: bool, is_guarded: bool) -> pl.Series:
    """Ids from text become whole numbers only if that changes how none of them is written."""
    ids = normalize_ids(cells) if not from_text or cells.dtype != pl.String else cells
    if ids.dtype != pl.String:
        return ids
    if from_text and ids.head(100).cast(pl.Int64, strict=False).null_count() == 0:
        text = pl.first()  # the usual case, of plain whole numbers, needs no look-up
        is_plain = ((text >= "1") | (text == "0")).alias("is_plain")
        whole, plain = _on_all_cores(ids, text.cast(pl.Int64, strict=False), is_plain)
        if not whole.null_count() and plain.all():
            return whole
    (written,) = _on_all_cores(ids, pl.first().unique())
    meant = written.str.strip_chars()
    if (composed := meant.str.normalize("NFC")).n_unique() < meant.n_unique():
        meant = composed  # an accent can be spelt in two ways
    if is_guarded:
        meant = meant.str.replace(f"^'({FORMULA})", "$1")
    if from_text:
        if meant.str.contains(r"^(0|[1-9]\d{0,14})[.,]0$").all():  # they were once floats
            meant = meant.str.head(-2)
        whole = meant.cast(pl.Int64, strict=False)
        meant = whole if whole.cast(pl.String).eq_missing(meant).all() else meant
    return ids if meant.equals(written) else ids.replace_strict(written, meant)


def _on_all_cores(cells: pl.Series, *steps: pl.Expr) -> list[pl.Series]:
    """A Series' own methods use one core."""
    return cells.to_frame().lazy().select(steps).collect(engine="streaming").get_columns()


def _cast(cells: pl.Series, kind: type[pl.DataType]) -> pl.Series:
    return _on_all_cores(cells, pl.first().cast(kind, strict=False))[0]


def parse_numbers(cells: pl.Series, lines: pl.Series, decimal: str | None) -> pl.Series:
    """Finite numbers, written with a decimal point or a decimal comma."""
    role = cells.name
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        raise RankCFError(f"the {role} column holds {cells.dtype}, not numbers.")
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = cells.cast(pl.String)
    advice = "To leave such rows out, use --missing ''." if role in ("rating", "count") else ""
    refuse(cells.is_null(), lines, cells, f"the {role} is missing. {advice}")
    numbers = _cast(cells, pl.Float64)
    if role == "count" and numbers.null_count():
        cells = cells.str.to_lowercase().replace({"true": "1", "yes": "1", "false": "0", "no": "0"})
    if cells.dtype == pl.String and (numbers.null_count() or decimal == ","):
        text = cells.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
        commas, grouped = text.str.contains(",", literal=True), text.str.contains(THOUSANDS)
        if decimal is None and commas.any():
            unsure = grouped & ~commas if (commas & ~grouped).any() else grouped & commas
            advice = "Say which with --decimal , or --decimal . (in Python: decimal=',')."
            refuse(unsure, lines, cells, f"{{}} may have a decimal or a thousands mark. {advice}")
        if decimal:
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


def parse_times(cells: pl.Series, lines: pl.Series, day_first: bool | None) -> pl.Series:
    """Whole numbers that sort as the times do, or null where a cell is blank or unreadable."""
    if cells.dtype in (pl.Date, pl.Datetime):
        cells = cells.dt.epoch("us")
    if not cells.dtype.is_numeric():
        cells = cells.cast(pl.String)
        numbers = _cast(cells, pl.Int64)
        if numbers.null_count():
            cells = cells.str.strip_chars().replace("", None)
            numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if 2 * numbers.count() < cells.count():
            return _parse_dates(cells, lines, day_first)
        cells = numbers
    cells = cells.fill_nan(None) if cells.dtype.is_float() else cells
    refuse(cells.is_null() & (cells.count() == 0), lines, cells, "the time is missing.")
    if cells.dtype.is_float() and (cells != cells.round()).any():
        cells = (cells * (1e6 if cells.abs().le(1e12).all() else 1)).round()
    times = cells.cast(pl.Int64, strict=False)
    refuse(times.is_null() & (times.count() == 0), lines, cells, "{} is not a time.")
    if times.is_between(10**6, 32 * 10**6).all():
        ends_in_year = (times % 10_000).is_between(1900, 2099)  # no month is 19 or 20
        problem = "{} ends in its year. Write dates as 2024-01-31."
        refuse(ends_in_year & ends_in_year.all(), lines, cells, problem)
    return times


def with_time_of_day(dates: pl.Series, cells: pl.Series, lines: pl.Series) -> pl.Series:
    """Whole numbers that sort by date and then by the clock, if the cells are times of day."""
    if cells.dtype not in (pl.String, pl.Time):
        return dates
    clock = cells.cast(pl.String).str.extract(r"(\d{1,2}:\d\d.*)")
    if clock.is_null().all():
        return dates
    moments = _parse_dates("2000-01-01 " + clock.fill_null("0:00"), lines, None).fill_null(0)
    if (dates % DAY == 0).all():
        return dates + moments % DAY
    both = pl.DataFrame({"date": dates, "clock": moments}).to_struct()  # dates in an unknown unit
    return both.rank("dense").cast(pl.Int64).set(dates.is_null(), None)


def _parse_dates(cells: pl.Series, lines: pl.Series, day_first: bool | None) -> pl.Series:
    import pandas as pd

    every, is_first = cells, cells.is_first_distinct() & cells.is_not_null()
    cells, lines = cells.filter(is_first), lines.filter(is_first)
    has_date = cells.str.contains(r"\d{4}|\d[-/. ]\w+[-/., ]+\d")
    refuse(~has_date & (not has_date.any()), lines, cells, "{} has no date in it.")
    cells, lines = cells.filter(has_date), lines.filter(has_date)
    if day_first is None:
        short = cells.str.contains(r"^\d\d-\d\d-\d\d\b")
        refuse(short, lines, cells, "{} may start or end with its year. Write dates as 2024-01-31.")
    first, mark, second = cells.str.extract_groups(DAY_AND_MONTH).struct.unnest().get_columns()
    first, second = first.cast(pl.Int8), second.cast(pl.Int8)
    if day_first is None:
        day_first = bool((first > 12).any() or ((mark == ".").any() and not (second > 12).any()))
        if not day_first and not (second > 12).any():
            advice = "Say which with --day-first or --month-first (in Python: day_first=True)."
            unsure = (first != second).fill_null(False)
            refuse(unsure, lines, cells, f"{{}} may put the day or the month first. {advice}")
    month = second if day_first else first
    refuse((month > 12).fill_null(False), lines, cells, "{} has day and month in another order.")
    in_order = "$3/$1/$4" if day_first else "$1/$3/$4"
    spelt = cells.str.replace(r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{2,4})\b", in_order)
    parsed = pd.to_datetime(spelt.to_list(), format="mixed", utc=True, errors="coerce")
    moments = pl.Series(parsed.tz_localize(None).as_unit("us").to_numpy()).to_physical()
    times = every.replace_strict(cells, moments, default=None, return_dtype=pl.Int64)
    is_hopeless = 2 * times.count() < every.count()
    refuse(moments.is_null() & is_hopeless, lines, cells, "{} is not a date.")
    return times
