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
# ```{index} PointCF, UBCF, user-based filtering
# ```
#
# Eric has not seen *Titanic*. John gave it 1 star, Lucy gave it 5 and Diane 3. How many would Eric
# give?

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, table
from rankcf_book.examples import (
    as_ratings,
    corner,
    film,
    matrix_table,
    scores_of,
    show_top,
    someone,
    titled,
)
from rankcf_book.findings import is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
user = "100"  # or, in data without this id, a fairly active user
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
pearson = chapter("similarity").pearson

_ = np.nan
users = ["John", "Lucy", "Eric", "Diane"]
films = ["The Matrix", "Titanic", "Die Hard", "Forrest Gump", "Wall-E"]
toy = np.array([[5, 1, _, 2, 2], [1, 5, 2, 5, 5], [2, _, 3, 5, 4], [4, 3, 5, 3, _]])
matrix_table(toy, users, films)

# %% [markdown]
# The mean of the three is 3 stars, but that treats them as equally good guides, and they are not.
# Lucy has agreed with Eric so far, and John has not. We should listen to the people who have agreed
# with Eric before, and listen more to those who agreed more.
#
# This is the classic user-based method. The thesis {cite:p}`koskela2017` calls it PointCF and lets
# it stand for all rating-based methods. The DO-NMF paper calls it {ref}`UBCF <api-ubcf>`. It has
# two steps, which
# every neighbourhood method shares: find the neighbours, and then combine what they say.
#
# ## Step 1: find the neighbours
#
# We compute the Pearson correlation {eq}`pearson` of Eric with everybody else. His
# {term}`neighbours` are the $k$ most similar users, and their similarities $s_{uv}$ become their
# weights. We keep only positive similarities, since it is not clear that somebody with the opposite
# taste is a reliable guide in reverse.


# %%
def nearest(similarity, user, k):
    """The k most similar other users, and their weights."""
    best_first = np.argsort(-np.round(similarity, 12), kind="stable")
    others = best_first[(best_first != user) & (similarity[best_first] > 1e-7)]
    return others[:k], similarity[others[:k]]


similarity = np.array([pearson(toy[2], other) for other in toy])
neighbors, weights = nearest(similarity, user=2, k=2)
print(similarity.round(2), "so we keep", [users[v] for v in neighbors])

# %% [markdown]
# ## Step 2: combine their opinions
#
# People use the scale differently, so we should not copy a neighbour's stars. What we take from
# neighbour $v$ is how far they put the film *above their own mean*, $r_{vi} - \bar r_v$. We look
# for the one offset $\delta$ that comes closest to all those opinions, where a more similar
# neighbour counts for more:
#
# $$
# \min_\delta \sum_v s_{uv}\,(r_{vi} - \bar r_v - \delta)^2.
# $$ (pointcf-objective)
#
# The sum runs over the neighbours who rated film $i$. The derivative of {eq}`pointcf-objective`
# vanishes when $\delta$ is the weighted mean of the opinions. We add that to the user's own mean,
# which puts the prediction back on their scale:
#
# $$
# \hat r_{ui} = \bar r_u + \frac{\sum_v s_{uv}\,(r_{vi} - \bar r_v)}{\sum_v s_{uv}}.
# $$ (pointcf)
#
# In code, `votes` has a row for each neighbour and a column for each film. A neighbour who did not
# rate a film is left out of both sums, and if nobody is left, the offset is 0.


# %%
def weighted_mean(values, weights):
    """The mean over the first axis that skips NaN, or 0 if nothing is left."""
    total = np.tensordot(weights, np.nan_to_num(values), 1)
    weight = np.tensordot(weights, ~np.isnan(values), 1)
    return np.divide(total, weight, out=np.zeros_like(total), where=weight > 0)


def predicted_ratings(votes, weights, means, own_mean):
    return own_mean + weighted_mean(votes - means[:, None], weights)


means = np.nanmean(toy, axis=1)
guess = predicted_ratings(toy[neighbors], weights, means[neighbors], means[2])
print(f"Eric's mean is {means[2]:.1f}, and we predict {guess[1]:.1f} for Titanic.")

# %% [markdown]
# Only Lucy is a neighbour. She put *Titanic* 1.4 stars above her mean of 3.6, so {eq}`pointcf` puts
# it 1.4 above Eric's.
#
# ## The whole recommender
#
# To make a list, we predict a rating for each candidate and sort. Here is the whole method, at work
# for the first user in a corner of the real ratings.


# %%
def pointcf(R, user, k=100):
    similarity = np.array([pearson(R[user], other) for other in R])
    neighbors, weights = nearest(similarity, user, k)
    means = np.nanmean(R, axis=1)
    return predicted_ratings(R[neighbors], weights, means[neighbors], means[user])


R, titles = corner(ratings, n_users=100)
unseen = np.flatnonzero(np.isnan(R[0]))
show_top(pointcf(R, 0)[unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# Each of the papers' methods has two sets of settings in the library. `published` follows the
# sources, flaws included, and the *defaults* are what we would advise. For
# {ref}`PointCF <api-pointcf>`, `published` is just what we built. Its 100 neighbours come from
# [a public program](#published-settings), since the thesis gives no number.

# %%
small = rankcf.PointCF.published().fit(as_ratings(R))
assert np.allclose(scores_of(small, 0, unseen), pointcf(R, 0)[unseen])

# %% [markdown]
# (koskela-table-5)=
# ## What neighbourhood methods are good for (thesis, Table 5)
#
# The thesis credits them with four advantages, which it takes from {cite:t}`kantor2011`. They are
# **simple**, as the few lines above show. They are **justifiable**, because a score is a sum over
# people, and so its reasons are exact. Here is one prediction on the whole of the data, with the
# library's defaults.

# %%
model = rankcf.PointCF().fit(ratings)
who, item = someone(ratings, user), film(ratings, "Pulp Fiction")
why = model.explain(who, item)
table(why.head(4).drop("title"))

# %% tags=["hide-input"]
pulls = why.filter(kind="neighbor")
canvas, axes = plots.figure(height=3)
axes.scatter(pulls["weight"], pulls["contribution"], s=16, color=plots.BLUE)
axes.axhline(0, color=plots.GREY)
axes.set(xlabel="neighbour's weight", ylabel="stars added to the prediction")
show(canvas, "Each neighbour's pull on one prediction, against their weight", "pulls")

# %% [markdown]
# No single neighbour in {numref}`pulls` moves the prediction far. The pulls, with one more from the
# film's own mean, add up to its distance from the user's mean. The next chapter explains that extra
# pull, and why the weights are so small. The methods are also **efficient**, because nothing is
# trained.
# Neighbours can be found ahead of time, and a query then reads one short list. Finally they are
# **stable**: a new user needs no refit, and changes nobody else's list.

# %%
lowest, highest = ratings.scale
newcomer = {
    film(ratings, "Toy Story (1995)", otherwise=0): highest,
    film(ratings, "Aladdin (1992)", otherwise=1): highest,
    film(ratings, "Seven (a.k.a", otherwise=2): lowest,
}
table(titled(model.recommend_for(newcomer, n=3), ratings))

# %% [markdown]
# ## On real ratings
#
# Now for the test that matters. Does all this beat item mean, which ignores the user?

# %%
comparison = rankcf.compare(ratings, ["pointcf"], published=True, splits=5, seed=seed)
results(comparison)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert comparison.beats("item-mean", "pointcf")

# %% [markdown]
# On the bundled ratings it does not. The method that we have just built, which is the one in every
# introduction to the subject, gives worse lists than no personalisation at all. [The next
# chapter](overlap.ipynb) finds out why, and repairs it.
#
# ## Exercises
#
# **1. By hand.** Predict John's rating of *Die Hard*. Can {eq}`pointcf` ever predict more than 5
# stars?

# %% tags=["hide-cell"]
# John's only neighbour is Diane, who put it 1.25 above her mean of 3.75. His mean is 2.5.
# And yes: a user whose mean is 4.5 would get 5.75. That does no harm to an order.
print(f"{pointcf(toy, 0)[2]:.2f}")

# %% [markdown]
# **2. Implement.** John is almost Eric's opposite. Let negative similarities count, with
# $\sum_v |s_{uv}|$ below the line. What is the prediction for Eric and *Titanic* now?

# %% tags=["hide-cell"]
# A negative weight is a positive weight on the opposite opinion.
opinions = np.sign(similarity)[:, None] * (toy - means[:, None])
print(f"{means[2] + weighted_mean(opinions, np.abs(similarity))[1]:.2f}")

# %% [markdown]
# **3. Experiment.** On the corner, how does NDCG change with the number of neighbours? Use
# `holdout` from the chapter on experiments.

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(R, seed=seed)
for k in (3, 10, 100):
    scores = np.array([pointcf(train, u, k) for u in range(len(R))])
    print(f"k = {k}: {chapter('metrics').mean_ndcg(scores, test):.3f}")
# With few neighbours, many films have one vote or none.
