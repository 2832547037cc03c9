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
# # Clusters: a few kinds of viewer
#
# ```{index} cluster model, k-means, bias
# ```
#
# A video shop's owner cannot remember every customer's ratings, but she knows that there are people
# who come for action films and people who come for musicals. How well can she advise you if she
# knows only which kind you are?
#
# This is the *cluster model* of {cite:t}`breese1998`, as described in section 2.3 of
# {cite:t}`koskela2017`. It is our first {term}`model-based method`: it sorts the users into groups
# once, and afterwards answers for the group. The thesis gives only the idea, so the details below
# are ours.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, table
from rankcf_book.examples import as_ratings, corner, scores_of
from rankcf_book.findings import is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
damped_mean = chapter("baselines").damped_mean
R, titles = corner(ratings)

# %% [markdown]
# ## Step 1: remove what is not taste
#
# If we grouped the raw ratings, we would mostly separate generous raters from harsh ones. So we
# first explain as much as we can without taste. Each film has its damped mean $\mu_i$. Each user
# has a {term}`bias` $b_u$, which is the damped mean of how far their $n_u$ ratings lie above the
# films' means. What is left is the {term}`residual`:
#
# $$
# \begin{aligned}
# b_u &= \frac{\sum_i (r_{ui} - \mu_i)}{n_u + d}, \\
# e_{ui} &= r_{ui} - \mu_i - b_u.
# \end{aligned}
# $$ (residual)


# %%
def biases(R, damping=5):
    """The items' means, the users' biases, and the residuals."""
    means = damped_mean(R, damping)
    bias = np.nansum(R - means, axis=1) / ((~np.isnan(R)).sum(axis=1) + damping)
    return means, bias, R - means - bias[:, None]


means, bias, E = biases(R)
print(
    f"variance of the ratings {np.nanvar(R):.2f}, and of the residuals {np.nanvar(E):.2f}"
)

# %% [markdown]
# A residual {eq}`residual` of 0 means "just as expected", which makes 0 a sensible stand-in for a
# missing one.
#
# ## Step 2: describe each user briefly
#
# A row of residuals is long, noisy and mostly empty. We keep only its coordinates along the eight
# directions in which users differ most. Those are the leading *singular vectors* of the matrix,
# which [a later chapter](svd.ipynb) explains. We then scale each user's eight numbers to length 1,
# so that busy and quiet users with the same taste land in the same place.


# %%
def tastes_of(E, size=8):
    filled = np.nan_to_num(E)
    points = filled @ np.linalg.svd(filled, full_matrices=False).Vh[:size].T
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9)


points = tastes_of(E)
points.shape

# %% [markdown]
# ## Step 3: k-means
#
# We want $k$ *centres* $c_g$, and a group $g(u)$ for each user's point $t_u$, that make the total
# squared distance small:
#
# $$
# \sum_u \| t_u - c_{g(u)} \|^2.
# $$ (k-means)
#
# It is hard to choose both at once, but each is easy when the other is given. Given the centres,
# each user should join the nearest one. Given the groups, each centre should be the mean of its
# members. The *k-means* algorithm alternates between these two steps. Neither can raise
# {eq}`k-means`, so it comes to rest, although not always at the best solution. We will meet this
# trick of alternating again.


# %%
def k_means(points, k, seed=0, rounds=20):
    centres = np.random.default_rng(seed).permutation(points)[:k]
    for _ in range(rounds):
        groups = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        for g in np.unique(groups):
            centres[g] = points[groups == g].mean(axis=0)
    return groups


groups = k_means(points, 4, seed)
print("members:", np.bincount(groups))

# %% [markdown]
# ## The whole recommender
#
# A group's opinion of a film is the damped mean of its members' residuals. With the sum over the
# $n$ members of $u$'s group who rated $i$, and a heavier damping of $d = 20$, the prediction is
#
# $$
# \hat r_{ui} = \mu_i + b_u + \frac{\sum_v e_{vi}}{n + d}.
# $$ (cluster)


# %%
def opinions(E, groups, damping=20):
    member = 1.0 * (groups == np.arange(groups.max() + 1)[:, None])  # groups by users
    return member @ np.nan_to_num(E) / (member @ ~np.isnan(E) + damping)


def cluster_model(R, groups):
    means, bias, E = biases(R)
    return means + bias[:, None] + opinions(E, groups)[groups]


table(
    [
        {
            "group": g,
            "likes more than others do": titles[own.argmax()],
            "likes less": titles[own.argmin()],
        }
        for g, own in enumerate(opinions(E, groups))
    ]
)

# %% [markdown]
# Nobody told the model about genres, so whatever these groups have in common comes from the ratings
# alone.
#
# ## The same in the library
#
# {ref}`Cluster <api-cluster>` uses scikit-learn's k-means, which starts elsewhere and so finds
# other groups. Given its groups, {eq}`cluster` reproduces its scores.

# %%
model = rankcf.Cluster().fit(as_ratings(R))
unseen = np.flatnonzero(np.isnan(R[0]))
assert np.allclose(
    scores_of(model, 0, unseen), cluster_model(R, model.cluster_of_user_)[0, unseen]
)

# %% [markdown]
# ## On real ratings

# %%
comparison = rankcf.compare(ratings, ["cluster", "pointcf"], splits=2, seed=seed)
results(comparison)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert comparison.mean("pointcf") > comparison.mean("cluster")

# %% [markdown]
# The thesis says that clusters are less accurate than neighbourhoods, but on the bundled ratings
# they are close to PointCF. A cluster gives all its members the same order, so somebody who loves
# both
# horror and musicals is half served. [Matrix factorisation](factorization.ipynb) removes that limit
# by letting each user be a mixture.
#
# ## Exercises
#
# **1. By hand.** What does the model become with one cluster? What does it predict for an unseen
# film if every user is a cluster of their own?

# %% tags=["hide-cell"]
# With one cluster, everybody gets the same order, which is nearly item mean's. With a
# cluster each, no member has rated the unseen film, so only the two biases are left.
alone = cluster_model(R, np.arange(len(R)))
assert np.allclose(alone[0, unseen], means[unseen] + bias[0])

# %% [markdown]
# **2. Implement.** Write the objective {eq}`k-means`, and check that it never rises from one round
# to the next.


# %% tags=["hide-cell"]
def scatter(points, groups):
    return sum(
        points[groups == g].var(axis=0).sum() * (groups == g).sum()
        for g in np.unique(groups)
    )


path = [scatter(points, k_means(points, 4, seed, rounds)) for rounds in range(1, 8)]
assert (np.diff(path) < 1e-9).all()
print(np.round(path, 1))

# %% [markdown]
# **3. Experiment.** As $k$ grows, follow NDCG on held-out ratings. Why should it rise at first, and
# then fall?

# %% tags=["hide-cell"]
train, test = chapter("protocols").holdout(R, seed=seed)
mean_ndcg = chapter("metrics").mean_ndcg
for k in (1, 4, 16, 64):
    scores = cluster_model(train, k_means(tastes_of(biases(train)[2]), k, seed))
    print(f"k = {k}: {mean_ndcg(scores, test):.3f}")
# More groups can describe more tastes, but each has fewer members to learn from.
