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
# # Trees and clusters
#
# ## A puzzle
#
# A stranger asks whether they will like *Star Wars*. You may ask two questions first. What do you
# ask?
#
# ## The idea
#
# The thesis's section 2.3 describes two *model-based* methods, which boil the ratings down before
# anyone asks. The **Bayesian network** of Breese et al. (1998) keeps a decision tree for each film,
# whose questions are about other films. The **cluster model** sorts users into a few groups and
# answers for the group.
#
# ## The formulas
#
# Our tree predicts how far above their own mean a user rates the film. A question has three
# answers: liked (at or above the user's mean), disliked, or not rated. Each node asks the
# question that most reduces the squared error. A branch with $n$ raters moves only part of the way
# from its parent's value $v$, so that small branches cannot run wild:
#
# $$v_{\text{child}} = v + \frac{n}{n + d}\,(\text{child's mean} - \text{parent's mean})$$
#
# Breese et al. store a probability for each rating in a leaf and keep the network free of cycles.
# For ranking we need only the mean, and we learn the trees separately.
#
# The cluster model removes each film's mean $\mu_i$ and each user's bias $b_u$, groups users by
# k-means on the leading components of what is left, and adds back the group's damped mean residual:
#
# $$\hat r_{ui} = \mu_i + b_u + \frac{\sum_v (r_{vi} - \mu_i - b_v)}{n + d}$$
#
# Here $v$ runs over the $n$ members of $u$'s group who rated $i$.
#
# (koskela-figure-1)=
# ## A picture (thesis, Figure 1)
#
# The thesis shows a tree about television programmes. This one is learnt from the ratings.

# %%
import numpy as np
import polars as pl

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.examples import film
from rankcf.report.notebook import (
    is_ours,
    read_dataset,
    results,
    show,
    show_text,
    table,
)

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
title = "Star Wars: Episode IV"  # how it starts; the most rated item if absent
seed = 0  # of the splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
ratings = read_dataset(dataset, reading)
target = film(ratings, title)
model = rankcf.BayesNet(depth=2, damping=10).fit(ratings)
tree = model.tree(target)

# %% tags=["remove-input"]
from textwrap import fill

canvas, axes = plots.figure(height=3.8)


def draw(node, x, depth):
    asks, threshold, left, right, raters, value = tree.row(node)
    text = (
        f"{value:+.2f} stars\n{raters} raters"
        if asks is None
        else fill(ratings.title(asks).removeprefix("Star Wars: ") + "?", 26)
    )
    edge = plots.look("bayes-net")["color"]
    axes.text(
        x,
        -depth,
        text,
        ha="center",
        va="center",
        fontsize=9,
        parse_math=False,
        bbox={
            "boxstyle": "round,pad=0.5",
            "facecolor": "#E8F3EC" if asks is None else "white",
            "edgecolor": edge,
        },
    )
    if asks is not None:
        answers = (
            ("disliked", "liked, or\nnot rated")
            if threshold < 0
            else ("disliked, or\nnot rated", "liked")
        )
        for child, side, answer in zip((left, right), (-1, 1), answers, strict=True):
            across = x + side * 2.0**-depth
            axes.plot([x, across], [-depth, -depth - 1], color=plots.GREY)
            axes.text(
                (x + across) / 2,
                -depth - 0.52,
                answer,
                ha="center",
                va="center",
                fontsize=8,
                backgroundcolor="white",
            )
            draw(child, across, depth + 1)


draw(0, 0, 0)
axes.set(xlim=(-2, 2), ylim=(-2.3, 0.4))
name = ratings.title(target)
axes.set_title(f"{name}: stars above the user's own mean", parse_math=False)
axes.axis("off")
first = tree["asks"][0]
if is_ours(ratings) and name.startswith("Star Wars: Episode IV"):
    assert "Star Wars" in ratings.title(first)
asked = "no question" if first is None else f"first about {ratings.title(first)}"
show(canvas, f"A decision tree for {name}, which asks {asked}")

# %% [markdown]
# For *Star Wars* in the bundled ratings, it finds the sequels without being told what a sequel is.
#
# ## A worked example
#
# Walk the tree by hand for a new user, and compare. In other data, much rated items stand in for
# these films, and the stars are stretched onto that data's scale.

# %%
given = {"Star Wars: Episode V -": 5, "Star Wars: Episode VI -": 5, "Grease (1978)": 2}
fan = {
    film(ratings, start, otherwise=n): np.interp(stars, (0.5, 5), ratings.scale)
    for n, (start, stars) in enumerate(given.items(), 1)
}
mean = np.mean(list(fan.values()))

node = tree.row(0, named=True)
while node["asks"] is not None:
    rating = fan.get(node["asks"])
    answer = 0 if rating is None else 1 if rating >= mean - 1e-9 else -1
    node = tree.row(
        node["left"] if answer <= node["threshold"] else node["right"], named=True
    )

assert np.isclose(model.rank_for(fan, [target])["score"][0], mean + node["value"])
table(model.explain(fan, target).select("title", "rating", "contribution"), 2)

# %% [markdown]
# The cluster model explains the same prediction by the members of the user's group:

# %%
why = rankcf.Cluster().fit(ratings).explain(fan, target)
table(
    why.group_by("kind", maintain_order=True).agg(
        rows=pl.len(), stars=pl.col("contribution").sum()
    ),
    2,
)

# %% [markdown]
# ## On real ratings

# %%
methods = ["bayes-net", "cluster", "pointcf"]
comparison = rankcf.compare(ratings, methods, repeats=2, seed=seed)
if is_ours(ratings) and seed == 0:
    assert max(methods, key=comparison.mean) == "pointcf"
results(comparison)

# %% [markdown]
# The thesis says that both are less accurate than neighbourhood methods, and on the bundled ratings
# they trail by a little. [The verdict](../findings/verdict.ipynb) has larger data.
#
# ## Where they fail
#
# A tree uses a handful of your ratings and ignores the rest. It also needs many raters to learn
# even one question.

# %% tags=["remove-input"]
grown = np.mean(np.diff(model.roots_)[:-1] > 1)
if is_ours(ratings):
    assert grown < 0.2
show_text(
    f"Here {grown:.0%} of the items have enough. For any other the tree is a single leaf, the same for everyone."
)

# %% [markdown]
# A cluster gives every member the same order, so someone who loves both horror and musicals is half
# served.
#
# ## Exercise
#
# What does the cluster model become with one cluster?

# %% tags=["hide-cell"]
per_user = int(np.clip(ratings.by_user.lengths.max() // 2, 1, 10))
train, test = rankcf.holdout(ratings, per_user, seed)
one, by_mean = (
    method.fit(train).rank(test).sort("user", "item")["rank"]
    for method in (rankcf.Cluster(clusters=1), rankcf.ItemMean())
)
agreement = pl.select(pl.corr(one, by_mean)).item()
if is_ours(ratings) and seed == 0:
    assert agreement > 0.9
show_text(
    f"Item mean, with a correction for generous raters. Here the two methods' ranks have correlation {agreement:.2f}."
)
