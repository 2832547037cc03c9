"""Make each executed notebook from its .py: python book/refresh.py [FILE.py ...]

It goes one way, so an edit is never undone, and leaves out all that varies from run to run.
"""

import sys
from base64 import b64decode
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient

BOOK = Path(__file__).resolve().parent


def sources() -> list[Path]:
    return sorted(
        path
        for path in BOOK.rglob("*.py")
        if path.read_text("utf-8").startswith("# ---")
    )


def refresh(source: Path) -> None:
    notebook = jupytext.read(source)
    source = source.resolve()
    kernel = notebook.metadata.kernelspec
    resources = {"metadata": {"path": str(source.parent)}}
    NotebookClient(
        notebook, record_timing=False, coalesce_streams=True, resources=resources
    ).execute()
    notebook.metadata = {
        "kernelspec": kernel,
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        tags, options = cell.metadata.get("tags", []), {}
        cell.metadata = {"tags": tags} if tags else {}
        if {"remove-input", "remove-cell", "hide-cell"} & set(tags):
            cell.metadata["jupyter"] = {
                "source_hidden": True
            }  # folded in JupyterLab too
        if "hide-cell" in tags:
            cell.metadata["jupyter"]["outputs_hidden"] = True
            options |= {
                "code_prompt_show": "Show the solution",
                "code_prompt_hide": "Hide the solution",
            }
        for output in cell.get("outputs", []):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                options["image"] = {"alt": alt}
        if options:
            cell.metadata["mystnb"] = options
    if source == BOOK / "index.py":  # the README shows the opening page's plot
        outputs = (
            output for cell in notebook.cells for output in cell.get("outputs", [])
        )
        plot = next(
            output.data["image/png"] for output in outputs if "image/png" in output.data
        )
        (BOOK / "_static" / "headline.png").write_bytes(b64decode(plot))
    nbformat.write(nbformat.from_dict(notebook), source.with_suffix(".ipynb"))


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]) if sys.argv[1:] else sources():
        print(path, flush=True)
        refresh(path)
