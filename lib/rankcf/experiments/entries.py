"""The rows of a comparison: which methods, with which settings."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from rankcf.errors import RankCFError, unknown_name
from rankcf.evaluation.protocols import Protocol
from rankcf.methods.base import Method
from rankcf.methods.registry import DEFAULT_METHOD, METHODS, make_method, method_class

THESIS_METHODS = ("pointcf", "eigenrank", "vsrank", "listcf")
PAPER_METHODS = ("ubcf", "ibcf", "svd", "nmf", "do-nmf")


@dataclass(frozen=True)
class Entry:
    """One row of a comparison: a method, changes to its settings, and what to call it."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    published: bool = False
    label: str = ""

    @classmethod
    def of(cls, model: Method) -> "Entry":
        """A model's settings, labelled by how they differ from the defaults."""
        if type(model) is not method_class(model.name):
            raise RankCFError(f"{type(model).__name__} needs a name of its own in the registry.")
        usual = type(model)().settings
        changed = {name: value for name, value in model.settings.items() if value != usual[name]}
        label = " ".join([model.name, *(f"{name}={value}" for name, value in changed.items())])
        return cls(model.name, changed, label=label)

    @property
    def name(self) -> str:
        return self.label or self.method

    def model(self) -> Method:
        model = make_method(self.method, self.published, **self.settings)
        model.check_settings()
        return model


def entries_for(
    methods: Iterable[str | Entry | Method] | None,
    protocol: Protocol,
    published: bool,
    settings: Mapping[str, Any],
) -> list[Entry]:
    usual = (*PAPER_METHODS, "ease") if protocol.is_top_n else ("popularity", *THESIS_METHODS)
    given = [methods] if isinstance(methods, str | Entry | Method) else list(methods or ())
    asked = [Entry.of(one) if isinstance(one, Method) else one for one in given]
    for one in asked:
        if not isinstance(one, str | Entry):
            raise RankCFError(f"A method is a name, an Entry or a model, not {one!r}.")
    if "all" in asked:
        asked = list(METHODS)
    asked = asked or [*usual, *([] if published else [DEFAULT_METHOD])]
    by_name: dict[str, Entry] = {}
    for one in ("random", protocol.baseline, *asked):
        entry = (
            one if isinstance(one, Entry) else Entry(method_class(one).name, published=published)
        )
        if (
            isinstance(one, Entry)
            and entry != by_name.get(entry.name, entry)
            and entry.name not in ("random", protocol.baseline)
        ):
            raise RankCFError(f"Two entries are called {entry.name!r}: give each a label.")
        by_name[entry.name] = entry
    entries = _with_settings(list(by_name.values()), settings)
    return [
        one for entry in entries for one in (_both_ways(entry) if protocol.is_top_n else [entry])
    ]


def _with_settings(entries: list[Entry], settings: Mapping[str, Any]) -> list[Entry]:
    known = {
        f"{prefix}{name}"
        for entry in entries
        for name in entry.model().settings
        for prefix in ("", f"{entry.method}.")
    }
    for key in settings:
        if key not in known:
            raise unknown_name(
                "setting", key, sorted(name for name in known if ("." in name) == ("." in key))
            )
    changed = []
    for entry in entries:
        keys = [
            (key, name)
            for name in entry.model().settings
            for key in (name, f"{entry.method}.{name}")
        ]
        own = {name: settings[key] for key, name in keys if key in settings}
        changed.append(replace(entry, settings={**entry.settings, **own}))
    return changed


def _both_ways(entry: Entry) -> list[Entry]:
    """A shortlist's work must not be credited to the method, so the method also runs without."""
    if not entry.model().shortlist:
        return [entry]
    alone = replace(entry, settings={**entry.settings, "shortlist": 0})
    return [alone, replace(entry, label=f"{entry.name} + shortlist")]


def sharing_a_fit(entries: list[Entry]) -> list[list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        model = entry.model()
        fitted = {
            name: value
            for name, value in model.settings.items()
            if name not in model.SCORING_SETTINGS
        }
        groups.setdefault(json.dumps([entry.method, fitted]), []).append(entry)
    return list(groups.values())
