"""The times of other libraries' calls, for `calls.py`."""

from functools import partial

import numpy as np
from harness import quickest
from peers import chosen_matrix, lenskit_biased_mf, triples
from scipy import sparse

import rankcf
from rankcf.experiments.entries import THESIS_METHODS


def beside(name, job):
    """Libraries that do this method's jobs, at its sizes: {library: {call: seconds}}."""
    starts, items, ratings = job.train.by_user
    matrix = sparse.csr_matrix((ratings.astype(np.float32), items, starts), copy=True)
    asked, model = job.train.users.find(job.users), rankcf.make_method(name)
    if name in THESIS_METHODS:
        return _user_cosines(matrix, asked)
    if name in ("als", "bpr"):
        return {
            "implicit": _implicit(model, chosen_matrix(job.train), asked, job.folder / "peer.npz")
        }
    if name in ("gp-rank", "blend"):  # no peer has these, so the usual choice stands in
        als = _implicit(rankcf.ALS(), chosen_matrix(job.train), asked, job.folder / "peer.npz")
        return {"implicit ALS": als}
    if name == "biased-mf":
        fit, score = lenskit_biased_mf(job.train, job.test, embedding_size=model.factors)
        return {"LensKit": {"fit": quickest(fit), "rank": quickest(score)}}
    if name == "ibcf":
        import similaripy

        fit = partial(similaripy.cosine, matrix.T.tocsr(), k=model.neighbors, verbose=False)
        return {"similaripy": {"fit": quickest(fit)}}
    if name in ("svd", "nmf"):
        from sklearn.decomposition import NMF, TruncatedSVD

        peer = TruncatedSVD(model.factors) if name == "svd" else NMF(model.factors, max_iter=50)
        return {"scikit-learn": {"fit": quickest(partial(peer.fit, abs(matrix)))}}
    if name == "ease" and job.train.n_items < 5000:
        import cornac

        data = cornac.data.Dataset.from_uir(triples(job.train).rows())
        return {"Cornac": {"fit": quickest(partial(cornac.models.EASE(verbose=False).fit, data))}}
    return {}


_cosine_seconds = {}


def _user_cosines(matrix, asked):
    """Each asked user's 200 nearest by plain cosine, a lighter job than any of our similarities."""
    import similaripy

    def blas():
        dense = matrix.toarray()
        dense /= np.linalg.norm(dense, axis=1, keepdims=True)
        cosines = (dense if len(asked) == len(dense) else dense[asked]) @ dense.T
        return np.argpartition(cosines, -200, axis=1)[:, -200:]

    if not _cosine_seconds:  # one process has one data set
        search = partial(similaripy.cosine, matrix, k=200, target_rows=asked, verbose=False)
        for library, work in (("similaripy", search), ("dense BLAS", blas)):
            _cosine_seconds[library] = {"fit": min(quickest(work), quickest(work))}
    return _cosine_seconds


def _implicit(ours, chosen, asked, file):
    from implicit.cpu import als, bpr
    from threadpoolctl import threadpool_limits

    kind = als.AlternatingLeastSquares if ours.name == "als" else bpr.BayesianPersonalizedRanking
    new = partial(kind, ours.factors, iterations=ours.passes, random_state=0)
    with threadpool_limits(1, "blas"):
        seconds = {"fit": quickest(lambda: new().fit(chosen, show_progress=False))}
        (model := new(iterations=1)).fit(chosen, show_progress=False)
        user, own = asked[0], chosen[asked[0]]
        calls = {
            "all lists": lambda: model.recommend(asked, chosen[asked]),
            "one list": lambda: model.recommend(user, own),
            "save": lambda: model.save(str(file)),
            "load": lambda: kind.load(str(file)),
        }
        if ours.name == "als":
            calls["new user"] = lambda: model.recommend(0, own, recalculate_user=True)
            calls["explain"] = lambda: model.explain(user, chosen, 0)
        return seconds | {call: quickest(work) for call, work in calls.items()}
