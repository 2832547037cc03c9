"""What every way of comparing users offers to the search."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.threads import spans
from rankcf.data.rows import Floats, Offsets, Positions, Rows
from rankcf.methods.training import Profiles, Training


class Similarities(NamedTuple):
    """Some users against others, as sparse rows."""

    starts: Offsets
    others: Positions
    similarity: Floats
    shared: NDArray[np.int32]  # co-rated items; 0 means that there is no similarity


class Strip(NamedTuple):
    """A few users, by rows, against the training users from the first on."""

    similarity: Floats
    shared: NDArray[np.int32]


def co_ratings(train: Training, rated: Rows) -> float:
    """How many (item, other rater) pairs a comparison of these users with everyone visits."""
    return float(train.item_counts[rated.columns].sum())


def mean_overlap(train: Training) -> float:
    """How many items two users share on average."""
    return float(np.square(train.item_counts, dtype=float).sum()) / train.n_users**2


class Measure:
    """A similarity between any users and the training users.

    Where most users meet, `triangle` compares each pair once, for half the work of `compare`.
    The two agree to the last bit, so a neighbour does not depend on who else was asked about.
    """

    has_triangle = False
    triangle_counts_overlaps = True

    def __init__(self, train: Training, similarity: str) -> None:
        self.train, self.similarity = train, similarity
        self.order = np.arange(train.n_users, dtype=np.int32)  # of the users in the triangle

    def get_ready(self) -> None:
        """Do the work that all blocks share."""

    def seconds(self, rated: Rows) -> float:
        """A rough estimate of one core's time."""
        raise NotImplementedError

    def block_size(self, n_asking: int) -> int:
        raise NotImplementedError

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        """A few of the users at a time, in order."""
        raise NotImplementedError

    def triangle_blocks(self) -> list[tuple[int, int]]:
        return spans(self.train.n_users, self.block_size(self.train.n_users))

    def triangle(self, first: int, stop: int) -> Iterator[tuple[int, Strip]]:
        """Strips of these places in `order`, each with its first. Only earlier places are valid."""
        raise NotImplementedError
