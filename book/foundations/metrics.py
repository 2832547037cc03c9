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
# # Metrics and protocols
#
# A *metric* scores one list. A *protocol* says which lists are made, and from what data. Most wrong
# conclusions about recommenders come from the protocol.
#
# ## NDCG
#
# A list earns a *gain* for each item, and the gain is *discounted* the further down the item
# stands. Dividing by the best possible total gives the normalised discounted cumulative gain:
#
# $$\mathrm{DCG@}k = \sum_{p=1}^{k} \frac{2^{r_p} - 1}{\log_2(1 + p)}$$
#
# $$\mathrm{NDCG@}k = \frac{\mathrm{DCG@}k}{\mathrm{DCG@}k \text{ of the best order}}$$

# %%
import numpy as np
import polars as pl

import rankcf
from rankcf.evaluation.metrics import evaluate_users, grades
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import is_ours, read_dataset, show, show_text, table

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
seed = 0  # of the random splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()


# %%
def dcg(stars):
    return sum((2**r - 1) / np.log2(1 + p) for p, r in enumerate(stars[:10], 1))


def library(stars, scores):
    frame = pl.DataFrame(
        {"user": "me", "item": range(len(stars)), "rating": stars, "score": scores}
    )
    return rankcf.evaluate(frame, rankcf.Ratings.from_frame(frame), relevant=4)


# The true ratings, in the order that we listed the films.
listed = np.array([3, 5, 1, 4])
scored = library(listed, scores=-np.arange(len(listed)))
r = grades(listed, listed.min(), listed.max())  # stars stay as they are; see below
assert np.isclose(scored["ndcg@10"] * dcg(sorted(r, reverse=True)), dcg(r))
round(scored["ndcg@10"], 3)

# %% [markdown]
# The gain $2^r - 1$ makes sense for stars and none for a scale of 0 to 100. `evaluate` uses ratings
# between 0 and 10 as they are, and first maps any other scale onto 0 to 5. It also reports
# `ndcg_linear`, whose gain is $r$.
#
# ## Precision and MAP
#
# Call a film of 4 stars or more a *hit*. Precision@$k$ is the share of hits among the first $k$.
# Average precision adds up the precision at each hit and divides by the number of hits that there
# were to find. MAP is its mean over users.

# %%
hit = listed >= 4
precision = np.cumsum(hit) / np.arange(1, len(hit) + 1)
assert np.isclose(scored["precision@3"], hit[:3].sum() / 3)
assert np.isclose(scored["map@10"], (precision * hit)[:10].sum() / max(hit.sum(), 1))
{name: round(scored[name], 3) for name in ("precision@3", "map@10")}

# %% [markdown]
# What the thesis calls MAP@$k$ is neither. Its worked example has no threshold, and measures the
# share of the true top $k$ that is in the predicted top $k$. Its printed figures are nonetheless
# [the size of precision@$k$](#koskela-table-9). We use the usual names.
#
# ## Two protocols
#
# | | `holdout` (the thesis) | `top-n` (the DO-NMF paper) |
# |---|---|---|
# | Held out | 10 random ratings of each user who has 20 | a fifth of all ratings, five times |
# | The model must | order those 10 items | find them among all items not trained on |
# | A good item is | one with a high rating | one that the user rated at all |
# | Headline metric | NDCG@10 | precision@10 |
# | Baseline to beat | item mean | popularity |
#
# The thesis does not state its protocol; [we infer it](../findings/thesis.ipynb). The library also
# splits by time and by "given $N$", and takes your own test file.
#
# ## Five traps
#
# ### NDCG's floor is high

# %%
ratings = read_dataset(dataset, reading)
held_out = rankcf.Protocol().fitted_to(ratings).per_user  # 10, or fewer on thin data
train, test = rankcf.holdout(ratings, per_user=held_out, seed=seed)
by_mean = rankcf.ItemMean().fit(train).rank(test)
by_chance = rankcf.Random().fit(train).rank(test)

# %% tags=["remove-input"]
floor, simple = (
    rankcf.evaluate(ranked, test)["ndcg@10"] for ranked in (by_chance, by_mean)
)
as_written = is_ours(ratings) and seed == 0
if as_written:
    assert 0.8 < floor < simple
show_text(f"""Lists of {held_out} films in random order score {floor:.2f}. Sorting by each film's mean rating, the same for everyone, scores {simple:.2f}.
A figure such as 0.87 means nothing until it stands beside those two, so every comparison includes them.""")

# %% [markdown]
# ### Ties can leak the answer
#
# If a model gives equal scores, a sort keeps the order of the file. If the file happens to be
# sorted by rating, a model that knows nothing looks perfect. `evaluate` gives a tie the mean of all
# its orders:

# %%
tied = [5, 3, 1]
best_first, worst_first = (
    library(stars, np.zeros(len(tied)))["ndcg_linear@10"]
    for stars in (tied, tied[::-1])
)
assert np.isclose(best_first, worst_first)
round(best_first, 3)

# %% [markdown]
# ### Skipping hard users flatters a method
#
# A test user who gets no list scores 0 here, and is counted:

# %%
every_other = test.users.values[1::2].implode()
half = rankcf.evaluate(by_mean.filter(pl.col("user").is_in(every_other)), test)
round(half["ndcg@10"], 3), half["users_without_list"]

# %% [markdown]
# ### The job decides the winner
#
# On the bundled ratings, each of two simple methods wins one job.

# %%
jobs = {
    name: rankcf.compare(
        ratings, ["item-mean", "popularity"], protocol=name, repeats=1, seed=seed
    )
    for name in ("holdout", "top-n")
}
if as_written:
    assert jobs["holdout"].beats("item-mean", "popularity")
    assert jobs["top-n"].beats("popularity", "item-mean")
table(
    [
        {
            "method": name,
            "holdout NDCG@10": jobs["holdout"].mean(name),
            "top-n precision@10": jobs["top-n"].mean(name),
        }
        for name in ("item-mean", "popularity")
    ]
)

# %% [markdown]
# ### Users differ more than methods do
#
# Some users' held-out films are easy to order and some are hard. So compare two methods *on the
# same users*, and test the differences.

# %% tags=["remove-input"]
a, b = (
    evaluate_users(ranked, test)["ndcg@10"].to_numpy()
    for ranked in (by_mean, rankcf.PointCF().fit(train).rank(test))
)
canvas, (left, right) = plots.figure(2, height=3)
left.scatter(a, b, s=6, color=plots.BLUE, alpha=0.5)
left.set(xlabel="item mean's NDCG@10", ylabel="PointCF's NDCG@10")
right.hist(b - a, 40, color=plots.BLUE)
right.set(xlabel="PointCF minus item mean", ylabel="users")
show(
    canvas,
    "Each user's score under two methods, and a histogram of the differences",
)
unpaired, paired = (
    1.96 * np.sqrt(variance / len(a)) for variance in (a.var() + b.var(), (b - a).var())
)
if as_written:
    assert paired < unpaired
show_text(
    f"The mean difference is {np.mean(b - a):.3f}. Pairing {'narrows' if paired < unpaired else 'takes'} its 95% interval from ±{unpaired:.3f} to ±{paired:.3f}."
)

# %% [markdown]
# `rankcf.compare` uses the paired $t$-test. With several splits it first averages each user's
# scores, since the same person twice is not twice the evidence. It corrects the p-values by Holm's
# method over all pairs of methods. The intervals cover the choice of users, not the choice of data
# set.
#
# ## Exercise
#
# The thesis reports that MAP@10 was identical for all its methods. Why must that be so under
# `holdout`?

# %% tags=["hide-cell"]
assert np.isclose(
    rankcf.evaluate(by_mean, test)["precision@10"],
    rankcf.evaluate(by_chance, test)["precision@10"],
)
show_text(
    "Each list has exactly 10 items. Every order of them has the same top 10 and holds the same hits, so both readings of its MAP@10 are constant. This is the main clue to the thesis's protocol."
)
