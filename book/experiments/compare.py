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
# # Experiment: ranking held-out items
#
# This notebook holds out some ratings of each user, asks each method to put them in order, and
# compares the results. Run it on any data with `rankcf run compare -p dataset my-ratings.csv`;
# [Rerunning the experiments](../manual/rerunning.md) has the details.

# %%


import rankcf
from rankcf import Protocol
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show, show_text
from rankcf.report.sentences import verdict

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
# Such as "pointcf,listcf", "my.py:Mine" or "all"; empty means the usual ones
methods = ""
# Such as "neighbors=10,50,vsrank.vote=sign"
settings = ""
published = False  # use the papers' settings
# "holdout", "time", "given-n" or "top-n"; empty means what suits the data
protocol = ""
given = 10  # for "given-n": the ratings of each user to train on
splits = 1
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %%
show(
    plots.data_profile(ratings),
    "The rating values, and the ratings of each user and item",
)

# %%
comparison = rankcf.compare(
    ratings,
    parse_names(methods),
    protocol=Protocol.of(protocol, ratings, given=given),
    published=published,
    settings=parse_settings(settings),
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as, report=True)
results(comparison)

# %%
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %%
show(plots.accuracy_against_time(comparison), "Each method's NDCG against its time")

# %%
if comparison.sweeps:
    show(plots.sweep(comparison), "The lead over the baseline along the swept setting")

# %%
show_text(verdict(comparison))
