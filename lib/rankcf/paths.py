"""Where the files that ship with rankcf are."""

from pathlib import Path

PACKAGE = Path(__file__).parent


def project_root() -> Path:
    """The folder that holds `data/` and `book/`: inside a wheel, or else the checkout."""
    in_wheel = PACKAGE / "_bundled"
    return in_wheel if in_wheel.is_dir() else PACKAGE.parents[1]
