"""Reports of what `pin` writes."""

from __future__ import annotations

from functools import partial
from typing import Any

from pants_flashinfer.core.base.findings import errors
from pants_flashinfer.core.bump.keep import KeepPlan
from pants_flashinfer.core.bump.plan import Plan
from pants_flashinfer.core.report.markdown import pull_request
from pants_flashinfer.core.report.output import (
    DRY_RUN,
    Report,
    changes_report,
    diff,
    findings_json,
    table,
)
from pants_flashinfer.core.report.sites import what_was_checked


def plan_report(plan: Plan, dry_run: bool) -> Report:
    lines, json = _summary(plan), {**_json(plan), "dry_run": dry_run}
    markdown = partial(pull_request, plan, dry_run)
    if dry_run:
        changes = list(diff(plan.changes, plan.locks))
        return Report(
            [*changes, *lines, DRY_RUN], {**json, "diff": changes}, plan.unfixable, markdown
        )
    if plan.after and not errors(plan.unfixable):
        lines += what_was_checked(plan.project, plan.judged, plan.after)
    return Report(lines, json, plan.unfixable, markdown)


def keep_report(plan: KeepPlan, dry_run: bool) -> Report:
    lines = [f"{each.pin.address} keeps {each.version} in {each.glob}." for each in plan.kept]
    lines = lines or ["Nothing there differs from the lock."]
    return changes_report(plan.changes, lines, dry_run, plan.findings)


def _summary(plan: Plan) -> list[str]:
    several_locks = len({each.lock for each in plan.moved}) > 1
    sections: dict[str, list[tuple[str, ...]]] = {
        "Constraint": [
            (
                str(each.place),
                f"{each.old or 'any'} -> {each.new}",
                "(a range, now exact)" if each.was_range else "",
            )
            for each in plan.constraints
        ],
        "Locked": [
            (
                each.package,
                f"{each.before or '(new)'} -> {each.after or '(removed)'}",
                f"in {each.lock}" if several_locks else "",
            )
            for each in plan.moved
        ],
        "Sites": [
            (
                str(each.place),
                f"{each.site.found} -> {each.wanted}",
                "(had already drifted)" if plan.had_drifted(each) else "",
            )
            for each in plan.sites
        ],
        "Generated": [(path,) for path in plan.generated],
        "Mentions of the old version, left as they are": [
            (str(each.place), each.text) for each in plan.mentions
        ],
        "Notes": [(note,) for note in plan.notes],
    }
    lines = [
        f"{address}: {plan.before.get(address) or 'not locked'} -> {plan.after[address]}"
        + (" (a downgrade)" if plan.is_downgrade(address) else "")
        for address in plan.moving
    ]
    for title, rows in sections.items():
        if rows:
            lines += [f"{title}:", *(f"  {line}" for line in table(rows))]
    if not plan.changes:
        lines.append("Nothing was changed." if errors(plan.unfixable) else "Nothing to change.")
    return lines


def _json(plan: Plan) -> dict[str, Any]:
    before = {address: str(locked) for address, locked in plan.before.items()}
    return {
        "pins": [
            {
                "pin": address,
                "from": before.get(address),
                "to": str(locked),
                "is_downgrade": plan.is_downgrade(address),
            }
            for address, locked in plan.after.items()
        ],
        "constraints": [
            {**e.place._asdict(), "from": e.old, "to": e.new, "was_range": e.was_range}
            for e in plan.constraints
        ],
        "packages": [
            {"lock": each.lock, "package": each.package, "from": each.before, "to": each.after}
            for each in plan.moved
        ],
        "sites": [
            {
                **each.place._asdict(),
                "from": each.site.found,
                "to": each.wanted,
                "had_drifted": plan.had_drifted(each),
            }
            for each in plan.sites
        ],
        "generated": plan.generated,
        "mentions": [{**each.place._asdict(), "text": each.text} for each in plan.mentions],
        "notes": plan.notes,
        "files": [change.path for change in plan.changes],
        "findings": findings_json(plan.unfixable),
    }
