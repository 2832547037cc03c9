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
# # What could give a precision of 0.99?
#
# The DO-NMF paper prints precision@20 of 0.99. This study finds the most that its protocol allows,
# and what four common slips in that protocol would give. [The audit](../findings/audit.ipynb) reads
# its record.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("paper-audit")

# %% tags=["hide-input"]

import polars as pl

import rankcf
from rankcf import Protocol
from rankcf.data.splits import densest_part
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, save_results, show, table

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "ubcf,ibcf,svd,nmf,do-nmf"
splits = 5  # folds over the ratings
# Every user is scored on every item, so larger data is cut down to this size
max_users = 300
max_items = 1000
nudges = 0  # how often to run DO-NMF again with a step changed in its seventh digit
seed = 0
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% [markdown]
# ## The ceiling
#
# A perfect recommender lists exactly the held-out items. It still misses wherever a user has fewer
# than $N$ of them.

# %% tags=["hide-input"]
part = densest_part(ratings, max_users, max_items)
print(part)


def scored(lists, truth):
    figures = Protocol("top-n").score(lists, truth).metrics
    wanted = [name for name in figures if name.startswith(("precision", "ndcg_paper"))]
    return {name: round(figures[name], 6) for name in wanted}


tests = [rankcf.kfold(part, splits, fold, seed)[1] for fold in range(splits)]
perfect = pl.DataFrame(
    [scored(test.to_frame().with_columns(score=1.0), test) for test in tests]
)
ceiling = perfect.mean().row(0, named=True)

# %% [markdown]
# ## The slips
#
# Each published method scores every item for every user on the first fold, once honestly and once
# after training on the test ratings too.

# %% tags=["record", "hide-input"]
models = [rankcf.make_method(method, published=True) for method in parse_names(methods)]
train, test = rankcf.kfold(part, splits, 0, seed)
everything = train.users.values.to_frame("user").join(
    train.items.values.to_frame("item"), how="cross"
)
seen, held_out, pair = train.to_frame(), test.to_frame(), ["user", "item"]


def with_each_slip(model):
    honest, leaky = (model.fit(data).rank(everything) for data in (train, part))
    cases = {
        "as stated": (honest.join(seen, pair, "anti"), test),
        "training items left in, as misses": (honest, test),
        "training items left in, as hits": (honest, part),
        "test ratings used in training": (leaky.join(seen, pair, "anti"), test),
        "only held-out items ranked": (honest.join(held_out, pair, "semi"), test),
    }
    for slip, (lists, truth) in cases.items():
        top = lists.filter(pl.col("rank").rank().over("user") <= 20)
        yield {"method": model.name, "slip": slip} | scored(top, truth)


slips = [row for model in models for row in with_each_slip(model)]
result = {"protocol": {"name": "top-n"}, "ceiling": ceiling, "slips": slips}
if nudges:
    steps = [rankcf.DONMF.published().step * (1 + n * 1e-7) for n in range(nudges + 1)]
    twins = [
        pl.DataFrame(with_each_slip(rankcf.DONMF.published(step=step)))[
            :, 2:
        ].to_numpy()
        for step in steps
    ]
    largest = max(abs(twin - twins[0]).max() for twin in twins)
    result["spread"] = {"method": "do-nmf", "largest": round(largest, 4)}
save_results(result, part, save_as)

# %% [markdown]
# This is precision@20. The paper's steps are so large that DO-NMF's column differs between
# processors.

# %% tags=["nbval-ignore-output", "hide-input"]
at_20 = pl.DataFrame(slips).pivot("method", index="slip", values="precision@20")
table(at_20)

# %% tags=["hide-input"]
canvas, axes = plots.figure(height=3)
for model in models:
    axes.plot(
        at_20[model.name],
        at_20["slip"],
        linestyle="",
        label=model.name,
        **plots.look(model.name),
    )
axes.axvline(ceiling["precision@20"], color=plots.GREY, label="perfect")
axes.set(xlabel="precision@20")
axes.invert_yaxis()
plots.legend(canvas)
show(canvas, "Each method's precision under each slip, beside a perfect recommender's")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
most = ceiling["precision@20"]
above = dict.fromkeys(row["slip"] for row in slips if row["precision@20"] > most + 0.01)
opening.answer(
    f"A perfect recommender has precision@20 of {most:.2f} here. "
    + (
        f"Some method passes that with: {'; '.join(above)}."
        if above
        else "No slip takes any method past that."
    ),
    parameters,
)
