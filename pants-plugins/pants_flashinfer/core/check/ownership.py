"""Gives each site in the repository to its pins. No version is judged here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, error
from pants_flashinfer.core.base.globs import matches
from pants_flashinfer.core.base.source import Source
from pants_flashinfer.core.base.versions import project_name
from pants_flashinfer.core.model.project import Pin, Project
from pants_flashinfer.core.sites.constraints import locate
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.scan import Scan
from pants_flashinfer.core.sites.search import search
from pants_flashinfer.core.sites.statement import Kind, Site
from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.writing import is_leftover


class OwnedSite(NamedTuple):
    path: str
    site: Site
    pins: tuple[str, ...]


@dataclass(frozen=True)
class OwnedSites:
    sites: list[OwnedSite]
    # Each with the pins that it concerns.
    problems: list[tuple[tuple[str, ...], Finding]]
    # The files that name a pinned package or hold a marker.
    paths: list[str]

    @property
    def leftovers(self) -> list[str]:
        return list(filter(is_leftover, self.paths))


def owners(pins: Sequence[Pin], path: str) -> tuple[str, ...]:
    """Which of one package's pins a file belongs to."""
    if len(pins) > 1:
        above = [pin for pin in pins if not pin.directory or path.startswith(f"{pin.directory}/")]
        nearest = max((len(pin.directory) for pin in above), default=0)
        pins = (
            [pin for pin in above if len(pin.directory) == nearest]
            or [pin for pin in pins if pin.in_default_resolve]
            or pins
        )
    return tuple([pin.address for pin in pins if not pin.exclude or not excludes(pin, path)])


def excludes(pin: Pin, path: str) -> bool:
    return any(matches(glob, pin.directory, path) for glob in pin.exclude)


def find_sites(project: Project) -> OwnedSites:
    query = Query.of(project.pins)
    generated = [output.path for output in project.outputs if output.checked_in]
    scans = search(project.root, query, (*project.unsearched, *generated))
    result = assign(project, scans)
    followed = {follow for scan in scans.values() for follow in scan.followed}
    places = {pin.address: pin.place for pin in project.pins}
    for follow in query.follows:
        if follow not in followed:
            message = (
                f"{follow.pin}: the `follow` pattern {follow.pattern!r} matches nothing in "
                f"{follow.glob}. Correct it, or remove it."
            )
            result.problems.append(((follow.pin,), error(places[follow.pin], message)))
    return result


def assign(project: Project, scans: dict[str, Scan]) -> OwnedSites:
    by_address = {pin.address: pin for pin in project.pins}
    by_package: dict[str, list[Pin]] = {}
    for pin in project.pins:
        by_package.setdefault(pin.family.package, []).append(pin)
    manifests = {declared.place.path for declared in project.requirements}
    result = OwnedSites([], [], sorted(scans))
    for path in result.paths:
        scan = scans[path]
        for site in (
            _less_constraints(project, path, scan.sites) if path in manifests else scan.sites
        ):
            pins = owners(
                [by_address[site.owner]] if site.owner else by_package[site.package], path
            )
            if pins:
                result.sites.append(OwnedSite(path, site, pins))
        for package, finding in scan.problems:
            result.problems.append((owners(by_package[package], path), finding))
    return result


def _less_constraints(project: Project, path: str, sites: Sequence[Site]) -> Iterator[Site]:
    """A requirement that feeds a pin's resolve is no site, and one that feeds another is held."""
    data = read(project.root, path) or b""
    source = Source(data)
    spans = [
        (
            range(source.byte_offset(written.text.start), source.byte_offset(written.text.end) + 1),
            "" if declared.resolve == pin.resolve else declared.resolve,
        )
        for declared in project.requirements
        if declared.place.path == path
        for pin in project.pins
        if pin.family.has(project_name(declared.text))
        for written in locate(declared, pin.family, data)
    ]
    for site in sites:
        other_resolves = sorted(resolve for span, resolve in spans if site.start in span)
        if not other_resolves or (other_resolves[0] and site.kind is not Kind.PIN):
            yield site
        elif other_resolves[0]:
            why = f"it feeds the resolve `{other_resolves[0]}`, which has no pin to relock it"
            yield site._replace(kind=Kind.HELD, note=why)
