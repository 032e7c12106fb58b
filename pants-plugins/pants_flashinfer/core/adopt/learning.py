"""Learns `follow` patterns from the latest bump: what moved with the pin then, follows it now."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from packaging.version import Version

from pants_flashinfer.core.adopt.history import PastBump, moved
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import WHOLE_VERSION
from pants_flashinfer.core.bump.mentions import mentioned
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.patterns import (
    LONGEST_PATTERN,
    MOST_PLACEHOLDERS,
    PLACEHOLDER,
    matches,
)
from pants_flashinfer.core.sites.statement import Kind, Site

_LINES_OF_CONTEXT = 4


def patterns_for(
    data: bytes, sites: Sequence[Site], names: Names, version: Version, bump: PastBump, before: str
) -> list[str]:
    """For the statements of one file that moved in `bump`, and that are not pins already."""
    source, number = Source(data), str(version)
    unclear = {site.line for site in sites if site.kind is Kind.UNCLEAR}
    settled = {site.line for site in sites if site.kind is not Kind.BOUND} - unclear
    everywhere = [
        each for each in Text(source.text).find(re.compile(WHOLE_VERSION)) if each.value == number
    ]
    candidates = {*mentioned(source, version, names)}
    candidates.update(each for each in everywhere if source.line(each.start) in unclear)
    followers = {
        each for each in candidates if moved(source.line_at(each.start), number, bump.old, before)
    }
    patterns: list[str] = []
    for text in sorted(followers, key=lambda each: each.start):
        if source.line(text.start) not in settled:
            safe = (
                p
                for p in _candidates(data, source, text)
                if followers.issuperset(matches(source.text, p))
            )
            patterns += itertools.islice(safe, 1)
    return list(dict.fromkeys(patterns))


def _candidates(data: bytes, source: Source, version: Text) -> Iterator[str]:
    """Patterns for one version, each with more of the text around it than the last."""

    def between(start: int, end: int) -> str:
        return data[source.byte_offset(start) : source.byte_offset(end)].decode(errors="ignore")

    line = source.line(version.start)
    rest = between(version.end, source.line_start(line + 1))
    for after in re.split(r"[\w\s]", rest, maxsplit=1)[0], rest:
        for above in range(_LINES_OF_CONTEXT):
            before = between(source.line_start(line - above), version.start)
            pattern = " ".join(f"{before}{PLACEHOLDER}{after}".split())
            if PLACEHOLDER in before + after:
                continue
            # The line may state the version more than once, and then each place moves.
            pattern = re.sub(
                rf"(?<![\d.]){re.escape(version.value)}(?!\.?\d)", PLACEHOLDER, pattern
            )
            has_words = re.search("[A-Za-z]{3}", before + after)
            if (
                has_words
                and len(pattern) <= LONGEST_PATTERN
                and pattern.count(PLACEHOLDER) <= MOST_PLACEHOLDERS
            ):
                yield pattern
