"""Where the files that ship with rankcf are, and which code this is."""

from functools import cache
from hashlib import sha256
from pathlib import Path


def project_root() -> Path:
    """The folder that holds `data/` and `book/`: inside a wheel, or else the checkout."""
    package = Path(__file__).parent
    in_wheel = package / "_bundled"
    return in_wheel if in_wheel.is_dir() else package.parents[1]


@cache
def code_fingerprint() -> str:
    """Changes whenever any code that can affect a result does."""
    package, digest = Path(__file__).parent, sha256()
    for part in ("data", "methods", "evaluation", "experiments"):
        for source in sorted((package / part).rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]
