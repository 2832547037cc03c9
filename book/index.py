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
# *ratings*? Two works say yes: a thesis by Koskela (2017), which compares PointCF, EigenRank,
# VSRank and ListCF, and a paper by Ifada, Alim and Sophan (2019), which proposes DO-NMF.
#
# This book teaches those methods from a few lines of NumPy each, runs them on real film ratings,
# and tests both works' claims. You will learn how each method works, how rankings are measured, and
# how a comparison can mislead. You need some Python and a little linear algebra.
#
# ## What we found

# %% tags=["remove-input"]
from rankcf.experiments.comparison import Comparison
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.report import plots
from rankcf.report.notebook import show, show_text

published, ours = (
    Comparison.recorded("thesis", "ml-1m"),
    Comparison.recorded("defaults", "ml-1m"),
)
canvas, axes = plots.figure(height=3)
names = {
    "pointcf": "PointCF (ratings)",
    "eigenrank": "EigenRank (pairs)",
    "vsrank": "VSRank (pairs)",
    "listcf": "ListCF (lists)",
    "gp-rank": "GPRank (our default)",
}
for place, method in enumerate(names):
    for study, face, shift in ((published, "white", 0.14), (ours, None, -0.14)):
        if method in study.labels:
            lead = study.difference(method, "item-mean")
            axes.errorbar(
                lead.value,
                shift - place,
                xerr=lead.high - lead.value,
                markerfacecolor=face,
                **plots.look(method),
            )
axes.axvline(0, color=plots.GREY)
axes.set_yticks(range(0, -5, -1), names.values())
axes.set_xlabel("NDCG@10 above sorting by mean rating, on MovieLens-1M (95% interval)")
for label, face in (("as published", "white"), ("our defaults", plots.DARK)):
    axes.plot([], [], "o", color=plots.DARK, markerfacecolor=face, label=label)
axes.legend(loc="lower left", frameon=False)
show(
    canvas,
    "As published, PointCF and EigenRank are far below the item-mean baseline. With overlap weighting all four methods are above it, PointCF highest. GPRank is well ahead of all.",
)

# %% tags=["remove-input"]
from rankcf.experiments.records import read_record, record_path
from rankcf.report.notebook import printed

ceiling = read_record(record_path("paper-audit", "ml-100k"))["result"]["ceiling"][
    "precision@20"
]
found = Comparison.recorded("top-n", "ml-100k")
assert all(published.beats(method, "pointcf") for method in ("vsrank", "listcf"))
assert max(THESIS_METHODS, key=ours.mean) == "pointcf"
assert max(ours.labels, key=ours.mean) == max(found.labels, key=found.mean) == "gp-rank"
variants = Comparison.recorded("donmf-variants", "ml-100k")
papers_gain = variants.difference("exponential gain", "no ascent")
assert papers_gain.low < 0
assert not variants.beats("ridge start", "ridge start, no ascent")
assert found.mean("nmf") < found.mean("do-nmf") < found.mean("ease")
show_text(f"""- **The thesis's result [reproduces in part](findings/thesis.ipynb).** Its two winners, VSRank and ListCF, beat PointCF here too, but [because they distrust neighbours](findings/verdict.ipynb) who share few films with you. Give PointCF that change and it leads on MovieLens.
- **The DO-NMF paper's tables cannot come from its stated protocol.** It prints precision@20 of {printed()["ifada"]["table_2"]["do-nmf"]["20"]:.2f} where a perfect recommender scores {ceiling:.2f}. [Its ascent](methods/donmf.ipynb) improves on NMF when we count every rated item alike. With the paper's own gain, or from a well-regularised NMF, we measure no improvement, and a simple linear model is better than all of them.
- **A Gaussian process beats them all**, with NDCG@10 of {ours.mean("gp-rank"):.3f} against {ours.mean("item-mean"):.3f} for the mean rating. It is the library's default.""")

# %% [markdown]
# ## Where to start
#
# | If you want to | Read |
# |---|---|
# | Learn the subject | [Ranking is not rating prediction](foundations/ranking.ipynb), and on from there |
# | See the evidence | [The verdict](findings/verdict.ipynb), [the audit](findings/audit.ipynb), and [all 28 tables and figures](findings/exhibits.md) |
# | Use the methods on your own ratings | [The manual](manual/own-data.md) |
# | Ask whether our verdict holds on your ratings | [The central study](studies/ingredients.ipynb), and [how to rerun it](manual/rerunning.md) |
#
# Every chapter is a notebook, which you can download from the top of its page. Its numbers are
# computed, and its comparisons are asserted in code.
