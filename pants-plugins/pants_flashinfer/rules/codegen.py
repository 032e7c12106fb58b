"""Generates the files, and lets imports of a generated module infer their dependency."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import PurePath
from typing import Any

from pants.backend.python.dependency_inference.module_mapper import (
    FirstPartyPythonMappingImpl,
    FirstPartyPythonMappingImplMarker,
    ModuleProvider,
    ModuleProviderType,
    module_from_stripped_path,
)
from pants.backend.python.subsystems.setup import PythonSetup
from pants.backend.python.target_types import PythonSourceField
from pants.core.target_types import FileSourceField
from pants.engine.fs import CreateDigest, FileContent
from pants.engine.rules import collect_rules, rule
from pants.engine.target import AllTargets, GeneratedSources, GenerateSourcesRequest
from pants.engine.unions import UnionRule
from pants.source.source_root import NoSourceRootError
from pants.util.meta import classproperty

from pants_flashinfer import compat
from pants_flashinfer.core.check import outputs
from pants_flashinfer.core.declarations.outputs import make_output
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.fields import declared
from pants_flashinfer.file_targets import (
    GeneratedFileSourceField,
    GeneratedModuleSourceField,
    PinPythonModuleTarget,
)


@cache
def _generated_module_field() -> type:
    # Made on first use, to keep the Docker backend's imports out of Pants's start.
    from pants.backend.docker.util_rules.docker_build_context import DockerContextFilesSourcesField

    class GeneratedModuleField(PythonSourceField, DockerContextFilesSourcesField):
        """Both at once, since two generators for one target would be ambiguous to Pants."""

    return GeneratedModuleField


class GenerateFileRequest(GenerateSourcesRequest):
    input = GeneratedFileSourceField
    output = FileSourceField


class GenerateModuleRequest(GenerateSourcesRequest):
    input = GeneratedModuleSourceField

    @classproperty
    def output(cls) -> type:
        return _generated_module_field()


class GeneratedModulesMarker(FirstPartyPythonMappingImplMarker):
    pass


async def generated_file(path: str, content: bytes) -> GeneratedSources:
    return GeneratedSources(await compat.snapshot_of(CreateDigest([FileContent(path, content)])))


async def _generate(request: GenerateSourcesRequest, project: Project) -> GeneratedSources:
    address = request.protocol_target.address.spec
    output = next(each for each in project.outputs if each.address == address)
    return await generated_file(output.path, outputs.content(project, output))


@rule
async def generate_file(request: GenerateFileRequest, project: Project) -> GeneratedSources:
    return await _generate(request, project)


@rule
async def generate_module(request: GenerateModuleRequest, project: Project) -> GeneratedSources:
    return await _generate(request, project)


@rule
async def map_generated_modules(
    _: GeneratedModulesMarker, targets: AllTargets, python_setup: PythonSetup
) -> FirstPartyPythonMappingImpl:
    providers: dict[str, list[ModuleProvider]] = {}
    for target in targets:
        if isinstance(target, PinPythonModuleTarget):
            output = make_output(declared(target))
            try:
                stripped = await compat.without_source_root(output.path)
            except NoSourceRootError:
                continue  # Nothing can import it, but an image can still run it.
            # `python_sources` also owns a checked-in module. Two implementations of one import are
            # ambiguous, but an implementation and a stub are both inferred.
            kind = ModuleProviderType.TYPE_STUB if output.checked_in else ModuleProviderType.IMPL
            module = module_from_stripped_path(PurePath(stripped.value))
            providers.setdefault(module, []).append(ModuleProvider(target.address, kind))
    # The module needs only the standard library, so it serves every resolve.
    resolves = python_setup.resolves if python_setup.enable_resolves else ["<ignore>"]
    return FirstPartyPythonMappingImpl.create(dict.fromkeys(resolves, providers))


def rules() -> Iterable[Any]:
    return (
        *collect_rules(),
        UnionRule(GenerateSourcesRequest, GenerateFileRequest),
        UnionRule(GenerateSourcesRequest, GenerateModuleRequest),
        UnionRule(FirstPartyPythonMappingImplMarker, GeneratedModulesMarker),
    )
