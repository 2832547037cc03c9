"""Values as they are typed on a command line or given to a notebook."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rankcf.errors import RankCFError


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
        is_json = text.startswith("[")
        found[key] = parse_value(text) if is_json else values[0] if len(values) == 1 else values
    return found
