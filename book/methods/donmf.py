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
# # DO-NMF: climb the metric itself
#
# ```{index} DO-NMF, smoothed DCG, temperature
# ```
#
# We will judge a recommender by DCG, so why not train it on DCG? The obstacle is that DCG depends
# only on positions. If we nudge a score, either nothing changes, or two films swap and DCG jumps.
# There is no slope to climb.
#
# {cite:t}`ifada2019` get round this by blurring the positions. Their method starts from
# [NMF](nmf.ipynb) and then climbs the blurred DCG. It is called DO-NMF, for DCG optimisation.

# %%

import numpy as np
from scipy.special import expit as sigmoid

import rankcf
from rankcf import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, show, show_text, table
from rankcf_book.examples import as_ratings, corner, matrix_table, show_top
from rankcf_book.findings import interval, is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
min_ratings = 20  # the climb on real ratings leaves out items with fewer
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
nmf = chapter("nmf").nmf

# %% [markdown]
# (ifada-table-1)=
# ## A small example (paper, Table 1)
#
# The paper opens with three users and four items. The film titles are ours, and 0 means "not
# rated".

# %%
users, films = ["u1", "u2", "u3"], ["Alien", "Amélie", "Fargo", "Up"]
toy = np.array([[5.0, 0, 3, 0], [1, 4, 2, 0], [0, 0, 4, 1]])
matrix_table(toy, users, films)

# %% [markdown]
# (ifada-figure-1)=
# ## The model (paper, Figure 1)
#
# Each user has a row $p_u$ of a matrix $P$ and each film has a row $q_i$ of a matrix $Q$, both with
# $F$ columns. A score is their dot product, so the matrix of all scores is $PQ^\top$. We can also
# see that matrix as a sum of $F$ layers, each of which is one column of $P$ times one column of
# $Q$. The paper calls this the CP model, and {numref}`layers` shows it.
#
# The start is the last chapter's NMF of the rating matrix with its zeros, which makes 200 rounds of
# {eq}`nmf-updates` from random factors. NMF leaves the scale of each layer
# undecided, since doubling a column of $P$ and halving that of $Q$ changes no score. It does change
# the gradients, however, so we first *balance* the factors: we rescale each pair of columns to the
# geometric mean of their two lengths.


# %%
def balanced(P, Q):
    ratio = np.sqrt(
        (np.linalg.norm(Q, axis=0) + 1e-12) / (np.linalg.norm(P, axis=0) + 1e-12)
    )
    return P * ratio, Q / ratio


P, Q = balanced(*nmf(toy, factors=2))

# %% tags=["hide-input"]
canvas, panels = plots.figure(3, height=2.3)
for axes, layer, name in zip(
    panels,
    (toy, P[:, :1] @ Q[:, :1].T, P[:, 1:] @ Q[:, 1:].T),
    ("ratings", "≈ layer 1", "+ layer 2"),
    strict=True,
):
    axes.imshow(layer, cmap="Blues", vmin=0, vmax=1.6 * toy.max())
    axes.set(
        title=name,
        xticks=range(len(films)),
        xticklabels=films,
        yticks=range(len(users)),
        yticklabels=users,
    )
    axes.grid(False)
    for (row, column), value in np.ndenumerate(layer):
        axes.text(column, row, f"{value:.1f}", ha="center", va="center")
show(canvas, "The rating matrix as the sum of two layers", "layers")

# %% [markdown]
# ## Step 1: a smooth position
#
# Consider one user, whose score of film $i$ is $s_i$. The film's position is 1 plus the number of
# films that score higher. Each rival $j$ adds either 0 or 1 to that count. We let it add a fraction
# instead, which grows smoothly from 0 to 1 as the rival overtakes. The {term}`sigmoid`
# $\sigma(x) = 1 / (1 + e^{-x})$ does just that:
#
# $$
# \rho_i = 1 + \sum_{j \ne i} \sigma_{ij}, \qquad \sigma_{ij} = \sigma\!\left(\frac{s_j - s_i}{T}\right).
# $$ (smoothed-position)
#
# The sum in {eq}`smoothed-position` runs over the whole catalogue, rated or not. The *temperature*
# $T$ sets how wide the blur is, and the paper has $T = 1$. In code it is easier to sum over all
# $j$, and then to take away the $\sigma(0) = 1/2$ that the film adds to itself.


# %%
def smoothed_positions(scores, rated, temperature=1.0):
    above = sigmoid((scores - scores[rated, None]) / temperature)  # rated films by all
    return 1 + above.sum(axis=1) - 0.5


scores = np.array([4.0, 2.5, 2, 1])
for temperature in (0.1, 1, 10):
    print(
        f"T = {temperature}:",
        smoothed_positions(scores, np.arange(4), temperature).round(2),
    )

# %% [markdown]
# In {numref}`temperature-slider`, one film's score moves past those four rivals. Drag the slider to
# change the temperature.

# %% tags=["hide-input", "nbval-ignore-output"]
slide = np.linspace(-1, 6, 281)
true = 1 + (scores > slide[:, None]).sum(axis=1)
frames = {
    T: {
        "true position": (slide, true),
        "smoothed position": (
            slide,
            [smoothed_positions(np.append(s, scores), [0], T)[0] for s in slide],
        ),
    }
    for T in (0.02, 0.05, 0.1, 0.3, 1, 2, 5)
}
chapter("overlap").show_slider(
    frames,
    "temperature T",
    "A film's true and smoothed position as its score passes four rivals. The slider sets the temperature.",
    "temperature-slider",
    xaxis={"title": "the film's score", "zeroline": False},
    yaxis={"title": "position", "range": [5.2, 0.8]},
)

# %% [markdown]
# A low temperature is faithful, but it is nearly flat between the steps, so most films feel no
# pull. A high temperature has a slope everywhere, but it no longer measures the position.
#
# ## The objective
#
# We put the smooth position into DCG {eq}`dcg`, with no cutoff. Each rated film has the gain
# $g_{ui} = 2^{r_{ui}} - 1$, and an unrated film has none. We sum over the users, subtract a penalty
# on the squares of all the factors, and *maximise* the result:
#
# $$
# \begin{aligned}
# L = {} & \sum_u \sum_{i \text{ rated}} \frac{g_{ui}}{\log_2(1 + \rho_{ui})} \\
# & - \lambda \left(\|P\|^2 + \|Q\|^2\right).
# \end{aligned}
# $$ (donmf-objective)


# %%
def smoothed_dcg(scores, rated, gains, temperature=1.0):
    return np.sum(gains / np.log2(1 + smoothed_positions(scores, rated, temperature)))


rated = np.flatnonzero(toy[0])
gains = 2 ** toy[0, rated] - 1
print(f"the first user's smoothed DCG: {smoothed_dcg(Q @ P[0], rated, gains):.2f}")

# %% [markdown]
# ## Step 2: the slope by each score
#
# A score affects {eq}`donmf-objective` through a chain: scores move sigmoids, sigmoids move
# positions, and positions move the DCG. We differentiate one link of that chain at a time, for one
# user.
#
# First, we ask what it is worth to move a rated film up by one place. Its term is
# $g_i \ln 2 / \ln(1 + \rho_i)$, so that worth is
#
# $$
# w_i = -\frac{\partial L}{\partial \rho_i} = \frac{g_i \ln 2}{(1 + \rho_i) \ln^2(1 + \rho_i)}.
# $$ (worth)
#
# The worth {eq}`worth` is largest for a film with a high gain that is already near the top.
#
# Second, we ask how the position depends on the scores. The sigmoid's derivative is
# $\sigma (1 - \sigma)$. Raising a rival's score $s_j$ therefore raises $\rho_i$ at the rate
# $\sigma_{ij} (1 - \sigma_{ij}) / T$, and raising the film's own score lowers $\rho_i$ at the same
# rate. Multiplying the two links gives the *pull* between a rated film and one rival:
#
# $$
# c_{ij} = w_i\, \sigma_{ij} (1 - \sigma_{ij}) / T.
# $$ (pull)
#
# The pull {eq}`pull` is strongest between films whose scores are close. It draws $s_i$ up and
# pushes $s_j$ down by the same amount.
#
# Third, we add up the pulls on one film $k$. If it is rated, it is drawn up against each of its
# rivals. Rated or not, it is also pushed down as the rival of each rated film:
#
# $$
# \frac{\partial L}{\partial s_k} = \sum_j c_{kj} - \sum_{i \text{ rated}} c_{ik}.
# $$ (donmf-slope)
#
# The first sum in {eq}`donmf-slope` is 0 for an unrated film. The term $c_{kk}$ appears in both
# sums and cancels, so the code need not leave it out. A finite difference confirms the result.


# %%
def smoothed_dcg_gradient(scores, rated, gains, temperature=1.0):
    above = sigmoid((scores - scores[rated, None]) / temperature)
    position = smoothed_positions(scores, rated, temperature)
    worth = gains * np.log(2) / ((1 + position) * np.log(1 + position) ** 2)
    pull = worth[:, None] * above * (1 - above) / temperature
    return np.bincount(rated, pull.sum(axis=1), len(scores)) - pull.sum(axis=0)


own = Q @ P[0]
slopes = smoothed_dcg_gradient(own, rated, gains)
nudged = [
    smoothed_dcg(own + 1e-6 * e, rated, gains)
    - smoothed_dcg(own - 1e-6 * e, rated, gains)
    for e in np.eye(len(own))
]
assert np.allclose(np.array(nudged) / 2e-6, slopes, atol=1e-6)
matrix_table([own, slopes], ["score", "slope"], films, 2)

# %% [markdown]
# (ifada-figure-2)=
# ## Step 3: climb (our reconstruction of the paper's Figure 2)
#
# Collect every user's slopes as the rows of a matrix $D$. Since $s_{ui} = p_u \cdot q_i$, each
# slope moves $p_u$ along $q_i$ and moves $q_i$ along $p_u$. With a step size $\eta$, one *pass* of
# gradient ascent is
#
# $$
# \begin{aligned}
# P &\leftarrow P + \eta\,(D Q - 2 \lambda P), \\
# Q &\leftarrow Q + \eta\,(D^\top P - 2 \lambda Q).
# \end{aligned}
# $$ (donmf-step)
#
# Both lines of {eq}`donmf-step` use the factors from before the pass, and nothing keeps the factors
# non-negative any more. The paper gives $F = 64$, $\eta = 0.1$ and $\lambda = 0.00007$. Its figure
# of the algorithm is missing from our copy, so the balancing, the order of the updates and the
# number of passes, which is 10, are our choices.


# %%
def climb(R, P, Q, passes=10, step=0.1, penalty=0.00007, temperature=1.0):
    for _ in range(passes):
        D = np.zeros(R.shape)
        for u, stars in enumerate(R):
            rated = np.flatnonzero(stars)
            D[u] = smoothed_dcg_gradient(
                Q @ P[u], rated, 2 ** stars[rated] - 1, temperature
            )
        P, Q = (
            P + step * (D @ Q - 2 * penalty * P),
            Q + step * (D.T @ P - 2 * penalty * Q),
        )
    return P @ Q.T


matrix_table(climb(toy, P, Q), users, films, 2)

# %% [markdown]
# The scores have stopped being ratings. Each user's favourite is now well ahead. But the one-star
# films
# have sunk below unrated ones, because their gain is so small that they count mainly as rivals.
#
# ## The whole recommender


# %%
def do_nmf(R, factors, seed=0, **settings):
    return climb(R, *balanced(*nmf(R, factors, seed=seed)), **settings)


stars, titles = corner(ratings)
R = np.nan_to_num(stars)
unseen = np.flatnonzero(R[0] == 0)
show_top(do_nmf(R, 5, seed, step=0.01)[0, unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# With `passes=0`, {ref}`DONMF <api-do-nmf>` gives its balanced start, from which we climb
# ourselves. The last row of its item factors is for unknown items, and we leave it out. The library
# works in single precision, and the paper's step is so large that it [magnifies
# rounding](#donmf-instability). So we compare one pass of the paper's step, and ten passes of a
# smaller one.


# %%
def library(**settings):
    model = rankcf.DONMF.published(factors=5, **settings).fit(as_ratings(stars))
    return model.user_factors_, model.item_factors_[:-1]


start = library(passes=0)
for settings in ({"passes": 1, "step": 0.1}, {"passes": 10, "step": 0.001}):
    their_P, their_Q = library(**settings)
    assert np.allclose(climb(R, *start, **settings), their_P @ their_Q.T, atol=1e-3)

# %% [markdown]
# ## What the printed equations would do
#
# The formulas above are not quite the paper's, because several of its equations cannot be meant as
# printed. Its **Eq. 4** has $\sigma(s_i - s_j)$, which counts the films *below*, so that the best
# film gets the worst position. The slope in its **Eq. 8 to 11** has the opposite sign to the
# derivative of its objective, which offsets that if we climb, although the text says descent. Its
# Eq. 9 to 11 also give the penalty's gradient as $-\lambda$
# without the factor itself, which would push every factor down at a fixed rate rather than
# toward 0. Finally, its **Eq. 6** has the denominator $1 + \log_2 \beta$, where $\beta$ is the sum
# of the sigmoids, although putting Eq. 4 into Eq. 3 gives $\log_2(2 + \beta)$. The printed form has
# a pole at $\beta = 1/2$, and is negative below it.

# %%
beta = np.array([0.25, 0.499, 0.501, 1])
table(
    {
        "β": beta,
        "printed discount": 1 / (1 + np.log2(beta)),
        "correct discount": 1 / np.log2(2 + beta),
    }
)

# %% [markdown]
# ## On real ratings
#
# Our defaults differ from the paper's in several ways. They have 16 factors, $T = 0.3$ and
# $\lambda = 0.1$, and they take steps of 0.02 with {term}`Adam`. They give every rated film a
# *flat* gain of 1, since the protocol counts any held-out film as a hit. They also use *early
# stopping*: they set a fifth of the training ratings aside, climb until precision on those stops
# rising, and then make that many passes on all the ratings. Here we let the climb run on.

# %%
counts = np.bincount(ratings.by_user.columns)
enough = min(min_ratings, np.sort(counts)[-100:].min())  # keep at least 100 items
common = ratings.select(counts[ratings.by_user.columns] >= enough)
history = rankcf.DONMF(passes=40, patience=40, seed=seed).fit(common).history

# %% tags=["hide-input"]
canvas, (left, right) = plots.figure(2, height=2.8)
left.plot(history["pass"], history["objective"], color=plots.look("do-nmf")["color"])
left.set(xlabel="pass", ylabel="objective, on training ratings")
right.plot(history["pass"], history["validation"], color=plots.look("do-nmf")["color"])
right.set(xlabel="pass", ylabel="precision@10, on validation")
show(
    canvas,
    "The objective and the validation precision after each pass",
    "donmf-history",
)

# %% tags=["remove-cell"]
if (
    is_ours(ratings) and seed == 0 and min_ratings == 20
):  # what the text says of the bundled ratings
    assert history["objective"].arg_max() > history["validation"].arg_max()

# %% [markdown]
# In {numref}`donmf-history`, the objective keeps rising long after the lists have stopped
# improving. The films that you *will* watch are among the unrated ones, and the ascent pushes those
# down too.
#
# (donmf-variants)=
# ### What helps
#
# In the next table, each row's name says how it differs from the defaults, which here make a fixed 6
# passes. The runs are on five folds inside the training part of MovieLens-100K. The "ridge start"
# is an NMF with 32 factors and a
# penalty of 40. The intervals are not corrected for their number. The rows "as published" have all of the paper's settings but the step. [EASE](ease.ipynb) is the linear model of the next chapter.

# %% tags=["hide-input"]
variants = Comparison.recorded("donmf-variants", "ml-100k")
labels = sorted(variants.labels[2:], key=variants.mean, reverse=True)
climbing = [one for one in labels if not one.endswith(("no ascent", "ease", "factors"))]


def ascent(label):
    """What the ascent adds to the NMF that this variant starts from."""
    start = next(
        (
            f"{one}, "
            for one in ("ridge start", "as published")
            if label.startswith(one)
        ),
        "",
    )
    return variants.difference(label, f"{start}no ascent")


table(
    [
        {
            "variant": label,
            "precision@10": variants.mean(label),
            "against defaults": ""
            if label == "defaults"
            else interval(variants.difference(label, "defaults")),
            "against its own start": interval(ascent(label))
            if label in climbing
            else "",
        }
        for label in labels
    ],
    4,
)
assert labels[0] == "ease" and ascent("defaults").low > 0, (
    "EASE leads, and with our defaults the ascent improves on its start."
)
assert all(
    variants.difference(label, "defaults").high < 0
    for label in ("temperature 1", "exponential gain", "64 factors", "50 passes")
), (
    "The paper's temperature and gain, more factors and more passes are each worse than the defaults."
)
as_published, from_ridge = (
    max((one for one in climbing if one.startswith(start)), key=variants.mean)
    for start in ("as published", "ridge start")
)
assert ascent(as_published).low > 0, (
    "With the paper's settings and a smaller step, the ascent helps."
)
assert ascent(from_ridge).low < 0, (
    "From the ridge start, no step that we tried clearly helps."
)
study = Comparison.recorded("finding-items", "ml-100k")
assert (
    study.beats("do-nmf", "nmf")
    and study.beats("ease", "do-nmf")
    and study.beats("ease", "do-nmf, ridge start")
), "On the test folds, DO-NMF beats NMF, and EASE beats DO-NMF from either start."
show_text(f"""With our flat gain, the ascent changes precision by {variants.difference("defaults", "no ascent")}. With the paper's own settings, its gain included, the best of four steps is {variants.entry(as_published)["settings"]["step"]:g}, and changes it by {ascent(as_published)}.

A start with 32 factors and a ridge penalty, with no ascent at all, is worth {variants.difference("ridge start, no ascent", "no ascent").value:+.4f}. From there, the ascent with the best of three steps changes precision by {ascent(from_ridge)}. That start is not the default, because the right penalty depends on the size of the data.

The five test folds have more ratings both to learn from and to find, so their figures are higher. There, with early stopping, the defaults reach a precision@10 of {study.mean("do-nmf"):.3f}, and differ from their NMF start by {study.difference("do-nmf", "nmf")}. The ridge start reaches {study.mean("do-nmf, ridge start"):.3f}, and EASE {study.mean("ease"):.3f}. [The verdict](#ascent-tuned) compares tuned DO-NMF with tuned NMF.""")

# %% [markdown]
# The method is also costly. A pass compares every rating with every item, so its time grows with
# the number of ratings times the size of the catalogue.
#
# ## Exercises
#
# **1. By hand.** Show that the smoothed positions of all $n$ films add up to $n(n+1)/2$ at any
# temperature, as true positions do.

# %% tags=["hide-cell"]
# Each pair adds sigmoid(x) + sigmoid(-x) = 1. There are n (n - 1) / 2 pairs and n leading ones.
drawn = np.random.default_rng(seed).normal(size=20)
assert all(
    np.isclose(smoothed_positions(drawn, np.arange(20), T).sum(), 210)
    for T in (0.01, 1, 100)
)

# %% [markdown]
# **2. By hand.** A rated film scores 10 below all of its rivals. How hard is it pulled up at
# $T = 1$, compared with a film that is level with them? What does this say about the need for a
# good start?

# %% tags=["hide-cell"]
# The sigmoid's slope at 10 is about e^-10, so a badly placed film is hardly pulled at all.
# The ascent polishes the top of a list, and is slow to rescue a film from the bottom.
for gap in (0, 10):
    print(
        f"{smoothed_dcg_gradient(np.array([-gap, 0.0, 0, 0]), np.array([0]), np.ones(1))[0]:.6f}"
    )

# %% [markdown]
# **3. Implement.** The library avoids an exponential for each pair. With $e_i = \exp(s_i / T)$,
# show that $\sigma_{ij} = e_j / (e_i + e_j)$, and compute the positions in that way.

# %% tags=["hide-cell"]
e = np.exp(drawn - drawn.max())  # the shift cancels, and prevents overflow
assert np.allclose(
    0.5 + (e / (e[:, None] + e)).sum(axis=1), smoothed_positions(drawn, np.arange(20))
)

# %% [markdown]
# **4. Experiment.** Climb twice on the corner, from starts that differ in their seventh digit. How
# far apart do the scores end for each step size?

# %% tags=["hide-cell", "nbval-ignore-output"]
for step in (0.001, 0.01, 0.1):
    one, twin = (
        climb(R, start[0] * factor, start[1], step=step) for factor in (1, 1 + 1e-7)
    )
    print(
        f"step {step}: {np.linalg.norm(one - twin) / np.linalg.norm(one):.0e} of their size"
    )
# A step that overshoots multiplies a small difference in every pass.
