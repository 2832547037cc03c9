"""The k largest of many positive numbers."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel

TIE_BITS = 24
TIE_MASK = (1 << TIE_BITS) - 1


def tie_ranks(keys: NDArray) -> NDArray[np.int32]:
    """Each key's place from the smallest, for `top_k`."""
    return np.argsort(np.argsort(keys)).astype(np.int32)


def rounded_weights(weights: NDArray[np.float64]) -> NDArray[np.int64]:
    """Numbers that sort as `top_k` sorts these weights, before it looks at the ranks."""
    return (weights.view(np.int64) + (1 << TIE_BITS - 1)) & ~TIE_MASK


@kernel
def top_k(
    members: NDArray, weights: NDArray, ranks: NDArray, kept: NDArray, kept_weights: NDArray
) -> int:
    """Fill `kept` with the members of largest positive weight, in the order given; say how many.

    A histogram of the leading bits finds the bucket that holds the k-th largest, so that only
    its members are sorted. Their key is the weight's leading 40 bits and then
    `ranks[member]`, so that weights equal but for rounding tie, and the higher rank wins.
    """
    n, k, bits, largest = len(members), len(kept), weights.view(np.int64), 0
    for at in range(n):
        largest = max(largest, bits[at])
    top = (largest + (1 << TIE_BITS)) >> 46  # 64 buckets for each power of two
    histogram = np.zeros(1024, np.int32)
    for at in range(n):
        bucket = top - ((bits[at] + (1 << TIE_BITS - 1)) >> 46)
        histogram[np.uint64(min(bucket, 1016 + (at & 7)))] += 1  # spread the crowded last bucket
    cut, enough = 0, histogram[0]
    while enough < k and cut < 1016:
        cut += 1
        enough += histogram[cut]
    lowest = max(((top - cut) << 46) - (1 << TIE_BITS - 1), 1) if cut < 1016 else 1

    keys, places, found = np.empty(n + 1, np.int64), np.empty(n + 1, np.int32), 0
    for at in range(n):
        places[found] = at
        found += bits[at] >= lowest
    for slot in range(found):
        rounded = (bits[places[slot]] + (1 << TIE_BITS - 1)) & ~TIE_MASK
        keys[slot] = rounded | ranks[members[places[slot]]]
    count, in_cut_bucket = 0, keys[:found][keys[:found] >> 46 <= top - cut]
    threshold = np.sort(in_cut_bucket)[found - k] if found > k else 0
    for slot in range(found):
        if keys[slot] >= threshold and count < k:
            kept[count], kept_weights[count] = members[places[slot]], weights[places[slot]]
            count += 1
    return count
