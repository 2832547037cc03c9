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
# makes that much worse. Each user's training ratings go through an increasing function of that
# user's own. Nobody's order changes, and the test uses the true ratings. [The
# verdict](../findings/verdict.ipynb) reads its records, and those of the study `scales-curved`, which
# runs this notebook with that distortion.
#
# | Distortion | What happens to a user's scale |
# |---|---|
# | `curved` | Seen as 0 to 1, it is raised to a power between 1/4 and 4 |
# | `uneven` | Five evenly spaced points on it move to five random points, in the same order |
# | `linear` | It is shifted or stretched, which Pearson's correlation ignores by construction |
#
# EigenRank and ListCF still read the sizes of rating gaps, as do VSRank's weights. So we add
# `order only`: Kendall's tau with votes by sign, which only the crowd's prior keeps from being
# blind to any such distortion.

# %% tags=["opening", "remove-input", "nbval-ignore-output"]
from rankcf_book.opening import Opening

opening = Opening("personal-scales")

# %% tags=["hide-input"]
import numpy as np

import rankcf
from rankcf import Entry, Protocol
from rankcf.data.ids import mix
from rankcf.experiments.parameters import Parameters, parse_names
from rankcf.report import plots
from rankcf.report.notebook import read_dataset, results, save_results, show
from rankcf_book.findings import standings

# %% tags=["parameters", "hide-input"]
dataset = "ml-small"  # a file, a folder or a data set's name
# Options of read_ratings, such as "user=kunde"
reading = ""
methods = "pointcf,eigenrank,vsrank,listcf"
others = "biased-mf,gp-rank"  # these always map the ratings onto 1 to 5
distortion = "uneven"
largest_power = 4.0  # of "curved"
stretch = 2.0  # of "linear"
largest_shift = 5  # likewise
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


# %% tags=["hide-input"]
def curved(x, draws):
    return x ** (largest_power ** (2 * draws[:, 0] - 1))


def uneven(x, draws):
    knots, rows = np.sort(draws, axis=1), np.arange(len(x))
    below = np.minimum(4 * x, 3).astype(int)
    return knots[rows, below] + (4 * x - below) * np.diff(knots)[rows, below]


def linear(x, draws):
    shift = np.floor(draws[:, 1] * (largest_shift + 1)) / 4
    return np.where(draws[:, 0] < 0.5, x + shift, stretch * x)


distortions = {"curved": curved, "uneven": uneven, "linear": linear}
if distortion not in distortions:
    raise rankcf.RankCFError(
        f"There is no distortion {distortion!r}. Choose from: {', '.join(distortions)}."
    )


class Distorting(Protocol):
    def fit(self, model, train, test):
        (low, high), rated = train.scale, train.by_user
        draws = mix(seed, train.users.hashes[:, None], np.arange(5), 7) / 2.0**64
        x = distortions[distortion](
            (rated.values - low) / (high - low), draws[rated.row_of_entry()]
        )
        return super().fit(model, train.with_values(1 + 4 * x), test)


# %% tags=["record", "hide-input"]
entries = [Entry(method, {"rescale": False}) for method in parse_names(methods)]
order_only = Entry("eigenrank", {"rescale": False, "vote": "sign"}, label="order only")
comparison = rankcf.compare(
    ratings,
    [*entries, order_only, *parse_names(others)],
    protocol=Distorting(max_users=max_users),
    test=read_dataset(test, reading) if test else None,
    splits=splits,
    seed=seed,
    client=scheduler,
)
save_results(comparison, ratings, save_as)
results(comparison)

# %% tags=["hide-input"]
show(plots.leads(comparison), "Each method's lead over the baseline, with its interval")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
opening.answer(standings(comparison, "pointcf"), parameters)
