"""Data sets by name: where they are, on what terms, and how to fetch them."""

import os
import tomllib
from pathlib import Path
from typing import NamedTuple

from rankcf import progress
from rankcf.data.readers.locate import enclosing_archive
from rankcf.errors import RankCFError, unknown_name
from rankcf.paths import project_root

MOVIELENS_URL = "https://files.grouplens.org/datasets/movielens/"


class Dataset(NamedTuple):
    about: str
    terms: str
    md5: str | None = None  # of NAME.zip, for the sets that can be downloaded


_TABLES = tomllib.loads((project_root() / "data" / "datasets.toml").read_text("utf-8"))
KNOWN = {name: Dataset(**table) for name, table in _TABLES.items()}


def cache_folder() -> Path:
    """`RANKCF_CACHE`, or the user's cache."""
    import pooch

    return Path(os.environ.get("RANKCF_CACHE") or pooch.os_cache("rankcf")).expanduser()


def find(name: str) -> Path | None:
    """The folder or archive of this name under `RANKCF_DATA` or in the cache."""
    if name == "ml-small":
        return project_root() / "data" / "ml-small"
    own = os.environ.get("RANKCF_DATA")
    names = [name, f"{name}.zip", *(["ml-10M100K"] if name == "ml-10m" else [])]
    folders = [Path(own).expanduser(), cache_folder()] if own else [cache_folder()]
    places = (folder / n for folder in folders for n in names)
    return next(filter(os.path.exists, places), None)  # Path.exists raises if home is closed


def resolve(source: str | os.PathLike[str], download: bool = False) -> tuple[Path, str]:
    """The path and the name of a file, a folder, a named data set or "NAME/FILE" within one."""
    path = Path(source).expanduser()
    if path.exists() or enclosing_archive(path):
        return path, path.absolute().name
    folder = find(str(path.parent)) if str(path.parent) in KNOWN else None
    if folder and (folder / path.name).exists():
        return folder / path.name, path.as_posix()
    if path.name != str(source) or not str(source).strip():
        raise RankCFError(f"There is no file or folder {str(source)!r}.")
    name = path.name.lower() if path.name.lower() in KNOWN else path.name
    if found := find(name):
        return found, name
    if name not in KNOWN:
        if path.suffix:
            raise RankCFError(f"There is no file {name!r} in {Path.cwd()}.")
        raise unknown_name("file or data set", name, KNOWN)
    if download:
        return fetch(name), name
    how = f"Run `rankcf datasets --download {name}`, or put" if KNOWN[name].md5 else "Put"
    raise RankCFError(f"{name} is not at hand. {how} {_where_to_put(name)}")


def fetch(name: str) -> Path:
    """Download a MovieLens archive into the cache, once, and check it."""
    import pooch

    available = [one for one, dataset in KNOWN.items() if dataset.md5]
    if name not in available:
        raise unknown_name("downloadable data set", name, available)
    url = os.environ.get("RANKCF_MOVIELENS_URL", MOVIELENS_URL).rstrip("/") + f"/{name}.zip"
    progress.log(f"{name}: {KNOWN[name].terms}")
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=progress.enabled, chunk_size=2**16, timeout=30)
    try:
        checksum, name_in_cache = f"md5:{KNOWN[name].md5}", f"{name}.zip"
        return Path(pooch.retrieve(url, checksum, name_in_cache, cache_folder(), None, downloader))
    except (OSError, ValueError) as error:
        cause = "the download failed" if isinstance(error, OSError) else "its checksum is wrong"
        raise RankCFError(
            f"Could not get {url}: {cause} ({type(error).__name__}). "
            f"Fetch it another way and put {_where_to_put(name)}"
        ) from error


def _where_to_put(name: str) -> str:
    return f"{name}.zip, or a folder {name}, in {cache_folder()} or under RANKCF_DATA."
