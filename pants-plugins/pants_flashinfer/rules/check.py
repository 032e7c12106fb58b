"""The pins' part of `pants check`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from pants.core.goals.check import CheckRequest, CheckResult, CheckResults
from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.rules import collect_rules, rule
from pants.engine.target import FieldSet, Target
from pants.engine.unions import UnionRule
from pants.util.logging import LogLevel

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import PinError, printable
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.report.output import as_text, findings_text
from pants_flashinfer.core.report.sites import check_report
from pants_flashinfer.fields import ImagesField, pins_of


@dataclass(frozen=True)
class PinFieldSet(FieldSet):
    """Any target that is a pin's or uses one."""

    required_fields = ()

    pins: tuple[str, ...]

    @classmethod
    def create(cls, tgt: Target) -> PinFieldSet:
        return cls(address=tgt.address, pins=pins_of(tgt))

    @classmethod
    def opt_out(cls, tgt: Target) -> bool:
        return not (pins_of(tgt) or tgt.has_field(ImagesField))


class CheckPinsRequest(CheckRequest):
    field_set_type = PinFieldSet
    tool_name = "flashinfer-pin"
    tool_id = tool_name


@rule(desc="Check pinned versions", level=LogLevel.DEBUG)
async def check_pins(
    request: CheckPinsRequest,
    project: Project,
    environment: CompleteEnvironmentVars,
    # The search reads files that the engine does not watch, so it must run in every run.
    _: compat.RunId,
) -> CheckResults:
    # An address that is no pin's stays, so that the target which uses it is reported.
    named = {pin for field_set in request.field_sets for pin in field_set.pins}
    checked = {field_set.address.spec for field_set in request.field_sets}
    named.update(pin for each in project.outputs if each.address in checked for pin in each.pins)
    pins = named | project.pins_named(named)
    project = replace(project, environment=environment)
    try:
        report = check_report(project, pins)
        parts = findings_text(report.findings, project.git), as_text(report.lines, environment)
        result = CheckResult(report.exit_code, "\n".join(filter(None, parts)), "")
    except PinError as e:
        result = CheckResult(1, printable(str(e)), "")
    return CheckResults([result], checker_name=request.tool_name)


def rules() -> Iterable[Any]:
    return (*collect_rules(), UnionRule(CheckRequest, CheckPinsRequest))
