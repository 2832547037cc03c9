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
# You would give *Titanic* 3 stars and *The Matrix* 4. Two recommenders guess those ratings. The
# first says 2 and 5. The second says 4 and 3. Which is better?
#
# The example is from Liu and Yang (2008), as described in [Koskela
# (2017)](../reference/bibliography.md). The usual measure of a rating predictor is its error.

# %%
import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.examples import film, titled
from rankcf.report.notebook import read_dataset, show, show_text, table

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
truth = np.array([3, 4])
first, second = np.array([2, 5]), np.array([4, 3])

guesses = {"First": first, "Second": second}
{name: float(np.abs(guess - truth).mean().round(3)) for name, guess in guesses.items()}

# %% [markdown]
# But nobody shows you a predicted rating. They show you a list, and a list is right if it orders
# every pair of films as you would:


# %%
def order(stars):
    return np.sign(stars[:, None] - stars)


right = {
    name: np.array_equal(order(guess), order(truth)) for name, guess in guesses.items()
}
right

# %% tags=["remove-input"]
films = ["Titanic", "The Matrix", *map(str, range(3, len(truth) + 1))][: len(truth)]
canvas, panels = plots.figure(2, height=2.6, sharey=True)
for axes, (name, guess) in zip(panels, guesses.items(), strict=True):
    axes.plot(films, truth, "o-", color=plots.GREY, label="true")
    axes.plot(films, guess, "s--", color=plots.BLUE, label="guessed")
    axes.set(
        title=f"{name}: {'right' if right[name] else 'wrong'} order", xlabel="film"
    )
    axes.margins(0.4, 0.25)
panels[0].set_ylabel("stars")
panels[0].legend(frameon=False)
show(
    canvas,
    "Each recommender's guesses beside the truth. A right order slopes the same way as the truth.",
)

# %% [markdown]
# ## Three ways to aim at an order
#
# That observation started a line of *ranking-oriented* methods. They differ in what they treat as
# one piece of evidence.
#
# | Family | One piece of evidence | In this book |
# |---|---|---|
# | Pointwise | Ann gave *Titanic* 3 stars | [PointCF](../methods/pointcf.ipynb), biased matrix factorisation |
# | Pairwise | Ann prefers *The Matrix* to *Titanic* | [EigenRank](../methods/eigenrank.ipynb), [VSRank](../methods/vsrank.ipynb) |
# | Listwise | Ann's whole order | [ListCF](../methods/listcf.ipynb), [DO-NMF](../methods/donmf.ipynb), [CoFiRank and ListRank-MF](../methods/factorization.ipynb) |
#
# The example shows that a small error does not guarantee a good order. It does not show that aiming
# at small errors gives worse orders in practice: a perfect rating predictor is also a perfect
# ranker. That is a question for experiments, and [the verdict](../findings/verdict.ipynb) answers
# it.
#
# ## Two jobs
#
# "Make a list" hides two different jobs, and the library has a call for each. **`rank`** orders
# items that someone else chose, such as search results or tonight's programme. **`recommend`**
# searches the whole catalogue.

# %%
ratings = read_dataset(dataset, reading)
model = rankcf.PointCF().fit(ratings)

# 5 stars and 1, on this data's scale. Data without these films gets its most rated items.
loved, disliked = np.interp([5, 1], (0.5, 5), ratings.scale)
me = {
    film(ratings, "Alien (1979)", otherwise=0): loved,
    film(ratings, "Blade Runner", otherwise=1): loved,
    film(ratings, "Grease (1978)", otherwise=2): disliked,
}
tonight = [
    film(ratings, title, otherwise=n)
    for n, title in enumerate(["Pretty Woman", "Brazil", "Twister"], 3)
]
table(titled(model.rank_for(me, tonight), ratings))

# %%
table(titled(model.recommend_for(me, n=5), ratings))

# %% [markdown]
# The thesis that this book re-examines tests the first job. The DO-NMF paper tests the second. A
# method can be good at one and useless at the other, so every result in this book names its
# protocol.
#
# ## Exercise
#
# Add 100 to every one of the first recommender's guesses. What happens to its error, and to its
# list?

# %% tags=["hide-cell"]
shifted = first + 100
assert np.array_equal(order(shifted), order(first))
show_text(
    f"The error becomes {np.abs(shifted - truth).mean():.0f} stars and the list does not change. A ranker is free of everything that keeps the order."
)
