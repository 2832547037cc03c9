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
# order all the rest. Its records are filed as `given-10`, `given-20` and `given-50`, and [the
# CoFiRank chapter](../methods/cofirank.ipynb) reads them.

# %%


import rankcf
from rankcf import Entry, Protocol
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show, show_text
from rankcf.report.sentences import standings

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
given = 10
losses = ["ndcg", "ordinal"]  # CoFiRank's, or "none"
methods = "gp-rank"  # others, with their defaults
splits = 1
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record"]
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

# %% tags=["nbval-ignore-output"]
results(comparison)

# %%
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %%
show_text(standings(comparison, "item-mean"))
