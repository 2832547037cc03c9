"""Lists from a scorer: candidates, blocks of users, order and the output frame."""

from collections.abc import Callable
from copy import copy
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankcf.compute.cluster import core_count, on_cluster, send_by_value
from rankcf.compute.threads import map_blocks, spans
from rankcf.data.ids import Ids
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.errors import RankCFError, warn
from rankcf.methods.lists import ordering
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.requests import UserRequest, refuse_unknown
from rankcf.methods.lists.shortlist import after_shortlist, shortlist
from rankcf.methods.training import Profiles, Scale

R = TypeVar("R")
Job = Literal["rank", "recommend"]  # scoring given items, or the whole catalogue
Scorer = Any  # a fitted `Method`; that class builds on this module, so cannot be named here

TASK_USERS = 2048  # the most in one task on a cluster
BLOCK_USERS = 128
BLOCK_SCORES = 1_000_000  # about the most catalogue scores that one thread holds


class ListRequest(NamedTuple):
    """Of a block of catalogue scores, only each user's n best allowed ones must be right."""

    allowed: NDArray[np.bool_]  # users by items
    n: int

    def spread(self, scores: Floats) -> Floats:
        """Users by items, from the scores of the allowed pairs."""
        block = np.zeros(self.allowed.shape)
        block[self.allowed] = scores
        return block


def rank(
    scorer: Scorer, request: UserRequest, row_of_pair: Positions, items: pl.Series,
    client: Any = None,
) -> pl.DataFrame:  # fmt: skip
    """Order the items, each of which belongs to the request's user in `row_of_pair`."""
    train, users, positions = scorer.train_, request.profiles, scorer._items("rank").find(items)
    cold = positions < 0
    if len(cold) and cold.all():
        advice = "None of the items to rank is in the training data."
        refuse_unknown("item", items.unique().sort().to_list(), advice)
    if cold.any():
        warn(
            f"{cold.sum():,} of the {len(cold):,} pairs have an item that is new to the model, "
            f"such as {items.filter(cold).min()!r}, and are ranked on no evidence."
        )
    positions[cold] = train.cold_item
    keys = train.item_keys[positions]
    keys[cold] = Ids(items.filter(cold)).hashes
    drawn, n_users = ordering.tie_breakers(users.keys[row_of_pair], keys), len(request.ids)
    pair = np.lexsort((drawn, positions, row_of_pair))
    candidates = Rows.from_sorted(row_of_pair[pair], positions[pair], drawn[pair], n_users)

    def score(ready: Scorer, first: int, stop: int) -> Floats:
        return _scores(ready, users.span(first, stop), candidates.span(first, stop))

    blocks = _in_blocks(scorer, "rank", users, score, BLOCK_USERS, client)
    scores = np.concatenate([np.empty(0), *blocks])
    order = ordering.best_first(candidates, scores)
    ranked = Rows(candidates.starts, candidates.columns[order], scores[order])
    return _frame(scorer, request, ranked, items.gather(pair[order]))


def recommend(
    scorer: Scorer, request: UserRequest, n: int, filters: Filters, client: Any = None
) -> pl.DataFrame:
    """Each user's n best items of those that the filters allow."""
    n_items, users = scorer.train_.n_items, request.profiles
    n = min(checked_length(n), n_items)
    top = _top_of_shortlist if scorer.shortlist else type(scorer)._top

    def block(ready: Scorer, first: int, stop: int) -> Rows:
        return top(ready, users.span(first, stop), n, filters.span(first, stop))

    if scorer.shortlist:
        blocks = _in_blocks(scorer, "rank", users, block, BLOCK_USERS, client)
    else:
        size = int(np.clip(BLOCK_SCORES // n_items // 32 * 32, 32, BLOCK_USERS))
        size = min(size * scorer._BLOCKS, 3 * BLOCK_USERS)
        blocks = _in_blocks(scorer, "recommend", users, block, size, client)
    lists = Rows.concatenate([users.ratings.span(0, 0), *blocks])
    return _frame(scorer, request, lists, scorer._items().take(lists.columns))


def checked_length(n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise RankCFError(f"n must be a whole number from 1 up, not {n!r}.")
    return int(n)


def checked_scores(scorer: Scorer, scores: Any, shape: tuple[int, ...]) -> Floats:
    scores = np.asarray(scores)
    if scores.shape != shape:
        raise RankCFError(f"{scorer.name} gave scores of shape {scores.shape}, not {shape}.")
    if not np.isfinite(scores).all():
        hint = "The last item has no ratings." if scorer.rescale else "Fit it with rescale=True."
        raise RankCFError(f"{scorer.name} gave a score that is not a finite number. {hint}")
    return scores


def _in_callers_units(scorer: Scorer, scores: Any, shape: tuple[int, ...]) -> Floats:
    scale, scores = scorer._score_scale, checked_scores(scorer, scores, shape)
    return scores if scale == Scale() else scale.to_ratings(scores)


def _in_blocks(
    scorer: Scorer, job: Job, users: Profiles, work: Callable[[Scorer, int, int], R], size: int,
    client: Any,
) -> list[R]:  # fmt: skip
    """The blocks are cut the same way here and on a cluster, so the results are the same."""
    n_users, label = len(users.users), "Making lists"
    scorer._prepare(job, users, client)
    if not client:
        return map_blocks(lambda *span: work(scorer, *span), n_users, size, label)

    def task(span: tuple[int, int]) -> list[R]:
        ready, (start, end) = copy(scorer), span  # a copy, so that a worker keeps no neighbours
        ready._prepare(job, users.span(start, end))
        return map_blocks(lambda a, b: work(ready, start + a, start + b), end - start, size, label)

    send_by_value([type(scorer)])
    task_users = min(n_users // (4 * core_count(client)), TASK_USERS)
    tasks = spans(n_users, size * max(task_users // size, 1))
    return [block for part in on_cluster(client, task, tasks, label) for block in part]


def _scores(scorer: Scorer, users: Profiles, candidates: Rows) -> Floats:
    """The scorer's scores; popularity for users with no ratings."""
    scores = scorer._popularity[candidates.columns].astype(np.float64)
    known = np.flatnonzero((users.ratings.lengths > 0) & (candidates.lengths > 0))
    if len(known):
        theirs = candidates.take(known)
        found = scorer._score(users.take(known), theirs)
        of_known = np.repeat(users.ratings.lengths > 0, candidates.lengths)
        scores[of_known] = _in_callers_units(scorer, found, theirs.columns.shape)
    return scores


def _top_of_shortlist(scorer: Scorer, users: Profiles, n: int, filters: Filters) -> Rows:
    """The shortlist's size is fixed, so that a longer list starts with the shorter one."""
    train, size = scorer.train_, min(scorer.shortlist, scorer.train_.n_items)
    is_usual = n <= size and filters.only is filters.exclude is None and not filters.repeats
    allowed: Any = None if is_usual else filters.allowed(users.ratings, train.n_items)
    candidates = ordering.as_candidates(train, users, shortlist(train, users, size, allowed))
    top = ordering.first_n(candidates, _scores(scorer, users, candidates), n)
    return after_shortlist(train, users, top, n - size, allowed) if n > size else top


def top_of_catalogue(scorer: Scorer, users: Profiles, n: int, filters: Filters) -> Rows:
    train = scorer.train_
    allowed = filters.allowed(users.ratings, train.n_items)

    def scores_of(some: Profiles, theirs: NDArray[np.bool_]) -> Floats:
        found = scorer._score_catalogue(some, ListRequest(theirs, n))
        return _in_callers_units(scorer, found, theirs.shape)

    known = np.flatnonzero((users.ratings.lengths > 0) & allowed.any(axis=1))
    if len(known) == len(allowed):
        scores = scores_of(users, allowed)
    else:
        scores = np.tile(scorer._popularity.astype(np.float64), (len(allowed), 1))
        if len(known):
            scores[known] = scores_of(users.take(known), allowed[known])
    return ordering.best_allowed(train, users, scores, allowed, n)


def _frame(scorer: Scorer, request: UserRequest, ranked: Rows, items: pl.Series) -> pl.DataFrame:
    rows = ranked.row_of_entry()
    columns = {
        "user": request.ids.gather(rows),
        "item": items,
        "rank": ranked.places() + 1,
        "score": ranked.values,
    }
    if request.marks_source:
        is_known = request.profiles.ratings.lengths[rows] > 0
        columns["source"] = pl.Series(["popularity", scorer.name]).gather(is_known.astype(int))
    return pl.DataFrame(columns)
