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
# # Do the thesis's winners win?
#
# Koskela (2017) reports that VSRank and ListCF order held-out items better than PointCF and
# EigenRank. This study runs the four with their `published` settings, beside three orders that
# ignore the user. [The thesis's tables, rebuilt](../findings/thesis.ipynb) reads its records.

# %%
import numpy as np
import polars as pl

import rankcf
from rankcf.evaluation.metrics import ScoredLists
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import (
    read_dataset,
    results,
    save_results,
    show,
    show_text,
    table,
)
from rankcf.report.sentences import standings

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
methods = "popularity,pointcf,eigenrank,vsrank,listcf"
settings = ""  # changes to the published ones, such as "neighbors=200"
splits = 5
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% [markdown]
# The thesis's section 4.3.2 defines "MAP@$k$" by an example in which it is the share of the true
# top $k$ that is also in the predicted top $k$. We add that to the usual metrics as `overlap`.
# Equal ratings share the places of the true top $k$ evenly.


# %%
class WithOverlap(rankcf.Protocol):
    def score(self, ranked, test, scale=None):
        outcome, lists = super().score(ranked, test, scale), ScoredLists(ranked, test)
        first, last = (
            test.to_frame()
            .select(pl.col("rating").rank(how, descending=True).over("user"))["rating"]
            .to_numpy()
            .astype(float)
            for how in ("min", "max")
        )
        for k in self.lengths:
            in_top = np.clip((k + 1 - first) / (last + 1 - first), 0, 1)
            found = lists.total(lists.expected(in_top), k)
            shares = found / np.minimum(test.by_user.lengths, k)
            outcome.metrics[f"overlap@{k}"] = float(shares.mean())
        return outcome


# The thesis's example: the true order is 1 to 7, and the predicted one starts 4, 2, 6, 1, 7.
truth = pl.DataFrame({"user": 0, "item": range(1, 8), "rating": range(7, 0, -1)})
listed = pl.DataFrame({"user": 0, "item": [4, 2, 6, 1, 7, 3, 5], "rank": range(1, 8)})
example = WithOverlap().score(listed, rankcf.read_ratings(truth, scale=(1, 7))).metrics
assert np.allclose([example["overlap@5"], example["overlap@3"]], [3 / 5, 1 / 3])

# %% tags=["record"]
comparison = rankcf.compare(
    ratings,
    parse_names(methods),
    protocol=WithOverlap(),
    published=True,
    settings=parse_settings(settings),
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)
results(comparison)

# %%
table(
    [
        {"method": label}
        | {f"NDCG@{k}": comparison.mean(label, f"ndcg@{k}") for k in (1, 3, 5, 10)}
        for label in comparison.labels
    ]
)

# %%
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %%
show_text(
    standings(comparison, "pointcf") + "\n\n" + standings(comparison, "item-mean")
)
