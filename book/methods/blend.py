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
# # The blend: tables of what goes together
#
# ```{index} blend, learning to rank, Newton's method, pruning
# ```
#
# A shop has 40,000 products and 200,000 customers. One of them has bought five things, and wants a
# list now. Must we score all 40,000 products for her? And should we go by what is bought together,
# by what is bought next, or by what sells this week?
#
# This chapter gives one answer to both questions. We prepare several small *tables*, in which each
# product has a row that names the few others that go with it. Her list then needs only the five
# rows of each table that belong to her purchases, however large the shop is. To learn how far to
# trust each table, we hide some of the training data and see which tables find it. Learning to
# combine scores into an order is called *learning to rank*, and this is how the library's default
# method finds items.

# %%
import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction.text import TfidfVectorizer

import rankcf
from rankcf import Comparison
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, show, show_text, table
from rankcf_book.examples import corner, matrix_table, show_top, someone, titled

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
user = 1  # whose list is shown
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
ease = chapter("ease").ease
holdout = chapter("protocols").holdout
mean_precision = chapter("protocols").mean_precision

stars, titles = corner(ratings, n_users=400, n_items=150)
train, test = holdout(stars, seed=seed)
X = 1.0 * ~np.isnan(train)

# %% [markdown]
# ## Step 1: a table, and what it costs
#
# As in [the last chapter](graph.ipynb), $x_{ui}$ is 1 if user $u$ chose item $i$. The user has $n_u$
# items, and the item has $n_i$ users. The simplest link from item $i$ to item $j$ counts the users
# who chose both. That count is large for any two popular items, and a user who chooses everything
# adds to every count. So we divide by powers of the three numbers:
#
# $$
# S_{ij} = n_i^{-a} \sum_u \frac{x_{ui}\, x_{uj}}{n_u^{\,b}} \; n_j^{-c}.
# $$ (shared-users)
#
# With a large $c$, the table prefers rare items that closely match. With a small one, it prefers
# safe and popular items. We then *prune* the table: each row keeps its largest entries, and the
# rest become 0. An item never links to itself.


# %%
def prune(links, size=100):
    links = links * (1 - np.eye(len(links)))
    kept = np.argsort(-np.abs(links).round(12), axis=1, kind="stable")[:, :size]
    pruned = np.zeros_like(links)
    np.put_along_axis(pruned, kept, np.take_along_axis(links, kept, axis=1), axis=1)
    return pruned


def counts(X):
    """Each item's number of users, taken as 1 if it has none."""
    return np.maximum(X.sum(axis=0), 1)


def shared_users(X, a, b, c, size=100, worth=1):
    n_u, n_i = np.maximum(X.sum(axis=1, keepdims=True), 1), counts(X)
    return prune(n_i[:, None] ** -a * (X.T @ (X * worth / n_u**b)) * n_i**-c, size)


close = shared_users(X, 0.5, 0.5, 0.5)
item = X.sum(axis=0).argmax()
print("The start of the row of", titles[item])
show_top(close[item], np.arange(len(titles)), titles)

# %% [markdown]
# A user's scores are the sum of their items' rows, which is the product $x_u S$. With 100 links in
# a row, five purchases cost 500 additions, whether the shop has a thousand products or a million.
# How much do we lose by pruning?

# %%
table(
    [
        {
            "links in a row": size,
            "precision@10": mean_precision(
                X @ shared_users(X, 0.5, 0.5, 0.5, size), train, test
            ),
        }
        for size in (1, 3, 10, 30, 150)
    ]
)

# %% [markdown]
# On the bundled ratings, ten links in each row find nearly as much as all of them do. The library
# keeps a hundred.
#
# ## Step 2: tables that see further
#
# No one table is best on all data, so we make several. *Together* and *close* are
# {eq}`shared-users` with a small and a large $c$. *Two hops* is the first of them multiplied by
# itself. It links two items that share no user, but do share a neighbour, and so helps on sparse
# data.
#
# Two more tables help on dense data. One is [EASE](ease.ipynb), whose negative links take back
# evidence that would be counted twice. The other, *patterns*, links items that belong to the same
# broad tastes. It is $VV^\top$, as in [the SVD](svd.ipynb). We find the columns of $V$ roughly, by
# multiplying a few random vectors by the items' cosines four times, and making them perpendicular
# again after each time. For both tables we first scale down the rows of busy users, who would
# otherwise decide most links, since a user's pairs of items grow as the square of their number.


# %%
def two_hops(links, X, c, size=100):
    return prune(links @ links * counts(X) ** -c, size)


def with_busy_users_damped(X):
    n_u = np.maximum(X.sum(axis=1, keepdims=True), 1)
    return X * (n_u.mean() / n_u) ** 0.25


def ease_links(X, size=200):
    X = with_busy_users_damped(X)
    n = (X**2).sum(axis=0) + 1
    return prune(ease(X, 60 * np.sqrt(n) / n.mean() ** 0.1), size)


def patterns(X, size=200, seed=0):
    X = with_busy_users_damped(X)
    n = (X**2).sum(axis=0) + 1
    cosines = X.T @ X / np.sqrt(np.outer(n, n))
    rank = min(64, len(n) // 4 + 1)
    V = np.random.default_rng(seed).standard_normal((len(n), rank), np.float32)
    for _ in range(4):
        V = np.linalg.qr(cosines @ V)[0]
    return prune(V @ V.T * np.outer(n**-0.4, n**0.4), size)


def tables_of(X):
    together = shared_users(X, 0.9, 1, 0.1)
    return {
        "together": together,
        "close": shared_users(X, 0.5, 0.5, 0.5),
        "two hops": two_hops(together, X, 0.4),
        "patterns": patterns(X),
        "ease": ease_links(X),
    }


alone = {
    name: mean_precision(X @ links, train, test) for name, links in tables_of(X).items()
}
table({"table": alone.keys(), "precision@10": alone.values()})

# %% [markdown]
# The powers and the penalty in these cells have no theory behind them. They did well on validation
# data from several sets, and results change little around them. EASE and the patterns need a dense
# matrix, so the library builds them only for the most chosen items, 4,096 at most.
#
# ## Step 3: order
#
# People buy a tent and then tent pegs, and seldom the reverse. If we know the order of each user's
# events, we can count what follows what. Each time that $j$ comes $g$ events after $i$, up to ten,
# we add $1/g$ to $T_{ij}$. Here are four campers.


# %%
def following(sequences, n_items, window=10):
    T = np.zeros((n_items, n_items))
    for items in sequences:
        for place, i in enumerate(items):
            for gap, j in enumerate(items[place + 1 : place + 1 + window], 1):
                T[i, j] += 1 / gap
    return T


goods = ["tent", "tent pegs", "gas stove", "gas can", "small tent"]
campers = [[0, 1, 2], [0, 1], [2, 3, 0], [2, 3]]
matrix_table(following(campers, 5)[:4, :4], goods[:4], goods[:4], 1)

# %% [markdown]
# Unlike a count of shared users, this is not symmetric. It gives three more tables. *Next* is $T$,
# damped by the items' counts. *Near* counts both directions, and it too has a form with two hops.


# %%
def order_tables(sequences, X, size=100):
    T, n = following(sequences, X.shape[1]), counts(X)
    near = prune((T + T.T) / np.sqrt(np.outer(n, n)), size)
    return {
        "next": prune(T / np.outer(n**0.5, n**0.25), size),
        "near": near,
        "near, two hops": two_hops(near, X, 0, size),
    }


bought = np.array([np.isin(range(5), items) for items in campers]) * 1.0
print("after a tent:", goods[order_tables(campers, bought)["next"][0].argmax()])

# %% [markdown]
# Order also says which of a user's own items matter most. So we need not add up all their rows
# alike. A *view* of a history is a weight for each of its items. The view *all* gives each one 1,
# *last* keeps only the last event, and *faded* multiplies by 0.7 for each later event. Events that
# share a time, such as one basket, get one weight.


# %%
def views(times):
    later = (times[None, :] > times[:, None]).sum(axis=1)
    return {
        "all": later * 0 + 1.0,
        "faded": 0.7**later * (later < 16),
        "last": 1.0 * (later == 0),
    }


days = np.array([3, 10, 10, 12])
table({"day": days} | views(days), 2)

# %% [markdown]
# A table with a view is called a *part*. For example, "next: last" scores what usually follows the
# user's last item.
#
# ### A clock that one wrong date cannot break
#
# To know what is popular now, we let each event count half as much for every *half-life* of age.
# If age were the number of days before the latest event, then one row dated 2099 would make all the
# others ancient. We measure age in events instead: it is the share of all events that came later.


# %%
def ages(times, all_times):
    return (all_times[None, :] > times[:, None]).mean(axis=1)


def popular_now(items, times, n_items, half_life):
    return np.bincount(items, 2 ** (-ages(times, times) / half_life), n_items)


sold, day = np.repeat([0, 1, 2], [50, 30, 20]), np.arange(100)
mistyped = np.where(day == 0, 30_000, day)
matrix_table(
    [popular_now(sold, times, 3, 0.1) for times in (day, mistyped)],
    ["true dates", "with one wrong date"],
    ["an old hit", "a later one", "the latest"],
    1,
)

# %% [markdown]
# The wrong date now counts as one fresh event, and no more. (When the library reads a file, it also
# names such a row and makes it the oldest.) To choose the half-life, the library goes back to seven
# past moments, and takes the one whose top ten would have found most of what came next.
#
# The same clock serves the view *recent*,
# which fades a user's items by their age. It also serves the table *together lately*, which is
# {eq}`shared-users` with each choice of $j$ faded by its age.
#
# ## Step 4: text, and items that nobody has chosen
#
# The small tent is new. No table so far has a link to it, and so it can never be listed. But it has
# a name. *TF-IDF* turns a text into a vector with an entry for each word, which is larger if few
# other texts have that word. The table *text* holds the squared cosines of those vectors, where
# squaring lets the close matches stand out.
#
# A new item then borrows its score. It gets a weighted mean of the scores of the old items that are
# described like it. The score that we take for an old item is its share of the table *together*,
# plus a half if the user has that very item. The 0.3 below shrinks the mean if nothing matches well.


# %%
def text_tables(texts, X, size=100):
    words = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True).fit_transform(
        texts
    )
    is_new = X.sum(axis=0) == 0
    text = prune((words @ words.T).toarray() * ~is_new, size) ** 2
    lenders = text * is_new[:, None] / (text.sum(axis=1, keepdims=True) + 0.3)
    together = shared_users(X, 0.9, 1, 0.1, size)
    reach = (
        together / (together.sum(axis=1, keepdims=True) + 1e-30) + np.eye(len(text)) / 2
    )
    return {"text": text, "new": prune(reach @ lenders.T, size)}


to_small_tent = text_tables(goods, bought)["new"][:4, 4]
table({"who has": goods[:4], "link to the small tent": to_small_tent})

# %% [markdown]
# Even the gas stove links to the small tent, with which it shares no word, because stoves go with
# tents.
#
# ## Step 5: one scale, and a hundred candidates
#
# We go back to the films, with the five tables of step 2 and popularity. Their numbers are in
# different units, and a busy user's are larger than a quiet user's. So for each user and part, we
# divide by the size of the top scores. As that size we take the fourth root of the sum of the fourth
# powers of the unseen items' positive scores, which is a smooth stand-in for their maximum.
# Popularity has one size for everyone. We call the scaled score $z$.


# %%
def scaled(scores, unseen):
    sizes = np.sum(np.maximum(scores, 0) ** 4 * unseen, axis=-1, keepdims=True) ** 0.25
    return np.divide(scores, sizes, out=0 * scores, where=sizes > 0)


def scaled_scores(X):
    """Users by items by parts."""
    parts = [scaled(X @ links, X == 0) for links in tables_of(X).values()]
    return np.dstack([*parts, np.tile(scaled(X.sum(axis=0), True), (len(X), 1))])


names = [*alone, "popularity"]
print(scaled_scores(X).shape, "users, items and parts")

# %% [markdown]
# Only the items that a user's rows reach, and the most popular ones, are looked at. Of those, the
# 100 most promising become the user's *candidates*. An item is promising if many parts like it, or
# if one likes it much. Everything after this step costs the same for any catalogue.
#
# Each part then enters the score twice. A straight line tells strong evidence from stronger, and a
# fourth root, which rises steeply from 0, tells weak evidence from none. These are the item's
# *features* $f_i$, and the blended score is their weighted sum:
#
# $$
# \begin{aligned}
# f_i &= \big( 3 z_i,\; 4 \max(z_i, 0)^{1/4} \big), \\
# s_i &= w \cdot f_i.
# \end{aligned}
# $$ (blend-score)
#
# The 3 and the 4 in {eq}`blend-score` only bring the two kinds of feature to a similar spread.


# %%
def is_candidate(z, unseen, size=100):
    liked = np.maximum(z, 0)
    promise = np.where(unseen, 2 * liked.mean(axis=-1) + liked.max(axis=-1), -1)
    return unseen & (np.argsort(np.argsort(-promise)) < size)


def features(z):
    return np.concatenate([3 * z, 4 * np.maximum(z, 0) ** 0.25], axis=-1)


print(features(np.array([0, 0.01, 0.1, 0.5])).reshape(2, -1).round(2))

# %% [markdown]
# ## Step 6: a rehearsal
#
# We must not learn the weights on items that the tables were built from. A table that merely
# memorised its input would look perfect there, and would get all the weight. So we hold a
# *rehearsal*: we split the training part again, build the tables from the larger piece, and use the
# hidden piece as the right answers. A user teaches us something only if a hidden item is among
# their candidates.

# %%
inner, hidden = holdout(train, per_user=3, seed=seed + 1)
z = scaled_scores(1.0 * ~np.isnan(inner))
allowed = is_candidate(z, np.isnan(inner))
is_hidden = allowed & ~np.isnan(hidden)
teaches = is_hidden.any(axis=1)
z, allowed, is_hidden = z[teaches], allowed[teaches], is_hidden[teaches]
f = features(z)
print(f.shape, "users, items and features")

# %% [markdown]
# The weights will be right for whatever was hidden, so the rehearsal should imitate the real job.
# The library goes by what the data has:
#
# | The data has | The rehearsal hides |
# |---|---|
# | No order | A random eighth |
# | Each user's order but no common clock, as under the protocol `last` | The last event of each user in a sample |
# | Times | The latest eighth of all events. On a small log it does so at up to three cuts. If few users return after the cut, newcomers' last events are hidden too |
#
# The reason for several cuts is that users are not independent evidence about fashion. After any one
# cut, a handful of hits lead the sales to everyone. On MovieTweetings, three films have a tenth of
# the ratings in the hidden weeks. Weights that are learnt there alone describe those films, however
# many users took part, and they mislead when the next films come out.
#
# ## Step 7: the objective
#
# [ListCF](listcf.ipynb) has already given us a loss. The softmax of the scores, over a user's
# candidates, is the chance $\pi_i$ that item $i$ comes first. We want the hidden items
# $H$ to have high chances, so we minimise the cross-entropy
#
# $$
# L = -\sum_u \sum_{i \in H_u} t_{ui} \ln \pi_{ui} + \frac{\lambda}{2} \|w - w_0\|^2.
# $$ (blend-loss)
#
# Here $H_u$ holds the hidden items that are candidates, though the library's $|H_u|$ counts the others
# too. Each hidden item's target $t_{ui}$ is proportional to $1 / \sqrt{|H_u|}$, so that a busy user
# counts for more than a quiet one, but not in proportion. We scale the targets so that a user's
# total, $m_u$, is 1 on average. The last term of {eq}`blend-loss` is a pull, with
# $\lambda = 30$, toward the weights $w_0$ that we would use with no evidence. Here
# those are all 0.1. The library's are between 0 and 0.3 for the tables of steps 2 and 3.
#
# ## Step 8: Newton's method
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
def loss_and_derivatives(w, f, allowed, targets, prior, pull=30):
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
w, losses = fit_weights(f, allowed, is_hidden, prior)
print("the loss before each round:", losses.round(1))
matrix_table(w.reshape(2, -1), ["on the score", "on its root"], names, 2)

# %% [markdown]
# The parts overlap, so read these weights together. A negative one takes back what another has
# counted twice.
#
# ## Step 9: drop what earns nothing
#
# Every part costs time in every list. What would it cost in accuracy to leave one out? We need not
# fit again to know. Near its lowest point the loss is a quadratic bowl, whose shape is the Hessian.
# If we force one part's weights $w_p$ to 0 and let the others make up for it, the loss rises by
#
# $$
# \tfrac{1}{2}\, w_p^\top C_{pp}^{-1}\, w_p,
# $$ (blend-removal)
#
# where $C_{pp}$ is that part's block of $C$, the inverse of the Hessian. To see why, note that a
# move $d$ from the lowest point costs $\tfrac12 d^\top \nabla^2 d$. The cheapest move that takes $w_p$
# to 0 is $d = -C_{\cdot p} C_{pp}^{-1} w_p$, and putting that in gives {eq}`blend-removal`.


# %%
def cost_of_dropping(part, w, hessian):
    own = [part, part + len(w) // 2]
    block = np.linalg.inv(hessian)[np.ix_(own, own)]
    return w[own] @ np.linalg.solve(block, w[own]) / 2


targets = is_hidden / np.sqrt(is_hidden.sum(axis=1, keepdims=True))
targets /= targets.sum(axis=1).mean()
hessian = loss_and_derivatives(w, f, allowed, targets, prior)[2]
costs = [cost_of_dropping(part, w, hessian) / len(f) for part in range(len(names))]
table({"without": names, "rise in the loss, for each user": costs}, 4)

# %% [markdown]
# The library drops the part with the lowest cost {eq}`blend-removal`, again and again, as long as
# that cost is under 0.002 for each user. It never builds a dropped part's table from the whole data.
# So text that says nothing, or an order that means nothing, is tried once and then costs no more.
# It always keeps popularity and one table of shared users, and what new items and repeats need.
#
# ## The whole recommender
#
# Now we build the tables from the whole training part and apply the weights. The test items have
# played no part so far.

# %%
final = scaled_scores(X)
blended = np.where(is_candidate(final, X == 0), features(final) @ w, -1e9)
print(
    f"precision@10: the blend {mean_precision(blended, train, test):.3f}, the best table alone {max(alone.values()):.3f}"
)

unseen = np.flatnonzero(X[0] == 0)
show_top(blended[0, unseen], unseen, titles)

# %% [markdown]
# The blend need not beat the best table. Its purpose is to come close to the best one, or pass it,
# without our knowing in advance which that is.
#
# ## The same in the library
#
# The library's {ref}`Blend <api-blend>` stores its tables as sparse matrices, and its tests hold each
# one to the cells above. Given our examples, its learner arrives at our weights.

# %%
from rankcf.methods.blend.weights import Examples, learn_weights

examples = Examples(np.float32(z), allowed, np.float32(targets), np.ones((len(z), 1)))
start = prior.reshape(1, 2, -1)
theirs = learn_weights(examples, start, np.full(start.shape, 30.0))[0]
assert np.allclose(theirs.ravel(), w, atol=0.02)
print(theirs[0].round(1) + 0)

# %% [markdown]
# It adds a few things to what we built.
#
# - **Weights that suit the user.** Each weight shifts with how many items the user has, and with how
#   fresh their last event is.
# - **Stars.** An item counts in full from 60% of the way up the scale, or from the median positive
#   rating if that is lower. From two stars of five down, it does not count at all. The very lowest ratings are also left out of the tables. People do watch the
#   sequels of films that they hated, so this can cost hits under a protocol that counts any rated
#   film. We accept that for the sake of lists that a person would want, and `dislike=0` turns it off.
# - **Repeats.** If a list may hold what its user already has, further parts say how often, how much
#   and how lately they chose it. Such lists have weights of their own.
# - **Popularity, three times.** What is popular now, what is popular ever, and whether an item is new
#   are separate parts. The scores of new items are divided by a fixed size as well, or the best of a
#   few poor matches would look perfect.
# - **Limits on the work.** The tables take at most about 2,000 items from one user, and 1,000 items
#   that hold one word.
# - **Longer lists.** After the 100 candidates come the next most promising items, ordered likewise.
#
# [GPRank's](gprank.ipynb) `recommend` is this blend plus 0.1 times how much more than usual you are
# expected to like the item.
#
# ## On real ratings

# %%
model = rankcf.Blend(seed=seed).fit(ratings)
who = someone(ratings, user)
top = model.recommend([who], n=5)
table(titled(top, ratings), 1)

# %% [markdown]
# Every part is a sum over the user's items, so the score can be shared out among them.

# %%
why = model.explain(who, top["item"][0])
table(why.select("title", "contribution", "^reason$").head(5).fill_null(""), 1)

# %% tags=["hide-input"]
parts = model.parts()
canvas, axes = plots.figure(height=0.3 * len(parts) + 1)
places, (straight, root) = -np.arange(len(parts)), np.transpose(list(parts.values()))
axes.barh(places + 0.2, straight, 0.4, label="on the score", color=plots.DARK)
axes.barh(places - 0.2, root, 0.4, label="on its fourth root", color=plots.GREY)
axes.set_yticks(places, list(parts))
axes.set_xlabel("learnt weight")
axes.legend(frameon=False)
show(
    canvas,
    "The two weights of each part that the library kept on these ratings",
    "blend-weights",
)

# %% [markdown]
# The parts and weights in {numref}`blend-weights` belong to this data, and other data gets others.
#
# (blend-peers)=
# ## Beside other libraries
#
# These tables come from the records of `tests/benchmarks/accuracy.py`, with GPRank at its defaults.
# We chose the blend's constants on validation splits of these same sets. We also looked at the test
# figures twice before the design was final, and a poor one on online-retail led us to a fault in how
# new items were scaled. We chose nothing on epinions-anelli or amazon-toys, so those two are the best
# evidence.
#
# ### Filling gaps
#
# The peers are EASE, implicit's ALS and similaripy's RP3beta, each [tuned on validation
# data](#gprank-peers). On ml-1m-anelli only EASE ran, and on gowalla only an untuned graph filter.
# The sets with one split have a published split. This test counts a film that the user hated as a
# hit. The blend avoids such films on purpose, and [that is why](../findings/tuning.ipynb) it is behind
# on ml-100k.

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
show_text("*Precision@10. A lead has its paired 95% interval.*")
table(against_peers(found), 4)

# %% [markdown]
# ### What comes after a moment
#
# Here the latest 15% of all events are held out. Only the baselines ran beside the blend.

# %% tags=["hide-input"]
timed = {
    name: Comparison.recorded("peers-next", name)
    for name in ("online-retail", "movietweetings-100k")
}
timed["online-retail, with repeats"] = Comparison.recorded(
    "peers-repeats", "online-retail"
)
show_text("*NDCG@10. The baseline is recent popularity.*")
table(against_peers(timed), 4)

# %% [markdown]
# ### Each user's last event
#
# Papers on sequences hold out each user's last event. That lets other users' futures into training,
# so a cut in time is the better test for a shop, but it lets us compare with published figures. The
# first two sets have only an order, and their items have categories and a brand. The third has the
# same events as the first with their dates, and so with many ties. Under this protocol, the blend takes
# only each user's order from the dates, since the users' histories end at different moments.

# %% tags=["hide-input"]
sets = ("amazon-beauty", "amazon-toys", "amazon-beauty-dated")
last = {name: Comparison.recorded("peers-last", name) for name in sets}
published = [
    "0.0531 for SASRec, 0.0611 for BSARec",
    "0.0580 for SASRec, 0.0661 for TALE",
    "",
]
table(
    [
        {"NDCG@10": name}
        | {
            label: study.mean(label) if label in study.labels else None
            for label in last["amazon-toys"].labels[1:]
        }
        | {"published": text}
        for (name, study), text in zip(last.items(), published, strict=True)
    ],
    4,
)
toys = last["amazon-toys"]
ours, theirs = (
    toys.mean(label, "fit_seconds") + toys.mean(label, "predict_seconds")
    for label in ("gp-rank", "RecTools SASRec")
)
show_text(
    f"""The published figures are for the same files, and we have them at second hand: SASRec's as listed in the repository blondered/transformer_benchmark, and BSARec's from its authors' log. We ran one such transformer ourselves, RecTools' SASRec, on two cores that had a little other work. It took about {theirs / 60:.0f} minutes to fit and list, and the default took {ours:.0f} s. We gave it 20 epochs and did not tune it, so its accuracy here is not its best."""
)

# %% [markdown]
# ### New products
#
# We cut the log of online-retail at three moments. The products that are first sold in the next 15%
# of the log have only a title. We order them among themselves for each earlier customer who bought
# any. The plain alternative adds up the TF-IDF cosines with the titles of the customer's purchases.

# %% tags=["hide-input"]
new = Comparison.recorded("peers-new", "online-retail")
table(
    {"NDCG@10 after a cut at": ["50%", "70%", "85%"]}
    | {label: new.entry(label)["metrics"]["ndcg@10"] for label in new.labels}
)

# %% [markdown]
# [The performance chapter](#default-at-scale) has the blend's times.
#
# ## Where it fails

# %% tags=["hide-input"]
films, visits = timed["movietweetings-100k"], found["gowalla"]
show_text(f"""**It cannot foresee a fashion.** On MovieTweetings, people rate whatever has just come out, so there is little to add to recent popularity. That baseline's figure hangs on how fast old ratings fade, and the training data cannot settle it: it is {films.mean("recent-popularity"):.3f} with the half-life that the method picks, and {films.mean("recent-popularity, tuned"):.3f} with the one that our search picks. The blend has {films.mean("gp-rank"):.3f}. Do not count on it to beat a lucky half-life on such data.

**A published split need not be random.** On Gowalla, the blend's NDCG@20 is {visits.mean("gp-rank", "ndcg@20"):.3f} and our GF-CF has {visits.mean("graph-filter", "ndcg@20"):.3f}, while the authors of another graph filter, ChebyCF, print 0.162. That split holds out a third of the visits to places with over 1,024 of them, against a fifth for most places, and nothing in the training part says so.

**A new item is listed only if new items have done well before.** Its weight is learnt from the items that were new in the rehearsal. If there were none, new items come late in a list. `only=` then gives them a list of their own.""")

# %% [markdown]
# ## Exercises
#
# **1. By hand.** One user has three candidates with the single feature 0.9, 0.7 and 0.1, and the
# second is the hidden one. With no pull, what does {eq}`blend-derivatives` say about the best
# weight? Why is that weight not infinite?

# %% tags=["hide-cell"]
# At the minimum, the expected feature equals the hidden item's 0.7. An infinite weight
# would stake everything on the first candidate, which is wrong.
feature = np.array([0.9, 0.7, 0.1])
softmax = chapter("listcf").softmax
best = minimize(lambda a: -np.log(softmax(a * feature)[1]), 1.0).x[0]
print(f"weight {best:.1f}, expected feature {softmax(best * feature) @ feature:.2f}")

# %% [markdown]
# **2. Implement.** Add a part that is pure noise. What would it cost to drop it?

# %% tags=["hide-cell"]
noise = np.random.default_rng(seed).random(allowed.shape) * z[:, :, 0].max()
noisy, start = features(np.dstack([z, noise])), np.full(2 * len(names) + 2, 0.1)
with_noise = fit_weights(noisy, allowed, is_hidden, start)[0]
bowl = loss_and_derivatives(with_noise, noisy, allowed, targets, start)[2]
print(f"{cost_of_dropping(len(names), with_noise, bowl) / len(z):.4f} for each user")

# Two weights always fit a little of any noise. The rise is about 1 in all, so it is shared
# among more users on larger data, and falls under the library's 0.002 from about 500 on.

# %% [markdown]
# **3. Experiment.** Make the mistake that step 6 warns of: learn the weights with tables that were
# built from the hidden items too. Who gains weight, and what happens on the test items?

# %% tags=["hide-cell"]
leaky = fit_weights(features(final[teaches]), allowed, is_hidden, prior)[0]
matrix_table(leaky.reshape(2, -1), ["on the score", "on its root"], names, 1)
print(f"precision@10: {mean_precision(features(final) @ leaky, train, test):.3f}")
# The tables that remember their input gain weight.
