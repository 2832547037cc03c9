"""Copy the book's sources into a folder for Jupyter Book, with the reader's data and results."""

import argparse
import shutil
import sys
import warnings
from pathlib import Path

import nbformat
from pages import BOOK, DATASET_TEMPLATE, from_template, retitled, write

from rankcf import DataWarning, RankCFError, read_ratings
from rankcf.experiments.parameters import parse_settings
from rankcf.experiments.records import read_record, results_folder
from rankcf.report.tables import markdown_text
from rankcf_book.manifest import studies
from rankcf_book.rerendering import new_to, run_again

Pages = dict[str, str]  # each added page's title, by its path under book/


def assemble(folder: Path, data: str, reading: str, results: str) -> None:
    given = given_records(Path(results).expanduser()) if results else []
    hidden = shutil.ignore_patterns(".*", "__pycache__")
    shutil.copytree(BOOK, folder / "book", ignore=hidden)
    for file in ("_config.yml", "_toc.yml", "genindex.md"):
        shutil.copy(BOOK.parent / file, folder)
    records = shutil.copytree(results_folder(), folder / "data" / "results")
    for path in given:
        shutil.copy(path, records / path.parent.name)
    added = data_pages(folder, data, reading) if data else {}
    for path in sorted(folder.glob("book/**/*.ipynb")):
        if new_to(page := nbformat.read(path, 4), records):
            say(f"Running {path.parent.name}/{path.stem} on the new records")
            run_again(page, records, path.parent.name in ("findings", "book"))
            write(page, path, records)
            # A cell that could not run leaves no figure for the text to refer to.
            edit(folder / "_config.yml", "suppress_warnings: [", "ref.numref, ")
    if added := added | run_pages(folder, given, records):
        link_from_the_front(folder, added)


def given_records(results: Path) -> list[Path]:
    found = sorted(results.glob("*/*.json"))
    for name in {path.parent.name for path in found} - set(studies()):
        say(f"{results / name} is not named for a study, and is not used.")
    if not (found := [path for path in found if path.parent.name in studies()]):
        raise RankCFError(
            f"{results} holds no record as STUDY/DATA.json. "
            "Write some with: rankcf reproduce --study NAME --folder FOLDER"
        )
    for path in found:
        read_record(path)  # so that a damaged one is named before the long work
    return found


def data_pages(folder: Path, data: str, reading: str) -> Pages:
    """A profile of the reader's data, and the book's central question asked of it."""
    try:
        ratings = read_ratings(data, **parse_settings(reading))
    except RankCFError as error:
        example = 'make book DATA=my.csv READING="user=kunde"'
        raise RankCFError(f"{error}\nGive reading options as in: {example}") from None
    question = f"Does ranking beat rating on {ratings.name}?"
    pages = [
        (DATASET_TEMPLATE, ratings.name, "datasets/yours"),
        (BOOK / "studies/ingredients.ipynb", question, "studies/your-answer"),
    ]
    if ratings.events:
        say(f"{ratings.name} holds events, so cannot say whether ranking beats rating.")
        del pages[1]
    for template, title, path in pages:
        say(f"Running {template.stem} on {ratings.name}")
        page = from_template(template, title, dataset=data, reading=reading)
        write(page, folder / "book" / f"{path}.ipynb")
    return {path: title for _, title, path in pages}


def run_pages(folder: Path, given: list[Path], records: Path) -> Pages:
    """The executed notebooks that `rankcf reproduce` left beside the reader's records."""
    pages = {}
    for number, path in enumerate(given, 1):
        if path.with_suffix(".ipynb").exists():
            name = f"studies/your-run-{number}"
            pages[name] = f"Your run of {path.parent.name} on {path.stem}"
            page = retitled(nbformat.read(path.with_suffix(".ipynb"), 4), pages[name])
            write(page, folder / "book" / f"{name}.ipynb", records)
    return pages


def link_from_the_front(folder: Path, pages: Pages) -> None:
    files = "".join(f"      - file: book/{path}\n" for path in pages)
    part = f"  - caption: Your results\n    chapters:\n{files}"
    edit(folder / "_toc.yml", "parts:\n", part)
    front = nbformat.read(folder / "book/index.ipynb", 4)
    links = (f"- [{markdown_text(one)}]({path}.ipynb)" for path, one in pages.items())
    box = "\n".join(["```{admonition} Your results", *links, "```"])
    title, _, rest = front.cells[0].source.partition("\n")
    front.cells[0].source = f"{title}\n\n{box}\n{rest}"
    nbformat.write(front, folder / "book/index.ipynb")


def edit(path: Path, after: str, addition: str) -> None:
    text = path.read_text("utf-8")
    if addition not in text:
        path.write_text(text.replace(after, after + addition, 1), "utf-8")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for option in ("--data", "--reading", "--results"):
        parser.add_argument(option, default="")
    warnings.simplefilter("ignore", DataWarning)  # the pages show them
    try:
        assemble(**vars(parser.parse_args()))
    except RankCFError as error:
        sys.exit(f"Error: {error}")
