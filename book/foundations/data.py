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
# # The rating matrix
#
# ```{index} rating matrix, sparsity, MovieLens
# ```
#
# Collaborative filtering has only a table of who gave how many stars to what. Before we build
# anything on such a table, we should know what it looks like. All the method chapters use one that
# comes with the library: real ratings from MovieLens {cite:p}`harper2015`.

# %%

import numpy as np
import polars as pl

from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, show, table
from rankcf_book.examples import corner
from rankcf_book.findings import is_ours, recorded

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
ratings

# %% [markdown]
# ## Mostly empty
#
# Arrange the ratings in a matrix $R$, with a row for each user and a column for each item. The
# entry $r_{ui}$ exists only if user $u$ rated item $i$. The share of entries that do not exist is
# the {term}`sparsity`.

# %%
frame = ratings.to_frame()
per_item = frame["item"].unique_counts().sort(descending=True).to_numpy()

print(f"sparsity: {1 - len(ratings) / (ratings.n_users * ratings.n_items):.1%}")
print(
    f"ratings that go to the top tenth of items: {per_item[: len(per_item) // 10].sum() / len(ratings):.0%}"
)
print(f"items with a single rating: {np.mean(per_item == 1):.0%}")

# %% tags=["hide-input"]
show(
    plots.data_profile(ratings),
    "How often each rating is given, and how many ratings each user and each item has. The last two scales are logarithmic",
    "data-profile",
)

# %% [markdown]
# {numref}`data-profile` shows the shape that nearly all such data has. A few items collect most of
# the ratings, and behind them stretches a *long tail* of items about which we know almost nothing.
# Users are just as unequal. Any method must therefore cope with evidence that is plentiful in one
# place and very thin in another.
#
# ## A corner to work in
#
# The library stores only the ratings that exist. For learning, a plain NumPy array with NaN in the
# gaps is much easier to handle, so the chapters build each method on a small *corner* of the data.
# The function `corner` takes the most rated items and a sample of their raters, and rounds the
# ratings to whole stars from 1 to 5.

# %%
R, titles = corner(ratings, n_users=200, n_items=60)
rated = ~np.isnan(R)
print(R.shape, f"{rated.mean():.0%} filled")
print(R[:4, :8])

# %% [markdown]
# We write NaN for a gap, and never 0, because "not rated" and "rated very low" are different facts.
# NumPy's `nanmean` and `nansum` skip the gaps, and any arithmetic with a gap gives another gap,
# which will often be just what we want. Bear in mind that the corner is far fuller than the whole
# matrix, so methods have an easier time there.
#
# ## What is missing is not random
#
# People choose what to watch, and they choose what they expect to like. Let us group the ratings by
# how often their film was rated.

# %%
count = pl.len().over("item")
bands = frame.group_by(at_least=(4 ** count.log(4).add(1e-9).floor()).cast(int))
by_popularity = bands.agg(mean_rating=pl.col("rating").mean()).sort("at_least")
table(
    by_popularity.rename(
        {
            "at_least": "the item has at least this many ratings",
            "mean_rating": "mean rating",
        }
    ),
    2,
)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert (
        by_popularity["mean_rating"][-1]
        > by_popularity["mean_rating"][-2]
        > by_popularity["mean_rating"][0]
    )

# %% [markdown]
# In the bundled ratings, the films that are often rated are also the ones that are well rated. The
# mere fact that somebody rated a film says something before you see the stars. This
# {term}`self-selection` is useful evidence, and some methods exploit it. It is also a warning,
# because a method that is tested on films that people chose may behave differently on films that
# they did not.
#
# (koskela-table-1)=
# ## When collaborative filtering can work (thesis, Table 1)
#
# The thesis lists four conditions, which it adapts from {cite:t}`schafer2007`. There should be too
# many items to browse. Each item should have many ratings. Users should outnumber items. Finally,
# each user should rate several items, because only that links one item to another. Here are those
# quantities for the data sets of this book.

# %% tags=["hide-input"]
by_data = recorded("ingredients") | recorded("defaults")
sets = {name: study.record["data"] for name, study in by_data.items()}
table(
    [
        {
            "data set": name,
            "items": f"{one['items']:,}",
            "ratings an item": one["ratings_per_item"],
            "users an item": one["users"] / one["items"],
            "ratings a user": one["ratings_per_user"],
        }
        for name, one in sets.items()
    ],
    1,
)
assert sets["ml-small"]["users"] < sets["ml-small"]["items"] / 10

# %% [markdown]
# The bundled set, `ml-small`, badly fails the third condition, and several others are weak on the
# second or the fourth. Expect small gains on such data. It is good for learning, but the book's
# conclusions rest on the larger sets too.
#
# ## Overlap
#
# Two users can be compared only on the items that both rated. We call the number of those items
# their {term}`overlap`, $c$. Let $X$ be the matrix that has 1 where there is a rating and 0
# elsewhere. The product of two rows of $X$ counts their shared items, so one matrix product gives
# every overlap:
#
# $$
# c_{uv} = \sum_i x_{ui}\, x_{vi} = (X X^\top)_{uv}.
# $$ (overlap-count)
#
# We compute {eq}`overlap-count` on the whole catalogue, with a sparse matrix, for up to 2,000
# users.

# %%
from scipy.sparse import csr_array

from rankcf.data.splits import sample_users

rows = sample_users(ratings, 2000, seed).by_user
X = csr_array((np.ones(len(rows.columns), int), rows.columns, rows.starts))
overlap = (X @ X.T).toarray()[np.triu_indices(X.shape[0], 1)]  # each pair once
print(f"median overlap: {np.median(overlap):.0f}")
print(f"pairs that share nothing: {np.mean(overlap == 0):.0%}")

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.6)
axes.bar(
    range(41),
    np.bincount(overlap, minlength=41)[:41] / len(overlap) * 100,
    color=plots.BLUE,
)
axes.set(xlabel="items that both users rated (up to 40)", ylabel="pairs of users (%)")
show(canvas, "The overlaps of all pairs of users", "overlaps")

# %% [markdown]
# In the bundled ratings, most pairs in {numref}`overlaps` share only a handful of films. Any
# judgement that two such people are alike rests on very little. This fact turns out to matter more
# to the book's story than any formula does.
#
# ## Exercises
#
# **1. By hand.** Two users each rate 20 of 1,000 items at random. What overlap do you expect? Why
# is the real overlap of two such light users larger?

# %% tags=["hide-cell"]
# Each of one user's 20 items has a chance of 20 in 1,000 of being among the other's.
# Real users do not choose at random: both tend to rate the same few popular items.
print(20 * 20 / 1000)

# %% [markdown]
# **2. Implement.** Compute the overlap between *items* in the corner. Which two films are most
# often rated by the same people?

# %% tags=["hide-cell"]
together = np.triu(rated.T.astype(int) @ rated, 1)
first, second = np.unravel_index(together.argmax(), together.shape)
print(titles[first], "|", titles[second], "|", together.max())

# %% [markdown]
# **3. Experiment.** Remove every item with fewer than 10 ratings. What share of the items is lost,
# and what share of the ratings? Many papers do this before their experiments. How might it flatter
# a method?

# %% tags=["hide-cell"]
rare = per_item < 10
print(
    f"{rare.mean():.0%} of items, {per_item[rare].sum() / len(ratings):.0%} of ratings"
)
# It removes just those cases in which a method that trusts thin evidence would go wrong.
