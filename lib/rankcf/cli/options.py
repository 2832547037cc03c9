"""Options and small steps that several commands share."""

import json
import signal
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from rankcf import progress
from rankcf.errors import RankCFError, unknown_name
from rankcf.experiments.parameters import parse_assignments

if TYPE_CHECKING:
    from rankcf.data.ratings import Ratings

T = TypeVar("T")

Data = Annotated[str, Argument(metavar="DATA", help="A file, a folder or a data set's name.")]
DataOrModel = Annotated[str, Argument(metavar="DATA", help="Ratings, or a model saved by fit.")]
MethodName = Annotated[
    str | None, Option("--method", "-m", metavar="NAME", help="Default: gp-rank.")
]
Published = Annotated[bool, Option("--published", help="Use the papers' settings.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")
]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write .csv, .tsv, .xlsx or .parquet.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, help="Chooses the split.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, or 'local'.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column", metavar="ROLE=NAME", help="The user, item, rating, timestamp or title column."
    ),
]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, if it is unclear.")]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="How dates are written.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]


class Reader:
    """Reads ratings as the reading options say."""

    def __init__(
        self,
        column: list[str] | None,
        decimal: str | None,
        day_first: bool | None,
        sheet: str | None,
    ) -> None:
        from rankcf.data.read import ROLES

        self.columns = parse_assignments(column or (), "--column user=customer")
        self.options: dict[str, Any] = {"decimal": decimal, "day_first": day_first, "sheet": sheet}
        self.columns_were_found = False
        for role in self.columns.keys() - {*ROLES, "score"}:
            raise unknown_name("kind of column", role, (*ROLES, "score"))

    def __call__(self, source: str) -> "Ratings":
        from rankcf.data.read import read_ratings
        from rankcf.methods.storage import looks_like_model

        if looks_like_model(source):
            raise RankCFError(f"{source} is a saved model, and ratings are needed here.")

        def read(columns: dict[str, Any]) -> "Ratings":
            columns = {role: name for role, name in columns.items() if role != "score"}
            return read_ratings(source, **columns, **self.options)

        ratings = self._with_or_without_columns(read)
        for note in ratings.notes:
            progress.say(f"{ratings.name}: {note}")
        return ratings

    def table(self, read: Callable[[str, Any], T], path: str) -> T:
        """Pairs or ranked lists."""
        from rankcf.data.readers.table import Options

        return self._with_or_without_columns(lambda own: read(path, Options(own, **self.options)))

    def _with_or_without_columns(self, read: Callable[[dict[str, Any]], T]) -> T:
        """Once one file has had the named columns, another may have the usual ones instead."""
        from rankcf.data.readers.columns import NoSuchColumnError

        try:
            found = read(self.columns)
        except NoSuchColumnError as error:
            if not self.columns_were_found:
                raise
            try:
                return read({})
            except RankCFError:
                raise error from None
        self.columns_were_found = True
        return found


def stop_at_once_on_ctrl_c() -> None:
    """Python's handler would wait for compiled code to return. `atomic_path` still cleans up."""
    import polars  # noqa: F401 (it installs a handler of its own on import)

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def refuse_overwriting(outputs: Iterable[Path | None], *inputs: str | None) -> None:
    """An output must not be an input, or the ratings inside an input folder."""
    from rankcf.data import datasets
    from rankcf.data.readers.locate import rating_files

    for output in outputs:
        if output is None or not output.expanduser().is_file():
            continue
        for source in filter(None, inputs):
            files = rating_files(datasets.resolve(source)[0])
            if any(output.expanduser().samefile(str(file)) for file in files):
                raise RankCFError(
                    f"Writing {output} would overwrite the input. Choose another name."
                )


def print_object(values: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(values, indent=2))
        return
    for name, value in values.items():
        print(f"{name:<20}{round(value, 4) if isinstance(value, float) else value}")
