"""Exports each image's Dockerfile, with its build args filled in."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import Any

from pants.engine.addresses import Address
from pants.engine.fs import CreateDigest, FileContent
from pants.engine.rules import collect_rules, rule
from pants.engine.target import (
    AllTargets,
    GeneratedSources,
    GenerateSourcesRequest,
    SourcesField,
)
from pants.engine.unions import UnionRule

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.check.build_guard import refuse_unbuildable
from pants_flashinfer.core.generate.render import exported_dockerfile
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.docker.generate import variant_stem
from pants_flashinfer.docker.target_types import FilledDockerfileSourceField
from pants_flashinfer.fields import ImageField, image_of


class FilledDockerfileField(SourcesField):
    """No rule asks for this, so only `export-codegen` generates it."""


class GenerateFilledDockerfilesRequest(GenerateSourcesRequest):
    input = FilledDockerfileSourceField
    output = FilledDockerfileField


def _generator(address: Address) -> tuple[object, ...]:
    return address.spec_path, address.target_name, dict(address.parameters)


@rule
async def generate_filled_dockerfiles(
    request: GenerateFilledDockerfilesRequest,
    project: Project,
    targets: AllTargets,
) -> GeneratedSources:
    own = request.protocol_target.address
    files = []
    for target in filter(image_of, targets):
        address, image = target.address, target[ImageField].value
        if _generator(address) != _generator(own):
            continue
        if not image.dockerfile_content:
            problem = f"{address} has no Dockerfile at {image.dockerfile}. Set `source`."
            raise PinError(f"{image.place}: {problem}")
        refuse_unbuildable(project, image)
        path = posixpath.join(address.spec_path, variant_stem(address), "Dockerfile")
        files.append(FileContent(path, exported_dockerfile(image)))
    return GeneratedSources(await compat.snapshot_of(CreateDigest(files)))


def rules() -> Iterable[Any]:
    return (*collect_rules(), UnionRule(GenerateSourcesRequest, GenerateFilledDockerfilesRequest))
