"""A table's columns by role, while its rows are checked and left out."""

from collections.abc import Sequence

import polars as pl

from rankcf.data.readers import columns, grid, values
from rankcf.data.readers.options import Options
from rankcf.data.readers.sources import Sheet
from rankcf.errors import RankCFError


class Cells:
    """`frame` has each row's number, and then a column for each of the roles that was found."""

    def __init__(self, sheet: Sheet, roles: Sequence[str], options: Options) -> None:
        self.sheet, self.options, self.notes = sheet, options, list(sheet.notes)
        places = self._places(roles)
        labels = sheet.names or [str(at + 1) for at in range(sheet.width)]
        self.names = {role: labels[at] for role, at in places.items()}
        if sheet.surplus is not None and sheet.surplus.count():
            problem = f"it has more than the table's {sheet.width} columns, ending in {{}}."
            values.refuse(
                sheet.surplus.str.strip_chars() != "", sheet.lines, sheet.surplus, problem
            )
        found = {role: values.blank_as_null(sheet.column(at)) for role, at in places.items()}
        self.frame = pl.DataFrame({sheet.lines.name: sheet.lines} | found)
        for role in (role for role in ("user", "item") if found[role].dtype.is_nested()):
            raise RankCFError(f"its {role}s are lists. Give each a row, as a frame's explode does.")
        filled = pl.sum_horizontal(pl.col(role).is_not_null() for role in places)
        if any(self.frame.null_count().row(0)):
            self.frame = self.frame.filter(filled > 0)
            is_stray = (filled == 1) & pl.col("user").is_null() & (len(places) > 2)
            self.leave_out(is_stray, "hold only a stray cell")
        label = pl.coalesce(pl.col("user", "item").cast(pl.String))
        is_total = label.str.contains(columns.TOTAL).fill_null(False)
        totals = len(self.frame.tail(3).filter(is_total))
        if totals and len(self.frame.filter(is_total)) == totals < len(self.frame):
            self.leave_out(is_total, "are a spreadsheet's totals")
        if self.frame.is_empty():
            raise RankCFError("it has no rows.")

    def __contains__(self, role: str) -> bool:
        return role in self.frame.columns

    @property
    def lines(self) -> pl.Series:
        return self.frame.to_series(0)

    def put(self, role: str, column: pl.Series) -> None:
        self.frame = self.frame.with_columns(column.alias(role))

    def leave_out(self, is_out: pl.Expr | pl.Series, why: str) -> None:
        lines = self.frame.filter(is_out).to_series(0)
        if len(lines) == len(self.frame):
            raise RankCFError(f"all its rows {why}.")
        if len(lines):
            first = f"{lines.name} {lines[0]}"
            self.notes.append(f"Left out {len(lines):,} row(s) that {why}, such as {first}.")
            self.frame = self.frame.filter(~is_out.fill_null(False))

    def parse_numbers(self, role: str) -> pl.Series:
        self.put(role, values.parse_numbers(self.frame[role], self.lines, self.options.decimal))
        return self.frame[role]

    def parse_ids(self) -> None:
        for ids in self.frame.select("user", "item"):
            problem = f"the {ids.name} is missing."
            values.refuse(ids.is_null(), self.lines, ids, problem, values.LEAVE_BLANKS_OUT)
            is_guarded = self.sheet.surplus is not None
            self.put(ids.name, values.parse_ids(ids, self.sheet.is_text, is_guarded))

    def _places(self, roles: Sequence[str]) -> columns.Places:
        """Each role's column. A note names those that were not obvious."""
        sheet, options, names = self.sheet, self.options, self.sheet.names
        chosen = {role: name for role, name in options.columns.items() if role in roles}
        if options.shared and grid.is_long(sheet):  # numbers were meant for a file with no header
            chosen = {role: name for role, name in chosen.items() if not name.isdigit()}
        if names and sheet.lines.name == "row":
            chosen = _counted_from_1(chosen, names)
        given = columns.chosen_places(names or [], sheet.width, chosen)
        roles = [role for role in roles if role not in chosen]
        samples = [sheet.sample(at) for at in range(sheet.width)]
        if names is None:
            places = columns.by_place(samples, roles, given, options)
            taken = [f"{at + 1} as {role}" for role, at in places.items() if role in roles]
            self.notes += [f"No header: took column {', '.join(taken)}."] * bool(taken)
            return places
        places = columns.by_name(names, samples, roles, given, options)
        sure = 3 if len(places) < sheet.width else 2
        taken = [
            f"{names[at]!r} as the {role}"
            for role, at in places.items()
            if role in roles and role != "title" and columns.name_fit(names[at], role) < sure
        ]
        self.notes += [f"Took column {', '.join(taken)}."] * bool(taken)
        return places


def _counted_from_1(chosen: dict[str, str], names: list[str]) -> dict[str, str]:
    """pandas labels unnamed columns 0, 1, 2, so a chosen number may be a label or a count."""
    numbers = {role: name for role, name in chosen.items() if name.isdigit()}
    if not set(numbers.values()) <= set(names):
        return chosen
    as_labels = {role: str(names.index(name) + 1) for role, name in numbers.items()}
    if as_labels != numbers and all(1 <= int(name) <= len(names) for name in numbers.values()):
        raise RankCFError("the column numbers may be labels or count from 1. Name the columns.")
    return {**chosen, **as_labels}
