"""Measures that work on whole rows of users, which pays where most users share some items."""

from collections.abc import Iterator

import numpy as np

from rankcf.compute.simd import LANES
from rankcf.compute.threads import spans
from rankcf.data.rows import Floats, Rows
from rankcf.methods.neighbors.co_rated import ListedSimilarity
from rankcf.methods.neighbors.measure import Similarities, Strip
from rankcf.methods.training import Profiles


class StripSimilarity(ListedSimilarity):
    """The rare user whose ratings do not suit a subclass is compared by lists of co-ratings."""

    has_triangle = True
    rows_at_a_time = LANES

    def block_size(self, n_asking: int) -> int:
        return 2 * LANES if self.train.n_users < 100_000 else LANES

    def _suits(self, ratings: Floats) -> bool:
        return True

    def _strip(self, rated: Rows, stop: int) -> Strip:
        """These users against at least the first `stop` training users."""
        raise NotImplementedError

    def _earlier(self, first: int, stop: int) -> Strip:
        """These training users against at least those before each."""
        return self._strip(self.train.by_user.span(first, stop), stop)

    def compare(self, users: Profiles) -> Iterator[Similarities]:
        n_users = self.train.n_users
        everyone = np.array([0, n_users], np.int64)
        for first, stop in spans(len(users.users), self.rows_at_a_time):
            rated = users.ratings.span(first, stop)
            are_known = self.has_triangle and (users.users[first:stop] >= 0).all()
            if are_known or all(self._suits(rated.row(row)[1]) for row in range(rated.n_rows)):
                for similarity, shared in zip(*self._strip(rated, n_users), strict=True):
                    yield Similarities(everyone, self.order, similarity[:n_users], shared[:n_users])
            elif rated.n_rows == 1:
                yield from super().compare(users.span(first, stop))
            else:
                for row in range(first, stop):
                    yield from self.compare(users.span(row, row + 1))

    def triangle(self, first: int, stop: int) -> Iterator[tuple[int, Strip]]:
        for start in range(first, stop, self.rows_at_a_time):
            yield start, self._earlier(start, min(start + self.rows_at_a_time, stop))
