# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The verdict
#
# The thesis concludes that ranking-based methods beat rating-based ones. Its evidence is that
# VSRank and ListCF beat PointCF, and [that part reproduces](thesis.ipynb). But those methods differ
# from
# PointCF in three ways at once: how they compare users, how they combine votes, and whether they
# discount small overlaps. Only the first two have anything to do with ranking. This chapter changes
# one thing at a time. Each step is [a study](../studies/ingredients.ipynb) that you can run on your
# own ratings.
#
# All figures come from result records. The protocol is `holdout` with one split, and the metric is
# NDCG@10. The studies with many entries test 2,000 random users of each data set. Intervals are
# paired over users. The EachMovie and Netflix sets are samples.

# %% tags=["remove-cell"]
from itertools import product

import numpy as np

from rankcf.experiments.comparison import ACTIVITY_GROUPS, Comparison
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.experiments.manifest import studies
from rankcf.experiments.records import read_record, record_path
from rankcf.report import plots
from rankcf.report.notebook import show, show_text, table

RANKING, FINDERS = THESIS_METHODS[1:], ("svd", "nmf", "do-nmf", "ease")
VERDICT_DATA = studies()["ingredients"].datasets
TRIALS = read_record(record_path("tuning", "ml-1m"))["result"]["trials"]


def recorded(study):
    return {name: Comparison.recorded(study, name) for name in VERDICT_DATA}


def brief(estimate):
    return f"{estimate.value:+.4f} ±{estimate.high - estimate.value:.4f}"


def four_panels(xlabel, ylabel, height=5, **options):
    canvas, panels = plots.figure(2, 2, height=height, **options)
    for axes, name in zip(panels.flat, VERDICT_DATA, strict=True):
        axes.set_title(name, fontsize=10)
    canvas.supxlabel(xlabel, fontsize=10)
    canvas.supylabel(ylabel, fontsize=10)
    return canvas, dict(zip(VERDICT_DATA, panels.flat, strict=True))


# %% [markdown]
# ## Which ingredient earns the gain?
#
# We cross five similarities with three ways to combine votes, each with and without overlap
# weighting. All have 200 neighbours and no prior. A marker shows the way to combine: PointCF's
# mean, EigenRank's greedy order, or ListCF's listwise fit.

# %% tags=["remove-input"]
crossed = recorded("ingredients")
similarities = ("pearson", "tau", "kl", "weighted-tau", "term-cosine")
aggregations = {"mean": "pointcf", "greedy": "eigenrank", "listwise": "listcf"}
canvas, panels = four_panels(
    "NDCG@10 above item mean (95% interval); hollow: no overlap weighting",
    "similarity",
    6,
    sharey=True,
)
for name, axes in panels.items():
    for (row, s), (shift, a), o in product(
        enumerate(similarities), enumerate(aggregations), ("none", "shrink")
    ):
        lead = crossed[name].difference(f"{s} | {o} | {a}", "item-mean")
        style = plots.look(aggregations[a]) | {
            "markersize": 5,
            "markerfacecolor": "white" if o == "none" else None,
        }
        axes.errorbar(
            lead.value,
            -row - 0.25 * (shift - 1),
            xerr=lead.high - lead.value,
            linewidth=0.8,
            label=a if (row, o) == (0, "shrink") else None,
            **style,
        )
    axes.set_yticks(-np.arange(5), similarities)
    axes.axvline(0, color=plots.GREY)
canvas.legend(
    *axes.get_legend_handles_labels(),
    loc="outside upper center",
    ncols=3,
    frameon=False,
)
show(
    canvas,
    "In every data set the hollow markers, without overlap weighting, lie left of the filled ones. Similarity and aggregation matter much less.",
)

# %% [markdown]
# The distance from hollow to filled dwarfs the rest. The one exception is VSRank's `term-cosine`,
# which [has a discount built in](../methods/vsrank.ipynb). Here are the average effects, with 95%
# intervals. The last two rows are with overlap weighting on.


# %% tags=["remove-input"]
def effect(study, plus, minus):
    """The mean of one set of cells less the mean of another."""
    sides = ([" | ".join(cell) for cell in product(*side)] for side in (plus, minus))
    return study.effect(*sides)


plain, on = similarities[:4], ["shrink"]
questions = {
    "overlap weighting, against none": (
        (plain, on, aggregations),
        (plain, ["none"], aggregations),
    ),
    "a ranking similarity, against Pearson": (
        (similarities[1:], on, aggregations),
        (["pearson"], on, aggregations),
    ),
    "a ranking aggregation, against the mean": (
        (similarities, on, ["greedy", "listwise"]),
        (similarities, on, ["mean"]),
    ),
}
effects = [
    [effect(study, *cells) for study in crossed.values()]
    for cells in questions.values()
]
table(
    [
        {"change": question} | dict(zip(VERDICT_DATA, map(brief, row), strict=True))
        for question, row in zip(questions, effects, strict=True)
    ]
)
overlap, similarity, aggregation = effects
assert all(one.low > 0 for one in overlap)
assert all(abs(one.value) < 0.002 and one.low < 0 for one in similarity)
assert all(one.value < 0 for one in aggregation)
show_text(f"""Overlap weighting is worth {min(one.value for one in overlap):.3f} to {max(one.value for one in overlap):.3f}. It matters least where nearly all overlaps are large. Comparing users by order rather than
by rating gains nothing on average. Combining their votes by order is a little worse than averaging them, on all four data sets.""")

# %% [markdown]
# ## Is it the number of neighbours?
#
# Each method here has its default overlap weighting, and no prior.

# %% tags=["remove-input"]
sized, sizes = recorded("neighborhood-size"), (10, 30, 100, 300, 1000)
canvas, panels = four_panels(
    "neighbours", "NDCG@10 above item mean (95% interval)", sharex=True
)
for name, axes in panels.items():
    for method in THESIS_METHODS:
        leads = [sized[name].difference(f"{method} | {k}", "item-mean") for k in sizes]
        axes.errorbar(
            sizes,
            [one.value for one in leads],
            [one.high - one.value for one in leads],
            label=method,
            linewidth=1,
            **plots.look(method),
        )
    axes.axhline(0, color=plots.GREY)
    plots.log_axis(axes.xaxis)
canvas.legend(
    *axes.get_legend_handles_labels(),
    loc="outside upper center",
    ncols=4,
    frameon=False,
)
show(
    canvas,
    "All four methods improve steeply up to about 100 neighbours and then level off, close together",
)
for study in sized.values():
    best = {
        method: max((f"{method} | {k}" for k in sizes), key=study.mean)
        for method in THESIS_METHODS
    }
    assert not any(study.beats(best[method], best["pointcf"]) for method in RANKING)

# %% [markdown]
# All four want a few hundred neighbours. With each at its best size, no ranking method is
# significantly ahead of PointCF on any data set, after correction.
#
# ## Do ranking methods win for some users?
#
# They might suit people with few ratings, whose means are poorly known, or people with many, who
# offer many pairs. These are the tuned methods of the section below, on all users.

# %% tags=["remove-input"]
tuned = recorded("tuned")
canvas, panels = four_panels(
    "the user's training ratings", "NDCG@10 above PointCF (95% interval)", sharex=True
)
cells = []
for name, axes in panels.items():
    groups = {
        at: group
        for at, group in enumerate(ACTIVITY_GROUPS)
        if group in tuned[name].result["groups"]
    }
    for shift, method in enumerate(RANKING):
        leads = [
            tuned[name].difference(method, "pointcf", group)
            for group in groups.values()
        ]
        cells += leads
        axes.errorbar(
            np.array(list(groups)) + 0.15 * (shift - 1),
            [one.value for one in leads],
            [one.high - one.value for one in leads],
            label=method,
            linestyle="",
            **plots.look(method),
        )
    axes.axhline(0, color=plots.look("pointcf")["color"])
    axes.set_xticks(range(5), ["<25", "25-49", "50-99", "100-199", "200+"])
canvas.legend(
    *axes.get_legend_handles_labels(),
    loc="outside upper center",
    ncols=3,
    frameon=False,
)
show(
    canvas,
    "The ranking methods' differences from PointCF in five groups of users, mostly at or below zero",
)

from rankcf.evaluation.significance import holm

significant = [
    one.value
    for one, p in zip(cells, holm([one.p for one in cells]), strict=True)
    if p < 0.05
]
ahead, behind = (
    sum(value > 0 for value in significant),
    sum(value < 0 for value in significant),
)
assert ahead < behind
show_text(
    f"Of these {len(cells)} comparisons, a ranking method is significantly ahead in {ahead} and behind in {behind}, after Holm's correction."
)

# %% [markdown]
# ## What if users' scales differ?
#
# The best argument for ranking methods is that people use the stars differently. So we make that
# much worse. In the training data, half the users have their gaps doubled, and the others are
# shifted by 0 to 5 stars. Nobody's order changes, and the test uses the true ratings.

# %% tags=["remove-input"]
distorted = recorded("personal-scales")
table(
    [
        {"lead over PointCF": method}
        | {
            name: brief(study.difference(method, "pointcf"))
            for name, study in distorted.items()
        }
        for method in (*RANKING, "biased-mf", "gp-rank")
    ]
)


def winners(by_data):
    return [
        (name, method)
        for name, study in by_data.items()
        for method in RANKING
        if study.beats(method, "pointcf")
    ]


assert winners(distorted) == winners(tuned) == [("eachmovie-sample", "vsrank")]
edge = tuned["eachmovie-sample"].difference("vsrank", "pointcf")
show_text(
    f"The only significant lead among the three ranking methods is VSRank's on the EachMovie sample. It has that lead without the distortion too: {edge}, with both methods tuned."
)

# %% [markdown]
# So the distortion does not favour ranking. Pearson's correlation already ignores a user's shift
# and stretch, and the prediction subtracts their mean. ListCF's softmax ignores a shift but not a
# stretch. Distortions that are not linear might tell another story; we did not try them.
#
# ## Every method, tuned alike

# %% tags=["remove-input"]
show_text(f"""Each method got {TRIALS} Optuna trials on a validation split inside the training ratings, the first being its defaults. That is a small budget, and the defaults were themselves chosen on MovieLens validation
data. UBCF is PointCF, so it appears once. DO-NMF makes a fixed number of passes here, since early stopping would be extra tuning.""")
labels = sorted(
    tuned["ml-1m"].labels,
    key=lambda label: -np.mean([study.mean(label) for study in tuned.values()]),
)
table(
    [
        {"NDCG@10": label} | {name: study.mean(label) for name, study in tuned.items()}
        for label in labels
    ],
    4,
)

# %% tags=["remove-input"]
rankers = [label for label in labels if label not in (*FINDERS, "random", "item-mean")]
canvas, panels = four_panels(
    "NDCG@10 above item mean (95% interval)", "method", 5.6, sharey=True
)
for name, axes in panels.items():
    plots.draw_leads(axes, tuned[name], rankers)
show(
    canvas,
    "GPRank is clearly first on all four data sets. Factor models and IBCF follow, then the user-based methods, then trees and clusters.",
)
assert all(
    study.beats("gp-rank", label)
    for study in tuned.values()
    for label in study.labels
    if label != "gp-rank"
)
losses = [
    study.difference(method, "biased-mf")
    for study in tuned.values()
    for method in ("cofirank", "listrank-mf")
]
show_text(f"""GPRank is significantly ahead of every other method on all four. The factor models ask the thesis's question again, with one kind of model and different losses. The ranking losses, CoFiRank and ListRank-MF, lie between
{min(one.value for one in losses):+.4f} and {max(one.value for one in losses):+.4f} of squared error. The four methods built to *find* items are poor at this job, and are left out of the plots.""")

# %% tags=["remove-input"]
show(
    plots.accuracy_against_time(tuned["ml-1m"], [*rankers, "item-mean"]),
    "Accuracy against time on MovieLens-1M. GPRank is the most accurate; PointCF and IBCF are good and quick.",
)

# %% [markdown]
# That is MovieLens-1M. On the three thinner data sets, with default settings:

# %% tags=["remove-input"]
rows = []
for name in ("ml-small", "ml-latest-small", "movietweetings-100k"):
    study = Comparison.recorded("defaults", name)
    rival = max((label for label in study.labels if label != "gp-rank"), key=study.mean)
    assert study.mean("gp-rank") > study.mean(rival)
    rows.append(
        {
            "data": name,
            "item mean": study.mean("item-mean"),
            "gp-rank": study.mean("gp-rank"),
            "best other": rival,
            "gp-rank's lead": brief(study.difference("gp-rank", rival)),
        }
    )
table(rows, 4)

# %% [markdown]
# Every trial's settings and score are in `data/results/tuning/`.
#
# ## Conclusion
#
# **The data does not support the claim that ranking-oriented neighbourhood methods beat
# rating-oriented ones.** In our reading of the thesis's methods, its two winners do beat PointCF.
# They win because they discount similarities that rest on few shared items, and PointCF does not.
# We have not seen the thesis's program, so this is the likely cause of its result, not a proven one.
# Give PointCF the same discount and it is level with them or ahead, with one
# exception: among EachMovie's heavy raters, VSRank keeps a small, real lead.
#
# Trusting thin evidence less matters more than the choice between ratings and rankings. That is an
# old remedy, known as [significance weighting or shrinkage](../foundations/similarity.ipynb). GPRank
# is ahead of all these methods, but the tables here do not say which of its parts earns that.
#
# This rests on film ratings, random hold-out and NDCG, and on our reading of methods that their
# sources describe incompletely. It says nothing about clicks, or about what people do when shown a
# list.
#
# ## Which method when
#
# | You want | Use |
# |---|---|
# | The best order for given items, or the best list from the catalogue | `gp-rank`, the default |
# | A baseline that any method must beat | `item-mean` for given items, `popularity` for the catalogue, `recent-popularity` for what comes next |
# | Reasons in terms of similar people, and no training | `pointcf` |
# | Reasons in terms of the user's own items, quickly | `ibcf` |
# | Predicted ratings | `biased-mf` |
# | A catalogue list from one formula | `ease`, or `graph-filter` if the catalogue is large |
# | To study or extend ranking-oriented methods | `eigenrank`, `vsrank`, `listcf`, `cofirank`, `listrank-mf`, `do-nmf` |
