"""Rule 1: finds every version that is in view, whatever the readers made of the file."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate

from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import (
    NIGHTLY_TAG,
    WHOLE_VERSION,
    is_commit,
    parse_version,
)
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning.context import Closeness, read_context
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Form, Kind, Statement

# A number with one dot is too common to follow, except right after the package's name.
_TWO_DOTS = re.compile(r"\.\d{1,9}\.\d")
_AFTER_NAME = re.compile(r"""\w{0,30}(?:\[[\w,]*\])?["']?(?: ?[=:?]{1,3} ?["']?v?|[-@ ]v)(?=\d)""")
_VERSION = re.compile(WHOLE_VERSION)
_NIGHTLY = re.compile(NIGHTLY_TAG)
_DIGITS = "0123456789"
_LINES_AROUND = 3
_CHARACTERS_AROUND = 300
_SHORT_COMMIT = 7


class Spans:
    """Stretches of a text, to look up by position."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        ordered = sorted(statements, key=lambda each: each.text.start)
        self._starts = [each.text.start for each in ordered]
        # For each, the one up to it that reaches furthest.
        self._furthest = list(accumulate(ordered, _further))

    def at(self, position: int) -> Statement | None:
        index = bisect_right(self._starts, position) - 1
        if index >= 0 and position < self._furthest[index].text.end:
            return self._furthest[index]
        return None


def _further(one: Statement, other: Statement) -> Statement:
    return one if one.text.end > other.text.end else other


class Lookout:
    """Accounts for one package's versions in one file."""

    def __init__(
        self, source: Source, names: Names, sought: Collection[str], locked: Collection[str]
    ) -> None:
        """`sought` versions are in view wherever they stand. `locked` ones show what is likely."""
        self._source = source
        self._names = names
        self._sought = sought
        self.mentions = list(names.mentions(source.text))
        versions = [parse_version(text) for text in locked if not is_commit(text)]
        self._majors = {version.major for version in versions if version}

    def statements(
        self, stated: Collection[str], sites: Spans, inert: Spans
    ) -> Iterator[Statement]:
        """One for each version in the file that is not in one of its `sites`.

        `stated` has the versions of those sites, and `inert` what is cleared or not live.
        """
        own = {*stated, *self._sought}
        exact = {parse_version(text) for text in own if not is_commit(text)}
        bases = {parse_version(v.base_version) for v in map(parse_version, stated) if v}
        for text in self._versions(own):
            if sites.at(text.start):
                continue
            if known := inert.at(text.start):
                yield Statement(text, known.reason, known.kind)
            else:
                version = parse_version(text.value.replace("_", "."))
                is_repeat = is_commit(text.value) or version in exact
                statement = self._statement(text, is_repeat or version in bases)
                is_base = version in bases and version not in map(parse_version, stated)
                yield statement._replace(form=Form.BASE_RELEASE) if is_base else statement

    def _versions(self, own: Collection[str]) -> list[Text]:
        whole = Text(self._source.text)
        text = whole.value
        starts = set()
        for dots in _TWO_DOTS.finditer(text):
            lead = text[max(0, dots.start() - 10) : dots.start()]
            starts.add(dots.start() - len(lead) + len(lead.rstrip(_DIGITS)))
        starts.update(m.end() for _, end in self.mentions if (m := _AFTER_NAME.match(text, end)))
        found = {}
        for start in starts:
            nightly = _NIGHTLY.match(text, max(0, start - len("nightly-v")))
            if match := nightly or _VERSION.match(text, start):
                found[match.start()] = whole.group(match)
        for spelling in filter(None, map(_other_spelling, own)):
            found.update({each.start: each for each in whole.find(re.compile(spelling))})
        return [found[start] for start in sorted(found)]

    def _statement(self, text: Text, is_repeat: bool) -> Statement:
        source, line = self._source, self._source.line(text.start)
        start = max(source.line_start(line - _LINES_AROUND), text.start - _CHARACTERS_AROUND)
        end = min(source.line_start(line + _LINES_AROUND + 1), text.end + _CHARACTERS_AROUND)
        before, after = source.text[start : text.start], source.text[text.end : end]
        closeness, reason = read_context(before, after, self._names)
        if reason and closeness is Closeness.CLEARED:
            return Statement(text, reason, Kind.CLEARED)
        if reason and closeness is Closeness.NOT_LIVE:
            return Statement(text, reason, Kind.NOT_LIVE)
        if closeness is Closeness.FREE:
            start = max(start, source.line_start(line))
            end = min(end, source.line_start(line + 1))
        if self._stands_with_name(text, closeness, start, end):
            return Statement(text, reason or reasons.BESIDE_NAME, Kind.UNCLEAR)
        if is_repeat:
            return Statement(text, reason or reasons.REPEATED, Kind.UNCLEAR)
        return Statement(text, reasons.OUT_OF_VIEW, Kind.OUT_OF_VIEW)

    def _stands_with_name(self, text: Text, closeness: Closeness, start: int, end: int) -> bool:
        version = None if is_commit(text.value) else parse_version(text.value)
        if version is None or not any(version.release) or not self._is_near(version.major):
            return False
        if closeness is Closeness.REQUIRED:
            return True
        # Four numbers are an IP address, and two a measurement unless they follow a `v`.
        is_tag = self._source.text[text.start - 1 : text.start] == "v"
        if len(version.release) != 3 and not is_tag:
            return False
        if closeness is Closeness.ATTACHED:
            return True
        is_named = bisect_left(self.mentions, (start, 0)) < bisect_left(self.mentions, (end, 0))
        return is_named and closeness is not Closeness.APART

    def _is_near(self, major: int) -> bool:
        """Whether the package could have such a release. CUDA's 12.8.1 is none of a 0.x package."""
        return not self._majors or any(
            max(major, own) <= 2 * min(major, own) + 1 for own in self._majors
        )


def _other_spelling(text: str) -> str | None:
    """A pattern for a commit at any length, or for `0_6_4`."""
    if is_commit(text):
        return rf"{text[:_SHORT_COMMIT]}[0-9a-f]{{0,33}}\b"
    version = parse_version(text)
    if version and len(version.release) > 2:
        underscored = "_".join(map(str, version.release))
        return rf"{underscored}(?<!\d{underscored})(?!_?\d)"
    return None


def turned_off_check(text: str, variable: str) -> Iterator[Statement]:
    """Each place that sets the variable which turns off the package's own version check."""
    assigned = r"""["']?\]?[ \t]*[:?]?=(?!=)|["']?:[ \t]|["']?\s+value:"""
    for match in re.finditer(re.escape(variable), text) if variable else ():
        lead = text[max(0, match.start() - 20) : match.start()]
        operator = assigned
        if re.search(r"""(?:ENV|(?:setdefault|putenv|setenv)\()\s*["']?$""", lead):
            operator += r"""|["'],|[ \t]"""
        value = re.compile(rf"""(?:{operator})[ \t]*["']?\w""")
        if value.match(text, match.end()) and not lead.endswith("${"):
            reason = reasons.CHECK_OFF.about(variable)
            yield Statement(Text("", match.start()), reason, Kind.UNCHECKED)
