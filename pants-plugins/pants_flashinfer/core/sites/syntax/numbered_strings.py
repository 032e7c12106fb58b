"""Parses JSON and TOML into trees whose strings know where they stood.

Their parsers report no positions. So each string is swapped for its number before parsing, and
swapped back afterwards.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import OPAQUE, Text, Unreadable, blank
from pants_flashinfer.core.base.toml import load_toml

# The closing quote is optional, so that an open string is passed over once and then rejected.
_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
_LONG_STRING = r"\"\"\"(?s:\\.|.)*?(?:\"{3,5}|\Z)|'''(?s:.)*?(?:'{3,5}|\Z)"
# Comments and trailing commas are dropped, as the tools that read `.json` settings drop them.
_JSON = regex(rf"(?P<string>{_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)|,(?=\s{{0,200}}[\]}}])")
_TOML = regex(rf"(?P<string>{_LONG_STRING}|{_STRING}|'[^'\n]*'?)|#.*")
_NUMBERED = "string:"


def parse_json(text: Text, keep_escapes: bool = False) -> Any:
    return _parse(text, _JSON, json.loads, "JSON", keep_escapes)


def parse_toml(text: Text) -> Any:
    return _parse(text, _TOML, load_toml, "TOML", keep_escapes=False)


@once_per_file
def _parse(
    text: Text, tokens: re.Pattern[str], load: Callable[[str], Any], name: str, keep_escapes: bool
) -> Any:
    """Dicts, lists and `Text`, with None for any other value."""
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
        strings.append(content if keep_escapes or "'" in quotes else content.unescaped())
        return f'"{_NUMBERED}{len(strings) - 1}"'

    def restore(value: Any) -> Any:
        if isinstance(value, list):
            return [restore(item) for item in value]
        if isinstance(value, str):
            return strings[int(value[len(_NUMBERED) :])]
        if not isinstance(value, dict):
            return None
        # Each use of a quoted key got a number of its own, so one key may now come several times.
        children: dict[str, list[Any]] = {}
        for key, child in value.items():
            key = restore(key).value if key.startswith(_NUMBERED) else key
            children.setdefault(key, []).append(restore(child))
        return {key: each[0] if len(each) == 1 else each for key, each in children.items()}

    try:
        return restore(load(tokens.sub(number, text.value).replace(OPAQUE, "_")))
    except ValueError as e:
        raise Unreadable(f"it is not valid {name}") from e
