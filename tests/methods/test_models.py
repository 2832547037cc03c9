"""What is special to each model-based method."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.special import expit, log_softmax, softmax

import rankcf
from rankcf import RankCFError, Ratings
from rankcf.compute.linalg import ridge_rows
from rankcf.data.rows import Rows
from rankcf.methods.factorization import cofirank
from rankcf.methods.factorization.smoothed_dcg import objective_and_gradients
from rankcf.methods.gp import tastes as variational
from rankcf.report.chapters import chapter

generators = st.integers(0, 10**6).map(np.random.default_rng)


@pytest.fixture(scope="module")
def ratings(tastes):
    return Ratings.from_frame(tastes)


@pytest.fixture(scope="module")
def matrix(tastes):
    dense = np.zeros((120, 60))
    dense[tastes["user"] - 1, tastes["item"] - 101] = tastes["rating"]
    return dense


def first_users_scores(model):
    return (
        model.rank(pl.DataFrame({"user": 1, "item": range(101, 161)}))
        .sort("item")["score"]
        .to_numpy()
    )


def finite_differences(function, point, h=1e-6):
    steps = h * np.eye(point.size).reshape(-1, *point.shape)
    return np.reshape(
        [(function(point + s) - function(point - s)) / (2 * h) for s in steps], point.shape
    )


def random_rows(rng, n_rows, n_columns):
    rows, columns = np.nonzero(rng.random((n_rows, n_columns)) < 0.6)
    return Rows.from_sorted(
        rows, columns.astype(np.int32), rng.integers(1, 6, len(rows)) * 1.0, n_rows
    )


@given(rng=generators, temperature=st.sampled_from([0.02, 0.3, 1.0]))
def test_smoothed_dcg_kernel_against_finite_differences(rng, temperature):
    gains, users, items = random_rows(rng, 3, 7), rng.normal(size=(3, 2)), rng.normal(size=(7, 2))

    def objective(users, items):
        return sum(
            chapter("donmf").smoothed_dcg(items @ users[u], *gains.row(u), temperature)
            for u in range(3)
        )

    total, by_user, by_item = objective_and_gradients(gains, users, items, temperature)
    assert total == pytest.approx(objective(users, items), rel=1e-4)  # single precision
    close = {"rtol": 1e-3, "atol": 1e-4 / temperature}
    np.testing.assert_allclose(
        by_user, finite_differences(lambda x: objective(x, items), users), **close
    )
    np.testing.assert_allclose(
        by_item, finite_differences(lambda x: objective(users, x), items), **close
    )


@given(rng=generators)
def test_plain_smoothed_dcg_gradient(rng):
    scores, arguments = rng.normal(size=6), (np.array([1, 4]), np.array([7.0, 31.0]), 0.5)
    expected = finite_differences(lambda s: chapter("donmf").smoothed_dcg(s, *arguments), scores)
    np.testing.assert_allclose(
        chapter("donmf").smoothed_dcg_gradient(scores, *arguments), expected, atol=1e-6
    )


def test_donmf_climbs_and_stops_at_its_best_validation_score(ratings):
    model = rankcf.DONMF().fit(ratings)
    history = model.history
    assert history["objective"][-1] > history["objective"][0]
    assert model.passes_ == history["validation"].arg_max()
    assert len(history) == min(model.passes_ + model.patience, model.passes) + 1


def test_donmf_starts_from_nmf(ratings):
    start = rankcf.DONMF(passes=0).fit(ratings)
    np.testing.assert_allclose(
        first_users_scores(start), first_users_scores(rankcf.NMF().fit(ratings)), atol=1e-5
    )


def test_a_published_donmf_pass_is_one_step_up_the_penalised_objective(tastes, matrix):
    few = Ratings.from_frame(tastes.filter(pl.col("user") <= 12))
    stars = matrix[:12, few.items.values - 101]
    settings = {"factors": 2, "step": 0.001, "penalty": 3.0}
    start, moved = (rankcf.DONMF.published(passes=n, **settings).fit(few) for n in (0, 1))
    users, items = start.user_factors_.astype(float), start.item_factors_[:-1].astype(float)

    def objective(users, items):
        dcg = sum(
            chapter("donmf").smoothed_dcg(
                items @ user, np.flatnonzero(own), 2 ** own[own > 0] - 1, 1
            )
            for user, own in zip(users, stars, strict=True)
        )
        return dcg - 3 * ((users**2).sum() + (items**2).sum())

    by_user = finite_differences(lambda x: objective(x, items), users)
    by_item = finite_differences(lambda x: objective(users, x), items)
    np.testing.assert_allclose((moved.user_factors_ - users) / 0.001, by_user, atol=0.01)
    np.testing.assert_allclose((moved.item_factors_[:-1] - items) / 0.001, by_item, atol=0.01)


def test_donmf_gives_up_after_as_many_passes_as_its_patience(ratings):
    assert len(rankcf.DONMF(step=1e-12, patience=3).fit(ratings).history) == 1 + 3


def test_a_new_nmf_user_is_the_penalised_non_negative_fit(ratings, matrix):
    model = rankcf.NMF(factors=4, ridge=20).fit(ratings)
    items = model.item_factors_[:-1]
    user = nnls(np.vstack([items, np.sqrt(20) * np.eye(4)]), np.append(matrix[0], np.zeros(4)))[0]
    own = {101 + item: matrix[0, item] for item in np.flatnonzero(matrix[0])}
    found = model.rank_for(own, range(101, 161)).sort("item")["score"]
    np.testing.assert_allclose(found, items @ user, atol=1e-4)


def test_divergence_is_an_error_that_leaves_no_model(ratings):
    model = rankcf.DONMF.published(step=1e6, penalty=1.0, factors=4)
    with pytest.raises(RankCFError, match="diverged. Lower `step`"):  # noqa: RUF043
        model.fit(ratings)
    with pytest.raises(RankCFError, match="not fitted"):
        model.recommend()


@pytest.mark.parametrize("rank", [4, 30])
def test_svd_is_the_best_low_rank_approximation(ratings, matrix, rank):
    u, s, vt = np.linalg.svd(matrix)
    expected = (u[0, :rank] * s[:rank]) @ vt[:rank]
    np.testing.assert_allclose(
        first_users_scores(rankcf.SVD.published(factors=rank).fit(ratings)), expected, atol=1e-6
    )


def test_ease_is_a_ridge_regression_of_each_item_on_the_others(ratings, matrix):
    x, expected = (matrix > 0) * 1.0, []
    for item in range(60):
        others = np.delete(x, item, axis=1)
        expected.append(
            others[0] @ np.linalg.solve(others.T @ others + 20 * np.eye(59), others.T @ x[:, item])
        )
    np.testing.assert_allclose(
        first_users_scores(rankcf.EASE(penalty=20).fit(ratings)), expected, atol=1e-5
    )


def test_ease_refuses_a_catalogue_that_gp_rank_takes(monkeypatch):
    wide = rankcf.synthetic(3000, 40_000, 60_000)
    monkeypatch.setenv("RANKCF_MAX_GB", "0.5")
    with pytest.raises(rankcf.TooLargeError, match=r"would need about \d"):
        rankcf.EASE().fit(wide)
    assert len(rankcf.GPRank(head=200, rounds=2).fit(wide).recommend([1])) == 10


@given(rng=generators)
def test_ridge_rows(rng):
    rows, factors = random_rows(rng, 4, 9), rng.normal(size=(9, 3))
    for row, solved in enumerate(ridge_rows(rows, factors, np.full(4, 0.5))):
        a, y = factors[rows.row(row)[0]], rows.row(row)[1]
        np.testing.assert_allclose(
            solved, np.linalg.solve(a.T @ a + 0.5 * np.eye(3), a.T @ y), atol=1e-10
        )


@given(rng=generators)
def test_cofirank_subgradients(rng):
    ratings, scores = rng.permutation(5) + 1.0, rng.normal(size=5)
    gains, true, c, discount = (
        2**ratings - 1,
        np.argsort(-ratings),
        np.arange(1, 6) ** -0.25,
        1 / np.log2(np.arange(2, 7)),
    )

    def ndcg_loss(s):
        orders = np.array(list(permutations(range(5))))
        return np.max(
            1 - gains[orders] @ discount / (gains[true] @ discount) + (s[orders] - s[true]) @ c
        )

    def ordinal_loss(s):
        return np.maximum(0, 1 - s[:, None] + s)[ratings[:, None] > ratings].mean()

    for kernel, loss in (
        (cofirank.ndcg_subgradient, ndcg_loss),
        (cofirank.ordinal_subgradient, ordinal_loss),
    ):
        found = np.zeros(5)
        kernel(gains, scores, found)
        np.testing.assert_allclose(found, finite_differences(loss, scores), atol=1e-6)


@given(rng=generators)
def test_listrank_gradient(rng):
    ratings, scores = rng.integers(1, 6, 6) * 1.0, rng.normal(size=6)
    rows = Rows(np.array([0, 6]), np.arange(6, dtype=np.int32), ratings)
    expected = finite_differences(lambda s: -softmax(ratings) @ log_softmax(expit(s)), scores)
    np.testing.assert_allclose(
        rankcf.ListRankMF.published()._loss_gradient(rows, scores, 0), expected, atol=1e-8
    )


@pytest.fixture(scope="module")
def two_camps():
    """Even users love items 0 to 4 and hate 5 to 9; odd users the reverse."""
    rows = [
        (u, i, 5 if (i < 5) == (u % 2 == 0) else 1)
        for u in range(200)
        for i in range(10)
        if (u + 3 * i) % 7
    ]
    return Ratings.from_frame(pl.DataFrame(rows, ["user", "item", "rating"], orient="row"))


@pytest.mark.parametrize(
    "model",
    [rankcf.BayesNet(damping=1), rankcf.Cluster(clusters=2, damping=1), rankcf.BiasedMF(damping=1)],
)
def test_models_recover_two_camps(two_camps, model):
    fan = {1: 5, 2: 5, 3: 5, 4: 5, 5: 1, 6: 1, 7: 1, 8: 1}
    ranked = model.fit(two_camps).rank_for(fan, [0, 9])
    assert ranked["item"].to_list() == [0, 9]
    np.testing.assert_allclose(ranked["score"], [5, 1], atol=0.5)


def test_a_tree_never_asks_about_its_own_item(two_camps):
    model = rankcf.BayesNet().fit(two_camps)
    asks = model.links_[model.roots_[3] : model.roots_[4], 0]
    assert asks[0] >= 0 and 3 not in asks


@given(rng=generators)
def test_variational_update_is_bayesian_linear_regression(rng):
    rows, items, prior = random_rows(rng, 4, 9), rng.normal(size=(9, 3)), np.diag([0.5, 1.0, 2.0])
    users = variational.Side(rows, np.ones((4, 1)), np.zeros((4, 3)), prior)
    errors = variational._update(users, variational.Side(rows, np.ones((9, 1)), items, prior), 0.7)
    rated, y = rows.row(0)
    design, y = np.c_[items[rated, :2], np.ones(len(rated))], y - items[rated, 2]
    covariance = np.linalg.inv(design.T @ design / 0.7 + np.linalg.inv(prior))
    mean = covariance @ design.T @ y / 0.7
    np.testing.assert_allclose(users.means[0], mean, atol=1e-4)
    assert errors[0] == pytest.approx(
        np.sum((y - design @ mean) ** 2) + np.trace(design @ covariance @ design.T), abs=1e-3
    )
    second = np.outer(*[np.insert(mean, 2, 1)] * 2) + np.insert(
        np.insert(covariance, 2, 0, 0), 2, 0, 1
    )
    np.testing.assert_allclose(users.moments[0], second[np.triu_indices(4)], atol=1e-3)


def test_the_default_does_not_offer_the_sequel_of_films_that_one_hated(small):
    model, jedi = rankcf.GPRank().fit(small), 1210
    star_wars, cartoons = (260, 1196), (1, 588)
    for loved, hated in ((star_wars, cartoons), (cartoons, star_wars)):
        top = model.recommend_for(dict.fromkeys(loved, 5) | dict.fromkeys(hated, 1))["item"]
        assert (jedi in top) == (loved == star_wars)


def test_odd_ways_to_ask(ratings):
    model = rankcf.ItemMean().fit(ratings)
    assert model.recommend_for(pd.Series({101: 5})).equals(model.recommend_for({101: 5}))
    for users in (pl.DataFrame({"user": [1]}), [1, None], [float("nan")]):
        with pytest.raises(RankCFError, match=r"not a table|is missing"):
            model.recommend(users, unknown="popular")


def dense_scores(model, tastes):
    pairs = pl.DataFrame({"user": 1, "item": range(101, 161)})
    chosen = np.zeros((120, 60))
    chosen[tastes["user"] - 1, tastes["item"] - 101] = 1
    return chosen, model.fit(rankcf.read_ratings(tastes)).rank(pairs).sort("item")["score"]


def test_the_graph_filter_is_its_formula(tastes):
    x, scores = dense_scores(rankcf.make_method("graph-filter", factors=40), tastes)
    roots = np.sqrt(x.sum(axis=0))
    n = x / np.sqrt(x.sum(axis=1))[:, None] / roots
    v = np.linalg.svd(n)[2][:40].T
    np.testing.assert_allclose(
        scores, x[0] @ n.T @ n + 0.3 * (x[0] / roots) @ v @ v.T * roots, atol=2e-3
    )


def test_als_solves_its_weighted_least_squares(tastes):
    model = rankcf.make_method("als", factors=4, penalty=3, confidence=5)
    x, scores = dense_scores(model, tastes)
    q, c = model.item_factors_[:-1], 1 + 5 * x[0]
    user = np.linalg.solve((q.T * c) @ q + 3 * np.eye(4), q.T @ (c * x[0]))
    np.testing.assert_allclose(scores, q @ user, atol=1e-6)


def test_biased_mf_does_not_chase_noise():
    rng = np.random.default_rng(0)
    stars = rng.normal(0, 0.4, 80) + rng.normal(0, 2, (400, 80))
    users, items = np.nonzero(rng.random(stars.shape) < 0.5)
    frame = pl.DataFrame(
        {"user": users, "item": items, "rating": np.clip(np.round(3 + stars[users, items]), 1, 5)}
    )
    fixed = rankcf.Entry("biased-mf", {"penalty": 0.02}, label="fixed")
    found = rankcf.compare(frame, ["biased-mf", fixed])
    assert found.beats("item-mean", "fixed")
    assert found.mean("biased-mf") > found.mean("item-mean") - 0.005
