"""Factorisation under a loss on each user's list of rated items: CoFiRank and ListRank-MF."""

import numpy as np

from rankcf import progress
from rankcf.compute.limits import require_time
from rankcf.compute.linalg import pair_dots
from rankcf.compute.threads import in_parallel, spans, thread_count
from rankcf.data.rows import Floats, Rows
from rankcf.methods.factorization.factors import Adam, FactorModel, random_factors, require_finite
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Positive, Seed
from rankcf.methods.training import Training

BLOCK_USERS = 512


class ListLossModel(FactorModel):
    """Minimise sum_u loss(u's scores, u's ratings) + penalty / 2 * squared norms, with Adam.

    Settings:
        factors: the length of each vector.
        item_bias: give each item a score of its own, which every user shares.
        penalty: the weight of the squared norms. An item's bias bears a tenth of it.
        step, passes: the first step's size, which falls evenly to 0, and the number of steps.
        seed: for the start.
    """

    needs_ratings = True

    shortlist: CountOrZero = 30
    factors: Count = 10
    item_bias: bool = True
    penalty: NonNegative = 1.0
    step: Positive = 0.1
    passes: Count = 60
    seed: Seed = 0

    def _loss_gradient(self, rated: Rows, scores: Floats, turn: int) -> Floats:
        """The derivative of each user's loss by the score of each rated item."""
        raise NotImplementedError

    def _seconds_a_pass(self, rated: Rows) -> float:
        return len(rated.values) * (40 + 3 * self.factors) / 1e9

    def _fit(self, train: Training) -> None:
        seconds = self.passes * self._seconds_a_pass(train.by_user) / thread_count()
        require_time(seconds, self.name, "Use fewer passes.")
        users, items = (
            0.1 * random_factors(keys, self.factors + self.item_bias, self.seed)
            for keys in (train.user_keys, train.item_keys)
        )
        items[train.cold_item] = 0
        self._keep(*self._descend(train.by_user, users, items, move_items=True))

    def _fold_in(self, rated: Rows) -> Floats:
        users = np.tile(self.user_factors_.mean(axis=0), (rated.n_rows, 1))
        return self._descend(rated, users, self.item_factors_, move_items=False)[0]

    def _descend(
        self, rated: Rows, users: Floats, items: Floats, move_items: bool
    ) -> tuple[Floats, Floats]:
        def gradients(span: tuple[int, int]) -> tuple[Floats, Floats]:
            rows, vectors = rated.span(*span), users[slice(*span)]
            scores = pair_dots(rows.starts, rows.columns, vectors, items)
            by_score = self.train_.matrix(rows, self._loss_gradient(rows, scores, turn))
            return by_score @ items, by_score.T @ vectors

        penalties = np.full(users.shape[1], self.penalty)
        if self.item_bias:
            users[:, 0], penalties[0] = 1, self.penalty / 10
        user_steps, item_steps = Adam(self.step), Adam(self.step)
        blocks = spans(len(users), BLOCK_USERS)
        for turn in progress.track(range(self.passes), self.passes, self.name):
            by_user, by_item = [], penalties * items
            for user_part, item_part in in_parallel(gradients, blocks, self.name):
                by_user.append(user_part)
                by_item += item_part
            pace = 1 - turn / self.passes
            move = pace * user_steps.move(np.concatenate(by_user) + penalties * users)
            users[:, self.item_bias :] -= move[:, self.item_bias :]
            if move_items:
                items = items - pace * item_steps.move(by_item)
            require_finite(self.name, users, items)
        return users, items
