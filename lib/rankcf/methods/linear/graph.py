"""Who rated what as a graph: N = Du^-1/2 X Di^-1/2, with Du and Di the users' and items' counts."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.linalg import leading_vectors, sparse_product
from rankcf.methods.training import Training

Float32Array = NDArray[np.float32]


class Graph:
    """Signals are arrays of items by users, or of training users by users."""

    def __init__(self, train: Training) -> None:
        rated = train.by_user
        self.item_counts = np.maximum(train.item_counts, 1).astype(np.float32)[:, None]
        self.user_counts = np.maximum(rated.lengths, 1).astype(np.float32)[:, None]
        values = np.repeat(self.user_counts[:, 0] ** -0.5, rated.lengths)
        values *= (self.item_counts[:, 0] ** -0.5)[rated.columns]
        self.to_users = train.matrix(values=values)
        self.to_items = self.to_users.T.tocsr()

    def spread(self, signal: Float32Array) -> Float32Array:
        """N'N signal: from items to those who rated them, and on to their other items."""
        return sparse_product(self.to_items, sparse_product(self.to_users, signal))

    def leading_vectors(self, rank: int, seed: int, rounds: int = 3) -> Float32Array:
        """Roughly the leading eigenvectors of N'N, as columns."""
        return leading_vectors(self.to_users, rank, seed, rounds, self.to_items)[1]
