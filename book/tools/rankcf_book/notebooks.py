"""Running an experiment notebook with papermill, which by itself lets a misspelt name pass."""

import ast
import logging
import os
import re
import sys
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from rankcf import progress
from rankcf.errors import RankCFError, require_extra, unknown_name
from rankcf.experiments.parameters import as_declared
from rankcf.files import atomic_path
from rankcf.paths import project_root
from rankcf_book.manifest import studies


def find_notebook(name: str) -> tuple[Path, dict[str, Any]]:
    """A notebook by its path, its paired .py or its name in the book, and any preset parameters."""
    path = Path(name).expanduser()
    if path.name and path.with_suffix(".ipynb").is_file():
        return path.with_suffix(".ipynb"), {}
    found = {name: (study.notebook, study.parameters) for name, study in studies().items()}
    for folder in ("studies", "experiments"):  # whose own defaults are quicker than the findings'
        for notebook in sorted(project_root().glob(f"book/{folder}/*.ipynb")):
            found[notebook.stem] = notebook, {}
    if path.stem not in found:
        raise unknown_name("notebook", name, found)
    return found[path.stem]


def unused_output(stem: str) -> Path:
    """rankcf-output/NAME.ipynb, or NAME-2 and so on if an earlier run left any file there."""
    folder = Path("rankcf-output")
    taken = {path.stem for path in folder.glob("*")}
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return folder / f"{next(one for one in stems if one not in taken)}.ipynb"


def declared_parameters(notebook: Path) -> dict[str, Any]:
    """Each name in the cell tagged `parameters` and its default, or None if that is computed.

    papermill's own `inspect_notebook` misses a line that holds a second equals sign.
    """
    try:
        cells = require_extra("nbformat", "book").read(notebook, as_version=4).cells
        sources = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", ())]
        statements = ast.parse("\n".join(sources)).body
    except (ValueError, AttributeError, SyntaxError) as error:
        raise RankCFError(f"Cannot read the parameters of {notebook} ({error}).") from None
    return {
        ast.unparse(target): _literal(one.value)
        for one in statements
        if isinstance(one, ast.Assign | ast.AnnAssign) and one.value
        and not ast.unparse(one.value).startswith("Parameters(")
        for target in (one.targets if isinstance(one, ast.Assign) else [one.target])
    }  # fmt: skip


def _literal(expression: ast.expr) -> Any:
    try:
        return ast.literal_eval(expression)
    except ValueError:
        return None


def run_notebook(notebook: Path, parameters: Mapping[str, Any], output: Path) -> Any:
    """Execute a copy as `output`, and return it. A study puts its record beside it."""
    papermill = require_extra("papermill", "book")
    logging.getLogger("papermill").setLevel(logging.ERROR)
    if output.resolve() == notebook.resolve():
        raise RankCFError(f"The output would overwrite {notebook}. Choose another with -o.")
    declared = declared_parameters(notebook)
    values = {"save_as": str(output.with_suffix(""))} if "save_as" in declared else {}
    values |= as_declared(parameters, declared)
    copy = require_extra("nbformat", "book").read(notebook, as_version=4)
    copy.metadata.pop("jupytext", None)  # an output is paired with nothing
    for_kernel = {"RANKCF_PROGRESS": str(int(progress.enabled))}  # or it is quiet
    with patch.dict(os.environ, for_kernel), atomic_path(output) as scratch:
        try:
            return papermill.execute_notebook(
                copy, str(scratch), values, kernel_name="python3", progress_bar=False,
                log_output=True, stderr_file=sys.stderr, extra_arguments=["--log-level=CRITICAL"],
                request_save_on_cell_execute=False,
            )  # fmt: skip
        except papermill.PapermillExecutionError as error:
            ours = error.ename in ("RankCFError", "UnknownIdError", "TooLargeError")
            where = f"Cell {error.exec_count} of {notebook.name} raised {error.ename}: "
            raise RankCFError(error.evalue if ours else where + error.evalue) from None


def closing_words(executed: Any) -> str:
    """What the last cell said, as plain text."""
    return _plain(executed.cells[-1:])


def all_words(executed: Any) -> str:
    """The tables and the computed prose, as plain text. The answer comes once, at the end."""
    return _plain(one for one in executed.cells if "opening" not in one.metadata.get("tags", ()))


def _plain(cells: Iterable[Any]) -> str:
    outputs = (one.get("data", {}) for cell in cells for one in cell.get("outputs", ()))
    text = "\n\n".join(data["text/markdown"] for data in outputs if "text/markdown" in data)
    return re.sub(r"\\(.)|\*", r"\1", text)
