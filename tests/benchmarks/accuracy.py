"""The default method against tuned peers on the same splits.

Peers' settings are chosen on validation splits inside the first training part. The default is
not tuned. Usage: accuracy.py [STUDY[:DATASET] ...], with the studies that are named in JOBS.
With none named, it reruns the records that are stale, and keeps each search for settings unless
its method behaves otherwise.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
from harness import clock, read_parts

import rankcf
from rankcf.data.datasets import resolve
from rankcf.evaluation.metrics import evaluate_users, mean_metrics
from rankcf.evaluation.protocols import Outcome, Protocol
from rankcf.experiments import records
from rankcf.experiments.compare import comparison_record
from rankcf.experiments.comparison import Row
from rankcf.experiments.runs import Plan
from rankcf_book import reproduce
from rankcf_book.behavior import behavior_of, moved


class Contestant(NamedTuple):
    label: str
    run: Callable  # of a protocol, settings and a split
    start: dict  # each setting's first value, and the factor of one step up or down


def ranked_by(peer, protocol, settings, split):
    fit, score = peer(*split, **settings)
    fit_seconds, (scores, seconds) = clock(fit)[1], clock(score)
    per_user = evaluate_users(split[1].to_frame().with_columns(score=np.asarray(scores)), split[1])
    timings = {"fit_seconds": fit_seconds, "predict_seconds": seconds}
    return Outcome(mean_metrics(per_user) | timings, per_user.select("user", value="ndcg@10"))


def found_by(peer, protocol, settings, split):
    lists, seconds = clock(partial(peer, split[0], max(protocol.lengths), **settings))
    metrics, per_user = protocol.score(lists, split[1])
    return Outcome(metrics | {"fit_seconds": seconds, "predict_seconds": 0.0}, per_user)


def ours(name, label=None, **start):
    def run(protocol, settings, split):
        return protocol.run(rankcf.make_method(name, **settings), *split)

    return Contestant(label or name, run, start)


def climb(score, start):
    """Settings with a tried value on either side, none of which is better by 0.0002.

    The grid has no edge: it grows for as long as a step helps. Returns the winner and all tries.
    """
    tried = []

    def settings_at(steps):
        values = [
            first * factor**step
            for (first, factor), step in zip(start.values(), steps, strict=True)
        ]
        return {
            name: max(round(value), 1) if isinstance(start[name][0], int) else float(f"{value:.3g}")
            for name, value in zip(start, values, strict=True)
        }

    @cache
    def score_at(steps):
        tried.append((settings_at(steps), score(settings_at(steps))))
        return tried[-1][1]

    here, before = (0,) * len(start), None
    while here != before:
        before = here
        for axis in range(len(start)):
            for way in (-1, 1):
                move = np.eye(len(start), dtype=int)[axis] * way
                while score_at(onward := tuple((here + move).tolist())) > score_at(here) + 2e-4:
                    here = onward
    return settings_at(here), tried


def earlier_searches(study, dataset):
    """The record's entries by label, less those of our methods that have changed since."""
    path = records.record_path(study, dataset)
    if sys.argv[1:] or not path.exists():
        return {}
    record = records.read_record(path)
    changed = {one.split()[0] for one in moved(record["behavior"], behavior_of(record["result"]))}
    entries = record["result"]["entries"]
    return {one["label"]: one for one in entries if one["label"].split(",")[0] not in changed}


def write(study, dataset, plan, split, rows, description):
    record = comparison_record(plan, split, rows, description, [])
    record |= reproduce.stamp(record["result"], study_digest())
    records.write_record(record, records.record_path(study, dataset))


def contest(study, dataset, protocol, rivals, n_splits=1, **reading):
    ratings, test = read_parts(dataset, **reading)
    protocol = protocol if test else protocol.fitted_to(ratings)
    plan = Plan(ratings, test, protocol, 0, 0, [])
    splits = [plan.split(number) for number in range(n_splits)]
    sampled = replace(protocol, max_users=3000)
    is_noisy = ratings.n_users < 2000 and protocol.name != "next"
    validations = [sampled.validation_split(splits[0][0], seed) for seed in range(1 + 2 * is_noisy)]
    rows, earlier = [], earlier_searches(study, dataset)
    for label, run, start in [*map(ours, [*protocol.yardsticks, "gp-rank"]), *rivals]:

        def score(settings, run=run):
            scores = [
                run(protocol, settings, one).metrics[protocol.headline] for one in validations
            ]
            return float(np.mean(scores))

        if label in earlier:
            kept = earlier[label]
            best, tried = kept["settings"], list(zip(kept["grid"], kept["validation"], strict=True))
        else:
            best, tried = climb(score, start)
        outcomes = [run(protocol, best, split) for split in splits]
        search = {"grid": [one for one, _ in tried], "validation": [one for _, one in tried]}
        rows.append(Row({"label": label, "method": label, "settings": best} | search, outcomes))
        print(dataset, label, best, outcomes[0].metrics[protocol.headline], file=sys.stderr)
    description = protocol.describe(test and "the published test part")
    write(study, dataset, plan, splits[0], rows, description)


def study_digest():
    return reproduce.code_digest(
        *(Path(file).read_text("utf-8") for file in (__file__, peers.__file__))
    )


def why_stale(study, dataset):
    path = records.record_path(study, dataset)
    return (
        reproduce.why_stale(records.read_record(path), study_digest()) if path.exists() else ["new"]
    )


def rank(dataset):
    myfm = Contestant("myFM", partial(ranked_by, peers.myfm), {"rank": (8, 2)})
    lenskit = Contestant(
        "LensKit BiasedMFScorer",
        partial(ranked_by, peers.lenskit_biased_mf),
        {"regularization": (0.08, 1.3), "epochs": (15, 1.5)},
    )
    surprise = Contestant(
        "Surprise KNNBaseline",
        partial(ranked_by, peers.surprise_knn_baseline),
        {"k": (40, 2), "shrinkage": (1600, 4)},
    )
    rivals = {"ml-1m": [lenskit, surprise], "ml-1m-primalcr": []}.get(dataset, [myfm])
    n_splits = 5 if dataset in ("amazon-office", "movietweetings-100k") else 1
    contest("peers-rank", dataset, Protocol(), [ours("biased-mf"), *rivals], n_splits)


def recommend(dataset):
    rivals = [
        ours("ease", penalty=(300.0, 2)),
        Contestant(
            "implicit ALS",
            partial(found_by, peers.implicit_als),
            {"factors": (48, 2), "regularization": (25.0, 2.5), "alpha": (2.5, 2.5)},
        ),
        Contestant(
            "similaripy RP3beta",
            partial(found_by, peers.rp3beta),
            {"k": (200, 3), "alpha": (0.6, 1.5), "beta": (0.3, 1.7)},
        ),
    ]
    rivals = {"gowalla": [ours("graph-filter")], "ml-1m-anelli": rivals[:1]}.get(dataset, rivals)
    n_splits = 5 if dataset in ("ml-100k", "amazon-office") else 1
    contest("peers-recommend", dataset, Protocol("top-n"), rivals, n_splits)


def foretell(study, repeats, dataset):
    recent = ours("recent-popularity", "recent-popularity, tuned", half_life=(0.02, 2))
    contest(study, dataset, Protocol("next", repeats=repeats), [recent])


def last(dataset):
    """Amazon's published sequences have no times, but do have categories and brands."""
    items = resolve(dataset)[0] / "items.parquet"

    def with_items(protocol, settings, split):
        return protocol.run(rankcf.GPRank(), rankcf.read_ratings(split[0], items=items), split[1])

    def sasrec(protocol, settings, split):
        lists, seconds = peers.sasrec(split[0], max(protocol.lengths))
        metrics, per_user = protocol.score(lists, split[1])
        return Outcome(metrics | {"fit_seconds": seconds, "predict_seconds": 0.0}, per_user)

    rivals = [Contestant("gp-rank, with items", with_items, {})] * items.exists()
    rivals += [Contestant("RecTools SASRec", sasrec, {})] * (dataset == "amazon-toys")
    contest("peers-last", dataset, Protocol("last"), rivals, ordered=items.exists())


def new_products(dataset):
    """After each of three cuts, the products first sold in the next 15% of the log, among
    themselves, for the earlier customers who bought any."""
    ratings, protocol, outcomes = read_parts(dataset)[0], Protocol("next"), {}
    times = ratings.events.times
    for cut in (0.5, 0.7, 0.85):
        start, end = np.quantile(times, [cut, min(cut + 0.15, 1)])
        train = ratings.select_events(times < start)
        test = ratings.select_events((times >= start) & (times <= end))
        pairs = test.to_frame()
        is_new = train.items.find(pairs["item"]) < 0
        test = test.select(is_new & (train.users.find(pairs["user"]) >= 0))
        users, items = test.users.values, test.items.values
        by_words = peers.tf_idf(train, users, items)
        for label, lists in {
            "random": by_words.with_columns(score=0.0),
            "TF-IDF": by_words,
            "gp-rank": rankcf.GPRank().fit(train).recommend(users, 20, only=items),
        }.items():
            outcomes.setdefault(label, []).append(protocol.score(lists, test))
    rows = [Row({"label": one, "method": one, "settings": {}}, outcomes[one]) for one in outcomes]
    plan = Plan(ratings, None, protocol, 0, 0, [])
    write("peers-new", dataset, plan, (train, test), rows, "new products among themselves")


JOBS = {
    "peers-rank": (rank, "coat amazon-office movietweetings-100k jester5k ml-1m-primalcr ml-1m"),
    "peers-recommend": (recommend, "ml-100k amazon-office epinions-anelli ml-1m-anelli gowalla"),
    "peers-next": (partial(foretell, "peers-next", False), "online-retail movietweetings-100k"),
    "peers-repeats": (partial(foretell, "peers-repeats", True), "online-retail"),
    "peers-last": (last, "amazon-beauty amazon-toys amazon-beauty-dated"),
    "peers-new": (new_products, "online-retail"),
}

if __name__ == "__main__":
    rankcf.GPRank().fit(rankcf.synthetic(60, 30, 500)).recommend()  # imports are not timed
    for asked in sys.argv[1:] or JOBS:
        study, _, only = asked.partition(":")
        job, datasets = JOBS[study]
        for dataset in (only or datasets).split():
            if sys.argv[1:] or why_stale(study, dataset):
                job(dataset)
