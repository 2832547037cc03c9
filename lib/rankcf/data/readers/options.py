"""What a caller may say when a file does not, and how to ask them."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np

from rankcf.errors import RankCFError, unknown_name

T = TypeVar("T")
Answer = dict[str, Any]  # keywords of `read_ratings`

# Each role by its keyword. `event` itself is the option that chooses the types.
ROLES = {role: role for role in ("user", "item", "rating", "timestamp", "title", "count")}
ROLES |= {"event_column": "event", "score": "score", "rank": "rank"}
CHOICES = {
    "feedback": ("ratings", "events"),
    "grid": ("users", "items"),
    "lines": ("users", "baskets"),
    "decimal": (".", ","),
}


@dataclass(frozen=True)
class Options:
    """The reading options, which Python's keywords and every command's flags become."""

    columns: Mapping[str, str] = field(default_factory=dict)  # role: name, number from 1, or "none"
    decimal: str | None = None
    day_first: bool | None = None
    sheet: str | None = None
    missing: Any = None  # a value that means "not rated", or several
    scale: tuple[float, float] | None = None
    feedback: str | None = None
    grid: str | None = None
    lines: str | None = None
    event: Any = None  # a type of event to keep, several, or {type: weight}
    ordered: bool | None = None
    items: Any = field(default=None, compare=False)  # a file or a frame that describes the items
    liked: float | None = None
    core: int | None = None
    name: str | None = None
    shared: bool = False  # by several files, so that not every option is meant for this one

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise unknown_name(f"choice of {name}", getattr(self, name), choices)
        if self.scale is not None:
            object.__setattr__(self, "scale", checked_scale(self.scale))

    def given(self, /, **keywords: Any) -> "Options":
        """With more keywords, each of which names an option or a column's role."""
        own = [one.name for one in fields(self)[1:]]
        for name in keywords.keys() - {*own, *ROLES}:
            raise unknown_name("kind of column or reading option", name, (*ROLES, *own))
        columns = {
            role: str(keywords.pop(name)) for name, role in ROLES.items() if name in keywords
        }
        if self.missing is not None and "missing" in keywords:
            keywords["missing"] = [*self.missing_texts, keywords["missing"]]
        return replace(self, columns={**self.columns, **columns}, **keywords)

    @property
    def missing_texts(self) -> list[str]:
        given: Any = [] if self.missing is None else np.array(self.missing, object).ravel()
        return [str(one).strip() for one in given]

    @property
    def cell_name(self) -> str:
        """What the cells of a grid or a matrix are."""
        return "count" if self.feedback == "events" else "rating"


def checked_scale(given: Any) -> tuple[float, float]:
    ends = np.asarray(given)
    are_numbers = ends.shape == (2,) and ends.dtype.kind in "iuf"
    if not (are_numbers and -np.inf < ends[0] <= ends[1] < np.inf):
        raise RankCFError(f"A scale is two numbers, the lowest and highest rating, not {given}.")
    return float(ends[0]), float(ends[1])


class Doubt(RankCFError):
    """A file can be read in several ways. `answers` has each by its case, likeliest first."""

    def __init__(self, problem: str, answers: Mapping[str, Answer] | None = None) -> None:
        self.answers = dict(answers or {})
        advice = (f"If {case}, use {as_flags(one)}." for case, one in self.answers.items())
        super().__init__(" ".join([problem, *advice]))


def as_flags(answer: Answer) -> str:
    words = []
    for name, value in answer.items():
        if name in ROLES:
            words += ["--column", f"{ROLES[name]}={value}"]
        elif name == "day_first":
            words += ["--day-first" if value else "--month-first"]
        else:
            words += [f"--{name}", *(map("{:.15g}".format, value) if name == "scale" else [value])]
    return shlex.join(words)


def asking_once(read: Callable[[Options], T], options: Options) -> T:
    """Read, or raise all doubts at once. Each first answer is tried, to find the next doubt."""
    problems: list[str] = []
    answers: list[Answer] = []
    while True:
        try:
            found = read(options)
            break
        except RankCFError as error:
            if not (isinstance(error, Doubt) and error.answers and len(answers) < 12):
                then = "\nRead in that way, " * bool(problems)
                raise type(error)("\n".join(problems) + f"{then}{error}") from None
            problems.append(str(error))
            answers.append(next(iter(error.answers.values())))
            options = options.given(**answers[-1])
    if not problems:
        return found
    keywords = {name: value for answer in answers for name, value in answer.items()}
    keywords |= {"missing": options.missing} if "missing" in keywords else {}
    python = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
    if len(problems) == 1:
        raise RankCFError(f"{problems[0]} (In Python, an option is a keyword, as in {python}.)")
    raise RankCFError(
        "\n- ".join(["it can be read in more than one way.", *problems])
        + f"\nTo take each first answer (in Python: {python}), add:\n  "
        + " ".join(map(as_flags, answers))
    )
