"""ListCF (Huang et al., 2015), as described in Koskela (2017), section 3.1.4.

The similarity is in `similarity/kl.py`, and the order in `ordering/listwise.py`.
"""

from rankcf.methods.neighbors.model import Aggregation, Neighborhood, Similarity
from rankcf.methods.settings import NonNegative


class ListCF(Neighborhood):
    """s(u, v) = 1 - (KL(P_u, P_v) + KL(P_v, P_u)) / 2, with P the softmax of shared ratings.

    The score is an item's probability of first place in the distribution that is closest, by
    cross-entropy, to the neighbours' own. It depends on the other candidates.
    """

    name = "listcf"
    PUBLISHED = Neighborhood.PUBLISHED | {
        "overlap": "linear",
        "overlap_scale": 6.0,
        "step": 2.0,
        "steps": 100,
    }

    similarity: Similarity = "kl"
    prior: NonNegative = 2.0
    aggregation: Aggregation = "listwise"
