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
# # Similarities
#
# Every neighbourhood method asks one question first: whose taste is like yours? This chapter gives
# the classic answers and shows the weakness that they share.
#
# (koskela-table-2)=
# ## Four viewers (thesis, Table 2)
#
# The thesis takes this example from the *Recommender Systems Handbook*. Eric has not seen
# *Titanic*.

# %%
import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.methods.plain.similarity import (
    co_rated,
    cosine,
    kendall_tau,
    overlap_weight,
    pearson,
)
from rankcf.report import plots
from rankcf.report.examples import as_ratings, matrix_table, someone
from rankcf.report.notebook import is_ours, read_dataset, show, show_text, source
from rankcf.report.tables import markdown_text

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
user = "100"  # or, in data without this id, a fairly active user
neighbors = 50  # how many of the most similar users to mark
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
_ = np.nan
users = ["John", "Lucy", "Eric", "Diane"]
films = ["The Matrix", "Titanic", "Die Hard", "Forrest Gump", "Wall-E"]
R = np.array([[5, 1, _, 2, 2], [1, 5, 2, 5, 5], [2, _, 3, 5, 4], [4, 3, 5, 3, _]])
john, lucy, eric = R[:3]
matrix_table(R, users, films)

# %% [markdown]
# ## Cosine
#
# Treat two users' ratings of their shared films as vectors $x$ and $y$, and measure the angle
# between them:
#
# $$\cos(x, y) = \frac{x \cdot y}{\|x\|\,\|y\|}$$

# %% tags=["remove-input"]
source(co_rated, cosine)
opposed = kendall_tau(john, lucy) < 0 < cosine(john, lucy)
verdict = "mostly disagree, yet their cosine is" if opposed else "have a cosine of"
show_text(
    f"John and Lucy {verdict} {cosine(john, lucy):.2f}. When stars are all positive, all the vectors point roughly the same way."
)

# %% [markdown]
# (koskela-table-3)=
# ## Pearson correlation (thesis, Table 3)
#
# Subtract each user's mean first, so that a film below that mean counts as a dislike:
#
# $$s(u, v) = \cos(x - \bar r_u,\; y - \bar r_v)$$

# %% tags=["remove-input"]
source(pearson)

# %%
ours = np.array([[pearson(u, v) for v in R] for u in R])
matrix_table(ours, users, users, 3)

# %% [markdown]
# The thesis prints these values:

# %% tags=["remove-input"]
# The thesis's own ratings, which stay as printed when you edit R.
TABLE_2 = np.array([[5, 1, _, 2, 2], [1, 5, 2, 5, 5], [2, _, 3, 5, 4], [4, 3, 5, 3, _]])
VIEWERS = ["John", "Lucy", "Eric", "Diane"]
FILMS = ["The Matrix", "Titanic", "Die Hard", "Forrest Gump", "Wall-E"]
printed = np.array(
    [
        [1, -0.938, -0.839, 0.659],
        [-0.938, 1, 0.922, 0.994],
        [-0.839, 0.992, 1, -0.659],
        [0.659, -0.787, -0.659, 1],
    ]
)
matrix_table(printed, VIEWERS, VIEWERS, 3)
computed = np.array([[pearson(u, v) for v in TABLE_2] for u in TABLE_2])
assert np.argwhere(np.abs(computed - printed) > 0.001).tolist() == [[1, 3], [2, 1]]

# %% [markdown]
# On the thesis's ratings, all but two agree with the formula. The two are misprints: a similarity
# table must be symmetric, and in each case the mirror entry is ours. The compiled library gives the
# same numbers as the plain formula:

# %%
found = dict(
    rankcf.PointCF.published()
    .fit(as_ratings(R, users, films))
    .similarities(users[2])
    .select("user", "similarity")
    .rows()
)
assert np.allclose([found.get(name, 0) for name in users], ours[2], atol=1e-6)

# %% [markdown]
# (koskela-table-4)=
# ## Between items (thesis, Table 4)
#
# The same formula on columns compares films. Each cell shows our value for the thesis's ratings,
# and the printed one in brackets.

# %%
between_films = np.array([[pearson(i, j) for j in TABLE_2.T] for i in TABLE_2.T])

# %% tags=["remove-input"]
printed = np.array(
    [
        [1, -0.943, 0.882, -0.974, -0.977],
        [-0.943, 1, -0.625, 0.931, 0.994],
        [0.882, -0.625, 1, -0.804, -1],
        [-0.974, 0.931, -0.804, 1, 0.930],
        [-0.977, 0.994, -1, 0.930, 1],
    ]
)
assert np.allclose(between_films, printed, atol=0.001)
matrix_table(
    np.vectorize("{:.3f} ({:.3f})".format)(between_films, printed), FILMS, FILMS
)

# %% [markdown]
# ## Kendall's tau
#
# A ranking method cares only about order. Take every pair of shared films. The pair is *concordant*
# if both users order it the same way, and *discordant* if they order it oppositely. With $c$ shared
# films,
#
# $$\tau = \frac{\text{concordant} - \text{discordant}}{c(c-1)/2}$$
#
# Ratings tie very often, and a tie is neither. Public code attributed to the ListCF authors uses
# $1 - 4\,\text{discordant} / (c(c-1))$ instead, which counts each tie as agreement. The library has
# both.

# %% tags=["remove-input"]
source(kendall_tau)
all_fours = np.full(len(lucy), 4.0)
show_text(
    f"The choice matters. Someone who gives every film 4 stars has a tau of {kendall_tau(all_fours, lucy):.0f} with Lucy by the first form, and {kendall_tau(all_fours, lucy, True):.0f} by the second."
)

# %% [markdown]
# ## The shared weakness
#
# Two strangers who both rated just two films will often agree perfectly, by luck. Here is one real
# user against all the others:

# %%
ratings = read_dataset(dataset, reading)
who = someone(ratings, user)
model = rankcf.PointCF.published().fit(ratings, lazy=True)
others = model.similarities(who).remove(user=who)
shared, plain = others["shared"].to_numpy(), others["similarity"].to_numpy()
weighted = plain * shared / (shared + 50)

# %% tags=["remove-input"]
canvas, panels = plots.figure(2, height=3)
overlaps, top = [], min(max(neighbors, 1), len(others))
for axes, values, name in zip(
    panels, (plain, weighted), ("Pearson", "Pearson × c / (c + 50)"), strict=True
):
    chosen = values >= np.sort(values)[-top:].min(initial=np.inf) - 1e-9
    overlaps.append(np.median(shared[chosen]) if top else 0)
    axes.scatter(shared[~chosen], values[~chosen], s=7, color=plots.GREY)
    axes.scatter(
        shared[chosen], values[chosen], s=14, color=plots.BLUE, label="most similar"
    )
    axes.set(xlabel="shared films, c", ylabel=name)
panels[0].legend(frameon=False, loc="lower right")
show(
    canvas,
    "Similarity against overlap, before and after weighting, with the most similar users marked",
)
if is_ours(ratings) and (user, neighbors) == ("100", 50):
    assert overlaps[0] < overlaps[1] / 3
show_text(
    f"The {top} most similar users have a median overlap of {overlaps[0]:.0f} with user {markdown_text(str(who))}. After the discount on the right, it is {overlaps[1]:.0f}."
)

# %% [markdown]
# The top of a noisy ranking is mostly noise. The cure is *overlap weighting*: multiply the
# similarity by something that grows with $c$. It is one setting, `overlap`, which every
# neighbourhood method in the library shares. The idea is not ours. The capped form is the
# *significance weighting* of Herlocker, Konstan and Riedl (2002), and $c / (c + h)$ is the
# *shrinkage* of Koren (2008), both as described in the wider literature.

# %% tags=["remove-input"]
source(overlap_weight)

# %% [markdown]
# Keep it in mind. Two of the thesis's four methods have such a discount hidden in them, and two do
# not.

# %% [markdown]
# ## Exercise
#
# Replace each of Lucy's ratings $r$ by $r^3$. Which of her similarities to Eric stay the same?

# %% tags=["hide-cell"]
assert np.isclose(kendall_tau(lucy**3, eric), kendall_tau(lucy, eric))
measures = {"cosine": cosine, "Pearson": pearson, "tau": kendall_tau}
same = [
    name for name, s in measures.items() if np.isclose(s(lucy**3, eric), s(lucy, eric))
]
show_text(
    f"Unchanged: {', '.join(same)}. Only tau is sure to be, because cubing keeps the order. This is the sense in which tau ignores how a person uses the scale."
)
