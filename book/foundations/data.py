# ---
# jupyter:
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

import rankcf
from rankcf.report import plots
from rankcf.report.notebook import show, show_text, table

ratings = rankcf.read_ratings("ml-small")
ratings

# %% tags=["remove-input"]
show(
    plots.data_profile(ratings),
    "Most ratings are 3 or 4 stars. A few users and a few films account for most ratings.",
)
per_item = np.bincount(ratings.by_user.columns)
top_tenth = np.sort(per_item)[::-1][: ratings.n_items // 10].sum() / len(ratings)
show_text(f"""Nearly all of the table is empty: {ratings.info()["sparsity"]:.1%} of (user, film) pairs have no rating. What there is
is uneven. The most rated tenth of the films has {top_tenth:.0%} of the ratings, and {np.mean(per_item == 1):.0%} of the films have just one.""")

# %% [markdown]
# ## What is missing is not random
#
# People choose what to watch, and they choose what they expect to like. So the often-rated films
# are also the well-rated ones, and *that* somebody rated a film says something even before you see
# the stars. [GPRank](../methods/gprank.ipynb) makes use of this.

# %% tags=["remove-input"]
count_of_rating = per_item[ratings.by_user.columns]
bands = [(1, 2), (3, 9), (10, 49), (50, 149), (150, per_item.max())]
means = [
    ratings.by_user.values[(low <= count_of_rating) & (count_of_rating <= high)].mean()
    for low, high in bands
]
assert means[-1] > means[-2] > means[0]
table(
    {
        "film's ratings": [f"{low} to {high}" for low, high in bands],
        "mean stars": means,
    },
    2,
)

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
from rankcf.report.examples import as_matrix

rated = 1.0 * ~np.isnan(as_matrix(ratings, ratings.users.values, ratings.items.values))
overlap = (rated @ rated.T)[np.triu_indices(ratings.n_users, 1)]

# %% tags=["remove-input"]
canvas, axes = plots.figure(height=2.6)
axes.bar(
    range(41),
    np.bincount(overlap.astype(int))[:41] / len(overlap) * 100,
    color=plots.BLUE,
)
axes.set(xlabel="films that both users rated (up to 40)", ylabel="pairs of users (%)")
show(canvas, "A histogram of overlaps, highest at zero and falling quickly")
show_text(
    f"Half of all pairs share {np.median(overlap):.0f} films or fewer, and {np.mean(overlap == 0):.0%} share none."
)

# %% [markdown]
# ## Cold start
#
# A new film has no ratings, so no method here can say anything about it. A new user is in the same
# position until they rate a few films. How many is a few? We fit on two thirds of the users and
# treat the rest as newcomers, who reveal some of their ratings and ask for an order of 10 others.

# %% tags=["nbval-ignore-output"]
import polars as pl

frame = ratings.to_frame()
known = rankcf.Ratings.from_frame(frame.filter(pl.col("user") % 3 != 0))
arrivals = frame.filter(
    pl.col("user") % 3 == 0, pl.col("item").is_in(known.items.values.implode())
)
history, test = rankcf.holdout(
    rankcf.Ratings.from_frame(arrivals), per_user=10, min_ratings=60
)
history = history.to_frame().sample(fraction=1, shuffle=True, seed=0)
asked = test.to_frame().group_by("user").agg("item").rows()


def newcomers_ndcg(model, revealed):
    lists = []
    for user, items in asked:
        given = dict(
            history.filter(user=user).select("item", "rating").head(revealed).rows()
        )
        lists.append(model.rank_for(given, items).with_columns(user=user))
    return rankcf.evaluate(pl.concat(lists), test)["ndcg@10"]


models = [rankcf.ItemMean().fit(known), rankcf.GPRank().fit(known, lazy=True)]
curve = [
    {"ratings revealed": n} | {model.name: newcomers_ndcg(model, n) for model in models}
    for n in (1, 5, 50)
]
assert curve[-1]["gp-rank"] > max(curve[0]["gp-rank"], curve[-1]["item-mean"])
table(curve)

# %% [markdown]
# The score is [NDCG@10](metrics.ipynb), where higher is better. The films' mean ratings already
# give a decent order to someone about whom nothing is known, and personal taste adds to that
# slowly.

# %% [markdown]
# ## Exercise
#
# A library that stores "no rating" as 0 cannot tell it from a rating of 0. Check that this one can.

# %% tags=["hide-cell"]
tiny = rankcf.Ratings.from_frame(
    pl.DataFrame({"user": [1, 2], "item": "Cats", "rating": [0, 10]})
)
assert np.isclose(tiny.info()["mean_rating"], 5)
show_text(
    "The 0 counts. MovieTweetings, whose scale runs from 0 to 10, depends on that."
)
