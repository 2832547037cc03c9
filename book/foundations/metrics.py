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
# # Scoring a list
#
# ```{index} metric, gain, discount, average precision
# ```
#
# We showed a user four films, and they went on to rate them 3, 5, 1 and 4 stars, in the order of
# our list. How good was the list? A *metric* turns that question into one number. This chapter
# builds the three metrics that the book uses.

# %%
from itertools import permutations

import numpy as np
import polars as pl

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, show
from rankcf_book.examples import as_ratings, corner

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
listed = np.array([3, 5, 1, 4])  # the true ratings, in the order of our list

# %% [markdown]
# ## Gain and discount
#
# A good metric should express two beliefs. The first is that a better film is worth more, and that
# a great film is worth much more than a fair one. So each film earns a *gain* of $2^r - 1$, which
# roughly doubles with every star.


# %%
def gain(stars):
    return 2.0**stars - 1


gain(listed)

# %% [markdown]
# The second belief is that people read from the top and soon give up. So the gain at position $p$
# is multiplied by a *discount* of $1 / \log_2(1 + p)$. The first place keeps all of its gain, the
# third keeps half, and the seventh keeps a third.


# %%
def discount(n):
    return 1 / np.log2(1 + np.arange(1, n + 1))


discount(7).round(2)

# %% [markdown]
# The sum over the first $k$ places is the *discounted cumulative gain*. The number $k$ is called
# the *cutoff*, and $r_p$ is the true rating of the film at position $p$:
#
# $$
# \mathrm{DCG@}k = \sum_{p=1}^{k} \frac{2^{r_p} - 1}{\log_2(1 + p)}.
# $$ (dcg)
#
# Neither the gain nor the discount follows from any theory. They are conventions, and their value
# is that everybody uses the same ones.


# %%
def dcg(stars, k=10):
    return gain(stars[:k]) @ discount(len(stars[:k]))


print(f"{dcg(listed):.2f}")

# %% [markdown]
# ## NDCG
#
# We cannot yet average {eq}`dcg` over users, because somebody who gives 5 stars to everything would
# earn a large DCG from any list. So we divide by the DCG of the best possible order of the same
# films. The result is the *normalised* DCG, or {term}`NDCG`, which lies between 0 and 1:
#
# $$
# \mathrm{NDCG@}k = \frac{\mathrm{DCG@}k \text{ of our order}}{\mathrm{DCG@}k \text{ of the best order}}.
# $$ (ndcg)


# %%
def ndcg(stars, k=10):
    return dcg(stars, k) / dcg(np.sort(stars)[::-1], k)


print(f"{ndcg(listed):.3f}")

# %% [markdown]
# To see what {eq}`ndcg` rewards, we can score all 24 orders of these four films.

# %% tags=["hide-input"]
every = np.array(list(permutations(listed)))
canvas, axes = plots.figure(height=2.6)
axes.scatter([ndcg(one) for one in every], every[:, 0], color=plots.BLUE)
axes.set(xlabel="NDCG@10", ylabel="stars of the first film", yticks=np.unique(listed))
show(
    canvas,
    "The NDCG of every order of four films, by which film comes first",
    "all-orders",
)

# %% [markdown]
# {numref}`all-orders` has two lessons. The first place does most to decide the score. Also, even
# the worst order scores well above 0, because every film is somewhere in the list and earns
# something. Differences between methods will therefore look small, and the second decimal place is
# a large step.
#
# ## Precision and average precision
#
# Sometimes we care only whether an item is good enough. Call a film of 4 stars or more a
# {term}`hit`. Then {term}`precision` at $k$ is the share of hits among the first $k$ places. It is
# easy to explain, but it ignores the order within those places.
#
# *Average precision* restores the order. It notes the precision at each place that holds a hit,
# adds those up, and divides by the number of hits that a perfect list of that length would hold.
# With $h_p = 1$ for a hit at position $p$, and $H$ hits in all,
#
# $$
# \mathrm{AP@}k = \frac{1}{\min(k, H)} \sum_{p=1}^{k} h_p \cdot \text{precision@}p.
# $$ (average-precision)
#
# The mean of {eq}`average-precision` over users is called {term}`MAP`.


# %%
def precision(hits, k):
    return hits[:k].sum() / k


def average_precision(hits, k=10):
    at_hits = [precision(hits, p + 1) for p in np.flatnonzero(hits[:k])]
    return sum(at_hits) / max(min(k, hits.sum()), 1)


hits = listed >= 4
print(f"precision@3 {precision(hits, 3):.3f}, AP@10 {average_precision(hits):.3f}")

# %% [markdown]
# What the thesis calls MAP@$k$ is neither of these. Its worked example has no threshold, and
# measures the share of the true top $k$ that is in the predicted top $k$. Its printed figures are
# nonetheless [the size of precision@$k$](#koskela-table-9). We use the usual names.
#
# ## Scoring a whole method
#
# A method gives a *score* to each item for each user, and only the order of the scores counts. To
# judge it, we sort each user's hidden films by score, take the NDCG of their true ratings in that
# order, and average over the users. Later chapters borrow this function.


# %%
def mean_ndcg(scores, test, k=10):
    """Both are users by items, and `test` is NaN except for the hidden ratings."""
    found = []
    for own, truth in zip(scores, test, strict=True):
        hidden = np.flatnonzero(~np.isnan(truth))
        if len(hidden):
            by_score = np.argsort(-own[hidden].round(9), kind="stable")
            found.append(ndcg(truth[hidden[by_score]], k))
    return np.mean(found)


R, titles = corner(ratings)
guesses = np.random.default_rng(seed).random(R.shape)
print(f"random scores: {mean_ndcg(guesses, R):.3f}")

# %% [markdown]
# ## The same in the library
#
# `rankcf.evaluate` takes a frame of users, items and scores, and the true ratings. It gives the
# same figures as our functions. Throughout the book, an
# `assert` makes such a check. It prints nothing if the check holds, and stops the notebook if not.

# %%
pairs = as_ratings(R).to_frame().with_columns(score=guesses[~np.isnan(R)])
found = rankcf.evaluate(pairs.drop("rating"), as_ratings(R), relevant=4)
assert np.isclose(found["ndcg@10"], mean_ndcg(guesses, R))

one = pl.DataFrame({"user": 0, "item": range(len(listed)), "rating": listed})
found = rankcf.evaluate(
    one.select("user", "item", score=-pl.col("item")),
    rankcf.read_ratings(one),
    relevant=4,
)
assert np.isclose(found["map@10"], average_precision(hits))
print(f"NDCG@10 {found['ndcg@10']:.3f}, MAP@10 {found['map@10']:.3f}")

# %% [markdown]
# The gain $2^r - 1$ makes sense for stars and none for a scale of 0 to 100. So `evaluate` uses
# ratings between 0 and 10 as they are, and first maps any other scale onto 0 to 5. It also reports
# `ndcg_linear`, whose gain is simply $r$.
#
# ## Exercises
#
# **1. By hand.** A list holds films of 1 and 3 stars, in that order. Work out its NDCG.

# %% tags=["hide-cell"]
# The gains are 1 and 7, and the discounts are 1 and 1 / log2(3) = 0.631.
by_hand = (1 + 7 * 0.631) / (7 + 1 * 0.631)
assert np.isclose(ndcg(np.array([1, 3])), by_hand, atol=1e-3)
print(f"{by_hand:.2f}")

# %% [markdown]
# **2. Implement.** The *reciprocal rank* is 1 over the position of the first hit, or 0 if there is
# none. Write it. For what kind of service would it be the right metric?


# %% tags=["hide-cell"]
def reciprocal_rank(hits):
    return hits.any() / (1 + hits.argmax())


# It suits a service in which one good answer ends the search, such as "play something".
print(reciprocal_rank(hits))

# %% [markdown]
# **3. Experiment.** Start from the perfect order of ten films, and swap two neighbours. How does
# the loss of NDCG depend on where you swap?

# %% tags=["hide-cell"]
perfect = np.linspace(5, 1, 10)
for p in (0, 4, 8):
    swapped = perfect.copy()
    swapped[[p, p + 1]] = perfect[[p + 1, p]]
    print(f"places {p + 1} and {p + 2}: {1 - ndcg(swapped):.4f}")
# Both the gains and the discounts differ most at the top, and the loss is their product.
