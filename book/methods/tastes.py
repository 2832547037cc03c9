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
# # Learning the priors: variational EM
#
# ```{index} Bayesian linear regression, posterior, habits, variational EM
# ```
#
# [Biased matrix factorisation](factorization.ipynb) pulls every user's vector toward 0, with a
# strength that we must find by trial. But consider a user who has rated forty horror films. Even
# before we read the stars, is 0 really our best guess at their taste? And could the data not tell
# us how hard to pull?
#
# This chapter answers both questions by treating the factorisation as a probability model. It
# builds the first half of GPRank, the library's default, and [the next chapter](gprank.ipynb)
# builds the second. GPRank is our own combination of known parts. You will need the normal
# distribution for vectors, written $\mathcal N(\text{mean}, \text{covariance})$.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, show
from rankcf_book.examples import as_ratings, corner, show_top

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
R, titles = corner(ratings, n_users=150, n_items=30)
R = np.c_[R, np.full(len(R), np.nan)]

# %% [markdown]
# We have added one empty column to [our corner of the ratings](../foundations/data.ipynb), as the
# library does. It stands for any film that
# nobody has rated, and it takes part in everything below like any other film. Throughout, $n_u$ and
# $n_i$ are the numbers of ratings of a user and of an item.
#
# ## Step 1: the target
#
# NDCG cares more about 5 stars against 4 than about 2 against 1, so we let the model care more too.
# With $r$ on a scale of 1 to 5, we *warp* each rating to $e^{0.45\,r}$. We then subtract the mean
# of all the warped ratings and divide by their standard deviation. The result is the target $y$.


# %%
def warped(R, warp=0.45):
    gains = np.exp(warp * R)
    return (gains - np.nanmean(gains)) / np.nanstd(gains)


Y = warped(R)
print(np.unique(Y[~np.isnan(Y)]).round(2))

# %% [markdown]
# ## Step 2: habits
#
# Next we describe what each user *chose* to rate. Let $X$ mark the rated pairs with 1. We turn down
# busy users and popular films, and take the singular value decomposition (SVD) of the result:
#
# $$
# A_{ui} = \frac{x_{ui}}{n_u^{1/2}\, n_i^{1/4}}, \qquad A \approx U S V^\top.
# $$ (habit-matrix)
#
# The SVD, which [a later chapter](svd.ipynb) explains, finds the strongest patterns in a matrix. We
# keep the first few: the columns of $V$ are the patterns, and the diagonal of $S$ holds their
# strengths. A user's *habits* are their row of $A V S^{-1/2}$. A film's habits are its row of
# $V S^{1/2}$, divided by $n_i^{1/4}$. A count of 0 is taken as 1, here and in the
# features below.
#
# Each user and each film then gets a vector of *features* $f$ with three parts. The first is the
# habits, divided by the root of their mean squared length over all users, or over all
# films. The second is $\ln n_u$ or $\ln n_i$, less its mean. The last is the constant 3.


# %%
def habit_features(R, size):
    X = 1.0 * ~np.isnan(R)
    n_u, n_i = X.sum(axis=1), np.maximum(X.sum(axis=0), 1)
    A = X / n_u[:, None] ** 0.5 / n_i**0.25
    _, S, Vh = np.linalg.svd(A, full_matrices=False)
    S, V = S[:size], Vh[:size].T

    def features(habits, n):
        length = np.sqrt(np.mean(np.sum(habits**2, axis=1)))
        return np.c_[
            habits / length, np.log(n) - np.log(n).mean(), np.full(len(n), 3.0)
        ]

    return features(A @ V / np.sqrt(S), n_u), features(
        V * np.sqrt(S) / n_i[:, None] ** 0.25, n_i
    )


user_features, item_features = habit_features(R, size=4)
user_features.shape, item_features.shape

# %% [markdown]
# ## The model
#
# Each user has a vector $\theta_u = (p_u, b_u)$, which holds $F$ factors and then a bias. Each film
# has a vector $\theta_i = (q_i, b_i)$ of the same form. A target is what they predict, plus normal
# noise:
#
# $$
# \begin{aligned}
# y_{ui} &= p_u \cdot q_i + b_u + b_i + \varepsilon_{ui}, \\
# \varepsilon_{ui} &\sim \mathcal N(0,\; v / w_u).
# \end{aligned}
# $$ (taste-model)
#
# Here $v$ is the overall noise variance, and $w_u$ is the user's *trust*, which is below 1 for an
# erratic rater. What we believe about a vector before we see its ratings is its {term}`prior`. Ours
# is normal, with a mean that is a linear function of the features:
#
# $$
# \theta_u \sim \mathcal N(W^\top f_u,\; \Sigma).
# $$ (taste-prior)
#
# The films have a prior of the same form, with a $W$ and a $\Sigma$ of their own. Our objective is
# to choose both priors and the noise so that the observed ratings are as probable as possible,
# averaged over all the vectors that the priors allow. That average cannot be computed exactly, so
# we approximate it with an algorithm called *variational* {term}`EM`, for expectation and
# maximisation. It alternates between two steps. The E step updates our belief about each vector,
# and the M step fits the priors to those beliefs.
#
# ## Step 3: the E step
#
# Suppose for a moment that the films' vectors were known. Write $z_i = (q_i, 1)$, so that
# {eq}`taste-model` reads $y_{ui} - b_i = \theta_u \cdot z_i + \varepsilon_{ui}$. This is a linear
# regression. By Bayes's rule, our belief about $\theta_u$ after seeing the ratings, which is its
# {term}`posterior`, is proportional to the prior times the probability of those ratings. Its
# logarithm is, up to a constant,
#
# $$
# \begin{aligned}
# & -\frac{w_u}{2v} \sum_i (y_{ui} - b_i - \theta_u \cdot z_i)^2 \\
# & -\frac12 (\theta_u - W^\top f_u)^\top \Sigma^{-1} (\theta_u - W^\top f_u).
# \end{aligned}
# $$ (log-posterior)
#
# This is quadratic in $\theta_u$, so the posterior is normal too. The terms of second degree in
# {eq}`log-posterior` give its covariance $C_u$, and those of first degree give its mean $m_u$:
#
# $$
# \begin{aligned}
# C_u &= \Big( \frac{w_u}{v}\, G_u + \Sigma^{-1} \Big)^{-1}, \\
# m_u &= C_u \Big( \frac{w_u}{v}\, t_u + \Sigma^{-1} W^\top f_u \Big).
# \end{aligned}
# $$ (taste-posterior)
#
# Here $G_u = \sum_i z_i z_i^\top$ and $t_u = \sum_i (y_{ui} - b_i)\, z_i$, over the films that $u$
# rated. Compare this with the ridge solution {eq}`ridge`. The penalty $\lambda I$ has become the
# matrix $(v / w_u)\,\Sigma^{-1}$, and the pull is toward the habits' prediction rather than toward
# 0.
#
# In truth the films' vectors are uncertain too. The *variational* approximation treats our beliefs
# about users and about films as independent, and then the right update is to average
# {eq}`log-posterior` over the films' posteriors. That only replaces the two sums by their
# expectations:
#
# $$
# \begin{aligned}
# G_u &= \sum_i \mathrm E[z_i z_i^\top], \\
# t_u &= \sum_i \big( y_{ui}\, \mathrm E[z_i] - \mathrm E[b_i z_i] \big).
# \end{aligned}
# $$ (expected-sums)
#
# The expectation of a product is the product of the means plus the covariance. So we form, for each
# film, the matrix of expected products of $(q_i, 1, b_i)$ with itself, and read everything in
# {eq}`expected-sums` from it.


# %%
def moments(side):
    """The means of (factors, 1, bias), and the expected products of each two of those."""
    means = np.insert(side["means"], -1, 1.0, axis=1)
    covariances = np.insert(
        np.insert(side["covariances"], -1, 0, axis=1), -1, 0, axis=2
    )
    return means, means[:, :, None] * means[:, None, :] + covariances


# %% [markdown]
# The films are updated by the same formulas with the roles exchanged, so that $z_u = (p_u, 1)$. The
# one difference is that the trust belongs to the users, and so it weighs each term *inside* a
# film's sums, as in
# $G_i = \sum_u w_u\, \mathrm E[z_u z_u^\top]$, while the factor in front is just $1/v$. We can serve both sides with one function if we give every film a trust of 1.
#
# The function also returns each user's expected squared error, which the M step needs. Expanding
# the square gives
#
# $$
# \begin{aligned}
# \mathrm{err}_u = {} & \sum_i \mathrm E[(y_{ui} - b_i)^2] - 2\, t_u \cdot m_u \\
# & + \mathrm{trace}\big(G_u (C_u + m_u m_u^\top)\big).
# \end{aligned}
# $$ (expected-error)


# %%
def e_step(Y, own, other, noise):
    """Update the posteriors of Y's rows, and return their expected squared errors."""
    first, second = moments(other)
    weights, y = ~np.isnan(Y) * other["trust"], np.nan_to_num(Y)
    sums, with_y = np.tensordot(weights, second, 1), (weights * y) @ first
    G, t = sums[:, :-1, :-1], with_y[:, :-1] - sums[:, :-1, -1]

    precision, scale = np.linalg.inv(own["Sigma"]), own["trust"] / noise
    C = np.linalg.inv(scale[:, None, None] * G + precision)
    pull = scale[:, None] * t + own["features"] @ own["W"] @ precision
    m = np.einsum("ufg,ug->uf", C, pull)
    own["means"], own["covariances"] = m, C

    left = (y**2).sum(axis=1) - 2 * with_y[:, -1] + sums[:, -1, -1]
    return (
        left
        - 2 * (t * m).sum(axis=1)
        + (G * (C + m[:, :, None] * m[:, None, :])).sum(axis=(1, 2))
    )


# %% [markdown]
# ## Step 4: the M step
#
# Now we fit the prior {eq}`taste-prior` to the posteriors {eq}`taste-posterior`. Stack the features
# of all $n$ users as the rows of $\Phi$, and their posterior means as the rows of $M$. The map $W$
# is a ridge regression of the means on the features, with a penalty of 1. The covariance $\Sigma$
# is the expected scatter of the vectors around what $W$ predicts:
#
# $$
# \begin{aligned}
# W &= (\Phi^\top \Phi + I)^{-1} \Phi^\top M, \\
# \Sigma &= \frac1n \Big( (M - \Phi W)^\top (M - \Phi W) + \sum_u C_u \Big).
# \end{aligned}
# $$ (m-step)
#
# The term $\sum_u C_u$ in {eq}`m-step` matters. Posterior means are shrunk, so their scatter alone
# would understate how much users differ, which would shrink them further in the next round, until
# nothing was left. We also add $10^{-6} I$ to $\Sigma$, so that it can always be inverted.


# %%
def m_step(own):
    features, means = own["features"], own["means"]
    own["W"] = np.linalg.solve(
        features.T @ features + np.eye(features.shape[1]), features.T @ means
    )
    surprise = means - features @ own["W"]
    scatter = surprise.T @ surprise + own["covariances"].sum(axis=0)
    own["Sigma"] = scatter / len(means) + 1e-6 * np.eye(means.shape[1])


# %% [markdown]
# The noise variance is the mean of the expected errors {eq}`expected-error` over all ratings, and
# at least 0.02. A user's trust compares that new $v$ with their own errors, damped by 20 imaginary
# ratings
# of ordinary noise:
#
# $$
# v = \frac{\sum_u \mathrm{err}_u}{\sum_u n_u}, \qquad w_u = \frac{n_u + 20}{\mathrm{err}_u / v + 20}.
# $$ (noise-step)
#
# ## Step 5: a start
#
# EM needs somewhere to begin, and a good start saves many rounds. The details are a recipe rather
# than a principle. Each film's bias starts as the damped mean of its targets,
# $\sum_u y_{ui} / (n_i + 5)$. We subtract that, and then each user's damped mean of what is left,
# with the same damping. We divide these residuals by $\sqrt{n_u (n_i + 20)}$, fill the gaps with 0,
# and take the first $F$ patterns $V$ of their SVD. A film's factors are its row of $V$ divided by
# $\sqrt{n_i + 20}$. Finally, we scale the $k$th factor so that its root mean square, counting
# each film once for each of its ratings, is $0.3\,(S_k / S_1)^2$. Here $S_k$ is the strength of the
# $k$th of these new patterns.


# %%
def first_guess(Y, factors):
    n_u, n_i = (~np.isnan(Y)).sum(axis=1, keepdims=True), (~np.isnan(Y)).sum(axis=0)
    bias = np.nansum(Y, axis=0) / (n_i + 5)
    left = Y - bias
    left -= np.nansum(left, axis=1, keepdims=True) / (n_u + 5)
    _, S, Vh = np.linalg.svd(
        np.nan_to_num(left / np.sqrt(n_u * (n_i + 20))), full_matrices=False
    )
    q = Vh[:factors].T / np.sqrt(n_i + 20)[:, None]
    size = np.sqrt(n_i @ q**2 / n_i.sum())
    return np.c_[0.3 * (S[:factors] / S[0]) ** 2 * q / size, bias]


# %% [markdown]
# ## The whole algorithm
#
# At first the films are taken as certain, both maps $W$ are 0, every trust is 1, and $v = 0.6$. The
# users' $\Sigma$ is $0.3\,I$. The films' $\Sigma$ is diagonal, with each factor's mean square over
# the films, and 0.2 for the bias. Each of ten rounds makes the E and M steps for the users, then
# updates the noise by {eq}`noise-step`, and then makes the E and M steps for the films.


# %%
def new_side(features, means, variances):
    n, size = means.shape
    return {
        "features": features,
        "means": means,
        "covariances": np.zeros((n, size, size)),
        "W": np.zeros((features.shape[1], size)),
        "Sigma": np.diag(variances),
        "trust": np.ones(n),
    }


def learn_tastes(R, factors=3, habits=4, rounds=10):
    Y, (of_users, of_items) = warped(R), habit_features(R, habits)
    start, n_u, noise = first_guess(Y, factors), (~np.isnan(R)).sum(axis=1), 0.6
    users = new_side(
        of_users, np.zeros((len(R), factors + 1)), np.full(factors + 1, 0.3)
    )
    items = new_side(
        of_items, start, np.append(np.mean(start[:, :-1] ** 2, axis=0) + 1e-6, 0.2)
    )
    for _ in range(rounds):
        errors = e_step(Y, users, items, noise)
        m_step(users)
        noise = max(errors.sum() / n_u.sum(), 0.02)
        users["trust"] = (n_u + 20) / (errors / noise + 20)
        e_step(Y.T, items, users, noise)
        m_step(items)
    return users, items, noise


users, items, noise = learn_tastes(R)
print(
    f"noise variance {noise:.3f}; trust from {users['trust'].min():.2f} to {users['trust'].max():.2f}"
)

# %% [markdown]
# The posterior means already make a recommender, if we put them into {eq}`taste-model`.


# %%
def predict(users, items):
    factors = users["means"][:, :-1] @ items["means"][:, :-1].T
    return factors + users["means"][:, -1:] + items["means"][:, -1]


unseen = np.flatnonzero(np.isnan(R[0, :-1]))
show_top(predict(users, items)[0, unseen], unseen, titles)

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=2.8)
axes.scatter(
    (~np.isnan(R)).sum(axis=1),
    np.sqrt(users["covariances"][:, -1, -1]),
    s=12,
    color=plots.RED,
)
axes.axhline(np.sqrt(users["Sigma"][-1, -1]), color=plots.GREY, label="the prior")
axes.set(
    xlabel="the user's number of ratings",
    ylabel="standard deviation of their bias",
    ylim=(0, None),
)
axes.legend(frameon=False, loc="lower left")
show(canvas, "The model's uncertainty about each user's bias", "uncertainty")

# %% [markdown]
# Unlike alternating least squares, this model knows what it does not know. In
# {numref}`uncertainty`, the uncertainty falls as ratings accumulate, and it falls faster for the
# users whom the model trusts.
#
# ## The same in the library
#
# {ref}`GPRank <api-gp-rank>` has 20 factors and 48 habits by default, and approximates the two SVDs
# by a randomised method that is exact on a corner this small. It keeps the users' prior in the form
# of *loadings* $L$, for which $LL^\top = Z \Sigma Z^\top$, where the rows of $Z$ are the posterior
# means of the $z_i$. The next
# chapter explains why.

# %%
model = rankcf.GPRank(factors=3, habits=4).fit(as_ratings(R[:, :-1]))
Z = np.c_[items["means"][:, :-1], np.ones(R.shape[1])]
assert np.isclose(model.noise_, noise, atol=1e-3)
assert np.allclose(model.item_biases_, items["means"][:, -1], atol=1e-3)
assert np.allclose(model.user_precisions_, users["trust"], atol=1e-3)
assert np.allclose(
    model.loadings_ @ model.loadings_.T, Z @ users["Sigma"] @ Z.T, atol=1e-3
)

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Take $F = 0$, so that a user has only a bias, with a prior of
# $\mathcal N(0, \tau^2)$. Let the films' biases be 0 and $w_u = 1$. Show that {eq}`taste-posterior`
# is a damped mean. What is the damping?

# %% tags=["hide-cell"]
# Every z is 1, so G = n and t is the sum of y. Then m = sum(y) / (n + v / tau^2).
one = new_side(np.zeros((1, 1)), np.zeros((1, 1)), [0.25])
two_films = new_side(np.zeros((2, 1)), np.zeros((2, 1)), [1.0])
e_step(np.array([[1.0, 2]]), one, two_films, noise=1.0)
assert np.isclose(one["means"].item(), 3 / (2 + 1 / 0.25))

# %% [markdown]
# **2. Implement.** Predict the targets from the users' *prior* means alone, which use their habits
# and none of their stars. How much of the error that the films' biases leave do they remove?

# %% tags=["hide-cell"]
from_habits = predict({"means": users["features"] @ users["W"]}, items)
guesses = {
    "film biases": items["means"][:, -1],
    "habits": from_habits,
    "posterior": predict(users, items),
}
for name, guess in guesses.items():
    print(f"{name}: {np.nanmean((Y - guess) ** 2):.2f}")
# These errors are on the training ratings, so they flatter the posterior most.

# %% [markdown]
# **3. Experiment.** Give the model more and more factors, and follow its error on held-out ratings.
# Compare what happens with the last exercise of the chapter on matrix factorisation.

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(R, 3, seed)
gains = np.exp(0.45 * train)
truth = (np.exp(0.45 * test) - np.nanmean(gains)) / np.nanstd(gains)
for factors in (1, 3, 10, 20):
    guess = predict(*learn_tastes(train, factors)[:2])
    print(f"{factors} factors: {np.nanmean((truth - guess) ** 2):.2f}")
# The priors shrink the factors that the data cannot support, so no penalty has to be tuned.
