"""Executing a page of the book, and leaving out all that varies from run to run."""

import tempfile
from hashlib import sha256
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from rankcf import progress
from rankcf.experiments.records import results_folder
from rankcf.report.tables import markdown_text
from rankcf_book.notebooks import declared_parameters, run_notebook
from rankcf_book.rerendering import records_read

BOOK = Path(__file__).resolve().parent
DATASET_TEMPLATE = BOOK / "studies" / "dataset.ipynb"


def digest(notebook: NotebookNode) -> str:
    """Of all that an author types: the cells' kinds, text and tags."""
    typed = [
        (one.cell_type, one.source.strip(), one.metadata.get("tags") or [])
        for one in notebook.cells
    ]
    return sha256(repr(typed).encode()).hexdigest()[:16]


def from_template(template: Path, title: str, **parameters: str) -> NotebookNode:
    """The template, executed by papermill, under a new title."""
    progress.enabled = False
    with tempfile.TemporaryDirectory() as scratch:
        quiet = {"save_as": ""} if "save_as" in declared_parameters(template) else {}
        page = run_notebook(template, parameters | quiet, Path(scratch, "page.ipynb"))
    return retitled(page, title)


def retitled(page: NotebookNode, title: str) -> NotebookNode:
    """A page that papermill made. Its opening shows the parameters, so their cell is removed."""
    intro = page.cells[0].source.partition("\n")[2]
    page.cells[0].source = f"# {markdown_text(title)}\n{intro}"
    for cell in page.cells:
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.metadata.tags.append("remove-cell")
    return page


def write(page: NotebookNode, path: Path, records: Path | None = None) -> None:
    """With fixed cell ids, no timings, and the options that the site and JupyterLab need."""
    kept = {
        key: page.metadata[key]
        for key in ("jupytext", "kernelspec")
        if key in page.metadata
    }
    language = {"name": "python", "pygments_lexer": "ipython3"}
    page.metadata = kept | {"language_info": language, "refreshed": digest(page)}
    if read := records_read(page, records or results_folder()):
        page.metadata["records"] = read
    for number, cell in enumerate(page.cells):
        cell.id = f"cell-{number}"
        tags, options = cell.metadata.get("tags", []), {}
        cell.metadata = {"tags": tags} if tags else {}
        if {"remove-input", "remove-cell", "hide-input", "hide-cell"} & set(tags):
            cell.metadata["jupyter"] = {"source_hidden": True}
        if "hide-cell" in tags:
            cell.metadata["jupyter"]["outputs_hidden"] = True
            options["code_prompt_show"] = "Show the solution"
            options["code_prompt_hide"] = "Hide the solution"
        if "hide-output" in tags:
            options["code_prompt_show"] = "Show the {type}"
            options["code_prompt_hide"] = "Hide the {type}"
        for output in cell.get("outputs", []):
            about = output.get("metadata", {})
            if alt := about.get("image/png", {}).get("alt"):
                options["image"] = {"alt": alt}
            if "figure" in about:
                options["figure"] = about["figure"]
        if options:
            cell.metadata["mystnb"] = options
    path.parent.mkdir(exist_ok=True)
    nbformat.write(nbformat.from_dict(page), path)
