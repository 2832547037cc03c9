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
# # Does ListCF gain from more places than the first?
#
# The thesis (section 3.1.4) relays that distributions over the first two or three places are
# slightly more accurate, and far slower. The rows marked "mean" use that similarity with PointCF's
# prediction. [The ListCF chapter](../methods/listcf.ipynb) reads its record.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("listcf-top-k")

# %% tags=["hide-input"]


import rankcf
from rankcf import Entry
from rankcf.data.splits import sample_users
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf_book.findings import standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = ""  # others to set beside ListCF
places = [1, 2, 3]
splits = 1
max_users = 1000  # only this many users' ratings are used
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record", "hide-input"]
entries = [Entry("listcf", {"top_k": k}, True, f"top-{k}") for k in places]
entries += [
    Entry("listcf", {"top_k": k, "aggregation": "mean"}, True, f"top-{k}, mean")
    for k in places
]
comparison = rankcf.compare(
    sample_users(ratings, max_users),
    [*entries, *parse_names(methods)],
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
opening.answer(
    standings(comparison, f"top-{places[0]}", [f"top-{k}" for k in places]), parameters
)
