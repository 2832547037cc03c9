"""What a similarity provides. x is the user's ratings of the shared items, and y the other's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Offsets, Positions, Rows
from rankcf.methods.co_occurrence import meetings
from rankcf.methods.neighbors.similarity.tables import Counting
from rankcf.methods.training import Training

# Given the names of two features f and g: users by training users, the sums of f(x) g(y).
SharedSum = Callable[[str, str], Floats]


class Similarities(NamedTuple):
    """Some users against others, as sparse rows."""

    starts: Offsets
    others: Positions
    shared: NDArray  # co-rated items; 0 means that there is no similarity
    similarity: Floats


class DenseRows(NamedTuple):
    """A few users, by rows, against the training users from the first on."""

    similarity: Floats
    shared: NDArray[np.int32]


class Formula:
    """One similarity in three forms, which agree but for rounding."""

    def __init__(self, train: Training) -> None:
        self.train = train

    def from_lists(self, rated: Rows) -> Iterator[Similarities]:
        """For sparse data: the cost follows the co-ratings, and not the number of users."""
        raise NotImplementedError

    def from_tables(self, rated: Rows, counting: Counting, out: DenseRows) -> None:
        """For stars, where most users meet: fills `out` from counts of pairs of ratings."""
        raise NotImplementedError

    def from_products(self, rated: Rows, total: SharedSum, shared: NDArray) -> Floats:
        """For any real ratings, where most users meet: from sums over the shared items."""
        raise NotImplementedError

    def features(self, rated: Rows) -> dict[str, Floats]:
        """The functions of a rating that `from_products` sums, by name; "1" is always there."""
        return {}

    def products_pay(self) -> bool:
        """Whether `from_products` is quicker here than `from_lists`."""
        return self.train.mean_overlap > max(2, self.train.by_user.lengths.mean() / 20)

    def _pair_by_pair(self, rated: Rows, of_pairs: Callable[..., Floats]) -> Iterator[Similarities]:
        """`of_pairs(bounds, x, y)` is given the co-ratings, and where those of each pair start."""
        cursor = np.empty(self.train.n_users, np.int32)
        for _, rows, met in meetings(rated, self.train.by_item, self.train.n_users):
            yield Similarities(*met, of_pairs(*_gather(rows, self.train.by_item, met, cursor)))


@kernel
def _gather(
    rated: Rows, by_item: Rows, met: Rows, cursor: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Where the co-ratings of each pair of users start, then x and y. `cursor` is scratch."""
    starts, raters, values = by_item
    bounds = np.zeros(len(met.columns) + 1, np.int64)
    bounds[1:] = np.cumsum(met.values)
    x, y = np.empty(bounds[-1]), np.empty(bounds[-1])
    for row in range(len(met.starts) - 1):
        for k in range(met.starts[row], met.starts[row + 1]):
            cursor[met.columns[k]] = bounds[k]
        for own in range(rated.starts[row], rated.starts[row + 1]):
            item, rating = rated.columns[own], rated.values[own]
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                v = np.uint32(raters[entry])
                at = np.uint32(cursor[v])
                x[at], y[at] = rating, values[entry]
                cursor[v] += 1
    return bounds, x, y
