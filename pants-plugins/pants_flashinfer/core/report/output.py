"""What every report shares."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pants_flashinfer.core.base.findings import (
    Finding,
    PinError,
    defused,
    errors,
    printable,
    redact,
)
from pants_flashinfer.core.workspace.files import Change
from pants_flashinfer.core.workspace.git import Git

DRY_RUN = "This was a dry run: nothing was written."
_WIDEST_COLUMN = 60


@dataclass(frozen=True)
class Report:
    """One command's result, in each format."""

    lines: Sequence[str]
    json: Any
    findings: Sequence[Finding] = ()
    # Makes its Markdown form, if it has one of its own.
    markdown: Callable[[], Sequence[str]] | None = None

    @property
    def exit_code(self) -> int:
        return int(bool(errors(self.findings)))


class Printed(NamedTuple):
    """What a command prints, each with no line end after it, and how it exits."""

    stdout: str
    stderr: str
    exit_code: int


def printed(report: Report, format: str, git: Git) -> Printed:
    if format == "json":
        text = as_json(report.json)
    else:
        lines = report.lines
        if format == "markdown":
            lines = report.markdown() if report.markdown else fenced(lines)
        text = as_text(lines, git.environment or {})
    return Printed(text, findings_text(report.findings, git), report.exit_code)


def refusal(error: PinError, format: str, title: str = "Nothing was written") -> Printed:
    message = printable(str(error))
    forms = {
        "json": as_json({"error": str(error), "files": []}),
        "markdown": "\n".join([f"# {title}", "", *fenced([message])]),
    }
    return Printed(forms.get(format, ""), f"{title}.\n{message}", 1)


def fenced(lines: Iterable[str]) -> list[str]:
    """As a code block of Markdown."""
    text = "\n".join(lines)
    fence = backticks_for(text) + "``"
    return [f"{fence}text", text, fence]


def backticks_for(text: str) -> str:
    """One more than the longest run of them in `text`."""
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def findings_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [{**f.place._asdict(), "severity": f.severity, "message": f.message} for f in findings]


def diff(changes: Iterable[Change], locks: Collection[str] = ()) -> Iterator[str]:
    """A unified diff. `locks` are only named: a lock is long, and has index URLs."""
    import difflib  # `check` never needs it.

    for path, before, after in changes:
        if path in locks:
            yield f"{path} would be regenerated."
            continue
        old, new = (data.decode(errors="replace").splitlines() for data in (before or b"", after))
        source = "/dev/null" if before is None else f"a/{path}"
        yield from map(redact, difflib.unified_diff(old, new, source, f"b/{path}", lineterm=""))


def changes_report(
    changes: Sequence[Change], lines: Sequence[str], dry_run: bool, findings: Sequence[Finding] = ()
) -> Report:
    """For `--init` and `--keep`, which edit the configuration and say what they did."""
    value = {
        "files": [change.path for change in changes],
        "notes": lines,
        "dry_run": dry_run,
        "findings": findings_json(findings),
    }
    return Report([*diff(changes), *lines, DRY_RUN] if dry_run else lines, value, findings)


def as_text(lines: Iterable[str], environment: Mapping[str, str]) -> str:
    text = printable("\n".join(lines))
    return defused(text) if _in_github_actions(environment) else text


def as_json(value: object) -> str:
    return json.dumps(value, indent=2).replace("##[", r"#\u0023[")


def findings_text(findings: Sequence[Finding], git: Git) -> str:
    """Under GitHub Actions, each is also an annotation on its line."""
    lines = list(map(str, findings))
    if findings and _in_github_actions(git.environment or {}):
        prefix = git.prefix()
        lines += [finding.annotation(prefix) for finding in findings]
    return printable("\n".join(lines))


def _in_github_actions(environment: Mapping[str, str]) -> bool:
    return environment.get("GITHUB_ACTIONS") == "true"
