"""The records and the papers' printed figures, and sentences that stay true however they fall."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.errors import warn
from rankcf.evaluation.significance import Estimate
from rankcf.experiments import records
from rankcf.experiments.comparison import Comparison
from rankcf.paths import project_root
from rankcf.report.tables import markdown_text
from rankcf_book import failed_checks
from rankcf_book.manifest import studies

failed_checks.explain_from_now_on()


def is_ours(ratings: Ratings) -> bool:
    """Whether these are the bundled ratings, about which the chapters make claims."""
    return ratings.fingerprint == read_ratings("ml-small").fingerprint


def recorded_on(study: str) -> list[str]:
    """The data sets that a study has records of: ours in their usual order, and then any others."""
    found = sorted(path.stem for path in (records.results_folder() / study).glob("*.json"))
    return [name for name in dict.fromkeys(studies()[study].datasets + found) if name in found]


def recorded(study: str) -> dict[str, Comparison]:
    """A study's comparisons, by data set. One on other data joins them if it has all our entries."""
    found = {name: Comparison.recorded(study, name) for name in recorded_on(study)}
    ours = [set(one.labels) for name, one in found.items() if name in studies()[study].datasets]
    for name in [
        name for name, one in found.items() if not any(set(one.labels) >= own for own in ours)
    ]:
        warn(
            f"The run of {study} on {name} lacks some of our entries, so it is only on its own page."
        )
        del found[name]
    return found


def printed() -> dict[str, Any]:
    """The figures that the papers print."""
    return json.loads((project_root() / "data" / "printed.json").read_bytes())


def interval(estimate: Estimate) -> str:
    return f"{estimate.value:+.4f} ±{estimate.high - estimate.value:.4f}"


def standing(comparison: Comparison, label: str, other: str) -> str:
    """Words to put between the two entries' names, by the corrected paired test."""
    if comparison.beats(label, other):
        return "ahead of"
    return "behind" if comparison.beats(other, label) else "not clearly different from"


def grade(comparison: Comparison, label: str, other: str, margin: float) -> str:
    """Whether the 95% interval of the difference lies within the margin, and if not, on what side."""
    difference = comparison.difference(label, other)
    if -margin < difference.low and difference.high < margin:
        return "equivalent"
    clear = standing(comparison, label, other)
    return {"ahead of": "ahead", "behind": "behind"}.get(clear, "undecided")


def standings(comparison: Comparison, reference: str, labels: Iterable[str] | None = None) -> str:
    """Who is ahead of one entry, behind it, and level with it."""
    if reference not in comparison.labels:
        return f"{markdown_text(reference)} was not run, so nothing is compared with it."
    groups: dict[str, list[str]] = {"ahead of": [], "not clearly different from": [], "behind": []}
    for label in labels or comparison.labels:
        if label in comparison.labels and label not in (reference, "random"):
            groups[standing(comparison, label, reference)].append(label)
    sentences = (
        f"{listed(who)} {'is' if len(who) == 1 else 'are'} {how} {reference}."
        for how, who in groups.items()
        if who
    )
    return markdown_text(" ".join(sentences))


def listed(names: Sequence[str]) -> str:
    """As in "a, b and c", with semicolons if a name holds a comma."""
    between = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [between.join(names[:-1]), *names[-1:]]))
