"""The patterns of a pin's `follow` field."""

from __future__ import annotations

import re
from functools import lru_cache

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import WHOLE_VERSION

PLACEHOLDER = "{version}"
LONGEST_PATTERN = 500
MOST_PLACEHOLDERS = 8


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Literal text, with each run of white space matching any other. It cannot backtrack far."""
    literals = Source(pattern.encode()).text.strip().split(PLACEHOLDER)
    if not 1 <= len(literals) - 1 <= MOST_PLACEHOLDERS or len(pattern) > LONGEST_PATTERN:
        raise PinError(
            f"a pattern needs {PLACEHOLDER} in it (up to {MOST_PLACEHOLDERS} times) and at most "
            f"{LONGEST_PATTERN} characters, unlike {pattern[:60]!r}"
        )
    if not "".join(literals).strip() or not all(literals[1:-1]):
        raise PinError(
            f"{pattern!r} needs text beside each {PLACEHOLDER}, or it matches any number"
        )
    escaped = [r"\s+".join(map(re.escape, re.split(r"\s+", literal))) for literal in literals]
    return re.compile(rf"({WHOLE_VERSION})(?![a-z]+\d)".join(escaped))


def matches(text: str, pattern: str) -> list[Text]:
    """Each version that a placeholder of the pattern stands for."""
    return [
        Text(text).group(match, group)
        for match in compile_pattern(pattern).finditer(text)
        for group in range(1, (match.lastindex or 0) + 1)
    ]
