"""The book's experiments. Each takes a data set and returns the result part of a record."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rankcf.data.datasets import cache_folder
from rankcf.data.ids import mix
from rankcf.data.ratings import Ratings
from rankcf.data.splits import holdout, kfold, sample_users
from rankcf.evaluation.protocols import Protocol
from rankcf.evaluation.tuning import tune
from rankcf.experiments import audit
from rankcf.experiments.compare import compare
from rankcf.experiments.entries import PAPER_METHODS, THESIS_METHODS, Entry
from rankcf.experiments.records import read_record, record_path
from rankcf.methods.registry import BUILT_IN, make_method

Result = dict[str, Any]

THESIS_DATA = ("ml-1m", "eachmovie-sample", "netflix-sample")
VERDICT_DATA = ("ml-100k", *THESIS_DATA)
SAMPLED = Protocol(max_users=2000)  # for studies with many entries
TRIALS = 6
TUNABLE = [name for name in BUILT_IN if name not in ("random", "popularity", "ubcf")]
# Early stopping is a search of its own, and would give DO-NMF a larger budget than the others.
UNTUNED: dict[str, dict[str, Any]] = {"do-nmf": {"validation": 0.0, "passes": 6}}
FINDERS = ("svd", "nmf", "do-nmf", "ease")


class Setup(NamedTuple):
    ratings: Ratings
    folder: Path  # where earlier studies' records are
    client: Any = None
    checking: bool = False

    def compare(self, entries: Any, data: Ratings | None = None, **options: Any) -> Result:
        return compare(data or self.ratings, entries, client=self.client, **options).result

    def tuned(self) -> dict[str, Any]:
        return read_record(record_path("tuning", self.ratings.name, self.folder))["result"][
            "methods"
        ]


class Study(NamedTuple):
    run: Callable[[Setup], Result]
    datasets: tuple[str, ...]


def thesis(setup: Setup) -> Result:
    """Koskela's Tables 8 and 9 and his timings."""
    return setup.compare(None, published=True, repeats=5)


def paper(setup: Setup) -> Result:
    """Ifada et al.'s Tables 2 and 3 under the protocol that they state."""
    return setup.compare(PAPER_METHODS, published=True, protocol="top-n")


def paper_audit(setup: Setup) -> Result:
    return {"ceiling": audit.ceiling(setup.ratings), "slips": audit.slips(setup.ratings)}


def top_n(setup: Setup) -> Result:
    """Every method's defaults at finding items. NMF's defaults are DO-NMF's start."""
    extra = Entry("do-nmf", {"factors": 32, "ridge": 40.0}, label="do-nmf, ridge start")
    return setup.compare([*BUILT_IN, extra], protocol="top-n")


def donmf_variants(setup: Setup) -> Result:
    """One change at a time to DO-NMF, judged inside the first fold's training part."""
    changes: dict[str, dict[str, Any]] = {
        "defaults": {},
        "no ascent": {"passes": 0},
        "temperature 1": {"temperature": 1.0},
        "temperature 0.1": {"temperature": 0.1},
        "exponential gain": {"gain": "exponential"},
        "no penalty": {"penalty": 0.0},
        "plain steps of 0.05": {"optimizer": "plain", "step": 0.05},
        "100 passes": {"passes": 100},
        "64 factors": {"factors": 64},
        "ridge start": {"factors": 32, "ridge": 40.0},
        "ridge start, no ascent": {"factors": 32, "ridge": 40.0, "passes": 0},
    }
    fixed = {"validation": 0.0, "passes": 12}
    entries = [Entry("do-nmf", fixed | change, label=label) for label, change in changes.items()]
    return setup.compare([*entries, "ease"], kfold(setup.ratings)[0], protocol="top-n", seed=1)


def listcf_top_k(setup: Setup) -> Result:
    """The trade-off of the thesis's section 3.1.4, on 1,000 users."""
    entries = [Entry("listcf", {"top_k": k}, True, f"top-{k}") for k in (1, 2, 3)]
    entries += [
        Entry("listcf", {"top_k": k, "aggregation": "mean"}, True, f"top-{k}, mean")
        for k in (1, 2, 3)
    ]
    return setup.compare(entries, sample_users(setup.ratings, 1000))


def given(n: int, setup: Setup) -> Result:
    """CoFiRank's published figures are all for ml-100k, so it runs only there."""
    entries = [
        Entry("cofirank", {"loss": loss, "penalty": penalty}, True, f"cofirank, {loss} loss")
        for loss, penalty in (("ndcg", 1.0), ("ordinal", 0.3))
        if setup.ratings.name == "ml-100k"
    ]
    entries += [Entry("listrank-mf", published=True), Entry("gp-rank")]
    return setup.compare(entries, protocol=Protocol("given-n", given=n))


def ingredients(setup: Setup) -> Result:
    """Similarity by overlap weighting by aggregation, with all else equal and no prior."""
    similarities = ("pearson", "tau", "kl", "weighted-tau", "term-cosine")
    entries = [
        Entry(
            "pointcf",
            {"similarity": s, "overlap": o, "aggregation": a, "prior": 0.0},
            label=f"{s} | {o} | {a}",
        )
        for s, o, a in product(similarities, ("none", "shrink"), ("mean", "greedy", "listwise"))
    ]
    return setup.compare(entries, protocol=SAMPLED)


def neighborhood_size(setup: Setup) -> Result:
    sizes = product(THESIS_METHODS, (10, 30, 100, 300, 1000))
    entries = [
        Entry(method, {"neighbors": k, "prior": 0.0}, label=f"{method} | {k}")
        for method, k in sizes
    ]
    return setup.compare(entries, protocol=SAMPLED)


def personal_scales(setup: Setup) -> Result:
    """Half the users double their gaps and the others shift by 0 to 5; no order changes."""
    train, test = holdout(setup.ratings)
    draw = np.repeat(mix(train.users.hashes, 7) % np.uint64(12), train.by_user.lengths).astype(
        float
    )
    steps = train.by_user.values - train.scale[0]
    distorted = train.with_values(np.where(draw < 6, steps + draw, 2 * steps))
    entries = [Entry(method, {"rescale": False}) for method in THESIS_METHODS]
    methods = [*entries, "biased-mf", "gp-rank"]
    return setup.compare(
        methods, distorted, test=replace(test, name="the true ratings"), protocol=SAMPLED
    )


def tuning(setup: Setup) -> Result:
    """The same budget for every method. A check runs only each winner again."""
    train, methods = holdout(setup.ratings)[0], {}
    for name in TUNABLE:
        model = make_method(name, **UNTUNED.get(name, {}))
        if setup.checking:
            methods[name] = stored = setup.tuned()[name]
            stored["score"] = tune(
                model.with_settings(**stored["settings"]), train, SAMPLED, 1
            ).score
        else:
            methods[name] = tune(
                model, train, SAMPLED, TRIALS, 0, cache_folder() / "tuning.log"
            )._asdict()
    return {"trials": TRIALS, "methods": methods}


def tuned(setup: Setup) -> Result:
    """The winners of `tuning`, on the test part that tuning never saw."""
    return setup.compare(
        [
            Entry(name, UNTUNED.get(name, {}) | found["settings"])
            for name, found in setup.tuned().items()
        ]
    )


def defaults(setup: Setup) -> Result:
    """The default settings of every method that predicts preference."""
    return setup.compare([name for name in TUNABLE if name not in FINDERS])


STUDIES = {
    "thesis": Study(thesis, ("ml-small", *THESIS_DATA)),
    "paper": Study(paper, ("ml-100k",)),
    "paper-audit": Study(paper_audit, ("ml-100k",)),
    "top-n": Study(top_n, ("ml-100k",)),
    "donmf-variants": Study(donmf_variants, ("ml-100k",)),
    "listcf-top-k": Study(listcf_top_k, ("ml-1m",)),
    "given-10": Study(partial(given, 10), ("ml-100k",)),
    "given-20": Study(partial(given, 20), ("ml-100k",)),
    "given-50": Study(partial(given, 50), ("ml-100k", "ml-1m")),
    "defaults": Study(defaults, ("ml-small", "ml-latest-small", "movietweetings-100k", "ml-1m")),
    "ingredients": Study(ingredients, VERDICT_DATA),
    "neighborhood-size": Study(neighborhood_size, VERDICT_DATA),
    "personal-scales": Study(personal_scales, VERDICT_DATA),
    "tuning": Study(tuning, VERDICT_DATA),
    "tuned": Study(tuned, VERDICT_DATA),
}
