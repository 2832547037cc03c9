"""Which column is which, from the names in a header."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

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
PLACES = ("rank", "ranking", "position", "place")  # scores of which the lowest is best
OTHER_DATES = re.compile(r"releas|publi|launch|birth|born|join|sign|regist|expir")


class NoLayoutError(RankCFError):
    """These rows, cut this way, are not a table of the wanted kind."""


class NoSuchColumnError(NoLayoutError):
    """A column that the caller named is not there."""


def plain_name(name: str) -> str:
    """'User ID', 'user_id:token' and 'Rating (1-5)' without their decoration."""
    name = re.sub(r"[(\[].*|:.*", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"[\W_]", "", name)


def name_fit(name: str, role: str) -> int:
    """How surely a column's name means this role; 0 is not at all."""
    plain, usual = plain_name(name), NAMES[role].split()
    if role in ("user", "item"):
        stem = re.sub(r"^id|(id|no|nr|number|code|key)$", "", plain)
        if stem != plain and stem in usual:
            return 5 if stem == role else 4
        if re.sub(r"(name|title|s)$", "", plain) in usual and plain not in usual:
            return 1
    if role == "score" and plain in PLACES:
        return 1
    if role == "timestamp" and plain not in usual:
        is_time = re.search(r"[_ ](at|on|date|time)$", name.strip().lower())
        return int(bool(is_time) and not OTHER_DATES.search(plain))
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
            fits = [
                name_fit(name, role) * (at not in places.values()) for at, name in enumerate(names)
            ]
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


def read_header(
    names: Sequence[str], roles: Sequence[str], chosen: Mapping[str, str]
) -> tuple[dict[str, int], tuple[str, ...]]:
    """Each role's column, and a note if others could have been meant.

    Three more keys may qualify a role: "clock" is the time of day beside a date, "rival" is one of
    several columns that could each be the timestamp, and "place" repeats a score that is a rank.
    """
    places = match_header(names, roles, chosen)
    require_roles(names, places, roles, chosen)
    unused = [at for at, name in enumerate(names) if name.strip() and at not in places.values()]
    guessed = [
        f"{names[at]!r} as the {role}"
        for role, at in places.items()
        if role not in chosen and role != "title" and name_fit(names[at], role) < 3
    ]
    notes = (f"Took column {', '.join(guessed)}.",) if guessed and unused else ()
    times = [at for at in unused if "timestamp" in roles and name_fit(names[at], "timestamp")]
    clocks = [at for at in times if plain_name(names[at]).endswith("time")]
    dates = [at for at in times if plain_name(names[at]).endswith("date")]
    if "timestamp" not in places and len(times) == 2 and clocks and dates:
        places["timestamp"] = dates[0]
    if "timestamp" not in places and times:
        places["rival"] = times[0]
    elif len(clocks) == 1 and "date" in plain_name(names[places["timestamp"]]):
        places["clock"] = clocks[0]
    if "score" in places and plain_name(names[places["score"]]) in PLACES:
        places["place"] = places["score"]
    return places, notes


def _how_to_name(roles: Sequence[str]) -> str:
    options = " ".join(f"--column {role}=NAME" for role in roles)
    return f"Name it with {options} (in Python: {roles[0]}='NAME')."
