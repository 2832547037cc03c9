"""Our own quicker forms of standard algorithms, held to SciPy's and scikit-learn's."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.tree import DecisionTreeRegressor

import rankcf
from rankcf.compute.linalg import leading_vectors, ridge_rows, sparse_product


@pytest.fixture(scope="module")
def ratings():
    return rankcf.synthetic(1500, 60, 24_000)


@pytest.mark.parametrize("width", [1, 5, 32, 33, 200])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_sparse_products(width, kind):
    matrix = sparse.random_array((40, 30), density=0.2, format="csr", dtype=kind, rng=0)
    dense = np.random.default_rng(0).random((30, width), kind)
    np.testing.assert_allclose(sparse_product(matrix, dense), matrix.toarray() @ dense, rtol=1e-5)


def test_ridge_rows():
    matrix = sparse.random_array((9, 30), density=0.1, format="csr", rng=0)
    factors = np.random.default_rng(0).normal(size=(30, 6))
    found = ridge_rows((matrix.indptr, matrix.indices, matrix.data), factors, np.full(9, 0.3))
    for row, solution in zip(matrix.toarray(), found, strict=True):
        design, y = factors[row > 0], row[row > 0]
        expected = np.linalg.solve(design.T @ design + 0.3 * np.eye(6), design.T @ y)
        np.testing.assert_allclose(solution, expected, atol=1e-9)


def test_leading_vectors(ratings):
    matrix = rankcf.Popularity().fit(ratings).train_.matrix()
    _, expected, directions = np.linalg.svd(matrix.toarray(), full_matrices=False)
    values, vectors = leading_vectors(matrix, 4, seed=0, rounds=6)
    np.testing.assert_allclose(values, expected[:4], rtol=1e-3)
    np.testing.assert_allclose(np.abs(directions[:4] @ vectors), np.eye(4), atol=0.02)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("solver", "ridge"), [("cd", 0), ("cd", 20), ("mu", 0), ("mu", 20)])
def test_nmf_takes_scikit_learns_steps(ratings, solver, ridge):
    model = rankcf.NMF(factors=4, solver=solver, ridge=ridge)
    start, end = (model.with_settings(iterations=n).fit(ratings) for n in (1, 9))
    matrix = start.train_.matrix()
    ridges = {"alpha_W": ridge / matrix.shape[1], "alpha_H": ridge / matrix.shape[0]}
    peer = decomposition.NMF(4, init="custom", solver=solver, max_iter=8, tol=0, **ridges)
    users = peer.fit_transform(matrix, W=start.user_factors_, H=start.item_factors_.T.copy())
    np.testing.assert_allclose(end.user_factors_, users, atol=1e-6)
    np.testing.assert_allclose(end.item_factors_, peer.components_.T, atol=1e-6)


def test_nmf_starts_as_scikit_learn_does(ratings):
    model = rankcf.NMF(factors=3, iterations=1).fit(ratings)
    peer = decomposition.NMF(3, init="nndsvd", max_iter=1, tol=0, random_state=0)
    expected = peer.fit_transform(model.train_.matrix()) @ peer.components_
    gaps = model.user_factors_ @ model.item_factors_.T - expected
    assert np.abs(gaps).mean() < 0.02 * expected.mean()  # both SVDs are randomised


def test_trees_split_as_scikit_learns_do(ratings):
    model = rankcf.BayesNet(damping=0, depth=3).fit(ratings)
    stars = model.train_.matrix().toarray()[:, :-1]
    centred = np.where(stars > 0, stars - model.train_.user_means[:, None], 0)
    opinions = np.where(centred >= -1e-9, 1, -1) * (stars > 0)
    for item in model.train_.by_popularity[:30:6]:
        rated = stars[:, item] > 0
        x, y = np.delete(opinions[rated], item, axis=1), centred[rated, item]
        peer = DecisionTreeRegressor(max_depth=3, min_samples_leaf=20).fit(x, y).tree_
        nodes = np.arange(model.roots_[item], model.roots_[item + 1])
        nodes = nodes[np.argsort(model.values_[nodes])]
        order = np.argsort(peer.value[:, 0, 0])
        np.testing.assert_array_equal(model.links_[nodes, 3], peer.n_node_samples[order])
        pulled = y.sum() / (len(y) + 5) - y.mean()  # our root is damped toward 0
        np.testing.assert_allclose(
            model.values_[nodes], peer.value[order, 0, 0] + pulled, atol=1e-9
        )
