"""DO-NMF (Ifada, Alim and Sophan, 2019): an NMF start, then ascent on smoothed DCG."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

import numpy as np
import polars as pl

from rankcf import progress
from rankcf.compute.limits import require_time
from rankcf.compute.threads import map_blocks, thread_count
from rankcf.data.rows import Floats, Rows
from rankcf.methods.factorization.factors import Adam, require_finite
from rankcf.methods.factorization.nmf import NMF, Factors, balanced
from rankcf.methods.factorization.smoothed_dcg import objective_and_gradients
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ordering import best_allowed
from rankcf.methods.settings import Count, CountOrZero, NonNegative, Positive, Share, Span, learned
from rankcf.methods.training import Training

GAINS: dict[str, Any] = {"exponential": lambda r: 2**r - 1, "linear": np.copy, "flat": np.ones_like}


class DONMF(NMF):
    """Maximise sum_u sum_{i rated} gain(r_ui) / log2(2 + sum_{j != i} sigmoid((s_uj - s_ui) / T)),
    less `penalty` times the squared norms, where s_ui is the dot product of the factors.

    Settings, besides NMF's:
        temperature: T. Lower values follow the true position more closely but less smoothly.
        gain: 2^r - 1, r, or 1 for every rated item.
        optimizer: Adam, or plain full-batch steps on the unaveraged sum.
        step: the size of a step.
        passes: the most steps to take; users and items move together in each.
        validation: the share of ratings set aside to choose the number of passes, which are
            then made again on all ratings. With 0, all `passes` are made.
        patience: how many passes without a better validation score end the search.
    """

    name = "do-nmf"
    PUBLISHED = NMF.PUBLISHED | {
        "temperature": 1.0,
        "gain": "exponential",
        "optimizer": "plain",
        "step": 0.1,
        "penalty": 0.00007,
        "passes": 10,  # the paper's text gives no number
        "validation": 0.0,
    }
    SEARCH = NMF.SEARCH | {"temperature": Span(0.03, 3), "penalty": Span(0.003, 3)}
    SEARCH |= {"step": Span(0.001, 0.1)}

    temperature: Positive = 0.3
    gain: Literal["exponential", "linear", "flat"] = "flat"
    optimizer: Literal["adam", "plain"] = "adam"
    step: Positive = 0.02
    penalty: NonNegative = 0.1
    passes: CountOrZero = 15
    validation: Share = 0.2
    patience: Count = 4

    passes_: int = learned()  # how many were made
    history_: list[list[float | None]] = learned()  # the rows of `history`
    start_item_factors_: Floats = learned()  # NMF's, from which a new user starts

    @property
    def history(self) -> pl.DataFrame:
        """The objective and validation precision@10 after each pass; pass 0 is the NMF start."""
        schema = {"pass": pl.Int64, "objective": pl.Float64, "validation": pl.Float64}
        return pl.DataFrame(self.history_, schema, orient="row")

    def _fit(self, train: Training) -> None:
        a_pass = 0.6e-9 * len(train.by_user.values) * train.n_items / thread_count()
        advice = "Use fewer passes, or leave out rarely rated items."
        require_time(a_pass * self.passes * (1.5 if self.validation else 1), self.name, advice)
        self.history_ = []
        self.passes_ = self.passes
        rest, aside = train.validation_split(self.validation, self.seed)
        validated = len(aside.values) > 0 and bool(rest.by_user.values.any())
        if validated:
            self.passes_ = self._best_number_of_passes(rest, aside)
        start = balanced(self._factorize(train))  # so that steps suit both sides
        self.start_item_factors_ = start[1]
        for done, (objective, users, items) in self._passes(train, start, self.passes_):
            self._keep(users, items)
            if not validated:
                self.history_.append([done, objective, None])

    def _best_number_of_passes(self, rest: Training, aside: Rows) -> int:
        start, best, best_score = balanced(self._factorize(rest)), 0, -1.0
        for done, (objective, users, items) in self._passes(rest, start, self.passes):
            score = held_out_precision(users, items, rest, aside)
            self.history_.append([done, objective, score])
            if score > best_score:
                best, best_score = done, score
            elif done - best >= self.patience:
                break
        return best

    def _passes(
        self, train: Training, start: Factors, count: int
    ) -> Iterator[tuple[int, tuple[float, Floats, Floats]]]:
        states = islice(self._ascend(train.by_user, *start, move_items=True), count + 1)
        return enumerate(progress.track(states, count + 1, self.name))

    def _ascend(
        self, rated: Rows, users: Floats, items: Floats, move_items: bool
    ) -> Iterator[tuple[float, Floats, Floats]]:
        """The objective and the factors at the start and after every step."""
        with np.errstate(over="ignore"):
            gains = rated._replace(values=GAINS[self.gain](rated.values))
        require_finite(self.name, gains.values)
        moves = [Adam(self.step).move for _ in range(2)]
        if self.optimizer == "plain":
            moves = [lambda gradient: self.step * gradient] * 2
        while True:
            # The last item stands for unknown ones, and takes no place in the catalogue.
            listed = items[:-1]
            dcg, by_user, by_item = objective_and_gradients(gains, users, listed, self.temperature)
            yield dcg - self.penalty * float((users**2).sum() + (items**2).sum()), users, items
            users = users + moves[0](by_user - 2 * self.penalty * users)
            if move_items:
                by_item = np.pad(by_item, ((0, 1), (0, 0)))
                items = items + moves[1](by_item - 2 * self.penalty * items)
            require_finite(self.name, users, items)

    def _fold_in(self, rated: Rows) -> Floats:
        """The same start and the same number of steps as the training users had."""
        users = self._non_negative_fit(rated, self.start_item_factors_)
        states = self._ascend(rated, users, self.item_factors_, move_items=False)
        return next(islice(states, self.passes_, None))[1]


def held_out_precision(users: Floats, items: Floats, train: Training, aside: Rows) -> float:
    """The share of a sample of users' 10 best unseen items that are among those set aside."""
    some = np.flatnonzero((aside.lengths > 0) & (train.by_user.lengths > 0))
    some, n = np.sort(some[np.argsort(train.user_keys[some])[:3000]]), min(10, train.n_items - 1)

    def hits(first: int, stop: int) -> int:
        rows = some[first:stop]
        profiles = train.profiles(rows)
        unseen = Filters().allowed(profiles.ratings, train.n_items)
        best = best_allowed(train, profiles, users[rows] @ items.T, unseen, n)
        return int(aside.holds(rows[best.row_of_entry()], best.columns).sum())

    size = max(500_000 // train.n_items, 1)
    return sum(map_blocks(hits, len(some), size, "Validating")) / max(n * len(some), 1)
