"""JSON and TOML."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.meaning import tree
from pants_flashinfer.core.sites.meaning.evidence import Document
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement
from pants_flashinfer.core.sites.syntax.numbered_strings import parse_json, parse_toml

_PYPROJECT_TABLES = {"project", "tool", "dependency-groups", "pypi-dependencies"}


def read_json(text: Text, names: Names, document: Document = Document.DATA) -> Iterator[Statement]:
    return tree.read(parse_json(text), names, document)


def read_toml(text: Text, names: Names, document: Document = Document.DATA) -> Iterator[Statement]:
    table = parse_toml(text)
    if document is Document.DATA and _PYPROJECT_TABLES & table.keys():
        document = Document.MANIFEST
    return tree.read(table, names, document)
