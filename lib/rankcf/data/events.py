"""Every time that a user chose an item: a log, grouped by pair."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.data.rows import Floats, Offsets, offsets


class Events(NamedTuple):
    """Pair p has the events `starts[p]` to `starts[p + 1]`, earliest first."""

    starts: Offsets
    amounts: Floats  # such as the quantity bought; 1 if the log gives none
    times: NDArray[np.int64] | None

    @property
    def counts(self) -> Floats:
        """Each pair's total amount."""
        return np.add.reduceat(self.amounts, self.starts[:-1])

    def of_pairs(self, wanted: NDArray[np.bool_]) -> "Events":
        return self.keep(np.repeat(wanted, np.diff(self.starts)))[0]

    def keep(self, wanted: NDArray[np.bool_]) -> tuple["Events", NDArray[np.bool_]]:
        """The marked events, and which pairs still have any."""
        lengths = np.diff(offsets(wanted)[self.starts])
        times = None if self.times is None else self.times[wanted]
        return Events(offsets(lengths[lengths > 0]), self.amounts[wanted], times), lengths > 0
