"""Every fit on every split, here or on a cluster's workers."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from rankcf import progress
from rankcf.compute.cluster import on_cluster, send_by_value
from rankcf.data.datasets import cache_folder
from rankcf.data.ratings import Ratings
from rankcf.data.splits import own_split
from rankcf.errors import RankCFError
from rankcf.evaluation.protocols import Outcome, Protocol, Split
from rankcf.evaluation.tuning import tune
from rankcf.experiments.entries import Contestant


class Plan(NamedTuple):
    """What every run needs; a cluster's workers are sent it once."""

    ratings: Ratings
    test: Ratings | None
    protocol: Protocol
    seed: int
    trials: int
    groups: list[list[Contestant]]  # each shares one fit

    def split(self, number: int) -> Split:
        if self.test is None:
            return self.protocol.split(self.ratings, self.seed, number)
        parts = own_split(
            self.ratings, self.test, self.protocol.repeats, self.protocol.name != "next"
        )
        return self.protocol.finish(*parts, self.seed)


class Run(NamedTuple):
    outcome: Outcome | None
    tuned: dict[str, Any] | None = None
    refusal: str = ""


def run_all(plan: Plan, n_splits: int, first: Split, client: Any) -> dict[str, list[Run]]:
    """Each label's run on every split."""
    jobs = [(number, group) for number in range(n_splits) for group in plan.groups]
    split = lru_cache(1)(lambda number: plan.split(number) if number else first)
    finished: Iterable[list[Run]] = (_run_group(plan, *job, split(job[0])) for job in jobs)
    if client:
        send_by_value(group[0].method for group in plan.groups)

        def on_worker(place: int) -> list[Run]:
            return _run_group(plan, *jobs[place], plan.split(jobs[place][0]))

        finished = on_cluster(client, on_worker, range(len(jobs)), "Runs")
    runs: dict[str, list[Run]] = {}
    headline = plan.protocol.headline
    for done, ((_, group), results) in enumerate(zip(jobs, finished, strict=True), 1):
        for one, run in zip(group, results, strict=True):
            runs.setdefault(one.label, []).append(run)
            score = f"{headline} {run.outcome.metrics[headline]:.4f}" if run.outcome else "refused"
            progress.log(f"[{done}/{len(jobs)}] {one.label}: {score}")
    return runs


def _run_group(plan: Plan, number: int, group: list[Contestant], split: Split) -> list[Run]:
    """Fit once, and score each contestant of the group."""
    (train, test), protocol = split, plan.protocol
    model, tuned = group[-1].model(), {}
    try:
        if plan.trials:
            journal, fixed = cache_folder() / "tuning.log", tuple(group[-1].fixed)
            kind = protocol.like(train, test) if plan.test else protocol
            search = tune(model, train, kind, plan.trials, plan.seed + number, journal, fixed)
            tuned = search.settings
            model = model.with_settings(**tuned)
        seconds = protocol.fit(model, train, test)
    except (RankCFError, MemoryError) as error:
        return [_refused(error)] * len(group)
    runs = []
    for contestant in group:
        wanted = contestant.model().settings | tuned
        twin = model.rescored(**{name: wanted[name] for name in model.SCORING_SETTINGS})
        try:
            runs.append(Run(protocol.measure(twin, test, seconds), tuned))
        except (RankCFError, MemoryError) as error:
            runs.append(_refused(error))
    return runs


def _refused(error: Exception) -> Run:
    reason = "it ran out of memory." if isinstance(error, MemoryError) else str(error)
    return Run(None, refusal=reason)
