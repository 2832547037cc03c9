"""What the factorisation methods share: a score is a dot product of two short vectors."""

import numpy as np
from numpy.typing import NDArray

from rankcf.compute.linalg import pair_dots
from rankcf.data.ids import mix
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.lists.ranking import ListRequest
from rankcf.methods.settings import learned
from rankcf.methods.training import Profiles


class FactorModel(Method):
    """score(u, i) = user_factors_[u] @ item_factors_[i]."""

    user_factors_: Floats = learned()  # users by factors
    item_factors_: Floats = learned()  # items by factors

    def _keep(self, users: NDArray, items: NDArray) -> None:
        require_finite(self.name, users, items)
        self.user_factors_ = np.ascontiguousarray(users, np.float64)
        self.item_factors_ = np.ascontiguousarray(items, np.float64)

    def _fold_in(self, rated: Rows) -> Floats:
        """New users' vectors, with the items' held fixed."""
        raise NotImplementedError

    def _vectors(self, users: Profiles) -> Floats:
        if (users.users < 0).any():
            return np.ascontiguousarray(self._fold_in(users.ratings))
        return self.user_factors_[users.users]

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        vectors = self._vectors(users)
        return pair_dots(candidates.starts, candidates.columns, vectors, self.item_factors_)

    def _score_catalogue(self, users: Profiles, request: ListRequest) -> Floats:
        return self._vectors(users) @ self.item_factors_.T

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """The user's vector is written as a mix of their items', with the smallest weights."""
        rated, ratings = user.ratings.row(0)
        vector, q = self._vectors(user)[0], self.item_factors_
        weights = np.linalg.lstsq(q[rated].T, vector, rcond=1e-3)[0]
        contributions = weights * (q[rated] @ q[item])
        rest = vector @ q[item] - contributions.sum()
        return [
            Parts("item", rated, contributions, ratings, weights),
            Parts("other", ["taste that no mix of the rated items gives"], [rest]),
        ]


def require_finite(name: str, *arrays: Floats) -> None:
    """Turn divergence into an error that says what to change."""
    if not all(np.abs(array).max(initial=0) < 1e12 for array in arrays):  # NaN fails too
        raise RankCFError(f"{name} diverged. Lower `step`, or keep `rescale=True`.")


class Adam:
    """Steps of about `step` in each coordinate, however large the gradient is."""

    def __init__(self, step: float) -> None:
        self.step, self.count = step, 0
        self.mean: Floats | float = 0.0
        self.square: Floats | float = 0.0

    def move(self, gradient: Floats) -> Floats:
        self.count += 1
        self.mean = 0.9 * self.mean + 0.1 * gradient
        self.square = 0.999 * self.square + 0.001 * gradient**2
        spread = np.sqrt(self.square / (1 - 0.999**self.count))
        return self.step * self.mean / (1 - 0.9**self.count) / (spread + 1e-8)


def random_factors(keys: np.ndarray, size: int, seed: int) -> Floats:
    """Uniform on [-1, 1], fixed by each id's hash and not by its position."""
    return mix(seed, keys[:, None], np.arange(size)) / 2.0**63 - 1
