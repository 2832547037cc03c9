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
# # PointCF: ask your neighbours for a rating
#
# ## A puzzle
#
# Eric has not seen *Titanic*. John gave it 1 star, Lucy 5 and Diane 3. How many would Eric give?

# %%
import numpy as np
import polars as pl

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.methods.plain.aggregation import predicted_ratings, weighted_mean
from rankcf.methods.plain.similarity import pearson
from rankcf.report import plots
from rankcf.report.examples import as_ratings, film, matrix_table, someone, titled
from rankcf.report.notebook import (
    is_ours,
    read_dataset,
    results,
    show,
    show_text,
    source,
    table,
)
from rankcf.report.tables import markdown_text

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
user = "100"  # or, in data without this id, a fairly active user
neighbors = [3, 30, 300]  # the numbers that the last exercise tries
seed = 0  # of the random splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
_ = np.nan
users = ["John", "Lucy", "Eric", "Diane"]
films = ["The Matrix", "Titanic", "Die Hard", "Forrest Gump", "Wall-E"]
R = np.array([[5, 1, _, 2, 2], [1, 5, 2, 5, 5], [2, _, 3, 5, 4], [4, 3, 5, 3, _]])
matrix_table(R, users, films)

# %% [markdown]
# ## The idea
#
# Listen to the people who have agreed with Eric before, and listen more to those who agreed more.
# People use the scale differently, so do not copy their stars. Ask how far *above their own mean*
# they put the film, and add that to Eric's mean. To make a list, sort by the predictions.
#
# This is the classic user-based method. The thesis calls it PointCF and uses it to stand for all
# rating-based methods. The DO-NMF paper calls it UBCF.
#
# ## The formula
#
# With $s_{uv}$ the [Pearson similarity](../foundations/similarity.ipynb), and the sums over those
# of $u$'s $k$ most similar users who rated item $i$:
#
# $$\hat r_{ui} = \bar r_u + \frac{\sum_v s_{uv}\,(r_{vi} - \bar r_v)}{\sum_v s_{uv}}$$
#
# Only positive similarities count. If no neighbour rated the item, the prediction is $\bar r_u$.

# %% tags=["remove-input"]
source(weighted_mean, predicted_ratings)

# %% [markdown]
# ## A worked example

# %%
eric, others = R[2], np.delete(R, 2, axis=0)
weights = np.array([max(round(pearson(eric, other), 12), 0) for other in others])
by_hand = predicted_ratings(
    others, weights, np.nanmean(others, axis=1), np.nanmean(eric)
)[1]

small = rankcf.PointCF.published().fit(as_ratings(R, users, films))
asked = pl.DataFrame({"user": [users[2]], "item": [films[1]]})
if not np.isnan(R[:, 1]).all():  # the library knows only films that someone has rated
    assert np.isclose(small.rank(asked)["score"][0], by_hand, atol=1e-5)
    table(small.explain(users[2], films[1]), 2)

# %% tags=["remove-input"]
heard = np.delete(users, 2)[(weights > 0) & ~np.isnan(others[:, 1])]
pull = by_hand - np.nanmean(eric)
show_text(
    f"Of those who rated *{films[1]}*, we listen only to people like {users[2]}: {' and '.join(heard) or 'nobody'}. That puts it {abs(pull):.1f} {'below' if pull < 0 else 'above'} {users[2]}'s mean of {np.nanmean(eric):.1f}, so we predict {by_hand:.1f}."
)

# %% [markdown]
# ## A picture
#
# On real ratings, many neighbours each pull the prediction up or down.

# %%
ratings = read_dataset(dataset, reading)
model = rankcf.PointCF().fit(ratings)
who, item = someone(ratings, user), film(ratings, "Pulp Fiction")
why = model.explain(who, item)

# %% tags=["remove-input"]
votes = why.filter(kind="neighbor")
canvas, axes = plots.figure(height=3)
axes.scatter(
    votes["weight"], votes["contribution"], s=16, color=plots.look("pointcf")["color"]
)
axes.axhline(0, color=plots.GREY)
axes.set(xlabel="neighbour's weight", ylabel="stars added to the prediction")
show(
    canvas,
    "Each neighbour's contribution against their weight",
)
show_text(
    f"User {markdown_text(str(who))}'s mean is {why['contribution'][0]:.2f}. With {len(votes)} neighbours' pulls, the prediction for *{markdown_text(ratings.title(item))}* is {why['contribution'].sum():.2f}."
)

# %% [markdown]
# ## On real ratings
#
# `published` is our reading of the thesis's PointCF. It has no overlap weighting, and 100
# neighbours, [which is our guess](#published-settings). Our defaults
# multiply each similarity by $c / (c + 50)$, keep 200 neighbours, and add one more neighbour of
# small weight (`prior`) who gives every film its mean rating.

# %%
comparison = rankcf.compare(
    ratings,
    [
        rankcf.Entry("pointcf", published=True, label="published"),
        rankcf.Entry(
            "pointcf", {"overlap": "shrink"}, True, "published + overlap weighting"
        ),
        rankcf.Entry("pointcf", label="defaults"),
    ],
    repeats=3,
    seed=seed,
)
as_written = is_ours(ratings) and (user, seed) == ("100", 0)
if as_written:
    assert comparison.beats("item-mean", "published")
    assert comparison.beats("published + overlap weighting", "published")
    assert comparison.beats("defaults", "item-mean")
results(comparison)

# %% [markdown]
# On the bundled ratings, the published method loses to ignoring the user altogether. Overlap
# weighting alone repairs much of that.
#
# (koskela-table-5)=
# ## What neighbourhood methods are good for (thesis, Table 5)
#
# The thesis credits them with four advantages, taken from the *Recommender Systems Handbook*. Each
# can be seen at work.
#
# **Simple.** The whole prediction is the few lines above.
#
# **Justifiable.** A score is a sum over people, so the reasons are exact:

# %%
table(why.head(4).drop("title"))

# %% [markdown]
# **Efficient.** Nothing is trained. Neighbours can be found ahead of time, and a query then reads
# one short list:

# %%
len(model.neighbors_of(who)), ratings.n_users

# %% [markdown]
# **Stable.** A new user needs no refit, and changes nobody else's list:

# %%
# 5 stars and 1, on this data's scale.
loved, disliked = np.interp([5, 1], (0.5, 5), ratings.scale)
newcomer = {
    film(ratings, "Toy Story (1995)", otherwise=0): loved,
    film(ratings, "Aladdin (1992)", otherwise=1): loved,
    film(ratings, "Seven (a.k.a", otherwise=2): disliked,
}
table(titled(model.recommend_for(newcomer, n=3), ratings))

# %% [markdown]
# ## Where it fails
#
# Let the published method search the whole catalogue:

# %%
obscure = titled(rankcf.PointCF.published().fit(ratings).recommend([who], n=5), ratings)
if as_written:
    assert obscure["ratings"].median() < 10
table(obscure)

# %% [markdown]
# A mean over one enthusiastic neighbour beats a mean over fifty. Among the thousands of films in
# the bundled ratings there is always one such neighbour, so the list fills with films that almost
# nobody has seen. By default `recommend` therefore first [shortlists plausible
# films](baselines.ipynb), and PointCF only orders those.
#
# ## Exercise
#
# John is almost Eric's opposite. What would we predict if negative similarities counted, with
# $\sum |s_{uv}|$ below the line?

# %% tags=["hide-cell"]
signed = np.array([pearson(eric, other) for other in others])
# A negative weight is a positive one on the opposite opinion.
opinions = np.sign(signed) * (others[:, 1] - np.nanmean(others, axis=1))
shift = weighted_mean(opinions[:, None], np.abs(signed).round(12))[0]
agrees = np.sign(round(shift, 9)) == np.sign(round(pull, 9))
show_text(
    f"{np.nanmean(eric) + shift:.2f}. An opposite's dislike becomes evidence in favour. Here the conclusion {'is the same' if agrees else 'changes'}."
)

# %% [markdown]
# How many neighbours are best on these ratings?

# %% tags=["hide-cell"]
sizes = rankcf.compare(
    ratings,
    [
        rankcf.Entry("pointcf", {"neighbors": k}, label=str(k))
        for k in sorted(set(neighbors))
    ],
    seed=seed,
)
if as_written and neighbors == [3, 30, 300]:
    assert sizes.mean("300") > sizes.mean("3")
table(sizes.table().select(neighbours=pl.col("method"), ndcg=pl.col("ndcg@10"))[2:])
show_text(
    "On the bundled ratings, more than a few. To choose a number for real, use `rankcf.tune`, which does not look at the test ratings."
)
