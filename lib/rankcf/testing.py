"""The contract that every method keeps, as checks that an author can run on their own class.

Call `check_method(cls)`, or with pytest:

    @pytest.mark.parametrize("check", rankcf.testing.CHECKS)
    def test_contract(check):
        check(Mine())
"""

import tempfile
import traceback
import warnings
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from rankcf.compute import threads
from rankcf.data.ratings import Ratings
from rankcf.data.splits import holdout
from rankcf.data.synthetic import synthetic
from rankcf.errors import DataWarning, RankCFError
from rankcf.methods.base import Method
from rankcf.methods.registry import load, make_method

Check = Callable[[Method], None]
CHECKS: list[Check] = []


def check_method(method: str | type[Method] | Method) -> int:
    """Run every check on a method, and say how many there are. One error names all that fail."""
    model, failures = method if isinstance(method, Method) else make_method(method), []
    for check in CHECKS:
        try:
            check(model)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            failures.append(f"- {check.__doc__}\n  {cause}: {str(error).strip()[:300]}")
    if failures:
        heading = f"{model.name} fails {len(failures)} of {len(CHECKS)} checks:"
        raise RankCFError("\n".join([heading, *failures]))
    return len(CHECKS)


def _check(check: Check) -> Check:
    @wraps(check)
    def on_a_copy(model: Method) -> None:
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            check(model.with_settings())

    CHECKS.append(on_a_copy)
    return on_a_copy


@cache
def _split(n_users: int = 120) -> tuple[Ratings, Ratings]:
    return holdout(synthetic(n_users, 80, 20 * n_users, activity_spread=0.3), per_user=5)


def _ratings(rows: list[tuple]) -> Ratings:
    return Ratings.from_frame(pl.DataFrame(rows, ["user", "item", "rating"], orient="row"))


def _pairs(frame: pl.DataFrame) -> set[tuple]:
    return set(frame.select("user", "item").iter_rows())


def _score_rows(lists: pl.DataFrame) -> set[tuple]:
    """The distinct ways in which users' items are scored."""
    by_user = lists.sort("item").group_by("user").agg(pl.col("score").round(4))
    return set(map(tuple, by_user["score"].to_list()))


def _both_jobs(model: Method, test: Ratings) -> pl.DataFrame:
    both = (_well_formed(lists) for lists in (model.rank(test), model.recommend()))
    return pl.concat(lists[:, :4].cast({"user": pl.String, "item": pl.String}) for lists in both)


def _well_formed(lists: pl.DataFrame) -> pl.DataFrame:
    in_order = lists.select(
        ranks=(pl.col("rank") == pl.int_range(1, pl.len() + 1).over("user")).all(),
        scores=(pl.col("score").diff().over("user") <= 0).all(),
    )
    assert all(in_order.row(0)), "a list is out of order"
    return lists


@_check
def ranks_the_given_pairs(model: Method) -> None:
    """`rank` orders exactly the pairs given, items without training ratings included."""
    train, test = _split()
    pairs = test.to_frame()[:, :2].vstack(pl.DataFrame({"user": [1, 1], "item": [5000, 5001]}))
    ranked = _well_formed(model.fit(train).rank(pairs))
    assert len(ranked) == len(pairs) and _pairs(ranked) == _pairs(pairs), "the pairs differ"


@_check
def recommends_unseen_items(model: Method) -> None:
    """`recommend` lists n unseen items, or all that are left."""
    train = _split()[0]
    top, seen = _well_formed(model.fit(train).recommend(n=7)), _pairs(train.to_frame())
    assert len(top) == 7 * train.n_users, "a list is short"
    assert not seen & _pairs(top), "a seen item is listed"
    left = {(user, item) for user in (1, 2) for item in train.items.values} - seen
    assert _pairs(model.recommend([1, 2], n=1000)) == left, "an unseen item cannot be reached"


@_check
def scores_each_user_alone(model: Method) -> None:
    """A user's list does not depend on who else is asked about, or was before."""
    alone = model.fit(_split()[0]).recommend([5])
    assert_frame_equal(model.recommend().filter(user=5), alone)
    assert_frame_equal(model.recommend([5]), alone, check_exact=True)


@_check
def ignores_threads_row_order_and_id_type(model: Method) -> None:
    """Results are the same to the last digit on any number of threads and for any row order."""
    train, test = _split(1100)  # enough for several blocks of users

    def lists(frame: pl.DataFrame, count: int) -> pl.DataFrame:
        with patch.object(threads, "thread_count", return_value=count):
            return _both_jobs(model.fit(Ratings.from_frame(frame)), test)

    as_text = train.to_frame().reverse().cast({"user": pl.String, "item": pl.String})
    assert_frame_equal(lists(train.to_frame(), 1), lists(as_text, 3), check_exact=True)


@_check
def takes_any_scale(model: Method) -> None:
    """With `rescale`, twenty times the ratings give the same order, and equal ratings give one."""
    (train, test), model = _split(), model.with_settings(rescale=True)
    usual, stars = model.fit(train).rank(test), train.by_user.values
    scaled = model.fit(train.with_values(20 * stars)).rank(test)
    assert_frame_equal(scaled.drop("score"), usual.drop("score"))
    for values in (0 * stars, 5 * stars - 15 + np.random.default_rng(0).random(len(stars))):
        _both_jobs(model.fit(train.with_values(values)), test)


@_check
def serves_awkward_users(model: Method) -> None:
    """Users with equal ratings, one rating or no item in common with anyone get lists."""
    rows = [(901, item, 3.0) for item in range(1, 11)]
    rows += [(902, 1, 5.0), (903, 998, 4.0), (903, 999, 1.0)]
    top = model.fit(_ratings(_split()[0].to_frame().rows() + rows)).recommend([901, 902, 903], 5)
    assert len(_well_formed(top)) == 15, "a list is short"


@_check
def fits_the_smallest_data(model: Method) -> None:
    """One to three ratings are enough to fit."""
    for rows in (
        [(1, 1, 4)],
        [(1, 1, 4), (2, 2, 1)],
        [(1, 1, 1), (2, 2, 2), (3, 3, 3)],
        [(1, 1, 4), (1, 2, 2), (2, 1, 5)],
    ):
        ratings = _ratings(rows)
        lists = _both_jobs(model.fit(ratings), ratings)
        assert len(lists) == ratings.n_users * ratings.n_items, "some pairs are missing"


@_check
def serves_new_users(model: Method) -> None:
    """A new user, whose position is -1, is served from their ratings and changes nothing."""
    train = _split()[0]
    before, rated = model.fit(train).recommend(), {1: 5.0, 2: 1.25, 3: 4.0}
    top = _well_formed(model.recommend_for(rated))
    assert len(top) == 10 and not set(top["item"]) & set(rated), "the list is short or seen"
    assert set(model.rank_for(rated, [4, 5])["item"]) == {4, 5}, "the items differ"
    assert_frame_equal(model.recommend(), before, check_exact=True)


@_check
def tells_new_users_from_known_ones(model: Method) -> None:
    """New users who copy two users with unlike scores do not both get one training user's."""
    train = _split()[0]
    two, items = train.users.take(np.argsort(train.by_user.lengths)[[0, -1]]), train.items.values
    copies = [dict(train.to_frame().filter(user=one)[:, 1:3].rows()) for one in two]
    pairs = train.users.values.to_frame("user").join(items.to_frame("item"), how="cross")
    known = [model.fit(train).rank(pairs), model.recommend(n=1000, repeats=True)]
    ranked = [model.rank_for(one, items) for one in copies]
    listed = [model.recommend_for(one, 1000, repeats=True) for one in copies]
    for theirs, (first, second) in zip(known, (ranked, listed), strict=True):
        are_unlike = len(_score_rows(theirs.filter(pl.col("user").is_in(two.implode())))) > 1
        is_copied = _score_rows(first) == _score_rows(second) <= _score_rows(theirs)
        assert not (are_unlike and is_copied), "a new user's position is -1, which is no index"


@_check
def explains_its_scores(model: Method) -> None:
    """If it has `_explain`, the contributions add up to the score."""
    if type(model)._explain is Method._explain:
        return
    _, item, _, score = model.fit(_split()[0]).recommend([3], n=1).row(0)
    why = model.explain(3, item)["contribution"]
    for parts in (why, model.explain({1: 5, 2: 1}, 3)["contribution"]):
        assert parts.is_finite().all(), "a contribution is not a number"
    if model.explains == "the score":
        ranked = model.rank(pl.DataFrame({"user": [3], "item": [item]}))["score"][0]
        totals = [why.sum(), model.explain(3, item, "rank")["contribution"].sum()]
        np.testing.assert_allclose(np.array(totals), [score, ranked], atol=1e-5)


@_check
def survives_saving(model: Method) -> None:
    """A loaded model gives the same lists, so all that `_fit` learns is in fields ending in `_`."""
    train, test = _split()
    with tempfile.TemporaryDirectory() as folder:
        model.fit(train).save(Path(folder, "model"))
        loaded = load(Path(folder, "model"), type(model))
    assert_frame_equal(_both_jobs(loaded, test), _both_jobs(model, test), check_exact=True)
    new = [one.recommend_for({1: 5}) for one in (loaded, model)]
    assert_frame_equal(new[0], new[1], check_exact=True)


@_check
def forgets_an_earlier_fit(model: Method) -> None:
    """A second fit equals a first one, and neither changes the settings or the training data."""
    (train, test), settings = _split(), model.settings
    fresh = model.with_settings().fit(train)
    model.fit(test).recommend()
    assert_frame_equal(_both_jobs(model.fit(train), test), _both_jobs(fresh, test))
    np.testing.assert_equal(model.settings, settings)
    np.testing.assert_array_equal(model.train_.by_user.columns, train.by_user.columns)
    given = model.scale_.to_values(train.by_user.values)
    np.testing.assert_allclose(model.train_.by_user.values, given)


@_check
def names_real_settings(model: Method) -> None:
    """`SEARCH`, `PUBLISHED` and `SCORING_SETTINGS` name only settings that exist."""
    unknown = {*model.SEARCH, *model.PUBLISHED, *model.SCORING_SETTINGS} - set(model.settings)
    assert not unknown, f"there is no setting {', '.join(sorted(unknown))}"
