"""VSRank's similarity: the cosine of two users' vectors of "i over j" terms.

    weight = log2(1 + |r_i - r_j|) * (a log2(opinions / holders) + 1 - a), signed by direction

The holders share the term, the opinions are theirs and their opponents', and the confidence a is
log10(1 + 9 opinions / users). The dot products are made without ever storing all terms.

Items are renumbered by falling popularity, and the term for a pair belongs to its less popular
item, the anchor. A user's terms at an anchor are then a prefix of their row. For each anchor
the asking users' weights form a small dense matrix, and each rater's sparse weights multiply it.
Weights are single precision, so similarities are good to about six digits.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rankcf.compute.kernels import inner_kernel, kernel
from rankcf.compute.simd import LANES, aligned_zeros, prefetch, weighted_row_sum
from rankcf.data.rows import Floats, Rows

MAX_TABLED_LEVELS = 256
RATERS_AHEAD = 8  # the products outgrow the cache, so their cells are asked for this early


class Anchored(NamedTuple):
    """Users' ratings by renumbered item, with an index from each item to its ratings."""

    items: NDArray[np.uint32]  # each user's, ascending
    levels: NDArray[np.uint32]  # beside `items`: the rating's place among the distinct ratings
    row_starts: NDArray[np.int64]
    anchor_starts: NDArray[np.int64]
    raters: NDArray[np.int32]
    entries: NDArray[np.int64]  # beside `raters`: where the anchor stands in `items`

    @classmethod
    def of(cls, rows: Rows, new_number: NDArray[np.int32], distinct: Floats) -> "Anchored":
        shape = (rows.n_rows, len(new_number))
        levels = np.searchsorted(distinct, rows.values).astype(np.uint32)
        by_user = sparse.csr_array((levels, new_number[rows.columns], rows.starts), shape)
        by_user = by_user.tocsc().tocsr()  # the quickest way to sort each row
        places = (np.arange(len(levels)), by_user.indices, by_user.indptr)
        by_item = sparse.csr_array(places, shape).tocsc()
        index = by_item.indptr.astype(np.int64), by_item.indices.astype(np.int32), by_item.data
        return cls(by_user.indices.astype(np.uint32), by_user.data, rows.starts, *index)


class Tables(NamedTuple):
    """Logarithms looked up rather than computed for each term."""

    distinct: Floats  # the ratings that occur
    degrees: NDArray[np.float32]  # signed, by two levels; empty if there are too many
    log_counts: Floats
    confidences: Floats  # by the number of users with an opinion on the pair

    @classmethod
    def of(cls, distinct: Floats, n_users: int) -> "Tables":
        tabled = distinct[: len(distinct) * (len(distinct) <= MAX_TABLED_LEVELS)]
        gaps = tabled[:, None] - tabled
        counts = np.arange(n_users + 2)
        degrees = (np.sign(gaps) * np.log2(1 + np.abs(gaps))).astype(np.float32)
        confidences = np.log10(1 + 9 * counts / n_users)
        return cls(distinct, degrees, np.log2(np.maximum(counts, 1)), confidences)


class Scratch(NamedTuple):
    """One thread's working arrays, by item."""

    tally: NDArray[np.int64]  # users who put the anchor above it, plus 2^32 * those who put below
    slot: NDArray[np.int32]  # its row in the dense matrix; 0 if no asking user rated it
    used: NDArray[np.uint32]  # the item in each slot
    specialty: NDArray[np.float32]  # by slot: for the anchor being below, then above
    dense: NDArray[np.float32]  # flat, slots by LANES

    @classmethod
    def of(cls, n_items: int) -> "Scratch":
        return cls(
            np.zeros(n_items, np.int64),
            np.zeros(n_items, np.int32),
            np.zeros(n_items + 2, np.uint32),
            np.zeros(2 * n_items + 2, np.float32),
            aligned_zeros(n_items + 2, LANES, np.float32).ravel(),
        )


class Terms(NamedTuple):
    """Room for the terms at one anchor, as a sparse row for each rater."""

    starts: NDArray[np.int64]
    slots: NDArray[np.int32]
    weights: NDArray[np.float32]

    @classmethod
    def of(cls, users: Anchored) -> "Terms":
        size = len(users.items) + 1  # only the pages that are written take memory
        starts = np.zeros(len(users.row_starts), np.int64)
        return cls(starts, np.empty(size, np.int32), np.empty(size, np.float32))


@inner_kernel
def _open_anchor(
    anchor: int, asking: Anchored, known: Anchored, tables: Tables, at: Scratch
) -> int:
    """Give a slot and a specialty to each item that an asking user pairs with the anchor."""
    slot, used, tally, items, levels = at.slot, at.used, at.tally, known.items, known.levels
    askers = range(asking.anchor_starts[anchor], asking.anchor_starts[anchor + 1])
    n_slots, n_terms = 1, 0
    for k in askers:
        n_terms += asking.entries[k] - asking.row_starts[asking.raters[k]]
    if n_terms > 8 * anchor:  # nearly every item is paired, and looking costs more than it saves
        for item in range(anchor + 1):
            slot[item], used[item + 1], tally[item] = item + 1, item, 0
        n_slots += anchor + 1
    else:
        for k in askers:
            for entry in range(asking.row_starts[asking.raters[k]], asking.entries[k]):
                paired = asking.items[np.uint64(entry)]
                if slot[paired] == 0:
                    slot[paired], used[n_slots], tally[paired] = n_slots, paired, 0
                    n_slots += 1
    for k in range(known.anchor_starts[anchor], known.anchor_starts[anchor + 1] * (n_slots > 1)):
        level = levels[known.entries[k]]
        for entry in range(known.row_starts[known.raters[k]], known.entries[k]):
            other = levels[np.uint64(entry)]
            tally[items[np.uint64(entry)]] += (level > other) + (np.int64(level < other) << 32)
    for s in range(1, n_slots):
        above, below = tally[used[s]] & 0xFFFF_FFFF, tally[used[s]] >> 32
        for side, holders, opponents in ((0, max(below, 1), above), (1, max(above, 1), below)):
            confidence = tables.confidences[holders + opponents]
            rarity = tables.log_counts[holders + opponents] - tables.log_counts[holders]
            at.specialty[2 * s + side] = confidence * rarity + 1 - confidence
    return n_slots


@inner_kernel
def _weights(
    first: int, stop: int, users: Anchored, tables: Tables, at: Scratch, unsigned: bool, out: Terms
) -> None:
    """Write the terms of a span of one anchor's raters."""
    items, levels, slot, specialty = users.items, users.levels, at.slot, at.specialty
    degrees, distinct = tables.degrees, tables.distinct
    starts, slots, weights = out
    n = np.uint64(0)
    for k in range(first, stop):
        level = levels[users.entries[k]]
        prefix = range(np.uint64(users.row_starts[users.raters[k]]), np.uint64(users.entries[k]))
        for entry in prefix:
            other, s = levels[entry], slot[items[entry]]
            if len(degrees):
                degree = degrees[level, other]
            else:
                gap = distinct[level] - distinct[other]
                degree = np.float32(np.sign(gap) * np.log2(1 + abs(gap)))
            weight = degree * specialty[np.uint64(2 * s + (level > other))]
            slots[n], weights[n] = s, abs(weight) if unsigned else weight
            n += np.uint64((s != 0) & (level != other))
        starts[k - first + 1] = n


@kernel
def squares(
    first: int, stop: int, asking: Anchored, known: Anchored, tables: Tables, at: Scratch,
    own: Terms,
) -> NDArray:  # fmt: skip
    """Each asking user's sum of squared weights over these anchors."""
    totals = np.zeros(len(asking.row_starts) - 1)
    for anchor in range(first, stop):
        n_slots = _open_anchor(anchor, asking, known, tables, at)
        start, end = asking.anchor_starts[anchor], asking.anchor_starts[anchor + 1]
        _weights(start, end, asking, tables, at, np.bool_(False), own)
        for k in range(end - start):
            total = 0.0
            for t in range(np.uint64(own.starts[k]), np.uint64(own.starts[k + 1])):
                total += own.weights[t] * own.weights[t]
            totals[asking.raters[start + k]] += total
        for s in range(1, n_slots):
            at.slot[at.used[s]] = 0
    return totals


@kernel
def add_products(
    first: int, stop: int, asking: Anchored, known: Anchored, tables: Tables, at: Scratch,
    own: Terms, theirs: Terms, unsigned: bool, triangle: bool, products: NDArray,
) -> None:  # fmt: skip
    """products[v, u] += the dot product of known user v and asking user u over these anchors.

    In a `triangle`, the asking users are the last of the known ones that `products` has rows for,
    and only their products with earlier users are completed. `own` must then be `theirs`.
    """
    sums, dense = np.empty(LANES, np.float32), at.dense
    askers, lines = np.empty(LANES, np.uint32), np.empty(LANES, np.uint32)  # one a cache line
    starts, slots, weights = theirs
    anchor_starts = asking.anchor_starts
    for anchor in range(first, stop):
        own_start, own_end = anchor_starts[anchor], anchor_starts[anchor + 1]
        n_slots = _open_anchor(anchor, asking, known, tables, at) if own_end > own_start else 1
        if n_slots == 1:
            continue
        start, end = known.anchor_starts[anchor], known.anchor_starts[anchor + 1]
        while end > start and known.raters[end - 1] >= len(products):
            end -= 1
        _weights(start, end, known, tables, at, unsigned, theirs)
        if not triangle:
            _weights(own_start, own_end, asking, tables, at, unsigned, own)
        to_terms = end - start - own_end if triangle else -own_start
        for top in range(own_end, own_start, -LANES):
            low, n_lines = max(top - LANES, own_start), 0
            for cell in range(n_slots * LANES):
                dense[cell] = 0
            for lane in range(top - low):
                row, askers[lane] = low + lane + to_terms, asking.raters[low + lane]
                if lane == 0 or askers[lane] >> 4 != lines[n_lines - 1] >> 4:
                    lines[n_lines] = askers[lane]
                    n_lines += 1
                for t in range(np.uint64(own.starts[row]), np.uint64(own.starts[row + 1])):
                    dense[np.uint64(own.slots[t] * LANES + lane)] = own.weights[t]
            for k in range(top + to_terms if triangle else end - start):
                a, b = starts[k], starts[k + 1]
                if a == b:
                    continue
                weighted_row_sum(sums, 0, dense, LANES, 0, slots, weights, a, b)  # type: ignore[call-arg]
                v = np.uint32(known.raters[start + k])
                later = known.raters[min(start + k + RATERS_AHEAD, end - 1)]
                for line in range(n_lines):
                    prefetch(products, later * products.shape[1] + lines[line])
                for lane in range(top - low):
                    products[v, askers[lane]] += sums[lane]
        for s in range(1, n_slots):
            at.slot[at.used[s]] = 0


@kernel
def take_similarities(
    products: NDArray, first: int, met: Rows, places: NDArray, own_norms: NDArray,
    norms: NDArray,
) -> NDArray:  # fmt: skip
    """Divide and clear the products of users who meet; no others can have any."""
    found, others = np.empty(len(met.columns)), met.columns
    for row in range(len(own_norms)):
        u = first + row
        for k in range(met.starts[row], met.starts[row + 1]):
            v = places[others[k]]
            divisor = products[1, v, u] if len(products) > 1 else own_norms[row] * norms[v]
            found[k] = products[0, v, u] / max(divisor, 1e-30)
            products[0, v, u] = products[-1, v, u] = 0
    return found
