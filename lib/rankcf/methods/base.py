"""The contract that every method shares.

A method only scores. This class maps ids, picks candidates, drops seen items, settles ties,
deals with unknown users and builds the output.
"""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl

from rankcf import progress
from rankcf.data.ids import Ids, id_text
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.errors import RankCFError, UnknownIdError, unknown_name
from rankcf.methods import lists
from rankcf.methods.explanation import Parts, explanation_frame
from rankcf.methods.parallel import map_blocks, one_blas_thread
from rankcf.methods.settings import CountOrZero, Settings
from rankcf.methods.shortlist import shortlist
from rankcf.methods.training import NEW_USER, Profiles, Scale, Training

Unknown = Literal["error", "popular"]

BLOCK_USERS = 128
BLOCK_SCORES = 1_000_000  # the most catalogue scores that one thread holds


@dataclass(kw_only=True, eq=False)
class Method(Settings):
    """Fit on ratings, then `rank` given items or `recommend` unseen ones.

    Settings of every method:
        shortlist: `recommend` orders this many items, found by co-occurrence, or n if that is
            more. With 0 the method scores the whole catalogue.
        rescale: work on ratings mapped onto 1 to 5, so that one set of defaults fits any scale.
    """

    name: ClassVar[str]
    predicts_ratings: ClassVar[bool] = False  # if so, scores come back on the caller's scale
    SCORING_SETTINGS: ClassVar[tuple[str, ...]] = ("shortlist",)  # can change without a refit
    explains: ClassVar[str] = "the score"  # what the contributions of `explain` add up to

    shortlist: CountOrZero = 0
    rescale: bool = True

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """The method as its sources describe it, flaws included."""
        return cls(**{"shortlist": 0, "rescale": False, **cls.PUBLISHED, **changes})

    # What a method provides. Scoring is called from several threads, a block of users each.

    def _fit(self, train: Training) -> None:
        """Learn fields that end in `_`: arrays, Rows or JSON values, which `save` then stores."""

    def _prepare(self, users: Profiles, client: Any = None) -> None:
        """Do, once and before scoring, any work that `_fit` put off until users were known."""

    def _prepare_to_recommend(self) -> None:
        """Do, once, any fitting that only `recommend` needs."""

    def _is_quick_for_everyone(self) -> bool:
        """Whether `fit` should `_prepare` every user."""
        return True

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        """One finite score for each entry of `candidates`, whose values are lots for ties."""
        raise NotImplementedError

    def _score_top(self, users: Profiles, candidates: Rows, n: int) -> Floats:
        """`_score`, when only each user's n best must be right."""
        return self._score(users, candidates)

    def _score_catalogue(self, users: Profiles, n: int) -> Floats:
        """A block of users by all items; override where a matrix product is quicker."""
        unseen = lists.unseen_mask(users.ratings, self.train_.n_items)
        rows, items = np.nonzero(unseen)
        everything = Rows.from_sorted(rows, items.astype(np.int32), np.empty(0), len(unseen))
        scores = np.zeros(unseen.shape)
        scores[unseen] = self._score_top(users, self._with_lots(users, everything), n)
        return scores

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """The contributions to one score. A method that predicts ratings has a baseline part."""
        raise NotImplementedError

    def _explain_rank(self, user: Profiles, item: int) -> list[Parts]:
        """Override if `rank` scores otherwise than `recommend` does."""
        return self._explain(user, item)

    # What a caller uses.

    def fit(self, ratings: Ratings, *, client: Any = None, lazy: bool = False) -> Self:
        """Learn from these ratings, forgetting any earlier fit.

        With `lazy`, work that only some requests need waits until one comes. Neighbour search
        on large data always waits, unless a Dask `client` is given to do it now.
        """
        if not isinstance(ratings, Ratings):
            raise RankCFError("fit takes Ratings: use read_ratings or Ratings.from_frame.")
        self.check_settings()
        self._forget()
        try:
            self._attach(ratings)
            with one_blas_thread:
                self._fit(self.train_)
            if client or (not lazy and self._is_quick_for_everyone()):
                self._prepare(self.train_.profiles(), client)
            if not lazy:
                self._prepare_to_recommend()
        except BaseException:
            self._forget()  # a half-fitted model must not answer
            raise
        return self

    def prepare(self, users: Iterable[Any] | None = None, client: Any = None) -> Self:
        """Do now the per-user work, such as neighbour search, that large data puts off."""
        self._prepare(self.train_.profiles(self._find_users(users, "error")[1]), client)
        return self

    def rank(self, pairs: Any, unknown: Unknown = "error") -> pl.DataFrame:
        """Order each user's items in `pairs`: Ratings, or a frame with columns user and item.

        An item that has no training ratings is ranked on no evidence; if no item is known, that
        is an error. So is an unknown user, who with `unknown="popular"` gets popularity order
        instead, marked in a `source` column.
        """
        frame = lists.pairs_frame(pairs)
        asked, row_of_pair = Ids.encode(frame["user"])
        _, positions = self._find_users(asked.values, unknown)
        users = self._profiles(asked.values, positions)
        return self._rank(users, asked.values, row_of_pair, frame["item"], unknown)

    def recommend(
        self, users: Iterable[Any] | None = None, n: int = 10, unknown: Unknown = "error"
    ) -> pl.DataFrame:
        """Each user's `n` best unseen items, or all that are left. None means every user."""
        asked, positions = self._find_users(users, unknown)
        return self._recommend(self._profiles(asked, positions), asked, n, unknown)

    def recommend_for(self, ratings: Mapping[Any, float], n: int = 10) -> pl.DataFrame:
        """Recommend to a new user, given as {item: rating}, with no refit."""
        return self._recommend(self._new_user(ratings), pl.Series(["new"]), n, "error")

    def rank_for(self, ratings: Mapping[Any, float], items: Iterable[Any]) -> pl.DataFrame:
        """Order `items` for a new user, given as {item: rating}, with no refit."""
        user, wanted = self._new_user(ratings), _as_asked(items, self.ratings_.items)
        row_of_pair = np.zeros(len(wanted), np.int32)
        return self._rank(user, pl.Series(["new"]), row_of_pair, wanted, "error")

    def explain(
        self, user: Any, item: Any, job: Literal["recommend", "rank"] = "recommend"
    ) -> pl.DataFrame:
        """What lies behind an item's score for a user's id, or for a new user's {item: rating}.

        The contributions add up to what the class attribute `explains` names. `job` matters
        only for a method that scores differently in `rank` and `recommend`.
        """
        if isinstance(user, Mapping):
            profile = self._new_user(user)
        else:
            profile = self._profiles(*self._find_users([user], "error"))
        self._prepare(profile)
        position = int(self._find_items([item])[0])
        if job == "rank":
            parts = self._explain_rank(profile, position)
        elif job == "recommend":
            self._prepare_to_recommend()
            parts = self._explain(profile, position)
        else:
            raise unknown_name("job", job, ("recommend", "rank"))
        return explanation_frame(parts, self.ratings_, self.scale_, self._score_scale)

    def rescored(self, **changes: Any) -> Self:
        """This fitted model with other `SCORING_SETTINGS`, sharing what it has learnt."""
        for name in changes:
            if name not in self.SCORING_SETTINGS:
                raise unknown_name(
                    "setting that can change without a refit", name, self.SCORING_SETTINGS
                )
        twin = copy(self)
        vars(twin).update(changes)
        twin.check_settings()
        return twin

    def stages(self, n: int = 10) -> str:
        """How `recommend` arrives at a list, in words."""
        if not self.shortlist:
            return f"{self.name} over the whole catalogue"
        return f"{self.name} ordering a shortlist of {max(self.shortlist, n)} by co-occurrence"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with the ratings it was fitted on, for `rankcf.load`."""
        from rankcf.methods.storage import save

        save(self, path)

    def __getattr__(self, name: str) -> Any:
        if name in ("ratings_", "train_"):
            raise RankCFError(f"This {type(self).__name__} is not fitted: call fit(ratings) first.")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    # The shared machinery.

    def _forget(self) -> None:
        self.__dict__ = self.settings

    def _attach(self, ratings: Ratings) -> None:
        self.ratings_ = ratings
        self.scale_ = Scale.one_to_five(*ratings.scale) if self.rescale else Scale()
        self.train_ = Training.of(ratings, self.scale_)

    @property
    def _score_scale(self) -> Scale:
        return self.scale_ if self.predicts_ratings else Scale()

    def _find_users(self, users: Any, unknown: Unknown) -> tuple[pl.Series, Positions]:
        known = self.ratings_.users
        if unknown not in ("error", "popular"):
            raise unknown_name("choice for unknown users", unknown, ("error", "popular"))
        if users is None:
            return known.values, np.arange(len(known), dtype=np.int32)
        asked = _as_asked(users, known)
        positions = known.find(asked.to_list())
        if unknown == "error":
            advice = "Give their ratings as a new user's, or ask for popular items instead."
            _refuse_unknown("user", asked.filter(positions < 0).to_list(), advice)
        return asked, positions

    def _find_items(self, items: list[Any]) -> Positions:
        positions = self.ratings_.items.find(items)
        missing = [item for item, position in zip(items, positions, strict=True) if position < 0]
        _refuse_unknown("item", missing, "It has no ratings in the training data.")
        return positions

    def _profiles(self, asked: pl.Series, positions: Positions) -> Profiles:
        """An unknown user's profile is empty."""
        known = positions >= 0
        rated = self.train_.by_user.take(positions[known])
        starts = rated.starts[np.append(0, np.cumsum(known))]
        return Profiles(rated._replace(starts=starts), positions, Ids(asked).hashes)

    def _new_user(self, ratings: Mapping[Any, float]) -> Profiles:
        if not isinstance(ratings, Mapping) or not ratings:
            raise RankCFError("A new user needs at least one rating, as {item: rating}.")
        items, first = np.unique(self._find_items(list(ratings)), return_index=True)
        if len(items) < len(ratings):
            raise RankCFError("The new user rates the same item twice.")
        low, high = self.ratings_.scale
        for item, rating in ratings.items():
            if not (isinstance(rating, int | float | np.number) and low <= rating <= high):
                raise RankCFError(
                    f"The rating {rating!r} for item {item!r} is not a number on the model's "
                    f"scale, {low:g} to {high:g}."
                )
        values = self.scale_.to_values(np.array(list(ratings.values()), np.float64)[first])
        rated = Rows(np.array([0, len(items)], np.int64), items, values)
        return Profiles(rated, np.array([NEW_USER], np.int32), np.zeros(1, np.uint64))

    def _with_lots(self, users: Profiles, candidates: Rows) -> Rows:
        user_keys = np.repeat(users.keys, candidates.lengths)
        drawn = lists.lots(user_keys, self.train_.item_keys[candidates.columns])
        return candidates._replace(values=drawn)

    def _scores(self, users: Profiles, candidates: Rows) -> Floats:
        """The method's scores in the caller's units; popularity for users with no ratings."""
        scores = self.train_.item_counts[candidates.columns].astype(np.float64)
        known = np.flatnonzero(users.ratings.lengths)
        if len(known):
            own = self._score(users.take(known), candidates.take(known))
            of_known = np.repeat(users.ratings.lengths > 0, candidates.lengths)
            scores[of_known] = self._score_scale.to_ratings(own)
        return scores

    def _rank(
        self,
        users: Profiles,
        ids: pl.Series,
        row_of_pair: Positions,
        items: pl.Series,
        unknown: str,
    ) -> pl.DataFrame:
        train = self.train_
        positions = self.ratings_.items.find(items)
        cold = positions < 0
        if cold.any():
            progress.say_once(
                f"Items without training ratings, such as {items.filter(cold).min()!r}, are "
                "ranked on no evidence."
            )
        if len(cold) and cold.all():
            advice = "None of the items to rank is in the training data."
            _refuse_unknown("item", items.unique().sort().to_list(), advice)
        positions[cold] = train.cold_item
        keys = train.item_keys[positions]
        keys[cold] = Ids(items.filter(cold)).hashes
        drawn = lists.lots(users.keys[row_of_pair], keys)
        pair = np.lexsort((drawn, positions, row_of_pair))
        candidates = Rows.from_sorted(row_of_pair[pair], positions[pair], drawn[pair], len(ids))

        def score(first: int, stop: int) -> Floats:
            return self._scores(users.span(first, stop), candidates.span(first, stop))

        self._prepare(users)
        scores = np.concatenate([np.empty(0), *map_blocks(score, len(ids), BLOCK_USERS, "Ranking")])
        order, _ = lists.best_first(candidates, scores)
        ranked = Rows(candidates.starts, candidates.columns[order], scores[order])
        return self._frame(users, ids, ranked, items.gather(pair[order]), unknown)

    def _recommend(self, users: Profiles, ids: pl.Series, n: int, unknown: str) -> pl.DataFrame:
        if not isinstance(n, Integral) or n < 1:
            raise RankCFError(f"n must be a whole number from 1 up, not {n!r}.")
        n = min(n, self.train_.n_items)
        self._prepare(users)
        self._prepare_to_recommend()
        size = BLOCK_USERS
        if not self.shortlist:
            size = int(np.clip(BLOCK_SCORES // self.train_.n_items, 1, BLOCK_USERS))
        blocks = map_blocks(
            lambda *at: self._top(users.span(*at), n), len(ids), size, "Recommending"
        )
        top = Rows.concatenate([users.ratings.span(0, 0), *blocks])
        return self._frame(users, ids, top, self.ratings_.items.take(top.columns), unknown)

    def _top(self, users: Profiles, n: int) -> Rows:
        """Each user's n best unseen items, best first, with their scores."""
        train, known = self.train_, users.ratings.lengths > 0
        if self.shortlist:
            found = shortlist(train, users, min(max(self.shortlist, n), train.n_items))
            candidates = self._with_lots(users, found)
            scores = self._scores(users, candidates)
        else:
            block = np.empty((len(known), train.n_items))
            block[~known] = train.item_counts
            if known.any():
                own = self._score_catalogue(users.take(np.flatnonzero(known)), n)
                block[known] = self._score_scale.to_ratings(own)
            found = lists.contenders(block, lists.unseen_mask(users.ratings, train.n_items), n)
            candidates, scores = self._with_lots(users, found), found.values
        order, _ = lists.best_first(candidates, scores, n)
        rows = candidates.row_of_entry()[order]
        return Rows.from_sorted(rows, candidates.columns[order], scores[order], len(known))

    def _frame(
        self, users: Profiles, ids: pl.Series, ranked: Rows, items: pl.Series, unknown: str
    ) -> pl.DataFrame:
        if not np.isfinite(ranked.values).all():
            raise RankCFError(f"{self.name} overflowed on these ratings; fit it with rescale=True.")
        rows = ranked.row_of_entry()
        ranks = np.arange(1, len(rows) + 1) - ranked.starts[rows]
        columns = {"user": ids.gather(rows), "item": items, "rank": ranks, "score": ranked.values}
        if unknown == "popular":
            is_known = users.ratings.lengths[rows] > 0
            columns["source"] = pl.Series(["popularity", self.name]).gather(is_known.astype(int))
        return pl.DataFrame(columns)


def _as_asked(ids: Any, known: Ids) -> pl.Series:
    """Distinct ids in the order given, of the model's own type where they all can be."""
    one_id = isinstance(ids, str) or not isinstance(ids, Iterable)
    texts = pl.Series(list(dict.fromkeys(map(id_text, [ids] if one_id else ids))), dtype=pl.String)
    typed = texts.cast(known.values.dtype, strict=False)
    return typed if typed.cast(pl.String).eq_missing(texts).all() else texts


def _refuse_unknown(kind: str, missing: list[Any], advice: str) -> None:
    if missing:
        more = f" and {len(missing) - 5:,} more" if len(missing) > 5 else ""
        named = ", ".join(repr(one) for one in missing[:5])
        raise UnknownIdError(f"The model has never seen {kind} {named}{more}. {advice}")
