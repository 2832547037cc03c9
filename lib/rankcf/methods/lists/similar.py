"""Items that go with an item, by the damped cosine of who rated them."""

import numpy as np

from rankcf.data.rows import Rows
from rankcf.methods.co_occurrence import co_raters, new_tally
from rankcf.methods.lists import ordering
from rankcf.methods.training import Training

DAMPING = 10  # or an item with one rater would be closest to all that they rated


def similar_items(train: Training, item: int, n: int) -> Rows:
    others, shared = co_raters(train.by_item.row(item)[0], train.by_user, new_tally(train.n_items))
    counts = train.item_counts + DAMPING
    others, shared = others[others != item], shared[others != item]
    scores = shared / np.sqrt(counts[item] * counts[others])
    draws = ordering.tie_breakers(train.item_keys[[item]], train.item_keys[others])
    return ordering.first_n(Rows(np.array([0, len(others)]), others, draws), scores, n)
