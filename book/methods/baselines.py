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
# # Baselines: IBCF, SVD, NMF, EASE and the shortlist
#
# ## A puzzle
#
# Somebody has rated *Toy Story*, *Aladdin* and *The Lion King*. Out of the nine thousand films in
# the bundled ratings, which will they watch next? (In other data, the three most rated items stand
# in for these.)

# %%
import warnings

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.examples import as_matrix, as_ratings, film, titled
from rankcf.report.notebook import (
    is_ours,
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
ratings = read_dataset(dataset, reading)
titles = ("Toy Story (1995)", "Aladdin (1992)", "Lion King, The")
viewer = {film(ratings, title, n): ratings.scale[1] for n, title in enumerate(titles)}

# %% [markdown]
# ## The idea
#
# You could answer without knowing the stars at all. The question is what they will *watch*, and the
# best evidence is what else people who watched these three went on to watch. That divides the
# DO-NMF paper's four baselines in two.
#
# UBCF, which is [PointCF](pointcf.ipynb), and IBCF predict a rating *given that* you watch the
# film. SVD and NMF fill the empty cells with 0 and approximate the whole matrix, so they mostly
# learn which cells are not empty. We add EASE (as described by Steck, 2019), which does that on
# purpose and is hard to beat.
#
# ## The formulas, worked
#
# We use a corner of the real data, up to 40 of the most rated films, and hold each formula to the
# library.

# %%
items = ratings.to_frame()["item"]
popular = (
    items.value_counts().sort("count", "item", descending=True)["item"][:40].sort()
)
part = ratings.select(items.is_in(popular.to_list()).to_numpy())
stars, n = as_matrix(part, part.users.values, popular), len(popular)
if part.scale[0] <= 0:  # 0 must be free to mean "not rated"
    stars += 1 - part.scale[0]
R, X = np.nan_to_num(stars), 1.0 * ~np.isnan(stars)  # zeros for missing; who rated what
corner = as_ratings(stars, range(len(R)), range(n))


def library(model, user=0):
    pairs = corner.items.values.to_frame("item").with_columns(user=user)
    # Rated films are scored too, on purpose, so the warning about them is not needed.
    with warnings.catch_warnings(action="ignore", category=rankcf.DataWarning):
        return model.fit(corner).rank(pairs).sort("item")["score"].to_numpy()


# %% [markdown]
# **IBCF** averages the user's own ratings of the films most similar to $i$. The similarity is the
# *adjusted cosine*, a cosine between films after subtracting each user's mean. The paper keeps 10
# neighbours. If the user rated none of them, we predict the lowest rating.
#
# $$\hat r_{ui} = \frac{\sum_j s_{ij}\, r_{uj}}{\sum_j s_{ij}}$$

# %%
from rankcf.methods.plain.aggregation import weighted_mean
from rankcf.methods.plain.similarity import cosine

centred = stars - np.nanmean(stars, axis=1, keepdims=True)
similarity = np.array([0] + [cosine(centred[:, 0], other) for other in centred.T[1:]])
ibcf = rankcf.IBCF.published().fit(corner)
nearest = ibcf.neighbors_.row(0)[
    0
]  # the ten best, with the library's choice among ties
assert np.isclose(similarity[nearest].sum(), np.sort(similarity)[-10:].clip(0).sum())

busiest = int(X.sum(axis=1).argmax())
by_hand = weighted_mean(stars[[busiest]][:, nearest].T, similarity[nearest])[0]
assert np.isclose(library(ibcf, busiest)[0], by_hand or corner.scale[0])

# %% [markdown]
# **SVD** keeps the $F$ strongest patterns $V$ of the matrix, and projects each user onto them:
# $\hat R = R V V^\top$.

# %%
_, strengths, patterns = np.linalg.svd(R, full_matrices=False)
V = patterns[:4].T
tied = len(strengths) > 4 and np.isclose(
    *strengths[3:5], rtol=1e-3
)  # then either will do
scores = library(rankcf.SVD.published(factors=4))
assert tied or np.allclose(scores, R[0] @ V @ V.T, atol=1e-5 * R.max())

# %% [markdown]
# **NMF** also seeks $R \approx P Q^\top$, but allows no negative entry. Patterns can only add up,
# so each tends to be a recognisable group of films. Lee and Seung's updates keep the signs by
# multiplying. One round of them takes the library from one iteration to the next:

# %%
before, after = (
    rankcf.NMF.published(factors=4, iterations=i).fit(corner) for i in (1, 2)
)
P, Q = before.user_factors_, before.item_factors_[:n]
P = P * (R @ Q) / (P @ Q.T @ Q)
Q = Q * (R.T @ P) / (Q @ P.T @ P)
assert np.allclose(P @ Q.T, after.user_factors_ @ after.item_factors_[:n].T, rtol=1e-4)

# %% [markdown]
# **EASE** predicts each column of $X$ from all the *other* columns by ridge regression. All the
# regressions come from one inverse, $G = (X^\top X + \lambda I)^{-1}$:
#
# $$B_{ji} = -G_{ji} / G_{ii}, \qquad B_{ii} = 0, \qquad \hat X = X B$$

# %%
G = np.linalg.inv(X.T @ X + 50 * np.eye(n))
B = np.eye(n) - G / np.diag(G)
rounding = 1e-6 * np.linalg.cond(G)  # the library inverts in single precision
assert np.allclose(library(rankcf.EASE(penalty=50)), X[0] @ B, atol=rounding)

# %% [markdown]
# ## A picture
#
# What does the rank do? Here is one user's row, rebuilt from more and more patterns.

# %% tags=["remove-input"]
canvas, panels = plots.figure(3, height=2.5, sharey=True)
user = int(np.abs(X.sum(axis=1) - 0.4 * n).argmin())
for axes, rank in zip(panels, (min(2, n), min(10, (n + 1) // 2), n), strict=True):
    rebuilt, seen = library(rankcf.SVD.published(factors=rank), user), X[user] > 0
    axes.plot(np.flatnonzero(seen), rebuilt[seen], "x", color=plots.GREY, label="rated")
    axes.plot(
        np.flatnonzero(~seen),
        rebuilt[~seen],
        linestyle="",
        label="not rated",
        **plots.look("svd"),
    )
    axes.set(title=f"rank {rank}", xlabel="film")
assert np.allclose(rebuilt[~seen], 0, atol=1e-4 * R.max())
panels[0].set_ylabel("score")
canvas.legend(
    *axes.get_legend_handles_labels(), loc="outside right center", frameon=False
)
show(
    canvas,
    "At low rank unrated films get varied scores. At full rank they all score zero.",
)

# %% [markdown]
# Recommendations come from the *errors* of the approximation. At full rank there are none, and
# every unseen film scores 0. The paper sets SVD to full rank, which matters in [the
# audit](../findings/audit.ipynb).
#
# ## The shortlist
#
# A rating predictor can still make a good list if something else finds the candidates. By default,
# `recommend` gives each such method a shortlist of 30. It takes the 60 users whose *set* of films
# is closest to yours by cosine, and counts their films, weighted by the squared cosine. The method
# then orders the shortlist.

# %%
for model in (rankcf.IBCF.published(), rankcf.IBCF()):
    show_text(f"*{model.stages()}*")
    table(titled(model.fit(ratings).recommend_for(viewer, n=4), ratings))

# %% [markdown]
# ## On real ratings
#
# These are the default settings on MovieLens-100K, from a result record. Each rating predictor
# appears with and without its shortlist.

# %% tags=["remove-input"]
from rankcf.experiments.comparison import Comparison

study = Comparison.recorded("top-n", "ml-100k")
shortlisted = [
    label
    for label in study.labels
    if label.endswith("+ shortlist") and not label.startswith("ubcf")
]
finders = ["gp-rank", "ease", "svd", "do-nmf", "nmf"]
canvas, axes = plots.figure(height=4.8)
rows = finders + sorted(shortlisted, key=study.mean, reverse=True)
for place, label in enumerate(rows):
    method = study.entry(label)["method"]
    for one, face in [(label, None)] + [(method, "white")] * (label != method):
        own = study.contrast({one: 1})
        axes.errorbar(
            own.value,
            -place,
            xerr=own.high - own.value,
            markerfacecolor=face,
            **plots.look(method),
        )
axes.set_yticks(-np.arange(len(rows)), [study.entry(label)["method"] for label in rows])
axes.axvline(study.mean("popularity"), color=plots.GREY, linestyle="--")
axes.text(study.mean("popularity"), 0, " popularity", va="center", color=plots.DARK)
axes.set_xlabel("precision@10 (95% interval); hollow: without the shortlist")
show(
    canvas,
    "Without a shortlist nearly all rating predictors fall below popularity. With it all are above, but below the methods built to find items.",
)
assert all(study.beats(label, "popularity") for label in rows)
assert all(study.beats(finder, label) for finder in finders for label in shortlisted)
best = max(shortlisted, key=study.mean)
show_text(f"""With the shortlist every method beats popularity ({study.mean("popularity"):.3f}). The credit is the shortlist's: ordering it by item mean
gives {study.mean("item-mean + shortlist"):.3f}, and the best personalised order only {study.mean(best):.3f}. EASE reaches {study.mean("ease"):.3f}.""")

# %% [markdown]
# ## Where they fail
#
# Ask the finders to order films that the user *has* chosen, and on the bundled ratings they lose to
# item mean:

# %%
comparison = rankcf.compare(ratings, ["ibcf", "svd", "nmf"], seed=seed)
if is_ours(ratings) and seed == 0:
    assert comparison.beats("item-mean", "svd")
    assert comparison.beats("item-mean", "nmf")
results(comparison)

# %% [markdown]
# EASE also needs an items-by-items matrix, and refuses a catalogue whose matrix [would not
# fit](../manual/limits.md).
#
# ## Exercise
#
# Why must the diagonal of EASE's $B$ be zero? Try plain ridge regression with a small penalty.

# %% tags=["hide-cell"]
free = np.linalg.solve(X.T @ X + 0.01 * np.eye(n), X.T @ X)
if is_ours(ratings):
    assert np.allclose(free, np.eye(n), atol=0.01)
show_text(f"""Each film would predict itself, and $B$ would be the identity unless some columns of $X$ repeat or combine others.
Here its diagonal averages {free.diagonal().mean():.2f}. It is the same failure as SVD at full rank.""")
