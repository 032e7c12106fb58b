"""Finds the sites in one file."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, Place, error
from pants_flashinfer.core.base.lazy import forget_file
from pants_flashinfer.core.base.source import Source, Text, find_conflict
from pants_flashinfer.core.sites import patterns, reasons
from pants_flashinfer.core.sites.file_formats import format_of
from pants_flashinfer.core.sites.markers import IGNORE, Marker, markers
from pants_flashinfer.core.sites.meaning import leads, liveness
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.overrides import Claim, Claims
from pants_flashinfer.core.sites.query import Constraint, Follow, Query
from pants_flashinfer.core.sites.reading import Reading
from pants_flashinfer.core.sites.reasons import Reason
from pants_flashinfer.core.sites.statement import SITE_KINDS, Kind, Site

_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# As far as git looks.
_BINARY_SAMPLE = 8000
# Its name alone may say what it holds, as that of `.flashinfer-version` does.
_SHORT_FILE = 200


class Scan(NamedTuple):
    sites: tuple[Site, ...] = ()
    # Each with the package that it is about.
    problems: tuple[tuple[str, Finding], ...] = ()
    followed: frozenset[Follow] = frozenset()

    def held(self, reason: Reason) -> Scan:
        """For a file that cannot be written."""
        sites = (
            site._replace(kind=Kind.HELD, reason=reason) if site.kind is Kind.PIN else site
            for site in self.sites
        )
        return self._replace(sites=tuple(sites))


NOTHING = Scan()


def is_binary(data: bytes) -> bool:
    return data.find(0, 0, _BINARY_SAMPLE) >= 0 and not data.startswith(_UTF16)


def scan(path: str, data: bytes, query: Query, explain: bool = False) -> Scan | None:
    """The file's sites, or None if it has nothing to do with any pin.

    With `explain`, every other version in the file is listed too, with why it is no site.
    """
    follows = query.follows_in(path)
    if data.startswith(_UTF16):
        text = data.decode("utf-16", "replace")
        return _refused(Place(path), "is UTF-16. Save it as UTF-8", text, query)
    is_many = len(query.families) > leads.FEW_PACKAGES
    if is_binary(data) or not (follows or is_many or query.could_match(path, data)):
        return None
    source = Source(data)
    if conflict := find_conflict(source.text):
        place = Place(path, source.line(conflict.start()))
        problem = "has merge conflict markers. Resolve the conflict"
        if refusal := _refused(place, problem, source.text, query):
            return refusal
    try:
        return _scan(path, source, query, follows, explain)
    finally:
        forget_file()


def _refused(place: Place, problem: str, text: str, query: Query) -> Scan | None:
    packages = [names.family.package for names in query.names if names.mentioned_in(text)]
    if not packages or liveness.why_not_live(place.path):
        return None
    problems = [(p, error(place, f"this file names {p}, but it {problem}.")) for p in packages]
    return Scan(problems=tuple(problems))


def _scan(path: str, source: Source, query: Query, follows: list[Follow], explain: bool) -> Scan:
    found_markers = list(markers(source))
    followed = [(f, text) for f in follows for text in patterns.matches(source.text, f.pattern)]
    is_guided = bool(found_markers or followed)
    readings = dict(_readings(path, source, query, is_guided, explain))
    if not readings:
        return NOTHING
    claims = Claims(path, source, query, readings)
    for package, reading in readings.items():
        for statement in reading.sites():
            claims.add(Claim(statement, package))
    # Only its own tool may edit a lock, whatever a marker or a pattern says.
    is_lock = any(reading.is_lock for reading in readings.values())
    found_markers = [each for each in found_markers if each.what == IGNORE or not is_lock]
    for follow, version in () if is_lock else followed:
        claims.follow(version, query.packages[follow.pin], follow.pin)
    # What a marker makes a site can be repeated elsewhere, and what it ignores cannot.
    for marker in found_markers:
        if marker.is_proper:
            claims.apply(marker)
    _add_other_versions(claims, readings, found_markers, is_full=is_guided or explain)
    constraints = query.constraints_in(path)
    placed = (_placed(claim, source, constraints) for claim in claims.all())
    sites = [site for site in placed if explain or site.kind in SITE_KINDS]
    problems = [(family.package, each) for each in claims.problems for family in query.families]
    return Scan(tuple(sites), tuple(problems), frozenset(follow for follow, _ in followed))


def _readings(
    path: str, source: Source, query: Query, is_guided: bool, explain: bool
) -> Iterator[tuple[str, Reading]]:
    text, file_name = source.text, path.rpartition("/")[2]
    is_read_whole = is_guided or explain or format_of(path, Text(text)).may_state is None
    for names in query.names if is_read_whole else _likely(path, text, query):
        package = names.family.package
        is_named = names.mentioned_in(text) or names.mentioned_in(file_name)
        if is_named or is_guided:
            sought = query.versions_in(path, package) if is_named else ()
            reading = Reading(path, source, names, sought, query.versions_of(package))
            if is_guided or explain or reading.is_worth_reading():
                yield package, reading


def _likely(path: str, text: str, query: Query) -> list[Names]:
    """The packages that code or a document could state, found in one search for them all."""
    if len(text) < _SHORT_FILE:
        return query.names
    likely = {names.family.package for names in leads.near_a_version(text, query.names)}
    likely.update(package for package, telltale in query.telltales if telltale in text)
    likely.update(*(query.series[each] for each in leads.series_in(text, query.series)))
    return [names for names in query.names if names.family.package in likely] if likely else []


def _add_other_versions(
    claims: Claims, readings: dict[str, Reading], found_markers: Sequence[Marker], is_full: bool
) -> None:
    sites = claims.all()
    for package, reading in readings.items():
        stated = {
            claim.statement.text.value
            for claim in sites
            if claim.package == package and claim.statement.kind in (Kind.PIN, Kind.HELD)
        }
        for statement in reading.other_versions(
            (claim.statement for claim in sites), stated, is_full
        ):
            claims.add(Claim(statement, package))
    for marker in found_markers:
        if marker.what == IGNORE or not marker.is_proper:
            claims.apply(marker)


def _placed(claim: Claim, source: Source, constraints: Sequence[Constraint]) -> Site:
    statement = claim.statement
    start = source.byte_offset(statement.text.start)
    feeds = [
        c.unpinned_resolve for c in constraints if c.package == claim.package and start in c.span
    ]
    if "" in feeds:
        statement = statement._replace(kind=Kind.CONSTRAINT, reason=reasons.CONSTRAINT)
    elif feeds:
        statement = statement.held(reasons.OTHER_RESOLVE.about(feeds[0]))
    return Site(
        package=claim.package,
        line=source.line(statement.text.start),
        start=start,
        found=statement.text.value,
        kind=statement.kind,
        form=statement.form,
        reason=statement.reason,
        member=statement.member,
        variable=statement.variable,
        command=statement.command,
        owner=claim.owner,
        installs=statement.installs,
        is_marked=claim.is_marked,
    )
