"""From a `Sheet` to checked ratings or events."""

import re
from functools import partial
from typing import NamedTuple

import polars as pl

from rankcf.data.readers import columns, feedback, grid, times, values
from rankcf.data.readers.cells import Cells
from rankcf.data.readers.options import Answer, Doubt, Options, asking_once
from rankcf.data.readers.sources import Sheet
from rankcf.errors import RankCFError

ROLES = ("user", "item", "rating", "count", "event", "event_weight", "timestamp", "title")
ASIN = r"^B0[0-9A-Z]{8}$"


class Table(NamedTuple):
    frame: pl.DataFrame  # each row's number; then "count" if it holds events, or else "rating"
    notes: tuple[str, ...]
    scale: tuple[float, float] | None = None
    event_types: feedback.EventTypes | None = None


def ratings_table(sheet: Sheet, options: Options) -> Table:
    """Ratings or events, with any times and titles."""
    return asking_once(partial(_ratings_table, sheet), options)


def _ratings_table(sheet: Sheet, options: Options) -> Table:
    if options.grid and not grid.is_long(sheet):
        sheet = grid.as_rows(sheet, options)
    elif not options.columns:
        grid.refuse_grid(sheet)
    cells = Cells(sheet, ROLES, options)
    if sheet.names is None and not options.columns:
        _doubt_order(cells)
    if options.missing is not None:
        cells.leave_out(_is_missing(cells), "hold a value given as missing")
    _doubt_guests(cells)
    types = feedback.keep_types(cells) if options.event else {}
    has_ratings = feedback.settle_ratings(cells)
    if not has_ratings:
        types = types or feedback.keep_types(cells)
        _settle_events(cells)
    cells.parse_ids()
    _settle_times(cells)
    used = {name for role, name in cells.names.items() if role != "rival"}
    unused = [name for name in sheet.names or () if name.strip() and name not in used]
    unused = [name for name in unused if not has_ratings or columns.name_fit(name, "timestamp")]
    cells.notes += [f"Did not use column {', '.join(map(repr, unused[:8]))}."] * bool(unused)
    return Table(cells.frame, tuple(cells.notes), options.scale if has_ratings else None, types)


def _is_missing(cells: Cells) -> pl.Expr:
    """A number such as 0 marks a rating if there are ratings, and otherwise a count or a guest."""
    texts, tests = cells.options.missing_texts, [pl.lit(False)]
    numbers = columns.as_numbers(pl.Series(texts, dtype=pl.String)).drop_nulls().to_list()
    value = "rating" if "rating" in cells else "count"
    for role in filter(cells.__contains__, ("user", "item", value)):
        text = pl.col(role).cast(pl.String).str.strip_chars()
        tests += [text.is_in([one for one in texts if not one.isdigit()])]
        tests += [text.is_null()] * bool({"", "nan"} & set(texts))
        number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        tests += [number.is_in(numbers)] * (role == value or (role, value) == ("user", "count"))
    return pl.any_horizontal(tests)


def _doubt_guests(cells: Cells) -> None:
    """An id such as NA that has more rows than any other may stand for all guests."""
    users = cells.frame["user"].gather_every(len(cells.frame) // 50_000 + 1).drop_nulls()
    tally = values.normalize_ids(users).cast(pl.String).value_counts(sort=True).head(2).rows()
    if cells.options.missing is not None or len(tally) < 2:
        return
    (guest, rows), (_, next_most) = tally
    factor = 1 if guest != "0" else 10 if "rating" not in cells else rows  # many ids count from 0
    if rows <= factor * next_most or not re.match(columns.PATTERNS["guest"], guest.lower()):
        return
    sessions = [name for name in cells.sheet.names or () if "session" in name.lower()]
    answers: dict[str, Answer] = {"that is how guests are marked": {"missing": guest}}
    answers |= {"each session should be a user": {"user": sessions[0]}} if sessions else {}
    answers["it is one real user"] = {"missing": ""}
    raise Doubt(f"the user with the most rows is {guest!r}.", answers)


def _doubt_order(cells: Cells) -> None:
    """With no header, some published files put the item first, and some the rating second."""
    head = cells.frame.head(100_000).cast(pl.String)
    user, item, n_items = head["user"], head["item"], head["item"].n_unique()
    order: Answer = {}
    if len(head) < 12 or "rating" not in cells:
        return
    if user.str.contains(ASIN).any() and not item.str.contains(ASIN).any():
        order = {"user": 2, "item": 1}
    elif n_items <= 21 < head["rating"].n_unique() and columns.are_stars(item):
        order = {"rating": 2, "item": 3}
    elif n_items > 0.9 * len(head) and 3 <= user.n_unique() < n_items / 3:
        order = {"user": 2, "item": 1}
    if order:
        answers = {"they are": order, "the user and the item come first": {"user": 1, "item": 2}}
        raise Doubt("it has no header, and its columns look swapped.", answers)


def _settle_events(cells: Cells) -> None:
    """A shop's log has guests and returns, which are no one's choice of an item."""
    if not cells.options.feedback:
        cells.notes.append("Read as events: each row says that a user chose an item.")
    for role in ("user", "item"):
        cells.leave_out(pl.col(role).is_null(), f"have no {role}")
    if "count" in cells and cells.frame["count"].dtype == pl.Duration:
        cells.put("count", cells.frame["count"].dt.total_seconds())
    if "count" not in cells or "event" in cells:  # a view has no quantity
        counts = pl.col("count").fill_null(1) if "count" in cells else pl.lit(1.0)
        cells.frame = cells.frame.with_columns(count=counts)
    cells.leave_out(cells.parse_numbers("count") <= 0, "have a count of 0 or less, as returns do")
    if "event_weight" in cells:
        cells.leave_out(cells.parse_numbers("event_weight") <= 0, "have a weight of 0 or less")


def _settle_times(cells: Cells) -> None:
    """Unreadable times are left out, unless they must say which of two ratings is later."""
    frame, lines = cells.frame, cells.lines
    is_repeat = lambda: frame.select("user", "item").is_duplicated() & ("rating" in cells)  # noqa: E731
    try:
        if "rival" in cells:
            answer = {f"it is {cells.names['rival']!r}": {"timestamp": cells.names["rival"]}}
            raise Doubt("several columns could be the time.", answer)
        if "year" in cells:
            parts = pl.col("year", "month", "day").cast(pl.Float64, strict=False).cast(pl.Int64)
            frame = frame.with_columns(timestamp=pl.concat_str(parts, separator="-"))
        if "timestamp" not in frame.columns:
            return
        found = times.parse_times(frame["timestamp"], lines, cells.options.day_first)
        found = times.with_time_of_day(found, frame["clock"], lines) if "clock" in cells else found
        if found.has_nulls():
            problem = "the time is missing or unreadable."
            values.refuse(found.is_null() & is_repeat(), lines, found, problem)
        cells.put("timestamp", found)
    except RankCFError as error:
        if "rating" in cells and is_repeat().any():
            problem = f"some pairs are rated twice, and which is later is unclear: {error.args[0]}"
            by_row = {"the later row is the later rating": {"timestamp": "none"}}
            doubt = Doubt(problem, by_row)
            doubt.answers = getattr(error, "answers", {}) | by_row
            raise doubt from None
        cells.notes.append(f"The timestamps are not used: {error}")
        cells.frame = cells.frame.drop("timestamp", strict=False)


def titles_of(frame: pl.DataFrame) -> dict[str, str]:
    """Each item's most usual title, unless the column holds the headings of reviews."""
    if "title" not in frame.columns or frame["title"].dtype.is_nested():
        return {}
    named = frame.select("item", "title").drop_nulls().group_by("item", "title").len()
    if len(named) > 1.2 * named["item"].n_unique():
        return {}
    named = named.cast({"item": pl.String, "title": pl.String}).sort("len", "title")
    return dict(zip(named["item"], named["title"].str.strip_chars(), strict=True))
