"""Each protocol on data small enough to work out by hand."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest

import rankcf
from rankcf import Protocol, RankCFError

NAMES = ("holdout", "top-n", "next", "time", "given-n")


def pairs(ratings):
    return set(ratings.to_frame().select("user", "item").rows())


@pytest.fixture
def log():
    """The last four events are a new item, a repeat, and two by a newcomer."""
    past = [(user, item) for user in "abcd" for item in "wxyz" if (user, item) != ("a", "z")]
    rows = [*past, ("b", "w"), ("a", "z"), ("b", "x"), ("new", "w"), ("new", "x")]
    frame = pl.DataFrame(rows, ["user", "item"], orient="row")
    return rankcf.read_ratings(frame.with_columns(timestamp=pl.int_range(len(rows)) + 10**9))


@pytest.mark.parametrize(
    ("repeats", "tested"), [(False, {("a", "z")}), (True, {("a", "z"), ("b", "x")})]
)
def test_next_tests_only_users_with_a_past(log, repeats, tested):
    train, test = Protocol("next", test_share=0.2, repeats=repeats).split(log, 0)
    assert (len(train.to_log()), pairs(test)) == (16, tested)
    assert test.notes == ("1 user(s) with no event before the cut are left out.",)


def test_repeats_are_refused_on_dated_ratings_too(tastes):
    dated = tastes.with_columns(timestamp=pl.col("item") * 7 % 60 + 10**9)
    with pytest.raises(RankCFError, match="a repeat could never be a hit"):
        rankcf.compare(dated, "svd", protocol="next", repeats=True)


def test_repeats_are_found_in_a_test_file_that_has_some(log):
    test = pl.DataFrame({"user": ["a", "b"], "item": ["z", "w"]})
    train = log.select_events(log.events.times < 10**9 + 16)
    found = rankcf.compare(
        train, "buy-again", test=test, protocol="top-n", repeats=True, cutoffs=[1]
    )
    assert found.mean("buy-again", "recall@1") == pytest.approx(0.5)


def test_reach_recall_and_the_ideal_list_by_hand():
    train = pl.DataFrame({"user": [1, 2, 3, 4, 1, 2, 3, 4, 1], "item": list("aaabbccde")})
    test = pl.DataFrame({"user": [1, 1, 2, 4], "item": list("cdbe")})
    lists = pl.DataFrame({"user": [1, 1, 2, 2, 2], "item": list("dcedb"), "rank": [1, 2, 1, 2, 3]})
    found = rankcf.evaluate(lists, test, [2], protocol="top-n", train=train)
    # The first two of each list are d, c, e and d, which 1, 2, 1 and 1 of the four users have.
    assert found["popularity@2"] == pytest.approx((1 + 2 + 1 + 1) / 4 / 4)
    assert found["coverage@2"] == pytest.approx(3 / 5)
    assert (found["users"], found["users_without_list"]) == (3, 1)
    for name in ("precision@2", "recall@2", "ndcg@2", "ndcg_paper@2"):
        assert found[name] == pytest.approx(1 / 3)
    assert rankcf.evaluate(lists, test, [1], protocol="top-n")["recall@1"] == pytest.approx(0.5 / 3)


@pytest.mark.parametrize("name", ["holdout", "top-n", "given-n"])
def test_each_split_and_each_validation_split_is_another_draw(tastes, name):
    protocol, ratings = Protocol(name), rankcf.read_ratings(tastes)
    (train, first), (_, second) = (protocol.split(ratings, 0, number) for number in (0, 1))
    assert len(pairs(first) ^ pairs(second)) > len(first) / 2
    rest, validation = protocol.validation_split(train, 0)
    assert pairs(rest) | pairs(validation) <= pairs(train)
    assert not pairs(rest) & pairs(validation)
    assert pairs(protocol.validation_split(ratings, 0)[1]) != pairs(first)


def test_a_sample_of_users_is_tested_and_all_are_trained_on(tastes):
    train, test = Protocol(max_users=7).split(rankcf.read_ratings(tastes), 0)
    assert (train.n_users, test.n_users) == (120, 7)


@pytest.mark.parametrize(("name", "share"), [("next", 0.15), ("time", 0.2)])
def test_a_cut_in_time_holds_out_its_share(tastes, name, share):
    times = np.random.default_rng(0).permutation(len(tastes)) + 10**9
    train, _ = Protocol(name).split(rankcf.read_ratings(tastes.with_columns(timestamp=times)), 0)
    assert len(train) == pytest.approx((1 - share) * len(tastes), abs=1)


@pytest.mark.parametrize("name", NAMES)
def test_a_protocol_keeps_its_kind_when_changed_sent_or_subclassed(name):
    class Mine(Protocol):
        pass

    protocol = Protocol(name)
    assert pickle.loads(pickle.dumps(protocol)) == protocol
    for other in (Protocol.of(protocol, max_users=5), Protocol.of(Mine(name), max_users=5)):
        assert other.describe() == f"{protocol.describe()}; at most 5 users tested"
        assert (other.headline, other.yardsticks) == (protocol.headline, protocol.yardsticks)
    assert isinstance(other, Mine)


def test_a_protocol_never_runs_under_anothers_name():
    @dataclass(frozen=True)
    class Soon(Protocol):
        name: str = "next"

    assert Soon().describe() == Protocol("next").describe()
    for name, other in (("holdout", "top-n"), ("next", "time")):
        with pytest.raises(RankCFError, match="make a new Protocol"):
            replace(Protocol(name), name=other)


def test_given_n_is_tuned_on_a_fifth_of_the_given_ratings(small):
    protocol = Protocol("given-n", given=20)
    rest, validation = protocol.validation_split(protocol.split(small, 0)[0], 0)
    assert (set(rest.by_user.lengths), set(validation.by_user.lengths)) == ({16}, {4})
