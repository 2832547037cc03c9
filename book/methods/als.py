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
# # Implicit ALS: how sure is a zero?
#
# ```{index} ALS, confidence; in implicit feedback
# ```
#
# You bought a kettle and you did not buy a toaster. The first fact is good evidence of what you
# want. The second is weak evidence, since you may never have seen the toaster. [SVD](svd.ipynb)
# trusts the two equally. How can we count the zeros, but count them for less?
#
# The method of {cite:t}`hu2008`, as described in the wider literature, gives each cell of the
# matrix its own weight. It is a standard baseline for {term}`implicit feedback`, and it is usually
# named after its solver, alternating least squares.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, table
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
X = 1.0 * ~np.isnan(stars)  # who chose what

# %% [markdown]
# ## The objective
#
# The score is again $p_u \cdot q_i$. It should be near 1 for a chosen item and near 0 for any
# other. Each cell has a *confidence* $c_{ui} = 1 + \alpha\, x_{ui}$, so that a choice counts
# $1 + \alpha$ times as much as a gap. The library's setting `confidence` is
# $\alpha$:
#
# $$
# \begin{aligned}
# L = {} & \sum_{u, i} c_{ui}\,(x_{ui} - p_u \cdot q_i)^2 \\
# & + \lambda\,(\|P\|^2 + \|Q\|^2).
# \end{aligned}
# $$ (als-objective)
#
# Unlike the loss of [biased matrix factorisation](factorization.ipynb), {eq}`als-objective` sums
# over *every* pair of a user and an item.


# %%
def als_loss(X, P, Q, confidence=2, penalty=20):
    return np.sum((1 + confidence * X) * (X - P @ Q.T) ** 2) + penalty * (
        np.sum(P**2) + np.sum(Q**2)
    )


# %% [markdown]
# ## Step 1: one user, with the items fixed
#
# As before, fixing $Q$ leaves a ridge regression for each user, which is now weighted. Setting the
# gradient by $p_u$ to zero gives
#
# $$
# \Big( \sum_i c_{ui}\, q_i q_i^\top + \lambda I \Big)\, p_u = \sum_i c_{ui}\, x_{ui}\, q_i.
# $$ (als-normal)
#
# ## Step 2: share the work on the zeros
#
# The left side of {eq}`als-normal` sums over the whole catalogue for each user, which would be far
# too slow. But each confidence is 1 plus something that is 0 for all but the user's own items. The
# ones add up to $Q^\top Q$, which is the same for everybody and is computed once. With $Q_u$ for
# the rows of the items that $u$ chose,
#
# $$
# (Q^\top Q + \alpha\, Q_u^\top Q_u + \lambda I)\, p_u = (1 + \alpha) \sum_{i \text{ chosen}} q_i.
# $$ (als-solve)
#
# So {eq}`als-solve` accounts for every zero exactly, while its cost depends only on the user's own
# items.


# %%
def solve_side(X, fixed, confidence=2, penalty=20):
    shared, vectors = fixed.T @ fixed + penalty * np.eye(fixed.shape[1]), []
    for chosen in X > 0:
        own = fixed[chosen]
        vectors.append(
            np.linalg.solve(
                shared + confidence * own.T @ own, (1 + confidence) * own.sum(axis=0)
            )
        )
    return np.array(vectors)


# %% [markdown]
# ## The whole recommender
#
# We alternate between the two sides, from a random start.


# %%
def als(X, P, passes=10, **settings):
    for _ in range(passes):
        Q = solve_side(X.T, P, **settings)
        P = solve_side(X, Q, **settings)
    return P, Q


start = np.random.default_rng(seed).uniform(-1, 1, (len(X), 8))
for passes in (1, 2, 5, 10):
    print(f"after {passes:2} passes: {als_loss(X, *als(X, start, passes)):,.0f}")

P, Q = als(X, start)
unseen = np.flatnonzero(X[0] == 0)
show_top((Q @ P[0])[unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# We continue from the first pass of {ref}`ALS <api-als>`, and compare with its tenth.

# %%
first, tenth = (rankcf.ALS(factors=8, passes=n).fit(as_ratings(stars)) for n in (1, 10))
P, Q = als(X, first.user_factors_, passes=9)
assert np.allclose(scores_of(tenth, 0, unseen), (Q @ P[0])[unseen], atol=1e-6)

# %% [markdown]
# ## On real ratings

# %%
results(rankcf.compare(ratings, ["als", "svd"], protocol="top-n", splits=1, seed=seed))

# %% [markdown]
# This is a {term}`pointwise` method, since it asks each score to hit a target of 0 or 1 and never
# compares two items. [The next chapter](bpr.ipynb) builds its pairwise rival.
#
# ## Exercises
#
# **1. By hand.** A share $f$ of the users chose an item. If the model had to give them all one
# score $s$, with no penalty, which would minimise {eq}`als-objective`? Try $f = 0.1$ with
# $\alpha = 0$ and $\alpha = 9$.

# %% tags=["hide-cell"]
# It is the weighted mean of the ones and zeros. Confidence makes choices seem more common.
for alpha in (0, 9):
    print(f"{(1 + alpha) * 0.1 / ((1 + alpha) * 0.1 + 0.9):.2f}")

# %% [markdown]
# **2. Implement.** Solve {eq}`als-normal` for user 0 in the slow way, with the sum over every item,
# and check the shortcut against it.

# %% tags=["hide-cell"]
c = 1 + 2 * X[0]
slow = np.linalg.solve(Q.T @ (c[:, None] * Q) + 20 * np.eye(8), Q.T @ (c * X[0]))
assert np.allclose(slow, solve_side(X[:1], Q)[0])

# %% [markdown]
# **3. Experiment.** Vary the confidence and the penalty together. Can either be tuned without the
# other?

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(stars, seed=seed)


def precision_with(confidence, penalty):
    P, Q = als(1.0 * ~np.isnan(train), start, 5, confidence=confidence, penalty=penalty)
    return chapter("protocols").mean_precision(P @ Q.T, train, test)


table(
    [
        {"confidence": a} | {f"penalty {b}": precision_with(a, b) for b in (2, 20, 60)}
        for a in (0, 2, 20)
    ]
)
# More confidence makes the data's part of the loss larger, so the same penalty counts for less.
