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
# # The blend: learning whom to trust
#
# ```{index} blend, learning to rank, Newton's method
# ```
#
# On MovieLens, [EASE](ease.ipynb) finds more than [one hop on the graph](graph.ipynb) does. On
# check-ins
# at 40,000 places, EASE is too costly to fit at all. In a shop, last week's bestsellers can beat
# both. Which should a library use when it has never seen your data?
#
# It can ask the data. We hide some of the training set, let several cheap *scorers* look for it,
# and learn how far to trust each one. Then we fit the scorers again on everything, and keep the
# weights. Learning to combine scores into an order is called *learning to rank*, and this is how
# the library's default method finds items. We build a small blend of four scorers.

# %%

import numpy as np
from scipy.optimize import minimize

import rankcf
from rankcf import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.examples import corner, matrix_table, show_top, someone, titled
from rankcf.report.notebook import read_dataset, show, show_text, table

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
user = 1  # whose list is shown
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
ease = chapter("ease").ease
normalised = chapter("graph").normalised
svd_scores = chapter("svd").svd_scores
holdout = chapter("protocols").holdout
mean_precision = chapter("protocols").mean_precision

stars, titles = corner(ratings, n_users=400, n_items=150)
train, test = holdout(stars, seed=seed)

# %% [markdown]
# ## Step 1: scores on one scale
#
# Our scorers are popularity, one hop, an SVD and EASE. Their numbers are in different units, and a
# busy user's are larger than a quiet user's. So for each user and scorer, we divide by the size of
# the top scores. As that size we take the fourth root of the sum of the fourth powers of the
# positive scores of unseen items, which is a smooth stand-in for their maximum. We call the scaled
# score $z$.


# %%
def scaled_scores(X):
    """Users by items by scorers."""
    N = normalised(X)
    raw = np.dstack(
        [
            np.tile(X.sum(axis=0), (len(X), 1)),
            X @ N.T @ N,
            svd_scores(X, 8),
            X @ ease(X, 100),
        ]
    )
    sizes = (
        np.sum(np.maximum(raw, 0) ** 4 * (X == 0)[:, :, None], axis=1, keepdims=True)
        ** 0.25
    )
    return raw / np.maximum(sizes, 1e-12)


names = ["popularity", "one hop", "SVD", "EASE"]
X = 1.0 * ~np.isnan(train)
alone = {
    name: mean_precision(z, train, test)
    for name, z in zip(names, scaled_scores(X).transpose(2, 0, 1), strict=True)
}
table({"scorer": alone.keys(), "precision@10": alone.values()})

# %% [markdown]
# ## Step 2: features
#
# Each scorer enters twice. A straight line tells strong evidence from stronger, and a logarithm
# tells weak evidence from none. These are the item's *features* $f_i$, and the blended score is
# their weighted sum:
#
# $$
# \begin{aligned}
# f_i &= \Big( 3 z_i,\; \ln\!\big(1 + \max(z_i, 0) / 0.01\big) \Big), \\
# s_i &= w \cdot f_i.
# \end{aligned}
# $$ (blend-score)
#
# The factor 3 in {eq}`blend-score` only brings the two kinds of feature to a similar size.


# %%
def features(z):
    return np.concatenate([3 * z, np.log1p(np.maximum(z, 0) / 0.01)], axis=-1)


# %% [markdown]
# ## Step 3: examples to learn from
#
# We must not learn the weights on items that the scorers were fitted on. A scorer that merely
# memorised its input would look perfect there, and would get all the weight. So we split the
# training part again, fit the scorers on the larger piece, and use the hidden piece as the right
# answers.

# %%
inner, hidden = holdout(train, per_user=3, seed=seed + 1)
tested = ~np.isnan(hidden).all(axis=1)
z = scaled_scores(1.0 * ~np.isnan(inner))[tested]
allowed, is_hidden = np.isnan(inner)[tested], ~np.isnan(hidden)[tested]
print(features(z).shape, "users, items and features")

# %% [markdown]
# ## The objective
#
# [ListCF](listcf.ipynb) has already given us a loss. The softmax of the scores, over the items that
# a user has not chosen, is the chance $\pi_i$ that item $i$ comes first. We want the hidden items
# $H$ to have high chances, so we minimise the cross-entropy
#
# $$
# L = -\sum_u \sum_{i \in H_u} t_{ui} \ln \pi_{ui} + \frac{\lambda}{2} \|w - w_0\|^2.
# $$ (blend-loss)
#
# Each hidden item's target $t_{ui}$ is proportional to $1 / \sqrt{|H_u|}$, so that a busy user
# counts for more than a quiet one, but not in proportion. We scale the targets so that a user's
# total, $m_u$, is 1 on average. The last term of {eq}`blend-loss` is a weak pull, with
# $\lambda = 1.5$, toward the weights $w_0$ that we would use with no evidence.
#
# ## Step 4: Newton's method
#
# By {eq}`softmax-slope`, the slope by a score is the model's chance, times $m_u$, less the target.
# Write $\bar f_u = \sum_i \pi_{ui} f_{ui}$ for the features that the model expects of the first
# item. The gradient compares those with the hidden items' features. Differentiating once more gives
# the matrix of second derivatives, or *Hessian*, which is the covariance of the features under the
# model's chances:
#
# $$
# \begin{aligned}
# \nabla &= \sum_u \Big( m_u \bar f_u - \sum_i t_{ui} f_{ui} \Big) + \lambda\,(w - w_0), \\
# \nabla^2 &= \sum_{u, i} m_u \pi_{ui} (f_{ui} - \bar f_u)(f_{ui} - \bar f_u)^\top + \lambda I.
# \end{aligned}
# $$ (blend-derivatives)


# %%
def loss_and_derivatives(w, f, allowed, targets, prior, pull=1.5):
    scores = np.where(allowed, f @ w, -1e9)
    log_chances = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    chances, mass = np.exp(log_chances), targets.sum(axis=1, keepdims=True)
    centred = f - np.einsum("ui,uif->uf", chances, f)[:, None]
    loss = -np.sum(targets * log_chances) + pull / 2 * np.sum((w - prior) ** 2)
    gradient = -np.tensordot(targets, centred, 2) + pull * (w - prior)
    hessian = np.tensordot(
        (mass * chances)[:, :, None] * centred, centred, ((0, 1), (0, 1))
    )
    return loss, gradient, hessian + pull * np.eye(len(w))


# %% [markdown]
# A covariance is never negative in any direction, so the loss is *convex*: it is a bowl with a
# single lowest point. With so few weights, we can afford *Newton's method*, which fits a quadratic
# bowl to {eq}`blend-derivatives` and jumps to its bottom. If a jump fails to lower the loss, we
# shorten it.


# %%
def fit_weights(f, allowed, is_hidden, prior, rounds=8):
    targets = is_hidden / np.sqrt(is_hidden.sum(axis=1, keepdims=True))
    problem = f, allowed, targets / targets.sum(axis=1).mean(), prior
    w, losses = prior, []
    for _ in range(rounds):
        loss, gradient, hessian = loss_and_derivatives(w, *problem)
        step = np.linalg.solve(hessian, gradient)
        while loss_and_derivatives(w - step, *problem)[0] > loss + 1e-9:
            step /= 3
        w, losses = w - step, [*losses, loss]
    return w, np.array(losses)


prior = np.full(2 * len(names), 0.1)
w, losses = fit_weights(features(z), allowed, is_hidden, prior)
print("the loss before each round:", losses.round(1))
matrix_table(w.reshape(2, -1), ["on the score", "on its logarithm"], names, 2)

# %% [markdown]
# The scorers overlap, so read these weights together. A negative one takes back what another has
# counted twice.
#
# ## The whole recommender
#
# Now we fit the scorers on the whole training part and apply the weights. The test items have
# played no part so far.

# %%
blended = features(scaled_scores(X)) @ w
print(
    f"precision@10: the blend {mean_precision(blended, train, test):.3f}, the best scorer alone {max(alone.values()):.3f}"
)

unseen = np.flatnonzero(X[0] == 0)
show_top(blended[0, unseen], unseen, titles)

# %% [markdown]
# The blend need not beat the best scorer by much. Its purpose is to come close to the best one, or
# pass it, without our knowing in advance which that is.
#
# ## The same in the library
#
# The library's learner adds two safeguards. It lets each weight shift with the user's number of
# items, which we switch off here by giving every user an activity of 0. Also, if one scorer alone
# finds more of the hidden items than the blend does, it uses that scorer alone. Otherwise it
# arrives at our weights.

# %%
from rankcf.methods.blend.weights import Examples, learn_weights

examples = Examples(
    np.float32(z), allowed, is_hidden, is_hidden.sum(axis=1), np.zeros(len(z))
)
theirs = learn_weights(examples, np.array([prior, 0 * prior]))[0]
if len(z) >= 20 and examples.ndcg(features(z) @ w) > max(
    map(examples.ndcg, z.transpose(2, 0, 1))
):
    assert np.allclose(theirs, w, atol=0.02)
print(theirs.round(1) + 0)

# %% [markdown]
# The full {ref}`Blend <api-blend>` hides an eighth of the training data and has more scorers. Its
# graph filters take the form $x\,D^{-0.4} F D^{0.4}$, for a matrix $F$ of items by items and the
# items' counts $D$.
#
# | Scorer | What it does |
# |---|---|
# | One hop, two hops | $F$ is $N^\top N$, or its square |
# | Rank 32, 128, 512 | $F$ is $VV^\top$ for that many patterns of $N$: broad tastes, and then finer ones |
# | EASE | It covers the 4,096 most chosen items, while all the other scorers reach every item |
# | Similar users | It counts what they chose, weighted by the cube of their similarity to you |
# | Popularity | It counts each item's users |
# | With times | Popularity at three rates of decay; one hop and EASE from your recent items; what similar users chose lately |
# | With repeats | How often and how lately you chose the item yourself |
#
# It scores only 200 candidates for each user, which are the items that many scorers like or that
# one likes much. A longer list goes on with the items that came nearest to being candidates.
# If the data has timestamps, it hides the latest eighth instead of a random one,
# provided that most of that comes from users who were seen earlier. The weights then learn to
# foretell, and not merely to fill gaps.
#
# It also reads the stars a little. Your row $x$ is 1 for an item that you rated about average or
# better, and falls to 0 at about two standard deviations below. People do watch the sequels of
# films that they hated, so this can cost hits under a protocol that counts any rated film. We
# accept that for the sake of lists that a person would want, and `dislike=0` turns it off.
# [GPRank's](gprank.ipynb) `recommend` is this blend plus 0.1 times how much more than usual you are
# expected to like the item.
#
# ## On real ratings

# %%
model = rankcf.Blend(seed=seed).fit(ratings)
table(titled(model.recommend([someone(ratings, user)], n=5), ratings), 1)

# %% tags=["hide-input"]
parts = model.parts()
canvas, axes = plots.figure(height=0.3 * len(parts) + 1)
places, (straight, logarithmic) = (
    -np.arange(len(parts)),
    np.transpose(list(parts.values())),
)
axes.barh(places + 0.2, straight, 0.4, label="on the score", color=plots.DARK)
axes.barh(places - 0.2, logarithmic, 0.4, label="on its logarithm", color=plots.GREY)
axes.set_yticks(places, list(parts))
axes.set_xlabel("learnt weight")
axes.legend(frameon=False)
show(
    canvas,
    "The two weights that the library learnt for each scorer on these ratings",
    "blend-weights",
)

# %% [markdown]
# The weights in {numref}`blend-weights` belong to this data, and other data gets others.
#
# (blend-peers)=
# ### Beside other libraries
#
# These tables come from the records of `tests/benchmarks/accuracy.py`, with GPRank at its defaults.
# The peers are EASE, implicit's ALS and similaripy's RP3beta, each [tuned on validation
# data](#gprank-peers). On ml-1m-anelli only EASE ran, and on gowalla only an untuned graph filter.
# In the second table, only the baselines
# ran.
# The sets with one split have a published split or a split by time. The blend's constants were
# chosen on validation splits of these same sets, except epinions-anelli, which was left out.

# %% tags=["hide-input"]
against_peers = chapter("gprank").against_peers
found = {
    name: Comparison.recorded("peers-recommend", name)
    for name in (
        "ml-100k",
        "amazon-office",
        "epinions-anelli",
        "ml-1m-anelli",
        "gowalla",
    )
}
show_text(
    "*Random or published splits, precision@10. A lead has its paired 95% interval.*"
)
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

# %% tags=["hide-input"]
films, visits = timed["movietweetings-100k"], found["gowalla"]
assert films.beats("recent-popularity", "gp-rank")
show_text(f"""**Fashion can outrun it.** On MovieTweetings, people rate whatever has just come out, and recent popularity alone is ahead. That figure hangs on how fast old ratings fade: it is {films.mean("recent-popularity"):.3f} with the half-life that the method picks, and {films.mean("recent-popularity, tuned"):.3f} with the one that our search picks, both from training data.

**A published split need not be random.** On Gowalla, the blend's NDCG@20 is {visits.mean("gp-rank", "ndcg@20"):.3f} and our GF-CF has {visits.mean("graph-filter", "ndcg@20"):.3f}, while the authors of another graph filter, ChebyCF, print 0.162. That split holds out a third of the visits to places with over 1,024 of them, against a fifth for most places, and nothing in the training part says so.""")

# %% [markdown]
# The blend is also slower than any one of its parts, and [the performance
# chapter](../findings/performance.ipynb) has the times.
#
# ## Exercises
#
# **1. By hand.** One user has three candidates with the single feature 0.9, 0.7 and 0.1, and the
# second is the hidden one. With no pull, what does {eq}`blend-derivatives` say about the best
# weight? Why is that weight not infinite?

# %% tags=["hide-cell"]
# At the minimum, the expected feature equals the hidden item's 0.7. An infinite weight
# would stake everything on the first candidate, which is wrong.
f = np.array([0.9, 0.7, 0.1])
softmax = chapter("listcf").softmax
best = minimize(lambda a: -np.log(softmax(a * f)[1]), 1.0).x[0]
print(f"weight {best:.1f}, expected feature {softmax(best * f) @ f:.2f}")

# %% [markdown]
# **2. Implement.** Add a fifth scorer that is pure noise. What weights does it get?

# %% tags=["hide-cell"]
noisy = np.dstack(
    [z, np.random.default_rng(seed).random(allowed.shape) * z[:, :, 0].max()]
)
with_noise = fit_weights(features(noisy), allowed, is_hidden, np.full(10, 0.1))[0]
matrix_table(
    with_noise.reshape(2, -1),
    ["on the score", "on its logarithm"],
    [*names, "noise"],
    2,
)

# Its two weights are small, and on the bundled ratings they largely cancel.

# %% [markdown]
# **3. Experiment.** Make the mistake that step 3 warns of: learn the weights with scorers that were
# fitted on the hidden items too. Who gains weight, and what happens on the test items?

# %% tags=["hide-cell"]
leaky = fit_weights(features(scaled_scores(X)[tested]), allowed, is_hidden, prior)[0]
matrix_table(leaky.reshape(2, -1), ["on the score", "on its logarithm"], names, 1)
print(
    f"precision@10: {mean_precision(features(scaled_scores(X)) @ leaky, train, test):.3f}"
)
# The scorers that remember their input gain weight, and on the bundled ratings precision slips.
