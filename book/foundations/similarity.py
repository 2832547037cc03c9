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
# ```{index} cosine similarity, Pearson correlation, Kendall's tau
# ```
#
# Every neighbourhood method asks one question first: whose taste is like yours? A
# {term}`similarity` answers with a number for each pair of users, which is high if they agree. This
# chapter builds the three classic ones.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, show
from rankcf_book.examples import as_ratings, corner, matrix_table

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
# (koskela-table-2)=
# ## Four viewers (thesis, Table 2)
#
# The thesis takes this example from {cite:t}`kantor2011`. Look at the rows before you read on. Who
# is most like Eric?

# %%
_ = np.nan
users = ["John", "Lucy", "Eric", "Diane"]
films = ["The Matrix", "Titanic", "Die Hard", "Forrest Gump", "Wall-E"]
R = np.array([[5, 1, _, 2, 2], [1, 5, 2, 5, 5], [2, _, 3, 5, 4], [4, 3, 5, 3, _]])
john, lucy, eric = R[:3]
matrix_table(R, users, films)

# %% [markdown]
# We can compare two users only on the films that both rated, which are called their *co-rated*
# items.


# %%
def co_rated(u, v):
    both = ~np.isnan(u) & ~np.isnan(v)
    return u[both], v[both]


co_rated(john, lucy)

# %% [markdown]
# ## Cosine
#
# Treat the two lists of co-ratings as vectors $x$ and $y$. If the users agree, the vectors point
# the same way, and the cosine of the angle between them is near 1:
#
# $$
# \cos(x, y) = \frac{x \cdot y}{\|x\|\,\|y\|}.
# $$ (cosine)
#
# Where a similarity is undefined, as it is for users who share nothing, we count it as 0.


# %%
def cosine(u, v):
    x, y = co_rated(u, v)
    norms = np.sqrt((x @ x) * (y @ y))
    return x @ y / norms if norms > 1e-12 else 0.0


print(f"{cosine(john, lucy):.2f}")

# %% [markdown]
# In the thesis's table, John and Lucy disagree about almost everything, and yet {eq}`cosine` finds
# them fairly alike. Stars are all positive, so all the vectors point roughly the same way, and one
# star counts as a weak liking rather than as a dislike.
#
# (koskela-table-3)=
# ## Pearson correlation (thesis, Table 3)
#
# The repair is to *centre* the ratings, by subtracting each user's mean $\bar r_u$. A film below
# that mean then counts against, and a generous rater becomes comparable with a harsh one. The
# cosine of the centred ratings is the *Pearson correlation*, which runs from $-1$ to $1$:
#
# $$
# s_{uv} = \cos(x - \bar r_u,\; y - \bar r_v).
# $$ (pearson)
#
# The mean in {eq}`pearson` is over *all* of a user's ratings, and not only the shared ones.
# Libraries differ on this point, and the thesis's numbers come out only in this way.


# %%
def pearson(u, v):
    return cosine(u - np.nanmean(u), v - np.nanmean(v))


ours = np.array([[pearson(u, v) for v in R] for u in R])
matrix_table(ours, users, users, 3)

# %% tags=["hide-input"]
canvas, panels = plots.figure(2, height=3, sharey=True)
for axes, other, name in zip(panels, (lucy, john), ("Lucy", "John"), strict=True):
    axes.scatter(other - np.nanmean(other), eric - np.nanmean(eric), color=plots.BLUE)
    axes.axhline(0, color=plots.GREY)
    axes.axvline(0, color=plots.GREY)
    axes.set(
        xlabel=f"stars above {name}'s mean", title=f"Pearson {pearson(eric, other):.2f}"
    )
panels[0].set_ylabel("stars above Eric's mean")
show(
    canvas,
    "Eric's centred ratings against Lucy's and John's. Each dot is a co-rated film",
    "centred",
)

# %% [markdown]
# In {numref}`centred`, a film in the upper right or the lower left quarter adds to the correlation,
# and a film in either of the other two subtracts from it. The thesis prints the following values.

# %% tags=["hide-input"]
# The thesis's own ratings, which stay as printed when you edit R.
TABLE_2 = np.array([[5, 1, _, 2, 2], [1, 5, 2, 5, 5], [2, _, 3, 5, 4], [4, 3, 5, 3, _]])
VIEWERS = ["John", "Lucy", "Eric", "Diane"]
FILMS = ["The Matrix", "Titanic", "Die Hard", "Forrest Gump", "Wall-E"]
table_3 = np.array(
    [
        [1, -0.938, -0.839, 0.659],
        [-0.938, 1, 0.922, 0.994],
        [-0.839, 0.992, 1, -0.659],
        [0.659, -0.787, -0.659, 1],
    ]
)
matrix_table(table_3, VIEWERS, VIEWERS, 3)
computed = np.array([[pearson(u, v) for v in TABLE_2] for u in TABLE_2])
assert np.argwhere(np.abs(computed - table_3) > 0.001).tolist() == [[1, 3], [2, 1]]

# %% [markdown]
# All but two agree with ours. Those two are misprints, because a table of similarities must be
# symmetric, and in each case the mirror entry is ours.
#
# (koskela-table-4)=
# ## Between items (thesis, Table 4)
#
# Nothing in the formula cares that the rows are people. Applied to the columns, it compares films.
# Each cell shows our value, with the printed one in brackets.

# %% tags=["hide-input"]
between_films = np.array([[pearson(i, j) for j in TABLE_2.T] for i in TABLE_2.T])
table_4 = np.array(
    [
        [1, -0.943, 0.882, -0.974, -0.977],
        [-0.943, 1, -0.625, 0.931, 0.994],
        [0.882, -0.625, 1, -0.804, -1],
        [-0.974, 0.931, -0.804, 1, 0.930],
        [-0.977, 0.994, -1, 0.930, 1],
    ]
)
assert np.allclose(between_films, table_4, atol=0.001)
matrix_table(
    np.vectorize("{:.3f} ({:.3f})".format)(between_films, table_4), FILMS, FILMS
)

# %% [markdown]
# ## Kendall's tau
#
# Pearson ignores where a user's scale starts and how wide it is, but it still takes the gaps
# between stars at face value. A ranking method would rather trust only the order. Take every pair
# of co-rated films. The pair is *concordant* if both users order it in the same way, and
# *discordant* if they order it oppositely. With $c$ co-rated films there are $c(c-1)/2$ pairs, and
#
# $$
# \tau = \frac{\text{concordant} - \text{discordant}}{c(c-1)/2}.
# $$ (tau)
#
# Multiplying the signs of the two users' differences gives $+1$ for a concordant pair, $-1$ for a
# discordant one, and 0 if either user has a tie. So {eq}`tau` is the mean of those products.
#
# Ratings tie very often, and there is a second way to treat that. Public code attributed to the
# authors of a later method, ListCF, counts every pair that is not discordant as agreement. We offer
# both forms.


# %%
def kendall_tau(u, v, ties_agree=False):
    x, y = co_rated(u, v)
    i, j = np.triu_indices(len(x), 1)  # every pair of shared items
    if len(i) == 0:
        return 0.0
    agreement = np.sign(x[i] - x[j]) * np.sign(y[i] - y[j])
    return 1 - 2 * np.mean(agreement < 0) if ties_agree else np.mean(agreement)


all_fours = np.full(len(lucy), 4.0)
print(f"Eric and Lucy: {kendall_tau(eric, lucy):.2f}")
print(
    "4 stars for all, and Lucy:",
    kendall_tau(all_fours, lucy),
    "or",
    kendall_tau(all_fours, lucy, ties_agree=True),
)

# %% [markdown]
# The choice matters. Somebody who gives every film 4 stars has told us nothing about their taste.
# The first form says so, while the second makes them everybody's perfect match.
#
# ## The same in the library
#
# The library computes these for millions of pairs with compiled code. Here we check it against our
# three functions, for one user against all the others in a corner of real ratings.

# %%
real, _titles = corner(ratings)
for name, ours in {"cosine": cosine, "pearson": pearson, "tau": kendall_tau}.items():
    theirs = rankcf.PointCF(similarity=name).fit(as_ratings(real)).similarities(0)
    by_hand = [ours(real[0], real[v]) for v in theirs["user"]]
    assert np.allclose(theirs["similarity"], by_hand, atol=1e-6)
    print(f"{name}: from {min(by_hand):.2f} to {max(by_hand):.2f}")

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Work out Kendall's tau for Eric and Diane.

# %% tags=["hide-cell"]
# They share three films, which Eric rates 2, 3, 5 and Diane 4, 5, 3.
# The first pair is concordant and the other two are discordant, so tau is (1 - 2) / 3.
print(f"{kendall_tau(eric, R[3]):.3f}")

# %% [markdown]
# **2. By hand.** Replace each of Lucy's ratings $r$ by $2r + 1$, and then by $r^3$. Which of her
# similarities to Eric stay the same?

# %% tags=["hide-cell"]
# Pearson survives a shift and a stretch. Only tau survives any change that keeps the order.
for changed in (2 * lucy + 1, lucy**3):
    measures = (cosine, pearson, kendall_tau)
    print([s.__name__ for s in measures if np.isclose(s(changed, eric), s(lucy, eric))])

# %% [markdown]
# **3. Implement.** *Spearman's correlation* is Pearson's, applied to each user's ranks in place of
# their ratings. Write it, and check that it survives cubing too.

# %% tags=["hide-cell"]
from scipy.stats import rankdata


def spearman(u, v):
    return pearson(rankdata(u, nan_policy="omit"), rankdata(v, nan_policy="omit"))


assert np.isclose(spearman(lucy**3, eric), spearman(lucy, eric))
print(f"{spearman(lucy, eric):.3f}")

# %% [markdown]
# **4. Experiment.** Draw pairs of users who rate at random. How often is their Pearson correlation
# above 0.8 if they share 2, 5 or 20 films? Keep the answer in mind for [the chapter on
# overlap](../methods/overlap.ipynb).

# %% tags=["hide-cell"]
rng = np.random.default_rng(seed)
for shared in (2, 5, 20):
    strangers = rng.integers(1, 6, (1000, 2, 30)).astype(float)
    strangers[:, 0, shared:] = np.nan
    print(
        f"{shared} films: {np.mean([pearson(u, v) > 0.8 + 1e-9 for u, v in strangers]):.1%}"
    )
