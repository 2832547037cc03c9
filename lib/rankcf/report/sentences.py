"""What a comparison shows, in sentences that stay true whichever way it falls."""

from collections.abc import Callable

from rankcf.experiments.comparison import Comparison
from rankcf.report.tables import markdown_text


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
