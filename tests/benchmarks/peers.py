"""Other libraries behind one interface: fit on Ratings, then score pairs.

Each function converts the data, which is not timed, and returns the two timed steps.
"""

import numpy as np
import polars as pl

from rankcf.compute.threads import thread_count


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
    from lenskit.data import ItemList, from_interactions_df

    frame = triples(train).rename({"user": "user_id", "item": "item_id"}).to_pandas()
    data = from_interactions_df(frame)
    lists = triples(test).group_by("user", maintain_order=True).agg("item").rows()

    def score():
        scores = np.concatenate(
            [model(user, ItemList(item_ids=items)).scores() for user, items in lists]
        )
        return np.nan_to_num(scores, nan=frame["rating"].mean())

    return lambda: model.train(data), score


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


def implicit_als(train, n, **settings):
    """Every training user's n best unseen items."""
    from implicit.als import AlternatingLeastSquares
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    starts, items, ratings = train.by_user
    matrix = sparse.csr_matrix((np.ones(len(ratings), np.float32), items, starts))
    users = np.arange(train.n_users)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(random_state=0, **settings)
        model.fit(matrix, show_progress=False)
        found, scores = model.recommend(users, matrix, N=n)
    columns = {
        "user": train.users.take(np.repeat(users, n)),
        "item": train.items.take(found.ravel()),
    }
    return pl.DataFrame(
        columns | {"score": scores.ravel(), "rank": np.tile(np.arange(n) + 1, len(users))}
    )
