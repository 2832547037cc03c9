"""Writing a comparison to a file, in the form that the file's name asks for."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.data.write import to_csv
from rankcf.errors import unknown_name
from rankcf.experiments.comparison import Comparison
from rankcf.files import atomic_path
from rankcf.report import tables
from rankcf.report.terminal import cell

PICTURES = (".png", ".pdf", ".svg")
TABLES = (".md", ".tex", ".csv")
ENDINGS = (*TABLES, ".json", ".html", *PICTURES)
PLOTS = ("time", "leads", "sweep", "profile")


def check_ending(path: str | os.PathLike[str]) -> str:
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise unknown_name("kind of output file", ending, ENDINGS)
    return ending


def export(
    comparison: Comparison | Sequence[Comparison],
    ratings: Any,
    path: str | os.PathLike[str],
    *,
    plot: str | None = None,
    columns: Sequence[str] | None = None,
    caption: str | None = None,
    label: str | None = None,
    command: str = "",
) -> None:
    """Write the table (.md, .tex, .csv), the record (.json), the report (.html) or a plot.

    A plot is .png, .pdf or .svg, and `plot` is "time", "leads", "sweep" or "profile": by default
    a sweep's curve, or else accuracy against time. `columns` chooses a table's columns, and
    `caption` and `label` are for LaTeX, in which `command` is kept as a comment. CSV always has
    every column. A list of comparisons, one for each data set, makes one table.
    """
    ending = check_ending(path)
    each = [comparison] if isinstance(comparison, Comparison) else list(comparison)
    if len(each) > 1 and ending not in TABLES:
        raise unknown_name("kind of file for several comparisons", ending, TABLES)
    if ending == ".json":
        each[0].save(path)
        return
    title, frame, notes = tables.table_of(each, columns)
    if ending == ".csv":
        rows = (one.table().with_columns(protocol=pl.lit(one.title)) for one in each)
        content = to_csv(pl.concat(rows, how="diagonal_relaxed")).encode()
    elif ending == ".md":
        content = tables.document(title, frame, notes).encode()
    elif ending == ".tex":
        data = ("{name} {fingerprint}".format(**one.record["data"]) for one in each)
        made = [f"rankcf {each[0].record['rankcf']}; fingerprints: {', '.join(data)}", command]
        comments = "".join(f"% {cell(line)}\n" for line in made if line)
        caption = caption or " ".join([f"{title}.", *notes])
        content = (tables.latex(frame, caption, label) + comments).encode()
    elif ending == ".html":
        from rankcf.report.page import html_report

        content = html_report(each[0], ratings, columns).encode()
    else:
        content = _picture(each[0], ratings, plot, ending[1:])
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def _picture(comparison: Comparison, ratings: Ratings, plot: str | None, kind: str) -> bytes:
    from rankcf.report import plots

    if (plot := plot or ("sweep" if comparison.sweeps else "time")) not in PLOTS:
        raise unknown_name("plot", plot, PLOTS)
    if plot == "profile":
        return plots.image(plots.data_profile(ratings), kind)
    draw: Any = {"time": plots.accuracy_against_time, "leads": plots.leads, "sweep": plots.sweep}
    return plots.image(draw[plot](comparison), kind)
