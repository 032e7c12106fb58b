"""`pin --why`: how each version in a file was read, by which rule, and how to overrule that."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, PinError, Place
from pants_flashinfer.core.check.comparison import State
from pants_flashinfer.core.check.judge import judge_sites
from pants_flashinfer.core.check.ownership import assign
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.result import Scan
from pants_flashinfer.core.sites.scan import is_binary, scan
from pants_flashinfer.core.sites.statement import SITE_KINDS, Kind, Site
from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.listing import left_out_of_checkout, list_files

_TO_FOLLOW = "mark the line `pin: follow`, or add a `follow` pattern"
_TO_LEAVE = "mark the line `pin: ignore`, or add the version to `keep` or the file to `exclude`"
_TO_OVERRULE = {
    Kind.PIN: f"To leave it alone, {_TO_LEAVE}.",
    Kind.BOUND: f"To move it with the pin, {_TO_FOLLOW}. To leave it alone, {_TO_LEAVE}.",
    Kind.HELD: f"To move it all the same, {_TO_FOLLOW}. To leave it alone, {_TO_LEAVE}.",
    Kind.UNCLEAR: f"To move it with the pin, {_TO_FOLLOW}. To leave it alone, {_TO_LEAVE}.",
    Kind.FOREIGN: "To leave it alone, add the version to `keep` or the file to `exclude`.",
    Kind.FLOATING: "To end the warning, mark the line `pin: ignore`.",
    Kind.UNCHECKED: "To end the warning, mark the line `pin: ignore`.",
    Kind.CONSTRAINT: "`--to` edits it. It cannot be overruled.",
    Kind.IGNORED: "To have it checked, remove the marker.",
}


class Explained(NamedTuple):
    place: Place
    found: str
    package: str
    # The pin that a site belongs to.
    pin: str
    kind: str
    rule: int
    reason: str
    overrule: str
    # What `check` says of it.
    finding: str = ""


class Explanation(NamedTuple):
    statements: list[Explained]
    # About the file as a whole.
    notes: list[str]


def explain(project: Project, pins: Collection[str], where: str) -> Explanation:
    """`where` is a path, or a path and a line as findings print them."""
    path, line = _parse_place(project.root, where)
    data = read(project.root, path)
    if data is None and path in left_out_of_checkout(project.git):
        [data] = project.git.contents([f":./{path}"])
    if data is None:
        raise PinError(f"there is no file {path}. Give its path from the build root.")
    if why := _why_not_searched(project, path, data):
        return Explanation([], [f"{path} is not searched, because {why}."])
    query = Query.of_project(project)
    found = scan(path, data, query, explain=True) or Scan()
    sites = tuple(site for site in found.sites if site.kind in SITE_KINDS)
    owned = assign(project, {path: found._replace(sites=sites)})
    judged = {each.site: each for each in judge_sites(project, owned, pins, {}).sites}
    owners = {each.site: each.pins for each in owned.sites}
    packages = {query.packages[pin] for pin in pins}
    statements = []
    for site in found.sites:
        if site.package in packages and line in (None, site.line):
            explained = _explained(path, site, " and ".join(owners.get(site, ())))
            if site in judged and judged[site].state is State.KEPT:
                overrule = "To have it checked, remove that version from `keep`."
                explained = explained._replace(finding="`keep` keeps it.", overrule=overrule)
            elif site in judged:
                explained = explained._replace(finding=judged[site].message)
            statements.append(explained)
    problems: set[Finding] = {finding for _, finding in found.problems}
    notes = [str(finding) for finding in sorted(problems)]
    if not statements and not notes:
        notes = [f"{where} has no version of {' or '.join(sorted(packages))} in view (rule 1)."]
    return Explanation(statements, notes)


def _parse_place(root: str, where: str) -> tuple[str, int | None]:
    numbered = re.fullmatch(r"(.+):(\d{1,9})", where)
    path, line = (numbered[1], int(numbered[2])) if numbered else (where, None)
    path = os.path.relpath(path, root) if path.startswith(f"{root}/") else path.removeprefix("//")
    path = posixpath.normpath(path)
    return path, line


def _why_not_searched(project: Project, path: str, data: bytes) -> str:
    if path in project.checked_in_paths:
        return "the plugin generates it"
    if path not in list_files(project.git, project.unsearched):
        return "git ignores it, or it is in a submodule, a virtualenv or Pants's own files"
    return "it is not text" if is_binary(data) else ""


def _explained(path: str, site: Site, pin: str) -> Explained:
    overrule = _TO_OVERRULE.get(site.kind, f"To move it with the pin, {_TO_FOLLOW}.")
    finding = ""
    if site.kind in SITE_KINDS and not pin:
        finding, overrule = "`exclude` leaves this file alone.", "To have it checked, remove that."
    return Explained(
        place=Place(path, site.line),
        found=site.found,
        package=site.package,
        pin=pin,
        kind=site.kind.value,
        rule=site.reason.rule,
        reason=str(site.reason),
        overrule=overrule,
        finding=finding,
    )
