"""Options and small steps that several commands share."""

import json
import signal
import threading
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rankcf.errors import RankCFError
from rankcf.experiments.parameters import parse_names, parse_value

Several = list[str] | None  # an option that may be repeated
Data = Annotated[str, Argument(metavar="DATA", help="A file, a folder or a data set's name.")]
DataOrModel = Annotated[str, Argument(metavar="DATA", help="Ratings, or a model saved by fit.")]
MethodName = Annotated[
    str | None, Option("--method", "-m", metavar="NAME", help="Or FILE.py:Class. Default: gp-rank.")
]
Published = Annotated[bool, Option("--published", help="Use the papers' settings.")]
Settings = Annotated[Several, Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
Output = Annotated[Path | None, Option("--output", "-o", help="A .csv, .tsv, .xlsx or .parquet.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, help="Chooses the split.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, or 'local'.")]
PROTOCOLS = "holdout (the default), top-n (for events), next, last, time or given-n."
ProtocolName = Annotated[str | None, Option("--protocol", metavar="NAME", help=PROTOCOLS)]
PerUser = Annotated[int | None, Option(min=1, help="holdout: ratings held out. Default: up to 10.")]
Given = Annotated[int, Option(min=1, help="given-n: ratings to train on.")]
MaxUsers = Annotated[int | None, Option(min=2, help="Test only a random sample of users.")]
Cutoffs = Annotated[
    Several, Option("--cutoff", "-k", metavar="K", help="Lengths of list to score.")
]
Repeats = Annotated[bool, Option("--repeats", help="Let items that a user has be listed too.")]
Metric = Annotated[str | None, Option(metavar="NAME@K", help="What is tested and tuned.")]
Relevant = Annotated[float | None, Option(help="The lowest rating that is a hit.")]


def parse_cutoffs(cutoffs: list[str] | None) -> list[int] | None:
    return [parse_value(one) for one in parse_names(cutoffs)] or None


def stop_at_once_on_ctrl_c() -> None:
    """Python's handler would wait for compiled code to return. `atomic_path` still cleans up."""
    import polars  # noqa: F401 (it installs a handler of its own on import)

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def refuse_overwriting(outputs: Iterable[Path | None], *inputs: str | None) -> None:
    """An output must not be any file that an input is read from, however its path is spelt."""
    from rankcf.data.read import files_read

    for output in filter(None, outputs):
        target = output.expanduser().resolve()
        for source in filter(None, inputs) if target.is_file() else ():
            with warnings.catch_warnings(action="ignore"):  # reading will say it again
                files = files_read(source)
            if any(map(target.samefile, files)):
                raise RankCFError(f"{output} would overwrite the input. Choose another name.")


def method_file(method: str | None) -> str | None:
    """The FILE of FILE.py:Class."""
    return method.rpartition(":")[0] if method and ".py:" in method else None


def print_object(values: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(values, indent=2))
        return
    for name, value in values.items():
        print(f"{name:<20}{round(value, 4) if isinstance(value, float) else value}")
