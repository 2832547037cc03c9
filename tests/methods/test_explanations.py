"""Each part of an explanation against its own formula.

That the parts add up proves nothing where the library finds one of them by subtraction.
"""

import numpy as np
import polars as pl
import pytest
from scipy.special import softmax

import rankcf
from rankcf import Ratings


@pytest.fixture(scope="module")
def ratings(tastes):
    """Ids that are also positions."""
    return Ratings.from_frame(tastes.with_columns(pl.col("user") - 1, pl.col("item") - 101))


@pytest.fixture(scope="module")
def stars(tastes):
    dense = np.full((120, 60), np.nan)
    dense[tastes["user"] - 1, tastes["item"] - 101] = tastes["rating"]
    return dense


def by_id(why, kind, column="contribution", size=60):
    rows, values = why.filter(kind=kind), np.zeros(size)
    values[rows["id"].cast(int)] = rows[column]
    return values


def titled(why, words):
    return why.filter(pl.col("title").str.contains(words))["contribution"].item()


def damped_means(stars, damping):
    counts = np.isfinite(stars).sum(axis=0)
    return (np.nansum(stars, axis=0) + damping * np.nanmean(stars)) / (counts + damping)


def test_item_mean_parts(ratings, stars):
    why, given = rankcf.ItemMean(damping=7).fit(ratings).explain(0, 40), stars[:, 40]
    count, mean = np.isfinite(given).sum(), np.nanmean(stars)
    assert titled(why, "mean of all") == pytest.approx(mean)
    assert titled(why, f"{count} ratings") == pytest.approx(np.nansum(given - mean) / (count + 7))


@pytest.mark.parametrize("name", ["nmf", "do-nmf", "cofirank", "listrank-mf"])
@pytest.mark.parametrize("n_rated", [2, 25], ids=["too few to span", "enough"])
def test_factor_parts_are_the_smallest_mix_and_what_lies_outside_it(ratings, name, n_rated):
    others = ratings.to_frame().filter(pl.col("user") > 0)
    own = pl.DataFrame({"user": 0, "item": range(n_rated), "rating": np.resize([5.0, 2], n_rated)})
    frame = pl.concat([own, others], how="vertical_relaxed")
    model = rankcf.make_method(name, factors=4).fit(Ratings.from_frame(frame))
    vector, rated, item = model.user_factors_[0], *np.split(model.item_factors_[:60], [n_rated])
    u, s, vt = np.linalg.svd(rated)
    rank = (s > 1e-3 * s[0]).sum()
    weights, outside = u[:, :rank] @ (vt[:rank] @ vector / s[:rank]), vt[rank:]
    why = model.explain(0, n_rated)
    np.testing.assert_allclose(by_id(why, "item", "weight", n_rated), weights, atol=1e-8)
    np.testing.assert_allclose(
        by_id(why, "item", size=n_rated), weights * (rated @ item[0]), atol=1e-8
    )
    assert titled(why, "no mix") == pytest.approx(outside @ vector @ (outside @ item[0]), abs=1e-8)


@pytest.mark.parametrize(("step", "steps"), [(0, 1), (0, 10), (2, 30), (2000, 3)])
def test_listcf_parts_are_each_voters_pushes(ratings, stars, step, steps):
    model = rankcf.ListCF(step=step, steps=steps, shortlist=8, neighbors=15).fit(ratings)
    items, neighbors = model.recommend([0], n=8)["item"].to_numpy(), model.neighbors_of(0)
    votes = np.vstack([stars[neighbors["user"]], damped_means(stars, 5)])[:, items]
    weights = np.append(neighbors["weight"], model.prior)[:, None]  # the crowd votes last
    speaks = np.isfinite(votes) & (np.isfinite(votes).sum(axis=1, keepdims=True) > 1)
    wanted = speaks * softmax(np.where(speaks, votes, -1e3), axis=1)
    phi, pushes, lifted = np.full(8, np.e**3), np.zeros(votes.shape), np.zeros(8)
    for _ in range(steps):
        down = weights * speaks / np.maximum(speaks @ phi, 1e-100)[:, None]
        push = (step or phi / down.sum(axis=0)) * (weights * wanted / phi - down)
        lift = np.maximum(np.e - phi - push.sum(axis=0), 0) if step else 0
        phi, pushes, lifted = phi + push.sum(axis=0) + lift, pushes + push, lifted + lift
        if np.linalg.norm(push.sum(axis=0) + lift) <= 1e-4:
            break
    assert lifted.any() == (step == 2000)  # so that the floor is tested too
    for place, item in enumerate(items):
        why, expected = model.explain(0, item), pushes[:, place] / phi.sum()
        found = by_id(why, "neighbor", size=120)[neighbors["user"]]
        np.testing.assert_allclose([*found, titled(why, "item's mean")], expected, atol=1e-9)
        assert titled(why, "even start") == pytest.approx((np.e**3 + lifted[place]) / phi.sum())


def test_bayes_net_parts_are_the_raters_who_answered_alike(ratings, stars):
    """The steps down a tree add up to its leaf whatever the nodes between them hold."""
    model = rankcf.BayesNet(depth=2, min_leaf=8, damping=10).fit(ratings)
    centred = stars - np.nanmean(stars, axis=1, keepdims=True)
    opinions = np.where(np.isnan(stars), 0, np.where(centred > -1e-9, 1, -1))
    alike = np.isfinite(stars[:, 0])
    user = int(np.flatnonzero(~alike)[0])
    value, node, expected = centred[alike, 0].sum() / (alike.sum() + 5), 0, []
    why = model.explain(user, 0)
    assert titled(why, "user's mean") == pytest.approx(np.nanmean(stars[user]))
    assert titled(why, "item's mean") == pytest.approx(value)
    while (asks := model.links_[node, 0]) >= 0:  # the first item's tree starts at node 0
        left = opinions[:, asks] <= model.thresholds_[node]
        before, alike = centred[alike, 0].mean(), alike & (left == left[user])
        expected.append((centred[alike, 0] - before).sum() / (alike.sum() + 10))
        node = model.links_[node, 1 if left[user] else 2]
    assert len(expected) == 2
    np.testing.assert_allclose(why.filter(kind="item")["contribution"].sort(), sorted(expected))
