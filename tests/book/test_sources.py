"""The notebooks match their sources, and the manual's examples run. nbval checks the outputs."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import numpy as np
import pytest

import rankcf
from rankcf.report.chapters import chapter
from rankcf_book.manifest import all_datasets

ROOT = Path(__file__).parents[2]
SOURCES = sorted(
    path for path in ROOT.glob("book/**/*.py") if path.read_bytes().startswith(b"# ---")
)
CHAPTERS = [path for path in SOURCES if path.parent.name in ("foundations", "methods")]
HIDING = {"hide-input", "hide-cell", "remove-input", "remove-cell"}
MANUAL = sorted(ROOT.glob("book/manual/*.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_a_notebook_is_its_source_executed(source):
    notebook = nbformat.read(source.with_suffix(".ipynb"), 4)

    def content(cells):
        return [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in cells]

    assert content(notebook.cells) == content(jupytext.read(source).cells), "run make refresh"
    assert jupytext.read(source).metadata.jupytext.formats == "ipynb,py:percent"
    assert notebook.metadata.jupytext.formats == "ipynb,py:percent"
    assert_executed(notebook)


@pytest.mark.parametrize("name", all_datasets())
def test_a_data_sets_page_is_the_template_executed(name):
    page = nbformat.read(ROOT / f"book/datasets/{name}.ipynb", 4)
    template = jupytext.read(ROOT / "book/studies/dataset.py")
    (injected,) = (
        one for one in page.cells if "injected-parameters" in one.metadata.get("tags", ())
    )
    assert f'dataset = "{name}"' in injected.source
    own = [cell.source for cell in page.cells[1:] if cell is not injected]
    assert own == [cell.source for cell in template.cells[1:]], "run make refresh"
    assert_executed(page)


@pytest.mark.parametrize("source", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_has_exercises_and_visible_cells_that_stand_alone(source):
    code = [cell for cell in jupytext.read(source).cells if cell.cell_type == "code"]
    tags = [set(cell.metadata.get("tags", ())) for cell in code]
    assert 3 <= sum("hide-cell" in own for own in tags) <= 5
    visible = [cell.source for cell, own in zip(code, tags, strict=True) if not own & HIDING]
    check = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
    undefined = subprocess.run(check, input="\n".join(visible).encode(), capture_output=True)
    assert undefined.returncode == 0, undefined.stdout.decode()


def test_borrowing_from_a_chapter_runs_no_example(capsys):
    assert chapter("metrics").gain(np.array([1, 3])) == pytest.approx([1, 7])
    assert not hasattr(chapter("metrics"), "ratings")
    assert capsys.readouterr().out == ""
    with pytest.raises(rankcf.RankCFError, match="Did you mean 'listcf'"):
        chapter("listfc")


def assert_executed(notebook):
    for folder in (ROOT, os.environ.get("RANKCF_DATA") or ROOT):
        assert f"{Path(folder).resolve()}/" not in str(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for cell in code:
        images = [output for output in cell.outputs if "image/png" in output.get("data", {})]
        assert len(images) == ("mystnb" in cell.metadata and "image" in cell.metadata.mystnb)
        if "figure" in cell.metadata.get("mystnb", ()):  # or each output would get its caption
            assert len(cell.outputs) == 1, cell.source
        assert not [output for output in cell.outputs if output.get("name") == "stderr"]


@pytest.mark.parametrize(
    "page",
    [page for page in (*MANUAL, ROOT / "README.md") if blocks(page, "python")],
    ids=lambda path: path.stem,
)
def test_python_examples_run(page, tmp_path):
    subprocess.run(
        [sys.executable, "-c", "\n".join(blocks(page, "python"))], cwd=tmp_path, check=True
    )


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if blocks(page, "console")], ids=lambda path: path.stem
)
def test_commands_run(page, small, tmp_path):
    frame = small.to_frame()
    train, test = rankcf.holdout(frame.filter(frame["item"] < 600))
    train.to_frame().write_csv(tmp_path / "ratings.csv")
    test.to_frame().write_csv(tmp_path / "pairs.csv")
    new_user = {name: value for name, value in os.environ.items() if name != "RANKCF_DATA"}
    for name, language in (("approval.py", "python"), ("als.py", "py")):
        (tmp_path / name).write_text(blocks(ROOT / "book/manual/adding-a-method.md", language)[0])
    for line in "".join(blocks(page, "console")).splitlines():
        if line.startswith(("rankcf ", "python ")):
            words = shlex.split(line.replace("rankcf ", "python -m rankcf ", 1))[1:]
            subprocess.run([sys.executable, *words], cwd=tmp_path, env=new_user, check=True)
