"""The `rankcf` command: argument handling only.

Commands import the library inside their bodies, so that `--help` answers at once.
"""

import atexit
import gc
import os
import sys
import warnings
from typing import Any

import typer

from rankcf.cli import data, experiments, models
from rankcf.errors import DataWarning, RankCFError
from rankcf_book import commands

app = typer.Typer(
    help="Ranking-oriented collaborative filtering. DATA is a file, a folder or a data set's name.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
using = models.recommend, models.rank, models.explain, models.similar, models.fit
about_files = data.split, data.evaluate, data.info, data.datasets
for command in (experiments.compare, *using, *about_files, experiments.tune, models.check):
    app.command()(command)
# Typer has no repeatable option of two values, so these read their -p pairs themselves.
unparsed = {"allow_extra_args": True, "ignore_unknown_options": True}
for command in (commands.run, commands.reproduce):
    app.command(context_settings=unparsed)(command)


def _print_warning(message: Warning | str, category: type[Warning], *where: Any) -> None:
    kind = "Note" if issubclass(category, DataWarning) else category.__name__
    print(f"{kind}: {message}", file=sys.stderr)


def main() -> None:
    """Run a command. A user's mistake is one message, with no traceback."""
    # Imports make a million lasting objects. Sweeping them, and again at exit, would take 0.4 s.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _print_warning  # type: ignore[assignment]
            app(prog_name="rankcf")
    except (RankCFError, OSError, MemoryError) as error:
        print(f"Error: {str(error) or 'out of memory.'}", file=sys.stderr)
        sys.exit(1)
    except SystemExit as stop:
        if stop.code == 130:  # Ctrl-C: do not wait for kernels that are still running
            os._exit(130)
        raise
