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
# tuning never scored. [Tuning and ablation](../findings/tuning.ipynb) reads its records.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("tuned")

# %% tags=["hide-input"]


import rankcf
from rankcf import Entry, Protocol
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.experiments.records import read_record
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf.report.sentences import verdict
from rankcf_book.findings import standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "pointcf,eigenrank,vsrank,listcf"
trials = 6
# Held fixed, such as "do-nmf.passes=6"
settings = ""
test = ""  # a file of test ratings, in place of our own splits
splits = 1
tuning = ""  # a record of the tuning study, with the same seed; if empty, tune now
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% [markdown]
# Without a tuning record, each split has a search of its own. A record holds one search, made inside
# the first split's training part. The other splits can share it if they never test the ratings that
# it was scored on, so we spare those.


# %% tags=["hide-input"]
class Sparing(Protocol):
    def split(self, ratings, seed, number=0):
        first = super().split(ratings, seed)
        if number == 0:
            return first
        scored = self.validation_split(first[0], seed)[1]
        return rankcf.holdout(ratings, self.per_user, seed + number, spared=scored)


# %% tags=["record", "hide-input"]
if tuning:
    record = read_record(tuning)
    search = {"seed": seed, "test": ""} | record["result"]
    if (record["data"]["fingerprint"], search["seed"], search["test"]) != (
        ratings.fingerprint,
        seed,
        test,
    ):
        raise rankcf.RankCFError(
            "A tuning record serves only its own data, seed and test file."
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
    protocol=Sparing() if tuning else Protocol(),
    test=read_dataset(test, reading) if test else None,
    settings=parse_settings(settings),
    trials=trials,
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
    verdict(comparison) + "\n\n" + standings(comparison, "pointcf"), parameters
)
