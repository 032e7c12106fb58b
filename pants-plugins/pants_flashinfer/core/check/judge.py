"""The one judge: everything that `check` reports, and all that `pin` would do about it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from pants_flashinfer.core.base import globs
from pants_flashinfer.core.base.findings import Finding, Place, error, errors, warning
from pants_flashinfer.core.base.versions import same_version
from pants_flashinfer.core.check import outputs
from pants_flashinfer.core.check.comparison import State, stated, states
from pants_flashinfer.core.check.files import JudgedSite, judge_file
from pants_flashinfer.core.check.images import image_findings
from pants_flashinfer.core.check.ownership import OwnedSites
from pants_flashinfer.core.model.project import Image, Locked, Pin, Project
from pants_flashinfer.core.sites.statement import Kind, Site
from pants_flashinfer.core.workspace.files import Change


@dataclass
class Judgement:
    sites: list[JudgedSite] = field(default_factory=list)
    stale_outputs: list[Change] = field(default_factory=list)
    # What `pin` repairs, and what it cannot.
    fixable: list[Finding] = field(default_factory=list)
    unfixable: list[Finding] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return sorted({*self.fixable, *self.unfixable})


def judge_project(
    project: Project,
    found: OwnedSites,
    pins: Collection[str],
    leaving: Mapping[str, Locked] | None = None,
) -> Judgement:
    """Judge all that belongs to `pins`. In a bump, `leaving` is what each moves away from."""
    result = judge_sites(project, found, pins, leaving or {})
    for status in project.lock_statuses:
        if status.pin.address in pins:
            result.unfixable += status.findings
            if status.locked:
                result.unfixable += _unused_keeps(status.pin, result.sites)
    for output in project.outputs:
        if not output.pins or any(pin in pins for pin in output.pins):
            result.unfixable += outputs.index_findings(project, output)
            findings, change = outputs.compare(project, output, leaving or {})
            if change:
                result.fixable += findings
                result.stale_outputs.append(change)
            else:
                result.unfixable += findings
    for image in project.images:
        if any(pin in pins for pin in image.pins):
            result.unfixable += image_findings(project, _as_rewritten(image, result.sites))
    return result


def judge_sites(
    project: Project, found: OwnedSites, pins: Collection[str], leaving: Mapping[str, Locked]
) -> Judgement:
    result = Judgement()
    leftovers = {os.path.dirname(path) or path for path in found.leftovers}
    for finding, owners in found.problems:
        if any(owner in pins for owner in owners):
            is_fixable = finding.place.path in leftovers
            (result.fixable if is_fixable else result.unfixable).append(finding)
    broken = {each.place.path: each.place.line for each in errors(result.unfixable)}
    commands = {pin.address: project.commands(pin) for pin in project.pins}

    def judged(path: str, by_pin: Mapping[str, list[Site]], line: int | None) -> list[JudgedSite]:
        return [
            each
            for pin, sites in by_pin.items()
            for each in judge_file(
                path, sites, project.locked[pin], leaving.get(pin), commands[pin], line
            )
        ]

    for path, by_pin in _by_file(project, found, pins, result.unfixable).items():
        sites = judged(path, by_pin, broken.get(path))
        # Packages that move together wait for each other.
        stops = [each.site.line for each in sites if each.stops_its_file]
        if stops and len(by_pin) > 1 and len(leaving) > 1:
            sites = judged(path, by_pin, stops[0])
        for each in sorted(sites, key=lambda each: each.site.start):
            if each.state is not State.UNRELATED:
                result.sites.append(each)
            findings = result.fixable if each.state is State.DRIFTED else result.unfixable
            findings += filter(None, [each.finding])
    return result


def _by_file(
    project: Project, found: OwnedSites, pins: Collection[str], findings: list[Finding]
) -> dict[str, dict[str, list[Site]]]:
    """Each file's sites by their one pin. A site that several pins dispute goes to `findings`."""
    trusted = project.locked
    by_file: dict[str, dict[str, list[Site]]] = {}
    for path, site, owners in found.sites:
        owner = next((each for each in owners if each in pins), None)
        if owner is None or not trusted.keys() >= set(owners):
            continue
        claimants = [trusted[each] for each in owners]
        if len(owners) > 1 and site.found and len({each.git_ref for each in claimants}) > 1:
            settled = [each for each in claimants if _is_kept(each.pin, path, site)]
            if site.kind is Kind.FOREIGN:
                # A lock only records. It is right if it has any pin's version.
                settled += [each for each in claimants if states(site, each)] or [trusted[owner]]
            if not settled:
                findings.append(_contested(path, site, claimants))
                continue
            owner = settled[0].pin.address
        by_file.setdefault(path, {}).setdefault(owner, []).append(site)
    return by_file


def _as_rewritten(image: Image, sites: list[JudgedSite]) -> Image:
    """A build arg that is a drifted site is reported, and repaired, as that site."""
    drifted = {(e.path, e.site.variable) for e in sites if e.state is State.DRIFTED}
    supplied = [each for each in image.supplied if (each.path, each.name.lower()) not in drifted]
    return replace(image, supplied=tuple(supplied))


def _is_kept(pin: Pin, path: str, site: Site) -> bool:
    return any(same_version(stated(site), version) for version in pin.kept_in(path))


def _contested(path: str, site: Site, claimants: list[Locked]) -> Finding:
    claims = " and ".join(f"{locked.pin.address} ({locked})" for locked in claimants)
    return error(
        Place(path, site.line),
        f"{site.member or site.package} is {site.found} here, and the file belongs to {claims}. "
        f"Choose with `exclude`, or with a comment such as `pin: {claimants[0].pin.address}`.",
    )


def _unused_keeps(pin: Pin, sites: list[JudgedSite]) -> Iterator[Finding]:
    kept = {(each.path, stated(each.site)) for each in sites if each.state is State.KEPT}
    for glob, version in pin.keep:
        if not any(
            same_version(found, version) and globs.matches(glob, pin.directory, path)
            for path, found in kept
        ):
            message = f"{pin.address}: `keep` has {version} for {glob}, where nothing states it."
            yield warning(pin.place, f"{message} Remove that entry.")
