"""A reader's rerun becomes the book, and a reader's edit gets an explanation."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import rankcf
from rankcf import RankCFError
from rankcf.experiments.records import results_folder
from rankcf_book import examples, failed_checks, rerendering
from rankcf_book.manifest import studies
from rankcf_book.reproduce import Job, reproduce

ROOT = Path(__file__).parents[2]


def words(page):
    outputs = (one.get("data", {}) for cell in page.cells for one in cell.get("outputs", ()))
    prose = (cell.source for cell in page.cells if cell.cell_type == "markdown")
    return "\n".join([*prose, *(data.get("text/markdown", "") for data in outputs)])


def test_every_page_was_run_on_todays_records():
    for path in ROOT.glob("book/**/*.ipynb"):
        assert rerendering.new_to(json.loads(path.read_bytes()), results_folder()) == [], path


def test_a_studys_name_is_that_of_its_notebook_or_of_no_notebook():
    notebooks = {path.stem for path in ROOT.glob("book/studies/*.py")} - {"dataset"}
    assert notebooks == {name for name, one in studies().items() if one.notebook.stem == name}
    assert not set(studies()) & {path.stem for path in ROOT.glob("book/experiments/*.py")}


def test_a_change_to_tuned_keeps_our_tuning_or_its_budget(tmp_path):
    def job(**given):
        return Job("tuned", studies()["tuned"], "coat", tmp_path, given=given)

    assert list(job(splits=2).inputs) == ["tuning"]
    assert not job(seed=1).inputs and job(seed=1).parameters["trials"] == 25


def test_a_rerun_never_replaces_our_records():
    with pytest.raises(RankCFError, match="Give another --folder"):
        next(reproduce(results_folder(), ["thesis"], ["ml-small"], given={"splits": "2"}))


def test_a_rerun_on_any_data_is_rendered_and_a_failing_claim_is_shown(tastes, tmp_path):
    tastes.rename({"user": "kunde"}).write_csv(data := tmp_path / "mine.csv")
    given = {"settings": "neighbors=7", "splits": "2", "reading": "user=kunde"}
    mine = tmp_path / "mine"
    for status in ("written", "current"):
        assert next(reproduce(mine, ["thesis"], [str(data)], given=given)).status == status
    record = rankcf.Comparison.load(mine / "thesis/mine.csv.json")
    assert record.entry("listcf")["settings"]["neighbors"] == 7 and record.result["splits"] == 2
    figure = f"{record.mean('listcf'):.3f}"
    page = (mine / "thesis/mine.csv.html").read_text("utf-8")
    assert page.index("The answer on") < page.index(f"{figure} (0.")  # beside the printed one

    # In their run on MovieLens-1M, the two winners have changed places.
    text = (results_folder() / "thesis/ml-1m.json").read_text("utf-8")
    swapped = text.replace('"label": "listcf"', "~~").replace(
        '"label": "vsrank"', '"label": "listcf"'
    )
    (mine / "thesis/ml-1m.json").write_text(swapped.replace("~~", '"label": "vsrank"'), "utf-8")
    command = [sys.executable, ROOT / "book/assemble.py", tmp_path / "copy", "--results", mine]
    subprocess.run(command, check=True)
    said = words(nbformat.read(tmp_path / "copy/book/findings/thesis.ipynb", 4))
    assert figure in said and "From your run of thesis on mine.csv." in said
    assert "From our records." in said and "ListCF is behind VSRank" in said
    assert "fails on your results:** On MovieLens-1M, ListCF beats VSRank" in said
    assert "your records do not hold" not in said
    assert "your-run-" in (tmp_path / "copy/_toc.yml").read_text()
    audit = "book/findings/audit.ipynb"
    assert (tmp_path / "copy" / audit).read_bytes() == (ROOT / audit).read_bytes()


def test_a_record_that_lacks_a_method_never_stops_a_page(tmp_path):
    folder = shutil.copytree(results_folder() / "thesis", tmp_path / "thesis")
    code = 'from rankcf_book.findings import recorded\nrecorded("thesis")["ml-1m"].mean("absent")'
    cells = [nbformat.v4.new_markdown_cell("# A"), *map(nbformat.v4.new_code_cell, (code, "1 + 1"))]
    plot = "from rankcf.report import notebook, plots\nnotebook.show_text('A note')\n"
    plot += "notebook.show(plots.figure()[0], 'A plot', 'plot')"
    page = nbformat.v4.new_notebook(cells=[*cells, nbformat.v4.new_code_cell(plot)])
    rerendering.run_again(page, folder.parent, True)
    assert "your records do not hold" in words(page) and page.cells[-3].outputs
    assert page.cells[-2].source == "A note" and len(page.cells[-1].outputs) == 1


def test_a_plain_build_refuses_a_page_whose_record_has_changed(tmp_path):
    shutil.copytree(ROOT / "book/_extensions", tmp_path / "extensions")
    shutil.copytree(results_folder() / "thesis", tmp_path / "data/results/thesis")
    page = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell('recorded("thesis")')])
    nbformat.write(page, tmp_path / "index.ipynb")
    settings = 'import sys\nsys.path.append("extensions")\nextensions = ["myst_nb", "notebooks"]'
    (tmp_path / "conf.py").write_text(settings + '\nnb_execution_mode = "off"')
    command = [sys.executable, "-m", "sphinx", tmp_path, tmp_path / "out"]
    built = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert built.returncode and "was not run on today's record" in built.stderr


def test_a_check_that_fails_says_what_differs(monkeypatch):
    shell = InteractiveShell()
    monkeypatch.setattr(failed_checks, "get_ipython", lambda: shell)
    failed_checks.explain_from_now_on()
    code = "import numpy as np\na = np.arange(4)\nassert np.allclose(a, [0, 1, 2, 3.5])"
    said = str(shell.run_cell(code).error_in_exec)
    assert "differ in 1 of 4 values, by up to 0.5" in said and "that may be fine" in said


def test_a_chapters_function_stands_in_a_comparison(tastes):
    def shifted_means(matrix, user, items):
        return np.nan_to_num(np.nanmean(matrix[:, :-1], axis=0))[items] + np.nanmax(matrix[user])

    mine = examples.as_method("mine", shifted_means)
    found = rankcf.compare(tastes, [mine, rankcf.Entry("item-mean", {"damping": 0})])
    assert found.mean("mine") == pytest.approx(found.mean("item-mean"), abs=1e-4)
    model = mine(rescale=False).fit(rankcf.read_ratings(tastes))
    scores = [model.rank_for({101: stars}, [102])["score"][0] for stars in (2, 5)]
    assert scores[1] - scores[0] == pytest.approx(3)
