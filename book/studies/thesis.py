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
# # Do the thesis's winners win?
#
# Koskela (2017) reports that VSRank and ListCF order held-out items better than PointCF and
# EigenRank. This study runs the four with their `published` settings, beside three orders that
# ignore the user. [The thesis's tables, rebuilt](../findings/thesis.ipynb) reads its records.

# %%


import rankcf
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import (
    read_dataset,
    results,
    save_results,
    show,
    show_text,
    table,
)
from rankcf.report.sentences import standings

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
methods = "popularity,pointcf,eigenrank,vsrank,listcf"
settings = ""  # changes to the published ones, such as "neighbors=200"
splits = 5
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record"]
comparison = rankcf.compare(
    ratings,
    parse_names(methods),
    published=True,
    settings=parse_settings(settings),
    repeats=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)
results(comparison)

# %%
table(
    [
        {"method": label}
        | {f"NDCG@{k}": comparison.mean(label, f"ndcg@{k}") for k in (1, 3, 5, 10)}
        for label in comparison.labels
    ]
)

# %%
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %%
show_text(
    standings(comparison, "pointcf") + "\n\n" + standings(comparison, "item-mean")
)
