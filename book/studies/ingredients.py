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
# # Does ranking beat rating, or is it overlap weighting?
#
# The thesis's winners differ from PointCF in three ways at once. They have similarities that
# look at each user's order of items, they combine the neighbours' votes into an order, and they discount neighbours who
# share few items. Only the first two have anything to do with ranking. This study crosses all
# three, with everything else equal. [The verdict](../findings/verdict.ipynb) reads its records.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("ingredients")

# %% tags=["hide-input"]
from itertools import product

import rankcf
from rankcf import Comparison, Entry, Protocol
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, save_results, show, show_text, table
from rankcf.report.tables import markdown_text
from rankcf_book.findings import interval, recorded_on

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
similarities = ["pearson", "tau", "kl", "weighted-tau", "term-cosine"]
aggregations = ["mean", "greedy", "listwise"]
neighbors = 200
methods = ""  # others to set beside the grid
protocol = "holdout"  # or "time"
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
entries = [
    Entry(
        "pointcf",
        {
            "similarity": s,
            "overlap": o,
            "aggregation": a,
            "neighbors": neighbors,
            "prior": 0.0,
        },
        label=f"{s} | {o} | {a}",
    )
    for s, o, a in product(similarities, ("none", "shrink"), aggregations)
]
comparison = rankcf.compare(
    ratings,
    [*entries, *parse_names(methods)],
    protocol=Protocol(protocol, max_users=max_users),
    test=read_dataset(test, reading) if test else None,
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)

# %% [markdown]
# ## Every combination
#
# Each cell is NDCG@10 without overlap weighting, and then with it.


# %% tags=["hide-input"]
def both(s, a):
    labels = [f"{s} | {o} | {a}" for o in ("none", "shrink")]
    return " → ".join(
        f"{comparison.mean(one):.3f}" if one in comparison.labels else "not run"
        for one in labels
    )


show_text(
    f"*{markdown_text(comparison.title)}.* Item mean scores {comparison.mean('item-mean'):.3f}."
)
table([{"similarity": s} | {a: both(s, a) for a in aggregations} for s in similarities])
for note in comparison.result["notes"]:
    show_text(markdown_text(note))

# %% [markdown]
# ## What each ingredient is worth
#
# An effect is the mean of the cells that have an ingredient, less the mean of those that do not.
# VSRank's `term-cosine` has a discount built in, so it is left out of the first effect. The other
# two are measured with overlap weighting on. The book's own data sets stand beside this one.


# %% tags=["hide-input"]
def effects(study):
    grid = [label.split(" | ") for label in study.labels if label.count(" | ") == 2]
    plain = [cell for cell in grid if cell[0] != "term-cosine"]
    weighted = [cell for cell in grid if cell[1] == "shrink"]
    found = {}
    for name, cells, part, without in (
        ("overlap weighting", plain, 1, "none"),
        ("a ranking method's similarity", weighted, 0, ("pearson", "cosine")),
        ("a ranking method's voting", weighted, 2, "mean"),
    ):
        plus = [" | ".join(cell) for cell in cells if cell[part] not in without]
        minus = [" | ".join(cell) for cell in cells if cell[part] in without]
        if plus and minus:
            found[name] = study.effect(plus, minus)
    return found


here = effects(comparison)
everywhere = {f"here: {ratings.name}": here} | {
    name: effects(Comparison.recorded("ingredients", name))
    for name in recorded_on("ingredients")
}
table(
    [
        {"data": name} | {key: interval(found[key]) for key in here}
        for name, found in everywhere.items()
    ]
)

# %% tags=["hide-input"]
show(
    chapter("protocols").effects_plot(everywhere),
    "The effect of each ingredient on NDCG@10, on this data and on the book's data sets",
)

# %% [markdown]
# ## The answer


# %% tags=["hide-input"]
def effect_in_words(name, effect):
    verb = (
        "helps"
        if effect.low > 0
        else "hurts"
        if effect.high < 0
        else "has no clear effect"
    )
    return f"{name.capitalize()} {verb} ({interval(effect)})."


cells = [one for one in comparison.labels if one not in ("random", "item-mean")]
ahead = [one for one in cells if comparison.beats(one, "item-mean")]
best = max(map(comparison.mean, cells))
against_item_mean = f"{len(ahead) or 'None'} of the {len(cells)} entries clearly beat item mean, which ignores taste. It scores {comparison.mean('item-mean'):.3f}, and the best entry {best:.3f}."
overlap = here.get("overlap weighting")
ranking = [
    effect for name, effect in here.items() if "ranking" in name and effect.low > 0
]
overlap_helps = overlap is not None and overlap.low > 0
if len(here) < 3:
    answer = "This grid does not vary all three ingredients."
elif ranking and overlap_helps:
    larger = (
        "overlap weighting"
        if overlap.value > max(one.value for one in ranking)
        else "ranking"
    )
    answer = f"Both help here, and {larger} helps more."
elif ranking:
    answer = "Here ranking beats rating, and overlap weighting does not explain it."
elif overlap_helps:
    answer = "Here it is overlap weighting that helps, not ranking."
else:
    answer = "This data shows no gain from either ranking or overlap weighting."
opening.answer(
    " ".join(
        [
            f"**{answer}**",
            *(effect_in_words(*pair) for pair in here.items()),
            "The intervals are 95%, paired over users.",
            against_item_mean,
        ]
    ),
    parameters,
)
