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
# verdict](../findings/verdict.ipynb) reads its records. The study `published-sizes` runs this
# notebook with `published`, for [the thesis's tables](../findings/thesis.ipynb).

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("neighborhood-size")

# %% tags=["hide-input"]
from itertools import product

import rankcf
from rankcf import Entry, Protocol
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, save_results, show, show_text, table
from rankcf.report.tables import markdown_text
from rankcf_book.findings import standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "pointcf,eigenrank,vsrank,listcf"
sizes = [10, 30, 100, 300, 1000]
published = False  # the papers' settings, each with no overlap weighting too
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

# %% tags=["record", "hide-input"]
series = {}
for model in (rankcf.make_method(method, published) for method in parse_names(methods)):
    series[model.name] = model
    if published and model.overlap != "none":
        series[f"{model.name}, no weighting"] = model.with_settings(overlap="none")
    if published and model.similarity == "term-cosine":  # whose discount is built in
        series[f"{model.name}, no weighting"] = model.with_settings(
            similarity="weighted-tau"
        )
entries = [
    Entry(series[name], {"neighbors": k, "prior": 0.0}, label=f"{name} | {k}")
    for name, k in product(series, sizes)
]
comparison = rankcf.compare(
    ratings,
    entries,
    protocol=Protocol(max_users=max_users),
    test=read_dataset(test, reading) if test else None,
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)

# %% tags=["hide-input"]
names = [
    name for name in series if all(f"{name} | {k}" in comparison.labels for k in sizes)
]
table(
    [
        {"neighbours": k} | {name: comparison.mean(f"{name} | {k}") for name in names}
        for k in sizes
    ]
)
for note in comparison.result["notes"]:
    show_text(markdown_text(note))

# %% tags=["hide-input"]
canvas, axes = plots.figure()
for name in names:
    leads = [comparison.difference(f"{name} | {k}", "item-mean") for k in sizes]
    axes.errorbar(
        sizes,
        [one.value for one in leads],
        [one.high - one.value for one in leads],
        label=name,
        linewidth=1,
        linestyle="--" if "no weighting" in name else "-",
        **plots.look(series[name].name),
    )
axes.axhline(0, color=plots.GREY)
axes.set(xlabel="neighbours", ylabel="NDCG@10 above item mean (95% interval)")
plots.log_axis(axes.xaxis)
plots.legend(canvas)
show(canvas, "Each method's lead over item mean against its number of neighbours")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
best = [
    max(
        (f"{name} | {k}" for k in sizes),
        key=lambda label: round(comparison.mean(label), 3),
    )
    for name in names
]
opening.answer(
    f"Each method is taken at its best size, which flatters all alike. {standings(comparison, best[0], best)}",
    parameters,
)
