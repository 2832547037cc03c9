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
# # A data set
#
# This page is made by papermill from one template, and shows only totals and averages. For your own
# ratings, run `make book DATA=my.csv` or `rankcf run dataset -p dataset my.csv`.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("dataset")

# %% tags=["hide-input"]

import polars as pl

import rankcf
from rankcf import Entry
from rankcf.data.datasets import KNOWN
from rankcf.data.splits import densest_part
from rankcf.experiments.entries import PAPER_METHODS, THESIS_METHODS
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, save_results, show, show_text, table
from rankcf.report.sentences import verdict
from rankcf.report.tables import markdown_text
from rankcf_book.findings import printed

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
test = ""  # a file of test ratings for ordering; Coat's random test is found by itself
splits = 1
max_users = 1000  # the second paper's methods are slow, so they get a part of this size
max_items = 2000
seed = 0
scheduler = ""  # a Dask scheduler's address, or "local"
save_as = ""  # where to write the record, without the ending
parameters = Parameters(globals())

# %% tags=["hide-input"]
parameters.check()
ratings = read_dataset(dataset, reading)
print(ratings)

# %% [markdown]
# ## Profile

# %% tags=["remove-input"]
about = ratings.info()
table(
    [
        {
            "users": f"{about['users']:,}",
            "items": f"{about['items']:,}",
            ratings.feedback: f"{about.get('events', about['ratings']):,}",
            **({} if ratings.events else {"mean rating": about["mean_rating"]}),
            "items a user": about["ratings_per_user"],
            "pairs that occur": f"{1 - about['sparsity']:.2%}",
        }
    ],
    2,
)

# %% tags=["remove-input"]
show(
    plots.data_profile(ratings),
    f"How the {ratings.feedback} are spread over values, users and items",
)

# %% tags=["remove-input"]
if dataset in KNOWN:
    show_text(f"{KNOWN[dataset].about}. {KNOWN[dataset].terms}")

# %% [markdown]
# ## Ordering held-out items
#
# These are the thesis's four methods, as published and with our defaults.


# %% tags=["hide-input"]
def both_ways(methods):
    return [
        Entry(
            name, published=published, label=f"{name}, published" if published else name
        )
        for name in methods
        for published in (True, False)
    ]


test = test or ("coat/test.parquet" if dataset == "coat" else "")
ordering = not ratings.events and rankcf.compare(
    ratings,
    [*both_ways(THESIS_METHODS), "gp-rank"],
    test=read_dataset(test, reading) if test else None,
    splits=splits,
    seed=seed,
    client=scheduler,
)


# %% tags=["remove-input"]
def side_by_side(comparison, methods, figures, ending=""):
    def figure(label):
        return comparison.mean(label) if label in comparison.labels else None

    rows = []
    for name in methods:
        row = {comparison.headline: name, "printed": figures.get(name, {}).get("10")}
        row |= {
            "as published": figure(f"{name}, published"),
            "our defaults": figure(name + ending) or figure(name),
        }
        rows.append(row)
    frame = pl.DataFrame(rows, infer_schema_length=None)
    table(frame if figures else frame.drop("printed"))


def caption(comparison):
    show_text(
        "\n\n".join(
            [
                f"*{markdown_text(comparison.title)}*",
                *map(markdown_text, comparison.result["notes"]),
            ]
        )
    )


if ordering:
    caption(ordering)
    in_thesis = printed()["koskela"]["table_8"].get(dataset, {})
    side_by_side(
        ordering, [*THESIS_METHODS, "gp-rank", "item-mean", "random"], in_thesis
    )
    if in_thesis and dataset.endswith("sample"):
        show_text(
            "The printed figures are the thesis's, for other ratings from the same source."
        )
else:
    show_text("They need graded ratings, and this data holds events.")

# %% tags=["remove-input"]
if ordering:
    show(plots.leads(ordering), "Each method's lead over item mean, with its interval")

# %% [markdown]
# ## Finding held-out items
#
# These are the DO-NMF paper's five methods, on the first of five folds. With our defaults, UBCF and
# IBCF order a shortlist.

# %% tags=["hide-input"]
part = densest_part(ratings, max_users, max_items)
able = PAPER_METHODS[2:] if ratings.events else PAPER_METHODS
finding = rankcf.compare(
    part,
    [*both_ways(able), "gp-rank"],
    protocol="top-n",
    splits=1,
    seed=seed,
    client=scheduler,
)

# %% tags=["remove-input"]
if len(part) < len(ratings):
    show_text(
        f"They run on a part: {len(part):,} ratings by {part.n_users:,} users of the {part.n_items:,} most rated items."
    )
caption(finding)
in_paper = printed()["ifada"]["table_2"] if dataset == "ml-100k" else {}
side_by_side(
    finding, [*able[:-1], "gp-rank", "popularity", "random"], in_paper, " + shortlist"
)

# %% [markdown]
# DO-NMF stands apart, because its published steps are so large that the result differs between
# processors.

# %% tags=["remove-input", "nbval-ignore-output"]
side_by_side(finding, ["do-nmf"], in_paper)

# %% tags=["remove-input"]
show(plots.leads(finding), "Each method's lead over popularity, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["remove-input"]
jobs = {"Ordering": ordering, "Finding": finding} if ordering else {"Finding": finding}
save_results({job.lower(): one.result for job, one in jobs.items()}, ratings, save_as)
opening.answer(
    "\n\n".join(f"{job} items: {verdict(one)}" for job, one in jobs.items()), parameters
)
