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
# # The thesis's tables, rebuilt
#
# [Koskela (2017)](../reference/bibliography.md) compares PointCF, EigenRank, VSRank and ListCF on
# three data sets. This chapter reruns that comparison with `published` settings. Its figures come
# from result records, five splits each, because the data sets may not be passed on.
#
# **Two of our three data sets are samples.** MovieLens-1M is the same data as the thesis's. Our
# EachMovie is a subset of heavy raters, and our Netflix sample is not the one that the thesis drew.
# On those two, only the order of the methods can be compared, and even that loosely.
#
# The thesis does not say how it split the data. We hold out 10 random ratings of each user who has
# at least 20, and order those 10. Public code attributed to ListCF's authors does so, and it is the
# simplest protocol under which ["MAP@10" is the same for every
# method](../foundations/metrics.ipynb), as the thesis reports.

# %% tags=["remove-cell"]
import numpy as np

from rankcf.experiments.comparison import Comparison
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.experiments.manifest import studies
from rankcf.report import plots
from rankcf.report.notebook import printed, show, show_text, table

THESIS_DATA = studies()["thesis"].datasets[1:]
theirs = printed()["koskela"]
ours = {name: Comparison.recorded("thesis", name) for name in THESIS_DATA}


def beside(figures, metric, extra=()):
    rows = []
    for name, study in ours.items():
        for k in figures[name]["pointcf"]:
            row = {"data": name.removesuffix("-sample"), "k": int(k)}
            row |= {
                method: f"{study.mean(method, f'{metric}@{k}'):.3f} ({figures[name][method][k]:.3f})"
                for method in THESIS_METHODS
            }
            rows.append(
                row | {method: study.mean(method, f"{metric}@{k}") for method in extra}
            )
    table(rows)


def curves(figures, metric, name):
    canvas, (left, right) = plots.figure(2, height=2.9, sharey=True)
    cutoffs = [int(k) for k in figures[name]["pointcf"]]
    for method in (*THESIS_METHODS, "item-mean"):
        splits = np.array(
            [ours[name].entry(method)["metrics"][f"{metric}@{k}"] for k in cutoffs]
        )
        margin = (
            2.776 * splits.std(axis=1, ddof=1) / np.sqrt(5)
        )  # Student's t for five splits
        right.errorbar(
            cutoffs,
            splits.mean(axis=1),
            margin,
            label=method,
            linestyle="--" if method == "item-mean" else "-",
            **plots.look(method),
        )
        if method != "item-mean":
            left.plot(
                cutoffs, list(figures[name][method].values()), **plots.look(method)
            )
    left.set(title="Printed", xlabel="k", ylabel=f"{metric}@k", xticks=cutoffs)
    right.set(title=f"Ours, on {name}", xlabel="k", xticks=cutoffs)
    canvas.legend(loc="outside right center", frameon=False)
    show(
        canvas,
        f"{metric} at each cutoff on {name}: the thesis's four curves beside ours and item mean's",
    )


# %% [markdown]
# (koskela-table-7)=
# ## The data (thesis, Table 7)
#
# Ours, with the printed figure in brackets.


# %% tags=["remove-input"]
def profile(counts):
    users, items, ratings = (counts[key] for key in ("users", "items", "ratings"))
    return {
        "users": f"{users:,}",
        "items": f"{items:,}",
        "ratings": f"{ratings:,}",
        "ratings a user": f"{ratings / users:,.1f}",
        "ratings an item": f"{ratings / items:,.1f}",
        "sparsity": f"{1 - ratings / users / items:.1%}",
    }


pairs = {
    name: (profile(study.record["data"]), profile(theirs["table_7"][name]))
    for name, study in ours.items()
}
table(
    [
        {" ": key} | {name: f"{a[key]} ({b[key]})" for name, (a, b) in pairs.items()}
        for key in pairs["ml-1m"][0]
    ]
)
assert pairs["ml-1m"][0]["ratings"] == pairs["ml-1m"][1]["ratings"]

# %% [markdown]
# The thesis counts MovieLens's largest film id, not its rated films. Its Netflix column describes
# the full set, although it ran on a sample of 906,758 ratings.
#
# (koskela-table-8)=
# ## NDCG (thesis, Table 8)
#
# Ours, with the printed figure in brackets. The last two columns are baselines that the thesis does
# not have.

# %% tags=["remove-input"]
beside(theirs["table_8"], "ndcg", ("item-mean", "random"))

# %% tags=["remove-input"]
ml = ours["ml-1m"]
for name in ("ml-1m", "netflix-sample"):
    assert all(
        ours[name].beats(strong, weak)
        for strong in ("vsrank", "listcf")
        for weak in ("pointcf", "eigenrank")
    )
gaps = [
    ml.mean(method) - theirs["table_8"]["ml-1m"][method]["10"]
    for method in THESIS_METHODS
]
assert all(
    ml.mean("item-mean", f"ndcg@{k}") > value
    for figures in theirs["table_8"]["ml-1m"].values()
    for k, value in figures.items()
)
assert ml.beats("item-mean", "pointcf")
assert ml.beats("item-mean", "eigenrank")
each = ours["eachmovie-sample"]
assert each.beats("vsrank", "pointcf")
assert not each.beats("listcf", "pointcf")
show_text(f"""**The main pattern holds.** On MovieLens and on our Netflix sample, VSRank and ListCF are well ahead of PointCF and EigenRank, as in the thesis. The figures themselves
are not the same: on MovieLens our NDCG@10 differs by {min(gaps):+.3f} to {max(gaps):+.3f}, far more than between splits. The thesis gives neither its neighbourhood size nor its split, so we cannot say why.

**A baseline changes the picture.** Sorting by each film's mean rating scores {ml.mean("item-mean"):.3f} on MovieLens, and is above every MovieLens figure that the thesis prints. In our runs it beats PointCF and
EigenRank too. VSRank leads it by only {ml.difference("vsrank", "item-mean").value:.3f} and ListCF by {ml.difference("listcf", "item-mean").value:.3f}.

**On our EachMovie sample the pattern fades.** PointCF ({each.mean("pointcf"):.3f}) is level with ListCF ({each.mean("listcf"):.3f}). Everyone in that sample has over a hundred ratings of the same few films, so no overlap is small. That is a clue,
and [the verdict](verdict.ipynb) follows it.""")

# %% [markdown]
# In the six figures below, the bars are 95% intervals over the five splits. Most are smaller than
# the markers.
#
# (koskela-figure-9)=
# ### MovieLens (thesis, Figure 9)

# %% tags=["remove-input"]
curves(theirs["table_8"], "ndcg", "ml-1m")

# %% [markdown]
# (koskela-figure-10)=
# ### EachMovie (thesis, Figure 10)

# %% tags=["remove-input"]
curves(theirs["table_8"], "ndcg", "eachmovie-sample")

# %% [markdown]
# (koskela-figure-11)=
# ### Netflix (thesis, Figure 11)

# %% tags=["remove-input"]
curves(theirs["table_8"], "ndcg", "netflix-sample")

# %% [markdown]
# (koskela-table-9)=
# ## Precision (thesis, Table 9)
#
# The thesis calls this table MAP@$k$, but what it defines is precision@$k$: the share of the first
# $k$ that have a rating of 4 or more. Ours, with the printed figure in brackets:

# %% tags=["remove-input"]
beside(theirs["table_9"], "precision", ("item-mean",))
for name in ("ml-1m", "netflix-sample"):
    at_1 = {method: ours[name].mean(method, "precision@1") for method in THESIS_METHODS}
    assert min(at_1["vsrank"], at_1["listcf"]) > max(at_1["pointcf"], at_1["eigenrank"])

# %% [markdown]
# The pattern is that of Table 8. True MAP tells the same story, and unlike precision it still
# separates the methods at $k = 10$:

# %% tags=["remove-input"]
table(
    [
        {"data": name.removesuffix("-sample"), "metric": f"MAP@{k}"}
        | {
            method: study.mean(method, f"map@{k}")
            for method in (*THESIS_METHODS, "item-mean")
        }
        for name, study in ours.items()
        for k in (1, 3, 5, 10)
    ]
)

# %% [markdown]
# (koskela-figure-12)=
# ### MovieLens (thesis, Figure 12)

# %% tags=["remove-input"]
curves(theirs["table_9"], "precision", "ml-1m")

# %% [markdown]
# (koskela-figure-13)=
# ### EachMovie (thesis, Figure 13)

# %% tags=["remove-input"]
curves(theirs["table_9"], "precision", "eachmovie-sample")

# %% [markdown]
# (koskela-figure-14)=
# ### Netflix (thesis, Figure 14)

# %% tags=["remove-input"]
curves(theirs["table_9"], "precision", "netflix-sample")

# %% [markdown]
# (koskela-table-6)=
# ## The research method (thesis, Table 6)
#
# The thesis frames its work by the seven design-science guidelines of Hevner et al. (2004). Here is
# how this study stands against each.
#
# | A study should | This one |
# |---|---|
# | Make something | A library that has all the methods |
# | Address a real problem | Which method to use for ordering items, and whether the published answer holds |
# | Evaluate it properly | Shared splits, baselines, intervals and paired tests |
# | Contribute something checkable | Each result comes from a record that `rankcf reproduce --check` runs again |
# | Be rigorous | Each kernel is tested against a plain formula, and settings are chosen on validation data |
# | Search among alternatives | The methods' parts are crossed, and every method is tuned |
# | Be told to all who need it | Chapters for students, and a manual for practitioners |
