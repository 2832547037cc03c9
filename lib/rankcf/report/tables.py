"""A comparison as a table for people: Markdown, LaTeX or the terminal. Text stays text."""

import re
from typing import Any

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rankcf.experiments.comparison import Comparison

OTHER_METRICS = {
    "ndcg@10": ("ndcg@1", "precision@5", "map@10"),
    "precision@10": ("ndcg@10", "recall@10", "coverage@10"),
}
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"} | {"±": r"$\pm$", "[": "{[}", "]": "{]}"}


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def summary(comparison: Comparison, digits: int = 4) -> pl.DataFrame:
    """The main columns, formatted, best first."""
    headline, baseline, rows = comparison.headline, comparison.result["baseline"], []
    for row in comparison.table().sort(headline, descending=True, maintain_order=True).to_dicts():
        margin = max(row["high"] - row[headline], row[headline] - row["low"])
        rows.append(
            {
                "method": row["method"],
                headline: f"{row[headline]:.{digits}f} ±{margin:.{digits}f}",
                f"vs {baseline}": ""
                if row["method"] == baseline
                else f"{row['vs_baseline']:+.{digits}f}",
                "p": p_value(row["p_vs_baseline"]),
                "p vs best": p_value(row["p_vs_best"]),
                **{name: f"{row[name]:.{digits}f}" for name in OTHER_METRICS[headline]},
                "fit s": f"{row['fit_seconds']:.2f}",
                "predict s": f"{row['predict_seconds']:.2f}",
            }
        )
    return pl.DataFrame(rows)


def footnotes(comparison: Comparison) -> list[str]:
    legend = (
        "± is a 95% interval over users. p is from a paired t-test over users, Holm-corrected for "
        "all pairs. Fit time includes similarity and neighbour search, and excludes compiling."
    )
    if "relevant_from" in comparison.record:
        legend += (
            f" For precision and MAP, a hit is {comparison.record['relevant_from']:g} or more."
        )
    tuned = [
        f"{entry['label']} tuned to: {'; '.join(format_settings(one) for one in entry['tuned'])}."
        for entry in comparison.result["entries"]
        if any(entry.get("tuned", ()))
    ]
    return [legend, *comparison.result["notes"], *tuned]


def format_settings(settings: dict[str, Any]) -> str:
    pairs = (
        f"{key}={value:.3g}" if isinstance(value, float) else f"{key}={value}"
        for key, value in settings.items()
    )
    return ", ".join(pairs) or "the defaults"


def cell(value: Any, digits: int = 4) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.{digits}f}"
    return "" if value is None else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(value))


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~{}])", r"\\\1", cell(text))


def markdown(frame: pl.DataFrame, digits: int = 4) -> str:
    rows = [frame.columns, *([cell(value, digits) for value in row] for row in frame.iter_rows())]
    lines = [f"| {' | '.join(map(markdown_text, row))} |" for row in rows]
    rule = "|" + "".join("--:|" if _is_numbers(column) else ":--|" for column in frame)
    return "\n".join([lines[0], rule, *lines[1:]])


def to_markdown(comparison: Comparison) -> str:
    parts = [markdown_text(comparison.title), markdown(summary(comparison))]
    return "\n\n".join([*parts, *map(markdown_text, footnotes(comparison))]) + "\n"


def to_latex(comparison: Comparison) -> str:
    """A table environment that needs the booktabs package."""

    def text(value: str) -> str:
        return "".join(LATEX.get(character, character) for character in cell(value))

    frame = summary(comparison)
    header, *rows = (
        " & ".join(map(text, row)) + r" \\" for row in [frame.columns, *frame.iter_rows()]
    )
    caption = text(" ".join([f"{comparison.title}.", *footnotes(comparison)]))
    lines = [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{caption}}}"]
    lines += [rf"\begin{{tabular}}{{l{'r' * (frame.width - 1)}}}", r"\toprule", header, r"\midrule"]
    return "\n".join([*lines, *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def print_table(frame: pl.DataFrame, title: str = "", notes: list[str] | None = None) -> None:
    """To standard output. A figure is never cut short to fit the terminal."""
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=0
    )
    for column in frame:
        table.add_column(Text(column.name), justify="right" if _is_numbers(column) else "left")
    for row in frame.iter_rows():
        table.add_row(*(Text(cell(value)) for value in row))
    console = Console(width=1000)
    for part in [
        *([Text(cell(title))] if title else []),
        table,
        *map(Text, map(cell, notes or [])),
    ]:
        console.print(part)


def print_comparison(comparison: Comparison) -> None:
    print_table(summary(comparison), comparison.title, footnotes(comparison))


def _is_numbers(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or bool(
        column.cast(pl.String).str.contains(r"^[-+<\d.,±%×() ]*$").all()
    )
