"""Generates the `docker_image` targets.

Pants has no hook for build args, so they are fields of the generated targets. Generators run
before `generate-lockfiles` does, so this must survive a missing lock. It is `guard` that then
refuses to build.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pants.backend.docker.subsystems.docker_options import DockerOptions
from pants.backend.docker.target_types import (
    DockerImageBuildArgsField,
    DockerImageInstructionsField,
    DockerImageRegistriesField,
    DockerImageRepositoryField,
    DockerImageSourceField,
    DockerImageTagsField,
    DockerImageTarget,
)
from pants.backend.python.subsystems.setup import PythonSetup
from pants.engine.addresses import Address
from pants.engine.rules import collect_rules, rule
from pants.engine.target import GeneratedTargets, GenerateTargetsRequest, Target
from pants.engine.unions import UnionMembership, UnionRule

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import redact
from pants_flashinfer.core.generate import images
from pants_flashinfer.core.locks.trust import locked_as_is
from pants_flashinfer.core.model.project import BuildArg, Image, Locked
from pants_flashinfer.docker.target_types import (
    ImagesGpusField,
    PinDockerfilesTarget,
    PinDockerImagesTargetGenerator,
)
from pants_flashinfer.fields import ImageField, pin_addresses, pins_of, place_of
from pants_flashinfer.pin_targets import PinTargetGenerator
from pants_flashinfer.rules.project import lock_at, read_files


class GenerateFromPinDockerImagesRequest(GenerateTargetsRequest):
    generate_from = PinDockerImagesTargetGenerator


async def _locked(generator: Target, python_setup: PythonSetup) -> list[Locked]:
    """Empty unless every pin has a lock to read."""
    pins = []
    for address in pin_addresses(generator):
        # Asking for the generator itself would be a cycle. `check` reports that it is not a pin.
        if address.maybe_convert_to_target_generator() == generator.address:
            return []
        target = await compat.target_at(address, f"the `pin` field of {generator.address}")
        if not isinstance(target, PinTargetGenerator):
            return []
        pin = target.to_pin(python_setup)
        locked = locked_as_is(pin, await lock_at(pin.lock_path))
        if locked is None:
            return []
        pins.append(locked)
    return pins


async def read_dockerfile(image: Target) -> tuple[str, bytes]:
    if instructions := image[DockerImageInstructionsField].value:
        return "", "\n".join([*instructions, ""]).encode()
    path = posixpath.normpath(image[DockerImageSourceField].file_path or "")
    return path, (await read_files([path])).get(path, b"")


def users_arguments(image: Target, options: DockerOptions) -> Iterator[tuple[str, str | None, str]]:
    for origin, arguments in (
        ("`[docker].build_args`", options.build_args),
        ("`extra_build_args`", image[DockerImageBuildArgsField].value or ()),
    ):
        for argument in arguments:
            name, equals, value = argument.partition("=")
            yield name, value if equals else None, origin


async def _supplied(
    image: Target,
    build_file: str,
    names: Iterable[str],
    options: DockerOptions,
    env_vars: Sequence[str],
) -> list[BuildArg]:
    """What the user passes under these names. A build arg with no value takes the environment's."""
    arguments = [each for each in users_arguments(image, options) if each[0] in names]
    unset = [name for name, value, _ in arguments if value is None]
    fixed = [each for each in env_vars if each.partition("=")[0] in unset]
    environment = await compat.environment([*unset, *fixed])
    return [
        BuildArg(name, redact(environment[name]), f"the environment, through {origin},")
        if value is None
        else BuildArg(
            name, redact(value), origin, "pants.toml" if "docker" in origin else build_file
        )
        for name, value, origin in arguments
        if value is not None or name in environment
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


def _names(image: Target, arguments: Mapping[str, str], options: DockerOptions) -> Iterator[str]:
    """Each name and tag, as far as it is known before the build."""
    folder = image.address.spec_path
    known = {
        "name": image.address.target_name,
        "directory": posixpath.basename(folder),
        "parent_directory": posixpath.basename(posixpath.dirname(folder)),
        "full_directory": folder,
        **{f"build_args.{name}": value for name, value in arguments.items()},
    }

    def filled(template: str) -> str:
        # What is not known yet, such as `{pants.hash}`, is taken to differ between images.
        return re.sub(r"\{([\w.]+)\}", lambda m: known.get(m[1], image.address.spec), template)

    repository = filled(image[DockerImageRepositoryField].value or options.default_repository)
    registries = options.registries().get(*(image[DockerImageRegistriesField].value or ()))
    for registry in [f"{each.address}/" for each in registries] or [""]:
        for tag in image[DockerImageTagsField].value or ():
            yield f"{registry}{repository.lower()}:{filled(tag)}"


@rule
async def generate_from_pin_docker_images(
    request: GenerateFromPinDockerImagesRequest,
    python_setup: PythonSetup,
    options: DockerOptions,
    options_here: DockerOptions.EnvironmentAware,
    unions: UnionMembership,
) -> GeneratedTargets:
    generator, template = request.generator, request.template
    child = request.template_address.create_generated
    addresses = pins_of(generator)
    pins = await _locked(generator, python_setup)
    targets: list[Target] = []
    variants = generator.variants()
    for name, cuda in variants.items():
        plain = DockerImageTarget(dict(template), child(name), unions)
        path, dockerfile = await read_dockerfile(plain)
        ours = images.build_args(pins, cuda, dockerfile) if pins else {}
        supplied = await _supplied(
            plain, place_of(generator).path, ours, options, options_here.env_vars
        )
        for mirror in [each for each in supplied if images.is_mirror(each, ours)]:
            supplied.remove(mirror)
            ours.pop(mirror.name, None)
        theirs = plain[DockerImageBuildArgsField].value or ()
        fields = {
            "image_tags": [images.default_tag(pins[0], cuda) if pins else f"unlocked-{name}"],
            **template,
            "output_path": _output_path(plain, template.get("output_path"), len(variants)),
            "extra_build_args": [
                *(each for each in theirs if each.partition("=")[0] not in ours),
                *(f"{key}={value}" for key, value in ours.items()),
            ],
        }
        literal = {n: value for n, value, _ in users_arguments(plain, options) if value is not None}
        names = _names(DockerImageTarget(fields, child(name), unions), {**literal, **ours}, options)
        image = Image(
            address=child(name).spec,
            place=place_of(generator),
            pins=addresses,
            cuda=cuda,
            gpus=generator[ImagesGpusField].value or (),
            dockerfile=path,
            dockerfile_content=dockerfile,
            build_args=tuple(ours.items()),
            supplied=tuple(supplied),
            names=tuple(names),
        )
        targets.append(DockerImageTarget({**fields, ImageField.alias: image}, child(name), unions))
    common = {key: template[key] for key in ("tags", "description") if key in template}
    targets.append(
        PinDockerfilesTarget({**common, "pin": addresses}, child("_dockerfiles"), unions)
    )
    return GeneratedTargets(generator, targets)


def rules() -> Iterable[Any]:
    return (
        *collect_rules(),
        UnionRule(GenerateTargetsRequest, GenerateFromPinDockerImagesRequest),
        DockerImageTarget.register_plugin_field(ImageField),
    )
