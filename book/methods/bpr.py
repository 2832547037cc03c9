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
# # BPR: a chosen item beats any other
#
# ```{index} BPR, stochastic gradient ascent, negative sampling
# ```
#
# [Implicit ALS](als.ipynb) trains the score of every item that you have not chosen toward 0. Yet
# the items that we hope to recommend are among those. Is there a weaker assumption that would still
# let us learn?
#
# *Bayesian personalised ranking*, or BPR, is due to {cite:t}`rendle2009`, as described in the wider
# literature. It assumes only that you prefer an item that you chose to one that you did not. It
# says nothing about the size of either score, and nothing about two items that you have not chosen.
# It is the best known {term}`pairwise` method for finding items.

# %%

import numpy as np
from scipy.special import expit as sigmoid

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, show
from rankcf_book.examples import as_ratings, corner, matrix_table, scores_of, show_top

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
stars, titles = corner(ratings, n_users=100, n_items=60)
X = ~np.isnan(stars)  # who chose what

# %% [markdown]
# ## The objective
#
# The unit of evidence is a *triple* $(u, i, j)$, in which user $u$ chose item $i$ and did not
# choose item $j$. The scores are dot products, and the model gives the triple a probability that
# grows with the gap between them, through the {term}`sigmoid`:
#
# $$
# \Pr(u \text{ prefers } i \text{ to } j) = \sigma(p_u \cdot q_i - p_u \cdot q_j).
# $$ (bpr-probability)
#
# We want all the triples to be probable. If we treat them as independent, their joint probability
# is the product of {eq}`bpr-probability` over all of them, and its logarithm is a sum. A normal
# {term}`prior` on the vectors adds a penalty on their squared lengths, which is the Bayesian part
# of the name. With $d = p_u \cdot (q_i - q_j)$ for the gap, each triple contributes
#
# $$
# \ell = \ln \sigma(d) - \frac{\lambda}{2} \left( \|p_u\|^2 + \|q_i\|^2 + \|q_j\|^2 \right),
# $$ (bpr-objective)
#
# and we maximise the sum of {eq}`bpr-objective`.
#
# ## Step 1: the gradient of one triple
#
# Since $\sigma' = \sigma(1 - \sigma)$, the derivative of $\ln \sigma(d)$ is
# $1 - \sigma(d) = \sigma(-d)$. That is the probability that the model gives to the *wrong* order.
# The gap is linear in each of the three vectors, so
#
# $$
# \begin{aligned}
# \nabla_{p_u} &= \sigma(-d)\,(q_i - q_j) - \lambda p_u, \\
# \nabla_{q_i} &= \sigma(-d)\, p_u - \lambda q_i, \\
# \nabla_{q_j} &= -\sigma(-d)\, p_u - \lambda q_j.
# \end{aligned}
# $$ (bpr-gradient)
#
# In words, {eq}`bpr-gradient` moves the chosen item toward the user and the other item away, and it
# moves the user toward the difference between them.


# %%
def triple_gradients(p, chosen, other, penalty):
    wrong = sigmoid(-p @ (chosen - other))
    return (
        wrong * (chosen - other) - penalty * p,
        wrong * p - penalty * chosen,
        -wrong * p - penalty * other,
    )


p, chosen, other = np.array([[1.0, 0], [0, 1], [1, 0]])  # the other item is ahead
matrix_table(
    triple_gradients(p, chosen, other, 0),
    ["user", "chosen item", "other item"],
    ["factor 1", "factor 2"],
)

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.7)
gap = np.linspace(-6, 6, 200)
axes.plot(gap, sigmoid(-gap), color=plots.RED, label="BPR")
axes.plot(
    gap,
    sigmoid(gap) * sigmoid(-gap),
    "--",
    color=plots.DARK,
    label="a smoothed position, as in DO-NMF",
)
axes.set(xlabel="the chosen item's lead, d", ylabel="strength of the pull")
axes.legend(frameon=False)
show(canvas, "How hard one pair pulls, against the gap between its scores", "bpr-pull")

# %% [markdown]
# As {numref}`bpr-pull` shows, a pair that is already well ordered is left alone, and a pair that is
# badly wrong pulls hardest. [DO-NMF](donmf.ipynb), in contrast, gives up on such a pair. This is
# why BPR learns readily from a random start.
#
# ## Step 2: draw the triples
#
# There are about as many triples as ratings times items, which is too many to sum. *Stochastic*
# gradient ascent draws one at random and takes a small step for that one alone. Each step is noisy,
# but on average it points the right way.
#
# In one *pass* we visit the users in random order, and draw as many triples for each as they have
# items. If the second item turns out to be one of theirs too, we skip that triple.


# %%
def draw_triples(X, rng):
    for u in rng.permutation(len(X)):
        own = np.flatnonzero(X[u])
        for i, j in zip(
            rng.choice(own, len(own)),
            rng.integers(X.shape[1], size=len(own)),
            strict=True,
        ):
            if not X[u, j]:
                yield u, i, j


u, i, j = next(draw_triples(X, np.random.default_rng(seed)))
print(f"User {u} chose {titles[i]}, and not {titles[j]}.")

# %% [markdown]
# ## The whole recommender
#
# The steps shrink evenly to 0, so that the noise dies away at the end.


# %%
def bpr(X, P, Q, passes=20, step=0.1, penalty=0.02, seed=0, draw=draw_triples):
    P, Q, rng = P.copy(), Q.copy(), np.random.default_rng(seed)
    for turn in range(passes):
        size = step * (1 - turn / passes)
        for u, i, j in draw(X, rng):
            by_user, by_chosen, by_other = triple_gradients(P[u], Q[i], Q[j], penalty)
            P[u] += size * by_user
            Q[i] += size * by_chosen
            Q[j] += size * by_other
    return P @ Q.T


rng = np.random.default_rng(seed)
P, Q = (rng.uniform(-0.1, 0.1, (n, 8)) for n in X.shape)
scores = bpr(X, P, Q, seed=seed)
unseen = np.flatnonzero(~X[0])
show_top(scores[0, unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# To match {ref}`BPR <api-bpr>`, we need its start and its very triples. It saves time by cutting
# both items of a triple from one random 64-bit number.

# %%
from rankcf.methods.factorization.factors import random_factors


def library_triples(X, rng):
    order, draws = rng.permutation(len(X)), rng.bit_generator.random_raw(X.sum())
    by_user = np.split(draws, np.cumsum(X.sum(axis=1)))
    for u in order:
        own = np.flatnonzero(X[u])
        for high, low in (divmod(int(draw), 2**32) for draw in by_user[u]):
            if not X[u, j := low * X.shape[1] >> 32]:
                yield u, own[high * len(own) >> 32], j


model = rankcf.BPR(factors=8, passes=5).fit(as_ratings(stars))
start = [
    0.1 * random_factors(keys, 8, model.seed)
    for keys in (model.train_.user_keys, model.train_.item_keys[:-1])
]
assert np.allclose(
    scores_of(model, 0, unseen),
    bpr(X, *start, passes=5, draw=library_triples)[0, unseen],
    atol=1e-4,
)

# %% [markdown]
# ## On real ratings

# %% tags=["nbval-ignore-output"]
results(rankcf.compare(ratings, ["bpr", "als"], protocol="top-n", splits=1, seed=seed))

# %% [markdown]
# The two methods differ in their solvers and their settings as well as in their losses, so this
# table does not show which loss is better. [The verdict](#finding-losses) holds everything else
# fixed.
#
# ## Where it fails
#
# BPR counts every pair alike. Lifting an item from place 1,000 to place 990 earns as much as
# lifting it from place 11 to place 1. Late in training, most random rivals are also far behind, so
# that most steps do almost nothing.
#
# ## Exercises
#
# **1. By hand.** What are the gradients {eq}`bpr-gradient` if all the vectors start at 0? What
# follows for the start?

# %% tags=["hide-cell"]
# Each is a multiple of some vector, so all are 0 and nothing would ever move.
assert not np.any(triple_gradients(*np.zeros((3, 2)), 0.02))

# %% [markdown]
# **2. Implement.** The share of all triples that a model orders correctly is called its *AUC*, and
# BPR's objective is a smooth stand-in for it. Compute each user's AUC and average them, before and
# after training.


# %% tags=["hide-cell"]
def auc(scores, X):
    shares = [
        np.mean(s[x][:, None] > s[~x])
        for s, x in zip(scores, X, strict=True)
        if not x.all()
    ]
    return np.mean(shares)


print(f"before {auc(P @ Q.T, X):.2f}, after {auc(scores, X):.2f}")

# %% [markdown]
# **3. Experiment.** Draw the rival in proportion to its popularity instead of evenly. What happens
# to the popularity of the items that are recommended?


# %% tags=["hide-cell"]
def popular_rivals(X, rng):
    pool = np.nonzero(X)[1]  # each item as often as it was chosen
    for u, i, _ in draw_triples(X, rng):
        if not X[u, j := pool[rng.integers(len(pool))]]:
            yield u, i, j


for name, found in (
    ("even", scores),
    ("by popularity", bpr(X, P, Q, seed=seed, draw=popular_rivals)),
):
    top = np.argsort(np.where(X, np.inf, -found), axis=1)[:, :5]
    print(f"{name}: a listed item has {X.mean(axis=0)[top].mean():.0%} of the users")
# A popular item is now pushed down about as often as up, so popularity pays less.
