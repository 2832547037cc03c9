"""Each part of the blend against its plain form in the chapter."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

import rankcf
from rankcf.methods.blend import history, learning, tables, weights
from rankcf.methods.text import item_words
from rankcf.report.chapters import chapter

plain = chapter("blend")
N_USERS, N_ITEMS, N_NEW = 300, 150, 12


@pytest.fixture(scope="module")
def shop():
    """The model, who chose what, when, and the texts. No two times are equal."""
    rng = np.random.default_rng(0)
    genre = rng.integers(3, size=(N_USERS, 1)) == np.arange(N_ITEMS + N_NEW) % 3
    x = rng.random(genre.shape) < rng.uniform(0.3, 1, (N_USERS, 1)) * (0.05 + 0.3 * genre)
    x[:, N_ITEMS:] = False
    times = rng.permutation(x.size).reshape(x.shape)
    words = rng.integers(40, size=(x.shape[1], 5))
    texts = [f"g{item % 3} " + " ".join(f"w{one}" for one in own) for item, own in enumerate(words)]
    users, items = np.nonzero(x)
    log = pl.DataFrame({"user": users, "item": items, "timestamp": times[x]})
    described = pl.DataFrame({"item": range(len(texts)), "text": texts})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(weights, "WORTH", 0)  # so that every part is kept
        model = rankcf.Blend().fit(rankcf.read_ratings(log, items=described, feedback="events"))
    return model, x * 1.0, times, texts


def plain_tables(x, times, texts):
    """Unpruned, since ties at a row's end may fall either way."""
    size, together = x.shape[1], plain.shared_users(x, 0.9, 1, 0.1, x.shape[1])
    sequences = [
        sorted(np.flatnonzero(own), key=at.__getitem__) for own, at in zip(x, times, strict=True)
    ]
    worth = np.zeros(x.shape)
    worth[x > 0] = 2 ** (-16 * plain.ages(times[x > 0], times[x > 0]))
    head = {"ease": plain.ease_links(x[:, :N_ITEMS]), "patterns": plain.patterns(x[:, :N_ITEMS])}
    return (
        {name: np.pad(links, (0, N_NEW)) for name, links in head.items()}
        | {"together": together, "two hops": plain.two_hops(together, x, 0.4, size)}
        | {"close": plain.shared_users(x, 0.5, 0.5, 0.5, size)}
        | {"together lately": plain.shared_users(x, 0.7, 0.5, 0.1, size, worth)}
        | plain.order_tables(sequences, x, size)
        | plain.text_tables(texts, x, size)
    )


def built(model):
    return tables.Tables(lambda: item_words(model.ratings_), 4096, 0, model.train_)


def test_every_table_is_its_plain_form(shop, monkeypatch):
    monkeypatch.setattr(tables, "LINKS", 500)
    ours, expected = built(shop[0]), plain_tables(*shop[1:])
    assert set(expected) == set(learning.PRIORS) - {"own"}
    for name, links in expected.items():
        found = ours[name].toarray()[:-1, :-1]
        np.testing.assert_allclose(found, links, atol=1e-3 * links.max(), err_msg=name)


@pytest.mark.parametrize("name", ["close", "next", "ease", "text"])
def test_pruning_keeps_each_rows_largest(shop, name, monkeypatch):
    monkeypatch.setattr(tables, "LINKS", 7)
    monkeypatch.setattr(tables, "HEAD_LINKS", 7)
    found, whole = built(shop[0])[name].toarray()[:-1, :-1], plain_tables(*shop[1:])[name]
    close = {"atol": 1e-3 * whole.max()}
    np.testing.assert_allclose(np.sort(found), np.sort(plain.prune(whole, 7)), **close)
    np.testing.assert_allclose(found[found != 0], whole[found != 0], **close)


@pytest.mark.parametrize("user", [0, 7])
def test_the_candidates_and_their_scores_are_the_chapters(shop, user):
    model, x, times, _ = shop
    size, (starts, columns, values) = x.shape[1] + 1, model.links_
    links = sparse.csr_array((values, columns, starts), (len(starts) - 1, size)).toarray()
    links = dict(zip(dict(model.parts_), links.reshape(-1, size, size), strict=True))
    own, unseen, log = np.flatnonzero(x[user]), np.append(x[user] == 0, True), times[x > 0]
    ages = plain.ages(times[user, own], log)
    views = plain.views(times[user, own]) | {"recent": 2 ** (32 * (ages.min() - ages))}
    z = [plain.scaled(views[view] @ links[table][own], unseen) for table, view in model.parts_]
    now = model.standing_[0]
    assert any(
        np.allclose(now, plain.popular_now(np.nonzero(x)[1], log, size, 2.0**-k)) for k in range(11)
    )
    counts = np.append(x.sum(axis=0), 0)
    z = np.transpose([*z, plain.scaled(now, True), plain.scaled(counts, True), counts == 0])
    activity = np.clip(np.log(len(own) / (x.sum(axis=1).mean() / 1.5)) / 2, -1, 1)
    shifted = np.tensordot([1, activity, 2 ** (-256 * ages.min())], model.weights_[0], 1)
    expected = plain.features(z) @ shifted.ravel()

    top = model.recommend([user], n=100)
    candidates = plain.is_candidate(z[:-1, :-2], unseen[:-1])
    assert set(top["item"]) == set(np.flatnonzero(candidates))
    np.testing.assert_allclose(top["score"], expected[top["item"]], atol=2e-3)
    ranked = model.rank(top.select("user", "item"))
    np.testing.assert_allclose(ranked["score"], top["score"], atol=1e-4)


def test_a_poor_match_is_no_better_for_being_the_only_new_item(shop):
    scores = built(shop[0])["new"].toarray()[:10].sum(axis=0)
    only = np.isin(np.arange(len(scores)), [N_ITEMS, len(scores) - 1])
    scores[N_ITEMS] *= 0.1
    assert plain.scaled(scores, only)[N_ITEMS] < 0.5


def test_the_views_of_repeats_and_of_one_basket():
    days, items = [1, 2, 5, 5, 5, 9], [1, 2, 1, 3, 4, 9]
    log = pl.DataFrame({"user": [1] * 5 + [2], "item": items, "timestamp": days, "count": 2})
    train = rankcf.Popularity().fit(rankcf.read_ratings(log)).train_
    found = history.views(train.of_users(np.array([0])).with_values(np.ones(4)), train)
    for name, expected in plain.views(np.array([5, 2, 5, 5])).items():
        np.testing.assert_allclose(found[name], expected)
    np.testing.assert_allclose(found["again"], [1, 0, 0, 0])
    np.testing.assert_allclose(found["amount"], np.log([4, 2, 2, 2]))
    np.testing.assert_allclose(found["lately"], [1 + 2 ** (-8 * 4 / 6), 2 ** (-8 * 3 / 6), 1, 1])


def problem(strengths, n_users=2000):
    rng = np.random.default_rng(0)
    scaled = rng.random((n_users, 12, len(strengths)), np.float32)
    hits = np.arange(12) == (scaled @ strengths + rng.gumbel(size=(n_users, 12))).argmax(1)[:, None]
    return weights.Examples(scaled, np.ones_like(hits), np.float32(hits), np.ones((n_users, 1)))


def lowest_loss(examples, parts):
    f, hits = plain.features(examples.scaled[..., parts]), examples.targets > 0
    loss = lambda w: -log_softmax(f @ w, axis=1)[hits].sum() + w @ w  # noqa: E731
    return minimize(loss, np.zeros(f.shape[-1]))


def test_the_weights_minimise_the_loss_and_noise_is_dropped():
    examples, zeros = problem([4, 0, 2]), np.zeros((1, 2, 3))
    found, curvature = weights.learn_weights(examples, zeros, zeros + 2)
    whole, lesser = lowest_loss(examples, [0, 1, 2]), lowest_loss(examples, [0, 2])
    np.testing.assert_allclose(found.ravel(), whole.x, atol=0.02)
    cost = plain.cost_of_dropping(1, found.ravel(), curvature)
    assert cost == pytest.approx(lesser.fun - whole.fun, abs=0.1)
    kept = weights.without_idle_parts(found, curvature, 2000, [0, 1, 2])
    assert not kept[..., 1].any()
    np.testing.assert_allclose(kept[..., [0, 2]].ravel(), lesser.x, atol=0.02)


def test_a_dropped_part_is_made_up_for_by_its_twin():
    examples, zeros = problem([4, 0]), np.zeros((1, 2, 2))
    examples.scaled[..., 1] = examples.scaled[..., 0]
    found = weights.learn_weights(examples, zeros, zeros + 2)
    kept = weights.without_idle_parts(*found, 2000, [1])
    np.testing.assert_allclose(kept[0].T, [lowest_loss(examples, [0]).x, [0, 0]], atol=0.03)


def test_one_user_or_one_word_cannot_cost_its_square(shop, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ITEMS", 10)
    monkeypatch.setattr(tables, "MOST_HOLDERS", 10)
    ours = built(shop[0])
    assert ours.train.by_user.lengths.max() < 22 < shop[1].sum(axis=1).max()
    assert 0 < ours["text"].nnz < 0.7 * (plain_tables(*shop[1:])["text"] > 0).sum()
