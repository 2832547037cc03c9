"""What the DO-NMF paper's protocol can give at best, and what slips in it would give."""

from typing import Any

import numpy as np
import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.data.splits import kfold
from rankcf.evaluation.metrics import mean_metrics
from rankcf.evaluation.top_n import CUTOFFS, top_n_users
from rankcf.experiments.entries import PAPER_METHODS
from rankcf.methods.registry import make_method

FOLDS = 5


def ceiling(ratings: Ratings) -> dict[str, float]:
    """A perfect recommender lists exactly the held-out items. The mean over the folds."""
    tests = [kfold(ratings, FOLDS, fold)[1] for fold in range(FOLDS)]
    folds = [_scored(test.to_frame().with_columns(score=1.0), test) for test in tests]
    return {name: float(np.mean([fold[name] for fold in folds])) for name in folds[0]}


def slips(ratings: Ratings) -> list[dict[str, Any]]:
    """Each published method on the first fold, under the stated protocol and four slips."""
    train, test = kfold(ratings, FOLDS, 0)
    everything = train.users.values.to_frame("user").join(
        train.items.values.to_frame("item"), how="cross"
    )
    seen, held_out, rows = train.to_frame(), test.to_frame(), []
    for method in PAPER_METHODS:
        honest = make_method(method, published=True).fit(train).rank(everything)
        leaky = make_method(method, published=True).fit(ratings).rank(everything)
        cases = {
            "as stated": (honest.join(seen, ["user", "item"], "anti"), test),
            "training items left in, as misses": (honest, test),
            "training items left in, as hits": (honest, ratings),
            "test ratings used in training": (leaky.join(seen, ["user", "item"], "anti"), test),
            "only held-out items ranked": (honest.join(held_out, ["user", "item"], "semi"), test),
        }
        for slip, (lists, truth) in cases.items():
            top = lists.filter(pl.col("rank").rank().over("user") <= max(CUTOFFS))
            rows.append({"method": method, "slip": slip} | _scored(top, truth))
    return rows


def _scored(lists: pl.DataFrame, truth: Ratings) -> dict[str, float]:
    means = mean_metrics(top_n_users(lists, truth))
    return {
        name: round(value, 6)
        for name, value in means.items()
        if name.startswith(("precision", "ndcg_paper"))
    }
