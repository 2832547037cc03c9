"""A comparison as a table for people: Markdown, LaTeX or the terminal. Text stays text."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from rankcf.errors import RankCFError, unknown_name
from rankcf.evaluation.protocols import Protocol
from rankcf.experiments.comparison import Comparison
from rankcf.report.terminal import cell, is_numbers

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
LATEX |= {"±": r"$\pm$", "†": r"$^\dagger$", "[": "{[}", "]": "{]}"}
LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}
NO_ACCURACY = r"(method|p|p vs best|fit s|predict s)$|vs |(coverage|popularity)@"  # of columns


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def summary(
    comparison: Comparison, digits: int = 4, columns: Sequence[str] | None = None
) -> pl.DataFrame:
    """The main columns or the chosen ones, formatted, best first."""
    headline, baseline, rows = comparison.headline, comparison.result["baseline"], []
    measured = [name for name in comparison.entry(baseline)["metrics"] if "@" in name]
    for row in comparison.table().sort(headline, descending=True, maintain_order=True).to_dicts():
        margin = max(row["high"] - row[headline], row[headline] - row["low"])
        lead = "" if row["method"] == baseline else f"{row['vs_baseline']:+.{digits}f}"
        rows.append(
            {name: cell(row[name], digits) for name in measured}
            | {
                "method": row["method"],
                headline: f"{row[headline]:.{digits}f} ±{margin:.{digits}f}",
                f"vs {baseline}": lead,
                "p": p_value(row["p_vs_baseline"]),
                "p vs best": p_value(row["p_vs_best"]),
                "fit s": cell(row["fit_seconds"], 2),
                "predict s": cell(row["predict_seconds"], 2),
            }
        )
    usual = [headline, f"vs {baseline}", "p", "p vs best", *_other_metrics(comparison)]
    chosen = ["method", *(columns or [*usual, "fit s", "predict s"])]
    for name in set(chosen) - set(rows[0]):
        raise unknown_name("table column", name, rows[0])
    return pl.DataFrame(rows).select(*dict.fromkeys(chosen))


def _other_metrics(comparison: Comparison) -> list[str]:
    metric, k = comparison.headline.split("@")
    at_others = [f"{metric}@{one}" for one in comparison.result["protocol"].get("cutoffs") or ()]
    if comparison.finds_items:
        names = (f"{one}@{k}" for one in ("precision", "ndcg", "recall", "coverage", "popularity"))
        return [*at_others, *(one for one in names if one in comparison.entry("random")["metrics"])]
    if at_others:
        return [*at_others, f"precision@{k}", f"map@{k}"]
    return ["ndcg@1", "precision@5", "map@10"]


def footnotes(comparison: Comparison) -> list[str]:
    legend = (
        "± is a 95% interval over users. p is from a paired t-test, which can part two methods "
        "whose intervals overlap, and is Holm-corrected for all pairs. Fit time includes "
        "similarity and neighbour search, and excludes compiling."
    )
    lowest = comparison.record.get("relevant_from")
    if comparison.finds_items:
        verb = "whose event weighs" if "events" in comparison.record["data"] else "rated"
        rated = "" if lowest is None else f" {verb} {lowest:g} or more"
        legend += f" A hit is any held-out item{rated}, and NDCG's ideal list holds only those."
    elif lowest is not None:
        legend += f" For precision and MAP, a hit is {lowest:g} or more."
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


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~{}])", r"\\\1", cell(text))


def markdown(frame: pl.DataFrame, digits: int = 4) -> str:
    rows = [frame.columns, *([cell(value, digits) for value in row] for row in frame.iter_rows())]
    lines = [f"| {' | '.join(map(markdown_text, row))} |" for row in rows]
    rule = "|" + "".join("--:|" if is_numbers(column) else ":--|" for column in frame)
    return "\n".join([lines[0], rule, *lines[1:]])


def table_of(
    comparisons: Sequence[Comparison], columns: Sequence[str] | None = None
) -> tuple[str, pl.DataFrame, list[str]]:
    """A title, a table and its notes. Several comparisons get a column each, of their headline."""
    if len(comparisons) == 1:
        (one,) = comparisons
        return one.title, summary(one, columns=columns), footnotes(one)
    labels = list(dict.fromkeys(label for one in comparisons for label in one.labels))
    table = {"method": labels}
    for one in comparisons:
        best, name = max(one.labels, key=one.mean), one.record["data"]["name"]
        marked = {own: f"{one.mean(own):.4f}{'†' * one.beats(best, own)}" for own in one.labels}
        heading = f"{name} ({len(table)})" if name in table else name
        table[heading] = [marked.get(label, "") for label in labels]
    title = " and ".join(dict.fromkeys(one.headline for one in comparisons))
    legend = "† is behind the best by a paired t-test over users (Holm-corrected p < 0.05)."
    notes = (f"{one.headline} on {one.title}." for one in comparisons)
    return f"{title} on {len(comparisons)} data sets", pl.DataFrame(table), [legend, *notes]


def document(title: str, frame: pl.DataFrame, notes: Sequence[str]) -> str:
    return "\n\n".join([markdown_text(title), markdown(frame), *map(markdown_text, notes)]) + "\n"


def latex(frame: pl.DataFrame, caption: str, label: str | None) -> str:
    """A table environment that needs the booktabs package, with the best accuracies in bold."""

    def text(value: str) -> str:
        return "".join(LATEX.get(character, character) for character in cell(value))

    def texts(column: pl.Series) -> list[str]:
        figures = column.str.extract(r"^([\d.]+)").cast(pl.Float64, strict=False)
        is_best = figures.eq_missing(-1 if re.match(NO_ACCURACY, column.name) else figures.max())
        marked = zip(map(text, column), is_best, strict=True)
        return [text(column.name), *(rf"\textbf{{{one}}}" if best else one for one, best in marked)]

    header, *rows = (" & ".join(row) + r" \\" for row in zip(*map(texts, frame), strict=True))
    lines = [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{text(caption)}}}"]
    lines += [rf"\label{{{check_label(label or 'tab:comparison')}}}"]
    lines += [rf"\begin{{tabular}}{{l{'r' * (frame.width - 1)}}}", r"\toprule", header, r"\midrule"]
    return "\n".join([*lines, *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def by_thirds(comparison: Comparison, trait: str) -> pl.DataFrame:
    """Each entry's score among the lowest, middle and highest third of users by a trait."""
    users = comparison.per_user.drop_nulls(trait).sort(trait)
    cuts = users[trait].gather([len(users) // 3, 2 * len(users) // 3])
    columns = {"method": sorted(comparison.labels, key=comparison.mean, reverse=True)}
    for part in users.with_columns(user=cuts.search_sorted(users[trait])).partition_by("user"):
        heading = f"{part[0, trait]:,.0f} to {part[-1, trait]:,.0f} ({len(part):,} users)"
        columns[heading] = [cell(part[label].mean()) for label in columns["method"]]
    return pl.DataFrame(columns)


def check_choices(protocol: Protocol, columns: Sequence[str] | None, label: str | None) -> None:
    """Refuse before a run what its table could not show."""
    known = ["method", *protocol.metric_names, f"vs {protocol.baseline}", "p", "p vs best"]
    for name in set(columns or ()) - {*known, "fit s", "predict s"}:
        raise unknown_name("table column", name, [*known, "fit s", "predict s"])
    check_label(label or "none")


def check_label(label: str) -> str:
    if not re.fullmatch(r"[\w:.\-/]+", label):
        raise RankCFError(f"A LaTeX label may hold letters, digits and :.-_/ only, not {label!r}.")
    return label
