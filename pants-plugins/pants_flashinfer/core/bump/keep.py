"""Plans `pin --keep`: entries in `keep` for what differs from the lock."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from pants_flashinfer.core.base import globs
from pants_flashinfer.core.base.findings import Finding, PinError, Place
from pants_flashinfer.core.base.versions import is_version_text, same_version
from pants_flashinfer.core.bump import build_file
from pants_flashinfer.core.check.comparison import State, stated
from pants_flashinfer.core.check.judge import Judgement, judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.model.project import Pin, Project
from pants_flashinfer.core.workspace.files import Change, read


class Kept(NamedTuple):
    pin: Pin
    glob: str
    version: str


class KeepPlan(NamedTuple):
    changes: list[Change]
    kept: list[Kept]
    # What `check` will still find in those files.
    findings: list[Finding]


def plan_keep(project: Project, pins: Collection[str], requests: Sequence[str]) -> KeepPlan:
    """Each request is a glob, or `<glob>@<version>` to keep that version alone."""
    project.require_locks(pins)
    asked = [_parse(request) for request in requests]
    chosen = [pin for pin in project.pins if pin.address in pins]
    found = find_sites(project)
    before = judge_project(project, found, pins)
    candidates = []
    for glob, version in asked:
        covering = [
            p for p in chosen if any(globs.matches(glob, p.directory, f) for f in found.paths)
        ]
        if not covering:
            raise PinError(f"`{glob}` matches no file that names a pinned package.")
        for pin in covering:
            versions = [version] if version else _differing(before, pin, glob)
            candidates += [
                Kept(pin, glob, each) for each in versions if (glob, each) not in pin.keep
            ]
    after = _judge_with(project, pins, candidates)
    kept = [each for each in dict.fromkeys(candidates) if _is_used(each, after)]
    for each in candidates:
        if not any(k.glob == each.glob and k.version == each.version for k in kept):
            raise PinError(f"nothing in `{each.glob}` states {each.version}.")
    findings = [
        finding
        for finding in after.findings
        if any(globs.matches(g, p.directory, finding.place.path) for g, _ in asked for p in chosen)
    ]
    return KeepPlan(_changes(project.root, kept), kept, findings)


def _parse(request: str) -> tuple[str, str]:
    glob, _, version = request.rpartition("@")
    glob, version = (glob, version) if glob and is_version_text(version) else (request, "")
    if not glob.strip("/"):
        raise PinError("`--keep` takes a glob of files, such as `docker/archive`.")
    return glob, version


def _differing(judgement: Judgement, pin: Pin, glob: str) -> list[str]:
    versions = (
        stated(each.site)
        for each in judgement.sites
        if each.state not in (State.AGREES, State.KEPT)
        and each.site.found
        and not each.site.is_marked
        if each.locked.pin.address == pin.address and globs.matches(glob, pin.directory, each.path)
    )
    return list(dict.fromkeys(versions))


def _judge_with(project: Project, pins: Collection[str], entries: Sequence[Kept]) -> Judgement:
    def extended(pin: Pin) -> Pin:
        own = [(each.glob, each.version) for each in entries if each.pin == pin]
        return replace(pin, keep=(*pin.keep, *own))

    project = project.with_pins(map(extended, project.pins))
    return judge_project(project, find_sites(project), pins)


def _is_used(entry: Kept, judgement: Judgement) -> bool:
    return any(
        each.state is State.KEPT
        and each.locked.pin.address == entry.pin.address
        and same_version(stated(each.site), entry.version)
        and globs.matches(entry.glob, entry.pin.directory, each.path)
        for each in judgement.sites
    )


def _changes(root: str, kept: Sequence[Kept]) -> list[Change]:
    entries: dict[Place, dict[str, list[str]]] = {}
    for place, glob, version in dict.fromkeys((e.pin.place, e.glob, e.version) for e in kept):
        entries.setdefault(place, {}).setdefault(glob, []).append(version)
    changes: dict[str, Change] = {}
    # From the bottom up, so that each pin is still at its line.
    for place in sorted(entries, reverse=True):
        path = place.path
        before = read(root, path) or b""
        current = changes[path].after if path in changes else before
        after = build_file.with_entries(current, place, "keep", entries[place])
        changes[path] = Change(path, before, after)
    return list(changes.values())
