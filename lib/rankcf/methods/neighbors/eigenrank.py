"""EigenRank (Liu and Yang, 2008), as described in Koskela (2017), section 3.1.2.

The similarity is in `similarity/tau.py`, and the order in `ordering/pairwise.py`.
"""

from rankcf.methods.neighbors.model import Aggregation, Neighborhood, Similarity


class EigenRank(Neighborhood):
    """psi(i, j) = sum_v s(u, v) (r(v, i) - r(v, j)) / sum_v s(u, v), with s Kendall's tau.

    The order that agrees best with psi is sought greedily, or with `aggregation="walk"` by a
    random walk. The score of the greedy order is a position, counted from the bottom.
    """

    name = "eigenrank"
    PUBLISHED = Neighborhood.PUBLISHED | {"similarity": "tau-ties-agree"}

    similarity: Similarity = "tau"
    aggregation: Aggregation = "greedy"
