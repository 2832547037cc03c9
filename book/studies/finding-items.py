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
# # Which method finds the held-out items?
#
# Every method, with our default settings, lists items from the whole catalogue. A method that uses
# a shortlist runs with it and without. [The shortlist
# chapter](../methods/shortlist.ipynb) reads its record.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("finding-items")

# %% tags=["hide-input"]


import rankcf
from rankcf import Entry
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf.report.sentences import verdict

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "pointcf,ibcf,svd,nmf,gp-rank"  # or "all"
# Such as "factors=32"
settings = ""
ridge_start = False  # add DO-NMF from an NMF with a ridge penalty
splits = 1  # how many of the five folds to run
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record", "hide-input"]
ridge = Entry("do-nmf", {"factors": 32, "ridge": 40.0}, label="do-nmf, ridge start")
entries = [*parse_names(methods), *[ridge] * ridge_start]
comparison = rankcf.compare(
    ratings,
    entries,
    protocol="top-n",
    settings=parse_settings(settings),
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)
results(comparison)

# %% tags=["hide-input"]
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
opening.answer(verdict(comparison), parameters)
