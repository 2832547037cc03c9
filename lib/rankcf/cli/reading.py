"""The reading options, which every command that takes a file shares."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from rankcf.cli.options import refuse_overwriting
from rankcf.errors import RankCFError
from rankcf.experiments.parameters import parse_assignments
from rankcf.files import looks_like_model

if TYPE_CHECKING:
    from rankcf.data.ratings import Ratings

T = TypeVar("T")

COLUMNS = "The user, item, rating, count, event, timestamp, title, score or rank column, or none."
OPTIONS: dict[str, tuple[Any, Any]] = {
    "column": (list[str], Option(metavar="ROLE=NAME", help=COLUMNS)),
    "missing": (list[str], Option(metavar="VALUE", help='It means "not rated", or a guest.')),
    "scale": (tuple[float, float], Option(metavar="LOW HIGH", help="The ends of the scale.")),
    "feedback": (str, Option(metavar="ratings|events", help="What the rows are, if unclear.")),
    "grid": (str, Option(metavar="users|items", help="What the rows of a grid are.")),
    "lines": (str, Option(metavar="users|baskets", help="What each line of items is.")),
    "event": (list[str], Option(metavar="TYPE[=WEIGHT]", help="Keep this type of event.")),
    "decimal": (str, Option(metavar="MARK", help="The decimal mark, if it is unclear.")),
    "day_first": (bool, Option("--day-first/--month-first", help="How dates are written.")),
    "sheet": (str, Option(metavar="NAME", help="The sheet of a workbook.")),
    "ordered": (bool, Option("--ordered", help="Each user's rows are in order of time.")),
    "liked": (float, Option(metavar="R", help="Turn ratings of R or more into events.")),
    "core": (int, Option(metavar="K", min=1, help="Keep users and items with K or more.")),
    "items": (str, Option(metavar="FILE", help="The items' text or categories; new items too.")),
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the reading options in place of a command's first parameter, which gets a `Reader`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        outputs = arguments.get("output")
        refuse_overwriting(outputs if type(outputs) is list else [outputs], arguments["items"])
        command(Reader(**{name: arguments.pop(name) for name in OPTIONS}), **arguments)

    own = list(inspect.signature(command).parameters.values())[1:]
    for name, (kind, option) in OPTIONS.items():
        annotated: Any = {"default": None, "annotation": Annotated[kind | None, option]}
        own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, **annotated))
    with_options.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    with_options.__annotations__ = {one.name: one.annotation for one in own}
    return with_options


class Reader:
    """Reads files as the reading options say."""

    def __init__(self, column: list[str] | None, **options: Any) -> None:
        named = parse_assignments(column or (), "--column user=customer").items()
        self.columns = {"event_column" if role == "event" else role: name for role, name in named}
        self.options, self.columns_were_found = options, False

    def __call__(self, source: str, is_part: bool = False) -> "Ratings":
        """`core` is for a whole data set, and would gut the test part of one."""
        from rankcf.data.read import read_ratings

        if looks_like_model(source):
            raise RankCFError(f"{source} is a saved model, and ratings are needed here.")
        return self.table(read_ratings, source, **{"core": None} if is_part else {})

    def ids(self, path: str | None, role: str = "item") -> Any:
        from rankcf.data.read import read_ids

        return self.table(partial(read_ids, role=role), path) if path else None

    def table(self, read: Callable[..., T], path: str, **changes: Any) -> T:
        """Once one file has had the named columns, another may have the usual ones instead."""
        from rankcf.data.readers.columns import NoSuchColumnError

        options = self.options | changes
        try:
            found = read(path, **options | self.columns, shared=self.columns_were_found)
        except NoSuchColumnError as error:
            if not self.columns_were_found:
                raise
            try:
                return read(path, **options)
            except RankCFError:
                raise error from None
        self.columns_were_found = True
        return found
