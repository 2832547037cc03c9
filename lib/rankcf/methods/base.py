"""The contract that every method shares. A method only scores; `lists` does the rest."""

import os
import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import fields
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from rankcf.compute.cluster import connect
from rankcf.compute.threads import one_blas_thread
from rankcf.data.ids import Ids
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.errors import RankCFError, unknown_name
from rankcf.methods import storage
from rankcf.methods.explanation import Parts, explanation_frame
from rankcf.methods.lists import ordering, ranking, requests
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.new_users import new_user
from rankcf.methods.lists.ranking import Job, ListRequest
from rankcf.methods.lists.requests import Unknown, UserRequest
from rankcf.methods.lists.similar import SimilarItems
from rankcf.methods.settings import CountOrZero, Settings, learned
from rankcf.methods.training import Profiles, Scale, Training


class Method(Settings):
    """Fit on ratings, then `rank` given items or `recommend` unseen ones.

    Settings of every method:
        shortlist: `recommend` orders this many items, found by co-occurrence. A longer list goes
            on in order of co-occurrence. With 0 the method scores the whole catalogue.
        rescale: work on ratings mapped onto 1 to 5, so that one set of defaults fits any scale.
    """

    name: ClassVar[str]  # by default from the class's own name, never a parent's
    predicts_ratings: ClassVar[bool] = False  # if so, scores come back on the caller's scale
    needs_ratings: ClassVar[bool] = False  # if so, it refuses events, which are all alike
    uses_text: ClassVar[bool] = False  # if so, its items include those that are only described
    SCORING_SETTINGS: ClassVar[tuple[str, ...]] = ("shortlist",)  # can change without a refit
    explains: ClassVar[str] = "the score"  # what the contributions of `explain` add up to
    _BLOCKS: ClassVar[int] = 1  # how many blocks of users `_top` takes at once

    shortlist: CountOrZero = 0
    rescale: bool = True

    ratings_: Ratings = learned()  # as given to `fit`
    scale_: Scale = learned()  # between those ratings and the values in `train_`
    train_: Training = learned()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", cls.__name__).lower()

    @classmethod
    def is_built_in(cls) -> bool:
        return cls.__module__.startswith("rankcf.")

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """The method as its sources describe it, flaws included."""
        return cls(**{"shortlist": 0, "rescale": False, **cls.PUBLISHED, **changes})

    # What a method provides. Scoring is called from several threads, a block of users each.

    def _fit(self, train: Training) -> None:
        """Learn fields that end in `_`: arrays, Rows or JSON values, which `save` then stores."""

    def _prepare(self, job: Job, users: Profiles, client: Any = None) -> None:
        """Do the work that `_fit` put off, before these users are scored for this job.

        With a Dask `client`, do only what its workers would all repeat: each calls this again.
        """

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        """One finite score for each entry of `candidates`, whose values break ties."""
        raise RankCFError(f"{type(self).__name__} must define _score(users, candidates).")

    def _score_catalogue(self, users: Profiles, request: ListRequest) -> Floats:
        """A block of users by all items; override where a matrix product is quicker."""
        candidates = ordering.allowed_candidates(self.train_, users, request.allowed)
        found = self._score(users, candidates)
        return request.spread(ranking.checked_scores(self, found, candidates.columns.shape))

    def _top(self, users: Profiles, n: int, filters: Filters) -> Rows:
        """Each user's n best allowed items; override to find them without scoring them all."""
        return ranking.top_of_catalogue(self, users, n, filters)

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """The contributions to one score. A method that predicts ratings has a baseline part."""
        raise RankCFError(f"{self.name} cannot explain its scores: it defines no _explain.")

    # What a caller uses.

    def fit(self, ratings: Ratings, *, client: Any = None, lazy: bool = False) -> Self:
        """Learn from these ratings, forgetting any earlier fit.

        With `lazy`, a user's neighbours are found when they are asked about. On large data that
        always waits, unless a Dask `client` is given to do it now. Fitting that only `recommend`
        needs waits for its first call, or for `save`.
        """
        if not isinstance(ratings, Ratings):
            raise RankCFError("fit takes Ratings: use read_ratings or Ratings.from_frame.")
        self.check_settings()
        if self.needs_ratings and ratings.events:
            raise RankCFError(
                f"{self.name} needs graded ratings, and {ratings.name} holds events. Use the "
                "default method, ease or svd; or, if the numbers are ratings, --feedback ratings."
            )
        self.set_params()  # which forgets any earlier fit
        try:
            self._attach(ratings)
            with one_blas_thread:
                self._fit(self.train_)
            if not lazy:
                self.prepare()
        except BaseException:
            self.set_params()  # a half-fitted model must not answer
            raise
        return self

    def prepare(
        self, users: Iterable[Any] | None = None, client: Any = None, lists: bool = False
    ) -> Self:
        """Do now the per-user work, such as neighbour search, that large data puts off; and with
        `lists`, any fitting that only `recommend` needs."""
        profiles = self._find_users(users).profiles
        self._prepare("rank", profiles)
        if lists:
            self._prepare("recommend", profiles)
        return self

    def rank(self, pairs: Any, unknown: Unknown = "error", *, client: Any = None) -> pl.DataFrame:
        """Order each user's items in `pairs`: Ratings, or a frame with columns user and item.

        An item that has no training ratings is ranked on no evidence; if no item is known, that
        is an error. So is an unknown user, who with `unknown="popular"` gets popularity order
        instead, marked in a `source` column. If `pairs` has ratings and the model was fitted on
        some of them, those are marked in a `trained_on` column, which `evaluate` refuses. A Dask
        `client`, or a scheduler's address, spreads the users over a cluster.
        """
        frame = requests.pairs_frame(pairs)
        asked, row_of_pair = Ids.encode(frame["user"])
        request = self._find_users(asked.values, unknown)
        with connect(client) as connected:
            ranked = ranking.rank(self, request, row_of_pair, frame["item"], connected)
        return requests.with_leaks_marked(ranked, pairs, self.ratings_)

    def recommend(
        self,
        users: Iterable[Any] | None = None,
        n: int = 10,
        unknown: Unknown = "error",
        *,
        only: Any = None,
        exclude: Any = None,
        repeats: bool = False,
        client: Any = None,
    ) -> pl.DataFrame:
        """Each user's `n` best unseen items, or all that are left. None means every user.

        `only` and `exclude` are items for everyone, or each user's own: a list, {user: items}, a
        frame or a file. They act before the cut. With `repeats`, seen items may be listed too.
        A Dask `client`, or a scheduler's address, spreads the users over a cluster.
        """
        request = self._find_users(users, unknown)
        filters = Filters.of(request.ids, self._items(), only, exclude, repeats)
        with connect(client) as connected:
            return ranking.recommend(self, request, n, filters, connected)

    def recommend_for(
        self,
        ratings: Any,
        n: int = 10,
        *,
        only: Any = None,
        exclude: Any = None,
        repeats: bool = False,
    ) -> pl.DataFrame:
        """Recommend from a history that the model need not have seen, with no refit.

        It is {item: rating}; or for events, the items or {item: count}; or a frame of one user's
        rows, with their times. An item that the model has never seen is skipped, with a warning.
        """
        request = self._new_user(ratings)
        filters = Filters.of(request.ids, self._items(), only, exclude, repeats)
        return ranking.recommend(self, request, n, filters)

    def similar(
        self, item: Any = None, n: int = 10, *, only: Any = None, exclude: Any = None
    ) -> pl.DataFrame:
        """The items that most go with this one, by the damped cosine of who rated them.

        Where an item is new, that is estimated from the two items' text. For several items, or
        None for all, a first column `of` says whose list a row is in. `only` and `exclude` are
        items, as in `recommend`.
        """
        return self._similar.frame(item, ranking.checked_length(n), only, exclude)

    def rank_for(self, ratings: Any, items: Iterable[Any]) -> pl.DataFrame:
        """Order `items` for a new user, given as in `recommend_for`, with no refit."""
        user, wanted = self._new_user(ratings), requests.as_asked(items, self.ratings_.items)
        return ranking.rank(self, user, np.zeros(len(wanted), np.int32), wanted)

    def explain(self, user: Any, item: Any, job: Job = "recommend") -> pl.DataFrame:
        """What lies behind an item's score for a user's id, or for a new user's {item: rating}.

        The contributions add up to what the class attribute `explains` names. `job` matters
        only for a method that scores differently in `rank` and `recommend`.
        """
        if job not in ("recommend", "rank"):
            raise unknown_name("job", job, ("recommend", "rank"))
        is_history = isinstance(user, Mapping) or hasattr(user, "columns")
        request = self._new_user(user) if is_history else self._find_users([user])
        self._prepare(job, request.profiles)
        parts = self._explain(request.profiles, int(self._find_items([item])[0]))
        return explanation_frame(parts, self.ratings_, self.scale_, self._score_scale)

    def rescored(self, **changes: Any) -> Self:
        """This fitted model with other `SCORING_SETTINGS`, sharing what it has learnt."""
        free = self.SCORING_SETTINGS
        for name in changes.keys() - set(free):
            raise unknown_name("setting that can change without a refit", name, free)
        twin = copy(self)
        vars(twin).update(changes)
        twin.check_settings()
        return twin

    def stages(self, n: int = 10) -> str:
        """How `recommend` arrives at a list, in words."""
        if not self.shortlist:
            return f"{self.name} over the whole catalogue"
        rest = f", and then {n - self.shortlist} more in that order" if n > self.shortlist else ""
        return f"{self.name} ordering a shortlist of {self.shortlist} by co-occurrence{rest}"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with the ratings it was fitted on, for `rankcf.load`."""
        self._prepare("recommend", self.train_.profiles().span(0, 0))
        found = {
            name: value
            for part in self._parts
            for name, value in vars(part).items()
            if name.endswith("_") and name not in ("ratings_", "scale_", "train_")
        }
        outside = None if self.is_built_in() else type(self).__name__
        storage.write(storage.Saved(self.name, outside, self.settings, self.ratings_, found), path)

    @classmethod
    def restore(cls, saved: storage.Saved) -> Self:
        """The fitted model that `save` wrote; `rankcf.load` chooses the class."""
        model = cls(**saved.settings)
        model.check_settings()
        model._attach(saved.ratings)
        owners = {one.name: part for part in model._parts for one in fields(part) if not one.init}
        for name, value in saved.learned.items():
            setattr(owners.get(name, model), name, value)
        lacking = [name for name, part in owners.items() if name not in vars(part)]
        if lacking and cls.is_built_in():
            raise RankCFError(f"The model's file is damaged: it lacks {', '.join(lacking)}.")
        return model

    def __getattr__(self, name: str) -> Any:
        if name in ("ratings_", "train_"):
            raise RankCFError(f"This {type(self).__name__} is not fitted: call fit(ratings) first.")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    # The shared machinery.

    @property
    def _parts(self) -> tuple["Method", ...]:
        """The models whose learned fields make up this one's file."""
        return (self,)

    def _attach(self, ratings: Ratings) -> None:
        self.ratings_ = ratings
        self.scale_ = Scale.one_to_five(*ratings.scale) if self.rescale else Scale()
        self.train_ = Training.of(ratings, self.scale_, self._items())

    def _items(self, job: Job = "recommend") -> Ids:
        """The items that it knows anything about."""
        return self.ratings_.catalogue if self.uses_text else self.ratings_.items

    @property
    def _popularity(self) -> Any:
        """The scores for a user of whom nothing is known."""
        return self.train_.item_counts

    @cached_property
    def _similar(self) -> SimilarItems:
        return SimilarItems(self.ratings_, self.train_)

    @property
    def _score_scale(self) -> Scale:
        return self.scale_ if self.predicts_ratings else Scale()

    def _find_users(self, users: Any, unknown: Unknown = "error") -> UserRequest:
        return requests.find_users(self.ratings_.users, self.train_, users, unknown)

    def _find_items(self, items: list[Any]) -> Positions:
        return requests.find_items(self._items(), items)

    def _new_user(self, ratings: Any) -> UserRequest:
        return new_user(ratings, self.ratings_, self._items(), self.scale_, self.train_)
