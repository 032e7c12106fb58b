"""Checks a pin against its lock, and gives the locked version if it can be trusted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from pants_flashinfer.core.base.findings import Finding, error
from pants_flashinfer.core.base.versions import admits, parse_requirement, project_name, public
from pants_flashinfer.core.locks.bans import banned_findings
from pants_flashinfer.core.locks.platforms import platform_findings
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.cuda import cuda_suffix
from pants_flashinfer.core.model.lock import Lock, Package, UnreadableLock
from pants_flashinfer.core.model.project import (
    CONSTRAINTS,
    DeclaredRequirement,
    Locked,
    LockStatus,
    Pin,
    constraints_of,
)


def members_of(pin: Pin, lock: Lock) -> tuple[Package, ...]:
    """The family's packages in the lock, the main one first."""
    members = (package for package in lock.packages if pin.family.has(package.name))
    return tuple(sorted(members, key=lambda p: (p.name != pin.family.package, p.name, p.version)))


def locked_as_is(pin: Pin, lock: Lock | UnreadableLock) -> Locked | None:
    """What the lock says, whether or not it is stale."""
    members = members_of(pin, lock) if isinstance(lock, Lock) else ()
    if not members or members[0].name != pin.family.package:
        return None
    return Locked(pin, public(members[0].version), members, members[0].commit)


def check_lock(
    pin: Pin,
    lock: Lock | UnreadableLock,
    requirements: Iterable[DeclaredRequirement],
    commands: Commands,
) -> LockStatus:
    return replace(_status(pin, lock, requirements, commands), lock=lock)


def _status(
    pin: Pin,
    lock: Lock | UnreadableLock,
    requirements: Iterable[DeclaredRequirement],
    commands: Commands,
) -> LockStatus:
    relock = commands.relock()
    constraints = constraints_of(pin, requirements)
    if isinstance(lock, UnreadableLock):
        message = f"{pin.address}: {lock.problem}. Run {relock}."
        return LockStatus(pin, None, (error(pin.place, message),))
    stale = list(_staleness(pin, lock, constraints, relock))
    if stale:
        return LockStatus(pin, None, tuple(stale))
    locked = locked_as_is(pin, lock)
    if locked is None:
        remedy = f"Set `version` on the pin, or add a requirement to {pin.source}"
        remedy = f"Add it to {pin.source}" if pin.is_uv_project else remedy
        message = (
            f"{pin.address}: {pin.lock_path} does not hold {pin.family.package}. {remedy}, then "
            f"run {relock}."
        )
        return LockStatus(pin, None, (error(pin.place, message),))
    disagreements = [
        error(pin.place, f"{pin.address}: {problem}, then run {relock}.")
        for problem in _disagreements(locked)
    ]
    policy = (*banned_findings(locked, lock, commands), *platform_findings(locked, relock))
    return LockStatus(pin, None if disagreements else locked, (*disagreements, *policy))


def _staleness(
    pin: Pin, lock: Lock, constraints: Sequence[DeclaredRequirement], relock: str
) -> Iterator[Finding]:
    recorded = {
        parse_requirement(text): text
        for text in (*(lock.requirements or ()), *lock.constraints)
        if pin.family.has(project_name(text))
    }
    packages = lock.by_name()
    overridden = {project_name(each.text) for each in constraints if each.written_in == "override"}
    for declared in constraints:
        name = project_name(declared.text)
        specifier = parse_requirement(declared.text).specifier
        in_lock = packages.get(name, ())
        has = f"it holds {name} {in_lock[0]}" if in_lock else f"it has no {name}"
        if lock.requirements is not None and parse_requirement(declared.text) not in recorded:
            problem = f"is stale: it was not made from `{declared.text}` ({has})"
        elif name in overridden and declared.written_in != "override":
            continue
        elif pin.is_uv_project and not in_lock and declared.group != CONSTRAINTS:
            problem = f"is stale: it has no {name}"
        elif _is_outside(pin, in_lock, specifier):
            outside = next(p for p in in_lock if not admits(specifier, p.version))
            problem = f"holds {name} {outside}, which is outside `{declared.text}`"
        else:
            continue
        yield error(declared.place, f"the lockfile {pin.lock_path} {problem}. Run {relock}.")
    wanted = {parse_requirement(declared.text) for declared in constraints}
    changed = {key.name for key in wanted - recorded.keys()}
    for key, text in recorded.items():
        if key not in wanted and key.name not in changed:
            yield error(
                pin.place,
                f"the lockfile {pin.lock_path} is stale: it was made from `{text}`, which nothing "
                f"requires now. Run {relock}.",
            )


def _is_outside(pin: Pin, packages: Sequence[Package], specifier: SpecifierSet) -> bool:
    """A project's lock may have a version for each extra, and is right if one of them fits."""
    misfits = [not admits(specifier, package.version) for package in packages]
    return bool(misfits) and (all(misfits) if pin.is_uv_project else any(misfits))


def _disagreements(locked: Locked) -> Iterator[str]:
    pin, package = locked.pin, locked.pin.family.package
    main = {(public(p.version), p.commit): p for p in locked.members if p.name == package}
    if len(main) > 1:
        remedy = "Require one version for every platform"
        if pin.is_uv_project and not pin.extra:
            remedy = "If extras conflict, choose one with `extra`. Otherwise require one version"
        yield (
            f"{pin.lock_path} holds {len(main)} versions of {package} "
            f"({', '.join(map(str, main.values()))}). {remedy}"
        )
        return
    suffixes: dict[str, set[str]] = {}
    for member in locked.members:
        if public(member.version) != locked.version:
            remedy = "Drop it" if locked.commit else f"Require {member.name}=={locked.version}"
            yield (
                f"{pin.lock_path} holds {member.name} {member} beside {package} "
                f"{locked.members[0]}, and the two must be equal. {remedy}"
            )
        if suffix := cuda_suffix(member.version):
            suffixes.setdefault(member.name, set()).add(f"+{suffix}")
    if len({frozenset(tags) for tags in suffixes.values()}) > 1:
        mixed = ", ".join(f"{name} {'/'.join(sorted(tags))}" for name, tags in suffixes.items())
        yield f"{pin.lock_path} mixes CUDA builds ({mixed}). Require one suffix for all"
    for name in pin.companions:
        if not locked.commit and all(member.name != name for member in locked.members):
            yield (
                f"{pin.lock_path} does not hold the companion {name}. Add "
                f"{name}=={locked.version} to {pin.source}"
            )
