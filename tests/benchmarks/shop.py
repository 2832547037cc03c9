"""A made-up shop's log, with long tails and departments."""

import numpy as np
import polars as pl

DEPARTMENT = 200  # items
YEAR = 365 * 86_400


def shop_log(n_users, n_items, n_events, seed=0):
    """Each user has two departments, and one event in five falls anywhere in the shop.

    Users' activity is log-normal. Departments, and the items within one, follow Zipf's law.
    """
    rng, n_departments = np.random.default_rng(seed), n_items // DEPARTMENT

    def zipf(n, size, power):
        chances = np.arange(1, n + 1) ** -power
        return rng.choice(n, size, p=chances / chances.sum())

    activity = rng.lognormal(0, 1, n_users)
    more = rng.choice(n_users, n_events - n_users, p=activity / activity.sum())
    users = np.append(np.arange(n_users), more)
    own = zipf(n_departments, (n_users, 2), 0.6)[users, rng.integers(2, size=n_events)]
    departments = np.where(rng.random(n_events) < 0.2, zipf(n_departments, n_events, 0.6), own)
    items = DEPARTMENT * departments + zipf(DEPARTMENT, n_events, 0.9)
    times = 1_700_000_000 + rng.integers(YEAR, size=n_events)
    return pl.DataFrame({"user": users, "item": items, "timestamp": times})
