"""Finds the sites in one file."""

from __future__ import annotations

import codecs
import posixpath
import re
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, Place, error, warning
from pants_flashinfer.core.base.source import Source, Text, Unreadable
from pants_flashinfer.core.base.versions import parse_version
from pants_flashinfer.core.locks.reading import CONFLICT
from pants_flashinfer.core.model import facts
from pants_flashinfer.core.sites import overrides, readers
from pants_flashinfer.core.sites.formats import foreign, line_files
from pants_flashinfer.core.sites.meaning.names import Names, Role
from pants_flashinfer.core.sites.query import Follow, Query
from pants_flashinfer.core.sites.statement import BESIDE_HASH, Kind, Site, Statement

_NAMED_DIGEST = re.compile(
    r"""(?<![\w-])([\w-]{1,80})["']?[ \t]{0,9}[:?=]{1,2}.{0,80}?[0-9a-f]{64}"""
)
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Scan(NamedTuple):
    sites: tuple[Site, ...] = ()
    # Each with the package that it is about.
    problems: tuple[tuple[str, Finding], ...] = ()
    followed: frozenset[Follow] = frozenset()


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and not data.startswith(_UTF16)


def scan(path: str, data: bytes, query: Query) -> Scan | None:
    """The file's sites, or None if it has nothing to do with any pin."""
    follows = query.follows_in(path)
    if data.startswith(_UTF16):
        return _utf16(path, data, query)
    if not (follows or query.could_match(path, data)) or is_binary(data):
        return None
    return _File(path, Source(data), query).scan(follows)


def read_hits(path: str, text: Text, names: Names) -> list[Statement]:
    """What the file's format says about one family. Raises `Unreadable`."""
    if len(text.value) < 100 and (hits := readers.read_version_file(path, text, names)):
        return hits
    reader = readers.reader_for(path, text.value[:100])
    if not reader or not names.mentioned_in(text.value):
        return []
    if conflict := CONFLICT.search(text.value):
        raise Unreadable(
            "it has merge conflict markers", text.value.count("\n", 0, conflict.end()) + 1
        )
    try:
        hits = list(reader(text, names.within(text.value)))
    except RecursionError as e:
        raise Unreadable("it nests too deeply") from e
    if _has_own_digest(text.value, names):
        hits = [hit if hit.clause else hit.held(BESIDE_HASH) for hit in hits]
    # A file that is named after a version is about that version.
    hits = [hit for hit in hits if not _named_after(path, hit)]
    return foreign.as_compiled(text, hits)


def _has_own_digest(text: str, names: Names) -> bool:
    return bool(re.search("[0-9a-f]{64}", text)) and any(
        names.role(name) is Role.DIGEST for name in _NAMED_DIGEST.findall(text)
    )


def _named_after(path: str, hit: Statement) -> bool:
    number = hit.text.value.lstrip("v")
    return (
        number in path
        and hit.kind is Kind.PIN
        and any(h.text.value.lstrip("v") == number for h in overrides.stated_versions(Text(path)))
    )


def _utf16(path: str, data: bytes, query: Query) -> Scan | None:
    text = data.decode("utf-16", "replace")
    problem = error(Place(path), "this file is UTF-16, which is not searched. Save it as UTF-8.")
    named = [names for names in query.names if names.mentioned_in(text)]
    if not named or not readers.reader_for(path):
        return None
    return Scan(problems=tuple((names.family.package, problem) for names in named))


class _File:
    def __init__(self, path: str, source: Source, query: Query) -> None:
        self._path = path
        self._source = source
        self._query = query
        # By where they start: each hit, its package, and the pin that it is bound to.
        self._hits: dict[int, tuple[Statement, str, str]] = {}
        self._problems: list[tuple[str, Finding]] = []

    def scan(self, follows: list[Follow]) -> Scan:
        markers = list(overrides.markers(self._source))
        text = self._source.text
        followed = [(f, hit) for f in follows for hit in overrides.followed(text, f.pattern)]
        for names in self._query.names:
            self._read(names, guided=bool(followed or markers))
        for follow, hit in followed:
            self._bind(hit, self._query.packages[follow.pin], follow.pin)
        for marker in markers:
            self._apply(marker)
        sites = tuple(
            Site(
                package,
                self._source.line(start),
                self._source.byte_offset(start),
                hit.text.value,
                *(hit.kind, hit.form, hit.member, hit.note),
                owner,
            )
            for start, (hit, package, owner) in sorted(self._hits.items())
            if hit.kind is not Kind.UNVERSIONED
        )
        return Scan(sites, tuple(self._problems), frozenset(follow for follow, _ in followed))

    def _read(self, names: Names, guided: bool) -> None:
        text, package = Text(self._source.text), names.family.package
        try:
            hits = read_hits(self._path, text, names)
        except Unreadable as e:
            hits = self._read_loosely(names, e, guided)
        for hit in hits:
            known = self._hits.get(hit.text.start)
            if known is None or (hit.kind is Kind.HELD and known[1] == package):
                self._hits[hit.text.start] = hit, package, ""

    def _read_loosely(self, names: Names, cause: Unreadable, guided: bool) -> list[Statement]:
        place, package = Place(self._path, cause.line), names.family.package
        text = Text(self._source.text)
        if CONFLICT.search(text.value):
            message = f"this file names {package}, but {cause}. Resolve the conflict."
            self._problems.append((package, error(place, message)))
            return []
        if not guided:
            message = (
                f"this file names {package}, but {cause}, so a version in it may be missed. "
                "Mark each with `pin: follow`, or add the file to `exclude`."
            )
            self._problems.append((package, warning(place, message)))
        try:
            hits = list(line_files.read_loosely(text, names))
        except Unreadable:
            return []
        return [hit.held(f"the file cannot be parsed: {cause}") for hit in hits]

    def _bind(self, hit: Statement, package: str, owner: str) -> None:
        """Make `hit` a pin. A reader's hit on the same version knows its form better."""
        for start in hit.text.start - 1, hit.text.start, hit.text.start + 1:
            known = self._hits.pop(start, None)
            if known and parse_version(known[0].text.value) == parse_version(hit.text.value):
                hit = known[0]._replace(kind=Kind.PIN, note="")
        # A range that starts further left gives way too.
        for start in range(hit.text.start - 40, hit.text.start):
            if start in self._hits and self._hits[start][0].text.end > hit.text.start:
                del self._hits[start]
        self._hits[hit.text.start] = hit, package, owner

    def _apply(self, marker: overrides.Marker) -> None:
        code = marker.code
        inside = [start for start in range(code.start, code.end + 1) if start in self._hits]
        if marker.what == "ignore":
            for start in inside:
                del self._hits[start]
            return
        owner = "" if marker.what == "follow" else self._address(marker)
        package = self._query.packages[owner] if owner else ""
        if marker.what != "follow" and not owner:
            return
        known = [self._hits[start] for start in inside]
        known = [each for each in known if each[1] == (package or each[1])]
        exact = [each for each in known if each[0].kind is not Kind.BOUND and each[0].text.value]
        if owner and known:
            for hit, _, _ in known:
                self._hits[hit.text.start] = hit, package, owner
        elif exact:
            for hit, package, _ in exact:
                self._bind(hit, package, "")
        else:
            self._follow(marker, package or (known[0][1] if known else ""), owner)

    def _follow(self, marker: overrides.Marker, package: str, owner: str) -> None:
        hits = overrides.stated_versions(marker.code)
        versions = sorted({hit.text.value.lstrip("v") for hit in hits})
        package = package or self._package_near(marker)
        if len(versions) != 1:
            has = f"several ({', '.join(versions[:4])})" if versions else "none"
            self._complain(marker, f"needs one version on its line, which has {has}. Use `follow`")
        elif not package:
            self._complain(marker, "could mean several packages. Write `pin: <address>`")
        else:
            for hit in hits:
                self._bind(hit, package, owner)

    def _package_near(self, marker: overrides.Marker) -> str:
        """The package named closest above the marker, else FlashInfer, else the only one."""
        last = self._source.line(marker.code.end)
        for line in range(last, max(0, last - 5), -1):
            text = self._source.lines(line, line).value
            named = [names.family for names in self._query.names if names.mentioned_in(text)]
            if len(named) == 1:
                return named[0].package
        families = self._query.families
        likely = list(filter(facts.is_flashinfer, families)) or families
        return likely[0].package if len(likely) == 1 else ""

    def _address(self, marker: overrides.Marker) -> str:
        folder, _, name = marker.what.removeprefix("//").partition(":")
        folders = [posixpath.dirname(self._path), ""] if marker.what[0] == ":" else [folder]
        for folder in folders:
            for address in self._query.packages:
                pin_folder, _, pin_name = address.removeprefix("//").partition(":")
                own_name = posixpath.basename(folder)
                if (pin_folder, pin_name or own_name) == (folder, name or own_name):
                    return address
        self._complain(marker, f"names no pin. Use one of {', '.join(self._query.packages)}")
        return ""

    def _complain(self, marker: overrides.Marker, problem: str) -> None:
        finding = error(Place(self._path, marker.line), f"`pin: {marker.what}` {problem}.")
        self._problems += [(family.package, finding) for family in self._query.families]
