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
# # ListRank-MF: factors with a listwise loss
#
# ```{index} ListRank-MF
# ```
#
# A user with 1,000 ratings has half a million pairs, and [CoFiRank's](cofirank.ipynb) losses must
# consider them all or solve a large assignment. Is there a ranking loss that costs no more than
# squared error does?
#
# We have already met one. [ListCF](listcf.ipynb) compared two lists through their top-1
# probabilities, which takes one pass over the films. ListRank-MF, which is due to {cite:t}`shi2010`
# as described in the wider literature, uses the same idea to train factors. The thesis names it
# without running it.

# %%

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit as sigmoid

import rankcf
from rankcf import Comparison, Entry
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, show_text
from rankcf_book.examples import as_ratings, corner, scores_of, show_top
from rankcf_book.findings import printed

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
softmax = chapter("listcf").softmax
train_factors = chapter("cofirank").train_factors
stars, scores = np.array([5.0, 4, 1]), np.array([0.5, 1.0, -1.0])

# %% [markdown]
# ## The objective
#
# The user's ratings give the target probabilities $t = \mathrm{softmax}(r)$, over the films that
# they rated. The model's scores are $s_i = p_u \cdot q_i$. The method first squashes each score
# into the range from 0 to 1 with the {term}`sigmoid`,
#
# $$
# \sigma(s) = \frac{1}{1 + e^{-s}},
# $$ (sigmoid)
#
# and then takes the softmax of the results. Write $z_i = \kappa\, \sigma(s_i)$, where the
# *sharpness* $\kappa$ is 1 in the published method. The user's loss is the cross-entropy
# {eq}`cross-entropy` between the two distributions:
#
# $$
# \ell = -\sum_i t_i \ln \mathrm{softmax}(z)_i.
# $$ (listrank-loss)
#
# As in the last chapter, the objective is the sum of these losses plus
# $\frac{\lambda}{2}(\|P\|^2 + \|Q\|^2)$.
#
# ## Step 1: the slope through the softmax
#
# Since the targets sum to 1, {eq}`listrank-loss` equals $\ln \sum_j e^{z_j} - \sum_i t_i z_i$. The
# derivative of the first part by $z_i$ is the softmax itself, so
#
# $$
# \frac{\partial \ell}{\partial z_i} = \mathrm{softmax}(z)_i - t_i.
# $$ (softmax-slope)
#
# This result is worth remembering. The slope {eq}`softmax-slope` is simply the model's probability
# less the target's.
#
# ## Step 2: the slope through the sigmoid
#
# Differentiating {eq}`sigmoid` gives $\sigma' = \sigma\,(1 - \sigma)$. By the chain rule,
#
# $$
# \frac{\partial \ell}{\partial s_i} = (\mathrm{softmax}(z)_i - t_i)\; \kappa\, \sigma(s_i)\,(1 - \sigma(s_i)).
# $$ (listrank-slope)
#
# We write the loss and {eq}`listrank-slope` together, and check them by finite differences.


# %%
def listrank_loss(scores, stars, sharpness=1.0):
    squashed, target = sigmoid(scores), softmax(stars)
    chances = softmax(sharpness * squashed)
    return -target @ np.log(chances), (chances - target) * sharpness * squashed * (
        1 - squashed
    )


loss, slopes = listrank_loss(scores, stars)
nudged = [listrank_loss(scores + 1e-6 * e, stars)[0] - loss for e in np.eye(len(stars))]
assert np.allclose(np.array(nudged) / 1e-6, slopes, atol=1e-5)
print(f"loss {loss:.3f}, slopes {slopes.round(3)}")

# %% [markdown]
# ## The whole recommender
#
# Nothing else is new. The gradients {eq}`factor-gradients` and the training loop are the last
# chapter's.

# %%
R, titles = corner(ratings, n_users=100, n_items=40)
unseen = np.flatnonzero(np.isnan(R[0]))
rng = np.random.default_rng(seed)
P, Q = (rng.uniform(-0.1, 0.1, (n, 5)) for n in R.shape)
show_top(
    train_factors(R, P, Q, listrank_loss, penalty=0.03, passes=100)[0, unseen],
    unseen,
    titles,
)

# %% [markdown]
# ## The same in the library
#
# From the same start, our loop gives the scores of {ref}`ListRankMF <api-listrank-mf>`.

# %%
from rankcf.methods.factorization.factors import random_factors

model = rankcf.ListRankMF.published(passes=30).fit(as_ratings(R))
keys = model.train_.user_keys, model.train_.item_keys[:-1]
start = [0.1 * random_factors(one, 5, model.seed) for one in keys]
assert np.allclose(
    scores_of(model, 0, unseen),
    train_factors(R, *start, listrank_loss, 0.03, 30)[0, unseen],
    atol=1e-6,
)

# %% [markdown]
# ## Where it fails
#
# The sigmoid limits what the model can say. Every $z_i$ lies between 0 and 1, so one film can be at
# most $e$ times as likely as another, while five stars against one star ask for $e^4$.

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.8)
gaps = np.linspace(0, 12, 100)
for sharpness, style in ((1, "-"), (4, "--")):
    axes.plot(
        gaps,
        [softmax(sharpness * sigmoid(np.array([gap, -gap]) / 2))[0] for gap in gaps],
        style,
        color=plots.RED,
        label=f"sharpness {sharpness}",
    )
axes.axhline(
    softmax(np.array([5.0, 1]))[0],
    color=plots.GREY,
    label="the target for 5 stars against 1",
)
axes.set(
    xlabel="gap between two films' scores", ylabel="chance that the better is first"
)
axes.legend(frameon=False)
show(
    canvas,
    "With the published sharpness of 1, no gap between the scores reaches the target",
    "sharpness",
)

# %% [markdown]
# The published curve in {numref}`sharpness` never reaches its target, so training keeps pushing the
# scores outward, where the sigmoid is flat and the order among good films is hardly learnt. Our
# defaults set $\kappa = 4$. They also give each film a bias, and weigh each user by their number of
# ratings.
#
# ## On real ratings

# %%
entries = [
    Entry("listrank-mf", published=True, label="published"),
    Entry("listrank-mf", label="defaults"),
]
comparison = rankcf.compare(ratings, entries, seed=seed)
results(comparison)

# %% tags=["hide-input"]
study = Comparison.recorded("given-50", "ml-1m")
(theirs,) = printed()["given_n"]["ml-1m"]["listrank-mf"].values()
show_text(
    f"""On MovieLens-1M with 50 training ratings a user, the SQL-Rank paper reports an NDCG@10 of {theirs:.3f} for this method. Over five splits of our own, the published settings reach {study.mean("listrank-mf"):.3f} and item mean {study.mean("item-mean"):.3f}. The difference between those two is {study.difference("listrank-mf", "item-mean")}."""
)

# %% [markdown]
# ## Exercises
#
# **1. By hand.** A user has rated $n$ films and all the scores are equal. What is the loss? Show
# that the slopes {eq}`softmax-slope` always add up to 0, and say what that means.

# %% tags=["hide-cell"]
# Every chance is 1 / n, so the loss is ln n. Both distributions sum to 1, so their
# differences sum to 0: raising all the z together changes nothing.
assert np.isclose(listrank_loss(np.zeros(3), stars)[0], np.log(3))

# %% [markdown]
# **2. Implement.** Write the loss without the sigmoid. Which scores minimise it?


# %% tags=["hide-cell"]
def plain_listwise_loss(scores, stars):
    return -softmax(stars) @ np.log(softmax(scores)), softmax(scores) - softmax(stars)


best = minimize(plain_listwise_loss, np.zeros(3), args=(stars,), jac=True, tol=1e-9).x
# They are the ratings themselves, up to a shift. This ranking loss is a rating loss in disguise.
print((best - best[0] + stars[0]).round(2))

# %% [markdown]
# **3. Experiment.** The target gives most of its weight to a user's best films. Move the score of
# the best film and of the worst film by one star from the minimum of the last exercise. Which
# mistake costs more, and what would squared error say?

# %% tags=["hide-cell"]
least = plain_listwise_loss(stars, stars)[0]
for name, at in (("best", 0), ("worst", -1)):
    moved = stars - np.eye(3)[at]
    print(f"{name} film: {plain_listwise_loss(moved, stars)[0] - least:.3f}")
# Squared error would charge 1 for either.
