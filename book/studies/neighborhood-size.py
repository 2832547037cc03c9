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
# # Is it the number of neighbours?
#
# A method might trail only because it has too few neighbours, or too many. This study gives each
# its default overlap weighting, no prior, and a range of sizes. [The
# verdict](../findings/verdict.ipynb) reads its records.

# %%
from itertools import product

import rankcf
from rankcf import Entry, Protocol
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import (
    read_dataset,
    save_results,
    show,
    show_text,
    table,
)
from rankcf.report.sentences import standings
from rankcf.report.tables import markdown_text

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
reading = ""  # options of read_ratings, such as "user=kunde"
methods = "pointcf,eigenrank,vsrank,listcf"
sizes = [10, 30, 100, 300, 1000]
splits = 1
max_users = 2000  # how many users are tested; all take part in training
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record and the report, without the ending
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% tags=["record"]
models = [rankcf.make_method(method) for method in parse_names(methods)]
entries = [
    Entry(model, {"neighbors": k, "prior": 0.0}, label=f"{model.name} | {k}")
    for model, k in product(models, sizes)
]
comparison = rankcf.compare(
    ratings,
    entries,
    protocol=Protocol(max_users=max_users),
    repeats=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)

# %%
names = [
    model.name
    for model in models
    if all(f"{model.name} | {k}" in comparison.labels for k in sizes)
]
table(
    [
        {"neighbours": k} | {name: comparison.mean(f"{name} | {k}") for name in names}
        for k in sizes
    ]
)
for note in comparison.result["notes"]:
    show_text(markdown_text(note))

# %%
canvas, axes = plots.figure()
for name in names:
    leads = [comparison.difference(f"{name} | {k}", "item-mean") for k in sizes]
    axes.errorbar(
        sizes,
        [one.value for one in leads],
        [one.high - one.value for one in leads],
        label=name,
        linewidth=1,
        **plots.look(name),
    )
axes.axhline(0, color=plots.GREY)
axes.set(xlabel="neighbours", ylabel="NDCG@10 above item mean (95% interval)")
plots.log_axis(axes.xaxis)
plots.legend(canvas)
show(canvas, "Each method's lead over item mean against its number of neighbours")

# %% [markdown]
# ## The answer

# %%
best = [
    max(
        (f"{name} | {k}" for k in sizes),
        key=lambda label: round(comparison.mean(label), 3),
    )
    for name in names
]
show_text(
    f"Each method is taken at its best size, which flatters all alike. {standings(comparison, best[0], best)}"
)
