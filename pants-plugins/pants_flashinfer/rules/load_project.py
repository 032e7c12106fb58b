"""Gathers the targets, options and lockfiles into the core's `Project`."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Iterable, Iterator, Sequence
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
from pants.util.frozendict import FrozenDict

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import Place
from pants_flashinfer.core.declarations.assembly import Declarations, assemble
from pants_flashinfer.core.declarations.outputs import make_output
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.locks.reading import metadata_path
from pants_flashinfer.core.model.project import (
    DeclaredRequirement,
    Pin,
    Project,
)
from pants_flashinfer.fields import declared, image_of, place_of
from pants_flashinfer.file_targets import GeneratedFileTarget
from pants_flashinfer.pin_targets import PinCheckTarget, ResolvedPinField


async def read_files(paths: Iterable[str]) -> dict[str, bytes]:
    """Through the engine, so that a change to one of them reruns the calling rule."""
    contents = await compat.contents_of_globs(PathGlobs(map(glob.escape, paths)))
    return {file.path: file.content for file in contents}


async def lock_files(path: str) -> dict[str, bytes]:
    return await read_files([path, metadata_path(path)])


@rule
async def find_settings(
    python_setup: PythonSetup, options: GlobalOptions, root: BuildRoot
) -> Settings:
    return Settings(
        root=root.path,
        command=bin_name(),
        resolves_enabled=python_setup.enable_resolves,
        default_resolve=python_setup.default_resolve,
        resolves=FrozenDict(python_setup.resolves),
        constraints_files=FrozenDict(
            compat.raw_option(python_setup, "resolves_to_constraints_file")
        ),
        overrides=FrozenDict(
            {
                resolve: tuple(texts)
                for resolve, texts in compat.raw_option(
                    python_setup, "resolves_to_overrides"
                ).items()
            }
        ),
        own_folders=(options.pants_distdir, options.pants_workdir, options.pants_subprocessdir),
    )


def declared_pins(targets: Iterable[Target]) -> list[Pin]:
    return [each[ResolvedPinField].value for each in targets if isinstance(each, PinCheckTarget)]


def declared_requirements(
    targets: Sequence[Target], settings: Settings
) -> Iterator[DeclaredRequirement]:
    generators = {
        (t.address.spec_path, t.address.target_name): t
        for t in targets
        if not t.address.is_generated_target
    }
    pins = {
        (each.address.spec_path, each.address.target_name): each[ResolvedPinField].value
        for each in targets
        if isinstance(each, PinCheckTarget)
    }
    for target in targets:
        if not target.has_fields((PythonRequirementsField, PythonRequirementResolveField)):
            continue
        key = target.address.spec_path, target.address.target_name
        origin = generators.get(key, target)
        resolve = target[PythonRequirementResolveField].value or settings.default_resolve
        for text in map(str, target[PythonRequirementsField].value):
            if key in pins:
                yield DeclaredRequirement(text, resolve, pins[key].place, "pin", target_name=key[1])
            elif origin.has_field(SingleSourceField):
                path = posixpath.normpath(origin[SingleSourceField].file_path)
                yield DeclaredRequirement(text, resolve, Place(path), "file")
            else:
                yield DeclaredRequirement(
                    text,
                    resolve,
                    place_of(origin if target.address.is_generated_target else target),
                    "target",
                    target_name=key[1],
                )


async def load_project(settings: Settings) -> Project:
    targets = await compat.all_targets()
    pins = declared_pins(targets)
    declarations = Declarations(
        settings,
        pins,
        requirements=list(declared_requirements(targets, settings)) if pins else [],
        outputs=[make_output(declared(t)) for t in targets if isinstance(t, GeneratedFileTarget)],
        images=list(filter(None, map(image_of, targets))),
    )
    files = await read_files(declarations.paths_to_read({}))
    return assemble(declarations, await read_files(declarations.paths_to_read(files)))


@rule(desc="Resolve pins against their lockfiles")
async def find_project(settings: Settings) -> Project:
    return await load_project(settings)


def rules() -> Iterable[Any]:
    return collect_rules()
