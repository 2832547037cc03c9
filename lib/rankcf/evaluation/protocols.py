"""How ratings are split, what a model is asked to do, and how the answer is scored."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from rankcf.compute.kernels import timed
from rankcf.data import splits
from rankcf.data.ratings import Ratings
from rankcf.errors import DataWarning, RankCFError, unknown_name
from rankcf.evaluation import metrics, top_n
from rankcf.methods.base import Method

Split = tuple[Ratings, Ratings]

VALIDATION_SEED = 1_000_000  # added to the seed, so that validation draws differ from test draws


class Outcome(NamedTuple):
    """One model on one split."""

    metrics: dict[str, float]  # with fit_seconds and predict_seconds, if we ran the model
    per_user: pl.DataFrame  # user and the headline metric, as "value"


@dataclass(frozen=True)
class Protocol:
    """A named way to test. "top-n", "next" and "last" ask for lists; the rest order given items.

    holdout: `per_user` random ratings of each user; by default 10, or fewer on thin data.
    top-n: `folds` parts of all ratings; the model must find the held-out items in the catalogue.
    next: the latest `test_share` (0.15) of all events, to be found in the catalogue. With
        `repeats`, a list may hold items that its user already has, and those are tested too.
        Each further split is the period of that size before the last.
    last: each user's last event, to be found in the catalogue. It takes `repeats` too.
    time: the latest `test_share` (0.2) of all ratings.
    given-n: all but `given` ratings of each user.

    `max_users` tests a random sample of users; all still take part in training. `cutoffs` are
    the lengths of list to score; the headline is at 10, or without it at the first. `relevant` is
    the lowest rating that is a hit: by default 4 of five stars, and for "top-n" any rating.
    `metric`, such as "recall@20", replaces the headline, which is what is tested and tuned.
    """

    OPTIONS: ClassVar[tuple[str, ...]] = ()  # of those that only some protocols take
    HELD_OUT: ClassVar[str]  # in words, with the options' names in braces
    is_top_n: ClassVar = False  # whether lists are found in the whole catalogue
    baseline: ClassVar = "item-mean"
    headline_metric: ClassVar = "ndcg"
    usual_share: ClassVar = 0.2
    usual_cutoffs: ClassVar[tuple[int, ...]] = metrics.CUTOFFS

    name: str = "holdout"
    per_user: int | None = None
    folds: int = 5
    given: int = 10
    test_share: float | None = None
    max_users: int | None = None
    cutoffs: Sequence[int] | None = None
    relevant: float | None = None
    repeats: bool = False
    metric: str | None = None

    def __new__(cls, name: str = "", *options: Any, **keywords: Any) -> "Protocol":
        """`Protocol("next")` is a `Next`, as `Path("a")` is a `PosixPath`."""
        if (name := name or cls.name) not in PROTOCOLS:
            raise unknown_name("protocol", name, PROTOCOLS)
        if cls is not Protocol and not hasattr(cls, "HELD_OUT"):  # a subclass from a notebook
            cls = type(cls.__name__, (cls, PROTOCOLS[name]), {})
        return super().__new__(PROTOCOLS[name] if cls is Protocol else cls)

    def __post_init__(self) -> None:
        if PROTOCOLS[self.name].HELD_OUT != self.HELD_OUT:
            raise RankCFError(f"A protocol keeps its name: make a new Protocol({self.name!r}).")
        if self.test_share is None:
            object.__setattr__(self, "test_share", self.usual_share)
        for option in {"per_user", "folds", "given", "test_share", "repeats"} - {*self.OPTIONS}:
            if getattr(self, option) not in (getattr(Protocol, option), self.usual_share):
                owners = [name for name, one in PROTOCOLS.items() if option in one.OPTIONS]
                raise RankCFError(f"{option} belongs to protocol {' or '.join(owners)} only.")
        if self.max_users is not None and self.max_users < 2:
            raise RankCFError("max_users must be at least 2.")
        if self.metric:
            name, _, k = self.metric.lower().partition("@")
            if name not in (names := top_n.NAMES if self.is_top_n else metrics.NAMES):
                raise unknown_name(f"metric for protocol {self.name}", name, names)
            length = int(k) if k.isdecimal() else 0 if k else 10
            object.__setattr__(self, "metric", f"{name}@{length}")
            if length not in np.ravel(self.lengths):
                object.__setattr__(self, "cutoffs", (*np.ravel(self.lengths).tolist(), length))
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
                f"other. Use protocol top-n, next or last, not {base.name}."
            )
        return replace(base, **{name: one for name, one in changes.items() if one is not None})

    @property
    def lengths(self) -> Sequence[int]:
        return self.cutoffs or self.usual_cutoffs

    @property
    def headline_length(self) -> int:
        return int(self.headline.partition("@")[2])

    @property
    def headline(self) -> str:
        length = 10 if 10 in self.lengths else self.lengths[0]
        return self.metric or f"{self.headline_metric}@{length}"

    @property
    def metric_names(self) -> list[str]:
        return [f"{name}@{k}" for name in metrics.NAMES for k in self.lengths]

    @property
    def yardsticks(self) -> list[str]:
        """The methods that every comparison includes."""
        return ["random", self.baseline]

    @property
    def split_counts(self) -> tuple[int, int]:
        """How many splits a comparison makes by default, and at most."""
        return 1, 1000

    def fitted_to(self, ratings: Ratings) -> "Protocol":
        """With the options settled that depend on the data."""
        return self

    def describe(self, own_test: str | None = None) -> str:
        held_out = f"tested on {own_test}" if own_test else self.HELD_OUT.format(**vars(self))
        seen = "repeats allowed" if self.repeats else "training items excluded"
        job = f"whole catalogue, {seen}" if self.is_top_n else "held-out items ranked"
        sample = f"; at most {self.max_users:,} users tested" if self.max_users else ""
        return f"{self.name}: {held_out}; {job}{sample}"

    def split(self, ratings: Ratings, seed: int, number: int = 0) -> Split:
        """The training and test parts of one split, counted from 0: a fold, or the next seed."""
        return self.finish(*self._split(ratings, seed, number), seed)

    def finish(self, train: Ratings, test: Ratings, seed: int) -> Split:
        """Any two parts, with the sample of users drawn."""
        if self.repeats and not train.holds(*test.to_frame().select("user", "item")).any():
            raise RankCFError(
                "No held-out pair is also in the training part, so a repeat could never be a hit. "
                "Leave out --repeats, or use --protocol next on events that do repeat."
            )
        return train, splits.sample_users(test, self.max_users, seed) if self.max_users else test

    def validation_split(self, train: Ratings, seed: int) -> Split:
        """A split of the training part alone, for choosing settings."""
        return self.split(train, seed + VALIDATION_SEED)

    def like(self, train: Ratings, test: Ratings) -> "Protocol":
        """For tuning: the protocol whose splits are of the same kind as the caller's own."""
        has_times = train.timestamps is not None and np.ptp(train.timestamps) > 0
        by_rows = train.sequence is not None and test.timestamps is None
        is_last = by_rows or (has_times and len(test) == test.n_users) or train.is_cut_by_user
        if self.name not in ("top-n", "holdout") or train.is_shuffled:
            return self
        kept = {one: getattr(self, one) for one in ("max_users", "cutoffs", "relevant", "metric")}
        if self.is_top_n and is_last:
            return Last(repeats=self.repeats, name="last", **kept)
        if has_times and test.timestamps is not None and not train.is_cut_by_user:
            return Protocol("next" if self.is_top_n else "time", repeats=self.repeats, **kept)
        return self

    def fit(self, model: Method, train: Ratings, test: Ratings) -> float:
        """Fit, neighbour search included, for the test users; return the seconds taken."""
        users = _with_training(test, train)
        lazy = not self.is_top_n or len(users) < train.n_users / 2
        return timed(lambda: model.fit(train, lazy=lazy).prepare(users, lists=self.is_top_n))[1]

    def score(
        self, ranked: Any, test: Ratings, scale: tuple[float, float] | None = None
    ) -> Outcome:
        """The metrics of any lists, whoever made them."""
        per_user = metrics.evaluate_users(ranked, test, self.lengths, self.relevant, scale)
        return Outcome(metrics.mean_metrics(per_user), per_user.select("user", value=self.headline))

    def measure(self, model: Method, test: Ratings, fit_seconds: float = 0.0) -> Outcome:
        """Ask a fitted model about the test users. One with no training ratings gets no list."""
        users = _with_training(test, model.ratings_)
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # of cold items
            (found, per_user), seconds = self._answer(model, users, test)
        return Outcome(found | {"fit_seconds": fit_seconds, "predict_seconds": seconds}, per_user)

    def run(self, model: Method, train: Ratings, test: Ratings) -> Outcome:
        return self.measure(model, test, self.fit(model, train, test))

    def _split(self, ratings: Ratings, seed: int, number: int) -> Split:
        raise NotImplementedError

    def _answer(self, model: Method, users: pl.Series, test: Ratings) -> tuple[Outcome, float]:
        pairs = test.to_frame().filter(pl.col("user").is_in(users.implode()))
        lists, seconds = timed(lambda: model.rank(pairs))
        return self.score(lists, test), seconds


class Holdout(Protocol):
    OPTIONS = ("per_user",)
    HELD_OUT = "{per_user} random ratings of each user held out"

    def fitted_to(self, ratings: Ratings) -> Protocol:
        """`per_user` is by default the most, up to 10, that 30 users or half of all can spare."""
        counts = np.sort(ratings.by_user.lengths)[::-1]
        spare = int(np.clip(counts[min(29, (len(counts) - 1) // 2)] // 2, 2, 10))
        return replace(self, per_user=spare) if self.per_user is None else self

    def validation_split(self, train: Ratings, seed: int) -> Split:
        return replace(self, per_user=None).split(train, seed + VALIDATION_SEED)

    def _split(self, ratings: Ratings, seed: int, number: int) -> Split:
        return splits.holdout(ratings, int(self.fitted_to(ratings).per_user or 0), seed + number)


class GivenN(Protocol):
    OPTIONS = ("given",)
    HELD_OUT = "{given} ratings of each user given, the rest held out"

    def validation_split(self, train: Ratings, seed: int) -> Split:
        if self.given < 4:
            raise RankCFError("Tuning needs at least 4 given ratings a user, to set 2 aside.")
        inner = Holdout(per_user=max(self.given // 5, 2), max_users=self.max_users)
        return inner.split(train, seed + VALIDATION_SEED)

    def _split(self, ratings: Ratings, seed: int, number: int) -> Split:
        return splits.given_n(ratings, self.given, seed + number)


class ByTime(Protocol):
    OPTIONS: ClassVar[tuple[str, ...]] = ("test_share",)
    HELD_OUT = "the latest {test_share:.0%} of ratings held out"
    split_counts: Any = 1, 1

    def _split(self, ratings: Ratings, seed: int, number: int) -> Split:
        return splits.split_by_time(ratings, self.test_share or 0, self.repeats, number)


class Finding(Protocol):
    """What the protocols share that ask for lists from the whole catalogue."""

    is_top_n = True
    usual_cutoffs = top_n.CUTOFFS

    @property
    def metric_names(self) -> list[str]:
        names = [f"{name}@{k}" for name in top_n.NAMES for k in self.lengths]
        return [*names, *(f"{one}@{self.headline_length}" for one in ("coverage", "popularity"))]

    @property
    def yardsticks(self) -> list[str]:
        names = ["random", self.baseline, "popularity", *["buy-again"] * self.repeats]
        return list(dict.fromkeys(names))

    def score(self, ranked: Any, test: Ratings, scale: Any = None) -> Outcome:
        if self.relevant is not None:  # a user who then has nothing to find is not tested
            if (lowest := self.relevant) > test.scale[1]:
                raise RankCFError(
                    f"No held-out rating or weight is {lowest:g} or more, so none is a hit."
                )
            test = test.select(test.by_user.values >= self.relevant)
        lists = metrics.ScoredLists(ranked, test)
        per_user = top_n.top_n_users(lists, test, self.lengths)
        found = metrics.mean_metrics(per_user) | top_n.reach(lists, test, self.headline_length)
        return Outcome(found, per_user.select("user", value=self.headline))

    def _answer(self, model: Method, users: pl.Series, test: Ratings) -> tuple[Outcome, float]:
        """Cut-off k is scored on lists of 20, or of k if that is more. A list's end cuts a tie
        short, so one length for all would let each cut-off move the others' figures."""
        length = {k: max(k, *self.usual_cutoffs) for k in self.lengths}
        ends = set(length.values())
        lists, seconds = timed(lambda: model.recommend(users, max(ends), repeats=self.repeats))
        scored = {end: self.score(lists.filter(pl.col("rank") <= end), test) for end in ends}
        outcome = scored[length[self.headline_length]]
        for name, k in product(top_n.NAMES, self.lengths):
            outcome.metrics[f"{name}@{k}"] = scored[length[k]].metrics[f"{name}@{k}"]
        return outcome, seconds


class TopN(Finding):
    OPTIONS = ("folds", "repeats")
    HELD_OUT = "{folds} folds over ratings"
    baseline = "popularity"
    headline_metric = "precision"

    @property
    def split_counts(self) -> tuple[int, int]:
        return self.folds, self.folds

    def _split(self, ratings: Ratings, seed: int, number: int) -> Split:
        return splits.kfold(ratings, self.folds, number, seed)


class Next(Finding, ByTime):
    OPTIONS = ("test_share", "repeats")
    HELD_OUT = "the latest {test_share:.0%} of events held out"
    baseline = "recent-popularity"
    usual_share = 0.15

    @property
    def split_counts(self) -> tuple[int, int]:
        return 1, max(int(0.901 / (self.test_share or 1)), 1)  # a tenth is left to train on


class Last(Finding):
    OPTIONS = ("repeats",)
    HELD_OUT = "each user's last event held out"
    baseline = "popularity"
    split_counts = 1, 1

    def _split(self, ratings: Ratings, seed: int, number: int) -> Split:
        return splits.leave_last_out(ratings, self.repeats, seed)


PROTOCOLS = {
    "holdout": Holdout, "top-n": TopN, "next": Next, "last": Last, "time": ByTime, "given-n": GivenN
}  # fmt: skip


def _with_training(test: Ratings, train: Ratings) -> pl.Series:
    return test.users.values.filter(train.users.find(test.users.values) >= 0)
