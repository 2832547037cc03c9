"""The neighbourhood kernels against the plain formulas, and both against the thesis."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import sparse

import rankcf
from rankcf import Ratings
from rankcf.methods.lists.shortlist import shortlist
from rankcf.methods.neighbors.similarity import tables
from rankcf.methods.neighbors.similarity.formula import Formula
from rankcf.methods.neighbors.similarity.measures import CountedMeasure
from rankcf.methods.neighbors.similarity.tau import Tau
from rankcf.report.chapters import chapter

measures, weighting = chapter("similarity"), chapter("overlap")
pointcf, eigenrank, vsrank, listcf = map(chapter, ("pointcf", "eigenrank", "vsrank", "listcf"))

nan = np.nan
TABLE_2 = np.array([[5, 1, nan, 2, 2], [1, 5, 2, 5, 5], [2, nan, 3, 5, 4], [4, 3, 5, 3, nan]])
TABLE_3 = [
    [1.000, -0.938, -0.839, 0.659],
    [-0.938, 1.000, 0.922, -0.787],
    [-0.839, 0.922, 1.000, -0.659],
    [0.659, -0.787, -0.659, 1.000],
]
TABLE_4 = [
    [1.000, -0.943, 0.882, -0.974, -0.977],
    [-0.943, 1.000, -0.625, 0.931, 0.994],
    [0.882, -0.625, 1.000, -0.804, -1.000],
    [-0.974, 0.931, -0.804, 1.000, 0.930],
    [-0.977, 0.994, -1.000, 0.930, 1.000],
]


def as_ratings(matrix):
    users, items = np.nonzero(~np.isnan(matrix))
    frame = pl.DataFrame({"user": users, "item": items, "rating": matrix[users, items]})
    # A stated scale keeps the reader from doubting drawn values, or taking all ones as events.
    return Ratings.from_frame(frame, scale=(np.nanmin(matrix), np.nanmax(matrix)))


def take_path(patch, path):
    patch.setattr(CountedMeasure, "pays", lambda *_: path == "tables")
    for formula in (Formula, Tau):
        patch.setattr(formula, "products_pay", lambda *_: path == "dense")


def similarity_row(model, user, size):
    row, found = np.zeros(size), model.similarities(user)
    row[found.to_series(0)] = found["similarity"]
    return row


@st.composite
def matrices(draw, scales=("stars", "halves", "signed", "continuous", "uneven")):
    """Small rating matrices in which every user and item has a rating."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(2, 12)), draw(st.integers(2, 8))
    values = {
        "stars": rng.integers(1, 6, shape),
        "halves": rng.integers(1, 11, shape) / 2,
        "signed": rng.integers(-2, 3, shape),
        "continuous": rng.uniform(-3, 3, shape),
        "uneven": rng.choice([0.0, 1.0, 2.7], shape),
    }[draw(st.sampled_from(scales))]
    rated = rng.random(shape) < draw(st.sampled_from([0.3, 0.6, 0.9]))
    rated[np.arange(shape[0]), rng.integers(shape[1], size=shape[0])] = True
    rated[rng.integers(shape[0], size=shape[1]), np.arange(shape[1])] = True
    return np.where(rated, values, nan)


def test_thesis_tables_3_and_4():
    users = rankcf.PointCF.published().fit(as_ratings(TABLE_2))
    items = rankcf.IBCF.published(similarity="pearson").fit(as_ratings(TABLE_2))
    by_user = [similarity_row(users, user, 4) for user in range(4)]
    (found,) = items._comparer(items.train_)(np.arange(5))
    by_item = sparse.csr_array((found.similarity, found.others, found.starts)).toarray()
    for fast, matrix, printed in ((by_user, TABLE_2, TABLE_3), (by_item, TABLE_2.T, TABLE_4)):
        np.testing.assert_allclose(fast, printed, atol=5.1e-4)
        np.testing.assert_allclose(
            [[measures.pearson(u, v) for v in matrix] for u in matrix], printed, atol=5.1e-4
        )


@pytest.mark.parametrize(
    ("similarity", "printed"),
    [("pearson", [0.5, 0.5]), ("tau", [1 / 3, 1 / 3]), ("kl", [0.7768, 0.3933])],
)
def test_thesis_three_users(similarity, printed):
    model = rankcf.PointCF.published(similarity=similarity).fit(
        as_ratings(np.array([[5.0, 3, 4], [5, 4, 3], [4, 3, 5]]))
    )
    np.testing.assert_allclose(similarity_row(model, 0, 3)[1:], printed, atol=5e-5)


@pytest.mark.parametrize(
    ("majority", "minority", "printed"),
    [(800, 200, (1.37, 2.74, 0.81)), (80, 20, (1.05, 2.10, 0.97))],
)
def test_vsrank_check_values(majority, minority, printed):
    everyone = np.array(
        [[4.0, 3]] * majority + [[2, 5]] * minority + [[3, nan]] * (10_000 - majority - minority)
    )
    specialty = vsrank.specialty(minority, majority, 10_000)
    weights = [abs(vsrank.term_weights(everyone[user], everyone)[0]) for user in (majority, 0)]
    np.testing.assert_allclose([specialty, *weights], printed, atol=0.006)
    measure = rankcf.VSRank.published().fit(as_ratings(everyone), lazy=True)._search.measure
    measure.get_ready()
    np.testing.assert_allclose(
        measure.norms[measure.places[[majority, 0]]], printed[1:], atol=0.006
    )


FORMULAS = {
    ("pearson", 1): measures.pearson,
    ("cosine", 1): measures.cosine,
    ("tau", 1): measures.kendall_tau,
    ("tau-ties-agree", 1): partial(measures.kendall_tau, ties_agree=True),
    ("kl", 1): listcf.kl_similarity,
    ("kl", 2): partial(listcf.top_k_similarity, k=2),
    ("kl", 3): partial(listcf.top_k_similarity, k=3),
}


@pytest.mark.parametrize(("similarity", "top_k"), FORMULAS)
@pytest.mark.parametrize("path", ["tables", "dense", "lists"])
@given(matrix=matrices())
def test_similarity_kernels(similarity, top_k, path, matrix):
    with pytest.MonkeyPatch.context() as patch:
        take_path(patch, path)
        model = rankcf.PointCF.published(similarity=similarity, top_k=top_k).fit(
            as_ratings(matrix), lazy=True
        )
        for user in (0, len(matrix) - 1):
            expected = [FORMULAS[similarity, top_k](matrix[user], other) for other in matrix]
            np.testing.assert_allclose(
                similarity_row(model, user, len(matrix)), expected, atol=1e-9
            )


@pytest.mark.parametrize("similarity", ["term-cosine", "weighted-tau"])
@given(matrix=matrices())
def test_term_kernels(similarity, matrix):
    formula = vsrank.term_cosine if similarity == "term-cosine" else vsrank.weighted_tau
    model = rankcf.VSRank.published(similarity=similarity).fit(as_ratings(matrix), lazy=True)
    expected = [formula(matrix[0], other, matrix) for other in matrix]
    np.testing.assert_allclose(similarity_row(model, 0, len(matrix)), expected, atol=1e-5)


@pytest.mark.parametrize("similarity", ["pearson", "tau", "kl", "term-cosine", "weighted-tau"])
@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("band", [tables.TILE, tables.BAND])
def test_kernels_across_tiles_strips_and_blocks(similarity, continuous, band, monkeypatch):
    monkeypatch.setattr(tables, "BAND", band)
    rng = np.random.default_rng(0)
    matrix = np.where(
        rng.random((tables.TILE + 70, 9)) < 0.7,
        rng.integers(1, 6, (tables.TILE + 70, 9)),
        nan,
    )
    matrix[:, 0] = rng.integers(1, 6, len(matrix))
    matrix += continuous * rng.random(matrix.shape)
    formula = FORMULAS.get((similarity, 1)) or partial(
        vsrank.term_cosine if similarity == "term-cosine" else vsrank.weighted_tau, everyone=matrix
    )
    model = rankcf.PointCF.published(similarity=similarity, neighbors=300)
    everyone, one_by_one = (
        model.with_settings().fit(as_ratings(matrix)),
        model.fit(as_ratings(matrix), lazy=True),
    )
    for user in (3, len(matrix) - 2):
        expected = np.array([formula(matrix[user], other) for other in matrix])
        expected[user] = 0
        best = np.sort(expected[expected > 1e-4])[::-1][:300]
        for fit in (everyone, one_by_one):
            found = fit.neighbors_of(user).filter(pl.col("weight") > 1e-4)
            np.testing.assert_allclose(found["weight"], best, atol=1e-5)
            np.testing.assert_allclose(found["weight"], expected[found["user"]], atol=1e-5)


@pytest.mark.parametrize("similarity", ["pearson", "tau", "kl", "term-cosine", "weighted-tau"])
@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("k", [1, 7, 200])
def test_comparing_each_pair_once_finds_the_very_same_neighbors(similarity, continuous, k):
    rng = np.random.default_rng(k)
    matrix = rng.integers(1, 6, (600, 12)) + continuous * rng.random((600, 12))
    matrix[:, 1:][rng.random((600, 11)) < 0.5] = nan  # small overlaps, and so many ties
    model = rankcf.PointCF.published(similarity=similarity, neighbors=k).fit(as_ratings(matrix))
    everyone = model.train_.profiles()
    assert model._search._symmetry_pays(everyone)
    for mutual, alone in zip(model.neighbors_, model._search.find_block(everyone), strict=True):
        np.testing.assert_array_equal(mutual, alone)


def test_a_new_user_between_the_levels_is_compared_by_the_formula():
    matrix = np.random.default_rng(0).integers(1, 6, (40, 6)) * 1.0
    model, new = rankcf.PointCF.published().fit(as_ratings(matrix)), np.linspace(1.2, 4.9, 6)
    others, weights = model._neighbors(model._new_user(dict(enumerate(new))).profiles).row(0)
    expected = np.array([measures.pearson(new, other) for other in matrix])
    np.testing.assert_array_equal(others, np.flatnonzero(expected > 1e-7))
    np.testing.assert_allclose(weights, expected[others])


def test_a_new_users_rating_above_the_levels_counts():
    matrix, new = np.random.default_rng(0).integers(1, 5, (40, 6)) * 1.0, np.r_[5.0, 1, 2, 5, 3, 4]
    ratings = Ratings.from_frame(as_ratings(matrix).to_frame(), scale=(1, 5))
    model = rankcf.PointCF.published().fit(ratings)
    others, weights = model._neighbors(model._new_user(dict(enumerate(new))).profiles).row(0)
    np.testing.assert_allclose(weights, [measures.pearson(new, other) for other in matrix[others]])


def test_a_new_user_may_pair_items_that_nobody_else_does():
    matrix = np.array([[5, 1, nan, nan], [nan, nan, 2, 4], [4, 2, nan, nan], [nan, nan, 5, 1]])
    model, new = rankcf.VSRank.published().fit(as_ratings(matrix)), np.r_[5.0, 2, 1, 4]
    others, weights = model._neighbors(model._new_user(dict(enumerate(new))).profiles).row(0)
    assert others.tolist() == [0, 1, 2]
    expected = [vsrank.term_cosine(new, other, matrix) for other in matrix[others]]
    np.testing.assert_allclose(weights, expected, atol=1e-5)


@pytest.mark.parametrize("path", ["tables", "dense", "lists"])
@pytest.mark.parametrize("own", [[4.5, 4.5], [4.0, 5], [1.0, 2], [2.0, 4]])
def test_ratings_at_a_users_mean_correlate_with_nobody(path, own, monkeypatch):
    take_path(monkeypatch, path)
    matrix = np.random.default_rng(0).integers(1, 11, (9, 42)) / 2
    matrix[0], matrix[1:, :2] = [*own, *[np.mean(own)] * 40], nan
    found = rankcf.PointCF().fit(as_ratings(matrix)).similarities(0).filter(pl.col("user") > 0)
    np.testing.assert_allclose(found["similarity"], np.zeros(8), atol=1e-9)


def test_everyones_term_cosines_are_the_formulas():
    rng = np.random.default_rng(0)
    matrix = np.where(rng.random((30, 9)) < 0.8, rng.integers(1, 6, (30, 9)), nan)
    found = rankcf.VSRank.published().fit(as_ratings(matrix)).neighbors_of(0)
    expected = [vsrank.term_cosine(matrix[0], matrix[other], matrix) for other in found["user"]]
    assert len(found) > 5
    np.testing.assert_allclose(found["weight"], expected, atol=1e-5)


@pytest.mark.parametrize("similarity", ["term-cosine", "weighted-tau"])
def test_one_users_products_leave_nothing_behind_for_the_next(similarity):
    rng = np.random.default_rng(0)
    matrix = np.where(rng.random((30, 12)) < 0.3, rng.integers(1, 6, (30, 12)), nan)
    matrix[np.arange(30), np.arange(30) % 12] = 3
    formula = vsrank.term_cosine if similarity == "term-cosine" else vsrank.weighted_tau
    model = rankcf.VSRank.published(similarity=similarity).fit(as_ratings(matrix), lazy=True)
    for user in range(8):
        expected = [formula(matrix[user], other, matrix) for other in matrix]
        np.testing.assert_allclose(similarity_row(model, user, 30), expected, atol=1e-5)
        model.neighbors_of(user)  # only a finished search hands its array on


@given(
    matrix=matrices(),
    k=st.integers(1, 6),
    overlap=st.sampled_from(["none", "shrink", "linear", "capped"]),
)
def test_search_keeps_the_top_k_weighted_positive_similarities(matrix, k, overlap):
    model = rankcf.PointCF.published(neighbors=k, overlap=overlap, overlap_scale=3).fit(
        as_ratings(matrix)
    )
    me = matrix[0]
    weights = [
        measures.pearson(me, v)
        * weighting.overlap_weight(len(measures.co_rated(me, v)[0]), overlap, 3)
        for v in matrix[1:]
    ]
    expected = sorted((weight for weight in weights if weight > 1e-7), reverse=True)[:k]
    np.testing.assert_allclose(model.neighbors_of(0)["weight"], expected, atol=1e-8)


def first_user(matrix, **settings):
    """User 0's score for every item, and the votes and weights that the plain forms take."""
    model = rankcf.PointCF.published(similarity="cosine", overlap="shrink", **settings).fit(
        as_ratings(matrix)
    )
    ranked = model.rank(pl.DataFrame({"user": 0, "item": range(matrix.shape[1])}))
    neighbors = model.neighbors_of(0)
    return (
        ranked.sort("item")["score"].to_numpy(),
        matrix[neighbors["user"]],
        neighbors["weight"].to_numpy(),
    )


@given(matrix=matrices())
def test_weighted_mean(matrix):
    scores, votes, weights = first_user(matrix)
    expected = pointcf.predicted_ratings(
        votes, weights, np.nanmean(votes, axis=1), np.nanmean(matrix[0])
    )
    np.testing.assert_allclose(scores, expected, atol=1e-9)


@given(matrix=matrices())
def test_the_prior_is_one_more_neighbor_who_gives_mean_ratings(matrix):
    scores, votes, weights = first_user(matrix, prior=0.7)
    mean = np.nanmean(matrix)
    crowd = (np.nansum(matrix, axis=0) + 5 * mean) / ((~np.isnan(matrix)).sum(axis=0) + 5)
    means = np.append(np.nanmean(votes, axis=1), mean)
    expected = pointcf.predicted_ratings(
        np.vstack([votes, crowd]), np.append(weights, 0.7), means, np.nanmean(matrix[0])
    )
    np.testing.assert_allclose(scores, expected, atol=1e-9)


@given(matrix=matrices(), vote=st.sampled_from(["difference", "sign"]))
def test_greedy_order(matrix, vote):
    scores, votes, weights = first_user(matrix, aggregation="greedy", vote=vote)
    order = np.argsort(
        -scores
    )  # the plain form settles a tie for the first item, so lead with ours
    assert eigenrank.greedy_order(
        eigenrank.preferences(votes[:, order], weights, vote == "sign")
    ) == list(range(len(order)))


@given(matrix=matrices(), alpha=st.sampled_from([0.5, 0.85, 1.0]))
def test_random_walk_with_the_personal_jump(matrix, alpha):
    scores, votes, weights = first_user(matrix, aggregation="walk", alpha=alpha)
    rated = ~np.isnan(matrix[0])
    jump = np.append(np.ones(len(scores)), np.exp(matrix[0, rated] - np.nanmean(matrix[0])))
    expected = eigenrank.random_walk(
        eigenrank.preferences(np.c_[votes, votes[:, rated]], weights), jump, alpha
    )
    np.testing.assert_allclose(scores, expected[: len(scores)], atol=1e-8)


def test_the_walk_visits_only_the_users_best_rated_items():
    matrix = np.random.default_rng(0).uniform(1, 5, (9, 7))
    scores, votes, weights = first_user(matrix, aggregation="walk", rated_in_walk=2)
    best = np.argsort(matrix[0])[-2:]
    jump = np.append(np.ones(7), np.exp(matrix[0, best] - matrix[0].mean()))
    psi = eigenrank.preferences(np.c_[votes, votes[:, best]], weights)
    np.testing.assert_allclose(scores, eigenrank.random_walk(psi, jump, 0.85)[:7], atol=1e-8)


@pytest.mark.parametrize(
    ("name", "particular"),
    [
        ("pointcf", {"similarity": "pearson", "aggregation": "mean"}),
        (
            "eigenrank",
            {"similarity": "tau-ties-agree", "aggregation": "greedy", "vote": "difference"},
        ),
        ("vsrank", {"similarity": "term-cosine", "aggregation": "greedy", "vote": "sign"}),
        ("listcf", {"similarity": "kl", "overlap": "linear", "overlap_scale": 6, "top_k": 1}),
    ],
)
def test_published_settings_are_those_of_the_thesis_and_its_program(name, particular):
    expected = {"neighbors": 100, "overlap": "none", "prior": 0} | particular
    assert expected.items() <= rankcf.make_method(name, published=True).settings.items()


@given(matrix=matrices())
def test_schulze(matrix):
    scores, votes, _ = first_user(matrix, aggregation="schulze")
    np.testing.assert_array_equal(scores, vsrank.schulze_wins(votes))


@pytest.mark.parametrize("k", [1, 2, 3])
@given(matrix=matrices(), step=st.sampled_from([0.0, 2.0, 60.0]))
def test_listwise_descent(k, matrix, step):
    scores, votes, weights = first_user(
        matrix, aggregation="listwise", top_k=k, step=step, steps=30
    )
    if (places := min(k, len(scores))) == 1:
        expected = listcf.descend(listcf.targets(votes), weights, step, 30)
    else:
        expected = listcf.top_k_shares(votes, weights, places, step, 30)
    np.testing.assert_allclose(scores, expected, atol=1e-9)


def test_default_listcf_follows_a_large_unanimous_neighborhood():
    stars = np.tile(np.r_[np.resize([1.0, 3, 5], 150), 4, 3], (400, 1))
    stars[0, -2:] = nan
    top = rankcf.ListCF().fit(as_ratings(stars), lazy=True).recommend([0])
    np.testing.assert_allclose(top["score"], [np.e / (1 + np.e), 1 / (1 + np.e)], atol=1e-3)


def test_the_top_of_a_greedy_order_is_the_top_of_the_whole_one(tastes):
    model = rankcf.EigenRank(shortlist=0).fit(Ratings.from_frame(tastes))
    assert_frame_equal(model.recommend(n=3), model.recommend(n=60).filter(pl.col("rank") <= 3))


def test_list_methods_explain_what_they_say_they_do(tastes):
    ratings = Ratings.from_frame(tastes)
    listcf = rankcf.ListCF().fit(ratings)
    _, item, _, score = listcf.recommend([3], n=1).row(0)
    assert listcf.explain(3, item)["contribution"].sum() == pytest.approx(score)

    eigenrank = rankcf.EigenRank(prior=0).fit(ratings)
    items, neighbors = eigenrank.recommend([3], n=30)["item"], eigenrank.neighbors_of(3)
    matrix = np.full((121, 161), nan)
    matrix[tastes["user"], tastes["item"]] = tastes["rating"]
    psi = chapter("eigenrank").preferences(
        matrix[np.ix_(neighbors["user"], items)], neighbors["weight"].to_numpy()
    )
    assert eigenrank.explain(3, items[0])["contribution"].sum() == pytest.approx(psi[0].sum())


@given(matrix=matrices())
def test_shortlist_evidence(matrix):
    train = rankcf.Popularity().fit(as_ratings(matrix)).train_
    rated = ~np.isnan(matrix)
    closeness = (rated[1:].astype(float) @ rated[0]) ** 2 / rated[1:].sum(axis=1) / rated[0].sum()
    expected = np.sort((closeness @ rated[1:])[~rated[0]])[::-1][:3]
    found = shortlist(train, train.profiles(np.array([0])), 3)
    np.testing.assert_allclose(np.sort(found.values)[::-1], expected, atol=1e-6)


@pytest.mark.parametrize("similarity", ["pearson", "adjusted-cosine"])
@given(matrix=matrices())
def test_ibcf(similarity, matrix):
    model = rankcf.IBCF.published(similarity=similarity, neighbors=50).fit(as_ratings(matrix))
    centred = matrix - np.nanmean(matrix, axis=int(similarity != "pearson"), keepdims=True)
    weights = np.array([measures.cosine(centred[:, 0], column) for column in centred.T])
    weights[0] = 0
    weights[(weights < 1e-7) | np.isnan(matrix[0])] = 0
    expected = (
        weights @ np.nan_to_num(matrix[0]) / weights.sum() if weights.any() else np.nanmin(matrix)
    )
    assert model.rank(pl.DataFrame({"user": [0], "item": [0]}))["score"][0] == pytest.approx(
        expected
    )


@given(matrix=matrices())
def test_ibcf_shrinks_toward_the_items_mean(matrix):
    model = rankcf.IBCF(overlap="none", prior=0.7, rescale=False).fit(as_ratings(matrix))
    centred, rated = matrix - np.nanmean(matrix, axis=0), ~np.isnan(matrix)
    weights = np.array([measures.cosine(centred[:, 0], column) for column in centred.T])
    weights[0] = 0
    weights[(weights < 1e-7) | ~rated[0]] = 0
    means = (np.nansum(matrix, axis=0) + 5 * np.nanmean(matrix)) / (rated.sum(axis=0) + 5)
    expected = means[0] + weights @ np.nan_to_num(matrix[0] - means) / (0.7 + weights.sum())
    ranked = model.rank(pl.DataFrame({"user": [0], "item": [0]}))
    assert ranked["score"][0] == pytest.approx(expected, abs=1e-7)


def test_lists_too_long_for_a_cubic_order_are_refused(small):
    with pytest.raises(rankcf.TooLargeError, match="at most 500 items"):
        rankcf.PointCF.published(aggregation="schulze").fit(small, lazy=True).recommend([1])


def test_asking_about_a_few_users_finds_only_their_neighbors(small, monkeypatch):
    model = rankcf.PointCF().fit(small, lazy=True)
    model.recommend([1, 2])
    assert model.neighbors_.n_rows == 2
    monkeypatch.setenv("RANKCF_MAX_MINUTES", "1e-6")
    with pytest.raises(rankcf.TooLargeError, match="would take about"):
        model.recommend()


@pytest.mark.parametrize("name", ["pointcf", "eigenrank", "vsrank", "listcf"])
@pytest.mark.parametrize("lazy", [False, True])
def test_nobody_is_their_own_neighbor_but_their_twin_is(tastes, name, lazy):
    twin = tastes.filter(user=5).with_columns(user=pl.lit(999, pl.Int64))
    model = rankcf.make_method(name).fit(Ratings.from_frame(pl.concat([tastes, twin])), lazy=lazy)
    neighbors = model.neighbors_of(5)["user"]
    assert 5 not in neighbors and neighbors[0] == 999


def test_no_item_is_its_own_neighbor(tastes):
    neighbors = rankcf.IBCF().fit(Ratings.from_frame(tastes)).neighbors_
    assert len(neighbors.columns) and (neighbors.columns != neighbors.row_of_entry()).all()


def test_the_shortlist_counts_the_sixty_closest_other_users(tastes):
    """Seen items are allowed here, so a user's own row would show in the evidence."""
    train = rankcf.Popularity().fit(Ratings.from_frame(tastes)).train_
    x = (train.matrix().toarray() > 0) * 1.0
    closeness = (x @ x.T) ** 2 / np.outer(x.sum(axis=1), x.sum(axis=1)) * (1 - np.eye(len(x)))
    after, sixtieth = np.sort(closeness)[:, -61:-59].T
    user = np.argmax(sixtieth - after)  # one whose sixtieth neighbour is not tied
    expected = np.where(closeness[user] >= sixtieth[user], closeness[user], 0) @ x
    found = shortlist(train, train.profiles(np.array([user])), 60, x[:1] >= 0)
    np.testing.assert_allclose(found.values, expected[found.columns])


def test_a_user_with_too_many_ratings_for_a_table_is_compared_by_lists(monkeypatch):
    monkeypatch.setattr("rankcf.methods.neighbors.similarity.measures.MAX_COUNT", 5 * 7)
    matrix = np.random.default_rng(0).integers(1, 6, (40, 9)) * 1.0
    matrix[np.arange(40) != 20, 7:] = nan
    model = rankcf.PointCF.published().fit(as_ratings(matrix))
    assert isinstance(model._search.measure, CountedMeasure)
    for user in (19, 20, 21):
        found = model.neighbors_of(user)
        expected = [measures.pearson(matrix[user], other) for other in matrix[found["user"]]]
        assert len(found) > 5
        np.testing.assert_allclose(found["weight"], expected)
