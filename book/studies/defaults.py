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
# # Which method orders items best, untuned?
#
# Every method that predicts preference runs with our default settings. [The
# verdict](../findings/verdict.ipynb) reads its records.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("defaults")

# %% tags=["hide-input"]


import rankcf
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf.report.sentences import verdict

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "pointcf,eigenrank,vsrank,listcf,ibcf,cofirank,listrank-mf,bayes-net,cluster,biased-mf,gp-rank"
# Such as "neighbors=50"
settings = ""
protocol = "holdout"  # or "time"
test = ""  # a file of test ratings, in place of our own splits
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
comparison = rankcf.compare(
    ratings,
    parse_names(methods),
    protocol=protocol,
    test=read_dataset(test, reading) if test else None,
    settings=parse_settings(settings),
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)
results(comparison)

# %% tags=["hide-input"]
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% tags=["hide-input"]
show(plots.accuracy_against_time(comparison), "Each method's NDCG against its time")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
opening.answer(verdict(comparison), parameters)
