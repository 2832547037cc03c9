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

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("thesis")

# %% tags=["hide-input"]
import numpy as np
import polars as pl

import rankcf
from rankcf.evaluation.metrics import ScoredLists
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show, table
from rankcf_book.findings import printed, standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "popularity,pointcf,eigenrank,vsrank,listcf"
# Changes to the published ones, such as "neighbors=200"
settings = ""
splits = 5
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% [markdown]
# The thesis's section 4.3.2 defines "MAP@$k$" by an example in which it is the share of the true
# top $k$ that is also in the predicted top $k$. We add that to the usual metrics as `overlap`.
# Equal ratings share the places of the true top $k$ evenly.


# %% tags=["hide-input"]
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

# %% tags=["record", "hide-input"]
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

# %% [markdown]
# Here is the thesis's Table 8, with its printed figures in brackets. It has figures for
# MovieLens-1M, EachMovie and Netflix. For any other data, those for MovieLens-1M stand in.

# %% tags=["hide-input"]
table_8 = printed()["koskela"]["table_8"]
theirs = dataset if dataset in table_8 else "ml-1m"


def beside_printed(label, k):
    figure = table_8[theirs].get(label, {}).get(str(k))
    return f"{comparison.mean(label, f'ndcg@{k}'):.3f}" + (
        f" ({figure:.3f})" if figure else ""
    )


table(
    [
        {f"method (printed for {theirs})": label}
        | {f"NDCG@{k}": beside_printed(label, k) for k in (1, 3, 5, 10)}
        for label in comparison.labels
    ]
)

# %% tags=["hide-input"]
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
opening.answer(
    standings(comparison, "pointcf") + "\n\n" + standings(comparison, "item-mean"),
    parameters,
)
