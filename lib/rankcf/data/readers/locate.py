"""Finding the ratings in a folder or a zip archive."""

import re
import zipfile
from pathlib import Path

from rankcf.errors import RankCFError

File = Path | zipfile.Path

USUAL_NAME = re.compile(r"u\.data|vote\.txt|ratings?\.(dat|csv|tsv|txt|parquet|xlsx)(\.gz)?", re.I)
NETFLIX_NAME = re.compile(r"(mv|combined_data)_\d+\.txt", re.I)
TABLE_NAME = re.compile(r"(?!readme|licen[sc]e).*\.(dat|csv|tsv|txt|parquet|xlsx|gz)", re.I)


def opened(path: Path) -> File:
    """The path itself, or the top folder of the archive that it names."""
    if not path.exists():
        raise RankCFError(f"There is no file {path}.")
    if path.suffix.lower() != ".zip" or path.is_dir():
        return path
    if not zipfile.is_zipfile(path):
        raise RankCFError(f"{path} is not a whole zip archive.")
    return zipfile.Path(path)


def rating_files(place: File) -> list[File]:
    """The one file of ratings here, or the many that make up Netflix's."""
    if not place.is_dir():
        return [place]
    entries = [entry for entry in place.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
    entries.sort(key=lambda entry: entry.name)
    files = [entry for entry in entries if not entry.is_dir()]
    folders = [entry for entry in entries if entry.is_dir()]
    if netflix := [file for file in files if NETFLIX_NAME.fullmatch(file.name)]:
        return netflix
    for folder in folders:
        if folder.name == "training_set" or len(entries) == 1:
            return rating_files(folder)
    for pattern in (USUAL_NAME, TABLE_NAME):
        found = [file for file in files if pattern.fullmatch(file.name)]
        if len(found) > 1:
            names = ", ".join(file.name for file in found[:8])
            raise RankCFError(f"{place} holds several tables ({names}). Give the one with ratings.")
        if found:
            return found
    raise RankCFError(f"{place} holds no file of ratings, such as ratings.csv or u.data.")
