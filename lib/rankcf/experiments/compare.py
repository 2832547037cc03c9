"""Running several methods on the same splits."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from operator import index
from typing import Any

import numpy as np

from rankcf.compute.cluster import connect
from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ranked, read_ratings
from rankcf.data.splits import session_advice
from rankcf.errors import RankCFError, naming
from rankcf.evaluation.metrics import lists_frame, relevance_threshold, scale_of
from rankcf.evaluation.protocols import Last, Next, Protocol, Split
from rankcf.evaluation.scoring import shortcomings
from rankcf.experiments import entries
from rankcf.experiments.comparison import Comparison, Row, summarize, user_scores
from rankcf.experiments.entries import Contestant, MethodChoice
from rankcf.experiments.records import Record, describe_data, new_record
from rankcf.experiments.runs import Plan, Run, run_all


def compare(
    data: Any = "ml-small",
    methods: Iterable[MethodChoice] | MethodChoice | None = None,
    *,
    protocol: str | Protocol | None = None,
    test: Any = None,
    lists: Mapping[str, Any] | None = None,
    published: bool = False,
    settings: Mapping[str, Any] | None = None,
    cutoffs: Sequence[int] | None = None,
    relevant: float | None = None,
    metric: str | None = None,
    splits: int | None = None,
    repeats: bool = False,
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
    "holdout", or for events "top-n", and `cutoffs`, `relevant` and `metric` are as in `Protocol`.
    `splits` is how many splits to run, by default 1 or every fold. With `repeats`, items that
    a user already has may be listed. With `trials`, each method is first tuned inside each
    training part. A Dask `client`, or a scheduler's address, spreads the runs over a cluster.
    """
    if not isinstance(repeats, bool | None):
        raise RankCFError(f"repeats is True or False. Did you mean splits={repeats}?")
    ratings, own_test = read_ratings(data), None if test is None else read_ratings(test)
    changes = dict(cutoffs=cutoffs, relevant=relevant, repeats=repeats or None, metric=metric)
    protocol = Protocol.of(protocol, ratings if ratings.events else own_test, **changes)
    n_splits = _count_splits(protocol, splits, own_test, lists)
    protocol = protocol if own_test else protocol.fitted_to(ratings)
    methods = methods or entries.usual_methods(protocol, ratings, published)
    contestants = entries.contestants_for(methods, protocol, published, settings or {})
    groups = [[one] for one in contestants] if trials else entries.sharing_a_fit(contestants)
    plan = Plan(ratings, own_test, protocol, index(seed), index(trials), groups)

    first = _first_split(plan)
    notes, outside = [*ratings.notes, *first[1].notes], []
    cuts = [plan.split(cut) for cut in range(1, n_splits * isinstance(protocol, Next))]
    notes += [f"{n} period(s) earlier: {x}" for n, cut in enumerate(cuts, 1) for x in cut[1].notes]
    for label, source in (lists or {}).items():  # before the long work, as they may be refused
        if label in [one.label for one in contestants]:
            raise RankCFError(f"Two entries are called {label!r}: give the lists another name.")
        outside.append(_outside_row(label, source, protocol, first, notes))
    with connect(client) as connected:
        runs = run_all(plan, n_splits, first, connected)
    rows = [*_own_rows(plan, contestants, runs, notes), *outside]
    description = _description(plan, first, contestants, published)
    record = comparison_record(plan, first, rows, description, notes)
    return Comparison(record, user_scores(rows, first, *cuts))


def comparison_record(
    plan: Plan, first: Split, rows: list[Row], description: str, notes: list[str]
) -> Record:
    protocol, test = plan.protocol, first[1]
    if not protocol.is_top_n and np.allclose(test.by_user.centred(), 0, atol=1e-12):
        notes.append(
            "No user's held-out ratings differ, so every order is perfect and NDCG says nothing. "
            "Hold out two or more ratings a user, or read clicks and purchases as events."
        )
    result = {
        "protocol": {name: one for name, one in asdict(protocol).items() if one is not False},
        "description": description,
        "headline": protocol.headline,
        "baseline": protocol.baseline,
        "splits": len(rows[0].outcomes),
        "seed": plan.seed,
        "notes": notes,
    }
    result |= summarize(rows, user_scores(rows, first))
    record = new_record(describe_data(plan.ratings), result)
    if protocol.relevant is not None:
        record["relevant_from"] = protocol.relevant
    elif not protocol.is_top_n:
        record["relevant_from"] = relevance_threshold(*scale_of(test, None))
    return record


def _count_splits(protocol: Protocol, asked: int | None, test: Ratings | None, lists: Any) -> int:
    """Also refuses the options that do not go with a test file, or that need one."""
    if test and protocol.per_user is not None:
        raise RankCFError("The test file says what is held out: give no number for each user.")
    if lists and not test:
        raise RankCFError(
            "Outside lists need the split that they were made for: give its training part as the "
            "data and its test part with --test (in Python: test=). `rankcf split` writes both."
        )
    usual, most = (1, 1) if test else protocol.split_counts
    if not 1 <= (count := usual if asked is None else index(asked)) <= most:
        raise RankCFError(f"This protocol takes 1 to {most} split(s), not {count}.")
    return count


def _first_split(plan: Plan) -> Split:
    """Refused if it could show nothing."""
    advice = "" if isinstance(plan.protocol, Last) or plan.test else session_advice(plan.ratings)
    try:
        train, test = plan.split(0)
        if (tested := (train.users.find(test.users.values) >= 0).sum()) < (2 if advice else 1):
            raise RankCFError(
                f"Nothing can be tested: {tested} user(s) of {plan.ratings.name} have "
                f"{plan.ratings.feedback} in both the training part and the test part."
            )
    except RankCFError as error:
        raise RankCFError(f"{error} {advice}".strip()) from None
    if (train.items.find(test.items.values) < 0).all():
        raise RankCFError(
            f"{plan.ratings.name} is too thin to compare methods on: no held-out item is in the "
            "training part. Collaborative filtering needs items that several users share."
        )
    return train, replace(test, notes=(*test.notes, advice)) if advice else test


def _own_rows(
    plan: Plan, contestants: list[Contestant], runs: dict[str, list[Run]], notes: list[str]
) -> Iterator[Row]:
    """A method that refused to run gets a note in place of a row."""
    for one in contestants:
        refusal = max(run.refusal for run in runs[one.label])
        if refusal and one.label in ("random", plan.protocol.baseline):
            raise RankCFError(refusal)
        if refusal:
            notes.append(f"{one.label} was not run: {refusal}")
            continue
        tuned = {"tuned": [run.tuned for run in runs[one.label]]} if plan.trials else {}
        yield Row(one.described() | tuned, [run.outcome for run in runs[one.label] if run.outcome])


def _outside_row(
    label: str, source: Any, protocol: Protocol, split: Split, notes: list[str]
) -> Row:
    """Another library's lists. Whatever puts them at a disadvantage is added to the notes."""
    train, test = split
    with naming(label):
        is_file = isinstance(source, str | os.PathLike)
        lists = lists_frame(read_ranked(source) if is_file else source)
        if not protocol.is_top_n:  # a pair that recurs in the test file is not tested
            lists = lists.filter(~train.holds(lists["user"], lists["item"]))
        remarks, outcome = shortcomings(lists, test, protocol), protocol.score(lists, test)
    if absent := outcome.metrics["users_without_list"]:
        remarks.append(f"{absent:,} test user(s) have no list, and score 0.")
    notes += [f"{label}: {remark}" for remark in remarks]
    return Row({"label": label, "method": "outside lists", "settings": {}}, [outcome])


def _description(plan: Plan, first: Split, contestants: list[Contestant], published: bool) -> str:
    job = plan.protocol.describe(plan.test.name if plan.test else None)
    job = job.replace("over ratings", "over pairs") if plan.ratings.events else job
    parts = [*plan.ratings.filters, job]
    if published:
        others = ", ".join(one.label for one in contestants if not one.published)
        parts.append("published settings" + (f" except for {others}" if others else ""))
    kind = f" by protocol {plan.protocol.like(*first).name}" if plan.test else ""
    return "; ".join(parts + [f"tuned in {plan.trials} trials{kind}"] * (plan.trials > 0))
