"""Lists from a scorer: candidates, blocks of users, order and the output frame."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rankcf.compute.cluster import core_count, on_cluster
from rankcf.compute.threads import map_blocks, spans
from rankcf.data.ids import Ids
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.errors import RankCFError, warn
from rankcf.methods.lists import ordering
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.requests import Request, refuse_unknown
from rankcf.methods.lists.shortlist import shortlist
from rankcf.methods.training import Profiles, Training

R = TypeVar("R")

TASK_USERS = 2048  # the most in one task on a cluster
BLOCK_USERS = 128
BLOCK_SCORES = 1_000_000  # about the most catalogue scores that one thread holds


class Wanted(NamedTuple):
    """Of a block of catalogue scores, only each user's n best allowed ones must be right."""

    allowed: NDArray[np.bool_]
    n: int
    repeats: bool


class Scorer(Protocol):
    """All that making lists needs of a model. It is asked only about users who have ratings."""

    name: str
    train: Training
    items: Ids
    shortlist: int  # 0 for the whole catalogue

    def ready_for(self, users: Profiles) -> "Scorer":
        """A scorer that has done what these users need first, such as finding neighbours."""

    def to_send(self, users: Profiles, cores: int) -> "Scorer":
        """A scorer for a cluster's workers, with the work that they would all repeat done."""

    def score(self, users: Profiles, candidates: Rows) -> Floats:
        """One score for each entry of `candidates`."""

    def score_catalogue(self, users: Profiles, wanted: Wanted) -> Floats:
        """Users by all items."""


def rank(
    scorer: Scorer, request: Request, row_of_pair: Positions, items: pl.Series, client: Any = None
) -> pl.DataFrame:
    """Order the items, each of which belongs to the request's user in `row_of_pair`."""
    train, users, positions = scorer.train, request.profiles, scorer.items.find(items)
    cold = positions < 0
    if len(cold) and cold.all():
        advice = "None of the items to rank is in the training data."
        refuse_unknown("item", items.unique().sort().to_list(), advice)
    if cold.any():
        warn(
            f"{cold.sum():,} of the {len(cold):,} pairs have an item with no training ratings, "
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

    blocks = _in_blocks(scorer, users, score, BLOCK_USERS, "Ranking", client)
    scores = np.concatenate([np.empty(0), *blocks])
    order = ordering.best_first(candidates, scores)
    ranked = Rows(candidates.starts, candidates.columns[order], scores[order])
    return _frame(scorer, request, ranked, items.gather(pair[order]))


def recommend(
    scorer: Scorer, request: Request, n: int, filters: Filters, client: Any = None
) -> pl.DataFrame:
    """Each user's n best items of those that the filters allow."""
    n, users, size = min(checked_length(n), scorer.train.n_items), request.profiles, BLOCK_USERS
    if not scorer.shortlist:
        size = int(np.clip(BLOCK_SCORES // scorer.train.n_items // 32 * 32, 32, BLOCK_USERS))

    def block(ready: Scorer, first: int, stop: int) -> Rows:
        return _top(ready, users.span(first, stop), n, filters, first)

    blocks = _in_blocks(scorer, users, block, size, "Recommending", client)
    top = Rows.concatenate([users.ratings.span(0, 0), *blocks])
    return _frame(scorer, request, top, scorer.items.take(top.columns))


def checked_length(n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise RankCFError(f"n must be a whole number from 1 up, not {n!r}.")
    return int(n)


def _in_blocks(
    scorer: Scorer, users: Profiles, work: Callable[[Scorer, int, int], R], size: int, label: str,
    client: Any,
) -> list[R]:  # fmt: skip
    """The blocks are cut the same way here and on a cluster, so the results are the same."""
    n_users, cores = len(users.users), core_count(client)
    scorer = scorer.to_send(users, cores) if client else scorer

    def task(span: tuple[int, int]) -> list[R]:
        ready, (start, end) = scorer.ready_for(users.span(*span)), span
        return map_blocks(lambda a, b: work(ready, start + a, start + b), end - start, size, label)

    if not client:
        return task((0, n_users))
    tasks = spans(n_users, size * max(min(n_users // (4 * cores), TASK_USERS) // size, 1))
    return [block for part in on_cluster(client, task, tasks, label) for block in part]


def _scores(scorer: Scorer, users: Profiles, candidates: Rows) -> Floats:
    """The scorer's scores; popularity for users with no ratings."""
    scores = scorer.train.item_counts[candidates.columns].astype(np.float64)
    known = np.flatnonzero((users.ratings.lengths > 0) & (candidates.lengths > 0))
    if len(known):
        of_known = np.repeat(users.ratings.lengths > 0, candidates.lengths)
        scores[of_known] = scorer.score(users.take(known), candidates.take(known))
    return scores


def _top(scorer: Scorer, users: Profiles, n: int, filters: Filters, first: int) -> Rows:
    train, known = scorer.train, users.ratings.lengths > 0
    if scorer.shortlist:
        mask = None if filters.are_usual else filters.allowed(users.ratings, train.n_items, first)
        found = shortlist(train, users, min(max(scorer.shortlist, n), train.n_items), mask)
        candidates = ordering.as_candidates(train, users, found)
        return ordering.first_n(candidates, _scores(scorer, users, candidates), n)
    allowed = filters.allowed(users.ratings, train.n_items, first)
    if known.all():
        block = scorer.score_catalogue(users, Wanted(allowed, n, filters.repeats))
    else:
        block = np.tile(train.item_counts.astype(np.float64), (len(known), 1))
        if known.any():
            wanted = Wanted(allowed[known], n, filters.repeats)
            block[known] = scorer.score_catalogue(users.take(np.flatnonzero(known)), wanted)
    return ordering.best_allowed(train, users, block, allowed, n)


def _frame(scorer: Scorer, request: Request, ranked: Rows, items: pl.Series) -> pl.DataFrame:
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
