"""Other libraries behind one interface: fit on Ratings, then score pairs.

Each function converts the data, which is not timed, and returns the two timed steps.
"""

import os
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import numpy as np
import polars as pl
from scipy import sparse

from rankcf.compute.threads import thread_count
from rankcf.data.datasets import cache_folder
from rankcf.paths import project_root


def triples(ratings):
    return ratings.to_frame().select("user", "item", "rating")


def cornac_user_knn(train, test):
    import cornac

    data, pairs = cornac.data.Dataset.from_uir(triples(train).rows()), triples(test).rows()
    model = cornac.models.UserKNN(
        k=50, similarity="pearson", num_threads=thread_count(), verbose=False
    )

    def score():
        users, items = data.uid_map, data.iid_map
        return [
            float(np.ravel(model.score(users[u], items[i]))[0]) if i in items else data.global_mean
            for u, i, _ in pairs
        ]

    return lambda: model.fit(data), score


def _lenskit(model, train, test):
    from lenskit.batch import score as score_all
    from lenskit.data import ItemListCollection, from_interactions_df
    from lenskit.pipeline import topn_pipeline
    from lenskit.training import TrainingOptions

    frame, pairs = (
        triples(part).rename({"user": "user_id", "item": "item_id"}).to_pandas()
        for part in (train, test)
    )
    data, pipeline = from_interactions_df(frame), topn_pipeline(model)
    lists = ItemListCollection.from_df(pairs, "user_id")

    def score():
        found = score_all(pipeline, lists, n_jobs=1).to_df()  # its workers are slower on two cores
        scores = pairs.merge(found, "left", ["user_id", "item_id"])["score"]
        return scores.fillna(frame["rating"].mean()).to_numpy()

    return lambda: pipeline.train(data, TrainingOptions(rng=0)), score


def lenskit_user_knn(train, test):
    from lenskit.knn import UserKNNScorer

    return _lenskit(UserKNNScorer(max_nbrs=50), train, test)


def lenskit_biased_mf(train, test, **settings):
    from lenskit.als import BiasedMFScorer

    return _lenskit(BiasedMFScorer(**settings), train, test)


def _surprise(model, train, test):
    import surprise

    reader = surprise.Reader(rating_scale=train.scale)
    data = surprise.Dataset.load_from_df(triples(train).to_pandas(), reader).build_full_trainset()
    pairs = triples(test).rows()
    # Surprise's `test` is this same loop, but clips the estimates, which makes ties at the top.
    return lambda: model.fit(data), lambda: [
        model.predict(u, i, clip=False).est for u, i, _ in pairs
    ]


def surprise_knn_with_means(train, test):
    from surprise import KNNWithMeans

    return _surprise(
        KNNWithMeans(k=50, sim_options={"name": "pearson"}, verbose=False), train, test
    )


def surprise_knn_baseline(train, test, k=40, shrinkage=100):
    from surprise import KNNBaseline

    options = {"name": "pearson_baseline", "user_based": False, "shrinkage": shrinkage}
    return _surprise(KNNBaseline(k=k, sim_options=options, verbose=False), train, test)


def chosen_matrix(train):
    starts, items, ratings = train.by_user
    return sparse.csr_matrix((np.ones(len(ratings), np.float32), items, starts), copy=True)


def myfm(train, test, rank=8):
    """A Bayesian factorisation machine. Each user's and item's rated set are features too."""
    from myfm import MyFMRegressor, RelationBlock

    def described(chosen):
        """The last row, which is empty, is for ids that training lacks."""
        sets = sparse.diags(1 / np.sqrt(chosen.getnnz(axis=1))) @ chosen
        rows = sparse.hstack([sparse.identity(chosen.shape[0]), sets])
        return sparse.vstack([rows, sparse.csr_matrix((1, rows.shape[1]))]).tocsr()

    def blocks(ratings):
        pairs = ratings.to_frame()
        places = train.users.find(pairs["user"]), train.items.find(pairs["item"])
        return [RelationBlock(at % x.shape[0], x) for at, x in zip(places, sides, strict=True)]

    sides = described(chosen_matrix(train)), described(chosen_matrix(train).T.tocsr())
    model, groups = MyFMRegressor(rank, random_seed=0), [train.n_users, train.n_items]
    options = {"X_rel": blocks(train), "group_shapes": groups + groups[::-1], "n_iter": 150}
    fit = partial(model.fit, None, train.by_user.values, n_kept_samples=130, **options)
    return fit, partial(model.predict, None, blocks(test))


def _lists(train, users, items, scores):
    columns = {"user": train.users.take(users), "item": train.items.take(items), "score": scores}
    rank = pl.col("score").rank("ordinal", descending=True).over("user")
    return pl.DataFrame(columns).with_columns(rank=rank)


def implicit_als(train, n, **settings):
    """Every training user's n best unseen items."""
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    matrix, users = chosen_matrix(train), np.arange(train.n_users)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=0, **settings)
        model.fit(matrix, show_progress=False)
        found, scores = model.recommend(users, matrix, N=n)
    return _lists(train, np.repeat(users, n), found.ravel(), scores.ravel())


def sasrec(train, n):
    """The lists and the seconds that they took. They are kept in the cache, being slow to make."""
    script, python = (
        Path(__file__).with_name("sasrec.py"),
        project_root() / ".venv-sasrec/bin/python",
    )
    file = cache_folder() / f"sasrec-{train.fingerprint}-{n}-{crc32(script.read_bytes())}.csv"
    if not file.exists():
        cache_folder().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as folder:
            log = train.to_log().select("user", "item")
            log.write_csv(Path(folder, "train.csv"))
            # Keeping freed memory halves PyTorch's time.
            env = os.environ | {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "4000000000"}
            command = [python, script, "train.csv", file, str(n)]
            subprocess.run(command, check=True, cwd=folder, env=env)
    lists = pl.read_csv(file)
    return lists.drop("seconds"), lists["seconds"][0]


def tf_idf(train, users, items):
    """Each of these items for each user, scored by its title's cosines with the user's own."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer().fit_transform(map(train.title, [*train.items.values, *items]))
    profiles = chosen_matrix(train)[train.users.find(users)] @ words[: train.n_items]
    scores = (profiles @ words[train.n_items :].T).toarray().ravel()
    pairs = users.to_frame("user").join(
        items.to_frame("item"), how="cross", maintain_order="left_right"
    )
    return pairs.with_columns(score=scores)


def rp3beta(train, n, **settings):
    import similaripy

    matrix = chosen_matrix(train)
    links = similaripy.rp3beta(matrix.T, verbose=False, **settings)
    found = (
        similaripy.dot_product(matrix, links, k=n, filter_cols=matrix, verbose=False)
        .tocsr()
        .tocoo()
    )
    kept = found.data > 0
    return _lists(train, found.row[kept], found.col[kept], found.data[kept])
