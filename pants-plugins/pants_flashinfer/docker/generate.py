"""Generates the `docker_image` targets.

Pants has no hook for build args, so they are fields of the generated targets. Generators run
before `generate-lockfiles` does, so this must survive a missing lock. It is `guard` that then
refuses to build.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from pants.backend.docker.subsystems.docker_options import DockerOptions
from pants.backend.docker.target_types import (
    DockerImageBuildArgsField,
    DockerImageInstructionsField,
    DockerImageRegistriesField,
    DockerImageRepositoryField,
    DockerImageSourceField,
    DockerImageTarget,
)
from pants.engine.addresses import Address
from pants.engine.rules import collect_rules, rule
from pants.engine.target import GeneratedTargets, GenerateTargetsRequest, Target
from pants.engine.unions import UnionMembership, UnionRule

from pants_flashinfer import compat
from pants_flashinfer.core.declarations.images import (
    ImageNaming,
    variants,
    with_build_args,
    with_names,
)
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.generate.images import default_tag
from pants_flashinfer.core.locks.reading import lock_of
from pants_flashinfer.core.locks.trust import locked_as_is
from pants_flashinfer.core.model.project import BuildArg, Image, Locked, Pin
from pants_flashinfer.docker.target_types import (
    PinDockerfilesTarget,
    PinDockerImagesTargetGenerator,
)
from pants_flashinfer.fields import (
    ImageField,
    declared,
    invalid_fields,
    pin_addresses,
)
from pants_flashinfer.rules.load_project import declared_pins, lock_files, read_files


class GenerateFromPinDockerImagesRequest(GenerateTargetsRequest):
    generate_from = PinDockerImagesTargetGenerator


async def _pin_at(address: Address, origin: str, default_resolve: str) -> Pin | None:
    """A parametrized pin's plain address means the default resolve's pin."""
    own = address.create_generated("_check")
    for candidate in own, own.parametrize({"resolve": default_resolve}):
        # Pants has several errors for an address that is not there. `check` will report it.
        with suppress(Exception):
            return declared_pins([await compat.target_at(candidate, origin)])[0]
    return None


async def _locked(generator: Target, settings: Settings) -> list[Locked]:
    """Empty unless every pin has a lock to read."""
    pins = []
    for address in pin_addresses(generator):
        # Asking for the generator itself would be a cycle. `check` reports that it is not a pin.
        if address.maybe_convert_to_target_generator() == generator.address:
            return []
        origin = f"the `pin` field of {generator.address}"
        pin = await _pin_at(address, origin, settings.default_resolve)
        locked = pin and locked_as_is(pin, lock_of(pin, await lock_files(pin.lock_path)))
        if not locked:
            return []
        pins.append(locked)
    return pins


async def _read_dockerfile(image: Target) -> tuple[str, bytes]:
    if instructions := image[DockerImageInstructionsField].value:
        return "", "\n".join([*instructions, ""]).encode()
    path = posixpath.normpath(image[DockerImageSourceField].file_path or "")
    return path, (await read_files([path])).get(path, b"")


def written_build_args(image: Target, build_file: str, options: DockerOptions) -> list[BuildArg]:
    """The user's build args that have a value in a BUILD file or in the options."""
    return [
        BuildArg(name, value, origin, path)
        for origin, path, arguments in _arguments_by_origin(image, build_file, options)
        for name, equals, value in (argument.partition("=") for argument in arguments)
        if equals
    ]


def _arguments_by_origin(
    image: Target, build_file: str, options: DockerOptions
) -> list[tuple[str, str, Sequence[str]]]:
    return [
        ("`[docker].build_args`", "pants.toml", options.build_args),
        ("`extra_build_args`", build_file, image[DockerImageBuildArgsField].value or ()),
    ]


async def _inherited_build_args(
    image: Target, names: Collection[str], options: DockerOptions, env_vars: Sequence[str]
) -> list[BuildArg]:
    """A build arg with no value takes the environment's. Only those among `names` are read."""
    origins = {
        argument: origin
        for origin, _, arguments in _arguments_by_origin(image, "", options)
        for argument in arguments
        if argument in names
    }
    fixed = [each for each in env_vars if each.partition("=")[0] in origins]
    environment = await compat.environment([*origins, *fixed])
    return [
        BuildArg(name, environment[name], f"the environment, through {origin},")
        for name, origin in origins.items()
        if name in environment
    ]


def variant_stem(address: Address) -> str:
    """`runtime.cu130`: a file name that no other variant in the folder has."""
    parts = address.target_name, address.generated_name, *address.parameters.values()
    return re.sub(r"[^\w.-]", "_", ".".join(parts))


def _output_path(image: Target, chosen: str | None, variants: int) -> str:
    """Pants's default would be `cu130.docker-info.json` for every generator in a folder."""
    if chosen:
        folder, name = posixpath.split(chosen)
        own = f"{image.address.generated_name}.{name}"
        return chosen if variants == 1 else posixpath.join(folder, own)
    folder = image.address.spec_path.replace("/", ".")
    return posixpath.join(folder, f"{variant_stem(image.address)}.docker-info.json")


def _naming(image: Target, tags: Iterable[str], options: DockerOptions) -> ImageNaming:
    registries = options.registries().get(*(image[DockerImageRegistriesField].value or ()))
    return ImageNaming(
        target_name=image.address.target_name,
        repository=image[DockerImageRepositoryField].value or options.default_repository,
        registries=tuple(registry.address for registry in registries),
        tags=tuple(tags),
    )


@rule
async def generate_from_pin_docker_images(
    request: GenerateFromPinDockerImagesRequest,
    settings: Settings,
    options: DockerOptions,
    options_here: DockerOptions.EnvironmentAware,
    unions: UnionMembership,
) -> GeneratedTargets:
    generator, template = declared(request.generator), request.template
    child = request.template_address.create_generated
    with invalid_fields():
        cuda_by_name = variants(generator)
    pins = await _locked(request.generator, settings)
    targets: list[Target] = []
    for name, cuda in cuda_by_name.items():
        plain = DockerImageTarget(dict(template), child(name), unions)
        path, content = await _read_dockerfile(plain)
        image = Image(
            address=child(name).spec,
            place=generator.place,
            pins=generator.pins,
            cuda=cuda,
            gpus=generator.strings("gpus"),
            dockerfile=path,
            dockerfile_content=content,
        )
        written = written_build_args(plain, generator.place.path, options)
        names = dict(with_build_args(image, pins, ()).build_args)
        inherited = await _inherited_build_args(plain, names, options, options_here.env_vars)
        image = with_build_args(image, pins, [*written, *inherited])
        ours = dict(image.build_args)
        tags = template.get(
            "image_tags", [default_tag(pins[0], cuda) if pins else f"unlocked-{name}"]
        )
        literal = {each.name: each.value for each in written}
        theirs = plain[DockerImageBuildArgsField].value or ()
        fields = {
            **template,
            "image_tags": tags,
            "output_path": _output_path(plain, template.get("output_path"), len(cuda_by_name)),
            "extra_build_args": [
                *(each for each in theirs if each.partition("=")[0] not in ours),
                *(f"{key}={value}" for key, value in ours.items()),
            ],
            ImageField.alias: with_names(image, _naming(plain, tags or (), options), literal),
        }
        targets.append(DockerImageTarget(fields, child(name), unions))
    common = {key: template[key] for key in ("tags", "description") if key in template}
    fields = {**common, "pin": generator.pins}
    targets.append(PinDockerfilesTarget(fields, child("_dockerfiles"), unions))
    return GeneratedTargets(request.generator, targets)


def rules() -> Iterable[Any]:
    return (
        *collect_rules(),
        UnionRule(GenerateTargetsRequest, GenerateFromPinDockerImagesRequest),
        DockerImageTarget.register_plugin_field(ImageField),
    )
