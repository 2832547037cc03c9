"""A real Dask scheduler with two worker processes on loopback."""

import os

import psutil
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import rankcf
from rankcf import progress
from rankcf.compute.cluster import local_cluster
from rankcf_book.checks import differences


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster) as client:
        yield client


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = [c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert set(listening) == {"127.0.0.1"}


@pytest.mark.parametrize("name", ["listcf", "vsrank"])
def test_neighbor_search_equals_the_local_one(client, small, name):
    spread, local = (
        rankcf.make_method(name).fit(small, client=client.scheduler.address),
        rankcf.make_method(name).fit(small),
    )
    assert_frame_equal(spread.recommend(), local.recommend(), check_exact=True)


@pytest.fixture(scope="module")
def crowd():
    return rankcf.synthetic(600, 90, 9000)


@pytest.mark.parametrize("name", rankcf.METHODS)
def test_lists_equal_the_local_ones(client, crowd, name):
    train, test = rankcf.holdout(crowd, per_user=3)
    model = rankcf.make_method(name).fit(train, lazy=True)
    asked = {"users": [*range(1, 601), "stranger"], "unknown": "popular", "exclude": {400: [1, 2]}}
    spread = model.rank(test, client=client), model.recommend(**asked, client=client)
    assert_frame_equal(spread[0], model.rank(test), check_exact=True)
    assert_frame_equal(spread[1], model.recommend(**asked), check_exact=True)


def test_a_large_model_is_sent_once_and_outside_the_graph(client, monkeypatch, recwarn):
    model, sent, scatter = (
        rankcf.EASE().fit(rankcf.synthetic(600, 2500, 30_000)),
        [],
        client.scatter,
    )
    monkeypatch.setattr(
        client, "scatter", lambda one, **how: sent.append(one) or scatter(one, **how)
    )
    assert_frame_equal(model.recommend(client=client), model.recommend(), check_exact=True)
    assert [len(one.packed) > 10e6 for one in sent] == [True]
    assert not [one for one in recwarn if "large graph" in str(one.message)]


@pytest.mark.parametrize("victims", [1, 2])
def test_lists_equal_the_local_ones_though_workers_die(client, crowd, tmp_path, victims):
    class Doomed(rankcf.ListCF):
        def _prepare(self, job, users, client=None):
            if os.getpid() in doomed and users.users[0] > 0:
                (tmp_path / str(os.getpid())).touch()
                psutil.Process().kill()
            super()._prepare(job, users, client)

    client.wait_for_workers(2)
    doomed = list(client.run(os.getpid).values())[:victims]
    model = Doomed().fit(crowd, lazy=True)
    assert_frame_equal(model.recommend(client=client), model.recommend(), check_exact=True)
    assert len(list(tmp_path.iterdir())) == victims
    client.wait_for_workers(2)


def test_runs_equal_the_local_ones_though_a_worker_dies(client, tastes, monkeypatch):
    options = {"methods": ["pointcf", "eigenrank", "gp-rank", "nmf"], "splits": 6}
    local = rankcf.compare(tastes, **options)
    alive = list(client.run(os.getpid).values())
    victim = psutil.Process(alive[0])

    def kill_mid_run(message):
        if message.startswith("[3/"):
            victim.kill()

    monkeypatch.setattr(progress, "log", kill_mid_run)
    spread = rankcf.compare(tastes, client=client, **options)
    assert victim.pid not in client.run(os.getpid).values()
    assert differences(local.result, spread.result, tolerance=0) == []


def test_classes_from_a_file_and_a_notebook_run_on_workers(client, tastes, approval):
    def _score(self, users, candidates):
        return -self.scores_[candidates.columns]

    in_a_cell = type("FromCell", (rankcf.ItemMean,), {"_score": _score, "__module__": "__main__"})
    options = {"methods": [approval, in_a_cell], "splits": 3, "trials": 2}
    local, spread = (rankcf.compare(tastes, client=one, **options) for one in (None, client))
    assert local.labels[2:] == ["approval", "from-cell"]
    assert differences(local.result, spread.result, tolerance=0) == []
