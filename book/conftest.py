"""How nbval checks the pages: which data sets' pages run, and how closely figures must agree."""

import os
import re
import tempfile

import pytest
from nbval.plugin import IPyNbCell

from rankcf.data.datasets import find

QUICK = ("ml-100k", "movietweetings-100k")  # the template's own page covers ml-small
DECIMAL = re.compile(r"([-+]?\d+\.\d+)")


class Printed(str):
    """Output whose decimals may differ by one in their last digit, as rounding can make them."""

    def __ne__(self, other: object) -> bool:
        ours, theirs = DECIMAL.split(self), DECIMAL.split(str(other))
        return ours[::2] != theirs[::2] or any(
            abs(float(a) - float(b)) > 1.5 * 10 ** -max(len(a.partition(".")[2]), 2)
            for a, b in zip(ours[1::2], theirs[1::2], strict=True)
        )


def pytest_configure(config: pytest.Config) -> None:
    cache = (
        tempfile.TemporaryDirectory()
    )  # or a page would resume its tuning, not repeat it
    config.add_cleanup(cache.cleanup)
    os.environ["RANKCF_CACHE"] = cache.name
    IPyNbCell.sanitize = lambda cell, output: (
        Printed(output) if isinstance(output, str) else output
    )


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in (item for item in items if item.path.parent.name == "datasets"):
        name = item.path.stem
        if not find(name):
            item.add_marker(pytest.mark.skip(f"needs {name}: put it under RANKCF_DATA"))
        elif name not in QUICK and not os.environ.get("RANKCF_ALL_PAGES"):
            item.add_marker(
                pytest.mark.skip(f"{name} is slow: set RANKCF_ALL_PAGES=1 to check it")
            )
