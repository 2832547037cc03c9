import numpy as np
import pytest
from scipy import stats

import rankcf
from rankcf import Entry, Protocol, RankCFError, Ratings
from rankcf.evaluation.metrics import evaluate_users
from rankcf.experiments.entries import THESIS_METHODS


def test_a_comparison_is_the_steps_done_by_hand(tastes):
    comparison, ratings = (
        rankcf.compare(tastes, ["PointCF"], repeats=2, seed=3),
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
        tastes, ["pointcf", "ease"], protocol="top-n", repeats=1, settings={"pointcf.shortlist": 20}
    )
    assert comparison.labels == ["random", "popularity", "pointcf", "pointcf + shortlist", "ease"]
    train, test = rankcf.kfold(Ratings.from_frame(tastes))
    for label, shortlist in (("pointcf", 0), ("pointcf + shortlist", 20)):
        top = rankcf.PointCF(shortlist=shortlist).fit(train).recommend(n=20)
        expected = rankcf.evaluate(top, test, relevant=0)["precision@10"]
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


@pytest.mark.parametrize("name", sorted(set(rankcf.METHODS) - {"random", "popularity"}))
def test_every_personalised_method_recommends_better_than_popularity(dataset, name):
    train, test = rankcf.kfold(dataset("ml-100k"))
    ours, popular = (
        Protocol("top-n").run(rankcf.make_method(one), train, test) for one in (name, "popularity")
    )
    assert ours.metrics["precision@10"] > popular.metrics["precision@10"] + 0.03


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
    clicks = tastes.with_columns(rating=1)
    assert "top-n" in rankcf.compare(clicks, "random").result["notes"][-1]
    assert not rankcf.compare(tastes, "random", protocol=Protocol(per_user=2)).result["notes"]


def test_the_title_admits_tuning_of_published_settings(tastes):
    title = rankcf.compare(tastes, "item-mean", published=True, trials=1).title
    assert "published settings; tuned" in title
