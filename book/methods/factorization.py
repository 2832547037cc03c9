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
# # Factorisation: biased MF, CoFiRank and ListRank-MF
#
# ## A puzzle
#
# You gave *Vertigo* 5 stars, *Jaws* 4 and *Grease* 1. One model scores them 15, 14 and 11. Another
# scores them 4.4, 4.6 and 1. Which model should training correct?

# %%
from itertools import permutations

import numpy as np
from scipy.special import expit, log_softmax, softmax

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import (
    is_ours,
    printed,
    read_dataset,
    results,
    show,
    show_text,
    table,
)

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
seed = 0  # of the splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
stars = np.array([5, 4, 1], float)
shifted, swapped = np.array([15.0, 14, 11]), np.array([4.4, 4.6, 1])

# %% [markdown]
# ## The idea
#
# All three methods here give each user and each film a short vector, and score by the dot product.
# Unlike SVD and NMF they look only at rated films. They differ in the *loss*, which says what
# counts as wrong. Biased matrix factorisation wants the ratings. CoFiRank (Weimer et al., 2007) and
# ListRank-MF (as described by others after Shi et al., 2010) want the order. The thesis names the
# last two without running them.
#
# ## The formulas
#
# Each adds a penalty on the vectors' squared lengths to one of these losses, summed over users.
#
# **Biased MF** predicts $\mu_i + b_u + p_u \cdot q_i$ and minimises the squared error:


# %%
def squared(scores):
    return np.sum((scores - stars) ** 2)


# %% [markdown]
# **CoFiRank's ordinal loss** wants each preferred film ahead by a margin of 1:
#
# $$\operatorname{mean}_{r_i > r_j} \max(0,\; 1 - s_i + s_j)$$


# %%
def ordinal(scores):
    short = np.maximum(0, 1 - scores[:, None] + scores)[stars[:, None] > stars]
    return short.mean() if short.size else 0.0


# %% [markdown]
# **CoFiRank's NDCG loss** finds the order $\pi$ that is both bad and tempting. With
# $c_t = t^{-1/4}$ and $\pi^*$ the true order, in which equal ratings follow the scores,
#
# $$\max_\pi \left[ 1 - \mathrm{NDCG}(\pi) + c \cdot (s_\pi - s_{\pi^*}) \right]$$
#
# This is convex and never less than the NDCG that the scores really lose. We try every order here.
# The library solves it as an assignment of films to places.


# %%
def ndcg_lost(orders):
    gain, discount = 2**stars - 1, 1 / np.log2(2 + np.arange(len(stars)))
    ideal = -np.sort(-gain) @ discount
    return 1 - gain[orders] @ discount / ideal if ideal else 0.0


def ndcg_bound(scores):
    orders = np.array(list(permutations(range(len(stars)))))
    true, c = np.lexsort((-scores, -stars)), np.arange(1, len(stars) + 1) ** -0.25
    return np.max(ndcg_lost(orders) + (scores[orders] - scores[true]) @ c)


# %% [markdown]
# **ListRank-MF** is the cross-entropy between [top-1 probabilities](listcf.ipynb), after squashing
# the scores with a sigmoid:
#
# $$-\sum_i \mathrm{softmax}(r)_i \, \log \mathrm{softmax}(\sigma(s))_i$$


# %%
def listrank(scores):
    return -softmax(stars) @ log_softmax(expit(scores))


# %% [markdown]
# ## A worked example

# %%
losses = (squared, ordinal, ndcg_bound)
rows = []
for loss in losses:
    first, second = loss(shifted), loss(swapped)
    worse = "the first" if first > second else "the second"
    rows.append(
        {
            "loss": loss.__name__,
            ", ".join(f"{score:g}" for score in shifted): first,
            ", ".join(f"{score:g}" for score in swapped): second,
            "corrects": "both alike" if np.isclose(first, second) else worse,
        }
    )
table(rows)

# %% [markdown]
# Squared error corrects a model for being far from the stars, and the ranking losses for getting
# the order wrong. The library's kernel follows the slope of the same loss:

# %%
from rankcf.methods.factorization.cofirank import ndcg_subgradient

n = len(stars)
near = swapped + 0.01 * np.random.default_rng(0).random(n)  # a tie has no single slope
slope = np.zeros(n)
ndcg_subgradient(2**stars - 1, near, slope)
nudged = [ndcg_bound(near + 1e-7 * e) - ndcg_bound(near) for e in np.eye(n)]
assert np.allclose(slope, np.array(nudged) / 1e-7, atol=1e-4)

# %% [markdown]
# ## A picture
#
# Hold the other two scores fixed and move *Vertigo*'s. All scores are centred on 0, where the
# sigmoid is steepest.

# %% tags=["remove-input"]
canvas, panels = plots.figure(4, height=2.5, sharex=True)
middle, half = (stars.max() + stars.min()) / 2, np.ptp(stars) / 2
slide, others = np.linspace(-half - 1, half + 3, 200), stars[1:] - middle
for axes, loss, method in zip(
    panels,
    (*losses, listrank),
    ("biased-mf", "cofirank", "cofirank", "listrank-mf"),
    strict=True,
):
    axes.plot(
        slide,
        [loss(np.append(s, others) + middle * (loss is squared)) for s in slide],
        color=plots.look(method)["color"],
    )
    axes.axvline(others[0], color=plots.GREY, linestyle=":")
    axes.set_title(loss.__name__.replace("_", " "))
panels[0].set_ylabel("loss")
canvas.supxlabel("Vertigo's score (dotted: level with Jaws)", fontsize=10)
show(
    canvas,
    "Four losses against Vertigo's score. Squared error rises on both sides. If Vertigo is the best film, the three ranking losses only fall.",
)

# %% [markdown]
# ## On real ratings
#
# Our defaults give the ranking losses a bias for each film, and weigh each user by their number of
# ratings.

# %%
ratings = read_dataset(dataset, reading)
comparison = rankcf.compare(
    ratings, ["biased-mf", "cofirank", "listrank-mf"], repeats=3, seed=seed
)
if is_ours(ratings) and seed == 0:
    assert all(
        comparison.mean(name) > comparison.mean("item-mean")
        for name in comparison.labels[2:]
    )
results(comparison)

# %% [markdown]
# The papers use another protocol, *given $N$*: train on $N$ ratings of each user and order all the
# rest. Here are their NDCG@10 figures beside ours. CoFiRank's are from its paper, and ListRank-MF's
# is as reported in the SQL-Rank paper.

# %% tags=["remove-input"]
from rankcf.experiments.comparison import Comparison

rows = []
for data in ("ml-100k", "ml-1m"):
    for label, figures in printed()["given_n"][data].items():
        for given, theirs in figures.items():
            study = Comparison.recorded(f"given-{given}", data)
            rows.append(
                {
                    "method": label,
                    "data": data,
                    "N": int(given),
                    "printed": theirs,
                    "ours": study.mean(label),
                    "item mean": study.mean("item-mean"),
                    "gp-rank": study.mean("gp-rank"),
                }
            )
table(rows)
below = sum(row["printed"] < row["item mean"] for row in rows)
assert below >= 5
assert all(row["gp-rank"] > max(row["printed"], row["ours"]) for row in rows)
show_text(
    f"Item mean, on our splits, is above {below} of the {len(rows)} printed figures."
)

# %% [markdown]
# Read the comparison loosely. We keep the papers' losses, but optimise them with Adam in place of
# the papers' own solvers, and chose the penalties on validation data. The splits are ours too.
#
# ## Where they fail
#
# With few ratings a user, the table shows both ranking methods well below item mean. As published
# they have no item bias, so they must learn from scratch what everybody agrees on. ListRank-MF has
# a further limit: a sigmoid lies between 0 and 1, so it can make one film at most $e$ times as
# likely as another, while five stars against one ask for $e^4$. The default setting `sharpness=4`
# lifts that.
#
# ## Exercise
#
# Check on random scores that the NDCG loss is never below the NDCG that the scores really lose. Why
# is that so?

# %% tags=["hide-cell"]
for scores in np.random.default_rng(0).normal(size=(200, len(stars))):
    assert ndcg_bound(scores) >= ndcg_lost(np.argsort(-scores)) - 1e-9
show_text(
    "The maximum includes the scores' own order. Since $c$ decreases, that order maximises the dot product with $c$, so its last term is at least 0."
)
