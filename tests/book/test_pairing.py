"""An edit to either half of a pair survives a refresh. And the reader's data joins the book."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_server.utils import ensure_async
from jupytext import TextFileContentsManager

ROOT = Path(__file__).parents[2]


@pytest.fixture
def page(tmp_path):
    """The .py of a refreshed pair, in a copy of the book's tools."""
    shutil.copy(ROOT / "jupytext.toml", tmp_path)
    for name in ("refresh.py", "pages.py"):
        shutil.copy(ROOT / "book" / name, tmp_path)
    header = (ROOT / "book/index.py").read_text("utf-8").partition("# %%")[0]
    (tmp_path / "page.py").write_text(header + "# %%\n1 + 1\n")
    assert refresh(tmp_path / "page.py").returncode == 0
    return tmp_path / "page.py"


def refresh(page):
    command = [sys.executable, page.with_name("refresh.py"), page]
    return subprocess.run(command, capture_output=True, text=True)


def result(page):
    return nbformat.read(page.with_suffix(".ipynb"), 4).cells[0].outputs[0].data["text/plain"]


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_edits_pass_both_ways_through_jupyter_and_survive(page):
    manager = TextFileContentsManager(root_dir=str(page.parent))
    edit(page, "1 + 1", "1 + 2")
    model = asyncio.run(ensure_async(manager.get("page.ipynb")))
    assert model["content"].cells[0].source == "1 + 2"
    model["content"].cells[0].source = "1 + 3"
    asyncio.run(ensure_async(manager.save(model, "page.ipynb")))
    assert "1 + 3" in page.read_text()
    refresh(page)
    assert result(page) == "4"


@pytest.mark.parametrize(("edited", "other"), [(".py", ".ipynb"), (".ipynb", ".py")])
def test_the_edited_half_wins_though_the_other_is_newer(page, edited, other):
    edit(page.with_suffix(edited), "1 + 1", "2 + 5")
    os.utime(page.with_suffix(edited), (0, 0))
    refresh(page)
    assert result(page) == "7"
    assert "2 + 5" in page.with_suffix(other).read_text()


def test_two_different_edits_stop_the_refresh(page):
    edit(page, "1 + 1", "1 + 2")
    edit(page.with_suffix(".ipynb"), "1 + 1", "1 + 3")
    assert "both edited" in refresh(page).stderr
    assert "1 + 2" in page.read_text()
    assert "1 + 3" in page.with_suffix(".ipynb").read_text()


def test_the_readers_pages_join_a_copy_of_the_book(tastes, tmp_path):
    data = tmp_path / "my <b> $data.csv"
    tastes.rename({"user": "kunde"}).write_csv(data)
    command = [sys.executable, ROOT / "book/assemble.py", tmp_path / "copy", "--data", data]
    subprocess.run([*command, "--reading", "user=kunde"], check=True)
    answer = nbformat.read(tmp_path / "copy/book/studies/your-answer.ipynb", 4)
    assert answer.cells[0].source.startswith(r"# Does ranking beat rating on my \<b\> \$data.csv?")
    opening = answer.cells[1].outputs[0].data["text/markdown"]
    assert all(words in opening for words in ("Overlap weighting", "beat item mean", "user=kunde"))
    front = nbformat.read(tmp_path / "copy/book/index.ipynb", 4).cells[0].source
    assert "datasets/yours.ipynb" in front and "studies/your-answer.ipynb" in front
    assert "book/datasets/yours" in (tmp_path / "copy/_toc.yml").read_text()
