"""A page's `assert` that fails says what differs, and why that may be fine."""

import ast
import inspect
import traceback
from contextlib import suppress
from types import FrameType
from typing import Any

import numpy as np
from IPython.core.getipython import get_ipython

WHY = (
    "After an edit, that may be fine. A page checks that its cells give what the library gives, and "
    "that its text is true of the data and the settings that it came with. If you meant to change "
    "the method or the data, delete this check and run on. To learn whether a change helps, compare "
    "it with the library's method, as the ListCF chapter does."
)


def explain_from_now_on() -> None:
    if shell := get_ipython():
        shell.set_custom_exc((AssertionError,), _explain)


def _explain(shell: Any, kind: type, error: AssertionError, trace: Any, tb_offset: Any = 0) -> None:
    frame, line = list(traceback.walk_tb(trace))[-1]
    if frame.f_globals is shell.user_global_ns:  # and so not the check of some library
        said = [f"This no longer holds: {claim}" for claim in error.args]
        with suppress(Exception):  # the explanation must never hide the failure
            said += _what_differs(frame, line)
        error.args = ("\n".join([*said, WHY]),)
    shell.showtraceback((kind, error, trace), tb_offset=tb_offset)


def _what_differs(frame: FrameType, line: int) -> list[str]:
    """The check, and the two things that it compares, which are computed again."""
    nodes = ast.walk(ast.parse("".join(inspect.findsource(frame)[0])))
    checks = (one for one in nodes if isinstance(one, ast.Assert))
    test = next(one for one in checks if one.lineno <= line <= (one.end_lineno or 0)).test
    said = [f"The check was: {ast.unparse(test)}"]
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else []
    if isinstance(test, ast.Call) and ast.unparse(test.func).endswith(("close", "equal")):
        sides = test.args[:2]
    values = [eval(ast.unparse(side), frame.f_globals | dict(frame.f_locals)) for side in sides]
    with np.printoptions(precision=4, threshold=6, edgeitems=3):
        said += [
            f"  {ast.unparse(side)} is {one!s:.200}"
            for side, one in zip(sides, values, strict=True)
        ]
    with suppress(ValueError, TypeError):  # they are not two arrays of one shape
        first, second = (np.asarray(one, float) for one in values)
        apart, most = ~np.isclose(first, second, equal_nan=True), np.nanmax(np.abs(first - second))
        said.append(f"They differ in {apart.sum()} of {apart.size} values, by up to {most:.3g}.")
    return said
