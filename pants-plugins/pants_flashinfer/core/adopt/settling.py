"""Answers a new pin's questions from git's history, so that its first `check` is green."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pants_flashinfer.core.adopt.history import History, PastBump, stood
from pants_flashinfer.core.adopt.learning import patterns_for
from pants_flashinfer.core.base import globs
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import same_version
from pants_flashinfer.core.check.comparison import State, stated
from pants_flashinfer.core.check.files import JudgedSite
from pants_flashinfer.core.check.judge import judge_sites
from pants_flashinfer.core.check.ownership import OwnedSites, find_sites
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.project import Locked, Pin, Project
from pants_flashinfer.core.sites import file_formats
from pants_flashinfer.core.sites.meaning.names import names_of
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.statement import Kind
from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.listing import is_outside

_PLACES_SHOWN = 6


@dataclass
class Settlement:
    follow: dict[str, list[str]] = field(default_factory=dict)
    keep: dict[str, list[str]] = field(default_factory=dict)
    exclude: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def settle(project: Project, pin: Pin, history: History | None, is_range: bool) -> Settlement:
    """`project` has the new pin, at the version that it will lock, unless that `is_range`."""
    result, locked = Settlement(), project.locked[pin.address]
    found = find_sites(project)
    for finding, owners in found.problems:
        if pin.address in owners and re.search("UTF-16|`exclude`", finding.message):
            result.exclude.append(finding.place.path)
            result.lines.append(
                f"{finding.place.path} is in `exclude`, because it cannot be searched."
            )
    bump = history.bump_to(str(locked.version)) if history and not is_range else None
    before = history.text_before(bump, found.paths) if history and bump else {}
    if bump:
        result.follow = _learned(project, locked, found, bump, before)
        result.lines += [
            f"{path} follows the pin, because it moved with it in commit {bump.commit[:10]}."
            for path in result.follow
        ]
    else:
        result.lines.append(
            "The git history has no bump to this version, so no `follow` pattern was learned."
        )
    follow = tuple(
        (globs.escape(path), each) for path, all_ in result.follow.items() for each in all_
    )
    project = project.with_pins(replace(e, follow=follow) if e == pin else e for e in project.pins)
    sites = judge_sites(project, find_sites(project), {pin.address}, {}).sites
    sites = [each for each in sites if each.site.found and not each.site.is_marked]
    differing = [
        each
        for each in sites
        if not same_version(stated(each.site), str(locked.version))
        and each.state is not State.AGREES
        and not (is_range and each.site.kind is Kind.BOUND)
    ]
    open_ = [
        e for e in sites if e.state is State.AGREES and e.site.kind in (Kind.UNCLEAR, Kind.HELD)
    ]
    unrelated = _stood_before(project, sites, open_, before)
    for each in *differing, *unrelated:
        versions = result.keep.setdefault(each.path, [])
        versions += {stated(each.site)} - set(versions)
    result.lines += _about_kept([*differing, *unrelated], history, project.commands(pin))
    result.lines += _about_questions([each for each in open_ if each not in unrelated])
    return result


def _learned(
    project: Project, locked: Locked, found: OwnedSites, bump: PastBump, before: Mapping[str, str]
) -> dict[str, list[str]]:
    names, learned = names_of(locked.pin.family), {}
    for path in found.paths:
        data = read(project.root, path) or b""
        if str(locked.version).encode() not in data or is_outside(path):
            continue
        if file_formats.format_of(path, Text(Source(data).text)).is_lock:
            continue
        sites = [e.site for e in found.sites if e.path == path and locked.pin.address in e.pins]
        constraints = Query.of_project(project).constraints_in(path)
        patterns = patterns_for(data, sites, names, locked.version, bump, before[path])
        if patterns and not constraints:
            learned[path] = patterns
    return learned


def _stood_before(
    project: Project,
    sites: Sequence[JudgedSite],
    open_: Sequence[JudgedSite],
    before: Mapping[str, str],
) -> list[JudgedSite]:
    """Unclear statements that had this number before the pin did, so it is a coincidence."""
    # `keep` goes by version, so it would hide a pin in the same file.
    with_pins = {each.path for each in sites if each.site.kind is Kind.PIN}
    found = []
    for each in open_:
        if each.path in before and each.path not in with_pins and each.site.kind is Kind.UNCLEAR:
            source = Source(read(project.root, each.path) or b"")
            if stood(source.lines(each.site.line, each.site.line).value, before[each.path]):
                found.append(each)
    return found


def _about_kept(
    kept: Sequence[JudgedSite], history: History | None, commands: Commands
) -> list[str]:
    grouped: dict[tuple[str, str], list[int]] = {}
    for each in kept:
        grouped.setdefault((each.path, stated(each.site)), []).append(each.site.line)
    forgotten, never = [], []
    for (path, version), lines in grouped.items():
        row = f"  {version}: {_places(path, lines)}"
        if bump := history and history.last_joint_bump(path, version):
            forgotten.append(f"{row} (it last moved with the pin in commit {bump.commit[:10]})")
        else:
            never.append(row)
    said = []
    if forgotten:
        said += ["These are in `keep`, but look forgotten:", *forgotten]
        said.append(f"To bring one back, delete its entry from `keep` and run {commands.sync()}.")
    if never:
        has_history = history is not None and history.bumps
        title = "never followed the pin" if has_history else "have no history that says more"
        said += [f"These are in `keep`, and {title}:", *never]
    return said


def _about_questions(open_: Sequence[JudgedSite]) -> list[str]:
    grouped: dict[tuple[str, str], list[int]] = {}
    for each in open_:
        grouped.setdefault((each.path, each.site.kind.value), []).append(each.site.line)
    rows = [f"  {_places(path, lines)} ({kind})" for (path, kind), lines in grouped.items()]
    return ["These agree today, and the next bump will ask about them:", *rows] if rows else []


def _places(path: str, lines: Sequence[int]) -> str:
    numbers = [str(line) for line in dict.fromkeys(lines)]
    more = ", ..." if len(numbers) > _PLACES_SHOWN else ""
    return f"{path}:{', '.join(numbers[:_PLACES_SHOWN])}{more}"
