"""Text in no format that has a reader. It has no pins, but its installs and prose can be told."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import prose
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.shell import Shell, Trust
from pants_flashinfer.core.sites.statement import Kind, Statement, not_live
from pants_flashinfer.core.sites.syntax import comments
from pants_flashinfer.core.sites.syntax.numbers import HAS_NUMBER

_LOGICAL_LINE = regex(r"(?m)^(?:.*\\\n)*.+")
_INSTALLS = regex(r"\b(?:install|clone|checkout)\b")
_QUOTED = regex(r"""(?P<before>[\w.]{0,40})[ (]{0,3}(?P<quote>["'])(?P<text>.+?)(?P=quote)""")
_MARKUP = regex(r"</?\w[^<>]{0,200}>|^[\W\d]+")
_CODE = regex(r"[{}$]|;\s*$|(?<![=<>])=(?!=)")
_LONGEST_LINE = 2000


def read(text: Text, names: Names) -> Iterator[Statement]:
    shell = Shell(names, Trust.VALUE)
    for line in comments.blanked(text, comments.ANY).find(_LOGICAL_LINE):
        if len(line.value) > _LONGEST_LINE:
            continue
        words = _MARKUP.sub(" ", line.value) if HAS_NUMBER.search(line.value) else ""
        if prose.is_sentence(words) and not _CODE.search(words) and not _quoted_commands(line):
            yield not_live(line, reasons.PROSE)
        elif _INSTALLS.search(line.value):
            for command in _quoted_commands(line) or [line]:
                found = shell.read(command)
                yield from (
                    each.doubted(reasons.UNKNOWN_LANGUAGE)
                    for each in found
                    if each.kind is not Kind.NOT_LIVE
                )
    yield from shell.checkouts.floating()


def _quoted_commands(line: Text) -> list[Text]:
    return [
        Text("") if prose.speaks(quoted["before"]) else line.group(quoted, "text")
        for quoted in _QUOTED.finditer(line.value)
        if _INSTALLS.search(quoted["text"])
    ]
