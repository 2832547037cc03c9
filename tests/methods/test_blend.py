"""The blend on data whose right answers are plain, and the yardsticks against their formulas."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.optimize import minimize
from scipy.special import log_softmax

import rankcf
from rankcf import Protocol
from rankcf.methods.blend import weights
from rankcf.methods.blend.features import features


def events(rows, *columns):
    return rankcf.read_ratings(pl.DataFrame(rows, ["user", "item", *columns], orient="row"))


def test_the_default_reaches_every_community_of_a_large_catalogue():
    """Each user lacks one of their community's 8 items. 512 of the 800 have twice the users."""
    rows, missing = [], {}
    for community in range(800):
        for member in range(16 if community < 512 else 8):
            user = 100 * community + member
            missing[user] = 8 * community + member % 8
            rows += [(user, 8 * community + n) for n in range(8) if n != member % 8]
    top = rankcf.GPRank().fit(events(rows)).recommend(n=1)
    assert dict(top.select("user", "item").iter_rows()) == missing


def test_rank_alone_does_not_fit_the_blend(tastes):
    model = rankcf.GPRank().fit(rankcf.read_ratings(tastes))
    model.rank_for({101: 5}, [102, 103])
    assert model.weights_ is None


def examples(scaled, hits):
    ones = np.ones(len(scaled), np.int64)
    return weights.Examples(scaled, np.ones_like(hits), hits, ones, 0.0 * ones)


def test_the_weights_minimise_the_listwise_loss_as_scipy_does():
    rng = np.random.default_rng(0)
    scaled = rng.random((300, 12, 2), np.float32)
    chosen = (4 * scaled.sum(axis=2) + rng.gumbel(size=(300, 12))).argmax(axis=1)
    hits = np.arange(12) == chosen[:, None]

    def loss(w):
        return -log_softmax(features(scaled) @ w, axis=1)[hits].sum() + weights.PULL / 2 * w @ w

    found = weights.learn_weights(examples(scaled, hits), np.zeros((2, 4)))
    np.testing.assert_allclose(found[0], minimize(loss, np.zeros(4)).x, atol=0.02)


def test_a_part_that_finds_more_alone_is_used_alone():
    scaled = np.random.default_rng(0).random((40, 30, 2), np.float32) * np.float32([0.001, 1])
    hits = scaled[..., 0] == scaled[..., 0].max(axis=1, keepdims=True)
    found = weights.learn_weights(examples(scaled, hits), np.zeros((2, 4)))
    assert hits[np.arange(40), weights.blended(scaled, found, 0).argmax(axis=1)].all()


@pytest.fixture(scope="module")
def fashions():
    """Each month has five items of its own, and each user buys one staple again and again."""
    rng, day = np.random.default_rng(0), 86_400
    rows = [
        (user, item, 1_600_000_000 + day * (30 * month + int(rng.integers(30))))
        for user in range(150)
        for month in range(10)
        for item in (100 + 5 * month + int(rng.integers(5)), user % 40)
    ]
    return events(rows, "timestamp")


@pytest.mark.parametrize("name", ["gp-rank", "recent-popularity"])
def test_times_bring_the_latest_fashion_to_the_top(fashions, name):
    top = rankcf.make_method(name).fit(fashions).recommend(n=3)
    assert (top["item"] >= 145).mean() > 0.95


@pytest.mark.parametrize("name", ["gp-rank", "buy-again"])
def test_with_repeats_the_staple_comes_first(fashions, name):
    top = rankcf.make_method(name).fit(fashions).recommend(n=1, repeats=True)
    assert (top["item"] == top["user"] % 40).all()


@pytest.mark.parametrize("repeats", [False, True])
def test_nothing_from_the_test_period_reaches_training_or_tuning(fashions, repeats):
    protocol = Protocol("next", repeats=repeats)
    train, test = protocol.split(fashions, 0)
    log, start = fashions.to_log(), test.to_log()["timestamp"].min()
    assert len(train.to_log()) == pytest.approx(0.85 * len(log), rel=0.01)
    for part in (train, *protocol.validation_split(train, 0)):
        assert part.to_log()["timestamp"].max() < start
    assert train.counts.sum() == (log["timestamp"] <= train.to_log()["timestamp"].max()).sum()
    seen = test.to_frame().join(train.to_frame(), ["user", "item"])
    assert bool(len(seen)) == repeats


def test_the_next_protocol_brings_its_yardsticks(fashions):
    found = rankcf.compare(fashions, "svd", protocol="next", repeats=True)
    assert {"recent-popularity", "buy-again"} <= set(found.labels)
    assert found.beats("buy-again", "recent-popularity")


def test_a_saved_model_keeps_its_times(fashions, tmp_path):
    model = rankcf.GPRank().fit(fashions)
    model.save(tmp_path / "model")
    again = rankcf.load(tmp_path / "model").recommend(repeats=True)
    assert_frame_equal(again, model.recommend(repeats=True), check_exact=True)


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


def plain_parts(x, user, own):
    """The parts that need no times, for one user whose items have the weights `own`."""
    by_user, by_item = x.sum(axis=1), x.sum(axis=0)
    n, damping = x / np.sqrt(np.outer(by_user, by_item)), by_item**0.4
    vectors = np.linalg.svd(n)[2].T
    filters = {"one hop": n.T @ n, "two hops": n.T @ n @ n.T @ n}
    filters |= {f"rank {k}": vectors[:, :k] @ vectors[:, :k].T for k in (32, 128, 512)}
    parts = {name: own / damping @ one * damping for name, one in filters.items()}

    gram = x.T @ (x * np.sqrt(by_user.mean() / by_user)[:, None])
    counts = gram.diagonal() + 1
    penalties = 60 * counts.mean() ** 0.4 * np.sqrt(counts / counts.mean())
    inverse = np.linalg.inv(gram + np.diag(penalties))
    parts["ease"] = own @ (np.eye(len(gram)) - inverse / inverse.diagonal())

    for name, power in (("similar users", 0.4), ("similar niche users", 0.5)):
        closeness = n @ (own / by_item**power) * (np.arange(len(x)) != user)
        parts[name] = (closeness / closeness.max()) ** 3 @ x
    return parts | {"popularity": by_item}


@pytest.mark.parametrize("dislike", [0, 0.6])
def test_each_part_and_the_score_are_their_formulas(tastes, dislike):
    model, stars = rankcf.Blend(dislike=dislike), np.zeros((120, 60))
    x, scores = dense_scores(model, tastes)
    stars[x > 0] = tastes["rating"]
    surprise = (stars[0] - stars[x > 0].mean()) / stars[x > 0].std()
    own = x[0] * np.clip(1 + dislike * (surprise + 0.5), 0, 1)
    assert (own < x[0]).any() == bool(dislike)

    expected = plain_parts(x, 0, own)
    found = model._raw(model._scorers, model.train_.profiles(np.array([0])))[:, :-1, 0]
    assert list(model.parts()) == list(expected)
    for (name, part), ours in zip(expected.items(), found, strict=True):
        np.testing.assert_allclose(ours, part, atol=2e-3 * part.max(), err_msg=name)

    # Each part is divided by its 4-norm, in which the user's own items hardly count.
    z = found / (np.maximum(found, 0) ** 4 @ np.where(x[0], 1e-12, 1))[:, None] ** 0.25
    activity = np.clip(np.log(x[0].sum() / (x.sum(axis=1).mean() / 1.5)) / 2, -1, 1)
    weights = np.array([1, activity]) @ model.weights_[0]
    terms = weights[:, None] * np.r_[3 * z, np.log1p(np.maximum(z, 0) / 0.01)]
    np.testing.assert_allclose(
        scores.to_numpy()[x[0] == 0], terms.sum(axis=0)[x[0] == 0], atol=0.02
    )


def test_the_default_adds_liking_to_the_blends_score(tastes):
    model = rankcf.GPRank().fit(rankcf.read_ratings(tastes))
    plain, liked = (model.rescored(liking=one).recommend([1], 60).sort("item") for one in (0, 2))
    blend = rankcf.Blend().fit(model.ratings_).recommend([1], 60).sort("item")
    np.testing.assert_allclose(plain["score"], blend["score"], atol=1e-6)
    expected = model.rank(plain.select("user", "item")).sort("item")["score"]
    assert np.corrcoef(liked["score"] - plain["score"], expected)[0, 1] > 0.9
