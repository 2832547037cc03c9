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
# # Does DO-NMF lead, as published?
#
# Ifada, Alim and Sophan (2019) report that DO-NMF finds held-out items better than four other
# methods. This study follows their protocol as we read it: five folds over the ratings, the whole
# catalogue ranked, and any held-out item a hit. [The audit](../findings/audit.ipynb) reads its
# record.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("paper")

# %% tags=["hide-input"]


import numpy as np

import rankcf
from rankcf.data.splits import densest_part
from rankcf.experiments.parameters import Parameters, parse_names, parse_settings
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show, table
from rankcf_book.findings import printed, standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "ubcf,ibcf,svd,nmf,do-nmf"
# Changes to the published ones, such as "do-nmf.step=0.01"
settings = ""
splits = 1  # how many of the five folds to run
max_users = 1000  # a full-rank SVD is dense, so larger data is cut down to this size
max_items = 2000
nudges = 0  # how often to run DO-NMF again with a step changed in its seventh digit
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["hide-input"]
part = densest_part(ratings, max_users, max_items)
comparison = rankcf.compare(
    part,
    parse_names(methods),
    protocol="top-n",
    published=True,
    settings=parse_settings(settings),
    splits=splits,
    seed=seed,
    client=scheduler,
)
print(part)

# %% [markdown]
# ## Is the ascent stable?
#
# A change in the seventh digit of the step is about what rounding does. With `nudges`, we measure how
# far it moves DO-NMF's figures. We also follow the scores of two such twins pass by pass, for the
# paper's step and for smaller ones.


# %% tags=["record", "hide-input"]
def drift(train, step, passes):
    """The twins' scores' distance, as a share of their size."""
    twins = [
        rankcf.DONMF.published(step=one, passes=passes).fit(train)
        for one in (step, step * (1 + 1e-7))
    ]
    first, second = (one.user_factors_ @ one.item_factors_.T for one in twins)
    return float(np.linalg.norm(first - second) / np.linalg.norm(first))


if nudges and "do-nmf" in comparison.labels:
    own = comparison.entry("do-nmf")
    steps = [own["settings"]["step"] * (1 + n * 1e-7) for n in range(1, nudges + 1)]
    twins = rankcf.compare(
        part,
        rankcf.Entry("do-nmf", own["settings"] | {"step": steps}),
        protocol="top-n",
        splits=splits,
        seed=seed,
        client=scheduler,
    ).sweeps
    moves = [
        np.abs(np.subtract(twin["metrics"][name], folds)).max()
        for twin in twins
        for name, folds in own["metrics"].items()
        if "@" in name
    ]
    train, passes = rankcf.kfold(part, seed=seed)[0], [1, 2, 3, 4, 6, 8, 10]
    comparison.result["spread"] = {
        "method": "do-nmf",
        "largest": round(max(moves), 4),
        "headlines": [twin["metrics"][comparison.headline] for twin in twins],
        "passes": passes,
        "drift": {
            str(step): [drift(train, step, n) for n in passes]
            for step in (0.1, 0.01, 0.001)
        },
    }
save_results(comparison, part, save_as)

# %% [markdown]
# ## The results
#
# The paper's steps are so large that rounding changes where they end, so DO-NMF's row differs
# between processors.

# %% tags=["nbval-ignore-output", "hide-input"]
results(comparison)

# %% [markdown]
# Here are the paper's Tables 2 and 3, with its printed figures in brackets. Those are for
# MovieLens-100K, whatever the data here.

# %% tags=["nbval-ignore-output", "hide-input"]
for metric, name in (("precision", "table_2"), ("ndcg_paper", "table_3")):
    table(
        [
            {metric: label}
            | {
                f"@{k}": f"{comparison.mean(label, f'{metric}@{k}'):.3f} ({one:.3f})"
                for k, one in figures.items()
            }
            for label, figures in printed()["ifada"][name].items()
            if label in comparison.labels
        ]
    )

# %% tags=["hide-input"]
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["nbval-ignore-output", "hide-input"]
opening.answer(standings(comparison, "do-nmf"), parameters)
