"""Time and memory on synthetic ratings, up to Netflix's size. Run with nothing else running.

Usage: scale.py [growth] [sparse] [netflix] [shop] [netflix-lists]
"""

import os
import pickle
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import peers
import polars as pl
from harness import clock, isolated, read_parts, write
from shop import shop_log

import rankcf
from rankcf.data.splits import sample_users
from rankcf.experiments.entries import THESIS_METHODS

MINUTES = "10"  # a method that expects to take longer refuses, and its estimate is recorded
NETFLIX = 480_189, 17_770, 100_480_507


def one_method(name, path):
    """Fit, and rank every user's held-out items."""
    train, test = pickle.loads(path.read_bytes())
    model, protocol = rankcf.make_method(name), rankcf.Protocol()
    row = {
        "name": name,
        "users": train.n_users,
        "ratings": len(train),
        "co_ratings": co_ratings(train),
    }

    def attempt():
        try:
            metrics = protocol.run(model, train, test).metrics
        except rankcf.TooLargeError as refusal:
            return {"refusal": str(refusal)}
        return {
            key: round(metrics[key], 4) for key in ("ndcg@10", "fit_seconds", "predict_seconds")
        }

    outcome, seconds = clock(attempt)
    return row | outcome | {"seconds": seconds}


def co_ratings(ratings):
    return int(np.square(np.bincount(ratings.by_user.columns)).sum())


def on_shape(names, folder, *shape, **options):
    path = folder / "split"
    path.write_bytes(pickle.dumps(rankcf.holdout(rankcf.synthetic(*shape, **options))))
    return [isolated(one_method, name, path) for name in names]


def growth(folder):
    """Multiples of ml-1m. As in MovieLens's own series, the catalogue grows more slowly."""
    return [
        row | {"times": times}
        for times in (1, 3, 10)
        for row in on_shape(
            THESIS_METHODS, folder, 6040 * times, round(3706 * times**0.5), 1_000_209 * times
        )
    ]


def sparse(folder):
    """20 ratings a user. The catalogue grows with the users, so the work should grow linearly."""
    return [
        row
        for users in (25_000, 100_000, 400_000)
        for row in on_shape(
            THESIS_METHODS, folder, users, users // 5, 20 * users, activity_spread=0
        )
    ]


def netflix_days(size):
    return np.random.default_rng(0).integers(10_900, 13_149, size, np.int32)  # 1999 to 2005


def write_netflix_files(folder):
    """In the Prize's own layout; all but 10 ratings each of 1,000 users, which go to test.csv."""
    ratings = rankcf.synthetic(*NETFLIX)
    test = sample_users(rankcf.holdout(sample_users(ratings, 1200))[1], 1000).to_frame()
    test.write_csv(folder / "test.csv")
    frame = ratings.to_frame().cast({"user": pl.Int32, "item": pl.Int32, "rating": pl.Int8})
    frame = frame.with_columns(date=pl.Series(netflix_days(len(frame))).cast(pl.Date))
    held_out = test.select(pl.col("user", "item").cast(pl.Int32))
    (folder / "netflix").mkdir()
    for part in range(4):
        films = frame.filter(pl.col("item") % 4 == part).join(held_out, ["user", "item"], "anti")
        with (folder / "netflix" / f"combined_data_{part + 1}.txt").open("wb") as file:
            for (film,), rows in films.group_by("item"):
                file.write(f"{film}:\n".encode())
                file.write(
                    rows.select("user", "rating", "date").write_csv(include_header=False).encode()
                )
    return {
        "gigabytes": round(sum(path.stat().st_size for path in folder.glob("netflix/*")) / 1e9, 2)
    }


def read_and_rank(folder):
    """One process reads the files and then ranks for 1,000 users with each of three methods."""
    train, read_seconds = clock(rankcf.read_ratings, folder / "netflix")
    test, methods = rankcf.read_ratings(folder / "test.csv"), []
    for name in ("pointcf", "eigenrank", "listcf"):
        metrics = rankcf.Protocol().run(model := rankcf.make_method(name), train, test).metrics
        timings = {
            key: round(metrics[key], 4) for key in ("ndcg@10", "fit_seconds", "predict_seconds")
        }
        methods.append({"name": name, **timings})
        del model
    return {
        "users": train.n_users,
        "ratings": len(train),
        "read_seconds": read_seconds,
        "methods": methods,
    }


def netflix(folder):
    return [isolated(write_netflix_files, folder) | isolated(read_and_rank, folder)]


def fit_and_list(ratings, most_users=None):
    """The default method's times, once its kernels are loaded."""
    rankcf.GPRank().fit(rankcf.read_ratings(shop_log(500, 400, 5000))).recommend()
    users = ratings.users.values[np.argsort(ratings.users.hashes)[:most_users]]
    model, fit_seconds = clock(lambda: rankcf.GPRank().fit(ratings).prepare(users[:1], lists=True))
    lists, list_seconds = clock(model.recommend, users if most_users else None)
    assert len(lists) == 10 * len(users)
    one_list = np.median([clock(model.recommend, [user])[1] for user in users[:101]])
    size = {"users": ratings.n_users, "items": ratings.n_items, "pairs": len(ratings)}
    seconds = {"fit_seconds": fit_seconds, "list_seconds": list_seconds, "one_list": one_list}
    return size | seconds | {"users_listed": len(users), "parts": list(model.parts())}


def netflix_default():
    ratings = rankcf.synthetic(*NETFLIX)
    dated = replace(ratings, timestamps=netflix_days(len(ratings)).astype(np.int64))
    return fit_and_list(dated, 50_000)


def on_log(shape, by_als):
    """`shape` is the made-up shop's, or a data set's name."""
    is_named = isinstance(shape, str)
    ratings = read_parts(shape)[0] if is_named else rankcf.read_ratings(shop_log(*shape))
    if by_als:
        return {"seconds": clock(peers.implicit_als, ratings, 10)[1]}
    return {"name": shape if is_named else "made-up shop"} | fit_and_list(ratings)


def shop(folder):
    """The default beside implicit's default ALS, each in a process of its own."""
    shapes = (20_000, 4000, 200_000), (200_000, 40_000, 2_000_000), "gowalla"
    return [isolated(on_log, one, False) | {"als": isolated(on_log, one, True)} for one in shapes]


PARTS = {"growth": growth, "sparse": sparse, "netflix": netflix, "shop": shop}
PARTS["netflix-lists"] = lambda folder: [isolated(netflix_default)]

if __name__ == "__main__":
    os.environ["RANKCF_MAX_MINUTES"] = MINUTES
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            rows = PARTS[part](Path(scratch))
        write("scale", part, {"name": "synthetic"}, {"max_minutes": float(MINUTES), "rows": rows})
