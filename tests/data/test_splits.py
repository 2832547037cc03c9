import numpy as np
import polars as pl
import pytest

import rankcf
from rankcf import RankCFError, Ratings
from rankcf.data.splits import own_split


def triples(ratings):
    return set(ratings.to_frame().select("user", "item", "rating").iter_rows())


def test_holdout_takes_n_of_each_user_who_can_spare_them(tastes):
    ratings = Ratings.from_frame(tastes)
    train, test = rankcf.holdout(ratings, per_user=14)
    eligible = (tastes["user"].value_counts()["count"] >= 28).sum()
    assert test.by_user.lengths.tolist() == [14] * eligible
    assert test.notes[0].startswith(f"{120 - eligible} user(s)")
    assert triples(train) | triples(test) == triples(ratings)
    assert len(train) + len(test) == len(ratings)
    assert triples(rankcf.holdout(ratings, 14, seed=1)[1]) != triples(test)
    with pytest.raises(RankCFError, match="needs users with 200"):
        rankcf.holdout(ratings, 100)


def test_folds_partition_the_ratings(small):
    tests = [rankcf.kfold(small, 5, fold)[1] for fold in range(5)]
    assert sorted(map(len, tests)) == [20_000] + [20_001] * 4
    assert set().union(*map(triples, tests)) == triples(small)


def test_given_n(small):
    train, test = rankcf.given_n(small, 50)
    assert set(train.by_user.lengths) == {50}
    assert test.by_user.lengths.min() == 10
    assert test.notes[0].startswith(f"{(small.by_user.lengths < 60).sum()} user(s)")


def test_split_by_time_never_trains_on_the_future(small, tastes):
    train, test = rankcf.split_by_time(small)
    assert train.timestamps.max() < test.timestamps.min()
    assert test.notes[0].startswith(f"{671 - train.n_users} user(s)")
    for frame in (tastes, tastes.with_columns(timestamp=0)):
        with pytest.raises(RankCFError, match="Cannot split by time"):
            rankcf.split_by_time(Ratings.from_frame(frame))


def test_a_pair_that_recurs_stays_in_the_past_and_is_not_tested():
    train = Ratings.from_frame(pl.DataFrame({"user": [1, 1], "item": [1, 2], "rating": 3}))
    test = Ratings.from_frame(pl.DataFrame({"user": ["1", "x"], "item": [2, 2], "rating": 4}))
    train, test = own_split(train, test)
    assert (triples(train), triples(test)) == ({(1, 1, 3), (1, 2, 3)}, {("x", 2, 4)})
    assert [note[:11] for note in test.notes] == ["1 test pair", "1 test user"]


def test_a_test_file_copied_from_the_data_is_not_trained_on(tastes):
    train, test = rankcf.holdout(tastes)
    assert triples(own_split(Ratings.from_frame(tastes), test)[0]) == triples(train)


def test_synthetic_ratings_are_seeded_labelled_and_long_tailed():
    ratings = rankcf.synthetic(1000, 500, 40_000)
    assert (len(ratings), ratings.n_users, ratings.scale) == (40_000, 1000, (1, 5))
    assert ratings.name.startswith("synthetic")
    assert (
        ratings.fingerprint
        == Ratings.from_frame(rankcf.synthetic(1000, 500, 40_000).to_frame()).fingerprint
    )
    assert ratings.fingerprint != rankcf.synthetic(1000, 500, 40_000, seed=1).fingerprint
    assert np.sort(np.bincount(ratings.by_user.columns))[-100:].sum() > 20_000
    assert rankcf.compare(ratings, ["biased-mf"]).beats("biased-mf", "item-mean")  # planted tastes


def test_holdout_never_tests_the_spared_pairs(small):
    spared = rankcf.holdout(small, seed=3)[1]
    train, test = rankcf.holdout(small, seed=3, spared=spared)
    assert not spared.holds(*test.to_frame().select("user", "item")).any()
    assert (len(test), len(train)) == (len(spared), len(small) - len(spared))
