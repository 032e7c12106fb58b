"""The pins' part of `pants check`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pants.core.goals.check import CheckRequest, CheckResult, CheckResults
from pants.engine.env_vars import CompleteEnvironmentVars
from pants.engine.rules import collect_rules, rule
from pants.engine.target import FieldSet, Target
from pants.engine.unions import UnionRule
from pants.util.logging import LogLevel

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import Finding, printable
from pants_flashinfer.core.check.judge import judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.report.sites import what_was_checked
from pants_flashinfer.fields import pins_of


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
        return not pins_of(tgt)


class CheckPinsRequest(CheckRequest):
    field_set_type = PinFieldSet
    tool_name = "flashinfer-pin"
    tool_id = tool_name


def github_annotations(findings: Iterable[Finding], environment: Mapping[str, str]) -> list[str]:
    in_actions = environment.get("GITHUB_ACTIONS") == "true"
    return [finding.annotation() for finding in findings] if in_actions else []


@rule(desc="Check pinned versions", level=LogLevel.DEBUG)
async def check_pins(
    request: CheckPinsRequest,
    project: Project,
    environment: CompleteEnvironmentVars,
    # The search reads files that the engine does not watch, so it must run in every run.
    _: compat.RunId,
) -> CheckResults:
    pins = {pin for field_set in request.field_sets for pin in field_set.pins}
    result = judge_project(project, find_sites(project), pins)
    findings = result.findings
    lines = [*map(str, findings), *github_annotations(findings, environment)]
    if not result.exit_code:
        lines += what_was_checked(project, result.sites, pins)
    report = CheckResult(result.exit_code, printable("\n".join(lines)), "")
    return CheckResults([report], checker_name=request.tool_name)


def rules() -> Iterable[Any]:
    return (*collect_rules(), UnionRule(CheckRequest, CheckPinsRequest))
