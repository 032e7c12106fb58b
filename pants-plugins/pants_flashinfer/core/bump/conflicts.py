"""Tries a bump against the project's own requirements, before anything is locked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.base.versions import parse_requirement, project_name, public, with_clause
from pants_flashinfer.core.bump.constraint_edits import NewConstraint, current_version
from pants_flashinfer.core.bump.surroundings import Environment
from pants_flashinfer.core.locks.platforms import parse_platform
from pants_flashinfer.core.locks.reading import decode
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import DeclaredRequirement, Pin, Project
from pants_flashinfer.core.model.requirements import git_url
from pants_flashinfer.core.resolving.coupling import Answer, Question, couple
from pants_flashinfer.core.resolving.resolver_errors import indented
from pants_flashinfer.core.resolving.trial import Sources, Trial, oldest_python
from pants_flashinfer.core.resolving.uv import Uv
from pants_flashinfer.core.sites.constraints import located
from pants_flashinfer.core.workspace.files import read


@dataclass(frozen=True)
class Resolvers:
    uv: Uv
    # For each of Pants's resolves that a bump may lock.
    sources: Mapping[str, Sources] = field(default_factory=dict)
    # Requirements that this command has seen fail, whatever the version of the pin.
    hopeless: set[DeclaredRequirement] = field(default_factory=set)
    # As for `Trial`. A bump that writes asks the indexes about everything.
    prefers_cache: bool = False

    def trial(self, root: str, pin: Pin, overrides: Iterable[str] = ()) -> Trial:
        if pin.is_uv_project:
            required = re.search(
                r"""(?m)^requires-python ?= ?["'](.*?)["']""",
                decode(read(root, pin.manifest) or b""),
            )
            sources = Sources(
                python=oldest_python([required[1]] if required else []), manifest=pin.manifest
            )
        else:
            sources = self.sources[pin.resolve]
        cpus = [parse_platform(each)[1] for each in pin.platforms]
        cpu = "aarch64" if set(cpus) == {"aarch64"} else "x86_64"
        return Trial(
            self.uv, root, sources, tuple(overrides), cpu, prefers_cache=self.prefers_cache
        )


class ConflictError(PinError):
    def __init__(
        self,
        message: str,
        explanation: str,
        obstacles: Sequence[DeclaredRequirement],
        also: Sequence[str],
    ) -> None:
        super().__init__(message)
        self.explanation = explanation
        self.obstacles = obstacles
        # The values of `--also` with which the bump resolves, if any do.
        self.also = also


class Attempt(NamedTuple):
    """One pin's bump, and what it is installed with."""

    constraint: NewConstraint
    environments: Sequence[Environment]
    neighbours: Sequence[DeclaredRequirement]


@dataclass
class Tried:
    # Where each package of `--also` goes.
    versions: dict[str, Version] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Why the project's requirements could not be tried, if they could not.
    untried: str = ""


def try_bump(
    project: Project, resolvers: Resolvers, attempt: Attempt, also: Mapping[str, Version | None]
) -> Tried:
    """Raises `ConflictError` if the bump needs more than `also` to move."""
    pin, tried = attempt.constraint.pin, Tried()
    moving, obstacles, explanation, is_solvable = dict(also), [], "", True
    for answer in _answers(project, resolvers, attempt, moving):
        if answer.failure:
            # uv will lock a project itself, and knows more of it than a trial does.
            tried.untried = "" if pin.is_uv_project else answer.failure
            break
        moving.update({n: v for n, v in answer.versions.items() if moving.get(n) is None})
        obstacles += answer.conflicts
        explanation = explanation or answer.explanation
        tried.notes += _set_aside(answer)
        if not answer.is_solvable:
            is_solvable = False
            break
    if obstacles or not is_solvable:
        lifted = [f"{name}=={version}" for name, version in moving.items()] if is_solvable else []
        raise _conflict(project, attempt, list(dict.fromkeys(obstacles)), explanation, lifted)
    tried.versions = {name: version for name, version in moving.items() if version}
    return tried


def newest_that_fits(
    project: Project,
    resolvers: Resolvers,
    attempt: Attempt,
    clause: str,
    also: Mapping[str, Version | None],
) -> Version | None:
    """No later release within `clause` resolves with the project's requirements."""
    package = attempt.constraint.pin.family.package
    answers = _answers(project, resolvers, attempt, also, clause)
    return min(
        (public(e.solution[package]) for e in answers if package in e.solution), default=None
    )


def _answers(
    project: Project,
    resolvers: Resolvers,
    attempt: Attempt,
    moving: Mapping[str, Version | None],
    clause: str = "",
) -> Iterator[Answer]:
    """One for each environment, with `moving` as it is by then. `clause` replaces the version."""
    pin = attempt.constraint.pin
    current = {
        p.family.package: now.version for p in project.pins if (now := current_version(project, p))
    }
    for environment in attempt.environments:
        # What stands beside the sites is installed with the main manifest, which comes first.
        nearby = attempt.neighbours if environment is attempt.environments[0] else ()
        question = _question(
            attempt.constraint, environment, nearby, current.get(pin.family.package)
        )
        if not (
            question.others or question.neighbours or moving or _has_more_extras(pin, environment)
        ):
            continue
        own = [e.text for e in attempt.constraint.requirements if e.written_in == "override"]
        if clause:
            question = question._replace(new=[with_clause(each, clause) for each in question.new])
            own = [with_clause(each, clause) for each in own]
        overrides = [
            each.text
            for each in environment.overrides
            if not pin.family.has(project_name(each.text)) and project_name(each.text) not in moving
        ]
        trial = resolvers.trial(project.root, pin, [*overrides, *own])
        yield couple(trial, question, moving, current, resolvers.hopeless)


def _has_more_extras(pin: Pin, environment: Environment) -> bool:
    own = environment.own
    return (
        own is not None
        and own.written_in == "manifest"
        and bool(parse_requirement(own.text).extras - set(pin.extras))
    )


def _question(
    constraint: NewConstraint,
    environment: Environment,
    neighbours: Sequence[DeclaredRequirement],
    current: Version | None,
) -> Question:
    pin, wanted = constraint.pin, constraint.wanted
    package = pin.family.package
    extras = sorted(parse_requirement(environment.own.text).extras) if environment.own else []
    named = f"{package}[{','.join(extras)}]" if extras else package
    clause = f"=={wanted.version.public}" if wanted.version else f" @ {git_url(pin.family, wanted)}"
    if wanted.version and wanted.version.local and pin.family.may_have_suffix(package):
        clause = f"=={wanted.version}"
    required = {project_name(each.text) for each in environment.others}
    nearby = [each for each in neighbours if project_name(each.text) not in required]
    return Question(
        new=[named + clause],
        old=[f"{named}=={current}" if current else named],
        is_upgrade=not (wanted.version and current and wanted.version < current),
        others=environment.others,
        neighbours=[*environment.optional, *nearby],
    )


def _set_aside(answer: Answer) -> list[str]:
    names = sorted({project_name(each.text) for each in answer.set_aside})
    if not names:
        return []
    return [
        f"Not tried with the new version, because they do not resolve here: {', '.join(names)}."
    ]


def _conflict(
    project: Project,
    attempt: Attempt,
    obstacles: Sequence[DeclaredRequirement],
    explanation: str,
    also: Sequence[str],
) -> ConflictError:
    pin, wanted = attempt.constraint.pin, attempt.constraint.wanted
    own = next((each.own.place for each in attempt.environments if each.own), pin.place)
    lines = [
        f"{pin.family.package} {wanted.text} cannot be installed with this project's requirements:",
        f"  {own}: {pin.family.package} would be {wanted.text}",
        *(f"  {line_of(project, each)}: {each.text}" for each in obstacles),
        "uv explains:",
        indented(explanation),
    ]
    if also:
        lines.append(f"To move them together, run {project.commands(pin).bump(wanted.text, also)}.")
    else:
        lines.append("No other versions of those resolve with it. Choose another version.")
    return ConflictError("\n".join(lines), explanation, obstacles, also)


def line_of(project: Project, requirement: DeclaredRequirement) -> Place:
    family = Family.of_package(project_name(requirement.text))
    return located(requirement, family, read(project.root, requirement.place.path) or b"").place
