"""Finds the old version near the package's name where it is no site, for a person to look at."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import Place, redact
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import WHOLE_VERSION
from pants_flashinfer.core.sites.meaning.names import Names

_VERSIONS = regex(WHOLE_VERSION)
# What the number belongs to, where the text just before it says so.
_OWNER = regex(r"""(?<![\w.-])(?:[\w.-]+(?:\[[\w,]*\])?(?: ?== ?|[<>~!]=)|\w+_VERSION="?)$""")
_LINES_AROUND = 3
_NEARBY = 400


class Mention(NamedTuple):
    place: Place
    text: str


def mentioned(source: Source, version: Version, names: Names) -> Iterator[Text]:
    wanted = str(version)
    for found in Text(source.text).find(_VERSIONS) if wanted in source.text else ():
        if found.value != wanted:
            continue
        line = source.line(found.start)
        start = max(source.line_start(line - _LINES_AROUND), found.start - _NEARBY)
        end = min(source.line_start(line + _LINES_AROUND + 1), found.end + _NEARBY)
        owner = _OWNER.search(source.text[max(start, found.start - 80) : found.start])
        of_another = owner and not (names.mentioned_in(owner[0]) or "version" in owner[0])
        if names.mentioned_in(source.text[start:end]) and not of_another:
            yield found


def mentions(
    path: str, data: bytes, version: Version, names: Names, edited: Collection[int]
) -> Iterator[Mention]:
    """`edited` holds the lines that the bump changes."""
    source = Source(data)
    lines = {source.line(found.start): found for found in mentioned(source, version, names)}
    for line, found in lines.items():
        if line not in edited:
            start = max(source.line_start(line), found.start - 80)
            end = min(source.line_start(line + 1), found.end + 60)
            raw = data[source.byte_offset(start) : source.byte_offset(end)]
            text = "".join(filter(str.isprintable, raw.decode(errors="replace")))
            yield Mention(Place(path, line), redact(text.strip()))
