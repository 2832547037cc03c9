"""Where a table starts, and whether it has a header."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rankcf.data.readers.columns import (
    OPTIONAL,
    NoLayoutError,
    match_header,
    name_fit,
    plain_name,
    read_header,
    require_roles,
)
from rankcf.errors import RankCFError

NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
TIME = re.compile(r"0|\d{8,}(\.\d+)?|.*\d[-/. ]\w+[-/., ]+\d.*")


class Layout(NamedTuple):
    """Where the data starts and where each role's column is."""

    first_line: int
    places: dict[str, int]
    width: int
    has_header: bool
    notes: tuple[str, ...]


def find_layout(
    rows: list[tuple[int, list[str]]], roles: Sequence[str], chosen: Mapping[str, str]
) -> Layout:
    """From the first rows: a header of known names, or else columns in the order of `roles`."""
    needed = [role for role in roles if role not in OPTIONAL]
    if not rows:
        raise NoLayoutError("it is empty.")
    by_name = {role: name for role, name in chosen.items() if not name.isdigit()}
    for at, (line, cells) in enumerate(rows[:30]):
        named = match_header(
            cells, [role for role in roles if role in by_name or role not in chosen], by_name
        )
        known = {at for at, cell in enumerate(cells) for role in needed if name_fit(cell, role)}
        if len(known | set(named.values())) >= 2 and not any(map(NUMBER.fullmatch, cells[:3])):
            places, notes = read_header(cells, roles, chosen)
            return Layout(line + 1, places, len(cells), True, _skipped(rows[:at], places) + notes)
    return _without_header(rows, roles, needed, chosen)


def _without_header(
    rows: list[tuple[int, list[str]]],
    roles: Sequence[str],
    needed: list[str],
    chosen: Mapping[str, str],
) -> Layout:
    # Only a comment or a line of words can be a title: anything else may be a broken rating.
    at = 0
    while at < len(rows) - 1 and _is_title(rows[at][1]):
        at += 1
    (line, cells), below = rows[at], [row for _, row in rows[at + 1 :]]
    if len(cells) < len(needed):
        raise NoLayoutError(
            f"line {line} has {len(cells)} column(s), too few for {', '.join(needed)}."
        )
    labels = cells if cells[0] else cells[1:]
    if len(labels) > 2 and labels == [str(number) for number in range(len(labels))]:
        raise RankCFError(
            f"line {line} may be a row of data, or a frame's column numbers. Put the header "
            f"{','.join(needed)} above it or in its place."
        )
    in_order = {role: str(place + 1) for place, role in enumerate(needed)} | dict(chosen)
    places = match_header(cells, list(in_order), in_order)
    require_roles(cells, places, roles, in_order)
    if _is_header(cells, below, places):
        if not set(needed) <= set(chosen):
            try:
                require_roles(cells, match_header(cells, roles, chosen), roles, chosen)
            except NoLayoutError as error:
                raise NoLayoutError(
                    f"line {line} is no row of data; as a header, {error}"
                ) from None
        return Layout(line + 1, places, len(cells), False, _skipped(rows[: at + 1], {}))
    notes = _skipped(rows[:at], places)
    if not chosen and len(needed) == 3 and any(cells[3:]):
        fourth = [row[3] for row in (cells, *below) if len(row) > 3]
        if "timestamp" in roles and all(map(TIME.fullmatch, fourth)):
            places["timestamp"] = 3
        elif "score" in roles or all(map(NUMBER.fullmatch, fourth)):
            raise RankCFError(
                f"with no header, column 3 or 4 of line {line} could be the {needed[2]}: the first "
                "may be a row number, or a decimal comma may have split it. Add a header, or use "
                f"--column {needed[2]}=3."
            )
    taken = ", ".join(f"{place + 1} as {role}" for role, place in places.items())
    return Layout(line, places, len(cells), False, (*notes, f"No header: took column {taken}."))


def _is_header(cells: list[str], below: list[list[str]], places: Mapping[str, int]) -> bool:
    """Whether a first row of unknown names differs from the rows below as only a header would."""
    if name_fit(cells[0], "user") > 2 or plain_name(cells[0]) == "id":  # a users-by-items grid
        return True
    if any(re.search(r"\d", cell) for cell in cells):
        return False
    value = places.get("rating", places.get("score"))
    if value is not None:
        return cells[value].casefold() not in ("", "na", "n/a", "nan", "null", "none", "-", "inf")
    return bool(below) and all(NUMBER.fullmatch(cell) for row in below for cell in row[:2])


def _is_title(cells: list[str]) -> bool:
    first = cells[0]
    is_words = not any(cells[1:]) and " " in first and first[0].isalpha()
    return is_words or first.startswith("sep=") or first == "#" or first.startswith("# ")


def _skipped(rows: list[tuple[int, list[str]]], places: Mapping[str, int]) -> tuple[str, ...]:
    for line, cells in rows:
        number = places.get("rating", len(cells))
        is_full = max(places.values(), default=0) < len(cells) and all(
            cells[at] for at in places.values()
        )
        if is_full and number < len(cells) and NUMBER.fullmatch(cells[number]):
            raise RankCFError(f"line {line} looks like a rating but stands above the header.")
    return (f"Skipped {len(rows)} line(s) of text above the table.",) if rows else ()
