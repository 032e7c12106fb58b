"""Generates a pin's requirements."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pants.backend.python.target_types import PythonRequirementTarget
from pants.engine.rules import collect_rules, rule
from pants.engine.target import GeneratedTargets, GenerateTargetsRequest, Target
from pants.engine.unions import UnionMembership, UnionRule

from pants_flashinfer.core.declarations.pins import make_pin
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.model.requirements import generated_requirements
from pants_flashinfer.fields import declared, invalid_fields
from pants_flashinfer.pin_targets import (
    FlashInferPinTargetGenerator,
    PackagePinTargetGenerator,
    PinCheckTarget,
    ResolvedPinField,
)


class GenerateFromFlashInferPinRequest(GenerateTargetsRequest):
    generate_from = FlashInferPinTargetGenerator


class GenerateFromPackagePinRequest(GenerateTargetsRequest):
    generate_from = PackagePinTargetGenerator


def _generate(
    request: GenerateTargetsRequest, settings: Settings, unions: UnionMembership
) -> GeneratedTargets:
    own = declared(request.generator)
    common = {name: value for name, value in request.template.items() if name != "resolve"}
    values = {**own.fields, "resolve": request.template.get("resolve")}
    with invalid_fields():
        pin = make_pin(replace(own, address=request.template_address.spec, fields=values), settings)
    child = request.template_address.create_generated
    targets: list[Target] = [
        PinCheckTarget(
            {**common, "pin": pin.target, ResolvedPinField.alias: pin}, child("_check"), unions
        )
    ]
    requirements = generated_requirements(pin, pin.version) if pin.version else {}
    for name, requirement in requirements.items():
        fields = {**common, "requirements": [requirement], "resolve": pin.resolve}
        if name == pin.family.package:
            # The package imports its companions, but does not require them.
            fields["dependencies"] = [child(other).spec for other in requirements if other != name]
            fields["modules"] = pin.family.modules or None
        targets.append(PythonRequirementTarget(fields, child(name), unions))
    return GeneratedTargets(request.generator, targets)


@rule
async def generate_from_flashinfer_pin(
    request: GenerateFromFlashInferPinRequest, settings: Settings, unions: UnionMembership
) -> GeneratedTargets:
    return _generate(request, settings, unions)


@rule
async def generate_from_package_pin(
    request: GenerateFromPackagePinRequest, settings: Settings, unions: UnionMembership
) -> GeneratedTargets:
    return _generate(request, settings, unions)


def rules() -> Iterable[Any]:
    return (
        *collect_rules(),
        UnionRule(GenerateTargetsRequest, GenerateFromFlashInferPinRequest),
        UnionRule(GenerateTargetsRequest, GenerateFromPackagePinRequest),
    )
