"""GPRank against a dense form of its formulas, and against ratings whose truth is known."""

import numpy as np
import polars as pl
import pytest

import rankcf
from rankcf import Ratings
from rankcf.report.chapters import chapter


def as_ratings(stars, rated):
    users, items = np.nonzero(rated)
    return Ratings.from_frame(pl.DataFrame({"user": users, "item": items, "rating": stars[rated]}))


@pytest.fixture(scope="module")
def stars(tastes):
    dense = np.zeros((120, 60))
    dense[tastes["user"] - 1, tastes["item"] - 101] = tastes["rating"]
    return dense


def dense_regression(model, stars, own, precision):
    """One user's prior mean, kernel, noise and targets, from learned fields and settings alone."""
    x, rated = (stars > 0) * 1.0, np.flatnonzero(own)
    by_user, by_item = x.sum(axis=1), x.sum(axis=0)
    loadings, biases = model.loadings_[:-1], model.item_biases_[:-1]  # the last is the cold item

    def habits(rows):
        damped = rows / np.sqrt(rows.sum(axis=-1, keepdims=True)) / by_item**0.25
        return damped @ model.habits_[:-1] / np.sqrt(model.habit_strengths_)

    usual_length = np.sqrt(np.mean(np.sum(habits(x) ** 2, axis=1)))
    activity = np.log(max(len(rated), by_user.min())) - np.log(by_user).mean()
    features = np.r_[habits(own > 0) / usual_length, activity, 3]
    prior = biases + loadings @ (features @ model.prior_)

    together = x.T @ (x * np.sqrt(by_user.mean() / by_user)[:, None])
    squared_cosine = together**2 / np.outer(*[together.diagonal() + 5] * 2)
    in_head = by_item >= np.sort(by_item)[::-1][: model.head].min()
    assert in_head.sum() == min(model.head, len(by_item)), "choose a head that splits no tie"
    local = squared_cosine * np.outer(in_head, in_head) * (1 - np.eye(len(by_item)))
    kernel = loadings @ loadings.T + model.local_share * model.noise_ * local

    noise = model.noise_ * (model.local_share + (1 - model.local_share) / precision)
    gains = np.exp(model.warp * stars[stars > 0])
    targets = (np.exp(model.warp * own[rated]) - gains.mean()) / gains.std()
    return prior, kernel, noise + model.item_variances_[rated], targets


@pytest.mark.parametrize("head", [25, 4096])
@pytest.mark.parametrize("who", ["the noisiest", "the steadiest", "a new user"])
def test_rank_and_its_parts_are_gaussian_process_regression(stars, head, who):
    # Where conjugate gradients stop is no part of the formula, so scores are only this close.
    close = {"atol": 1e-2}
    model = rankcf.GPRank(head=head).fit(as_ratings(stars, stars > 0), lazy=True)
    if who == "a new user":
        user, own, precision = {0: 5, 7: 1, 50: 4}, np.zeros(60), 1
        own[list(user)] = list(user.values())
        ranked = model.rank_for(user, range(60))
    else:
        user = int(np.argsort(model.user_precisions_)[0 if who == "the noisiest" else -1])
        own, precision = stars[user], model.user_precisions_[user]
        ranked = model.rank(pl.DataFrame({"user": user, "item": range(60)}))
    rated, item = np.flatnonzero(own), int(np.flatnonzero(own == 0)[0])
    prior, kernel, noise, targets = dense_regression(model, stars, own, precision)
    alpha = np.linalg.solve(kernel[np.ix_(rated, rated)] + np.diag(noise), targets - prior[rated])
    expected = prior + kernel[:, rated] @ alpha
    np.testing.assert_allclose(ranked.sort("item")["score"], expected, **close)
    plain = chapter("gprank").posterior_mean(prior, kernel, noise, rated, targets)
    np.testing.assert_allclose(plain, expected, atol=1e-9)

    why = model.explain(user, item, "rank")
    parts = why.filter(kind="item").sort(pl.col("id").cast(int))
    assert why.filter(kind="baseline")["contribution"].sum() == pytest.approx(prior[item], abs=1e-5)
    np.testing.assert_allclose(parts["weight"], kernel[item, rated], atol=1e-5)
    np.testing.assert_allclose(parts["contribution"], kernel[item, rated] * alpha, **close)


def planted(user_noise):
    """A fit to ratings whose gains are two factors, two biases and noise; and the truth as y."""
    rng, n_users, n_items = np.random.default_rng(0), len(user_noise), 100
    biases = rng.normal(0, 0.5, n_items)
    tastes = rng.normal(0, 0.7, (n_users, 2)) @ rng.normal(0, 0.7, (2, n_items))
    tastes += rng.normal(0, 0.4, (n_users, 1))
    tastes -= tastes.mean(axis=0)  # what everyone shares is the item's bias
    gains = 10 + biases + tastes + user_noise[:, None] * rng.normal(size=tastes.shape)
    rated = rng.random(gains.shape) < 0.5
    stars = np.log(gains)
    warp = np.ptp(stars[rated]) / 4  # undoes the logarithm, once ratings are put on 1 to 5
    model = rankcf.GPRank(warp=warp).fit(as_ratings(stars, rated), lazy=True)
    mean, spread = gains[rated].mean(), gains[rated].std()
    return model, spread, biases, (10 + biases + tastes - mean) / spread, rated


@pytest.mark.parametrize("noise", [0.3, 0.8])
def test_planted_noise_biases_and_tastes_are_recovered(noise):
    model, spread, biases, truth, rated = planted(np.full(400, noise))
    users, items = np.nonzero(~rated)
    ranked = model.rank(pl.DataFrame({"user": users, "item": items})).sort("user", "item")
    error = spread * np.sqrt(np.mean((ranked["score"].to_numpy() - truth[~rated]) ** 2))
    found = spread * model.item_biases_[:-1]
    assert model.noise_ * spread**2 == pytest.approx(noise**2, rel=0.05)
    assert np.std(found - biases) < 1.5 * noise / 200**0.5  # the error of a mean of 200 ratings
    assert error < 0.4 * noise  # 3 numbers from 50 ratings cannot do better than 0.25


def test_planted_noisy_users_are_trusted_less():
    model = planted(np.tile([0.3, 0.9], 200))[0]
    steady, noisy = model.user_precisions_.reshape(-1, 2).mean(axis=0)
    # 50 ratings at the user's own variance and 20 imaginary ones at the average, 0.45.
    expected = 70 / (50 * np.array([0.09, 0.81]) / 0.45 + 20)
    np.testing.assert_allclose([steady, noisy], expected, rtol=0.1)


@pytest.mark.parametrize("series_matter", [False, True])
def test_the_local_share_is_high_only_if_items_rated_together_are_liked_together(series_matter):
    """Each user rates all four parts of 10 of 150 series, which are too many for the factors."""
    rng = np.random.default_rng(0)
    rated = np.repeat(rng.random((700, 150)).argsort() < 10, 4, axis=1)
    shared = np.repeat(rng.normal(size=(700, 150)), 4, axis=1) * series_matter
    stars = np.clip(np.round(3 + shared + rng.normal(0, 0.7, rated.shape)), 1, 5)
    share = rankcf.GPRank(factors=4).fit(as_ratings(stars, rated)).local_share
    assert share > 0.55 if series_matter else share < 0.1
