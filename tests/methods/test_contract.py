"""What every registered method promises."""

import os
import subprocess
import sys
from dataclasses import fields
from functools import cache
from typing import Literal, get_args, get_origin, get_type_hints

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.metrics import ndcg_score

import rankcf
from rankcf import RankCFError, Ratings, UnknownIdError
from rankcf.testing import CHECKS

COUNTS = ("popularity", "recent-popularity", "buy-again")
UNPERSONAL = ("random", "item-mean", *COUNTS)
FINDERS = ("svd", "nmf", "do-nmf", "ease", "als", "bpr", "graph-filter", "blend")

every_method = pytest.mark.parametrize("name", rankcf.METHODS)
both_settings = pytest.mark.parametrize("published", [False, True], ids=["default", "published"])


@pytest.fixture(scope="module")
def split(tastes):
    return rankcf.holdout(Ratings.from_frame(tastes), per_user=5)


@pytest.fixture(scope="module")
def fitted(split):
    return cache(lambda name, published=False: rankcf.make_method(name, published).fit(split[0]))


def pairs(frame):
    return set(frame.select("user", "item").iter_rows())


def assert_well_formed(lists):
    assert lists.columns == ["user", "item", "rank", "score"]
    assert lists["score"].is_finite().all()
    for _, one in lists.group_by("user"):
        assert one["rank"].to_list() == list(range(1, len(one) + 1))
        assert one["score"].is_sorted(descending=True)


@every_method
@both_settings
@pytest.mark.parametrize("check", CHECKS)
def test_the_shipped_contract(check, name, published):
    check(rankcf.make_method(name, published))


def test_no_kernel_leaves_its_arrays():
    """Kernels run unchecked, so the contract runs once with Numba's bounds checks on."""
    script = """
import numpy as np, pytest, rankcf
with pytest.raises(IndexError):
    rankcf.kernel(lambda values: values[3])(np.zeros(2))
others = [
    rankcf.PointCF(similarity="kl", top_k=2, aggregation="walk", rated_in_walk=3, shortlist=5),
    rankcf.PointCF(similarity="weighted-tau", aggregation="schulze"),
    rankcf.CoFiRank(loss="ndcg", passes=3),
]
for method in [*rankcf.METHODS, *others]:
    rankcf.check_method(method)
log = rankcf.synthetic(60, 30, 500).to_frame().select("user", "item", timestamp="rating")
items = log.select(item=log["item"] + 5, text="timestamp")
rankcf.Blend().fit(rankcf.read_ratings(log, ordered=True, items=items)).recommend(n=200)
"""
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "1"}
    subprocess.run([sys.executable, "-c", script], env=checked, check=True)


SHAPES = {
    "half stars": lambda r, noise: np.clip(r - 0.5 * (noise > 0), 0.5, 5),
    "0 to 10": lambda r, noise: np.round(2.5 * (r - 1)),
    "0 to 100": lambda r, noise: np.clip(np.round(25 * (r - 1) + 5 * noise), 0, 100),
    "continuous -10 to 10": lambda r, noise: np.clip(5 * (r - 3) + noise, -10, 10),
    "all equal": lambda r, noise: 0 * r + 4,
    "all zero": lambda r, noise: 0 * r,
}
# The r of the gain 2^r - 1: scales that leave 0 to 10 are put on 0 to 5.
GRADES = {"0 to 100": lambda r: r / 20, "continuous -10 to 10": lambda r: (r + 10) / 4}


def ratings_and_scores(ranked, test):
    """Two arrays with a row for each user, all of whom hold out equally many."""
    both = test.to_frame().join(ranked, ["user", "item"]).sort("user", "item")
    return (both[name].to_numpy().reshape(test.n_users, -1) for name in ("rating", "score"))


@every_method
@pytest.mark.parametrize("shape", SHAPES)
def test_any_scale_gives_finite_scores_and_scikit_learns_ndcg(tastes, name, shape):
    ratings = Ratings.from_frame(tastes)
    noise = np.random.default_rng(0).normal(size=len(ratings))
    train, test = rankcf.holdout(
        ratings.with_values(SHAPES[shape](ratings.by_user.values, noise)), 5
    )
    model = rankcf.make_method(name).fit(train)
    ranked = model.rank(test)
    assert_well_formed(model.recommend([1]))
    score = rankcf.evaluate(ranked, test)["ndcg@5"]
    stars, scores = ratings_and_scores(ranked, test)
    gains = 2.0 ** GRADES.get(shape, lambda r: r)(stars) - 1
    gains[~gains.any(axis=1)] = 1  # with nothing to gain any order is best; scikit-learn says 0
    assert score == pytest.approx(ndcg_score(gains, scores, k=5))
    if name not in UNPERSONAL + FINDERS and not shape.startswith("all"):
        assert score > rankcf.evaluate(ranked.with_columns(score=0), test)["ndcg@5"] + 0.02


@pytest.mark.parametrize("name", sorted(set(rankcf.METHODS) - {"random", *COUNTS, *FINDERS}))
def test_a_user_with_no_neighbors_gets_the_well_liked_item_first(name):
    rows = [
        (user, item, rating)
        for user in range(40)
        for item, rating in (("good", 5), ("fair", 3), ("bad", 1))
    ]
    frame = pl.DataFrame([*rows, (99, "own", 3)], ["user", "item", "rating"], orient="row")
    model = rankcf.make_method(name).fit(Ratings.from_frame(frame))
    asked = pl.DataFrame({"user": 99, "item": ["bad", "good", "fair"]})
    assert model.rank(asked)["item"].to_list() == ["good", "fair", "bad"]


@every_method
def test_a_new_user_needs_no_refit(fitted, split, name):
    model, train = fitted(name), split[0].to_frame()
    before, agreement = model.recommend(), []
    for user in range(1, 9):
        given = dict(train.filter(user=user).select("item", "rating").iter_rows())
        top = model.recommend_for(given)
        assert_well_formed(top)
        assert not set(top["item"]) & set(given)
        agreement.append(len(set(top["item"]) & set(before.filter(user=user)["item"])))
    assert name == "random" or np.mean(agreement) >= 6.5  # chance is about 3 of 10
    assert set(model.rank_for({101: 4.25}, [102, 103])["item"]) == {102, 103}
    assert_frame_equal(model.recommend(), before)


@every_method
def test_unknown_ids_are_named_or_marked(fitted, split, name):
    model = fitted(name)
    with pytest.raises(UnknownIdError, match="'nobody'"):
        model.recommend([1, "nobody"])
    with pytest.raises(UnknownIdError, match="'007'"):
        model.rank(pl.DataFrame({"user": ["007"], "item": [101]}))
    with pytest.raises(UnknownIdError, match="4242"):
        model.recommend_for({4242: 5})
    assert_frame_equal(model.recommend(["7"]), model.recommend([7]))
    top = model.recommend([1, 4242], n=3, unknown="popular")
    assert top["source"].to_list() == [name] * 3 + ["popularity"] * 3
    lowest = 1 if name in ("blend", "gp-rank") else 0  # which count no dislike as popularity
    counts = split[0].to_frame().filter(pl.col("rating") > lowest)["item"].value_counts(sort=True)
    counts = counts["count"]
    assert top.filter(user=4242)["score"].to_list() == pytest.approx(counts[:3].to_list())


@every_method
def test_a_saved_model_keeps_text_ids(tastes, name, tmp_path):
    ids = {"1": "007", "2": "NA", "3": "=1+1"}
    frame = tastes.with_columns(pl.col("user").cast(pl.String).replace(ids))
    model = rankcf.make_method(name).fit(Ratings.from_frame(frame))
    model.save(tmp_path / "model")
    loaded = rankcf.load(tmp_path / "model")
    assert loaded.settings == model.settings
    users = ["007", "7", "NA", "=1+1"]
    assert loaded.recommend(users, n=1)["user"].to_list() == users
    assert_frame_equal(
        loaded.recommend_for({101: 5}), model.recommend_for({101: 5}), check_exact=True
    )
    assert_frame_equal(loaded.explain("007", 160), model.explain("007", 160), check_exact=True)


def test_saved_models_give_equal_results_in_a_new_process(fitted, split, tmp_path):
    split[1].to_frame().write_parquet(tmp_path / "pairs")
    for name in rankcf.METHODS:
        fitted(name).save(tmp_path / name)
    script = """
import polars as pl, rankcf
for name in rankcf.METHODS:
    model = rankcf.load(name)
    lists = pl.concat([model.rank(pl.read_parquet("pairs")), model.recommend()])
    lists.write_parquet(name + ".out")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for name in rankcf.METHODS:
        here = pl.concat([fitted(name).rank(split[1]), fitted(name).recommend()])
        assert_frame_equal(pl.read_parquet(tmp_path / f"{name}.out"), here, check_exact=True)


@every_method
def test_mistakes_get_clear_errors(fitted, split, name):
    with pytest.raises(RankCFError, match="Did you mean 'shortlist'"):
        rankcf.make_method(name, shortlst=5)
    with pytest.raises(RankCFError, match="shortlist must be a whole number"):
        rankcf.make_method(name, shortlist=-1).fit(split[0])
    with pytest.raises(RankCFError, match="not fitted"):
        rankcf.make_method(name).recommend()
    with pytest.raises(RankCFError, match="scale, 1 to 5"):
        fitted(name).recommend_for({101: 50})
    with pytest.raises(RankCFError, match="n must be"):
        fitted(name).recommend(n=0)


@every_method
def test_a_method_declares_what_it_learns_and_what_to_tune(fitted, name):
    model = fitted(name)
    declared = {one.name for one in fields(model) if not one.init}
    assert declared == {name for name in vars(model) if name.endswith("_")}
    assert model.SEARCH or name in ("random", "popularity", "buy-again")


def other_values(model, setting):
    kind, value = get_type_hints(type(model), include_extras=True)[setting], model.settings[setting]
    if get_origin(kind) is Literal:
        return set(get_args(kind)) - {value}
    return {type(value)(value / 3) if value else type(value)(7)}


@every_method
def test_a_setting_that_needs_no_refit_gives_what_a_refit_would(split, name):
    """Otherwise the rows of a sweep, which share a fit, would depend on their order."""

    def answers(model):
        return pl.concat([model.rank(split[1]), model.recommend()])

    model = rankcf.make_method(name).fit(split[0])
    answers(model)  # so that all the work that it puts off is done with the first settings
    for setting in model.SCORING_SETTINGS:
        for change in ({setting: value} for value in other_values(model, setting)):
            refitted = model.with_settings(**change).fit(split[0])
            assert_frame_equal(answers(model.rescored(**change)), answers(refitted))


@every_method
def test_scikit_learn_clones_a_model_unfitted(fitted, name):
    twin = clone(fitted(name, True))
    assert (type(twin), twin.settings) == (type(fitted(name)), fitted(name, True).settings)
    assert twin.set_params(shortlist=7).get_params()["shortlist"] == 7
    with pytest.raises(RankCFError, match="not fitted"):
        twin.recommend()


@every_method
def test_movietweetings_is_ordered_better_than_by_chance(dataset, name):
    train, test = rankcf.holdout(dataset("movietweetings-100k"))
    model = rankcf.make_method(name, **({"passes": 2} if name == "do-nmf" else {})).fit(
        train, lazy=True
    )
    stars, scores = ratings_and_scores(model.rank(test), test)
    # Equal scores give the mean over all orders: 0.935, since most ratings are high.
    lead = ndcg_score(stars, scores) - ndcg_score(stars, 0 * scores)
    if name == "random":
        assert abs(lead) < 0.004
    elif name in (*COUNTS, *FINDERS):
        assert lead > 0.004  # they look for what is watched, which is liked only a little more
    else:
        assert lead > 0.025
    assert model.recommend([1], n=3)["item"].str.len_chars().to_list() == [7, 7, 7]
