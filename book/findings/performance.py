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
# # Performance
#
# The thesis spent minutes to hours on each method, and gave up on the full Netflix data. This
# chapter measures how long the same work takes here, and explains why. A timing belongs to one
# version of the code, so [the last section](#timing-commits) says at which commit each was taken.

# %% tags=["hide-input"]
import numpy as np

from rankcf.experiments.comparison import Comparison
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.experiments.records import read_record, record_path
from rankcf.progress import duration
from rankcf.report import plots
from rankcf.report.notebook import show, show_text, table
from rankcf_book.findings import printed
from rankcf_book.manifest import studies

THESIS_DATA = studies()["thesis"].datasets[1:]
record = read_record(record_path("speed", "ml-1m"))
speed, machine = record["result"], record["hardware"]
scale = {
    part: read_record(record_path("scale", part))["result"]
    for part in ("growth", "sparse", "netflix", "shop", "netflix-lists")
}
race = {row["name"]: row for row in speed["race"]}
SHAPES = ("ml-1m", "jester5k", "amazon-office", "ml-1m-times-10", "movietweetings-100k")
calls = {name: read_record(record_path("calls", name)) for name in SHAPES}
timed = {
    (shape, row["name"]): row
    for shape in SHAPES
    for row in calls[shape]["result"]["rows"]
}


def figure_of(value):
    return f"{value:,.0f}" if value >= 100 else f"{float(f'{value:.2g}'):g}"


# %% [markdown]
# ## Fit and rank, beside other recommenders

# %% tags=["hide-input"]
versions = ", ".join(f"{name} {number}" for name, number in speed["versions"].items())
show_text(f"""The job is to fit on MovieLens-1M and score 10 held-out items for each user. All contestants ran on the same split, in one run of `tests/benchmarks/speed.py`, each in its own process, on an otherwise idle
{machine["processor"]} virtual machine with {machine["threads"]} cores ({versions}). Ours have default settings and compiled kernels. The peers keep 50 neighbours. Reading and converting the data is not timed. Our times and Cornac's are the
median of three. Memory is the whole process's peak. The host is shared, and the same job can take up to twice as long in another run.""")
peer = min(
    (row for name, row in race.items() if name not in THESIS_METHODS),
    key=lambda row: row["seconds"],
)
table(
    [
        {
            "method": name,
            "seconds": f"{row['seconds']:.1f}",
            "speed against "
            + peer["name"].split()[0]: f"{peer['seconds'] / row['seconds']:.1f}×",
            "peak MB": row["peak_mb"],
            "NDCG@10": row["ndcg@10"],
        }
        for name, row in race.items()
    ]
)
assert all(
    race[name]["seconds"] < peer["seconds"] and race[name]["peak_mb"] < peer["peak_mb"]
    for name in THESIS_METHODS
)

# %% [markdown]
# The accuracy column is no verdict on the peers, which are not tuned here. [GPRank's
# chapter](../methods/gprank.ipynb) has tuned ones.
#
# ## Every method by every call
#
# `tests/benchmarks/calls.py` times each method's defaults on five shapes of data. We did not look
# at the last while we worked on speed.

# %% tags=["hide-input"]
kinds = (
    "stars",
    "continuous, dense",
    "stars, sparse",
    "synthetic",
    "0 to 10, sparse, dated",
)
table(
    [
        {"data": shape, "kind": kind}
        | {
            key: f"{calls[shape]['data'][key]:,}"
            for key in ("users", "items", "ratings")
        }
        | {"users asked about": f"{calls[shape]['result']['users_asked']:,}"}
        for shape, kind in zip(SHAPES, kinds, strict=True)
    ]
)

# %% [markdown]
# "Fit" includes the neighbour search for the users asked about, and all that `recommend` needs.
# A call, ours or a peer's, is timed up to five times, and the quickest counts. One that takes over
# 1.5 s is timed once.
#
# ### Beside the fastest peer
#
# Each cell is the peer's time over ours, so **above 1 we are faster**. A peer has our method's
# number of factors or neighbours and of passes. No peer has our similarities, so similaripy and
# NumPy's dense BLAS product find each user's 200 nearest by plain cosine. That is a lighter job: it
# needs one sum for each pair of users, where Pearson over co-rated items needs four and ListCF
# seven. VSRank also keeps twice as many neighbours.


# %% tags=["hide-input"]
def ratio(shape, name, peer, call):
    row = timed[shape, name]
    theirs = row.get("peers", {}).get(peer, {}).get(call)
    return theirs / row["python"][call] if theirs else None


jobs = dict.fromkeys(
    (name, peer, call)
    for (_, name), row in timed.items()
    for peer, seconds in row.get("peers", {}).items()
    for call in seconds
    if name != "blend" and (name == "als" or call in ("fit", "rank", "all lists"))
)
table(
    [
        {"job": f"{name}: {call}", "peer": peer}
        | {
            shape: f"{figure_of(times)}×"
            if (times := ratio(shape, name, peer, call))
            else ""
            for shape in SHAPES
        }
        for name, peer, call in jobs
    ]
)
assert all(
    ratio(shape, name, "similaripy", "fit") > 1.9
    for shape in ("ml-1m", "jester5k")
    for name in ("pointcf", "eigenrank", "listcf")
)
assert ratio("jester5k", "pointcf", "dense BLAS", "fit") < 1
assert ratio("amazon-office", "pointcf", "similaripy", "fit") < 1
searches = timed["ml-1m", "pointcf"]["peers"]
show_text(
    f"On MovieLens-1M, that search takes similaripy {searches['similaripy']['fit']:.1f} s and dense BLAS {searches['dense BLAS']['fit']:.1f} s."
)

# %% [markdown]
# On MovieLens-1M and Jester, PointCF, EigenRank and ListCF take half of similaripy's time or less.
# We are not the fastest everywhere:
#
# - On Jester's 100 items, one dense product is quicker than anything that we do.
# - similaripy's single sum wins on sparse data, for items, and for a sample of users, where we
#   cannot use symmetry. It also beats VSRank everywhere.
# - Our SVD iterates until eight digits are right, where scikit-learn's stops after five rounds.
# - Our biased MF first chooses its penalty. Our ALS solves each system exactly in double precision,
#   and loses on sparse data to implicit's few approximate steps in single precision.
# - A call for one user costs us about a millisecond of looking up ids and building a frame, which
#   implicit leaves to its caller. Our saved files hold the ratings too.
# - The default fits a Gaussian process and a blend of up to twelve tables, where ALS fits one model.
#
# ## The times of every call
#
# The first three columns are in seconds, and the next five in milliseconds. The last is a whole
# `rankcf recommend MODEL --user`, in seconds. A method that expects to need over two minutes
# refuses here.


# %% tags=["hide-input"]
def every_call(shape):
    rows = []
    for row in calls[shape]["result"]["rows"]:
        cells = {
            call: figure_of(seconds * (1 if place < 3 else 1000))
            for place, (call, seconds) in enumerate(row.get("python", {}).items())
        }
        command = (
            {"command": figure_of(row["command"]["one list"])}
            if cells
            else {"fit": "refused"}
        )
        rows.append({"method": row["name"]} | cells | command)
    table(rows)


# %% [markdown]
# ### On ml-1m

# %% tags=["hide-input"]
every_call("ml-1m")

# %% [markdown]
# ### On jester5k

# %% tags=["hide-input", "hide-output"]
every_call("jester5k")

# %% [markdown]
# ### On amazon-office

# %% tags=["hide-input", "hide-output"]
every_call("amazon-office")

# %% [markdown]
# ### On ml-1m-times-10

# %% tags=["hide-input", "hide-output"]
every_call("ml-1m-times-10")

# %% [markdown]
# ### On movietweetings-100k

# %% tags=["hide-input", "hide-output"]
every_call("movietweetings-100k")

# %% [markdown]
# ### From the command line
#
# These are whole commands, in seconds. All but reading and fitting start from a saved model. About a
# second of each is Python importing NumPy, polars, SciPy and Numba.

# %% tags=["hide-input"]
table(
    [
        {"command": "read"}
        | {
            shape: figure_of(calls[shape]["result"]["read"]["command"])
            for shape in SHAPES
        }
    ]
    + [
        {"command": f"{name}: {call}"}
        | {
            shape: figure_of(seconds)
            if (seconds := timed[shape, name]["command"].get(call))
            else ""
            for shape in SHAPES
        }
        for call in ("fit", "rank", "all lists", "one list", "new user", "explain")
        for name in ("gp-rank", "listcf", "biased-mf")
    ]
)

# %% [markdown]
# Kernels are compiled on first use and cached. These commands ran on the bundled data, first with an
# empty cache and then again:

# %% tags=["hide-input"]
table(
    [
        {
            "command": f"rankcf {row['command']}",
            "first run (s)": row["first_seconds"],
            "later (s)": row["later_seconds"],
        }
        for row in speed["first_run"]
    ],
    1,
)

# %% [markdown]
# ### Reading a file
#
# `tests/benchmarks/reading.py` reads 10 million synthetic ratings from CSV. Parsing alone, in
# polars, is the floor. `read_ratings` also checks each value, numbers the ids and sorts the rows.

# %% tags=["hide-input"]
table(
    [
        {
            "file": row["file"],
            "polars (s)": row["polars_seconds"],
            "read_ratings (s)": row["seconds"],
            "ratio": row["seconds"] / row["polars_seconds"],
            "first call (s)": row["first_seconds"],
            "peak MB": row["peak_mb"],
        }
        for row in read_record(record_path("reading", "synthetic"))["result"]["rows"]
    ],
    1,
)
reads = [calls[shape]["result"]["read"] for shape in SHAPES]
slower = [one["python"] / one["polars"] for one in reads]
show_text(
    f"On the five shapes above, `read_ratings` takes {min(one['python'] for one in reads):.2f} to {max(one['python'] for one in reads):.1f} s, which is {min(slower):.0f} to {max(slower):.0f} times polars' parsing."
)

# %% [markdown]
# ## How the kernels get their speed
#
# **Visit only co-ratings.** To compare one user with everyone, walk the list of raters of each of
# their items. The work is the number of *co-ratings*, the sum over items of raters squared, rather
# than users × users × items.
#
# **Count, then compute.** Ratings take few values. So the inner loop does no arithmetic on them: it
# adds 1 to a 16-bit cell for (my rating, their rating, that user). The cell's address is worked out
# once, when the index is built. Users are taken in bands of 8,192, whose table fits the cache.
# Here is the idea in plain Python. The library's loop, in `similarity/tables.py`, is compiled.

# %%

mine = {"Alien": 5, "Up": 2}
raters = {
    "Alien": [(0, 4), (1, 1)],
    "Up": [(0, 2)],
}  # each item's users and their stars

counts = np.zeros((5, 5, 2), np.uint16)
for item, stars in mine.items():
    for other, their_stars in raters[item]:
        counts[stars - 1, their_stars - 1, other] += 1
print("overlaps:", counts.sum(axis=(0, 1)))

# %% [markdown]
# Pearson, cosine, tau and ListCF's divergence are all short formulas in that 5 × 5 table. For
# ListCF, $\ln P(i) = x_i - \ln Z$, and the two $\ln Z$ terms cancel because $P - Q$ sums to 0:
#
# $$\mathrm{KL}(P\|Q) + \mathrm{KL}(Q\|P) = \sum_i (P_i - Q_i)(x_i - y_i)$$
#
# No logarithm is left. The table has users along its last axis, so those formulas run on vector
# instructions, 512 users at a time to stay in the fastest cache.
#
# **Choose the path from the data's shape.** Sparse data skips the table and lists its co-ratings,
# so its cost never depends on users squared. Dense continuous data has no table to fill. There, each
# sum over co-rated items is a matrix product, taken for 32 users at a time. Kendall's tau keeps two
# bits for each user and pair of items, and counts the bits on which two users differ.
#
# **Compare each pair once.** When everyone's neighbours are wanted, a user meets only earlier users,
# and the result is offered to both. Each formula is written to round alike from either side, so the
# neighbours are the very same as when one user asks alone.
#
# **Keep the top $k$ without sorting.** A histogram of the similarities' leading bits finds the
# cut-off in one pass.
#
# **Never store VSRank's terms.** Each pair of items belongs to its less popular member. For one
# such *anchor* at a time, a block of users' weights form a small dense matrix, and each rater's
# sparse weights multiply it, 32 users to an instruction sequence. Of two users, the one with fewer
# ratings supplies the sparse side. The sums land in an array too large for the cache, and waiting
# for its cells is about a quarter of the time. These weights are single precision, good to about
# six digits;
# the other similarities use exact counts and double precision.
#
# **Deal out blocks.** Kernels release Python's lock, and a thread pool hands out blocks of users as
# threads become free. Blocks are cut the same way for any number of threads, so results do not
# depend on it.
#
# ### What each device saves
#
# Code that is there only for speed has to save time that a user would notice. We timed each of these
# against the plain code that would replace it, on the machine above, with the code of commit `d511e3c`.
#
# | Device | Without it |
# |---|---|
# | Comparing each pair of users once | PointCF's search on MovieLens-1M takes 0.58 s, not 0.38 s, and VSRank's 4.8 s, not 2.0 s |
# | Our own randomised SVD | scikit-learn's takes two to three times as long, and 1.4 s to import |
# | Sweeping over all users to find who shares an item, where most do | Lists from a shortlist take about a quarter longer |
# | A cosine kernel for sparse data | IBCF's fit takes twice as long |
# | Our own solver for many small ridge regressions | They take up to twice as long |
# | Arrays aligned to the processor's cache lines | NMF's fit takes about a quarter longer |
# | Asking the processor for VSRank's sums ahead of their use | VSRank's search takes about a quarter longer |
#
# ### Beside a bare loop
#
# This loop only adds 1 for each co-rating. It does not use symmetry, which would halve its time.

# %% tags=["hide-input"]
work = speed["bare_loop"]["co_ratings"]
rates = {"bare loop": speed["bare_loop"]["seconds"]} | {
    name: race[name]["fit_seconds"] for name in THESIS_METHODS
}
table(
    [
        {
            "kernel": name,
            "million co-ratings a second": f"{work / seconds / 1e6:,.0f}",
            "share of the bare loop's rate": f"{rates['bare loop'] / seconds:.0%}",
        }
        for name, seconds in rates.items()
    ]
)
show_text(
    f"Each rate is MovieLens-1M's {work / 1e6:,.0f} million co-ratings over the whole time to fit, index and top $k$ included. VSRank also has to visit the pairs of items within each overlap."
)

# %% [markdown]
# ## The thesis's timings
#
# The thesis ran its own Java program on a university machine, nine years earlier. **Both the
# hardware and the language differ**, so these figures show what is possible, and are not a race.
# Our times are the mean of five splits with `published` settings. Our EachMovie sample has far
# fewer users than the thesis's, and on our Netflix sample we search only for the users who are
# tested.
#
# (koskela-figure-5)=
# ### Similarity on MovieLens (thesis, Figure 5)

# %% tags=["hide-input"]
theirs, ours = (
    printed()["koskela"],
    {name: Comparison.recorded("thesis", name) for name in THESIS_DATA},
)


def timings(axes, name, phase, metric):
    for place, method in enumerate(THESIS_METHODS):
        then, now = (
            theirs[phase][name][method],
            ours[name].entry(method)["metrics"][metric],
        )
        axes.plot([np.mean(now), then], [-place] * 2, color="#DDDDDD")
        axes.plot(then, -place, markerfacecolor="white", **plots.look(method))
        axes.errorbar(np.mean(now), -place, xerr=np.ptp(now) / 2, **plots.look(method))
    axes.set_yticks(-np.arange(4), THESIS_METHODS)
    axes.set_ylim(-3.6, 0.6)
    plots.log_axis(axes.xaxis)
    axes.xaxis.get_major_locator().set_params(numticks=9)


def similarity_times(name):
    canvas, axes = plots.figure(height=2)
    timings(axes, name, "similarity_seconds", "fit_seconds")
    axes.set_xlabel(
        "seconds; filled: ours, with the range over splits; hollow: printed"
    )
    show(
        canvas,
        f"Similarity and neighbour search on {name}: our seconds against the thesis's minutes or hours",
    )


similarity_times("ml-1m")

# %% [markdown]
# (koskela-figure-6)=
# ### Similarity on EachMovie (thesis, Figure 6)

# %% tags=["hide-input"]
similarity_times("eachmovie-sample")

# %% [markdown]
# (koskela-figure-7)=
# ### Similarity on Netflix (thesis, Figure 7)

# %% tags=["hide-input"]
similarity_times("netflix-sample")
assert all(
    max(THESIS_METHODS, key=lambda method: study.mean(method, "fit_seconds"))
    == "vsrank"
    for study in ours.values()
), "VSRank is the slowest of the four to fit."

# %% [markdown]
# The thesis found VSRank the *fastest* on EachMovie and Netflix, and credited its vector model.
# Here it is the slowest on all three, as its extra work implies.
#
# (thesis-timers)=
# ### What may lie behind the printed times
#
# **This section is inference.** It rests on [a public program](#published-settings) that may be
# related to the thesis's tool, which we have not seen. No method in that program uses an index. Each
# compares every pair of users, which costs users squared. It then finds each user's neighbours by a
# selection sort of all users, which costs users squared for one user, and so users cubed in all.
#
# If one of those steps takes most of the time, then the printed seconds divided by its cost should
# be about the same on all three data sets. The last column is the largest of the three quotients
# over the smallest.

# %% tags=["hide-input"]
users = {name: theirs["table_7"][name]["users"] for name in THESIS_DATA}
users["netflix-sample"] = (
    32_421  # the sample that the thesis timed, from its section 5.1
)
units = {3: ("users³ (10⁻¹⁰ s)", 1e-10), 2: ("users² (10⁻⁶ s)", 1e-6)}
quotients = {
    (method, power): [
        theirs["similarity_seconds"][name][method] / count**power / unit
        for name, count in users.items()
    ]
    for method in THESIS_METHODS
    for power, (_, unit) in units.items()
}
spread = {key: max(row) / min(row) for key, row in quotients.items()}
table(
    [
        {"method": method, "printed seconds over": units[power][0]}
        | {
            f"{name.removesuffix('-sample')}, {count:,} users": value
            for (name, count), value in zip(users.items(), row, strict=True)
        }
        | {"spread": f"{spread[method, power]:.1f}×"}
        for (method, power), row in quotients.items()
    ],
    1,
)
assert all(spread[one, 3] < 2 < spread[one, 2] for one in ("pointcf", "listcf")), (
    "The printed times of PointCF and ListCF follow users cubed, and not users squared."
)
assert min(spread["vsrank", 3], spread["eigenrank", 3]) > 10, (
    "The printed times of VSRank and EigenRank do not follow users cubed."
)
show_text(
    f"Over users cubed, PointCF's times agree within a factor of {spread['pointcf', 3]:.1f} and ListCF's within {spread['listcf', 3]:.1f}. Over users squared, the factors are {spread['pointcf', 2]:.1f} and {spread['listcf', 2]:.1f}. So their times grow as the sort does. VSRank's do not: over users cubed they differ by a factor of {spread['vsrank', 3]:.0f}."
)

# %% [markdown]
# The program's VSRank has a timer of its own, which stops before the sort. If the thesis timed the
# sort for the other three methods and not for VSRank, then VSRank would look the fastest wherever
# there are many users, as in Figures 6 and 7. Its lead would owe nothing to its vector model.
#
# MovieLens has few users with many ratings each, so there the comparisons weigh more. The program's
# EigenRank and VSRank find two users' shared items by a loop within a loop, where PointCF and ListCF
# merge two sorted lists. That fits Figure 5, in which the first two are far slower, and it would
# account for EigenRank's large quotient on MovieLens.
#
# Two things do not fit. In both public copies, the timer of the other methods also stops before the
# sort, so we must suppose that the thesis's did not; it does call its figures "similarity and
# neighbor search". And on the two larger sets the printed EigenRank is quicker than PointCF, although
# it would have the same sort and the slower comparison. Three data sets, each timed once, cannot
# settle the matter.
#
# (koskela-figure-8)=
# ### Prediction (thesis, Figure 8)

# %% tags=["hide-input"]
canvas, panels = plots.figure(3, height=2.3, sharey=True, sharex=True)
for axes, name in zip(panels, THESIS_DATA, strict=True):
    timings(axes, name, "prediction_seconds", "predict_seconds")
    axes.set_title(name, fontsize=10)
canvas.supxlabel("seconds; filled: ours; hollow: printed", fontsize=10)
show(canvas, "Prediction times on the three data sets, ours beside the thesis's")
assert all(
    max(THESIS_METHODS, key=lambda method: study.mean(method, "predict_seconds"))
    == "listcf"
    for study in ours.values()
), "ListCF is the slowest of the four to predict."

# %% [markdown]
# The thesis has PointCF far ahead. Here EigenRank is about as quick, and ListCF's iterations make it
# the slowest on all three.
#
# ## Larger data
#
# Everything from here on uses **synthetic** ratings from `rankcf.synthetic`, with long tails and
# planted tastes, and comes from `tests/benchmarks/scale.py`. Each point fits a model and ranks 10
# held-out items for *every* user who has 20 ratings.

# %% tags=["hide-input"]
growth = scale["growth"]["rows"]
canvas, (times, memory) = plots.figure(2, height=3.2)
for method in THESIS_METHODS:
    rows = [row for row in growth if row["name"] == method and "refusal" not in row]
    times.plot(
        [row["co_ratings"] / 1e9 for row in rows],
        [row["seconds"] for row in rows],
        label=method,
        **plots.look(method),
    )
    memory.plot(
        [row["ratings"] / 1e6 for row in rows],
        [row["peak_mb"] / 1000 for row in rows],
        **plots.look(method),
    )
times.set(xlabel="co-ratings (billions)", ylabel="seconds")
memory.set(
    xlabel="training ratings (millions)", ylabel="peak memory (GB)", ylim=(0, None)
)
plots.log_axis(times.xaxis)
plots.log_axis(times.yaxis)
memory.legend(*times.get_legend_handles_labels(), frameon=False)
show(
    canvas, "Time grows about in step with co-ratings, and memory in step with ratings"
)

# %% [markdown]
# Many users with few ratings each must not cost users squared. Here each has 20 ratings, and the
# catalogue grows with the users. Four times the users would take sixteen times as long if all pairs
# were visited.

# %% tags=["hide-input"]
sparse = {(row["name"], row["users"]): row for row in scale["sparse"]["rows"]}
sizes = (25_000, 100_000, 400_000)
table(
    [
        {"method": method}
        | {
            f"{users:,} users": f"{sparse[method, users]['seconds']:.1f} s, {sparse[method, users]['peak_mb']} MB"
            for users in sizes
        }
        for method in THESIS_METHODS
    ]
)
assert all(
    sparse[method, 4 * users]["seconds"] < 8 * sparse[method, users]["seconds"]
    for method in THESIS_METHODS
    for users in sizes[:-1]
)

# %% [markdown]
# (default-at-scale)=
# ## The default's lists at any size
#
# A list from [the blend](../methods/blend.ipynb) reads only the rows of its user's own items, so it
# should not get slower as the shop grows. To check, we made up a shop whose users and items have long
# tails, with departments of 200 items and ten events for each user. The job is to fit and to give
# every user ten items. implicit's ALS did the same job in the same run, with its default settings.

# %% tags=["hide-input"]
logs = scale["shop"]["rows"]
totals = [row["fit_seconds"] + row["list_seconds"] for row in logs]
table(
    [
        {
            "data": row["name"],
            "users": f"{row['users']:,}",
            "items": f"{row['items']:,}",
            "fit (s)": row["fit_seconds"],
            "all lists (s)": row["list_seconds"],
            "one list (ms)": 1000 * row["one_list"],
            "ALS, both (s)": row["als"]["seconds"],
            "its time over ours": f"{row['als']['seconds'] / total:.1f}×",
        }
        for row, total in zip(logs, totals, strict=True)
    ],
    1,
)
assert totals[1] < min(15 * totals[0], logs[1]["als"]["seconds"])
show_text(
    f"Ten times the shop takes {totals[1] / totals[0]:.1f} times as long. On the small shop ALS is quicker, because learning the blend's weights takes a few seconds at any size."
)

# %% [markdown]
# ## Netflix's size

# %% tags=["hide-input"]
(netflix,) = scale["netflix"]["rows"]
total = netflix["read_seconds"] + sum(
    row["fit_seconds"] + row["predict_seconds"] for row in netflix["methods"]
)
show_text(f"""We wrote {netflix["ratings"]:,} synthetic ratings by {netflix["users"]:,} users in the Netflix Prize's layout, {netflix["gigabytes"]} GB of text. One process read them in {netflix["read_seconds"]:.0f} s and then ranked for 1,000 users with each of three
methods. It took **{total / 60:.1f} minutes in all and {netflix["peak_mb"] / 1000:.1f} GB**. Only those 1,000 users' neighbours were searched for.""")
table(
    [
        {
            "method": row["name"],
            "index and search (s)": row["fit_seconds"],
            "ranking (s)": row["predict_seconds"],
        }
        for row in netflix["methods"]
    ],
    1,
)
(default,) = scale["netflix-lists"]["rows"]
per_user = default["list_seconds"] / default["users_listed"]
seconds = netflix["read_seconds"] + default["fit_seconds"] + per_user * netflix["users"]
assert seconds < 3600 and default["peak_mb"] < 12_000
show_text(
    f"""Another process held the same ratings, with dates. It fitted the default method in {duration(default["fit_seconds"])}, gave {default["users_listed"]:,} users their lists in {duration(default["list_seconds"])}, and needed **{default["peak_mb"] / 1000:.1f} GB**.
At that rate, reading, fitting and everyone's lists take **{duration(seconds)}** on this one machine.
The made-up users choose their items by popularity alone, so the blend kept only {len(default["parts"])} parts. Real data keeps more, and would take a few times as long."""
)

# %% [markdown]
# ### A projection, not a measurement
#
# What would *all* the users take? We scaled the times for 1,000 users to everyone. Blocks of users
# are independent, so both the search and the ranking [spread over a Dask
# cluster](../manual/rerunning.md#on-several-machines). The projection assumes machines like ours and
# perfect balance. One machine reads the files and fits the default. It leaves out sending the
# model, a few GB, to each worker, and it overstates the neighbourhood methods, whose index is
# counted again for every 1,000 users. We have run Dask only with two workers on one machine.

# %% tags=["hide-input"]
shares = {
    f"{row['name']}: rank": (
        netflix["read_seconds"],
        row["fit_seconds"] + row["predict_seconds"],
    )
    for row in netflix["methods"]
}
shares["gp-rank: lists"] = (
    netflix["read_seconds"] + default["fit_seconds"],
    1000 * per_user,
)
table(
    [
        {"projected": job}
        | {
            f"{n} machine{'s' * (n > 1)}": duration(
                alone + spread * netflix["users"] / 1000 / n
            )
            for n in (1, 8, 64)
        }
        for job, (alone, spread) in shares.items()
    ]
)

# %% [markdown]
# (timing-commits)=
# ## When the timings were taken
#
# `make benchmark` takes them again. Unlike an accuracy, a timing is never marked as stale, because
# any edit can move it.

# %% tags=["hide-input"]
taken = {
    "Fit and rank, first runs, and the bare loop": [record["commit"]],
    "Reading a file": [read_record(record_path("reading", "synthetic"))["commit"]],
    "The thesis's timings": [
        read_record(record_path("thesis", name))["commit"] for name in THESIS_DATA
    ],
    "Larger data, and Netflix's size": [
        read_record(record_path("scale", part))["commit"] for part in scale
    ],
}
rows = [
    {"timings": what, "commit": ", ".join(sorted(set(commits)))}
    for what, commits in taken.items()
]
for shape in SHAPES:
    by_commit = {}
    for row in calls[shape]["result"]["rows"]:
        by_commit.setdefault(row["commit"], []).append(row["name"])
    most = max(by_commit, key=lambda commit: len(by_commit[commit]))
    others = [
        f"{commit} for {', '.join(names)}"
        for commit, names in by_commit.items()
        if commit != most
    ]
    rows.append(
        {"timings": f"Every call on {shape}", "commit": "; ".join([most, *others])}
    )
table(rows)
