"""Scoring lists drawn from the whole catalogue, where any held-out item is a hit."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.evaluation.metrics import ScoredLists, ndcg

CUTOFFS = (1, 5, 10, 15, 20)
NAMES = ("precision", "ndcg_paper", "ndcg", "recall")


def top_n_users(
    lists: ScoredLists, test: Ratings, cutoffs: Sequence[int] = CUTOFFS
) -> pl.DataFrame:
    """One row for each test user.

    `precision@k` is Eq. 12 of Ifada et al. as a share. `ndcg_paper@k` is their Eq. 13 to 15,
    whose ideal list always has k hits; the usual `ndcg@k` has only as many as were held out.
    """
    held_out = np.ones(len(test))
    hit = lists.expected(held_out)
    columns = {"user": test.users.values, "listed": lists.rows.lengths}
    usual = ndcg(lists, test.by_user, held_out, cutoffs)
    for k, usual_ndcg in zip(cutoffs, usual, strict=True):
        columns |= {
            f"precision@{k}": lists.total(hit, k) / k,
            f"ndcg_paper@{k}": lists.dcg(hit, k) / np.sum(1 / np.log2(np.arange(k) + 2)),
            f"ndcg@{k}": usual_ndcg,
            f"recall@{k}": lists.total(hit, k) / test.by_user.lengths,
        }
    return pl.DataFrame(columns)


def reach(lists: ScoredLists, test: Ratings, k: int) -> dict[str, float]:
    """Coverage, the share of the training catalogue among anyone's first k, and popularity, the
    share of the training users who have a listed item, on average.

    Where that catalogue is unknown, coverage is of the test's items, under another name.
    """
    listed = lists.first_items(k)
    if test.trained_on:
        return {f"{name}@{k}": one for name, one in reach_of(listed, test.trained_on).items()}
    found = int((test.items.find(listed.unique()) >= 0).sum())
    return {f"coverage_of_test_items@{k}": found / test.n_items}


def reach_of(listed: pl.Series, train: Ratings) -> dict[str, float]:
    counts = np.append(np.bincount(train.by_user.columns), 0)[train.items.find(listed)]
    popularity = float(counts.sum()) / max(len(counts), 1) / train.n_users
    covered = int((train.items.find(listed.unique()) >= 0).sum())  # a new item is not among them
    return {"coverage": covered / train.n_items, "popularity": popularity}
