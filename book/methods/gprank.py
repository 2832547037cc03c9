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
# # GPRank: the default
#
# With no `--method`, `rank` and `recommend` use this model. It is our own combination of known
# parts.
#
# ## A puzzle
#
# You gave 5 stars to all three *Lord of the Rings* films, and 5 to *Fargo*. Is that three times as
# much evidence that you like fantasy as that you like crime?
#
# ## The idea
#
# No. Those three ratings are nearly one opinion said three times. Neighbourhood methods add up
# evidence as if each piece were independent. *Gaussian-process regression* does not. It takes a
# *kernel*, which says how strongly any two films' ratings go together, and works out how much each
# of your ratings adds to the others.
#
# ## The formula
#
# Let $y$ be your ratings of the films $R$, $m$ what we expected before seeing them, $K$ the kernel
# and $N$ the noise. The expected rating of film $i$ is
#
# $$\hat y_i = m_i + K_{iR}\,(K_{RR} + N)^{-1}\,(y - m_R)$$

# %% tags=["remove-input"]
import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.methods.plain.gaussian_process import posterior_mean
from rankcf.report import plots
from rankcf.report.examples import film, titled
from rankcf.report.notebook import (
    is_ours,
    read_dataset,
    results,
    show,
    show_text,
    source,
    table,
)

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
min_ratings = 10  # the worked example leaves out items with fewer
seed = 0  # of the splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %% tags=["remove-input"]
source(posterior_mean)

# %% [markdown]
# The inverse is what discounts repetition. Here a fourth film is correlated 0.8 with each of three
# others, and you rated them one star above expectation:

# %%
kernel = np.full((4, 4), 0.8) + 0.2 * np.eye(4)
for n in (1, 2, 3):
    rated, noise = np.arange(n), np.full(n, 0.3)
    expected = posterior_mean(np.zeros(4), kernel, noise, rated, np.ones(n))
    print(f"after rating {n}: {expected[3]:+.2f}")

# %% [markdown]
# With films so alike, the first rating says a lot and the third little. The rest of the method is
# the choice of $y$, $m$, $K$ and $N$.
#
# **The target** is $y = e^{0.45\,r}$, standardised, with $r$ on a scale of 1 to 5. Like NDCG's
# gain, it cares more about 5 against 4 than about 2 against 1.
#
# **The prior mean** $m$ uses what you *chose* to rate. We compress who rated what into 48 "habit"
# numbers for each user and film, by an SVD. Your habits predict your tastes before a single star is
# read.
#
# **The kernel** has two parts, $K = LL^\top + \gamma\,C$. The loadings $L$ describe each film by 20
# broad tastes and a constant. $C$ is the squared cosine of how often two films are rated by the
# same people, which catches the close ties, such as sequels, that 20 numbers miss.
#
# **The noise** $N$ is larger for erratic users and for films with few ratings.
#
# $L$, the map from habits to $m$, and all the variances are learnt together by variational EM. Each
# round finds every user's distribution of tastes given the films', then the reverse, and then
# refits the priors to what it found. That sets the strength of the regularisation from the data,
# where other factor models need tuning. The few fixed numbers, such as 0.45, were chosen on
# validation splits of the MovieLens sets.
#
# ## A worked example
#
# Build the kernel for a new user from the fitted model's fields, and apply the plain formula. In
# other data, the most rated items stand in for these films, and the stars are stretched onto that
# data's scale.

# %%
ratings = read_dataset(dataset, reading)
counts = np.bincount(ratings.by_user.columns)
enough = min(min_ratings, np.sort(counts)[-100:].min())  # keep at least 100 items
common = ratings.select(counts[ratings.by_user.columns] >= enough)
model = rankcf.GPRank().fit(common)

given = {
    "Lord of the Rings: The Fellowship": 5,
    "Lord of the Rings: The Two Towers": 5,
    "Fargo": 5,
    "Grease (1978)": 1.5,
}
wanted = ["Lord of the Rings: The Return", "Big Lebowski", "Dirty Dancing (1987)"]
ids = {title: film(common, title, n) for n, title in enumerate([*given, *wanted])}
me = {ids[title]: np.interp(given[title], (0.5, 5), common.scale) for title in given}
asked = list(dict.fromkeys(ids[title] for title in wanted))

prior, kernel, noise, targets = model.regression(me, asked)
by_hand = posterior_mean(prior, kernel, noise, np.arange(len(me)), targets)[len(me) :]

ranked = model.rank_for(me, asked)
assert np.allclose(ranked["score"], np.sort(by_hand)[::-1], atol=0.003)
table(titled(ranked, ratings))

# %% [markdown]
# A new user needs no refit, because the regression is solved afresh for each person. The score is a
# sum over their ratings, so it explains itself:

# %%
table(model.explain(me, asked[0], job="rank").select("title", "rating", "contribution"))

# %% [markdown]
# ## A picture

# %% tags=["remove-input"]
names = [
    ratings.title(item)
    .removeprefix("Lord of the Rings: The ")
    .split(" (")[0]
    .removesuffix(", The")[:30]
    for item in [*me, *asked]
]
total = kernel + np.eye(len(names)) * model.local * model.noise_
correlation = total / np.sqrt(np.outer(total.diagonal(), total.diagonal()))
closest = correlation[len(me) :, : len(me)].argmax(axis=1)
order = np.argsort(np.r_[: len(me), closest], kind="stable")  # each after its closest
canvas, axes = plots.figure(height=4)
canvas.colorbar(
    axes.imshow(correlation[np.ix_(order, order)], cmap="RdBu_r", vmin=-1, vmax=1),
    label="correlation under the kernel",
)
labels = [names[i] for i in order]
axes.set_xticks(range(len(order)), labels, rotation=35, ha="right", parse_math=False)
axes.set_yticks(range(len(order)), labels, parse_math=False)
axes.grid(False)
show(
    canvas,
    f"The kernel among the rated and the ranked films. {names[len(me)]} is most like {names[closest[0]]}.",
)

# %% [markdown]
# ## Finding items
#
# Finding is [another job](../foundations/ranking.ipynb), so `recommend` has its own score:
#
# $$\text{score}_i = \text{blend}_i + 0.1\,z_i$$
#
# The first term is [the next chapter's](blend.ipynb) estimate of what you will choose. $z_i$ is how
# much more than usual you are expected to like the film, from the low-rank kernel. The blend is
# fitted when the first list is asked for, so `rank` never pays for it.

# %%
table(titled(model.recommend_for(me, n=5), ratings), 1)

# %% [markdown]
# $C$ covers only the 4,096 most rated items. The others have just the low-rank part of the kernel,
# so no catalogue is too large.
#
# ## On real ratings

# %%
methods = ["pointcf", "biased-mf", "gp-rank"]
comparison = rankcf.compare(ratings, methods, repeats=2, seed=seed)
if is_ours(ratings) and seed == 0:
    assert comparison.beats("gp-rank", "pointcf")
    assert comparison.beats("gp-rank", "biased-mf")
results(comparison)

# %% [markdown]
# Against other libraries, from the records of `tests/benchmarks/accuracy.py`. GPRank ran with its
# defaults. Each peer's settings were moved one step at a time for as long as that helped on
# validation data, so no winner lies on the edge of a grid. myFM is a Bayesian factorisation
# machine, which here also sees what each user chose to rate, and drew 150 samples.

# %% tags=["remove-input"]
from rankcf.experiments.comparison import Comparison
from rankcf.report.sentences import against_peers

names = ["ml-1m", "jester5k", "amazon-office", "movietweetings-100k", "coat"]
peers = {name: Comparison.recorded("peers-rank", name) for name in names}
table(against_peers(peers), 4)
primal = Comparison.recorded("peers-rank", "ml-1m-primalcr")
show_text(
    f"""The figures are NDCG@10 of held-out ratings, and the lead has its paired 95% interval. On the fixed split of MovieLens-1M by Wu, Hsieh and Sharpnack, GPRank has {primal.mean("gp-rank"):.4f}.
GPRank is clearly ahead on MovieLens, and of myFM on Jester. It is level with myFM on the next two, and clearly behind on Coat. That set is tested on coats drawn at random, and not on those that its users chose."""
)
assert peers["ml-1m"].beats("gp-rank", "LensKit BiasedMFScorer")
assert peers["jester5k"].beats("gp-rank", "myFM")
assert all(peers[name].difference("gp-rank", "myFM").p > 0.05 for name in names[2:4])
assert peers["coat"].beats("myFM", "gp-rank")

# %% [markdown]
# ## Where it fails
#
# It leans on what people chose to rate. If everyone rates the same items, as in a survey, habits
# say nothing and only the learnt tastes are left. Its scores are not ratings. `rank` ignores time.
# And its lists lean toward well-known films:

# %% tags=["remove-input"]
study = Comparison.recorded("top-n", "ml-100k")
show_text(
    f"On MovieLens-100K, all users' top-10 lists together cover {study.mean('gp-rank', 'coverage@10'):.0%} of the catalogue."
)

# %% [markdown]
# ## Exercise
#
# In the four-film example, what is the prediction after very many such ratings? What would it be if
# the rated films were unrelated to each other, and each had correlation 0.1 with the new one?

# %% tags=["hide-cell"]
many = np.full((101, 101), 0.8) + 0.2 * np.eye(101)
apart = np.eye(101)
apart[:100, 100] = apart[100, :100] = 0.1
limits = [
    posterior_mean(np.zeros(101), k, np.full(100, 0.3), np.arange(100), np.ones(100))[
        100
    ]
    for k in (many, apart)
]
show_text(
    f"With 100 ratings, {limits[0]:.2f}: repetition never carries it past 1. Unrelated ratings do add up, to {limits[1]:.1f}, although each is a much weaker hint."
)
