"""Which parts the data allows, what weights they get, and which of them earn their keep."""

from collections.abc import Callable

import numpy as np

from rankcf.compute.threads import map_blocks
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Rows
from rankcf.methods.blend import history
from rankcf.methods.blend.evidence import CANDIDATES, STANDING, Evidence, Part
from rankcf.methods.blend.rehearsal import Rehearsal, rehearsals
from rankcf.methods.blend.tables import Tables
from rankcf.methods.blend.weights import Examples, learn_weights, without_idle_parts
from rankcf.methods.training import Training
from rankcf.methods.trend import best_half_life, recent_popularity

# Each table's views, with the weight that each such part has before any learning.
PRIORS: dict[str, dict[str, float]] = {
    "together": {"all": 0.2, "recent": 0},
    "close": {"all": 0.2, "faded": 0},
    "together lately": {"all": 0.05},
    "two hops": {"all": 0.05, "faded": 0},
    "patterns": {"all": 0.05, "recent": 0},
    "ease": {"all": 0.3, "faded": 0, "recent": 0},
    "next": {"all": 0, "faded": 0.1, "last": 0.1},
    "near": {"all": 0, "faded": 0, "last": 0},
    "near, two hops": {"all": 0, "faded": 0, "last": 0},
    "text": {"all": 0, "faded": 0, "last": 0},
    "new": {"all": 0.5},
    "own": {"all": 0, "again": 2.0, "amount": 1.0, "lately": 0, "faded": 0},
}
PULL = 30.0  # toward those weights


def possible_parts(train: Training, ratings: Ratings) -> list[Part]:
    log = train.events
    needs = {
        ("next", "near", "near, two hops", "faded", "last"): train.order is not None,
        ("together lately", "recent", "lately"): train.times is not None,
        ("own",): log and (log.amounts.max() > 1 or len(log.amounts) >= len(log.starts)),
        ("text",): ratings.titles or ratings.descriptions,
        ("new",): train.cold_item > ratings.n_items,
    }
    lacking = {name for names, is_met in needs.items() if not is_met for name in names}
    every = ((table, view) for table, views in PRIORS.items() for view in views)
    return [part for part in every if lacking.isdisjoint(part)]


def learn(
    train: Training, parts: list[Part], tables_of: Callable[[Training], Tables], smoothing: float,
    seed: int,
) -> tuple[list[Part], Rows, Floats, Floats]:  # fmt: skip
    """Learn the weights in rehearsals, and then build the tables that were kept from everything."""
    half_life, has_new_items = best_half_life(train), ("new", "all") in parts

    def fitted(data: Training, parts: list[Part]) -> tuple[Rows, Floats]:
        is_new = (data.item_counts == 0) * has_new_items
        standing = np.array([recent_popularity(data, half_life), data.item_counts, is_new])
        return tables_of(data).stacked(list(dict(parts))), standing

    unseen, repeated = [], []
    for split in rehearsals(train, seed):
        evidence = Evidence(parts, *fitted(split.past, parts), train.item_keys)
        unseen += _examples(evidence, split, repeats=False)
        future = split.futures.by_user
        if split.histories.by_user.holds(future.row_of_entry(), future.columns).any():
            repeated += _examples(evidence, split, repeats=True)
        del evidence, split  # or two sets of tables would be in memory at once

    tables = np.array([table for table, _ in parts] + [""] * len(STANDING))
    prior = np.zeros((history.N_CONTEXTS, 2, len(tables)))
    prior[0, :, : len(parts) + 1] = [*(PRIORS[table][view] for table, view in parts), 0.1]
    prior[..., np.isin(tables, ["two hops", "patterns"])] *= smoothing / 0.3
    plain = _weights(unseen, prior * (tables != "own"), tables)
    again = _weights(repeated, prior, tables) if repeated else plain + prior * (tables == "own")
    weights = np.stack([plain, again])
    is_kept = weights.any(axis=(0, 1, 2)) | (tables == "")
    kept = [part for part, keep in zip(parts, is_kept, strict=False) if keep]
    return kept, *fitted(train, kept), weights[..., is_kept]


def _weights(blocks: list[Examples], prior: Floats, tables: np.ndarray) -> Floats:
    """New items have only one part to order them, so its score must count for, never against."""
    prior, pulls, is_new = prior.copy(), np.full(prior.shape, PULL), tables == "new"
    prior[0, 0, is_new], pulls[..., is_new] = 0, 1e9
    pulls[0, 1, is_new], pulls[0, 1, -1] = PULL, PULL / 100
    if not any(len(block.scaled) for block in blocks):
        return prior
    examples = Examples(*map(np.concatenate, zip(*blocks, strict=True)))
    optional = np.flatnonzero(~np.isin(tables, ["", "new", "own"]))[1:]  # the first always stays
    weights, curvature = learn_weights(examples, prior, pulls)
    weights = without_idle_parts(weights, curvature, len(examples.scaled), optional.tolist())
    weights[0, 1, is_new] = np.maximum(weights[0, 1, is_new], 0.01)
    return weights


def _examples(evidence: Evidence, split: Rehearsal, repeats: bool) -> list[Examples]:
    """In blocks, the users who went on to choose one of their candidates."""
    # Items that nobody has chosen yet take part only as new items, or the blend would learn to
    # favour items that have no evidence.
    past = split.past
    allowed = np.array([(past.item_counts > 0) | (evidence.standing[2] > 0)])
    allowed[0, -1] = False

    def block(first: int, stop: int) -> Examples:
        own = split.histories.of_users(np.arange(first, stop))
        future = split.futures.by_user.span(first, stop)
        future = future.keep(repeats | ~own.by_user.holds(future.row_of_entry(), future.columns))
        views = history.views(own, past)
        chosen, scaled = evidence.choose(own.by_user, views, repeats, allowed, CANDIDATES)
        items, users = chosen.columns.reshape(-1, CANDIDATES), future.row_of_entry()
        hits, places = np.nonzero(items[users] == future.columns[:, None])
        # A busy user counts for more than a quiet one, but not in proportion.
        targets = np.zeros(items.shape, np.float32)
        targets[users[hits], places] = future.lengths[users[hits]] ** -0.5
        found = scaled.T.reshape(*items.shape, -1), items != past.cold_item, targets
        has_hit = targets.any(axis=1)
        return Examples._make(one[has_hit] for one in (*found, history.contexts(own, past)))

    return map_blocks(block, split.histories.n_users, 256, "Scoring the split")
