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
# # Ranking with collaborative filtering
#
# A recommender shows you a list, not a predicted rating. So should it learn *orders* rather than
# *ratings*? Two works say yes: a thesis by {cite:t}`koskela2017`, which compares PointCF,
# EigenRank, VSRank and ListCF, and a paper by {cite:t}`ifada2019`, which proposes DO-NMF.
#
# This book builds those methods and their rivals from a few lines of NumPy at a time, checks each
# against a fast library, and tests both works' claims. You will learn how each method works, how
# rankings are measured, and how a comparison can mislead. You need NumPy, matrix products and a
# little probability.
#
# ## What we found

# %% tags=["hide-input"]

import numpy as np

from rankcf.experiments.comparison import Comparison
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.experiments.records import read_record, record_path
from rankcf.methods.registry import method_class
from rankcf.report import plots
from rankcf.report.notebook import show, show_text
from rankcf_book.findings import printed, recorded, standing

tuned, crossed = recorded("tuned"), recorded("ingredients")
canvas, axes = plots.figure(height=4.2)
tuned = {name: study for name, study in tuned.items() if name in crossed}
for place, (name, study) in enumerate(tuned.items()):
    best = max(THESIS_METHODS[1:], key=study.mean)
    marks = {
        "plain PointCF": (
            crossed[name],
            "pearson | none | mean",
            plots.look("pointcf") | {"markerfacecolor": "white"},
        ),
        "with overlap weighting and a prior, tuned": (
            study,
            "pointcf",
            plots.look("pointcf"),
        ),
        "the best of the three ranking methods, tuned": (
            study,
            best,
            plots.look("vsrank"),
        ),
        "GPRank, our default, tuned": (study, "gp-rank", plots.look("gp-rank")),
    }
    if place % 2:
        axes.axhspan(-place - 0.5, -place + 0.5, color="#F4F4F4", zorder=0)
    for shift, (text, (source, label, style)) in zip(
        (0.3, 0.1, -0.1, -0.3), marks.items(), strict=True
    ):
        lead = source.difference(label, "item-mean")
        axes.errorbar(
            lead.value,
            shift - place,
            xerr=lead.high - lead.value,
            label=None if place else text,
            linestyle="",
            linewidth=1,
            **style,
        )
axes.axvline(0, color=plots.GREY)
axes.grid(axis="y", visible=False)
axes.set_yticks(-np.arange(len(tuned)), list(tuned))
axes.set_xlabel("NDCG@10 above sorting by mean rating (95% interval)")
canvas.legend(loc="outside upper center", ncols=2, frameon=False, fontsize=9)
show(
    canvas,
    "Once it trusts thin evidence less, rating-based PointCF is close to the best of the thesis's ranking methods, or ahead of it. Plain PointCF has 200 neighbours, no overlap weighting and no prior, and is tested on up to 1,000 users",
    "headline",
)

# %% tags=["hide-input"]
published = Comparison.recorded("thesis", "ml-1m")
ceiling = read_record(record_path("paper-audit", "ml-100k"))["result"]["ceiling"][
    "precision@20"
]
gentle, ml = Comparison.recorded("paper-step", "ml-100k"), tuned["ml-1m"]
assert all(published.beats(method, "pointcf") for method in ("vsrank", "listcf")), (
    "On MovieLens-1M, published VSRank and ListCF beat PointCF."
)
edges = [
    (name, method, study.difference(method, "pointcf").value)
    for name, study in tuned.items()
    for method in THESIS_METHODS[1:]
    if study.beats(method, "pointcf")
]
assert len(edges) == 2 and gentle.beats("do-nmf", "nmf"), (
    "Tuned alike, a ranking method beats PointCF twice; and DO-NMF's ascent helps with a smaller step."
)
winners = [
    one for one in ("VSRank", "ListCF") if published.beats(one.lower(), "pointcf")
]
neighbors = published.entry("pointcf")["settings"]["neighbors"]
lost = {name for name, _, _ in edges}
losses = recorded("losses").values()
listwise = [study.beats("listwise", "squared") for study in losses]
from_tuned = [study.beats("do-nmf from the tuned nmf", "nmf") for study in losses]
as_printed = {
    name: one["10"] for name, one in printed()["koskela"]["table_8"]["ml-1m"].items()
}
leads = [
    all(study.beats("gp-rank", one) for one in study.labels if one != "gp-rank")
    for study in tuned.values()
]
trails = [
    any(study.beats(one, "gp-rank") for one in study.labels) for study in tuned.values()
]
show_text(f"""- **The thesis [reproduces {"in part" if winners else "poorly"}](#thesis-leads).** On MovieLens, with {neighbors} neighbours, PointCF is beaten by {" and ".join(winners) or "neither of its two winners"}. But ListCF leads it by {published.difference("listcf", "pointcf").value:.3f}, where the thesis prints {as_printed["listcf"] - as_printed["pointcf"]:.3f}. In our versions, [that lead comes from](#ingredients) a discount on neighbours who share few items, and not from ranking. We [cannot say the same](#thesis-gap) of the printed lead.
- **With such a discount, a prior and equal tuning, [none of its three ranking methods clearly beats PointCF](#tuned-alike) on {len(tuned) - len(lost)} of {len(tuned)} data sets.** {" ".join(f"On {name}, {method_class(method).__name__} leads by {edge:.4f}." for name, method, edge in edges)} We also [distort people's scales](#personal-scales), which should favour ranking.
- **For finding items, [a listwise loss](#finding-losses) beats squared error on {sum(listwise)} of {len(listwise)} data sets**, with the model held fixed.
- **The DO-NMF paper's tables [cannot come from its stated protocol](#ifada-table-2).** It prints a precision@20 of {printed()["ifada"]["table_2"]["do-nmf"]["20"]:.2f}, where a perfect recommender scores {ceiling:.2f}. With [a smaller step](#smaller-step) and the paper's other settings, our reconstruction of DO-NMF is {standing(gentle, "do-nmf", "nmf")} the NMF that it starts from. From [a well-tuned NMF](#ascent-tuned), it is ahead on {sum(from_tuned) or "none"} of {len(from_tuned)} data sets.
- **Our default, a Gaussian process, [is ahead of all the other methods that we tuned](#all-tuned) on {sum(leads)} of the {len(tuned)} sets**, and behind one of them on {sum(trails) or "none"}. On MovieLens-1M, which helped to shape it, its NDCG@10 is {ml.mean("gp-rank"):.3f}, against {ml.mean("item-mean"):.3f} for the mean rating.""")

# %% [markdown]
# ## Where to start
#
# | If you want to | Read |
# |---|---|
# | Learn the subject | [What a recommender does](foundations/field.ipynb), and on from there |
# | Teach it | [For lecturers](reference/lecturers.md) |
# | See the evidence | [The verdict](findings/verdict.ipynb), [the audit](findings/audit.ipynb), and [all 28 tables and figures](findings/exhibits.md) |
# | Choose a method | [Which method when](manual/choosing.md) |
# | Use it on your own ratings | [The manual](manual/own-data.md) |
# | Ask whether our verdict holds on your ratings | [The central study](studies/ingredients.ipynb), and [how to rerun it](manual/rerunning.md) |
#
# Every chapter is a notebook, which you can download from the top of its page. Its numbers are
# computed, and its comparisons are asserted in code.
