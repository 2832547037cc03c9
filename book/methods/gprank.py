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
# # GPRank: a Gaussian process for each user
#
# ```{index} GPRank, conditioning; of a normal distribution
# ```
#
# You gave 5 stars to all three *Lord of the Rings* films, and 5 stars to *Fargo*. Is that three
# times as much evidence that you like fantasy as that you like crime?
#
# It is not, because those three ratings are nearly one opinion said three times. Neighbourhood
# methods add up evidence as if each piece were independent. *Gaussian-process regression* works out
# how much each rating adds to the others. It is how the library's default method orders items. The
# wider literature names
# {cite:t}`rasmussen2006` as the standard account.

# %%

import numpy as np
import polars as pl

import rankcf
from rankcf import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, show_text, table
from rankcf_book.examples import as_ratings, corner, film, scores_of, show_top
from rankcf_book.findings import is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
revealed = [1, 5, 50]  # how many ratings a newcomer gives, in the last exercise
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
warped = chapter("tastes").warped
learn_tastes = chapter("tastes").learn_tastes

# %% [markdown]
# ## The model
#
# Think of one user's true opinions of all the films as one long random vector $g$. A
# {term}`Gaussian process` says that this vector is normally distributed, with a mean $m$ and a
# covariance matrix $K$. The matrix is called the {term}`kernel`, and $K_{ij}$ says how strongly the
# opinions of films $i$ and $j$ go together.
#
# We see the opinions only for the set $S$ of rated films, and only through noise. The targets are
# $y = g_S + \varepsilon$, where the noise has a diagonal covariance $N$. Our objective is the guess
# at each unseen $g_i$ that has the least expected squared error.
#
# ## Step 1: the posterior mean
#
# For normal variables, the best guess is linear in what we saw. So let us try
# $\hat g_i = m_i + a^\top (y - m_S)$, for some weights $a$. The covariance of $y$ with itself is
# $K_{SS} + N$, and its covariance with $g_i$ is $K_{Si}$, where the subscripts pick rows and
# columns of $K$. The expected squared error is therefore
#
# $$
# K_{ii} - 2\, a^\top K_{Si} + a^\top (K_{SS} + N)\, a.
# $$ (gp-error)
#
# The gradient of {eq}`gp-error` vanishes when $(K_{SS} + N)\, a = K_{Si}$. Putting those weights
# back gives the *posterior mean*:
#
# $$
# \hat g_i = m_i + K_{iS}\,(K_{SS} + N)^{-1}\,(y - m_S).
# $$ (gp-mean)
#
# Read {eq}`gp-mean` from the right. We take the surprise in each rating, remove what the surprises
# have in common, and pass what is left to film $i$ in proportion to the kernel. Only the last step
# depends on $i$, so one solve serves all of a user's candidates.


# %%
def posterior_mean(prior, kernel, noise, rated, targets):
    among_rated = kernel[np.ix_(rated, rated)] + np.diag(noise)
    return prior + kernel[:, rated] @ np.linalg.solve(
        among_rated, targets - prior[rated]
    )


# %% [markdown]
# Let us try it on the puzzle. Four films are all correlated 0.8 with each other, and you rate them
# one by one, each time one unit above expectation. What do we expect of the fourth?

# %%
alike = np.full((4, 4), 0.8) + 0.2 * np.eye(4)
for n in (1, 2, 3):
    expected = posterior_mean(
        np.zeros(4), alike, np.full(n, 0.3), np.arange(n), np.ones(n)
    )
    print(f"after rating {n}: {expected[3]:+.2f}")

# %% [markdown]
# The first rating says a lot and the third says little. The rest of the method is the choice of
# $y$, $m$, $K$ and $N$.
#
# ## Step 2: the mean, and a kernel of broad tastes
#
# [The last chapter](tastes.ipynb) supplies most of these, and we need only its results. The targets
# $y$ are the ratings, from 1 to 5, warped to $e^{0.45\,r}$ and standardised over all ratings. Each
# film has a bias $b_i$ with a posterior variance $\sigma_i^2$, and a vector $z_i$ that holds its
# factors and then a 1. We take $b_i$ and $z_i$ at their posterior
# means. Each user has a trust $w_u$ and a vector $\theta_u$, whose prior is normal
# with a mean $\bar\theta_u = W^\top f_u$ from their habits and a covariance
# $\Sigma$. The letters $m$, $C$ and $S$ have new meanings in this chapter: $m$ is now a *prior* mean. The noise variance is $v$.
#
# In that model, the user's opinion of a film is $b_i + z_i \cdot \theta_u$. This is a linear
# function of a normal vector, so it is already a Gaussian process. With the $z_i$ as the rows of
# $Z$, its mean and kernel are
#
# $$
# m = b + Z \bar\theta_u, \qquad K_{\text{broad}} = Z \Sigma Z^\top.
# $$ (broad-kernel)


# %%
def broad_part(users, items):
    """Every user's prior mean of every film, and the kernel."""
    Z = np.c_[items["means"][:, :-1], np.ones(len(items["means"]))]
    return items["means"][:, -1] + users["features"] @ users["W"] @ Z.T, Z @ users[
        "Sigma"
    ] @ Z.T


R, titles = corner(ratings, n_users=150, n_items=30)
R = np.c_[R, np.full(len(R), np.nan)]  # the empty column of the last chapter
users, items, v = learn_tastes(R)
priors, broad = broad_part(users, items)
print("the rank of the broad kernel:", np.linalg.matrix_rank(broad))

# %% [markdown]
# With {eq}`broad-kernel` alone, the posterior mean would only repeat the last chapter's E step, with
# the films taken as certain. The gain from the new notation is that kernels can be *added*, and the
# second
# one need not come from factors.
#
# ## Step 3: a kernel of close ties
#
# A few factors capture broad tastes, but they cannot hold every small family of films, such as a
# film and its sequels. Those families show clearly in who rates what. Let $x_{ui}$ be 1 if $u$
# rated $i$ and 0 otherwise, let $n_u$ be the user's number of ratings, and let $\bar n$ be the mean
# of those numbers. We count the users who rated both of two films, giving less weight to people who
# rate everything:
#
# $$
# O_{ij} = \sum_u \sqrt{\bar n / n_u}\; x_{ui}\, x_{uj}.
# $$ (co-occurrence)
#
# We turn the *co-occurrence* {eq}`co-occurrence` into a cosine, and square it so that only the
# close ties remain. The 5 in the denominator is {term}`shrinkage` again, so that one shared rater
# cannot tie two rare films together:
#
# $$
# C_{ij} = \frac{O_{ij}^2}{(O_{ii} + 5)(O_{jj} + 5)}, \qquad C_{ii} = 1.
# $$ (local-kernel)


# %%
def close_ties(R):
    X = 1.0 * ~np.isnan(R)
    n_u = X.sum(axis=1, keepdims=True)
    together = X.T @ (np.sqrt(n_u.mean() / n_u) * X)
    C = together**2 / np.outer(together.diagonal() + 5, together.diagonal() + 5)
    np.fill_diagonal(C, 1)
    return C


C = close_ties(R)
first, second = np.unravel_index(np.triu(C, 1).argmax(), C.shape)
print(f"the closest tie, {C[first, second]:.2f}:", titles[first], "|", titles[second])

# %% [markdown]
# ## Step 4: share out the noise
#
# What the last chapter called noise is whatever the factors could not explain. We now suppose that
# a share $\gamma$ of it is not noise at all, but opinion that follows the close ties
# {eq}`local-kernel`. The rest stays noise, and is larger for a user of low trust. We also add our
# uncertainty about each film's bias, so that a rating of a little-known film counts for less:
#
# $$
# \begin{aligned}
# K &= Z \Sigma Z^\top + \gamma\, v\, C, \\
# N_{ii} &= (1 - \gamma)\, v / w_u + \sigma_i^2.
# \end{aligned}
# $$ (gp-kernel)
#
# Our cells use $\gamma = 0.65$. The right share depends on the data: where people who rate the same
# items do not also agree about them, it is near 0. So the library chooses it, unless you set `local`.
# For a sample of users, it predicts each rating from that user's other ratings, and takes the share
# with the least squared error. Where the data says little, the choice stays near 0.65.

# %% tags=["hide-input"]
canvas, panels = plots.figure(2, height=3.3)
from scipy.cluster.hierarchy import leaves_list, linkage

order = leaves_list(linkage(C[:-1, :-1], "average"))
for axes, part, name in zip(
    panels, (broad, 0.65 * v * C), ("broad tastes", "close ties"), strict=True
):
    canvas.colorbar(axes.imshow(part[np.ix_(order, order)], cmap="Blues"), shrink=0.8)
    axes.set(title=name, xlabel="film", ylabel="film", xticks=[], yticks=[])
show(
    canvas,
    "The two parts of the kernel on the corner, with closely tied films placed side by side",
    "two-kernels",
)

# %% [markdown]
# The broad part in {numref}`two-kernels` is made of a few long stripes, while the other has small
# blocks along its diagonal. Among popular films all the ties are fairly strong. In a whole
# catalogue, most are near 0.
#
# ## The whole recommender
#
# The score of a film is {eq}`gp-mean`, with the mean of {eq}`broad-kernel` and the kernel and noise
# of {eq}`gp-kernel`.


# %%
def gprank(R, user, users, items, v, local=0.65):
    priors, broad = broad_part(users, items)
    rated = np.flatnonzero(~np.isnan(R[user]))
    noise = (1 - local) * v / users["trust"][user] + items["covariances"][rated, -1, -1]
    return posterior_mean(
        priors[user],
        broad + local * v * close_ties(R),
        noise,
        rated,
        warped(R)[user, rated],
    )


unseen = np.flatnonzero(np.isnan(R[0, :-1]))
ours = gprank(R, 0, users, items, v)[unseen]
show_top(ours, unseen, titles)

# %% [markdown]
# ## The same in the library
#
# We have now built {ref}`GPRank <api-gp-rank>` from nothing but the ratings. The library solves
# each system by an iterative method that stops at about three digits, so we compare to that
# precision. It also limits $C$ to the 4,096 most rated items, so that no catalogue is too large.

# %%
model = rankcf.GPRank(factors=3, habits=4, local=0.65).fit(as_ratings(R[:, :-1]))
assert np.allclose(scores_of(model, 0, unseen), ours, atol=0.005)

# %% [markdown]
# If you write this chapter's part alone, you can take the last chapter's results from the fitted
# model. Its field `item_biases_` is $b$, `item_variances_` holds the $\sigma_i^2$, `noise_` is $v$,
# and `user_precisions_` holds the $w_u$. With $L$ for `loadings_`, the broad kernel is $LL^\top$.
# The item fields have a last row for the empty column. Given one user's ratings
# as `{item: rating}`, the call `model.prior_means(ratings, items)` returns $m$ for those items.

# %%
rated = np.flatnonzero(~np.isnan(R[0]))
films = np.r_[rated, unseen]
mean = model.prior_means(dict(zip(rated, R[0, rated], strict=True)), films)
assert np.allclose(mean, priors[0, films], atol=0.005)

# %% [markdown]
# ## On real ratings
#
# A new user needs no refit, because the regression is solved afresh for each person, with a trust
# of 1. The score {eq}`gp-mean` is a sum over their ratings, so it explains itself. Here is the
# puzzle's viewer, on the whole of the data.

# %%
model = rankcf.GPRank().fit(ratings)
lowest, highest = ratings.scale
given = {
    "Lord of the Rings: The Fellowship": highest,
    "Lord of the Rings: The Two Towers": highest,
    "Fargo": highest,
    "Grease (1978)": lowest,
}
me = {film(ratings, title, n): stars for n, (title, stars) in enumerate(given.items())}
third = film(ratings, "Lord of the Rings: The Return", otherwise=4)
table(model.explain(me, third, job="rank").select("title", "rating", "contribution"))

# %%
comparison = rankcf.compare(
    ratings, ["pointcf", "biased-mf", "gp-rank"], splits=2, seed=seed
)
results(comparison)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert comparison.beats("gp-rank", "pointcf") and comparison.beats(
        "gp-rank", "biased-mf"
    )

# %% [markdown]
# [The ablation](../findings/tuning.ipynb) shows what each part earns, and says which data shaped
# the constants.
#
# (gprank-peers)=
# ### Beside other libraries
#
# The next table sets GPRank's defaults against other libraries, from the records of
# `tests/benchmarks/accuracy.py`. Each peer's settings were moved one step at a time for as long as
# that helped on validation data. myFM is a Bayesian factorisation machine, which here also sees
# what each user chose to rate, and which drew 150 samples. On MovieLens-1M we ran only LensKit's
# biased MF, with a
# fixed number of factors, and Surprise's KNN. We did not run myFM there.


# %% tags=["remove-cell"]
def against_peers(studies, ours="gp-rank"):
    """For each named comparison, a table's row that sets one entry beside the best other."""
    from rankcf_book.findings import interval

    rows = []
    for name, study in studies.items():
        rival = max((label for label in study.labels if label != ours), key=study.mean)
        figures = {
            "baseline": study.mean(study.result["baseline"]),
            ours: study.mean(ours),
        }
        other = {"best other": rival, "its figure": study.mean(rival)}
        lead = interval(study.difference(ours, rival))
        splits = {"splits": study.result["splits"]}
        rows.append(
            {"data": name} | splits | figures | other | {f"{ours}'s lead": lead}
        )
    return rows


# %% tags=["hide-input"]
names = ["ml-1m", "jester5k", "amazon-office", "movietweetings-100k", "coat"]
peers = {name: Comparison.recorded("peers-rank", name) for name in names}
table(against_peers(peers), 4)
primal = Comparison.recorded("peers-rank", "ml-1m-primalcr")
show_text(f"""The figures are NDCG@10 of held-out ratings, and the lead has its paired 95% interval. GPRank is clearly ahead of the libraries that we ran on MovieLens and on Jester, although on Jester our own biased MF is level with it. Its lead over myFM there is {peers["jester5k"].difference("gp-rank", "myFM")}. It is level with myFM on the next two sets, and clearly behind on Coat.
On the fixed split of MovieLens-1M by Wu, Hsieh and Sharpnack, it has {primal.mean("gp-rank"):.4f}.""")
assert all(
    peers[name].beats("gp-rank", label)
    for name in names[:2]
    for label in peers[name].labels
    if label not in rankcf.METHODS
)
assert all(peers[name].difference("gp-rank", "myFM").p > 0.05 for name in names[2:4])
assert peers["coat"].beats("myFM", "gp-rank")

# %% [markdown]
# ## Where it fails
#
# GPRank leans on {term}`self-selection`, and the Coat data is tested on coats that were drawn at
# random
# rather than chosen. If everybody rates the same items, as in a survey, habits and co-occurrence
# say nothing, and only the learnt tastes are left. Its scores are not ratings, and its order
# ignores time. Finally, all of this is for ordering given items. Its `recommend` finds items with
# [a learnt blend](blend.ipynb).
#
# ## Exercises
#
# **1. By hand.** You have rated one film, one unit above expectation. Its variance is 1, its noise
# is 0.3, and its covariance with another film is 0.8. Work out {eq}`gp-mean` for the other film.
# Now rate $n$ such films, where every two films have covariance
# 0.8. What is the limit as $n$ grows?

# %% tags=["hide-cell"]
# One rating gives 0.8 / 1.3 = 0.62. With n, it is 0.8 n / (0.8 n + 0.5), which tends to 1.
n = 100
many = np.full((n + 1, n + 1), 0.8) + 0.2 * np.eye(n + 1)
found = posterior_mean(
    np.zeros(n + 1), many, np.full(n, 0.3), np.arange(n), np.ones(n)
)[n]
assert np.isclose(found, 0.8 * n / (0.8 * n + 0.5))

# %% [markdown]
# **2. Implement.** Put the best weights back into {eq}`gp-error` to get the *posterior variance*,
# which says how unsure the guess is. Compute it for the four alike films.


# %% tags=["hide-cell"]
def posterior_variance(kernel, noise, rated):
    weights = np.linalg.solve(
        kernel[np.ix_(rated, rated)] + np.diag(noise), kernel[rated]
    )
    return kernel.diagonal() - (kernel[rated] * weights).sum(axis=0)


# It depends on which films were rated, and not on the ratings.
print(
    [
        round(float(posterior_variance(alike, np.full(n, 0.3), np.arange(n))[3]), 2)
        for n in (1, 2, 3)
    ]
)

# %% [markdown]
# **3. Experiment.** How many ratings end a {term}`cold start`? Fit on two thirds of the users, and
# treat the others as newcomers who reveal a few ratings. When does GPRank pass item mean?

# %% tags=["hide-cell"]
frame = ratings.to_frame().sample(fraction=1, shuffle=True, seed=seed)
is_new = pl.col("user").is_in(ratings.users.values[2::3].implode())
known = rankcf.Ratings.from_frame(frame.filter(~is_new), scale=ratings.scale)
arrivals = frame.filter(is_new, pl.col("item").is_in(known.items.values.implode()))
newcomers = arrivals.sort("user", maintain_order=True).partition_by("user")
newcomers = sorted(newcomers, key=len)[-40:]  # the busiest, who have ratings to reveal
fits = [rankcf.ItemMean().fit(known), rankcf.GPRank().fit(known, lazy=True)]


def ndcg_after(model, own, n):
    hidden, rest = own[: min(10, len(own) // 2)], own[min(10, len(own) // 2) :]
    order = model.rank_for(
        dict(rest.select("item", "rating")[:n].rows()), hidden["item"]
    )
    stars = order.join(hidden, "item", maintain_order="left")["rating"]
    return chapter("metrics").ndcg(np.interp(stars, ratings.scale, (1, 5)))


table(
    [
        {"ratings revealed": n}
        | {
            one.name: np.mean([ndcg_after(one, own, n) for own in newcomers])
            for one in fits
        }
        for n in revealed
    ]
)
# On the bundled ratings it is about level after 1 or 5 ratings, and well ahead after 50.
