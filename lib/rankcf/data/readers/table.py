"""From a `Sheet` to a frame with one checked column for each role, after each row's number."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from rankcf.data.readers import columns, feedback, grid, values
from rankcf.data.readers.options import Options
from rankcf.data.readers.sources import Sheet
from rankcf.errors import RankCFError

RATINGS = ("user", "item", "rating", "count", "timestamp", "title")
PAIRS = ("user", "item", "rating")
LISTS = ("user", "item", "score", "rank", "trained_on")
ASIN = r"^B0[0-9A-Z]{8}$"


class Table(NamedTuple):
    frame: pl.DataFrame  # it has "count" if it holds events, and "rating" if ratings
    notes: tuple[str, ...]
    scale: tuple[float, float] | None = None


def ratings_table(sheet: Sheet, options: Options) -> Table:
    """Ratings or events, with any times and titles."""
    if options.grid and not grid.is_long(sheet):
        sheet = grid.as_rows(sheet, options)
    elif not options.columns:
        grid.refuse_grid(sheet)
    has_value = _has_rating(sheet, options) if sheet.names else sheet.width <= 4
    roles = RATINGS if has_value or options.feedback != "events" else RATINGS[:2] + RATINGS[3:]
    frame, names, notes = _cells(sheet, roles, options)
    if options.missing is not None:
        is_missing = _is_missing(frame, options)
        frame, notes = _without(frame, is_missing, "hold a value given as missing", notes)
    is_vague = columns.plain_name(names.get("rating", "value")) in ("value", "weight", "amount")
    is_named = "rating" in options.columns or not is_vague
    if options.feedback == "events" and "rating" in frame.columns and frame["rating"].has_nulls():
        frame = frame.drop("rating")
    if "rating" in frame.columns:
        frame = _with_numbers(frame, "rating", options)
        if sheet.names is None and not options.columns:
            _refuse_swapped(frame)
        levels = feedback.Levels(frame["rating"])
        if "count" in options.columns or feedback.are_events(levels, is_named, options):
            may_count = not is_named or levels.values[-1] <= 1 or levels.are_counts()
            counts = may_count and "count" not in frame.columns
            frame = frame.rename({"rating": "count"}) if counts else frame.drop("rating")
    elif options.feedback == "ratings" and "count" in frame.columns:
        frame = _with_numbers(frame.rename({"count": "rating"}), "rating", options)
        levels = feedback.Levels(frame["rating"])
    elif options.feedback == "ratings" or options.scale:
        raise RankCFError(f"found no rating column. {columns.how_to_name(['rating'])}")
    if "rating" in frame.columns:
        frame = frame.drop("count", strict=False)
        feedback.check_ratings(levels, frame.to_series(0), is_named, options)
    else:
        unused = [name for name in sheet.names or () if name.strip() and name not in names.values()]
        notes += (f"Did not use column {', '.join(map(repr, unused[:8]))}.",) * bool(unused)
        frame, notes = _events(frame, options, notes)
    frame, notes = _with_times(_with_ids(frame, sheet), options, notes)
    return Table(frame, notes, options.scale if "rating" in frame.columns else None)


def _has_rating(sheet: Sheet, options: Options) -> bool:
    """With `--feedback events`, a column of unknown name is not taken for ratings."""
    is_in_header = any(columns.name_fit(name, "rating") for name in sheet.names or ())
    return is_in_header or "rating" in options.columns


def pairs_table(sheet: Sheet, options: Options) -> Table:
    """Users and items, and the text of any ratings."""
    roles = PAIRS if sheet.names is None or _has_rating(sheet, options) else PAIRS[:2]
    frame, _, notes = _cells(sheet, roles, options)
    return Table(_with_ids(frame, sheet), notes)


def items_table(sheet: Sheet, options: Options) -> Table:
    """Items, or pairs if there is a column of users."""
    names = sheet.names or ["user"]
    if "user" in options.columns or any(columns.name_fit(name, "user") for name in names):
        return pairs_table(sheet, options)
    chosen = {role: name for role, name in options.columns.items() if role == "item"}
    places = {"item": 0}
    if len(names) > 1:
        places = columns.by_name(names, ["item"], chosen, sheet.column)[0]
    if "item" not in places:
        raise RankCFError(f"found no item column. {columns.how_to_name(['item'])}")
    items = blank_as_null(sheet.column(places["item"])).drop_nulls()
    unused = [repr(name) for at, name in enumerate(names) if name and at != places["item"]]
    notes = (f"Did not use column {', '.join(unused)}: the list is for everyone.",) * bool(unused)
    return Table(values.parse_ids(items, sheet.is_text, True).to_frame("item"), sheet.notes + notes)


def lists_table(sheet: Sheet, options: Options) -> Table:
    """Users, items and scores. Ranks, of which the lowest is best, may stand for scores."""
    if columns.name_fit(options.columns.get("score", ""), "rank"):
        chosen = dict(options.columns)
        chosen["rank"] = chosen.pop("score")
        options = replace(options, columns=chosen)
    frame, names, notes = _cells(sheet, LISTS, options)
    role = "score" if "score" in frame.columns else "rank"
    role = "rank" if "rank" in frame.columns and "rank" in options.columns else role
    if role not in frame.columns:
        raise RankCFError(
            "found no score column. Name it with --column score=NAME, or with --column rank=NAME "
            "if it holds positions and 1 is best."
        )
    frame = _with_numbers(frame, role, options)
    lists = frame.select("user", score=role)
    are_positions = holds_positions(lists) and not (sheet.names and runs_down(lists))
    if role == "rank" and options.shared and columns.name_fit(names.get("rank", ""), "score"):
        role = "rank" if are_positions else "score"  # the option was meant for another file
    elif are_positions and "rank" not in frame.columns and "score" not in options.columns:
        which = names.get("score", "3")
        raise RankCFError(
            "each list's scores count in ones, as positions do. If the lowest is best, use "
            f"--column rank={which}. If the highest is, use --column score={which}."
        )
    frame = frame.with_columns(score=lists["score"] * (-1 if role == "rank" else 1))
    return Table(_with_ids(frame, sheet), notes)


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


def _cells(
    sheet: Sheet, roles: Sequence[str], options: Options
) -> tuple[pl.DataFrame, dict[str, str], tuple[str, ...]]:
    """Each role's raw cells, its name in the header, and notes. Rows that hold no data are gone."""

    def sample(at: int) -> pl.Series:
        cells = sheet.column(at).gather_every(len(sheet.lines) // 500 + 1)
        text = pl.Series(dtype=pl.String) if cells.dtype.is_nested() else cells.cast(pl.String)
        return text.str.strip_chars().replace("", None).drop_nulls()

    chosen = {role: name for role, name in options.columns.items() if role in roles}
    if options.shared and grid.is_long(sheet):  # numbers were meant for a file with no header
        chosen = {role: name for role, name in chosen.items() if not name.isdigit()}
    if sheet.names is None:
        places, notes = columns.by_place(sheet.width, roles, chosen, sample)
    else:
        chosen = chosen if sheet.lines.name == "line" else _counted_from_1(chosen, sheet.names)
        places, notes = columns.by_name(sheet.names, roles, chosen, sample)
    if absent := [role for role in ("user", "item") if role not in places]:
        header = ", ".join(map(repr, (sheet.names or ())[:12]))
        where = f"line {sheet.lines[0] - 1}'s " if sheet.lines.name == "line" else ""
        raise RankCFError(
            f"found no {' or '.join(absent)} column among {where}{header}. "
            + columns.how_to_name(absent)
        )
    if sheet.surplus is not None and sheet.surplus.null_count() < len(sheet.surplus):
        problem = f"it has more than the table's {sheet.width} columns, ending in {{}}."
        values.refuse(sheet.surplus.str.strip_chars() != "", sheet.lines, sheet.surplus, problem)
    frame = pl.DataFrame(
        {sheet.lines.name: sheet.lines}
        | {role: blank_as_null(sheet.column(at)) for role, at in places.items()}
    )
    filled = pl.sum_horizontal(pl.col(role).is_not_null() for role in places)
    if any(frame.null_count().row(0)):
        frame = frame.filter(filled > 0)
        is_stray = (filled == 1) & pl.col("user").is_null() & (len(places) > 2)
        frame, notes = _without(frame, is_stray, "hold only a stray cell", notes)
    label = pl.coalesce(pl.col("user", "item").cast(pl.String))
    is_total = label.str.contains(columns.TOTAL).fill_null(False)
    totals = len(frame.tail(3).filter(is_total))
    if totals and len(frame.filter(is_total)) == totals < len(frame):
        frame, notes = _without(frame, is_total, "are a spreadsheet's totals", notes)
    if frame.is_empty():
        raise RankCFError("it has no rows.")
    names = {role: sheet.names[at] for role, at in places.items() if sheet.names}
    return frame, names, sheet.notes + notes


def blank_as_null(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype == pl.String and (cells < "!").any():  # so some cell may be blank
        return cells.set((cells.str.strip_chars() == "").fill_null(False), None)
    return cells


def _counted_from_1(chosen: dict[str, str], names: list[str]) -> dict[str, str]:
    """pandas labels unnamed columns 0, 1, 2, so a chosen number may be a label or a count."""
    numbers = {role: name for role, name in chosen.items() if name.isdigit()}
    if not set(numbers.values()) <= set(names):
        return chosen
    as_labels = {role: str(names.index(name) + 1) for role, name in numbers.items()}
    if as_labels != numbers and all(1 <= int(name) <= len(names) for name in numbers.values()):
        raise RankCFError("the column numbers may be labels or count from 1. Name the columns.")
    return {**chosen, **as_labels}


def _without(
    frame: pl.DataFrame, is_out: pl.Expr, why: str, notes: tuple[str, ...]
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    lines = frame.filter(is_out).to_series(0)
    if lines.is_empty():
        return frame, notes
    if len(lines) == len(frame):
        raise RankCFError(f"all its rows {why}.")
    note = f"Left out {len(lines):,} row(s) that {why}, such as {lines.name} {lines[0]}."
    return frame.filter(~is_out.fill_null(False)), (*notes, note)


def _is_missing(frame: pl.DataFrame, options: Options) -> pl.Expr:
    texts = options.missing_texts
    numbers = pl.Series(texts).str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
    tests = [pl.lit(False)]
    for role in {"rating", "count"} & set(frame.columns):
        text = pl.col(role).cast(pl.String).str.strip_chars()
        number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        tests += [text.is_in(texts), number.is_in(numbers.to_list())]
    if {"", "nan"} & set(texts):
        tests += [pl.col(role).is_null() for role in frame.columns if role in RATINGS[:4]]
    return pl.any_horizontal(tests)


def _with_numbers(frame: pl.DataFrame, role: str, options: Options) -> pl.DataFrame:
    numbers = values.parse_numbers(frame[role], frame.to_series(0), options.decimal)
    return frame.with_columns(numbers)


def _with_ids(frame: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    for role in ("user", "item"):
        problem = f"the {role} is missing. Fill it in, or leave such rows out with --missing ''."
        values.refuse(frame[role].is_null(), frame.to_series(0), frame[role], problem)
    return frame.with_columns(
        values.parse_ids(frame[role], sheet.is_text, sheet.surplus is not None)
        for role in ("user", "item")
    )


def _events(
    frame: pl.DataFrame, options: Options, notes: tuple[str, ...]
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A shop's log has guests and returns, which are no one's choice of an item."""
    notes += ("Read as events: each row says that a user chose an item.",) * (not options.feedback)
    for role in ("user", "item"):
        frame, notes = _without(frame, pl.col(role).is_null(), f"have no {role}", notes)
    if "count" not in frame.columns:
        return frame.with_columns(count=1.0), notes
    frame = _with_numbers(frame, "count", options)
    return _without(frame, pl.col("count") <= 0, "have a count of 0 or less, as returns do", notes)


def _refuse_swapped(frame: pl.DataFrame) -> None:
    """With no header, some published files put the item first, and some the rating second."""
    user, item = (frame[role].cast(pl.String) for role in ("user", "item"))
    n_items, order = item.head(100_000).n_unique(), None
    if len(frame) < 12:
        return
    if user.head(200).str.contains(ASIN).any() and not item.head(200).str.contains(ASIN).any():
        order = "--column user=2 --column item=1"
    elif (
        n_items <= 21 < frame["rating"].n_unique()
        and columns.looks_like_scale(item.head(200))
        and frame["rating"].gt(100).any()
    ):
        order = "--column rating=2 --column item=3"
    elif n_items > 0.9 * len(frame) and 3 <= user.n_unique() < n_items / 3:
        order = "--column user=2 --column item=1"
    if order:
        raise RankCFError(
            f"it has no header, and its columns look swapped. If they are, use {order}. If they "
            "are user, item and rating, use --column user=1 --column item=2."
        )


def _with_times(
    frame: pl.DataFrame, options: Options, notes: tuple[str, ...]
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Unreadable times are left out, unless they must say which of two ratings is later."""
    lines = frame.to_series(0)
    try:
        if "rival" in frame.columns:
            advice = columns.how_to_name(["timestamp"])
            raise RankCFError(f"several columns could be the time. {advice}")
        if "timestamp" not in frame.columns:
            return frame, notes
        times = values.parse_times(frame["timestamp"], lines, options.day_first)
        times = values.with_time_of_day(times, frame["clock"], lines) if "clock" in frame else times
        if "rating" in frame.columns and times.has_nulls():
            is_unclear = times.is_null() & frame.select("user", "item").is_duplicated()
            values.refuse(is_unclear, lines, times, "the time is missing or unreadable.")
        return frame.with_columns(timestamp=times), notes
    except RankCFError as error:
        if "rating" in frame.columns and frame.select("user", "item").is_duplicated().any():
            problem = f"some pairs are rated twice, and which is later is unclear: {error}"
            raise RankCFError(problem) from None
        note = f"The timestamps are not used: {error}"
        return frame.drop("timestamp", strict=False), (*notes, note)


def titles_of(frame: pl.DataFrame) -> dict[str, str]:
    """Each item's most usual title, unless the column holds the headings of reviews."""
    if "title" not in frame.columns or frame["title"].dtype.is_nested():
        return {}
    named = frame.select("item", "title").drop_nulls().group_by("item", "title").len()
    if len(named) > 1.2 * named["item"].n_unique():
        return {}
    named = named.cast({"item": pl.String, "title": pl.String}).sort("len", "title")
    return dict(zip(named["item"], named["title"].str.strip_chars(), strict=True))
