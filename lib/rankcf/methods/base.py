"""The contract that every method shares. A method only scores; `lists` does the rest."""

import os
import re
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl

from rankcf.compute.cluster import connect, send_by_value
from rankcf.compute.threads import one_blas_thread
from rankcf.data.ids import Ids
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Positions, Rows
from rankcf.errors import RankCFError, unknown_name
from rankcf.methods import storage
from rankcf.methods.explanation import Parts, explanation_frame
from rankcf.methods.lists import ordering, ranking, requests
from rankcf.methods.lists.filters import Filters
from rankcf.methods.lists.ranking import Wanted
from rankcf.methods.lists.requests import Request, Unknown
from rankcf.methods.lists.similar import similar_items
from rankcf.methods.settings import CountOrZero, Settings, learned
from rankcf.methods.training import Profiles, Scale, Training


@dataclass(kw_only=True, eq=False)
class Method(Settings):
    """Fit on ratings, then `rank` given items or `recommend` unseen ones.

    Settings of every method:
        shortlist: `recommend` orders this many items, found by co-occurrence, or n if that is
            more. With 0 the method scores the whole catalogue.
        rescale: work on ratings mapped onto 1 to 5, so that one set of defaults fits any scale.
    """

    name: ClassVar[str]  # by default from the class's own name, never a parent's
    predicts_ratings: ClassVar[bool] = False  # if so, scores come back on the caller's scale
    needs_ratings: ClassVar[bool] = False  # if so, it refuses events, which are all alike
    SCORING_SETTINGS: ClassVar[tuple[str, ...]] = ("shortlist",)  # can change without a refit
    SLOW_IMPORTS: ClassVar[tuple[str, ...]] = ()  # that `_fit` makes, and a timing leaves out
    explains: ClassVar[str] = "the score"  # what the contributions of `explain` add up to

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

    def _prepare(self, users: Profiles, client: Any = None) -> None:
        """Do, once and before scoring, any work that `_fit` put off until users were known."""

    def _prepare_to_send(self, users: Profiles, cores: int) -> None:
        """Do the part of `_prepare` that each of a cluster's workers would otherwise repeat."""

    def _prepare_to_rank(self) -> None:
        """Do, once, any fitting that only `_score` needs."""

    def _prepare_to_recommend(self) -> None:
        """Do, once, any fitting that only `recommend` needs."""

    def _is_quick_for_everyone(self) -> bool:
        """Whether `fit` should `_prepare` every user."""
        return True

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        """One finite score for each entry of `candidates`, whose values break ties."""
        raise RankCFError(f"{type(self).__name__} must define _score(users, candidates).")

    def _score_top(self, users: Profiles, candidates: Rows, n: int) -> Floats:
        """`_score`, when only each user's n best must be right."""
        return self._score(users, candidates)

    def _score_catalogue(self, users: Profiles, wanted: Wanted) -> Floats:
        """A block of users by all items; override where a matrix product is quicker."""
        scores, asked = np.zeros(wanted.allowed.shape), np.flatnonzero(wanted.allowed.any(axis=1))
        if len(asked):
            rows, items = np.nonzero(wanted.allowed[asked])
            everything = Rows.from_sorted(rows, items.astype(np.int32), np.empty(0), len(asked))
            candidates = ordering.as_candidates(self.train_, users := users.take(asked), everything)
            found = self._score_top(users, candidates, wanted.n)
            scores[wanted.allowed] = _checked(self, found, items.shape)
        return scores

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        """The contributions to one score. A method that predicts ratings has a baseline part."""
        raise RankCFError(f"{self.name} cannot explain its scores: it defines no _explain.")

    def _explain_rank(self, user: Profiles, item: int) -> list[Parts]:
        """Override if `rank` scores otherwise than `recommend` does."""
        return self._explain(user, item)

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
        self._forget()
        try:
            self._attach(ratings)
            with one_blas_thread:
                self._fit(self.train_)
            if client or (not lazy and self._is_quick_for_everyone()):
                self.prepare(client=client)
        except BaseException:
            self._forget()  # a half-fitted model must not answer
            raise
        return self

    def prepare(
        self, users: Iterable[Any] | None = None, client: Any = None, lists: bool = False
    ) -> Self:
        """Do now the per-user work, such as neighbour search, that large data puts off; and with
        `lists`, any fitting that only `recommend` needs."""
        with connect(client) as connected:
            self._prepare(self._find_users(users).profiles, connected)
        self._prepare_to_rank()
        if lists:
            self._prepare_to_recommend()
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
        self._prepare_to_rank()
        with connect(client) as connected:
            ranked = ranking.rank(_Scorer(self), request, row_of_pair, frame["item"], connected)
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
        return self._recommend(
            self._find_users(users, unknown), n, (only, exclude, repeats), client
        )

    def recommend_for(
        self,
        ratings: Mapping[Any, float],
        n: int = 10,
        *,
        only: Any = None,
        exclude: Any = None,
        repeats: bool = False,
    ) -> pl.DataFrame:
        """Recommend to a new user, given as {item: rating} or, for events, as items; no refit.

        An item that the model has never seen is skipped, with a warning.
        """
        return self._recommend(self._new_user(ratings), n, (only, exclude, repeats))

    def similar(self, item: Any, n: int = 10) -> pl.DataFrame:
        """The items that most go with this one, by the damped cosine of who rated them."""
        found = similar_items(self.train_, self._find_items([item])[0], ranking.checked_length(n))
        columns = {"item": self.ratings_.items.take(found.columns), "rank": found.places() + 1}
        return pl.DataFrame(columns | {"score": found.values})

    def rank_for(self, ratings: Mapping[Any, float], items: Iterable[Any]) -> pl.DataFrame:
        """Order `items` for a new user, given as {item: rating}, with no refit."""
        user, wanted = self._new_user(ratings), requests.as_asked(items, self.ratings_.items)
        self._prepare_to_rank()
        return ranking.rank(_Scorer(self), user, np.zeros(len(wanted), np.int32), wanted)

    def explain(
        self, user: Any, item: Any, job: Literal["recommend", "rank"] = "recommend"
    ) -> pl.DataFrame:
        """What lies behind an item's score for a user's id, or for a new user's {item: rating}.

        The contributions add up to what the class attribute `explains` names. `job` matters
        only for a method that scores differently in `rank` and `recommend`.
        """
        request = self._new_user(user) if isinstance(user, Mapping) else self._find_users([user])
        profile = request.profiles
        self._prepare(profile)
        position = int(self._find_items([item])[0])
        if job == "rank":
            self._prepare_to_rank()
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
        self._prepare_to_recommend()
        found = {
            name: value
            for name, value in vars(self).items()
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
        vars(model).update(saved.learned)
        lacking = [one.name for one in fields(cls) if one.name not in vars(model)]
        if lacking and cls.is_built_in() and not saved.ratings.events:
            raise RankCFError(f"The model's file is damaged: it lacks {', '.join(lacking)}.")
        return model

    def __getattr__(self, name: str) -> Any:
        if name in ("ratings_", "train_"):
            raise RankCFError(f"This {type(self).__name__} is not fitted: call fit(ratings) first.")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    # The shared machinery.

    def _recommend(
        self, request: Request, n: int, choices: tuple, client: Any = None
    ) -> pl.DataFrame:
        filters = Filters.of(request.ids, self.ratings_.items, *choices)
        self._prepare_to_recommend()
        if self.shortlist or type(self)._score_catalogue is Method._score_catalogue:
            self._prepare_to_rank()
        with connect(client) as connected:
            return ranking.recommend(_Scorer(self), request, n, filters, connected)

    def _attach(self, ratings: Ratings) -> None:
        self.ratings_ = ratings
        self.scale_ = Scale.one_to_five(*ratings.scale) if self.rescale else Scale()
        self.train_ = Training.of(ratings, self.scale_)

    @property
    def _score_scale(self) -> Scale:
        return self.scale_ if self.predicts_ratings else Scale()

    def _find_users(self, users: Any, unknown: Unknown = "error") -> Request:
        return requests.find_users(self.ratings_.users, self.train_, users, unknown)

    def _find_items(self, items: list[Any]) -> Positions:
        return requests.find_items(self.ratings_.items, items)

    def _new_user(self, ratings: Mapping[Any, float]) -> Request:
        return requests.new_user(self.ratings_, self.scale_, ratings)


class _Scorer:
    """A model as a `ranking.Scorer`, in the caller's units."""

    def __init__(self, model: Method, is_sent: bool = False) -> None:
        self.model, self.name, self.shortlist = model, model.name, model.shortlist
        self.train, self.items, self.is_sent = model.train_, model.ratings_.items, is_sent

    def ready_for(self, users: Profiles) -> "_Scorer":
        model = copy(self.model) if self.is_sent else self.model  # a worker keeps no neighbours
        model._prepare(users)
        return _Scorer(model)

    def to_send(self, users: Profiles, cores: int) -> "_Scorer":
        send_by_value([type(self.model)])
        self.model._prepare_to_send(users, cores)
        return _Scorer(self.model, is_sent=True)

    def score(self, users: Profiles, candidates: Rows) -> Floats:
        return self._finished(self.model._score(users, candidates), candidates.columns.shape)

    def score_catalogue(self, users: Profiles, wanted: Wanted) -> Floats:
        return self._finished(self.model._score_catalogue(users, wanted), wanted.allowed.shape)

    def _finished(self, scores: Floats, shape: tuple[int, ...]) -> Floats:
        scale, scores = self.model._score_scale, _checked(self.model, scores, shape)
        return scores if scale == Scale() else scale.to_ratings(scores)


def _checked(model: Method, scores: Any, shape: tuple[int, ...]) -> Floats:
    scores = np.asarray(scores)
    if scores.shape != shape:
        raise RankCFError(f"{model.name} gave scores of shape {scores.shape}, not {shape}.")
    if not np.isfinite(scores).all():
        hint = "The last item has no ratings." if model.rescale else "Fit it with rescale=True."
        raise RankCFError(f"{model.name} gave a score that is not a finite number. {hint}")
    return scores
