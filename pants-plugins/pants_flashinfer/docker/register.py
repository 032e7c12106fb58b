"""`pin_docker_images`, with Pants's Docker backend, which it needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

# First, so that an unsupported Pants is named before any other import can fail on it.
from pants_flashinfer import register as pins_backend

# isort: split
from pants.backend.docker import register as docker_backend

from pants_flashinfer.docker import export, generate, guard
from pants_flashinfer.docker.target_types import PinBakeFileTarget, PinDockerImagesTargetGenerator


def rules() -> Iterable[Any]:
    return (
        *docker_backend.rules(),
        *pins_backend.rules(),
        *export.rules(),
        *generate.rules(),
        *guard.rules(),
    )


def target_types() -> Iterable[type]:
    return (
        *docker_backend.target_types(),
        *pins_backend.target_types(),
        PinBakeFileTarget,
        PinDockerImagesTargetGenerator,
    )
