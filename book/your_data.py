"""Copy the book, and add two pages about the reader's ratings: your_data.py FOLDER DATA [READING]"""

import shutil
import sys
from pathlib import Path

from pages import BOOK, DATASET_TEMPLATE, from_template, write

from rankcf import RankCFError, read_ratings
from rankcf.experiments.parameters import parse_settings

CONTENTS = """parts:
  - caption: Your data
    chapters:
"""


def add_pages(folder: Path, dataset: str, reading: str = "") -> None:
    ratings = read_ratings(dataset, **parse_settings(reading))
    name = ratings.name
    shutil.copytree(
        BOOK, folder / "book", ignore=shutil.ignore_patterns(".*", "__pycache__")
    )
    for file in ("_config.yml", "genindex.md"):
        shutil.copy(BOOK.parent / file, folder)
    question = f"Does ranking beat rating on {name}?"
    pages = [
        (DATASET_TEMPLATE, name, "datasets/yours"),
        (BOOK / "studies/ingredients.ipynb", question, "studies/your-answer"),
    ]
    if ratings.events:
        print(
            f"{name} holds events, so it cannot say whether ranking beats rating.",
            file=sys.stderr,
        )
        del pages[1]
    own = CONTENTS + "".join(f"      - file: book/{path}\n" for *_, path in pages)
    contents = (BOOK.parent / "_toc.yml").read_text("utf-8").replace("parts:\n", own, 1)
    (folder / "_toc.yml").write_text(contents, "utf-8")
    for template, title, path in pages:
        print(f"Running {template.stem} on {name}", file=sys.stderr, flush=True)
        page = from_template(template, title, dataset=dataset, reading=reading)
        write(page, folder / "book" / f"{path}.ipynb")


if __name__ == "__main__":
    try:
        add_pages(Path(sys.argv[1]), *sys.argv[2:])
    except RankCFError as error:
        sys.exit(
            f'Error: {error}\nGive reading options as in: make book DATA=my.csv READING="user=kunde"'
        )
