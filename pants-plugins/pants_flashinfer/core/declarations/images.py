"""`pin_docker_images`."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pants_flashinfer.core.base.findings import PinError, redact
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.generate.images import build_args, default_tag, is_mirror
from pants_flashinfer.core.locks.reading import decode
from pants_flashinfer.core.model.cuda import Cuda, parse_cuda
from pants_flashinfer.core.model.gpus import architecture
from pants_flashinfer.core.model.project import BuildArg, Image, Locked, Registry

_SECRET_NAME = regex(r"(?i)(?:^|_)(?:token|secret|password)$")
_PLACEHOLDER = regex(r"\{([\w.]+)\}")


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


def with_new_versions(image: Image, locked: Mapping[str, Locked]) -> Image:
    """The image as it will be generated once its pins have these versions."""
    if not locked.keys() >= set(image.pins):
        return image
    pins = [locked[address] for address in image.pins]
    values = build_args(pins, image.cuda, image.dockerfile_content)
    theirs = {*dict(image.literal_args), *image.hidden_args} if image.build_args else set()
    image = replace(
        image, build_args=tuple(each for each in values.items() if each[0] not in theirs)
    )
    return with_names(image, pins)


def tags_of(image: Image, pins: Sequence[Locked]) -> tuple[str, ...]:
    if image.naming and image.naming.tags is not None:
        return image.naming.tags
    variant = image.cuda.name if image.cuda else "default"
    return (default_tag(pins[0], image.cuda) if pins else f"unlocked-{variant}",)


def with_names(image: Image, pins: Sequence[Locked]) -> Image:
    """`image` with each of its names and tags, as far as they are known before the build."""
    naming = image.naming
    if naming is None:
        return image
    folder = posixpath.dirname(image.place.path)
    arguments = {**dict(image.literal_args), **dict(image.build_args)}
    known = {
        "name": naming.target_name,
        "directory": posixpath.basename(folder),
        "parent_directory": posixpath.basename(posixpath.dirname(folder)),
        "full_directory": folder,
        "default_repository": naming.default_repository,
        "target_repository": naming.repository or naming.default_repository,
        **{f"build_args.{name}": value for name, value in arguments.items()},
    }
    unknown = []

    def value(placeholder: re.Match[str]) -> str:
        if placeholder[1] not in known:
            unknown.append(placeholder[0])
        # What is not known yet, such as `{pants.hash}`, is taken to differ between images.
        return known.get(placeholder[1], image.address)

    def filled(template: str) -> str:
        return _PLACEHOLDER.sub(value, _PLACEHOLDER.sub(value, template))

    names = []
    for registry in naming.registries or [Registry()]:
        repository = filled(registry.repository or known["target_repository"]).lower()
        name = "/".join(filter(None, [registry.address, repository]))
        names += [f"{name}:{filled(tag)}" for tag in (*tags_of(image, pins), *registry.extra_tags)]
    return replace(image, names=tuple(names), unknown_in_names=unknown[0] if unknown else "")


def with_users_args(image: Image, arguments: Iterable[str], files: Iterable[bytes]) -> Image:
    """`image` with the user's build args, `NAME=value` or `NAME`. The last one wins.

    A value may have come from the environment, through `env()`, `%(env.X)s` or an option's
    variable. So only one that stands in one of `files` just as it is may be written out.
    """
    texts = [decode(data) for data in files]
    ours = dict(image.build_args)
    latest = {argument.partition("=")[0]: argument for argument in arguments}
    literal, hidden = [], []
    for name, argument in latest.items():
        if name in ours:
            continue
        spellings = json.dumps(argument, ensure_ascii=False), repr(argument), f"'{argument}'"
        is_literal = "=" in argument and any(each in text for each in spellings for text in texts)
        # What is committed already is still not spread further if it is plainly a secret.
        is_secret = redact(argument) != argument or _SECRET_NAME.search(name)
        if is_literal and not is_secret and argument.isprintable():
            literal.append((name, argument.partition("=")[2]))
        else:
            hidden.append(name)
    return replace(image, literal_args=tuple(literal), hidden_args=tuple(hidden))
