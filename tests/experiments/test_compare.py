import numpy as np
import polars as pl
import pytest
from scipy import stats

import rankcf
from rankcf import Entry, Protocol, RankCFError, Ratings
from rankcf.data.splits import densest_part
from rankcf.evaluation.metrics import evaluate_users
from rankcf.experiments.entries import THESIS_METHODS


def test_a_comparison_is_the_steps_done_by_hand(tastes):
    comparison, ratings = (
        rankcf.compare(tastes, ["PointCF"], splits=2, seed=3),
        Ratings.from_frame(tastes),
    )
    assert comparison.labels == ["random", "item-mean", "pointcf"]
    scores = []
    for model in (rankcf.PointCF(), rankcf.ItemMean()):
        splits = [rankcf.holdout(ratings, seed=seed) for seed in (3, 4)]
        scores.append(
            np.mean([evaluate_users(model.fit(a).rank(b), b)["ndcg@10"] for a, b in splits], axis=0)
        )
    lead, expected = comparison.difference("pointcf", "item-mean"), stats.ttest_rel(*scores)
    assert comparison.mean("pointcf") == pytest.approx(scores[0].mean(), abs=1e-6)
    assert (lead.low, lead.high) == pytest.approx(expected.confidence_interval(), abs=1e-5)


def test_top_n_shows_shortlisted_methods_both_ways(tastes):
    comparison = rankcf.compare(
        tastes, ["pointcf", "ease"], protocol="top-n", splits=1, settings={"pointcf.shortlist": 20}
    )
    assert comparison.labels == ["random", "popularity", "pointcf", "pointcf + shortlist", "ease"]
    train, test = rankcf.kfold(Ratings.from_frame(tastes))
    for label, shortlist in (("pointcf", 0), ("pointcf + shortlist", 20)):
        top = rankcf.PointCF(shortlist=shortlist).fit(train).recommend(n=20)
        expected = rankcf.evaluate(top, test, protocol="top-n")["precision@10"]
        assert comparison.mean(label) == pytest.approx(expected, abs=1e-6)


def test_thin_data_holds_out_fewer(tastes):
    thin = tastes.group_by("user", maintain_order=True).head(8)
    assert "4 random ratings" in rankcf.compare(thin, ["popularity"]).title


@pytest.mark.parametrize("protocol", ["time", Protocol("given-n", given=20)])
def test_other_protocols_say_who_was_left_out(small, protocol):
    assert "left out" in rankcf.compare(small, ["popularity"], protocol=protocol).result["notes"][0]


def test_a_refusal_is_noted_and_the_rest_goes_on(small, monkeypatch):
    monkeypatch.setenv("RANKCF_MAX_GB", "0.1")
    comparison = rankcf.compare(small, ["ease", "popularity"])
    assert comparison.labels == ["random", "item-mean", "popularity"]
    assert "ease was not run" in comparison.result["notes"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["listfc"]}, "Did you mean 'listcf'"),
        ({"settings": {"neighbours": 5}}, "Did you mean 'neighbors'"),
        ({"settings": {"overlap": "shrunk"}}, "Did you mean 'shrink'"),
        ({"protocol": "topn"}, "Did you mean 'top-n'"),
        ({"methods": [Entry("svd"), Entry("svd", {"factors": 2})]}, "give each a label"),
        ({"methods": [Entry("svd", {"factors": 2}), "svd"]}, "give each a label"),
        ({"methods": [Entry("svd", label="item-mean")]}, "give each a label"),
        ({"methods": [dict]}, "not a subclass"),
        ({"settings": {"neighbors": range(1, 500)}}, "1 to 100 rows"),
        ({"cutoffs": [0]}, "whole numbers"),
        ({"repeats": 1}, "Did you mean splits=1"),
        ({"splits": 0}, "takes 1 to 1000 split"),
        ({"protocol": "top-n", "splits": 6}, "takes 1 to 5 split"),
        ({"protocol": "top-n", "repeats": True}, "a repeat could never be a hit"),
        ({"repeats": True}, "belongs to protocol top-n or next"),
        ({"lists": {"als": "lists.csv"}}, "need the split"),
    ],
)
def test_mistakes(tastes, options, message):
    with pytest.raises(RankCFError, match=message):
        rankcf.compare(tastes, **options)


def test_the_defaults_beat_item_mean_on_ml_1m(dataset):
    comparison = rankcf.compare(dataset("ml-1m"))
    for method in THESIS_METHODS:
        assert comparison.difference(method, "item-mean").value >= 0.004
    assert comparison.difference("gp-rank", "item-mean").value >= 0.016


def listed_with_ratings(model, train, test, n):
    """Each user's n recommendations with their held-out ratings, or 0."""
    lists = model.fit(train).recommend(n=n)
    return lists.join(test.to_frame(), ["user", "item"], "left").fill_null(0)


def precision(lists, relevant=1):
    return (lists["rating"] >= relevant).mean()


def test_the_shortlist_in_random_order_finds_more_than_popularity(dataset):
    split = rankcf.kfold(dataset("ml-100k"))
    shortlist = listed_with_ratings(rankcf.Random(shortlist=30), *split, 30)
    popular = listed_with_ratings(rankcf.Popularity(), *split, 10)
    assert precision(shortlist) > precision(popular) + 0.02


YARDSTICKS = {"random", "popularity", "recent-popularity", "buy-again"}


@pytest.mark.parametrize("name", sorted(set(rankcf.METHODS) - YARDSTICKS))
def test_every_method_adds_something_of_its_own_to_recommendations(dataset, name):
    split, model = rankcf.kfold(dataset("ml-100k")), rankcf.make_method(name)
    lists = listed_with_ratings(model, *split, model.shortlist or 10)
    if model.shortlist:
        # Any order of the shortlist beats popularity. A random one scores the whole list's mean.
        top = lists.filter(pl.col("rank") <= 10)
        assert precision(top, relevant=4) > precision(lists, relevant=4) + 0.03
    else:
        popular = listed_with_ratings(rankcf.Popularity(), *split, 10)
        assert precision(lists) > precision(popular) + 0.1


def test_own_files_share_one_scale(tastes):
    doubled = tastes.with_columns(rating=2 * tastes["rating"])
    is_test = (doubled["rating"] >= 8) & (doubled["item"] % 3 == 0)
    train, test = doubled.filter(~is_test), doubled.filter(is_test)
    comparison = rankcf.compare(train, "item-mean", test=test, protocol=Protocol(max_users=50))
    assert comparison.record["relevant_from"] == pytest.approx(2 + 0.7 * 8)


def test_models_and_numpy_numbers_are_taken(tastes, tmp_path):
    comparison = rankcf.compare(tastes, [rankcf.ListCF(neighbors=5), "listcf"], seed=np.int64(5))
    assert comparison.entry("listcf neighbors=5")["settings"]["neighbors"] == 5
    comparison.save(tmp_path / "record.json")
    assert rankcf.Comparison.load(tmp_path / "record.json").result["seed"] == 5


def test_a_comparison_that_can_tell_nothing_says_so(tastes):
    alike = tastes.with_columns(rating=4)
    assert "as events" in rankcf.compare(alike, "random").result["notes"][-1]
    assert not rankcf.compare(tastes, "random", protocol=Protocol(per_user=2)).result["notes"]


def test_a_method_that_runs_out_of_memory_ends_only_its_own_row(tastes):
    class Greedy(rankcf.ItemMean):
        def _fit(self, train):
            np.empty(2**55, np.uint8)

    comparison = rankcf.compare(tastes, [Greedy, "svd"])
    assert comparison.labels[2:] == ["svd"]
    assert comparison.result["notes"] == ["greedy was not run: it ran out of memory."]


def test_an_interval_leaves_out_zero_just_when_the_corrected_p_is_small():
    comparison = rankcf.Comparison.recorded("ingredients", "ml-100k")
    pairs = [tuple(pair) for pair in comparison.corrected_p]
    for pair in pairs:
        lead = comparison.lead(*pair)
        assert (lead.low > 0 or lead.high < 0) == (comparison.corrected_p[frozenset(pair)] < 0.05)
    assert any(comparison.difference(*pair).p < 0.05 <= comparison.lead(*pair).p for pair in pairs)


def test_the_title_admits_tuning_of_published_settings(tastes):
    title = rankcf.compare(tastes, "item-mean", published=True, trials=1).title
    assert "published settings; tuned" in title


@pytest.mark.parametrize("order", [1, -1])
def test_a_given_setting_is_pinned_for_its_own_entry_only(tastes, order):
    entries = [Entry("pointcf", {"prior": 0.3}, label="pinned"), Entry("pointcf", label="free")]
    comparison = rankcf.compare(tastes, entries[::order], trials=6)
    pinned, free = (comparison.entry(label)["tuned"][0] for label in ("pinned", "free"))
    assert "prior" not in pinned
    assert "prior" in free


def test_published_reaches_models_and_entries_and_the_title_names_exceptions(tastes):
    methods = [rankcf.ItemMean(), Entry("listcf"), Entry("svd", published=False)]
    comparison = rankcf.compare(tastes, methods, published=True)
    assert comparison.entry("item-mean")["settings"]["rescale"] is False
    assert comparison.entry("listcf")["settings"]["overlap"] == "linear"
    assert "published settings except for svd" in comparison.title


def test_all_keeps_the_entries_beside_it(tastes):
    labels = rankcf.compare(tastes, ["all", Entry("svd", {"factors": 2}, label="two")]).labels
    assert sorted(labels) == sorted([*rankcf.METHODS, "two"])


def test_an_entrys_own_settings_win_so_that_its_label_is_true(tastes):
    methods = [rankcf.PointCF(neighbors=5), "listcf"]
    comparison = rankcf.compare(tastes, methods, settings={"neighbors": 9})
    labels = ("pointcf neighbors=5", "listcf")
    assert [comparison.entry(one)["settings"]["neighbors"] for one in labels] == [5, 9]


def test_a_sweep_has_a_row_for_each_value(tastes):
    comparison = rankcf.compare(tastes, "pointcf", settings={"neighbors": np.array([2, 30])})
    train, test = rankcf.holdout(tastes)
    for k in (2, 30):
        by_hand = rankcf.evaluate(rankcf.PointCF(neighbors=k).fit(train).rank(test), test)
        assert comparison.mean(f"pointcf neighbors={k}") == pytest.approx(
            by_hand["ndcg@10"], abs=1e-6
        )
    swept_baseline = rankcf.compare(tastes, "random", settings={"damping": [1, 50]})
    assert swept_baseline.labels[1:] == ["item-mean", "item-mean damping=1", "item-mean damping=50"]


def test_cutoffs_and_a_hit_threshold(tastes):
    comparison = rankcf.compare(tastes, "random", cutoffs=[4, 2], relevant=5)
    train, test = rankcf.holdout(tastes)
    top = rankcf.ItemMean().fit(train).rank(test).filter(pl.col("rank") <= 2)
    fives = top.join(test.to_frame(), ["user", "item"])["rating"] == 5
    assert comparison.headline == "ndcg@4"
    assert comparison.mean("item-mean", "precision@2") == pytest.approx(fives.mean(), abs=0.01)

    found = rankcf.compare(tastes, "svd", protocol="top-n", splits=1, cutoffs=[3], relevant=4)
    train, test = rankcf.kfold(tastes)
    liked = test.to_frame().filter(pl.col("rating") >= 4)
    hits = rankcf.SVD().fit(train).recommend(n=3).join(liked, ["user", "item"])
    assert found.mean("svd") == pytest.approx(len(hits) / 3 / liked["user"].n_unique(), abs=1e-6)


def test_outside_lists_get_the_row_that_the_same_method_would(small):
    train, test = rankcf.kfold(densest_part(small, 300, 500))
    lists = rankcf.SVD().fit(train).recommend(n=20)
    options = {"test": test, "protocol": "top-n"}
    comparison = rankcf.compare(train, "svd", lists={"theirs": lists.drop("score")}, **options)
    for metric in ("precision@10", "ndcg@20", "coverage@10"):
        assert comparison.mean("theirs", metric) == pytest.approx(comparison.mean("svd", metric))
    assert comparison.beats("theirs", "random")
    assert not comparison.beats("theirs", "svd")
    short = rankcf.compare(train, "random", lists={"x": lists.filter(rank=1)[1:]}, **options)
    assert "x: 1 test user(s) have no list" in " ".join(short.result["notes"])
    with pytest.raises(RankCFError, match=r"theirs: .*--protocol top-n"):
        rankcf.compare(train, "svd", test=test, lists={"theirs": lists})


def test_no_cutoff_moves_the_figures_at_another(small):
    """With a shortlist, with the blend's candidates, and with ties, which a list's end cuts."""
    part = densest_part(small, 120, 400)
    methods = ["pointcf", "blend", Entry("ubcf", published=True)]
    options = {"methods": methods, "protocol": "top-n", "splits": 1}
    together = rankcf.compare(part, cutoffs=[10, 40, 250], **options).table()
    for k in (10, 40):
        alone = rankcf.compare(part, cutoffs=[k], **options).table()
        names = [f"{name}@{k}" for name in ("precision", "ndcg", "recall")]
        names += ["coverage@10", "popularity@10"] * (k == 10)
        np.testing.assert_allclose(alone[names], together[names], atol=2e-6)


def test_a_sweeps_order_changes_none_of_its_rows(tastes):
    options = {"methods": "gp-rank", "protocol": "top-n", "splits": 1}
    up, down = (
        rankcf.compare(tastes, settings={"dislike": values}, **options)
        for values in ([0, 1], [1, 0])
    )
    for label in up.labels:
        assert up.mean(label, "ndcg@20") == pytest.approx(down.mean(label, "ndcg@20"), abs=1e-6)
