"""Every time that a user chose an item: a log, grouped by pair."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.data.rows import Floats, Offsets, offsets


class Events(NamedTuple):
    """Pair p has the events `starts[p]` to `starts[p + 1]`, earliest first."""

    starts: Offsets
    amounts: Floats  # such as the quantity bought; 1 if the log gives none
    times: NDArray[np.int64] | None
    sequence: NDArray[np.int64] | None = None  # each one's turn, if the rows were in order
    weights: Floats | None = None  # of each one's type, if the types were weighed

    @property
    def counts(self) -> Floats:
        """Each pair's total amount."""
        return np.add.reduceat(self.amounts, self.starts[:-1])

    @property
    def values(self) -> Floats:
        """Each pair's highest weight."""
        if self.weights is None:
            return np.ones(len(self.starts) - 1)
        return np.maximum.reduceat(self.weights, self.starts[:-1])

    def latest(self) -> list[NDArray[np.int64] | None]:
        """The time and the turn of each pair's latest event."""
        return masked(self.starts[1:] - 1, self.times, self.sequence)

    def keep(self, wanted: NDArray[np.bool_]) -> tuple["Events", NDArray[np.bool_]]:
        """The marked events, and which pairs still have any."""
        lengths = np.diff(offsets(wanted)[self.starts])
        kept = masked(wanted, *self[1:])
        return Events(offsets(lengths[lengths > 0]), *kept), lengths > 0


def masked(index: NDArray, *arrays: NDArray | None) -> list[Any]:
    """These entries of each array. None stays None, and an array given twice is copied once."""
    distinct = {id(one): one for one in arrays}
    copies = {key: None if one is None else one[index] for key, one in distinct.items()}
    return [copies[id(one)] for one in arrays]
