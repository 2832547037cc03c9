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
# # EigenRank: ask your neighbours about pairs
#
# ## A puzzle
#
# You must choose among three films. Three friends with taste like yours have each seen two of them.

# %%
from itertools import cycle, permutations

import numpy as np
import polars as pl

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.methods.plain.aggregation import greedy_order, preferences, random_walk
from rankcf.report import plots
from rankcf.report.examples import as_matrix, as_ratings, matrix_table
from rankcf.report.notebook import (
    is_ours,
    read_dataset,
    results,
    show,
    show_text,
    source,
    table,
)

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
alpha = 1.0  # how often the worked example's walk follows a preference
seed = 0  # of the random splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
_ = np.nan
friends, films = ["Ann", "Ben", "Cy"], ["Fargo", "Heat", "Casino"]
votes = np.array([[5, 2, _], [_, 5, 3], [3, _, 4]])
matrix_table(votes, friends, films)

# %% [markdown]
# Ann prefers *Fargo* to *Heat*. Ben prefers *Heat* to *Casino*. Cy prefers *Casino* to *Fargo*.
# Every order goes against one of them. Which should you take?
#
# ## The idea
#
# EigenRank (Liu and Yang, 2008, as described in [the thesis](../reference/bibliography.md)) never
# predicts a rating. It finds neighbours by [Kendall's tau](../foundations/similarity.ipynb), which
# looks only at order. It asks them how strongly they prefer one film to another. Then it looks for
# the order that goes against the least preference. Finding the very best one is NP-hard, so it
# offers two shortcuts.
#
# ## The formulas
#
# The preference for $i$ over $j$ is a weighted mean over the neighbours who rated both, and 0 if
# none did:
#
# $$\Psi(i, j) = \frac{\sum_v s_{uv}\,(r_{vi} - r_{vj})}{\sum_v s_{uv}}$$

# %% tags=["remove-input"]
source(preferences)

# %% [markdown]
# (koskela-figure-2)=
# ### Greedy order (thesis, Figure 2)
#
# A film's *potential* is the preference for it less the preference against it. Take the film with
# the highest potential, forget its pairs, and repeat.
#
# $$\pi(i) = \sum_j \Psi(i, j) - \sum_j \Psi(j, i)$$

# %% tags=["remove-input"]
source(greedy_order)

# %% [markdown]
# ### Random walk
#
# Picture an undecided viewer who keeps changing their mind, and tends to move to a film that is
# preferred to the current one:
#
# $$p(j \mid i) = \frac{e^{\Psi(j, i)}}{\sum_l e^{\Psi(l, i)}}$$
#
# Rank the films by the share of time spent at each. That share is the chain's leading eigenvector,
# which gives the method its name. With probability $1 - \alpha$ the viewer instead jumps, favouring
# films that they themselves rated highly.

# %% tags=["remove-input"]
source(random_walk)

# %% [markdown]
# The thesis does not describe the jump, and we infer its form: a candidate draws jumps with weight
# 1, and a film that the user rated with weight $e^{r_{ui} - \bar r_u}$. The user's 50 best-rated
# films join the walk (`rated_in_walk`), so candidates that the neighbours prefer *to those* gain.
#
# ## A worked example

# %%
psi = preferences(votes, weights=np.ones(len(votes)))
digits = 0 if np.allclose(psi, psi.round()) else 2
matrix_table(psi, films, films, digits)

# %%
order = [films[i] for i in greedy_order(psi)]
shares = random_walk(psi, jump=np.ones(len(films)), alpha=alpha)
order, shares.round(3).tolist()

# %% tags=["remove-input"]
overruled = [
    name
    for name, stars in zip(friends, votes[:, greedy_order(psi)], strict=True)
    if np.triu(stars[:, None] < stars).any()
]
show_text(f"The greedy order overrules {' and '.join(overruled) or 'nobody'}.")

# %% [markdown]
# To check it against the library we add two films on which you and all the friends agree, so that
# each friend has similarity 1. The two may break a tie differently, so we check that the plain code
# leaves the library's order as it is.

# %%
R = np.vstack([votes, [_] * len(films)])
R = np.c_[R, [5] * len(R), [1] * len(R)]
everyone = as_ratings(R, [*friends, "you"], [*films, "a classic", "a flop"])
asked = pl.DataFrame({"user": "you", "item": films})

ranked = rankcf.EigenRank.published().fit(everyone).rank(asked)
listed = [films.index(name) for name in ranked["item"]]
assert greedy_order(psi[np.ix_(listed, listed)]) == list(range(len(films)))

walker = rankcf.EigenRank.published(aggregation="walk", alpha=alpha, rated_in_walk=0)
walked = dict(walker.fit(everyone).rank(asked).select("item", "score").rows())
assert np.allclose([walked[name] for name in films], shares, atol=1e-5)

# %% [markdown]
# ## A picture

# %% tags=["remove-input"]
canvas, (graph, walk) = plots.figure(2, height=3.2)
color = plots.look("eigenrank")["color"]
angles = np.linspace(0, 2 * np.pi, len(films), endpoint=False)
places = 1.1 * np.c_[-np.sin(angles), np.cos(angles)]
graph.scatter(*places.T, s=6000 * shares.clip(0), color=color, alpha=0.6)
for name, place in zip(films, places, strict=True):
    graph.text(*place, name, ha="center", va="center")
for better, worse in np.argwhere(psi > 0):
    arrow = {
        "arrowstyle": "-|>",
        "lw": 3 * psi[better, worse] / psi.max(),
        "shrinkA": 32,
        "shrinkB": 32,
        "color": plots.DARK,
    }
    graph.annotate("", places[better], places[worse], arrowprops=arrow)
    graph.text(
        *(0.68 * (places[better] + places[worse])),
        f"{psi[better, worse]:.{digits}f}",
        ha="center",
        va="center",
    )
graph.set(
    xlim=(-1.7, 1.7), ylim=(-1.3, 1.7), title="Arrows point to the preferred film"
)
graph.axis("off")
step = np.exp(psi.T) / np.exp(psi.T).sum(axis=1, keepdims=True)
step = alpha * step + (1 - alpha) / len(films)
path = np.array([np.linalg.matrix_power(step, t)[1] for t in range(13)])
for name, share, style in zip(films, path.T, cycle(["-", "--", ":", "-."])):
    walk.plot(share, style, color=plots.DARK, label=name)
walk.set(
    xlabel="steps",
    ylabel="chance of being at the film",
    title=f"A walk that starts at {films[1]}",
)
walk.legend(frameon=False)
show(
    canvas,
    "The preferences between the films as arrows, and the walk's probabilities step by step",
)

# %% [markdown]
# The walk follows the arrows, but lingers where the way out is weakest. A circle's area is the
# film's final share.
#
# ## On real ratings

# %%
ratings = read_dataset(dataset, reading)
comparison = rankcf.compare(
    ratings,
    [
        rankcf.Entry("eigenrank", published=True, label="published"),
        rankcf.Entry("eigenrank", label="defaults"),
        rankcf.Entry("eigenrank", {"aggregation": "walk"}, label="defaults, walk"),
    ],
    repeats=3,
    seed=seed,
)
as_written = is_ours(ratings) and seed == 0
if as_written:
    assert comparison.beats("item-mean", "published")
    assert comparison.beats("defaults", "published")
results(comparison)

# %% [markdown]
# `published` counts ties as agreement, has no overlap weighting and orders greedily, as the public
# code does. The defaults use the thesis's tau, with the same overlap weighting and prior as
# PointCF.
#
# ## Where it fails
#
# A neighbour can speak about a pair only by having rated *both* films. In the bundled ratings that
# is rare, and rarer still among the neighbours that `published` picks, who tend to be light raters
# with a lucky agreement.

# %%
train, test = rankcf.Protocol("holdout").split(ratings, seed)
model, silent = rankcf.EigenRank.published().fit(train), []
lists = test.to_frame().group_by("user", maintain_order=True).agg("item")
for user, items in lists.head(100).rows():
    seen = 1.0 * ~np.isnan(as_matrix(train, model.neighbors_of(user)["user"], items))
    silent.append(np.mean((seen.T @ seen)[np.triu_indices(len(items), 1)] == 0))

# %% tags=["remove-input"]
if as_written:
    assert np.mean(silent) > 0.5
show_text(
    f"For the first {len(silent)} users, no neighbour has an opinion on {np.mean(silent):.0%} of the pairs that have to be ordered."
)

# %% [markdown]
# ## Exercises
#
# Suppose that every neighbour has rated every candidate. How does the greedy order then relate to
# PointCF's?

# %% tags=["hide-cell"]
full, weights = np.random.default_rng(0).uniform(1, 5, (8, 6)), np.linspace(0.2, 1, 8)
means = (weights @ full)[greedy_order(preferences(full, weights))]
assert (np.diff(means) < 1e-6).all()
show_text(
    "They are the same. Each preference is then a difference of two weighted means, and the neighbours' own means cancel. Pairs add something only when ratings are missing."
)

# %% [markdown]
# Try every order of the puzzle. Is the greedy one the best?

# %% tags=["hide-cell"]
agreement = {
    ", ".join(films[i] for i in p): np.triu(psi[np.ix_(p, p)]).sum()
    for p in permutations(range(len(films)))
}
is_best = np.isclose(agreement[", ".join(order)], max(agreement.values()))
show_text("Here it is." if is_best else "Not here: it is only a shortcut.")
table(
    pl.DataFrame(
        {"order": list(agreement), "net preference": list(agreement.values())}
    ),
    digits,
)
