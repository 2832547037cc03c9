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
# # EigenRank: ask your neighbours about pairs
#
# ```{index} EigenRank, greedy order, random walk, preference function
# ```
#
# You must choose among three films. Three friends with taste like yours have each seen two of them.

# %%
from itertools import permutations

import numpy as np

import rankcf
from rankcf import Entry
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show, table
from rankcf_book.examples import as_ratings, corner, matrix_table, scores_of
from rankcf_book.findings import is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
alpha = 1.0  # how often the worked example's walk follows a preference
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
kendall_tau = chapter("similarity").kendall_tau
nearest = chapter("pointcf").nearest
weighted_mean = chapter("pointcf").weighted_mean

_ = np.nan
friends, films = ["Ann", "Ben", "Cy"], ["Fargo", "Heat", "Casino"]
votes = np.array([[5, 2, _], [_, 5, 3], [3, _, 4]])
matrix_table(votes, friends, films)

# %% [markdown]
# Ann prefers *Fargo* to *Heat*, Ben prefers *Heat* to *Casino*, and Cy prefers *Casino* to *Fargo*.
# Every order goes against at least one of them. Which should you take?
#
# EigenRank ({cite:t}`liu2008`, as described in {cite:t}`koskela2017`) never predicts a rating. It
# finds neighbours by Kendall's tau {eq}`tau`, which looks only at order. It asks them how strongly
# they prefer one film to another. Then it looks for the order that goes against the least
# preference.
#
# ## Step 1: a preference for each pair
#
# A neighbour who rated both $i$ and $j$ prefers $i$ by $r_{vi} - r_{vj}$. A generous rater's
# generosity cancels in this difference, so we need no centring. The *preference function* is the
# weighted mean over the neighbours who rated both films, and 0 if none did:
#
# $$
# \Psi(i, j) = \frac{\sum_v s_{uv}\,(r_{vi} - r_{vj})}{\sum_v s_{uv}}.
# $$ (preference)
#
# Note that $\Psi(j, i) = -\Psi(i, j)$. The option `signs` keeps only the direction of each
# neighbour's preference, which the next chapter will use.


# %%
def preferences(votes, weights, signs=False):
    gaps = votes[:, :, None] - votes[:, None, :]  # neighbours by i by j
    return weighted_mean(np.sign(gaps) if signs else gaps, weights)


psi = preferences(votes, weights=np.ones(len(votes)))
matrix_table(psi, films, films)

# %% [markdown]
# ## The objective
#
# An order is good if the films that it puts higher are the preferred ones. So we define its *value*
# as the sum of {eq}`preference` over all the pairs, each taken in the direction that the order
# gives it:
#
# $$
# V(\text{order}) = \sum_{i \text{ above } j} \Psi(i, j).
# $$ (order-value)
#
# With three films we can try all six orders.


# %%
def value(psi, order):
    return np.triu(psi[np.ix_(order, order)]).sum()


orders = list(permutations(range(len(films))))
table(
    {
        "order": [", ".join(films[i] for i in one) for one in orders],
        "value": [value(psi, one) for one in orders],
    },
    0,
)

# %% [markdown]
# The best order overrules Cy, whose preference is the weakest. With twenty films there would be
# more than $10^{18}$ orders, and maximising {eq}`order-value` is NP-hard, which means that no quick
# exact method is known. EigenRank offers two shortcuts.
#
# (koskela-figure-2)=
# ## Step 2: the greedy order (thesis, Figure 2)
#
# Whichever film we put first stands above all the others, and so adds its whole row of $\Psi$ to
# the value. A greedy method takes the film for which that is largest. The thesis expresses this as
# a film's *potential*, which is the preference for it less the preference against it:
#
# $$
# \pi(i) = \sum_j \Psi(i, j) - \sum_j \Psi(j, i).
# $$ (potential)
#
# Once a film is placed, its pairs are settled. We take them out of the other films' potentials
# {eq}`potential`, and repeat with the films that are left.


# %%
def greedy_order(psi):
    potential = psi.sum(axis=1) - psi.sum(axis=0)
    left, order = list(range(len(psi))), []
    while left:
        top = max(left, key=lambda i: round(potential[i], 9))  # the first of a tie
        order.append(top)
        left.remove(top)
        potential += psi[top] - psi[:, top]
    return order


print([films[i] for i in greedy_order(psi)])

# %% [markdown]
# ## Another step 2: the random walk
#
# The second shortcut gives the method its name. Picture an undecided viewer who keeps changing
# their mind, and who tends to move to a film that is preferred to the current one. From film $i$
# they move to film $j$ with probability
#
# $$
# p(j \mid i) = \frac{e^{\Psi(j, i)}}{\sum_l e^{\Psi(l, i)}}.
# $$ (walk-step)
#
# They may also stay where they are, since $\Psi(i, i) = 0$. Collect {eq}`walk-step` in a matrix $M$
# with a row for each $i$. If the row vector $z$ holds the chance of being at each film now, then
# $zM$ holds the chances one step later. After many steps the chances settle at the *stationary
# distribution*, for which $zM = z$. That makes $z$ an eigenvector of $M^\top$ with eigenvalue 1,
# and we rank the films by it.
#
# The viewer follows a preference only with probability $\alpha$. Otherwise they jump to a film
# drawn with the weights `jump`.


# %%
def random_walk(psi, jump, alpha):
    pull = np.exp(psi.T)  # from the row's film to the column's
    step = pull / pull.sum(axis=1, keepdims=True)
    chain = alpha * step + (1 - alpha) * jump / jump.sum()
    values, vectors = np.linalg.eig(chain.T)
    stationary = vectors[:, values.real.argmax()].real
    return stationary / stationary.sum()


shares = random_walk(psi, jump=np.ones(len(films)), alpha=alpha)
matrix_table([shares], ["share of time"], films, 3)

# %% tags=["hide-input"]
canvas, (graph, walk) = plots.figure(2, height=3.2)
angles = np.linspace(0, 2 * np.pi, len(films), endpoint=False)
places = 1.1 * np.c_[-np.sin(angles), np.cos(angles)]
graph.scatter(*places.T, s=6000 * shares.clip(0), color=plots.ORANGE, alpha=0.6)
for name, place in zip(films, places, strict=True):
    graph.text(*place, name, ha="center", va="center")
for better, worse in np.argwhere(psi > 0):
    arrow = {
        "arrowstyle": "-|>",
        "lw": 3 * psi[better, worse] / psi.max(),
        "shrinkA": 32,
        "shrinkB": 32,
        "color": plots.DARK,
    }
    graph.annotate("", places[better], places[worse], arrowprops=arrow)
    graph.text(
        *(0.68 * (places[better] + places[worse])),
        f"{psi[better, worse]:.2g}",
        ha="center",
        va="center",
    )
graph.set(xlim=(-1.7, 1.7), ylim=(-1.3, 1.7))
graph.axis("off")
step = np.exp(psi.T) / np.exp(psi.T).sum(axis=1, keepdims=True)
step = alpha * step + (1 - alpha) / len(films)
path = np.array([np.linalg.matrix_power(step, t)[1] for t in range(13)])
for name, share, style in zip(
    films, path.T, ["-", "--", ":", "-."] * len(films), strict=False
):
    walk.plot(share, style, color=plots.DARK, label=name)
walk.set(xlabel="steps", ylabel="chance of being at the film")
walk.legend(frameon=False)
show(
    canvas,
    f"Left: arrows point to the preferred film, and a circle's area is its final share. Right: a walk that starts at {films[1]} gradually settles",
    "walk",
)

# %% [markdown]
# The walk in {numref}`walk` follows the arrows, but lingers where the way out is weakest.
#
# The thesis does not describe the jump, so its form in the library is our inference. The user's 50
# best-rated films join the walk, and each draws jumps with weight $e^{r_{ui} - \bar r_u}$, against
# 1 for a candidate. Candidates that the neighbours prefer even to those favourites then gain. The
# setting `rated_in_walk=0` turns this off.
#
# ## The whole recommender
#
# The published method counts ties as agreement in tau, has no overlap weighting, and orders
# greedily.


# %%
def neighbors_preferences(R, user, candidates, k=100):
    similarity = np.array([kendall_tau(R[user], other, ties_agree=True) for other in R])
    neighbors, weights = nearest(similarity, user, k)
    return preferences(R[np.ix_(neighbors, candidates)], weights)


def eigenrank(R, user, candidates):
    return candidates[greedy_order(neighbors_preferences(R, user, candidates))]


R, titles = corner(ratings, n_users=100)
unseen = np.flatnonzero(np.isnan(R[0]))
table({"film": [titles[i] for i in eigenrank(R, 0, unseen)[:5]]})

# %% [markdown]
# ## The same in the library
#
# Two programs may break a tie differently. So we hand our function the candidates in the order that
# {ref}`EigenRank <api-eigenrank>` gave them, and check that it leaves them so. The walk's shares
# can be compared directly.

# %%
model = rankcf.EigenRank.published().fit(as_ratings(R))
theirs = unseen[np.argsort(-scores_of(model, 0, unseen))]
assert np.array_equal(eigenrank(R, 0, theirs), theirs)

walker = model.rescored(aggregation="walk", alpha=0.85, rated_in_walk=0)
ours = random_walk(neighbors_preferences(R, 0, unseen), np.ones(len(unseen)), 0.85)
assert np.allclose(scores_of(walker, 0, unseen), ours, atol=1e-6)

# %% [markdown]
# ## On real ratings
#
# The defaults use the thesis's own form of tau, with the same overlap weighting and crowd as
# PointCF.

# %%
entries = [
    Entry("eigenrank", published=True, label="published"),
    Entry("eigenrank", label="defaults"),
    Entry("eigenrank", {"aggregation": "walk"}, label="defaults, walk"),
]
comparison = rankcf.compare(ratings, entries, splits=2, seed=seed)
results(comparison)

# %% [markdown]
# ## Where it fails
#
# A neighbour can speak about a pair only by having rated *both* films. Let us count how many of the
# pairs that must be ordered get no opinion at all under the published settings.

# %%
train, test = rankcf.Protocol().split(ratings, seed)
model, silent = rankcf.EigenRank.published().fit(train), []
rated = set(train.to_frame().select("user", "item").rows())
to_order = test.to_frame().group_by("user", maintain_order=True).agg("item")
for who, items in to_order.head(100).rows():
    neighbors = model.neighbors_of(who)["user"]
    seen = np.zeros((len(neighbors), len(items)))
    for row, neighbor in enumerate(neighbors):
        seen[row] = [(neighbor, item) in rated for item in items]
    silent.append(np.mean((seen.T @ seen)[np.triu_indices(len(items), 1)] == 0))
print(f"{np.mean(silent):.0%} of pairs")

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert (
        np.mean(silent) > 0.5
        and comparison.beats("item-mean", "published")
        and comparison.beats("defaults", "published")
    )

# %% [markdown]
# In the bundled ratings it is most of them. Sparsity hurts pairs twice over, and the neighbours
# that plain tau picks tend to be light raters with a lucky agreement. Like PointCF, the published
# method loses to item mean.
#
# ## Exercises
#
# **1. By hand.** Work out the three potentials in the puzzle. After the first film is placed, what
# do the other two become?

# %% tags=["hide-cell"]
# Fargo has 2 (3 - 1) = 4, Heat has 2 (2 - 3) = -2, and Casino has 2 (1 - 2) = -2.
# Without Fargo, only Ben's pair is left: Heat has 4 and Casino -4.
print(2 * psi.sum(axis=1), 2 * psi[1:, 1:].sum(axis=1))

# %% [markdown]
# **2. By hand.** Suppose that every neighbour has rated every candidate, and that both methods use
# the same neighbours with the same weights. How does the greedy order
# then relate to PointCF's order?

# %% tags=["hide-cell"]
# They are the same. Each preference is then a difference of two weighted means, and the
# neighbours' own means cancel. Pairs add something only when ratings are missing.
rng = np.random.default_rng(seed)
full, weights = rng.uniform(1, 5, (8, 6)), rng.random(8)
assert greedy_order(preferences(full, weights)) == np.argsort(-weights @ full).tolist()

# %% [markdown]
# **3. Implement.** The library does not call an eigenvalue routine. Find the stationary
# distribution by repeating $z \leftarrow zM$, which is called *power iteration*.

# %% tags=["hide-cell"]
chain = np.exp(psi.T) / np.exp(psi.T).sum(axis=1, keepdims=True)
z = np.full(len(psi), 1 / len(psi))
for _ in range(200):
    z = z @ chain
assert np.allclose(z, random_walk(psi, np.ones(len(psi)), alpha=1))
print(z.round(3))

# %% [markdown]
# **4. Experiment.** Draw random preferences among five films. How often is the greedy order the
# best one, and how much of the best value does it reach on average?

# %% tags=["hide-cell"]
reached = []
for noise in rng.normal(size=(60, 5, 5)):
    drawn = noise - noise.T
    best = max(value(drawn, one) for one in permutations(range(5)))
    reached.append(value(drawn, greedy_order(drawn)) / best)
print(
    f"best in {np.mean(np.isclose(reached, 1)):.0%} of draws; {np.mean(reached):.0%} of the value"
)
