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
# # SVD: the strongest patterns
#
# ```{index} singular value decomposition, rank; of a matrix
# ```
#
# Somebody has rated *Toy Story*, *Aladdin* and *The Lion King*. Out of thousands of films, which
# will they watch next? You could answer without knowing their stars at all. From here on we turn to
# the second job, which is to *find* items, and for that job the best evidence is who chose what.
#
# That changes how we treat the gaps. So far we have skipped them, because an unrated film says
# nothing about how much you would like it. But it does say that you have not chosen it. So the
# methods of this part fill the gaps with 0 and model the whole matrix. The simplest is the
# truncated *singular value decomposition*, or {term}`SVD`, which is one of the baselines of
# {cite:t}`ifada2019`.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, table
from rankcf_book.examples import as_ratings, corner, scores_of, show_top
from rankcf_book.findings import is_ours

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
# We look for $F$ *patterns*, each a unit vector with one entry for each film, and all at right
# angles to each other. They are the columns of a matrix $V$. A user's row $r$ has the coordinates
# $rV$ along the patterns, and $rVV^\top$ is the closest that a mixture of the patterns can come to
# the row. We want the patterns that lose the least:
#
# $$
# \min_V \| R - R V V^\top \|^2.
# $$ (svd-objective)
#
# The squared norm of a matrix is the sum of its squared entries. The approximation has *rank* $F$,
# which means that all its rows are mixtures of only $F$ vectors.
#
# ## Step 1: one pattern
#
# By Pythagoras, what a pattern $v$ loses and what it keeps add up to $\|R\|^2$. So minimising
# {eq}`svd-objective` for one pattern means maximising $\|Rv\|^2 = v^\top R^\top R\, v$. Among unit
# vectors, that is largest for the leading eigenvector of $R^\top R$.
#
# We can find it by multiplying any start by $R^\top R$ again and again, since each multiplication
# stretches the leading direction most. This has a plain reading. The product $Rv$ asks how well
# each user fits the pattern, and $R^\top$ then rebuilds the pattern from the users who fit it.


# %%
def leading_pattern(R, rounds=300):
    v = np.random.default_rng(0).random(R.shape[1])
    for _ in range(rounds):
        v = R.T @ (R @ v)
        v /= np.linalg.norm(v)
    return v


v = leading_pattern(R)
print(f"correlation with popularity: {np.corrcoef(v, (R > 0).sum(axis=0))[0, 1]:.2f}")

# %% [markdown]
# The first pattern is little more than popularity.
#
# ## Step 2: the next patterns
#
# We subtract what the first pattern explains, and find the leading pattern of what is left.
# Repeating this gives the patterns in order of strength. NumPy's `svd` finds them all at once. It
# writes $R = U S V^\top$, where the diagonal of $S$ holds the strengths $\|Rv\|$, which are called
# *singular values*. Each column of $U$ is $Rv / \|Rv\|$, which says how much
# of that pattern each user has. A pattern's sign is arbitrary, so we compare by the absolute dot
# product.

# %%
second = leading_pattern(R - np.outer(R @ v, v))
_, strengths, patterns = np.linalg.svd(R, full_matrices=False)
print("agreement with NumPy:", np.abs([v @ patterns[0], second @ patterns[1]]).round(3))

ends = np.argsort(second)
table(
    {
        "one end of the second pattern": [titles[i] for i in ends[:4]],
        "the other end": [titles[i] for i in ends[::-1][:4]],
    }
)

# %% [markdown]
# ## The whole recommender
#
# The scores are the approximation itself:
#
# $$
# \hat R = R V V^\top.
# $$ (svd-scores)
#
# If you rated most of the films of a pattern, {eq}`svd-scores` gives you that whole pattern,
# including the films that you have not rated. Those are the recommendations.


# %%
def svd_scores(R, factors):
    V = np.linalg.svd(R, full_matrices=False).Vh[:factors].T
    return R @ V @ V.T


unseen = np.flatnonzero(R[0] == 0)
show_top(svd_scores(R, 4)[0, unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# The published form of {ref}`SVD <api-svd>` decomposes the ratings, as we did. The default keeps 16
# patterns of the matrix that has 1 for every rating, since the job is to find what people choose.

# %%
model = rankcf.SVD.published(factors=4).fit(as_ratings(stars))
assert np.allclose(scores_of(model, 0, unseen), svd_scores(R, 4)[0, unseen], atol=1e-4)

# %% [markdown]
# ## Where it fails
#
# It is tempting to think that more patterns must be better, since they lower {eq}`svd-objective`.

# %% tags=["hide-input"]
canvas, panels = plots.figure(3, height=2.5, sharey=True)
seen = np.flatnonzero(R[0])
for axes, rank in zip(panels, (2, min(R.shape) // 4, min(R.shape)), strict=True):
    rebuilt = svd_scores(R, rank)[0]
    axes.plot(seen, rebuilt[seen], "x", color=plots.GREY, label="rated")
    axes.plot(unseen, rebuilt[unseen], ".", color=plots.GREEN, label="not rated")
    axes.set(title=f"rank {rank}", xlabel="film")
assert np.allclose(rebuilt[unseen], 0, atol=1e-6)
panels[0].set_ylabel("score")
canvas.legend(
    *axes.get_legend_handles_labels(), loc="outside right center", frameon=False
)
show(
    canvas,
    "One user's row, rebuilt from more and more patterns. At full rank, every unrated film scores 0",
    "svd-ranks",
)

# %% [markdown]
# {numref}`svd-ranks` shows why they are not. The recommendations come from the *errors* of the
# approximation. At full rank there are none, and the method returns the training matrix. The DO-NMF
# paper sets SVD to full rank, which matters in [the audit](../findings/audit.ipynb).
#
# ## On real ratings
#
# With a low rank, SVD is good at its own job and poor at the other.

# %%
finding, ordering = (
    rankcf.compare(ratings, ["svd"], protocol=name, splits=2, seed=seed)
    for name in ("top-n", "holdout")
)
results(finding)
results(ordering)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert finding.beats("svd", "popularity") and ordering.beats("item-mean", "svd")

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Three users all rate the first two of three films with 1, and a fourth rates only
# the first. With one pattern, which unrated film scores higher for the fourth user? Why can the
# third film never score above 0?

# %% tags=["hide-cell"]
# The pattern mixes the first two films, so the second is recommended. The third film's
# column is empty, so it has no part in any pattern that explains anything.
print(svd_scores(np.array([[1.0, 1, 0]] * 3 + [[1, 0, 0]]), 1)[3].round(2) + 0)

# %% [markdown]
# **2. Implement.** Check that the loss {eq}`svd-objective` equals the sum of the squares of the
# singular values that were dropped. How many patterns keep half of $\|R\|^2$, and how many keep
# 90%?

# %% tags=["hide-cell"]
assert np.isclose(np.sum((R - svd_scores(R, 4)) ** 2), np.sum(strengths[4:] ** 2))
kept = np.cumsum(strengths**2) / np.sum(strengths**2)
print(np.searchsorted(kept, [0.5, 0.9]) + 1)

# %% [markdown]
# **3. Experiment.** Find the rank with the best precision on held-out items of the corner. Does it
# help to replace the stars by 1?

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(stars, seed=seed)
mean_precision = chapter("protocols").mean_precision
inputs = {"stars": np.nan_to_num(train), "ones": 1.0 * ~np.isnan(train)}
table(
    [
        {"rank": rank}
        | {
            name: mean_precision(svd_scores(one, rank), train, test)
            for name, one in inputs.items()
        }
        for rank in (1, 2, 4, 8, 16, 32)
    ]
)
