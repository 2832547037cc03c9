"""What a comparison shows, in sentences that stay true whichever way it falls."""

from collections.abc import Callable, Iterable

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
