"""Puts the declarations, the lockfiles and the manifests together into one `Project`."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from pants_flashinfer.core.base.findings import Place, error
from pants_flashinfer.core.base.versions import project_name
from pants_flashinfer.core.declarations.manifests import read_manifest
from pants_flashinfer.core.declarations.outputs import with_images
from pants_flashinfer.core.declarations.settings import CONFIG_FILE, Settings
from pants_flashinfer.core.locks.reading import lock_of, metadata_path
from pants_flashinfer.core.locks.trust import check_lock
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.lock import Lock
from pants_flashinfer.core.model.project import (
    CONSTRAINTS,
    DeclaredRequirement,
    Image,
    LockStatus,
    Output,
    Pin,
    Project,
    commands_for,
    plain_address,
)
from pants_flashinfer.core.sites.constraints import located, place_of_target
from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.tree import Tree

_Target = TypeVar("_Target", Pin, Output, Image)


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

    def paths_to_read(self, known: Mapping[str, bytes]) -> set[str]:
        """The files that `assemble` needs. Ask twice: a lock among `known` can name more."""
        paths = {each.place.path for each in self.own_requirements}
        paths.update(each.place.path for each in self.outputs)
        paths.update(each.place.path for each in self.images)
        for pin in self.pins:
            paths.add(pin.place.path)
            if pin.is_uv_project:
                paths |= {pin.lock_path, pin.manifest, *_members_manifests(pin, known)}
                continue
            paths |= {pin.lock_path, metadata_path(pin.lock_path)}
            paths.update(filter(None, [self.settings.constraints_file(pin.resolve)]))
            if self.settings.overrides_of(pin.resolve):
                paths.add(CONFIG_FILE)
        return paths


def assemble(declarations: Declarations, files: Mapping[str, bytes]) -> Project:
    """`files` has the content of each of `paths_to_read()` that exists."""

    def placed(target: _Target) -> _Target:
        name = plain_address(target.address.partition("#")[0]).partition(":")[2]
        data = files.get(target.place.path, b"")
        return replace(target, place=place_of_target(target.place, name, data))

    settings, pins = declarations.settings, list(map(placed, declarations.pins))
    requirements, others = [], []
    for each in *declarations.requirements, *_from_files(declarations, files):
        if family := declarations.family_of(each.text):
            requirements.append(located(each, family, files.get(each.place.path, b"")))
        else:
            others.append(each)
    statuses = []
    for pin in pins:
        if settings.resolves_enabled or pin.is_uv_project:
            commands = commands_for(pin, pins, settings.command, settings.standalone)
            lock = lock_of(pin, files)
            statuses.append(check_lock(pin, lock, requirements, commands))
        else:
            message = f"{pin.address} needs a lockfile. Set `[python].enable_resolves = true`."
            statuses.append(LockStatus(pin, None, (error(pin.place, message),)))
    outputs = [replace(placed(e), pins=_chosen(e.pins, pins)) for e in declarations.outputs]
    images = [replace(placed(e), pins=_chosen(e.pins, pins)) for e in declarations.images]
    return Project(
        root=settings.root,
        command=settings.command,
        standalone=settings.standalone,
        lock_statuses=tuple(statuses),
        requirements=tuple(dict.fromkeys(requirements)),
        other_requirements=tuple(others),
        outputs=tuple(with_images(each, images) for each in outputs),
        images=tuple(images),
        unsearched=(*settings.unsearched, *(pin.lock_path for pin in pins if pin.is_uv_project)),
    )


def _chosen(addresses: Sequence[str], pins: Sequence[Pin]) -> tuple[str, ...]:
    """A parametrized pin's plain address means the default resolve's pin, if it has that one."""
    defaults = {pin.target: pin.address for pin in pins if pin.in_default_resolve}
    return tuple(defaults.get(address, address) for address in addresses)


def _members_manifests(pin: Pin, files: Mapping[str, bytes]) -> list[str]:
    lock = lock_of(pin, files)
    paths = (
        posixpath.normpath(
            posixpath.join(posixpath.dirname(pin.lock_path), folder, "pyproject.toml")
        )
        for folder in (lock.folders if isinstance(lock, Lock) else ())
    )
    return [path for path in paths if not path.startswith(("/", ".."))]


def _from_files(
    declarations: Declarations, files: Mapping[str, bytes]
) -> Iterator[DeclaredRequirement]:
    """What each pin's lock is made from, beyond the requirements of targets."""
    settings = declarations.settings
    for resolve, pin in {pin.resolve: pin for pin in declarations.pins}.items():
        if pin.is_uv_project:
            found = read_manifest(pin.manifest, files.get, resolve)
            if all(project_name(each.text) != pin.family.package for each in found):
                members = _members_manifests(pin, files)
                found += [e for path in members for e in read_manifest(path, files.get, resolve)]
            yield from (
                e for e in found if not pin.extra or e.group in ("", pin.extra, CONSTRAINTS)
            )
            continue
        if path := settings.constraints_file(resolve):
            for each in read_manifest(path, files.get, resolve):
                yield replace(each, written_in="constraints file", group=CONSTRAINTS)
        for text in settings.overrides_of(resolve):
            yield DeclaredRequirement(text, resolve, Place(CONFIG_FILE), "override")


def assemble_from_disk(declarations: Declarations, tree: Tree | None = None) -> Project:
    """For a caller that has no engine to read files through."""
    reader = tree.read if tree else partial(read, declarations.settings.root)
    files: dict[str, bytes] = {}
    for _ in range(2):
        for path in declarations.paths_to_read(files) - files.keys():
            if (data := reader(path)) is not None:
                files[path] = data
    return replace(assemble(declarations, files), files=tree)
