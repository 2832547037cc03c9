"""Saved models: a NumPy .npz archive of arrays with one JSON header, and no pickle."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rankcf import __version__
from rankcf.data.ids import Ids
from rankcf.data.ratings import Ratings
from rankcf.data.rows import Rows
from rankcf.errors import RankCFError
from rankcf.files import atomic_path
from rankcf.methods.base import Method
from rankcf.methods.registry import make_method

FORMAT = "rankcf-model"
FORMAT_VERSION = 1
HEADER = "rankcf-model.json"
REBUILT_ON_LOAD = ("ratings_", "scale_", "train_")


def save(model: Method, path: str | os.PathLike[str]) -> None:
    """Write the settings, the training ratings and every learned field."""
    ratings = model.ratings_
    fields = {
        name: value
        for name, value in vars(model).items()
        if name.endswith("_") and name not in REBUILT_ON_LOAD
    } | {"by_user": ratings.by_user, "timestamps": ratings.timestamps}
    arrays: dict[str, Any] = {}
    header: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "rankcf": __version__,
        "method": model.name,
        "settings": model.settings,
        "data": ratings.name,
        "users": ratings.users.values.to_list(),
        "items": ratings.items.values.to_list(),
        "titles": ratings.titles,
        "values": {},
        "arrays": [],
        "rows": [],
    }
    for name, value in fields.items():
        if isinstance(value, Rows):
            header["rows"].append(name)
            arrays |= {f"{name}.{part}": array for part, array in value._asdict().items()}
        elif isinstance(value, np.ndarray):
            header["arrays"].append(name)
            arrays[name] = value
        else:
            header["values"][name] = value
    arrays[HEADER] = np.frombuffer(json.dumps(header, default=np.generic.item).encode(), np.uint8)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def looks_like_model(path: str | os.PathLike[str]) -> bool:
    """Whether the file starts as a saved model does, even if the rest is missing."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(200)
    return start.startswith(b"PK") and b".npy" in start


def load(path: str | os.PathLike[str]) -> Method:
    """A fitted model from a file that `save` wrote."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise RankCFError(f"There is no model file at {path}.")
    if not looks_like_model(file):
        raise RankCFError(f"{path} is not a rankcf model.")
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            if HEADER not in archive:
                raise RankCFError(f"{path} is not a rankcf model.")
            header = json.loads(archive[HEADER].tobytes())
            if header["format_version"] > FORMAT_VERSION:
                raise RankCFError(
                    f"{path} is in model format {header['format_version']}, newer than the "
                    f"{FORMAT_VERSION} that this rankcf reads. Upgrade rankcf."
                )
            return _rebuild(header, archive)
    except RankCFError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise RankCFError(f"{path} is a truncated or damaged model ({error}).") from error


def _rebuild(header: dict[str, Any], archive: Any) -> Method:
    fields = header["values"] | {name: archive[name] for name in header["arrays"]}
    for name in header["rows"]:
        fields[name] = Rows(*(archive[f"{name}.{part}"] for part in Rows._fields))
    ratings = Ratings(
        Ids(pl.Series(header["users"])),
        Ids(pl.Series(header["items"])),
        fields.pop("by_user"),
        fields.pop("timestamps"),
        header["titles"],
        header["data"],
    )
    model = make_method(header["method"], **header["settings"])
    model.check_settings()
    model._attach(ratings)
    model.train_.matrix().check_format()  # kernels do not check their indices
    vars(model).update({name: value for name, value in fields.items() if name.endswith("_")})
    return model
