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
# # NMF: groups of films that add up
#
# ```{index} non-negative matrix factorisation, multiplicative updates
# ```
#
# [SVD](svd.ipynb) describes you as, say, three parts of popularity minus two parts of a pattern
# with positive and negative entries. That predicts well, but what does it mean to watch a negative
# amount of a film? Could we describe you instead as a sum of recognisable groups, such as some
# science fiction and a little comedy?
#
# *Non-negative matrix factorisation*, or {term}`NMF`, does so by forbidding negative numbers. It is
# a baseline of {cite:t}`ifada2019`, and the starting point of their own method.

# %%

import numpy as np

import rankcf
from rankcf import Entry
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, show, table
from rankcf_book.examples import as_ratings, corner, scores_of, show_top

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
stars, titles = corner(ratings, n_users=300, n_items=100)
R = np.nan_to_num(stars)

# %% [markdown]
# ## The objective
#
# As in SVD, the gaps count as 0. We look for a matrix $P$ of users by $F$ groups and a matrix $Q$
# of films by groups:
#
# $$
# \min_{P \ge 0,\; Q \ge 0}\; \tfrac12 \| R - P Q^\top \|^2.
# $$ (nmf-objective)
#
# A column of $Q$ says how much each film belongs to one group, and a row of $P$ says how much of
# each group one user watches. Nothing can cancel, so a group is useful only if its films really are
# watched together.


# %%
def nmf_loss(R, P, Q):
    return np.sum((R - P @ Q.T) ** 2) / 2


# %% [markdown]
# ## Step 1: split the gradient
#
# The slope of {eq}`nmf-objective` by the scores is $PQ^\top - R$. By the chain rule
# {eq}`factor-gradients`, the gradient by $P$ is a difference of two matrices, neither of which has
# a negative entry:
#
# $$
# \nabla_P = P Q^\top Q - R Q.
# $$ (nmf-gradient)
#
# An ordinary step against {eq}`nmf-gradient` could take an entry below 0.
#
# ## Step 2: multiply instead of subtracting
#
# The updates of {cite:t}`lee2001`, as described in the DO-NMF paper, avoid that by giving each
# entry its own step size, which is $P / (PQ^\top Q)$. Here and below, fractions and $\odot$ work
# entry by entry. With that size, the first term of the step cancels $P$ itself, and what remains is
# a product:
#
# $$
# \begin{aligned}
# P &\leftarrow P \odot \frac{R Q}{P Q^\top Q}, \\
# Q &\leftarrow Q \odot \frac{R^\top P}{Q P^\top P}.
# \end{aligned}
# $$ (nmf-updates)
#
# An entry grows where the data asks for more than the model gives, and shrinks where it asks for
# less. Every number in {eq}`nmf-updates` is non-negative, so the signs take care of themselves. The
# second update uses the new $P$.


# %%
def improve(R, P, Q, rounds):
    for _ in range(rounds):
        P = P * (R @ Q) / np.maximum(P @ (Q.T @ Q), 1e-100)
        Q = Q * (R.T @ P) / np.maximum(Q @ (P.T @ P), 1e-100)
    return P, Q


# %% [markdown]
# ## The whole recommender
#
# We start from random positive numbers of about the right size, first for the users and then for
# the films.


# %%
def nmf(R, factors, rounds=200, seed=0):
    rng, size = np.random.default_rng(seed), np.sqrt(R.mean() / factors)
    P, Q = (size * np.abs(rng.standard_normal((n, factors))) for n in R.shape)
    return improve(R, P, Q, rounds)


for rounds in (0, 1, 10, 200):
    print(f"after {rounds:3} rounds: {nmf_loss(R, *nmf(R, 5, rounds, seed)):,.0f}")

P, Q = nmf(R, 5, seed=seed)
unseen = np.flatnonzero(R[0] == 0)
show_top((Q @ P[0])[unseen], unseen, titles)

# %% [markdown]
# ## The groups
#
# Here are the films that belong most to each column of $Q$.

# %%
table(
    [
        {
            "group": f + 1,
            "its leading films": "; ".join(titles[i] for i in np.argsort(-column)[:4]),
        }
        for f, column in enumerate(Q.T)
    ]
)

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.6)
mixtures = (P * Q.sum(axis=0))[:25]
mixtures = mixtures / mixtures.sum(axis=1, keepdims=True)
colors = (plots.BLUE, plots.ORANGE, plots.GREEN, plots.PURPLE, plots.SKY)
for f, color in enumerate(colors):
    axes.bar(
        range(len(mixtures)),
        mixtures[:, f],
        bottom=mixtures[:, :f].sum(axis=1),
        color=color,
        label=f"group {f + 1}",
    )
axes.set(xlabel="user", ylabel="share of their scores")
plots.legend(canvas)
show(canvas, "Some users as mixtures of the five groups", "mixtures")

# %% [markdown]
# In the bundled ratings, the groups follow both kind and period, probably because people tend to
# rate the
# films that were current when they joined. Unlike [a cluster](cluster.ipynb), a group does not own
# its users. Most of those in {numref}`mixtures` draw on several.
#
# ## The same in the library
#
# We take the factors of {ref}`NMF <api-nmf>` after one round, make 49 more ourselves, and compare
# with its fiftieth. Its last row of item factors is for unknown items, and is 0.

# %%
first, last = (
    rankcf.NMF.published(factors=5, iterations=n).fit(as_ratings(stars))
    for n in (1, 50)
)
ours = improve(R, first.user_factors_, first.item_factors_[:-1], 49)
assert np.allclose(
    scores_of(last, 0, unseen), (ours[1] @ ours[0][0])[unseen], atol=1e-6
)

# %% [markdown]
# ## On real ratings
#
# The paper uses 64 groups. Our defaults use 16, and a solver that needs fewer rounds: it starts
# from the SVD, and sets one column at a time to its best non-negative value.

# %%
entries = [
    Entry("nmf", published=True, label="published"),
    Entry("nmf", label="defaults"),
    "svd",
]
results(rankcf.compare(ratings, entries, protocol="top-n", splits=1, seed=seed))

# %% [markdown]
# NMF gives groups that we can read, but it does not promise better lists than SVD. Like SVD, it
# overfits if it has too many factors. Both also spend their effort on the size of every entry,
# although only the order at the top matters. [DO-NMF](donmf.ipynb) sets out to repair that.
#
# ## Exercises
#
# **1. By hand.** An entry of $P$ is exactly 0. What can {eq}`nmf-updates` do to it? What does that
# mean for the start?

# %% tags=["hide-cell"]
# Zero times anything is zero, so it stays there for good. The start must be positive.
stuck = P.copy()
stuck[0, 0] = 0
print(improve(R, stuck, Q, 20)[0][0, 0])

# %% [markdown]
# **2. Implement.** Add the penalty $\frac{\lambda}{2}(\|P\|^2 + \|Q\|^2)$. Which part of the
# gradient does it join, and so where does it go in the updates? Check your answer against the
# library's setting `ridge`.

# %% tags=["hide-cell"]
# It adds lambda P to the positive part of the gradient, which is the denominator.
first, last = (
    rankcf.NMF.published(factors=5, ridge=10, iterations=n).fit(as_ratings(stars))
    for n in (1, 2)
)
A, B = first.user_factors_, first.item_factors_[:-1]
A = A * (R @ B) / (A @ (B.T @ B) + 10 * A)
B = B * (R.T @ A) / (B @ (A.T @ A) + 10 * B)
assert np.allclose(B, last.item_factors_[:-1], atol=1e-6)

# %% [markdown]
# **3. Experiment.** Run NMF from other random starts. For each of our groups, how similar is the
# closest group of the new run? Would you trust a story about any one group?

# %% tags=["hide-cell"]
for other in (1, 2, 3):
    again = nmf(R, 5, seed=seed + other)[1]
    print(np.corrcoef(Q.T, again.T)[:5, 5:].max(axis=1).round(2))
# The objective has many local minima. Trust a group only if it returns from every start.
