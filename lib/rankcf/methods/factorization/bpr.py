"""Bayesian personalised ranking, after Rendle et al. (2009), from second-hand descriptions."""

import numpy as np
from numpy.typing import NDArray

from rankcf import progress
from rankcf.compute.kernels import summing_kernel
from rankcf.compute.limits import require_time
from rankcf.data.rows import Floats, Rows
from rankcf.methods.factorization.factors import FactorModel, random_factors
from rankcf.methods.settings import Count, NonNegative, Positive, Seed, Span
from rankcf.methods.training import Training


class BPR(FactorModel):
    """Maximise the sum of log sigmoid(s_ui - s_uj) over users u, their items i and other items j,
    less penalty / 2 times the squared norms, by stochastic ascent on random such triples.

    Settings:
        factors: the length of each vector.
        penalty: on the three vectors of each triple.
        step: the size of the first steps, which falls evenly to 0.
        passes: how many triples are drawn for each rating.
        seed: for the start and the draws.
    """

    SEARCH = {"factors": Span(16, 128), "penalty": Span(0.002, 0.08), "step": Span(0.02, 0.3)}

    factors: Count = 64
    penalty: NonNegative = 0.02
    step: Positive = 0.1
    passes: Count = 60
    seed: Seed = 0

    def _fit(self, train: Training) -> None:
        seconds = len(train.by_user.values) * self.passes * (10 + self.factors) / 1e9
        require_time(seconds, self.name, "Use fewer passes.")
        users, items = (
            (0.1 * random_factors(keys, self.factors, self.seed)).astype(np.float32)
            for keys in (train.user_keys, train.item_keys)
        )
        items[train.cold_item] = 0
        self._keep(self._ascend(train.by_user, users, items, move_items=True), items)

    def _fold_in(self, rated: Rows) -> Floats:
        users = np.zeros((rated.n_rows, self.factors), np.float32)
        items = self.item_factors_.astype(np.float32)
        return self._ascend(rated, users, items, move_items=False).astype(np.float64)

    def _ascend(self, rated: Rows, users: NDArray, items: NDArray, move_items: bool) -> NDArray:
        """On one thread, since steps that raced each other would give another result each time."""
        rng, n_ratings = np.random.default_rng(self.seed), len(rated.columns)
        for turn in progress.track(range(self.passes), self.passes, self.name):
            order, step = rng.permutation(rated.n_rows), self.step * (1 - turn / self.passes)
            draws = rng.bit_generator.random_raw(n_ratings)
            _steps(rated, order, draws, users, items, step, self.penalty, move_items)
        return users


@summing_kernel
def _steps(
    ratings: Rows, order: NDArray, draws: NDArray, users: NDArray, items: NDArray, step: float,
    penalty: float, move_items: bool,
) -> None:  # fmt: skip
    """One user's triples follow each other, so that their vector and items stay in the cache."""
    starts, rated, _ = ratings
    keep, half, low_half = np.float32(1 - step * penalty), np.uint64(32), np.uint64(2**32 - 1)
    item_keep, n_items = keep if move_items else np.float32(1), np.uint64(len(items) - 1)
    owner, towards = np.full(len(items), -1, np.int32), np.empty(users.shape[1], np.float32)
    for u in order:
        first, stop, p = np.uint64(starts[u]), np.uint64(starts[u + 1]), users[u]
        for entry in range(first, stop):
            owner[rated[entry]] = u
        for draw in draws[first:stop]:
            i = np.uint32(rated[first + ((draw >> half) * (stop - first) >> half)])
            j = (draw & low_half) * n_items >> half
            if owner[j] == u:  # the user has that one too
                continue
            gap = np.float32(0)
            for f in range(len(p)):
                towards[f] = items[i, f] - items[j, f]
                gap += p[f] * towards[f]
            push = np.float32(step) / (np.float32(1) + np.exp(gap))
            item_push = push if move_items else np.float32(0)
            for f in range(len(p)):
                items[i, f] = item_keep * items[i, f] + item_push * p[f]
            for f in range(len(p)):
                items[j, f] = item_keep * items[j, f] - item_push * p[f]
                p[f] = keep * p[f] + push * towards[f]
