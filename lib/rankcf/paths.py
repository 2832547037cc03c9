"""Where the files that ship with rankcf are."""

from pathlib import Path


def project_root() -> Path:
    """The folder that holds `data/` and `book/`: inside a wheel, or else the checkout."""
    package = Path(__file__).parent
    in_wheel = package / "_bundled"
    return in_wheel if in_wheel.is_dir() else package.parents[1]
