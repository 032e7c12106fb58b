"""Pins, generated files, their part of `check`, and the `pin` goal."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

# First, so that an unsupported Pants is named before any other import can fail on it.
from pants_flashinfer import compat  # noqa: F401
from pants_flashinfer.file_targets import (
    PinEnvFileTarget,
    PinPythonModuleTarget,
    PinRequirementsFileTarget,
    PinTemplateTarget,
)
from pants_flashinfer.pin_targets import FlashInferPinTargetGenerator, PackagePinTargetGenerator
from pants_flashinfer.rules import bump, check, codegen, goal, load_project, pins


def rules() -> Iterable[Any]:
    return (
        *bump.rules(),
        *check.rules(),
        *codegen.rules(),
        *goal.rules(),
        *pins.rules(),
        *load_project.rules(),
    )


def target_types() -> Iterable[type]:
    return (
        FlashInferPinTargetGenerator,
        PackagePinTargetGenerator,
        PinEnvFileTarget,
        PinPythonModuleTarget,
        PinRequirementsFileTarget,
        PinTemplateTarget,
    )
