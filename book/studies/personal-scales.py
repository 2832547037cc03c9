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
# # Do ranking methods win when users' scales differ?
#
# The best argument for ranking methods is that people use the stars differently, so this study
# makes that much worse. In the training data, half the users have their gaps stretched, and the
# others are shifted. Nobody's order changes, and the test uses the true ratings. [The
# verdict](../findings/verdict.ipynb) reads its records.

# %%
from dataclasses import replace

import numpy as np

import rankcf
from rankcf import Entry, Protocol
from rankcf.data.ids import mix
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import (
    read_dataset,
    results,
    save_results,
    show,
    show_text,
)
from rankcf.report.sentences import standings

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
methods = (
    "pointcf,eigenrank,vsrank,listcf"  # these see the distorted ratings as they are
)
others = "biased-mf,gp-rank"  # these map them onto 1 to 5, as usual
stretch = 2.0
largest_shift = 5
max_users = 2000  # how many users are tested; all take part in training
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %%
train, test = Protocol().split(ratings, seed)
draw = mix(train.users.hashes, 7) % np.uint64(2 * (largest_shift + 1))
draw = np.repeat(draw, train.by_user.lengths).astype(float)
steps = train.by_user.values - train.scale[0]
distorted = train.with_values(
    np.where(draw <= largest_shift, steps + draw, stretch * steps)
)

# %% tags=["record"]
entries = [Entry(method, {"rescale": False}) for method in parse_names(methods)]
comparison = rankcf.compare(
    distorted,
    [*entries, *parse_names(others)],
    test=replace(test, name="the true ratings"),
    protocol=Protocol(max_users=max_users),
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
show_text(standings(comparison, "pointcf"))
