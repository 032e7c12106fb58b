"""What a repository itself has against a release: bans, bounds and GPUs. No index is asked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from pants_flashinfer.core.base.findings import Place, errors
from pants_flashinfer.core.base.versions import (
    admits,
    exact_version,
    parse_bound,
    parse_requirement,
)
from pants_flashinfer.core.bump.conflicts import line_of
from pants_flashinfer.core.check.comparison import State
from pants_flashinfer.core.check.files import JudgedSite
from pants_flashinfer.core.check.hardware import gpu_findings
from pants_flashinfer.core.locks.bans import matching_bans, parse_ban
from pants_flashinfer.core.model.gpus import turning_points
from pants_flashinfer.core.model.lock import Package
from pants_flashinfer.core.model.project import Pin, Project
from pants_flashinfer.core.sites.statement import Kind

Cause = Literal["ban", "bound", "gpu", "companion", "conflict", "resolve", "cooldown", "constraint"]


class Obstacle(NamedTuple):
    cause: Cause
    message: str
    place: Place | None = None
    # The values of `--also` that lift it.
    also: tuple[str, ...] = ()


class Policy:
    """One pin's."""

    def __init__(self, project: Project, pin: Pin, sites: Sequence[JudgedSite]) -> None:
        self._project = project
        self._pin = pin
        self._bounds = list(_bounds(project, pin, sites))

    def against(self, version: Version) -> Iterator[Obstacle]:
        project, pin, package = self._project, self._pin, self._pin.family.package
        for ban in matching_bans(pin, {package: [Package(package, version)]}):
            yield Obstacle("ban", ban, pin.place)
        for place, text, bound in self._bounds:
            if not admits(bound, version):
                yield Obstacle("bound", f"`{text}` excludes it.", place)
        locked = replace(project.locked[pin.address], version=version, commit="")
        for image in project.images:
            if pin.address in image.pins:
                for finding in errors(gpu_findings(image, [locked], project)):
                    yield Obstacle("gpu", finding.message, finding.place)

    def edges(self) -> Iterator[Version]:
        """Between two neighbours among these, `against` has one answer for every release."""
        wanted = [clause.wanted for rule, _ in self._pin.banned for clause in parse_ban(rule)]
        banned = [each.specifier for each in wanted if each and each.specifier]
        for specifier in *banned, *(bound for _, _, bound in self._bounds):
            for clause in specifier:
                version = Version(clause.version.removesuffix(".*"))
                yield version
                if clause.version.endswith(".*"):
                    yield _after(version.release)
                elif clause.operator == "~=":
                    yield _after(version.release[:-1])
        if self._pin.family.cuda_builds and any(each.gpus for each in self._project.images):
            yield from turning_points()


def _after(series: Sequence[int]) -> Version:
    return Version(".".join(map(str, [*series[:-1], series[-1] + 1])))


def _bounds(
    project: Project, pin: Pin, sites: Sequence[JudgedSite]
) -> Iterator[tuple[Place, str, SpecifierSet]]:
    """A range in the constraint counts too: `--to` may overrule it, and a search may not."""
    for declared in project.constraints(pin):
        specifier = parse_requirement(declared.text).specifier
        if not exact_version(specifier):
            yield line_of(project, declared), declared.text, specifier
    for each in sites:
        is_in_force = each.locked.pin.address == pin.address and each.state is not State.KEPT
        if is_in_force and each.site.kind is Kind.BOUND and (bound := parse_bound(each.site.found)):
            yield each.place, each.site.found, bound
