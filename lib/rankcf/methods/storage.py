"""Saved models: a NumPy .npz archive of arrays with one JSON header, and no pickle."""

import json
import os
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from rankcf.data.events import Events
from rankcf.data.ids import Ids
from rankcf.data.ratings import Ratings
from rankcf.data.readers.locate import TABLE_ENDING
from rankcf.data.rows import Rows
from rankcf.errors import RankCFError
from rankcf.files import atomic_path, looks_like_model
from rankcf.version import __version__

FORMAT = "rankcf-model"
FORMAT_VERSION = 3
HEADER = "rankcf-model.json"
SINCE_VERSION_1: dict[str, Any] = {"class": None, "sparse": {}, "scale": None, "more": {}}
MORE_OF_RATINGS = ("descriptions", "is_shuffled", "is_cut_by_user", "event_types")  # since 3


class Saved(NamedTuple):
    """What a file holds."""

    method: str
    class_name: str | None  # of a method from outside rankcf; it is compared, never imported
    settings: dict[str, Any]
    ratings: Ratings
    learned: dict[str, Any]
    version: int = FORMAT_VERSION


def check_target(path: str | os.PathLike[str]) -> None:
    """A model may replace another, but neither replace a table nor take a table's name."""
    file = Path(path).expanduser()
    is_other = file.is_file() and file.stat().st_size > 0 and not looks_like_model(file)
    if file.is_file() and zipfile.is_zipfile(file):  # such as a sparse matrix in another .npz
        is_other = not zipfile.Path(file, f"{HEADER}.npy").exists()
    if is_other or re.search(TABLE_ENDING + "$", file.name, re.I):
        raise RankCFError(f"{path} is no name for a model, or holds other data. Try model.npz.")


def write(saved: Saved, path: str | os.PathLike[str]) -> None:
    check_target(path)
    ratings = saved.ratings
    arrays: dict[str, Any] = {}
    header: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "rankcf": __version__,
        "method": saved.method,
        "class": saved.class_name,
        "settings": {name: _as_json(name, value) for name, value in saved.settings.items()},
        "data": ratings.name,
        "users": ratings.users.values.to_list(),
        "items": ratings.items.values.to_list(),
        "titles": ratings.titles,
        "scale": ratings.declared_scale,
        "more": {name: getattr(ratings, name) for name in MORE_OF_RATINGS},
        "values": {},
        "arrays": [],
        "rows": [],
        "sparse": {},
    }
    fields: dict[str, Any] = {"by_user": ratings.by_user, "timestamps": ratings.timestamps}
    fields["sequence"] = ratings.sequence
    if ratings.events:
        fields |= {f"events.{part}": one for part, one in ratings.events._asdict().items()}
    for name, value in (saved.learned | fields).items():
        if sparse.issparse(value):
            header["sparse"][name] = [type(value).__name__, value.shape]
            matrix = value.tocsr()
            value = Rows(matrix.indptr, matrix.indices, matrix.data)
        if isinstance(value, Rows):
            header["rows"].append(name)
            arrays |= {f"{name}.{part}": array for part, array in value._asdict().items()}
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            header["arrays"].append(name)
            arrays[name] = value
        else:
            header["values"][name] = _as_json(name, value)
    arrays[HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def _as_json(name: str, value: Any) -> Any:
    """Only what JSON gives back unchanged, tuples aside."""
    if isinstance(value, list | tuple):
        return [_as_json(name, one) for one in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _as_json(name, one) for key, one in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | None):
        raise RankCFError(
            f"Cannot save {name}, which holds a {type(value).__name__}. A field may be an array "
            "of numbers, a sparse matrix, Rows, or JSON values with text as keys."
        )
    return value


def read(path: str | os.PathLike[str]) -> Saved:
    file = Path(path).expanduser()
    if not file.is_file():
        raise RankCFError(f"There is no model file at {path}.")
    if not looks_like_model(file):
        raise RankCFError(f"{path} is not a rankcf model.")
    try:
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            if broken := archive.zip.testzip():  # NumPy skips the checksum of what it half reads
                raise ValueError(f"{broken} fails its checksum")
            header = json.loads(archive[HEADER].tobytes()) if HEADER in archive else None
            if header is not None and header["format_version"] <= FORMAT_VERSION:
                return _unpack(SINCE_VERSION_1 | header, archive)
    except MemoryError:
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen kinds on a damaged archive
        raise RankCFError(f"{path} is a truncated or damaged model ({error}).") from error
    if header is None:
        raise RankCFError(f"{path} is not a rankcf model.")
    raise RankCFError(
        f"{path} is in model format {header['format_version']}, newer than the "
        f"{FORMAT_VERSION} that this rankcf reads. Upgrade rankcf."
    )


def _unpack(header: dict[str, Any], archive: Any) -> Saved:
    fields = header["values"] | {name: archive[name] for name in header["arrays"]}
    for name in header["rows"]:
        fields[name] = Rows(*(archive[f"{name}.{part}"] for part in Rows._fields))
    for name, (kind, shape) in header["sparse"].items():
        layout, _, flavour = kind.partition("_")
        build = sparse.csr_matrix if flavour == "matrix" else sparse.csr_array
        matrix = build(fields[name][::-1], shape)
        matrix.check_format()
        fields[name] = matrix.asformat(layout)
    log = [fields.get(f"events.{part}") for part in Events._fields]
    ratings = Ratings(
        Ids(pl.Series(header["users"])),
        Ids(pl.Series(header["items"])),
        fields.pop("by_user"),
        fields.pop("timestamps"),
        dict(header["titles"]),
        header["data"],
        declared_scale=tuple(header["scale"]) if header["scale"] else None,
        events=Events(*log) if log[0] is not None else None,
        sequence=fields.get("sequence"),
        **{name: header["more"][name] for name in MORE_OF_RATINGS if name in header["more"]},
    )
    learned = {name: value for name, value in fields.items() if name.endswith("_")}
    _migrate(header["format_version"], header["method"], header["settings"], learned)
    about = str(header["method"]), header["class"], dict(header["settings"])
    return Saved(*about, ratings, learned, header["format_version"])


def _migrate(version: int, method: str, settings: dict[str, Any], learned: dict[str, Any]) -> None:
    if version == 1 and method == "biased-mf":
        learned["penalty_"] = settings["penalty"]
    # The default found items in other ways. Its blend is now learnt from the ratings on first use.
    old_blend = {"weights_", "vectors_", "item_model_", "window_"}
    if version < 3 and (old_blend <= learned.keys() or method == "gp-rank"):
        for name in learned.keys() & {"finder_", *old_blend}:
            del learned[name]
        learned |= dict.fromkeys(["parts_", "links_", "standing_", "weights_"])
