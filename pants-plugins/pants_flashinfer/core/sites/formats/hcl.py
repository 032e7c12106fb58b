"""HCL (bake files, Terraform, Packer) as a tree of blocks and attributes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.sites.meaning import tree
from pants_flashinfer.core.sites.meaning.evidence import Document
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement

_TOKEN = regex(
    r"(?P<comment>(?:#|//).*|/\*(?s:.*?)(?:\*/|\Z))"
    r'|"(?P<string>(?:\$\{[^}\n]{0,200}\}|\\.|[^"\\\n])*)"?'
    r"|<<-?(?P<delimiter>\w+)\n(?P<heredoc>(?s:.*?))(?:\n[ \t]*(?P=delimiter)\b|\Z)"
    r"|(?P<name>[\w.-]+)|[=!<>]=|[{}\[\]()=:,?\n]"
)
_COMPARED = "=="
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


def read(text: Text, names: Names) -> Iterator[Statement]:
    return tree.read(_body(text, _TOKEN.finditer(text.value), "", 0), names, Document.MANIFEST)


def _body(text: Text, tokens: Iterator[re.Match[str]], closer: str, depth: int) -> tree.Node:
    """Everything up to `closer`. A block goes under its last label, an attribute under its name."""
    if depth > tree.DEEPEST:
        raise Unreadable(tree.TOO_DEEP)
    attributes: dict[str, tree.Node] = {}
    others: list[tree.Node] = []
    key, label, operands = "", "", list[tree.Node]()
    for token in tokens:
        symbol = token[0]
        if token["string"] is not None or token["heredoc"] is not None:
            string = text.group(token, "heredoc" if token["delimiter"] else "string")
            label = string.value
            operands.append(string)
        elif token["name"]:
            label = symbol
        elif symbol in "=:" and not key:
            key, operands = label, []
        elif symbol == "{" and not key and closer != "]":
            others.append({label: _body(text, tokens, "}", depth + 1)})
            operands = []
        elif symbol in _CLOSERS:
            operands.append(_body(text, tokens, _CLOSERS[symbol], depth + 1))
        elif symbol in ("==", "!="):
            # A version that is compared is not one that is chosen.
            key = _COMPARED
        elif symbol in ("\n", ",", closer):
            if not key:
                others += operands
            elif key != _COMPARED:
                attributes[key] = operands[0] if len(operands) == 1 else operands
            key, label, operands = "", "", []
            if symbol == closer:
                break
    else:
        if closer:
            raise Unreadable(f"it is not valid HCL (a `{closer}` is missing)")
        if key:
            attributes[key] = operands
    if not attributes:
        return others
    return {**attributes, "": others}
