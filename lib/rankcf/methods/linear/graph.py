"""Who rated what as a graph: N = Du^-1/2 X Di^-1/2, with Du and Di the users' and items' counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.linalg import add_rows, sparse_product
from rankcf.compute.threads import map_blocks
from rankcf.methods.training import Training

Singles = NDArray[np.float32]


class Graph:
    """Signals are arrays of items by users, or of training users by users."""

    def __init__(self, train: Training) -> None:
        rated, self.item_keys = train.by_user, train.item_keys
        self.item_counts = np.maximum(train.item_counts, 1).astype(np.float32)[:, None]
        self.user_counts = np.maximum(rated.lengths, 1).astype(np.float32)[:, None]
        values = np.repeat(self.user_counts[:, 0] ** -0.5, rated.lengths)
        values *= (self.item_counts[:, 0] ** -0.5)[rated.columns]
        self.to_users = train.matrix(values=values)
        self.to_items = self.to_users.T.tocsr()

    def spread(self, signal: Singles) -> Singles:
        """N'N signal: from items to those who rated them, and on to their other items."""
        return sparse_product(self.to_items, sparse_product(self.to_users, signal))

    def leading_vectors(self, rank: int, seed: int, rounds: int = 3) -> Singles:
        """Roughly the leading eigenvectors of N'N, as columns, by subspace iteration."""
        size = min(rank + 32, *self.to_users.shape)
        vectors = np.random.default_rng(seed).standard_normal(
            (len(self.item_keys), size), np.float32
        )
        for _ in range(rounds):
            vectors = _wide_product(self.to_items, _wide_product(self.to_users, vectors))
            squares, turn = np.linalg.eigh(_gram(vectors))
            real = squares > 1e-6 * squares[-1]  # the rest is rounding
            vectors = vectors @ (turn[:, real] / np.sqrt(squares[real])).astype(np.float32)
        turn = np.linalg.eigh(_gram(_wide_product(self.to_users, vectors)))[1]
        return vectors @ turn[:, ::-1][:, :rank].astype(np.float32)


def _gram(matrix: Singles) -> NDArray[np.float64]:
    return (matrix.T @ matrix).astype(np.float64)


def _wide_product(matrix: Any, dense: Singles) -> Singles:
    starts, out = (
        matrix.indptr.astype(np.int64),
        np.empty((matrix.shape[0], dense.shape[1]), np.float32),
    )

    def block(first: int, stop: int) -> None:
        out[first:stop] = add_rows(starts[first : stop + 1], matrix.indices, matrix.data, dense)

    map_blocks(block, len(out), 256, "Finding the leading vectors")
    return out
