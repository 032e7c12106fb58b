"""Finds comments, in each family of languages."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text

# Strings are matched too, so that an opener inside one is passed over. Each alternative starts
# with a plain character and only then looks back, which lets `re` skip from one such to the next.
_STRING = r""""[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'(?<!\w')[^'\n]*'"""
_HASH = r"#(?<!\S#).*"
_SLASHES = r"//(?<![^\s;,)]//).*|/\*(?<![^\s(;,]/\*)(?s:.*?)(?:\*/|\Z)"
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)|\{#\s(?s:.*?)(?:#\}|\Z)"
_WHOLE_LINE = r"^[ \t]*(?:;|::|(?i:rem)\s|--\s|//).*"


def _style(*comments: str) -> re.Pattern[str]:
    return regex(rf"(?m){_STRING}|{'|'.join(comments)}")


HASH = _style(_HASH)
SLASHES = _style(_SLASHES)
HASH_OR_SLASHES = _style(_HASH, _SLASHES)
SETTINGS = _style(_HASH, _WHOLE_LINE)
CMAKE = _style(r"#\[\[(?s:.*?)(?:\]\]|\Z)", _HASH)
# For a language that is not known. `#define` is code, and `/*` must be followed by a space or `*`.
ANY = _style(
    r"#(?<!\S#)(?![a-z]).*",
    r"//(?<!\S//).*|/\*(?<!\S/\*)[\s*](?s:.*?)(?:\*/|\Z)",
    _MARKUP,
    _WHOLE_LINE,
)


@once_per_file
def find(text: Text, style: re.Pattern[str]) -> Sequence[Text]:
    return [text.group(match) for match in style.finditer(text.value) if match[0][0] not in "\"'"]


def blanked(text: Text, style: re.Pattern[str]) -> Text:
    return text.without(find(text, style))
