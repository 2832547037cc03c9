"""Writing a comparison to a file, in the form that the file's name asks for."""

import os
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.data.write import to_csv
from rankcf.errors import unknown_name
from rankcf.experiments.comparison import Comparison
from rankcf.files import atomic_path
from rankcf.report import tables


def html_report(comparison: Comparison, ratings: Ratings) -> str:
    """One page with nothing to fetch: data profile, table and plots."""
    import jinja2

    from rankcf.report import plots

    counts = np.bincount(ratings.by_user.columns)
    top = np.argsort(-counts, kind="stable")[:5]
    titles = [ratings.title(item) for item in ratings.items.take(top)]
    figures = {
        "profile": plots.data_profile(ratings),
        "leads": plots.leads(comparison),
        "times": plots.accuracy_against_time(comparison),
    }
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        record=comparison.record,
        data=comparison.record["data"],
        title=comparison.title,
        most_rated=pl.DataFrame({"most rated": titles, "ratings": counts[top]}),
        summary=tables.summary(comparison),
        notes=tables.footnotes(comparison),
        **{name: b64encode(plots.png(canvas)).decode() for name, canvas in figures.items()},
    )


def _csv(comparison: Comparison) -> str:
    return to_csv(comparison.table().with_columns(protocol=pl.lit(comparison.title)))


TEXT: dict[str, Callable[[Comparison], str]] = {
    ".md": tables.to_markdown,
    ".tex": tables.to_latex,
    ".csv": _csv,
}
ENDINGS = (*TEXT, ".json", ".html", ".png")


def check_ending(path: str | os.PathLike[str]) -> str:
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise unknown_name("kind of output file", ending, ENDINGS)
    return ending


def export(comparison: Comparison, ratings: Ratings, path: str | os.PathLike[str]) -> None:
    """.md, .tex, .csv: the table. .json: the record. .html: the report. .png: the time plot."""
    ending = check_ending(path)
    if ending == ".json":
        comparison.save(path)
        return
    if ending == ".png":
        from rankcf.report import plots

        content = plots.png(plots.accuracy_against_time(comparison))
    else:
        text = html_report(comparison, ratings) if ending == ".html" else TEXT[ending](comparison)
        content = text.encode()
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)
