"""Gives each site in the repository to its pins. No version is judged here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, error
from pants_flashinfer.core.model.project import Locked, Pin, Project
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.result import Scan
from pants_flashinfer.core.sites.search import search
from pants_flashinfer.core.sites.statement import Site
from pants_flashinfer.core.workspace.files import is_leftover


class OwnedSite(NamedTuple):
    path: str
    site: Site
    pins: tuple[str, ...]


class Problem(NamedTuple):
    finding: Finding
    pins: tuple[str, ...]


@dataclass(frozen=True)
class OwnedSites:
    sites: list[OwnedSite]
    problems: list[Problem]
    # The files that name a pinned package or have a marker.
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
    return tuple([pin.address for pin in pins if not pin.excludes(path)])


def find_sites(project: Project, upcoming: Iterable[Locked] = ()) -> OwnedSites:
    """`upcoming` has the versions that a bump moves between, which are sought like locked ones."""
    query = Query.of_project(project, upcoming)
    scans = search(project.tree, query, (*project.unsearched, *project.checked_in_paths))
    result = assign(project, scans)
    followed = {follow for scan in scans.values() for follow in scan.followed}
    places = {pin.address: pin.place for pin in project.pins}
    for follow in query.follows:
        if follow not in followed:
            message = (
                f"{follow.pin}: the `follow` pattern {follow.pattern!r} matches nothing in "
                f"{follow.glob}. Correct it, or remove it."
            )
            result.problems.append(Problem(error(places[follow.pin], message), (follow.pin,)))
    return result


def assign(project: Project, scans: Mapping[str, Scan]) -> OwnedSites:
    by_address = {pin.address: pin for pin in project.pins}
    by_package: dict[str, list[Pin]] = {}
    for pin in project.pins:
        by_package.setdefault(pin.family.package, []).append(pin)
    result = OwnedSites([], [], sorted(scans))
    for path in result.paths:
        for site in scans[path].sites:
            candidates = [by_address[site.owner]] if site.owner else by_package[site.package]
            if pins := owners(candidates, path):
                result.sites.append(OwnedSite(path, site, pins))
        for package, finding in scans[path].problems:
            result.problems.append(Problem(finding, owners(by_package[package], path)))
    return result
