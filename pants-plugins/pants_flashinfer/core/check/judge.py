"""The one judge: everything that `check` reports, and all that `pin` would do about it."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pants_flashinfer.core.base.findings import (
    Finding,
    Place,
    count,
    error,
    errors,
    refuse_on_errors,
)
from pants_flashinfer.core.check import outputs
from pants_flashinfer.core.check.comparison import Comparison, compare_site
from pants_flashinfer.core.check.images import image_findings
from pants_flashinfer.core.check.ownership import OwnedSites, assign
from pants_flashinfer.core.generate.images import fill
from pants_flashinfer.core.model.project import Image, Locked, Project
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.scan import scan
from pants_flashinfer.core.sites.statement import Kind, Site
from pants_flashinfer.core.workspace.files import Change


class JudgedSite(NamedTuple):
    path: str
    site: Site
    locked: Locked
    verdict: Comparison

    @property
    def place(self) -> Place:
        return Place(self.path, self.site.line)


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

    @property
    def exit_code(self) -> int:
        return int(bool(errors(self.fixable) or errors(self.unfixable)))


def judge_project(
    project: Project,
    survey: OwnedSites,
    pins: Collection[str],
    previous: Mapping[str, Locked] | None = None,
) -> Judgement:
    """Judge all that belongs to `pins`. In a bump, `previous` is what each had locked before."""
    result = review_sites(project, survey, pins, previous or {})
    for resolution in project.lock_statuses:
        if resolution.pin.address in pins:
            result.unfixable += resolution.findings
    for output in project.outputs:
        if any(pin in pins for pin in output.pins):
            findings, change = outputs.compare(project, output)
            (result.fixable if change else result.unfixable).extend(findings)
            result.stale_outputs += filter(None, [change])
    for image in project.images:
        if any(pin in pins for pin in image.pins):
            result.unfixable += image_findings(project, image)
    return result


def review_sites(
    project: Project, survey: OwnedSites, pins: Collection[str], previous: Mapping[str, Locked]
) -> Judgement:
    result = Judgement()
    leftovers = {os.path.dirname(path) or path for path in survey.leftovers}
    for owners, finding in survey.problems:
        if any(owner in pins for owner in owners):
            fixable = finding.place.path in leftovers
            (result.fixable if fixable else result.unfixable).append(finding)
    trusted = project.locked
    # Most sites of a large repository say the same thing.
    verdicts: dict[tuple[object, ...], Comparison] = {}
    for path, site, owners in survey.sites:
        owner = owners[0]
        if len(owners) > 1:
            owner = next((each for each in owners if each in pins), "")
            if not owner or not trusted.keys() >= set(owners):
                continue
            if len({trusted[each].git_ref for each in owners}) > 1 and site.found:
                result.unfixable.append(_contested(path, site, [trusted[each] for each in owners]))
                continue
        elif owner not in pins or owner not in trusted:
            continue
        key = owner, site[3:]
        if key not in verdicts:
            commit = previous[owner].commit if owner in previous else ""
            verdicts[key] = compare_site(site, trusted[owner], commit)
        verdict = verdicts[key]
        if verdict.state != "apart":
            result.sites.append(JudgedSite(path, site, trusted[owner], verdict))
        if verdict.message:
            findings = result.fixable if verdict.state == "drifted" else result.unfixable
            findings.append(verdict.finding(Place(path, site.line), project.command))
    return result


def _contested(path: str, site: Site, claimants: list[Locked]) -> Finding:
    claims = " and ".join(f"{locked.pin.address} ({locked})" for locked in claimants)
    return error(
        Place(path, site.line),
        f"{site.member or site.package} is {site.found} here, and the file belongs to {claims}. "
        f"Choose with `exclude`, or with a comment such as `pin: {claimants[0].pin.address}`.",
    )


def refuse_unbuildable(project: Project, image: Image, dockerfile: bytes) -> None:
    """Raise unless building the image gives the locked version, and that version is allowed."""
    outputs.trusted_pins(project, image)
    findings = [f for r in project.lock_statuses if r.pin.address in image.pins for f in r.findings]
    findings += image_findings(project, image)
    # Build args override the defaults of ARGs, but not a version that is written anywhere else.
    filled = fill(dockerfile, dict(image.build_args))
    if found := image.dockerfile and scan(image.dockerfile, filled, Query.of(project.pins)):
        sites = assign(project, {image.dockerfile: found})
        # A Dockerfile that serves several pins is built with this image's.
        sites.sites[:] = [
            each._replace(pins=tuple(pin for pin in each.pins if pin in image.pins) or each.pins)
            for each in sites.sites
        ]
        findings += review_sites(project, sites, image.pins, {}).findings
    refuse_on_errors(findings)


def what_was_checked(project: Project, result: Judgement, pins: Collection[str]) -> list[str]:
    """One line for each pin, for a run with no errors."""
    lines = []
    for address, locked in project.locked.items():
        if address not in pins:
            continue
        agreed = {
            (each.path, each.site.line)
            for each in result.sites
            if each.verdict.state == "agrees"
            and each.locked.pin.address == address
            and each.site.kind is not Kind.FOREIGN
        }
        files = sum(output.checked_in and address in output.pins for output in project.outputs)
        images = sum(address in image.pins for image in project.images)
        parts = [count(len(agreed), "site")]
        parts += [count(files, "checked-in file")] * bool(files)
        parts += [f"the build args of {count(images, 'image')}"] * bool(images)
        members = ", ".join(dict.fromkeys(f"{m.name} {m}" for m in locked.members))
        lines.append(f"{address} locks {members}. In agreement: {', '.join(parts)}.")
    return lines
