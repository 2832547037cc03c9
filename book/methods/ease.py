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
# # EASE: predict each film from the others
#
# ```{index} EASE, Lagrange multiplier
# ```
#
# People who watch *The Godfather* also watch *Forrest Gump*, but only because nearly everybody
# watches *Forrest Gump*. People who watch *The Godfather* also watch its sequel, and that is a real
# link. Counting shared viewers cannot tell the two cases apart. What can?
#
# Regression can, because it asks what one film adds once all the others are known. EASE, which is
# due to {cite:t}`steck2019` as described in the wider literature, runs one regression for each
# film. It has one setting and no iterations, and it is hard to beat at finding items.

# %%

import numpy as np

import rankcf
from rankcf import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, table
from rankcf_book.examples import as_ratings, corner, scores_of, show_top
from rankcf_book.findings import interval

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
stars, titles = corner(ratings, n_users=600, n_items=100)
X = 1.0 * ~np.isnan(stars)  # who chose what

# %% [markdown]
# ## The objective
#
# Let $B_{ji}$ say how much choosing film $j$ counts toward film $i$. A user's score of film $i$ is
# the sum of those weights over their own films, so all the scores together are $XB$. We want the
# scores to reproduce $X$, with a {term}`penalty` on the weights.
#
# There is a useless way to succeed, which is to let each film predict itself. We rule that out by
# requiring a zero diagonal:
#
# $$
# \min_B\; \|X - XB\|^2 + \lambda \|B\|^2, \qquad B_{ii} = 0.
# $$ (ease-objective)
#
# ## Step 1: one film
#
# Each column of {eq}`ease-objective` is a separate {term}`ridge regression`, of one column of $X$
# on all the others. We solved such a problem in {eq}`ridge`.


# %%
def weights_for(X, item, penalty):
    others = np.delete(X, item, axis=1)
    gram = others.T @ others + penalty * np.eye(others.shape[1])
    return np.insert(np.linalg.solve(gram, others.T @ X[:, item]), item, 0)


item = next(
    (i for i, name in enumerate(titles) if name.startswith("Godfather, The")), 0
)
weights, shared = weights_for(X, item, 50), X.T @ X[:, item]
shared[item] = 0
print("What predicts", titles[item])
table(
    {
        name: [titles[i] for i in np.argsort(-values, kind="stable")[:4]]
        for name, values in (("by shared viewers", shared), ("by regression", weights))
    }
)

# %% [markdown]
# ## Step 2: all the films at once
#
# Solving a large system for each of thousands of films would be very slow. But the systems are
# almost the same, and one inverse serves them all.
#
# Without the constraint, the gradient of {eq}`ease-objective` would have to vanish everywhere. With
# it, the gradient need vanish only off the diagonal, since we are not free to move the diagonal. So
# half the gradient equals some diagonal matrix, which we write as $-\mathrm{diag}(\gamma)$. The
# unknown numbers $\gamma_i$ are called *Lagrange multipliers*:
#
# $$
# (X^\top X + \lambda I)\, B - X^\top X = -\mathrm{diag}(\gamma).
# $$ (ease-condition)
#
# Let $G = (X^\top X + \lambda I)^{-1}$. Multiply {eq}`ease-condition` by $G$, and use
# $G X^\top X = I - \lambda G$. That gives $B = I - G\, \mathrm{diag}(\gamma + \lambda)$. The
# diagonal of $B$ must be 0, which forces $\gamma_i + \lambda = 1 / G_{ii}$. Off the diagonal,
# therefore,
#
# $$
# B_{ji} = -\frac{G_{ji}}{G_{ii}}.
# $$ (ease)


# %%
def ease(X, penalty):
    G = np.linalg.inv(X.T @ X + penalty * np.eye(X.shape[1]))
    return np.eye(len(G)) - G / G.diagonal()


B = ease(X, 50)
assert np.allclose(B[:, item], weights)
print(f"{np.mean(B < 0):.0%} of the weights are negative.")

# %% [markdown]
# The formula {eq}`ease` agrees with the separate regression. Many of its weights are negative,
# which no count of shared viewers could be. They take back evidence that would otherwise be counted
# twice, much as the inverse in [a Gaussian process](gprank.ipynb) does.
#
# ## The whole recommender

# %%
unseen = np.flatnonzero(X[0] == 0)
show_top((X[0] @ B)[unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# {ref}`EASE <api-ease>` inverts in single precision, so we compare to four decimals.

# %%
model = rankcf.EASE(penalty=50).fit(as_ratings(stars))
assert np.allclose(scores_of(model, 0, unseen), (X[0] @ B)[unseen], atol=1e-4)

# %% [markdown]
# ## On real ratings
#
# These are the default settings of the methods so far, on five folds of MovieLens-100K.

# %% tags=["hide-input"]
study = Comparison.recorded("finding-items", "ml-100k")
labels = ["ease", "svd", "do-nmf", "nmf", "popularity"]
table(
    [
        {
            "method": label,
            "precision@10": study.mean(label),
            "against EASE": ""
            if label == "ease"
            else interval(study.difference(label, "ease")),
        }
        for label in labels
    ]
)
assert max(labels, key=study.mean) == "ease", "EASE has the highest precision of these."

# %% [markdown]
# ## Where it fails
#
# The matrix $B$ has a row and a column for every item. Its memory grows with the square of the
# catalogue, and the time to invert it grows with the cube. The library refuses a catalogue whose
# matrix [would not fit](../manual/limits.md). EASE also ignores the stars, so it counts a film that
# you hated as a reason to recommend its sequel.
#
# ## Exercises
#
# **1. By hand.** There are two films. Each has 10 viewers, and 6 of those are shared. Work out $B$
# for $\lambda = 2$.

# %% tags=["hide-cell"]
# With one other film, the regression is shared / (viewers + lambda) = 6 / 12.
print(ease(np.array([[1.0, 1]] * 6 + [[1, 0]] * 4 + [[0, 1]] * 4), 2).round(3) + 0)

# %% [markdown]
# **2. Implement.** Drop the constraint, and use a small penalty. What does $B$ become? Which
# failure of an earlier chapter does this repeat?

# %% tags=["hide-cell"]
free = np.linalg.solve(X.T @ X + 0.01 * np.eye(len(B)), X.T @ X)
# It is nearly the identity, which returns the training matrix, as SVD does at full rank.
print(f"the mean of its diagonal: {free.diagonal().mean():.2f}")

# %% [markdown]
# **3. Experiment.** Vary the penalty, and follow the precision on held-out items. What does $B$
# come to resemble as the penalty grows very large?

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(stars, seed=seed)
known, off = 1.0 * ~np.isnan(train), ~np.eye(len(B), dtype=bool)
for penalty in (1, 30, 300, 100_000):
    tried = ease(known, penalty)
    found = chapter("protocols").mean_precision(known @ tried, train, test)
    likeness = np.corrcoef(tried[off], (known.T @ known)[off])[0, 1]
    print(
        f"penalty {penalty}: precision {found:.3f}, correlation with shared viewers {likeness:.2f}"
    )
