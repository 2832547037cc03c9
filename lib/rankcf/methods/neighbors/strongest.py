"""Keeping a user's k most similar users."""

import numpy as np
from numpy.typing import NDArray

from rankcf.methods.parallel import kernel

LOT_BITS = 24
LOT_MASK = (1 << LOT_BITS) - 1
NOISE = 1e-7  # a similarity this small is a rounded 0


@kernel
def strongest(
    others: NDArray, similarity: NDArray, shared: NDArray, overlap_weights: NDArray, me: int,
    lot_of_user: NDArray, k: int, neighbors: NDArray, weights: NDArray,
) -> int:  # fmt: skip
    """Write the k largest positive weighted similarities; return how many.

    A histogram of the leading bits finds the bucket that holds the k-th largest, so that only
    about k users are compared. Their key is the weight's leading 40 bits and then the user's
    lot, so that weights equal but for rounding tie, and ties owe nothing to ids.
    """
    n = len(others)
    weight = np.empty(n)
    for at in range(n):
        kept = (similarity[at] > NOISE) & (others[at] != me)
        weight[at] = similarity[at] * overlap_weights[np.uint32(shared[at])] * kept + 0.0
    bits = weight.view(np.int64)
    largest = 0
    for at in range(n):
        bits[at] &= 0x7FFF_FFFF_FFFF_FFFF  # no negative zero
        largest = max(largest, bits[at])
    top = (largest + (1 << LOT_BITS)) >> 46  # 64 buckets for each power of two
    histogram = np.zeros(1024, np.int32)
    for at in range(n):
        bucket = top - ((bits[at] + (1 << LOT_BITS - 1)) >> 46)
        histogram[np.uint64(min(bucket, 1016 + (at & 7)))] += 1  # spread the crowded last bucket
    cut, enough = 0, histogram[0]
    while enough < k and cut < 1016:
        cut += 1
        enough += histogram[cut]
    lowest = max(((top - cut) << 46) - (1 << LOT_BITS - 1), 1) if cut < 1016 else 1

    keys, places, found = np.empty(n + 1, np.int64), np.empty(n + 1, np.int32), 0
    for at in range(n):
        places[found] = at
        found += bits[at] >= lowest
    for slot in range(found):
        rounded = (bits[places[slot]] + (1 << LOT_BITS - 1)) & ~LOT_MASK
        keys[slot] = rounded | lot_of_user[others[places[slot]]]
    threshold = _kth_largest(keys[:found].copy(), k) if found > k else 0
    kept_count = 0
    for slot in range(found):
        if keys[slot] >= threshold:
            neighbors[kept_count], weights[kept_count] = others[places[slot]], weight[places[slot]]
            kept_count += 1
    return kept_count


@kernel
def _kth_largest(keys: NDArray, k: int) -> int:
    """Quickselect over distinct keys."""
    low, high = 0, len(keys) - 1
    while low < high:
        pivot, i, j = keys[(low + high) // 2], low, high
        while i <= j:
            while keys[i] > pivot:
                i += 1
            while keys[j] < pivot:
                j -= 1
            if i <= j:
                keys[i], keys[j] = keys[j], keys[i]
                i, j = i + 1, j - 1
        if k - 1 <= j:
            high = j
        elif k - 1 >= i:
            low = i
        else:
            break
    return keys[k - 1]
