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


class Layout(NamedTuple):
    """Where the data starts and where each role's column is."""

    first_line: int
    places: dict[str, int]
    width: int
    has_header: bool
    notes: tuple[str, ...]


class NoLayoutError(RankCFError):
    """These rows, cut this way, are not a table of the wanted kind."""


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
    return (
        3 if plain == role else 1 if plain == "title" and role == "item" else 2 * (plain in usual)
    )


def match_header(
    names: Sequence[str], roles: Sequence[str], chosen: Mapping[str, str]
) -> dict[str, int]:
    """The column of each role that these names offer; `chosen` overrides the usual names."""
    places: dict[str, int] = {}
    for role in sorted(roles, key=lambda role: role not in chosen):
        if role in chosen:
            wanted = str(chosen[role]).strip().casefold()
            fits = [int(name.strip().casefold() == wanted) for name in names]
        else:
            fits = [_fit(name, role) * (at not in places.values()) for at, name in enumerate(names)]
        best = [at for at, fit in enumerate(fits) if fit == max(fits) > 0]
        if len(best) == 1:
            places[role] = best[0]
        elif best and role != "title" and {"user", "item"} & {*places, role}:
            both = " and ".join(repr(names[at]) for at in best)
            raise RankCFError(f"columns {both} could each be the {role}. {_how_to_name([role])}")
    return places


def require_roles(
    names: Sequence[str], places: Mapping[str, int], roles: Sequence[str], chosen: Mapping[str, str]
) -> None:
    """Refuse a header that lacks a needed or a chosen column."""
    missing = [r for r in roles if r not in places and (r not in OPTIONAL or r in chosen)]
    for role in missing:
        if role in chosen:
            raise NoLayoutError(str(unknown_name(f"{role} column", chosen[role], names)))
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
    if not chosen or not all(str(place).isdigit() for place in chosen.values()):
        for at, (line, cells) in enumerate(rows[:30]):
            places = match_header(cells, roles, chosen)
            if len(places.keys() & needed) >= 2 and not any(map(NUMBER.fullmatch, cells[:3])):
                require_roles(cells, places, roles, chosen)
                return Layout(line + 1, places, len(cells), True, _skipped(rows[:at], places))
    return _without_header(rows, roles, needed, chosen)


def _without_header(
    rows: list[tuple[int, list[str]]],
    roles: Sequence[str],
    needed: list[str],
    chosen: Mapping[str, str],
) -> Layout:
    # Only a line of words in one cell can be a title: anything else may be a broken rating.
    at = 0
    while at < len(rows) - 1 and _is_title(rows[at][1]):
        at += 1
    line, cells = rows[at]
    places = {role: place for place, role in enumerate(needed)}
    by_number = {role: int(place) - 1 for role, place in chosen.items() if str(place).isdigit()}
    places |= by_number
    if len(by_number) < len(chosen):
        require_roles(cells, match_header(cells, roles, chosen), roles, chosen)
    if min(places.values()) < 0 or len(set(places.values())) < len(places):
        raise RankCFError("give each column a different number, counting from 1.")
    if max(places.values()) >= len(cells):
        raise NoLayoutError(
            f"line {line} has {len(cells)} column(s), too few for {', '.join(needed)}."
        )
    words = not any(re.search(r"\d", cell) for cell in cells)
    if len(needed) > 2 and words and not NUMBER.fullmatch(cells[places[needed[2]]]):
        if not by_number:
            try:
                require_roles(cells, match_header(cells, roles, {}), roles, {})
            except NoLayoutError as error:
                raise NoLayoutError(
                    f"line {line} holds no {needed[2]}; as a header, {error}"
                ) from None
        return Layout(line + 1, places, len(cells), False, _skipped(rows[: at + 1], places))
    if "timestamp" in roles and not chosen and len(cells) >= 4 and cells[3] and not any(cells[4:]):
        sample = [row[3] for _, row in rows[at:] if len(row) > 3]
        if all(re.fullmatch(r"0|\d{8,}(\.\d+)?|.*\d[-/. ]\w+[-/., ]+\d.*", one) for one in sample):
            places["timestamp"] = 3
    taken = ", ".join(f"{place + 1} as {role}" for role, place in places.items())
    notes = () if chosen else (f"No header: took column {taken}.",)
    return Layout(line, places, len(cells), False, _skipped(rows[:at], places) + notes)


def _is_title(cells: list[str]) -> bool:
    first = cells[0]
    return first.startswith(("#", "sep=")) or (
        not any(cells[1:]) and " " in first and first[0].isalpha()
    )


def _skipped(rows: list[tuple[int, list[str]]], places: Mapping[str, int]) -> tuple[str, ...]:
    for line, cells in rows:
        number = places.get("rating", len(cells))
        is_full = max(places.values()) < len(cells) and all(cells[at] for at in places.values())
        if is_full and number < len(cells) and NUMBER.fullmatch(cells[number]):
            raise RankCFError(f"line {line} looks like a rating but stands above the header.")
    return (f"Skipped {len(rows)} line(s) of text above the table.",) if rows else ()
