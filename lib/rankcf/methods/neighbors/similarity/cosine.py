"""PointCF's similarity: sum of x y / sqrt(sum of x^2 * sum of y^2), over the shared items.

With each user's mean rating taken off first, that is the Pearson correlation.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.data.rows import Floats, Rows
from rankcf.methods.co_occurrence import meetings
from rankcf.methods.neighbors.similarity.formula import DenseRows, Formula, SharedSum, Similarities
from rankcf.methods.neighbors.similarity.tables import TILE, Counting, count, margins
from rankcf.methods.training import Training

FLAT = 1e-16  # a sum of squares this small comes from rounding the ratings onto 1 to 5


class Cosine(Formula):
    def __init__(self, train: Training, centered: bool) -> None:
        super().__init__(train)
        self.centered, self.centres = centered, train.user_means * centered

    def from_lists(self, rated: Rows) -> Iterator[Similarities]:
        return listed_cosines(self._centred(rated), self.train.by_item, self.centres)

    def from_tables(self, rated: Rows, counting: Counting, out: DenseRows) -> None:
        low, step, _ = counting.grid
        own, theirs = rated.means() * self.centered, np.append(self.centres, np.zeros(TILE))
        _counted(counting, (own - low) / step, (theirs - low) / step, *out)

    def from_products(self, rated: Rows, total: SharedSum, shared: NDArray) -> Floats:
        xx, yy = total("xx", "1"), total("1", "xx")
        norms = np.sqrt(xx * yy)
        norms[(xx <= FLAT) | (yy <= FLAT)] = np.inf
        return np.divide(total("x", "x"), norms, order="C")

    def features(self, rated: Rows) -> dict[str, Floats]:
        x = self._centred(rated).values
        return {"x": x, "xx": x * x}

    def _centred(self, rated: Rows) -> Rows:
        return rated._replace(values=rated.centred()) if self.centered else rated


def listed_cosines(rated: Rows, by_item: Rows, centres: Floats) -> Iterator[Similarities]:
    """Of each row and each other user's ratings less their centre."""
    sums = np.zeros((len(centres), 3))
    for _, rows, met in meetings(rated, by_item, len(centres)):
        yield Similarities(*met, _listed(rows, by_item, centres, met, sums))


@kernel
def _listed(rated: Rows, by_item: Rows, centres: NDArray, met: Rows, sums: NDArray) -> NDArray:
    """`sums` has three zeros for every user, and is left so."""
    starts, raters, values = by_item
    result = np.empty(len(met.columns))
    for row in range(len(met.starts) - 1):
        for own in range(rated.starts[row], rated.starts[row + 1]):
            item, a = rated.columns[own], rated.values[own]
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                v = np.uint32(raters[entry])
                b = values[entry] - centres[v]
                sums[v, 0] += a * b
                sums[v, 1] += a * a
                sums[v, 2] += b * b
        for k in range(met.starts[row], met.starts[row + 1]):
            v = np.uint32(met.columns[k])
            xx, yy = sums[v, 1], sums[v, 2]
            result[k] = sums[v, 0] / np.sqrt(xx * yy) if min(xx, yy) > FLAT else 0.0
            sums[v, 0] = sums[v, 1] = sums[v, 2] = 0.0
    return result


@kernel
def _counted(
    counting: Counting, own_centres: NDArray, centres: NDArray, similarity: NDArray, shared: NDArray
) -> None:
    """Cosine of the levels less each user's centre: Pearson if that is their mean.

    n * sum of (a - centre)(b - centre') = (n sum ab - sum a sum b) + the two total gaps' product.
    """
    table = counting.table
    own, other = np.empty((len(table), TILE), np.uint32), np.empty((len(table), TILE), np.uint32)
    sums = np.empty((4, TILE), np.uint32)
    for row in range(len(similarity)):
        for first in range(0, similarity.shape[1], TILE):
            within = count(counting, row, first)
            margins(table, within, own, other)
            their_centre = centres[first:]
            result, overlap = similarity[row, first:], shared[row, first:]
            for v in range(TILE):
                sums[0, v] = sums[1, v] = sums[2, v] = sums[3, v] = 0
            for level in range(len(table)):
                for v in range(TILE):
                    sums[0, v] += own[level, v]
                    sums[1, v] += level * level * (own[level, v] & 0xFFFF)
                for v in range(TILE):
                    sums[2, v] += level * (own[level, v] >> 16)
                    sums[3, v] += level * level * (other[level, v] & 0xFFFF)
                for v in range(TILE * (level > 0)):
                    other[0, v] += other[level, v]
            for v in range(TILE):
                overlap[v] = sums[0, v] & 0xFFFF
            for v in range(TILE):
                n = float(overlap[v])
                a, b = float(np.int32(other[0, v] >> 16)), float(np.int32(sums[0, v] >> 16))
                gap_a, gap_b = a - n * own_centres[row], b - n * their_centre[v]
                xx = n * np.int32(sums[1, v]) - a * a + gap_a * gap_a
                xy = n * np.int32(sums[2, v]) - a * b + gap_a * gap_b
                yy = n * np.int32(sums[3, v]) - b * b + gap_b * gap_b
                result[v] = xy / np.sqrt(xx * yy) if min(xx, yy) > FLAT * n * n else 0.0
