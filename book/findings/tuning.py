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
# # Tuning and ablation
#
# A comparison is only as fair as the effort that went into each side. This chapter shows how we
# tuned the methods of [the verdict](verdict.ipynb), what each of our own defaults earns, and which
# data shaped them.

# %% tags=["hide-input"]

import numpy as np

import rankcf
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.experiments.records import read_record, record_path
from rankcf.methods.settings import Span
from rankcf.report import plots
from rankcf.report.notebook import show, show_text, table
from rankcf_book.findings import interval, recorded, recorded_on

# %% [markdown]
# ## Was the tuning enough?
#
# Each method got 25 trials of Optuna's search on each data set, and the first trial was its
# defaults. The trials were scored on up to 2,000 users of a validation split inside the first
# split's training part. All five test splits share the winner. None of them tests a rating that the
# search was scored on, although the later four test some that it was trained on.

# %% tags=["hide-input"]
searches = {
    name: read_record(record_path("tuning", name))["result"]["methods"]
    for name in recorded_on("tuning")
}
methods = list(searches["ml-1m"])
# By data set, method and trial: the best score so far, less the defaults'.
best = np.array(
    [
        [
            np.maximum.accumulate(
                [trial["score"] or 0 for trial in found[method]["trials"]]
            )
            for method in methods
        ]
        for found in searches.values()
    ]
)
gains, trials = best - best[:, :, :1], np.arange(1, best.shape[2] + 1)
canvas, panels = plots.figure(4, 3, height=5.4, sharex=True, sharey=True)
for axes, method, own in zip(
    panels.flat, methods, gains.transpose(1, 0, 2), strict=True
):
    axes.plot(trials, own.T, color=plots.GREY, linewidth=0.7)
    axes.plot(trials, own.mean(axis=0), color=plots.BLUE, linewidth=2)
    axes.set_title(method, fontsize=10)
canvas.supxlabel("trial; grey: one data set; blue: their mean", fontsize=10)
canvas.supylabel("best validation NDCG@10 so far, above the defaults'", fontsize=10)
show(
    canvas,
    "Most of what tuning gains, it gains in the first fifteen trials",
    "levelling",
)

# %% tags=["hide-input"]
late = gains[:, :, -1] - gains[:, :, 14]
table(
    [
        {
            "method": method,
            "mean gain in 25 trials": gains[:, at, -1].mean(),
            "mean gain in the last 10": late[:, at].mean(),
            "largest in the last 10": late[:, at].max(),
        }
        for at, method in enumerate(methods)
    ],
    4,
)
assert late.mean() < gains[:, :, -1].mean() / 4 and late[:, 1:5].max() < 0.001, (
    "The last ten trials add little."
)
show_text(
    f"""In the searches of {{numref}}`levelling`, the last ten trials added {late.mean():.4f} on average, and never more than {late[:, 1:5].max():.4f} for the thesis's four methods. The defaults won {np.sum(gains[:, :, -1] == 0)} of the {late.size} searches. These gains are on validation data, where the best of many trials is optimistic. Every trial's settings and score are in `data/results/tuning/`."""
)

# %% [markdown]
# ### Winners on the edge of a search
#
# If the best trial lies at an end of a setting's range, a better value may lie beyond it, and the
# method may have been short-changed. These winners lie in the outer 4% of a range, on its log scale.


# %% tags=["hide-input"]
def is_on_edge(method, setting, value):
    span = rankcf.make_method(method).SEARCH[setting]
    if not isinstance(span, Span):
        return False
    return not 0.04 < np.log(value / span.low) / np.log(span.high / span.low) < 0.96


edges = {}
for name, found in searches.items():
    for method, search in found.items():
        for setting, value in search["settings"].items():
            if is_on_edge(method, setting, value):
                edges.setdefault(method, []).append(f"{setting} {value:.3g} on {name}")
table(
    [{"method": method, "on an edge": "; ".join(own)} for method, own in edges.items()]
)

# %% [markdown]
# We have not searched beyond those ends, so these methods' tuned figures may be a little low. That
# bears most on the finding that CoFiRank and ListRank-MF do not beat squared error.
#
# (ablation)=
# ## What each default earns
#
# An *ablation* takes one part out of a method and measures the loss. Each row below takes one
# choice out of a method's defaults and leaves the rest as they are, without tuning again. A
# negative figure means that the choice helps. The figures are changes in NDCG@10 over five splits,
# on up to 1,000 users, and Coat has its one test. The intervals are 95%, paired, and not corrected
# for their number.

# %% tags=["hide-input"]
ablation = recorded("ablation")


def changes(by_data, *methods):
    for method in methods:
        labels = [
            label
            for label in next(iter(by_data.values())).labels
            if label.startswith(f"{method} |")
        ]
        table(
            [
                {method: label.split(" | ")[1]}
                | {
                    name: interval(study.difference(label, labels[0])).replace(
                        "0.", "."
                    )
                    for name, study in by_data.items()
                }
                for label in labels[1:]
            ]
        )


def change(label, name):
    return ablation[name].difference(label, label.split(" | ")[0] + " | defaults")


# %% [markdown]
# ### The neighbourhood methods

# %% tags=["hide-input"]
changes(ablation, *THESIS_METHODS, "ibcf")
assert all(
    change(f"{method} | no overlap weighting", name).high < 0
    for method in ("pointcf", "listcf")
    for name in ablation
), "Overlap weighting helps PointCF and ListCF on every data set."
assert all(
    change(f"{method} | no prior", "amazon-office").high < -0.01
    for method in THESIS_METHODS
), "On Amazon, the prior is worth over 0.01 to each of the four methods."
assert all(
    change(f"ibcf | {what}", "jester5k").low > 0
    for what in ("10 neighbours", "not centred")
), "On Jester, IBCF does better with 10 neighbours, and without centring."

# %% [markdown]
# On films, overlap weighting matters most for PointCF and ListCF, and for EigenRank on
# MovieLens-1M. For IBCF, centring matters more. The prior is what rescues these
# methods on Amazon's sparse ratings. The row "not centred" also drops the prior, which would pull
# toward 0. The larger
# neighbourhood earns little. Not every default holds
# everywhere. On Jester, which has only 100 items, IBCF does better with the paper's 10 neighbours
# or without centring.
#
# ### The ranking losses

# %% tags=["hide-input"]
changes(ablation, "cofirank", "listrank-mf")
assert all(
    change(f"{method} | no item bias", name).high < 0
    for method in ("cofirank", "listrank-mf")
    for name in ablation
    if name != "coat"
), "The item bias helps both methods on every data set but Coat."
assert change("cofirank | no item bias", "coat").low > 0, (
    "On Coat, the item bias harms CoFiRank."
)

# %% [markdown]
# The item bias helps both methods on four sets. On Coat it harms CoFiRank.
#
# ### GPRank

# %% tags=["hide-input"]
changes(ablation, "gp-rank")
table(
    [
        {"lead over biased MF": name}
        | {
            what: interval(
                study.difference(f"gp-rank | {label}", "biased-mf | defaults")
            )
            for what, label in (
                ("GPRank", "defaults"),
                ("without habits or co-occurrence", "neither of those"),
            )
        }
        for name, study in ablation.items()
    ]
)
shares = [
    -change("gp-rank | neither of those", name).value
    / ablation[name].difference("gp-rank | defaults", "biased-mf | defaults").value
    for name in ("ml-100k", "ml-1m")
]
assert all(0.4 < share < 0.6 for share in shares), (
    "What people chose to rate explains about half of GPRank's lead on MovieLens."
)
assert (
    change("gp-rank | no warp", "coat").low > 0
    and change("gp-rank | neither of those", "jester5k").p > 0.05
), "The warp harms on Coat, and habits and co-occurrence earn nothing on Jester."
show_text(
    f"""On the two MovieLens sets, taking out both the habits and the co-occurrence kernel costs {shares[0]:.0%} and {shares[1]:.0%} of GPRank's lead over biased matrix factorisation."""
)

# %% [markdown]
# Each of those two partly stands in for the other. So what people chose to rate explains about half
# of the lead, and the rest comes from the Bayesian factor model and its warped target. On Jester,
# where most people rate most jokes, the two earn nothing. The warp helps a little on some sets, but
# it does clear harm on Coat. With one round of EM, the vectors are less converged as well as the priors.

# %% [markdown]
# For finding items, two of GPRank's defaults make it read the stars. The figures are changes in
# precision@10 over five folds. This protocol counts any rated item as a hit, so it cannot reward
# either choice, and `dislike` costs a little on MovieLens. We keep them for the sake of lists that
# a person would want. The chapters ablate [the shortlist](../methods/shortlist.ipynb) and [DO-NMF's
# defaults](#donmf-variants).

# %% tags=["hide-input"]
changes(recorded("ablation-top-n"), "gp-rank")

# %% [markdown]
# (what-shaped)=
# ## Which data shaped our constants
#
# A default that was chosen on some data will look better there than elsewhere. Tuning does not
# remove this advantage, because it starts from the defaults and leaves most constants alone.
#
# | Constants | Shaped on |
# |---|---|
# | The defaults for ordering items, GPRank's among them | Validation splits of the MovieLens sets |
# | The idea of GPRank, and the first overlap scale and neighbourhood sizes | A prototype that was scored on **a test split of MovieLens-1M**. Its Gaussian process tried four settings there |
# | DO-NMF's defaults | Folds inside a training part of MovieLens-100K |
# | The blend's constants | Validation splits of [its benchmark sets](#blend-peers), except Epinions and Amazon's toys |
# | How GPRank chooses `local` | Validation splits of eight sets, among them all of this chapter's but the Netflix sample |
#
# A validation rating of one random split is a test rating of another, so no MovieLens figure in
# this book is wholly independent of our choices. Jester, Amazon and Coat are better evidence,
# although they helped to shape the rule for `local`, and we had seen benchmark results on them too before these studies ran.
