"""Showing things in a notebook, so that they read the same in JupyterLab and in the book."""

import inspect
import os
import warnings
from typing import Any

import polars as pl
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from rankcf import progress
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.errors import DataWarning
from rankcf.experiments.comparison import Comparison
from rankcf.experiments.parameters import parse_settings
from rankcf.experiments.records import describe_data, new_record, write_record
from rankcf.report import plots, tables
from rankcf.report.export import export

# The book's saved outputs must not depend on how fast the machine was.
progress.enabled = os.environ.get("RANKCF_PROGRESS") == "1"

warnings.filterwarnings("ignore", "IProgress not found")  # from libraries whose bars we never show
_shown: set[str] = set()


def _show_warning(message: Warning | str, category: type[Warning], *where: Any) -> None:
    """A warning about the data belongs on the page, without the path of the cell's file."""
    if not issubclass(category, DataWarning):
        _usual_warning(message, category, *where)
    elif str(message) not in _shown:
        _shown.add(str(message))
        display(Markdown(f"*Note: {tables.markdown_text(str(message))}*"))
        progress.log(f"Note: {message}")


_usual_warning, warnings.showwarning = warnings.showwarning, _show_warning  # type: ignore[assignment]


def read_dataset(dataset: Any, reading: Any = "") -> Ratings:
    """A notebook's ratings; `reading` holds the options of `read_ratings`, as in "user=kunde"."""
    return read_ratings(dataset, **parse_settings(reading))


def save_results(found: Any, ratings: Ratings, stem: str, report: bool = False) -> None:
    """Write the record STEM.json and with `report` STEM.html, or nothing if `stem` is empty."""
    if stem:
        is_whole, stem = isinstance(found, Comparison), stem.removesuffix(".json")
        record = found.record if is_whole else new_record(describe_data(ratings), found)
        write_record(record, stem + ".json")
    if stem and report:
        export(found, ratings, stem + ".html")


def show_text(text: str) -> None:
    """Prose whose numbers come from the computation."""
    display(Markdown(inspect.cleandoc(text)))


def table(rows: Any, digits: int = 3) -> None:
    """A frame, or anything that makes one."""
    frame = pl.DataFrame(rows, infer_schema_length=None, strict=False)
    display(Markdown(tables.markdown(frame, digits)))


def show(canvas: Figure, caption: str, name: str = "") -> None:
    """A figure, alone in its cell. The book numbers it, and `name` lets the text refer to it."""
    about = {"caption": tables.markdown_text(caption.removesuffix(".") + ".")}
    about |= {"name": name} if name else {}
    display(Image(plots.image(canvas), alt=caption), metadata={"figure": about})


def results(comparison: Comparison) -> None:
    """A comparison's headline, best first, under the name of its protocol, and then its notes.

    Times are left out. So are the fourth decimal and the exact p, which processors dispute.
    """
    frame, p = tables.summary(comparison, digits=3)[:, :4], pl.col("p").cast(float, strict=False)
    coarse = pl.when(p >= 0.05).then(pl.lit("≥0.05")).when(pl.col("p") != "").then(pl.lit("<0.05"))
    frame = frame.with_columns(p=coarse)
    parts = [f"*{tables.markdown_text(comparison.title)}*", tables.markdown(frame)]
    display(Markdown("\n\n".join([*parts, *map(tables.markdown_text, comparison.result["notes"])])))
