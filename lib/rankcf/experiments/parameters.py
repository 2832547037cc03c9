"""Values as they are typed on a command line or given to a notebook."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rankcf.errors import RankCFError, unknown_name


def parse_value(text: str) -> Any:
    """A number, truth value or other JSON if it is one; otherwise the text."""
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        try:
            return float(text)
        except ValueError:
            return text


def parse_assignments(assignments: Iterable[str], example: str) -> dict[str, str]:
    """KEY=VALUE pairs, cut at the last equals sign."""
    pairs = {}
    for assignment in assignments:
        key, _, value = (part.strip() for part in assignment.rpartition("="))
        if not key or not value:
            raise RankCFError(f"Cannot read {assignment!r}: write it as in {example}.")
        if key in pairs:
            raise RankCFError(f"{key!r} is given twice.")
        pairs[key] = value
    return pairs


def parse_names(names: str | Iterable[Any] | None) -> list[Any]:
    """Names in a list, or in text with commas or blanks between them. A path keeps its blanks."""
    found = []
    for given in [names] if isinstance(names, str) else names or ():
        for part in given.split(",") if isinstance(given, str) else ():
            found += [part.strip()] if _is_one_path(part.strip()) else part.split()
        found += [] if isinstance(given, str) else [given]
    return found


def _is_one_path(text: str) -> bool:
    return ".py:" in text and Path(text.rpartition(":")[0]).expanduser().is_file()


def parse_settings(settings: str | Iterable[str] | Mapping[str, Any] | None) -> dict[str, Any]:
    """Settings from a mapping, from JSON, or from text such as "neighbors=10,50, vote=sign".

    Several values for one key come as a list.
    """
    given = parse_value(settings) if isinstance(settings, str) else settings
    if isinstance(given, Mapping):
        return dict(given)
    texts = [settings] if isinstance(settings, str) else settings or ()
    parts = [part for text in texts for part in re.split(r",(?=[^,]*=)", text) if part.strip()]
    found = {}
    for key, text in parse_assignments(parts, "neighbors=50").items():
        values = [parse_value(one.strip()) for one in text.split(",") if one.strip()]
        if text.startswith("[") or not values:  # JSON, or a decimal comma
            values = [parse_value(text)]
        found[key] = values[0] if len(values) == 1 else values
    return found


def as_declared(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """A notebook's parameters as values of their defaults' kinds, however they were typed."""
    values = {}
    for name, value in given.items():
        if name not in defaults:
            raise unknown_name("parameter", name, defaults)
        try:
            values[name] = _like(defaults[name], value)
        except ValueError:
            default = defaults[name]
            example = ",".join(map(str, default)) if isinstance(default, list) else default
            problem = f"Parameter {name} takes a value like {example}, not {value!r}."
            raise RankCFError(problem) from None
    return values


def _like(default: Any, value: Any) -> Any:
    if isinstance(default, str):  # methods and settings may also come as a list or a mapping
        return str(value) if isinstance(value, int | float) else "" if value is None else value
    if isinstance(default, list):
        parsed = parse_value(value) if isinstance(value, str) else value
        parts = parsed if isinstance(parsed, list | tuple) else parse_names(str(value))
        if default and not parts:
            raise ValueError(value)
        return [_like(default[0] if default else "", part) for part in parts]
    value = parse_value(value) if isinstance(value, str) else value
    if type(default) is float and type(value) is int:
        return float(value)
    if default is not None and type(value) is not type(default):
        raise ValueError(value)
    return value


class Parameters:
    """Made last in a parameters cell. papermill's values come next, and `check` judges them.

    By itself, papermill lets a misspelt name pass and leaves `true` a string.
    """

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace: dict[str, Any] | None = namespace
        self.defaults = self._plain(namespace)

    @staticmethod
    def _plain(namespace: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value
            for name, value in namespace.items()
            if isinstance(value, str | int | float | list | dict | None)
            and not (name.startswith("_") or name in ("In", "Out"))
        }

    def check(self) -> None:
        """Refuse an unknown name or a wrong kind of value, as `rankcf run` does."""
        if self.namespace is not None:
            now = self._plain(self.namespace).items()
            given = {name: one for name, one in now if one is not self.defaults.get(name, ...)}
            self.given = as_declared(given, self.defaults)
            self.namespace.update(self.given)
            self.namespace = None  # by a second run of this cell, later cells have added names
