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
from rankcf.experiments.parameters import Parameters
from rankcf.methods.plain.smoothed_dcg import (
    smoothed_dcg,
    smoothed_dcg_gradient,
    smoothed_positions,
)
from rankcf.report import plots
from rankcf.report.examples import as_ratings, matrix_table
from rankcf.report.notebook import is_ours, read_dataset, show, show_text, source, table

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
min_ratings = 20  # the climb on real ratings leaves out items with fewer
seed = 0  # of its start and its validation split
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
users, films = ["u1", "u2", "u3"], ["Alien", "Amélie", "Fargo", "Up"]
R = np.array([[5, 0, 3, 0], [1, 4, 2, 0], [0, 0, 4, 1]], float)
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
rows, columns = (R > 0).any(axis=1), (R > 0).any(axis=0)  # those with a rating
R = R[np.ix_(rows, columns)].clip(0)
users, films = np.compress(rows, users).tolist(), np.compress(columns, films).tolist()

toy = as_ratings(np.where(R > 0, R, np.nan), range(len(users)), range(len(films)))
start = rankcf.DONMF.published(factors=2, passes=0).fit(toy)
P, Q = start.user_factors_, start.item_factors_[:-1]  # the last is for unknown items

# %% tags=["remove-input"]
canvas, panels = plots.figure(3, height=2.3)
for axes, layer, name in zip(
    panels,
    (R, P[:, :1] @ Q[:, :1].T, P[:, 1:] @ Q[:, 1:].T),
    ("ratings", "≈ layer 1", "+ layer 2"),
    strict=True,
):
    axes.imshow(layer, cmap="Blues", vmin=0, vmax=1.6 * R.max())
    axes.set(
        title=name,
        xticks=range(len(films)),
        xticklabels=films,
        yticks=range(len(users)),
        yticklabels=users,
    )
    axes.grid(False)
    for (row, column), value in np.ndenumerate(layer):
        axes.text(column, row, f"{value:.1f}", ha="center", va="center")
show(canvas, "The rating matrix drawn as the sum of two rank-one layers")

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
scores, rated = Q @ P[0], np.flatnonzero(R[0])
gains = 2 ** R[0, rated] - 1
nudged = [
    smoothed_dcg(scores + 1e-6 * e, rated, gains)
    - smoothed_dcg(scores - 1e-6 * e, rated, gains)
    for e in np.eye(len(films))
]
slope = smoothed_dcg_gradient(scores, rated, gains)
assert np.allclose(np.array(nudged) / 2e-6, slope, atol=1e-8 * gains.max())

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
def agrees(passes):
    model = rankcf.DONMF.published(factors=2, passes=passes).fit(toy)
    scores = model.user_factors_ @ model.item_factors_[:-1].T
    return np.allclose(do_nmf(R, P, Q, passes), scores, atol=1e-5 * abs(scores).max())


assert agrees(passes=1)
if not agrees(passes=10):
    show_text(
        "With these gains the steps magnify rounding, and the library drifts from this table."
    )
matrix_table(do_nmf(R, P, Q), users, films, 2)

# %% [markdown]
# The scores have stopped being ratings. The ascent spreads them out, toward each user's order.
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
smoothed_positions(-scores, np.arange(len(scores))).round(1)

# %% [markdown]
# **Eq. 6** has the denominator $1 + \log_2 \beta$, where $\beta$ is the sum of sigmoids. Putting
# Eq. 4 into Eq. 3 gives $\log_2(2 + \beta)$ instead. The printed form has a pole at $\beta = 1/2$,
# and is negative below it:

# %%
beta = np.array([0.25, 0.499, 0.501, 1])
with np.errstate(divide="ignore"):  # at the pole itself
    as_printed = 1 / (1 + np.log2(beta))
table(
    {
        "β": beta,
        "printed discount": as_printed,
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
# films with at least `min_ratings` ratings, or the 100 most rated if that is more.

# %%
ratings = read_dataset(dataset, reading)
counts = np.bincount(ratings.by_user.columns)
enough = min(min_ratings, np.sort(counts)[-100:].min())
common = ratings.select(counts[ratings.by_user.columns] >= enough)
history = rankcf.DONMF(passes=40, patience=40, seed=seed).fit(common).history

# %% tags=["remove-input"]
canvas, (left, right) = plots.figure(2, height=2.8)
left.plot(history["pass"], history["objective"], color=color)
left.set(xlabel="pass", ylabel="objective, on training ratings")
right.plot(history["pass"], history["validation"], color=color)
right.set(xlabel="pass", ylabel="precision@10, on validation")
peaks = history["objective"].arg_max(), history["validation"].arg_max()
if is_ours(ratings) and (min_ratings, seed) == (20, 0):
    assert peaks[0] > peaks[1]
show(canvas, "The objective and validation precision after each pass of the ascent")

from rankcf.experiments.comparison import Comparison

study = Comparison.recorded("top-n", "ml-100k")
assert study.beats("do-nmf", "nmf")
assert study.beats("ease", "do-nmf")
assert study.beats("ease", "do-nmf, ridge start")
show_text(f"""On MovieLens-100K with five folds, the defaults reach precision@10 of **{study.mean("do-nmf"):.3f}**, from their NMF start's {study.mean("nmf"):.3f}.
The paired gain is {study.difference("do-nmf", "nmf")}. So the ascent helps, with our settings and our flat gain. But EASE, which has no iterations at all, reaches {study.mean("ease"):.3f}.""")

# %% [markdown]
# ### What helped
#
# We tried to pass EASE. Each row changes one thing in the defaults (16 factors, $T = 0.3$, gain 1
# for every rated item, $\lambda = 0.1$, Adam with steps of 0.02), at a fixed 6 passes. These runs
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
    for label in ("temperature 1", "exponential gain", "64 factors", "50 passes")
)
assert all(
    variants.difference(label, "defaults").p > 0.05
    for label in ("no penalty", "plain steps of 0.1")
)
assert variants.beats("no ascent", "50 passes")
assert variants.beats("ridge start, no ascent", "ridge start")
papers_gain = variants.difference("exponential gain", "no ascent")
assert papers_gain.low < 0
show_text(f"""**With the paper's gain, the ascent adds nothing that we can measure**: {papers_gain} against no ascent.

A lower temperature, fewer factors and few passes help. So does a flat gain, since this protocol counts any held-out item as a hit. The penalty and the optimiser make
no measurable difference. The largest gain is not from DCG: it is a ridge penalty on the NMF start (`factors=32, ridge=40`), which 6 passes of ascent then
harm. With early stopping that variant scores {study.mean("do-nmf, ridge start"):.3f} on the test folds, still short of EASE. It is not the default, because the right
ridge depends on the size of the data.""")

# %% [markdown]
# ## Where it fails
#
# On the bundled ratings the objective keeps rising long after the lists stop improving, and on
# MovieLens-100K 50 passes are worse than none. The films that you *will* watch are among those
# that it pushes down. And a pass compares every rating with every item, so its cost is ratings
# times catalogue.
#
# ## Exercise
#
# Show that the smoothed positions of all $n$ items add up to $n(n+1)/2$ at any temperature, as true
# positions do.

# %% tags=["hide-cell"]
n = 20
scores = np.random.default_rng(0).normal(size=n)
assert all(
    np.isclose(smoothed_positions(scores, np.arange(n), T).sum(), n * (n + 1) / 2)
    for T in (0.01, 1, 100)
)
show_text(
    r"Each pair adds $\sigma(x) + \sigma(-x) = 1$. There are $n(n-1)/2$ pairs, and $n$ leading ones."
)
