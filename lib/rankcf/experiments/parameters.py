"""Values as they are typed on a command line or given to a notebook."""

import json
from collections.abc import Iterable, Mapping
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


def parse_names(names: str | Iterable[str] | None) -> list[str]:
    """Names in a list, or in text with commas or blanks between them."""
    return " ".join([names] if isinstance(names, str) else names or ()).replace(",", " ").split()


def parse_settings(settings: str | Iterable[str] | Mapping[str, Any] | None) -> dict[str, Any]:
    """Settings from a mapping, from JSON, or from text such as "neighbors=50, vote=sign"."""
    given = parse_value(settings) if isinstance(settings, str) else settings
    if isinstance(given, Mapping):
        return dict(given)
    texts = [settings] if isinstance(settings, str) else settings or ()
    parts = [part for text in texts for part in text.split(",") if part.strip()]
    return {
        key: parse_value(value) for key, value in parse_assignments(parts, "neighbors=50").items()
    }
