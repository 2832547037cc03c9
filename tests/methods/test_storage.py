import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rankcf
from rankcf import RankCFError
from rankcf.methods import storage

FIXTURES = Path(__file__).parents[1] / "fixtures" / "models-v1"
VERSION_2 = FIXTURES.with_name("models-v2")


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.npz")), ids=lambda path: path.stem)
def test_a_version_1_model_gives_the_lists_that_it_gave(path):
    """lists.csv holds what each model answered when it was saved: for GPRank, from `rank`."""
    model = rankcf.load(path)
    answers = pl.concat([model.recommend(["007"], 3), model.recommend_for({1: 5, 2: 1}, 3)])
    if path.stem == "gp-rank":
        pairs = pl.DataFrame({"user": "007", "item": [3, 4, 5]})
        answers = pl.concat([model.rank(pairs), model.rank_for({1: 5, 2: 1}, [3, 4, 5])])
    expected = pl.read_csv(FIXTURES / "lists.csv", schema_overrides={"user": pl.String})
    assert_frame_equal(answers, expected.filter(method=path.stem).drop("method"), abs_tol=1e-4)
    assert model.ratings_.title(1) == "Film 1"


BLENDS = [FIXTURES / "gp-rank.npz", *VERSION_2.glob("gp-rank*.npz"), VERSION_2 / "blend.npz"]


@pytest.mark.parametrize("path", sorted(BLENDS), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_an_older_default_learns_todays_blend_and_keeps_all_else(path, tmp_path):
    rankcf.load(path).save(tmp_path / "again.npz")
    before, model = np.load(path), rankcf.load(tmp_path / "again.npz")
    with before, np.load(tmp_path / "again.npz") as after:
        for name in set(before) - {storage.HEADER, "weights_", "vectors_", "item_model_"}:
            assert "finder_" in name or np.array_equal(before[name], after[name]), name
    fresh = model.with_settings().fit(model.ratings_)
    lists = [getattr(one, "finder", one).recommend(repeats=True) for one in (model, fresh)]
    assert_frame_equal(*lists)
    if path.parent == VERSION_2 and model.name == "gp-rank" and not model.ratings_.events:
        ranked = model.rank(pl.DataFrame({"user": "007", "item": [3, 4, 5]}))
        answers = pl.concat([ranked, model.rank_for({1: 5, 2: 1}, [3, 4, 5])])
        assert_frame_equal(answers, version_2_lists(path).tail(6), abs_tol=1e-4)


def test_an_outside_method_keeps_a_field_that_the_old_blend_also_had():
    learned = {"item_model_": [1.0], "weights_": [2.0]}
    storage._migrate(2, "mine", {}, learned)
    assert learned == {"item_model_": [1.0], "weights_": [2.0]}


def version_2_lists(path):
    expected = pl.read_csv(VERSION_2 / "lists.csv", schema_overrides={"user": pl.String})
    return expected.filter(method=path.stem).drop("method")


@pytest.mark.parametrize(
    "path", sorted({*VERSION_2.glob("*.npz")} - {*BLENDS}), ids=lambda path: path.stem
)
def test_a_version_2_model_gives_the_lists_that_it_gave(path, tmp_path):
    rankcf.load(path).save(tmp_path / "again.npz")
    with np.load(path) as before, np.load(tmp_path / "again.npz") as after:
        assert sorted(before) == sorted(after)
    model, new, items = rankcf.load(tmp_path / "again.npz"), {1: 5, 2: 1}, [3, 4, 5]
    answers = [
        model.recommend(["007"], 3),
        model.recommend(["007"], 3, repeats=True),
        model.recommend_for(new, 3),
        model.rank(pl.DataFrame({"user": "007", "item": items})),
        model.rank_for(new, items),
    ]
    assert_frame_equal(pl.concat(answers), version_2_lists(path), abs_tol=1e-4)


@pytest.mark.parametrize("name", ["ratings.csv", "new.PARQUET", "notes", "matrix.npz"])
def test_a_model_never_takes_the_place_of_other_data(tmp_path, name):
    for existing in ("ratings.csv", "notes"):
        (tmp_path / existing).write_text("kept")
    np.savez(tmp_path / "matrix.npz", data=[1])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(RankCFError, match="no name for a model, or holds other data"):
        rankcf.load(FIXTURES / "pointcf.npz").save(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_truncated_foreign_and_newer_files(tmp_path):
    whole = (FIXTURES / "pointcf.npz").read_bytes()
    (tmp_path / "truncated").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text").write_text("user,item,rating")
    np.savez(tmp_path / "foreign.npz", a=[1])
    np.savez(
        tmp_path / "newer.npz",
        **{storage.HEADER: np.frombuffer(json.dumps({"format_version": 99}).encode(), np.uint8)},
    )
    np.savez(tmp_path / "pickled.npz", **{storage.HEADER: np.array([{}])})
    messages = {
        "truncated": "truncated or damaged",
        "text": "not a rankcf model",
        "foreign.npz": "not a rankcf model",
        "newer.npz": "Upgrade rankcf",
        "pickled.npz": "damaged",
    }
    for name, message in messages.items():
        with pytest.raises(RankCFError, match=message):
            rankcf.load(tmp_path / name)


def test_an_interrupted_save_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    old = (FIXTURES / "svd.npz").read_bytes()
    (tmp_path / "model.npz").write_bytes(old)
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        rankcf.load(FIXTURES / "pointcf.npz").save(tmp_path / "model.npz")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("model.npz", old)]
