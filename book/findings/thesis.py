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
# {cite:t}`koskela2017` compares PointCF, EigenRank, VSRank and ListCF on
# three data sets. This chapter reruns that comparison with `published` settings. Its figures come
# from result records, five splits each, because the data sets may not be passed on.
#
# **Two of our three data sets are samples.** MovieLens-1M is the same data as the thesis's. Our
# EachMovie is a subset of heavy raters, and our Netflix sample is not the one that the thesis drew.
# We show both for interest, but neither can confirm or refute the thesis's figures.
#
# The thesis does not say how it split the data. We hold out 10 random ratings of each user who has
# at least 20, and order those 10. Public code attributed to ListCF's authors does so, and it is the
# simplest protocol under which ["MAP@10" is the same for every
# method](../foundations/protocols.ipynb), as the thesis reports.
#
# (published-settings)=
# ## Where the `published` settings come from
#
# We have not seen the thesis's own tool. A setting is *stated* in the thesis or in the method's own
# paper, taken from public *code*, or *inferred* by us. That code is one Java program, of which we
# found two copies:
#
# - The repository ManniSingh/ListCF, which is said there to come from one of ListCF's authors,
#   holds ListCF alone.
# - A fuller copy also holds PointCF, EigenRank and VSRank, and every fact about the code of those
#   three comes from it. A code search for `package cf.paircf;` finds it, but we could not identify
#   its repository. We call it *the program*.
#
# The program has the thesis's four methods and carries the data sizes of its Table 7. But the
# thesis says that its author wrote its tool, so **that the two are related is our inference**.
#
# | Method | Setting | Ground |
# |---|---|---|
# | All | 100 neighbours | Code. The thesis gives no number. The fuller copy keeps 100, and ManniSingh/ListCF keeps 200 |
# | All | Only positive similarities count, and there is no prior | Inferred |
# | PointCF | Pearson, and the weighted mean of centred ratings | Pearson is stated; the prediction formula is from code |
# | PointCF, EigenRank | No overlap weighting | Code |
# | EigenRank | Preferences from rating differences, and the greedy order | Stated, beside a random walk; the choice follows the code |
# | EigenRank | Ties count as agreement in Kendall's tau | Code; the thesis's formula does not count them |
# | VSRank | Degree, specialty, cosine, votes by sign and the greedy order | Stated by {cite:t}`wang2014`; the choice among their variants is inferred, and the code votes by rating differences |
# | VSRank | Each norm covers all of a user's terms | Code |
# | ListCF | The top-1 divergence, in bits | Stated; the base follows from the thesis's example |
# | ListCF | The similarity is multiplied by $c/6$, with no cap | Code |
# | ListCF | Up to 100 steps of size 2, from $e^3$ with a floor of $e$ | Code |
#
# Later sections show [how much the number of neighbours matters](#published-sizes), and what happens
# when we [follow the program in its other details too](#thesis-program).

# %% tags=["hide-input"]
from itertools import product

import numpy as np
from scipy import stats

from rankcf.experiments.comparison import Comparison
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.report import plots
from rankcf.report.notebook import show, show_text, table
from rankcf.report.tables import markdown_text
from rankcf_book.findings import (
    interval,
    listed,
    printed,
    recorded,
    standing,
    standings,
)

theirs = printed()["koskela"]
ours = recorded("thesis")
if (
    "parameters" not in ours["ml-small"].record
):  # it is shown only if a reader has rerun it
    del ours["ml-small"]


def beside(figures, metric, extra=()):
    for name, study in ours.items():
        rows = []
        for method in (one for one in (*THESIS_METHODS, *extra) if one in study.labels):
            cells = {
                k: f"{study.mean(method, f'{metric}@{k}'):.3f}"
                for k in figures["ml-1m"]["pointcf"]
            }
            for k, value in figures.get(name, {}).get(method, {}).items():
                cells[k] += f" ({value:.3f})"
            rows.append(
                {name: method} | {f"k = {k}": cell for k, cell in cells.items()}
            )
        table(rows)


def curves(figures, metric, name):
    canvas, (left, right) = plots.figure(2, height=2.9, sharey=True)
    cutoffs = [int(k) for k in figures[name]["pointcf"]]
    for method in (*THESIS_METHODS, "item-mean"):
        splits = np.array(
            [ours[name].entry(method)["metrics"][f"{metric}@{k}"] for k in cutoffs]
        )
        n = splits.shape[1]
        margin = n > 1 and stats.t.ppf(0.975, n - 1) * stats.sem(splits, axis=1)
        right.errorbar(
            cutoffs,
            splits.mean(axis=1),
            margin * 1.0,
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


# %% tags=["hide-input"]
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
    if name in theirs["table_7"]
}
table(
    [
        {" ": key} | {name: f"{a[key]} ({b[key]})" for name, (a, b) in pairs.items()}
        for key in pairs["ml-1m"][0]
    ]
)
assert pairs["ml-1m"][0]["ratings"] == pairs["ml-1m"][1]["ratings"], (
    "Our MovieLens-1M has as many ratings as the thesis's."
)

# %% [markdown]
# The thesis counts MovieLens's largest film id, not its rated films. Its Netflix column describes a
# set of nearly full size, although it ran on a sample of 906,758 ratings.
#
# (koskela-table-8)=
# ## NDCG (thesis, Table 8)
#
# Ours, with the printed figure in brackets. The last two rows of each part are baselines that the
# thesis does
# not have.

# %% tags=["hide-input"]
beside(theirs["table_8"], "ndcg", ("item-mean", "random"))
for name, study in ours.items():
    if name not in theirs["table_8"]:
        show_text(
            f"""**On {markdown_text(name)}**, for which the thesis prints no figures, {standings(study, "pointcf")} {standings(study, "item-mean")}"""
        )

# %% tags=["hide-input"]
ml = ours["ml-1m"]
for name in ("ml-1m", "netflix-sample"):
    assert all(
        ours[name].beats(strong, weak)
        for strong in ("vsrank", "listcf")
        for weak in ("pointcf", "eigenrank")
    ), (
        "On MovieLens-1M and the Netflix sample, VSRank and ListCF beat PointCF and EigenRank."
    )
gaps = [
    ml.mean(method) - theirs["table_8"]["ml-1m"][method]["10"]
    for method in THESIS_METHODS
]
assert all(
    ml.mean("item-mean", f"ndcg@{k}") > value
    for figures in theirs["table_8"]["ml-1m"].values()
    for k, value in figures.items()
), "Item mean is above every printed MovieLens figure."
assert ml.beats("item-mean", "pointcf"), "On MovieLens-1M, item mean beats PointCF."
assert ml.beats("item-mean", "eigenrank"), "On MovieLens-1M, item mean beats EigenRank."
each = ours["eachmovie-sample"]
assert each.beats("vsrank", "pointcf"), "On the EachMovie sample, VSRank beats PointCF."
assert not each.beats("listcf", "pointcf"), (
    "On the EachMovie sample, ListCF does not beat PointCF."
)
printed_10 = {
    method: figures["10"] for method, figures in theirs["table_8"]["ml-1m"].items()
}
assert ml.beats("listcf", "vsrank") and printed_10["vsrank"] > printed_10["listcf"], (
    "On MovieLens-1M, ListCF beats VSRank, where the thesis has VSRank first."
)
assert printed_10["pointcf"] > printed_10["eigenrank"] and not ml.beats(
    "pointcf", "eigenrank"
), "On MovieLens-1M, PointCF does not beat EigenRank, as it does in the thesis."
order = sorted(THESIS_METHODS, key=ml.mean, reverse=True)
as_printed = sorted(printed_10, key=printed_10.get, reverse=True)
if order == as_printed:
    heading = "The order holds"
elif set(order[:2]) == set(as_printed[:2]):
    heading = "It holds in part"
else:
    heading = "The order does not hold"
above_all = ml.mean("item-mean") > max(printed_10.values())
show_text(f"""**{heading}.** On MovieLens, the thesis's order is {", ".join(as_printed)}, and the measured one is {", ".join(order)}. ListCF is {standing(ml, "listcf", "vsrank")} VSRank here, with a difference of {ml.difference("listcf", "vsrank")}.
The thesis's PointCF is only {printed_10["listcf"] - printed_10["pointcf"]:.3f} behind ListCF, and is {printed_10["pointcf"] - printed_10["eigenrank"]:.3f} ahead of EigenRank. Here it is {standing(ml, "pointcf", "listcf")} ListCF, at {ml.difference("pointcf", "listcf")}, and {standing(ml, "pointcf", "eigenrank")} EigenRank.
The measured NDCG@10 differs from the printed one by {min(gaps):+.3f} to {max(gaps):+.3f}.

**The thesis has no baseline.** Sorting by each film's mean rating scores {ml.mean("item-mean"):.3f} on MovieLens, which is {"above" if above_all else "not above"} every NDCG@10 that the thesis prints for it. {standings(ml, "item-mean", THESIS_METHODS)}
VSRank's difference from it is {ml.difference("vsrank", "item-mean").value:+.3f}, and ListCF's {ml.difference("listcf", "item-mean").value:+.3f}.

**On the EachMovie sample**, PointCF ({each.mean("pointcf"):.3f}) is {standing(each, "pointcf", "listcf")} ListCF ({each.mean("listcf"):.3f}). Everyone in that sample has over a hundred ratings, so small overlaps are rarer. That is a clue to our own figures,
and [the verdict](verdict.ipynb) follows it. [It explains less of the printed ones](#thesis-gap).""")

# %% [markdown]
# (thesis-leads)=
# ### The differences
#
# Here are the differences behind those statements, with their paired 95% intervals.

# %% tags=["hide-input"]
table(
    [
        {"NDCG@10": f"{method} less {other}"}
        | {
            name: interval(study.difference(method, other))
            for name, study in ours.items()
            if {method, other} <= set(study.labels)
        }
        for method, other in [
            *product(THESIS_METHODS, ["item-mean"]),
            *product(THESIS_METHODS[1:], ["pointcf"]),
            ("listcf", "vsrank"),
        ]
    ]
)

# %% [markdown]
# (published-sizes)=
# ### How much hangs on the number of neighbours?
#
# We ran each published method on five splits of MovieLens-1M with other numbers of neighbours. The
# dashed lines have no overlap weighting of any kind. PointCF and EigenRank have none as published.
# ListCF loses its factor $c/6$, and VSRank takes weighted tau in place of its cosine.

# %% tags=["hide-input"]
swept = Comparison.recorded("published-sizes", "ml-1m")
sizes = sorted({int(label.split(" | ")[1]) for label in swept.labels[2:]})
series = list(dict.fromkeys(label.split(" | ")[0] for label in swept.labels[2:]))
canvas, panels = plots.figure(4, height=3.1, sharey=True)
for axes, method in zip(panels, THESIS_METHODS, strict=True):
    for name in (one for one in series if one.startswith(method)):
        style = "-" if name in ("vsrank", "listcf") else "--"
        axes.plot(
            sizes,
            [swept.mean(f"{name} | {k}") for k in sizes],
            linestyle=style,
            **plots.look(method),
        )
    axes.axhline(printed_10[method], color=plots.DARK, linewidth=1)
    axes.set(title=method, xscale="log")
    axes.set_xticks([50, 200, 1000], ["50", "200", "1,000"])
panels[0].set_ylabel("NDCG@10")
canvas.supxlabel(
    "neighbours; dashed: no overlap weighting; black: the printed figure", fontsize=10
)
show(
    canvas,
    "Without overlap weighting, every method depends steeply on its number of neighbours. With it, the number matters far less",
    "size-sweep",
)


# %% tags=["hide-input"]
def distance(name, k):
    """From the thesis's four NDCG figures, on average."""
    figures = theirs["table_8"]["ml-1m"][name.split(",")[0]].items()
    return np.mean(
        [abs(swept.mean(f"{name} | {k}", f"ndcg@{at}") - one) for at, one in figures]
    )


closest = {name: min(sizes, key=lambda k: distance(name, k)) for name in series}
table(
    [
        {
            "method": name,
            "closest size": k,
            "mean distance from Table 8": distance(name, k),
            "NDCG@10 there": f"{swept.mean(f'{name} | {k}'):.3f} ({printed_10[name.split(',')[0]]:.3f})",
            f"gain from {sizes[0]} to {sizes[-1]:,}": interval(
                swept.difference(f"{name} | {sizes[-1]}", f"{name} | {sizes[0]}")
            ),
        }
        for name, k in closest.items()
    ]
)
assert (closest["pointcf"], closest["eigenrank"]) == (500, 50), (
    "PointCF is closest to Table 8 with 500 neighbours, and EigenRank with 50."
)
assert all(
    swept.mean(f"{name} | {k}") > printed_10[name]
    for name in ("vsrank", "listcf")
    for k in sizes
), "VSRank and ListCF are above their printed figures at every size."
usual = min(sizes, key=lambda k: abs(k - 200))
widest = swept.difference(f"pointcf | {sizes[-1]}", f"listcf | {usual}")
assert widest.high > 0, (
    "With the most neighbours, plain PointCF is not behind ListCF with 200."
)
same_order = [
    k
    for k in sizes
    if sorted(THESIS_METHODS, key=lambda name: -swept.mean(f"{name} | {k}"))
    == as_printed
]
assert same_order == [500, 1000], (
    "The thesis's order of the four methods appears with 500 and 1,000 neighbours only."
)
show_text(f"""{{numref}}`size-sweep` shows how much hangs on it. PointCF runs from {swept.mean(f"pointcf | {sizes[0]}"):.3f} to {swept.mean(f"pointcf | {sizes[-1]}"):.3f}, and with {closest["pointcf"]:,} neighbours it is within {distance("pointcf", closest["pointcf"]):.3f} of the printed row on average. EigenRank fits best with {closest["eigenrank"]:,}. VSRank comes no closer than {distance("vsrank", closest["vsrank"]):.3f} and ListCF with its weight no closer than {distance("listcf", closest["listcf"]):.3f}. This is a test of sensitivity. We have not changed `published` to fit.

With {sizes[-1]:,} neighbours, plain PointCF is {"behind" if widest.high < 0 else "not behind"} ListCF with {usual:,}: the difference is {widest}. In a large neighbourhood, the many lucky neighbours are outnumbered by real ones. The thesis's exact order of all four appears with {" and with ".join(f"{k:,}" for k in same_order) or "none of these numbers of"} neighbours.""")

# %% [markdown]
# (thesis-program)=
# ### Does the public program explain the printed figures?
#
# The program departs from our `published` settings in several details, some of which look like
# slips. [The study `program`](../studies/program.ipynb) imitates them one at a time and together.
# It also tries changes that the program does not make. One is "cap 6", which multiplies a similarity
# that rests on $c$ shared items by $\min(c/6, 1)$; the program holds that weight for ListCF, switched
# off. "Both ratings" mends a slip by which the program's Pearson reads only one user's ratings.
#
# A variant's *distance* is its mean absolute difference from the seven figures that Tables 8 and 9
# print for its method. We read Table 9 as precision, [for reasons given below](#koskela-table-9).
# After each distance stands the mean half-width of the seven figures' 95% intervals.

# %% tags=["hide-input"]
imitated = {
    name: study
    for name, study in recorded("program").items()
    if name in theirs["table_8"]
}
tried = imitated["ml-1m"]
variants = {
    method: [label for label in tried.labels if label.startswith(f"{method}:")]
    for method in THESIS_METHODS
}


def misses(label, name="ml-1m"):
    """Each of the seven figures, less the printed one."""
    return np.array(
        [
            imitated[name].mean(label, f"{metric}@{k}") - value
            for metric, source in (("ndcg", "table_8"), ("precision", "table_9"))
            for k, value in theirs[source][name][label.split(":")[0]].items()
        ]
    )


def far(label, name="ml-1m"):
    return np.abs(misses(label, name)).mean()


def with_margin(label, name="ml-1m"):
    if label not in imitated[name].labels:
        return "not run"
    return f"{far(label, name):.3f} ±{imitated[name].mean(label, 'margin'):.3f}"


nearest = {method: min(labels, key=far) for method, labels in variants.items()}
table(
    [
        {
            "distance on ml-1m": method,
            "published": with_margin(f"{method}: published"),
            "as in the program": with_margin(f"{method}: program"),
            "closest tried": with_margin(label),
            "which is": label.split(": ")[1],
        }
        for method, label in nearest.items()
    ]
)
as_is = {method: far(f"{method}: program") for method in THESIS_METHODS}
assert max(as_is["eigenrank"], as_is["vsrank"]) < 0.02, (
    "As in the program, EigenRank and VSRank are within 0.02 of the printed figures."
)
assert min(as_is["pointcf"], as_is["listcf"]) > 0.02, (
    "As in the program, PointCF and ListCF are more than 0.02 from the printed figures."
)
assert all("cap" in nearest[method] for method in ("pointcf", "listcf")), (
    "The closest variants of PointCF and ListCF have a capped overlap weight."
)
n_tried = sum(map(len, variants.values())) - 1  # EigenRank's program is as published
moved = max(abs(as_is[method] - far(f"{method}: published")) for method in as_is)
near = [method for method in as_is if as_is[method] < 0.02]
show_text(f"""**As it stands, the program comes within 0.02 for {listed(near) or "no method"}.** All its details together change no method's distance by more than {moved:.3f}. With a further change or two, every method comes within {max(map(far, nearest.values())):.3f}.

**Those closest variants are candidates, and no proof.** This study tried {n_tried} variants on {tried.result["groups"]["all"]["users"]:,} users, after an earlier trial had tried some forty, and we picked the closest by looking at the printed figures. They do not share one number of neighbours, although one tool presumably would. No default and no `published` setting was changed to fit.""")

# %% [markdown]
# (thesis-gap)=
# ### What our account explains, and what it does not
#
# [The verdict](verdict.ipynb) traces the lead of ListCF over PointCF to a discount on neighbours who
# share few items, which published ListCF has and published PointCF lacks. That is an account of
# *our* figures. Here are the leads that it would have to explain in the thesis, beside ours with
# their paired 95% intervals.

# %% tags=["hide-input"]
kinds = {
    "published": {method: f"{method}: published" for method in THESIS_METHODS},
    "as in the program": {method: f"{method}: program" for method in THESIS_METHODS},
    "closest tried": nearest,
}
table(
    [
        {
            "NDCG@10 on ml-1m": f"{method} less pointcf",
            "printed": f"{printed_10[method] - printed_10['pointcf']:+.4f}",
        }
        | {
            kind: interval(tried.difference(labels[method], labels["pointcf"]))
            for kind, labels in kinds.items()
        }
        for method in THESIS_METHODS[1:]
    ]
)
our_gap = ml.difference("listcf", "pointcf")
their_gap = printed_10["listcf"] - printed_10["pointcf"]
assert our_gap.low > 3 * their_gap, (
    "On MovieLens-1M, ListCF's lead over PointCF is several times the printed one."
)
show_text(
    f"""**Our account explains a gap of {our_gap.value:.3f}, where the thesis prints {their_gap:.3f}.** The first figure is from the five splits above. The printed PointCF is {abs(ml.mean("pointcf") - printed_10["pointcf"]):.3f} {"better" if printed_10["pointcf"] > ml.mean("pointcf") else "worse"} than our published one, and the printed ListCF is {abs(ml.mean("listcf") - printed_10["listcf"]):.3f} {"better" if printed_10["listcf"] > ml.mean("listcf") else "worse"}. Following the program leaves a gap of {tried.difference("listcf: program", "pointcf: program").value:.3f}. So we cannot say that the thesis's own gap came from one method having the discount and the other lacking it."""
)

# %% tags=["hide-input"]
rival, capped = "pointcf: published, 500 neighbours", "pointcf: published, cap 6"
assert abs(far(rival) - far(capped)) < tried.mean(rival, "margin"), (
    "PointCF fits about as well with 500 neighbours and no weight as with a capped weight."
)
bare = "listcf: program, no weight"
assert far(bare) > 2 * as_is["listcf"], (
    "With 100 neighbours, ListCF is far from the printed figures without any overlap weight."
)
each_10 = {
    name: one["10"] for name, one in theirs["table_8"]["eachmovie-sample"].items()
}
show_text(f"""Some of the evidence does point to a discount. With 100 neighbours and no overlap weight, ListCF lies {far(bare):.3f} from its printed figures, and with its closest weight {far(nearest["listcf"]):.3f}. A capped weight alone takes published PointCF from {far("pointcf: published"):.3f} to {far(capped):.3f}. If both had one, the printed gap would be small, as it is. Other evidence speaks against that reading, or against our account:

- The program has no overlap weight for PointCF, not even one that is switched off, and the thesis mentions none for any method.
- PointCF with no weight and 500 neighbours lies {far(rival):.3f} from the printed figures. They cannot tell that explanation from the capped weight.
- ListCF with no weight and {closest["listcf, no weighting"]:,} neighbours lies only {distance("listcf, no weighting", closest["listcf, no weighting"]):.3f} from Table 8.
- The capped weight takes EigenRank from a distance of {as_is["eigenrank"]:.3f} to {far("eigenrank: program, cap 6"):.3f}, so one weight for all methods does not fit.
- Among the closest variants, VSRank is {standing(tried, nearest["vsrank"], nearest["pointcf"])} PointCF, although PointCF there has a weight. [The verdict](verdict.ipynb) compares them with stronger discounts and equal tuning.
- On EachMovie the thesis prints a lead of {each_10["listcf"] - each_10["pointcf"]:.3f} for ListCF over PointCF. On our sample of heavy raters the difference is {each.difference("listcf", "pointcf").value:+.3f}.

A variant that is right should also fit the other two data sets. Here are the same variants on our samples of them.""")

# %% tags=["hide-input"]
samples = [name for name in imitated if name != "ml-1m"]
table(
    [
        {"distance": label} | {name: with_margin(label, name) for name in imitated}
        for method in THESIS_METHODS
        for label in dict.fromkeys(
            [f"{method}: program", nearest[method], *[rival] * (method == "pointcf")]
        )
    ]
)
closer = {
    (method, name): far(label, name) < far(f"{method}: program", name)
    for method, label in nearest.items()
    for name in samples
    if label in imitated[name].labels
}
assert len(closer) == 4 * len(samples), (
    "The variants that are closest on MovieLens-1M were run on both samples."
)
both = [one for one in nearest if all(closer.get((one, name)) for name in samples)]
neither = [
    one for one in nearest if not any(closer.get((one, name)) for name in samples)
]
show_text(
    f"""The variant that was closest on MovieLens is closer than the program in {sum(closer.values())} of these {len(closer)} cases. It is closer on both samples for {listed(both) or "no method"}, and on neither for {listed(neither) or "no method"}. The samples are not the thesis's data, so this is a weak check either way."""
)

# %% [markdown]
# ### The curves
#
# In the six figures of this chapter that follow the thesis's, the bars are 95% intervals over the
# five splits. Most are smaller than
# the markers.
#
# (koskela-figure-9)=
# ### MovieLens (thesis, Figure 9)

# %% tags=["hide-input"]
curves(theirs["table_8"], "ndcg", "ml-1m")

# %% [markdown]
# (koskela-figure-10)=
# ### EachMovie (thesis, Figure 10)

# %% tags=["hide-input"]
curves(theirs["table_8"], "ndcg", "eachmovie-sample")

# %% [markdown]
# (koskela-figure-11)=
# ### Netflix (thesis, Figure 11)

# %% tags=["hide-input"]
curves(theirs["table_8"], "ndcg", "netflix-sample")

# %% [markdown]
# (koskela-table-9)=
# ## "MAP" (thesis, Table 9)
#
# The thesis calls this table MAP@$k$. Its section 4.3.2 defines that by an example with no rating
# threshold: the share of the true top $k$ that is also in the predicted top $k$. Here is that
# *overlap*, with the printed figure in brackets. Equal ratings share the true places evenly.

# %% tags=["hide-input"]
beside(theirs["table_9"], "overlap", ("item-mean",))

# %% [markdown]
# The code attributed to ListCF's authors counts a rating of 4 or more as a hit. Here is the share
# of hits among the first $k$, which is *precision@$k$*:

# %% tags=["hide-input"]
beside(theirs["table_9"], "precision", ("item-mean",))
table_9 = theirs["table_9"]["ml-1m"]
away = {
    metric: np.mean(
        [
            abs(ml.mean(method, f"{metric}@{k}") - value)
            for method, figures in table_9.items()
            for k, value in figures.items()
        ]
    )
    for metric in ("overlap", "precision")
}
assert away["precision"] < away["overlap"] / 4, (
    "Table 9 is far closer to precision than to overlap."
)
for method in THESIS_METHODS:
    assert ml.mean(method, "overlap@5") > ml.mean(method, "overlap@1"), (
        "Overlap rises with k."
    )
    assert ml.mean(method, "precision@5") < ml.mean(method, "precision@1"), (
        "Precision falls with k."
    )
    assert table_9[method]["5"] < table_9[method]["1"], (
        "The printed figures fall with k."
    )
behind = ml.mean("listcf", "precision@5") - ml.mean("pointcf", "precision@5")
assert behind > 0 and table_9["pointcf"]["5"] > table_9["listcf"]["5"], (
    "At k = 5, ListCF has a higher precision than PointCF, unlike in the thesis."
)
assert all(
    table_9["vsrank"][k] > ml.mean("item-mean", f"precision@{k}") for k in "35"
), "The printed VSRank passes item mean's precision at k = 3 and 5."
passes = [
    k
    for k in table_9["vsrank"]
    if table_9["vsrank"][k] > ml.mean("item-mean", f"precision@{k}")
]
show_text(f"""**The printed figures look like {min(away, key=away.get)}.** On MovieLens they lie {away["precision"]:.2f} from the measured precision on average, and {away["overlap"]:.2f} from the overlap. They also fall as $k$ grows, while overlap must rise to 1.

At $k = 5$ the thesis's PointCF beats ListCF, and the measured one {"loses" if behind > 0 else "wins"} by {abs(behind):.2f} in precision. The printed VSRank passes item mean's precision at {" and ".join(f"$k = {k}$" for k in passes) or "no cutoff"}.""")

# %% [markdown]
# For comparison, here is MAP as it is usually defined. Unlike both readings above, it still
# separates the methods at $k = 10$:

# %% tags=["hide-input"]
table(
    [
        {"data": name.removesuffix("-sample"), "metric": f"MAP@{k}"}
        | {
            method: study.mean(method, f"map@{k}") if method in study.labels else None
            for method in (*THESIS_METHODS, "item-mean")
        }
        for name, study in ours.items()
        for k in (1, 3, 5, 10)
    ]
)

# %% [markdown]
# (koskela-figure-12)=
# ### MovieLens (thesis, Figure 12)

# %% tags=["hide-input"]
curves(theirs["table_9"], "precision", "ml-1m")

# %% [markdown]
# (koskela-figure-13)=
# ### EachMovie (thesis, Figure 13)

# %% tags=["hide-input"]
curves(theirs["table_9"], "precision", "eachmovie-sample")

# %% [markdown]
# (koskela-figure-14)=
# ### Netflix (thesis, Figure 14)

# %% tags=["hide-input"]
curves(theirs["table_9"], "precision", "netflix-sample")

# %% [markdown]
# (koskela-table-6)=
# ## The research method (thesis, Table 6)
#
# The thesis frames its work by the seven design-science guidelines of {cite:t}`hevner2004`, as
# described there. Here is
# how this study stands against each.
#
# | A study should | This one |
# |---|---|
# | Make something | A library that has all the methods |
# | Address a real problem | Which method to use for ordering items, and whether the published answer holds |
# | Evaluate it properly | Shared splits, baselines, intervals and paired tests |
# | Contribute something checkable | Each result comes from a record that `rankcf reproduce --check` runs again |
# | Be rigorous | Each kernel is tested against a plain formula, and settings are chosen on validation data |
# | Search among alternatives | The methods' parts are crossed, and twelve methods are tuned alike |
# | Be told to all who need it | Chapters for students, and a manual for practitioners |
