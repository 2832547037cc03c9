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
# ```{index} VSRank, specialty, TF-IDF, Schulze method
# ```
#
# You prefer *The Godfather* to *Batman & Robin*, and so does Ann. You also prefer *Grease* to
# *Fargo*, and so does Ben. Kendall's tau counts one agreement for each of them. Who is more like
# you?

# %%
from itertools import combinations

import numpy as np

import rankcf
from rankcf import Entry
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, table
from rankcf_book.examples import as_ratings, corner, matrix_table, scores_of, someone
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
cosine = chapter("similarity").cosine
nearest = chapter("pointcf").nearest
preferences = chapter("eigenrank").preferences
greedy_order = chapter("eigenrank").greedy_order

_ = np.nan
films = ["The Godfather", "Batman & Robin", "Grease", "Fargo"]
toy = np.array([[5, 2, 5, 2], [5, 2, _, _], [_, _, 5, 2], *[[5, 2, 2, 5]] * 6])
matrix_table(toy[:4], ["you", "Ann", "Ben", "six others"], films)

# %% [markdown]
# Ben is, because nearly everyone shares Ann's opinion, and agreeing with it says nothing about you.
# Search engines have the same problem with common words. They describe a document as a vector with
# one entry for each word, or *term*. A term weighs more if the document uses it often, and less if
# most documents use it. That scheme is called TF-IDF, for term frequency and inverse document
# frequency.
#
# VSRank {cite:p}`wang2014` borrows this *vector space* model. A user is a document whose terms are
# preferences. You hold the term "$i$ over $j$" if you rated both films and gave $i$ more stars, and
# a tie gives no term. The thesis omits the formulas that follow, so we take them from the VSRank
# paper.
#
# ## Step 1: how strongly you hold a term
#
# The counterpart of term frequency is the *degree*. It grows with the gap between your two ratings,
# but less than in proportion:
#
# $$
# \text{degree} = \log_2(1 + |r_{ui} - r_{uj}|).
# $$ (degree)


# %%
def degree(gap):
    return np.log2(1 + np.abs(gap))


degree(np.arange(5)).round(2)

# %% [markdown]
# ## Step 2: how unusual it is
#
# Let $N_{ij}$ users rate $i$ above $j$, and let $N = N_{ij} + N_{ji}$ be all who take a side. If a
# share $N_{ij}/N$ of them agree with you, then learning your side gives $\log_2(N / N_{ij})$ bits
# of information. That is 0 if everybody agrees, 1 for an even split, and more for a minority view.
#
# When few people have compared the pair, that share is unreliable. The paper therefore blends it
# with the neutral value 1, by a confidence $a$ that rises from 0 to 1 as $N$ approaches the number
# of all users, $|U|$. The result is the *specialty*:
#
# $$
# \begin{aligned}
# \text{specialty} &= a \log_2 \frac{N}{N_{ij}} + (1 - a), \\
# a &= \log_{10}\!\left(1 + \frac{9N}{|U|}\right).
# \end{aligned}
# $$ (specialty)
#
# A term's weight is the product of {eq}`degree` and {eq}`specialty`. The paper's own example has
# 10,000 users, of whom 800 go one way and 200 the other. It prints 2.74 for a member of the
# minority with a gap of 3, and 0.81 for a member of the majority with a gap of 1.


# %%
def specialty(holders, opponents, n_users):
    confidence = np.log10(1 + 9 * (holders + opponents) / n_users)
    return confidence * np.log2((holders + opponents) / holders) + (1 - confidence)


print(
    f"{degree(3) * specialty(200, 800, 10_000):.2f}, {degree(1) * specialty(800, 200, 10_000):.2f}"
)

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.8)
share = np.linspace(0.03, 1, 100)
for voters, style in ((10_000, "-"), (1000, "--"), (100, ":")):
    axes.plot(
        100 * share,
        specialty(share * voters, (1 - share) * voters, 10_000),
        style,
        color=plots.GREEN,
        label=f"{voters:,} take a side",
    )
axes.set(xlabel="share who agree with you (%)", ylabel="specialty")
axes.legend(frameon=False)
show(
    canvas,
    "Specialty among 10,000 users. It rises as agreement gets rarer, but only if many people have compared the pair",
    "specialty-curves",
)

# %% [markdown]
# In sparse data, nearly every pair lies on the flattest curve of {numref}`specialty-curves`, so
# specialty matters mainly among the most popular films.
#
# ## Step 3: a vector for each user
#
# We give each pair of films one entry. It holds the term's weight, with a plus sign if you prefer
# the first film and a minus sign if you prefer the second. It is 0 if you have no preference.


# %%
def term_weights(u, everyone):
    i, j = np.triu_indices(len(u), 1)
    gap = np.nan_to_num(u[i] - u[j])
    agrees = np.sign(gap) * (everyone[:, i] - everyone[:, j])
    holders, opponents = (
        np.maximum((agrees > 0).sum(axis=0), 1),
        (agrees < 0).sum(axis=0),
    )
    return np.sign(gap) * degree(gap) * specialty(holders, opponents, len(everyone))


vectors = np.array([term_weights(u, toy) for u in toy[:3]])
matrix_table(
    vectors.T,
    [f"{a} over {b}" for a, b in combinations(films, 2)],
    ["you", "Ann", "Ben"],
    2,
)

# %% [markdown]
# The similarity of two users is the cosine of their vectors $w_u$ and $w_v$:
#
# $$
# s_{uv} = \frac{w_u \cdot w_v}{\|w_u\|\,\|w_v\|}.
# $$ (term-cosine)
#
# Each length in {eq}`term-cosine` covers *all* of a user's terms, and not only the shared ones.
# This detail looks harmless, and we will see that it is the most important thing about the method.


# %%
def term_cosine(u, v, everyone):
    return cosine(term_weights(u, everyone), term_weights(v, everyone))


print(
    f"Ann {term_cosine(toy[0], toy[1], toy):.2f}, Ben {term_cosine(toy[0], toy[2], toy):.2f}"
)

# %% [markdown]
# (koskela-figure-3)=
# ## The whole recommender (thesis, Figure 3)
#
# The rest is EigenRank. We find the neighbours, form the preferences {eq}`preference`, and maximise
# the value {eq}`order-value` greedily. The only change is that a neighbour's vote on a pair is just
# its sign.


# %%
def vsrank(R, user, candidates, k=100):
    similarity = np.array([term_cosine(R[user], other, R) for other in R])
    neighbors, weights = nearest(similarity, user, k)
    psi = preferences(R[np.ix_(neighbors, candidates)], weights, signs=True)
    return candidates[greedy_order(psi)]


R, titles = corner(ratings, n_users=100, n_items=40)
unseen = np.flatnonzero(np.isnan(R[0]))
table({"film": [titles[i] for i in vsrank(R, 0, unseen)[:5]]})

# %% [markdown]
# ## The same in the library
#
# We check the similarities of {ref}`VSRank <api-vsrank>`, which it keeps to about six digits, and
# then its order.

# %%
model = rankcf.VSRank.published().fit(as_ratings(R))
found = model.similarities(0)
assert np.allclose(
    found["similarity"], [term_cosine(R[0], R[v], R) for v in found["user"]], atol=1e-5
)

theirs = unseen[np.argsort(-scores_of(model, 0, unseen))]
assert np.array_equal(vsrank(R, 0, theirs), theirs)

# %% [markdown]
# ## The paper's two alternatives
#
# *Weighted tau* keeps the dot product of {eq}`term-cosine`, but divides it by its largest possible
# value over the *shared* terms alone. This is our reading of the paper's description.
#
# The *Schulze method* is a voting rule that replaces the greedy order. Film $i$ has a link to film
# $j$ if more neighbours prefer $i$ than prefer $j$, and the link's strength is the number who do. A
# path is as strong as its weakest link. Film $i$ beats $j$ if its strongest path to $j$ is stronger
# than the strongest path back, and films are ranked by how many others they beat.


# %%
def weighted_tau(u, v, everyone):
    products = term_weights(u, everyone) * term_weights(v, everyone)
    return products.sum() / np.abs(products).sum() if products.any() else 0.0


def schulze_wins(votes):
    for_it = (votes[:, :, None] > votes[:, None, :]).sum(axis=0)
    path = np.where(for_it > for_it.T, for_it, 0)
    for via in range(len(path)):
        path = np.maximum(path, np.minimum(path[:, [via]], path[[via], :]))
    return (path > path.T).sum(axis=1)


print(
    "weighted tau of Ann and of Ben:", *(weighted_tau(toy[0], v, toy) for v in toy[1:3])
)
print("Schulze wins:", schulze_wins(toy))

# %% [markdown]
# ## On real ratings

# %%
entries = [
    Entry("vsrank", published=True, label="published"),
    Entry("vsrank", {"aggregation": "schulze"}, True, "published, Schulze"),
    Entry("vsrank", {"similarity": "weighted-tau"}, True, "published, weighted tau"),
    Entry("vsrank", label="defaults"),
]
comparison = rankcf.compare(ratings, entries, splits=2, seed=seed)
results(comparison)

# %% [markdown]
# Weighted tau has the very same term weights, and on the bundled ratings it does clearly worse.
# Published VSRank only draws level with item mean, but it avoids the loss of
# PointCF and EigenRank, and the weights alone cannot explain that. Two users who share three films
# share at most three terms
# out of hundreds, and their cosine is tiny however well they agree, while their weighted tau can
# be 1. In other words, VSRank has [overlap weighting](overlap.ipynb) built in. We can see it in the
# number of films that one user typically shares with their neighbours.

# %%
who, typical = someone(ratings, user), {}
for name in ("term-cosine", "weighted-tau"):
    model = rankcf.VSRank.published(similarity=name).fit(ratings, lazy=True)
    typical[name] = (
        model.neighbors_of(who).join(model.similarities(who), "user")["shared"].median()
    )
typical

# %% tags=["remove-cell"]
if (
    is_ours(ratings) and seed == 0 and user == "100"
):  # what the text says of the bundled ratings
    assert (
        comparison.beats("published", "published, weighted tau")
        and typical["term-cosine"] > typical["weighted-tau"]
    )

# %% [markdown]
# ## Where it fails
#
# It is the costliest of the neighbourhood methods, because a user with $n$ ratings holds up to
# $n(n-1)/2$ terms. The library [never stores them](../findings/performance.ipynb), but it still has
# to visit them. Also, a user who gives every film the same rating has no terms, and so no
# neighbours. Under the defaults, that user gets the crowd's order.
#
# ## Exercises
#
# **1. By hand.** Every user has compared a pair of films, and all agree. What does the term weigh?
# What is its specialty if they split evenly?

# %% tags=["hide-cell"]
# It weighs nothing, like a word that is in every document. An even split is worth one bit.
print(f"{specialty(100, 0, 100):.0f}, {specialty(50, 50, 100):.0f}")

# %% [markdown]
# **2. By hand.** Two users have each rated $n$ films with no ties, and agree on all $c$ that they
# share. If every term weighs 1, what is their cosine? Compare its growth in $c$ with that of
# $c / (c + 50)$.

# %% tags=["hide-cell"]
# They share c (c - 1) / 2 terms, and each vector's squared length is n (n - 1) / 2.
# The discount is about (c / n)^2, which is far steeper than shrinkage.
for c in (2, 10, 50):
    print(
        f"c = {c}, n = 100: {c * (c - 1) / (100 * 99):.4f} against {c / (c + 50):.2f}"
    )

# %% [markdown]
# **3. Implement, and experiment.** Drop both degree and specialty, so that every term weighs 1. How
# closely do the similarities on the corner follow VSRank's?

# %% tags=["hide-cell"]
signs = np.sign([term_weights(u, R) for u in R])
bare = [cosine(signs[0], other) for other in signs[1:]]
full = [term_cosine(R[0], other, R) for other in R[1:]]
print(f"correlation {np.corrcoef(bare, full)[0, 1]:.2f}")
