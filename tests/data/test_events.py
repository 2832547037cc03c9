import numpy as np
import polars as pl
import pytest

import rankcf
from rankcf import RankCFError

LOG = [("a", 1, 2, 30), ("a", 1, 5, 10), ("a", 2, 1, 20), ("b", 1, -1, 5), ("b", 2, 3, 40)]


@pytest.fixture(scope="module")
def clicks(tastes):
    return rankcf.read_ratings(tastes.filter(pl.col("rating") >= 4).drop("rating"))


def test_each_pair_keeps_its_count_and_its_times(tmp_path):
    log = rankcf.read_ratings(pl.DataFrame(LOG, ["user", "item", "quantity", "time"], orient="row"))
    assert log.to_frame().rows() == [("a", 1, 1, 7, 30), ("a", 2, 1, 1, 20), ("b", 2, 1, 3, 40)]
    rankcf.Popularity().fit(log).save(tmp_path / "model")
    for copy in (log, rankcf.read_ratings(log.to_log()), rankcf.load(tmp_path / "model").ratings_):
        assert copy.to_log().rows() == [LOG[1], LOG[0], LOG[2], LOG[4]]
    assert log.select(np.array([False, True, True])).to_log().rows() == [LOG[2], LOG[4]]


def test_compare_finds_items_with_methods_that_can(clicks):
    comparison = rankcf.compare(clicks)
    assert comparison.headline == "precision@10"
    assert not [note for note in comparison.result["notes"] if "not run" in note]
    assert comparison.beats("gp-rank", "popularity")
    with pytest.raises(RankCFError, match="holds events"):
        rankcf.compare(clicks, protocol="holdout")


@pytest.mark.parametrize("name", sorted(set(rankcf.METHODS) - {"random"}))
def test_a_method_orders_events_or_says_that_it_cannot(clicks, name):
    model = rankcf.make_method(name)
    if model.needs_ratings:
        with pytest.raises(RankCFError, match="needs graded ratings"):
            model.fit(clicks)
        return
    assert model.fit(clicks).rank_for([101, 102], range(103, 130))["score"].n_unique() > 10


def test_a_folders_events_are_read_unless_it_has_ratings(tmp_path):
    (tmp_path / "items.csv").write_text("item,brand\n1,a\n2,b\n")
    (tmp_path / "events.csv").write_text("user,item\n1,1\n1,2\n2,1\n")
    assert len(rankcf.read_ratings(tmp_path)) == 3
    (tmp_path / "my_ratings.csv").write_text("user,item,rating\n1,1,5\n2,2,3\n")
    assert len(rankcf.read_ratings(tmp_path)) == 2
