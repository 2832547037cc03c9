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
# # Which method orders items best, once tuned?
#
# Each method runs with the settings that won [its tuning](tuning.ipynb), on test ratings that the
# tuning never saw. [The verdict](../findings/verdict.ipynb) reads its records.

# %%


import rankcf
from rankcf import Entry
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.experiments.records import read_record
from rankcf.report import plots
from rankcf.report.notebook import (
    read_dataset,
    results,
    save_results,
    show,
    show_text,
)
from rankcf.report.sentences import standings, verdict

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
methods = "pointcf,eigenrank,vsrank,listcf"
trials = 6
settings = ""  # held fixed, such as "do-nmf.passes=6"
splits = 1
tuning = ""  # a record of the tuning study, with the same seed; if empty, tune now
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record"]
if tuning:
    record = read_record(tuning)
    if record["data"]["fingerprint"] != ratings.fingerprint or splits > 1:
        raise rankcf.RankCFError(
            "A tuning record serves only the first split of its own data."
        )
    entries = [
        Entry(name, one["settings"])
        for name, one in record["result"]["methods"].items()
    ]
    trials = 0
else:
    entries = parse_names(methods)
comparison = rankcf.compare(
    ratings,
    entries,
    settings=parse_settings(settings),
    trials=trials,
    repeats=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)
results(comparison)

# %%
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %%
show_text(verdict(comparison) + "\n\n" + standings(comparison, "pointcf"))
