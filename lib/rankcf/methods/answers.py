"""From a method's scores to lists: candidates, blocks of users, order and the output frame."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rankcf import progress
from rankcf.data.ids import Ids
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.errors import RankCFError
from rankcf.methods import lists
from rankcf.methods.parallel import map_blocks
from rankcf.methods.requests import refuse_unknown
from rankcf.methods.shortlist import shortlist
from rankcf.methods.training import Profiles

if TYPE_CHECKING:
    from rankcf.methods.base import Method

BLOCK_USERS = 128
BLOCK_SCORES = 1_000_000  # the most catalogue scores that one thread holds


def with_lots(model: "Method", users: Profiles, candidates: Rows) -> Rows:
    user_keys = np.repeat(users.keys, candidates.lengths)
    drawn = lists.lots(user_keys, model.train_.item_keys[candidates.columns])
    return candidates._replace(values=drawn)


def _scores(model: "Method", users: Profiles, candidates: Rows) -> Floats:
    """The method's scores in the caller's units; popularity for users with no ratings."""
    scores = model.train_.item_counts[candidates.columns].astype(np.float64)
    known = np.flatnonzero(users.ratings.lengths)
    if len(known):
        own = model._score(users.take(known), candidates.take(known))
        of_known = np.repeat(users.ratings.lengths > 0, candidates.lengths)
        scores[of_known] = model._score_scale.to_ratings(own)
    return scores


def rank(
    model: "Method",
    users: Profiles,
    ids: pl.Series,
    row_of_pair: Positions,
    items: pl.Series,
    unknown: str,
) -> pl.DataFrame:
    train = model.train_
    positions = model.ratings_.items.find(items)
    cold = positions < 0
    if cold.any():
        progress.say_once(
            f"Items without training ratings, such as {items.filter(cold).min()!r}, are "
            "ranked on no evidence."
        )
    if len(cold) and cold.all():
        advice = "None of the items to rank is in the training data."
        refuse_unknown("item", items.unique().sort().to_list(), advice)
    positions[cold] = train.cold_item
    keys = train.item_keys[positions]
    keys[cold] = Ids(items.filter(cold)).hashes
    drawn = lists.lots(users.keys[row_of_pair], keys)
    pair = np.lexsort((drawn, positions, row_of_pair))
    candidates = Rows.from_sorted(row_of_pair[pair], positions[pair], drawn[pair], len(ids))

    def score(first: int, stop: int) -> Floats:
        return _scores(model, users.span(first, stop), candidates.span(first, stop))

    model._prepare(users)
    scores = np.concatenate([np.empty(0), *map_blocks(score, len(ids), BLOCK_USERS, "Ranking")])
    order, _ = lists.best_first(candidates, scores)
    ranked = Rows(candidates.starts, candidates.columns[order], scores[order])
    return _frame(model, users, ids, ranked, items.gather(pair[order]), unknown)


def recommend(
    model: "Method", users: Profiles, ids: pl.Series, n: int, unknown: str
) -> pl.DataFrame:
    if not isinstance(n, Integral) or n < 1:
        raise RankCFError(f"n must be a whole number from 1 up, not {n!r}.")
    n = min(n, model.train_.n_items)
    model._prepare(users)
    model._prepare_to_recommend()
    size = BLOCK_USERS
    if not model.shortlist:
        size = int(np.clip(BLOCK_SCORES // model.train_.n_items, 1, BLOCK_USERS))
    blocks = map_blocks(lambda *at: _top(model, users.span(*at), n), len(ids), size, "Recommending")
    top = Rows.concatenate([users.ratings.span(0, 0), *blocks])
    return _frame(model, users, ids, top, model.ratings_.items.take(top.columns), unknown)


def _top(model: "Method", users: Profiles, n: int) -> Rows:
    """Each user's n best unseen items, best first, with their scores."""
    train, known = model.train_, users.ratings.lengths > 0
    if model.shortlist:
        found = shortlist(train, users, min(max(model.shortlist, n), train.n_items))
        candidates = with_lots(model, users, found)
        scores = _scores(model, users, candidates)
    else:
        block = np.empty((len(known), train.n_items))
        block[~known] = train.item_counts
        if known.any():
            own = model._score_catalogue(users.take(np.flatnonzero(known)), n)
            block[known] = model._score_scale.to_ratings(own)
        found = lists.contenders(block, lists.unseen_mask(users.ratings, train.n_items), n)
        candidates, scores = with_lots(model, users, found), found.values
    order, _ = lists.best_first(candidates, scores, n)
    rows = candidates.row_of_entry()[order]
    return Rows.from_sorted(rows, candidates.columns[order], scores[order], len(known))


def _frame(
    model: "Method", users: Profiles, ids: pl.Series, ranked: Rows, items: pl.Series, unknown: str
) -> pl.DataFrame:
    if not np.isfinite(ranked.values).all():
        raise RankCFError(f"{model.name} overflowed on these ratings; fit it with rescale=True.")
    rows = ranked.row_of_entry()
    ranks = np.arange(1, len(rows) + 1) - ranked.starts[rows]
    columns = {"user": ids.gather(rows), "item": items, "rank": ranks, "score": ranked.values}
    if unknown == "popular":
        is_known = users.ratings.lengths[rows] > 0
        columns["source"] = pl.Series(["popularity", model.name]).gather(is_known.astype(int))
    return pl.DataFrame(columns)
