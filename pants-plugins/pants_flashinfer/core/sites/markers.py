"""Finds the `pin:` markers in comments, and the code that each is about."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Source, Text

NEEDLE = "pin:"
IGNORE, FOLLOW = "ignore", "follow"

_ADDRESS = r"//[\w./:-]*\w|[\w./-]{0,200}:[\w.-]*\w"
_MARKER = regex(rf"pin:(?<![\w-]pin:)[ \t]{{0,9}}(?P<what>{IGNORE}|{FOLLOW}|{_ADDRESS})(?![\w/-])")
_OPENER = r"(?:^|\s)(?:#+|//+|/\*+|<!--|\{#|;+|\.\. |-- |%+)"
_ANY_OPENER = regex(_OPENER)
# A comment may be opened again, as in `# pin: ignore`.
_JUST_OPENED = regex(rf"{_OPENER}[ \t]*$")
_COMMENT_END = regex(r"[ \t.)]*(?:$|-->|\*/|#\}|\\n|\",?$)")
# What sets a reason apart from the marker: punctuation, or a word that starts a clause.
_REASON = regex(r"[,;:.]\s|\s+(?:[-(\[#\x7f]|//|(?:because|since|until|for|as|see)\s)")
_NEXT_COMMENT = regex(r"\s(?:#|//|<!--)\s")
_LONGEST_COMMENT = 400


class Marker(NamedTuple):
    # `ignore`, `follow`, or a pin's address.
    what: str
    line: int
    # The code that it is about.
    code: Text
    # False for words that may have been meant as a marker, but are part of a sentence.
    is_proper: bool


def markers(source: Source) -> Iterator[Marker]:
    text = source.text
    covered_to = 0
    for marker in _MARKER.finditer(text):
        line = source.line(marker.start())
        line_start = source.line_start(line)
        lead_start = max(line_start, marker.start() - _LONGEST_COMMENT)
        lead = text[lead_start : marker.start()]
        rest = text[marker.end() : marker.end() + _LONGEST_COMMENT].partition("\n")[0]
        opener = _ANY_OPENER.search(lead.replace('"#', " #"))
        if not opener or lead.count("`") % 2 or marker.start() < covered_to:
            continue
        opens = bool(_JUST_OPENED.search(lead.replace('"#', " #")))
        ends = bool(_COMMENT_END.match(rest))
        is_proper = opens and (ends or bool(_REASON.match(rest)))
        if not (is_proper or ends or (opens and marker["what"] == IGNORE)):
            continue
        code = Text(text).cut(line_start, lead_start + opener.start())
        covered_to = source.line_start(line + 1)
        if not code.value.strip():
            code = _next_logical_line(source, line)
            covered_to = max(covered_to, source.line_start(source.line(max(0, code.end - 1))))
        yield Marker(marker["what"], line, code, is_proper)


def _next_logical_line(source: Source, line: int) -> Text:
    """Nothing can come between continued lines, so a marker above them covers them all."""
    last = line + 1
    while source.lines(last, last).value.rstrip().endswith(("\\", " `")):
        last += 1
        if _NEXT_COMMENT.search("\n" + source.lines(last, last).value):
            break
    code = source.lines(line + 1, last)
    indent = len(code.value) - len(code.value.lstrip())
    comment = _NEXT_COMMENT.search(code.value, indent)
    return code.cut(0, comment.start()) if comment else code
