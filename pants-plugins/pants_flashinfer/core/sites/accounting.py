"""Accounts for every statement in one file: its readings for each package, then its markers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import SHORT_COMMIT, is_commit, parse_version
from pants_flashinfer.core.sites import patterns, reasons
from pants_flashinfer.core.sites.file_formats import Format, format_of
from pants_flashinfer.core.sites.markers import IGNORE, Marker, markers
from pants_flashinfer.core.sites.meaning import leads
from pants_flashinfer.core.sites.meaning.liveness import is_test_module
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.overrides import Claim, Claims
from pants_flashinfer.core.sites.query import Constraint, Query
from pants_flashinfer.core.sites.reading import Reading
from pants_flashinfer.core.sites.result import NOTHING, Scan
from pants_flashinfer.core.sites.statement import SITE_KINDS, Kind, Site

# Its name alone may say what it holds, as that of `.flashinfer-version` does.
_SHORT_FILE = 200
_LONGEST_LINE = 1000


def account(path: str, source: Source, query: Query, explain: bool) -> Scan:
    follows, found_markers = query.follows_in(path), list(markers(source))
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
    for names in query.names if is_guided or explain else _likely(path, text, query):
        package = names.family.package
        is_named = names.mentioned_in(text) or names.mentioned_in(file_name)
        if is_named or is_guided:
            sought = query.versions_in(path, package) if is_named else ()
            reading = Reading(path, source, names, sought, query.versions_of(package))
            if is_guided or explain or reading.is_worth_reading():
                yield package, reading


def _likely(path: str, text: str, query: Query) -> list[Names]:
    """The packages that the file could state, found in one search for them all."""
    packages, series, format = query.names, query.series, format_of(path, Text(text))
    text, needs_lead = format.perhaps_live(text), _needs_lead(format, text)
    # A drawing or a minified script can have more numbers than words.
    if not needs_lead or _is_minified(text):
        perhaps = leads.perhaps_in(f"{path} {text}", packages)
        packages = [each for each in perhaps if each.mentioned_in(text) or each.mentioned_in(path)]
        named = {names.family.package for names in packages}
        series = {each: own for each, own in series.items() if not named.isdisjoint(own)}
    if not (needs_lead and packages):
        return packages
    near = leads.near_a_version(text, packages, can_float=not is_test_module(path))
    likely = {names.family.package for names in near}
    likely.update(package for package, telltale in query.telltales if telltale in text)
    likely.update(*(series[each] for each in leads.series_in(text, series)))
    return [names for names in packages if names.family.package in likely] if likely else []


def _needs_lead(format: Format, text: str) -> bool:
    return format.needs_lead and len(text) >= _SHORT_FILE


def _is_minified(text: str) -> bool:
    middle = len(text) // 2
    return middle > _LONGEST_LINE and text.find("\n", middle, middle + _LONGEST_LINE) < 0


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


def is_unaffected(
    path: str, data: bytes, found: Scan, query: Query, versions: Iterable[tuple[str, str]]
) -> bool:
    """Whether the file's scan is `found` whether or not these versions of packages are sought.

    It is if they stand in their package's pins at most, and the file is read without them too.
    """
    for package, each in versions:
        stem = _stem(each)
        pins = [s.found for s in found.sites if s.kind is Kind.PIN and s.package == package]
        times = sum(data.count(text.encode()) for text in {stem, stem.replace(".", "_")})
        if times > sum(stem in pin for pin in pins):
            return False
        if times and not _is_always_read(path, Source(data).text, query, query.names_of(package)):
            return False
    return True


@lru_cache(maxsize=64)
def _stem(version_or_commit: str) -> str:
    """What each spelling of it has."""
    version = None if is_commit(version_or_commit) else parse_version(version_or_commit)
    return version.base_version.removesuffix(".0") if version else version_or_commit[:SHORT_COMMIT]


def _is_always_read(path: str, text: str, query: Query, names: Names) -> bool:
    format = format_of(path, Text(text))
    live = format.perhaps_live(text)
    is_likely = not _needs_lead(format, text) or names in leads.near_a_version(live, query.names)
    return is_likely and format.may_state(live, names)
