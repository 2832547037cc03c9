# ---
# jupyter:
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

import rankcf
from rankcf.methods.plain.aggregation import greedy_order, preferences, schulze_wins
from rankcf.methods.plain.similarity import degree, specialty, term_cosine, term_weights
from rankcf.report import plots
from rankcf.report.examples import as_ratings, matrix_table
from rankcf.report.notebook import results, show, show_text, source

source(degree, specialty, term_weights, term_cosine)

# %% [markdown]
# The paper's own example has 10,000 users, of whom 800 go one way and 200 the other:

# %%
minority = degree(3) * specialty(200, 800, 10_000)
majority = degree(1) * specialty(800, 200, 10_000)
assert np.allclose([minority, majority], [2.74, 0.81], atol=0.006)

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
    neighbors = [v for v in np.argsort(-similarity)[:k] if similarity[v] > 0]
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
users = ["you", "Ann", "Ben", *(f"other {n}" for n in range(6))]
R = np.array(
    [
        [5, 2, 5, 2, _, _],
        [5, 2, _, _, 5, 2],
        [_, _, 5, 2, 2, 5],
        *[[5, 2, 2, 5, _, _]] * 6,
    ]
)
matrix_table(R[:4], users[:4], films)

# %%
like_ann, like_ben = term_cosine(R[0], R[1], R), term_cosine(R[0], R[2], R)
by_hand = [films[i] for i in vsrank(R, 0, [4, 5])]

model = rankcf.VSRank.published().fit(as_ratings(R, users, films))
assert np.isclose(
    model.similarities("you").filter(user="Ben")["similarity"][0], like_ben
)
assert model.recommend(["you"])["item"].to_list() == by_hand == ["Titanic", "Alien"]
round(like_ann, 3), round(like_ben, 3)

# %% [markdown]
# Those are Ann's similarity to you and Ben's. Ben counts for far more, so you get his order.
#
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
    for w, i, j in zip(term_weights(R[0], R), *np.triu_indices(6, 1), strict=True)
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
    "Specialty rises as agreement gets rarer. Your preference for Grease over Fargo is your heaviest term.",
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
ratings = rankcf.read_ratings("ml-small")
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
)
assert comparison.beats("published", "published, weighted tau")
results(comparison)

# %% [markdown]
# Weighted tau has the very same term weights and does much worse. So the weights are not what makes
# VSRank good. The difference is that the cosine divides by the length of each user's *whole*
# vector. Two users who share three films share at most three terms out of hundreds, so their cosine
# is tiny however well they agree. VSRank has overlap weighting built in. Here is how many films one
# user typically shares with their neighbours, under each:


# %%
def typical_overlap(similarity):
    model = rankcf.VSRank.published(similarity=similarity).fit(ratings, lazy=True)
    return (
        model.neighbors_of(100).join(model.similarities(100), "user")["shared"].median()
    )


assert typical_overlap("term-cosine") > typical_overlap("weighted-tau")
{name: typical_overlap(name) for name in ("term-cosine", "weighted-tau")}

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
