import os
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

import rankcf
import rankcf.progress

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

read_once = cache(rankcf.read_ratings)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """No test reads or writes the user's cache, or depends on their choice to hide progress."""
    monkeypatch.delenv("RANKCF_PROGRESS", raising=False)
    monkeypatch.setattr(rankcf.progress, "enabled", True)
    monkeypatch.setenv("RANKCF_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def small():
    """The bundled ratings."""
    return read_once("ml-small")


@pytest.fixture(scope="session")
def dataset():
    """Reads a named data set from RANKCF_DATA, or skips the test."""

    def read(name):
        root = os.environ.get("RANKCF_DATA")
        if not root or not (Path(root) / name).is_dir():
            pytest.skip(f"needs {name}, which cannot be bundled: put it under RANKCF_DATA")
        return read_once(name)

    return read


@pytest.fixture(scope="session")
def tastes():
    """A frame of 120 users' ratings, 1 to 5, of 60 items, with two planted taste factors."""
    rng = np.random.default_rng(0)
    affinity = rng.normal(size=(120, 2)) @ rng.normal(size=(2, 60)) + rng.normal(0, 0.5, 60)
    stars = np.clip(np.round(3.2 + 0.8 * affinity + rng.normal(0, 0.4, affinity.shape)), 1, 5)
    users, items = np.nonzero(rng.random(stars.shape) < np.linspace(0.75, 0.2, 60))
    return pl.DataFrame({"user": users + 1, "item": items + 101, "rating": stars[users, items]})


@pytest.fixture(scope="session")
def approval(tmp_path_factory):
    """The import path of the manual's own method, in a file outside the checkout."""
    page = (Path(__file__).parents[1] / "book/manual/adding-a-method.md").read_text("utf-8")
    file = tmp_path_factory.mktemp("outside") / "approval.py"
    code = page.split("```python\n")[1].split("```")[0]
    file.write_text(f"from __future__ import annotations\n{code}", "utf-8")
    return f"{file}:Approval"
