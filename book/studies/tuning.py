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
# # How much does tuning gain?
#
# Every method gets the same number of trials on a validation split inside the training ratings, and
# its first trial is its defaults. [The next study](tuned.ipynb) takes the winners to the test
# ratings.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("tuning")

# %% tags=["hide-input"]

import numpy as np

import rankcf
from rankcf import Protocol
from rankcf.data.datasets import cache_folder
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.experiments.records import read_record
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, save_results, show, table
from rankcf.report.tables import format_settings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "pointcf,eigenrank,vsrank,listcf"
trials = 6  # the book's records have 25
# Held fixed, such as "do-nmf.passes=6"
settings = ""
# A file of test ratings; it is not read, but all the data is then for training
test = ""
max_users = 2000  # how many users are validated on
winners_of = ""  # a record of this study: run only its winning trials again
seed = 0
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)


# %% tags=["hide-input"]
def fixed_for(name):
    given = parse_settings(settings).items()
    return {
        key.partition(".")[2]: value
        for key, value in given
        if key.startswith(f"{name}.")
    }


models = [rankcf.make_method(method) for method in parse_names(methods)]
if stray := [
    key
    for key in parse_settings(settings)
    if key.partition(".")[0] not in [one.name for one in models]
]:
    raise rankcf.RankCFError(
        f"Write {stray[0]!r} as METHOD.SETTING, for one of the methods."
    )
models = [model.with_settings(**fixed_for(model.name)) for model in models]

# %% tags=["record", "hide-input"]
train = ratings if test else Protocol().split(ratings, seed)[0]
protocol = Protocol(max_users=max_users)
found = read_record(winners_of)["result"]["methods"] if winners_of else {}
for model in models:
    if winners_of:
        winner = model.with_settings(**found[model.name]["settings"])
        found[model.name]["score"] = rankcf.tune(winner, train, protocol, 1, seed).score
    else:
        journal, fixed = cache_folder() / "tuning.log", tuple(fixed_for(model.name))
        found[model.name] = rankcf.tune(
            model, train, protocol, trials, seed, journal, fixed
        )._asdict()
save_results(
    {"trials": trials, "seed": seed, "test": test, "methods": found}, ratings, save_as
)

# %% tags=["hide-input"]
table(
    [
        {
            "method": name,
            "defaults": one["trials"][0]["score"],
            "best": one["score"],
            "with": format_settings(one["settings"]),
        }
        for name, one in found.items()
    ]
)

# %% tags=["hide-input"]
canvas, axes = plots.figure()
for name, one in found.items():
    so_far = np.maximum.accumulate([trial["score"] or 0 for trial in one["trials"]])
    axes.plot(
        range(1, len(so_far) + 1), so_far, label=name, linewidth=1, **plots.look(name)
    )
axes.set(xlabel="trial", ylabel="best validation NDCG@10 so far")
plots.legend(canvas)
show(canvas, "Each method's best validation score after each trial")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
gains = [one["score"] - one["trials"][0]["score"] for one in found.values()]
opening.answer(
    f"Tuning beat the defaults for {sum(gain > 0 for gain in gains)} of {len(gains)} methods, by at most {max(gains):.3f}. The best of several trials is optimistic, so the test ratings have the last word.",
    parameters,
)
