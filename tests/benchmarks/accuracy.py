"""The default method against tuned peers on the same splits.

Peers' settings are chosen on validation splits inside the first training part. The default is
not tuned. Usage: accuracy.py [rank] [recommend]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from multiprocessing import get_context

import numpy as np
import peers
from harness import clock, write

import rankcf
from rankcf.evaluation.metrics import evaluate_users, mean_metrics
from rankcf.evaluation.protocols import Outcome, Protocol
from rankcf.evaluation.top_n import CUTOFFS
from rankcf.experiments.compare import activity
from rankcf.experiments.comparison import summarize
from rankcf.experiments.records import describe_data

REPEATS = 5


def grid(**choices):
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def ranked_by(peer, settings, split):
    fit, score = peer(*split, **settings)
    fit_seconds, (scores, seconds) = clock(fit)[1], clock(score)
    per_user = evaluate_users(split[1].to_frame().with_columns(score=np.asarray(scores)), split[1])
    timings = {"fit_seconds": fit_seconds, "predict_seconds": seconds}
    return Outcome(mean_metrics(per_user) | timings, per_user.select("user", value="ndcg@10"))


def found_by_als(settings, split):
    lists, seconds = clock(partial(peers.implicit_als, split[0], max(CUTOFFS), **settings))
    metrics, per_user = Protocol("top-n").score(lists, split[1])
    return Outcome(metrics | {"fit_seconds": seconds, "predict_seconds": 0.0}, per_user)


def ours(name, protocol, settings, split):
    return protocol.run(rankcf.make_method(name, **settings), *split)


def contest(study, dataset, protocol, contestants):
    """Each contestant is a label, a function of settings and a split, its grid, and a `map`."""
    ratings = rankcf.read_ratings(dataset)
    splits = [protocol.split(ratings, 0, repeat) for repeat in range(REPEATS)]
    sampled = replace(protocol, max_users=2000)
    seeds = range(1 if ratings.n_users > 2000 else 5)  # one split of few users is too noisy
    validations = [sampled.validation_split(splits[0][0], seed) for seed in seeds]
    rankcf.GPRank().fit(rankcf.synthetic(60, 30, 500))  # imports are not timed
    rows, outcomes = [], []
    for label, run, choices, each in contestants:
        scores = []
        if len(choices) > 1:
            tried = each(run, *zip(*product(choices, validations), strict=True))
            figures = [outcome.metrics[protocol.headline] for outcome in tried]
            scores = np.reshape(figures, (len(choices), -1)).mean(axis=1).tolist()
        best = choices[int(np.argmax(scores or [0]))]
        outcomes.append(list(each(run, [best] * REPEATS, splits)))
        rows.append(
            {
                "label": label,
                "method": label,
                "settings": best,
                "grid": choices,
                "validation": scores,
            }
        )
        print(label, best, scores, outcomes[-1][0].metrics, file=sys.stderr, flush=True)
    result = {
        "protocol": asdict(protocol),
        "description": protocol.describe(),
        "headline": protocol.headline,
        "baseline": protocol.baseline,
        "repeats": REPEATS,
        "seed": 0,
        "notes": [],
    }
    write(
        study,
        dataset,
        describe_data(ratings),
        result | summarize(rows, outcomes, activity(splits[0][0])),
    )


def untuned(protocol):
    return [
        (name, partial(ours, name, protocol), [{}], map)
        for name in ("random", protocol.baseline, "gp-rank")
    ]


def rank():
    protocol = Protocol(per_user=10)
    lenskit = grid(regularization=(0.06, 0.08, 0.1), epochs=(10, 15))
    surprise = grid(k=(20, 40), shrinkage=(100, 400))
    # Surprise uses one core, so two of its runs go side by side.
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        rivals = [
            ("LensKit BiasedMFScorer", partial(ranked_by, peers.lenskit_biased_mf), lenskit, map),
            (
                "Surprise KNNBaseline",
                partial(ranked_by, peers.surprise_knn_baseline),
                surprise,
                pool.map,
            ),
        ]
        contest("peers-rank", "ml-1m", protocol, untuned(protocol) + rivals)


def recommend():
    protocol = Protocol("top-n")
    rivals = [
        ("gp-rank, dislike=0", partial(ours, "gp-rank", protocol), [{"dislike": 0.0}], map),
        ("ease", partial(ours, "ease", protocol), grid(penalty=(150, 300, 600, 1200, 2400)), map),
        (
            "implicit ALS",
            found_by_als,
            grid(factors=(32, 96), regularization=(10, 25, 60), alpha=(1, 2.5)),
            map,
        ),
    ]
    for dataset in ("ml-100k", "ml-1m"):
        contest("peers-recommend", dataset, protocol, untuned(protocol) + rivals)


if __name__ == "__main__":
    for job in sys.argv[1:] or ("rank", "recommend"):
        {"rank": rank, "recommend": recommend}[job]()
