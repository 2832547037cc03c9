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
# # The shortlist: first find, then order
#
# ```{index} two-stage recommender
# ```
#
# [PointCF](pointcf.ipynb) was built to order films that somebody hands it. What happens if we hand
# its published form the whole catalogue?

# %%

import numpy as np

import rankcf
from rankcf import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, show_text, table
from rankcf_book.examples import as_ratings, corner, show_top, someone, titled
from rankcf_book.findings import is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
user = "100"  # or, in data without this id, a fairly active user
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
who = someone(ratings, user)
obscure = titled(rankcf.PointCF.published().fit(ratings).recommend([who], n=5), ratings)
table(obscure)

# %% [markdown]
# In the bundled ratings, the list fills with films that almost nobody has seen. A mean over one
# enthusiastic neighbour beats a mean over fifty, and among thousands of films there is always one
# such neighbour. More deeply, PointCF answers the wrong question. It predicts how much you would
# like a film *if* you watched it, and has no idea whether you would.
#
# The usual remedy has two stages. A cheap method that knows what people choose makes a
# {term}`shortlist`, and the rating predictor orders only that. The library does this by default
# whenever such a predictor is asked to `recommend`.
#
# ## Step 1: users who choose as you do
#
# We ignore the stars. Let $c_{uv}$ be the number of items that two users share, and let $n_u$ and
# $n_v$ be their numbers of items. The cosine {eq}`cosine` between their rows of zeros and ones is
# $c_{uv} / \sqrt{n_u n_v}$. We use its square as a weight, which favours the closest users:
#
# $$
# w_{uv} = \frac{c_{uv}^2}{n_u\, n_v}.
# $$ (choice-weight)
#
# The weight {eq}`choice-weight` needs no overlap weighting, because it is made of the overlap.


# %%
def choice_weights(X, user):
    return (X @ X[user]) ** 2 / (X.sum(axis=1) * X[user].sum())


stars, titles = corner(ratings, n_users=60, n_items=150)
X = 1.0 * ~np.isnan(stars)
print(np.sort(choice_weights(X, 0))[::-1][:6].round(2))

# %% [markdown]
# The first of these is the user's weight with themselves, which we leave out.
#
# ## Step 2: count their items
#
# The *evidence* for an item is the total weight of those among the 60 closest users who chose it:
#
# $$
# \text{evidence}_{ui} = \sum_v w_{uv}\, x_{vi}.
# $$ (evidence)
#
# The important thing about {eq}`evidence` is that it is a sum and not a mean. An item that fifty
# neighbours chose gets about fifty times the evidence of an item that one chose. The shortlist is
# the 30 unseen items with the most evidence.

# %%
nearest = chapter("pointcf").nearest


def evidence(X, user, k=60):
    neighbors, weights = nearest(choice_weights(X, user), user, k)
    return np.where(X[user] > 0, -np.inf, weights @ X[neighbors])


shortlist = np.argsort(-evidence(X, 0), kind="stable")[
    : min(30, int((X[0] == 0).sum()))
]
show_top(evidence(X, 0)[shortlist], shortlist, titles)

# %% [markdown]
# ## The whole recommender
#
# The second stage scores the shortlist with [the careful PointCF](overlap.ipynb) that we built
# earlier.

# %%
liking = chapter("overlap").careful_pointcf(stars, 0)
show_top(liking[shortlist], shortlist, titles)

# %% [markdown]
# ## The same in the library
#
# We ask the library for all 30. Its items have the same evidence as ours, which allows for a tie at
# the last place, and it gives them our scores.

# %%
model = rankcf.PointCF().fit(as_ratings(stars))
theirs = model.recommend([0], n=len(shortlist))
assert np.allclose(
    np.sort(evidence(X, 0)[theirs["item"]]), np.sort(evidence(X, 0)[shortlist])
)
assert np.allclose(theirs["score"], liking[theirs["item"]])
print(model.stages())

# %% [markdown]
# ## On real ratings
#
# {numref}`shortlists` has the default settings on five folds of MovieLens-100K. Each rating
# predictor appears with its shortlist and without.

# %% tags=["hide-input"]
study = Comparison.recorded("finding-items", "ml-100k")
shortlisted = [
    label
    for label in study.labels
    if label.endswith("+ shortlist") and not label.startswith("ubcf")
]
finders = ["gp-rank", "ease", "svd", "do-nmf", "nmf"]
canvas, axes = plots.figure(height=4.8)
rows = finders + sorted(shortlisted, key=study.mean, reverse=True)
for place, label in enumerate(rows):
    method = study.entry(label)["method"]
    for one, face in [(label, None)] + [(method, "white")] * (label != method):
        own = study.contrast({one: 1})
        axes.errorbar(
            own.value,
            -place,
            xerr=own.high - own.value,
            markerfacecolor=face,
            **plots.look(method),
        )
axes.set_yticks(-np.arange(len(rows)), [study.entry(label)["method"] for label in rows])
axes.axvline(study.mean("popularity"), color=plots.GREY, linestyle="--")
axes.text(study.mean("popularity"), 0, " popularity", va="center", color=plots.DARK)
axes.set_xlabel("precision@10 (95% interval); hollow: without the shortlist")
show(
    canvas,
    "With a shortlist, every rating predictor is above popularity, but below the five methods at the top, which are built to find items",
    "shortlists",
)

# %% tags=["hide-input"]
assert all(study.beats(label, "popularity") for label in rows), (
    "With a shortlist, every method beats popularity."
)
assert all(study.beats(finder, label) for finder in finders for label in shortlisted), (
    "The methods that find items beat every method that orders a shortlist."
)
best = max(shortlisted, key=study.mean)
show_text(
    f"""Ordering the shortlist by item mean gives a precision of {study.mean("item-mean + shortlist"):.3f}, and the best order of any rating predictor gives {study.mean(best):.3f}. So that no method takes the shortlist's credit, `compare` always reports such a method both ways."""
)

# %% tags=["remove-cell"]
if (
    is_ours(ratings) and seed == 0 and user == "100"
):  # what the text says of the bundled ratings
    assert obscure["ratings"].median() < 10

# %% [markdown]
# This protocol counts any film that the user rated as a hit, even one that they hated, so it gives
# the second stage little chance to show its worth.
#
# ## Exercises
#
# **1. By hand.** You have 10 items. Ann has 10 and shares 5 with you, while Ben has 1,000 and
# shares all of yours. Who gets more weight, and why is that sensible?

# %% tags=["hide-cell"]
# Ben has everything, so the fact that he has your items says little about him.
print(f"Ann {5**2 / (10 * 10):.2f}, Ben {10**2 / (10 * 1000):.2f}")

# %% [markdown]
# **2. Implement.** The second stage cannot recover an item that the first has dropped. Measure the
# share of held-out items that reach a shortlist of each size, which is called its *recall*.

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(stars, seed=seed)
known = 1.0 * ~np.isnan(train)
found = np.array([evidence(known, u) for u in range(len(known))])
place = np.argsort(-found.round(9), axis=1, kind="stable").argsort(axis=1)
for size in (10, 30, 100):
    print(f"{size}: {np.mean(place[~np.isnan(test)] < size):.0%}")

# %% [markdown]
# **3. Experiment.** Vary the setting `shortlist`. Does a longer one help PointCF? Count only
# ratings near the top of the scale as hits.

# %% tags=["hide-cell"]
top = np.interp(4, (1, 5), ratings.scale)
results(
    rankcf.compare(
        ratings,
        ["pointcf"],
        protocol="top-n",
        settings={"pointcf.shortlist": [20, 50, 100]},
        relevant=top,
        splits=1,
        seed=seed,
    )
)
# On the bundled ratings it hurts, because it gives the first stage less of a say.
