"""Running several methods on the same splits."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from operator import index
from typing import Any

import polars as pl

from rankcf import progress
from rankcf.compute.cluster import connect, on_cluster, send_by_value
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ranked, read_ratings
from rankcf.errors import RankCFError
from rankcf.evaluation.metrics import lists_frame, relevance_threshold, scale_of
from rankcf.evaluation.protocols import Outcome, Protocol
from rankcf.evaluation.scoring import doubts
from rankcf.experiments.comparison import Comparison, summarize
from rankcf.experiments.entries import (
    PAPER_METHODS,
    THESIS_METHODS,
    Asked,
    Contestant,
    contestants_for,
    sharing_a_fit,
)
from rankcf.experiments.precompile import compiling_ahead
from rankcf.experiments.records import describe_data, new_record
from rankcf.experiments.runs import Plan, Run, Split, run_group, run_here
from rankcf.methods.registry import DEFAULT_METHOD


def compare(
    data: Any = "ml-small",
    methods: Iterable[Asked] | Asked | None = None,
    *,
    protocol: str | Protocol | None = None,
    test: Any = None,
    lists: Mapping[str, Any] | None = None,
    published: bool = False,
    settings: Mapping[str, Any] | None = None,
    cutoffs: Sequence[int] | None = None,
    relevant: float | None = None,
    repeats: int | bool | None = None,
    seed: int = 0,
    trials: int = 0,
    client: Any = None,
) -> Comparison:
    """Run methods on the same splits of `data`, or train on `data` and test on `test`.

    A method is a name, "FILE.py:Class", a class, an `Entry`, or a model, of which only the
    settings are used. Random order and the protocol's baseline always take part. `lists` adds
    other libraries' output for `test`, as {label: frame or file}.

    A key of `settings` is either a setting, for every method that has it and does not give it
    itself, or "method.setting". A list of values is a sweep, with a row for each. `protocol` is
    "holdout", or for events "top-n", and `cutoffs` and `relevant` are as in `Protocol`. `repeats`
    is the number of splits, by default 1 or every fold; `repeats=True` lets seen items be found.
    With `trials`, each method is first tuned inside each training part. A
    Dask `client`, or a scheduler's address, spreads the runs over a cluster.
    """
    seed, trials = index(seed), index(trials)  # NumPy's integers are not JSON
    ratings, own_test = read_ratings(data), None if test is None else read_ratings(test)
    protocol = Protocol.of(
        protocol,
        ratings if ratings.events else own_test,
        cutoffs=cutoffs,
        relevant=relevant,
        repeats=repeats is True or None,
    )
    contestants = contestants_for(
        methods or _usual(protocol, ratings, published), protocol, published, settings or {}
    )
    groups = [[one] for one in contestants] if trials else sharing_a_fit(contestants)
    if test is not None and protocol.per_user is not None:
        raise RankCFError("The test file says what is held out: give no number for each user.")
    if lists and test is None:
        raise RankCFError(
            "Outside lists need the split that they were made for: give its training part as the "
            "data and its test part with --test (in Python: test=). `rankcf split` writes both."
        )
    protocol = protocol if own_test else protocol.fitted_to(ratings)
    plan = Plan(ratings, own_test, protocol, seed, trials, groups)
    repeats, first_split = (
        _repeats(plan, None if isinstance(repeats, bool) else repeats),
        plan.split(0),
    )
    if (first_split[0].items.find(first_split[1].items.values) < 0).all():
        raise RankCFError(
            f"{ratings.name} is too thin to compare methods on: no held-out item is in the "
            "training part. Collaborative filtering needs items that several users share."
        )

    notes, rows, outcomes = [*ratings.notes, *first_split[1].notes], [], []
    outside = {}
    for label, source in (lists or {}).items():  # before the long work, as they may be refused
        if label in [one.label for one in contestants]:
            raise RankCFError(f"Two entries are called {label!r}: give the lists another name.")
        outside[label], remarks = _score_lists(label, source, protocol, first_split)
        notes += remarks
    ours = (
        []
        if client
        else [group[0].method.name for group in groups if group[0].method.is_built_in()]
    )
    with connect(client) as connected, compiling_ahead(ours, protocol.is_top_n):
        runs = _run(plan, repeats, first_split, connected)
    for one in contestants:
        if refusal := max(run.refusal for run in runs[one.label]):
            if one.label in ("random", protocol.baseline):
                raise RankCFError(refusal)
            notes.append(f"{one.label} was not run: {refusal}")
            continue
        tuned = {"tuned": [run.tuned for run in runs[one.label]]} if trials else {}
        rows.append(one.described() | tuned)
        outcomes.append([run.outcome for run in runs[one.label] if run.outcome])
    rows += [{"label": label, "method": "outside lists", "settings": {}} for label in outside]
    outcomes += [[outcome] for outcome in outside.values()]
    if not protocol.is_top_n and not _has_preferences(first_split[1]):
        notes.append(
            "No user's held-out ratings differ, so every order is perfect and NDCG says nothing. "
            "Hold out two or more ratings a user, or read clicks and purchases as events."
        )
    result = {
        "protocol": {name: one for name, one in asdict(protocol).items() if one is not False},
        "description": _description(plan, contestants, published),
        "headline": protocol.headline,
        "baseline": protocol.baseline,
        "repeats": repeats,
        "seed": seed,
        "notes": notes,
    }
    result |= summarize(rows, outcomes, activity(first_split[0]))
    record = new_record(describe_data(ratings), result)
    if protocol.relevant is not None:
        record["relevant_from"] = protocol.relevant
    elif not protocol.is_top_n:
        record["relevant_from"] = relevance_threshold(*scale_of(first_split[1], None))
    return Comparison(record)


def _usual(protocol: Protocol, ratings: Ratings, published: bool) -> list[Asked]:
    ours = [] if published else [DEFAULT_METHOD]
    if not protocol.is_top_n:
        return ["popularity", *THESIS_METHODS, *ours]
    if ratings.events or protocol.name == "next":  # EASE's cost is the cube of the catalogue
        return ["svd", "als", "graph-filter", *["ease"] * (ratings.n_items <= 6000), *ours]
    return [*PAPER_METHODS, "ease", *ours]


def _repeats(plan: Plan, asked: int | None) -> int:
    protocol = plan.protocol
    most = protocol.folds if protocol.name == "top-n" else 1000
    most = 1 if plan.test or protocol.name in ("time", "next") else most
    repeats = (most if protocol.is_top_n else 1) if asked is None else index(asked)
    if not 1 <= repeats <= most or plan.seed < 0:
        raise RankCFError(f"This protocol takes 1 to {most} split(s), and a seed of 0 or more.")
    return repeats


def _run(plan: Plan, repeats: int, first_split: Split, client: Any) -> dict[str, list[Run]]:
    """Each label's run on every split."""
    jobs = [(repeat, group) for repeat in range(repeats) for group in range(len(plan.groups))]
    finished = run_here(plan, jobs, first_split)
    if client:
        send_by_value(group[0].method for group in plan.groups)
        finished = on_cluster(client, partial(run_group, plan), jobs, "Runs")
    runs: dict[str, list[Run]] = {}
    headline = plan.protocol.headline
    for number, ((_, group), results) in enumerate(zip(jobs, finished, strict=True), 1):
        for one, run in zip(plan.groups[group], results, strict=True):
            runs.setdefault(one.label, []).append(run)
            score = f"{headline} {run.outcome.metrics[headline]:.4f}" if run.outcome else "refused"
            progress.log(f"[{number}/{len(jobs)}] {one.label}: {score}")
    return runs


def _score_lists(
    label: str, source: Any, protocol: Protocol, split: Split
) -> tuple[Outcome, list[str]]:
    """Another library's lists, and notes on whatever puts them at a disadvantage."""
    train, test = split
    try:
        lists = lists_frame(
            read_ranked(source) if isinstance(source, str | os.PathLike) else source
        )
        if not protocol.is_top_n:  # a pair that recurs in the test file is not tested
            lists = lists.filter(~train.holds(lists["user"], lists["item"]))
        notes, outcome = doubts(lists, test, protocol), protocol.score(lists, test)
    except RankCFError as error:
        raise type(error)(f"{label}: {error}") from None
    if (
        protocol.is_top_n
        and not protocol.repeats
        and (seen := train.holds(lists["user"], lists["item"]).sum())
    ):
        notes.append(f"{seen:,} listed item(s) are in their user's training data, and are misses.")
    if absent := outcome.metrics["users_without_list"]:
        notes.append(f"{absent:,} test user(s) have no list, and score 0.")
    return outcome, [f"{label}: {note}" for note in notes]


def _description(plan: Plan, contestants: list[Contestant], published: bool) -> str:
    parts = [plan.protocol.describe(plan.test.name if plan.test else None)]
    if published:
        others = ", ".join(one.label for one in contestants if not one.published)
        parts.append("published settings" + (f" except for {others}" if others else ""))
    return "; ".join(parts + [f"tuned in {plan.trials} trials"] * (plan.trials > 0))


def _has_preferences(test: Ratings) -> bool:
    """Whether any user's ratings are not all the same."""
    rated = test.by_user
    return bool((rated.values != rated.values[rated.starts[rated.row_of_entry()]]).any())


def activity(train: Ratings) -> pl.DataFrame:
    """How many training ratings each user has."""
    return pl.DataFrame(
        {"user": train.users.values.cast(pl.String), "ratings": train.by_user.lengths}
    )
