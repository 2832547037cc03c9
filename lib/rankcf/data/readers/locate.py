"""Finding the ratings in a folder or an archive."""

import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from rankcf.errors import RankCFError, TooLargeError, warn

File = Path | zipfile.Path

MAX_BYTES = 4 * 10**9
DAMAGE = (EOFError, zlib.error, zipfile.BadZipFile, tarfile.TarError)
ARCHIVE = re.compile(r".*\.(zip|tar|tgz|tar\.\w+)", re.I)
NETFLIX_NAME = re.compile(r"(mv|combined_data)_\d+\.txt", re.I)
TABLE_ENDING = r"\.(dat|csv|tsv|txt|parquet|xlsx|jsonl?|ndjson|mtx|arff)(\.(gz|bz2|xz))?"
TABLE_NAMES = (  # in order of preference
    rf"u\.data|vote\.txt|ratings?{TABLE_ENDING}",
    rf".*ratings?\w*{TABLE_ENDING}",
    rf"events{TABLE_ENDING}",
    rf"(?!readme|licen[sc]e).*({TABLE_ENDING}|\.gz)",
)


def enclosing_archive(path: Path) -> Path | None:
    """The archive that the path names or leads into, as all.zip/ratings.csv does."""
    archives = (at for at in (path, *path.parents) if ARCHIVE.fullmatch(at.name) and at.is_file())
    return next(archives, None)


@contextmanager
def opened(path: Path) -> Iterator[File]:
    """The path itself, or the place that it names in an archive."""
    archive = enclosing_archive(path)
    if archive is None:
        yield _existing(path, path)
        return
    inner = path.relative_to(archive).parts
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as packed:
                top = zipfile.Path(packed)
                yield _existing(top.joinpath(*inner) if inner else top, path)
        else:
            with tempfile.TemporaryDirectory() as folder:
                _unpack(archive, Path(folder))
                for nested in list(Path(folder).rglob("training_set.tar")):  # as Netflix packed it
                    _unpack(nested, nested.parent)
                yield _existing(Path(folder, *inner), path)
    except DAMAGE as error:
        raise RankCFError(f"{archive} is damaged or cut short ({error}).") from None


def _existing(place: File, path: Path) -> File:
    if not (place.exists() or place.is_dir()):
        raise RankCFError(f"There is no file {path}.")
    return place


def _unpack(archive: Path, folder: Path) -> None:
    size = 0
    with tarfile.open(archive) as packed:
        for member in filter(tarfile.TarInfo.isfile, packed):
            if (size := size + member.size) > MAX_BYTES:
                raise TooLargeError(f"{archive} holds over {MAX_BYTES / 1e9:g} GB. Unpack it.")
            packed.extract(member, folder, filter="data")


def rating_files(place: File, shown: str) -> list[File]:
    """The one file of ratings here, or the many that make up Netflix's. `shown` is its path."""
    if not place.is_dir():
        return [place]
    entries = [entry for entry in place.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
    entries.sort(key=lambda entry: entry.name)
    files = [entry for entry in entries if not entry.is_dir()]
    if netflix := [file for file in files if NETFLIX_NAME.fullmatch(file.name)]:
        return netflix
    for folder in (entry for entry in entries if entry.is_dir()):
        if folder.name == "training_set" or len(entries) == 1:
            return rating_files(folder, f"{shown}/{folder.name}")
    for pattern in TABLE_NAMES:
        found = [file for file in files if re.fullmatch(pattern, file.name, re.I)]
        if [file.name.partition(".")[0].lower() for file in found] == ["test", "train"]:
            warn(f"The folder holds a split. Read {found[1].name}, and not {found[0].name}.")
            return found[1:]
        if len(found) > 1:
            names = ", ".join(file.name for file in found[:8])
            raise RankCFError(
                f"{shown} holds several tables ({names}). Give the one with ratings, as in "
                f"{shown}/{max(found, key=_size).name}."
            )
        if found:
            return found
    if inner := ", ".join(islice(_tables_below(place, shown, 4), 8)):
        raise RankCFError(f"{shown} holds its tables in folders. Give one of these: {inner}.")
    raise RankCFError(f"{shown} holds no file of ratings, such as ratings.csv or u.data.")


def _tables_below(folder: Any, shown: str, depth: int) -> Iterator[str]:
    """Their paths, with the largest of each folder first, since that is likeliest the log."""
    for entry in sorted(folder.iterdir(), key=_size, reverse=True):
        if entry.is_dir() and depth and not entry.name.startswith((".", "__MACOSX")):
            yield from _tables_below(entry, f"{shown}/{entry.name}", depth - 1)
        elif re.fullmatch(TABLE_NAMES[-1], entry.name, re.I):
            yield f"{shown}/{entry.name}"


def _size(file: Any) -> int:
    if file.is_dir():
        return 0
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size
