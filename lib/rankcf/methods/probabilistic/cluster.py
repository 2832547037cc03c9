"""The cluster model, as described in Koskela (2017), section 2.3.2."""

import warnings
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from rankcf.compute.linalg import leading_directions
from rankcf.data.rows import Floats, Rows
from rankcf.methods.base import Method
from rankcf.methods.explanation import Parts
from rankcf.methods.settings import Count, CountOrZero, Positive, Seed, Span, learned
from rankcf.methods.training import Profiles, Training

DIRECTIONS = 8


class Cluster(Method):
    """score(u, i) = item mean + user bias + what u's cluster rates i beyond those two.

    Users are clustered by k-means on the direction of their residuals' leading components.

    Settings:
        clusters: how many groups of users.
        damping: imaginary members with no opinion, added for each cluster and item.
        seed: for k-means.
    """

    predicts_ratings = True
    needs_ratings = True
    SEARCH = {"clusters": Span(2, 40), "damping": Span(3, 100)}

    shortlist: CountOrZero = 30
    clusters: Count = 12
    damping: Positive = 20.0
    seed: Seed = 0

    item_means_: Floats = learned()
    directions_: Floats = learned()  # items by the leading components of the residuals
    centres_: Floats = learned()  # clusters by components
    cluster_of_user_: np.ndarray = learned()
    offsets_: Floats = learned()  # clusters by items

    def _residuals(self, rated: Rows) -> tuple[Floats, Any]:
        excess = rated.values - self.item_means_[rated.columns]
        biases = rated.sums(excess) / (rated.lengths + 5)
        return biases, self.train_.matrix(rated, excess - np.repeat(biases, rated.lengths))

    def _tastes(self, residuals: Any) -> Floats:
        tastes = np.c_[residuals @ self.directions_, np.zeros(residuals.shape[0])]
        return tastes / (np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-9)

    def _assign(self, residuals: Any) -> np.ndarray:
        closeness = self._tastes(residuals) @ self.centres_.T - (self.centres_**2).sum(axis=1) / 2
        return closeness.argmax(axis=1)

    def _fit(self, train: Training) -> None:
        self.item_means_ = train.item_means(5)
        residuals = self._residuals(train.by_user)[1]
        self.directions_ = leading_directions(residuals, DIRECTIONS)
        k_means = KMeans(min(self.clusters, train.n_users), n_init=3, random_state=self.seed)
        with warnings.catch_warnings(), threadpool_limits(1):  # threads would reorder sums
            warnings.simplefilter("ignore", ConvergenceWarning)  # too few users differ
            self.centres_ = k_means.fit(self._tastes(residuals)).cluster_centers_
        self.cluster_of_user_ = self._assign(residuals)
        rated, size = train.by_user, len(self.centres_) * train.n_items
        cell = self.cluster_of_user_[rated.row_of_entry()] * train.n_items + rated.columns
        totals, counts = np.bincount(cell, residuals.data, size), np.bincount(cell, None, size)
        self.offsets_ = (totals / (counts + self.damping)).reshape(-1, train.n_items)

    def _score(self, users: Profiles, candidates: Rows) -> Floats:
        (biases, residuals), rows = self._residuals(users.ratings), candidates.row_of_entry()
        offsets = self.offsets_[self._assign(residuals)[rows], candidates.columns]
        return self.item_means_[candidates.columns] + biases[rows] + offsets

    def _explain(self, user: Profiles, item: int) -> list[Parts]:
        bias, residuals = self._residuals(user.ratings)
        raters, ratings = self.train_.by_item.row(item)
        same = self.cluster_of_user_[raters] == self._assign(residuals)[0]
        members, ratings = raters[same], ratings[same]
        their_biases = self._residuals(self.train_.by_user.take(members))[0]
        excess = ratings - self.item_means_[item] - their_biases
        labels = ["the item's mean rating", "the user's bias"]
        return [
            Parts("baseline", labels, [self.item_means_[item], bias[0]]),
            Parts("neighbor", members, excess / (len(members) + self.damping), ratings),
        ]
