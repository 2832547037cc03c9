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
# # VSRank: rare preferences say more
#
# ## A puzzle
#
# You prefer *The Godfather* to *Batman & Robin*. So does Ann. You also prefer *Grease* to *Fargo*,
# and so does Ben. Kendall's tau counts one agreement for each of them. Who is more like you?
#
# ## The idea
#
# Ben is, because nearly everyone agrees with Ann. Search engines have the same problem with common
# words, and solve it with TF-IDF. VSRank (Wang, Sun, Gao and Ma, 2014) borrows the solution. A user
# is a document whose *terms* are preferences, "$i$ over $j$". A term weighs more if the user holds
# it strongly (its *degree*) and if few others do (its *specialty*).
#
# ## The formulas
#
# Let $N_{ij}$ of the $|U|$ users rate $i$ above $j$, and let $N = N_{ij} + N_{ji}$. A tie gives no
# term.
#
# $$\text{degree} = \log_2(1 + |r_{ui} - r_{uj}|)$$
#
# $$\text{specialty} = a \log_2 \frac{N}{N_{ij}} + (1 - a)$$
#
# The confidence $a = \log_{10}(1 + 9N/|U|)$ keeps specialty near 1 when few users have compared the
# pair. The thesis omits these formulas; they are the VSRank paper's.

# %% tags=["remove-input"]
import numpy as np
import polars as pl

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.methods.plain.aggregation import greedy_order, preferences, schulze_wins
from rankcf.methods.plain.similarity import degree, specialty, term_cosine, term_weights
from rankcf.report import plots
from rankcf.report.examples import as_ratings, matrix_table, someone
from rankcf.report.notebook import (
    is_ours,
    read_dataset,
    results,
    show,
    show_text,
    source,
)

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
user = "100"  # or, in data without this id, a fairly active user
seed = 0  # of the random splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %% tags=["remove-input"]
source(degree, specialty, term_weights, term_cosine)

# %% [markdown]
# The paper's own example has 10,000 users, of whom 800 go one way and 200 the other. It prints
# weights of 2.74 and 0.81:

# %%
minority = degree(3) * specialty(200, 800, 10_000)
majority = degree(1) * specialty(800, 200, 10_000)
np.round([minority, majority], 3).tolist()

# %% tags=["remove-input"]
paper = degree(np.array([3, 1])) * specialty(
    np.array([200, 800]), np.array([800, 200]), 10_000
)
assert np.allclose(paper, [2.74, 0.81], atol=0.006)

# %% [markdown]
# (koskela-figure-3)=
# ### The whole method (thesis, Figure 3)
#
# Weigh the terms, find neighbours by cosine, and order the candidates [greedily](eigenrank.ipynb)
# by the neighbours' votes. A vote is only a sign.


# %%
def vsrank(R, user, candidates, k=100):
    similarity = np.array([term_cosine(R[user], other, R) for other in R])
    similarity[user] = 0
    neighbors = [v for v in np.argsort(-similarity)[:k] if similarity[v] > 1e-9]
    psi = preferences(
        R[np.ix_(neighbors, candidates)], similarity[neighbors], signs=True
    )
    return [candidates[i] for i in greedy_order(psi)]


# %% [markdown]
# ## A worked example
#
# Ann and Ben disagree about *Alien* and *Titanic*, which you have not seen. Six other people hold
# the usual opinions.

# %%
_ = np.nan
films = ["The Godfather", "Batman & Robin", "Grease", "Fargo", "Alien", "Titanic"]
R = np.array(
    [
        [5, 2, 5, 2, _, _],
        [5, 2, _, _, 5, 2],
        [_, _, 5, 2, 2, 5],
        *[[5, 2, 2, 5, _, _]] * 6,
    ]
)
users = ["you", "Ann", "Ben", *(f"other {n}" for n in range(len(R) - 3))]
matrix_table(R[:4], users[:4], films)

# %%
alike = [term_cosine(R[0], other, R) for other in R]

model = rankcf.VSRank.published().fit(as_ratings(R, users, films))
found = dict(model.similarities("you").select("user", "similarity").rows())
assert np.allclose([found.get(name, 0) for name in users], alike, atol=1e-6)

# Given in the library's order, so that a tie falls the same way.
ranked = model.rank(pl.DataFrame({"user": "you", "item": films[4:]}))["item"]
listed = [films.index(name) for name in ranked]
assert vsrank(R, 0, listed) == listed

# %% tags=["remove-input"]
closer = "Ann" if alike[1] > alike[2] else "Ben"
closer = "Neither" if np.isclose(alike[1], alike[2]) else closer
show_text(
    f"Ann's similarity to you is {alike[1]:.3f} and Ben's is {alike[2]:.3f}. {closer} counts for more, and your order is *{'*, *'.join(ranked)}*."
)

# %% [markdown]
# ## A picture

# %% tags=["remove-input"]
canvas, (curves, bars) = plots.figure(2, height=3)
color, share = plots.look("vsrank")["color"], np.linspace(0.03, 1, 100)
for voters, style in ((10_000, "-"), (1000, "--"), (100, ":")):
    curves.plot(
        100 * share,
        specialty(share * voters, (1 - share) * voters, 10_000),
        style,
        color=color,
        label=f"{voters:,} compared it",
    )
curves.set(
    xlabel="share who agree with you (%)",
    ylabel="specialty",
    title="Among 10,000 users",
)
curves.legend(frameon=False, fontsize=9)
held = [
    (abs(w), *((i, j) if w > 0 else (j, i)))
    for w, i, j in zip(
        term_weights(R[0], R), *np.triu_indices(len(films), 1), strict=True
    )
    if w
]
bars.barh(
    [f"{films[i]}\nover {films[j]}" for _, i, j in sorted(held)],
    [w for w, _, _ in sorted(held)],
    color=color,
)
bars.set(xlabel="weight", title="Your terms")
show(
    canvas,
    "Specialty rises as agreement gets rarer. Beside it, the weights of your terms.",
)

# %% [markdown]
# ## On real ratings
#
# The paper offers two alternatives, and the library has both. *Weighted tau* divides the same dot
# product by its largest possible value over the shared terms only (our reading of it). The *Schulze
# method* replaces the greedy order by a voting rule:

# %% tags=["remove-input"]
source(schulze_wins)

# %%
ratings = read_dataset(dataset, reading)
comparison = rankcf.compare(
    ratings,
    [
        rankcf.Entry("vsrank", published=True, label="published"),
        rankcf.Entry("vsrank", {"aggregation": "schulze"}, True, "published, Schulze"),
        rankcf.Entry(
            "vsrank", {"similarity": "weighted-tau"}, True, "published, weighted tau"
        ),
        rankcf.Entry("vsrank", label="defaults"),
    ],
    repeats=2,
    seed=seed,
)
as_written = is_ours(ratings) and (user, seed) == ("100", 0)
if as_written:
    assert comparison.beats("published", "published, weighted tau")
results(comparison)

# %% [markdown]
# Weighted tau has the very same term weights, and on the bundled ratings it does much worse. So the
# weights are not what makes VSRank good. The difference is that the cosine divides by the length of
# each user's *whole* vector. Two users who share three films share at most three terms out of
# hundreds, so their cosine is tiny however well they agree. VSRank has overlap weighting built in.
# Here is how many films one user typically shares with their neighbours, under each:

# %%
who, typical = someone(ratings, user), {}
for name in ("term-cosine", "weighted-tau"):
    model = rankcf.VSRank.published(similarity=name).fit(ratings, lazy=True)
    shared = model.neighbors_of(who).join(model.similarities(who), "user")["shared"]
    typical[name] = shared.median() or 0

if as_written:
    assert typical["term-cosine"] > typical["weighted-tau"]
typical

# %% [markdown]
# ## Where it fails
#
# It is the costliest method here. A user with $n$ ratings holds up to $n(n-1)/2$ terms.

# %% tags=["remove-input"]
counts = ratings.by_user.lengths
show_text(
    f"These {len(ratings):,} ratings make up to {(counts * (counts - 1) // 2).sum():,} terms, and the busiest user alone has {counts.max() * (counts.max() - 1) // 2:,}. The library [never stores them](../findings/performance.ipynb)."
)

# %% [markdown]
# A user who gives every film the same rating has no terms, and so no neighbours. Under the defaults
# they get the order of the films' mean ratings.
#
# ## Exercise
#
# Every user has compared a pair of films, and all agree. What does the term weigh? And if they
# split evenly?

# %% tags=["hide-cell"]
assert np.isclose(specialty(100, 0, 100), 0)
assert np.isclose(specialty(50, 50, 100), 1)
show_text(
    "Nothing, like a word that is in every document. An even split has specialty 1: learning your side is one bit."
)
