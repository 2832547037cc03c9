"""VSRank (Wang, Sun, Gao and Ma, 2014), as described in Koskela (2017), section 3.1.3.

The similarity is in `similarity/terms.py`, and the order in `ordering/pairwise.py`.
"""

from rankcf.methods.neighbors.model import Aggregation, Neighborhood, Overlap, Similarity
from rankcf.methods.settings import Count, NonNegative, Span


class VSRank(Neighborhood):
    """s(u, v) = cosine of the users' vectors of "i over j" terms, weighted degree * specialty.

    Each norm covers all of a user's terms, so small overlaps are already discounted.
    `similarity="weighted-tau"` and `aggregation="schulze"` are the paper's alternatives.
    """

    PUBLISHED = Neighborhood.PUBLISHED | {"vote": "sign"}
    SEARCH = {"neighbors": Span(50, 1000), "prior": Span(0.003, 1), "vote": ("difference", "sign")}

    similarity: Similarity = "term-cosine"
    overlap: Overlap = "none"
    neighbors: Count = 400
    prior: NonNegative = 0.05
    aggregation: Aggregation = "greedy"
