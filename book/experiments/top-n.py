# ---
# jupyter:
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
# item is a hit. A method with a shortlist runs both with it and without. Run it with
# `rankcf run top-n -p dataset ml-100k -p folds 5`.

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
methods = "ubcf,ibcf,svd,nmf,gp-rank"  # add do-nmf and ease if the catalogue is small or you have a minute
# Settings are written as in "factors=32,ubcf.neighbors=50".
settings = ""
published = False  # use the papers' settings
folds = 1  # how many of the five to run
seed = 0
save_as = ""  # where to write the .html report and the .json record, without the ending

# %%
import rankcf
from rankcf.experiments.parameters import parse_names, parse_settings
from rankcf.report import export, plots
from rankcf.report.notebook import results, show

ratings = rankcf.read_ratings(dataset)
print(ratings)

# %%
comparison = rankcf.compare(
    ratings,
    parse_names(methods),
    protocol="top-n",
    published=published,
    settings=parse_settings(settings),
    repeats=folds,
    seed=seed,
)
results(comparison)
for note in comparison.result["notes"]:
    print(note)

# %%
show(plots.leads(comparison), "Each method's lead over popularity, with its interval")

# %%
if comparison.sweeps:
    show(plots.sweep(comparison), "The lead over popularity along the swept setting")

# %%
for ending in (".json", ".html") if save_as else ():
    export.export(comparison, ratings, save_as + ending)
