"""A pin's `banned`: what a team has ruled out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, PinError, error
from pants_flashinfer.core.base.versions import Wanted, admits, is_commit, project_name, same_commit
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.lock import Lock, Package
from pants_flashinfer.core.model.project import Locked, Pin


class Clause(NamedTuple):
    """One side of a ban. With no package, it is about the pin's own."""

    package: str
    wanted: Wanted | None

    def matches(self, package: Package) -> bool:
        if self.wanted is None:
            return True
        if self.wanted.specifier is None:
            return bool(package.commit) and same_commit(package.commit, self.wanted.ref)
        # A commit carries the number of some release without being that release.
        return not package.commit and admits(self.wanted.specifier, package.version)


def parse_ban(rule: str) -> list[Clause]:
    clauses = []
    for text in re.split(r"\s(?:with|and|\+)\s", rule):
        text = text.strip()
        if re.match(r"v?\d|[=<>!~]", text) or is_commit(text):
            clauses.append(Clause("", Wanted.parse(text)))
        elif named := re.fullmatch(r"([\w.-]+)(.*)", text):
            wanted = Wanted.parse(named[2]) if named[2] else None
            clauses.append(Clause(project_name(named[1]), wanted))
        else:
            raise PinError(f"`{rule}` is not a version or a pair of them")
    return clauses


def matching_bans(pin: Pin, packages: Mapping[str, Sequence[Package]]) -> Iterator[str]:
    for rule, reason in pin.banned:
        matches = [
            next(
                filter(clause.matches, packages.get(clause.package or pin.family.package, ())), None
            )
            for clause in parse_ban(rule)
        ]
        if all(matches):
            what = " with ".join(f"{match.name} {match}" for match in matches if match)
            yield f"{pin.address} bans {what}: {reason.rstrip('. ')}."


def banned_findings(locked: Locked, lock: Lock, commands: Commands) -> Iterator[Finding]:
    for ban in matching_bans(locked.pin, lock.by_name()):
        yield error(locked.pin.place, f"{ban} Pick another with {commands.bump('<version>')}.")
