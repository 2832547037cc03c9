import json
import os
import subprocess
import sys
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

import rankcf
from rankcf import RankCFError, Ratings, evaluate

RANX = """
import json, sys, ranx
qrels, run, names = json.load(sys.stdin)
scores = ranx.evaluate(ranx.Qrels(qrels), ranx.Run(run), names)
print(json.dumps({name: float(score) for name, score in scores.items()}))
"""


def one_user(ratings, scores, items=None):
    frame = pl.DataFrame(
        {"user": 1, "item": items or range(len(ratings)), "rating": ratings, "score": scores}
    )
    return evaluate(frame, Ratings.from_frame(frame))


def test_against_ranx():
    rng = np.random.default_rng(0)
    pairs = pl.DataFrame({"user": np.repeat(range(30), 25), "item": np.tile(range(25), 30)}).cast(
        pl.String
    )
    truth = pairs.with_columns(rating=rng.integers(1, 6, 750)).sample(fraction=0.5, seed=0)
    ranked = pairs.with_columns(score=rng.random(750)).sample(fraction=0.7, seed=1)
    test = Ratings.from_frame(truth)
    graded, found = (evaluate(ranked, test, protocol=one) for one in ("holdout", "top-n"))
    ours = {f"ndcg_burges@{k}": graded[f"ndcg@{k}"] for k in (1, 5, 10)}
    ours |= {f"ndcg@{k}": graded[f"ndcg_linear@{k}"] for k in (1, 5, 10)}
    ours |= {
        f"{name}@{k}-l4": graded[f"{name}@{k}"] for name in ("precision", "map") for k in (3, 10)
    }
    ours |= {name: found[name] for name in ("precision@10", "recall@10")}

    def nested(frame):
        return {
            user: dict(part.drop("user").iter_rows()) for (user,), part in frame.group_by("user")
        }

    # Uncompiled, ranx answers in seconds; compiling it takes minutes.
    theirs = subprocess.run(
        [sys.executable, "-c", RANX], input=json.dumps([nested(truth), nested(ranked), list(ours)]),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True, check=True,
    )  # fmt: skip
    assert ours == pytest.approx(json.loads(theirs.stdout))


@pytest.mark.parametrize("order", list(permutations([5, 3, 1])))
def test_ties_profit_from_no_order(order):
    assert one_user(order, [1.0] * 3)["ndcg_linear@10"] == pytest.approx(0.865, abs=5e-4)


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(0, 2)), min_size=1, max_size=4))
def test_a_tie_scores_the_mean_over_its_orders(rows):
    ratings, scores = map(np.array, zip(*[*rows, (5, 1)], strict=True))
    orders = permutations(range(len(ratings)))
    broken = pl.concat(
        pl.DataFrame(
            {
                "user": user,
                "item": range(len(order)),
                "rating": ratings,
                "score": scores + np.array(order) / 10,
            }
        )
        for user, order in enumerate(orders)
    )
    expected = evaluate(broken, Ratings.from_frame(broken))
    assert one_user(ratings, scores) == pytest.approx(expected | {"users": 1})


def test_a_user_with_no_list_scores_zero_and_is_counted():
    test = Ratings.from_frame(pl.DataFrame({"user": [1, 2], "item": 1, "rating": 5}))
    result = evaluate(pl.DataFrame({"user": ["1"], "item": ["1"], "score": [1]}), test)
    assert result["ndcg@10"] == pytest.approx(0.5)
    assert (result["users"], result["users_without_list"]) == (2, 1)


def test_large_and_negative_scales_keep_ndcg_meaningful():
    stars, scores = np.array([1.0, 5, 3, 2]), [4, 3, 2, 1]
    assert one_user(20 * stars, scores) == pytest.approx(
        one_user(stars, scores) | {"relevant_from": 76}
    )
    signed = 5 * stars - 15  # -10 to 10, whose grades are 0 to 5
    gains = 2 ** ((signed + 10) / 4) - 1
    assert one_user(signed, scores)["ndcg@10"] == pytest.approx(ndcg_score([gains], [scores]))
    assert one_user(signed, stars)["ndcg@10"] == pytest.approx(1)


def test_a_test_part_keeps_the_scale_that_it_was_split_from():
    frame = pl.DataFrame({"user": 1, "item": range(4), "rating": [3, 2, 1, 5], "score": 1.0})
    low_ones = Ratings.from_frame(frame).select(np.array([True, True, True, False]))
    assert evaluate(frame, low_ones)["precision@3"] == 0
    assert evaluate(frame, frame[:3], scale=(1, 5))["precision@3"] == 0


def test_the_papers_ideal_list_always_has_n_hits():
    test = Ratings.from_frame(pl.DataFrame({"user": [1], "item": [7], "rating": [1]}))
    lists = pl.DataFrame({"user": 1, "item": [8, 7], "score": [2, 1]})
    row = evaluate(lists, test, cutoffs=[2], protocol="top-n")
    second = 1 / np.log2(3)
    assert row["precision@2"] == pytest.approx(0.5)
    assert (row["ndcg_paper@2"], row["ndcg@2"]) == pytest.approx((second / (1 + second), second))


@pytest.mark.parametrize(
    ("ranked", "message"),
    [
        ({"user": [1, 1], "item": [1, 1], "score": [1, 2]}, "listed twice"),
        ({"user": [1], "item": [1], "score": [np.nan]}, "no score in row 1"),
        ({"user": [1, 1], "item": [1.0, np.nan], "score": [1, 2]}, "no item in row 2"),
        ({"user": [9], "item": [1], "score": [1]}, "No listed user"),
    ],
)
def test_bad_lists(ranked, message):
    with pytest.raises(RankCFError, match=message):
        evaluate(
            pl.DataFrame(ranked),
            Ratings.from_frame(pl.DataFrame({"user": [1], "item": [1], "rating": [5]})),
        )


def test_top_n_lists_are_not_taken_for_an_order_of_held_out_items(tastes):
    train, test = rankcf.kfold(tastes)
    lists = rankcf.SVD().fit(train).recommend(n=20)
    with pytest.raises(RankCFError, match="--protocol top-n"):
        evaluate(lists, test)
    figures, top = evaluate(lists, test, protocol="top-n"), lists.filter(pl.col("rank") <= 10)
    hits = top.join(test.to_frame(), ["user", "item"])
    assert figures["precision@10"] == pytest.approx(len(hits) / 10 / test.n_users)
    assert figures["coverage@10"] == pytest.approx(top["item"].n_unique() / train.n_items)
    compared = rankcf.compare(tastes, "svd", protocol="top-n", splits=1)
    assert figures == pytest.approx(
        {name: compared.mean("svd", name) for name in figures}, abs=1e-6
    )
    assert "coverage@10" not in evaluate(lists, test.to_frame(), protocol="top-n")


def test_pairs_that_were_trained_on_are_not_scored(tastes):
    test = rankcf.holdout(tastes)[1]
    with pytest.warns(rankcf.DataWarning, match="in the training data"):
        ranked = rankcf.PointCF().fit(Ratings.from_frame(tastes)).rank(test)
    with pytest.raises(RankCFError, match=f"fitted on {len(test):,} of these"):
        evaluate(ranked, test)


def test_ratings_that_the_lists_leave_out_are_counted(tastes):
    with pytest.warns(rankcf.DataWarning, match="7 of the"):
        assert evaluate(tastes[7:].with_columns(score=1), tastes)["ratings_not_listed"] == 7


@pytest.mark.parametrize("protocol", ["holdout", "top-n"])
def test_ids_that_gained_zeros_are_refused(tastes, protocol):
    test = tastes.with_columns(pl.col("item") - 50)
    padded = test.with_columns(pl.col("item").cast(pl.String).str.zfill(3), score=1)
    with pytest.raises(RankCFError, match=r"such as '0\d\d' for '\d\d'"):
        evaluate(padded, test, protocol=protocol)


def test_with_nothing_to_gain_any_list_is_perfect_but_no_list_is_not():
    test = pl.DataFrame({"user": [1, 2, 3], "item": 1, "rating": [0, 0, 5]})
    assert evaluate(test[:1].with_columns(score=1), test)["ndcg@1"] == pytest.approx(1 / 3)


def test_an_unknown_item_is_not_taken_for_another_users_held_out_one():
    test = pl.DataFrame({"user": [1, 1, 2], "item": [1, 2, 1]})
    lists = pl.DataFrame({"user": [1, 2], "item": [1, 99], "score": 1})
    assert evaluate(lists, test, [1], protocol="top-n")["precision@1"] == pytest.approx(0.5)


def test_scores_that_count_up_are_refused_and_scores_that_count_down_are_not(tastes):
    place = pl.int_range(pl.len()).over("user")
    best_first = tastes.sort("user", "rating", descending=True)
    with pytest.raises(RankCFError, match="count up in ones"):
        evaluate(best_first.with_columns(score=place + 1), tastes)
    falling = best_first.with_columns(score=pl.len().over("user") - place)
    assert evaluate(falling, tastes)["ndcg@10"] == pytest.approx(1)
