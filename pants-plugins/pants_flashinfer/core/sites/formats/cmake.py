"""CMake's commands."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import tree
from pants_flashinfer.core.sites.meaning.evidence import Document
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement, cleared, not_live

_TOKEN = regex(r'#\[(=*)\[(?s:.*?)(?:\]\1\]|\Z)|#.*|"[^"\\]*(?:\\(?s:.)[^"\\]*)*"?|[()]|[^\s()"#]+')
_KEYWORD = regex(r"[A-Z][A-Z_]+")
_HANDLES_TEXT = {"if", "elseif", "while", "string"}


def read(text: Text, names: Names) -> Iterator[Statement]:
    for name, arguments in _commands(text):
        if name in _HANDLES_TEXT or not arguments:
            continue
        whole = Text.spliced(arguments)
        if name == "message":
            yield not_live(whole, reasons.MESSAGE)
        elif name == "project":
            yield cleared(whole, reasons.ANOTHER_THING.about("the project itself"))
        elif name == "find_package" and "EXACT" not in whole.value:
            yield cleared(whole, reasons.COMPARISON)
        else:
            node = {f"{name}()": _as_tree(name, arguments)}
            yield from map(Statement.of_other_code, tree.read(node, names, Document.MANIFEST))


def _commands(text: Text) -> Iterator[tuple[str, list[Text]]]:
    name, arguments, depth = "", list[Text](), 0
    for token in text.find(_TOKEN):
        if token.value == "(":
            depth += 1
        elif token.value == ")" and depth:
            depth -= 1
            if not depth:
                yield name, arguments
                arguments = []
        elif token.value.startswith("#"):
            continue
        elif depth:
            arguments.append(token)
        else:
            name = token.value.lower()
    if depth:
        raise Unreadable("it is not valid CMake (a `)` is missing)")


def _as_tree(name: str, arguments: list[Text]) -> tree.Node:
    if name == "set":
        plain = [argument.value for argument in arguments]
        end = plain.index("CACHE") if "CACHE" in plain else None
        return {plain[0]: [argument.unquoted() for argument in arguments[1:end]]}
    # Other commands take `KEYWORD value...`, as in `GIT_TAG v1.0` or `COMMAND pip install x`.
    groups: dict[str, list[Text]] = {}
    keyword = "name"
    for argument in arguments:
        if _KEYWORD.fullmatch(argument.value):
            keyword = str(argument.start) if argument.value in groups else argument.value
        else:
            groups.setdefault(keyword, []).append(argument)
    return {
        key: group[0].unquoted() if len(group) == 1 else Text.spliced(group)
        for key, group in groups.items()
    }
