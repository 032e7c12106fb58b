"""A `docker-bake.json` that builds what `pants package` builds."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import Any

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.locks.reading import decode
from pants_flashinfer.core.model.project import Image, Output, plain_address


def bake_definition(output: Output) -> dict[str, Any]:
    """Paths count from the build root, which is where `docker buildx bake` must run."""
    targets: dict[str, dict[str, Any]] = {}
    for image in sorted(output.images, key=lambda each: each.address):
        name = _name(image, is_short=True)
        if sum(_name(other, is_short=True) == name for other in output.images) > 1:
            name = _name(image, is_short=False)
        targets[name] = _target(image, output.platforms)
    # Bake fills a variable from the environment, and passes no arg for one that is null.
    hidden = sorted({name for image in output.images for name in image.hidden_args})
    variables = {"variable": {name: {"default": None} for name in hidden}} if hidden else {}
    return {**variables, "group": {"default": {"targets": list(targets)}}, "target": targets}


def _name(image: Image, is_short: bool) -> str:
    """`runtime-cu130`, or with its folder in front where two targets have one name."""
    target, _, variant = image.address.partition("#")
    folder, _, name = plain_address(target).removeprefix("//").partition(":")
    return re.sub(
        r"[^A-Za-z0-9_-]+", "-", "-".join(filter(None, ["" if is_short else folder, name, variant]))
    )


def _target(image: Image, platforms: Sequence[str]) -> dict[str, Any]:
    if image.unknown_in_names:
        raise PinError(
            f"{image.address} has {image.unknown_in_names} in a tag or in its repository, and only "
            "`pants package` knows that value. Leave the image out, or name it without that"
        )
    if image.dockerfile:
        source = {"dockerfile": _text(posixpath.relpath(image.dockerfile, image.context))}
    else:
        source = {"dockerfile-inline": _text(decode(image.dockerfile_content))}
    arguments = {name: _text(value) for name, value in (*image.literal_args, *image.build_args)}
    for name in image.hidden_args:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise PinError(f"{image.address} has a build arg that no variable can name, `{name}`")
        arguments[name] = f"${{{name}}}"
    target = {
        "context": _text(image.context),
        **source,
        "target": _text(image.stage),
        "platforms": list(map(_text, image.platforms or platforms)),
        "args": dict(sorted(arguments.items())),
        "tags": list(map(_text, image.names)),
    }
    return {key: value for key, value in target.items() if value}


def _text(value: str) -> str:
    """Bake reads each string of a JSON file as a template."""
    return value.replace("${", "$${").replace("%{", "%%{")
