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
# # How well do ranking losses learn from a few ratings?
#
# CoFiRank and ListRank-MF were published under "given $N$": train on $N$ ratings of each user, and
# order all the rest. The studies `given-20` and `given-50` run this notebook with a larger $N$. [The
# CoFiRank chapter](../methods/cofirank.ipynb) reads the records of all three.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("given-n")

# %% tags=["hide-input"]


import rankcf
from rankcf import Entry, Protocol
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf_book.findings import standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
given = 10
losses = ["ndcg", "ordinal"]  # CoFiRank's, or "none"
methods = "gp-rank"  # others, with their defaults
splits = 1
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record", "hide-input"]
penalties = {"ndcg": 1.0, "ordinal": 0.3}  # chosen on validation data
entries = [
    Entry(
        "cofirank",
        {"loss": loss, "penalty": penalties.get(loss, 1.0)},
        True,
        f"cofirank, {loss} loss",
    )
    for loss in losses
    if loss != "none"
]
entries += [Entry("listrank-mf", published=True), *parse_names(methods)]
comparison = rankcf.compare(
    ratings,
    entries,
    protocol=Protocol("given-n", given=given),
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)

# %% [markdown]
# CoFiRank's losses have corners, at which rounding can choose the next step. Its rows can differ
# slightly between processors.

# %% tags=["nbval-ignore-output", "hide-input"]
results(comparison)

# %% tags=["hide-input"]
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
opening.answer(standings(comparison, "item-mean"), parameters)
