"""Rule 1: finds every version that is in view, whatever the readers made of the file."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate

from packaging.version import Version

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import (
    NIGHTLY_TAG,
    SHORT_COMMIT,
    WHOLE_VERSION,
    is_commit,
    parse_version,
)
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import leads
from pants_flashinfer.core.sites.meaning.context import Closeness, read_context
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Form, Kind, Statement
from pants_flashinfer.core.sites.syntax.numbers import numbers

_AFTER_NAME = regex(rf"\w{{0,30}}{leads.VERSIONED}")
_VERSION = regex(WHOLE_VERSION)
_NIGHTLY = regex(NIGHTLY_TAG)
_LINES_AROUND = 3
_CHARACTERS_AROUND = 300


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
        versions = [parse_version(text) for text in locked if not is_commit(text)]
        self._majors = {version.major for version in versions if version}

    def statements(
        self, stated: Collection[str], sites: Spans, inert: Spans, is_full: bool = False
    ) -> Iterator[Statement]:
        """One for each version in the file that is not in one of its `sites`.

        `stated` has the versions of those sites, and `inert` what is cleared or not live. Without
        `is_full`, one that is far from the name and no repeat is passed over.
        """
        own = {*stated, *self._sought}
        exact = {parse_version(text) for text in own if not is_commit(text)}
        bases = {parse_version(v.base_version) for v in map(parse_version, stated) if v}
        for text in self._versions(own):
            if sites.at(text.start):
                continue
            version = parse_version(text.value.replace("_", "."))
            is_repeat = is_commit(text.value) or version in exact or version in bases
            if not (is_full or is_repeat or self._may_stand_with_name(text, version)):
                continue
            if known := inert.at(text.start):
                yield Statement(text, known.reason, known.kind)
            else:
                statement = self._statement(text, is_repeat)
                is_base = version in bases and version not in map(parse_version, stated)
                yield statement._replace(form=Form.BASE_RELEASE) if is_base else statement

    def _versions(self, own: Collection[str]) -> list[Text]:
        whole = Text(self._source.text)
        text = whole.value
        after_names = (_AFTER_NAME.match(text, end) for _, end in leads.named(text, self._names))
        found = {**_dotted(text), **_starting_at(text, (m.end() for m in after_names if m))}
        for start, spelling in filter(None, map(_other_spelling, own)):
            if start in text:
                found.update({each.start: each for each in whole.find(re.compile(spelling))})
        return [found[start] for start in sorted(found)]

    def _may_stand_with_name(self, text: Text, version: Version | None) -> bool:
        if version is None or not self._is_near(version.major):
            return False
        nearby = _nearby(self._source.text, text)
        return bool(self._names.perhaps_local) or any(map(nearby.__contains__, self._names.needles))

    def _statement(self, text: Text, is_repeat: bool) -> Statement:
        source = self._source
        start, end = _around(source.text, text, _LINES_AROUND)
        before, after = source.text[start : text.start], source.text[text.end : end]
        closeness, reason = read_context(before, after, self._names)
        if reason and closeness is Closeness.CLEARED:
            return Statement(text, reason, Kind.CLEARED)
        if reason and closeness is Closeness.NOT_LIVE:
            return Statement(text, reason, Kind.NOT_LIVE)
        if closeness is Closeness.FREE:
            start, end = _around(source.text, text, 0)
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
        is_named = any(self._names.mentions(self._source.text[start:end]))
        return is_named and closeness is not Closeness.APART

    def _is_near(self, major: int) -> bool:
        """Whether the package could have such a release. CUDA's 12.8.1 is none of a 0.x package."""
        return not self._majors or any(
            max(major, own) <= 2 * min(major, own) + 1 for own in self._majors
        )


@once_per_file
def _dotted(text: str) -> Mapping[int, Text]:
    return _starting_at(text, numbers(text).dotted)


def _starting_at(text: str, starts: Iterable[int]) -> dict[int, Text]:
    found = {}
    for start in starts:
        nightly = _NIGHTLY.match(text, max(0, start - len("nightly-v")))
        if match := nightly or _VERSION.match(text, start):
            found[match.start()] = Text(match[0], match.start())
    return found


@once_per_file
def _nearby(whole: str, text: Text) -> str:
    start, end = _around(whole, text, _LINES_AROUND)
    return whole[start:end].lower()


def _around(whole: str, text: Text, lines: int) -> tuple[int, int]:
    """The start and end of its own line and so many on each side, as far as they are near."""
    first, last = max(0, text.start - _CHARACTERS_AROUND), text.end + _CHARACTERS_AROUND
    before = whole[first : text.start].split("\n")[-lines - 1 :]
    after = whole[text.end : last].splitlines(keepends=True)[: lines + 1]
    return text.start - len("\n".join(before)), text.end + sum(map(len, after))


@lru_cache(maxsize=1024)
def _other_spelling(text: str) -> tuple[str, str] | None:
    """How a commit at any length starts, or `0_6_4`, and a pattern for the whole of it."""
    if is_commit(text):
        return text[:SHORT_COMMIT], rf"{text[:SHORT_COMMIT]}[0-9a-f]{{0,33}}\b"
    version = parse_version(text)
    if version and len(version.release) > 2:
        underscored = "_".join(map(str, version.release))
        return underscored, rf"{underscored}(?<!\d{underscored})(?!_?\d)"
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
