"""Where a table starts, and whether it has a header, from its first rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rankcf.data.readers.columns import BLANKS, name_fit, plain_name
from rankcf.data.readers.options import Doubt, Options
from rankcf.errors import RankCFError

NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
CORNERS = ("", "id", "name", "nr", "no")  # of a grid
BASKETS = {"each line is a basket of items": {"lines": "baskets"}}
NAMED = ("user", "item", "rating", "count", "score", "rank")

Head = list[tuple[int, list[str]]]  # the rows that hold anything, with their line numbers


class Start(NamedTuple):
    line: int  # the first of data
    names: list[str] | None
    width: int
    notes: tuple[str, ...] = ()


def first_rows(rows: Iterable[Sequence[str]]) -> Head:
    stripped = ([cell.strip() for cell in row] for row in rows)
    return [(line, row) for line, row in enumerate(stripped, 1) if any(row)]


def choose(
    heads: Mapping[str, Head], options: Options, least: int, rivals: str = ""
) -> tuple[str, Start]:
    """Which of several ways to cut a file, or of its sheets, holds the table, and where it starts.

    A header of known names decides. Otherwise it is the first that gives most rows enough cells.
    """
    if not rivals and (tabbed := heads.get("\t")) and all(len(row) > 2 for _, row in tabbed):
        heads = {"\t": tabbed}  # or two words in a name could pass for a header
    found = {key: start for key, head in heads.items() if (start := _known_header(head, options))}
    if not found and least == 1:
        found = {key: one for key, head in heads.items() if (one := _item_header(head, options))}
    for width in (3, 2):
        wide = [key for key, head in heads.items() if _mostly_has(head, width)]
        tried = wide if rivals else wide[:1]
        found = found or {key: _without_known_names(heads[key], options) for key in tried}
    if not found and least == 1:
        return next(iter(heads), ""), Start(1, ["item"], 1)
    if not found:
        rows = [row for head in heads.values() for row in head]
        if not rows:
            raise RankCFError("it is empty.")
        raise Doubt(f"line {rows[0][0]} has too few columns for a user and an item.", BASKETS)
    if rivals and len(found) > 1:
        raise RankCFError(rivals.format(", ".join(found)))
    return next(iter(found.items()))


def _mostly_has(head: Head, width: int) -> bool:
    return 2 * sum(len(row) >= width for _, row in head) > len(head)


def _known_header(head: Head, options: Options) -> Start | None:
    chosen = {name.strip().casefold() for name in options.columns.values() if not name.isdigit()}
    for at, (line, cells) in enumerate(head[:30]):
        known = [one.casefold() in chosen or any(name_fit(one, n) for n in NAMED) for one in cells]
        if sum(known) >= 2 and not any(map(NUMBER.fullmatch, cells[:3])):
            full = ((n, row) for n, row in head[:at] if len(row) == len(cells) and all(row))
            for above in (n for n, row in full if any(map(NUMBER.fullmatch, row))):
                raise RankCFError(f"line {above} looks like a rating but stands above the header.")
            cells = cells[1:] if cells[0] == "#" and len(head[-1][1]) < len(cells) else cells
            return Start(line + 1, cells, len(cells), _skipped(at))
    return None


def _item_header(head: Head, options: Options) -> Start | None:
    """The header of a list of items, which come first, or users. Only words stand above it."""
    for at, (line, (first, *others)) in enumerate(head[:30]):
        is_id = plain_name(first) == "id"
        is_name = name_fit(first, "item") or is_id or first == options.columns.get("item")
        if is_name and not re.search(r"[\d,;|\t]", first):  # neither an id nor a row cut wrongly
            return Start(line + 1, ["item", *others], 1 + len(others), _skipped(at))
        for name in (one for one in (first, *others) if not re.search(r"[\d,;|\t]", one)):
            if (name_fit(name, "user") and len(name) > 1) or name == options.columns.get("user"):
                return Start(line + 1, [first, *others], 1 + len(others), _skipped(at))
        if not _is_title([first, *others]) or first.isdigit():
            return None
    return None


def _without_known_names(head: Head, options: Options) -> Start:
    at = 0
    while at < len(head) - 1 and _is_title(head[at][1]):
        at += 1
    (line, cells), below = head[at], [row for _, row in head[at + 1 :]]
    if not (options.columns or options.grid or options.items):
        _doubt_lines([cells, *below])
    labels = cells if cells[0] else cells[1:]
    if len(labels) > 2 and labels == [str(n) for n in range(len(labels))]:
        if options.grid:
            return Start(line + 1, cells, len(cells), _skipped(at))
        raise RankCFError(
            f"line {line} may be a row of data, or a frame's column numbers. Put a header such as "
            "user,item,rating above it or in its place."
        )
    if options.grid and below and len(below[0]) == len(cells) + 1:  # as R writes row names
        cells = ["", *cells]
    if _is_header(cells, below, bool(options.grid)):
        return Start(line + 1, cells, len(cells), _skipped(at))
    return Start(line, None, max(len(cells), *(len(row) for row in below[:1]), 2), _skipped(at))


def _doubt_lines(rows: list[list[str]]) -> None:
    """Lines of many lengths, with no gap in them, are lists of items and no table."""
    lengths = [sum(map(bool, row)) for row in rows]
    vary = len(set(lengths)) > 2 and max(map(lengths.count, lengths)) < 0.7 * len(rows)
    if vary and all(all(row[:length]) for row, length in zip(rows, lengths, strict=True)):
        users = {"each is a user and then their items": {"lines": "users"}}
        answers: Any = (
            users | BASKETS if len({row[0] for row in rows}) == len(rows) else BASKETS | users
        )
        table = {"it is a table of users and items": {"user": 1, "item": 2}}
        answers |= table if len(rows[0]) >= max(lengths) else {}
        raise Doubt(f"its lines hold {min(lengths)} to {max(lengths)} cells.", answers)


def _is_header(cells: list[str], below: list[list[str]], is_grid: bool) -> bool:
    """Whether a first row of unknown names differs from the rows below as only a header would."""
    names_ids = max(name_fit(cells[0], role) for role in NAMED[:2]) > 1
    is_corner = names_ids or plain_name(cells[0]) in CORNERS
    if is_corner and len(cells) > 3 and all(cells[1:]):
        return True
    words = [cell.casefold() not in BLANKS and not NUMBER.fullmatch(cell) for cell in cells]
    if is_grid or (len(cells) > 3 and all(words) and all(_are_numbers(row[1:]) for row in below)):
        largest = max((_number(cell) for row in below for cell in row[1:]), default=0)
        return any(words[1:]) or min(map(_number, cells[1:])) > largest
    if any(re.search(r"\d", cell) for cell in cells):
        return False
    return words[2] if len(cells) > 2 else bool(below) and all(map(_are_numbers, below))


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-")) if NUMBER.fullmatch(cell) else 0.0


def _are_numbers(cells: list[str]) -> bool:
    return all(cell.casefold() in BLANKS or NUMBER.fullmatch(cell) for cell in cells)


def _is_title(cells: list[str]) -> bool:
    """Only a comment, words or a lone count: anything else may be a broken rating."""
    first = cells[0]
    is_words = not any(cells[1:]) and (first.isdigit() or (" " in first and first[0].isalpha()))
    return is_words or first.startswith(("sep=", "# ", "% ")) or first in ("#", "%")


def _skipped(count: int) -> tuple[str, ...]:
    return (f"Skipped {count} line(s) above the table.",) if count else ()
