"""What people say that the readers cannot know: `pin:` markers and `follow` patterns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import NIGHTLY_TAG, WHOLE_VERSION
from pants_flashinfer.core.sites.statement import Form, Statement

MARKER_NEEDLE = "pin:"
_MARKER = re.compile(
    r"(?m)(?<![\w-])pin:[ \t]{0,9}(?P<what>ignore|follow|//[\w./:-]+|[\w./-]{0,200}:[\w.-]+)"
    r"(?=[ \t]{0,9}$|[ \t]{0,9}(?:-->|\*/|#\})|[ \t]{1,9}[^\s`'\"]|[,;.](?:\s|$))"
)
_COMMENT_OPENER = re.compile(r"(?:^|\s)(?:#|//|/\*|<!--|\{#|;|\.\. |-- |%)")
_LONGEST_COMMENT = 400
_STATED = re.compile(
    rf"(?P<ref>{NIGHTLY_TAG}|(?<![\w.])v{WHOLE_VERSION}|\b[0-9a-f]{{40}}\b)|{WHOLE_VERSION}"
)

PLACEHOLDER = "{version}"
LONGEST_PATTERN = 500


class Marker(NamedTuple):
    what: str
    line: int
    # The code that it is about.
    code: Text


def markers(source: Source) -> Iterator[Marker]:
    text = source.text
    covered_to = 0
    for marker in _MARKER.finditer(text) if MARKER_NEEDLE in text else ():
        line = source.line(marker.start())
        line_start = source.line_start(line)
        lead_start = max(line_start, marker.start() - _LONGEST_COMMENT)
        lead = text[lead_start : marker.start()]
        opener = _COMMENT_OPENER.search(lead)
        if not opener or lead.count("`") % 2 or marker.start() < covered_to:
            continue
        code = Text(text).cut(line_start, lead_start + opener.start())
        covered_to = source.line_start(line + 1)
        if not code.value.strip():
            # Nothing can come between continued lines, so a marker above them covers them all.
            last = line + 1
            while source.lines(last, last).value.rstrip().endswith("\\"):
                last += 1
            code = source.lines(line + 1, last)
            code = code.cut(0, _comment_start(code.value))
            covered_to = max(covered_to, source.line_start(last))
        yield Marker(marker["what"], line, code)


def _comment_start(code: str) -> int | None:
    comment = re.compile(r"\s(?:#|//|<!--)\s").search(code, len(code) - len(code.lstrip()))
    return comment.start() if comment else None


def stated_versions(code: Text) -> list[Statement]:
    return [
        Statement(code.group(match), form=Form.REF if match["ref"] else Form.VERSION)
        for match in _STATED.finditer(code.value)
    ]


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Literal text, with each run of white space matching any other. It cannot backtrack far."""
    literals = Source(pattern.encode()).text.strip().split(PLACEHOLDER)
    if len(literals) < 2 or len(pattern) > LONGEST_PATTERN or len(literals) > 9:
        raise PinError(
            f"a pattern needs {PLACEHOLDER} in it (up to 8 times) and at most {LONGEST_PATTERN} "
            f"characters, unlike {pattern[:60]!r}"
        )
    if not "".join(literals).strip() or not all(literals[1:-1]):
        raise PinError(
            f"{pattern!r} needs text beside each {PLACEHOLDER}, or it matches any number"
        )
    escaped = [r"\s+".join(map(re.escape, re.split(r"\s+", literal))) for literal in literals]
    return re.compile(rf"({WHOLE_VERSION})(?![a-z]+\d)".join(escaped))


def followed(text: str, pattern: str) -> list[Statement]:
    return [
        Statement(Text(text).group(match, group))
        for match in compile_pattern(pattern).finditer(text)
        for group in range(1, (match.lastindex or 0) + 1)
    ]
