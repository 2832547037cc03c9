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
# # Data, sparsity and cold start
#
# Collaborative filtering knows nothing about films. It has only a table of who gave how many stars
# to what. The method chapters all use one such table, which ships with the library: real ratings
# from MovieLens ([Harper and Konstan, 2015](../reference/bibliography.md)).

# %%
import numpy as np
import polars as pl
from scipy.sparse import csr_array

import rankcf
from rankcf.data.splits import sample_users
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import is_ours, read_dataset, show, show_text, table

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
revealed = [1, 5, 50]  # how many ratings a newcomer gives
seed = 0  # of the random splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
ratings = read_dataset(dataset, reading)
ratings

# %% tags=["remove-input"]
show(
    plots.data_profile(ratings),
    "How often each rating is given, and how many ratings each user and each film has",
)
per_item = np.bincount(ratings.by_user.columns)
top_tenth = np.sort(per_item)[::-1][: ratings.n_items // 10].sum() / len(ratings)
show_text(f"""The table is {ratings.info()["sparsity"]:.1%} empty: that share of (user, film) pairs has no rating.
The most rated tenth of the films has {top_tenth:.0%} of the ratings, and {np.mean(per_item == 1):.0%} of the films have just one.""")

# %% [markdown]
# ## What is missing is not random
#
# People choose what to watch, and they choose what they expect to like. So in the bundled ratings
# the often-rated films are also the well-rated ones, and *that* somebody rated a film says
# something even before you see the stars. [GPRank](../methods/gprank.ipynb) makes use of this.

# %% tags=["remove-input"]
count_of_rating = per_item[ratings.by_user.columns]
bands = [(1, 2), (3, 9), (10, 49), (50, 149), (150, per_item.max())]
means = {
    f"{low} to {high}": ratings.by_user.values[within].mean()
    for low, high in bands
    if (within := (low <= count_of_rating) & (count_of_rating <= high)).any()
}
stars = list(means.values())
if is_ours(ratings):
    assert stars[-1] > stars[-2] > stars[0]
table({"film's ratings": list(means), "mean stars": stars}, 2)

# %% [markdown]
# (koskela-table-1)=
# ## When collaborative filtering can work (thesis, Table 1)
#
# The thesis lists four conditions, which it adapts from Schafer et al. (2007). There should be too
# many items to browse. Each item should have many ratings. Users should outnumber items. And each
# user should rate several items, because only that links one item to another. Here they are,
# measured from the result records of every data set in this book:

# %% tags=["remove-input"]
from rankcf.experiments.records import read_record, record_path

studies = {
    "ml-small": "defaults",
    "ml-100k": "paper",
    "ml-1m": "thesis",
    "eachmovie-sample": "thesis",
    "netflix-sample": "thesis",
    "movietweetings-100k": "defaults",
}
sets = [
    read_record(record_path(study, name))["data"] for name, study in studies.items()
]
table(
    [
        {
            "data set": one["name"],
            "items": f"{one['items']:,}",
            "ratings an item": one["ratings_per_item"],
            "users an item": one["users"] / one["items"],
            "ratings a user": one["ratings_per_user"],
        }
        for one in sets
    ],
    1,
)
assert sets[0]["users"] < sets[0]["items"] / 10
assert sets[-1]["ratings_per_user"] < 10

# %% [markdown]
# The bundled set badly fails the third condition, and MovieTweetings is weak on the second and
# fourth. Expect small gains and wide intervals on both. The book's conclusions rest on the other
# four.
#
# ## Overlap
#
# Two users can be compared only on the films that both rated. We call that number the *overlap*,
# $c$. It matters more to this book's story than any formula.

# %%
rows = sample_users(ratings, 2000, seed).by_user  # everyone, unless there are more
rated = csr_array((np.ones(len(rows.columns)), rows.columns, rows.starts))
overlap = (rated @ rated.T).toarray()[np.triu_indices(rows.n_rows, 1)]

# %% tags=["remove-input"]
canvas, axes = plots.figure(height=2.6)
axes.bar(
    range(41),
    np.bincount(overlap.astype(int), minlength=41)[:41] / len(overlap) * 100,
    color=plots.BLUE,
)
axes.set(xlabel="films that both users rated (up to 40)", ylabel="pairs of users (%)")
show(canvas, "A histogram of the overlaps of all pairs of users")
show_text(
    f"Half of all pairs share {np.median(overlap):.0f} films or fewer, and {np.mean(overlap == 0):.0%} share none."
)

# %% [markdown]
# ## Cold start
#
# A new film has no ratings, so no method here can say anything about it. A new user is in the same
# position until they rate a few films. How many is a few? We fit on two thirds of the users and
# treat the rest as newcomers, who reveal some of their ratings and ask for an order of 10 others
# (fewer on thin data).

# %%
frame = ratings.to_frame()
is_new = pl.col("user").is_in(ratings.users.values[2::3].implode())
known = rankcf.Ratings.from_frame(frame.filter(~is_new))
arrivals = frame.filter(is_new, pl.col("item").is_in(known.items.values.implode()))

# Ask no more of the newcomers than the busiest quarter of them can give.
most = int(arrivals["user"].unique_counts().quantile(0.75) or 0)
held_out = min(10, (most + 1) // 2)
steps = sorted({min(max(n, 1), most - held_out) for n in revealed})


def newcomers_ndcg(model, history, test, n):
    lists = []
    for user, items in test.to_frame().group_by("user").agg("item").rows():
        given = dict(history.filter(user=user).select("item", "rating").head(n).rows())
        lists.append(model.rank_for(given, items).with_columns(user=pl.lit(user)))
    return rankcf.evaluate(pl.concat(lists), test)["ndcg@10"]


if held_out < 2:
    show_text("These newcomers have too few ratings for the experiment.")
else:
    # A model refuses ratings beyond the scale that it was fitted on.
    arrivals = arrivals.with_columns(pl.col("rating").clip(*known.scale))
    history, test = rankcf.holdout(
        rankcf.Ratings.from_frame(arrivals), held_out, seed, held_out + steps[-1]
    )
    history = history.to_frame().sample(fraction=1, shuffle=True, seed=seed)
    models = [rankcf.ItemMean().fit(known), rankcf.GPRank().fit(known, lazy=True)]
    curve = [
        {"ratings revealed": n}
        | {model.name: newcomers_ndcg(model, history, test, n) for model in models}
        for n in steps
    ]
    table(curve)

# %% tags=["remove-input"]
if is_ours(ratings) and (revealed, seed) == ([1, 5, 50], 0):
    assert curve[-1]["gp-rank"] > max(curve[0]["gp-rank"], curve[-1]["item-mean"])

# %% [markdown]
# The score is [NDCG@10](metrics.ipynb), where higher is better. On the bundled ratings, the films'
# mean ratings already give a decent order to someone about whom nothing is known, and personal
# taste adds to that slowly.

# %% [markdown]
# ## Exercise
#
# A library that stores "no rating" as 0 cannot tell it from a rating of 0. Check that this one can.

# %% tags=["hide-cell"]
given = pl.DataFrame({"user": [1, 2], "item": "Cats", "rating": [0, 10]})
tiny = rankcf.Ratings.from_frame(given)
assert np.isclose(tiny.info()["mean_rating"], given["rating"].mean())
show_text(
    f"The 0 counts: the mean is {tiny.info()['mean_rating']:g}. MovieTweetings, whose scale runs from 0 to 10, depends on that."
)
