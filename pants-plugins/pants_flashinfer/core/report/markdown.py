"""A bump as the text of a pull request.

Whatever comes from a repository is in a code span, where it makes no markup, link or mention.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from urllib.parse import quote

from pants_flashinfer.core.base.findings import Finding, redact
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.bump.plan import Plan
from pants_flashinfer.core.check.comparison import State
from pants_flashinfer.core.model.project import Locked
from pants_flashinfer.core.report.output import DRY_RUN, backticks_for

# GitHub refuses a body of over 65,536 characters.
_LONGEST_SECTION = 12_000
_ON_GITHUB = regex(r"(?:git\+)?(https://github\.com/[\w.-]+/[\w.-]+?)(?:\.git)?/?")


def pull_request(plan: Plan, dry_run: bool) -> list[str]:
    """The first line is the title."""
    moving = plan.moving
    pinned = {plan.after[address].pin.family.package for address in moving}
    edits = [(each.place, each.old, each.new) for each in plan.constraints]
    edits += [(each.place, each.site.found, each.wanted) for each in plan.sites]
    # A warning about a line that never had the old version asks nothing of this bump.
    standing = {e.finding for e in plan.judged if e.state is State.WARNING and plan.had_drifted(e)}
    sections = {
        "Needs a person": [
            *(f"[ ] {_finding(each)}" for each in plan.unfixable if each not in standing),
            *(f"[ ] {code(e.place)} has the old version: {code(e.text)}" for e in plan.mentions),
        ],
        "Also moved in the lock": [
            f"{code(each.package)}: {_change(each.before, each.after)}"
            for each in plan.moved
            if each.package not in pinned
        ],
        "Edited lines": [f"{code(place)}: {_change(old, new)}" for place, old, new in edits],
        "Generated again": list(map(code, (*plan.locks, *plan.generated))),
        "Warnings from before": [_finding(each) for each in plan.unfixable if each in standing],
        "Notes": [*map(code, plan.notes), *([DRY_RUN] if dry_run else [])],
    }
    lines = [f"# {_title(plan, moving)}"]
    if moving:
        lines += ["", *(f"- {_pin(plan, address)}" for address in moving)]
    for title, items in sections.items():
        if items:
            lines += ["", f"## {title}", "", *(f"- {each}" for each in _shortened(items))]
    return lines


def code(value: object) -> str:
    text = " ".join(redact(str(value)).split())
    fence, padding = backticks_for(text), " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _finding(finding: Finding) -> str:
    return f"{code(finding.place)} {finding.severity}: {code(finding.message)}"


def _title(plan: Plan, moving: Sequence[str]) -> str:
    if not moving:
        return "Make stated versions agree with the lock" if plan.changes else "Nothing to change"
    locked = plan.after[moving[0]]
    verb = "Downgrade" if plan.is_downgrade(moving[0]) else "Bump"
    return f"{verb} {locked.pin.family.package} to {locked}"


def _pin(plan: Plan, address: str) -> str:
    before, after = plan.before.get(address), plan.after[address]
    downgrade = " (**a downgrade**)" if plan.is_downgrade(address) else ""
    change = f"{code(after.pin.family.package)}: {_change(before, after)}{downgrade}"
    return ", ".join([change, *_links(before, after)])


def _change(before: object, after: object) -> str:
    return f"{code(before) if before else 'none'} to {code(after) if after else 'none'}"


def _links(before: Locked | None, after: Locked) -> Iterator[str]:
    upstream = _ON_GITHUB.fullmatch(after.pin.family.repository)
    if upstream and not after.commit:
        yield f"[release]({upstream[1]}/releases/tag/{quote(after.git_ref)})"
    if upstream and before:
        older, newer = sorted([before, after], key=lambda each: each.version)
        yield f"[comparison]({upstream[1]}/compare/{quote(older.git_ref)}...{quote(newer.git_ref)})"


def _shortened(items: Sequence[str]) -> list[str]:
    shown = sum(size <= _LONGEST_SECTION for size in accumulate(len(each) + 3 for each in items))
    rest = [f"and {len(items) - shown} more, which `--format=json` lists"]
    return [*items[:shown], *(rest if shown < len(items) else ())]
