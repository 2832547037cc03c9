import numpy as np
import pytest

import rankcf
from rankcf import Protocol, Ratings
from rankcf.evaluation.protocols import Outcome


@pytest.fixture
def runs(monkeypatch):
    """The (train, test) of every trial."""
    seen, run = [], Protocol.run
    monkeypatch.setattr(Protocol, "run", lambda *args: seen.append(args[2:]) or run(*args))
    return seen


def test_a_resumed_search_equals_an_unbroken_one(tastes, tmp_path, runs):
    ratings, model = Ratings.from_frame(tastes), rankcf.PointCF()
    rankcf.tune(model, ratings, trials=3, journal=tmp_path / "log")
    resumed = rankcf.tune(model, ratings, trials=6, journal=tmp_path / "log")
    assert len(runs) == 6
    assert resumed == rankcf.tune(model, ratings, trials=6)
    assert resumed.trials[0]["settings"] == {}
    assert resumed.score == max(trial["score"] for trial in resumed.trials)
    rankcf.tune(model, Ratings.from_frame(tastes[1:]), trials=2, journal=tmp_path / "log")
    assert len(runs) == 14  # other data starts anew


def test_tuning_in_a_comparison_never_sees_the_test_ratings(tastes, runs):
    comparison = rankcf.compare(tastes, ["pointcf"], trials=2, settings={"neighbors": 7})
    held_out = rankcf.holdout(Ratings.from_frame(tastes))[1].to_frame()
    assert len(runs) == 5  # random has nothing to tune
    for part in (part for run in runs for part in run):
        assert part.to_frame().join(held_out, ["user", "item"]).is_empty()
    assert "neighbors" not in comparison.entry("pointcf")["tuned"][0]


def test_an_interrupted_trial_and_a_torn_line_change_nothing(tastes, tmp_path, monkeypatch):
    unbroken, journal, run = (
        rankcf.tune("pointcf", tastes, trials=8),
        tmp_path / "log",
        Protocol.run,
    )
    calls = iter(range(6, -1, -1))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Protocol, "run", lambda *args: 1 / next(calls) and run(*args))
        rankcf.tune("pointcf", tastes, trials=8, journal=journal)
    journal.write_bytes(journal.read_bytes()[:-9])
    assert rankcf.tune("pointcf", tastes, trials=8, journal=journal) == unbroken


def test_a_journal_that_cannot_be_written_only_warns(tastes, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(rankcf.DataWarning, match="cannot be resumed"):
        assert rankcf.tune("item-mean", tastes, trials=2, journal=tmp_path / "file/log").trials


def test_later_trials_gather_where_the_score_is_highest(tastes, monkeypatch):
    def run(protocol, model, train, test):
        return Outcome({protocol.headline: -abs(np.log(model.damping / 10))}, None)

    monkeypatch.setattr(Protocol, "run", run)
    late = rankcf.tune("item-mean", tastes, trials=30).trials[15:]
    assert 5 < np.median([trial["settings"]["damping"] for trial in late]) < 20


def test_a_methods_search_includes_that_of_the_method_that_it_extends():
    classes = [type(rankcf.make_method(name)) for name in rankcf.METHODS]
    pairs = [(one, base) for one in classes for base in one.__mro__[1:] if base in classes]
    assert (rankcf.DONMF, rankcf.NMF) in pairs
    for one, base in pairs:
        assert base.SEARCH.items() <= one.SEARCH.items(), (one.name, base.name)
