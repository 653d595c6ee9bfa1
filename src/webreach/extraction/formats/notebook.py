"""A Jupyter notebook as its cells, each with the text that it put out."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webreach.extraction.document import Document
from webreach.extraction.formats.text import markdown_title
from webreach.extraction.markdown import fenced

_TEXT_TYPES = ("text/markdown", "text/plain", "text/latex")
_INLINE_DATA = r"data:[\w/+.-]{1,80};base64,[\w+/=]*"
_COLOR_CODE = r"\x1b\[[\d;]*[A-Za-z]"
_NOTE = 'This notebook is given as its cells and their text outputs. Use view="raw" for its JSON.'


def convert_notebook(text: str) -> Document | None:
    """None if the text is other JSON, or is damaged."""
    try:
        notebook = json.loads(text)
        if not isinstance(notebook["nbformat"], int):
            return None
        about = notebook.get("metadata", {})
        language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language") or ""
        language = language if re.fullmatch(r"[\w+#-]{1,20}", language) else ""
        markdown = "\n\n".join(block for cell in notebook["cells"] for block in _blocks(cell, language))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    markdown = markdown.encode(errors="replace").decode()  # JSON can spell half of a character
    return Document(markdown, "application/x-ipynb+json", markdown_title(markdown), notes=(_NOTE,))


def _blocks(cell: dict[str, Any], language: str) -> Iterator[str]:
    if source := _joined(cell["source"]):
        kind = cell["cell_type"]
        yield source if kind == "markdown" else fenced(source, language if kind == "code" else "")
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        shown = next((data[kind] for kind in _TEXT_TYPES if kind in data), None) or output.get("text", "")
        if "ename" in output:
            shown = "\n".join(output.get("traceback", ())) or f"{output['ename']}: {output.get('evalue')}"
        # A progress bar writes its line again and again.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in _joined(shown).split("\n")]
        if text := re.sub(_COLOR_CODE, "", "\n".join(lines)):
            yield fenced(text, "output")
        if any(kind.startswith("image/") for kind in data):
            yield "[image output, left out]"
        elif data and (not text or re.fullmatch(r"<[\w.]+(?: object)?(?: at \w+)?>", text)):
            yield "[rich output, left out]"


def _joined(lines: str | list[str]) -> str:
    return re.sub(_INLINE_DATA, "data:…", "".join(lines)).strip("\n")
