"""Which column is which: by the names in a header, or else by place and by what they hold."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import polars as pl

from rankcf.errors import RankCFError, unknown_name

NAMES = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))
VAGUE = {
    "rating": r"feedback|vote|value|weight|amount|label|(?!av|mean).+rating",
    "title": r"description",
    "item": r"title",
}
ID_ENDING = r"^id|(id|no|nr|number|code|key)$"
NO_RATING = re.compile(
    rf"{ID_ENDING}|price|cost|year|age$|zip|index|^unnamed|^$|type|day|hour|month|dow$|order|"
    r"categ|genre|event|action|behavio|status|country|city|device|channel|source|gender|^av|^mean"
)
BLANKS = ("", "na", "n/a", "nan", "null", "none", "-", "inf")
TOTAL = r"(?i)^\s*((grand |sub)?totals?|sum(me)?|average|mean|count|gesamt\w*)\s*:?\s*$"
OTHER_DATES = re.compile(r"releas|publi|launch|birth|born|join|sign|regist|expir")
TIME = r"^(\d{8,}(\.\d+)?|.*\d[-/. ]\w+[-/., ]+\d.*)$"

Sample = Callable[[int], pl.Series]  # some of a column's cells that hold anything, as text


class NoSuchColumnError(RankCFError):
    """A column that the caller named is not there."""


def plain_name(name: str) -> str:
    """'User ID', 'user_id:token' and 'Rating (1-5)' without their decoration."""
    name = re.sub(r"[(\[].*|:.*", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"[\W_]", "", name)


def name_fit(name: str, role: str) -> int:
    """How surely a column's name means this role; 0 is not at all, and 1 only vaguely."""
    plain, usual = plain_name(name), NAMES[role].split()
    if role in ("user", "item"):
        stem = re.sub(ID_ENDING, "", plain)
        if stem != plain and stem in usual:
            return 5 if stem == role else 4
        if re.sub(r"(name|title|s)$", "", plain) in usual and plain not in usual:
            return 1
    if role == "timestamp" and (plain == "time" or plain not in usual):  # maybe the time of day
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.strip()).lower()
        is_time = re.search(r"[_ ](at|on|time)$|(^time|date|timestamp)$", words)
        return int(bool(is_time) and not OTHER_DATES.search(plain))
    if re.fullmatch(VAGUE.get(role, "(?!)"), plain):
        return 1
    return 3 if plain == role else 2 * (plain in usual)


def by_name(
    names: Sequence[str], roles: Sequence[str], chosen: Mapping[str, str], sample: Sample
) -> tuple[dict[str, int], tuple[str, ...]]:
    """The column of each role that the header has, and a note if others could have been meant."""
    places = _chosen(names, len(names), chosen)
    free = lambda: [at for at in range(len(names)) if at not in places.values()]  # noqa: E731
    for role in (role for role in roles if role not in places):
        fits = {at: name_fit(names[at], role) for at in free()}
        best = [at for at, fit in fits.items() if fit == max(fits.values()) > 0]
        if len(best) == 1:
            places[role] = best[0]
        elif best and role in ("user", "item", "rating", "score"):
            raise _rivals(role, [names[at] for at in best])
    for role, other in (("user", "item"), ("item", "user")):
        ids = [at for at in free() if re.search(r".id$", plain_name(names[at]))]
        rest = ids or [at for at in free() if names[at] and len(names) <= min(len(places) + 1, 4)]
        if role not in places and other in places and len(rest) == 1:
            places[role] = rest[0]
    if "rating" in roles and "rating" not in places and {"user", "item"} <= set(places):
        others = {at: sample(at) for at in free() if not NO_RATING.search(plain_name(names[at]))}
        scales = [at for at, cells in others.items() if looks_like_scale(cells)]
        graded = [at for at, cells in others.items() if _may_be_graded(cells)]
        if len(scales) == 1 == len(free()) and "count" not in places:
            places["rating"] = scales[0]
        elif doubted := scales if "count" in places else graded:
            advice = " If each row is just a choice, use --feedback events."
            raise _rivals("rating", [names[at] for at in doubted], advice)
    guessed = [
        f"{names[at]!r} as the {role}"
        for role, at in places.items()
        if role not in (*chosen, "title") and name_fit(names[at], role) < (3 if free() else 2)
    ]
    notes = (f"Took column {', '.join(guessed)}.",) if guessed else ()
    return places | _time_parts(names, free(), places, roles), notes


def _time_parts(
    names: Sequence[str], free: list[int], places: Mapping[str, int], roles: Sequence[str]
) -> dict[str, int]:
    """A "clock" is the time of day beside a date. A "rival" could be the time, as could another."""
    times = [at for at in free if "timestamp" in roles and name_fit(names[at], "timestamp")]
    clocks = [at for at in times if plain_name(names[at]).endswith("time")]
    chosen = [places["timestamp"]] if "timestamp" in places else []
    dates = [at for at in times + chosen if "date" in plain_name(names[at])]
    if len(clocks) == 1 and len(dates) == 1 and dates != clocks:
        return {"timestamp": dates[0], "clock": clocks[0]}
    return {"rival": times[0]} if times and "timestamp" not in places else {}


def by_place(
    width: int, roles: Sequence[str], chosen: Mapping[str, str], sample: Sample
) -> tuple[dict[str, int], tuple[str, ...]]:
    """With no header the order is user, item, value and time, and either of the last may lack."""
    places = _chosen([], width, chosen)
    free = [at for at in range(width) if at not in places.values() and (at < 2 or len(sample(at)))]
    for role in ("user", "item"):
        if role not in places and free:
            places[role] = free.pop(0)
    cells = {at: sample(at) for at in free}
    times = [at for at in free if cells[at].str.contains(TIME).all()]
    zeros = [at for at in free if at > 2 and (cells[at] == "0").all()]
    if "timestamp" in roles and "timestamp" not in places and times + zeros:
        places["timestamp"] = (times + zeros)[0]
    value = next((role for role in ("rating", "score") if role in roles), None)
    rest = [at for at in free if at not in times + zeros]
    if value and rest and not {"rating", "count", "score", "rank"} & set(places):
        numeric = [at for at in rest if _is_numeric(cells[at])]
        is_usual = rest[0] == 2 and (3 in times + zeros or numeric in ([], [2]))
        if not (is_usual or len(rest) == 1 == width - 3 or len(roles) == 3):
            raise RankCFError(
                f"with no header, it is unclear which column holds the {value}: the first may be a "
                "row number, or a decimal comma may have split one. Add a header that names every "
                f"column, or give their numbers with --column user=N, item=N and {value}=N. "
                "If there is none, use --feedback events."
            )
        places[value] = rest[0]
    taken = ", ".join(f"{at + 1} as {role}" for role, at in places.items() if role not in chosen)
    return places, (f"No header: took column {taken}.",) * bool(taken)


def _chosen(names: Sequence[str], width: int, chosen: Mapping[str, str]) -> dict[str, int]:
    places, plain = {}, [name.strip().casefold() for name in names]
    for role, name in chosen.items():
        if name.isdigit() and 1 <= int(name) <= width:
            places[role] = int(name) - 1
        elif name.strip().casefold() in plain:
            places[role] = plain.index(name.strip().casefold())
        else:
            known = names or [str(at + 1) for at in range(width)]
            raise NoSuchColumnError(str(unknown_name(f"{role} column", name, known)))
    needed = [place for role, place in places.items() if role != "title"]
    if len(set(needed)) < len(needed):
        raise RankCFError("one column cannot have two roles.")
    return places


def as_numbers(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _is_numeric(cells: pl.Series) -> bool:
    return 2 * as_numbers(cells).null_count() < len(cells)


def _may_be_graded(cells: pl.Series) -> bool:
    return _is_numeric(cells) or 1 < cells.n_unique() <= 11


def looks_like_scale(cells: pl.Series) -> bool:
    """Numbers that differ, within the ends of the usual rating scales."""
    numbers = as_numbers(cells.filter(~cells.str.to_lowercase().is_in(BLANKS)))
    return numbers.n_unique() > 1 and not numbers.null_count() and numbers.is_between(-10, 10).all()


def _rivals(role: str, names: list[str], more: str = "") -> RankCFError:
    could = "could each be" if len(names) > 1 else "could be"
    named = " and ".join(map(repr, names))
    return RankCFError(f"column {named} {could} the {role}. {how_to_name([role])}{more}")


def how_to_name(roles: Sequence[str]) -> str:
    options = " ".join(f"--column {role}=NAME" for role in roles)
    return f"Name it with {options} (in Python: {roles[0]}='NAME')."
