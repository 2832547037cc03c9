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


def test_a_version_1_gp_rank_lists_as_the_next_release_did():
    """Version 1 held no blend, so one is learnt on loading. These are the lists of d511e3c."""
    model = rankcf.load(FIXTURES / "gp-rank.npz")
    answers = pl.concat([model.recommend(["007"], 3), model.recommend_for({1: 5, 2: 1}, 3)])
    assert answers["item"].to_list() == [28, 20, 9, 21, 3, 14]
    expected = [6.810507, 6.187836, 6.022589, 6.637651, 6.583894, 5.782032]
    np.testing.assert_allclose(answers["score"], expected, atol=2e-3)


@pytest.mark.parametrize("path", sorted(VERSION_2.glob("*.npz")), ids=lambda path: path.stem)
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
    expected = pl.read_csv(VERSION_2 / "lists.csv", schema_overrides={"user": pl.String})
    expected = expected.filter(method=path.stem).drop("method")
    assert_frame_equal(pl.concat(answers), expected, abs_tol=1e-4)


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
