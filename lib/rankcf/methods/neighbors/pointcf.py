"""The rating-based neighbourhood method, under the names that the two papers give it.

The similarity is in `similarity/cosine.py`, and the order in `ordering/mean.py`.
"""

from rankcf.methods.neighbors.model import Neighborhood


class PointCF(Neighborhood):
    """score(u, i) = mean(u) + sum_v s(u, v) (r(v, i) - mean(v)) / sum_v s(u, v).

    s is the Pearson correlation, or with `similarity="cosine"` the vector similarity.
    """

    name = "pointcf"


class UBCF(PointCF):
    """PointCF, whose published settings here are Ifada et al.'s: 50 neighbours."""

    PUBLISHED = PointCF.PUBLISHED | {"neighbors": 50}
