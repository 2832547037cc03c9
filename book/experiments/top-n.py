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
# # Experiment: finding items in the catalogue
#
# This notebook follows the protocol of Ifada et al. It splits all ratings into five folds and asks
# each method for a list from the whole catalogue. Training items are left out, and any held-out
# item is a hit. A method with a shortlist runs both with it and without. Run it with `rankcf run
# top-n -p dataset ml-100k -p folds 5`.

# %%


import rankcf
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show, show_text
from rankcf.report.sentences import verdict

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "ubcf,ibcf,svd,nmf,gp-rank"  # add do-nmf and ease if you have a minute
# Such as "factors=16,32,ubcf.neighbors=50"
settings = ""
published = False  # use the papers' settings
folds = 1  # how many of the five to run
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %%
comparison = rankcf.compare(
    ratings,
    parse_names(methods),
    protocol="top-n",
    published=published,
    settings=parse_settings(settings),
    splits=folds,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as, report=True)
results(comparison)

# %%
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %%
if comparison.sweeps:
    show(plots.sweep(comparison), "The lead over the baseline along the swept setting")

# %%
show_text(verdict(comparison))
