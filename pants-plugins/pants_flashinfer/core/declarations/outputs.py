"""The targets that generate a file."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.versions import canonical_name
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.model.cuda import parse_cuda
from pants_flashinfer.core.model.project import Image, Output, OutputKind, plain_address

KINDS: dict[str, OutputKind] = {
    "pin_env_file": "env",
    "pin_python_module": "python",
    "pin_template": "template",
    "pin_requirements_file": "requirements",
    "pin_bake_file": "bake",
}


def make_output(target: DeclaredTarget) -> Output:
    kind = KINDS[target.alias]
    if kind == "bake":
        return _bake_file(target)
    with target.checking("pin"):
        if not target.pins or (kind == "python" and len(target.pins) > 1):
            raise PinError("give it one pin")
    listed = target.fields.get("companions")
    version, tag = target.fields.get("cuda"), target.fields.get("cuda_tag")
    with target.checking("cuda"):
        cuda = parse_cuda(version or "", tag) if version or tag else None
    return Output(
        address=target.address,
        place=target.place,
        kind=kind,
        path=_path(target, kind),
        pins=target.pins,
        checked_in=bool(target.fields.get("checked_in")),
        cuda=cuda,
        template=target.fields.get("template") or "",
        companions=None
        if listed is None
        else tuple(map(canonical_name, target.strings("companions"))),
    )


def _bake_file(target: DeclaredTarget) -> Output:
    with target.checking("images"):
        if not target.images:
            raise PinError("give it the address of at least one `pin_docker_images`")
    with target.checking("platforms"):
        for platform in target.strings("platforms"):
            if not re.fullmatch(r"\w+(?:/\w+){1,2}", platform):
                raise PinError(f"`{platform}` is not a platform such as linux/arm64")
    return Output(
        address=target.address,
        place=target.place,
        kind="bake",
        path=_path(target, "bake"),
        pins=(),
        checked_in=bool(target.fields.get("checked_in")),
        image_targets=target.images,
        platforms=target.strings("platforms"),
    )


def with_images(output: Output, images: Sequence[Image]) -> Output:
    """A bake file with the images that its addresses mean, and so with their pins."""
    own = [each for each in images if any(is_image_of(each, a) for a in output.image_targets)]
    pins = dict.fromkeys(pin for image in own for pin in image.pins)
    return replace(output, images=tuple(own), pins=tuple(pins)) if output.kind == "bake" else output


def is_image_of(image: Image, address: str) -> bool:
    """`address` is a whole target's, or one variant's such as `:runtime#cu130`."""

    def parts(spec: str) -> tuple[str, str, set[str]]:
        plain, _, parameters = spec.partition("@")
        target, _, variant = plain.partition("#")
        return plain_address(target), variant, set(parameters.split(",")) - {""}

    (target, variant, parameters), own = parts(address), parts(image.address)
    return target == own[0] and variant in ("", own[1]) and parameters <= own[2]


def _path(target: DeclaredTarget, kind: OutputKind) -> str:
    given = target.fields.get("generate_to") or ""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(target.place.path), given))
    with target.checking("generate_to"):
        if {"", "..", ".git"} & set(path.split("/")):
            raise PinError(f"`{given}` is outside the build root. Give a path inside it")
        if posixpath.basename(given) in ("", ".", ".."):
            raise PinError(f"`{given}` is a folder. Give the name of a file")
        if kind == "python" and not path.endswith(".py"):
            raise PinError(f"`{given}` must end in .py")
        if kind == "bake" and not path.endswith(".json"):
            raise PinError(f"`{given}` must end in .json")
    return path
