"""Reports that only read: what was checked, `--list` and `--why`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from pants_flashinfer.core.base.findings import count, errors
from pants_flashinfer.core.check.comparison import State
from pants_flashinfer.core.check.explanation import Explained, Explanation
from pants_flashinfer.core.check.files import JudgedSite
from pants_flashinfer.core.check.judge import judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.report.output import Report, findings_json, table
from pants_flashinfer.core.sites.statement import WARNING_KINDS, Kind


def what_was_checked(
    project: Project, sites: Sequence[JudgedSite], pins: Collection[str]
) -> list[str]:
    """One line for each pin, for a run with no errors. A drifted site counts as rewritten."""
    lines = []
    compared = [
        e for e in project.outputs if e.checked_in and not any(i.is_partial for i in e.images)
    ]
    for address, locked in project.locked.items():
        if address not in pins or locked.pin.is_temporary:
            continue
        own = [each for each in sites if each.locked.pin.address == address]
        agreed = {
            each.place
            for each in own
            if each.state in (State.AGREES, State.DRIFTED) and each.site.kind is not Kind.FOREIGN
        }
        parts = [count(len(agreed), "site")]
        if files := sum(address in each.pins for each in compared):
            parts.append(count(files, "checked-in file"))
        if images := sum(address in each.pins and not each.is_partial for each in project.images):
            parts.append(f"the build args of {count(images, 'image')}")
        members = ", ".join(dict.fromkeys(f"{m.name} {m}" for m in locked.members))
        line = f"{address} locks {members}. In agreement: {', '.join(parts)}."
        if kept := {each.place for each in own if each.state is State.KEPT}:
            line += f" Kept: {count(len(kept), 'site')}."
        lines.append(line)
    return lines


def list_report(project: Project, sites: Sequence[JudgedSite], pins: Collection[str]) -> Report:
    listed = [each for each in sites if each.site.kind not in WARNING_KINDS]
    unlocked = [s for s in project.lock_statuses if s.pin.address in pins and not s.locked]
    json = [
        {
            **each.place._asdict(),
            "kind": each.site.kind.value,
            "found": each.site.found,
            "wanted": each.wanted,
            "agrees": each.state is State.AGREES,
            "kept": each.state is State.KEPT,
            "reason": _reason(each),
            "pin": each.locked.pin.address,
        }
        for each in listed
    ]
    rows = [(str(e.place), e.site.kind.value, e.site.found, e.wanted, _reason(e)) for e in listed]
    lines = table([("site", "kind", "found", "wanted", "reason"), *rows]) if rows else []
    findings = [finding for status in unlocked for finding in status.findings]
    return Report(lines if rows or unlocked else ["No sites."], json, findings)


def _reason(judged: JudgedSite) -> str:
    """Nothing for a plain pin."""
    if judged.state is State.KEPT:
        return "the pin's `keep` has this version"
    return "" if judged.site.kind is Kind.PIN else str(judged.site.reason)


def why_report(explanation: Explanation) -> Report:
    statements = []
    for each in explanation.statements:
        fields = each._asdict()
        statements.append({**fields.pop("place")._asdict(), **fields})
    lines = [line for each in explanation.statements for line in _explained_lines(each)]
    json = {"statements": statements, "notes": explanation.notes}
    return Report([*lines, *explanation.notes], json)


def _explained_lines(each: Explained) -> Iterator[str]:
    subject = f"{each.found} is" if each.found else "this is"
    kind = {"pin": "a pin", "bound": "a bound", "foreign lock": "in a foreign lock"}.get(each.kind)
    kind = kind or {"constraint": "the constraint"}.get(each.kind, each.kind)
    yield (
        f"{each.place}: for {each.pin or each.package}, {subject} {kind} by rule {each.rule}, "
        f"because {each.reason}."
    )
    if each.finding:
        yield f"  {each.finding}"
    yield f"  {each.overrule}"


def check_report(project: Project, pins: Collection[str]) -> Report:
    result = judge_project(project, find_sites(project), pins)
    findings = result.findings
    lines = [] if errors(findings) else what_was_checked(project, result.sites, pins)
    return Report(lines, {"findings": findings_json(findings), "notes": lines}, findings)
