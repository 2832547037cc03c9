"""Bayesian personalised ranking, after Rendle et al. (2009), from second-hand descriptions."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from rankcf import progress
from rankcf.compute.kernels import summing_kernel
from rankcf.compute.limits import require_time
from rankcf.data.rows import Floats, Rows
from rankcf.methods.factorization.factors import FactorModel, random_factors
from rankcf.methods.settings import Count, NonNegative, Positive, Seed, Span
from rankcf.methods.training import Training


@dataclass(kw_only=True, eq=False)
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

    name: ClassVar = "bpr"
    SEARCH: ClassVar = {
        "factors": Span(16, 128),
        "penalty": Span(0.002, 0.08),
        "step": Span(0.02, 0.3),
    }

    factors: Count = 64
    penalty: NonNegative = 0.02
    step: Positive = 0.1
    passes: Count = 60
    seed: Seed = 0

    def _fit(self, train: Training) -> None:
        seconds = len(train.by_user.values) * self.passes * (40 + self.factors) / 1e9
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
        rng, user_of = np.random.default_rng(self.seed), rated.row_of_entry()
        for turn in progress.track(range(self.passes), self.passes, self.name):
            drawn = rng.integers(len(user_of), size=len(user_of))
            others = rng.integers(len(items) - 1, size=len(drawn), dtype=np.int32)
            step = self.step * (1 - turn / self.passes)
            _steps(
                rated,
                user_of[drawn],
                rated.columns[drawn],
                others,
                users,
                items,
                step,
                self.penalty,
                move_items,
            )
        return users


@summing_kernel
def _steps(
    rated: Rows, of_user: NDArray, liked: NDArray, others: NDArray, users: NDArray, items: NDArray,
    step: float, penalty: float, move_items: bool,
) -> None:  # fmt: skip
    keep = np.float32(1 - step * penalty)
    for t in range(len(liked)):
        u, i, j = of_user[t], liked[t], others[t]
        low, high = rated.starts[u], rated.starts[u + 1] - 1
        while low < high:
            middle = (low + high) >> 1
            is_later = rated.columns[middle] < j
            low, high = (middle + 1 if is_later else low), (high if is_later else middle)
        if rated.columns[low] == j:  # the user has that one too
            continue
        gap = np.float32(0)
        for f in range(users.shape[1]):
            gap += users[u, f] * (items[i, f] - items[j, f])
        push = np.float32(step / (1 + np.exp(gap)))
        item_keep, item_push = (keep, push) if move_items else (np.float32(1), np.float32(0))
        p, q_i, q_j = users[u], items[i], items[j]
        for f in range(len(p)):
            own, towards = p[f], q_i[f] - q_j[f]
            p[f] = keep * own + push * towards
            q_i[f] = item_keep * q_i[f] + item_push * own
            q_j[f] = item_keep * q_j[f] - item_push * own
