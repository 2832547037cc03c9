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
# # Trees: a few questions for each film
#
# ```{index} decision tree, Bayesian network
# ```
#
# A stranger asks whether they will like *Star Wars*. You may ask them about two other films first.
# Which do you ask about?
#
# A *decision tree* is a plan for such an interview, in which each answer decides the next question.
# The *Bayesian network* of {cite:t}`breese1998`, as described in section 2.3 of
# {cite:t}`koskela2017`, keeps one tree for each film. Its authors store a probability for each
# rating at the end of each interview, and keep the network of questions free of cycles. For ranking
# we need only the mean rating, and we learn each tree separately.

# %%
from itertools import product

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, show
from rankcf_book.examples import as_ratings, corner, scores_of, show_top
from rankcf_book.findings import is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
title = "Star Wars: Episode IV"  # how it starts; the most rated item if absent
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
R, titles = corner(ratings, n_users=700)
goal = next(
    (i for i, name in enumerate(titles) if name.startswith(title)),
    (~np.isnan(R)).sum(axis=0).argmax(),
)
print(titles[goal])

# %% [markdown]
# ## Step 1: the answers and the target
#
# About any film, a user can give three answers. They *liked* it if they rated it at or above their
# own mean, they *disliked* it if they rated it lower, or they have not rated it. We code these as
# 1, $-1$ and 0. The tree learns from the people who rated the goal film, and its target $y$ is how
# far above their own mean they put that film.


# %%
def answers_of(R):
    centred = R - np.nanmean(R, axis=1, keepdims=True)
    return np.where(np.isnan(R), 0, np.where(centred >= -1e-9, 1, -1)), centred


answers, centred = answers_of(R)
raters = ~np.isnan(R[:, goal])
A, y = answers[raters], centred[raters, goal]
A[:, goal] = 0  # the tree may not ask about its own film
print(f"{len(y)} raters, on average {y.mean():+.2f} stars above their means")

# %% [markdown]
# ## Step 2: the best question
#
# A question such as "did you like *Alien*?" splits the raters into a yes group and a no group, and
# we will predict each group by its mean. The best question leaves the least squared error. For a
# group of $n$ targets with sum $S$, the squared error around their mean is $\sum y^2 - S^2/n$. The
# first term does not depend on the split, so the best question is the one that maximises
#
# $$
# \frac{S_{\text{yes}}^2}{n_{\text{yes}}} + \frac{S_{\text{no}}^2}{n_{\text{no}}}.
# $$ (tree-split)
#
# We try "did you dislike it?" and "did you like it?" for every film, and allow only questions that
# leave at least `min_leaf` raters on each side. Among equally good questions, we take the one about
# the more often rated film.


# %%
def best_question(A, y, films, min_leaf=20):
    best, best_fit = None, y.sum() ** 2 / len(y)  # the fit with no question
    for item, answer in product(films, (-1, 1)):
        yes = A[:, item] == answer
        if min(yes.sum(), (~yes).sum()) >= min_leaf:
            fit = y[yes].sum() ** 2 / yes.sum() + y[~yes].sum() ** 2 / (~yes).sum()
            if fit > best_fit * (1 + 1e-9) + 1e-12:
                best, best_fit = (item, answer), fit
    return best


films = np.argsort(-(answers != 0).sum(axis=0), kind="stable")
if question := best_question(A, y, films):
    print(
        "Did you", "like" if question[1] > 0 else "dislike", titles[question[0]] + "?"
    )

# %% [markdown]
# For *Star Wars* in the bundled ratings, maximising {eq}`tree-split` finds a sequel, without being
# told what a sequel is.
#
# ## Step 3: grow the tree
#
# We then treat each group in the same way, until the tree is deep enough or no question is allowed.
# A group at which we stop is a *leaf*. Small groups have noisy means, so we apply {term}`shrinkage`
# once more. A branch with $n$ raters moves only part of the way from its parent's value $v$:
#
# $$
# v_{\text{child}} = v + \frac{n}{n + d}\,(\bar y_{\text{child}} - \bar y_{\text{parent}}).
# $$ (tree-value)
#
# The first value, at the root, is $\sum y / (n + 5)$. Each later one follows from {eq}`tree-value`,
# here with $d = 10$.


# %%
def grow(A, y, films, value, depth=2, damping=10):
    node = {"value": value, "raters": len(y)}
    if depth and (question := best_question(A, y, films)):
        node["question"], yes = question, A[:, question[0]] == question[1]
        for name, side in (("yes", yes), ("no", ~yes)):
            step = side.sum() / (side.sum() + damping) * (y[side].mean() - y.mean())
            node[name] = grow(A[side], y[side], films, value + step, depth - 1, damping)
    return node


tree = grow(A, y, films, y.sum() / (len(y) + 5))

# %% [markdown]
# (koskela-figure-1)=
# ## A picture (thesis, Figure 1)
#
# The thesis shows a tree about television programmes. {numref}`film-tree` is the one that we have
# just learnt.

# %% tags=["hide-input"]
from textwrap import fill

canvas, axes = plots.figure(height=3.6)


def draw(node, x, depth):
    text = f"{node['value']:+.2f} stars\n{node['raters']} raters"
    if "question" in node:
        item, answer = node["question"]
        text = fill(
            f"{'Liked' if answer > 0 else 'Disliked'} {titles[item].removeprefix('Star Wars: ')}?",
            26,
        )
        for name, side in (("no", -1), ("yes", 1)):
            across = x + side * 2.0**-depth
            axes.plot([x, across], [-depth, -depth - 1], color=plots.GREY)
            axes.text(
                (x + across) / 2,
                -depth - 0.52,
                name,
                ha="center",
                va="center",
                backgroundcolor="white",
            )
            draw(node[name], across, depth + 1)
    box = {
        "boxstyle": "round,pad=0.5",
        "facecolor": "white" if "question" in node else "#E8F3EC",
        "edgecolor": plots.GREEN,
    }
    axes.text(
        x,
        -depth,
        text,
        ha="center",
        va="center",
        fontsize=9,
        parse_math=False,
        bbox=box,
    )


draw(tree, 0, 0)
axes.set(xlim=(-2, 2), ylim=(-2.3, 0.4))
axes.axis("off")
show(
    canvas,
    f"The tree for {titles[goal]}. A leaf gives the stars to add to the user's own mean",
    "film-tree",
)

# %% [markdown]
# ## The whole recommender
#
# To predict, we walk down the film's tree with the user's answers, and add the leaf's value to the
# user's mean. A recommender needs one tree for each candidate.


# %%
def tree_model(R, user, candidates):
    (answers, centred), scores = answers_of(R), []
    films = np.argsort(-(answers != 0).sum(axis=0), kind="stable")
    for item in candidates:
        raters = ~np.isnan(R[:, item])
        y = centred[raters, item]
        node = grow(answers[raters], y, films[films != item], y.sum() / (len(y) + 5))
        while "question" in node:
            asked, answer = node["question"]
            node = node["yes" if answers[user, asked] == answer else "no"]
        scores.append(np.nanmean(R[user]) + node["value"])
    return np.array(scores)


unseen = np.flatnonzero(np.isnan(R[0]))
ours = tree_model(R, 0, unseen)
show_top(ours, unseen, titles)

# %% [markdown]
# ## The same in the library
#
# The defaults of {ref}`BayesNet <api-bayes-net>` grow deeper trees with much more damping. With our
# settings it gives our scores.

# %%
model = rankcf.BayesNet(depth=2, damping=10).fit(as_ratings(R))
assert np.allclose(scores_of(model, 0, unseen), ours)

# %% [markdown]
# ## On real ratings

# %%
comparison = rankcf.compare(ratings, ["bayes-net", "pointcf"], splits=2, seed=seed)
results(comparison)

enough = (ratings.to_frame()["item"].unique_counts() >= 40).mean()
print(f"{enough:.0%} of the items have the 40 raters that one question needs.")

# %% tags=["remove-cell"]
if (
    is_ours(ratings) and seed == 0 and title == "Star Wars: Episode IV"
):  # what the text says of the bundled ratings
    assert comparison.mean("pointcf") > comparison.mean("bayes-net") and enough < 0.2
    assert "Star Wars" in titles[question[0]]

# %% [markdown]
# On the bundled ratings the trees do no better than item mean, while PointCF does. A tree uses a
# handful of your ratings and ignores
# the rest. It also needs many raters to learn even one question, so for most films it is a single
# leaf, which is the same for everybody.
#
# ## Exercises
#
# **1. By hand.** Four raters have the targets 1, 1, 0 and $-2$. One question separates the first
# two from the rest, and another separates the last from the rest. Which does {eq}`tree-split`
# prefer?

# %% tags=["hide-cell"]
# The first gives 2^2 / 2 + 2^2 / 2 = 4, and the second gives 2^2 / 3 + 2^2 / 1 = 5.33.
tiny = np.array([[1, 0], [1, 0], [0, 0], [0, 1]])
print(
    "question",
    best_question(tiny, np.array([1.0, 1, 0, -2]), [0, 1], min_leaf=1)[0] + 1,
)

# %% [markdown]
# **2. Implement.** Write a function that lists a tree's leaves. Check that their raters add up to
# the root's.


# %% tags=["hide-cell"]
def leaves(node):
    return leaves(node["no"]) + leaves(node["yes"]) if "question" in node else [node]


assert sum(leaf["raters"] for leaf in leaves(tree)) == len(y)
print([leaf["raters"] for leaf in leaves(tree)])

# %% [markdown]
# **3. Experiment.** Shuffle the targets, so that there is nothing to learn, and grow the tree
# again. How far apart are its leaves, compared with the real tree's? What does that tell you about
# the damping?

# %% tags=["hide-cell"]
shuffled = np.random.default_rng(seed).permutation(y)
for name, target in (("real", y), ("shuffled", shuffled)):
    values = [leaf["value"] for leaf in leaves(grow(A, target, films, 0.0))]
    print(f"{name}: {np.ptp(values):.2f} stars")
# On the bundled ratings, pure noise spreads the leaves as far as the real targets do.
# The best of a hundred questions always looks good, which is why the default d is 200.
