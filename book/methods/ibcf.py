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
# # IBCF: ask your own ratings of similar films
#
# ```{index} IBCF, item-based filtering, adjusted cosine
# ```
#
# You loved *Toy Story* and *Aladdin*, and you disliked *Seven*. Will you like *The Lion King*? You
# probably answered without thinking of any other person. You noticed which of the three films it
# resembles. *Item-based* collaborative filtering, or IBCF, reasons in the same way. It is due to
# {cite:t}`sarwar2001`, as described in {cite:t}`ifada2019`, who use it as a baseline.

# %%

import numpy as np

import rankcf
from rankcf import Entry
from rankcf.experiments.parameters import Parameters
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results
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
cosine = chapter("similarity").cosine
nearest = chapter("pointcf").nearest
weighted_mean = chapter("pointcf").weighted_mean
R, titles = corner(ratings)

# %% [markdown]
# ## Step 1: compare the films
#
# We still know nothing about the films except their ratings. Two films are alike if the people who
# rated both tended to like both or to dislike both. So we compare the *columns* of the rating
# matrix.
#
# There is one trap. A generous user gives high ratings to any two films, which makes all films look
# alike. We therefore subtract each *user's* mean before we take the cosine between two columns. The
# result is called the *adjusted cosine*, and its sums run over the users who rated both films:
#
# $$
# s_{ij} = \frac{\sum_u (r_{ui} - \bar r_u)(r_{uj} - \bar r_u)}{\sqrt{\sum_u (r_{ui} - \bar
# r_u)^2}\,\sqrt{\sum_u (r_{uj} - \bar r_u)^2}}.
# $$ (adjusted-cosine)


# %%
def item_similarities(R):
    columns = (R - np.nanmean(R, axis=1, keepdims=True)).T
    return np.array([[cosine(i, j) for j in columns] for i in columns])


S = item_similarities(R)
print("The films most like", titles[0])
show_top(S[0, 1:], range(1, len(titles)), titles)

# %% [markdown]
# ## Step 2: average your own ratings
#
# Each film keeps its $k$ most similar films as neighbours. The prediction for film $i$ is the
# weighted mean of your ratings of those neighbours. As in {eq}`pointcf-objective`, this is the
# value with the least weighted squared distance from the evidence:
#
# $$
# \hat r_{ui} = \frac{\sum_j s_{ij}\, r_{uj}}{\sum_j s_{ij}}.
# $$ (ibcf)
#
# The sums in {eq}`ibcf` run over the neighbours of $i$ that you rated. All those ratings are your
# own, so there is no need to translate between scales. If you rated none of the neighbours, we
# predict the lowest rating. The DO-NMF paper keeps $k = 10$.
#
# ## The whole recommender


# %%
def ibcf(R, S, user, k=10):
    scores = []
    for item, similarity in enumerate(S):
        neighbors, weights = nearest(similarity, item, k)
        mean = weighted_mean(R[user, neighbors, None], weights)[0]
        scores.append(mean or np.nanmin(R))
    return np.array(scores)


unseen = np.flatnonzero(np.isnan(R[0]))
show_top(ibcf(R, S, 0)[unseen], unseen, titles)

# %% [markdown]
# The similarities {eq}`adjusted-cosine` do not depend on who is asking, so they can be computed
# once and kept. That is the method's practical appeal when a service has many more users than
# items. It also gives reasons that a person can check, such as "because you liked *Aladdin*".
#
# ## The same in the library
#
# We keep every neighbour for this check, so that a tie at the tenth place cannot be broken in two
# ways.

# %%
model = rankcf.IBCF.published(neighbors=len(S)).fit(as_ratings(R))
assert np.allclose(scores_of(model, 0, unseen), ibcf(R, S, 0, k=len(S))[unseen])

# %% [markdown]
# ## On real ratings
#
# Our defaults for {ref}`IBCF <api-ibcf>` apply the lessons of [the last chapter](overlap.ipynb).
# They shrink each similarity by the number of users behind it, and keep 200 neighbours. They also
# centre on the films' means, both in the similarity and in the prediction, so that a film with
# little evidence falls back on its damped mean $\mu_i$. The constant
# $w_0 = 0.5$ plays the part of the crowd's weight:
#
# $$
# \hat r_{ui} = \mu_i + \frac{\sum_j s_{ij}\,(r_{uj} - \mu_j)}{w_0 + \sum_j s_{ij}}.
# $$ (ibcf-default)

# %%
entries = [
    Entry("ibcf", published=True, label="published"),
    Entry("ibcf", label="defaults"),
]
comparison = rankcf.compare(ratings, entries, seed=seed)
results(comparison)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert comparison.beats("item-mean", "published") and comparison.mean(
        "defaults"
    ) > comparison.mean("item-mean")

# %% [markdown]
# On the bundled ratings, the published form does badly. Among thousands of films, the ten most
# similar to any one are obscure films that share a rater or two with it. You have almost never seen
# any of them, so most of your candidates tie at the lowest rating.
#
# ## Exercises
#
# **1. By hand.** You have rated just one film, with 4 stars. What does {eq}`ibcf` predict for the
# films that have it as a neighbour? Does a higher similarity give a higher score?

# %% tags=["hide-cell"]
# The similarity cancels, so each of them gets 4 stars, however close it is.
lone = np.vstack([R, np.where(np.arange(len(S)) == 0, 4, np.nan)])
print(np.unique(ibcf(lone, S, len(R)).round(6)))

# %% [markdown]
# **2. Implement.** Write {eq}`ibcf-default`, and check it against the library with
# `similarity="adjusted-cosine"` and `overlap="none"`.


# %% tags=["hide-cell"]
def centred_ibcf(R, S, user, prior=0.5):
    means = chapter("baselines").damped_mean(R)
    weights = np.maximum(S - np.diag(S.diagonal()), 0) * ~np.isnan(R[user])
    return means + weights @ np.nan_to_num(R[user] - means) / (
        prior + weights.sum(axis=1)
    )


model = rankcf.IBCF(similarity="adjusted-cosine", overlap="none").fit(as_ratings(R))
assert np.allclose(
    scores_of(model, 0, unseen), centred_ibcf(R, S, 0)[unseen], atol=1e-5
)

# %% [markdown]
# **3. Experiment.** Leave the users' means in, so that the similarity is the plain cosine. How
# widely do the similarities vary then, and what becomes of the predictions?

# %% tags=["hide-cell"]
plain = np.array([[cosine(i, j) for j in R.T] for i in R.T])
for name, one in (("adjusted", S), ("plain", plain)):
    spread = ibcf(R, one, 0, k=len(S))[unseen].std()
    print(
        f"{name}: similarities ±{one[np.triu_indices(len(S), 1)].std():.2f}, predictions ±{spread:.2f}"
    )
# With nearly equal weights, every prediction is close to the user's own mean.
