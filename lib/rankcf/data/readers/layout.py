"""Which row is the header, and which column is which."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rankcf.errors import RankCFError, unknown_name

NAMES = {
    "user": "user u uid customer client member person respondent reviewer rater reader buyer "
    "shopper account visitor participant profile cust subscriber viewer student",
    "item": "item i iid movie film product article book isbn asin sku song track artist game "
    "anime joke show recipe business restaurant course video title",
    "rating": "rating r rate rated score stars star starrating vote grade value mark overall "
    "preference bookrating userrating reviewscore",
    "score": "score prediction predicted predictedrating estimate",
    "timestamp": "timestamp time date datetime ts ratedat createdat created when unixtime "
    "unixreviewtime reviewdate ratingdate daterated ratedon updatedat",
    "title": "title movietitle filmtitle booktitle itemtitle producttitle itemname productname",
}
OPTIONAL = ("timestamp", "title")
NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
TIME = re.compile(r"0|\d{8,}(\.\d+)?|.*\d[-/. ]\w+[-/., ]+\d.*")


class Layout(NamedTuple):
    """Where the data starts and where each role's column is."""

    first_line: int
    places: dict[str, int]
    width: int
    has_header: bool
    notes: tuple[str, ...]


class NoLayoutError(RankCFError):
    """These rows, cut this way, are not a table of the wanted kind."""


class NoSuchColumnError(NoLayoutError):
    """A column that the caller named is not there."""


def _plain(name: str) -> str:
    """'User ID', 'user_id:token' and 'Rating (1-5)' without their decoration."""
    name = re.sub(r"[(\[].*|:.*", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"[\W_]", "", name)


def _fit(name: str, role: str) -> int:
    """How surely a column's name means this role; 0 is not at all."""
    plain, usual = _plain(name), NAMES[role].split()
    if role in ("user", "item"):
        stem = re.sub(r"^id|(id|no|nr|number|code|key)$", "", plain)
        if stem != plain and stem in usual:
            return 5 if stem == role else 4
        if re.sub(r"(name|title|s)$", "", plain) in usual and plain not in usual:
            return 1
    if role == "timestamp" and plain not in usual:
        return int(re.search(r"[_ ](at|on|date|time)$", name.strip().lower()) is not None)
    if role == "timestamp" and plain == "time":  # may be only the time of day
        return 1
    return (
        3 if plain == role else 1 if plain == "title" and role == "item" else 2 * (plain in usual)
    )


def match_header(
    names: Sequence[str], roles: Sequence[str], chosen: Mapping[str, str]
) -> dict[str, int]:
    """The column of each role; `chosen` names or numbers override the usual names."""
    places: dict[str, int] = {}
    for role in sorted(roles, key=lambda role: role not in chosen):
        if role not in chosen:
            fits = [_fit(name, role) * (at not in places.values()) for at, name in enumerate(names)]
        elif chosen[role].isdigit():
            fits = [int(at + 1 == int(chosen[role])) for at in range(len(names))]
        else:
            fits = [
                int(name.strip().casefold() == chosen[role].strip().casefold()) for name in names
            ]
        best = [at for at, fit in enumerate(fits) if fit == max(fits) > 0]
        if len(best) == 1:
            places[role] = best[0]
        elif best and role not in OPTIONAL and {"user", "item"} & {*places, role}:
            both = " and ".join(repr(names[at]) for at in best)
            raise RankCFError(f"columns {both} could each be the {role}. {_how_to_name([role])}")
    return places


def require_roles(
    names: Sequence[str], places: Mapping[str, int], roles: Sequence[str], chosen: Mapping[str, str]
) -> None:
    """Refuse a header that lacks a needed or a chosen column."""
    needed = [place for role, place in places.items() if role != "title"]
    if len(set(needed)) < len(needed):
        raise RankCFError("one column cannot have two roles.")
    missing = [r for r in roles if r not in places and (r not in OPTIONAL or r in chosen)]
    for role in missing:
        if role in chosen:
            raise NoSuchColumnError(str(unknown_name(f"{role} column", chosen[role], names)))
    if missing:
        raise NoLayoutError(
            f"found no {' or '.join(missing)} column among {', '.join(map(repr, names[:12]))}. "
            + _how_to_name(missing)
        )


def _how_to_name(roles: Sequence[str]) -> str:
    options = " ".join(f"--column {role}=NAME" for role in roles)
    return f"Name it with {options} (in Python: {roles[0]}='NAME')."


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
        known = {at for at, cell in enumerate(cells) for role in needed if _fit(cell, role)}
        if len(known | set(named.values())) >= 2 and not any(map(NUMBER.fullmatch, cells[:3])):
            places = match_header(cells, roles, chosen)
            require_roles(cells, places, roles, chosen)
            return Layout(line + 1, places, len(cells), True, _skipped(rows[:at], places))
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
        elif "score" in roles or all(re.fullmatch(r"\d\d?", cell) for cell in fourth):
            raise RankCFError(
                f"with no header, column 3 or 4 of line {line} could be the {needed[2]}, or a "
                f"decimal comma may have split it. Add a header, or use --column {needed[2]}=3."
            )
    taken = ", ".join(f"{place + 1} as {role}" for role, place in places.items())
    return Layout(line, places, len(cells), False, (*notes, f"No header: took column {taken}."))


def _is_header(cells: list[str], below: list[list[str]], places: Mapping[str, int]) -> bool:
    """Whether a first row of unknown names differs from the rows below as only a header would."""
    if _fit(cells[0], "user") > 2:  # a users-by-items grid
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
