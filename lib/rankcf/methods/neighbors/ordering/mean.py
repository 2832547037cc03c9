"""PointCF's order: the user's mean plus the weighted mean of the voters' centred ratings."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.kernels import kernel
from rankcf.methods.neighbors.ordering.votes import Votes


@kernel
def predicted_ratings(votes: Votes, voter_means: NDArray, own_means: NDArray) -> NDArray:
    scores = np.empty(len(votes.tie_breakers))
    for row in range(len(own_means)):
        for candidate in range(votes.list_starts[row], votes.list_starts[row + 1]):
            total = weight = 0.0
            for vote in range(votes.vote_starts[candidate], votes.vote_starts[candidate + 1]):
                voter = votes.voter_starts[row] + votes.voter_of_vote[vote]
                total += votes.weights[voter] * (votes.ratings[vote] - voter_means[voter])
                weight += votes.weights[voter]
            scores[candidate] = own_means[row] + (total / weight if weight > 0 else 0.0)
    return scores
