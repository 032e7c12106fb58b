"""The packages of `--also`, as pins. One that has no pin gets a temporary one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.versions import project_name
from pants_flashinfer.core.bump.constraint_edits import constrained_version
from pants_flashinfer.core.check.comparison import stated_version
from pants_flashinfer.core.check.ownership import OwnedSite, find_sites
from pants_flashinfer.core.locks.trust import locked_as_is
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import (
    DeclaredRequirement,
    Locked,
    LockStatus,
    Pin,
    Project,
)
from pants_flashinfer.core.sites.constraints import located
from pants_flashinfer.core.sites.statement import Kind
from pants_flashinfer.core.workspace.files import read


def pins_for(project: Project, main: Pin, name: str) -> list[Pin]:
    """The pins that the package has, if any."""
    if main.family.has(name):
        raise PinError(f"{name} moves with {main.address} anyway. Leave it out of `--also`.")
    pins = [pin for pin in project.pins if pin.family.has(name)]
    beside = {pin.target for pin in pins if pin.resolve == main.resolve}
    chosen = [pin for pin in pins if pin.target in beside] or pins
    if len({pin.target for pin in chosen}) > 1:
        addresses = " and ".join(pin.address for pin in chosen)
        raise PinError(f"`--also={name}` could mean {addresses}. Bump the right one by itself.")
    return chosen


def with_temporary_pins(
    project: Project, main: Pin, names: Iterable[str], installed: Sequence[DeclaredRequirement]
) -> Project:
    """`installed` has the requirements that the main pin's package is installed with."""
    pins = [
        Pin(
            address=name,
            place=main.place,
            family=Family.of_package(name),
            resolve=main.resolve,
            lock_path=main.lock_path,
            is_uv_project=main.is_uv_project,
            is_temporary=True,
            exclude=main.exclude,
        )
        for name in names
        if not pins_for(project, main, name)
    ]
    if not pins:
        return project
    families = {pin.family.package: pin.family for pin in pins}
    own = [each for each in dict.fromkeys(installed) if project_name(each.text) in families]
    # One that also feeds another resolve must be relocked there too.
    places = {each.place for each in own}
    own += [
        each
        for each in project.other_requirements
        if each.resolve != main.resolve
        and each.place in places
        and project_name(each.text) in families
    ]
    constraints = [
        located(each, families[project_name(each.text)], read(project.root, each.place.path) or b"")
        for each in own
    ]
    project = replace(
        project,
        lock_statuses=(*project.lock_statuses, *(LockStatus(pin, None) for pin in pins)),
        requirements=(*project.requirements, *constraints),
        other_requirements=tuple(each for each in project.other_requirements if each not in own),
    )
    sites = find_sites(project).sites
    statuses = [
        replace(status, locked=_current(project, status.pin, main, sites))
        if status.pin in pins
        else status
        for status in project.lock_statuses
    ]
    return replace(project, lock_statuses=tuple(statuses))


def _current(project: Project, pin: Pin, main: Pin, sites: Sequence[OwnedSite]) -> Locked | None:
    """The version that its constraint gives, else that most of its sites state, else the lock's."""
    stated = Counter(
        stated_version(each.site)
        for each in sites
        if each.pins == (pin.address,) and each.site.kind is Kind.PIN
    )
    version = next(filter(None, (version for version, _ in stated.most_common())), None)
    by_sites = Locked(pin, version, ()) if version else None
    found = (
        constrained_version(project, pin) or by_sites or locked_as_is(pin, project.lock_of(main))
    )
    if found is None and not project.constraints(pin):
        raise PinError(f"`--also={pin.address}`: nothing here states or locks that package.")
    return found
