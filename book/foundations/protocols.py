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
# # A fair experiment
#
# ```{index} holdout, top-n, paired test, confidence interval
# ```
#
# A paper reports that its method reaches an NDCG of 0.87. Is that good? We cannot tell until we
# know which ratings were hidden, what the method was asked to do, and what a trivial method scores
# under the same rules. Those rules are the {term}`protocol`, and most wrong conclusions about
# recommenders come from the protocol rather than from the method.

# %%

import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, table
from rankcf_book.examples import as_ratings, corner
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
R, titles = corner(ratings)
mean_ndcg = chapter("metrics").mean_ndcg
damped_mean = chapter("baselines").damped_mean
popularity = chapter("baselines").popularity

# %% [markdown]
# ## Training and test ratings
#
# A method that is tested on ratings that it has seen needs only a good memory. So we *split* the
# ratings. The method learns from the *training* part and is judged on the *test* part, which is
# also called *held out*. Our split hides a few random ratings of each user who can spare them.


# %%
def holdout(R, per_user=5, seed=0):
    rng, test = np.random.default_rng(seed), np.full(R.shape, np.nan)
    for u, stars in enumerate(R):
        rated = np.flatnonzero(~np.isnan(stars))
        if len(rated) >= 2 * per_user:
            hidden = rng.choice(rated, per_user, replace=False)
            test[u, hidden] = stars[hidden]
    return np.where(np.isnan(test), R, np.nan), test


train, test = holdout(R, seed=seed)
print(
    popularity(train).sum(),
    "training ratings and",
    popularity(test).sum(),
    "test ratings",
)

# %% [markdown]
# Methods also have *settings*, such as the damping of item mean. If we try twenty values and report
# the best test score, the test ratings have helped to train the method, and the score is too high.
# The remedy is to split the training part again, and to choose settings on that inner
# {term}`validation` part. Choosing settings in this way is called *tuning*.
#
# ## Two protocols
#
# Each of the two jobs has its protocol. Under `holdout`, the method is handed each user's hidden
# items and must order them. We built that score, `mean_ndcg`, two chapters ago. Under `top-n`, the
# method must search all the items that the user did not rate in training, and a hit is any hidden
# item, whatever its rating.


# %%
def mean_precision(scores, train, test, k=10):
    allowed = np.where(np.isnan(train), np.round(scores, 9), -np.inf)
    top = np.argsort(-allowed, axis=1, kind="stable")[:, :k]
    hits = ~np.isnan(np.take_along_axis(test, top, axis=1))
    return hits[~np.isnan(test).all(axis=1)].mean()


methods = {
    "random": np.random.default_rng(seed + 1).random(R.shape),
    "item mean": np.tile(damped_mean(train), (len(R), 1)),
    "popularity": np.tile(popularity(train), (len(R), 1)),
}
table(
    [
        {
            "method": name,
            "ordering: NDCG@10": mean_ndcg(scores, test),
            "finding: precision@10": mean_precision(scores, train, test),
        }
        for name, scores in methods.items()
    ]
)

# %% [markdown]
# The library's protocols do the same on the whole of the data, with the sizes that the two papers
# use. A *fold* is one of several equal random parts, each of which takes a turn as the test part.
#
# | | `holdout` (the thesis) | `top-n` (the DO-NMF paper) |
# |---|---|---|
# | Held out | 10 random ratings of each user who has 20 | One of five folds of all ratings |
# | The method must | Order those 10 items | Find them among all items not trained on |
# | A good item is | One with a high rating | One that the user rated at all |
# | Headline metric | NDCG@10 | Precision@10 |
# | Baseline to beat | Item mean | Popularity |
#
# The thesis does not state its protocol, so [we infer it](../findings/thesis.ipynb). A random split
# has one flaw: it lets a method learn from ratings that were given after the test ratings. The
# protocol `time` avoids that by hiding everything after one date. The manual describes [all the
# protocols](../manual/comparing.md).
#
# ## Four traps
#
# ### The job decides the winner
#
# `rankcf.compare` splits the data, fits each method and scores it.

# %%
jobs = {
    name: rankcf.compare(
        ratings, ["item-mean", "popularity"], protocol=name, splits=1, seed=seed
    )
    for name in ("holdout", "top-n")
}
table(
    [
        {"method": label}
        | {f"{name}: {one.headline}": one.mean(label) for name, one in jobs.items()}
        for label in ("random", "item-mean", "popularity")
    ]
)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert jobs["holdout"].beats("item-mean", "popularity") and jobs["top-n"].beats(
        "popularity", "item-mean"
    )
    assert jobs["holdout"].mean("random") > 0.8

# %% [markdown]
# On the bundled ratings, each baseline wins one job. A claim that one method is better than another
# means nothing until it names the job.
#
# ### NDCG's floor is high
#
# In the same table, a random order has an NDCG above 0.8. The 0.87 of our opening question might
# therefore be worse than item mean. Every comparison in this book includes both of those
# yardsticks.
#
# ### Ties can leak the answer
#
# If a method gives equal scores, a sort keeps the order of the file. If the file happens to be
# sorted by rating, a method that knows nothing looks perfect. Our own `mean_ndcg` has this fault.
# The library's `evaluate` does not, because it gives a tie the mean of all its orders.

# %%
sorted_file, no_idea = np.array([[5.0, 3, 1]]), np.zeros((1, 3))
tied = as_ratings(sorted_file).to_frame().select("user", "item", score=0.0)
print(f"ours: {mean_ndcg(no_idea, sorted_file):.3f}")
print(f"the library's: {rankcf.evaluate(tied, as_ratings(sorted_file))['ndcg@10']:.3f}")

# %% [markdown]
# ### Skipping hard users flatters a method
#
# A method may fail to make a list for some users, who are usually the hard ones. If we averaged
# over the rest, failing would raise its score. In the library, a test user who gets no list scores
# 0 and is counted.
#
# ## Is a difference real?
#
# Our users are a sample, and another sample would give other figures. Let $d_u$ be the difference
# between two methods' scores for user $u$. Over $n$ users, let $\bar d$ be the mean of those
# differences and $s_d$ their standard deviation. For large $n$, a 95% *confidence interval* for the
# true mean difference is
#
# $$
# \bar d \pm 1.96\,\frac{s_d}{\sqrt n}.
# $$ (paired-interval)
#
# If the interval leaves out 0, we call the difference *significant*. The *p-value* says the same
# thing in another way: it is the chance of so large a difference between methods that are really
# equal, and it is then below 0.05. The test is *paired*, because we subtract within each user
# before we average.


# %%
def paired_interval(a, b):
    return np.mean(a - b), 1.96 * np.std(a - b, ddof=1) / np.sqrt(len(a))


tested = np.flatnonzero(~np.isnan(test).all(axis=1))
a, b = (
    np.array([mean_ndcg(methods[name][[u]], test[[u]]) for u in tested])
    for name in ("item mean", "popularity")
)
difference, margin = paired_interval(a, b)
unpaired = 1.96 * np.sqrt((a.var() + b.var()) / len(a))
print(f"{difference:+.3f} ±{margin:.3f} paired, and ±{unpaired:.3f} unpaired")

# %% tags=["hide-input"]
canvas, (left, right) = plots.figure(2, height=3)
left.scatter(b, a, s=10, color=plots.BLUE, alpha=0.6)
left.set(xlabel="popularity's NDCG@10", ylabel="item mean's NDCG@10")
right.hist(a - b, 25, color=plots.BLUE)
right.set(xlabel="item mean minus popularity", ylabel="users")
show(canvas, "Each user's score under two methods, and the differences", "pairing")

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert margin < unpaired

# %% [markdown]
# Some users' films are easy to order and some are hard, whichever method does it, as
# {numref}`pairing` shows. Pairing removes that shared variation from {eq}`paired-interval`, and so
# narrows the interval.
#
# The library uses the same test, with Student's $t$ in place of 1.96. With several splits it first
# averages each user's scores, since the same person twice is not twice the evidence. When many
# methods are compared, some pair will differ by luck, so it also raises the p-values by *Holm's
# correction*, which keeps the chance of any false finding below 5%. This is how the later chapters
# will show results:

# %%
results(jobs["holdout"])

# %% [markdown]
# Each row has a method's score with its interval, its lead over the baseline, and the corrected
# p-value of that lead. The intervals cover the choice of users. They do not cover the choice of
# data set, which is why the findings use several.
#
# ## Exercises
#
# **1. By hand.** The thesis reports that its "MAP@10" was identical for all its methods. Why must
# precision@10 be so under `holdout`?

# %% tags=["hide-cell"]
# Each list has just 10 items, so every order has the same top 10 and holds the same hits.
# This is our main clue to the thesis's protocol.
at_10 = [
    jobs["holdout"].mean(label, "precision@10") for label in jobs["holdout"].labels
]
assert np.allclose(at_10, at_10[0])
print(f"{at_10[0]:.3f}")

# %% [markdown]
# **2. Implement.** Tune the damping of item mean on the corner without touching `test`. Only then
# report the test score.


# %% tags=["hide-cell"]
def score(damping, known, hidden):
    return mean_ndcg(np.tile(damped_mean(known, damping), (len(known), 1)), hidden)


inner, validation = holdout(train, 2, seed + 1)
best = max((1, 5, 25, 125), key=lambda d: round(score(d, inner, validation), 9))
print(f"d = {best}, test NDCG@10 {score(best, train, test):.3f}")
# On the bundled ratings this gains nothing over d = 5: so small a validation part is noisy.

# %% [markdown]
# **3. Experiment.** Treat 50 random orders as 50 "settings", and report the one with the best test
# score. How much does it seem to gain, and how much of that survives on another split?

# %% tags=["hide-cell"]
tries = np.random.default_rng(seed).random((50, *R.shape))
found = [mean_ndcg(scores, test) for scores in tries]
again = mean_ndcg(tries[np.argmax(found)], holdout(R, seed=seed + 1)[1])
print(
    f"usual {np.mean(found):.3f}, best {max(found):.3f}, the best on another split {again:.3f}"
)


# %% tags=["remove-cell"]
# The verdict and its central study draw their paired intervals with this.
def effects_plot(by_data):
    """A panel for each of the first data set's effects, on one scale, with a row a data set."""
    from rankcf.report.plots import DARK, GREEN, GREY, RED, figure

    names = list(next(iter(by_data.values())))
    height = 1.3 + 0.3 * len(by_data)
    canvas, grid = figure(
        max(len(names), 1), height=height, sharex=True, sharey=True, squeeze=False
    )
    for axes, name in zip(grid.flat, names, strict=False):
        for place, found in enumerate(by_data.values()):
            one = found[name]
            color = GREEN if one.low > 0 else RED if one.high < 0 else GREY
            axes.barh(-place, one.value, 0.6, xerr=one.high - one.value, color=color)
        axes.axvline(0, color=DARK, linewidth=1)
        axes.set_title(name, fontsize=10)
    grid[0, 0].set_yticks(-np.arange(len(by_data)), list(by_data), parse_math=False)
    canvas.supxlabel(
        "change in NDCG@10 (95% interval; grey if it includes 0)", fontsize=10
    )
    return canvas
