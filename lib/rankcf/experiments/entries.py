"""The rows of a comparison: which methods, with which settings."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, replace
from itertools import product
from math import prod
from typing import Any

import numpy as np

from rankcf.data.ratings import Ratings
from rankcf.errors import RankCFError, TooLargeError, unknown_name
from rankcf.evaluation.protocols import Last, Next, Protocol
from rankcf.methods.base import Method
from rankcf.methods.registry import DEFAULT_METHOD, METHODS, make_method, method_class
from rankcf.methods.settings import setting_fields

THESIS_METHODS = ("pointcf", "eigenrank", "vsrank", "listcf")
PAPER_METHODS = ("ubcf", "ibcf", "svd", "nmf", "do-nmf")
MAX_SWEEP = 100


@dataclass(frozen=True)
class Entry:
    """One row of a comparison: a method, changes to its settings, and what to call it.

    The method is a name, a class or a model. `published` follows the comparison unless given.
    """

    method: str | type[Method] | Method
    settings: Mapping[str, Any] = field(default_factory=dict)
    published: bool | None = None
    label: str = ""


MethodChoice = str | Entry | type[Method] | Method


@dataclass(frozen=True)
class Contestant:
    """An entry with everything settled."""

    label: str
    method: type[Method]
    fixed: Mapping[str, Any]  # the settings that were given, which tuning leaves alone
    published: bool
    swept: Mapping[str, Any] = field(default_factory=dict)  # its point in a sweep
    series: str = ""  # the label that the sweep's rows share

    def model(self) -> Method:
        model = make_method(self.method, self.published, **self.fixed)
        model.check_settings()
        return model

    def described(self) -> dict[str, Any]:
        """Its part of a record."""
        about = {"label": self.label, "method": self.method.name, "settings": self.model().settings}
        sweep = {"swept": self.swept, "series": self.series} if self.swept else {}
        return json.loads(json.dumps(about | sweep, default=repr))


def usual_methods(protocol: Protocol, ratings: Ratings, published: bool) -> list[MethodChoice]:
    ours = [] if published else [DEFAULT_METHOD]
    if not protocol.is_top_n:
        return ["popularity", *THESIS_METHODS, *ours]
    if ratings.events or isinstance(protocol, Next | Last):  # EASE costs the catalogue cubed
        return ["svd", "als", "graph-filter", *["ease"] * (ratings.n_items <= 6000), *ours]
    return [*PAPER_METHODS, "ease", *ours]


def contestants_for(
    methods: Iterable[MethodChoice] | MethodChoice,
    protocol: Protocol,
    published: bool,
    settings: Mapping[str, Any],
) -> list[Contestant]:
    """Random order, the baseline, and what was asked for, with `settings` applied."""
    is_one = isinstance(methods, str) or not isinstance(methods, Iterable)
    asked: list[Any] = [methods] if is_one else list(methods)  # type: ignore[arg-type]
    everyone = [one for one in asked if isinstance(one, str) and one.lower() == "all"]
    implied = [*protocol.yardsticks, *(METHODS if everyone else ())]
    by_label = {one.label: one for one in (_settled(name, published) for name in implied)}
    named: dict[str, Contestant] = {}
    for one in (_settled(one, published) for one in asked if one not in everyone):
        replaces_another = by_label.get(one.label, one).method is not one.method
        if replaces_another or named.setdefault(one.label, one) != one:
            raise RankCFError(f"Two entries are called {one.label!r}: give each a label.")
    found = list((by_label | named).values())
    _refuse_unknown_settings(found, settings)
    found = [row for one in found for row in _with_settings(one, settings, protocol)]
    if protocol.is_top_n:
        found = [row for one in found for row in _both_ways(one)]
    labels = [one.label for one in found]
    for label in (label for label in labels if labels.count(label) > 1):
        raise RankCFError(f"Two entries are called {label!r}: give each a label.")
    return found


def _settled(asked: Any, published: bool) -> Contestant:
    if not isinstance(asked, str | Entry | type | Method):
        raise RankCFError(f"A method is a name, a class, a model or an Entry, not {asked!r}.")
    entry = asked if isinstance(asked, Entry) else Entry(asked)
    method, changed = entry.method, {}
    if isinstance(method, Method):
        method.check_settings()
        usual = setting_fields(type(method))
        changed = {
            name: value
            for name, value in method.settings.items()
            if not np.array_equal(np.array(value, object), np.array(usual[name].default, object))
        }
        method = type(method)
    cls = method_class(method)
    published = published if entry.published is None else entry.published
    label = entry.label or _label(cls.name, changed)
    return Contestant(label, cls, changed | dict(entry.settings), published)


def _label(name: str, settings: Mapping[str, Any]) -> str:
    return " ".join([name, *(f"{key}={value}" for key, value in settings.items())])


def _keys(one: Contestant) -> dict[str, str]:
    """Each key that reaches a setting of this method, the more exact ones last."""
    names = setting_fields(one.method)
    return {f"{prefix}{name}": name for prefix in ("", f"{one.method.name}.") for name in names}


def _refuse_unknown_settings(found: list[Contestant], settings: Mapping[str, Any]) -> None:
    known = {key for one in found for key in _keys(one)}
    for key in settings.keys() - known:
        raise unknown_name("setting", key, sorted(k for k in known if ("." in k) == ("." in key)))


def _with_settings(
    one: Contestant, settings: Mapping[str, Any], protocol: Protocol
) -> Iterator[Contestant]:
    """An entry's own settings win. A list of values gives a row for each."""
    shared = {name: settings[key] for key, name in _keys(one).items() if key in settings}
    given = shared | dict(one.fixed)
    takes_many = {
        name
        for name, setting in setting_fields(one.method).items()
        if isinstance(setting.default, tuple) or setting.default_factory is not MISSING
    }
    sweep = {
        name: list(dict.fromkeys(np.array(values, object).tolist()))
        for name, values in given.items()
        if isinstance(values, list | tuple | range | np.ndarray) and name not in takes_many
    }
    if not 1 <= (size := prod(map(len, sweep.values()))) <= MAX_SWEEP:
        raise TooLargeError(f"A sweep may have 1 to {MAX_SWEEP} rows a method, not {size:,}.")
    steady = {name: value for name, value in given.items() if name not in sweep}
    if not sweep or one.label in ("random", protocol.baseline):
        yield replace(one, fixed=steady)
    for values in product(*sweep.values()) if sweep else ():
        point = dict(zip(sweep, values, strict=True))
        label = _label(one.label, point)
        yield replace(one, label=label, fixed=steady | point, swept=point, series=one.label)


def _both_ways(one: Contestant) -> list[Contestant]:
    """A shortlist's work must not be credited to the method, so the method also runs without."""
    if not one.model().shortlist or "shortlist" in one.swept:
        return [one]
    alone = replace(one, fixed={**one.fixed, "shortlist": 0})
    both = replace(one, label=f"{one.label} + shortlist", series=f"{one.series} + shortlist")
    return [alone, both]


def sharing_a_fit(contestants: list[Contestant]) -> list[list[Contestant]]:
    """Groups that differ only in settings that can change after the fit."""
    groups: dict[tuple[type, str], list[Contestant]] = {}
    for one in contestants:
        settings = one.model().settings
        fitted = [settings[name] for name in settings if name not in one.method.SCORING_SETTINGS]
        plain = all(isinstance(value, str | int | float | None) for value in fitted)
        groups.setdefault((one.method, repr(fitted) if plain else one.label), []).append(one)
    return list(groups.values())
