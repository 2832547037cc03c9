"""What a comparison shows, in sentences that stay true whichever way it falls."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rankcf.evaluation.significance import Estimate
from rankcf.experiments.comparison import Comparison
from rankcf.report.tables import markdown_text


def interval(estimate: Estimate) -> str:
    return f"{estimate.value:+.4f} ±{estimate.high - estimate.value:.4f}"


def standings(comparison: Comparison, reference: str, labels: Iterable[str] | None = None) -> str:
    """Who is ahead of one entry, behind it, and level with it, by the corrected paired tests."""
    if reference not in comparison.labels:
        return f"{markdown_text(reference)} was not run, so nothing is compared with it."
    groups: dict[str, list[str]] = {"Ahead of": [], "Not clearly different from": [], "Behind": []}
    for label in labels or comparison.labels:
        if label in comparison.labels and label not in (reference, "random"):
            place = 1 - comparison.beats(label, reference) + comparison.beats(reference, label)
            list(groups.values())[place].append(label)
    lines = [f"{how} {reference}: {'; '.join(who)}." for how, who in groups.items() if who]
    return markdown_text(" ".join(lines))


def verdict(comparison: Comparison, escape: Callable[[str], str] = markdown_text) -> str:
    """The best entry, whether it beats the baseline, and who is level with it."""
    baseline, best = comparison.result["baseline"], max(comparison.labels, key=comparison.mean)
    figure = f"{comparison.headline} of {comparison.mean(best):.3f}"
    if best == baseline:
        return escape(f"Nothing beats {baseline}, which ignores taste and has {figure}.")
    against = f"{baseline}'s {comparison.mean(baseline):.3f}"
    if not comparison.beats(best, baseline):
        return escape(f"Nothing clearly beats {against}. The highest is {best}, with {figure}.")
    level = [one for one in comparison.labels if one != best and not comparison.beats(best, one)]
    rest = f"Not clearly behind it: {'; '.join(level)}." if level else "It beats every other."
    return escape(f"The best is {best}, with {figure} against {against}. {rest}")


def leads_by_data(
    studies: Mapping[str, Comparison], labels: Iterable[str], other: str
) -> list[dict[str, str]]:
    """A table's rows of differences from one entry. A star marks those that pass the correction."""
    rows, labels = [], list(labels)
    for name, study in studies.items():
        row = {f"against {other}": name}
        for label in labels:
            is_clear = study.beats(label, other) or study.beats(other, label)
            row[label] = interval(study.difference(label, other)) + "*" * is_clear
        rows.append(row)
    return rows


def against_peers(studies: Mapping[str, Comparison], ours: str = "gp-rank") -> list[dict[str, Any]]:
    """For each named comparison, a table's row that sets one entry beside the best other."""
    rows = []
    for name, study in studies.items():
        rival = max((label for label in study.labels if label != ours), key=study.mean)
        figures = {"baseline": study.mean(study.result["baseline"]), ours: study.mean(ours)}
        other = {"best other": rival, "its figure": study.mean(rival)}
        lead = interval(study.difference(ours, rival))
        splits = {"splits": study.result["repeats"]}
        rows.append({"data": name} | splits | figures | other | {f"{ours}'s lead": lead})
    return rows
