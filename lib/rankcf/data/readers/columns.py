"""Which column is which: by its name, then by what it holds beyond doubt, and otherwise we ask."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from rankcf.data.readers.options import Answer, Doubt, Options
from rankcf.errors import RankCFError, unknown_name

NAMES = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))
PATTERNS = NAMES["patterns"]
BLANKS = ("", "na", "n/a", "nan", "null", "none", "-", "inf")
TOTAL = r"(?i)^\s*((grand |sub)?totals?|sum(me)?|average|mean|count|gesamt\w*)\s*:?\s*$"
DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}($|[ ,T])|"
    r".{0,14}\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]+\d.*\d)"
)
MOMENT = r"^(1\d{9}(\d{3})?|(19|20)\d\d[01]\d[0-3]\d)$"  # seconds since 1970, or 20240131
EPOCH = r"^\d{8,}(\.\d+)?$"

Places = dict[str, int]  # each role's column, from 0
Samples = Sequence[pl.Series]  # of each column, some of the cells that hold anything, as text


class NoSuchColumnError(RankCFError):
    """A column that the caller named is not there."""


def plain_name(name: str) -> str:
    """'User ID', 'user_id:token' and 'Rating (1-5)' without their decoration."""
    name = re.sub(r"[(\[].*|:.*", "", unicodedata.normalize("NFKC", name).casefold())
    return re.sub(r"[\W_]", "", name)


def name_fit(name: str, role: str) -> int:
    """How surely a column's name means this role; 0 is not at all, and 1 only vaguely."""
    plain, usual = plain_name(name), NAMES["usual"][role].split()
    if role in ("user", "item"):
        stem = re.sub(PATTERNS["id"], "", plain)
        if stem != plain and stem in usual:
            return 5 if stem == role else 4
        if re.sub(r"(name|title|s)$", "", plain) in usual and plain not in usual:
            return 1
    if role == "timestamp" and (plain == "time" or plain not in usual):  # maybe the time of day
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.strip()).lower()
        is_time = re.search(r"[_ ](at|on|time)$|(^time|date|timestamp)$", words)
        return int(bool(is_time) and not re.search(PATTERNS["other_date"], plain))
    if re.fullmatch(NAMES["vague"].get(role, "(?!)"), plain):
        return 1
    return 3 if plain == role else 2 * (plain in usual)


def chosen_places(names: Sequence[str], width: int, chosen: Mapping[str, str]) -> Places:
    """The columns that the caller named or numbered."""
    places, plain = {}, [name.strip().casefold() for name in names]
    for role, name in chosen.items():
        if name.isdigit() and 1 <= int(name) <= width:
            places[role] = int(name) - 1
        elif name.strip().casefold() in plain:
            places[role] = plain.index(name.strip().casefold())
        elif name.lower() != "none" or role in ("user", "item"):
            known = names or [str(at + 1) for at in range(width)]
            raise NoSuchColumnError(str(unknown_name(f"{role} column", name, known)))
    needed = [place for role, place in places.items() if role != "title"]
    if len(set(needed)) < len(needed):
        raise RankCFError("one column cannot have two roles.")
    return places


def by_name(
    names: Sequence[str], samples: Samples, roles: Sequence[str], places: Places, options: Options
) -> Places:
    """`places` and the columns of these further roles, in a table that has a header."""
    places, plain = dict(places), [plain_name(name) for name in names]
    free = lambda: [at for at in range(len(names)) if at not in places.values()]  # noqa: E731
    for role in (role for role in roles if role != "timestamp"):
        fits = {at: name_fit(names[at], role) for at in free()}
        best = [at for at, fit in fits.items() if fit == max(fits.values()) > 0]
        if role == "item" and len(best) == 1 and names[best[0]].strip().lower() != "item":
            best += [at for at in fits if 1 < fits[at] < fits[best[0]]]  # item_id may be a line's
        if len(best) == 1 and (role != "event" or "item" in places):
            places[role] = best[0]
        elif best and role in ("user", "item", "rating", "count", "score"):
            raise _which(f"several columns could be the {role}.", role, names, best)
    if "timestamp" in roles:
        places |= _times({at: names[at] for at in free()}, samples)
    for role in (role for role in ("user", "item") if role in roles and role not in places):
        ids = [at for at in free() if plain[at].endswith("id") and plain[at] != "id"]
        ids = [at for at in ids if role == "user" or not re.match(PATTERNS["no_item"], plain[at])]
        rest = ids or [at for at in free() if names[at]]
        has_other = "user" in places or "item" in places
        if not (has_other and len(rest) == 1 and (ids or len(names) <= 4)):
            problem = f"found no {role} column among {', '.join(map(repr, names[:12]))}."
            raise _which(problem, role, names, rest[:5])
        places[role] = rest[0]
    if "event" in roles and "event" not in places:
        # A column with a name such as "feedback" may hold the words like and dislike.
        places |= _types(free() + [at for role, at in places.items() if role == "rating"], samples)
        if places.get("event", -1) == places.get("rating"):
            del places["rating"]
    if "rating" in roles and "count" in roles and "rating" not in places:
        return _unnamed_value({at: names[at] for at in free()}, samples, places, options) | places
    return places


def _unnamed_value(
    names: Mapping[int, str], samples: Samples, places: Places, options: Options
) -> Places:
    """If no name says ratings, an option must say what a column of possible grades holds."""
    plain = {at: plain_name(name) for at, name in names.items()}
    no_rating = f"{PATTERNS['id']}|{PATTERNS['no_rating']}"
    unknown = [at for at in names if not re.search(no_rating, plain[at])]
    graded = [at for at in unknown if _may_be_graded(samples[at], "event" not in places)]
    if "count" in places:  # so another column is doubted only if its name hints at grades
        graded = [at for at in graded if re.search("score|star|grade", plain[at])]
    values = [at for at in graded if re.fullmatch(PATTERNS["value"], plain[at])]
    if options.feedback == "events" or not graded:
        return {"count": values[0]} if len(values) == 1 else {}
    if len(graded := values or graded) == 1 and (options.feedback or options.scale):
        return {"rating": graded[0]}
    raise _what_is_it({names[at]: samples[at] for at in graded})


def _times(names: Mapping[int, str], samples: Samples) -> Places:
    """The column of times, or the parts of one. A "rival" could be the time, as could another."""
    fits = {at: name_fit(name, "timestamp") for at, name in names.items()}
    plain = {at: plain_name(name) for at, name in names.items()}
    named = [at for at in names if fits[at] and _mostly(samples[at], r"\d")]
    clocks = [at for at in named if _mostly(samples[at], r"^\d\d?:\d\d")]
    others = (at for at in names if not re.search(PATTERNS["other_date"], plain[at]))
    dates = [at for at in named if at not in clocks]
    dates = dates or [at for at in others if _mostly(samples[at], DATE)] or clocks
    best = [at for at in dates if fits[at] == max(fits[one] for one in dates)]
    parts = {name: at for at, name in plain.items() if name in ("year", "month", "day")}
    if not best or len(best) > 1:
        return {"rival": best[0]} if best else parts if len(parts) == 3 else {}
    return {"timestamp": best[0]} | ({"clock": clocks[0]} if clocks and clocks != best else {})


def _types(free: Sequence[int], samples: Samples) -> Places:
    """The column that mostly holds known types of event, such as view and purchase."""
    known = f"{PATTERNS['chosen']}|{PATTERNS['not_chosen']}"
    words = {at: samples[at].str.to_lowercase().str.replace_all(r"[\W_]", "") for at in free}
    found = [at for at in free if _mostly(words[at], known) and words[at].n_unique() <= 30]
    return {"event": found[0]} if len(found) == 1 else {}


def by_place(samples: Samples, roles: Sequence[str], places: Places, options: Options) -> Places:
    """With no header the order is user, item, value and time. Dates are times wherever they are."""
    places = dict(places)
    free = lambda: [at for at in range(len(samples)) if at not in places.values()]  # noqa: E731
    is_open = lambda role: role in roles and role not in places  # noqa: E731
    dates = [at for at in free() if _mostly(samples[at], DATE) and len(samples) > 2]
    places |= _types(free(), samples) if is_open("event") and len(samples) > 2 else {}
    fractions = [at for at in free() if len(samples) > 3 and _mostly(samples[at], r"^-?\d+\.\d\d")]
    for role in filter(is_open, ("user", "item")):
        if not (left := [at for at in free() if at not in dates + fractions]):
            raise RankCFError("it has too few columns for a user and an item.")
        has_spare = len(left) > (2 if role == "user" else 1)
        if has_spare and is_open("timestamp") and not dates and _mostly(samples[left[0]], MOMENT):
            answers = {f"it is the {one}": {one: left[0] + 1} for one in ("timestamp", role)}
            raise Doubt(f"it has no header, and column {left[0] + 1} may be the time.", answers)
        places[role] = left[0]
    numbers = [at for at in free() if len(samples[at]) and samples[at].str.contains(EPOCH).all()]
    times = dates + numbers + [at for at in free() if at > 2 and set(samples[at]) == {"0"}]
    places |= {"timestamp": times[0]} if is_open("timestamp") and times else {}
    rest = [at for at in free() if len(samples[at]) and at not in times]
    rest = [at for at in rest if at == 2 or _is_numeric(samples[at])]
    value = next(filter(is_open, ("rating", "score")), None)
    if not (value and rest) or places.keys() & {"count", "rank"}:
        return places
    is_usual = rest[0] == 2 > max(places["user"], places["item"]) and (len(rest) == 1 or 3 in times)
    is_usual |= rest == [3] and len(samples) == 4 and 2 in times
    if "count" in roles and options.feedback == "events":
        is_count = is_usual and len(samples) <= 4 and _is_numeric(samples[rest[0]])
        return places | ({"count": rest[0]} if is_count else {})
    if (is_usual and _is_numeric(samples[rest[0]])) or len(roles) <= 3:
        return places | {value: rest[0]}
    advice = (
        f"it has no header. Column {places['user'] + 1} seems to be the user and "
        f"{places['item'] + 1} the item. If not, or if a decimal comma split one, add a header."
    )
    if value == "score":
        raise _which(advice, value, [str(at + 1) for at in range(len(samples))], rest)
    doubt = _what_is_it({str(at + 1): samples[at] for at in rest})
    counts_up = len(rest) > 1 and (as_numbers(samples[0]).diff() > 0).drop_nulls().all()
    numbered = {"column 1 numbers the rows": {"user": 2, "item": 3, "rating": 4}}
    is_numbered = counts_up and _is_numeric(samples[0]) and not options.columns
    raise Doubt(advice, (numbered if is_numbered else {}) | doubt.answers)


def _which(problem: str, role: str, names: Sequence[str], columns: Sequence[int]) -> Doubt:
    return Doubt(problem, {f"it is {names[at]!r}": {role: names[at]} for at in columns})


def _what_is_it(columns: Mapping[str, pl.Series]) -> Doubt:
    """The values only set the order of the answers."""
    answers: dict[str, Answer] = {}
    bare = {"each row is just a choice": {"rating": "none"}}
    mostly_stars = {name for name, cells in columns.items() if are_stars(cells, 0.9)}
    for name, cells in sorted(columns.items(), key=lambda one: one[0] not in mostly_stars)[:3]:
        is_value = re.fullmatch(PATTERNS["value"], plain_name(name))
        answers |= {} if name in mostly_stars or is_value else bare
        if _is_numeric(cells):
            numbers = as_numbers(cells).abs()
            has_tail = (numbers > 5 * numbers.median()).any() and name not in mostly_stars  # type: ignore[operator]
            for role in ("count", "rating") if has_tail else ("rating", "count"):
                answers[f"column {name!r} holds {role}s"] = {role: name}
        else:
            answers[f"column {name!r} holds types of event"] = {"event_column": name}
    return Doubt(f"no name says what column {', '.join(map(repr, columns))} holds.", answers | bare)


def as_numbers(cells: pl.Series) -> pl.Series:
    return cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def are_stars(cells: pl.Series, share: float = 1) -> bool:
    """Whether that share are whole or half steps from -10 to 10, as on the usual scales."""
    numbers = cells if cells.dtype.is_numeric() else as_numbers(cells)
    return 0 < share * numbers.count() <= ((numbers.abs() <= 10) & (numbers % 0.5 == 0)).sum()


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return 2 * cells.str.contains(pattern).sum() > len(cells)


def _is_numeric(cells: pl.Series) -> bool:
    return 0 < len(cells) <= 2 * as_numbers(cells).count()


def _may_be_graded(cells: pl.Series, in_words: bool) -> bool:
    return _is_numeric(cells) or (in_words and 1 < cells.n_unique() <= min(11, len(cells) / 2))
