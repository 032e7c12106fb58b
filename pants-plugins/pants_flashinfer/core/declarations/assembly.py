"""Puts the declarations, the lockfiles and the manifests together into one `Project`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pants_flashinfer.core.base.findings import Place, error
from pants_flashinfer.core.base.versions import project_name
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.locks.reading import decode, load_lock, metadata_path
from pants_flashinfer.core.locks.trust import check_lock
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import (
    DeclaredRequirement,
    Image,
    LockStatus,
    Output,
    Pin,
    Project,
    commands_for,
)
from pants_flashinfer.core.sites.constraints import located


@dataclass(frozen=True)
class Declarations:
    """All that a front end knows before it reads a file."""

    settings: Settings
    pins: Sequence[Pin] = ()
    # Every requirement of every resolve.
    requirements: Sequence[DeclaredRequirement] = ()
    outputs: Sequence[Output] = ()
    images: Sequence[Image] = ()

    @cached_property
    def own_requirements(self) -> list[DeclaredRequirement]:
        return [each for each in self.requirements if self.family_of(each.text)]

    def family_of(self, requirement: str) -> Family | None:
        name = project_name(requirement)
        return next((pin.family for pin in self.pins if pin.family.has(name)), None)

    def paths_to_read(self) -> set[str]:
        """The files that `assemble` needs."""
        paths = {each.place.path for each in self.own_requirements}
        for pin in self.pins:
            paths |= {pin.lock_path, metadata_path(pin.lock_path)}
            paths.update(filter(None, [self.settings.constraints_file(pin.resolve)]))
        return paths


def assemble(declarations: Declarations, files: Mapping[str, bytes]) -> Project:
    """`files` has the content of each of `paths_to_read()` that exists."""
    settings, pins = declarations.settings, declarations.pins
    requirements = []
    for each in *declarations.own_requirements, *_constraints_files(declarations, files):
        if family := declarations.family_of(each.text):
            requirements.append(located(each, family, files.get(each.place.path, b"")))
    statuses = []
    for pin in pins:
        if settings.resolves_enabled:
            commands = commands_for(pin, pins, settings.command)
            lock = load_lock(pin.lock_path, files)
            statuses.append(check_lock(pin, lock, requirements, commands))
        else:
            message = f"{pin.address} needs a lockfile. Set `[python].enable_resolves = true`."
            statuses.append(LockStatus(pin, None, (error(pin.place, message),)))
    return Project(
        root=settings.root,
        command=settings.command,
        lock_statuses=tuple(statuses),
        requirements=tuple(dict.fromkeys(requirements)),
        outputs=tuple(declarations.outputs),
        images=tuple(declarations.images),
        unsearched=settings.unsearched,
    )


def _constraints_files(
    declarations: Declarations, files: Mapping[str, bytes]
) -> Iterator[DeclaredRequirement]:
    for resolve in sorted({pin.resolve for pin in declarations.pins}):
        path = declarations.settings.constraints_file(resolve) or ""
        for line in decode(files.get(path, b"")).splitlines():
            text = line.partition(" #")[0].strip()
            yield DeclaredRequirement(text, resolve, Place(path), "constraints file")
