"""Markdown and reStructuredText: only code blocks are live, and an attribution's headings."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.base.versions import VERSION
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.shell import Shell, Trust
from pants_flashinfer.core.sites.statement import Statement

_LINE = re.compile(r"(?m)^.*")
_HTML_COMMENT = re.compile(r"<!--(?s:.*?)(?:-->|\Z)")
_FENCE = re.compile(r"[ \t>]*(?:[-*] |\d+\. )?(?P<fence>`{3,}|~{3,})\s*\{?(?P<language>[^`]*)$")
_NOT_COMMANDS = re.compile(r"diff|patch|log|output|traceback|pycon|note|warning|tip", re.I)
_RST_BLOCK = re.compile(
    r"\s*(?:\.\. (?:code-block|code|sourcecode|prompt)::.*|(?!\.\. )\S.*::|::)\s*"
)
_INDENTED_COMMAND = re.compile(
    r"(?: {4}|\t)\s*(?:\$ )?(?:sudo |python[\d.]* -m |uv )?pip3? install "
)
_PROMPT = re.compile(r"(?m)^[ \t]*(?:>+ |!(?=pip)|%(?=pip))")
_ATTRIBUTION = re.compile(
    r"(?m)^(?:#{1,6} |[-*] |\| ?)?[ *`\[]{0,4}(?P<name>[\w.-]{1,100})[*`]{0,2}(?:\]\(\S{1,200}\))?"
    rf"(?: {{1,60}}\(| {{1,60}}\| {{0,60}}| {{1,60}}|==)v?(?P<version>{VERSION})(?![\w.])"
)


def read_markdown(text: Text, names: Names) -> Iterator[Statement]:
    text = text.blanked(_HTML_COMMENT)
    opening, start, indented_to = None, 0, 0
    for line in text.find(_LINE):
        fence = _FENCE.match(line.value)
        if opening is None and fence:
            opening, start = fence, line.end
        elif opening is None:
            if line.start > indented_to and _INDENTED_COMMAND.match(line.value):
                command = re.compile(r"(?:.*\\\n)*.*").match(text.value, line.start)
                indented_to = command.end() if command else 0
                yield from _block(text.cut(line.start, indented_to), names)
        elif fence and not fence["language"] and fence["fence"].startswith(opening["fence"]):
            if not _NOT_COMMANDS.match(opening["language"]):
                yield from _block(text.cut(start, line.start), names)
            opening = None
    if opening:
        yield from _block(text.cut(start), names)


def read_rst(text: Text, names: Names) -> Iterator[Statement]:
    start, indent = None, 0
    for line in (*text.find(_LINE), Text(".", text.end)):
        depth = len(line.value) - len(line.value.lstrip())
        if start is not None and line.value.strip() and depth <= indent:
            yield from _block(text.cut(start, line.start), names)
            start = None
        if start is None and "::" in line.value and _RST_BLOCK.fullmatch(line.value.strip()):
            language = line.value.rpartition("::")[2].strip()
            start, indent = None if _NOT_COMMANDS.match(language) else line.end, depth


def read_attributions(text: Text, names: Names) -> Iterator[Statement]:
    for entry in _ATTRIBUTION.finditer(text.value):
        if member := names.member(entry["name"]):
            yield Statement(text.group(entry, "version"), member=member)


def _block(code: Text, names: Names) -> list[Statement]:
    if not names.mentioned_in(code.value):
        return []
    return Shell(names, Trust.EXAMPLE).read(code.blanked(_PROMPT))
