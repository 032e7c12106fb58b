"""Finds the newest release that a bump would accept, and what stands in the way of later ones.

It walks down from the newest. Each obstacle also tells how far it reaches, so the number of
questions to uv grows with the obstacles, and not with the releases.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.versions import Wanted, exact_version, parse_requirement, public
from pants_flashinfer.core.bump.conflicts import (
    Attempt,
    ConflictError,
    Resolvers,
    line_of,
    newest_that_fits,
    try_bump,
)
from pants_flashinfer.core.bump.preparation import attempts_for
from pants_flashinfer.core.check.comparison import State
from pants_flashinfer.core.check.judge import judge_project
from pants_flashinfer.core.check.ownership import OwnedSites, find_sites
from pants_flashinfer.core.locks.bans import matching_bans
from pants_flashinfer.core.locks.platforms import parse_platform
from pants_flashinfer.core.model.lock import Lock, Package
from pants_flashinfer.core.model.project import CONSTRAINTS, Locked, Pin, Project
from pants_flashinfer.core.outdated.obstacles import Obstacle, Policy
from pants_flashinfer.core.resolving.resolver_errors import refuse_index_problem
from pants_flashinfer.core.resolving.trial import Failure
from pants_flashinfer.core.sites.statement import Kind


class Blocked(NamedTuple):
    """The releases after `above`, up to `newest`. The obstacles are those of `newest`."""

    above: Version
    newest: Version
    obstacles: Sequence[Obstacle]


@dataclass
class Outlook:
    locked: Locked
    published: Version
    # None if no release after the locked one would pass.
    passing: Version | None = None
    blocked: list[Blocked] = field(default_factory=list)


class _Verdict(NamedTuple):
    obstacles: Sequence[Obstacle]
    # What limits the next release worth trying, such as `<=0.6.13`.
    limit: str = ""


def outlooks(
    project: Project,
    groups: Sequence[Sequence[Pin]],
    also: Mapping[str, Version | None],
    resolvers: Resolvers,
) -> list[Outlook]:
    """One for each group. A group's pins are of one package, and move to one version."""
    project.require_locks({pin.address for pins in groups for pin in pins})
    found = find_sites(project)
    resolvers = Resolvers(resolvers.uv, resolvers.sources, prefers_cache=True)
    return [_Walk(project, found, pins, also, resolvers).run() for pins in groups]


class _Walk:
    def __init__(
        self,
        project: Project,
        found: OwnedSites,
        pins: Sequence[Pin],
        also: Mapping[str, Version | None],
        resolvers: Resolvers,
    ) -> None:
        self._project = project
        self._found = found
        self._pins = pins
        self._also = also
        self._resolvers = resolvers
        self._locked = max((project.locked[pin.address] for pin in pins), key=lambda e: e.version)
        self._package = pins[0].family.package
        self._trial = resolvers.trial(project.root, pins[0])
        sites = judge_project(project, found, {pin.address for pin in pins}).sites
        self._policies = [Policy(project, pin, sites) for pin in pins]
        self._installed = {
            member
            for each in sites
            if each.state is State.AGREES and each.site.kind in (Kind.PIN, Kind.HELD)
            for member in (each.site.member, *(install.member for install in each.site.installs))
        }

    def run(self) -> Outlook:
        current, trial = self._locked.version, self._trial
        if len(trial.sources.indexes) + len(trial.sources.find_links) > 1:
            refuse_index_problem(trial.index_failure(self._package))
        candidate = published = trial.newest(self._package)
        if trial.sources.uploaded_before:
            unlimited = replace(trial, sources=replace(trial.sources, uploaded_before=""))
            published = unlimited.newest(self._package)
        if published is None:
            raise PinError(
                f"the configured indexes have no release of {self._package} for the resolve's "
                "Python, so it is not known what is newer."
            )
        outlook = Outlook(self._locked, published)
        if published != candidate and published > current:
            message = f"The resolve's cool-down, {trial.sources.uploaded_before}, excludes it."
            self._block(outlook, published, candidate, [Obstacle("cooldown", message)])
        while candidate and candidate > current:
            verdict = self._judge(candidate)
            if not verdict.obstacles:
                outlook.passing = candidate
                break
            limits = ",".join(filter(None, (f"<{candidate}", verdict.limit)))
            following = trial.newest(self._package, limits)
            self._block(outlook, candidate, following, verdict.obstacles)
            candidate = following
        return outlook

    def _block(
        self,
        outlook: Outlook,
        newest: Version,
        following: Version | None,
        obstacles: Sequence[Obstacle],
    ) -> None:
        """The next release down with the same obstacles joins the range above it."""
        above = max(following or self._locked.version, self._locked.version)
        last = outlook.blocked[-1] if outlook.blocked else None
        if last and _gist(last.obstacles, last.newest) == _gist(obstacles, newest):
            outlook.blocked[-1] = last._replace(above=above)
        else:
            outlook.blocked.append(Blocked(above, newest, obstacles))

    def _judge(self, version: Version) -> _Verdict:
        if own := [each for policy in self._policies for each in policy.against(version)]:
            return _Verdict(list(dict.fromkeys(own)), self._down_to_an_edge(version))
        try:
            attempts = attempts_for(self._project, self._found, self._pins, Wanted.exactly(version))
        except PinError as e:
            return _Verdict([Obstacle("constraint", str(e))], f"<={self._locked.version}")
        verdicts = (
            verdict
            for ask in (self._companions, self._alone, self._with_the_project)
            for attempt in attempts
            for verdict in ask(attempt, version)
        )
        return next(verdicts, _Verdict([]))

    def _down_to_an_edge(self, version: Version) -> str:
        """The post-releases of an edge may be on either side of it, so each is tried."""
        edges = [Version(e.base_version) for policy in self._policies for e in policy.edges()]
        edge = max((each for each in edges if each <= version), default=Version("0"))
        return f"<={edge}.post999999"

    def _companions(self, attempt: Attempt, version: Version) -> Iterator[_Verdict]:
        pin = attempt.constraint.pin
        trial = self._resolvers.trial(self._project.root, pin)
        cpus = sorted({parse_platform(each)[1] for each in pin.platforms})
        for each in attempt.constraint.requirements:
            required = parse_requirement(each.text)
            if each.group == CONSTRAINTS or not exact_version(required.specifier):
                continue
            if required.name == self._package and not cpus:
                continue
            for cpu in cpus or [trial.cpu]:
                newest = replace(trial, cpu=cpu).newest(required.name, f"<={version}")
                if newest != version and not (required.marker and len(cpus) > 1):
                    yield _unpublished(required.name, version, newest, cpu if cpus else "")
        family, current = pin.family, self._locked.version
        for name in self._companions_of_sites:
            # If it moves to another index, the bump holds each site that cannot reach that one.
            is_in_place = family.extra_index(name, version) == family.extra_index(name, current)
            if is_in_place and (newest := trial.newest(name, f"<={version}")) != version:
                yield _unpublished(name, version, newest)

    @cached_property
    def _companions_of_sites(self) -> list[str]:
        """Those that only sites install, and that the configured indexes have as of now."""
        locked, served = self._locked, []
        members = filter(locked.pin.family.has, self._installed)
        for name in sorted(set(members) - {each.name for each in locked.members}):
            # The indexes do answer, and some refuse a name that they do not have.
            with suppress(PinError):
                if self._trial.newest(name, f"=={locked.version}"):
                    served.append(name)
        return served

    def _alone(self, attempt: Attempt, version: Version) -> Iterator[_Verdict]:
        """The family with its own dependencies, which stay as locked where they can."""
        pin = attempt.constraint.pin
        lock = self._project.lock_of(pin)
        packages = lock.by_name() if isinstance(lock, Lock) else {}
        trial = self._resolvers.trial(self._project.root, pin)
        if pin.banned:
            # A ban may be on a dependency's newest release, which is the one that would be locked.
            trial = replace(trial, prefers_cache=False)
        # Only `uv lock` knows a project's sources, so there a failure proves nothing.
        texts = [e.text for e in attempt.constraint.requirements if e.group != CONSTRAINTS]
        result = trial.resolve(
            [f"{self._package}=={version}"] if pin.is_uv_project else texts,
            preferred={name: public(each[0].version) for name, each in packages.items()},
        )
        if isinstance(result, Failure):
            refuse_index_problem(result.message)
            if not (pin.is_uv_project or result.needs_a_build):
                lower = trial.resolve([f"{self._package}>={self._locked.version},<{version}"])
                limit = "" if isinstance(lower, Failure) else f"<={public(lower[self._package])}"
                yield _Verdict([Obstacle("resolve", " ".join(result.message.split()))], limit)
            return
        after = {**packages, **{name: [Package(name, each)] for name, each in result.items()}}
        for ban in matching_bans(pin, after):
            yield _Verdict([Obstacle("ban", ban, pin.place)])

    def _with_the_project(self, attempt: Attempt, version: Version) -> Iterator[_Verdict]:
        project = self._project
        try:
            untried = try_bump(project, self._resolvers, attempt, self._also).untried
        except ConflictError as e:
            refuse_index_problem(e.explanation)
            also = tuple(e.also)
            obstacles = [
                Obstacle("conflict", f"It does not fit `{r.text}`.", line_of(project, r), also)
                for r in e.obstacles
            ]
            unnamed = Obstacle("conflict", " ".join(e.explanation.split()))
            clause = f">={self._locked.version},<{version}"
            fitting = newest_that_fits(project, self._resolvers, attempt, clause, self._also)
            yield _Verdict(obstacles or [unnamed], f"<={fitting}" if fitting else "")
            return
        if untried:
            refuse_index_problem(untried)
            yield _Verdict([Obstacle("resolve", " ".join(untried.split()))])


def _unpublished(name: str, version: Version, newest: Version | None, cpu: str = "") -> _Verdict:
    where = f"for {cpu} on" if cpu else "on"
    message = f"{name} {version} is not published {where} the configured indexes."
    return _Verdict([Obstacle("companion", message)], f"<={newest or 0}")


def _gist(obstacles: Sequence[Obstacle], version: Version) -> list[Obstacle]:
    return [each._replace(message=each.message.replace(str(version), "")) for each in obstacles]
