"""What `pin` prints: a summary, a diff, a list of sites, or the same as JSON."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pants_flashinfer.core.base.findings import Finding, redact
from pants_flashinfer.core.bump.plan import Plan
from pants_flashinfer.core.check.judge import Judgement
from pants_flashinfer.core.sites.statement import Kind
from pants_flashinfer.core.workspace.files import Change

DRY_RUN = "This was a dry run: nothing was written."
_WIDEST_COLUMN = 60


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def findings_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [{**f.place._asdict(), "severity": f.severity, "message": f.message} for f in findings]


def sites_json(review: Judgement) -> list[dict[str, Any]]:
    return [
        {
            **each.place._asdict(),
            "kind": each.site.kind.value,
            "found": each.site.found,
            "wanted": each.verdict.wanted,
            "agrees": each.verdict.state == "agrees",
            "pin": each.locked.pin.address,
        }
        for each in review.sites
        if each.site.kind is not Kind.UNPINNED
    ]


def sites_text(sites: Sequence[dict[str, Any]]) -> list[str]:
    rows = [("{path}:{line}".format(**s), s["kind"], s["found"], s["wanted"]) for s in sites]
    return table([("site", "kind", "found", "wanted"), *rows]) if rows else ["No sites."]


def plan_json(plan: Plan) -> dict[str, Any]:
    return {
        "pins": [
            {"pin": address, "from": _or_none(plan.before.get(address)), "to": str(locked)}
            for address, locked in plan.after.items()
        ],
        "constraints": [
            {
                **each.place._asdict(),
                "from": redact(each.edit.old.decode(errors="replace").strip()),
                "to": redact(each.edit.new.decode().strip()),
                "was_range": each.was_range,
            }
            for each in plan.constraints
        ],
        "packages": [
            {"lock": each.lock, "package": each.package, "from": each.before, "to": each.after}
            for each in plan.moved
        ],
        "sites": [
            {
                **each.place._asdict(),
                "from": each.site.found,
                "to": each.verdict.wanted,
                "had_drifted": plan.had_drifted(each),
            }
            for each in plan.sites
        ],
        "generated": plan.generated,
        "mentions": [{**each.place._asdict(), "text": each.text} for each in plan.mentions],
        "notes": plan.notes,
        "files": [change.path for change in plan.changes],
    }


def _or_none(value: object) -> str | None:
    return None if value is None else str(value)


def plan_text(summary: dict[str, Any]) -> list[str]:
    def edited(entry: dict[str, Any], flag: str, remark: str) -> tuple[str, ...]:
        change = f"{entry['from'] or 'any'} -> {entry['to']}"
        return "{path}:{line}".format(**entry), change, remark if entry[flag] else ""

    sections: dict[str, list[tuple[str, ...]]] = {
        "Constraint": [
            edited(each, "was_range", "(a range, now exact)") for each in summary["constraints"]
        ],
        "Locked": [
            (each["package"], f"{each['from'] or '(new)'} -> {each['to'] or '(removed)'}")
            for each in summary["packages"]
        ],
        "Sites": [
            edited(each, "had_drifted", "(had already drifted)") for each in summary["sites"]
        ],
        "Generated": [(path,) for path in summary["generated"]],
        "Mentions of the old version, left as they are": [
            ("{path}:{line}".format(**each), each["text"]) for each in summary["mentions"]
        ],
        "Notes": [(note,) for note in summary["notes"]],
    }
    lines = [
        f"{each['pin']}: {each['from'] or 'not locked'} -> {each['to']}"
        for each in summary["pins"]
        if each["from"] != each["to"]
    ]
    for title, rows in sections.items():
        if rows:
            lines += [f"{title}:", *(f"  {line}" for line in table(rows))]
    return lines if summary["files"] else [*lines, "Nothing to change."]


def diff(changes: Iterable[Change], skip: Iterable[str] = ()) -> Iterator[str]:
    """A unified diff. Files in `skip` are only named: a lock is long, and holds index URLs."""
    for path, before, after in changes:
        if path in skip:
            yield f"{path} would be regenerated."
            continue
        old, new = (data.decode(errors="replace").splitlines() for data in (before or b"", after))
        source = "/dev/null" if before is None else f"a/{path}"
        yield from map(redact, difflib.unified_diff(old, new, source, f"b/{path}", lineterm=""))
