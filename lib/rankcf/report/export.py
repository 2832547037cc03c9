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

PICTURES = (".png", ".pdf", ".svg")
ENDINGS = (".md", ".tex", ".csv", ".json", ".html", *PICTURES)
PLOTS = ("time", "leads", "sweep", "profile")


def check_ending(path: str | os.PathLike[str]) -> str:
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise unknown_name("kind of output file", ending, ENDINGS)
    return ending


def export(
    comparison: Comparison,
    ratings: Ratings,
    path: str | os.PathLike[str],
    *,
    plot: str | None = None,
    columns: Sequence[str] | None = None,
    caption: str | None = None,
    label: str | None = None,
) -> None:
    """Write the table (.md, .tex, .csv), the record (.json), the report (.html) or a plot.

    A plot is .png, .pdf or .svg, and `plot` is "time", "leads", "sweep" or "profile": by default
    a sweep's curve, or else accuracy against time. `columns` chooses a table's columns, and
    `caption` and `label` are for LaTeX. CSV always has every column.
    """
    ending = check_ending(path)
    if ending == ".json":
        comparison.save(path)
        return
    texts = {
        ".md": lambda: tables.to_markdown(comparison, columns),
        ".tex": lambda: tables.to_latex(comparison, columns, caption, label),
        ".csv": lambda: to_csv(comparison.table().with_columns(protocol=pl.lit(comparison.title))),
    }
    if ending in texts:
        content = texts[ending]().encode()
    elif ending == ".html":
        from rankcf.report.page import html_report

        content = html_report(comparison, ratings, columns).encode()
    else:
        content = _picture(comparison, ratings, plot, ending[1:])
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
