"""The result of a comparison, with the intervals and tests that follow from it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.errors import RankCFError, unknown_name
from rankcf.evaluation.protocols import PROTOCOLS, Outcome, Split
from rankcf.evaluation.significance import Estimate, contrast, holm
from rankcf.experiments.records import Record, read_record, record_path, write_record

ACTIVITY_GROUPS = {"under 25": 0, "25-49": 25, "50-99": 50, "100-199": 100, "200 or more": 200}


class Row(NamedTuple):
    """One entry of a comparison."""

    about: dict[str, Any]  # its label, method and settings
    outcomes: list[Outcome]  # by split


def _traits(train: Ratings, test: Ratings) -> pl.DataFrame:
    choosers = np.append(np.bincount(train.by_user.columns), 0)[train.items.find(test.items.values)]
    popularity = test.by_user._replace(values=choosers[test.by_user.columns]).means()
    known = pl.DataFrame({"user": train.users.values.cast(str), "activity": train.by_user.lengths})
    tested = pl.DataFrame({"user": test.users.values.cast(str), "item_popularity": popularity})
    return pl.concat([known, tested], how="align")


def user_scores(rows: list[Row], *splits: Split) -> pl.DataFrame:
    """See `Comparison.per_user`. The same user in two splits is not twice the evidence."""
    traits = pl.concat(_traits(*one) for one in splits)
    parts = [traits.drop_nulls().group_by("user").mean() if splits[1:] else traits]
    for about, outcomes in rows:
        scores = pl.concat(one.per_user for one in outcomes).group_by("user").mean()
        parts.append(scores.rename({"value": about["label"]}))
    parts = [part.cast({"user": pl.String}) for part in parts]
    users = pl.concat(parts, how="align").drop_nulls(rows[0].about["label"])
    return users.with_columns(pl.col("activity").fill_null(0))


def summarize(rows: list[Row], users: pl.DataFrame) -> dict[str, Any]:
    """The part of a record that holds results: the rows' metrics, and statistics over users.

    Only their scores' means and covariance are kept, so a record holds nothing about a person.
    """
    entries = []
    for about, outcomes in rows:
        names = outcomes[0].metrics
        metrics = {name: [round(one.metrics[name], 6) for one in outcomes] for name in names}
        entries.append(about | {"metrics": metrics})
    scores, counts = users[:, 3:].to_numpy(), users["activity"].to_numpy()
    group_of = np.searchsorted(list(ACTIVITY_GROUPS.values()), counts, side="right") - 1
    groups = {name: scores[group_of == at] for at, name in enumerate(ACTIVITY_GROUPS)}
    statistics = {
        name: {
            "users": len(part),
            "means": part.mean(axis=0).round(6).tolist(),
            "covariance": np.atleast_2d(np.cov(part.T, ddof=int(len(part) > 1))).round(9).tolist(),
        }
        for name, part in ({"all": scores} | groups).items()
        if name == "all" or (len(part) >= 30 and len(rows) <= 20)
    }
    return {"entries": entries, "groups": statistics}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Several methods on the same splits of one data set."""

    record: Record
    _per_user: pl.DataFrame | None = field(default=None, compare=False)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Comparison":
        record = read_record(path)
        if "entries" not in record["result"]:
            raise RankCFError(f"{path} is a record, but not of a comparison.")
        return cls(record)

    @classmethod
    def recorded(cls, study: str, dataset: str) -> "Comparison":
        """One of the records that ship with rankcf."""
        return cls.load(record_path(study, dataset))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_record(self.record, path)

    def __repr__(self) -> str:
        return f"<{self.title}: {', '.join(self.labels)}>"

    @property
    def result(self) -> dict[str, Any]:
        return self.record["result"]

    @property
    def per_user(self) -> pl.DataFrame:
        """Each tested user's headline score with each entry, averaged over the splits.

        `activity` is the user's number of training items, and `item_popularity` the mean number
        of training users of their held-out items. Both are of the first split, or of their cuts.
        """
        if self._per_user is None:
            raise RankCFError("A record holds nothing about single users. Compare again.")
        return self._per_user

    @property
    def labels(self) -> list[str]:
        return [entry["label"] for entry in self.result["entries"]]

    @property
    def headline(self) -> str:
        return self.result["headline"]

    @property
    def title(self) -> str:
        result, users = self.result, self.result["groups"]["all"]["users"]
        splits = f"{result['splits']} split{'s' * (result['splits'] > 1)}"
        size = f"{splits}, seed {result['seed']}, {users:,} users"
        return f"{self.record['data']['name']}, {result['description']} ({size})"

    @property
    def finds_items(self) -> bool:
        return PROTOCOLS[self.result["protocol"]["name"]].is_top_n

    @property
    def sweeps(self) -> list[dict[str, Any]]:
        """The entries that are points of a sweep."""
        return [entry for entry in self.result["entries"] if "swept" in entry]

    def entry(self, label: str) -> dict[str, Any]:
        if label not in self.labels:
            raise unknown_name("entry", label, self.labels)
        return self.result["entries"][self.labels.index(label)]

    def mean(self, label: str, metric: str | None = None) -> float:
        """A metric's mean over the splits; by default the headline metric.

        The cuts of "next" test different users, so its headline is the mean over the users.
        """
        metrics = self.entry(label)["metrics"]
        if self.result["protocol"]["name"] == "next" and metric in (None, self.headline):
            return self.result["groups"]["all"]["means"][self.labels.index(label)]
        if metric and metric not in metrics:
            raise unknown_name("metric", metric, metrics)
        return float(np.mean(metrics[metric or self.headline]))

    @cached_property
    def _headline_means(self) -> list[float]:
        return [self.mean(label) for label in self.labels]

    def contrast(
        self, weights: Mapping[str, float], group: str = "all", tests: float = 1
    ) -> Estimate:
        """A weighted sum of entries' headline scores, over all users or an activity group."""
        statistics = self.result["groups"][group]
        for label in weights.keys() - set(self.labels):
            raise unknown_name("entry", label, self.labels)
        means = self._headline_means if group == "all" else statistics["means"]
        dense = [weights.get(label, 0) for label in self.labels]
        return contrast(means, statistics["covariance"], statistics["users"], dense, tests)

    def effect(self, plus: Sequence[str], minus: Sequence[str]) -> Estimate:
        """The mean of some entries less the mean of others."""
        sides = ((plus, 1 / len(plus)), (minus, -1 / len(minus)))
        return self.contrast({label: weight for labels, weight in sides for label in labels})

    def difference(self, label: str, other: str, group: str = "all") -> Estimate:
        """The paired difference in the headline metric; its p-value is not corrected."""
        return self.contrast({label: 1, other: -1} if label != other else {label: 0}, group)

    @cached_property
    def corrected_p(self) -> dict[frozenset[str], float]:
        """Every pair's p-value, with Holm's correction over all pairs."""
        pairs = list(combinations(self.labels, 2))
        corrected = holm([self.difference(*pair).p for pair in pairs])
        return dict(zip(map(frozenset, pairs), corrected.tolist(), strict=True))

    def lead(self, label: str, other: str | None = None) -> Estimate:
        """The difference from another entry or the baseline, as the table and the plots give it.

        Its interval is widened to match the corrected p-value, so leaves out 0 only if that is
        below 0.05.
        """
        other = other or self.result["baseline"]
        plain, most = self.difference(label, other), len(self.corrected_p)
        if label == other:
            return plain
        corrected = self.corrected_p[frozenset((label, other))]
        tests = corrected / plain.p if plain.p > 0 and corrected < 1 else most
        return self.contrast({label: 1, other: -1}, tests=min(max(tests, 1), most))

    def beats(self, label: str, other: str) -> bool:
        """Whether it is ahead at the 5% level, after the correction."""
        is_ahead = self.mean(label) > self.mean(other)
        return is_ahead and self.corrected_p[frozenset((label, other))] < 0.05

    def table(self) -> pl.DataFrame:
        """One row an entry: every metric, the headline's interval, and two paired tests."""
        baseline, best = self.result["baseline"], max(self.labels, key=self.mean)
        p, rows = self.corrected_p, []
        for label in self.labels:
            own, lead = self.contrast({label: 1}), self.lead(label)
            tests = {
                "low": max(own.low, 0.0),
                "high": min(own.high, 1.0),
                "vs_baseline": lead.value,
                "vs_baseline_low": lead.low,
                "vs_baseline_high": lead.high,
                "p_vs_baseline": p.get(frozenset((label, baseline))),
                "p_vs_best": p.get(frozenset((label, best))),
            }
            metrics = {name: self.mean(label, name) for name in self.entry(label)["metrics"]}
            rows.append({"method": label} | metrics | tests)
        return pl.DataFrame(rows, infer_schema_length=None)
