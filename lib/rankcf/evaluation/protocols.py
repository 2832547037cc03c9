"""How ratings are split, what a model is asked to do, and how the answer is scored."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rankcf.compute.kernels import timed
from rankcf.data import splits
from rankcf.data.ratings import Ratings
from rankcf.errors import DataWarning, RankCFError, unknown_name
from rankcf.evaluation import metrics, top_n
from rankcf.evaluation.metrics import ScoredLists
from rankcf.methods.base import Method

PROTOCOLS = ("holdout", "top-n", "next", "time", "given-n")
VALIDATION_SEED = 1_000_000  # added to the seed, so that validation draws differ from test draws


class Outcome(NamedTuple):
    """One model on one split."""

    metrics: dict[str, float]  # with fit_seconds and predict_seconds, if we ran the model
    per_user: pl.DataFrame  # user and the headline metric, as "value"


@dataclass(frozen=True)
class Protocol:
    """A named way to test. "top-n" and "next" ask for lists; the rest, to order given items.

    holdout: `per_user` random ratings of each user; by default 10, or fewer on thin data.
    top-n: `folds` parts of all ratings; the model must find the held-out items in the catalogue.
    next: the latest `test_share` (0.15) of all events, to be found in the catalogue. With
        `repeats`, a list may hold items that its user already has, and those are tested too.
    time: the latest `test_share` (0.2) of all ratings.
    given-n: all but `given` ratings of each user.

    `max_users` tests a random sample of users; all still take part in training. `cutoffs` are
    the lengths of list to score; the headline is at 10, or without it at the first. `relevant` is
    the lowest rating that is a hit: by default 4 of five stars, and for "top-n" any rating.
    """

    name: str = "holdout"
    per_user: int | None = None
    folds: int = 5
    given: int = 10
    test_share: float | None = None
    max_users: int | None = None
    cutoffs: Sequence[int] | None = None
    relevant: float | None = None
    repeats: bool = False

    def __post_init__(self) -> None:
        if self.name not in PROTOCOLS:
            raise unknown_name("protocol", self.name, PROTOCOLS)
        if self.test_share is None:
            object.__setattr__(self, "test_share", 0.15 if self.name == "next" else 0.2)
        if self.name not in ("time", "next") and self.test_share != 0.2:
            raise RankCFError(f"test_share belongs to protocols time and next, not {self.name}.")
        if self.repeats and not self.is_top_n:
            raise RankCFError(f"repeats belongs to protocols next and top-n, not {self.name}.")
        own = {"per_user": "holdout", "folds": "top-n", "given": "given-n"}
        for option, protocol in own.items():
            if self.name != protocol and getattr(self, option) != getattr(Protocol, option):
                raise RankCFError(f"{option} belongs to protocol {protocol}, not {self.name}.")
        if self.max_users is not None and self.max_users < 2:
            raise RankCFError("max_users must be at least 2.")
        if self.cutoffs is not None:
            cutoffs = np.ravel(self.cutoffs).tolist()
            if not cutoffs or not all(type(k) is int and 1 <= k <= 10**6 for k in cutoffs):
                raise RankCFError("Cutoffs must be whole numbers from 1 to 1,000,000.")
            object.__setattr__(self, "cutoffs", tuple(dict.fromkeys(cutoffs)))
        if self.relevant is not None:
            if not (isinstance(self.relevant, Real) and np.isfinite(self.relevant)):
                raise RankCFError(f"The lowest hit must be a number, not {self.relevant!r}.")
            object.__setattr__(self, "relevant", float(self.relevant))

    @classmethod
    def of(
        cls, protocol: "str | Protocol | None", data: Ratings | None = None, **changes: Any
    ) -> "Protocol":
        """From a name, a protocol or what suits the data, with the changes that are not None."""
        has_events = data is not None and data.events is not None
        protocol = protocol or ("top-n" if has_events else "holdout")
        base = cls(protocol.lower()) if isinstance(protocol, str) else protocol
        if data is not None and has_events and not base.is_top_n:
            raise RankCFError(
                f"{data.name} holds events, and every order of a user's events is as good as any "
                f"other. Use protocol top-n or next, not {base.name}."
            )
        return replace(base, **{name: one for name, one in changes.items() if one is not None})

    @property
    def is_top_n(self) -> bool:
        """Whether lists are found in the whole catalogue."""
        return self.name in ("top-n", "next")

    @property
    def lengths(self) -> Sequence[int]:
        return self.cutoffs or (top_n.CUTOFFS if self.is_top_n else metrics.CUTOFFS)

    @property
    def headline_length(self) -> int:
        return 10 if 10 in self.lengths else self.lengths[0]

    @property
    def headline(self) -> str:
        return f"{'precision' if self.name == 'top-n' else 'ndcg'}@{self.headline_length}"

    @property
    def metric_names(self) -> list[str]:
        if not self.is_top_n:
            return [f"{name}@{k}" for name in metrics.NAMES for k in self.lengths]
        names = [f"{name}@{k}" for name in top_n.NAMES for k in self.lengths]
        return [*names, *(f"{one}@{self.headline_length}" for one in ("coverage", "popularity"))]

    @property
    def baseline(self) -> str:
        return {"next": "recent-popularity", "top-n": "popularity"}.get(self.name, "item-mean")

    @property
    def yardsticks(self) -> list[str]:
        """The methods that every comparison includes."""
        plain = ["popularity"] * (self.name == "next")
        return ["random", self.baseline, *plain, *["buy-again"] * self.repeats]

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
            "next": f"the latest {self.test_share:.0%} of events held out",
            "time": f"the latest {self.test_share:.0%} of ratings held out",
            "given-n": f"{self.given} ratings of each user given, the rest held out",
        }[self.name]
        if own_test:
            split = f"tested on {own_test}"
        job = (
            "whole catalogue, training items excluded" if self.is_top_n else "held-out items ranked"
        )
        job = "whole catalogue, repeats allowed" if self.repeats else job
        sample = f"; at most {self.max_users:,} users tested" if self.max_users else ""
        return f"{self.name}: {split}; {job}{sample}"

    def split(self, ratings: Ratings, seed: int, repeat: int = 0) -> tuple[Ratings, Ratings]:
        """The training and test parts of one repeat: a fold, or else the next seed."""
        if self.name == "top-n":
            train, test = splits.kfold(ratings, self.folds, repeat, seed)
        elif self.name in ("time", "next"):
            train, test = splits.split_by_time(ratings, self.test_share or 0, self.repeats)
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
            spare = max(self.given // 5, 2)
            inner = replace(self, name="holdout", given=Protocol.given, per_user=spare)
        elif self.name == "holdout":
            inner = replace(self, per_user=None)
        return inner.split(train, seed + VALIDATION_SEED)

    def fit(self, model: Method, train: Ratings, test: Ratings) -> float:
        """Fit, neighbour search included, for the test users; return the seconds taken."""
        users = _with_training(test, train)
        lazy = not self.is_top_n or len(users) < train.n_users / 2
        return timed(lambda: model.fit(train, lazy=lazy).prepare(users, lists=self.is_top_n))[1]

    def score(
        self, ranked: Any, test: Ratings, scale: tuple[float, float] | None = None
    ) -> Outcome:
        """The metrics of any lists, whoever made them."""
        extra = {}
        if self.is_top_n:
            test = self.hits(test)
            lists = ScoredLists(ranked, test)
            per_user = top_n.top_n_users(lists, test, self.lengths)
            extra = top_n.reach(lists, test, self.headline_length)
        else:
            per_user = metrics.evaluate_users(ranked, test, self.lengths, self.relevant, scale)
        values = per_user.select("user", value=self.headline)
        return Outcome(metrics.mean_metrics(per_user) | extra, values)

    def hits(self, test: Ratings) -> Ratings:
        """What a top-N list should find. A user who has none of it is not tested."""
        if self.relevant is None:
            return test
        if self.relevant > test.scale[1]:
            raise RankCFError(f"No held-out rating is {self.relevant:g} or more, so none is a hit.")
        return test.select(test.by_user.values >= self.relevant)

    def measure(self, model: Method, test: Ratings, fit_seconds: float = 0.0) -> Outcome:
        """Ask a fitted model about the test users. One with no training ratings gets no list."""
        users = _with_training(test, model.ratings_)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # any split has some cold items
            if self.is_top_n:
                lists, seconds = timed(
                    lambda: model.recommend(users, n=max(self.lengths), repeats=self.repeats)
                )
            else:
                pairs = test.to_frame().filter(pl.col("user").is_in(users.implode()))
                lists, seconds = timed(lambda: model.rank(pairs))
            found, per_user = self.score(lists, test)
        return Outcome(found | {"fit_seconds": fit_seconds, "predict_seconds": seconds}, per_user)

    def run(self, model: Method, train: Ratings, test: Ratings) -> Outcome:
        return self.measure(model, test, self.fit(model, train, test))


def _with_training(test: Ratings, train: Ratings) -> pl.Series:
    return test.users.values.filter(train.users.find(test.users.values) >= 0)
