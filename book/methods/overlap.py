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
# # Overlap weighting: trust thin evidence less
#
# ```{index} significance weighting, prior; in neighbourhood methods
# ```
#
# Ann shares two films with you and agrees about both, so her correlation with you is 1. Ben shares
# eighty and agrees about most, for a correlation of 0.6. Whose advice would you take?
# [PointCF](pointcf.ipynb) takes Ann's, and that is why it lost to item mean.

# %%

import numpy as np

import rankcf
from rankcf import Entry
from rankcf.experiments.parameters import Parameters
from rankcf.report import plots
from rankcf.report.chapters import chapter
from rankcf.report.notebook import read_dataset, results, show
from rankcf_book.examples import as_ratings, corner, scores_of, show_top, someone
from rankcf_book.findings import is_ours

# %% tags=["parameters"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
user = "100"  # or, in data without this id, a fairly active user
neighbors = [5, 15, 50, 150, 500]  # the sizes in the figure with a slider
seed = 0  # of all that is random
parameters = Parameters(globals())

# %%
parameters.check()
ratings = read_dataset(dataset, reading)
pearson = chapter("similarity").pearson
nearest = chapter("pointcf").nearest
predicted_ratings = chapter("pointcf").predicted_ratings
damped_mean = chapter("baselines").damped_mean

# %% [markdown]
# ## Who gets chosen
#
# Let us look at one real user's correlation with everybody else, beside the {term}`overlap` $c$ on
# which each correlation rests.

# %%
who = someone(ratings, user)
others = (
    rankcf.PointCF.published()
    .fit(ratings, lazy=True)
    .similarities(who)
    .remove(user=who)
)
shared, plain = others["shared"].to_numpy(), others["similarity"].to_numpy()


def top_50(similarity):
    return similarity >= np.sort(similarity)[-50:].min() - 1e-9


print(f"median overlap of all: {np.median(shared):.0f}")
print(f"median overlap of the 50 most similar: {np.median(shared[top_50(plain)]):.0f}")

# %% tags=["remove-cell"]
if (
    is_ours(ratings) and seed == 0 and user == "100"
):  # what the text says of the bundled ratings
    assert np.median(shared[top_50(plain)]) < np.median(shared)

# %% [markdown]
# In the bundled ratings, the chosen neighbours share *fewer* films with our user than a random
# person does. We met this effect with the plain item mean. A correlation from $c$ films has noise
# of about $1/\sqrt c$, so the extreme values come from the smallest overlaps, and picking the top
# of a noisy ranking picks the noise.
#
# ## Step 1: shrink the similarity
#
# The remedy is also the same. Before we see any shared film, our best guess at two users'
# similarity is about 0. We treat the measured $s$ as the mean of $c$ observations, and add $h$
# imaginary observations of 0, as in the damped mean {eq}`damped-mean`:
#
# $$
# \frac{c \cdot s + h \cdot 0}{c + h} = s \cdot \frac{c}{c + h}.
# $$ (shrunk-similarity)
#
# We call any such factor {term}`overlap weighting`. The idea is not ours. As described in the wider
# literature, {eq}`shrunk-similarity` is the *shrinkage* of {cite:t}`koren2008`, and the factor
# $\min(c/h, 1)$ is the earlier *significance weighting* of {cite:t}`herlocker2002`. The library
# also has $c/h$ with no cap, which we will meet in ListCF.


# %%
def overlap_weight(shared, overlap="shrink", scale=50):
    return {
        "none": 1.0,
        "shrink": shared / (shared + scale),
        "capped": np.minimum(shared / scale, 1.0),
        "linear": shared / scale,
    }[overlap]


print(f"Ann {1.0 * overlap_weight(2):.2f}, Ben {0.6 * overlap_weight(80):.2f}")
weighted = plain * overlap_weight(shared)

# %% tags=["hide-input"]
canvas, panels = plots.figure(2, height=3)
for axes, values, name in zip(
    panels, (plain, weighted), ("Pearson", "Pearson × c / (c + 50)"), strict=True
):
    chosen = top_50(values)
    axes.scatter(shared[~chosen], values[~chosen], s=7, color=plots.GREY)
    axes.scatter(
        shared[chosen],
        values[chosen],
        s=14,
        color=plots.BLUE,
        label="the 50 most similar",
    )
    axes.set(xlabel="shared films, c", ylabel=name)
panels[0].legend(frameon=False, loc="lower right")
show(
    canvas,
    "One user's similarity to all the others against their overlap, before and after weighting",
    "funnel",
)

# %% [markdown]
# On the left of {numref}`funnel`, the cloud is a funnel whose wide end supplies the neighbours. All
# of them lie on
# top of each other in its upper left corner. On
# the right, a neighbour needs both agreement and evidence. The weighting also favours people who
# have rated many films, and they are more likely to have an opinion on the film that we ask about.
#
# ## Step 2: let the crowd vote
#
# The prediction has the same weakness as the similarity. If only one neighbour rated a film, the
# weighted mean is that neighbour's opinion, however small their weight is. So we add one more
# neighbour, *the crowd*, who gives every film its damped mean $\mu_i$ and whose own mean is the
# overall mean $\mu$. Its weight $w_0$ is the setting `prior`. With $s_{uv}$ now the weighted
# similarity,
#
# $$
# \hat r_{ui} = \bar r_u + \frac{w_0\,(\mu_i - \mu) + \sum_v s_{uv}\,(r_{vi} - \bar r_v)}{w_0 + \sum_v s_{uv}}.
# $$ (pointcf-prior)
#
# Where many neighbours speak, they drown the crowd out. Where none does, {eq}`pointcf-prior` falls
# back on the order of item mean.
#
# ## The whole recommender


# %%
def careful_pointcf(R, user, k=200, scale=50, prior=0.3):
    shared = (~np.isnan(R + R[user])).sum(axis=1)
    similarity = np.array([pearson(R[user], other) for other in R])
    neighbors, weights = nearest(
        similarity * overlap_weight(shared, "shrink", scale), user, k
    )
    votes = np.vstack([R[neighbors], damped_mean(R)])
    means = np.append(np.nanmean(R[neighbors], axis=1), np.nanmean(R))
    return predicted_ratings(
        votes, np.append(weights, prior), means, np.nanmean(R[user])
    )


R, titles = corner(ratings)
unseen = np.flatnonzero(np.isnan(R[0]))
show_top(careful_pointcf(R, 0)[unseen], unseen, titles)

# %% [markdown]
# ## The same in the library
#
# These are the defaults of {ref}`PointCF <api-pointcf>`. The settings `overlap`, `overlap_scale`
# and `prior` are shared by all the user-based methods.

# %%
model = rankcf.PointCF().fit(as_ratings(R))
assert np.allclose(scores_of(model, 0, unseen), careful_pointcf(R, 0)[unseen])

# %% [markdown]
# ## On real ratings
#
# We start from the published method and make one repair at a time.

# %%
entries = [
    Entry("pointcf", published=True, label="published"),
    Entry("pointcf", {"overlap": "shrink"}, True, "+ overlap weighting"),
    Entry("pointcf", {"overlap": "shrink", "prior": 0.3}, True, "+ the crowd"),
    Entry("pointcf", label="+ 200 neighbours: the defaults"),
]
comparison = rankcf.compare(ratings, entries, splits=5, seed=seed)
results(comparison)

# %% tags=["remove-cell"]
if is_ours(ratings) and seed == 0:  # what the text says of the bundled ratings
    assert comparison.beats("+ overlap weighting", "published") and comparison.beats(
        "+ the crowd", "+ overlap weighting"
    )
    assert comparison.beats(entries[-1].label, "item-mean")

# %% [markdown]
# On the bundled ratings, both repairs help, and together they take PointCF from well below item
# mean to above it. You can explore how they interact with the number of neighbours in
# {numref}`overlap-slider`. Drag the slider, which starts in the middle, down to 0 to turn overlap
# weighting off.


# %% tags=["remove-cell"]
def show_slider(frames, setting, caption, name, xaxis, yaxis):
    """`frames` maps each value of the setting to its curves, as {label: (x, y)}.

    Every position is computed beforehand, so the figure works without Python. The first
    curve is the fixed reference, and is grey. The axes take Plotly's options.
    """
    import sys

    from IPython.display import display
    from plotly.graph_objects import Figure

    figure, start = Figure(), len(frames) // 2
    colors, dashes = ("#999999", "#0072B2", "#E69F00"), ("solid", "solid", "dash")
    owners = [value for value, curves in frames.items() for _ in curves]
    for place, curves in enumerate(frames.values()):
        for (label, points), color, dash in zip(
            curves.items(), colors, dashes, strict=False
        ):
            x, y = ([round(float(one), 4) for one in values] for values in points)
            line = {"color": color, "dash": dash}
            figure.add_scatter(
                x=x, y=y, name=label, mode="lines", line=line, visible=place == start
            )
    steps = [
        {
            "label": str(value),
            "method": "restyle",
            "args": ["visible", [one == value for one in owners]],
        }
        for value in frames
    ]
    slider = {
        "active": start,
        "steps": steps,
        "currentvalue": {"prefix": f"{setting} = "},
    }
    figure.update_layout(
        template="none",
        paper_bgcolor="white",
        height=440,
        margin={"l": 60, "r": 20, "t": 50, "b": 20},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        sliders=[slider | {"pad": {"t": 50}}],
        xaxis=xaxis
        | {"fixedrange": True},  # or a finger could not scroll past the figure
        yaxis=yaxis | {"fixedrange": True},
    )
    config = {"displayModeBar": False, "responsive": True}
    if "google.colab" in sys.modules:  # whose pages lack Plotly's script
        figure.show(config=config)
        return
    html = figure.to_html(
        config,
        include_plotlyjs=False,
        full_html=False,
        div_id=f"plot-{name}",
        default_height=440,
    )
    bundle = {"text/html": html, "application/vnd.plotly.v1+json": figure.to_dict()}
    display(bundle, raw=True, metadata={"figure": {"caption": caption, "name": name}})


# %% tags=["hide-input", "nbval-ignore-output"]
scales, priors = (0, 2, 10, 50, 250), {"without the crowd": 0.0, "with the crowd": 0.3}
sizes = sorted(set(neighbors))
train, test = rankcf.Protocol().split(ratings, seed)


def test_ndcg(model):
    return rankcf.Protocol().measure(model, test).metrics["ndcg@10"]


frames, floor = {}, test_ndcg(rankcf.ItemMean().fit(train))
for h in scales:
    weighting = {"overlap_scale": h} if h else {"overlap": "none"}
    fits = [rankcf.PointCF(neighbors=k, **weighting).fit(train) for k in sizes]
    frames[h] = {"item mean": (sizes, [floor] * len(sizes))} | {
        name: (sizes, [test_ndcg(one.rescored(prior=prior)) for one in fits])
        for name, prior in priors.items()
    }
heights = [y for curves in frames.values() for _, ys in curves.values() for y in ys]
show_slider(
    frames,
    "overlap scale h",
    "PointCF's accuracy on one split against its number of neighbours. The slider sets the strength of overlap weighting.",
    "overlap-slider",
    xaxis={"title": "neighbours", "type": "log", "tickvals": sizes},
    yaxis={"title": "NDCG@10", "range": [min(heights) - 0.003, max(heights) + 0.003]},
)

# %% [markdown]
# Keep this chapter in mind as you read the next few. The thesis compares PointCF with three ranking
# methods. Two of those three have overlap weighting hidden inside them, and its PointCF, as we read
# it, has none.
#
# ## Exercises
#
# **1. By hand.** With $h = 50$, how many films must somebody with a correlation of 0.3 share with
# you to outweigh Ann?

# %% tags=["hide-cell"]
# We need 0.3 c / (c + 50) > 2 / 52, which is 15.6 c > 2 c + 100, or c > 7.35.
print(next(c for c in range(99) if 0.3 * overlap_weight(c) > overlap_weight(2)))

# %% [markdown]
# **2. Implement.** Overlap weighting does two things: it changes who is chosen, and it changes how
# much each chosen neighbour counts. Write a version that does only the first.


# %% tags=["hide-cell"]
def chosen_carefully(R, user, k=20):
    shared = (~np.isnan(R + R[user])).sum(axis=1)
    similarity = np.array([pearson(R[user], other) for other in R])
    chosen, _ = nearest(similarity * overlap_weight(shared), user, k)
    means = np.nanmean(R, axis=1)
    return predicted_ratings(R[chosen], similarity[chosen], means[chosen], means[user])


show_top(chosen_carefully(R, 0)[unseen], unseen, titles, 3)

# %% [markdown]
# **3. Experiment.** Does the shape of the weighting matter, or only that there is one? Compare the
# library's four forms.

# %% tags=["hide-cell"]
shapes = {"overlap": ["none", "shrink", "capped", "linear"], "prior": 0.0}
results(rankcf.compare(ratings, ["pointcf"], settings=shapes, seed=seed))
