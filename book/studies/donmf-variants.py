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
# # Which of our changes to DO-NMF matter?
#
# This study changes one or two of DO-NMF's defaults at a time, and also tries the paper's own settings with
# smaller steps. It works inside the first fold's training part,
# so choosing among the variants never touches that fold's test ratings. The other four folds' test
# ratings do lie in that part. [The DO-NMF
# chapter](../methods/donmf.ipynb) reads its record.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("donmf-variants")

# %% tags=["hide-input"]


import rankcf
from rankcf import Entry
from rankcf.data.splits import densest_part
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf_book.findings import standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
# From the list below, or "all"
variants = "defaults;no ascent;exponential gain;ridge start"
methods = "svd"  # others to set beside them
passes = 6
splits = 1  # how many of the five folds to run
seed = 1
max_items = 2000  # a pass costs ratings times items, so only the most rated are kept
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["hide-input"]
changes = {
    "defaults": {},
    "no ascent": {"passes": 0},
    "temperature 1": {"temperature": 1.0},
    "temperature 0.1": {"temperature": 0.1},
    "exponential gain": {"gain": "exponential"},
    "no penalty": {"penalty": 0.0},
    "plain steps of 0.1": {"optimizer": "plain", "step": 0.1},
    "50 passes": {"passes": 50},
    "64 factors": {"factors": 64},
    "ridge start": {"factors": 32, "ridge": 40.0},
    "ridge start, no ascent": {"factors": 32, "ridge": 40.0, "passes": 0},
    "ridge start, step 0.005": {"factors": 32, "ridge": 40.0, "step": 0.005},
    "ridge start, step 0.001": {"factors": 32, "ridge": 40.0, "step": 0.001},
}
as_published = rankcf.DONMF.published().settings
changes["as published, no ascent"] = as_published | {"passes": 0}
for step in (0.03, 0.01, 0.003, 0.001):
    changes[f"as published, step {step}"] = as_published | {"step": step}
chosen = (
    list(changes)
    if variants == "all"
    else [name.strip() for name in variants.split(";")]
)
if unknown := set(chosen) - set(changes):
    raise rankcf.RankCFError(
        f"There is no variant {min(unknown)!r}. Choose from: {'; '.join(changes)}."
    )

# %% tags=["record", "hide-input"]
fixed = {"validation": 0.0, "passes": passes}
entries = [Entry("do-nmf", fixed | changes[name], label=name) for name in chosen]
train = rankcf.kfold(densest_part(ratings, ratings.n_users, max_items))[0]
comparison = rankcf.compare(
    train,
    [*entries, *parse_names(methods)],
    protocol="top-n",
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
opening.answer(standings(comparison, chosen[0], chosen), parameters)
