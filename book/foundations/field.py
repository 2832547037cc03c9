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
# # What a recommender does
#
# ```{index} recommender system, content-based filtering, hybrid recommender
# ```
#
# A film service has ten thousand titles and room for ten on your screen. A *recommender system* is
# the program that chooses those ten. This chapter lays out the field, much as chapter 2 of
# {cite:t}`koskela2017` does. We re-examine that work, and
# call it "the thesis". This chapter also shows which part of it this book covers.
#
# Every chapter begins with the same three cells. They import what is needed, name the data, and
# read it. You can change any cell and run the notebook again, on our ratings or on your own.

# %%

import numpy as np
import polars as pl

from rankcf.experiments.parameters import Parameters
from rankcf.report.notebook import read_dataset, table
from rankcf_book.examples import matrix_table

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
# ## Users, items and feedback
#
# A recommender deals with three kinds of thing. An {term}`item` is whatever can be recommended,
# such as a film, a joke or a coat. A {term}`user` is whoever receives the recommendations.
# *Feedback* is the record of what happened when a user met an item. Here are a few lines of
# feedback from the data that comes with this book.

# %%
sample = ratings.to_frame().select("user", "item", "rating").head(4)
table(
    sample.with_columns(
        title=pl.Series([ratings.title(item) for item in sample["item"]])
    ),
    1,
)

# %% [markdown]
# These are {term}`explicit feedback`: people were asked for an opinion and gave one. Most services
# have far more {term}`implicit feedback`, which is what people did without being asked.
#
# | Kind | Example | What it tells us |
# |---|---|---|
# | Numerical | 4 stars out of 5 | How much the user liked the item, on a scale of their own |
# | Ordinal | "Agree", above "neutral" | An order, but not the size of the gaps |
# | Binary | Thumbs up or down | Which side of a line the item falls on |
# | Unary | A click, a play or a purchase | That the user chose the item, but not whether they liked it |
#
# Unary feedback has no negative examples. If you never bought a book, you may dislike it or you may
# never have heard of it. The library calls the first three kinds *ratings* and the last kind
# *events*.
#
# ## Two sources of evidence
#
# Suppose that Eric liked *Forrest Gump*, and we want to suggest another film. There are two quite
# different ways to reason.
#
# {term}`Content-based filtering` looks at the films. It describes each by *features*, such as its
# genres, and suggests films whose features resemble those of the films that Eric liked. We can
# build one in two lines. Eric's *profile* adds up the features of the films that he rated, each
# weighted by how far its rating lies above his mean. A film's score is its dot product with that
# profile.

# %%
films = ["The Matrix", "Titanic", "Die Hard", "Forrest Gump", "Wall-E"]
genres = ["action", "romance", "science fiction"]
features = np.array([[1, 0, 1], [0, 1, 0], [1, 0, 0], [0, 1, 0], [0, 1, 1]])
eric = np.array([2, np.nan, 3, 5, 4])  # NaN marks the film that he has not rated

profile = np.nan_to_num(eric - np.nanmean(eric)) @ features
matrix_table([profile], ["Eric's profile"], genres)
print("Titanic's score:", features[1] @ profile)

# %% [markdown]
# Eric's profile favours romance, so *Titanic* gets a positive score. This would work even for a
# film that was released today. However, it can never tell two films with the same features apart,
# although one may be a masterpiece and the other a flop.
#
# {term}`Collaborative filtering` looks at the people instead. It knows nothing about the films, not
# even that they are films. It has only the table of who gave what rating, and it assumes that
# people who agreed in the past will agree again.

# %%
_ = np.nan
users = ["John", "Lucy", "Eric", "Diane"]
R = np.array([[5, 1, _, 2, 2], [1, 5, 2, 5, 5], [2, _, 3, 5, 4], [4, 3, 5, 3, _]])
matrix_table(R, users, films)

distance = np.nanmean(np.abs(R - R[2]), axis=1)  # from Eric, over the shared films
distance[2] = np.inf
twin = distance.argmin()
print(f"{users[twin]} is closest to Eric, and gave Titanic {R[twin, 1]:.0f} stars.")

# %% [markdown]
# This reasoning can capture any quality that people respond to, including those that nobody thought
# to record. Its weakness is the {term}`cold start`: it has nothing to say about a film that nobody
# has rated, and little to say to a user who has rated nothing.
#
# A *hybrid* recommender uses both kinds of evidence, for example by adding the two scores or by
# relying on features until a film has enough ratings. Most large services run hybrids. This book is
# about collaborative filtering alone.
#
# ## Memory and model
#
# Collaborative methods come in two families. A {term}`memory-based method` keeps the whole table
# and consults it for each question, as we just did. It is also called a *neighbourhood* method,
# because it looks for the users or the items that are nearest to the one in question. It needs no
# training, and it can name its reasons.
#
# A {term}`model-based method` first condenses the table into a much smaller set of numbers, and
# then answers from those. The model might be a few groups of users, a decision tree for each film,
# or a short vector for each user and each film. Training takes time, but a model can connect two
# users who have no film in common.
#
# ## How good is a prediction?
#
# The classic task is to predict ratings. We hide some real ratings, ask the method to guess them,
# and measure how far off it is. Write $r_{ui}$ for the rating that user $u$ gave to item $i$, and
# $\hat r_{ui}$ for the guess. Over $n$ hidden ratings, the *root mean squared error* is
#
# $$
# \mathrm{RMSE} = \sqrt{\frac{1}{n} \sum_{(u, i)} (\hat r_{ui} - r_{ui})^2}.
# $$ (rmse)
#
# Squaring makes one large mistake cost more than several small ones, and the root brings the result
# back to the units of the ratings. Let us hide a tenth of the ratings and try the laziest guess,
# which is the mean of all the others.


# %%
def rmse(guesses, truth):
    return np.sqrt(np.mean((guesses - truth) ** 2))


stars = ratings.to_frame()["rating"].to_numpy()
hidden = np.random.default_rng(seed).random(len(stars)) < 0.1
print(f"{rmse(stars[~hidden].mean(), stars[hidden]):.3f}")

# %% [markdown]
# For many years, progress in the field meant lowering {eq}`rmse`. We will leave it behind, for
# three reasons. First, a user sees a list, and a method can have a small error and still put the
# list in the wrong order. Second, RMSE cares as much about telling a bad film from a terrible one
# as about telling a good film from a great one, although only the second decision affects the list.
# Third, it is measured only on films that people chose to watch, so it never tests whether a method
# can find those films in the first place. [The next chapter](ranking.ipynb) takes up the first and
# the third, and [the chapter on
# metrics](metrics.ipynb) the second.
#
# ## Exercises
#
# **1. By hand.** One method is wrong by 1 star on each of four films. Another is right on three and
# wrong by 3 stars on the fourth. Which has the lower RMSE, and which has the lower mean absolute
# error?

# %% tags=["hide-cell"]
steady, erratic = np.array([1, 1, 1, 1]), np.array([0, 0, 0, 3])
# The steady method wins on RMSE, 1 against 1.5, and loses on absolute error, 1 against 0.75.
for errors in (steady, erratic):
    print(rmse(errors, 0), errors.mean())

# %% [markdown]
# **2. Implement.** Write a hybrid guess for Eric and *Titanic*. Average the closest user's rating
# with Eric's mean rating of the films that share a genre with *Titanic*.

# %% tags=["hide-cell"]
related = features @ features[1] > 0
print((R[twin, 1] + np.nanmean(eric[related])) / 2)

# %% [markdown]
# **3. Experiment.** Guess each hidden rating by its user's mean, and then by its item's mean. Does
# it help more to know who is rating, or what is rated? Which of the two could improve a list?

# %% tags=["hide-cell"]
frame = ratings.to_frame().with_columns(
    known=pl.when(~pl.Series(hidden)).then("rating")
)
for side in ("user", "item"):
    mean = pl.col("known").mean()
    guesses = frame.select(mean.over(side).fill_null(mean)).to_series().to_numpy()
    print(f"{side}'s mean: {rmse(guesses[hidden], stars[hidden]):.3f}")
# Whatever it does for RMSE, a user's mean is the same for all their films and orders nothing.
