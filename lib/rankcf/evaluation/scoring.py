"""Scoring lists that a caller made, once it is clear which job they do."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from rankcf.data.ratings import Ratings
from rankcf.data.read import read_ratings
from rankcf.data.readers.side_tables import holds_positions, runs_down
from rankcf.data.splits import own_split
from rankcf.errors import RankCFError, warn
from rankcf.evaluation.metrics import ScoredLists, lists_frame, relevance_threshold, scale_of
from rankcf.evaluation.protocols import Protocol


def evaluate(
    ranked: Any,
    test: Ratings,
    cutoffs: Sequence[int] | None = None,
    relevant: float | None = None,
    scale: tuple[float, float] | None = None,
    *,
    protocol: str | Protocol | None = None,
    train: Any = None,
    repeats: bool = False,
) -> dict[str, float]:
    """Mean metrics over the test users, as `compare` gives them; a user with no list scores 0.

    By default the lists order each user's held-out items. `ndcg@k` has gain 2^r - 1 and
    `ndcg_linear@k` gain r. For `precision@k` and `map@k` a hit is a rating of at least
    `relevant`. Both depend on the `scale`, by default that of the ratings that `test` came from.

    With `protocol="top-n"` the lists come from the whole catalogue, and any held-out item is a
    hit. That gives precision, recall, `ndcg@k`, Ifada et al.'s `ndcg_paper@k`, and coverage of the
    items in `train`, which a test part from one of our splits already knows. So does "next".
    """
    test = read_ratings(test)
    plan = Protocol.of(protocol, test, cutoffs=cutoffs, relevant=relevant, repeats=repeats or None)
    if train is not None:
        test = own_split(read_ratings(train), test, plan.repeats, plan.name != "next")[1]
        for note in test.notes:
            warn(note)
    for note in shortcomings(ranked, test, plan, insist=protocol is not None):
        warn(note)
    figures = plan.score(ranked, test, scale).metrics
    if plan.is_top_n:
        return figures if plan.relevant is None else figures | {"relevant_from": plan.relevant}
    lowest = relevance_threshold(*scale_of(test, scale)) if plan.relevant is None else plan.relevant
    unlisted = len(test) - int(test.holds(*lists_frame(ranked)[:, :2]).sum())
    return figures | {"ratings_not_listed": unlisted, "relevant_from": lowest}


def shortcomings(ranked: Any, test: Ratings, protocol: Protocol, insist: bool = False) -> list[str]:
    """How the lists fall short of the job. Another job's are refused, unless we `insist`."""
    frame = lists_frame(ranked)
    is_bare = "rank" not in ranked.columns and frame["user"].n_unique() >= 10
    if is_bare and holds_positions(frame) and runs_down(frame.with_columns(-pl.col("score"))):
        raise RankCFError(
            "Each list's scores count up in ones, as positions do. If 1 is best, call the column "
            "`rank`. If the highest is, sort each list by falling score."
        )
    test.users.refuse_respelt(frame["user"], "user", "the lists")
    test.items.refuse_respelt(frame["item"], "item", "the lists")
    lists = ScoredLists(frame, test)
    if protocol.is_top_n:
        return _shortcomings_of_found(frame, lists, test, protocol)
    found = int(lists.is_held_out.sum())
    extra, missing = len(lists.places) - found, len(test) - found
    notes = [f"{extra:,} listed item(s) are not held out, and count as no gain."] * (extra > 0)
    notes += [f"{missing:,} of the {len(test):,} held-out ratings are in no list."] * (missing > 0)
    if extra and (missing or extra > found) and not insist:
        raise RankCFError(
            f"The lists do not order the held-out items. {' '.join(notes)} If they were found in "
            "the whole catalogue, use --protocol top-n (in Python: protocol='top-n'). If not, "
            "check that both files write ids alike, as 7 and 007 differ."
        )
    return notes


def _shortcomings_of_found(
    frame: pl.DataFrame, lists: ScoredLists, test: Ratings, protocol: Protocol
) -> list[str]:
    notes, longest, train = [], int(lists.rows.lengths.max()), test.trained_on
    other_split = "Were they made from another split, or by a model that had seen the test part?"
    if lists.is_held_out.all() and len(lists.places) == len(test) > 100:
        notes.append("The lists hold exactly the held-out items, so were not found in a catalogue.")
    elif longest < max(protocol.lengths):
        notes.append(f"No list has more than {longest} items; later places count as misses.")
    if not lists.is_held_out.any():
        notes.append(f"The lists hold no held-out pair, so every figure is 0. {other_split}")
    if train and not protocol.repeats and (seen := train.holds(*frame[:, :2]).sum()):
        notes.append(f"{seen:,} listed item(s) are in their user's training data. {other_split}")
    return notes
