# ---
# jupyter:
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
# (2017)](../reference/bibliography.md). By the usual measure of a rating predictor, its error, the
# two are equal:

# %%
import numpy as np

truth = np.array([3, 4])
first, second = np.array([2, 5]), np.array([4, 3])

assert np.allclose([np.abs(first - truth).mean(), np.abs(second - truth).mean()], 1)

# %% [markdown]
# But nobody shows you a predicted rating. They show you a list, and only the first recommender gets
# the list right:

# %%
assert list(np.argsort(-first)) == list(np.argsort(-truth))
assert list(np.argsort(-second)) != list(np.argsort(-truth))

# %% tags=["remove-input"]
from rankcf.report import plots
from rankcf.report.notebook import show, show_text, table

canvas, panels = plots.figure(2, height=2.6, sharey=True)
for axes, guess, name in zip(
    panels, (first, second), ("First: right order", "Second: wrong order"), strict=True
):
    axes.plot(["Titanic", "The Matrix"], truth, "o-", color=plots.GREY, label="true")
    axes.plot(
        ["Titanic", "The Matrix"], guess, "s--", color=plots.BLUE, label="guessed"
    )
    axes.set(title=name, xlim=(-0.4, 1.4), ylim=(1, 5.5), xlabel="film")
panels[0].set_ylabel("stars")
panels[0].legend(frameon=False)
show(
    canvas,
    "Two guesses, each one star off. One slopes the same way as the truth and one does not.",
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
import rankcf
from rankcf.report.examples import film, titled

ratings = rankcf.read_ratings("ml-small")
model = rankcf.PointCF().fit(ratings)

me = {
    film(ratings, "Alien (1979)"): 5,
    film(ratings, "Blade Runner"): 5,
    film(ratings, "Grease (1978)"): 1,
}
tonight = [film(ratings, title) for title in ("Pretty Woman", "Brazil", "Twister")]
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
assert list(np.argsort(-shifted)) == list(np.argsort(-first))
show_text(
    f"The error grows to {np.abs(shifted - truth).mean():.0f} stars and the list does not change. A ranker is free of everything that keeps the order."
)
