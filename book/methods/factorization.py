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
# # Biased matrix factorisation
#
# ```{index} matrix factorisation, alternating least squares, ridge regression
# ```
#
# Ann has rated only old westerns and Ben only new ones, so they share no film and no neighbourhood
# method can compare them. Yet other people have rated both kinds, and have shown that the two go
# together. How can we use that?
#
# The answer is to suppose that a few hidden qualities, or {term}`factors`, explain most of taste.
# Each film has some amount of each quality, and each user has some liking for it. Nobody names the
# qualities in advance, since we learn whichever ones predict the ratings best.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show
from rankcf_book.examples import as_ratings, corner, scores_of, show_top

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
biases = chapter("cluster").biases
R, titles = corner(ratings)

# %% [markdown]
# ## The model
#
# Give user $u$ a vector $p_u$ and film $i$ a vector $q_i$, each of $F$ numbers. Their dot product
# is large when the film has much of what the user likes. We add it to the film's damped mean and
# the user's bias, which we know from {eq}`residual`:
#
# $$
# \hat r_{ui} = \mu_i + b_u + p_u \cdot q_i.
# $$ (biased-mf)
#
# Stack the vectors as the rows of two matrices $P$ and $Q$. All the dot products together are then
# $PQ^\top$, which is why {eq}`biased-mf` is called *matrix factorisation*. We fix the means and
# biases first, with a damping of $d = 25$, and fit the vectors to the residuals $e_{ui}$ that they
# leave.

# %%
means, bias, E = biases(R, damping=25)
print(f"RMSE with the biases alone: {np.sqrt(np.nanmean(E**2)):.3f}")

# %% [markdown]
# ## The objective
#
# We want small squared errors on the ratings that exist. But a user with 20 ratings and 20 factors
# could be fitted perfectly, noise and all, and would then be predicted badly. This is
# {term}`overfitting`. To prevent it, we add a {term}`penalty` on the squared length of each vector:
#
# $$
# \begin{aligned}
# L = {} & \sum_{(u, i) \text{ rated}} (e_{ui} - p_u \cdot q_i)^2 \\
# & + \sum_u \lambda_u \|p_u\|^2 + \sum_i \lambda_i \|q_i\|^2.
# \end{aligned}
# $$ (mf-loss)
#
# A vector with $n$ ratings gets the weight $\lambda\,(n + d)$. It grows with $n$, so that it keeps
# pace with the number of squared errors, and the $d$ holds rarely rated vectors back more firmly.


# %%
def penalties(E, penalty, damping=25):
    """One for each row of E."""
    return penalty * ((~np.isnan(E)).sum(axis=1) + damping)


def mf_loss(E, P, Q, penalty):
    lengths = penalties(E, penalty) @ (P**2).sum(axis=1) + penalties(E.T, penalty) @ (
        Q**2
    ).sum(axis=1)
    return np.nansum((E - P @ Q.T) ** 2) + lengths


# %% [markdown]
# ## Step 1: one user, with the films fixed
#
# The loss {eq}`mf-loss` is hard to minimise because it multiplies unknowns together. If we pretend
# that the films' vectors are known, it falls apart into one small problem for each user. Let $Q_u$
# hold the vectors of the films that $u$ rated, and let $e_u$ hold the residuals. That user's part
# of the loss is $\|e_u - Q_u p_u\|^2 + \lambda_u \|p_u\|^2$, and its gradient is
#
# $$
# -2\, Q_u^\top (e_u - Q_u p_u) + 2 \lambda_u p_u.
# $$ (ridge-gradient)
#
# Setting {eq}`ridge-gradient` to zero gives $F$ linear equations:
#
# $$
# (Q_u^\top Q_u + \lambda_u I)\, p_u = Q_u^\top e_u.
# $$ (ridge)
#
# This is {term}`ridge regression`. It is the damped mean again, in $F$ dimensions: the penalty adds
# imaginary evidence that the vector is 0.


# %%
def solve_rows(E, fixed, penalty):
    vectors = []
    for residuals, ridge in zip(E, penalties(E, penalty), strict=True):
        rated = ~np.isnan(residuals)
        gram = fixed[rated].T @ fixed[rated] + ridge * np.eye(fixed.shape[1])
        vectors.append(np.linalg.solve(gram, fixed[rated].T @ residuals[rated]))
    return np.array(vectors)


# %% [markdown]
# ## Step 2: alternate
#
# The loss treats users and films alike, so the same function finds the films' vectors when the
# users' are fixed, if we hand it the transposed matrix. The training loop starts from random user
# vectors and solves {eq}`ridge` for each side in turn. It is called *alternating least squares*.
# Each half of a pass finds the exact minimum for its side, so the loss can never rise, and there is
# no step size to choose.


# %%
def alternate(E, P, penalty=0.07, passes=10):
    for _ in range(passes):
        Q = solve_rows(E.T, P, penalty)
        P = solve_rows(E, Q, penalty)
    return P, Q


start = np.random.default_rng(seed).uniform(-0.3, 0.3, (len(R), 4))
for passes in (1, 2, 5, 10, 20):
    print(
        f"after {passes:2} passes: {mf_loss(E, *alternate(E, start, 0.07, passes), 0.07):.0f}"
    )

# %% [markdown]
# ## The whole recommender


# %%
def biased_mf(R, factors=4, penalty=0.07, seed=0):
    means, bias, E = biases(R, damping=25)
    start = np.random.default_rng(seed).uniform(-0.3, 0.3, (len(R), factors))
    P, Q = alternate(E, start, penalty)
    return means + bias[:, None] + P @ Q.T


unseen = np.flatnonzero(np.isnan(R[0]))
show_top(biased_mf(R, seed=seed)[0, unseen], unseen, titles)

# %% [markdown]
# What has it learnt? Turning all the vectors by the same rotation changes no dot product, so a
# single factor has no meaning of its own. We can, however, find the direction along which the films
# differ most, and look at its two ends.

# %% tags=["hide-input"]
P, Q = alternate(E, start)
along = Q @ np.linalg.svd(Q, full_matrices=False).Vh[0]
along *= np.sign(along[np.abs(along).argmax()])
ends = np.argsort(along)[np.r_[:6, -6:0]]
canvas, axes = plots.figure(height=3.6)
axes.barh(range(len(ends)), along[ends], color=plots.BLUE)
axes.set_yticks(range(len(ends)), [titles[i][:45] for i in ends], parse_math=False)
axes.set_xlabel("position along the strongest direction")
show(
    canvas,
    "The films at the two ends of the strongest direction of taste",
    "factor-ends",
)

# %% [markdown]
# People who like the films at one end of {numref}`factor-ends` more than expected tend to like
# those at the other end less.
#
# ## The same in the library
#
# The result depends on the random start. So we take the users' vectors from
# {ref}`BiasedMF <api-biased-mf>` after its first pass, make nine more passes ourselves, and compare
# with its tenth.

# %%
first, tenth = (
    rankcf.BiasedMF(factors=4, penalty=0.07, passes=n).fit(as_ratings(R))
    for n in (1, 10)
)
P, Q = alternate(E, first.user_factors_[:, :4], passes=9)
assert np.allclose(
    scores_of(tenth, 0, unseen), (means + bias[0] + Q @ P[0])[unseen], atol=1e-5
)

# %% [markdown]
# ## On real ratings
#
# By default the library has 32 factors, and chooses $\lambda$ on a tenth of the training ratings.
# It also has {ref}`SVD++ <api-svdpp>`, which adds to each user's vector a term for every film that
# they chose to rate.

# %%
comparison = rankcf.compare(ratings, ["biased-mf", "pointcf"], splits=2, seed=seed)
results(comparison)

# %% [markdown]
# This method aims at ratings and knows nothing of order. The next two chapters keep the dot product
# and change the loss, which lets us ask the thesis's question again for models.
#
# ## Exercises
#
# **1. By hand.** With one factor, a user has the residuals 1 and $-1$ on two films whose factors
# are 2 and $-1$. Find $p_u$ for $\lambda_u = 0$ and for $\lambda_u = 5$.

# %% tags=["hide-cell"]
# The equation is (4 + 1 + lambda) p = 2 + 1, so p is 0.6 and then 0.3.
for ridge in (0, 5):
    print(
        solve_rows(np.array([[1.0, -1]]), np.array([[2.0], [-1]]), ridge / 27).round(3)
    )

# %% [markdown]
# **2. Implement.** A new user needs no retraining, since one solve of {eq}`ridge` gives their
# vector. This is called *folding in*. Do it for somebody who gives three films 5, 5 and 1 stars,
# and compare with the library's `rank_for`.

# %% tags=["hide-cell"]
given, new = {0: 5, 1: 5, 2: 1}, np.full(len(titles), np.nan)
new[list(given)] = list(given.values())
own_bias = np.nansum(new - means) / (len(given) + 25)
vector = solve_rows((new - means - own_bias)[None], Q, 0.07)[0]
theirs = tenth.rank_for(given, [3])["score"][0]
assert np.isclose(theirs, means[3] + own_bias + Q[3] @ vector, atol=1e-5)
print(f"{theirs:.3f}")

# %% [markdown]
# **3. Experiment.** With 16 factors, vary the penalty. Follow the RMSE on the training ratings and
# on held-out ones.

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(R, seed=seed)
for penalty in (0.003, 0.03, 0.07, 0.3):
    scores = biased_mf(train, 16, penalty, seed)
    errors = [np.sqrt(np.nanmean((scores - part) ** 2)) for part in (train, test)]
    print(f"penalty {penalty}: training {errors[0]:.2f}, held out {errors[1]:.2f}")
# Too small a penalty fits the noise. Too large a one shrinks every vector to 0.
