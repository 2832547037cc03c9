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
# # Baselines: the same list for everyone
#
# ```{index} baseline, item mean, popularity
# ```
#
# One film has a single rating, of 5 stars. Another has two hundred ratings, which average 4.5.
# Which would you recommend to a stranger?
#
# Before we personalise anything, we should see how far we can get without it. A {term}`baseline` is
# a method so simple that any serious method must beat it. This chapter builds one for each of the
# two jobs.

# %%

import numpy as np
import polars as pl

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, show, table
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
R, titles = corner(ratings)

# %% [markdown]
# ## Popularity
#
# To guess what somebody will watch, count what everybody else has watched. The score of an item is
# its number of ratings, $n_i$, and the stars play no part.


# %%
def popularity(R):
    return (~np.isnan(R)).sum(axis=0)


show_top(popularity(R), range(len(titles)), titles, 3)

# %% [markdown]
# ## The plain mean, and why it fails
#
# To guess what somebody will *like*, the obvious score is the item's mean rating. Let us try that
# on the whole catalogue.

# %%
by_item = (
    ratings.to_frame().group_by("item").agg(n=pl.len(), total=pl.col("rating").sum())
)


def best_by(score):
    best = (
        by_item.with_columns(score=score).sort("score", "item", descending=True).head(4)
    )
    table(
        {
            "film": map(ratings.title, best["item"]),
            "ratings": best["n"],
            "score": best["score"],
        },
        2,
    )


best_by(pl.col("total") / pl.col("n"))

# %% [markdown]
# On the bundled ratings, the top of the list is filled by films that one or two people happened to
# love. A mean of few ratings is noisy, and when we sort thousands of noisy numbers, the largest are
# those with the luckiest noise.
#
# ## The damped mean
#
# The remedy is to be sceptical. Before we see any rating of a film, our best guess is the mean of
# all ratings, $\mu$. We look for a value $\mu_i$ that is close to the film's own ratings, but we
# charge it for straying from $\mu$:
#
# $$
# \sum_u (r_{ui} - \mu_i)^2 + d\,(\mu_i - \mu)^2.
# $$ (damped-objective)
#
# The sum runs over the $n_i$ users who rated the film, and $d$ sets the strength of our scepticism.
# The derivative of {eq}`damped-objective` by $\mu_i$ is
# $-2 \sum_u (r_{ui} - \mu_i) + 2d\,(\mu_i - \mu)$. Setting that to zero gives
#
# $$
# \mu_i = \frac{\sum_u r_{ui} + d\,\mu}{n_i + d}.
# $$ (damped-mean)
#
# This is the {term}`damped mean`. It is the plain mean after we add $d$ imaginary ratings of value
# $\mu$. A film with many ratings hardly notices them, while a film with one rating stays close to
# $\mu$. **Whenever this book says "item mean", it means {eq}`damped-mean` with $d = 5$**, unless
# $d$ has been tuned.


# %%
def damped_mean(R, damping=5):
    return (np.nansum(R, axis=0) + damping * np.nanmean(R)) / (popularity(R) + damping)


overall = ratings.to_frame()["rating"].mean()
best_by((pl.col("total") + 5 * overall) / (pl.col("n") + 5))

# %% tags=["hide-input"]
canvas, panels = plots.figure(2, height=2.8, sharey=True)
for axes, d in zip(panels, (0, 5), strict=True):
    axes.scatter(
        by_item["n"],
        (by_item["total"] + d * overall) / (by_item["n"] + d),
        s=4,
        alpha=0.3,
        color=plots.BLUE,
    )
    axes.set(xlabel="the item's number of ratings", title=f"d = {d}")
    plots.log_axis(axes.xaxis)
panels[0].set_ylabel("mean rating")
show(
    canvas,
    "Each item's mean against its number of ratings, without damping and with it",
    "damping",
)

# %% [markdown]
# In {numref}`damping`, damping pulls in the rarely rated films on the left and leaves the others
# alone. A film now needs both good ratings and many of them to reach the top. This idea, to trust
# thin evidence less, is called {term}`shrinkage`, and it will return in nearly every chapter.
#
# ## The same in the library
#
# Every method of the library has a `fit` that takes ratings. The helper `as_ratings` turns our
# matrix into those, and `scores_of` asks a fitted model for one user's scores. We ask about the
# films that user 0 has not rated.

# %%
unseen = np.flatnonzero(np.isnan(R[0]))
for model, ours in (
    (rankcf.ItemMean(), damped_mean(R)),
    (rankcf.Popularity(), popularity(R)),
):
    theirs = scores_of(model.fit(as_ratings(R)), 0, unseen)
    assert np.allclose(theirs, ours[unseen])
    print(model.name, theirs[:4].round(2))

# %% [markdown]
# The reference describes {ref}`ItemMean <api-item-mean>` and {ref}`Popularity <api-popularity>`. It
# also has {ref}`Random <api-random>`, which shows what a metric gives for no skill at all, and two
# baselines for dated events: {ref}`RecentPopularity <api-recent-popularity>` and
# {ref}`BuyAgain <api-buy-again>`.
#
# ## Exercises
#
# **1. By hand.** The mean of all ratings is 3.5 and $d = 5$. Settle the puzzle at the top of this
# page. How many ratings of 5 stars would the first film need to pass the second?

# %% tags=["hide-cell"]
famous = (200 * 4.5 + 5 * 3.5) / 205
needed = next(n for n in range(1, 99) if (5 * n + 5 * 3.5) / (n + 5) > famous)
print(f"{(5 + 5 * 3.5) / 6:.2f} against {famous:.2f}; it needs {needed} ratings")

# %% [markdown]
# **2. Implement.** A film may look good only because generous people rated it. Subtract each user's
# mean from their ratings before you take the damped means. How much does the order change?

# %% tags=["hide-cell"]
fair = damped_mean(R - np.nanmean(R, axis=1, keepdims=True))
print(f"correlation with item mean: {np.corrcoef(fair, damped_mean(R))[0, 1]:.2f}")
show_top(fair, range(len(titles)), titles, 3)

# %% [markdown]
# **3. Experiment.** Suppose that films' true means vary around $\mu$ with variance $\tau^2$, and
# that ratings vary around their film's mean with variance $\sigma^2$. Simulate this, and find the
# $d$ that recovers the true means best. Compare it with $\sigma^2 / \tau^2$.

# %% tags=["hide-cell"]
rng = np.random.default_rng(seed)
true = rng.normal(3.5, 0.5, 20_000)
simulated = rng.normal(true, 1, (3, len(true)))  # three ratings of each film
errors = [np.mean((damped_mean(simulated, d) - true) ** 2) for d in range(12)]
# The damped mean with d = sigma^2 / tau^2 = 4 is exactly the Bayesian estimate.
print("the best d is", np.argmin(errors))
