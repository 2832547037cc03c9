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
# # Does a public program explain the thesis's figures?
#
# Our `published` settings do not give the figures that Koskela (2017) prints. There is [a public
# Java program](#published-settings) with the same four methods, which may be related to the
# thesis's own tool. This study imitates what that program does differently, one behaviour at a
# time and then all together, and measures how far each result lies from the thesis's Tables 8 and 9.
# [The thesis's tables, rebuilt](../findings/thesis.ipynb) reads its records.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("program")

# %% tags=["hide-input"]
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

import rankcf
from rankcf.evaluation.metrics import evaluate_users
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.experiments.parameters import Parameters
from rankcf.methods.neighbors.similarity.formula import Formula, Similarities
from rankcf.methods.neighbors.similarity.measures import Measure
from rankcf.methods.neighbors.similarity.search import NeighborSearch
from rankcf.report.notebook import read_dataset, save_results, show_text, table
from rankcf.report.tables import markdown_text
from rankcf_book.findings import interval, listed, printed

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
# What to run beside each method as published and as in the program: "all", "none",
# or labels with semicolons between them
variants = "none"
splits = 1
max_users = 300  # how many users are tested; all take part in training
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% [markdown]
# ## What the program does differently
#
# We read the program and did not run it. The cells below are our own, and they imitate these
# behaviours. Some look like slips, so they are here and not in the library. We found no such
# difference for EigenRank.
#
# | Method | Label | The behaviour |
# |---|---|---|
# | PointCF | one rating twice | Pearson's product should multiply one user's centred rating by the other's. The program takes the first user's rating for both, and subtracts each user's mean from it. The correlation then ignores how the second user rated the shared items |
# | PointCF | flat is 1 | Where Pearson's denominator is zero, the similarity is 1 and not 0 |
# | PointCF | unrated is 3 | An item that no neighbour rated scores 3, and not the user's mean |
# | PointCF | clipped | Scores are cut off at 1 and 5 |
# | PointCF | ties in order | Equal scores keep the order of the file |
# | PointCF, ListCF | stops early | The search for two users' shared items misses the last item of each |
# | VSRank | no confidence | A term's specialty has no confidence factor, and is 0 if nobody holds the opposite |
# | VSRank | differences | Neighbours vote with their rating differences, and not only the signs |
#
# We lack the thesis's files, so we take users and items to stand in the order of their ids. On a
# scale other than 1 to 5, we use its middle and its ends. Equally similar users are chosen as in
# the library, by a fixed random order.


# %% tags=["hide-input"]
def without_last(rows):
    """Each user's ratings but for that of their last item."""
    return rows.keep(rows.places() < np.repeat(rows.lengths - 1, rows.lengths))


class ProgramPearson(Measure):
    """Pearson from sums over the shared items, each of which is a matrix product."""

    def __init__(self, train, twice, flat, early):
        super().__init__(Formula(train))
        self.twice, self.flat = twice, flat
        self.rows = without_last(train.by_user) if early else train.by_user
        self.powers = [train.matrix(self.rows, self.rows.values**k) for k in range(3)]

    def block_size(self, n_asking):
        return 32

    def compare(self, users):
        own = [matrix[users.users].T.toarray(order="C") for matrix in self.powers]

        def total(j, k):  # of x^j y^k, where x is our user's rating and y the other's
            return (self.powers[k] @ own[j]).T

        n, x, xx = total(0, 0), total(1, 0), total(2, 0)
        y, yy = total(0, 1), total(0, 2)
        if self.twice:
            is_first = users.users[:, None] < self.order
            x = y = np.where(is_first, x, y)
            xx = yy = xy = np.where(is_first, xx, yy)
        else:
            xy = total(1, 1)
        a, b = self.train.user_means[users.users, None], self.train.user_means
        product = xy - b * x - a * y + n * a * b
        ours, theirs = xx - 2 * a * x + n * a * a, yy - 2 * b * y + n * b * b
        is_flat = np.minimum(ours, theirs) < 1e-9
        found = product / np.sqrt(np.where(is_flat, 1, ours * theirs))
        found = np.where(is_flat, (n > 0) * self.flat, found.round(10))
        yield Similarities(
            np.arange(len(n) + 1) * len(b),
            np.tile(self.order, len(n)),
            n.astype(np.int32).ravel(),
            found.ravel(),
        )


class ProgramPointCF(rankcf.PointCF):
    twice: bool = False
    flat: bool = False
    early: bool = False
    middle: bool = False
    clipped: bool = False
    in_order: bool = False

    @cached_property
    def _search(self):
        search, slips = super()._search, (self.twice, self.flat, self.early)
        if any(slips):
            search.measure = ProgramPearson(self.train_, *slips)
        return search

    def _score(self, users, candidates, n=2**31):
        scores, (low, high) = super()._score(users, candidates, n), self.ratings_.scale
        if self.middle:
            n_votes = np.diff(self._votes(users, candidates).vote_starts)
            scores = np.where(n_votes > 0, scores, (low + high) / 2)
        if self.clipped:
            scores = np.clip(scores, low, high)
        if self.in_order:
            scores = scores.round(6) - 1e-7 * candidates.columns / self.train_.n_items
        return scores


class EarlySearch(NeighborSearch):
    def find(self, users, client=None):
        return super().find(users._replace(ratings=without_last(users.ratings)), client)


class ProgramListCF(rankcf.ListCF):
    @cached_property
    def _search(self):
        train = replace(self.train_, by_user=without_last(self.train_.by_user))
        how = self.overlap, self.overlap_scale, self.neighbors
        return EarlySearch(train, self.similarity, self.top_k, *how)


class ProgramVSRank(rankcf.VSRank):
    @cached_property
    def _search(self):
        """With a confidence of 1, specialty is log2(opinions / holders) and no more."""
        search = super()._search
        tables = search.measure.tables
        sure = np.ones_like(tables.confidences)
        search.measure.tables = tables._replace(confidences=sure)
        return search


# %% [markdown]
# The next cell checks the three changed similarities against plain formulas, on a small made-up
# table of ratings.

# %% tags=["hide-input"]
generator = np.random.default_rng(0)
R = np.where(generator.random((12, 9)) < 0.8, generator.integers(1, 6, (12, 9)), np.nan)
raters, rated = np.nonzero(~np.isnan(R))
small = rankcf.read_ratings(
    pl.DataFrame({"user": raters, "item": rated, "rating": R[raters, rated]})
)
means, early = np.nanmean(R, axis=1), R.copy()
early[range(12), [rated[raters == u].max() for u in range(12)]] = np.nan
gaps = np.nan_to_num(R[:, :, None] - R[:, None, :]).clip(0)
holders = (gaps > 0).sum(axis=0)
terms = np.log2(1 + gaps) * np.log2((holders + holders.T).clip(1) / holders.clip(1))
terms = (terms - terms.transpose(0, 2, 1)).reshape(12, -1)


def cosine(x, y):
    return x @ y / np.sqrt((x @ x) * (y @ y))


def plain_pearson(u, v):
    first = early[min(u, v), ~np.isnan(early[u] + early[v])]
    return cosine(first - means[u], first - means[v])


def plain_listcf(u, v):
    shared = np.exp(early[[u, v]][:, ~np.isnan(early[u] + early[v])])
    p, q = shared / shared.sum(axis=1, keepdims=True)
    return (1 - (p - q) @ np.log2(p / q) / 2) * len(p) / 6


for model, plain in [
    (ProgramPointCF.published(twice=True, early=True), plain_pearson),
    (ProgramListCF.published(), plain_listcf),
    (ProgramVSRank.published(), lambda u, v: cosine(terms[u], terms[v])),
]:
    others, weights = model.fit(small, lazy=True).neighbors_of(5).to_numpy().T
    assert len(others) and np.allclose(
        weights, [plain(5, int(v)) for v in others], atol=1e-5
    ), "Each changed similarity equals its plain formula."

# %% [markdown]
# ## The variants
#
# A label that says "program" has all of that method's behaviours, and the program's 100 neighbours
# unless it gives another number. The rest of the label is a change that the program does **not**
# make. With "cap 6", a similarity that rests on $c$ shared items is multiplied by $\min(c/6, 1)$.
# The program holds that weight for ListCF, switched off, and uses $c/6$ with no cap. It has no
# weight at all for PointCF or EigenRank.
#
# We compare seven figures for each method: NDCG at 1, 3, 5 and 10 with Table 8, and precision at
# 1, 3 and 5 with Table 9. On five or six stars, a hit is a rating of 4 or more. A variant's
# *distance* is the mean absolute difference from those seven.

# %% tags=["record", "hide-input"]
FIGURES = [f"ndcg@{k}" for k in (1, 3, 5, 10)] + [f"precision@{k}" for k in (1, 3, 5)]


class WithMargin(rankcf.Protocol):
    """Adds half the width of a figure's 95% interval over users, as a mean of the seven."""

    def score(self, ranked, test, scale=None):
        outcome = super().score(ranked, test, scale)
        users = evaluate_users(ranked, test, scale=scale).select(FIGURES).to_numpy()
        errors = users.std(axis=0, ddof=1) / np.sqrt(len(users))
        outcome.metrics["margin"] = float(1.96 * errors.mean())
        return outcome


slips = {
    "one rating twice": "twice",
    "flat is 1": "flat",
    "unrated is 3": "middle",
    "clipped": "clipped",
    "ties in order": "in_order",
    "stops early": "early",
}
program = {
    "pointcf": (ProgramPointCF, dict.fromkeys(slips.values(), True)),
    "eigenrank": ("eigenrank", {}),
    "vsrank": (ProgramVSRank, {"vote": "difference"}),
    "listcf": (ProgramListCF, {}),
}
caps = {f"cap {c}": {"overlap": "capped", "overlap_scale": float(c)} for c in (6, 10)}
sizes = {f"{k} neighbours": {"neighbors": k} for k in (50, 200)}
changes = {
    "pointcf": caps | {"cap 6, both ratings": caps["cap 6"] | {"twice": False}},
    "eigenrank": {"cap 6": caps["cap 6"]},
    "vsrank": {},
    "listcf": caps
    | {f"{cap}, 200 neighbours": caps[cap] | {"neighbors": 200} for cap in caps}
    | {"no weight": {"overlap": "none"}},
}
singly = {
    "pointcf": {
        f"only {name}": (ProgramPointCF, {setting: True})
        for name, setting in slips.items()
    },
    "vsrank": {
        "only no confidence": (ProgramVSRank, {}),
        "only differences": ("vsrank", {"vote": "difference"}),
    },
}
known = {}
for method, (kind, settings) in program.items():
    own = {"published": (method, {})} | singly.get(method, {})
    own["program"] = kind, settings
    for name, change in (sizes | changes[method]).items():
        own[f"program, {name}"] = kind, settings | change
    if method == "pointcf":  # two accounts that need none of the program's behaviours
        own["published, cap 6"] = method, caps["cap 6"]
        own["published, 500 neighbours"] = method, {"neighbors": 500}
    known |= {f"{method}: {name}": one for name, one in own.items()}

asked = {label.strip() for label in variants.split(";")} - {"none", ""}
if unknown := asked - {"all", *known}:
    raise rankcf.RankCFError(
        f"There is no variant {min(unknown)!r}. Choose from: {'; '.join(known)}."
    )
comparison = rankcf.compare(
    ratings,
    [
        rankcf.Entry(kind, settings, published=True, label=label)
        for label, (kind, settings) in known.items()
        if asked & {"all", label} or label.endswith((": published", ": program"))
    ],
    protocol=WithMargin(max_users=max_users),
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)

# %% tags=["hide-input"]
theirs = printed()["koskela"]
source = dataset if dataset in theirs["table_8"] else "ml-1m"
ran = {
    method: [label for label in comparison.labels if label.startswith(f"{method}:")]
    for method in THESIS_METHODS
}


def targets(method):
    return [
        value
        for name in ("table_8", "table_9")
        for value in theirs[name][source][method].values()
    ]


def distance(label):
    found = [comparison.mean(label, figure) for figure in FIGURES]
    return np.abs(np.subtract(found, targets(label.split(":")[0]))).mean()


# EigenRank's program is its published form, so it is not counted twice.
n_known, n_ran = len(known) - 1, sum(map(len, ran.values())) - 1
show_text(f"""The study defines {n_known} different variants, and this run tried {n_ran} of them. With `-p variants all` it tries every one. An earlier trial tried some forty against the same printed figures, and guided the choice of these. **So a close variant is a candidate, and no proof.**

The tables compare with the figures printed for {source}{"" if dataset == "ml-1m" else ", which were not measured on these very ratings, so a distance says little here"}. After each distance stands the mean half-width of the seven figures' 95% intervals over users. The last column is a paired difference, with its 95% interval.""")
for method, labels in ran.items():
    names = [figure.replace("precision", "P").upper() for figure in FIGURES]
    table(
        [{method: "printed"} | dict(zip(names, targets(method), strict=True))]
        + [
            {method: label.split(": ")[1]}
            | {
                name: comparison.mean(label, figure)
                for name, figure in zip(names, FIGURES, strict=True)
            }
            | {
                "distance": f"{distance(label):.3f} ±{comparison.mean(label, 'margin'):.3f}",
                "NDCG@10 less published": interval(
                    comparison.difference(label, labels[0])
                ),
            }
            for label in labels
        ]
    )
for note in comparison.result["notes"]:
    show_text(markdown_text(note))

# %% [markdown]
# ## The answer


# %% tags=["hide-input"]
def distances(kind):
    return listed([f"{distance(f'{one}: {kind}'):.3f} for {one}" for one in ran])


answer = f"With all the program's behaviours, the distance from the figures printed for {source} is {distances('program')}. With our published settings it is {distances('published')}."
if asked:
    closest = [min(labels, key=distance) for labels in ran.values()]
    named = listed([f'"{label}" ({distance(label):.3f})' for label in closest])
    answer += f" The closest of {n_ran} variants are {named}. They were picked for being close, so they prove nothing."
if dataset != "ml-1m":
    answer += " These are not the thesis's ratings, so the distances neither confirm nor refute anything."
opening.answer(answer, parameters)
