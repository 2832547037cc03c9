"""The default's lists on logs whose right answers are plain."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rankcf
from rankcf import DataWarning, Protocol, RankCFError
from rankcf_book.examples import film

DAY = 86_400


def events(rows, *columns, **options):
    frame = pl.DataFrame(rows, ["user", "item", *columns], orient="row")
    return rankcf.read_ratings(frame, **options)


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


def test_the_default_adds_liking_to_the_blends_score(tastes):
    model = rankcf.GPRank().fit(rankcf.read_ratings(tastes))
    plain, liked = (model.rescored(liking=one).recommend([1], 60).sort("item") for one in (0, 2))
    blend = rankcf.Blend().fit(model.ratings_).recommend([1], 60).sort("item")
    np.testing.assert_allclose(plain["score"], blend["score"], atol=1e-6)
    expected = model.rank(plain.select("user", "item")).sort("item")["score"]
    assert np.corrcoef(liked["score"] - plain["score"], expected)[0, 1] > 0.9


@pytest.fixture(scope="module")
def year():
    """120 items rise and fade over a year, and each user keeps to one of four genres."""
    rng = np.random.default_rng(1)
    users, days = rng.integers(500, size=8000), rng.uniform(0, 365, 8000)
    items = 4 * np.clip(days / 12 + rng.normal(0, 2.5, 8000), 0, 36).astype(int) + users % 4
    times = (1_600_000_000 + days * DAY).astype(int)
    return pl.DataFrame({"user": users, "item": items, "timestamp": times}).sort("timestamp")


def recall(log, name):
    """Of the regulars, under `next`."""
    train, test = Protocol("next").split(rankcf.read_ratings(log, feedback="events"), 0)
    return Protocol("next").run(rankcf.make_method(name), train, test).metrics["recall@10"]


@pytest.mark.parametrize("name", ["gp-rank", "recent-popularity"])
def test_no_row_and_no_share_of_visitors_switches_the_times_off(year, name):
    clean, time, row = recall(year, name), pl.col("timestamp"), pl.int_range(pl.len())
    assert clean > 2 * recall(year, "popularity")
    for wrong in (4_070_908_800, 0, time * 1000, None):
        with pytest.warns(DataWarning, match=r"1 row.*row 5001"):
            dirty = year.with_columns(timestamp=pl.when(row == 5000).then(wrong).otherwise(time))
            assert recall(dirty, name) == pytest.approx(clean, abs=0.02)
    with pytest.warns(DataWarning, match="1,600 row.* in another unit"):
        mixed = year.with_columns(timestamp=pl.when(row < 1600).then(time * 1000).otherwise(time))
        assert recall(mixed, name) == pytest.approx(clean)
    visitors = year.sample(9800, with_replacement=True, seed=0).with_columns(user=1000 + row)
    assert recall(pl.concat([year, visitors]), name) > clean - 0.03


def test_one_late_time_that_no_reader_saw_leaves_the_fashion_alone(year):
    from dataclasses import replace

    clean = rankcf.read_ratings(year.with_columns(rating=pl.col("user") % 2 + 4))
    dirty = replace(clean, timestamps=np.where(np.arange(len(clean)), clean.timestamps, 4 * 10**9))
    tops = [rankcf.RecentPopularity().fit(one).recommend([3])["item"] for one in (clean, dirty)]
    assert len(set(tops[0]) & set(tops[1])) >= 9


def test_times_that_are_all_but_equal_act_as_none(tastes):
    log = tastes.select("user", "item")
    nearly = log.with_columns(timestamp=5 + (pl.int_range(pl.len()) == 0))
    plain, dated = (rankcf.Blend().fit(rankcf.read_ratings(one)) for one in (log, nearly))
    assert len(plain.recommend(n=5).join(dated.recommend(n=5), ["user", "item"])) > 0.85 * 600


def test_strangers_get_what_is_popular_now(fashions):
    for model in (rankcf.GPRank(), rankcf.RecentPopularity()):
        top = model.fit(fashions).recommend(["stranger"], 5, unknown="popular")
        assert set(top["item"]) == set(range(145, 150))


def test_sessions_that_never_return_still_teach_the_order(chains):
    sessions = chains.with_columns(timestamp=pl.int_range(pl.len()))
    model = rankcf.Blend().fit(rankcf.read_ratings(sessions))
    session = pl.DataFrame({"item": [50, 20], "timestamp": [len(chains), len(chains) + 1]})
    assert model.recommend_for(session, 1)["item"].item() == 21
    assert len(model.parts()) < 15  # so the weights were learnt, and idle parts dropped


@pytest.fixture(scope="module")
def chains():
    """Each user makes two runs of three items that follow each other, of 80 in a ring."""
    starts = np.random.default_rng(0).integers(80, size=(900, 2, 1))
    items = ((starts + np.arange(3)) % 80).ravel()
    return pl.DataFrame({"user": np.repeat(np.arange(900), 6), "item": items})


def test_ordered_rows_tell_what_comes_next(chains):
    found = rankcf.compare(rankcf.read_ratings(chains, ordered=True), "gp-rank", protocol="last")
    assert found.mean("gp-rank", "recall@1") > 0.9
    model = rankcf.GPRank().fit(rankcf.read_ratings(chains, ordered=True))
    assert [model.recommend_for(one, 1)["item"][0] for one in ([50, 20], [20, 50])] == [21, 51]
    assert model.explain({50: 1, 20: 1}, 21).row(0, named=True)["id"] == "20"


def test_without_that_option_the_order_of_rows_changes_nothing(chains):
    tied = chains.with_columns(timestamp=pl.int_range(pl.len()) // 3 % 4)
    lists, tests = [], []
    for log in (tied, tied.sample(fraction=1, shuffle=True, seed=0)):
        train, test = Protocol("last").split(rankcf.read_ratings(log), 0)
        lists.append(rankcf.GPRank().fit(train).recommend())
        tests.append(test.to_frame())
    assert_frame_equal(*lists, check_exact=True)
    assert_frame_equal(*tests)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("rated", [False, True])
def test_an_unchanged_history_gives_the_same_list_also_after_saving(year, ordered, rated, tmp_path):
    log = year[:3000].with_columns(pl.from_epoch("timestamp").dt.truncate("1mo"))
    log = log.with_columns(rating=pl.col("item") * pl.col("user") % 5 + 1) if rated else log
    model = rankcf.GPRank().fit(rankcf.read_ratings(log, ordered=ordered))
    model.save(tmp_path / "model")
    loaded = rankcf.load(tmp_path / "model")
    for user, repeats in ((3, False), (4, True)):
        expected, own = (
            model.recommend([user], repeats=repeats)[:, 1:],
            model.ratings_.to_log().filter(user=user),
        )
        own = own.with_columns(pl.col("timestamp").cast(pl.Datetime))
        in_seconds = own.drop("user").with_columns(pl.col("timestamp").dt.epoch("s"))
        assert_frame_equal(loaded.recommend([user], repeats=repeats)[:, 1:], expected)
        for history in (own, pd.DataFrame(own.to_dict(as_series=False)), in_seconds):
            assert_frame_equal(loaded.recommend_for(history, repeats=repeats)[:, 1:], expected)


def test_a_history_is_one_users_and_its_returns_do_not_count(fashions):
    model = rankcf.GPRank().fit(fashions)
    with pytest.raises(RankCFError, match="holds 150 users"):
        model.recommend_for(fashions.to_log())
    expected = model.recommend_for([100])
    with pytest.warns(DataWarning, match="2 of .* 0 or less"):
        assert_frame_equal(model.recommend_for({100: 1, 101: 0, 149: -1}), expected)
    with pytest.warns(DataWarning, match="1 row.* 0 or less"):
        frame = pl.DataFrame({"item": [100, 149], "quantity": [1, -1]})
        assert_frame_equal(model.recommend_for(frame), expected)


def test_labels_that_are_mostly_0_are_not_likes():
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(800), 40)
    items = np.concatenate([rng.choice(400, 40, replace=False) for _ in range(800)])
    labels = rng.random(len(users)) < np.where(users % 8 == items % 8, 0.7, 0.02)
    frame = pl.DataFrame({"user": users, "item": items, "label": labels.astype(int)})
    top = rankcf.GPRank().fit(rankcf.read_ratings(frame)).recommend()
    assert (top["user"] % 8 == top["item"] % 8).mean() > 0.88


def test_two_stars_do_not_bring_the_sequel_that_five_do(small):
    first, second, third = (film(small, f"Star Wars: Episode {n} ") for n in ("IV", "V", "VI"))
    model = rankcf.GPRank().fit(small, lazy=True)
    fan, critic = (model.recommend_for({first: n, second: n})["item"].to_list() for n in (5, 2))
    assert fan[0] == third and third not in critic[:3]


def test_a_file_of_only_fours_and_fives_holds_no_dislikes(tastes):
    good = tastes.filter(pl.col("rating") > 3)
    lists = [rankcf.Blend(dislike=one).fit(rankcf.read_ratings(good)).recommend() for one in (0, 1)]
    assert_frame_equal(*lists)


@pytest.mark.parametrize("as_counts", [False, True])
def test_without_times_repeats_still_put_the_staples_first(as_counts):
    rng = np.random.default_rng(0)
    own = np.array([rng.choice(200, 23, replace=False) for _ in range(300)])
    rows = [(u, i, 10 if n < 3 else 1) for u, items in enumerate(own) for n, i in enumerate(items)]
    rows = rows if as_counts else [(u, i, 1) for u, i, count in rows for _ in range(count)]
    top = rankcf.GPRank().fit(events(rows, "quantity")).recommend(n=3, repeats=True)
    assert (np.sort(top["item"].to_numpy().reshape(-1, 3)) == np.sort(own[:, :3])).mean() > 0.98


def described(items, words):
    return pl.DataFrame({"item": items, "text": [f"{word} n{at}" for at, word in enumerate(words)]})


def test_new_items_compete_in_lists_similar_and_explain(tmp_path):
    """Four items come out each month, one of each genre. Four more are about to."""
    rng = np.random.default_rng(0)
    users, months = rng.integers(500, size=5000), rng.uniform(0, 20, 5000)
    items = 4 * np.maximum(months - rng.geometric(0.4, 5000) + 1, 0).astype(int) + users % 4
    past = pl.DataFrame({"user": users, "item": items, "timestamp": (months * 1e6).astype(int)})
    genres = described(range(84), [f"genre{item % 4}" for item in range(84)])
    rankcf.GPRank().fit(rankcf.read_ratings(past, items=genres)).save(tmp_path / "model")
    model = rankcf.load(tmp_path / "model")
    listed = model.recommend().filter(pl.col("item") >= 80)
    assert len(listed) > 400 and (listed["item"] % 4 == listed["user"] % 4).mean() > 0.9
    assert model.recommend([5], 1, only=range(80, 84))["item"].item() == 81
    assert (model.similar(81, 5)["item"] % 4 == 1).all()
    assert [one for one in model.similar(1, 80)["item"] if one >= 80] == [81]
    why, score = model.explain(5, 81), model.rank(pl.DataFrame({"user": 5, "item": 81}))["score"]
    assert why["contribution"].sum() == pytest.approx(score.item(), abs=1e-4)
    assert "it is new" in why["title"] and "described" in why["reason"].drop_nulls()[0]
    assert (model.recommend_for([81], 3)["item"] % 4 == 1).all()


def test_new_items_are_ordered_by_text_where_none_was_ever_chosen(tastes):
    """One more user likes the red item and not the blue, and another the reverse."""
    frame = pl.DataFrame(
        {"user": [201, 201, 202, 202], "item": [101, 102] * 2, "rating": [5.0, 1, 1, 5]}
    )
    items = described([101, 102, 901, 902], ["red", "blue", "red", "blue"])
    model = rankcf.GPRank().fit(rankcf.read_ratings(pl.concat([tastes, frame]), items=items))
    assert model.recommend([201, 202], 1, only=[901, 902])["item"].to_list() == [901, 902]
    pairs = tastes.select("user", "item")[:50].vstack(
        pl.DataFrame({"user": 1, "item": 901}).cast(pl.Int64)
    )
    without = rankcf.GPRank().fit(rankcf.read_ratings(pl.concat([tastes, frame])))
    assert_frame_equal(model.rank(pairs), without.rank(pairs))


def test_text_that_says_nothing_is_dropped_and_never_built_again(chains, monkeypatch):
    from rankcf.methods.blend.tables import Tables

    builds, real = [], Tables._text
    monkeypatch.setattr(Tables, "_text", lambda self: builds.append(1) or real(self))
    noise = described(range(80), np.random.default_rng(0).integers(9, size=80).astype(str))
    log = pl.concat([chains.with_columns(pl.col("user") + 900 * copy) for copy in range(4)])
    model = rankcf.Blend().fit(rankcf.read_ratings(log, ordered=True, items=noise))
    assert not [name for name in model.parts() if "text" in name] and len(builds) == 1


def test_a_long_list_starts_with_the_short_one_and_reaches_every_item():
    model = rankcf.Blend().fit(ratings := rankcf.synthetic(300, 700, 6000))
    whole = model.recommend([1, 2], 1000, exclude={1: [5, 6]})
    assert (
        len(whole.unique(["user", "item"])) == 2 * ratings.n_items - ratings.by_user.starts[2] - 2
    )
    for n in (10, 150, 450):
        short = model.recommend([1, 2], n, exclude={1: [5, 6]})
        assert_frame_equal(short, whole.filter(pl.col("rank") <= n))


def test_a_blend_that_would_not_fit_in_memory_is_refused(fashions, monkeypatch):
    monkeypatch.setenv("RANKCF_MAX_GB", "0.0005")
    with pytest.raises(rankcf.TooLargeError, match="blend of 90 items would need"):
        rankcf.GPRank().fit(fashions)


@pytest.mark.parametrize("shares", [(0.999, 0.001, 0), (0.92, 0.06, 0.02)])
def test_the_usual_positive_rating_is_no_dislike(chains, shares):
    strengths = np.random.default_rng(0).choice([1, 2, 3], len(chains), p=shares)
    ratings = rankcf.read_ratings(chains.with_columns(rating=strengths), scale=(1, 3))
    as_events = rankcf.Blend().fit(rankcf.read_ratings(chains)).recommend()
    assert_frame_equal(rankcf.Blend().fit(ratings).recommend(), as_events)


def test_what_everyone_rejects_is_not_popular_and_who_likes_nothing_gets_what_is():
    rows = [(user, item, 1 * (item == user % 3)) for user in range(31) for item in (user % 3, 8, 9)]
    model = rankcf.Blend().fit(events([*rows, (40, 8, 0)], "label"))
    top = model.recommend([40, 41], 3, unknown="popular")["item"].to_list()
    assert top[0] == 0 and top[:3] == top[3:] == model.recommend_for({8: 0}, 3)["item"].to_list()


def test_a_bad_time_in_a_history_does_not_displace_the_last_event(chains):
    model = rankcf.Blend().fit(rankcf.read_ratings(chains.with_row_index("timestamp")))
    for wrong in (None, 10**7):
        history = pl.DataFrame({"item": [50, 20], "timestamp": [wrong, 6000]})
        with pytest.warns(DataWarning, match="1 of the new user's times"):
            assert model.recommend_for(history, 1)["item"].item() == 21


def test_similar_learns_how_much_text_says(chains):
    def score_of_the_new_item(words):
        ratings = rankcf.read_ratings(chains, items=described(range(81), words))
        return rankcf.Popularity().fit(ratings).similar(0, 80).filter(item=80)["score"].item()

    telling = score_of_the_new_item([f"w{item % 80 // 2}" for item in range(81)])
    assert telling > 5 * score_of_the_new_item([f"w{item % 40}" for item in range(81)])
