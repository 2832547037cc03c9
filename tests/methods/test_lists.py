"""List-making, with a scorer that is no Method."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rankcf
from rankcf.compute.top_k import top_k
from rankcf.methods.lists import ranking, requests
from rankcf.methods.lists.filters import Filters
from rankcf.methods.training import Scale, Training


def test_any_scorer_gets_lists(tastes):
    ratings = rankcf.read_ratings(tastes)
    train = Training.of(ratings, Scale())
    last_item_first = SimpleNamespace(
        name="last", train=train, items=ratings.items, shortlist=0,
        score_catalogue=lambda users, wanted: np.tile(np.arange(61.0), (len(users.users), 1)),
    )  # fmt: skip
    last_item_first.ready_for = lambda users: last_item_first
    top = ranking.recommend(
        last_item_first, requests.find_users(ratings.users, train, [1]), 3, Filters()
    )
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
