"""Filters, the chosen metric, rolling cuts, each user's scores, and one table across data sets."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import rankcf
from rankcf import Protocol, RankCFError, read_ratings
from rankcf.report import tables


@pytest.fixture(scope="module")
def log(tastes):
    """Users 101 and up first come late."""
    times = np.random.default_rng(0).random(len(tastes))
    times = np.where(tastes["user"] > 100, 0.6 + 0.4 * times, times)
    return tastes.drop("rating").with_columns(timestamp=(times * 10**6).astype(int))


def test_liked_and_core_are_the_plain_filters_and_are_recorded(tastes):
    kept, before = tastes.filter(pl.col("rating") >= 4), 0
    while before != (before := len(kept)):
        kept = kept.filter(pl.len().over("user") >= 9, pl.len().over("item") >= 9)
    titled = tastes.with_columns(title=pl.format("Film {}", "item"))
    found = read_ratings(titled, liked=4, core=9, name="shop")
    assert len(kept) > 0 and sorted(found.to_log()[:, :2].rows()) == sorted(kept[:, :2].rows())
    assert found.feedback == "events" and len(found.catalogue) == found.n_items < 60
    comparison = rankcf.compare(found, "popularity", splits=1)
    assert comparison.title.startswith("shop, ratings of 4 or more; 9-core; top-n")
    assert comparison.record["data"]["filters"] == "ratings of 4 or more, 9-core"
    with pytest.raises(RankCFError, match="left with 900-core"):
        read_ratings(tastes, core=900)


def test_the_chosen_metric_is_what_is_tested_and_tuned(log):
    found = rankcf.compare(log, "svd", metric="Recall@7", splits=1)
    assert found.headline == "recall@7"
    assert found.per_user["svd"].mean() == pytest.approx(found.mean("svd", "recall@7"), abs=1e-6)
    plan, ratings = Protocol("top-n", metric="recall@7"), read_ratings(log)
    expected = plan.run(rankcf.SVD(), *plan.validation_split(ratings, 0)).metrics["recall@7"]
    assert rankcf.tune("svd", ratings, plan, trials=1).score == pytest.approx(expected)
    for wrong in ("map@5", "ndcg@ten", "ndcg@0"):
        with pytest.raises(RankCFError):
            Protocol("top-n", metric=wrong)


@pytest.mark.parametrize("kind", ["last", "next", "top-n"])
def test_a_test_file_is_tuned_for_on_a_split_of_its_own_kind(log, kind, monkeypatch):
    train, test = (one.to_log() for one in Protocol(kind).split(read_ratings(log), 0))
    run, used = Protocol.run, set()
    monkeypatch.setattr(Protocol, "run", lambda one, *rest: used.add(one.name) or run(one, *rest))
    found = rankcf.compare(train, "svd", test=test, trials=2)
    assert used == {kind} and f"by protocol {kind}" in found.title


def test_rolling_cuts_follow_one_another_and_count_new_users_apart(log):
    ratings, times = read_ratings(log), np.sort(log["timestamp"])
    found = rankcf.compare(ratings, "svd", protocol="next", splits=4)
    for cut in range(4):
        train, test = Protocol("next").split(ratings, 0, cut)
        start, end = (round(len(log) * (1 - 0.15 * n)) for n in (cut + 1, cut))
        assert abs(len(train) - start) <= 1
        assert (
            train.timestamps.max()
            < test.timestamps.min()
            <= test.timestamps.max()
            <= times[end - 1]
        )
    assert set(found.entry("popularity")["metrics"]["users_without_list"]) == {0}
    users = found.per_user
    paired = stats.ttest_rel(users["random"], users["svd"])
    lead = found.difference("random", "svd")
    assert found.mean("popularity") == pytest.approx(users["popularity"].mean(), abs=1e-6)
    assert lead.p == pytest.approx(paired.pvalue, rel=0.01)
    assert not users["item_popularity"].has_nulls()
    firsts = log.group_by("user").agg(pl.col("timestamp").min())["timestamp"]
    new = firsts.is_between(times[start], times[end - 1]).sum()
    assert f"3 period(s) earlier: {new} user(s) with no event" in " ".join(found.result["notes"])


def test_under_next_a_test_files_new_users_are_no_zeros(log):
    early, late = (
        log.filter(pl.col("timestamp") < 600_000),
        log.filter(pl.col("timestamp") >= 600_000),
    )
    with_new, without = (
        rankcf.compare(early, "popularity", protocol="next", test=one)
        for one in (late, late.filter(pl.col("user") <= 100))
    )
    assert with_new.mean("popularity") == pytest.approx(without.mean("popularity"))
    assert "20 test user(s) have no training events, and are left out." in with_new.result["notes"]


def test_each_users_scores_give_the_paired_test_and_stay_out_of_the_record(tastes, tmp_path):
    found = rankcf.compare(tastes, "pointcf")
    users, (train, test) = found.per_user, rankcf.holdout(read_ratings(tastes))
    expected = stats.ttest_rel(users["pointcf"], users["item-mean"]).pvalue
    assert found.difference("pointcf", "item-mean").p == pytest.approx(expected, rel=0.01)
    raters = train.to_frame().group_by("item").len()
    user = test.users.values[0]
    held_out = test.to_frame().filter(user=user).join(raters, "item")["len"].mean()
    traits = users.filter(user=str(user)).row(0)[1:3]
    assert traits == pytest.approx((len(train.to_frame().filter(user=user)), held_out))
    thirds = tables.by_thirds(found, "activity").filter(method="pointcf")
    quiet = users.filter(pl.col("activity") <= int(thirds.columns[1].split()[2]))
    assert thirds.width == 4 and float(thirds[0, 1]) == pytest.approx(
        quiet["pointcf"].mean(), abs=1e-4
    )
    found.save(tmp_path / "a.json")
    with pytest.raises(RankCFError, match="nothing about single users"):
        _ = rankcf.Comparison.load(tmp_path / "a.json").per_user


def test_users_outside_the_core_are_no_zeros(log):
    train, test = (one.to_log() for one in Protocol("last").split(read_ratings(log), 0))
    core = read_ratings(train, core=20)
    found = rankcf.compare(core, "popularity", test=test)
    assert len(found.per_user) == core.n_users < 120
