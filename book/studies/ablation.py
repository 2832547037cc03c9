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
# # What does each of our defaults earn?
#
# This study takes one choice at a time out of a method's defaults, and measures the loss. For the
# papers' methods, the choice goes back to its `published` value. [Tuning and
# ablation](../findings/tuning.ipynb) reads its records. The study `ablation-top-n` runs this
# notebook for finding items.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("ablation")

# %% tags=["hide-input"]
import rankcf
from rankcf import Entry, Protocol
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report.notebook import read_dataset, save_results, table
from rankcf_book.findings import interval

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "pointcf,gp-rank"  # from the list below, or "all"
protocol = "holdout"  # or "time", or "top-n" for finding items
test = ""  # a file of test ratings, in place of our own splits
splits = 1
max_users = 2000  # how many users are tested; all take part in training
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["hide-input"]
shared = {"no prior": {"prior": 0.0}, "100 neighbours": {"neighbors": 100}}
weighted = {"no overlap weighting": {"overlap": "none"}} | shared
removals = {
    "pointcf": weighted,
    "eigenrank": weighted | {"ties agree": {"similarity": "tau-ties-agree"}},
    "vsrank": shared | {"votes by sign": {"vote": "sign"}},
    "listcf": weighted
    | {
        "c/6 for shrinkage": {"overlap": "linear", "overlap_scale": 6.0},
        "fixed steps": {"step": 2.0, "steps": 100},
    },
    "ibcf": {
        "no overlap weighting": {"overlap": "none"},
        "no prior": {"prior": 0.0},
        "10 neighbours": {"neighbors": 10},
        "not centred": {"centered": False, "prior": 0.0},
    },
    "cofirank": {"no item bias": {"item_bias": False}, "NDCG loss": {"loss": "ndcg"}},
    "listrank-mf": {
        "no item bias": {"item_bias": False},
        "plain sigmoid": {"sharpness": 1.0},
    },
    "biased-mf": {},
    "gp-rank": {
        "no habits": {"habits": 0},
        "no co-occurrence": {"local": 0.0},
        "neither of those": {"habits": 0, "local": 0.0},
        "no warp": {"warp": 0.01},
        "one round of EM": {"rounds": 1},
    },
}
if protocol == "top-n":
    removals = {
        "gp-rank": {"no liking": {"liking": 0.0}, "no dislike": {"dislike": 0.0}}
    }
chosen = list(removals) if methods == "all" else parse_names(methods)
if unknown := set(chosen) - set(removals):
    raise rankcf.RankCFError(
        f"Under {protocol} there is no list for {min(unknown)!r}. Choose from: {', '.join(removals)}."
    )

# %% tags=["record", "hide-input"]
entries = [
    Entry(method, change, label=f"{method} | {name}")
    for method in chosen
    for name, change in ({"defaults": {}} | removals[method]).items()
]
comparison = rankcf.compare(
    ratings,
    entries,
    protocol=Protocol(protocol, max_users=max_users),
    test=read_dataset(test, reading) if test else None,
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)

# %% tags=["hide-input"]
changes = {
    label: comparison.difference(label, f"{method} | defaults")
    for method in chosen
    for name in removals[method]
    if (label := f"{method} | {name}") in comparison.labels
}
table(
    [
        {
            "without a default": label.replace(" |", ","),
            f"change in {comparison.headline}": interval(one),
        }
        for label, one in changes.items()
    ]
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
harm = sum(one.high < 0 for one in changes.values())
gain = sum(one.low > 0 for one in changes.values())
opening.answer(
    f"Of {len(changes)} removals, {harm} clearly hurt and {gain} clearly help. The intervals are 95%, paired over users.",
    parameters,
)
