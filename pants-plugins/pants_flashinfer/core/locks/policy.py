"""What a team asks of the lock beyond its constraint: `banned` and `platforms`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, PinError, error
from pants_flashinfer.core.base.versions import Wanted, admits, is_commit, project_name, same_commit
from pants_flashinfer.core.locks.reading import Lock, Package
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.project import Locked, Pin

_SYSTEMS = {"linux": "linux", "macos": "macos", "darwin": "macos", "win": "win"}
_CPUS = {
    "x86_64": "x86_64",
    "amd64": "x86_64",
    "aarch64": "aarch64",
    "arm64": "aarch64",
    "ppc64le": "ppc64le",
    "s390x": "s390x",
}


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


def parse_platform(text: str) -> tuple[str, str]:
    """A system and a CPU from `linux_aarch64`, `linux/arm64`, `aarch64` or a wheel's tag."""
    text = text.lower().replace("x86-64", "x86_64")
    cpu = next((cpu for spelling, cpu in _CPUS.items() if spelling in text), None)
    system = next((name for spelling, name in _SYSTEMS.items() if spelling in text), None)
    if cpu is None or (system is None and text not in _CPUS):
        raise PinError(f"`{text}` is not a platform such as linux_x86_64 or linux_aarch64")
    return system or "linux", cpu


def _runs_on(file: str, system: str, cpu: str) -> bool:
    if not file.endswith(".whl"):
        return True
    tags = file[: -len(".whl")].rpartition("-")[2]
    cpus = [spelling for spelling, same in _CPUS.items() if same == cpu] + ["universal2"]
    return tags == "any" or (system in tags and any(spelling in tags for spelling in cpus))


def platform_findings(locked: Locked, relock: str) -> Iterator[Finding]:
    pin = locked.pin
    for name in dict.fromkeys(member.name for member in locked.members):
        builds = [member for member in locked.members if member.name == name]
        files = [file for build in builds for file in build.files]
        for platform in pin.platforms:
            if files and not any(_runs_on(file, *parse_platform(platform)) for file in files):
                yield error(
                    pin.place,
                    f"{pin.address}: {pin.lock_path} has no artifact of {name} {builds[0]} for "
                    f"{platform}, only {', '.join(files)}. Pick a version or an index that has "
                    f"one and run {relock}, or drop it from `platforms`.",
                )
