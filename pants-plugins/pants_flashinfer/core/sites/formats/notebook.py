"""Jupyter notebooks: only code cells are live."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats import code_blocks
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement, not_live
from pants_flashinfer.core.sites.syntax.excerpt import Excerpt
from pants_flashinfer.core.sites.syntax.numbered_strings import parse_json

_PIECE = regex(r"[^\\]+|\\(?:u[0-9a-fA-F]{4}|.)")
_ESCAPES = {r"\n": "\n", r"\t": "\t", r"\"": '"', r"\\": "\\", r"\/": "/", r"\r": " "}
_SHELL_CELL = regex(r"%%(?:bash|sh|script)\b")


def read(text: Text, names: Names) -> Iterator[Statement]:
    notebook = parse_json(text, keep_escapes=True)
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise Unreadable("it is not a notebook with cells")
    inert_start = 0
    for cell in cells:
        kind, source = cell.get("cell_type"), cell.get("source")
        strings = source if isinstance(source, list) else [source]
        pieces = [piece for each in strings if isinstance(each, Text) for piece in _decoded(each)]
        if not pieces or not isinstance(kind, Text) or kind.value != "code":
            continue
        yield not_live(text.cut(inert_start, pieces[0].start - text.start), reasons.OUTPUT)
        inert_start = pieces[-1].end - text.start
        code = Excerpt(pieces, text)
        language = "sh" if _SHELL_CELL.match(code.text.value) else "python"
        yield from code_blocks.read(code, language, names)
    yield not_live(text.cut(inert_start), reasons.OUTPUT)


def _decoded(string: Text) -> Iterator[Text]:
    for piece in string.find(_PIECE):
        is_escape = piece.value.startswith("\\")
        yield Text(_ESCAPES.get(piece.value, "_"), piece.start) if is_escape else piece
