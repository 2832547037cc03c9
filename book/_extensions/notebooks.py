"""What the built book adds to its notebooks: downloads, launch buttons and Plotly's script."""

import json
import os
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import SphinxError

from rankcf_book.rerendering import new_to

BRANCH = "notebooks"  # where the workflow puts the copies that install rankcf


def repository() -> str:
    return os.environ.get("BOOK_REPOSITORY", "").removesuffix("/").removesuffix(".git")


def add_launch_buttons(app: Sphinx, config: Config) -> None:
    if url := repository():
        buttons = {
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        }
        if url.startswith("https://github.com/"):
            buttons["colab_url"] = "https://colab.research.google.com"
        config.html_theme_options |= {
            "repository_url": url,
            "repository_branch": BRANCH,
            "launch_buttons": buttons,
        }


def refuse_old_figures(app: Sphinx, page: str, source: list[str]) -> None:
    is_notebook = Path(app.env.doc2path(page)).suffix == ".ipynb"
    records = Path(app.srcdir, "data", "results")
    if is_notebook and (new := new_to(json.loads(source[0]), records)):
        raise SphinxError(
            f"{page} was not run on today's record of {new[0]}. Build with `make site`, "
            "which runs it again, or run `make refresh` first."
        )


def add_plotly(
    app: Sphinx,
    page: str,
    template: str,
    context: dict[str, Any],
    tree: nodes.document | None,
) -> None:
    if "Plotly.newPlot" in context.get("body", ""):
        app.add_js_file("plotly.min.js")


def finish(app: Sphinx, error: Exception | None) -> None:
    site = Path(app.outdir)
    if error or app.builder.format != "html":
        return
    shutil.copy(
        str(files("plotly") / "package_data" / "plotly.min.js"), site / "_static"
    )
    for path in site.glob("_sources/**/*.ipynb"):
        notebook = json.loads(
            (app.srcdir / path.relative_to(site / "_sources")).read_bytes()
        )
        notebook["metadata"].pop("jupytext", None)  # a download has no script beside it
        if url := repository():
            install = f'%pip install --quiet "rankcf[book,tune] @ git+{url}.git"'
            cell = {
                "cell_type": "code",
                "id": "install",
                "metadata": {},
                "source": install,
            }
            notebook["cells"].insert(0, cell | {"execution_count": None, "outputs": []})
        text = json.dumps(notebook, indent=1)
        path.write_text(text, "utf-8")
        # A page opened as a file may load a script, but may not fetch or download its neighbour.
        call = f"saveNotebook({json.dumps(path.name)}, {json.dumps(text)});"
        path.with_suffix(".js").write_text(call, "utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", add_launch_buttons)
    app.connect("source-read", refuse_old_figures)
    app.connect("html-page-context", add_plotly)
    app.connect("build-finished", finish)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
