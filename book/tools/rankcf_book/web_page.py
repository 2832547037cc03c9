"""An executed notebook as one HTML page that needs no other file. Text stays text."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from rankcf.errors import require_extra
from rankcf.files import atomic_path

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
table { display: block; overflow-x: auto; border-collapse: collapse; font-size: .9rem; margin: 1rem 0 }
th, td { padding: .25rem .5rem; border-bottom: 1px solid #ddd }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f4f4f4; padding: .5rem }
img { max-width: 100% } figure { margin: 1rem 0 } summary, figcaption { color: #555; font-size: .85rem }
"""


def write_web_page(notebook: Any, path: Path) -> None:
    title = escape(notebook.cells[0].source.partition("\n")[0].lstrip("# "))
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    page = [f'<!doctype html><html lang="en">{head}<title>{title}</title><style>{STYLE}</style>']
    with atomic_path(path) as scratch:
        scratch.write_text("\n".join([*page, *_parts(notebook), "</html>"]), "utf-8")


def _parts(notebook: Any) -> Iterator[str]:
    """The prose and the outputs, and then all the code, folded."""
    markdown = require_extra("markdown_it", "book").MarkdownIt("js-default").disable("image")
    for cell in notebook.cells:
        if "remove-cell" in cell.metadata.get("tags", ()):
            continue
        if cell.cell_type == "markdown":  # whose links lead to pages of the book
            text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", cell.source)
            yield markdown.render(re.sub(r"\$(\w)\$", r"*\1*", text))
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if "text/markdown" in data:
                yield markdown.render(data["text/markdown"])
            elif "image/png" in data:
                caption = escape(output.metadata.get("image/png", {}).get("alt", ""))
                image = (
                    f'<img src="data:image/png;base64,{escape(data["image/png"])}" alt="{caption}">'
                )
                yield f"<figure>{image}<figcaption>{caption}</figcaption></figure>"
            elif output.get("name") == "stdout" or "text/plain" in data:
                yield f"<pre>{escape(output.get('text') or data['text/plain'])}</pre>"
    code = "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    yield f"<details><summary>The code</summary><pre>{escape(code)}</pre></details>"
