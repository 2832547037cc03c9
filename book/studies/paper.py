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
# # Does DO-NMF lead, as published?
#
# Ifada, Alim and Sophan (2019) report that DO-NMF finds held-out items better than four other
# methods. This study follows the protocol that they state: five folds over the ratings, the whole
# catalogue ranked, and any held-out item a hit. [The audit](../findings/audit.ipynb) reads its
# record.

# %%


import rankcf
from rankcf.data.splits import densest_part
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import (
    read_dataset,
    results,
    save_results,
    show,
    show_text,
)
from rankcf.report.sentences import standings

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
methods = "ubcf,ibcf,svd,nmf,do-nmf"
settings = ""  # changes to the published ones, such as "do-nmf.step=0.01"
splits = 1  # how many of the five folds to run
max_users = 1000  # a full-rank SVD is dense, so larger data is cut down to this size
max_items = 2000
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record"]
part = densest_part(ratings, max_users, max_items)
comparison = rankcf.compare(
    part,
    parse_names(methods),
    protocol="top-n",
    published=True,
    settings=parse_settings(settings),
    repeats=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, part, save_as)
print(part)

# %% [markdown]
# The paper's steps are so large that rounding changes where they end, so DO-NMF's row differs
# between processors.

# %% tags=["nbval-ignore-output"]
results(comparison)

# %%
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["nbval-ignore-output"]
show_text(standings(comparison, "do-nmf"))
