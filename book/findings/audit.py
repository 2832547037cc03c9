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
# # An audit of the DO-NMF paper's tables
#
# {cite:t}`ifada2019` report that DO-NMF beats four baselines on MovieLens-100K, with
# precision above 0.99. We ran the protocol that they state and got very different figures. This
# chapter sets out what we can show and, separately, what we can only guess. We have not seen the
# authors' code, and a short conference paper cannot record every detail. Their central idea,
# [climbing a smoothed DCG](../methods/donmf.ipynb), does improve on its starting point once its step is smaller.
#
# The paper states five folds, each with 80% of the data for training, and a top-$N$ list for each
# user whose hits are held-out items. We read the folds as being over ratings, since its method
# cannot score an unseen user, and we take the list from the whole catalogue. The ceiling below rests
# on that reading, while the disagreement between its two tables does not. We leave training items
# out of the lists, as is usual. Unless we say
# otherwise, the measured figures come from the studies `paper` and `paper-audit`, with `published`
# settings. Those follow the paper where they can. We corrected its equations, and chose the number of passes.

# %% tags=["hide-input"]
import numpy as np

from rankcf.experiments.comparison import Comparison
from rankcf.experiments.records import read_record, record_path
from rankcf.report import plots
from rankcf.report.notebook import show, show_text, table
from rankcf.report.tables import markdown_text
from rankcf_book.findings import interval, printed, recorded, standing, standings

study = Comparison.recorded("paper", "ml-100k")
audit = read_record(record_path("paper-audit", "ml-100k"))["result"]
theirs, cutoffs = printed()["ifada"], (1, 5, 10, 15, 20)


def beside(figures, metric):
    rows = [
        {"method": method}
        | {
            f"@{k}": f"{study.mean(method, f'{metric}@{k}'):.3f} ({figures[method][str(k)]:.3f})"
            for k in cutoffs
        }
        for method in figures
        if method in study.labels
    ]
    rows.append(
        {"method": "perfect"}
        | {f"@{k}": f"{audit['ceiling'][f'{metric}@{k}']:.3f}" for k in cutoffs}
    )
    rows += [
        {"method": name}
        | {f"@{k}": f"{study.mean(name, f'{metric}@{k}'):.3f}" for k in cutoffs}
        for name in ("popularity", "random")
    ]
    table(rows)


# %% [markdown]
# (ifada-table-2)=
# ## Precision (paper, Table 2)
#
# Measured, with the printed figure in brackets. "Perfect" lists exactly the held-out items.

# %% tags=["hide-input"]
beside(theirs["table_2"], "precision")
for name, other in recorded("paper").items():
    if name != "ml-100k":  # a reader's run on data for which the paper prints nothing
        table(
            [
                {markdown_text(name): one}
                | {f"@{k}": other.mean(one, f"precision@{k}") for k in cutoffs}
                for one in other.labels
            ]
        )
        show_text(standings(other, "do-nmf"))

# %% [markdown]
# (ifada-table-3)=
# ## The paper's NDCG (paper, Table 3)
#
# By the paper's Eq. 13 to 15, whose ideal list always has $N$ hits. The library calls it
# `ndcg_paper`. The usual `ndcg` is higher, since its ideal list holds only what was held out.

# %% tags=["hide-input"]
beside(theirs["table_3"], "ndcg_paper")

# %% [markdown]
# ## What we can show
#
# ### The printed figures are above the ceiling

# %% tags=["hide-input"]
ceiling = [audit["ceiling"][f"precision@{k}"] for k in cutoffs]
canvas, panels = plots.figure(2, height=3.4, sharey=True)
for axes, name in zip(panels, ("Printed", "Measured"), strict=True):
    axes.fill_between(cutoffs, ceiling, 1.03, color="#EEEEEE")
    axes.plot(cutoffs, ceiling, "--", color=plots.DARK, label="perfect")
    axes.plot(
        cutoffs,
        [study.mean("random", f"precision@{k}") for k in cutoffs],
        ":",
        color=plots.DARK,
        label="random",
    )
    for method, figures in theirs["table_2"].items():
        values = (
            list(figures.values())
            if name == "Printed"
            else [study.mean(method, f"precision@{k}") for k in cutoffs]
        )
        axes.plot(cutoffs, values, label=method, **plots.look(method))
    axes.set(title=name, xlabel="list length, N", xticks=cutoffs)
panels[0].set_ylabel("precision@N")
canvas.legend(
    *panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False
)
show(
    canvas,
    "Four of the five printed precision curves run above the perfect recommender's. The measured ones are far below it.",
)

# %% tags=["hide-input"]
impossible = [
    method
    for method, figures in theirs["table_2"].items()
    if figures["20"] > ceiling[-1]
]
assert len(impossible) == 4, "Four printed figures are above the ceiling."
show_text(f"""Most users have fewer than 20 held-out items, so no list of 20 can be all hits. A perfect recommender scores {ceiling[-1]:.3f}. Of the five methods, {len(impossible)} are printed above
that, DO-NMF at {theirs["table_2"]["do-nmf"]["20"]:.3f}. This argument does not depend on how we implemented any method.

Eq. 12 has a factor of 100, so the figures might be percentages. But then all are below random order's {100 * study.mean("random", "precision@10"):.1f}%, and they could not equal
the NDCG@1 of Table 3, as three of them do.""")

# %% [markdown]
# ### The two tables disagree
#
# For a list of one item, precision and NDCG are the same number: 1 for a hit and 0 for a miss.

# %% tags=["hide-input"]
assert all(
    np.isclose(study.mean(method, "precision@1"), study.mean(method, "ndcg_paper@1"))
    for method in study.labels
), "Precision@1 equals the paper's NDCG@1."
table(
    [
        {
            "method": method,
            "printed precision@1": theirs["table_2"][method]["1"],
            "printed NDCG@1": theirs["table_3"][method]["1"],
        }
        for method in theirs["table_2"]
    ],
    5,
)

# %% [markdown]
# For IBCF and NMF they differ enormously, so those rows of the two tables did not come from the
# same lists and the same hits. The paper's claim that DO-NMF is far ahead in NDCG rests largely on
# those two rows.
#
# ### SVD at full rank cannot recommend

# %% tags=["hide-input"]
assert not study.beats("svd", "random"), "Published SVD does not beat random order."
assert study.beats("nmf", "do-nmf"), "With the published settings, NMF beats DO-NMF."
defaults = Comparison.recorded("finding-items", "ml-100k")
assert defaults.beats("do-nmf", "nmf"), "With our defaults, DO-NMF beats NMF."
ascent = {"ahead of": "helps", "behind": "does harm"}.get(
    standing(study, "do-nmf", "nmf"), "has no clear effect"
)
own = study.entry("do-nmf")["settings"]
show_text(f"""With 943 factors the SVD returns the training matrix, in which every unseen item is 0. The measured precision@10 is {study.mean("svd"):.3f}, which is {standing(study, "svd", "random")} random order. The paper prints {theirs["table_2"]["svd"]["10"]:.3f}.

### With a step of {own["step"]:g}, the ascent {ascent}

NMF scores {study.mean("nmf"):.3f}, and DO-NMF, which starts from it, {study.mean("do-nmf"):.3f}. The difference is {study.difference("do-nmf", "nmf")}. The paper's step is 0.1. The result also depends on the {own["passes"]} full-batch passes, which the text does not specify.
With our own settings, which include a flat gain in place of the paper's, DO-NMF ({defaults.mean("do-nmf"):.3f}) is {standing(defaults, "do-nmf", "nmf")} NMF ({defaults.mean("nmf"):.3f}).""")

# %% [markdown]
# (smaller-step)=
# ### With a smaller step, the ascent improves on its start
#
# We kept all of the paper's settings but the step, and tried [four smaller ones](#donmf-variants) on
# folds inside the first fold's training part. Here is the best of them on all five test folds. Only
# the first of those played no part in that choice, so the table also gives it alone.

# %% tags=["hide-input"]
gentle = Comparison.recorded("paper-step", "ml-100k")
first = {one: gentle.entry(one)["metrics"]["precision@10"][0] for one in gentle.labels}
step = gentle.entry("do-nmf")["settings"]["step"]
table(
    [
        {
            "step": f"{step:g}",
            "NMF": gentle.mean("nmf"),
            "DO-NMF": gentle.mean("do-nmf"),
            "gain on the first fold": f"{first['do-nmf'] - first['nmf']:+.4f}",
            "gain on all five": interval(gentle.difference("do-nmf", "nmf")),
        }
    ]
)
tried = Comparison.recorded("donmf-variants", "ml-100k")
assert max(
    (one for one in tried.labels if one.startswith("as published")), key=tried.mean
).endswith(f" {step:g}"), "This step is the one that won on the validation folds."
assert gentle.beats("do-nmf", "nmf"), (
    "With the paper's own gain and a smaller step, the ascent improves on its NMF start."
)
show_text(
    f"""With that one change, DO-NMF is {standing(gentle, "do-nmf", "nmf")} the NMF that it starts from. The paper's NMF has no penalty. [The verdict](#ascent-tuned) asks whether the ascent also improves on a well-tuned one."""
)

# %% [markdown]
# (donmf-instability)=
# ### With the published step, the ascent is chaotic
#
# Published DO-NMF gives different figures on different processors, although the paper's other
# methods do not. To find out why, we ran it twice from the same start, with steps that differ in
# their seventh
# digit. That is about as much as rounding changes.

# %% tags=["hide-input"]
spread = study.result["spread"]
canvas, axes = plots.figure(height=3)
for (step, drift), style in zip(spread["drift"].items(), ("-", "--", ":"), strict=True):
    axes.semilogy(
        spread["passes"],
        drift,
        linestyle=style,
        label=f"step {step}",
        **plots.look("do-nmf"),
    )
axes.set(
    xlabel="pass",
    ylabel="distance between the twins' scores,\nas a share of their size",
)
axes.legend(frameon=False)
show(
    canvas,
    "With the paper's step of 0.1, a difference in the seventh digit grows until it changes the lists. With smaller steps it stays tiny",
    "drift",
)

# %% tags=["hide-input"]
headlines = np.array(
    [study.entry("do-nmf")["metrics"]["precision@10"], *spread["headlines"]]
)
table(
    [
        {"precision@10": name} | {f"fold {n}": one for n, one in enumerate(values, 1)}
        for name, values in (
            ("lowest", headlines.min(axis=0)),
            ("highest", headlines.max(axis=0)),
        )
    ]
)
drift = spread["drift"]
assert drift["0.1"][-1] > 0.05 and drift["0.01"][-1] < 1e-4, (
    "The twins drift apart with a step of 0.1, and not with 0.01."
)
assert headlines.mean(axis=1).max() < study.mean("nmf") - 0.02, (
    "Every twin of DO-NMF stays well below NMF."
)
show_text(f"""In {{numref}}`drift`, with a step of 0.1, each early pass multiplies the difference by about {(drift["0.1"][3] / drift["0.1"][0]) ** (1 / 3):.0f}, and after ten passes the twins' scores differ by {drift["0.1"][-1]:.0%}. The step overshoots, so the method's result is not fixed by its data and its seed. The table shows the range over {len(headlines)} twins with a step of {own["step"]:g}.
The largest change in any metric on any fold was {spread["largest"]:.3f}, and `rankcf reproduce --check` allows DO-NMF twice its measured spread. The twins score {headlines.mean(axis=1).min():.3f} to {headlines.mean(axis=1).max():.3f} over the folds, against NMF's {study.mean("nmf"):.3f}. All this concerns our reading of the algorithm, with full-batch steps.""")

# %% [markdown]
# ## What we can only guess
#
# Which departures from the stated protocol would give figures like the printed ones? We tried four,
# on the first fold. The table shows precision@20, where the ceiling is lowest.

# %% tags=["hide-input"]
slips = {(row["slip"], row["method"]): row for row in audit["slips"]}
methods, names = list(theirs["table_2"]), list(dict.fromkeys(slip for slip, _ in slips))
table(
    [
        {"protocol": "printed"}
        | {method: theirs["table_2"][method]["20"] for method in methods}
    ]
    + [
        {"protocol": slip}
        | {method: slips[slip, method]["precision@20"] for method in methods}
        for slip in names
    ]
)
above = {
    slip for (slip, _), row in slips.items() if row["precision@20"] > ceiling[-1] + 0.01
}
assert above == {"training items left in, as hits"}, (
    "Only counting training items as hits breaks the ceiling."
)
as_hits = {
    method: slips["training items left in, as hits", method]["precision@20"]
    for method in methods
}
assert as_hits["do-nmf"] > as_hits["nmf"] > 0.7, (
    "With that slip, DO-NMF is above NMF, and both are above 0.7."
)
assert as_hits["ibcf"] < 0.1, "That slip leaves IBCF below 0.1."
show_text(f"""Of the four slips, {len(above)} break{"s" * (len(above) == 1)} the ceiling. Leaving the training items in the list and counting them as hits rewards a model for remembering its input. It gives SVD {as_hits["svd"]:.3f}, where the
paper prints {theirs["table_2"]["svd"]["20"]:.3f}, and it puts DO-NMF {"above" if as_hits["do-nmf"] > as_hits["nmf"] else "below"} NMF. It would also explain why tuning chose full rank for SVD.

Leaving training items in as *misses* gives NMF a precision@1 of {slips["training items left in, as misses", "nmf"]["precision@1"]:.3f} that rises further down the list. NMF's row in Table 3 starts at
{theirs["table_3"]["nmf"]["1"]:.3f} and rises too, but then falls again, which ours does not. Likewise, the printed precision of NMF and DO-NMF rises with the length of the list, while with training items as hits it falls.""")

# %% [markdown]
# These are resemblances, not findings. No single slip gives all five rows, and none gives the
# printed precision of UBCF or IBCF. IBCF's printed NDCG, on the other hand, is close to what the
# stated protocol gives.
#
# ## What to take from it
#
# Put a perfect recommender and a random one in every table. They cost a line each, and they catch a
# fault before anyone relies on it. A result above the
# perfect one is impossible, and one below the random one needs explaining.
#
# Checks of this kind have often changed a field's picture. As described in the wider literature,
# {cite:t}`dacrema2019` could rerun fewer than half of the neural
# recommenders that they examined, and simple baselines beat most of those. {cite:t}`rendle2019`
# found that carefully tuned baselines passed years of newer methods. Those studies reran
# models. Our main argument needs no model, only the ceiling.
