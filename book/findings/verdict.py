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
# VSRank and ListCF beat PointCF, and with 100 neighbours [that part
# reproduces](thesis.ipynb) on MovieLens. But those methods differ from PointCF in three ways at
# once: how they compare users, how they combine votes, and whether they discount small overlaps.
# Only the first two have anything to do with ranking. This chapter changes one thing at a time, and
# each step is a study that you can [run on your own ratings](../manual/rerunning.md).
#
# We use four sets of film ratings, of which EachMovie and Netflix are samples, and three other
# sets. Jester has continuous ratings of jokes, and is dense. Amazon's office products are very
# sparse. Coat was tested on coats drawn at random, so its test is free of {term}`self-selection`.
#
# Unless we say otherwise, the metric is NDCG@10 over five splits of the `holdout` protocol. Coat
# has its one given test, and a split by time exists only once. The studies with many entries test
# 1,000 random users of the larger sets. Each ± is a 95% interval, paired over users. A star marks a
# difference that is significant after Holm's correction over all pairs of entries on that data set.
#
# A difference that is not significant may be small, or may just be poorly measured. To tell those
# apart we use a *margin* of 0.005. That is about half of the 0.009 by which the thesis's ListCF leads
# its PointCF on MovieLens. We chose it after seeing our results, so read the intervals too.
#
# | Mark | Name | Meaning |
# |---|---|---|
# | ≈ | Equivalent | The whole interval lies within the margin. It may still have a star |
# | \* | Ahead or behind | The difference is significant |
# | ? | Undecided | Neither of those, so this data cannot tell |

# %% tags=["hide-input"]
from itertools import product

import numpy as np

from rankcf.evaluation.significance import holm
from rankcf.experiments.comparison import ACTIVITY_GROUPS
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import show, show_text, table
from rankcf_book.findings import grade, interval, listed, recorded

RANKING, MARGIN = THESIS_METHODS[1:], 0.005
against_peers = chapter("gprank").against_peers


def leads_by_data(studies, labels, other):
    """A table's rows of differences from one entry, each with its marks."""
    rows = []
    for name, study in studies.items():
        row = {f"against {other}": name}
        for label in labels:
            is_clear = study.beats(label, other) or study.beats(other, label)
            mark = {"equivalent": " ≈", "undecided": " ?"}.get(
                grade(study, label, other, MARGIN), ""
            )
            row[label] = (
                interval(study.difference(label, other)) + "*" * is_clear + mark
            )
        rows.append(row)
    return rows


def winners(by_data, methods=RANKING):
    return [
        (name, method)
        for name, study in by_data.items()
        for method in methods
        if study.beats(method, "pointcf")
    ]


def tally(by_data, labels, other):
    """How many of these comparisons have each grade, in words."""
    grades = [
        grade(study, one, other, MARGIN) for study in by_data.values() for one in labels
    ]
    kinds = ("ahead", "equivalent", "behind", "undecided")
    return listed(
        [f"{kind} in {grades.count(kind)}" for kind in kinds if kind in grades]
    )


# %% [markdown]
# (ingredients)=
# ## Which ingredient earns the gain?
#
# [The central study](../studies/ingredients.ipynb) crosses five similarities with three ways to
# combine votes, each with and without overlap weighting. All thirty have 200 neighbours and no
# prior. An ingredient's effect is the mean of the combinations that have it, less the mean of those
# that do not. VSRank's cosine [has a discount built in](../methods/vsrank.ipynb), so it is left out
# of the first effect. The other two are measured with overlap weighting on, against Pearson and
# against PointCF's weighted mean.
#
# The ranking methods' ingredients do not use order alone. Of their similarities only Kendall's tau
# does, while the other three also use how far apart two ratings are. So do both of their ways to
# combine votes. [A later section](#order-alone) tests a method that uses nothing but order.

# %% tags=["hide-input"]
similarities = ("pearson", "tau", "kl", "weighted-tau", "term-cosine")
ways, plain, on = ("mean", "greedy", "listwise"), similarities[:4], ["shrink"]
questions = {
    "overlap weighting": ((plain, on, ways), (plain, ["none"], ways)),
    "a ranking method's similarity": (
        (similarities[1:], on, ways),
        (["pearson"], on, ways),
    ),
    "a ranking method's voting": (
        (similarities, on, ways[1:]),
        (similarities, on, ["mean"]),
    ),
}


def effects_of(study):
    return {
        question: study.effect(
            *([" | ".join(cell) for cell in product(*side)] for side in sides)
        )
        for question, sides in questions.items()
    }


def effects_table(by_data):
    table(
        [
            {"data": name, "users": f"{study.result['groups']['all']['users']:,}"}
            | {question: interval(one) for question, one in effects_of(study).items()}
            for name, study in by_data.items()
        ]
    )


crossed = recorded("ingredients")
effects = {name: effects_of(study) for name, study in crossed.items()}
show(
    chapter("protocols").effects_plot(effects),
    "Overlap weighting helps on all seven data sets. Once it is on, neither group of ranking ingredients clearly helps on any",
    "ingredient-effects",
)

# %% tags=["hide-input"]
effects_table(crossed)
overlap, similarity, aggregation = (
    [one[question] for one in effects.values()] for question in questions
)
assert all(one.low > 0 for one in overlap), "Overlap weighting helps on every data set."
sides = [
    [f"{s} | none | {way}" for s in group for way in ways]
    for group in (plain[1:], plain[:1])
]
unweighted = [
    interval(crossed[name].effect(*sides)) for name in ("ml-1m", "netflix-sample")
]
assert all(one.low < 0 for one in similarity + aggregation), (
    "With weighting on, neither group of ranking ingredients clearly helps on any data set."
)
show_text(
    f"""{{numref}}`ingredient-effects` draws this table. Overlap weighting is worth {min(one.value for one in overlap):.3f} to {max(one.value for one in overlap):.3f}. It matters most on {max(effects, key=lambda name: effects[name]["overlap weighting"].value)}. With weighting on, the ranking methods' similarities as a group clearly help on {sum(one.low > 0 for one in similarity) or "none"} of the {len(effects)} sets. Their ways to combine votes clearly help on {sum(one.low > 0 for one in aggregation) or "none"}, and hurt on {sum(one.high < 0 for one in aggregation)}. Without weighting, those similarities are worth {unweighted[0]} on MovieLens-1M and {unweighted[1]} on Netflix."""
)

# %% [markdown]
# The size of the first effect belongs to neighbourhoods of this size. On MovieLens-1M,
# [2,000 neighbours](#published-sizes) do about as much for PointCF as weighting does.
#
# ### Each ingredient by itself
#
# An average over a group can hide opposite effects. Here each similarity stands against Pearson's,
# and each way to combine votes against the weighted mean, always with overlap weighting on.


# %% tags=["hide-input"]
def alone(study, similarities, ways, against):
    sides = (product(similarities, on, ways), product(against[0], on, against[1]))
    return study.effect(*([" | ".join(cell) for cell in side] for side in sides))


apart = {
    name: {
        one: alone(study, [one], ways, (["pearson"], ways)) for one in similarities[1:]
    }
    for name, study in crossed.items()
}
table(
    [
        {"against pearson": name} | {key: interval(one) for key, one in row.items()}
        for name, row in apart.items()
    ]
)
table(
    [
        {"against the weighted mean": name}
        | {
            way: interval(alone(study, similarities, [way], (similarities, ["mean"])))
            for way in ways[1:]
        }
        for name, study in crossed.items()
    ]
)
helps = {
    (name, key)
    for name, row in apart.items()
    for key, one in row.items()
    if one.low > 0
}
assert helps == set(
    product(["eachmovie-sample", "jester5k"], ["weighted-tau", "term-cosine"])
), "Only VSRank's two similarities clearly help, on EachMovie and Jester."
assert all(apart[name]["kl"].high < 0 for name in ("eachmovie-sample", "jester5k")), (
    "ListCF's similarity hurts on EachMovie and Jester."
)

# %% [markdown]
# The averages did hide something. On the two densest sets, VSRank's two similarities help a little
# and ListCF's `kl` hurts, so the group's effects cancel.
#
# (order-alone)=
# ### Order alone, and the random walk
#
# EigenRank can do without the size of any rating: it finds neighbours by Kendall's tau, and can count
# only the *sign* of each vote. It can also replace the greedy order by the random walk that gives it
# its name. The study `ordinal` runs all four forms against PointCF on two splits. Each has 200
# neighbours, overlap weighting and no prior, since the prior would bring in mean ratings.

# %% tags=["hide-input"]
ordinal = recorded("ordinal")
forms = {
    f"eigenrank aggregation={way} vote={vote}": f"{way}, {vote}s"
    for way, vote in product(("greedy", "walk"), ("difference", "sign"))
}
table(
    [
        {forms.get(key, key): one for key, one in row.items()}
        for row in leads_by_data(ordinal, forms, "pointcf")
    ]
)
assert not winners(ordinal, forms), (
    "No form of EigenRank beats PointCF on any data set."
)
greedy_signs, greedy_gaps, walk_gaps = (list(forms)[at] for at in (1, 0, 2))
show_text(
    f"""The greedy order on signs is the purely ordinal method. Against PointCF on these {len(ordinal)} sets, it is {tally(ordinal, [greedy_signs], "pointcf")}. With votes by difference, the walk against the greedy order is {tally(ordinal, [walk_gaps], greedy_gaps)}. The walk has its default settings here, and was not tuned."""
)

# %% [markdown]
# (by-time)=
# ### Split by time
#
# A random split lets a method learn from the future. So on the sets that have dates, we also held
# out the latest fifth of all ratings. Few MovieLens users rated on both sides of that date, and our
# copy of MovieLens-1M has no dates.

# %% tags=["hide-input"]
dated = recorded("ingredients-by-time")
effects_table(dated)
for name, study in dated.items():
    first, *others = effects_of(study).values()
    assert all(one.low < 0 for one in others), (
        "Split by time, neither ranking ingredient clearly helps."
    )
    assert (first.low > 0) == (name in ("ml-100k", "movietweetings-100k")), (
        "Split by time, overlap weighting clearly helps on MovieLens-100K and MovieTweetings only."
    )

# %% [markdown]
# The two sets with enough users give the same answer as the random splits. The other two have too
# few to say anything.
#
# (tuned-alike)=
# ## The four methods, tuned alike
#
# Averages of ingredients might hide a good combination. So we gave each whole method [25 trials of
# tuning](tuning.ipynb), and tested the winners on every user who has enough ratings. Each has a
# discount on small
# overlaps, which for VSRank is the one built in, and each has the crowd's prior.

# %% tags=["hide-input"]
tuned = recorded("tuned")
table(leads_by_data(tuned, RANKING, "pointcf"))


assert all(
    study.difference(method, "pointcf").high < MARGIN
    for study in tuned.values()
    for method in RANKING
), (
    "Tuned alike, none of the three ranking methods' intervals reaches a lead of 0.005 over PointCF."
)
assert winners(tuned) == [("eachmovie-sample", "vsrank"), ("jester5k", "vsrank")], (
    "Tuned alike, only VSRank beats PointCF, on EachMovie and on Jester."
)
behind = sum(
    study.beats("pointcf", method) for study in tuned.values() for method in RANKING
)
show_text(
    f"""Of these {len(tuned) * len(RANKING)} comparisons, a ranking method is significantly behind PointCF in {behind} and ahead in {len(winners(tuned))}: {"; ".join(f"{method} on {name}" for name, method in winners(tuned)) or "nowhere"}. Many of those differences are real but tiny. If all that lie within our margin count as equivalent, the ranking method is {tally(tuned, RANKING, "pointcf")}."""
)

# %% [markdown]
# Both wins are small. They come on EachMovie's heavy raters and on Jester, which are the two sets in
# which nearly everybody shares many items. On Amazon, all four methods merely match item mean.

# %% [markdown]
# ### Is it the number of neighbours?
#
# Each method here has its default overlap weighting, and no prior.

# %% tags=["hide-input"]
sized, sizes = recorded("neighborhood-size"), (10, 30, 100, 300, 1000)
canvas, panels = plots.figure(3, 2, height=4.8)
for axes, (name, study) in zip(panels.flat, sized.items(), strict=False):
    for method in THESIS_METHODS:
        leads = [study.difference(f"{method} | {k}", "item-mean") for k in sizes]
        axes.errorbar(
            sizes,
            [one.value for one in leads],
            [one.high - one.value for one in leads],
            label=method,
            linewidth=1,
            **plots.look(method),
        )
    axes.axhline(0, color=plots.GREY)
    axes.set_title(name, fontsize=10)
    plots.log_axis(axes.xaxis)
panels[1, 2].axis("off")
panels[1, 2].legend(*axes.get_legend_handles_labels(), loc="center", frameon=False)
canvas.supxlabel("neighbours", fontsize=10)
canvas.supylabel("NDCG@10 above item mean (95% interval)", fontsize=10)
show(
    canvas,
    "Each method's lead over item mean against its number of neighbours",
    "sizes",
)
assert all(
    sized["amazon-office"].mean(label) < sized["amazon-office"].mean("item-mean")
    for label in sized["amazon-office"].labels[2:]
), "On Amazon, all four methods stay below item mean without a prior."

# %% [markdown]
# In {numref}`sizes`, most curves level off at a few hundred neighbours, and no size reveals a large
# advantage for ranking. On Amazon's sparse ratings, all four stay below item mean when they have no
# prior to fall back on.
#
# ### Do ranking methods win for some users?
#
# They might suit people with few ratings, whose means are poorly known, or people with many, who
# offer many pairs. We grouped the users of each data set by their number of training ratings, and
# compared the tuned methods within each group.

# %% tags=["hide-input"]
cells = [
    (group, study.difference(method, "pointcf", group))
    for study in tuned.values()
    for group in ACTIVITY_GROUPS
    for method in RANKING
    if group in study.result["groups"]
]
clear = holm([one.p for _, one in cells]) < 0.05
signs = {
    group: [
        np.sign(one.value) * keep
        for (own, one), keep in zip(cells, clear, strict=True)
        if own == group
    ]
    for group in ACTIVITY_GROUPS
}
table(
    [
        {
            "training ratings": group,
            "comparisons": len(own),
            "ranking ahead": own.count(1),
            "ranking behind": own.count(-1),
        }
        for group, own in signs.items()
    ]
)
assert all(own.count(1) <= own.count(-1) for own in signs.values()), (
    "In no group of users are the ranking methods ahead more often than behind."
)

# %% [markdown]
# The counts are of differences that are significant after correction over the whole table. In no
# group are the ranking methods ahead more often than they are behind.
#
# (personal-scales)=
# ## What if users' scales differ?
#
# The best argument for ranking methods is that people use the stars differently, so we [make that
# much worse](../studies/personal-scales.ipynb). Pearson's correlation ignores a shift or a stretch
# by construction, so our distortions are not linear. Under the first, each user's scale is bent by
# a power between 1/4 and 4. Under the second, each user's five stars move to five random points, in
# the same order. Nobody's order changes, and the test uses the true ratings. The methods have their
# defaults. "Order only" is EigenRank with votes by sign, whose neighbours and votes no such
# distortion can touch.

# %% tags=["hide-input"]
bent, uneven = recorded("scales-curved"), recorded("personal-scales")
blind = (*RANKING, "order only")
for title, by_data in (("Bent scales", bent), ("Uneven steps", uneven)):
    show_text(f"*{title}*")
    table(leads_by_data(by_data, blind, "pointcf"))
assert (winners(bent, blind), winners(uneven, blind)) == (
    [("jester5k", "vsrank")],
    [],
), (
    "With distorted scales, the ranking methods' only lead is VSRank's on Jester's bent scales."
)
undistorted = recorded("ablation")
kept = {
    name: [
        (undistorted[name], "pointcf | defaults"),
        (bent[name], "pointcf"),
        (uneven[name], "pointcf"),
    ]
    for name in bent
    if name in uneven and name in undistorted
}

# %% [markdown]
# Even here the ranking methods have only one significant lead, which is VSRank's on Jester's bent
# scales. It is small, and VSRank also leads there without distortion once it is tuned. We did not
# run the EachMovie and Netflix samples in this study. The distortions do PointCF little harm, as
# the next table shows, probably because each user's distortion is independent of the
# others', and so averages out over the neighbours.

# %% tags=["hide-input"]
show_text(
    "*PointCF's NDCG@10, and in brackets its lead over item mean on the same ratings*"
)
table(
    [
        {"data": name}
        | {
            kind: f"{study.mean(label):.3f} ({interval(study.difference(label, 'item-mean'))})"
            for kind, (study, label) in zip(
                ("true scales", "bent", "uneven"), runs, strict=True
            )
        }
        for name, runs in kept.items()
    ]
)
assert all(
    study.mean(label) > runs[0][0].mean(runs[0][1]) - 0.01
    for runs in kept.values()
    for study, label in runs
), "The distortions cost PointCF less than 0.01."

# %% [markdown]
# ## The same question for models
#
# (ordering-losses)=
# ### Ordering items
#
# CoFiRank and ListRank-MF have much the same model as biased matrix factorisation, but ranking
# losses in place of squared error. Their solvers differ too, so this is not a perfectly controlled
# test. All three are tuned.

# %% tags=["hide-input"]
table(leads_by_data(tuned, ("cofirank", "listrank-mf"), "biased-mf"))
assert not any(
    study.beats(method, "biased-mf")
    for study in tuned.values()
    for method in ("cofirank", "listrank-mf")
), "Neither CoFiRank nor ListRank-MF beats biased matrix factorisation on any data set."

# %% [markdown]
# Neither ranking loss is significantly ahead on any data set, and both are usually a little behind.
#
# (finding-losses)=
# ### Finding items
#
# For the other job we could hold everything else fixed. [One model](../studies/losses.ipynb), with
# 32 factors, is trained from one random start by one optimiser for 60 passes, and only its loss
# changes. Squared error here is that of [implicit ALS](../methods/als.ipynb). Each loss gets 25
# trials of tuning. The metric is precision@10 over five folds, on at most 1,000 users and 1,700
# items of each set. The marks use the same margin of 0.005, which is wide beside Amazon's low precision.

# %% tags=["hide-input"]
losses = recorded("losses")
rows = leads_by_data(losses, ("pairwise", "listwise", "smoothed-dcg"), "squared")
table(
    [
        row | {"squared error's own": study.mean("squared")}
        for row, study in zip(rows, losses.values(), strict=True)
    ]
)
ahead = [
    (name, loss)
    for name, study in losses.items()
    for loss in ("pairwise", "listwise", "smoothed-dcg")
    if study.beats(loss, "squared")
]
assert ahead == [("netflix-sample", "listwise")], (
    "The only ranking loss that beats squared error is the listwise one, on the Netflix sample."
)
assert not any(study.beats("squared", "listwise") for study in losses.values()), (
    "Squared error never beats the listwise loss."
)
assert all(
    min(("squared", "pairwise", "listwise", "smoothed-dcg"), key=study.mean)
    == "smoothed-dcg"
    for study in losses.values()
), "Smoothed DCG comes last on every data set."

# %% [markdown]
# Here a ranking loss does earn something. The listwise loss is equivalent to squared error on two
# sets and ahead on the third. The pairwise loss is never ahead, and smoothed DCG, from a random
# start, comes last on all three. For a sense of scale, here are two of the library's own methods on
# the same folds, with the same number of trials. Both minimise squared error, and on the Netflix
# sample neither is significantly behind the listwise loss. So its lead there may say more about our
# squared-error model than about squared error.

# %% tags=["hide-input"]
table(leads_by_data(losses, ("nmf", "ease"), "listwise"))
assert all(
    grade(losses[name], "listwise", "squared", MARGIN) == "equivalent"
    for name in ("ml-100k", "amazon-office")
), "On MovieLens-100K and Amazon, the listwise loss is equivalent to squared error."
assert not any(
    losses["netflix-sample"].beats("listwise", one) for one in ("nmf", "ease")
), "On the Netflix sample, the listwise loss beats neither NMF nor EASE."

# %% [markdown]
# (ascent-tuned)=
# ### Does DO-NMF improve on a tuned NMF?
#
# DO-NMF's ascent [improves on the paper's NMF](#smaller-step), which has no penalty. A harder test
# is an NMF whose rank and ridge penalty have been tuned. DO-NMF's search includes both of those and
# three settings of the ascent, so 25 trials cover it more thinly. We therefore also start it from
# the tuned NMF, and give the ascent 25 trials of its own. Both keep our flat gain.

# %% tags=["hide-input"]
from_tuned = "do-nmf from the tuned nmf"
table(leads_by_data(losses, ("do-nmf", from_tuned), "nmf"))
assert all(
    grade(study, from_tuned, "nmf", MARGIN) == "equivalent" for study in losses.values()
), "From the tuned NMF's start, DO-NMF is equivalent to NMF on every data set."
steps = [
    study.result["searches"][from_tuned]["settings"].get("step", 1)
    for study in losses.values()
]
show_text(
    f"""With 25 trials for all of its settings, DO-NMF against NMF is {tally(losses, ["do-nmf"], "nmf")} of the {len(losses)} sets. From the tuned start, it is {tally(losses, [from_tuned], "nmf")}. On {sum(step < 0.0012 for step in steps)} of the sets, its search chose about the smallest step that it may try, which leaves the start nearly as it is. A difference of exactly 0 means that early stopping chose no pass at all."""
)

# %% [markdown]
# (all-tuned)=
# ## Every method, tuned alike
#
# Here are the twelve methods that we tuned for ordering. UBCF is PointCF, so it appears once. The
# library's SVD++, which like GPRank uses what people chose to rate, is not among them.

# %% tags=["hide-input"]
labels = sorted(
    tuned["ml-1m"].labels,
    key=lambda label: -np.mean([study.mean(label) for study in tuned.values()]),
)
table(
    [
        {"NDCG@10": label}
        | {
            name.removesuffix("-sample"): study.mean(label)
            for name, study in tuned.items()
        }
        for label in labels
    ]
)

# %% tags=["hide-input"]
rows = [
    {
        "data": name,
        "best other": row["best other"],
        "GPRank's lead over it": row["gp-rank's lead"],
        "over item mean": interval(study.difference("gp-rank", "item-mean")),
    }
    for row, (name, study) in zip(against_peers(tuned), tuned.items(), strict=True)
]
table(rows)
clear = [
    name
    for name, study in tuned.items()
    if all(
        study.beats("gp-rank", label) for label in study.labels if label != "gp-rank"
    )
]
assert set(tuned) - set(clear) == {"jester5k", "amazon-office", "coat"}, (
    "GPRank beats all the others except on Jester, Amazon and Coat."
)
assert not any(
    study.beats(label, "gp-rank")
    for study in tuned.values()
    for label in study.labels
    if label != "gp-rank"
), "No tuned method beats GPRank on any data set."

# %% [markdown]
# GPRank is significantly ahead of the other eleven on the four film sets. On Jester,
# Amazon and Coat it is not clearly different from the best of the others, and on Amazon no method gains
# much over item mean. [Another library's model](#gprank-peers) beats it on Coat. GPRank is our own
# design and was [shaped on MovieLens](#what-shaped), so its lead there deserves the most caution.
#
# With default settings, here it is on MovieLens-1M, on three thinner sets, and then split by time.
# By time it leads only on MovieTweetings. On the MovieLens sets the intervals are too wide to show
# a lead, and on two of them another method has the higher figure.

# %% tags=["hide-input"]
untuned, later = recorded("defaults"), recorded("defaults-by-time")
table(
    against_peers(
        untuned | {f"{name}, by time": study for name, study in later.items()}
    ),
    4,
)
margins = {
    name: study.difference("gp-rank", row["best other"])
    for row, (name, study) in zip(against_peers(later), later.items(), strict=True)
}
assert [name for name, one in margins.items() if one.p < 0.05] == [
    "movietweetings-100k"
], "Split by time, GPRank differs clearly from the best other only on MovieTweetings."
assert sum(one.value < 0 for one in margins.values()) == 2, (
    "Split by time, another method has the higher figure on two data sets."
)

# %% tags=["hide-input"]
show(
    plots.accuracy_against_time(untuned["ml-1m"]),
    "Accuracy against time on MovieLens-1M, with default settings",
    "accuracy-time",
)

# %% [markdown]
# {numref}`accuracy-time` shows what that accuracy costs.
#
# ## Conclusion
#
# **Our data does not support the claim that ranking-oriented neighbourhood methods beat
# rating-oriented ones in general.** In our reading of the thesis's methods, its two winners do beat
# PointCF on MovieLens. They win because they discount similarities that rest on few shared items,
# and PointCF does not. That explains our lead, which is much larger than the printed one, and
# [not necessarily the thesis's](#thesis-gap). With such a discount, a prior and 25 trials each, none
# of the thesis's three ranking methods is ahead of PointCF by as much as our margin on any of seven data sets. On the two
# densest, VSRank keeps a smaller lead that is real.
#
# On the four film sets, trusting thin evidence less matters more than the choice between ratings
# and rankings. That is an
# old remedy, known as [significance weighting or shrinkage](../methods/overlap.ipynb). With equal
# tuning, the one other place where we saw ranking pay is a listwise loss for finding items, on one
# data set of
# three, and within one model.
#
# All this rests on ratings that were collected beforehand, on NDCG and precision, and on our
# reading of methods that their sources describe incompletely. It says nothing about what people do
# when they are shown a list. For practical advice, see [which method when](../manual/choosing.md).
