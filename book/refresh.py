"""Bring each pair of .py and .ipynb together, and execute it: refresh.py [FILE ...]

Whichever of the two was edited wins, whatever their dates. If both were, nothing is written.
"""

import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import jupytext
import nbformat
from jupytext.config import load_jupytext_config
from nbclient import NotebookClient
from nbformat import NotebookNode
from pages import BOOK, DATASET_TEMPLATE, digest, from_template, write

from rankcf import RankCFError
from rankcf.data.datasets import find
from rankcf_book.manifest import all_datasets


def committed(path: Path) -> str | None:
    """The digest of the file as it stands in the last commit, if git knows it."""
    try:
        command = ["git", "show", f"HEAD:./{path.name}"]
        text = subprocess.run(
            command, cwd=path.parent, capture_output=True, check=True
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return digest(jupytext.reads(text.decode(), path.suffix))


def edited_one(script: Path) -> NotebookNode:
    """The cells of whichever half of the pair holds the latest edit."""
    paired = script.with_suffix(".ipynb")
    halves = [jupytext.read(path) for path in (script, paired) if path.exists()]
    now = [digest(half) for half in halves]
    if len(set(now)) == 1:
        return halves[0]
    in_commit = {committed(script), committed(paired)}
    for agreed in (
        halves[1].metadata.get("refreshed"),
        in_commit.pop() if len(in_commit) == 1 else None,
    ):
        if agreed in now:
            return halves[1 - now.index(agreed)]
    raise RankCFError(
        f"{script} and {paired.name} were both edited, and differ. Carry the edits into one of "
        "them, delete the other, and refresh again."
    )


def refresh_pair(script: Path) -> None:
    page = edited_one(script)
    before = digest(page)
    resources = {"metadata": {"path": str(script.parent)}}
    NotebookClient(
        page,
        record_timing=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=CRITICAL"],
        resources=resources,
    ).execute()
    if digest(edited_one(script)) != before:
        raise RankCFError(f"{script} was edited while it ran. Refresh it again.")
    page.metadata["jupytext"] = {"formats": "ipynb,py:percent"}
    write(page, script.with_suffix(".ipynb"))
    if script.exists() and digest(jupytext.read(script)) == before:
        script.touch()  # JupyterLab refuses a notebook that is newer than its script
    else:
        config = load_jupytext_config(str(script))
        jupytext.write(
            nbformat.from_dict(page), script, fmt="py:percent", config=config
        )
    if script == BOOK / "index.py":  # the README shows the opening page's plot
        outputs = (
            one.get("data", {})
            for cell in page.cells
            for one in cell.get("outputs", [])
        )
        plot = next(data["image/png"] for data in outputs if "image/png" in data)
        (BOOK / "_static" / "headline.png").write_bytes(b64decode(plot))


def refuse_if_edited(page: Path) -> None:
    notebook = nbformat.read(page, 4) if page.exists() else None
    if notebook and digest(notebook) != notebook.metadata.get("refreshed"):
        raise RankCFError(
            f"{page} was edited, but is made from {DATASET_TEMPLATE.name}. Carry the edit there, "
            "delete the page, and refresh again."
        )


def refresh(paths: list[Path]) -> None:
    """The pairs, and then the data sets' pages, which one of the pairs is the template of."""
    pages = [
        path.with_suffix(".ipynb") for path in paths if path.parent.name == "datasets"
    ]
    scripts = dict.fromkeys(
        path.with_suffix(".py") for path in paths if path.parent.name != "datasets"
    )
    for script in scripts:  # find any conflict before the long work
        if not (script.exists() or script.with_suffix(".ipynb").exists()):
            raise RankCFError(f"There is no page {script}.")
        edited_one(script)
    for page in pages:
        refuse_if_edited(page)
    for script in scripts:
        print(script, flush=True)
        refresh_pair(script)
    for page in pages:
        print(
            page if find(page.stem) else f"{page} is kept: its data is not at hand.",
            flush=True,
        )
        if find(page.stem):
            executed = from_template(DATASET_TEMPLATE, page.stem, dataset=page.stem)
            refuse_if_edited(page)
            write(executed, page)


def every_page() -> list[Path]:
    scripts = [
        path for path in BOOK.rglob("*.py") if path.read_bytes().startswith(b"# ---")
    ]
    found = [
        *scripts,
        *BOOK.rglob("*.ipynb"),
        *(BOOK / "datasets" / f"{name}.ipynb" for name in all_datasets()),
    ]
    wanted = {path for path in found if ".ipynb_checkpoints" not in path.parts}
    return sorted(wanted)


if __name__ == "__main__":
    try:
        refresh([Path(name).resolve() for name in sys.argv[1:]] or every_page())
    except RankCFError as error:
        sys.exit(f"Error: {error}")
