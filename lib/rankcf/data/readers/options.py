"""What a caller may say when a file does not."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from rankcf.errors import RankCFError, unknown_name

COLUMN_ROLES = ("user", "item", "rating", "timestamp", "title", "score")


@dataclass(frozen=True)
class Options:
    """The reading options, which Python's keywords and every command's flags become."""

    columns: Mapping[str, str] = field(default_factory=dict)  # role: name, or number from 1
    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | None = None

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
