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
# # For finding items, do ranking losses beat squared error?
#
# This is the thesis's question for the other job. One model, a dot product of two short vectors, is
# trained from one random start by one optimiser. Only the loss changes, and every loss gets the
# same number of trials. [The verdict](../findings/verdict.ipynb) reads the records.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("losses")

# %% tags=["hide-input"]
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit

import rankcf
from rankcf import Comparison, Entry, Protocol
from rankcf.data.splits import densest_part
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.methods.factorization.factors import Adam, FactorModel, random_factors
from rankcf.methods.factorization.smoothed_dcg import objective_and_gradients
from rankcf.methods.settings import Span
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf_book.findings import standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = ""  # others to tune and set beside the losses
factors = 32
passes = 60
trials = 3  # the book's records have 25
splits = 1  # how many of the five folds to run
max_users = 300  # every user is scored on every item, so larger data is cut down
max_items = 300
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
winners_of = ""  # a record of this study: skip the search, and use its settings
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% [markdown]
# ## One model
#
# `chosen` marks who rated what. A loss supplies its slope by each score, and the chain rule does the rest.


# %% tags=["hide-input"]
@dataclass(kw_only=True, eq=False)
class DotProduct(FactorModel):
    penalty: float = 10.0
    step: float = 0.1

    def _fit(self, train):
        self._chosen = np.float32(
            train.matrix(values=np.ones(len(train.by_user.values))).toarray()[:, :-1]
        )
        self._draws = np.random.default_rng(seed)
        P, Q = (
            np.float32(0.1 * random_factors(keys, factors, seed))
            for keys in (train.user_keys, train.item_keys[:-1])
        )
        move_P, move_Q = Adam(self.step).move, Adam(self.step).move
        for turn in range(passes):
            by_P, by_Q = self.gradients(P, Q)
            P -= (1 - turn / passes) * move_P(by_P + self.penalty * P)
            Q -= (1 - turn / passes) * move_Q(by_Q + self.penalty * Q)
        self._keep(P, np.pad(Q, ((0, 1), (0, 0))))  # the last row is for unknown items

    def gradients(self, P, Q):
        slopes = self.slopes(P @ Q.T, self._chosen)
        return slopes @ Q, slopes.T @ P


# %% [markdown]
# ## Four losses
#
# Squared error wants 1 for a chosen item and 0 for any other, and may trust the chosen ones more,
# as in [implicit ALS](../methods/als.ipynb). The pairwise loss is [BPR's](../methods/bpr.ipynb),
# with four random rivals for each chosen item in each pass. The listwise loss is [ListCF's top-1
# cross-entropy](../methods/listcf.ipynb). Smoothed DCG is [DO-NMF's
# objective](../methods/donmf.ipynb) with a flat gain. The losses differ in size, so each has its
# own range of penalties.

# %% tags=["hide-input"]
STEPS = {"step": Span(0.01, 0.5)}


class Squared(DotProduct):
    SEARCH: ClassVar = STEPS | {"penalty": Span(1, 100), "confidence": Span(0.1, 30)}
    confidence: float = 1.0

    def slopes(self, scores, chosen):
        return (1 + self.confidence * chosen) * (scores - chosen)


class Pairwise(DotProduct):
    SEARCH: ClassVar = STEPS | {"penalty": Span(0.3, 30)}

    def slopes(self, scores, chosen):
        rated, width = self.train_.by_user, scores.shape[1]
        row = rated.row_of_entry() * width
        own, rivals = (
            row + rated.columns,
            row + self._draws.integers(width, size=(4, len(row))),
        )
        pull = expit(scores.take(rivals) - scores.take(own)) * (1 - chosen.take(rivals))
        slopes = np.bincount(rivals.ravel(), pull.ravel(), scores.size).astype(
            np.float32
        )
        slopes[own] -= pull.sum(axis=0)
        return slopes.reshape(scores.shape)


class Listwise(DotProduct):
    SEARCH: ClassVar = STEPS | {"penalty": Span(0.5, 50)}

    def slopes(self, scores, chosen):
        strengths = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (
            strengths * (chosen.sum(axis=1) / strengths.sum(axis=1))[:, None] - chosen
        )


class SmoothedDCG(DotProduct):
    name: ClassVar = "smoothed-dcg"
    SEARCH: ClassVar = STEPS | {"penalty": Span(0.003, 0.3)}
    penalty: float = 0.05

    def gradients(self, P, Q):
        rated = self.train_.by_user
        gains = rated._replace(values=np.ones(len(rated.values)))
        _, by_P, by_Q = objective_and_gradients(gains, P, Q, 1.0)
        return -by_P, -by_Q


# %% [markdown]
# ## Tuning, and then the test
#
# A fifth of the ratings is for validation alone. The search is scored on that fifth, and the folds
# are cut from the rest. DO-NMF's search includes NMF's, and so has more settings to cover in the same
# number of trials. If both run, DO-NMF therefore gets a second search, which starts from the tuned NMF.

# %% tags=["record", "hide-input"]
part, protocol = densest_part(ratings, max_users, max_items), Protocol("top-n")
models = [
    Squared(),
    Pairwise(),
    Listwise(),
    SmoothedDCG(),
    *map(rankcf.make_method, parse_names(methods)),
]
if winners_of:
    searches = Comparison.load(winners_of).result["searches"]
else:
    searches = {
        model.name: rankcf.tune(model, part, protocol, trials, seed)._asdict()
        for model in models
    }
entries = [Entry(model, searches[model.name]["settings"]) for model in models]
if {"nmf", "do-nmf"} <= set(searches):
    label, start = "do-nmf from the tuned nmf", searches["nmf"]["settings"]
    if not winners_of:
        model, fixed = rankcf.DONMF(**start), tuple(rankcf.NMF.SEARCH)
        found = rankcf.tune(model, part, protocol, trials, seed, fixed=fixed)
        searches[label] = found._asdict()
    entries.append(Entry("do-nmf", start | searches[label]["settings"], label=label))
comparison = rankcf.compare(
    protocol.validation_split(part, seed)[0],
    entries,
    protocol=protocol,
    splits=splits,
    seed=seed,
    client=scheduler,
)
comparison.result["searches"] = searches
save_results(comparison, part, save_as)

# %% [markdown]
# Rounding can steer a search, so these figures may differ a little between processors.

# %% tags=["nbval-ignore-output", "hide-input"]
results(comparison)

# %% tags=["hide-input"]
show(plots.leads(comparison), "Each loss's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["nbval-ignore-output", "hide-input"]
opening.answer(standings(comparison, "squared"), parameters)
