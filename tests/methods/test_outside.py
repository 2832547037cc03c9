"""A method from outside rankcf, wherever one of ours can go."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse

import rankcf
from rankcf import Entry, RankCFError
from rankcf.methods.settings import learned
from rankcf.testing import CHECKS


class Reversed(rankcf.ItemMean):
    def _score(self, users, candidates):
        return -super()._score(users, candidates)


@dataclass(kw_only=True, eq=False)
class Together(rankcf.Method):
    counts_: sparse.csc_array = learned()

    def _fit(self, train):
        self.counts_ = (train.matrix().T @ train.matrix()).tocsc()

    def _score(self, users, candidates):
        scores = (self.train_.matrix(users.ratings) @ self.counts_).toarray()
        return scores[candidates.row_of_entry(), candidates.columns]


@pytest.fixture(scope="module")
def split(tastes):
    return rankcf.holdout(tastes)


@pytest.fixture(autouse=True)
def own_registry():
    before = dict(rankcf.METHODS)
    yield
    rankcf.METHODS.clear()
    rankcf.METHODS.update(before)


def test_a_class_a_model_an_entry_and_a_path_give_the_same_row(tastes, split, approval):
    cls = type(rankcf.make_method(approval))
    methods = [approval, Entry(cls, label="class"), Entry(cls(), label="model"), cls(damping=2)]
    comparison = rankcf.compare(tastes, methods)
    by_hand = rankcf.evaluate(cls().fit(split[0]).rank(split[1]), split[1])["ndcg@10"]
    for label in ("approval", "class", "model"):
        assert comparison.mean(label) == pytest.approx(by_hand, abs=1e-6)
    assert comparison.entry("approval damping=2.0")["settings"]["damping"] == 2
    assert "damping" in rankcf.tune(cls(), split[0], trials=2).trials[1]["settings"]


def test_a_registered_class_is_known_by_name(tastes):
    with pytest.raises(RankCFError, match=r"Unknown method 'reversed'.*register"):
        rankcf.compare(tastes, "reversed")
    assert rankcf.register(Reversed) is Reversed
    assert rankcf.compare(tastes, "reversed").beats("random", "reversed")
    with pytest.raises(RankCFError, match="'ease' is taken"):
        rankcf.register(type("EASE", (Reversed,), {}))


def test_a_saved_subclass_never_loads_as_another_class(split, tmp_path):
    model, path = Reversed().fit(split[0]), tmp_path / "model"
    model.save(path)
    for wrong in (
        None,
        rankcf.ItemMean,
        Together,
        type("Other", (Reversed,), {"name": "reversed"}),
    ):
        with pytest.raises(RankCFError, match=r"rankcf\.register\(Reversed\)"):
            rankcf.load(path, wrong)
    assert_frame_equal(rankcf.load(path, Reversed).rank(split[1]), model.rank(split[1]))
    rankcf.register(Reversed)
    assert type(rankcf.load(path)) is Reversed


def test_loading_imports_nothing_that_the_file_names(split, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    for name in ("planted.py:Reversed", "planted:Reversed"):
        type("Reversed", (Reversed,), {"name": name})().fit(split[0]).save("model")
        with pytest.raises(RankCFError, match="whose code is not in the file"):
            rankcf.load("model")
    assert "planted" not in sys.modules
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("value", [object(), {1: 2}, np.array([{}]), [np.zeros(2)]])
def test_what_could_not_be_loaded_is_not_saved(split, tmp_path, value):
    model = Reversed().fit(split[0])
    model.extra_ = value
    with pytest.raises(RankCFError, match="Cannot save extra_"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_sound_classes_pass_the_shipped_contract(approval):
    assert rankcf.check_method(approval) == rankcf.check_method(Together) > 10


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"_score": lambda self, users, candidates: np.zeros(3)}, "shape"),
        ({"_score": lambda self, users, c: np.full(len(c.columns), np.nan)}, "finite"),
        ({"_score": lambda self, u, c: np.random.default_rng().random(len(c.columns))}, "threads"),
        ({"_fit": lambda self, train: train.by_user.values.fill(1) or Together._fit(self, train)},
         "training data"),
        ({"_explain": rankcf.Random._explain, "_draw": lambda *_: np.ones(1)}, "add up"),
        ({"SEARCH": {"depth": (1, 2)}}, "no setting depth"),
    ],
)  # fmt: skip
def test_the_shipped_contract_names_what_is_broken(body, message):
    with pytest.raises(RankCFError, match=message):
        rankcf.check_method(type("Broken", (Together,), body))


class ByPosition(Together):
    """Looks each user up by position, so a new user, at -1, is taken for the last one."""

    def _score(self, users, candidates):
        return super()._score(self.train_.profiles(users.users % self.train_.n_users), candidates)


class ListsByPosition(Together):
    def _score_catalogue(self, users, request):
        return (self.train_.matrix() @ self.counts_).toarray()[users.users]


@pytest.mark.parametrize("method", [ByPosition, ByPosition(shortlist=30), ListsByPosition])
def test_the_shipped_contract_catches_a_new_user_served_as_a_known_one(method):
    with pytest.raises(RankCFError, match=r"fails 1 of(?s:.*)position is -1"):
        rankcf.check_method(method)


def test_the_shipped_contract_lets_users_share_a_segment():
    class Segments(rankcf.ItemMean):
        def _score(self, users, candidates):
            is_busy = np.repeat(users.ratings.lengths > 15, candidates.lengths)
            return np.where(is_busy, 1, -1) * super()._score(users, candidates)

    (check,) = (one for one in CHECKS if one.__name__ == "tells_new_users_from_known_ones")
    assert check(Segments()) is None


def test_mistakes_in_a_path(tmp_path, approval):
    (tmp_path / "bad.py").write_text("x = 1\ny = z\n")
    for path, message in {
        f"{tmp_path}/bad.py:A": r"line 2 \(NameError",
        f"{tmp_path}/absent.py:A": "no file",
        approval[:-1]: "Did you mean 'Approval'",
        "json:JSONDecoder": "not a subclass",
    }.items():
        with pytest.raises(RankCFError, match=message):
            rankcf.make_method(path)


def test_a_default_counts_without_the_decorator_or_an_annotation():
    class Short(rankcf.ItemMean):
        shortlist = 7
        weight: float = 2.0

    assert Short(damping=1).settings == {"shortlist": 7, "rescale": True, "damping": 1, "weight": 2}
