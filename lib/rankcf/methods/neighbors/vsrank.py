"""VSRank (Wang, Sun, Gao and Ma, 2014), as described in Koskela (2017), section 3.1.3."""

from dataclasses import dataclass
from typing import ClassVar

from rankcf.methods.neighbors.model import Aggregation, Neighborhood, Overlap, Similarity
from rankcf.methods.settings import Count, NonNegative, Span


@dataclass(kw_only=True, eq=False)
class VSRank(Neighborhood):
    """s(u, v) = cosine of the users' vectors of "i over j" terms, weighted degree * specialty.

    Each norm covers all of a user's terms, so small overlaps are already discounted.
    `similarity="weighted-tau"` and `aggregation="schulze"` are the paper's alternatives.
    """

    name: ClassVar = "vsrank"
    PUBLISHED: ClassVar = Neighborhood.PUBLISHED | {"vote": "sign"}
    SEARCH: ClassVar = {
        "neighbors": Span(50, 1000),
        "prior": Span(0.003, 1),
        "vote": ("difference", "sign"),
    }

    similarity: Similarity = "term-cosine"
    overlap: Overlap = "none"
    neighbors: Count = 400
    prior: NonNegative = 0.05
    aggregation: Aggregation = "greedy"
