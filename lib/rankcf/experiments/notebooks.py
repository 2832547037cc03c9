"""Running an experiment notebook with papermill, which by itself lets a misspelt name pass."""

import ast
import logging
import os
import sys
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from unittest.mock import patch

from rankcf.errors import RankCFError, require_extra, unknown_name
from rankcf.experiments.parameters import parse_value
from rankcf.files import atomic_path
from rankcf.paths import project_root


def find_notebook(name: str) -> Path:
    """A notebook's path, the .py that it is made from, or the name of one of the book's."""
    path = Path(name).expanduser()
    if path.name and path.with_suffix(".ipynb").is_file():
        return path.with_suffix(".ipynb")
    bundled = {one.stem: one for one in sorted(project_root().glob("book/experiments/*.ipynb"))}
    if path.stem not in bundled:
        raise unknown_name("notebook", name, bundled)
    return bundled[path.stem]


def unused_output(stem: str) -> Path:
    """rankcf-output/NAME.ipynb, or NAME-2 and so on if an earlier run left any file there."""
    folder = Path("rankcf-output")
    taken = {path.stem for path in folder.glob("*")}
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return folder / f"{next(one for one in stems if one not in taken)}.ipynb"


def declared_parameters(notebook: Path) -> dict[str, str]:
    """Each name in the cell tagged `parameters`, and the source of its default.

    papermill's own `inspect_notebook` misses a line that holds a second equals sign.
    """
    try:
        cells = require_extra("nbformat", "book").read(notebook, as_version=4).cells
        sources = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", ())]
        statements = ast.parse("\n".join(sources)).body
    except (ValueError, AttributeError, SyntaxError) as error:
        raise RankCFError(f"Cannot read the parameters of {notebook} ({error}).") from None
    return {
        ast.unparse(target): ast.unparse(one.value)
        for one in statements
        if isinstance(one, ast.Assign | ast.AnnAssign) and one.value
        for target in (one.targets if isinstance(one, ast.Assign) else [one.target])
    }


def run_notebook(notebook: Path, parameters: Mapping[str, str], output: Path) -> None:
    """Execute a copy as `output`. The book's notebooks put a report and a record beside it."""
    papermill = require_extra("papermill", "book")
    logging.getLogger("papermill").setLevel(logging.ERROR)
    if output.resolve() == notebook.resolve():
        raise RankCFError(f"The output would overwrite {notebook}. Choose another with -o.")
    declared = declared_parameters(notebook)
    values = {"save_as": str(output.with_suffix(""))} if "save_as" in declared else {}
    for name, text in parameters.items():
        if name not in declared:
            raise unknown_name("parameter", name, declared)
        default = declared[name]
        values[name] = text if default.startswith(("'", '"')) else parse_value(text)
        expected = type(parse_value(default))
        if expected in (int, bool) and type(values[name]) is not expected:
            raise RankCFError(f"Parameter {name} takes a value like {default}, not {text!r}.")
    for_kernel = {"RANKCF_PROGRESS": os.environ.get("RANKCF_PROGRESS", "1")}  # or it is quiet
    with patch.dict(os.environ, for_kernel), atomic_path(output) as scratch:
        try:
            papermill.execute_notebook(
                str(notebook), str(scratch), values, kernel_name="python3", progress_bar=False,
                log_output=True, stderr_file=sys.stderr, extra_arguments=["--log-level=ERROR"],
            )  # fmt: skip
        except papermill.PapermillExecutionError as error:
            ours = error.ename in ("RankCFError", "UnknownIdError", "TooLargeError")
            where = (
                "" if ours else f"Cell {error.exec_count} of {notebook.name} raised {error.ename}: "
            )
            raise RankCFError(f"{where}{error.evalue}") from None
