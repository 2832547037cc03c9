"""Sparse rows in the form that compiled kernels take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.int32]
Offsets = NDArray[np.int64]


def offsets(lengths: NDArray[np.integer | np.bool_]) -> Offsets:
    """Where each row starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def entries_of(starts: Offsets, rows: NDArray[np.integer]) -> tuple[Offsets, Offsets]:
    """These rows' starts if they stood alone, and the places of their entries."""
    lengths = starts[rows + 1] - starts[rows]
    own = offsets(lengths)
    return own, np.repeat(starts[rows] - own[:-1], lengths) + np.arange(own[-1])


class Rows(NamedTuple):
    """Row r holds `columns[starts[r]:starts[r + 1]]` and the `values` beside them.

    A stored zero is a real value, which is why this is not a SciPy matrix.
    """

    starts: Offsets
    columns: Positions
    values: Floats

    @classmethod
    def from_sorted(
        cls, rows: NDArray[np.integer], columns: Positions, values: Floats, n_rows: int
    ) -> "Rows":
        """Build from entries that are already in row order."""
        return cls(offsets(np.bincount(rows, minlength=n_rows)), columns, values)

    @classmethod
    def concatenate(cls, parts: "list[Rows]") -> "Rows":
        """One set of rows below another."""
        return cls(
            offsets(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.starts)

    def row_of_entry(self) -> Positions:
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), self.lengths)

    def places(self) -> Offsets:
        """Each entry's place in its row, from 0."""
        return np.arange(self.starts[-1]) - np.repeat(self.starts[:-1], self.lengths)

    def row(self, row: int) -> tuple[Positions, Floats]:
        span = slice(self.starts[row], self.starts[row + 1])
        return self.columns[span], self.values[span]

    def holds(self, rows: NDArray[np.integer], columns: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Whether each (row, column) is stored, if rows are ascending; -1 never is."""
        low, stop = self.starts[rows], self.starts[rows + 1] * (rows >= 0)
        high, last = stop, len(self.columns) - 1
        while (is_open := low < high).any():  # a binary search of every row at once
            middle = (low + high) // 2
            is_later = self.columns[np.minimum(middle, last)] < columns
            low = np.where(is_open & is_later, middle + 1, low)
            high = np.where(is_open & ~is_later, middle, high)
        return (low < stop) & (self.columns[np.minimum(low, last)] == columns)

    def sums(self, values: NDArray[np.number]) -> Floats:
        """Each row's total of one number an entry."""
        totals = np.zeros(self.n_rows)
        filled = self.lengths > 0
        totals[filled] = np.add.reduceat(values, self.starts[:-1][filled])
        return totals

    def maxima(self, values: NDArray) -> NDArray:
        """Beside each entry, the largest of its row's numbers."""
        filled = self.lengths > 0
        largest = np.maximum.reduceat(values, self.starts[:-1][filled])
        return np.repeat(largest, self.lengths[filled])

    def means(self) -> Floats:
        """Each row's mean; 0 for an empty row."""
        return self.sums(self.values) / np.maximum(self.lengths, 1)

    def centred(self) -> Floats:
        """Each value less its row's mean."""
        return self.values - np.repeat(self.means(), self.lengths)

    def span(self, first: int, stop: int) -> "Rows":
        """Rows `first` to `stop`, sharing memory."""
        entries = slice(self.starts[first], self.starts[stop])
        starts = self.starts[first : stop + 1] - self.starts[first]
        return Rows(starts, self.columns[entries], self.values[entries])

    def take(self, rows: NDArray[np.integer]) -> "Rows":
        """A copy of these rows, in this order."""
        starts, entries = entries_of(self.starts, rows)
        return Rows(starts, self.columns[entries], self.values[entries])

    def keep(self, entries: NDArray[np.bool_]) -> "Rows":
        """The same rows with only the marked entries."""
        return Rows(offsets(entries)[self.starts], self.columns[entries], self.values[entries])
