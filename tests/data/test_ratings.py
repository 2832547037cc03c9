import copy
import pickle

import numpy as np
import pytest

import rankcf
from rankcf import RankCFError


def test_values_and_masks_must_fit_the_pairs(tastes):
    ratings = rankcf.read_ratings(tastes)
    n = len(ratings)
    for values in (np.ones(n - 1), np.ones(n + 1), np.ones((n, 1)), 3, np.full(n, np.nan)):
        with pytest.raises(RankCFError, match=r"pairs, but values|finite"):
            ratings.with_values(values)
    for mask in (np.ones(n - 1, bool), np.ones(n, int)):
        with pytest.raises(RankCFError, match="one truth value"):
            ratings.select(mask)


def test_no_array_of_any_ratings_can_be_written_to(small):
    own = np.ones(len(small))
    copies = (pickle.loads(pickle.dumps(small)), copy.deepcopy(small), small.with_values(own))
    for ratings in (small, *rankcf.holdout(small), *copies):
        for array in (*ratings.by_user, ratings.timestamps):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 10**9
    own[0] = 2  # the caller's array stays theirs
    assert copies[2].by_user.values[0] == 1
