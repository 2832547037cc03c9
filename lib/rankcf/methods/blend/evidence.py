"""From a user's history to their candidates, and to what each part says of those.

The work follows the rows of the user's own items, and never the size of the catalogue.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import summing_kernel
from rankcf.compute.top_k import top_k
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.methods.blend.history import Views

CANDIDATES = 100
GIVEN = np.empty((0, 0), np.bool_)  # in place of the allowed items, if none are to be chosen
STANDING = ("popular now", "popular ever", "new")
Part = tuple[str, str]  # one source of evidence: a table, and the view that it is applied to


class Evidence:
    """`links` holds the tables that `parts` name, one below another, in order of first mention.

    `standing` has a row for each of `STANDING`, which score an item alike for everyone.
    """

    def __init__(self, parts: list[Part], links: Rows, standing: Floats, keys: NDArray) -> None:
        self.views, self.links, tables = [view for _, view in parts], links, list(dict(parts))
        self.first_rows = np.array([tables.index(table) * len(keys) for table, _ in parts])
        self.standing = standing.astype(np.float32)
        self.standing[:2] /= np.sum(standing[:2] ** 4, axis=1, keepdims=True) ** 0.25 + 1e-30
        self.favourites = np.lexsort((keys[:-1], -standing[0, :-1])).astype(np.int32)
        self.ranks = np.zeros(len(keys), np.int32)
        self.ranks[self.favourites] = np.arange(len(keys) - 1, 0, -1)

    def choose(
        self, rated: Rows, views: Views, repeats: bool, allowed: NDArray, size: int
    ) -> tuple[Rows, NDArray[np.float32]]:
        """Each user's `size` most promising items, and their scaled scores, a row for each part.

        `allowed` has a row for each user, or one for all. Where too few items are allowed, the
        cold item fills up.
        """
        items = np.full(rated.n_rows * size, len(self.ranks) - 1, np.int32)
        chosen = Rows(size * np.arange(rated.n_rows + 1), items, np.empty(0))
        return chosen, self.at(rated, views, repeats, chosen, allowed)

    def at(
        self, rated: Rows, views: Views, repeats: bool, items: Rows, allowed: Any = GIVEN
    ) -> NDArray[np.float32]:
        """The scaled scores of given items. With `allowed`, they are first chosen, in place."""
        weights = np.array([views[view] for view in self.views], np.float32)
        scaled = np.empty((len(weights) + len(self.standing), len(items.columns)), np.float32)
        # NumPy's zeros cost nothing until they are used, unlike those that a kernel makes.
        slots = np.zeros(len(self.ranks), np.uint32)
        sums = np.zeros((len(weights), len(self.ranks) + 1), np.float32)
        _gather(
            *rated[:2], weights, self.links, self.first_rows, self.standing, self.favourites,
            self.ranks, repeats, allowed, *items[:2], scaled, slots, sums,
        )  # fmt: skip
        return scaled

    def shares(self, rated: Positions, views: Views, item: int) -> Floats:
        """Parts by one user's items: what each adds to that part's score of `item`."""
        tables = (self.links.take(first + rated) for first in self.first_rows)
        links = [rows.sums(rows.values * (rows.columns == item)) for rows in tables]
        return np.array([views[view] for view in self.views]) * links


@summing_kernel
def _gather(
    starts: NDArray, rated: NDArray, weights: NDArray, links: Rows, first_rows: NDArray,
    standing: NDArray, favourites: NDArray, ranks: NDArray, repeats: bool, allowed: NDArray,
    bounds: NDArray, chosen: NDArray, scaled: NDArray, slot_of: NDArray, sums: NDArray,
) -> None:  # fmt: skip
    """Each item that a user's rows reach gets a slot, from 1. Slot 0 holds zeros for all others."""
    n_parts, n_items, zero = len(first_rows), len(ranks), np.float32(0)
    item_in, units = np.empty(n_items + 2, np.int32), np.empty(n_parts, np.float32)
    row_slots, promise = np.empty(n_items, np.uint32), np.empty(n_items + 1)
    total, most = np.empty(n_items + 1, np.float32), np.empty(n_items + 1, np.float32)
    for user in range(len(starts) - 1):
        n = np.uint32(1)
        for item in rated[starts[user] : starts[user + 1]]:
            slot_of[item], item_in[n] = n, item
            n += np.uint32(1)
        first = np.uint64(1 if repeats else n)
        for entry in range(starts[user], starts[user + 1]):
            placed = -1
            for part in range(n_parts):
                row, weight = first_rows[part] + rated[entry], weights[part, entry]
                if weight == 0:
                    continue
                low = np.uint64(links.starts[row])
                length = np.uint64(links.starts[row + 1]) - low
                if row != placed:  # the views of one table share its row
                    for at in range(length):
                        column = np.uint32(links.columns[low + at])
                        slot, item_in[n] = slot_of[column], column
                        is_new = np.uint32(slot == 0)
                        row_slots[at] = slot_of[column] = slot + n * is_new
                        n = np.uint32(n + is_new)
                    placed = row
                for at in range(length):
                    sums[part, row_slots[at]] += weight * links.values[low + at]

        # The most popular allowed items are in the running too, so that no list is short.
        own = chosen[bounds[user] : bounds[user + 1]]
        if len(allowed):
            may, wanted = allowed[user % len(allowed)], len(own)
            for item in favourites:
                if wanted == 0:
                    break
                if may[item] and not 0 < slot_of[item] < first:
                    wanted -= 1
                    if slot_of[item] == 0:
                        slot_of[item], item_in[n] = n, item
                        n += np.uint32(1)
        # Each part is divided by its 4-norm. An item's promise is about the mean and the largest.
        stop = np.uint64(n)
        for slot in range(first, stop):
            total[slot] = most[slot] = standing[0, np.uint32(item_in[slot])]
        for part in range(n_parts):
            size, row_sums = zero, sums[part]
            for slot in range(first, stop):
                square = max(row_sums[slot], zero) ** 2
                size += square * square
            unit = units[part] = np.float32(size**-0.25 if size > 1e-30 else 0)
            for slot in range(first, stop):
                score = max(row_sums[slot], zero) * unit
                total[slot], most[slot] = total[slot] + score, max(most[slot], score)
        if len(allowed):
            share = np.float32(2 / (n_parts + 1))
            for slot in range(first, stop):
                promise[slot] = total[slot] * share + most[slot] + 1e-9
                promise[slot] *= may[np.uint32(item_in[slot])]
            top_k(item_in[first:stop], promise[first:stop], ranks, own, np.empty(len(own)))

        for at in range(len(own)):
            slot, column = slot_of[own[at]], bounds[user] + at
            for part in range(n_parts):
                scaled[part, column] = sums[part, slot] * units[part]
            for row in range(len(standing)):
                scaled[n_parts + row, column] = standing[row, own[at]]
        for item in item_in[1:stop]:
            slot_of[np.uint32(item)] = 0
        for part in range(n_parts):
            sums[part, :stop] = 0
