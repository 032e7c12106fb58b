"""JSON and TOML as trees.

Their parsers report no positions. So each string is swapped for its number before parsing, and
swapped back afterwards for a `Text` that knows where it stood.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from pants_flashinfer.core.base.source import OPAQUE, Text, Unreadable, blank
from pants_flashinfer.core.base.toml import load_toml
from pants_flashinfer.core.sites.meaning import tree
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement

# The closing quote is optional, so that an open string is passed over once and then rejected.
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
# Comments and trailing commas are dropped, as the tools that read `.json` settings drop them.
_JSON = re.compile(rf"(?P<string>{_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)|,(?=\s{{0,200}}[\]}}])")
_TOML = re.compile(
    rf"(?P<string>\"\"\"(?s:\\.|.)*?(?:\"{{3,5}}|\Z)|'''(?s:.)*?(?:'{{3,5}}|\Z)|{_STRING}|'[^'\n]*'?)|#.*"
)
_ESCAPE = re.compile(r'\\(?=")|\\[nt]')
_NUMBERED = "string:"


def read_json(text: Text, names: Names) -> Iterator[Statement]:
    return tree.read(_parse(text, _JSON, json.loads, "JSON"), names)


def read_toml(text: Text, names: Names) -> Iterator[Statement]:
    return tree.read(_parse(text, _TOML, load_toml, "TOML"), names)


def _parse(text: Text, tokens: re.Pattern[str], load: Callable[[str], Any], name: str) -> tree.Node:
    strings: list[Text] = []

    def number(token: re.Match[str]) -> str:
        string = token["string"]
        if not string:
            return blank(token[0])
        quotes = string[:3] if string[:3] in ('"""', "'''") else string[0]
        if len(string) < 2 * len(quotes) or not string.endswith(quotes):
            line = text.value.count("\n", 0, token.start()) + 1
            raise Unreadable(f"it is not valid {name} (a string does not end)", line)
        content = text.group(token).cut(len(quotes), -len(quotes))
        strings.append(
            content.blanked(_ESCAPE) if "\\" in string and "'" not in quotes else content
        )
        return f'"{_NUMBERED}{len(strings) - 1}"'

    def key_name(key: str) -> Any:
        return restore(key).value if key.startswith(_NUMBERED) else key

    def restore(value: Any) -> Any:
        if isinstance(value, dict):
            return {key_name(key): restore(child) for key, child in value.items()}
        if isinstance(value, list):
            return [restore(item) for item in value]
        return strings[int(value[len(_NUMBERED) :])] if isinstance(value, str) else None

    try:
        restored: tree.Node = restore(load(tokens.sub(number, text.value).replace(OPAQUE, "_")))
    except ValueError as e:
        raise Unreadable(f"it is not valid {name}") from e
    return restored
