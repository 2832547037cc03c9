# ---
# jupyter:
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

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
methods = ""  # such as "pointcf,listcf" or "all"; empty means the thesis's four and the default
# Settings are written as in "neighbors=50,vsrank.vote=sign".
settings = ""
published = False  # use the papers' settings
protocol = "holdout"  # or "time" or "given-n"
splits = 1
seed = 0
save_as = ""  # where to write the .html report and the .json record, without the ending

# %%
import rankcf
from rankcf.experiments.parameters import parse_names, parse_settings
from rankcf.report import export, plots
from rankcf.report.notebook import results, show

ratings = rankcf.read_ratings(dataset)
print(ratings)
show(
    plots.data_profile(ratings),
    "The rating values, and the ratings of each user and item",
)

# %% tags=["nbval-ignore-output"]
comparison = rankcf.compare(
    ratings,
    parse_names(methods),
    protocol=protocol,
    published=published,
    settings=parse_settings(settings),
    repeats=splits,
    seed=seed,
)
results(comparison)
for note in comparison.result["notes"]:
    print(note)

# %%
show(plots.leads(comparison), "Each method's lead over item mean, with its interval")

# %%
show(plots.accuracy_against_time(comparison), "Each method's NDCG against its time")

# %%
if comparison.sweeps:
    show(plots.sweep(comparison), "The lead over item mean along the swept setting")

# %%
for ending in (".json", ".html") if save_as else ():
    export.export(comparison, ratings, save_as + ending)
