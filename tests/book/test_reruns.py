"""Every chapter and study on a second data set: text ids, no titles, and a scale of 0 to 8."""

from pathlib import Path

import papermill
import polars as pl
import pytest

import rankcf
from rankcf_book.notebooks import closing_words, declared_parameters, run_notebook

BOOK = Path(__file__).parents[2] / "book"
FOLDERS = ("foundations", "methods", "studies")
NOTEBOOKS = sorted(path for folder in FOLDERS for path in BOOK.glob(f"{folder}/*.ipynb"))


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    frame = rankcf.synthetic(150, 120, 4000, seed=5, activity_spread=0.5).to_frame()
    ids = {"user": pl.format("reader-{}", "user"), "item": pl.format("isbn {}", "item")}
    path = tmp_path_factory.mktemp("second") / "second.csv"
    frame.with_columns(**ids, rating=2 * pl.col("rating") - 2).write_csv(path)
    return str(path)


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_on_other_data(notebook, second, tmp_path):
    executed = run_notebook(notebook, {"dataset": second}, tmp_path / "out.ipynb")
    if notebook.parent.name == "studies":
        assert closing_words(executed).endswith(".")
        assert (tmp_path / "out.json").exists()
        answer, opening = (executed.cells[at].outputs[-1].data["text/markdown"] for at in (-1, 1))
        assert answer in opening and f"rankcf run {notebook.stem} -p dataset {second}" in opening


def test_plain_papermill_parses_every_parameters_cell(caplog):
    for notebook in [*NOTEBOOKS, *BOOK.glob("experiments/*.ipynb")]:
        assert set(papermill.inspect_notebook(notebook)) >= set(declared_parameters(notebook))
    assert "Unable to parse" not in caplog.text


def test_plain_papermill_takes_and_refuses_what_rankcf_run_does(second, tmp_path):
    def run(**values):
        given = {"dataset": second, "methods": "svd", "save_as": str(tmp_path / "out")} | values
        papermill.execute_notebook(BOOK / "experiments/compare.ipynb", tmp_path / "o.ipynb", given)
        return rankcf.Comparison.load(tmp_path / "out.json")

    title = run(published="true", protocol="given-n", given=12).title
    assert "12 ratings of each user given" in title
    assert "published settings" in title
    for values, message in (({"sede": 1}, "Did you mean 'seed'"), ({"splits": "x"}, "like 1")):
        with pytest.raises(papermill.PapermillExecutionError, match=message) as error:
            run(**values)
        assert "parameters.check()" in error.value.source
