"""Works out which of a project's other requirements must move with a bump, and how far.

The whole set is tried at once. What fails for reasons of its own is set aside, and what conflicts
with the bump is let go, until the rest resolves.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.versions import (
    admits,
    parse_requirement,
    parse_version,
    project_name,
    public,
    with_clause,
)
from pants_flashinfer.core.model.project import CONSTRAINTS, DeclaredRequirement
from pants_flashinfer.core.resolving.trial import Failure, Solution, Trial


class Question(NamedTuple):
    # The bumped family's requirements, after and before.
    new: Sequence[str]
    old: Sequence[str]
    is_upgrade: bool
    # What is installed with it. Those in the group `CONSTRAINTS` only limit versions.
    others: Sequence[DeclaredRequirement]
    # Optional extras, and versions that are pinned by hand beside a site. They count if they fit
    # the old version.
    neighbours: Sequence[DeclaredRequirement] = ()


@dataclass
class Answer:
    # Where each package of `--also` goes, and each one that must be added to it.
    versions: Solution = field(default_factory=dict)
    # Everything that was resolved.
    solution: Solution = field(default_factory=dict)
    # The requirements in the way that `--also` does not name, and uv's words for the first.
    conflicts: list[DeclaredRequirement] = field(default_factory=list)
    explanation: str = ""
    # Whether moving those too resolves.
    is_solvable: bool = True
    # Requirements that do not resolve here, with or without the bump.
    set_aside: list[DeclaredRequirement] = field(default_factory=list)
    # Why the new version does not resolve even alone, in which case nothing else is known.
    failure: str = ""


def couple(
    trial: Trial,
    question: Question,
    also: Mapping[str, Version | None],
    current: Solution,
    hopeless: set[DeclaredRequirement],
) -> Answer:
    """`current` has the version that each package of `also` is at, where that is known.

    `hopeless` gathers what fails for reasons of its own, so that a later question skips it.
    """
    return _Search(trial, question, also, current, hopeless).run()


class _Search:
    def __init__(
        self,
        trial: Trial,
        question: Question,
        also: Mapping[str, Version | None],
        current: Solution,
        hopeless: set[DeclaredRequirement],
    ) -> None:
        self._hopeless = hopeless
        self._trial = trial
        self._question = question
        self._also = also
        self._fixed = [f"{name}=={version}" for name, version in also.items() if version]
        # A URL may be out of reach, and no other version could take its place.
        listed = [*question.others, *question.neighbours]
        self._active = [each for each in listed if not parse_requirement(each.text).url]
        floors = {_name(each): _floor(each) for each in reversed(self._active)}
        self._current = {**{n: v for n, v in floors.items() if v}, **current}
        # The packages that may take any version.
        self._free = {name for name, version in also.items() if version is None}
        self._dependencies: Collection[str] = ()
        self._answer = Answer()

    def run(self) -> Answer:
        answer = self._answer
        alone = self._resolve_alone()
        if isinstance(alone, Failure):
            answer.failure = alone.message
            return answer
        self._dependencies = alone.keys()
        self._set_aside([each for each in self._active if each in self._hopeless])
        if not self._active and not self._also:
            return answer
        while isinstance(result := self._resolve(), Failure):
            if not self._give_way(result):
                answer.is_solvable = False
                answer.explanation = answer.explanation or result.message
                return answer
        answer.solution = solution = self._least_movement(result)
        answer.conflicts = [each for each in answer.conflicts if not _fits(each, solution)]
        moving = [*self._also, *map(_name, answer.conflicts)]
        answer.versions = {name: solution[name] for name in moving if name in solution}
        return answer

    def _resolve_alone(self) -> Solution | Failure:
        result = self._trial.resolve(self._question.new)
        if isinstance(result, Failure) and result.needs_a_build:
            self._trial = replace(self._trial, may_build=True)
            return self._trial.resolve(self._question.new)
        return result

    def _resolve(
        self, limits: Sequence[str] = (), preferred: Solution | None = None
    ) -> Solution | Failure:
        requirements = [*limits, *self._question.new, *self._fixed]
        constraints: list[str] = []
        for each in self._active:
            moves = _name(each) in self._free or _name(each) in self._also
            text = with_clause(each.text, "") if moves else _without_suffix(each.text)
            (constraints if each.group == CONSTRAINTS else requirements).append(text)
        for name in sorted(self._free):
            # What depends on the family moves the same way. Else a release from before it did
            # would always resolve.
            is_limited = name in self._current and name not in self._dependencies
            operator = ">=" if self._question.is_upgrade else "<="
            limit = f"{name}{operator}{self._current[name]}" if is_limited else name
            (requirements if name in self._also else constraints).append(limit)
        if preferred is None:
            preferred = {name: self._current[name] for name in self._free & self._current.keys()}
        return self._trial.resolve(requirements, constraints, preferred, lowest=bool(limits))

    def _give_way(self, failure: Failure) -> bool:
        """Set aside or let go what the failure names. False if nothing is left to try."""
        names = failure.names
        moving = {*map(project_name, self._question.new), *self._also, *self._free}
        named = [each for each in self._active if _name(each) in names - moving]
        limiting = [each for each in named if parse_requirement(each.text).specifier]
        if names.isdisjoint(moving):
            optional = [each for each in limiting or named if each in self._question.neighbours]
            self._hopeless.update(optional or limiting or named)
            return self._set_aside(optional or limiting or named)
        if self._set_aside(self._never_fitted(limiting)):
            return True
        if not limiting:
            return False
        self._answer.conflicts += limiting
        self._answer.explanation = self._answer.explanation or failure.message
        self._free.update(map(_name, limiting))
        return True

    def _never_fitted(self, named: Sequence[DeclaredRequirement]) -> list[DeclaredRequirement]:
        """The neighbours that are forced in on purpose, or belong to another environment."""
        required = [_without_suffix(e.text) for e in self._active if e in self._question.others]

        def fail(group: Sequence[DeclaredRequirement]) -> bool:
            installed = [_without_suffix(each.text) for each in group if each.group != CONSTRAINTS]
            limits = [*required, *(_without_suffix(each.text) for each in group)]
            return isinstance(
                self._trial.resolve([*self._question.old, *installed], limits), Failure
            )

        neighbours = [each for each in named if each in self._question.neighbours]
        if not neighbours or not fail(neighbours):
            return []
        return [each for each in neighbours if len(neighbours) > 1 and fail([each])] or neighbours

    def _set_aside(self, requirements: Sequence[DeclaredRequirement]) -> bool:
        self._active = [each for each in self._active if each not in requirements]
        self._answer.set_aside += [each for each in requirements if each in self._question.others]
        return bool(requirements)

    def _least_movement(self, solution: Solution) -> Solution:
        """uv takes the newest version that fits. What had to go up goes to the oldest instead."""
        for name in sorted(self._free & self._current.keys() & solution.keys()):
            while solution[name] > self._current[name]:
                # Any other requirement would go to its oldest release too, unless one is preferred.
                preferred = {n: solution[n] for n in map(_name, self._active) if n in solution}
                limits = [f"{name}>={self._current[name]},<{solution[name]}"]
                limits += [
                    f"{other}>={min(self._current[other], solution[other])},<={solution[other]}"
                    for other in sorted(
                        self._free & self._current.keys() & solution.keys() - {name}
                    )
                ]
                lower = self._resolve(
                    limits, {n: v for n, v in preferred.items() if n not in self._free}
                )
                if isinstance(lower, Failure):
                    break
                solution = lower
        return solution


def _name(requirement: DeclaredRequirement) -> str:
    return project_name(requirement.text)


def _floor(requirement: DeclaredRequirement) -> Version | None:
    """The version of an exact requirement, or the lower end of a range."""
    clauses = parse_requirement(requirement.text).specifier
    floors = (
        c.version.removesuffix(".*")
        for c in clauses
        if c.operator in ("==", "===", ">=", ">", "~=")
    )
    return max((public(v) for v in map(parse_version, floors) if v), default=None)


def _fits(requirement: DeclaredRequirement, solution: Solution) -> bool:
    version = solution.get(_name(requirement))
    return version is None or admits(
        parse_requirement(_without_suffix(requirement.text)).specifier, version
    )


def _without_suffix(text: str) -> str:
    """`torch==2.9.1+cu130` has the dependencies of `torch==2.9.1`, which more indexes have."""
    return re.sub(r"(?<=\d)\+[\w.]+", "", text, count=1)
