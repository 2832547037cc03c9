"""The functions that the book's chapters build, for later chapters and for the tests."""

import ast
import re
from functools import cache
from types import SimpleNamespace
from typing import Any

from rankcf.errors import unknown_name
from rankcf.paths import project_root


@cache
def chapter(name: str) -> SimpleNamespace:
    """What a chapter defines, such as `chapter("similarity").pearson`. No example is run."""
    folders = (project_root() / "book" / folder for folder in ("foundations", "methods"))
    scripts = {path.stem: path for folder in folders for path in folder.glob("*.py")}
    if name not in scripts:
        raise unknown_name("chapter", name, scripts)
    module = ast.parse(scripts[name].read_bytes())
    module.body = [one for one in module.body if _defines(one)]
    namespace: dict[str, Any] = {"chapter": chapter}
    exec(compile(module, scripts[name], "exec"), namespace)
    return SimpleNamespace(**namespace)


def _defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return bool(re.fullmatch(r"chapter\('\w+'\)\.\w+", ast.unparse(statement.value)))
    if isinstance(statement, ast.ImportFrom):  # importing the display helpers has side effects
        return not (statement.module or "").startswith(("rankcf.report", "rankcf_book"))
    return isinstance(statement, ast.Import | ast.FunctionDef)
