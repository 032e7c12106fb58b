"""`pin_docker_images`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError, redact
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.generate.images import build_args, is_mirror
from pants_flashinfer.core.model.cuda import Cuda, parse_cuda
from pants_flashinfer.core.model.gpus import architecture
from pants_flashinfer.core.model.project import BuildArg, Image, Locked

_PLACEHOLDER = re.compile(r"\{([\w.]+)\}")


class ImageNaming(NamedTuple):
    """The fields and options that an image's names are made from."""

    target_name: str
    repository: str
    registries: tuple[str, ...]
    tags: tuple[str, ...]


def variants(target: DeclaredTarget) -> dict[str, Cuda | None]:
    """Each image's name below the target's address, with its CUDA version."""
    with target.checking("pin"):
        if not target.pins:
            raise PinError("give it at least one pin")
    with target.checking("gpus"):
        for gpu in target.strings("gpus"):
            architecture(gpu)
    versions, tags = target.strings("cuda"), target.fields.get("cuda_tags") or {}
    with target.checking("cuda_tags"):
        for version in tags.keys() - set(versions):
            raise PinError(f"{version} is not in `cuda`. Add it there, or remove it here")
    found: dict[str, Cuda | None] = {}
    with target.checking("cuda"):
        for version in versions:
            cuda = parse_cuda(version, tags.get(version))
            if twin := found.get(cuda.name):
                raise PinError(
                    f"{twin.version} and {version} would both be named and tagged {cuda.name}. "
                    f"Keep one, or use a second `{target.alias}`"
                )
            found[cuda.name] = cuda
    return found or {"default": None}


def with_build_args(image: Image, pins: Sequence[Locked], supplied: Iterable[BuildArg]) -> Image:
    """`image` with what its pins pass to `docker build`, and what the user passes as well."""
    ours = build_args(pins, image.cuda, image.dockerfile_content) if pins else {}
    competing = [replace(each, value=redact(each.value)) for each in supplied if each.name in ours]
    mirrors = {each.name for each in competing if is_mirror(each, ours)}
    return replace(
        image,
        build_args=tuple((name, value) for name, value in ours.items() if name not in mirrors),
        supplied=tuple(each for each in competing if each.name not in mirrors),
    )


def with_names(image: Image, naming: ImageNaming, arguments: Mapping[str, str]) -> Image:
    """`image` with each of its names and tags, as far as they are known before the build."""
    folder = posixpath.dirname(image.place.path)
    known = {
        "name": naming.target_name,
        "directory": posixpath.basename(folder),
        "parent_directory": posixpath.basename(posixpath.dirname(folder)),
        "full_directory": folder,
        **{
            f"build_args.{name}": value
            for name, value in {**arguments, **dict(image.build_args)}.items()
        },
    }

    def filled(template: str) -> str:
        # What is not known yet, such as `{pants.hash}`, is taken to differ between images.
        return _PLACEHOLDER.sub(lambda match: known.get(match[1], image.address), template)

    repository = filled(naming.repository).lower()
    prefixes = [f"{registry}/" for registry in naming.registries] or [""]
    names = (f"{prefix}{repository}:{filled(tag)}" for prefix in prefixes for tag in naming.tags)
    return replace(image, names=tuple(names))
