import numpy as np
import pytest
from scipy import stats

from rankcf.evaluation.significance import contrast, holm


def test_a_contrast_is_scipys_paired_t_test():
    rng = np.random.default_rng(0)
    a = rng.random(40)
    b = a + rng.normal(0.02, 0.05, 40)
    expected = stats.ttest_rel(b, a)
    found = contrast([a.mean(), b.mean()], np.cov(a, b), 40, [-1, 1])
    assert found[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]).tolist() == pytest.approx([0.03, 0.06, 0.06, 0.02])
