# ---
# jupyter:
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
from rankcf.report import plots
from rankcf.report.notebook import printed, results, show, show_text, table

stars = np.array([5.0, 4, 1])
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
    return np.maximum(0, 1 - scores[:, None] + scores)[stars[:, None] > stars].mean()


# %% [markdown]
# **CoFiRank's NDCG loss** finds the order $\pi$ that is both bad and tempting. With
# $c_t = t^{-1/4}$ and $\pi^*$ the true order,
#
# $$\max_\pi \left[ 1 - \mathrm{NDCG}(\pi) + c \cdot (s_\pi - s_{\pi^*}) \right]$$
#
# This is convex and never less than the NDCG that the scores really lose. We try every order here.
# The library solves it as an assignment of films to places.


# %%
def ndcg_bound(scores):
    orders, true = np.array(list(permutations(range(3)))), np.argsort(-stars)
    gain, discount, c = 2**stars - 1, 1 / np.log2([2, 3, 4]), np.arange(1, 4) ** -0.25
    ndcg = gain[orders] @ discount / (gain[true] @ discount)
    return np.max(1 - ndcg + (scores[orders] - scores[true]) @ c)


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
assert squared(shifted) > squared(swapped)
assert np.allclose([ordinal(shifted), ndcg_bound(shifted)], 0)
table(
    [
        {
            "loss": loss.__name__,
            "15, 14, 11": loss(shifted),
            "4.4, 4.6, 1": loss(swapped),
        }
        for loss in losses
    ]
)

# %% [markdown]
# Squared error corrects the first model, and the ranking losses correct the second. The library's
# kernel follows the slope of the same loss:

# %%
from rankcf.methods.factorization.cofirank import ndcg_subgradient

slope = np.zeros(3)
ndcg_subgradient(2**stars - 1, swapped, slope)
assert np.allclose(
    slope,
    [(ndcg_bound(swapped + 1e-6 * e) - ndcg_bound(swapped)) / 1e-6 for e in np.eye(3)],
    atol=1e-6,
)

# %% [markdown]
# ## A picture
#
# Hold the other two scores fixed and move *Vertigo*'s. All scores are centred on 0, where the
# sigmoid is steepest.

# %% tags=["remove-input"]
canvas, panels = plots.figure(4, height=2.5, sharex=True)
slide = np.linspace(-3, 5, 200)
for axes, loss, method in zip(
    panels,
    (*losses, listrank),
    ("biased-mf", "cofirank", "cofirank", "listrank-mf"),
    strict=True,
):
    axes.plot(
        slide,
        [loss(np.array([s, 1, -2]) + 3 * (loss is squared)) for s in slide],
        color=plots.look(method)["color"],
    )
    axes.axvline(1, color=plots.GREY, linestyle=":")
    axes.set_title(loss.__name__.replace("_", " "))
panels[0].set_ylabel("loss")
canvas.supxlabel("Vertigo's score (dotted: level with Jaws)", fontsize=10)
show(
    canvas,
    "Squared error rises on both sides. The three ranking losses only fall as the best film's score rises.",
)

# %% [markdown]
# ## On real ratings
#
# Our defaults give the ranking losses a bias for each film, and weigh each user by their number of
# ratings.

# %%
ratings = rankcf.read_ratings("ml-small")
comparison = rankcf.compare(
    ratings, ["biased-mf", "cofirank", "listrank-mf"], repeats=3
)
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
for dataset in ("ml-100k", "ml-1m"):
    for label, figures in printed()["given_n"][dataset].items():
        for n, theirs in figures.items():
            study = Comparison.recorded(f"given-{n}", dataset)
            rows.append(
                {
                    "method": label,
                    "data": dataset,
                    "N": int(n),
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
gain, discount = 2**stars - 1, 1 / np.log2([2, 3, 4])
for scores in np.random.default_rng(0).normal(size=(200, 3)):
    assert (
        ndcg_bound(scores)
        >= 1 - gain[np.argsort(-scores)] @ discount / (gain @ discount) - 1e-12
    )
show_text(
    "The maximum includes the scores' own order. Since $c$ decreases, that order maximises the dot product with $c$, so its last term is at least 0."
)
