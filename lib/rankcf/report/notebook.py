"""Showing things in a notebook, so that they read the same in JupyterLab and in the book."""

import inspect
import json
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
from rankcf.experiments.manifest import studies
from rankcf.experiments.parameters import parse_settings
from rankcf.experiments.records import describe_data, new_record, write_record
from rankcf.paths import project_root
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


def is_ours(ratings: Ratings) -> bool:
    """Whether these are the bundled ratings, about which the chapters make claims."""
    return ratings.fingerprint == read_ratings("ml-small").fingerprint


def save_results(found: Comparison | dict[str, Any], ratings: Ratings, stem: str) -> None:
    """Write STEM.json, and for a comparison the report STEM.html, unless `stem` ends in .json.

    An empty `stem` writes nothing.
    """
    path = stem.removesuffix(".json") + ".json"
    if stem and isinstance(found, Comparison):
        found.save(path)
        if path != stem:
            export(found, ratings, stem + ".html")
    elif stem and isinstance(found, dict):
        write_record(new_record(describe_data(ratings), found), path)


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


def recorded(study: str) -> dict[str, Comparison]:
    """The comparisons that ship with rankcf for one study, by data set."""
    return {name: Comparison.recorded(study, name) for name in studies()[study].datasets}


def printed() -> dict[str, Any]:
    """The figures that the papers print."""
    return json.loads((project_root() / "data" / "printed.json").read_bytes())


def results(comparison: Comparison) -> None:
    """A comparison's headline, best first, under the name of its protocol, and then its notes.

    Times are left out. So are the fourth decimal and the exact p, which processors dispute.
    """
    frame, p = tables.summary(comparison, digits=3)[:, :4], pl.col("p").cast(float, strict=False)
    coarse = pl.when(p >= 0.05).then(pl.lit("≥0.05")).when(pl.col("p") != "").then(pl.lit("<0.05"))
    frame = frame.with_columns(p=coarse)
    parts = [f"*{tables.markdown_text(comparison.title)}*", tables.markdown(frame)]
    display(Markdown("\n\n".join([*parts, *map(tables.markdown_text, comparison.result["notes"])])))
