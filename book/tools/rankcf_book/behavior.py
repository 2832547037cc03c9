"""What the library does on a few small samples, as figures that a result record keeps.

A record is stale once these figures move, however the code behind them has changed. They detect
change, and say nothing of whether a method is right.
"""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

from rankcf import progress
from rankcf.data.ids import hash_ids
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.data.splits import densest_part, holdout
from rankcf.errors import DataWarning
from rankcf.evaluation.protocols import Protocol
from rankcf.evaluation.tuning import tune
from rankcf.experiments.compare import compare
from rankcf.methods.registry import BUILT_IN, make_method

Behavior = dict[str, dict[str, Any]]  # by probe, its figures by kind

# Processors round differently. That moves scores a little, and may swap two items that nearly tie.
TOLERANCES = {"scores": 2e-4, "order": 2e-3, "metrics": 1e-5}
# Caps on settings. Low ones make the small samples meet the limits that large data meets, such as
# having more users than neighbours. Few passes keep rounding errors small.
LIMITS = {"neighbors": 20, "head": 40, "questions": 20, "passes": 8, "iterations": 10}
ONLY_FOR_LISTS = ("shortlist", "dislike", "smoothing", "liking")  # settings that `rank` ignores
# The samples and the protocol of each job. Each similarity has a fast form for each shape of data.
JOBS = {
    "rank": [(sample, Protocol(per_user=5)) for sample in ("stars", "continuous", "sparse")],
    "top-n": [(sample, Protocol("top-n")) for sample in ("stars", "sparse")],
    "next": [("stars", Protocol("next")), ("events", Protocol("next", repeats=True))],
    "last": [("ordered", Protocol("last"))],
}


def behavior_of(result: dict[str, Any]) -> Behavior:
    """Today's figures for the protocol, the methods and any tuning behind a record's result."""
    protocol = result.get("protocol", {}).get("name", "holdout")
    job = protocol if protocol in JOBS else "rank"
    searched = result.get("methods") or result.get("searches") or {}
    rows = [*result.get("entries", ()), *result.get("slips", ())]
    rows += [{"method": name} for name in searched]
    quietly = patch.object(progress, "enabled", False)
    with quietly, warnings.catch_warnings(action="ignore", category=DataWarning):
        found = {f"protocol {protocol}": _protocol_figures(protocol)}
        for name, published, changes in _variants(rows):
            label = [name, *["published"] * published, *(f"{key}={one}" for key, one in changes)]
            found[" ".join(label)] = _method_figures(name, published, changes, job)
        if searched:
            found["tuning"] = _tuning_figures()
    for name in searched.keys() & BUILT_IN:
        found[f"{name} search"] = {"space": repr(make_method(name).SEARCH)}
    return dict(sorted(found.items()))


def moved(stored: Behavior, fresh: Behavior) -> list[str]:
    """The probes whose figures differ by more than rounding can explain."""

    def agrees(kind: str, old: Any, new: Any) -> bool:
        if kind not in TOLERANCES or np.shape(old) != np.shape(new):
            return old == new
        return np.allclose(old, new, TOLERANCES[kind], TOLERANCES[kind])

    return [
        probe
        for probe, figures in fresh.items()
        if not all(agrees(kind, stored.get(probe, {}).get(kind), figures[kind]) for kind in figures)
    ]


def _variants(rows: list[dict[str, Any]]) -> Iterator[tuple[str, bool, tuple]]:
    """Each method by default, as published, and with each other formula that a row chose."""
    for row in (row for row in rows if row["method"] in BUILT_IN):
        name, defaults = row["method"], make_method(row["method"]).settings
        yield name, False, ()
        yield name, True, ()
        for key, value in row.get("settings", {}).items():
            is_choice = isinstance(value, str | bool) or key == "top_k"
            if is_choice and value != defaults.get(key, value):
                yield name, False, ((key, value),)


@cache
def _method_figures(name: str, published: bool, changes: tuple, job: str) -> dict[str, Any]:
    model = make_method(name, published, **dict(changes))
    unused = ONLY_FOR_LISTS if job == "rank" else ()
    settings = {key: value for key, value in model.settings.items() if key not in unused}
    limits = LIMITS | {"passes": 2} if published else LIMITS  # published DO-NMF magnifies rounding
    model.set_params(**{key: min(settings[key], limits[key]) for key in limits.keys() & settings})
    scores, order = [], []
    for sample, protocol in JOBS[job]:
        train, test = protocol.split(_samples()[sample], seed=0)
        if train.events and model.needs_ratings:
            continue
        model.fit(train)
        lists = model.rank(test) if job == "rank" else model.recommend(repeats=protocol.repeats)
        scores += [lists["score"].std(), lists.filter(rank=1)["score"].mean()]
        # A number for each item makes a sum that moves when items change places.
        order.append(np.mean(hash_ids(lists["item"]) / 2.0**60 / lists["rank"].to_numpy()))
    return {
        "scores": _rounded(scores),
        "order": _rounded(order),
        "settings": repr(sorted(settings.items())),
    }


@cache
def _protocol_figures(name: str) -> dict[str, Any]:
    """Whole comparisons of the baselines, on the protocol's splits and on a given one."""
    stars, protocol = _samples()["stars"], Protocol(name, max_users=100)
    train, test = protocol.split(stars, seed=1)
    asked: Any = {"methods": ["popularity", "item-mean"], "protocol": protocol}
    splits, sweep = 1 if name == "next" else min(protocol.split_counts[1], 2), {"damping": [1, 20]}
    own = compare(stars, splits=splits, settings=sweep, **asked)
    given = compare(train, test=test, published=True, **asked)
    tables = (one.table().select("^.*@.*$", "low", "vs_baseline_low") for one in (own, given))
    return {
        "metrics": _rounded([table.to_numpy().sum(axis=0) for table in tables]),
        "settings": repr(given.entry("item-mean")["settings"]),
        "spared": holdout(stars, spared=test)[1].fingerprint,
    }


@cache
def _tuning_figures() -> dict[str, Any]:
    found = tune("item-mean", _samples()["stars"], trials=6)
    tried = [(one["settings"].get("damping", 0), one["score"]) for one in found.trials]
    return {"metrics": _rounded([*np.ravel(tried), found.score])}


@cache
def _samples() -> dict[str, Ratings]:
    """Parts of the bundled ratings, with made-up times so that users return after any cut."""
    small = read_ratings("ml-small")
    dense = densest_part(small, 150, 80)
    stars = dense.to_frame().with_columns(timestamp=dense.pair_hashes(1) % 10**7)
    jitter = dense.pair_hashes(2) / 2.0**65
    repeated = stars.gather_every(3).with_columns(timestamp=10**7 - pl.col("timestamp"))
    titles = pl.DataFrame(list(small.titles.items())[::3], ["item", "title"], orient="row")
    return {
        "stars": read_ratings(stars),
        "continuous": dense.with_values(dense.by_user.values + jitter),
        "sparse": densest_part(small.select(small.pair_hashes(3) % 5 == 0), 150, 400),
        "ordered": read_ratings(stars.sort("timestamp")[:, :2], ordered=True, items=titles),
        "events": read_ratings(pl.concat([stars, repeated]).drop("rating"), items=titles),
    }


def _rounded(figures: Any) -> list[float]:
    return [float(f"{one:.7g}") for one in np.ravel(figures)]
