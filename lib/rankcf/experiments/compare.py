"""Running several methods on the same splits."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import polars as pl

from rankcf import progress
from rankcf.data.datasets import cache_folder
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.data.splits import own_split
from rankcf.data.synthetic import synthetic
from rankcf.errors import RankCFError, unknown_name
from rankcf.evaluation.metrics import relevance_threshold
from rankcf.evaluation.protocols import Outcome, Protocol
from rankcf.evaluation.tuning import tune
from rankcf.experiments.comparison import Comparison, summarize
from rankcf.experiments.records import describe_data, new_record
from rankcf.methods.base import Method
from rankcf.methods.parallel import on_cluster
from rankcf.methods.registry import DEFAULT_METHOD, METHODS, make_method, method_class

THESIS_METHODS = ("pointcf", "eigenrank", "vsrank", "listcf")
PAPER_METHODS = ("ubcf", "ibcf", "svd", "nmf", "do-nmf")


@dataclass(frozen=True)
class Entry:
    """One row of a comparison: a method, changes to its settings, and what to call it."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    published: bool = False
    label: str = ""

    @property
    def name(self) -> str:
        return self.label or self.method

    def model(self) -> Method:
        model = make_method(self.method, self.published, **self.settings)
        model.check_settings()
        return model


class _Plan(NamedTuple):
    """What every run needs; a cluster's workers are sent it once."""

    ratings: Ratings
    test: Ratings | None
    protocol: Protocol
    seed: int
    trials: int

    def split(self, repeat: int) -> tuple[Ratings, Ratings]:
        if self.test is None:
            return self.protocol.split(self.ratings, self.seed, repeat)
        return own_split(self.ratings, self.protocol.sample(self.test, self.seed))


class _Run(NamedTuple):
    outcome: Outcome | None
    tuned: dict[str, Any] | None = None
    refusal: str = ""


def compare(
    data: Any = "ml-small",
    methods: Iterable[str | Entry] | None = None,
    *,
    protocol: str | Protocol = "holdout",
    test: Any = None,
    published: bool = False,
    settings: Mapping[str, Any] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    trials: int = 0,
    client: Any = None,
) -> Comparison:
    """Run methods on the same splits of `data`, or train on `data` and test on `test`.

    Random order and the protocol's baseline always take part. A key of `settings` is either a
    setting, for every method that has it, or "method.setting". `repeats` defaults to 1, or to
    every fold. With `trials`, each method is first tuned inside each training part. A Dask
    `client` spreads the runs over a cluster.
    """
    protocol = Protocol(protocol) if isinstance(protocol, str) else protocol
    entries = _entries(methods, protocol, published, settings or {})
    ratings = read_ratings(data)
    if test is not None and protocol.name in ("time", "given-n"):
        raise RankCFError(f"Protocol {protocol.name} makes its own test part: give no test file.")
    own_test = None if test is None else read_ratings(test)
    plan = _Plan(
        ratings, own_test, protocol if own_test else protocol.fitted_to(ratings), seed, trials
    )
    most = (
        1 if own_test or protocol.name == "time" else protocol.folds if protocol.is_top_n else 1000
    )
    repeats = (most if protocol.is_top_n else 1) if repeats is None else repeats
    if not 1 <= repeats <= most or seed < 0:
        raise RankCFError(f"This protocol takes 1 to {most} split(s), and a seed of 0 or more.")
    first_split = plan.split(0)

    groups = _sharing_a_fit(entries)
    jobs = [(repeat, group) for repeat in range(repeats) for group in groups]
    finished = (
        on_cluster(client, _run, plan, jobs, "Runs")
        if client
        else _run_here(plan, jobs, first_split)
    )
    runs: dict[str, list[_Run]] = {entry.name: [] for entry in entries}
    for number, ((_, group), results) in enumerate(zip(jobs, finished, strict=True), 1):
        for entry, run in zip(group, results, strict=True):
            runs[entry.name].append(run)
            score = (
                f"{protocol.headline} {run.outcome.metrics[protocol.headline]:.4f}"
                if run.outcome
                else "refused"
            )
            progress.say(f"[{number}/{len(jobs)}] {entry.name}: {score}")

    notes, rows, outcomes = [*ratings.notes, *first_split[1].notes], [], []
    for entry in entries:
        own = runs[entry.name]
        if refusal := max(run.refusal for run in own):
            if entry.name in ("random", protocol.baseline):
                raise RankCFError(refusal)
            notes.append(f"{entry.name} was not run: {refusal}")
            continue
        tuned = {"tuned": [run.tuned for run in own]} if trials else {}
        rows.append(
            {"label": entry.name, "method": entry.method, "settings": entry.model().settings}
            | tuned
        )
        outcomes.append([run.outcome for run in own if run.outcome])
    kind = "published settings" if published else f"tuned in {trials} trials" if trials else ""
    result = {
        "protocol": asdict(plan.protocol),
        "description": "; ".join(
            filter(None, [plan.protocol.describe(own_test.name if own_test else None), kind])
        ),
        "headline": protocol.headline,
        "baseline": protocol.baseline,
        "repeats": repeats,
        "seed": seed,
        "notes": notes,
    }
    result |= summarize(rows, outcomes, activity(first_split[0]))
    scale = first_split[1].source_scale or first_split[1].scale
    hits = {} if protocol.is_top_n else {"relevant_from": relevance_threshold(*scale)}
    return Comparison(new_record(describe_data(ratings), result) | hits)


def activity(train: Ratings) -> pl.DataFrame:
    """How many training ratings each user has."""
    return pl.DataFrame(
        {"user": train.users.values.cast(pl.String), "ratings": train.by_user.lengths}
    )


def _entries(
    methods: Iterable[str | Entry] | None,
    protocol: Protocol,
    published: bool,
    settings: Mapping[str, Any],
) -> list[Entry]:
    usual = (*PAPER_METHODS, "ease") if protocol.is_top_n else ("popularity", *THESIS_METHODS)
    asked = [methods] if isinstance(methods, str) else list(methods or ())
    if "all" in asked:
        asked = list(METHODS)
    asked = asked or [*usual, *([] if published else [DEFAULT_METHOD])]
    by_name: dict[str, Entry] = {}
    for one in ("random", protocol.baseline, *asked):
        entry = (
            one if isinstance(one, Entry) else Entry(method_class(one).name, published=published)
        )
        if (
            isinstance(one, Entry)
            and entry != by_name.get(entry.name, entry)
            and entry.name not in ("random", protocol.baseline)
        ):
            raise RankCFError(f"Two entries are called {entry.name!r}: give each a label.")
        by_name[entry.name] = entry
    entries = _with_settings(list(by_name.values()), settings)
    return [
        one for entry in entries for one in (_both_ways(entry) if protocol.is_top_n else [entry])
    ]


def _with_settings(entries: list[Entry], settings: Mapping[str, Any]) -> list[Entry]:
    known = {
        f"{prefix}{name}"
        for entry in entries
        for name in entry.model().settings
        for prefix in ("", f"{entry.method}.")
    }
    for key in settings:
        if key not in known:
            raise unknown_name(
                "setting", key, sorted(name for name in known if ("." in name) == ("." in key))
            )
    changed = []
    for entry in entries:
        keys = [
            (key, name)
            for name in entry.model().settings
            for key in (name, f"{entry.method}.{name}")
        ]
        own = {name: settings[key] for key, name in keys if key in settings}
        changed.append(replace(entry, settings={**entry.settings, **own}))
    return changed


def _both_ways(entry: Entry) -> list[Entry]:
    """A shortlist's work must not be credited to the method, so the method also runs without."""
    if not entry.model().shortlist:
        return [entry]
    alone = replace(entry, settings={**entry.settings, "shortlist": 0})
    return [alone, replace(entry, label=f"{entry.name} + shortlist")]


def _sharing_a_fit(entries: list[Entry]) -> list[list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        model = entry.model()
        fitted = {
            name: value
            for name, value in model.settings.items()
            if name not in model.SCORING_SETTINGS
        }
        groups.setdefault(json.dumps([entry.method, fitted]), []).append(entry)
    return list(groups.values())


def _run_here(
    plan: _Plan, jobs: list[tuple[int, list[Entry]]], split: tuple[Ratings, Ratings]
) -> Iterable[list[_Run]]:
    current = 0
    for repeat, group in jobs:
        if repeat != current:
            current, split = repeat, plan.split(repeat)
        yield _run(plan, (repeat, group), split)


def _run(
    plan: _Plan, job: tuple[int, list[Entry]], split: tuple[Ratings, Ratings] | None = None
) -> list[_Run]:
    """Fit once, and score each entry of the group."""
    (repeat, group), protocol = job, plan.protocol
    train, test = split or plan.split(repeat)
    model, tuned = group[-1].model(), {}
    _warm_up(model, protocol)
    try:
        if plan.trials:
            journal, fixed = cache_folder() / "tuning.log", tuple(group[-1].settings)
            tuned = tune(
                model, train, protocol, plan.trials, plan.seed + repeat, journal, fixed
            ).settings
            model = model.with_settings(**tuned)
        seconds = protocol.fit(model, train, test)
    except RankCFError as error:
        return [_Run(None, refusal=str(error))] * len(group)
    runs = []
    for entry in group:
        wanted = entry.model().settings | tuned
        twin = model.rescored(**{name: wanted[name] for name in model.SCORING_SETTINGS})
        try:
            runs.append(_Run(protocol.measure(twin, test, seconds), tuned))
        except RankCFError as error:
            runs.append(_Run(None, refusal=str(error)))
    return runs


_warmed: set[str] = set()


def _warm_up(model: Method, protocol: Protocol) -> None:
    """Pay for a method's imports outside its timing."""
    if model.name not in _warmed:
        _warmed.add(model.name)
        with suppress(RankCFError):  # a real fault will show again on the real data
            model.with_settings().fit(synthetic(60, 30, 500), lazy=not protocol.is_top_n)
