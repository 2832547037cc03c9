"""Work that is cut into blocks, on enough users and items to fill several of each.

The shipped contract has 80 items, which most blocks of items hold whole.
"""

import sys

import numba
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rankcf
from rankcf.compute import linalg, threads
from rankcf.methods.neighbors.similarity.term_similarity import ANCHORS_AT_A_TIME, TermMeasure
from rankcf.report.chapters import chapter

QUICK = {"passes": 2, "rounds": 2, "factors": 4}


@pytest.fixture(scope="module")
def wide():
    return rankcf.synthetic(1100, 1200, 22_000, activity_spread=0.3)


@pytest.fixture
def jobs(monkeypatch):
    """The label and number of blocks of each job that cuts its data into blocks."""
    seen, real = [], threads.in_parallel

    def counted(work, blocks, label):
        if not isinstance(blocks, tuple):  # separate tasks are as few on any data
            seen.append((label, len(blocks)))
        return real(work, blocks, label)

    for name, module in list(sys.modules.items()):
        if name.startswith("rankcf.") and vars(module).get("in_parallel") is real:
            monkeypatch.setattr(module, "in_parallel", counted)
    return seen


@pytest.mark.parametrize("name", rankcf.METHODS)
def test_threads_change_nothing_when_every_job_has_several_blocks(wide, jobs, name, monkeypatch):
    monkeypatch.setattr(TermMeasure, "block_size", lambda *_: 300)  # else 2 up to 4,096 users
    monkeypatch.setattr(linalg, "BLOCK_PRODUCTS", 100_000)
    model, lists = rankcf.make_method(name), []
    model = model.with_settings(**{key: QUICK[key] for key in QUICK if key in model.settings})
    for count in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
        lists.append(pl.concat([model.fit(wide).rank(wide)[:, :4], model.recommend(n=3)]))
    assert_frame_equal(*lists, check_exact=True)
    # Two blocks add up the same in either order, so it takes three to show a race.
    assert jobs and [label for label, blocks in jobs if blocks < 3] == []


def test_ease_across_blocks_of_items(wide):
    x = np.zeros((wide.n_users, wide.n_items))
    x[wide.by_user.row_of_entry(), wide.by_user.columns] = 1
    inverse = np.linalg.inv(x.T @ x + 20 * np.eye(wide.n_items))
    expected = np.eye(wide.n_items) - inverse / inverse.diagonal()
    found = rankcf.EASE(penalty=20).fit(wide).weights_[:-1, :-1]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_term_cosine_across_spans_of_anchors():
    n_items = ANCHORS_AT_A_TIME + 30
    stars = np.random.default_rng(0).integers(1, 6, (3, n_items)) * 1.0
    users, items = np.indices(stars.shape).reshape(2, -1)
    frame = pl.DataFrame({"user": users, "item": items, "rating": stars.ravel()})
    model = rankcf.VSRank.published().fit(rankcf.Ratings.from_frame(frame), lazy=True)
    found = model.similarities(0).filter(user=1)["similarity"].item()
    assert found == pytest.approx(
        chapter("vsrank").term_cosine(stars[0], stars[1], stars), abs=1e-5
    )
