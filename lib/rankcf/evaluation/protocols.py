"""How ratings are split, what a model is asked to do, and how the answer is scored."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numba.core import event

from rankcf.data import splits
from rankcf.data.ratings import Ratings
from rankcf.errors import RankCFError, unknown_name
from rankcf.evaluation.metrics import evaluate_users, mean_metrics
from rankcf.evaluation.top_n import CUTOFFS, coverage, top_n_users
from rankcf.methods.base import Method

T = TypeVar("T")

PROTOCOLS = ("holdout", "top-n", "time", "given-n")
VALIDATION_SEED = 1_000_000  # added to the seed, so that validation draws differ from test draws


class Outcome(NamedTuple):
    """One model on one split."""

    metrics: dict[str, float]  # with fit_seconds and predict_seconds
    per_user: pl.DataFrame  # user and the headline metric, as "value"


@dataclass(frozen=True)
class Protocol:
    """A named way to test. All but "top-n" ask a model to order each user's held-out items.

    holdout: `per_user` random ratings of each user; by default 10, or fewer on thin data.
    top-n: `folds` parts of all ratings; the model must find the held-out items in the catalogue.
    time: the latest `test_share` of all ratings.
    given-n: all but `given` ratings of each user.

    `max_users` tests a random sample of users; all still take part in training.
    """

    name: str = "holdout"
    per_user: int | None = None
    folds: int = 5
    given: int = 10
    test_share: float = 0.2
    max_users: int | None = None

    def __post_init__(self) -> None:
        if self.name not in PROTOCOLS:
            raise unknown_name("protocol", self.name, PROTOCOLS)
        own = {"per_user": "holdout", "folds": "top-n", "given": "given-n", "test_share": "time"}
        for option, protocol in own.items():
            if self.name != protocol and getattr(self, option) != getattr(Protocol, option):
                raise RankCFError(f"{option} belongs to protocol {protocol}, not {self.name}.")
        if self.max_users is not None and self.max_users < 2:
            raise RankCFError("max_users must be at least 2.")

    @property
    def is_top_n(self) -> bool:
        return self.name == "top-n"

    @property
    def headline(self) -> str:
        return "precision@10" if self.is_top_n else "ndcg@10"

    @property
    def baseline(self) -> str:
        return "popularity" if self.is_top_n else "item-mean"

    def fitted_to(self, ratings: Ratings) -> "Protocol":
        """With `per_user` settled: the most, up to 10, that 30 users or half of all can spare."""
        if self.name != "holdout" or self.per_user is not None:
            return self
        counts = np.sort(ratings.by_user.lengths)[::-1]
        return replace(
            self, per_user=int(np.clip(counts[min(29, (len(counts) - 1) // 2)] // 2, 2, 10))
        )

    def describe(self, own_test: str | None = None) -> str:
        split = {
            "holdout": f"{self.per_user} random ratings of each user held out",
            "top-n": f"{self.folds} folds over ratings",
            "time": f"the latest {self.test_share:.0%} of ratings held out",
            "given-n": f"{self.given} ratings of each user given, the rest held out",
        }[self.name]
        if own_test:
            split = f"tested on {own_test}"
        job = (
            "whole catalogue, training items excluded" if self.is_top_n else "held-out items ranked"
        )
        sample = f"; at most {self.max_users:,} users tested" if self.max_users else ""
        return f"{self.name}: {split}; {job}{sample}"

    def split(self, ratings: Ratings, seed: int, repeat: int = 0) -> tuple[Ratings, Ratings]:
        """The training and test parts of one repeat: a fold, or else the next seed."""
        if self.is_top_n:
            train, test = splits.kfold(ratings, self.folds, repeat, seed)
        elif self.name == "time":
            train, test = splits.split_by_time(ratings, self.test_share)
        elif self.name == "given-n":
            train, test = splits.given_n(ratings, self.given, seed + repeat)
        else:
            per_user = self.fitted_to(ratings).per_user
            train, test = splits.holdout(ratings, int(per_user or 0), seed + repeat)
        return train, self.sample(test, seed)

    def sample(self, test: Ratings, seed: int) -> Ratings:
        return splits.sample_users(test, self.max_users, seed) if self.max_users else test

    def validation_split(self, train: Ratings, seed: int) -> tuple[Ratings, Ratings]:
        """A split of the training part alone, for choosing settings."""
        inner = self
        if self.name == "given-n":
            if self.given < 4:
                raise RankCFError("Tuning needs at least 4 given ratings a user, to set 2 aside.")
            inner = Protocol(per_user=max(self.given // 5, 2), max_users=self.max_users)
        elif self.name == "holdout":
            inner = replace(self, per_user=None)
        return inner.split(train, seed + VALIDATION_SEED)

    def fit(self, model: Method, train: Ratings, test: Ratings) -> float:
        """Fit, neighbour search included, for the test users; return the seconds taken."""
        users = _with_training(test, train)
        lazy = not self.is_top_n or len(users) < train.n_users / 2
        return timed(lambda: model.fit(train, lazy=lazy).prepare(users))[1]

    def measure(self, model: Method, test: Ratings, fit_seconds: float = 0.0) -> Outcome:
        """Ask a fitted model about the test users. One with no training ratings gets no list."""
        users = _with_training(test, model.ratings_)
        if self.is_top_n:
            lists, seconds = timed(lambda: model.recommend(users, n=max(CUTOFFS)))
            per_user = top_n_users(lists, test)
            extra = {"coverage@10": coverage(lists, model.ratings_.n_items)}
        else:
            pairs = test.to_frame().filter(pl.col("user").is_in(users.implode()))
            lists, seconds = timed(lambda: model.rank(pairs))
            per_user, extra = evaluate_users(lists, test), {}
        timings = {"fit_seconds": fit_seconds, "predict_seconds": seconds}
        values = per_user.select("user", value=self.headline)
        return Outcome(mean_metrics(per_user) | extra | timings, values)

    def run(self, model: Method, train: Ratings, test: Ratings) -> Outcome:
        return self.measure(model, test, self.fit(model, train, test))


def _with_training(test: Ratings, train: Ratings) -> pl.Series:
    return test.users.values.filter(train.users.find(test.users.values) >= 0)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """The result and the seconds taken, less any spent compiling or loading kernels."""
    compiling: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        result = work()
    return result, max(time.perf_counter() - start - sum(compiling), 0.0)
