"""A comparison as one HTML page for a reader who has not seen the book."""

import shlex
import warnings
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.errors import DataWarning, RankCFError
from rankcf.evaluation.top_n import reach_of
from rankcf.experiments.comparison import Comparison
from rankcf.methods.registry import BUILT_IN, make_method
from rankcf.report import plots, tables
from rankcf.report.sentences import verdict

SAMPLED_USERS = 1000


def html_report(
    comparison: Comparison, ratings: Ratings, columns: Sequence[str] | None = None
) -> str:
    """Nothing is fetched. For the example lists, the best method is fitted again on `ratings`."""
    counts = np.bincount(ratings.by_user.columns)
    top = np.argsort(-counts, kind="stable")[:5]
    titles = [ratings.title(item) for item in ratings.items.take(top)]
    headings = ["most chosen", "buyers"] if ratings.events else ["most rated", "ratings"]
    names = [entry["method"] for entry in comparison.result["entries"]]
    traits = ("activity", "item_popularity") if comparison._per_user is not None else ()
    figures = {
        "profile": plots.data_profile(ratings),
        "leads": plots.leads(comparison),
        "times": plots.accuracy_against_time(comparison),
    } | ({"sweep": plots.sweep(comparison)} if comparison.sweeps else {})
    figures["narrow"] = plots.leads(comparison)  # for a phone
    figures["narrow"].set_figwidth(3.8)
    figures["narrow"].axes[0].set_xlabel(f"lead in {comparison.headline}")
    summary = tables.summary(comparison, columns=columns)
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        record=comparison.record,
        data=comparison.record["data"],
        title=comparison.title,
        verdict=verdict(comparison, escape=str),
        most_rated=pl.DataFrame([titles, counts[top]], headings),
        methods={name: plots.LOOKS[name][2] for name in names if name in plots.LOOKS},
        summary=summary,
        groups=[tables.by_thirds(comparison, one) for one in traits],
        notes=tables.footnotes(comparison),
        examples=_examples(comparison, ratings),
        **{name: b64encode(plots.image(canvas)).decode() for name, canvas in figures.items()},
    )


def _examples(comparison: Comparison, ratings: Ratings) -> dict[str, Any]:
    """Lists for a quiet, a usual and a busy user, and the reach of a sample of all lists."""
    entries = map(comparison.entry, sorted(comparison.labels, key=comparison.mean, reverse=True))
    best = next(entry for entry in entries if entry["method"] in BUILT_IN)
    repeats = comparison.result["protocol"].get("repeats", False)
    by_activity = np.argsort(ratings.by_user.lengths, kind="stable")
    spread = np.linspace(0, ratings.n_users - 1, min(ratings.n_users, SAMPLED_USERS))
    users = by_activity[spread.astype(int)]
    ids = ratings.users.take(users)
    try:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            model = make_method(best["method"], **best["settings"] | best.get("tuned", [{}])[0])
            lists = model.fit(ratings, lazy=True).recommend(ids, repeats=repeats)
    except RankCFError as refusal:
        return {"refusal": f"{best['label']} gave no lists for all of the data: {refusal}"}

    def example(position: int) -> dict[str, Any]:
        user, (items, values) = ratings.users.values[position], ratings.by_user.row(position)
        liked = ratings.items.take(items[np.argsort(-values, kind="stable")[:5]])
        listed = lists.filter(pl.col("user") == user)["item"][:5]
        titled = {"liked": map(ratings.title, liked), "listed": map(ratings.title, listed)}
        return {"user": user, "count": len(items)} | titled

    popular = make_method("popularity").fit(ratings).recommend(ids)
    usual = make_method(model.name).settings
    changes = [f"--set={key}={one}" for key, one in model.settings.items() if one != usual[key]]
    words = ["rankcf", "recommend", ratings.name, "-m", model.name, *changes]
    return {
        "command": shlex.join([*words, *["--repeats"] * repeats, "-o", "lists.csv"]),
        "label": best["label"],
        "users": map(example, dict.fromkeys(int(users[len(users) * n // 10]) for n in (1, 5, 9))),
        "sampled": len(users),
        "reach": reach_of(lists["item"], ratings),
        "popular": reach_of(popular["item"], ratings),
    }
