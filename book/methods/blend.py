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
# # The blend: learning to find items
#
# This is how the default `recommend` finds items. On its own it is the method `blend`.
#
# ## A puzzle
#
# On MovieLens, [EASE](baselines.ipynb) finds more than counting shared raters does. On check-ins at
# 40,000 places, EASE is too costly to fit at all. In a shop, last week's bestsellers can beat both.
# Which should a library use when it has never seen your data?
#
# ## The idea
#
# Ask the data. Hide an eighth of the training set, let several cheap *scorers* look for it, and
# learn how far to trust each one. That is a ranking problem, and [ListCF](listcf.ipynb) has already
# given us a loss for it. Then fit the scorers again on everything, and keep the weights.
#
# ## The scorers
#
# Let $X$ mark who chose what, $D_u$ and $D_i$ hold its row and column sums, and $x$ be your row.
# $N = D_u^{-1/2} X D_i^{-1/2}$ is the same table with busy users and popular items turned down. A
# *graph filter* scores all items at once as $x\,D_i^{-0.4}\,F\,D_i^{0.4}$, for some items-by-items $F$.
#
# | Scorer | What it does |
# |---|---|
# | One hop, two hops | $F = N^\top N$ and its square: from your items to their users, and on to those users' items |
# | Rank 32, 128, 512 | $F = VV^\top$, with $V$ the leading singular vectors of $N$: broad tastes, and then finer ones |
# | EASE | On the 4,096 most chosen items. All the other scorers reach every item |
# | Similar users | What they chose, weighted by the cube of their similarity to you |
# | Popularity | Each item's number of users |
# | With times | Popularity at three rates of decay; one hop and EASE from your recent items; what similar users chose lately |
# | With repeats | How often and how lately you chose the item yourself |
#
# $x$ is 1 for an item that you rated about average or better, and falls to 0 at about two standard
# deviations below. People do watch the sequels of films that they hated, so this can cost hits under
# a protocol that counts any rated film. We accept that for lists that a person would want;
# `dislike=0` turns it off.
#
# ## The formula
#
# Each scorer's numbers are divided by the size of your top scores, to give $z$. A scorer enters
# twice, since a logarithm tells weak evidence from none and a straight line tells strong from
# stronger:
#
# $$s_i = \sum_p a_p z_{pi} + b_p \ln\left(1 + \frac{\max(z_{pi}, 0)}{0.01}\right)$$
#
# Only 200 *candidates* are scored so: the items that many scorers like, or that one likes much. As
# in ListCF, $e^{s_i} / \sum_j e^{s_j}$ is the chance that $i$ comes first. The weights minimise the
# cross-entropy between those chances and the hidden items $H$, summed over users:
#
# $$-\frac{1}{\sqrt{|H|}} \sum_{i \in H} \ln \frac{e^{s_i}}{\sum_j e^{s_j}}$$
#
# The root lets a busy user count for more than a quiet one, but not in proportion. The loss is
# convex, so Newton's method finds its one minimum in a few steps. Three things guard it:
#
# - A weak pull toward plain weights, which are all that very thin data gets.
# - Each weight may shift with the user's number of items, since a long history needs less help from
#   popularity than a short one.
# - If one scorer alone finds more of the hidden items than the blend does, it is used alone.
#
# Where there are times, and most of the latest eighth is by returning users, that eighth is the one
# hidden. The weights then learn to foretell, and not to fill gaps.

# %% tags=["remove-input"]
import numpy as np

import rankcf
from rankcf.experiments.comparison import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.examples import someone, titled
from rankcf.report.notebook import (
    is_ours,
    read_dataset,
    results,
    show,
    show_text,
    table,
)
from rankcf.report.sentences import against_peers

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
user = 1  # whose list is shown
seed = 0  # of the splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %% [markdown]
# ## A worked example
#
# One user has three candidates and one scorer, and the second candidate is the hidden one. Too small
# a weight ignores the scorer. Too large a weight stakes everything on its favourite, which is wrong.

# %%
z = np.array([0.9, 0.7, 0.1])
for a in (0, 1, 3, 10):
    chances = np.exp(a * z) / np.exp(a * z).sum()
    print(f"a = {a:2}: chances {chances.round(2)}, loss {-np.log(chances[1]):.2f}")

# %% [markdown]
# ## On real ratings

# %%
ratings = read_dataset(dataset, reading)
model = rankcf.Blend(seed=seed).fit(ratings)
who = someone(ratings, user)
top = model.recommend([who], n=5)
table(titled(top, ratings), 1)

# %% tags=["remove-input"]
parts = model.parts()
canvas, axes = plots.figure(height=0.3 * len(parts) + 1)
places, (straight, logarithmic) = (
    -np.arange(len(parts)),
    np.transpose(list(parts.values())),
)
axes.barh(places + 0.2, straight, 0.4, label="a, on the score", color=plots.DARK)
axes.barh(places - 0.2, logarithmic, 0.4, label="b, on its logarithm", color=plots.GREY)
axes.set_yticks(places, list(parts))
axes.set_xlabel("learnt weight")
axes.legend(frameon=False)
show(canvas, "The two learnt weights of each scorer")

# %% [markdown]
# The scorers overlap, so read these weights together: a negative one takes back what another counts
# twice. Most scorers are sums over the user's items, so a score can be shared out among them:

# %%
why = model.explain(who, top["item"][0])
assert np.isclose(why["contribution"].sum(), top["score"][0], atol=1e-3)
table(why.filter(kind="item").select("title", "rating", "contribution").head(4), 1)

# %% [markdown]
# Three standard methods serve as yardsticks. `graph-filter` is GF-CF, one fixed sum of two of our
# scorers. `als` fits factors to *all* cells by least squares, and trusts the chosen ones more. `bpr`
# draws one chosen and one other item at a time, and pushes the first above the second.

# %%
methods = ["graph-filter", "als", "bpr", "blend"]
comparison = rankcf.compare(ratings, methods, protocol="top-n", repeats=2, seed=seed)
if is_ours(ratings) and seed == 0:
    assert comparison.beats("blend", "popularity")
results(comparison)

# %% [markdown]
# ## On other data
#
# These come from the records of `tests/benchmarks/accuracy.py`, with GPRank at its defaults. The
# peers are EASE, implicit's ALS and similaripy's RP3beta, tuned [as in the last
# chapter](gprank.ipynb). On ml-1m-anelli only EASE ran, and on gowalla only an untuned graph filter.
# The blend's constants were chosen on validation splits of the sets in this section, except
# epinions-anelli, which was left out.

# %% tags=["remove-input"]
names = ["ml-100k", "amazon-office", "epinions-anelli", "ml-1m-anelli", "gowalla"]
found = {name: Comparison.recorded("peers-recommend", name) for name in names}
show_text("*Random hold-out, precision@10. A lead has its paired 95% interval.*")
table(against_peers(found), 4)

timed = {
    name: Comparison.recorded("peers-next", name)
    for name in ("online-retail", "movietweetings-100k")
}
timed["online-retail, with repeats"] = Comparison.recorded(
    "peers-repeats", "online-retail"
)
show_text("*The latest 15% of events, NDCG@10. The baseline is recent popularity.*")
table(against_peers(timed), 4)

# %% [markdown]
# ## Where it fails
#
# The weights are right for the hidden eighth. If the test differs from that, they can be wrong.

# %% tags=["remove-input"]
films, places = timed["movietweetings-100k"], found["gowalla"]
assert films.beats("recent-popularity", "gp-rank")
show_text(f"""**Fashion can outrun it.** On MovieTweetings, people rate whatever has just come out, and recent popularity alone is ahead. That figure hangs on
the half-life: it is {films.mean("recent-popularity"):.3f} with the one that the method picks, and {films.mean("recent-popularity, tuned"):.3f} with the one that our search picks, both from training data.

**A published split need not be random.** On Gowalla, NDCG@20 is {places.mean("gp-rank", "ndcg@20"):.3f}, and our GF-CF has {places.mean("graph-filter", "ndcg@20"):.3f}. ChebyCF's authors print 0.162 for their method.
That split holds out a third of the visits to places with over 1,024 of them, against a fifth for most places. Nothing in the training part says so.""")

# %% [markdown]
# It is also slower than any one of its parts, since each list takes several passes over all the
# ratings. [The performance chapter](../findings/performance.ipynb) has the times.
#
# ## Exercise
#
# In the worked example, which weight has the least loss? Show that there, the mean of $z$ under the
# chances equals the hidden item's $z$.

# %% tags=["hide-cell"]
tried = np.linspace(0, 10, 10_001)
chances = np.exp(np.outer(tried, z))
chances /= chances.sum(axis=1, keepdims=True)
best = chances[:, 1].argmax()
show_text(
    f"About {tried[best]:.1f}, where that mean is {chances[best] @ z:.2f}. The loss's slope is the mean of $z$ less the hidden item's, so at the minimum the two agree."
)
