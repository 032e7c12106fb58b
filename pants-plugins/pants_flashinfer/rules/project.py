"""Gathers the targets, options and lockfiles into the core's `Project`."""

from __future__ import annotations

import glob
import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pants.backend.python.subsystems.setup import PythonSetup
from pants.backend.python.target_types import (
    PythonRequirementResolveField,
    PythonRequirementsField,
)
from pants.base.build_root import BuildRoot
from pants.engine.fs import PathGlobs
from pants.engine.rules import collect_rules, rule
from pants.engine.target import SingleSourceField, Target
from pants.option.global_options import GlobalOptions
from pants.util.docutil import bin_name

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import PinError, Place, error
from pants_flashinfer.core.base.versions import project_name
from pants_flashinfer.core.locks.reading import Lock, decode, metadata_path, read_lock
from pants_flashinfer.core.locks.trust import check_lock
from pants_flashinfer.core.model.project import (
    DeclaredRequirement,
    LockStatus,
    Pin,
    Project,
    commands_for,
)
from pants_flashinfer.core.sites.constraints import located
from pants_flashinfer.fields import image_of, place_of
from pants_flashinfer.file_targets import GeneratedFileTarget
from pants_flashinfer.pin_targets import PinTargetGenerator


async def read_files(paths: Iterable[str]) -> dict[str, bytes]:
    """Through the engine, so that a change to one of them reruns the calling rule."""
    contents = await compat.contents_of_globs(PathGlobs(map(glob.escape, paths)))
    return {file.path: file.content for file in contents}


async def read_lock_files(path: str) -> dict[str, bytes]:
    return await read_files([path, metadata_path(path)])


async def lock_at(path: str) -> Lock | PinError:
    files = await read_lock_files(path)
    if path not in files and os.path.isfile(os.path.join(BuildRoot().path, path)):
        return PinError(
            f"Pants ignores the lockfile {path}, as it does all that git ignores. Add "
            f'"!/{path}*" to `[GLOBAL].pants_ignore`'
        )
    return _parse_lock(path, tuple(files.items()))


@lru_cache(maxsize=8)
def _parse_lock(path: str, files: tuple[tuple[str, bytes], ...]) -> Lock | PinError:
    try:
        return read_lock(path, dict(files))
    except PinError as e:
        return e


def empty_project(python_setup: PythonSetup, options: GlobalOptions) -> Project:
    root = BuildRoot().path
    folders = options.pants_distdir, options.pants_workdir, options.pants_subprocessdir
    locks = [posixpath.normpath(path) for path in python_setup.resolves.values()]
    unsearched = [os.path.relpath(os.path.join(root, folder), root) for folder in folders]
    unsearched += [".pants.d", *locks, *map(metadata_path, locks)]
    return Project(root, bin_name(), unsearched=tuple(unsearched))


def declared_requirements(
    targets: Sequence[Target], python_setup: PythonSetup
) -> Iterator[DeclaredRequirement]:
    generators = {
        (t.address.spec_path, t.address.target_name): t
        for t in targets
        if not t.address.is_generated_target
    }
    for target in targets:
        if not target.has_fields((PythonRequirementsField, PythonRequirementResolveField)):
            continue
        origin = generators.get((target.address.spec_path, target.address.target_name), target)
        resolve = target[PythonRequirementResolveField].value or python_setup.default_resolve
        for text in map(str, target[PythonRequirementsField].value):
            if isinstance(origin, PinTargetGenerator):
                yield DeclaredRequirement(text, resolve, place_of(origin), "pin")
            elif origin.has_field(SingleSourceField):
                path = posixpath.normpath(origin[SingleSourceField].file_path)
                yield DeclaredRequirement(text, resolve, Place(path), "file")
            else:
                yield DeclaredRequirement(
                    text,
                    resolve,
                    place_of(origin if target.address.is_generated_target else target),
                    "target",
                )


async def _requirements(
    pins: Sequence[Pin], targets: Sequence[Target], python_setup: PythonSetup
) -> tuple[DeclaredRequirement, ...]:
    """Those on any pin's family, each at its own line."""
    declared = list(declared_requirements(targets, python_setup))
    constraints_files = python_setup.options.resolves_to_constraints_file
    for resolve_name in sorted({pin.resolve for pin in pins}):
        path = constraints_files.get(resolve_name, constraints_files.get("__default__"))
        for data in (await read_files([path] if path else [])).values():
            lines = (line.partition(" #")[0].strip() for line in decode(data).splitlines())
            declared += [
                DeclaredRequirement(line, resolve_name, Place(path), "constraints file")
                for line in lines
            ]
    families = {pin.family for pin in pins}
    own = [(d, f) for d in declared for f in families if f.has(project_name(d.text))]
    files = await read_files({d.place.path for d, _ in own})
    return tuple(dict.fromkeys(located(d, f, files.get(d.place.path, b"")) for d, f in own))


async def load_project(python_setup: PythonSetup, options: GlobalOptions) -> Project:
    targets = await compat.all_targets()
    project = empty_project(python_setup, options)
    pins = [t.to_pin(python_setup) for t in targets if isinstance(t, PinTargetGenerator)]
    requirements = await _requirements(pins, targets, python_setup) if pins else ()
    lock_statuses = []
    for pin in pins:
        if python_setup.enable_resolves:
            lock = await lock_at(pin.lock_path)
            lock_statuses.append(
                check_lock(pin, lock, requirements, commands_for(pin, pins, project.command))
            )
        else:
            message = f"{pin.address} needs a lockfile. Set `[python].enable_resolves = true`."
            lock_statuses.append(LockStatus(pin, None, (error(pin.place, message),)))
    return replace(
        project,
        lock_statuses=tuple(lock_statuses),
        requirements=requirements,
        outputs=tuple(t.to_output() for t in targets if isinstance(t, GeneratedFileTarget)),
        images=tuple(filter(None, map(image_of, targets))),
    )


@rule(desc="Resolve pins against their lockfiles")
async def find_project(python_setup: PythonSetup, options: GlobalOptions) -> Project:
    return await load_project(python_setup, options)


def rules() -> Iterable[Any]:
    return collect_rules()
