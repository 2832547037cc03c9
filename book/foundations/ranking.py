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
# # Ranking is not rating prediction
#
# ```{index} ranking, pointwise, pairwise, listwise
# ```
#
# You would give *Titanic* 3 stars and *The Matrix* 4. Two recommenders guess those ratings. The
# first says 2 and 5, and the second says 4 and 3. Which is better? The example is from
# {cite:t}`liu2008`, as described in {cite:t}`koskela2017`.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, show, table
from rankcf_book.examples import film, titled

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)

# %% [markdown]
# ## The same error, opposite lists
#
# By the measure of the last chapter, the two are equally good, because each guess is wrong by
# exactly one star.

# %%
rmse = chapter("field").rmse  # a function that an earlier chapter built

truth = np.array([3, 4])
guesses = {"First": np.array([2, 5]), "Second": np.array([4, 3])}
for name, guess in guesses.items():
    print(name, rmse(guess, truth))

# %% [markdown]
# But nobody shows you a predicted rating. They show you a list, and a list is right if it orders
# every pair of films as you would. We can record an order as a table of signs, with $+1$ where the
# row's film is above the column's and $-1$ where it is below.


# %%
def order(stars):
    return np.sign(stars[:, None] - stars)


for name, guess in guesses.items():
    print(name, np.array_equal(order(guess), order(truth)))

# %% tags=["hide-input"]
canvas, panels = plots.figure(2, height=2.6, sharey=True)
for axes, (name, guess) in zip(panels, guesses.items(), strict=True):
    axes.plot(truth, "o-", color=plots.GREY, label="true")
    axes.plot(guess, "s--", color=plots.BLUE, label="guessed")
    axes.set(title=name, xticks=[0, 1], xticklabels=["Titanic", "The Matrix"])
    axes.margins(0.4, 0.25)
panels[0].set_ylabel("stars")
panels[0].legend(frameon=False)
show(
    canvas,
    "Each recommender's guesses beside the truth. A right order slopes the same way as the truth",
    "two-guesses",
)

# %% [markdown]
# As {numref}`two-guesses` shows, the first recommender would send you to the film that you prefer,
# and the second would not. The error did not notice the only difference that matters to you.
#
# ## Three ways to aim at an order
#
# That observation started a line of *ranking-oriented* methods. They differ in what they treat as
# one piece of evidence.
#
# | Family | One piece of evidence | In this book |
# |---|---|---|
# | {term}`Pointwise` | Ann gave *Titanic* 3 stars | [PointCF](../methods/pointcf.ipynb), [biased matrix factorisation](../methods/factorization.ipynb) |
# | {term}`Pairwise` | Ann prefers *The Matrix* to *Titanic* | [EigenRank](../methods/eigenrank.ipynb), [VSRank](../methods/vsrank.ipynb), [BPR](../methods/bpr.ipynb) |
# | {term}`Listwise` | Ann's whole order | [ListCF](../methods/listcf.ipynb), [CoFiRank](../methods/cofirank.ipynb), [ListRank-MF](../methods/listrank.ipynb), [DO-NMF](../methods/donmf.ipynb) |
#
# The case for the last two families is that an order survives the way in which a person uses the
# scale. A generous rater and a harsh one may never give the same number of stars, and yet agree on
# every pair. The case against is that an order throws information away. Five stars against one is a
# stronger statement than four against three, but both become the same sign.
#
# Our example shows that a small error does not guarantee a good order. It does not show that aiming
# at small errors gives worse orders in practice, since a perfect rating predictor is also a perfect
# ranker. That is a question for experiments, and [the verdict](../findings/verdict.ipynb) answers
# it.
#
# ## Two jobs
#
# "Make a list" hides two different jobs. In the first, somebody else has chosen the
# {term}`candidates`, such as the results of a search or tonight's programme, and we only have to
# order them. The library calls this `rank`. Here a new user gives three ratings, and a method that
# we will build later orders three other films for them.

# %%
model = rankcf.PointCF().fit(ratings)

# Data without these films gets its most rated items instead.
lowest, highest = ratings.scale
me = {
    film(ratings, "Alien (1979)", otherwise=0): highest,
    film(ratings, "Blade Runner", otherwise=1): highest,
    film(ratings, "Grease (1978)", otherwise=2): lowest,
}
programme = ["Pretty Woman", "Brazil", "Twister"]
tonight = [film(ratings, title, otherwise=n) for n, title in enumerate(programme, 3)]
table(titled(model.rank_for(me, tonight), ratings))

# %% [markdown]
# In the second job, the candidates are the whole {term}`catalogue`, and we have to find the few
# items that the user would choose at all. The library calls this `recommend`.

# %%
table(titled(model.recommend_for(me, n=5), ratings))

# %% [markdown]
# The first job asks how much you would like a film *if* you watched it. The second asks mainly
# *whether* you would watch it. The thesis that this book re-examines tests the first job, and the
# DO-NMF paper {cite:p}`ifada2019` tests the second. A method can be good at one and useless at the
# other, so every result in this book names its job.
#
# ## Exercises
#
# **1. By hand.** Add 100 to each of the first recommender's guesses. What happens to its error, and
# to its list?

# %% tags=["hide-cell"]
shifted = guesses["First"] + 100
# The error is now about 100 stars, and the list has not changed.
assert np.array_equal(order(shifted), order(truth))
print(f"{rmse(shifted, truth):.1f}")

# %% [markdown]
# **2. Implement.** Write `wrong_pairs(guess, truth)`, which gives the share of pairs with different
# true ratings that the guess puts the wrong way round.


# %% tags=["hide-cell"]
def wrong_pairs(guess, truth):
    return np.mean(order(guess)[order(truth) > 0] < 0)


print(wrong_pairs(np.array([1, 3, 2]), np.array([1, 2, 3])).round(3))

# %% [markdown]
# **3. Experiment.** Draw 200 true ratings. Spoil them once by adding independent noise, and once by
# pulling them all toward 3. Can you give the second guess both the larger RMSE and the better
# order?

# %% tags=["hide-cell"]
rng = np.random.default_rng(seed)
true = rng.integers(1, 6, 200)
noisy, timid = true + rng.normal(0, 0.7, 200), 3 + 0.1 * (true - 3)
for guess in (noisy, timid):
    print(f"RMSE {rmse(guess, true):.2f}, wrong pairs {wrong_pairs(guess, true):.2f}")
