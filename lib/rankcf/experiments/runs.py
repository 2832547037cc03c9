"""One fit on one split, here or on a cluster's worker."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple

from rankcf.data.datasets import cache_folder
from rankcf.data.ratings import Ratings
from rankcf.data.splits import own_split
from rankcf.errors import RankCFError
from rankcf.evaluation.protocols import Outcome, Protocol
from rankcf.evaluation.tuning import tune
from rankcf.experiments.entries import Contestant

Split = tuple[Ratings, Ratings]
Job = tuple[int, int]  # a repeat, and a group's place in the plan


class Plan(NamedTuple):
    """What every run needs; a cluster's workers are sent it once."""

    ratings: Ratings
    test: Ratings | None
    protocol: Protocol
    seed: int
    trials: int
    groups: list[list[Contestant]]  # each shares one fit

    def split(self, repeat: int) -> Split:
        if self.test is None:
            return self.protocol.split(self.ratings, self.seed, repeat)
        train, test = own_split(self.ratings, self.test, self.protocol.repeats)
        return train, self.protocol.sample(test, self.seed)


class Run(NamedTuple):
    outcome: Outcome | None
    tuned: dict[str, Any] | None = None
    refusal: str = ""


def run_here(plan: Plan, jobs: list[Job], split: Split) -> Iterable[list[Run]]:
    current = 0
    for job in jobs:
        if job[0] != current:
            current, split = job[0], plan.split(job[0])
        yield run_group(plan, job, split)


def run_group(plan: Plan, job: Job, split: Split | None = None) -> list[Run]:
    """Fit once, and score each contestant of the group."""
    repeat, group, protocol = job[0], plan.groups[job[1]], plan.protocol
    train, test = split or plan.split(repeat)
    model, tuned = group[-1].model(), {}
    for module in model.SLOW_IMPORTS:  # outside the timing
        import_module(module)
    try:
        if plan.trials:
            journal, fixed = cache_folder() / "tuning.log", tuple(group[-1].fixed)
            tuned = tune(
                model, train, protocol, plan.trials, plan.seed + repeat, journal, fixed
            ).settings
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
    return Run(
        None, refusal="it ran out of memory." if isinstance(error, MemoryError) else str(error)
    )
