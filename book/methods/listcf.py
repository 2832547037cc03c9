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
# # ListCF: compare whole lists
#
# ## A puzzle
#
# Who is more like Ann: Ben or Cy?

# %%
import numpy as np

import rankcf
from rankcf.experiments.parameters import Parameters
from rankcf.methods.plain.aggregation import listwise_shares
from rankcf.methods.plain.similarity import (
    kendall_tau,
    kl_similarity,
    pearson,
    top_k_probabilities,
)
from rankcf.report import plots
from rankcf.report.examples import as_ratings, matrix_table, someone
from rankcf.report.notebook import (
    is_ours,
    printed,
    read_dataset,
    results,
    show,
    show_text,
    source,
    table,
)
from rankcf.report.tables import markdown_text

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
user = "15"  # whose similarities to count; a fairly active user if absent
seed = 0  # of the splits
parameters = Parameters(globals())

# %% tags=["remove-input"]
parameters.check()

# %%
users, films = ["Ann", "Ben", "Cy"], ["Vertigo", "Jaws", "Psycho"]
ann, ben, cy = shared = np.array([[5, 3, 4], [5, 4, 3], [4, 3, 5]], float)
matrix_table(shared, users, films)

# %% [markdown]
# In the thesis's example, (5, 3, 4) against (5, 4, 3) and (4, 3, 5), each swaps one pair of Ann's
# films, so the similarities that we have met cannot tell them apart.

# %%
scores = [
    [measure(ann, other) for other in (ben, cy)] for measure in (pearson, kendall_tau)
]
matrix_table(scores, ["Pearson", "Kendall's tau"], users[1:], 3)

# %% [markdown]
# But there Ben agrees about the *best* film, and the top of a list is what matters.
#
# ## The idea
#
# ListCF (Huang et al., 2015, as described in [the thesis](../reference/bibliography.md)) turns a
# user's ratings into a probability for each film of coming first. Two users are similar if those
# probabilities are close. To rank, it looks for the probabilities that are closest to all the
# neighbours' at once.
#
# ## The formulas
#
# The chance that $i$ comes first is the softmax of the ratings. Drawing again from the films that
# are left gives second place, and so on: this is the Plackett-Luce model.
#
# $$P_u(i) = \frac{e^{r_{ui}}}{\sum_j e^{r_{uj}}}$$
#
# Over the films that both users rated, and with logarithms in base 2,
#
# $$s_{uv} = 1 - \frac{\mathrm{KL}(P_u \| P_v) + \mathrm{KL}(P_v \| P_u)}{2}$$

# %% tags=["remove-input"]
source(top_k_probabilities, kl_similarity)

# %% [markdown]
# For the order, give each candidate a strength $\varphi_i$. Let $T_v$ be the candidates that
# neighbour $v$ rated. Gradient descent on the weighted cross-entropy to each $P_v$ repeats this
# step, summing over the neighbours who rated $i$:
#
# $$\varphi_i \leftarrow \varphi_i - \eta \sum_v s_{uv} \left( \frac{1}{\sum_{j \in T_v} \varphi_j} - \frac{P_v(i)}{\varphi_i} \right)$$

# %% tags=["remove-input"]
source(listwise_shares)

# %% [markdown]
# The thesis gives none of these constants. The base, the start at $e^3$, the floor at $e$,
# $\eta = 2$ and the 100 steps follow public code attributed to the method's authors. That code also
# multiplies each similarity by $c/6$, with no cap. A fixed step can overshoot when there are many
# neighbours, so our defaults use the `else` branch, which cannot.
#
# (koskela-figure-4)=
# ### The whole method (thesis, Figure 4)


# %%
def listcf(R, user, candidates, k=100):
    overlap = (~np.isnan(R + R[user])).sum(axis=1)
    similarity = np.array([kl_similarity(R[user], other) for other in R]) * overlap / 6
    similarity[user] = 0
    neighbors = [v for v in np.argsort(-similarity)[:k] if similarity[v] > 0]
    return listwise_shares(R[np.ix_(neighbors, candidates)], similarity[neighbors])


# %% [markdown]
# ## A worked example

# %%
to_ben, to_cy = kl_similarity(ann, ben), kl_similarity(ann, cy)
closer = "Neither" if np.isclose(to_ben, to_cy) else "Ben" if to_ben > to_cy else "Cy"
show_text(f"Ben's similarity is {to_ben:.3f} and Cy's {to_cy:.3f}. {closer} is closer.")

# %% [markdown]
# For its numbers the thesis prints 0.776 and 0.395, from rounded probabilities.

# %% tags=["remove-input"]
THESIS = np.array([[5.0, 3, 4], [5, 4, 3], [4, 3, 5]])
exact = [kl_similarity(THESIS[0], other) for other in THESIS[1:]]
assert np.allclose(exact, [0.776, 0.395], atol=0.02)

# %% [markdown]
# Now let Ben prefer *Rope* to *Alien*, and Cy the reverse. Ann should get the order of the closer
# one, if that similarity is positive.

# %%
R = np.c_[shared, [[np.nan, np.nan], [5, 3], [3, 5]]]
titles = [*films, "Rope", "Alien"]
unseen = np.flatnonzero(np.isnan(R[0]) & ~np.isnan(R).all(axis=0))
by_hand = dict(zip(np.take(titles, unseen), listcf(R, 0, unseen), strict=True))

top = rankcf.ListCF.published().fit(as_ratings(R, users, titles)).recommend(["Ann"])
assert np.allclose(top["score"], [by_hand[title] for title in top["item"]], atol=1e-5)
table(top)

# %% [markdown]
# ## A picture

# %% tags=["remove-input"]
canvas, panels = plots.figure(3, height=2.5, sharey=True)
for axes, name, stars in zip(panels, users, shared, strict=True):
    axes.bar(
        np.compress(~np.isnan(stars), films),
        list(top_k_probabilities(stars[~np.isnan(stars)]).values()),
        color=plots.look("listcf")["color"],
    )
    axes.set(
        title=name
        if name == "Ann"
        else f"{name}: similarity {kl_similarity(ann, stars):.2f}",
        xlabel="film",
    )
panels[0].set_ylabel("chance of first place")
peaks = ", ".join(
    f"{name}'s at {films[np.nanargmax(stars)]}"
    for name, stars in zip(users, shared, strict=True)
)
show(canvas, f"Three top-1 distributions and their peaks: {peaks}.")

# %% [markdown]
# Each extra star multiplies a film's chance by $e$. So a swap near the bottom moves little
# probability, and a swap at the top moves a lot.
#
# ## On real ratings

# %%
ratings = read_dataset(dataset, reading)
comparison = rankcf.compare(
    ratings,
    [
        rankcf.Entry("listcf", published=True, label="published"),
        rankcf.Entry("listcf", {"overlap": "none"}, True, "published, without c/6"),
        rankcf.Entry("listcf", label="defaults"),
    ],
    repeats=3,
    seed=seed,
)
if is_ours(ratings) and seed == 0:
    assert comparison.beats("published", "published, without c/6")
results(comparison)

# %% [markdown]
# On the bundled ratings the factor $c/6$, which the thesis never mentions, carries the method.
# Without it, anyone who shares exactly one film with you has similarity 1, because both of you put
# that film first with certainty.
#
# ## More places than the first
#
# With `top_k=2` or `3`, the distributions cover the first two or three places. The thesis (section
# 3.1.4) relays Huang et al.'s finding that this is slightly more accurate and hundreds of times
# slower. We repeated it on 1,000 random users of MovieLens-1M. The rows marked "mean" use the
# top-$k$ similarity with PointCF's prediction.

# %% tags=["remove-input"]
from rankcf.experiments.comparison import Comparison

study = Comparison.recorded("listcf-top-k", "ml-1m")
table(
    [
        {
            "entry": label,
            "NDCG@10": study.mean(label),
            "similarity (s)": study.mean(label, "fit_seconds"),
            "prediction (s)": study.mean(label, "predict_seconds"),
        }
        for label in study.labels[2:]
    ]
)
slower = [
    study.mean("top-3", phase) / study.mean("top-1", phase)
    for phase in ("fit_seconds", "predict_seconds")
]
theirs = printed()["koskela"]["top_3_slowdown"]
assert not any(study.beats(f"top-{k}", "top-1") for k in (2, 3))
who = someone(ratings, user)
wide = bool(np.ptp(ratings.scale) > 15)  # top-3 refuses such a scale as it is
positive = [
    (
        rankcf.ListCF.published(top_k=k, rescale=wide)
        .fit(ratings, lazy=True)
        .similarities(who)["similarity"]
        > 0
    ).mean()
    or 0.0
    for k in (1, 3)
]
if is_ours(ratings) and user == "15":
    assert positive[1] > positive[0] / 2
show_text(f"""Top-3 is {slower[0]:.0f} times slower than top-1 in similarity and {slower[1]:.0f} times in prediction, where the thesis quotes
{theirs["similarity"]} and {theirs["prediction"]}. Our kernels group films with the same two ratings, so they never list the orders.

We find no gain in accuracy: top-3 differs from top-1 by {study.difference("top-3", "top-1")}.

Each further place adds another divergence, so 1 minus their total would soon leave almost no neighbour above 0. We take their mean instead. In {markdown_text(ratings.name)}, user {markdown_text(str(who))} has a positive similarity to {positive[0]:.0%} of the others
with one place and to {positive[1]:.0%} with three.""")

# %% [markdown]
# Our form for $k > 1$ is inferred: that mean, one strength for each ordered prefix, and no say for
# a neighbour who rated fewer than $k$ of the candidates. The authors' may differ, so this does not
# refute their result.
#
# ## Where it fails
#
# The softmax depends on the scale. Multiply the thesis's ratings by 20, and any disagreement is
# nearly total:

# %%
round(kl_similarity(20 * THESIS[0], 20 * THESIS[2]), 1)

# %% [markdown]
# The defaults first map any scale onto 1 to 5. Also, a film's score depends on which other films
# are being ranked, so scores from different lists cannot be compared.
#
# ## Exercise
#
# Does adding a star to all of Ben's ratings change his similarity to Ann? Can the similarity be
# negative on a scale of 1 to 5?

# %% tags=["hide-cell"]
assert np.isclose(kl_similarity(ann, ben + 1), kl_similarity(ann, ben))
opposite = kl_similarity(np.array([5.0, 1]), np.array([1.0, 5]))
show_text(
    f"No: the softmax ignores a shift. And yes, though the thesis says otherwise: ratings (5, 1) against (1, 5) give {opposite:.2f}."
)
