"""What a caller may say when a file does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from rankcf.errors import RankCFError, unknown_name

COLUMN_ROLES = ("user", "item", "rating", "timestamp", "title", "count", "score", "rank")


@dataclass(frozen=True)
class Options:
    """The reading options, which Python's keywords and every command's flags become."""

    columns: Mapping[str, str] = field(default_factory=dict)  # role: name, or number from 1
    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | None = None
    missing: Any = None  # a value that means "not rated", or several
    scale: tuple[float, float] | None = None
    feedback: str | None = None
    grid: str | None = None
    ordered: bool | None = None
    items: Any = field(default=None, compare=False)  # a file or a frame that describes the items
    shared: bool = False  # by several files, so that not every option is meant for this one

    @classmethod
    def of(cls, /, **keywords: Any) -> "Options":
        """From keywords that name an option or a column's role."""
        own = [one.name for one in fields(cls)[1:]]
        for name in keywords.keys() - {*own, *COLUMN_ROLES}:
            raise unknown_name("kind of column or reading option", name, (*COLUMN_ROLES, *own))
        columns = {role: str(keywords.pop(role)) for role in COLUMN_ROLES if role in keywords}
        return cls(columns, **keywords)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise RankCFError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        for name, choices in (("feedback", ("ratings", "events")), ("grid", ("users", "items"))):
            if getattr(self, name) not in (None, *choices):
                raise unknown_name(f"choice of {name}", getattr(self, name), choices)
        if self.scale is not None:
            object.__setattr__(self, "scale", checked_scale(self.scale))

    @property
    def missing_texts(self) -> list[str]:
        given: Any = [] if self.missing is None else np.array(self.missing, object).ravel()
        return [str(one).strip() for one in given]


def checked_scale(given: Any) -> tuple[float, float]:
    ends = np.asarray(given)
    are_numbers = ends.shape == (2,) and ends.dtype.kind in "iuf"
    if not (are_numbers and -np.inf < ends[0] <= ends[1] < np.inf):
        raise RankCFError(f"A scale is two numbers, the lowest and highest rating, not {given}.")
    return float(ends[0]), float(ends[1])
