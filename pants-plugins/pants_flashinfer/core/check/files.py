"""Judges the sites of one file together: `keep`, and rules 4 and 5."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, Place, error, warning
from pants_flashinfer.core.base.versions import same_version
from pants_flashinfer.core.check.advice import Advice
from pants_flashinfer.core.check.comparison import (
    State,
    compare_site,
    held_if_out_of_reach,
    stated,
    states,
)
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.project import Locked
from pants_flashinfer.core.sites.statement import Kind, Site


class JudgedSite(NamedTuple):
    path: str
    site: Site
    locked: Locked
    state: State
    wanted: str
    message: str = ""

    @property
    def place(self) -> Place:
        return Place(self.path, self.site.line)

    @property
    def finding(self) -> Finding | None:
        if not self.message:
            return None
        return (warning if self.state is State.WARNING else error)(self.place, self.message)

    @property
    def stops_its_file(self) -> bool:
        """A bound is not moved with the other sites, so they need not wait for it."""
        return self.state is State.ERROR and self.site.kind is not Kind.BOUND


def judge_file(
    path: str,
    sites: Sequence[Site],
    locked: Locked,
    leaving: Locked | None,
    commands: Commands,
    broken_line: int | None,
) -> list[JudgedSite]:
    """Judge one pin's sites in one file.

    `leaving` is what a bump moves away from. `broken_line` has an error of something else
    that stops the file: a marker that cannot be applied, or another package of the same bump.
    """
    kept = locked.pin.kept_in(path)
    judged = []
    for site in sites:
        site = held_if_out_of_reach(site, locked) if site.installs else site
        state, wanted = compare_site(site, locked, leaving)
        if kept and not site.is_marked and any(same_version(stated(site), each) for each in kept):
            state = State.KEPT
        elif locked.pin.is_temporary:
            state = _without_a_pin(site, state, leaving)
        judged.append(JudgedSite(path, site, locked, state, wanted))
    open_ = [each for each in judged if each.state in (State.DRIFTED, State.ERROR, State.WARNING)]
    if not open_:
        return judged
    drifted = [each.site for each in open_ if each.state is State.DRIFTED]
    advice = Advice(path, locked, commands, [each.site for each in open_], drifted)
    several = _names_with_several_versions(judged, leaving) if len(judged) > 1 else {}
    is_lock_kept = any(same_version(locked.commit or str(locked.version), each) for each in kept)

    def advised(each: JudgedSite) -> JudgedSite:
        site = each.site
        if each.state not in (State.DRIFTED, State.ERROR, State.WARNING):
            return each
        if each.state is not State.DRIFTED:
            return each._replace(message=advice.left_as_it_is(site, each.wanted))
        if site.name in several:
            message = advice.one_of_several(site, each.wanted, several[site.name])
        elif leaving and not states(site, leaving):
            message = advice.never_followed(site, each.wanted, leaving)
        elif is_lock_kept and not site.is_marked:
            message = advice.would_be_hidden(site, each.wanted)
        else:
            return each._replace(message=advice.drifted(site, each.wanted))
        return each._replace(state=State.ERROR, message=message)

    judged = list(map(advised, judged))
    obstacle = next((each.site.line for each in judged if each.stops_its_file), broken_line)
    if obstacle is None:
        return judged
    waiting = [each for each in judged if each.state is State.DRIFTED]
    stopped = {each.site: each._replace(state=State.ERROR, message="") for each in waiting}
    for first in waiting[:1]:
        message = advice.waits([each.site for each in waiting], first.wanted, obstacle)
        stopped[first.site] = stopped[first.site]._replace(message=message)
    return [stopped.get(each.site, each) for each in judged]


def _without_a_pin(site: Site, state: State, leaving: Locked | None) -> State:
    """Nothing ever said that all statements of a package of `--also` agree, or can keep one."""
    if state is State.AGREES or site.kind is Kind.BOUND or (leaving and states(site, leaving)):
        return state
    return State.WARNING if site.kind in (Kind.PIN, Kind.HELD) else State.UNRELATED


def _names_with_several_versions(
    judged: Sequence[JudgedSite], leaving: Locked | None
) -> dict[str, list[str]]:
    """A file that somebody has begun to bump does not count, while that bump is finished."""
    versions: dict[str, dict[str, None]] = {}
    for each in judged:
        is_bumped_already = leaving is not None and each.state is State.AGREES
        counts = each.state in (State.AGREES, State.DRIFTED, State.ERROR) and not is_bumped_already
        if counts and each.site.kind in (Kind.PIN, Kind.HELD):
            # A commit and the version that it carries are one version.
            known = [str(x) for x in (leaving, each.locked) if x and states(each.site, x)]
            version = known[0] if known else stated(each.site)
            versions.setdefault(each.site.name, {})[version] = None
    return {name: list(found) for name, found in versions.items() if len(found) > 1}
