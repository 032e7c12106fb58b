"""Generates a pin's requirements."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pants.backend.python.subsystems.setup import PythonSetup
from pants.backend.python.target_types import PythonRequirementTarget
from pants.engine.rules import collect_rules, rule
from pants.engine.target import GeneratedTargets, GenerateTargetsRequest, Target
from pants.engine.unions import UnionMembership, UnionRule

from pants_flashinfer.core.model.requirements import generated_requirements
from pants_flashinfer.pin_targets import (
    FlashInferPinTargetGenerator,
    PackagePinTargetGenerator,
    PinCheckTarget,
)


class GenerateFromFlashInferPinRequest(GenerateTargetsRequest):
    generate_from = FlashInferPinTargetGenerator


class GenerateFromPackagePinRequest(GenerateTargetsRequest):
    generate_from = PackagePinTargetGenerator


def _generate(
    request: GenerateTargetsRequest, python_setup: PythonSetup, unions: UnionMembership
) -> GeneratedTargets:
    pin = request.generator.to_pin(python_setup)
    child = request.template_address.create_generated
    targets: list[Target] = [
        PinCheckTarget({**request.template, "pin": pin.address}, child("_check"), unions)
    ]
    requirements = generated_requirements(pin, pin.version) if pin.version else {}
    for name, requirement in requirements.items():
        fields = {**request.template, "requirements": [requirement], "resolve": pin.resolve}
        if name == pin.family.package:
            # The package imports its companions, but does not require them.
            fields["dependencies"] = [child(other).spec for other in requirements if other != name]
            fields["modules"] = pin.family.modules or None
        targets.append(PythonRequirementTarget(fields, child(name), unions))
    return GeneratedTargets(request.generator, targets)


@rule
async def generate_from_flashinfer_pin(
    request: GenerateFromFlashInferPinRequest, python_setup: PythonSetup, unions: UnionMembership
) -> GeneratedTargets:
    return _generate(request, python_setup, unions)


@rule
async def generate_from_package_pin(
    request: GenerateFromPackagePinRequest, python_setup: PythonSetup, unions: UnionMembership
) -> GeneratedTargets:
    return _generate(request, python_setup, unions)


def rules() -> Iterable[Any]:
    return (
        *collect_rules(),
        UnionRule(GenerateTargetsRequest, GenerateFromFlashInferPinRequest),
        UnionRule(GenerateTargetsRequest, GenerateFromPackagePinRequest),
    )
