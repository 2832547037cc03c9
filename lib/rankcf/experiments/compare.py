"""Running several methods on the same splits."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from operator import index
from typing import Any

import polars as pl

from rankcf import progress
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.errors import RankCFError
from rankcf.evaluation.metrics import relevance_threshold
from rankcf.evaluation.protocols import Protocol
from rankcf.experiments.comparison import Comparison, summarize
from rankcf.experiments.entries import Entry, entries_for, sharing_a_fit
from rankcf.experiments.records import describe_data, new_record
from rankcf.experiments.runs import Plan, Run, run_group, run_here
from rankcf.methods.base import Method
from rankcf.methods.parallel import on_cluster


def compare(
    data: Any = "ml-small",
    methods: Iterable[str | Entry | Method] | None = None,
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

    A method is a name, an `Entry`, or a model, of which only the settings are used.
    Random order and the protocol's baseline always take part. A key of `settings` is either a
    setting, for every method that has it, or "method.setting". `repeats` defaults to 1, or to
    every fold. With `trials`, each method is first tuned inside each training part. A Dask
    `client` spreads the runs over a cluster.
    """
    protocol = Protocol(protocol) if isinstance(protocol, str) else protocol
    entries = entries_for(methods, protocol, published, settings or {})
    ratings = read_ratings(data)
    if test is not None and protocol.name in ("time", "given-n"):
        raise RankCFError(f"Protocol {protocol.name} makes its own test part: give no test file.")
    if test is not None and protocol.per_user is not None:
        raise RankCFError("The test file says what is held out: give no number for each user.")
    seed, trials = index(seed), index(trials)  # NumPy's integers are not JSON
    own_test = None if test is None else read_ratings(test)
    plan = Plan(
        ratings, own_test, protocol if own_test else protocol.fitted_to(ratings), seed, trials
    )
    most = (
        1 if own_test or protocol.name == "time" else protocol.folds if protocol.is_top_n else 1000
    )
    repeats = (most if protocol.is_top_n else 1) if repeats is None else index(repeats)
    if not 1 <= repeats <= most or seed < 0:
        raise RankCFError(f"This protocol takes 1 to {most} split(s), and a seed of 0 or more.")
    first_split = plan.split(0)

    groups = sharing_a_fit(entries)
    jobs = [(repeat, group) for repeat in range(repeats) for group in groups]
    finished = (
        on_cluster(client, run_group, plan, jobs, "Runs")
        if client
        else run_here(plan, jobs, first_split)
    )
    runs: dict[str, list[Run]] = {entry.name: [] for entry in entries}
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
    if not protocol.is_top_n and not _has_preferences(first_split[1]):
        notes.append(
            "No user's held-out ratings differ, so every order is perfect and NDCG says nothing. "
            "Hold out two or more ratings a user, or for clicks and purchases use protocol top-n."
        )
    kinds = ["published settings"] * published + [f"tuned in {trials} trials"] * (trials > 0)
    result = {
        "protocol": asdict(plan.protocol),
        "description": "; ".join(
            [plan.protocol.describe(own_test.name if own_test else None), *kinds]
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


def _has_preferences(test: Ratings) -> bool:
    """Whether any user's ratings are not all the same."""
    rated = test.by_user
    return bool((rated.values != rated.values[rated.starts[rated.row_of_entry()]]).any())


def activity(train: Ratings) -> pl.DataFrame:
    """How many training ratings each user has."""
    return pl.DataFrame(
        {"user": train.users.values.cast(pl.String), "ratings": train.by_user.lengths}
    )
