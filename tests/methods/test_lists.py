"""Making lists: filters, the shortlist, ties and lengths."""

import warnings

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import rankcf
from rankcf.compute.top_k import top_k
from rankcf.methods.factorization.donmf import held_out_precision
from rankcf.methods.lists import ranking


def test_a_method_that_scores_the_catalogue_gets_its_best_unseen_items(tastes):
    class LastItemFirst(rankcf.Method):
        def _score_catalogue(self, users, request):
            return np.tile(np.arange(61.0), (len(users.users), 1))

    top = LastItemFirst().fit(rankcf.read_ratings(tastes)).recommend([1], 3)
    unseen = set(range(101, 161)) - set(tastes.filter(user=1)["item"])
    assert top["item"].to_list() == sorted(unseen, reverse=True)[:3]


@given(st.lists(st.sampled_from([0, 1e-9, 0.5, 1, 1.01, 7e5]), max_size=30), st.integers(1, 9))
def test_top_k_is_a_sort_by_weight_and_then_rank(weights, k):
    members, ranks = np.arange(len(weights), dtype=np.int32), np.arange(30, dtype=np.int32)[::-1]
    kept = np.empty(k, np.int32)
    count = top_k(members, np.array(weights, float), ranks.copy(), kept, np.empty(k))
    best = sorted((-weight, member) for member, weight in enumerate(weights) if weight)[:k]
    assert set(kept[:count]) == {member for _, member in best}


def test_a_warning_about_data_is_a_warning_even_without_progress(tastes, monkeypatch):
    monkeypatch.setattr(rankcf.progress, "enabled", False)
    with pytest.warns(rankcf.DataWarning, match="1 repeated"):
        model = rankcf.ItemMean().fit(rankcf.read_ratings(pl.concat([tastes, tastes[:1]])))
    with pytest.warns(rankcf.DataWarning, match="1 of the 2 pairs") as caught:
        model.rank(pl.DataFrame({"user": 1, "item": [101, 9]}))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["gp-rank", "popularity", "pointcf", "eigenrank", "ease"])
def test_filters_act_before_the_cut(tastes, name):
    model = rankcf.make_method(name).fit(rankcf.read_ratings(tastes))
    seen = set(tastes.filter(user=1)["item"])
    worst = model.recommend([1], n=60)["item"][-4:].to_list()

    def listed(n=4, **filters):
        return set(model.recommend([1, 2], n, **filters).filter(user=1)["item"])

    assert listed(only=[*worst, *seen]) == listed(only={1: worst, 2: [101]}) == set(worst)
    best = listed()
    for exclude in (best, {1: best}, pl.DataFrame({"user": 1, "item": list(best)})):
        assert len(listed(exclude=exclude) - best - seen) == 4
    assert listed(exclude={2: best}) == best
    assert listed(only=worst, exclude=worst[:1]) == set(worst[1:])
    assert listed(60, repeats=True) == set(range(101, 161))
    assert set(model.recommend_for({worst[0]: 5}, only=worst)["item"]) == set(worst[1:])


def test_a_new_users_unknown_item_is_skipped_and_reported(tastes):
    model = rankcf.GPRank().fit(rankcf.read_ratings(tastes))
    with pytest.warns(rankcf.DataWarning, match="Skipped 1 .* 4242"):
        assert model.recommend_for({101: 5, 4242: 5}).equals(model.recommend_for({101: 5}))


def test_similar_items_are_those_with_the_highest_damped_cosine(tastes):
    x = np.zeros((120, 60))
    x[tastes["user"] - 1, tastes["item"] - 101] = 1
    cosines = x[:, 7] @ x / np.sqrt((x[:, 7].sum() + 10) * (x.sum(axis=0) + 10))
    found = rankcf.Popularity().fit(rankcf.read_ratings(tastes)).similar(108, 5)
    np.testing.assert_allclose(found["score"], np.sort(np.delete(cosines, 7))[:-6:-1])
    np.testing.assert_allclose(found["score"], cosines[found["item"] - 101])


@pytest.mark.parametrize("name", ["popularity", "pointcf"])
def test_each_users_filters_reach_them_in_every_block(tastes, name, monkeypatch):
    monkeypatch.setattr(ranking, "BLOCK_USERS", 32)
    model = rankcf.make_method(name).fit(rankcf.read_ratings(tastes))
    own = {user: [101 + user % 60, 101 + (7 * user + 1) % 60] for user in range(120, 0, -1)}
    listed = model.recommend(own, only=own, repeats=True)
    assert set(listed.select("user", "item").rows()) == {(u, i) for u in own for i in own[u]}
    rest = model.recommend(own, n=60, exclude=own, repeats=True)
    assert len(rest) + len(listed) == 120 * 60
    assert rest.join(listed, ["user", "item"]).is_empty()


@pytest.fixture(scope="module")
def catalogue():
    """More items than a shortlist holds, or the blend's candidates."""
    return rankcf.synthetic(150, 500, 6000)


@pytest.mark.parametrize("name", rankcf.METHODS)
def test_a_longer_list_starts_with_the_shorter_one(catalogue, name):
    model = rankcf.make_method(name)
    model = model.with_settings(**{"passes": 2} if "passes" in model.settings else {})
    longest = model.fit(catalogue).recommend(range(1, 40), n=290)
    assert len(longest.unique(["user", "item"])) == 39 * 290
    assert longest.select((pl.col("score").diff().over("user") <= 0).all()).item()
    for n in (10, 45, 230):
        assert_frame_equal(model.recommend(range(1, 40), n), longest.filter(pl.col("rank") <= n))


def test_a_list_goes_on_after_the_shortlist_in_order_of_evidence(tastes):
    few = tastes.filter(pl.col("user") <= 50)  # so that all are among the 60 closest users
    x = np.zeros((50, 60))
    x[few["user"] - 1, few["item"] - 101] = 1
    evidence = (x[1:] @ x[0]) ** 2 / x[1:].sum(axis=1) @ x[1:]
    model = rankcf.ItemMean(shortlist=4).fit(rankcf.read_ratings(few))
    found = evidence[model.recommend([1], n=12)["item"] - 101]
    expected = np.sort(evidence[x[0] == 0])[::-1][:12]
    np.testing.assert_allclose([*sorted(found[:4], reverse=True), *found[4:]], expected)
    assert model.stages(12).endswith(
        "shortlist of 4 by co-occurrence, and then 8 more in that order"
    )


class Indifferent(rankcf.Method):
    def _score(self, users, candidates):
        return np.zeros(len(candidates.columns))


@pytest.mark.parametrize("items", [range(101, 105), [101, 901, 902, 903]], ids=["known", "unrated"])
def test_ties_fall_by_a_draw_of_each_users_own(tastes, items):
    pairs = pl.DataFrame(
        [(u, i) for u in range(1, 121) for i in items], ["user", "item"], orient="row"
    )
    model = Indifferent().fit(rankcf.read_ratings(tastes))
    with warnings.catch_warnings(action="ignore", category=rankcf.DataWarning):
        ranked = model.rank(pairs)
        assert_frame_equal(model.rank(pairs.reverse()).sort("user", "rank"), ranked)
    # By chance each item is first for 30 of the 120 users, give or take 5.
    firsts = ranked.filter(rank=1)["item"].value_counts()["count"]
    assert len(firsts) == 4 and firsts.is_between(15, 45).all()


def test_a_new_users_ratings_count_as_a_known_users_in_any_order_and_scale(tastes):
    percent = tastes.with_columns(rating=25 * (pl.col("rating") - 1))
    model = rankcf.IBCF().fit(rankcf.read_ratings(percent))  # it knows a user only by their ratings
    own = dict(percent.filter(user=1).reverse().select("item", "rating").rows())
    unseen = sorted(set(range(101, 161)) - set(own))
    known = model.rank(pl.DataFrame({"user": 1, "item": unseen}))
    assert_frame_equal(model.rank_for(own, unseen).drop("user"), known.drop("user"))


def test_predicted_ratings_are_in_the_callers_units(tastes):
    percent = tastes.with_columns(rating=25 * (pl.col("rating") - 1))
    top = rankcf.ItemMean(damping=0, shortlist=0).fit(rankcf.read_ratings(percent)).recommend([1])
    means = dict(percent.group_by("item").agg(pl.col("rating").mean()).rows())
    np.testing.assert_allclose(top["score"], [means[item] for item in top["item"]])


def test_held_out_precision_is_the_share_of_the_best_unseen_that_were_set_aside(tastes):
    train = rankcf.Popularity().fit(rankcf.read_ratings(tastes)).train_
    rest, aside = train.validation_split(0.3, seed=0)
    scores, shares = np.random.default_rng(0).random((120, 61)), []
    for user in np.flatnonzero(aside.lengths):
        unseen = np.setdiff1d(range(60), rest.by_user.row(user)[0])
        best = unseen[np.argsort(-scores[user, unseen])[:10]]
        shares.append(np.isin(best, aside.row(user)[0]).mean())
    assert held_out_precision(scores, np.eye(61), rest, aside) == pytest.approx(np.mean(shares))
