"""Items that go with an item, by the damped cosine of who rated them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rankcf import progress
from rankcf.data.ids import mix
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Floats, Rows
from rankcf.errors import RankCFError
from rankcf.methods.co_occurrence import co_raters, new_tally
from rankcf.methods.lists import ordering, requests
from rankcf.methods.lists.filters import Filters
from rankcf.methods.text import item_words
from rankcf.methods.training import Training

DAMPING = 10  # or an item with one rater would be closest to all that they rated


class SimilarItems:
    """Among the items of `Ratings.catalogue`. For a new one, its text stands in for raters."""

    def __init__(self, ratings: Ratings, train: Training) -> None:
        self.ratings, self.train, self.keys = ratings, train, mix(ratings.catalogue.hashes)

    def frame(self, asked: Any, n: int, only: Any, exclude: Any) -> pl.DataFrame:
        known = self.ratings.catalogue
        ids = known.values if asked is None else requests.as_asked(asked, known)
        filters = Filters.of(pl.Series([""]), known, only, exclude, False)
        if Rows in map(type, filters):
            raise RankCFError("Similar items are for no user, so a filter lists items, not pairs.")
        allowed = filters.allowed_items(self.train.by_user, len(known) + 1)[0, :-1]
        starts = requests.find_items(known, ids.to_list())
        lists = [self._list(item, n, allowed) for item in progress.track(starts, len(ids), "Items")]
        found = Rows.concatenate([self.train.by_user.span(0, 0), *lists])
        of, items = known.take(starts[found.row_of_entry()]), known.take(found.columns)
        columns = {"of": of, "item": items, "rank": found.places() + 1, "score": found.values}
        frame = pl.DataFrame(columns)
        is_one = isinstance(asked, str) or not isinstance(asked, Iterable | None)
        return frame.drop("of") if is_one else frame

    def _list(self, item: int, n: int, allowed: Any) -> Rows:
        n_rated = self.ratings.n_items
        scores = self._by_raters(item) if item < n_rated else np.zeros(len(self.keys))
        if len(self.keys) > n_rated:
            either_is_new = slice(n_rated if item < n_rated else 0, None)
            scores[either_is_new] = self._text_weight * self._by_text(item)[either_is_new]
        others = np.flatnonzero(scores * allowed).astype(np.int32)
        draws = ordering.tie_breakers(self.keys[[item]], self.keys[others])
        return ordering.first_n(Rows(np.array([0, len(others)]), others, draws), scores[others], n)

    def _by_raters(self, item: int) -> Floats:
        train, scores, tally = self.train, np.zeros(len(self.keys)), new_tally(len(self.keys))
        others, shared = co_raters(train.by_item.row(item)[0], train.by_user, tally)
        counts = train.item_counts + DAMPING
        scores[others] = shared * (others != item) / np.sqrt(counts[item] * counts[others])
        return scores

    def _by_text(self, item: int) -> Floats:
        cosines = (self._words @ self._words[[item]].toarray()[0])[:-1].astype(float)
        return cosines**2 * (np.arange(len(cosines)) != item)

    @cached_property
    def _words(self) -> Any:
        return item_words(self.ratings)

    @cached_property
    def _text_weight(self) -> float:
        """The least-squares slope of the raters' similarity on the text's, in a sample of items."""
        n_rated, sums = self.ratings.n_items, np.array([1e-9, 1e-6])
        for item in np.argsort(self.keys[:n_rated])[:100]:
            text = self._by_text(item)[:n_rated]
            sums += text @ self._by_raters(item)[:n_rated], text @ text
        return sums[0] / sums[1]
