"""Every method and call, on drawn numbers of users and items, cut into blocks of drawn sizes."""

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rankcf
from rankcf.methods.lists import ranking

QUICK = {"passes": 2, "rounds": 2, "iterations": 3, "factors": 4}
# Kernels take 32 users at a time, and blocks hold multiples of that: these are just off each.
AWKWARD = [size + off for size in (32, 64, 128) for off in (-1, 0, 1, 2, 3)]


def drawn_ratings(n_users, n_items, is_dated):
    """Every user and every item has a rating."""
    rng = np.random.default_rng([n_users, n_items])
    rated = rng.random((n_users, n_items)) < min(6 / n_items, 0.4)
    rated[np.arange(n_items) % n_users, np.arange(n_items)] = True
    rated[np.arange(n_users), np.arange(n_users) % n_items] = True
    users, items = np.nonzero(rated)
    columns = {"user": users, "item": items, "rating": rng.integers(1, 6, len(users))}
    if is_dated:
        columns["timestamp"] = 1_600_000_000 + rng.integers(10**7, size=len(users))
    return rankcf.read_ratings(pl.DataFrame(columns), scale=(1, 5))


def assert_same_scores(found, expected):
    """Rounding may swap two items that nearly tie, but cannot change the score at any place."""
    assert found.select("user", "rank").equals(expected.select("user", "rank"))
    np.testing.assert_allclose(found["score"], expected["score"], rtol=1e-3, atol=1e-3)


def check_every_call(name, ratings, n_asked, block):
    model = rankcf.make_method(name)
    model = model.with_settings(**{key: QUICK[key] for key in QUICK if key in model.settings})
    asked = list(range(ratings.n_users))[-n_asked:]
    pairs = pl.DataFrame({"user": np.repeat(asked, 2), "item": [0, 1] * len(asked)})
    usual = model.with_settings().fit(ratings)
    lists, ranked = usual.recommend(n=3), usual.rank(pairs)
    unseen = ratings.n_items - ratings.by_user.lengths
    assert len(lists) == np.minimum(unseen, 3).sum()
    assert not ratings.holds(lists["user"], lists["item"]).any()
    assert len(ranked) == len(pairs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "BLOCK_USERS", block)
        model.fit(ratings, lazy=True)
        assert_same_scores(model.recommend(asked, 3), lists.filter(pl.col("user").is_in(asked)))
        assert_same_scores(model.rank(pairs), ranked)
        mixed = model.recommend([*asked, -1], 1, unknown="popular", repeats=True)
    assert mixed["user"].to_list() == [*asked, -1]
    assert len(model.recommend_for({0: 5}, 3)) == min(ratings.n_items - 1, 3)
    assert set(model.rank_for({0: 5}, [0, 1])["item"]) == {0, 1}
    assert model.explain(asked[-1], 1)["contribution"].is_finite().all()
    assert 0 not in model.similar(0)["item"]


@pytest.mark.parametrize("name", rankcf.METHODS)
@settings(max_examples=8)
@given(
    n_users=st.integers(1, 200) | st.sampled_from(AWKWARD),
    n_items=st.integers(2, 70),
    n_asked=st.integers(1, 200) | st.sampled_from(AWKWARD),
    block=st.integers(1, 130),
    is_dated=st.booleans(),
)
@example(n_users=130, n_items=33, n_asked=34, block=128, is_dated=True)
def test_every_call_at_any_size(name, n_users, n_items, n_asked, block, is_dated):
    check_every_call(name, drawn_ratings(n_users, n_items, is_dated), n_asked, block)


@pytest.mark.parametrize("name", sorted(set(rankcf.METHODS) - {"ease"}))  # which is cubic in items
@settings(max_examples=1)
@given(n_users=st.sampled_from(AWKWARD), block=st.integers(1, 130))
@example(n_users=66, block=128)
def test_every_call_on_a_large_catalogue(name, n_users, block):
    """From about 8,000 items, the blend scores a lone user without padding."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(QUICK, "head", 50)
        check_every_call(name, drawn_ratings(n_users, 8200, False), 34, block)


def test_the_default_learns_from_a_last_block_of_two_users(small):
    first_users = small.select(small.by_user.row_of_entry() < 645)
    model = rankcf.GPRank(head=200).fit(first_users)
    for count in (1, 2, 34, 66, 130):
        assert len(model.recommend(range(1, count + 1))) == 10 * count
