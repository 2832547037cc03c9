# ---
# jupyter:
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
import numpy as np
import polars as pl

import rankcf
from rankcf.methods.plain.aggregation import greedy_order, preferences, random_walk
from rankcf.report import plots
from rankcf.report.examples import as_ratings, matrix_table
from rankcf.report.notebook import results, show, show_text, source, table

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
psi = preferences(votes, weights=np.ones(3))
matrix_table(psi, films, films)

# %%
order = [films[i] for i in greedy_order(psi)]
shares = random_walk(psi, jump=np.ones(3), alpha=1.0)
order, shares.round(3).tolist()

# %% [markdown]
# The greedy order overrules only Cy, whose preference is the weakest. To check it against the
# library we add two films on which you and all three friends agree, so that each friend has
# similarity 1.

# %%
R = np.c_[np.vstack([votes, [_, _, _]]), [5] * 4, [1] * 4]
everyone = as_ratings(R, [*friends, "you"], [*films, "Alien", "Grease"])
assert (
    rankcf.EigenRank.published().fit(everyone).recommend(["you"])["item"].to_list()
    == order
)

walker = rankcf.EigenRank.published(aggregation="walk", alpha=1.0, rated_in_walk=0).fit(
    everyone
)
walked = dict(walker.recommend(["you"]).select("item", "score").rows())
assert np.allclose([walked[name] for name in films], shares)

# %% [markdown]
# ## A picture

# %% tags=["remove-input"]
canvas, (graph, walk) = plots.figure(2, height=3.2)
color, places = (
    plots.look("eigenrank")["color"],
    np.array([[0, 1], [-1, -0.6], [1, -0.6]]),
)
graph.scatter(*places.T, s=6000 * shares, color=color, alpha=0.6)
for name, place in zip(films, places, strict=True):
    graph.text(*place, name, ha="center", va="center")
for better, worse in np.argwhere(psi > 0):
    arrow = {
        "arrowstyle": "-|>",
        "lw": psi[better, worse],
        "shrinkA": 32,
        "shrinkB": 32,
        "color": plots.DARK,
    }
    graph.annotate("", places[better], places[worse], arrowprops=arrow)
    graph.text(
        *(0.68 * (places[better] + places[worse])),
        f"{psi[better, worse]:.0f}",
        ha="center",
        va="center",
    )
graph.set(
    xlim=(-1.7, 1.7), ylim=(-1.3, 1.7), title="Arrows point to the preferred film"
)
graph.axis("off")
step = np.exp(psi.T) / np.exp(psi.T).sum(axis=1, keepdims=True)
path = np.array([np.linalg.matrix_power(step, t)[1] for t in range(13)])
for name, share, style in zip(films, path.T, ("-", "--", ":"), strict=True):
    walk.plot(share, style, color=plots.DARK, label=name)
walk.set(
    xlabel="steps",
    ylabel="chance of being at the film",
    title="A walk that starts at Heat",
)
walk.legend(frameon=False)
show(
    canvas,
    "Three films in a cycle of preferences, and the walk's probabilities settling after a few steps",
)

# %% [markdown]
# The walk goes round the cycle, but lingers where the way out is weakest. A circle's area is the
# film's final share.
#
# ## On real ratings

# %%
ratings = rankcf.read_ratings("ml-small")
comparison = rankcf.compare(
    ratings,
    [
        rankcf.Entry("eigenrank", published=True, label="published"),
        rankcf.Entry("eigenrank", label="defaults"),
        rankcf.Entry("eigenrank", {"aggregation": "walk"}, label="defaults, walk"),
    ],
    repeats=3,
)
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
# A neighbour can speak about a pair only by having rated *both* films. That is rare, and rarer
# still among the neighbours that `published` picks, who tend to be light raters with a lucky
# agreement.

# %%
from rankcf.report.examples import as_matrix

train, test = rankcf.holdout(ratings)
model, silent = rankcf.EigenRank.published().fit(train), []
lists = test.to_frame().group_by("user", maintain_order=True).agg("item")
for user, items in lists.head(100).rows():
    seen = 1.0 * ~np.isnan(as_matrix(train, model.neighbors_of(user)["user"], items))
    silent.append(np.mean((seen.T @ seen)[np.triu_indices(10, 1)] == 0))

# %% tags=["remove-input"]
assert np.mean(silent) > 0.5
show_text(
    f"For the first 100 users, no neighbour has an opinion on {np.mean(silent):.0%} of the pairs that have to be ordered."
)

# %% [markdown]
# ## Exercises
#
# Suppose that every neighbour has rated every candidate. How does the greedy order then relate to
# PointCF's?

# %% tags=["hide-cell"]
full, weights = np.random.default_rng(0).uniform(1, 5, (8, 6)), np.linspace(0.2, 1, 8)
assert greedy_order(preferences(full, weights)) == list(np.argsort(-weights @ full))
show_text(
    "They are the same. Each preference is then a difference of two weighted means, and the neighbours' own means cancel. Pairs add something only when ratings are missing."
)

# %% [markdown]
# Try all six orders of the puzzle. Is the greedy one the best?

# %% tags=["hide-cell"]
from itertools import permutations

agreement = {
    ", ".join(films[i] for i in p): np.triu(psi[np.ix_(p, p)]).sum()
    for p in permutations(range(3))
}
assert np.isclose(agreement[", ".join(order)], max(agreement.values()))
table(
    pl.DataFrame(
        {"order": list(agreement), "net preference": list(agreement.values())}
    ),
    0,
)
