"""The rating-based neighbourhood method, under the names that the two papers give it."""

from dataclasses import dataclass
from typing import ClassVar

from rankcf.methods.neighbors.model import Neighborhood


@dataclass(kw_only=True, eq=False)
class PointCF(Neighborhood):
    """score(u, i) = mean(u) + sum_v s(u, v) (r(v, i) - mean(v)) / sum_v s(u, v).

    s is the Pearson correlation, or with `similarity="cosine"` the vector similarity.
    """

    name: ClassVar = "pointcf"


@dataclass(kw_only=True, eq=False)
class UBCF(PointCF):
    """PointCF, whose published settings here are Ifada et al.'s: 50 neighbours."""

    name: ClassVar = "ubcf"
    PUBLISHED: ClassVar = PointCF.PUBLISHED | {"neighbors": 50}
