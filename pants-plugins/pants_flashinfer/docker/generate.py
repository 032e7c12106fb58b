"""Generates the `docker_image` targets.

Pants has no hook for build args, so they are fields of the generated targets. Generators run
before `generate-lockfiles` does, so this must survive a missing lock. It is `guard` that then
refuses to build.
"""

from __future__ import annotations

import glob
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from pants.backend.docker.subsystems.docker_options import DockerOptions
from pants.backend.docker.target_types import (
    DockerImageBuildArgsField,
    DockerImageContextRootField,
    DockerImageInstructionsField,
    DockerImageRegistriesField,
    DockerImageRepositoryField,
    DockerImageSourceField,
    DockerImageTarget,
)
from pants.engine.addresses import Address
from pants.engine.fs import PathGlobs
from pants.engine.rules import collect_rules, rule
from pants.engine.target import GeneratedTargets, GenerateTargetsRequest, Target
from pants.engine.unions import UnionMembership, UnionRule
from pants.option.global_options import GlobalOptions

from pants_flashinfer import compat
from pants_flashinfer.core.declarations.images import (
    tags_of,
    variants,
    with_build_args,
    with_names,
    with_users_args,
)
from pants_flashinfer.core.declarations.settings import CONFIG_FILE, Settings
from pants_flashinfer.core.locks.reading import lock_of
from pants_flashinfer.core.locks.trust import locked_as_is
from pants_flashinfer.core.model.project import BuildArg, Image, ImageNaming, Locked, Pin, Registry
from pants_flashinfer.docker.target_types import (
    PinDockerfilesTarget,
    PinDockerImagesTargetGenerator,
)
from pants_flashinfer.fields import (
    ImageField,
    PinField,
    addresses_in,
    declared,
    invalid_fields,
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
    for address in addresses_in(generator, PinField):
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


def _written_build_args(image: Target, build_file: str, options: DockerOptions) -> list[BuildArg]:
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


def _naming(image: Target, tags: Iterable[str] | None, options: DockerOptions) -> ImageNaming:
    registries = options.registries().get(*(image[DockerImageRegistriesField].value or ()))
    return ImageNaming(
        target_name=image.address.target_name,
        repository=image[DockerImageRepositoryField].value or "",
        default_repository=options.default_repository,
        registries=tuple(
            Registry(each.address, each.repository or "", tuple(each.extra_image_tags))
            for each in registries
        ),
        tags=None if tags is None else tuple(tags),
    )


def _context(image: Target, options: DockerOptions) -> str:
    given = image[DockerImageContextRootField].value
    root = options.default_context_root if given is None else given
    return posixpath.normpath(
        posixpath.join(image.address.spec_path, root) if root.startswith("./") else root
    )


async def _files_that_set_args(folder: str, patterns: Iterable[str]) -> list[bytes]:
    """The options, and the BUILD files whose `__defaults__` can reach the folder."""
    parents = [folder, *map(str, PurePosixPath(folder).parents)]
    globs = [
        posixpath.normpath(posixpath.join(glob.escape(parent), each))
        for parent in parents
        for each in patterns
    ]
    return [
        file.content for file in await compat.contents_of_globs(PathGlobs([CONFIG_FILE, *globs]))
    ]


@rule
async def generate_from_pin_docker_images(
    request: GenerateFromPinDockerImagesRequest,
    settings: Settings,
    options: DockerOptions,
    options_here: DockerOptions.EnvironmentAware,
    global_options: GlobalOptions,
    unions: UnionMembership,
) -> GeneratedTargets:
    generator, folder = declared(request.generator), request.generator.address.spec_path
    defaults = await compat.missed_defaults(folder, DockerImageTarget.alias, request.template)
    template = {**defaults, **request.template}
    files = await _files_that_set_args(folder, global_options.build_patterns)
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
            naming=_naming(plain, template.get("image_tags"), options),
            context=_context(plain, options),
            stage=template.get("target_stage") or "",
            platforms=tuple(template.get("build_platform") or ()),
        )
        written = _written_build_args(plain, generator.place.path, options)
        names = dict(with_build_args(image, pins, ()).build_args)
        inherited = await _inherited_build_args(plain, names, options, options_here.env_vars)
        image = with_build_args(image, pins, [*written, *inherited])
        ours = dict(image.build_args)
        theirs = plain[DockerImageBuildArgsField].value or ()
        image = with_names(with_users_args(image, [*options.build_args, *theirs], files), pins)
        fields = {
            **template,
            "image_tags": tags_of(image, pins),
            "output_path": _output_path(plain, template.get("output_path"), len(cuda_by_name)),
            "extra_build_args": [
                *(each for each in theirs if each.partition("=")[0] not in ours),
                *(f"{key}={value}" for key, value in ours.items()),
            ],
            ImageField.alias: image,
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
