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
# # CoFiRank: factors with a margin
#
# ```{index} CoFiRank, hinge loss, Adam, assignment problem
# ```
#
# You gave *Vertigo* 5 stars, *Jaws* 4 and *Grease* 1. One model scores them 15, 14 and 11, and
# another scores them 4.4, 4.6 and 1. Which model should training correct?

# %%
from itertools import permutations

import numpy as np
from scipy.optimize import linear_sum_assignment

import rankcf
from rankcf import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, show_text, table
from rankcf_book.examples import as_ratings, corner, scores_of, show_top
from rankcf_book.findings import interval, printed

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
stars = np.array([5.0, 4, 1])
shifted, swapped = np.array([15.0, 14, 11]), np.array([4.4, 4.6, 1])
print(
    "squared errors:", *(f"{np.sum((s - stars) ** 2):.2f}" for s in (shifted, swapped))
)

# %% [markdown]
# Squared error would spend all its effort on the first model, whose list is perfect. CoFiRank
# {cite:p}`weimer2007`, which the thesis names without running, keeps the scores
# $s_{ui} = p_u \cdot q_i$ of [matrix factorisation](factorization.ipynb) and replaces the loss by
# one that cares about order.
#
# We would like to count the pairs that are in the wrong order, or to use NDCG itself. But those
# change only when two scores cross, so their slope is 0 almost everywhere, and gradient descent
# would not move. CoFiRank's answer is to minimise a *surrogate*, which is a loss that has a slope
# and is never smaller than the thing that we care about. It offers two.
#
# ## Step 1: the ordinal loss
#
# For each pair that a user rated differently, we ask that the better film be ahead by a *margin*
# of 1. A pair that falls short pays the shortfall, and the loss is the mean over the user's pairs:
#
# $$
# \ell = \operatorname*{mean}_{r_i > r_j}\; \max(0,\; 1 - (s_i - s_j)).
# $$ (ordinal-loss)
#
# This shape is called the *hinge*. A pair in the wrong order pays at least 1, so {eq}`ordinal-loss`
# is never below the share of wrong pairs. Each pair that falls short has a slope of $-1$ by its
# better film's score and $+1$ by the other's, and we
# divide by the number of pairs. Each of our losses returns its value and its slopes.


# %%
def ordinal_loss(scores, stars):
    better = stars[:, None] > stars
    short = better * np.maximum(0, 1 - (scores[:, None] - scores))
    n_pairs, pays = max(better.sum(), 1), short > 0
    return short.sum() / n_pairs, (pays.sum(axis=0) - pays.sum(axis=1)) / n_pairs


for scores in (shifted, swapped):
    loss, slopes = ordinal_loss(scores, stars)
    print(f"loss {loss:.2f}, slopes {slopes.round(2)}")

# %% [markdown]
# The first model is now left in peace, and the second is told to raise *Vertigo* and to lower
# *Jaws*.
#
# ## Step 2: the NDCG loss
#
# The ordinal loss treats a mistake at the bottom of the list like one at the top. The second
# surrogate does not. Fix some decreasing weights for the places, $c_k = k^{-1/4}$ for place $k$.
# For an order
# $\pi$, write $c \cdot s_\pi$ for the sum of each place's weight times the score of the film in
# that place. This sum is largest when the films are sorted by score, so it says how *tempting* the
# order is to the model.
#
# Let $\pi^*$ be the true order, in which equal ratings follow the scores. We want it to be more
# tempting than every other order, by a margin equal to the NDCG that the other order would lose.
# The loss is the worst shortfall:
#
# $$
# \ell = \max_\pi \big[\, 1 - \mathrm{NDCG}(\pi) + c \cdot s_\pi - c \cdot s_{\pi^*} \big].
# $$ (ndcg-bound)
#
# The maximum includes the model's own order, which is at least as tempting as the true one. So
# {eq}`ndcg-bound` is never below the NDCG that the model really loses.
#
# We need not try every order. Both the NDCG and the temptation are sums with one term for each film
# and its place. Finding the best way to put $n$ films in $n$ places is an *assignment problem*,
# which SciPy solves quickly. The slope by a film's score is then its weight in the worst order less
# its weight in the true one.


# %%
def ndcg_loss(scores, stars):
    places = np.arange(1, len(stars) + 1)
    c, discount, gain = (
        places**-0.25,
        (places <= 10) / np.log2(1 + places),
        2**stars - 1,
    )
    true_place = np.lexsort((-scores, -stars)).argsort()
    earned = np.outer(gain, discount) / (gain @ discount[true_place])  # film by place
    films, worst_place = linear_sum_assignment(
        np.outer(scores, c) - earned, maximize=True
    )
    slopes = c[worst_place] - c[true_place]
    return 1 - earned[films, worst_place].sum() + slopes @ scores, slopes


for scores in (shifted, swapped):
    loss, slopes = ndcg_loss(scores, stars)
    print(f"loss {loss:.2f}, slopes {slopes.round(2)}")

# %% tags=["hide-input"]
canvas, panels = plots.figure(3, height=2.5, sharex=True)
slide = np.linspace(0, 8, 200)
losses = {
    "squared error": lambda s, r: [np.sum((s - r) ** 2)],
    "ordinal loss": ordinal_loss,
    "NDCG loss": ndcg_loss,
}
for axes, (name, loss) in zip(panels, losses.items(), strict=True):
    axes.plot(
        slide,
        [loss(np.append(s, stars[1:]), stars)[0] for s in slide],
        color=plots.PURPLE,
    )
    axes.axvline(stars[1], color=plots.GREY, linestyle=":")
    axes.set_title(name)
panels[0].set_ylabel("loss")
canvas.supxlabel("Vertigo's score (dotted: level with Jaws)", fontsize=10)
show(
    canvas,
    "Three losses as the best film's score moves and the other two stay at their ratings",
    "three-losses",
)

# %% [markdown]
# In {numref}`three-losses`, squared error punishes a score for being too high, while the ranking
# losses only fall as the best film rises.
#
# ## Step 3: from scores to factors
#
# The objective is the sum of the users' losses, plus a penalty of
# $\frac{\lambda}{2}(\|P\|^2 + \|Q\|^2)$, where $\|P\|^2$ is the sum of the squares of $P$'s
# entries. Collect the slopes by the scores in a matrix $D$, with 0
# where there is no rating. Since $s_{ui} = p_u \cdot q_i$, the chain rule says that each slope
# pushes $p_u$ along $q_i$ and pushes $q_i$ along $p_u$:
#
# $$
# \nabla_P = DQ + \lambda P, \qquad \nabla_Q = D^\top P + \lambda Q.
# $$ (factor-gradients)
#
# Equation {eq}`factor-gradients` holds for any loss on dot products, and the chapters on
# ListRank-MF and DO-NMF use it again.


# %%
def gradients(R, P, Q, loss, penalty):
    D = np.zeros(R.shape)
    for u, stars in enumerate(R):
        rated = ~np.isnan(stars)
        D[u, rated] = loss(Q[rated] @ P[u], stars[rated])[1]
    return D @ Q + penalty * P, D.T @ P + penalty * Q


# %% [markdown]
# ## Step 4: Adam
#
# A popular film collects slopes from hundreds of users and a rare film from one, so no single step
# size suits both. The paper has a solver of its own. We use {term}`Adam` instead, which is due to
# {cite:t}`kingma2015`, as described in the wider literature. For each number it keeps a running
# mean $m$ of the gradient $g$ and a running mean $v$ of its square. At step $t$,
#
# $$
# \begin{aligned}
# m &\leftarrow 0.9\, m + 0.1\, g, \\
# v &\leftarrow 0.999\, v + 0.001\, g^2, \\
# \text{move} &= \eta\, \frac{m / (1 - 0.9^t)}{\sqrt{v / (1 - 0.999^t)} + 10^{-8}}.
# \end{aligned}
# $$ (adam)
#
# The divisions by $1 - 0.9^t$ and $1 - 0.999^t$ make up for the means' start at 0. The effect of
# {eq}`adam` is that a number whose gradient keeps its sign moves by about $\eta$, whatever that
# gradient's size. One whose gradient keeps changing sign moves less.


# %%
def adam(step):
    """A function that turns each gradient in turn into a move."""
    mean, square, t = 0, 0, 0

    def move(gradient):
        nonlocal mean, square, t
        mean, square, t = (
            0.9 * mean + 0.1 * gradient,
            0.999 * square + 0.001 * gradient**2,
            t + 1,
        )
        return step * mean / (1 - 0.9**t) / (np.sqrt(square / (1 - 0.999**t)) + 1e-8)

    return move


# %% [markdown]
# ## The whole recommender
#
# We start from small random vectors, and let the steps shrink evenly to 0 so that the vectors
# settle.


# %%
def train_factors(R, P, Q, loss, penalty, passes=60, step=0.1):
    move_P, move_Q = adam(step), adam(step)
    for turn in range(passes):
        by_P, by_Q = gradients(R, P, Q, loss, penalty)
        pace = 1 - turn / passes
        P, Q = P - pace * move_P(by_P), Q - pace * move_Q(by_Q)
    return P @ Q.T


R, titles = corner(ratings, n_users=100, n_items=40)
unseen = np.flatnonzero(np.isnan(R[0]))
rng = np.random.default_rng(seed)
P, Q = (rng.uniform(-0.1, 0.1, (n, 5)) for n in R.shape)
show_top(train_factors(R, P, Q, ordinal_loss, penalty=0.3)[0, unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# We give our loop the random start of {ref}`CoFiRank <api-cofirank>`. The losses have corners, at
# which rounding can choose the next step, so we compare after only five passes. The library cuts a
# list of more than `list_size` films into random parts, which does not happen in this corner.

# %%
from rankcf.methods.factorization.factors import random_factors

for name, loss in (("ordinal", ordinal_loss), ("ndcg", ndcg_loss)):
    model = rankcf.CoFiRank.published(loss=name, factors=5, penalty=0.3, passes=5).fit(
        as_ratings(R)
    )
    keys = model.train_.user_keys, model.train_.item_keys[:-1]
    start = [0.1 * random_factors(one, 5, model.seed) for one in keys]
    assert np.allclose(
        scores_of(model, 0, unseen),
        train_factors(R, *start, loss, 0.3, passes=5)[0, unseen],
        atol=1e-6,
    )

# %% [markdown]
# ## On real ratings
#
# The paper uses another protocol, *given $N$*, which trains on $N$ ratings of each user and orders
# all the rest. Here are its NDCG@10 figures for MovieLens-100K, beside ours over five splits. Read
# the comparison loosely, because the solver, the penalties and the splits are our own.

# %% tags=["hide-input"]
rows = []
for label, figures in printed()["given_n"]["ml-100k"].items():
    for given, theirs in figures.items():
        size = "n" if given == "10" else given  # the study given-n has N = 10
        study = Comparison.recorded(f"given-{size}", "ml-100k")
        rows.append(
            {
                "method": label,
                "N": int(given),
                "printed": theirs,
                "ours": study.mean(label),
                "item mean": study.mean("item-mean"),
                "our lead over it": interval(study.difference(label, "item-mean")),
            }
        )
table(rows)
below = sum(row["printed"] < row["item mean"] for row in rows)
show_text(
    f"Item mean, on our splits, is above {below} of the {len(rows)} printed figures."
)
assert all(row["ours"] < row["item mean"] for row in rows if row["N"] == 10), (
    "With 10 ratings given, both methods are below item mean."
)

# %% [markdown]
# With few ratings a user, CoFiRank is well below item mean. As published it has no item bias, so it
# must learn from scratch what everybody agrees on. Our defaults add that bias, use the ordinal
# loss, and weigh each user by their number of ratings.

# %%
results(rankcf.compare(ratings, ["cofirank", "biased-mf"], seed=seed))

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Work out the ordinal loss when all three scores are 0. What is the least that the
# scores must be spread for the loss to vanish?

# %% tags=["hide-cell"]
# Each of the three pairs falls short by 1. The scores 2, 1, 0 just meet every margin.
print(
    ordinal_loss(np.zeros(3), stars)[0], ordinal_loss(np.array([2.0, 1, 0]), stars)[0]
)

# %% [markdown]
# **2. Implement.** Compute {eq}`ndcg-bound` by trying every order, and check the assignment against
# it on random scores.

# %% tags=["hide-cell"]
ndcg = chapter("metrics").ndcg
orders, c = np.array(list(permutations(range(3)))), np.arange(1, 4) ** -0.25
for scores in rng.normal(size=(50, 3)):
    true = np.lexsort((-scores, -stars))
    worst = max(
        1 - ndcg(stars[one]) + c @ (scores[one] - scores[true]) for one in orders
    )
    assert np.isclose(ndcg_loss(scores, stars)[0], worst)

# %% [markdown]
# **3. Experiment.** Write squared error as a third loss for `train_factors`, on ratings less their
# user's mean. Compare the three on held-out ratings of the corner, with a few penalties each. Does
# the loss or the penalty matter more?


# %% tags=["hide-cell", "nbval-ignore-output"]
def squared_loss(scores, stars):
    errors = scores - (stars - stars.mean())
    return np.mean(errors**2), 2 * errors / len(stars)


train, test = chapter("protocols").holdout(R, 3, seed)
for loss in (squared_loss, ordinal_loss, ndcg_loss):
    found = [
        chapter("metrics").mean_ndcg(
            train_factors(train, P, Q, loss, penalty, 20), test
        )
        for penalty in (0.03, 0.3, 1)
    ]
    print(loss.__name__, np.round(found, 2))
# On the bundled ratings all nine are close, so a corner this small cannot tell.
