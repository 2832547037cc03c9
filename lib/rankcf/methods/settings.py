"""A method's settings: keyword fields whose annotations say what they may hold."""

import math
import typing
from dataclasses import Field, dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

from rankcf.errors import RankCFError, unknown_name


@dataclass(frozen=True)
class Span:
    """Numbers from `low` to `high`. A search draws them on a log scale if `low` is above 0."""

    low: float
    high: float = math.inf


Count = Annotated[int, Span(1)]
CountOrZero = Annotated[int, Span(0)]
Seed = Annotated[int, Span(0, 2**32 - 1)]
Positive = Annotated[float, Span(1e-12)]
NonNegative = Annotated[float, Span(0)]
Share = Annotated[float, Span(0, 1)]


def learned() -> Any:
    """Declares a field that `_fit` sets. Its name ends in `_`, and it is no setting."""
    return field(init=False, repr=False)


@typing.dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, eq=False)
class Settings:
    """The constructor only stores settings; `check_settings` judges them.

    Every subclass is a dataclass, with the decorator or without.
    """

    PUBLISHED: ClassVar[dict[str, Any]] = {}  # where the sources differ from our defaults
    SEARCH: ClassVar[dict[str, Span | tuple[Any, ...]]] = {}  # what tuning may try

    def __init_subclass__(cls) -> None:
        """A dataclass would ignore a new default, such as `shortlist = 30`, with no annotation."""
        for base in cls.__bases__:
            for name, inherited in getattr(base, "__dataclass_fields__", {}).items():
                if name in vars(cls) and inherited in fields(base):
                    cls.__annotations__.setdefault(name, inherited.type)
        if cls.__module__.startswith("rankcf."):  # an outside class may have its own decorator
            setting_fields(cls)

    def __new__(cls, /, **settings: Any) -> Self:
        known = setting_fields(cls)
        for name in settings:
            if name not in known:
                raise unknown_name(f"{cls.__name__} setting", name, known)
        return super().__new__(cls)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting by name."""
        return {name: getattr(self, name) for name in setting_fields(type(self))}

    def with_settings(self, /, **changes: Any) -> Self:
        """An unfitted copy with these settings changed."""
        return replace(self, **changes)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """`settings`, under the name that scikit-learn's `clone` asks for."""
        return self.settings

    def set_params(self, /, **changes: Any) -> Self:
        """Change settings in place, as scikit-learn does, and forget any fit."""
        self.__dict__ = vars(self.with_settings(**changes))
        return self

    def check_settings(self) -> None:
        """Refuse a value of the wrong kind or out of range; make NumPy numbers plain ones."""
        for name, kind in _kinds(type(self)).items():
            setattr(self, name, _checked(name, getattr(self, name), kind))


def setting_fields(cls: type[Settings]) -> dict[str, Field]:
    if "__dataclass_fields__" not in vars(cls):
        dataclass(kw_only=True, eq=False)(cls)
    return {one.name: one for one in fields(cls) if one.init}


def _kinds(cls: Any) -> dict[str, Any]:
    """Kept on the class, since a Dask worker may lack the module that its annotations name."""
    if "_KINDS" not in vars(cls):
        hints = typing.get_type_hints(cls, include_extras=True)
        cls._KINDS = {name: hints[name] for name in setting_fields(cls)}
    return cls._KINDS


def _checked(name: str, value: Any, kind: Any) -> Any:
    if get_origin(kind) is typing.Union and get_args(kind)[1:] == (type(None),):
        return None if value is None else _checked(name, value, get_args(kind)[0])
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise unknown_name(name, value, map(str, get_args(kind)))
        return value
    if kind is bool:
        if value not in (True, False):
            raise RankCFError(f"Setting {name} must be true or false, not {value!r}.")
        return bool(value)
    if get_origin(kind) is not Annotated:
        return value
    number, span = get_args(kind)
    is_number = isinstance(value, Integral if number is int else Real)
    if is_number and not isinstance(value, bool) and span.low <= value <= min(span.high, 1e18):
        return number(value)
    wanted = "a whole number" if number is int else "a number"
    upper = "up" if span.high == math.inf else f"to {span.high:.10g}"
    raise RankCFError(f"Setting {name} must be {wanted} from {span.low:g} {upper}, not {value!r}.")
