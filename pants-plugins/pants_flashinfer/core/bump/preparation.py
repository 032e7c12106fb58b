"""The first half of a bump: the new constraints, and what must be locked for them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.versions import Wanted, project_name
from pants_flashinfer.core.bump.also import pins_for, with_temporary_pins
from pants_flashinfer.core.bump.conflicts import Attempt, Resolvers, try_bump
from pants_flashinfer.core.bump.constraint_edits import (
    ConstraintEdit,
    NewConstraint,
    current_version,
    move_constraint,
)
from pants_flashinfer.core.bump.surroundings import environments, neighbours
from pants_flashinfer.core.check.comparison import stated_version, states
from pants_flashinfer.core.check.ownership import OwnedSites, find_sites
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import DeclaredRequirement, Pin, Project
from pants_flashinfer.core.sites.statement import Kind


class RelockJob(NamedTuple):
    """One of Pants's resolves, to lock again."""

    resolve: str
    # The pin that moves. A resolve that shares a requirement with its own may have none itself.
    pin: Pin
    # The families that move, and all that the resolve will require of them.
    families: tuple[Family, ...]
    requirements: list[str]

    def replaces(self, requirement: str) -> bool:
        return any(family.has(project_name(requirement)) for family in self.families)


@dataclass
class Bump:
    # As it stands on disk, with a temporary pin for each package of `--also` that has none.
    project: Project
    # Those of `--to` first.
    constraints: list[NewConstraint]
    neighbours: list[DeclaredRequirement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Why the project's requirements could not be tried. If the relock fails too, it says more.
    untried: str = ""

    @cached_property
    def edits(self) -> list[ConstraintEdit]:
        return list(dict.fromkeys(edit for each in self.constraints for edit in each.edits))

    @cached_property
    def requirements(self) -> list[DeclaredRequirement]:
        """The project's, once the edits are made. One line can feed several resolves."""
        moved = [old for each in self.constraints for old in self.project.constraints(each.pin)]
        new = [declared for each in self.constraints for declared in each.requirements]
        texts = {(each.place.path, each.spans): each.text for each in new if each.spans}
        rest = [each for each in self.project.requirements if each not in moved]
        return [*(replace(e, text=texts.get((e.place.path, e.spans), e.text)) for e in rest), *new]

    def jobs(self) -> list[RelockJob]:
        """One for each of Pants's resolves whose requirements change, or whose lock is stale."""
        project = self.project
        known = {(each.resolve, each.text) for each in project.requirements}
        locked = [each for each in self.requirements if each.written_in != "manifest"]
        resolves = [each.resolve for each in locked if (each.resolve, each.text) not in known]
        resolves += [
            each.pin.resolve
            for each in self.constraints
            if not each.pin.is_temporary and (each.edits or each.pin.address not in project.locked)
        ]
        not_pants = {pin.resolve for pin in project.pins if pin.is_uv_project}
        return [
            self._job(each, locked) for each in dict.fromkeys(resolves) if each not in not_pants
        ]

    def _job(self, resolve: str, declared: Sequence[DeclaredRequirement]) -> RelockJob:
        pins = [each.pin for each in self.constraints]
        pin = next((each for each in pins if each.resolve == resolve), pins[0])
        job = RelockJob(resolve, pin, tuple(each.family for each in pins), [])
        texts = [
            each.text
            for each in declared
            if each.resolve == resolve and each.written_in in ("pin", "target", "file")
        ]
        # pip names only the first requirement that it cannot find, and that should be the main one.
        texts.sort(key=lambda text: project_name(text) != pin.family.package)
        return job._replace(requirements=list(filter(job.replaces, texts)))


def prepare_bump(
    project: Project,
    pins: Sequence[Pin],
    wanted: Wanted,
    also: Mapping[str, Version | None],
    resolvers: Resolvers,
) -> Bump:
    """`pins` are all of one package."""
    attempts = attempts_for(project, find_sites(project), pins, wanted)
    installed = [
        each
        for a in attempts
        for e in a.environments
        for each in (*e.others, *e.optional, *e.overrides)
    ]
    project = with_temporary_pins(project, pins[0], also, installed)
    bump = Bump(project, [attempt.constraint for attempt in attempts])
    versions = dict(also)
    for attempt in attempts:
        tried = try_bump(project, resolvers, attempt, versions)
        versions.update(tried.versions)
        bump.neighbours += attempt.neighbours
        bump.notes += tried.notes
        bump.untried = bump.untried or tried.untried
    for name, version in versions.items():
        for pin in pins_for(project, pins[0], name):
            is_carried = also[name] is None and not (pin.is_temporary or project.constraints(pin))
            if version and not is_carried:
                bump.constraints.append(move_constraint(project, pin, Wanted.exactly(version)))
            elif not is_carried and not bump.untried:
                raise PinError(
                    f"no version of {name} was found. Give one: `--also={name}==<version>`."
                )
    return bump


def attempts_for(
    project: Project, found: OwnedSites, pins: Sequence[Pin], wanted: Wanted
) -> list[Attempt]:
    constraints = [move_constraint(project, pin, wanted) for pin in pins]
    attempts = []
    for constraint in constraints:
        pin, current = constraint.pin, current_version(project, constraint.pin)
        moving = [
            each
            for each in found.sites
            if pin.address in each.pins and each.site.kind is Kind.PIN
            # Somebody may have begun the bump, in the manifest of all places.
            if (current and states(each.site, current))
            or stated_version(each.site) == wanted.version
        ]
        attempts.append(
            Attempt(
                constraint,
                environments(project, pin, moving, found.paths),
                neighbours(project, pin, moving),
            )
        )
    return attempts
