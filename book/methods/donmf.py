# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DO-NMF: climb the metric itself
#
# (ifada-table-1)=
# ## A puzzle (paper, Table 1)
#
# Ifada, Alim and Sophan (2019) open with three users and four items. The film titles are ours, and
# 0 means "not rated".

# %%
import numpy as np

import rankcf
from rankcf.methods.plain.smoothed_dcg import (
    smoothed_dcg,
    smoothed_dcg_gradient,
    smoothed_positions,
)
from rankcf.report import plots
from rankcf.report.examples import as_ratings, matrix_table
from rankcf.report.notebook import show, show_text, source, table

users, films = ["u1", "u2", "u3"], ["Alien", "Amélie", "Fargo", "Up"]
R = np.array([[5.0, 0, 3, 0], [1, 4, 2, 0], [0, 0, 4, 1]])
matrix_table(R, users, films)

# %% [markdown]
# We will judge a recommender by DCG. Why not train it on DCG? Because DCG depends only on
# positions. Nudge a score and either nothing changes, or two films swap and DCG jumps. There is no
# slope to climb.
#
# ## The idea
#
# Blur the positions. Instead of counting the films that score higher, let each count for a fraction
# that grows smoothly from 0 to 1 as it overtakes. Start from a decent model,
# [NMF](baselines.ipynb), and climb the blurred DCG.
#
# (ifada-figure-1)=
# ### The model (paper, Figure 1)
#
# A score is a dot product, $s_{ui} = \sum_f P_{uf} Q_{if}$. So the matrix of scores is a sum of $F$
# layers, each one column of $P$ times one column of $Q$. The paper calls this the CP model. Here
# are two layers for the puzzle:

# %%
toy = as_ratings(np.where(R > 0, R, np.nan), [0, 1, 2], [0, 1, 2, 3])
start = rankcf.DONMF.published(factors=2, passes=0).fit(toy)
P, Q = start.user_factors_, start.item_factors_[:4]

# %% tags=["remove-input"]
canvas, panels = plots.figure(3, height=2.3)
for axes, layer, name in zip(
    panels,
    (R, np.outer(P[:, 0], Q[:, 0]), np.outer(P[:, 1], Q[:, 1])),
    ("ratings", "≈ layer 1", "+ layer 2"),
    strict=True,
):
    axes.imshow(layer, cmap="Blues", vmin=0, vmax=8)
    axes.set(
        title=name,
        xticks=range(4),
        xticklabels=films,
        yticks=range(3),
        yticklabels=users,
    )
    axes.grid(False)
    for (row, column), value in np.ndenumerate(layer):
        axes.text(column, row, f"{value:.1f}", ha="center", va="center")
show(canvas, "The 3 by 4 rating matrix drawn as the sum of two rank-one layers")

# %% [markdown]
# ## The formulas
#
# With the sigmoid $\sigma$ and a temperature $T$, which is 1 in the paper, the smoothed position of
# item $i$ is
#
# $$p_i = 1 + \sum_{j \ne i} \sigma\!\left(\frac{s_j - s_i}{T}\right)$$
#
# The sum runs over the whole catalogue. With gain $g_i = 2^{r_{ui}} - 1$, we maximise
#
# $$L = \sum_u \sum_{i \text{ rated}} \frac{g_i}{\log_2(1 + p_i)} - \lambda \left(\|P\|^2 + \|Q\|^2\right)$$

# %% tags=["remove-input"]
source(smoothed_positions, smoothed_dcg)

# %% [markdown]
# ### The gradient
#
# Take it in three links. Moving item $i$ up by one place is worth
#
# $$w_i = -\frac{\partial L}{\partial p_i} = \frac{g_i \ln 2}{(1 + p_i) \ln^2(1 + p_i)}$$
#
# The sigmoid's slope is $\sigma(1 - \sigma)$, so each rival $j$ pulls with strength
# $c_{ij} = w_i\, \sigma_{ij} (1 - \sigma_{ij}) / T$. That pull raises $s_i$ and lowers $s_j$ by the
# same amount:
#
# $$\frac{\partial L}{\partial s_k} = \sum_j c_{kj} - \sum_i c_{ik}$$

# %% tags=["remove-input"]
source(smoothed_dcg_gradient)

# %% [markdown]
# Collect those in a matrix $D$. The scores are $PQ^\top$, so the gradients are $DQ - 2\lambda P$
# and $D^\top P - 2\lambda Q$. A finite difference agrees:

# %%
scores, rated, gains = Q @ P[1], np.array([0, 1, 2]), np.array([1.0, 15, 3])
nudged = [
    smoothed_dcg(scores + 1e-6 * e, rated, gains)
    - smoothed_dcg(scores - 1e-6 * e, rated, gains)
    for e in np.eye(4)
]
assert np.allclose(np.array(nudged) / 2e-6, smoothed_dcg_gradient(scores, rated, gains))

# %% [markdown]
# (ifada-figure-2)=
# ### The algorithm (paper, Figure 2)
#
# The figure is missing from our copy of the paper, so the order of updates and the number of passes
# are our choices. We move all users and items together, 10 times under `published`. Before that we
# scale each NMF factor to the same length in $P$ and in $Q$, which changes no score.


# %%
def do_nmf(R, P, Q, passes=10, step=0.1, penalty=0.00007):
    for _ in range(passes):
        D = np.zeros(R.shape)
        for u, stars in enumerate(R):
            rated = np.flatnonzero(stars)
            D[u] = smoothed_dcg_gradient(Q @ P[u], rated, 2 ** stars[rated] - 1)
        by_P, by_Q = D @ Q - 2 * penalty * P, D.T @ P - 2 * penalty * Q
        P, Q = P + step * by_P, Q + step * by_Q
    return P @ Q.T


# %% [markdown]
# ## A worked example

# %%
model = rankcf.DONMF.published(factors=2).fit(toy)
assert np.allclose(
    do_nmf(R, P, Q), model.user_factors_ @ model.item_factors_[:4].T, atol=1e-4
)
matrix_table(do_nmf(R, P, Q), users, films, 2)

# %% [markdown]
# The scores have stopped being ratings. The ascent spreads them out, in each user's order.
#
# ## A picture
#
# Slide one film's score past four others, and compare its true position with the smoothed one.

# %% tags=["remove-input"]
canvas, axes = plots.figure(height=3)
rivals, slide, color = (
    np.array([1.0, 2, 2.5, 4]),
    np.linspace(-1, 6, 400),
    plots.look("do-nmf")["color"],
)
axes.plot(
    slide,
    1 + (rivals > slide[:, None]).sum(axis=1),
    color=plots.GREY,
    label="true position",
)
for temperature, style in ((0.1, "-"), (1, "--")):
    axes.plot(
        slide,
        [
            smoothed_positions(np.append(s, rivals), np.array([0]), temperature)[0]
            for s in slide
        ],
        style,
        color=color,
        label=f"smoothed, T = {temperature}",
    )
axes.set(xlabel="the film's score", ylabel="position", ylim=(5.3, 0.7))
axes.legend(frameon=False)
show(
    canvas,
    "The true position is a staircase. A low temperature rounds its corners; a high one makes it a ramp.",
)

# %% [markdown]
# A low temperature is faithful but nearly flat between the steps. A high one has a slope everywhere
# but measures something else.
#
# ## What the printed equations would do
#
# The formulas above are not quite the paper's, because three of its equations cannot be meant as
# printed.
#
# **Eq. 4** has $\sigma(s_i - s_j)$, which counts the items *below*. The best item gets the worst
# position:

# %%
scores = np.array([9.0, 5, 1])
smoothed_positions(-scores, np.arange(3)).round(1)

# %% [markdown]
# **Eq. 6** has the denominator $1 + \log_2 \beta$, where $\beta$ is the sum of sigmoids. Putting
# Eq. 4 into Eq. 3 gives $\log_2(2 + \beta)$ instead. The printed form has a pole at $\beta = 1/2$,
# and is negative below it:

# %%
beta = np.array([0.25, 0.499, 0.501, 1])
table(
    {
        "β": beta,
        "printed discount": 1 / (1 + np.log2(beta)),
        "correct discount": 1 / np.log2(2 + beta),
    }
)

# %% [markdown]
# **Eq. 9 to 11** give the penalty's gradient as $-\lambda$ without the parameter. That would push
# every factor down at a fixed rate, rather than toward 0.
#
# ## On real ratings
#
# The defaults set a fifth of the training ratings aside, climb until precision on those stops
# rising, and then make that many passes on all the ratings. To keep this page quick, we use the
# films with at least 20 ratings.

# %%
ratings = rankcf.read_ratings("ml-small")
common = ratings.select(
    np.bincount(ratings.by_user.columns)[ratings.by_user.columns] >= 20
)
history = rankcf.DONMF(passes=80, patience=80).fit(common).history

# %% tags=["remove-input"]
canvas, (left, right) = plots.figure(2, height=2.8)
left.plot(history["pass"], history["objective"], color=color)
left.set(xlabel="pass", ylabel="objective, on training ratings")
right.plot(history["pass"], history["validation"], color=color)
right.set(xlabel="pass", ylabel="precision@10, on validation")
assert history["objective"].arg_max() > history["validation"].arg_max()
show(
    canvas,
    "The objective keeps rising, while validation precision levels off after a few passes",
)

from rankcf.experiments.comparison import Comparison

study = Comparison.recorded("top-n", "ml-100k")
assert study.beats("do-nmf", "nmf")
assert study.beats("ease", "do-nmf")
assert study.beats("ease", "do-nmf, ridge start")
show_text(f"""On MovieLens-100K with five folds, the defaults reach precision@10 of **{study.mean("do-nmf"):.3f}**, from their NMF start's {study.mean("nmf"):.3f}.
The paired gain is {study.difference("do-nmf", "nmf")}. So the idea works. But EASE, which has no iterations at all, reaches {study.mean("ease"):.3f}.""")

# %% [markdown]
# ### What helped
#
# We tried to pass EASE. Each row changes one thing in the defaults (16 factors, $T = 0.3$, gain 1
# for every rated item, $\lambda = 0.1$, Adam with steps of 0.01), at a fixed 12 passes. These runs
# stay inside one training fold, so the figures are lower.

# %% tags=["remove-input"]
variants = Comparison.recorded("donmf-variants", "ml-100k")
labels = sorted(variants.labels[2:], key=variants.mean, reverse=True)
table(
    [
        {
            "variant": label,
            "precision@10": variants.mean(label),
            "against the defaults": ""
            if label == "defaults"
            else str(variants.difference(label, "defaults")),
        }
        for label in labels
    ],
    4,
)
assert labels[:2] == ["ease", "ridge start, no ascent"]
assert all(
    variants.difference(label, "defaults").high < 0
    for label in ("temperature 1", "exponential gain", "64 factors", "100 passes")
)
assert all(
    variants.difference(label, "defaults").p > 0.05
    for label in ("no penalty", "plain steps of 0.05")
)
assert variants.beats("no ascent", "100 passes")
assert variants.beats("ridge start, no ascent", "ridge start")
show_text(f"""A lower temperature, fewer factors and few passes help. So does a flat gain, since this protocol counts any held-out item as a hit. The penalty and the optimiser make
no measurable difference. The largest gain is not from DCG: it is a ridge penalty on the NMF start (`factors=32, ridge=40`), which 12 passes of ascent then
harm. With early stopping that variant scores {study.mean("do-nmf, ridge start"):.3f} on the test folds, still short of EASE. It is not the default, because the right
ridge depends on the size of the data.""")

# %% [markdown]
# ## Where it fails
#
# The objective keeps rising long after the lists stop improving, and on MovieLens-100K 100 passes
# are worse than none. The films that you *will* watch are among those that it pushes down. And a
# pass compares every rating with every item, so its cost is ratings times catalogue.
#
# ## Exercise
#
# Show that the smoothed positions of all $n$ items add up to $n(n+1)/2$ at any temperature, as true
# positions do.

# %% tags=["hide-cell"]
scores = np.random.default_rng(0).normal(size=20)
assert all(
    np.isclose(smoothed_positions(scores, np.arange(20), T).sum(), 210)
    for T in (0.01, 1, 100)
)
show_text(
    r"Each pair adds $\sigma(x) + \sigma(-x) = 1$. There are $n(n-1)/2$ pairs, and $n$ leading ones."
)
