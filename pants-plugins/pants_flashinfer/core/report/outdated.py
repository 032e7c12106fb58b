"""Reports what is newer than each pin, and what is in the way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pants_flashinfer.core.base.findings import redact
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.outdated.newest import Blocked, Outlook
from pants_flashinfer.core.report.output import Report


def outdated_report(project: Project, outlooks: Sequence[Outlook]) -> Report:
    lines = []
    for outlook in outlooks:
        passing = outlook.passing or "none after the locked one"
        lines.append(
            f"{outlook.locked.pin.address}: locked {outlook.locked}, newest published "
            f"{outlook.published}, newest that would pass {passing}"
        )
        for blocked in outlook.blocked:
            lines.append(f"  {_releases(blocked)}:")
            lines += [f"    {each}" for each in _causes(project, outlook, blocked)]
    return Report(lines, list(map(_json, outlooks)))


def passed_over(project: Project, outlook: Outlook) -> list[str]:
    """Notes for `--to=latest`."""
    return [
        f"Passed over, {_releases(blocked)}: {' '.join(_causes(project, outlook, blocked))}"
        for blocked in outlook.blocked
    ]


def _releases(blocked: Blocked) -> str:
    return f"after {blocked.above} and up to {blocked.newest}"


def _causes(project: Project, outlook: Outlook, blocked: Blocked) -> Iterator[str]:
    for each in blocked.obstacles:
        yield redact(f"{each.cause}{f' at {each.place}' if each.place else ''}: {each.message}")
    if also := blocked.obstacles[0].also:
        yield f"To lift it, run {project.commands(outlook.locked.pin).bump(blocked.newest, also)}."


def _json(outlook: Outlook) -> dict[str, Any]:
    return {
        "pin": outlook.locked.pin.address,
        "locked": str(outlook.locked),
        "published": str(outlook.published),
        "passing": outlook.passing and str(outlook.passing),
        "blocked": [
            {
                "above": str(blocked.above),
                "up_to": str(blocked.newest),
                "cause": each.cause,
                "path": each.place and each.place.path,
                "line": each.place and each.place.line,
                "message": redact(each.message),
                "also": each.also,
            }
            for blocked in outlook.blocked
            for each in blocked.obstacles
        ],
    }
