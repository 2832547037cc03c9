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
# # Graph filters: two steps from your items
#
# ```{index} graph filter, GF-CF
# ```
#
# [EASE](ease.ipynb) needs a dense matrix of items by items, which for 100,000 items would take 40
# GB. Can we get something like it from the sparse data alone, with no training?
#
# Picture the data as a *graph*, with a dot for each user, a dot for each item, and a line for each
# choice. Two steps lead from your items to the people who chose them, and on to those people's
# other items. A *graph filter* scores items by such paths. The one that we build is GF-CF, which is
# due to {cite:t}`shen2021`, as described in the wider literature.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show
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
stars, titles = corner(ratings, n_users=300, n_items=36)
X = 1.0 * ~np.isnan(stars)  # who chose what
unseen = np.flatnonzero(X[0] == 0)

# %% [markdown]
# ## Step 1: count the paths
#
# Let $x$ be your row of $X$. Then $xX^\top$ counts the paths to each user, and $xX^\top X$ counts
# the paths on to each item. We never need the large matrix $X^\top X$, because we can multiply from
# the left, one sparse product at a time.

# %%
paths = X[0] @ X.T @ X
print(
    f"correlation with popularity: {np.corrcoef(paths[unseen], X.sum(axis=0)[unseen])[0, 1]:.2f}"
)

# %% [markdown]
# ## Step 2: turn down the hubs
#
# Raw counts mostly measure popularity, since most paths run through busy users and end at popular
# items. So we weaken each line by the number of lines at both of its ends. With $n_u$ and $n_i$ for
# those numbers,
#
# $$
# N_{ui} = \frac{x_{ui}}{\sqrt{n_u\, n_i}}.
# $$ (normalised-graph)
#
# The paths through {eq}`normalised-graph` give the score $xN^\top N$. We call the trip from items
# to users and back one *hop*.


# %%
def normalised(X):
    return X / np.sqrt(np.outer(X.sum(axis=1), np.maximum(X.sum(axis=0), 1)))


N = normalised(X)
show_top((X[0] @ N.T @ N)[unseen], unseen, titles)

# %% [markdown]
# ## Step 3: why it is called a filter
#
# Take [the SVD](svd.ipynb) of $N$, with patterns $V$ and singular values $S$. Then one hop is
#
# $$
# x N^\top N = x\, V S^2\, V^\top.
# $$ (hop-filter)
#
# So {eq}`hop-filter` splits your row into patterns, multiplies each by its squared singular value,
# and adds them up again. The strong patterns, which many users share, pass through, and the weak
# ones, which are mostly noise, are damped. More hops raise the singular values to a higher power. A
# truncated SVD is the extreme case, which passes the first few patterns whole and blocks the rest.

# %%
_, S, Vh = np.linalg.svd(N, full_matrices=False)
assert np.allclose(X[0] @ Vh.T * S**2 @ Vh, X[0] @ N.T @ N)

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.8)
numbers = np.arange(1, len(S) + 1)
axes.plot(numbers, S**2, "o-", markersize=3, color=plots.BLUE, label="one hop")
axes.plot(numbers, S**4, "s--", markersize=3, color=plots.ORANGE, label="two hops")
axes.step(
    numbers,
    numbers <= 4,
    ":",
    where="mid",
    color=plots.DARK,
    label="the first four patterns",
)
axes.set(xlabel="pattern, strongest first", ylabel="share that passes")
axes.legend(frameon=False)
show(canvas, "Three filters on the same patterns", "filters")

# %% [markdown]
# ## The whole recommender
#
# In {numref}`filters`, a hop damps even the second and third patterns heavily, although they carry
# real taste. GF-CF therefore adds a share of the sharp filter to one hop. With $V$ now holding only
# the leading patterns, and $D$ the diagonal matrix of the items' counts,
#
# $$
# \text{scores} = x \left( N^\top N + 0.3\, D^{-1/2}\, V V^\top D^{1/2} \right).
# $$ (gf-cf)
#
# The first $D$ in {eq}`gf-cf` lets your rare items say more about you than your popular ones, and
# the second restores popularity to the result.


# %%
def graph_filter(X, user, factors, low_pass=0.3):
    N, root = normalised(X), np.sqrt(np.maximum(X.sum(axis=0), 1))
    V = np.linalg.svd(N, full_matrices=False).Vh[:factors].T
    return X[user] @ N.T @ N + low_pass * (X[user] / root) @ V @ V.T * root


show_top(graph_filter(X, 0, 4)[unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# {ref}`GraphFilter <api-graph-filter>` keeps 256 patterns by default. It finds them by a randomised
# method, which is exact on a corner this small.

# %%
model = rankcf.GraphFilter(factors=4).fit(as_ratings(stars))
assert np.allclose(
    scores_of(model, 0, unseen), graph_filter(X, 0, 4)[unseen], atol=1e-3
)

# %% [markdown]
# ## On real ratings

# %%
results(
    rankcf.compare(
        ratings,
        ["graph-filter"],
        protocol="top-n",
        settings={"factors": [16, 256]},
        splits=1,
        seed=seed,
    )
)

# %% [markdown]
# The number of patterns matters, and the right number depends on the size of the data. The default
# is the one in its authors' code. No fixed mixture of filters suits every data set,
# which is why [the next chapter](blend.ipynb) learns the mixture.
#
# ## Exercises
#
# **1. By hand.** Show that the vector with the entries $\sqrt{n_i}$ is unchanged by a hop. What
# does the first pattern therefore stand for?

# %% tags=["hide-cell"]
# N turns it into the vector of sqrt(n_u), and N' turns that back. The first pattern is popularity.
root = np.sqrt(X.sum(axis=0))
assert np.allclose(root @ N.T @ N, root)

# %% [markdown]
# **2. Implement.** Compute one hop with SciPy's sparse matrices, without forming any matrix of
# items by items.

# %% tags=["hide-cell"]
from scipy.sparse import csr_array

sparse = csr_array(N)
assert np.allclose(sparse.T @ (sparse @ X[0]), X[0] @ N.T @ N)

# %% [markdown]
# **3. Experiment.** Take more and more hops. What happens to the precision, and what do the lists
# come to resemble?

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(corner(ratings, 300, 100)[0], seed=seed)
known = 1.0 * ~np.isnan(train)
hop = normalised(known).T @ normalised(known)
for hops in (1, 2, 8):
    scores = known @ np.linalg.matrix_power(hop, hops)
    likeness = np.corrcoef(scores[0], np.sqrt(known.sum(axis=0)))[0, 1]
    print(
        f"{hops}: precision {chapter('protocols').mean_precision(scores, train, test):.3f}, correlation with the first pattern {likeness:.2f}"
    )
