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
# # ListCF: compare whole lists
#
# ```{index} ListCF, Plackett-Luce model, top-1 probability
# ```
#
# Three people have rated the same three films, as the table below shows. Who is more like Ann: Ben or
# Cy?

# %%
from itertools import permutations

import numpy as np
from scipy.optimize import minimize

import rankcf
from rankcf import Comparison, Entry
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, show_text, table
from rankcf_book.examples import (
    as_method,
    as_ratings,
    corner,
    matrix_table,
    scores_of,
    show_top,
)
from rankcf_book.findings import interval, is_ours, printed, standing

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
co_rated = chapter("similarity").co_rated
nearest = chapter("pointcf").nearest

users, films = ["Ann", "Ben", "Cy"], ["Vertigo", "Jaws", "Psycho"]
ann, ben, cy = toy = np.array([[5.0, 3, 4], [5, 4, 3], [4, 3, 5]])
matrix_table(toy, users, films)

# %% [markdown]
# Each of them swaps one pair of Ann's films, so the similarities that we have met cannot tell them
# apart.

# %%
measures = (chapter("similarity").pearson, chapter("similarity").kendall_tau)
matrix_table(
    [[s(ann, ben), s(ann, cy)] for s in measures],
    ["Pearson", "Kendall's tau"],
    users[1:],
    3,
)

# %% [markdown]
# Yet Ben agrees with Ann about the *best* film, and the top of a list is what matters. ListCF
# ({cite:t}`huang2015`, as described in {cite:t}`koskela2017`) is built to notice that. It turns a
# user's ratings into a probability distribution over lists. Two users are similar if their
# distributions are close. To rank, it looks for the distribution that is closest to all the
# neighbours' at once.
#
# ## Step 1: from ratings to probabilities
#
# Imagine that Ann names her favourite film on many different days. She usually picks the one that
# she rated highest, but not always. We model this by giving each film a *strength* $e^{r}$, and
# letting it be picked in proportion to its strength:
#
# $$
# P_u(i) = \frac{e^{r_{ui}}}{\sum_j e^{r_{uj}}}.
# $$ (top-one)
#
# This function of the ratings is the {term}`softmax`, and $P_u(i)$ is called the *top-1
# probability*. Adding a constant to all the ratings multiplies every strength by the same factor
# and changes nothing. We use that in the code to keep the exponentials small.


# %%
def softmax(stars):
    strengths = np.exp(stars - stars.max())
    return strengths / strengths.sum()


matrix_table([softmax(stars) for stars in toy], users, films, 3)

# %% tags=["hide-input"]
canvas, panels = plots.figure(3, height=2.4, sharey=True)
for axes, name, stars in zip(panels, users, toy, strict=True):
    axes.bar(films, softmax(stars), color=plots.PURPLE)
    axes.set_title(name)
panels[0].set_ylabel("chance of first place")
show(canvas, "The three users' top-1 probabilities", "top-one-bars")

# %% [markdown]
# Each extra star multiplies a film's chance by $e \approx 2.7$. As {numref}`top-one-bars` shows,
# Ben's swap near the bottom therefore moves little probability, while Cy's swap at the top moves a
# lot.
#
# ## Step 2: the distance between two distributions
#
# Suppose that films are really picked with probabilities $P$, while we believe that the
# probabilities are $Q$. When film $i$ comes up, our *surprise* is $-\log Q(i)$, which is large if
# we thought it unlikely. Our average surprise is the {term}`cross-entropy`,
#
# $$
# H(P, Q) = -\sum_i P(i) \log Q(i).
# $$ (cross-entropy)
#
# It is smallest when our belief is right, so that $Q = P$. The extra surprise that we suffer by
# believing $Q$ is the *Kullback-Leibler divergence*, or {term}`KL divergence`:
#
# $$
# \begin{aligned}
# \mathrm{KL}(P \,\|\, Q) &= H(P, Q) - H(P, P) \\
# &= \sum_i P(i) \log \frac{P(i)}{Q(i)}.
# \end{aligned}
# $$ (kl)
#
# It is 0 for equal distributions and positive otherwise. With logarithms in base 2 it is measured
# in *bits*. It is not symmetric, so ListCF averages the two directions of {eq}`kl`, and subtracts
# from 1 to turn a distance into a similarity:
#
# $$
# s_{uv} = 1 - \frac{\mathrm{KL}(P_u \| P_v) + \mathrm{KL}(P_v \| P_u)}{2}.
# $$ (kl-similarity)
#
# In {eq}`kl-similarity`, both softmaxes are taken over the films that *both* users rated, and the
# logarithms are in base 2. Users who share nothing have similarity 0.


# %%
def kl(p, q):
    return p @ np.log2(p / q)


def kl_similarity(u, v):
    x, y = co_rated(u, v)
    if len(x) == 0:
        return 0.0
    p, q = softmax(x), softmax(y)
    return 1 - (kl(p, q) + kl(q, p)) / 2


print(f"Ben {kl_similarity(ann, ben):.3f}, Cy {kl_similarity(ann, cy):.3f}")

# %% [markdown]
# Ben is now clearly the closer. The thesis has this same example and prints 0.776 and 0.395, from
# rounded probabilities. It does not name the base of the logarithm, but only base 2 gives its
# numbers.
#
# There is a catch. Anybody who shares exactly one film with you has similarity 1, because both of
# you put that film first with certainty. Public code attributed to the method's authors multiplies
# each similarity by $c/6$, where $c$ is the number of shared films, with no cap. The thesis never
# mentions this factor, but we follow the code. The neighbours are the 100 other users for whom that
# product is largest and positive, and the product is their weight $w_v$.
#
# ## Step 3: the loss
#
# Now we want to order some candidates for our user. We give each candidate an unknown strength
# $\varphi_i > 0$, and look for the strengths that agree best with the neighbours.
#
# Neighbour $v$ has rated only some of the candidates, which we call the set $T_v$. Their opinion is
# the softmax {eq}`top-one` of their ratings *over that set*, which we again write as $P_v$. Over
# the same set, our strengths imply the probabilities
#
# $$
# Q_v(i) = \frac{\varphi_i}{\sum_{j \in T_v} \varphi_j}.
# $$ (implied)
#
# The {term}`loss` is the cross-entropy {eq}`cross-entropy` between the two, summed over the
# neighbours with their weights. Here the logarithm is the natural one:
#
# $$
# L(\varphi) = -\sum_v w_v \sum_{i \in T_v} P_v(i) \ln Q_v(i).
# $$ (listcf-loss)
#
# In code, `target` holds each $P_v$ as a row, with 0 for the candidates that $v$ did not rate. A
# neighbour who rated only one candidate has $P_v = Q_v = 1$ whatever we do, so we leave their row
# empty. For an example, let Ben and Cy disagree about three films that Ann has not seen.


# %%
def targets(votes):
    target = np.zeros(votes.shape)
    for v, stars in enumerate(votes):
        rated = ~np.isnan(stars)
        if rated.sum() > 1:
            target[v, rated] = softmax(stars[rated])
    return target


def list_loss(phi, target, weights):
    v, i = np.nonzero(target)
    implied = phi[i] / ((target > 0) @ phi)[v]
    return -np.sum(weights[v] * target[v, i] * np.log(implied))


new_films = ["Rope", "Alien", "Heat"]
votes = np.array([[5, 3, np.nan], [3, 5, 4]])
weights = np.array([kl_similarity(ann, ben), kl_similarity(ann, cy)]) * 3 / 6
target = targets(votes)
matrix_table(target, users[1:], new_films, 3)
print(f"the loss with equal strengths: {list_loss(np.ones(3), target, weights):.3f}")

# %% [markdown]
# ## Step 4: the gradient
#
# Put {eq}`implied` into {eq}`listcf-loss`. The logarithm of the fraction splits in two, and since
# each $P_v$ sums to 1, the denominator comes out of the inner sum:
#
# $$
# L = \sum_v w_v \Big( \ln \sum_{j \in T_v} \varphi_j - \sum_{i \in T_v} P_v(i) \ln \varphi_i \Big).
# $$ (listcf-split)
#
# A strength $\varphi_i$ appears in {eq}`listcf-split` only for the neighbours who rated $i$, and
# for each of them it appears once in each part. So
#
# $$
# \frac{\partial L}{\partial \varphi_i} = \underbrace{\sum_{v:\, i \in T_v} \frac{w_v}{\sum_{j \in T_v} \varphi_j}}_{\text{down}_i} - \frac{1}{\varphi_i} \underbrace{\sum_{v:\, i \in T_v} w_v P_v(i)}_{\text{up}_i}.
# $$ (listcf-gradient)
#
# Each neighbour's part of {eq}`listcf-gradient` equals $w_v\,(Q_v(i) - P_v(i)) / \varphi_i$. It
# asks us to lower a strength if we give the film more probability than the neighbour does, and to
# raise it otherwise. A derivation is easy to get wrong, so we check it by nudging each strength a
# little and watching the loss. This is called a *finite difference*.


# %%
def down_and_up(phi, target, weights):
    speaks = target > 0
    totals = np.maximum(speaks @ phi, 1e-100)  # an empty row must not divide by 0
    return (weights / totals) @ speaks, weights @ target


phi = np.array([1.0, 2, 3])
down, up = down_and_up(phi, target, weights)
nudged = [
    list_loss(phi + 1e-6 * e, target, weights) - list_loss(phi, target, weights)
    for e in np.eye(3)
]
assert np.allclose(np.array(nudged) / 1e-6, down - up / phi, atol=1e-5)
print((down - up / phi).round(3))

# %% [markdown]
# ## Step 5: descend
#
# {term}`Gradient descent` repeatedly moves all the strengths a little way against the gradient.
# With a step size $\eta$,
#
# $$
# \varphi_i \leftarrow \max\!\left(\varphi_i - \eta\, \frac{\partial L}{\partial \varphi_i},\; e\right).
# $$ (listcf-step)
#
# The thesis gives none of the constants, so we follow the same public code. Every strength starts
# at $e^3$, as if the film had 3 stars. The floor at $e^1$ in {eq}`listcf-step`, which is one star,
# keeps the strengths positive. The step size is $\eta = 2$. We stop after 100 steps, or sooner if a
# step moves the vector $\varphi$ by a length of $10^{-4}$ or less. A candidate's score is its final
# share of the total strength, $\varphi_i / \sum_j \varphi_j$.
#
# A fixed step can crawl when the weights are small and overshoot when they are large. Setting
# {eq}`listcf-gradient` to zero suggests another update,
# $\varphi_i \leftarrow \text{up}_i / \text{down}_i$, which needs no step size and no floor. Our
# defaults make ten of those, and ask for them with `step=0`.


# %%
def descend(target, weights, step=2.0, steps=100):
    phi = np.full(target.shape[1], np.e**3)
    for _ in range(steps):
        before, (down, up) = phi, down_and_up(phi, target, weights)
        if step:
            phi = np.maximum(phi - step * (down - up / phi), np.e)
        else:  # a film that no neighbour speaks of keeps its strength
            phi = np.divide(up, down, out=phi.copy(), where=down > 0)
        if np.linalg.norm(phi - before) <= 1e-4:
            break
    return phi / phi.sum()


matrix_table(
    [descend(target, weights), descend(target, weights, 0, 10)],
    ["100 fixed steps", "10 of our steps"],
    new_films,
    3,
)

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.8)
for step, style, name in ((2.0, "-", "fixed steps of 2"), (0, "--", "up / down")):
    losses = [
        list_loss(descend(target, weights, step, n), target, weights)
        for n in range(101)
    ]
    axes.plot(losses, style, color=plots.PURPLE, label=name)
axes.set(xlabel="steps", ylabel="loss")
axes.legend(frameon=False)
show(
    canvas,
    "The loss of the small example after each step, under the two updates",
    "listcf-descent",
)

# %% [markdown]
# Ben is the closer neighbour, so his favourite, *Rope*, comes above Cy's. In
# {numref}`listcf-descent`, the fixed steps have not reached the minimum when they stop. That is not
# always a fault, because stopping early keeps a film with little evidence near its neutral start.
#
# (koskela-figure-4)=
# ## The whole recommender (thesis, Figure 4)


# %%
def listcf(R, user, candidates, k=100):
    shared = (~np.isnan(R + R[user])).sum(axis=1)
    similarity = np.array([kl_similarity(R[user], other) for other in R])
    neighbors, weights = nearest(similarity * shared / 6, user, k)
    return descend(targets(R[np.ix_(neighbors, candidates)]), weights)


R, titles = corner(ratings, n_users=100)
unseen = np.flatnonzero(np.isnan(R[0]))
show_top(listcf(R, 0, unseen), unseen, titles)

# %% [markdown]
# ## Does a change help?
#
# Our small recommender can stand in a comparison beside the library's. Change any cell above, such
# as `kl_similarity`, and run on to here. Until you do, the two are the same method.

# %%
mine, library = as_method("my listcf", listcf), Entry("listcf", published=True)
trial = rankcf.compare(as_ratings(R), [mine, library], splits=2, seed=seed)
results(trial)
show_text(
    f"Mine less the library's: {interval(trial.difference('my listcf', 'listcf'))}."
)

# %% [markdown]
# The ± is a 95% interval, paired over users. A hundred users can show only a large change, so give
# `corner` more of them before you trust a small one.
#
# ## The same in the library
#
# This is {ref}`ListCF <api-listcf>` with its `published` settings.

# %%
model = rankcf.ListCF.published().fit(as_ratings(R))
assert np.allclose(scores_of(model, 0, unseen), listcf(R, 0, unseen))

# %% [markdown]
# ## On real ratings
#
# The defaults replace $c/6$ by [shrinkage](overlap.ipynb), add a small-weight neighbour who gives
# each film its mean rating, and
# use our own steps.

# %%
entries = [
    Entry("listcf", published=True, label="published"),
    Entry("listcf", {"overlap": "none"}, True, "published, without c/6"),
    Entry("listcf", label="defaults"),
]
comparison = rankcf.compare(ratings, entries, splits=3, seed=seed)
results(comparison)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert comparison.beats("published", "published, without c/6") and comparison.beats(
        "item-mean", "published, without c/6"
    )
    assert np.allclose(
        [kl_similarity(ann, ben), kl_similarity(ann, cy)], [0.776, 0.395], atol=0.003
    )

# %% [markdown]
# On the bundled ratings, the factor $c/6$ carries the method. Without it, ListCF falls below item
# mean, just as PointCF and EigenRank did.
#
# ## More places than the first
#
# After the first film is picked, we can pick again among those that are left, and so on down the
# list. This is the *Plackett-Luce model*. The chance of a given *prefix*, which is a way to fill
# the first $k$ places, is the product of the chances of its picks. With $n$ films there are about
# $n^k$ prefixes. Here $k$ counts places and not neighbours, and the
# library calls it `top_k`.


# %%
def prefix_probabilities(stars, k):
    strengths, chances = softmax(stars), {}
    for prefix in permutations(range(len(stars)), k):
        left = [np.delete(strengths, prefix[:place]).sum() for place in range(k)]
        chances[prefix] = np.prod(strengths[list(prefix)] / left)
    return chances


chances = prefix_probabilities(ann, 2)
table(
    {
        "Ann's first two": [f"{films[i]}, {films[j]}" for i, j in chances],
        "chance": chances.values(),
    }
)

# %% [markdown]
# The method carries over if we let prefixes play the part of films. The sources give no details, so
# the following form is our inference. Each further place adds another divergence, which would soon
# leave no similarity above 0, so we divide by $\min(k, c - 1)$. That is the number of places at which
# there is still a choice, since the last of $c$ shared films is forced. Each prefix
# of the candidates gets a strength, and a film's score is the total share of the prefixes that
# start with it.


# %%
def top_k_similarity(u, v, k):
    x, y = co_rated(u, v)
    if len(x) == 0:
        return 0.0
    p, q = (
        np.array([*prefix_probabilities(one, min(k, len(x))).values()])
        for one in (x, y)
    )
    return 1 - (kl(p, q) + kl(q, p)) / 2 / max(min(k, len(x) - 1), 1)


def top_k_shares(votes, weights, k, step=2.0, steps=100):
    prefixes = list(permutations(range(votes.shape[1]), k))
    target = np.zeros((len(votes), len(prefixes)))
    for v, stars in enumerate(votes):
        rated = np.flatnonzero(~np.isnan(stars))
        if len(rated) >= max(k, 2):
            for prefix, chance in prefix_probabilities(stars[rated], k).items():
                target[v, prefixes.index(tuple(rated[list(prefix)]))] = chance
    return np.bincount(
        [prefix[0] for prefix in prefixes], descend(target, weights, step, steps)
    )


print(f"Ben {top_k_similarity(ann, ben, 2):.3f}, Cy {top_k_similarity(ann, cy, 2):.3f}")
print(top_k_shares(votes, weights, 2).round(3))

# %% [markdown]
# The thesis (section 3.1.4) relays the finding that more places are slightly more accurate and
# hundreds of times slower. We tried the library's `top_k` on five splits of 1,000 users of
# MovieLens-1M. The rows marked "mean" use the top-$k$ similarity with PointCF's prediction.

# %% tags=["hide-input"]
study = Comparison.recorded("listcf-top-k", "ml-1m")
table(
    [
        {
            "entry": label,
            "NDCG@10": study.mean(label),
            "against top-1": ""
            if label == "top-1"
            else interval(study.difference(label, "top-1")),
            "similarity (s)": study.mean(label, "fit_seconds"),
            "prediction (s)": study.mean(label, "predict_seconds"),
        }
        for label in study.labels[2:]
    ]
)
assert not any(study.beats(f"top-{k}", "top-1") for k in (2, 3)), (
    "Neither top-2 nor top-3 beats top-1."
)
slower = [
    study.mean("top-3", phase) / study.mean("top-1", phase)
    for phase in ("fit_seconds", "predict_seconds")
]
theirs = printed()["koskela"]["top_3_slowdown"]
show_text(
    f"""In accuracy, top-3 is {standing(study, "top-3", "top-1")} top-1. It is {slower[0]:.0f} times slower in similarity and {slower[1]:.0f} times in prediction, where the thesis quotes {theirs["similarity"]} and {theirs["prediction"]}. The authors' form may differ from ours, so this does not refute their result."""
)

# %% [markdown]
# ## Where it fails
#
# The softmax ignores a shift of the ratings, but not a stretch. On a scale of 0 to 100, nearly all
# the probability goes to one film, and any disagreement about it is enormous. The defaults
# therefore first map any scale onto 1 to 5. Also, a film's score depends on which other films are
# being ranked, so scores from different lists cannot be compared.
#
# ## Exercises
#
# **1. By hand.** The thesis says that the similarity lies between 0 and 1. Work it out for the
# ratings (5, 1) against (1, 5).

# %% tags=["hide-cell"]
# P = (0.982, 0.018) and Q is its mirror, so each KL is (0.982 - 0.018) * 4 / ln 2 = 5.56 bits.
print(f"{kl_similarity(np.array([5.0, 1]), np.array([1.0, 5])):.2f}")

# %% [markdown]
# **2. By hand.** Show that the two divergences, in natural logarithms, add up to
# $\sum_i (P(i) - Q(i))(x_i - y_i)$, where $x$
# and $y$ are the two users' ratings. The library uses this form, which needs no logarithm.

# %% tags=["hide-cell"]
# The sum of the two is sum (P - Q)(log P - log Q). Now ln P(i) is x_i less a constant, and
# the constants drop out because P - Q sums to 0.
p, q = softmax(ann), softmax(cy)
assert np.isclose(kl(p, q) + kl(q, p), (p - q) @ (ann - cy) / np.log(2))

# %% [markdown]
# **3. Implement.** Write $\varphi_i = e^{\theta_i}$, so that no floor is needed, and minimise the
# loss with `scipy.optimize.minimize`. Check that many of our own steps reach the same shares.

# %% tags=["hide-cell"]
theta = minimize(lambda theta: list_loss(np.exp(theta), target, weights), np.zeros(3)).x
assert np.allclose(softmax(theta), descend(target, weights, 0, 1000), atol=1e-3)
print(softmax(theta).round(3))

# %% [markdown]
# **4. Experiment.** Multiply all the ratings of the corner by a factor before you compare the
# users. What share of them is left with a positive similarity to user 0?

# %% tags=["hide-cell"]
for factor in (0.3, 1, 3, 20):
    positive = [kl_similarity(factor * R[0], factor * other) > 0 for other in R[1:]]
    print(f"times {factor}: {np.mean(positive):.0%}")
# The scale acts as a hidden setting, which decides how much only the very top matters.
