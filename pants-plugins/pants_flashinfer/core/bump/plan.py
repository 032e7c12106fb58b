"""A plan of everything that `pin` writes, made before any of it is written."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, refuse_on_errors
from pants_flashinfer.core.bump.constraint_edits import ConstraintEdit
from pants_flashinfer.core.bump.mentions import Mention
from pants_flashinfer.core.check.comparison import State, is_newer, states
from pants_flashinfer.core.check.files import JudgedSite
from pants_flashinfer.core.check.judge import Judgement, judge_project
from pants_flashinfer.core.check.ownership import OwnedSites, find_sites
from pants_flashinfer.core.locks.reading import load_lock
from pants_flashinfer.core.model.lock import Lock, UnreadableLock
from pants_flashinfer.core.model.project import Locked, Project
from pants_flashinfer.core.resolving.project_locks import locks_made_from, relock_project
from pants_flashinfer.core.resolving.uv import Uv
from pants_flashinfer.core.workspace import edits
from pants_flashinfer.core.workspace.edits import Edit
from pants_flashinfer.core.workspace.files import Change


class Moved(NamedTuple):
    lock: str
    package: str
    before: str | None
    after: str | None


@dataclass
class Plan:
    # As it will be once the changes are written.
    project: Project
    # In the order of writing. The constraint goes first and the lock last, so that a run that is
    # killed between the two leaves a stale lock, which `check` fails on.
    changes: list[Change] = field(default_factory=list)
    leftovers: list[str] = field(default_factory=list)
    # The files that name a pinned package.
    searched: list[str] = field(default_factory=list)
    # The lockfiles among the changes.
    locks: list[str] = field(default_factory=list)
    judged: list[JudgedSite] = field(default_factory=list)
    generated: list[str] = field(default_factory=list)
    # What `check` will still find.
    unfixable: list[Finding] = field(default_factory=list)
    before: dict[str, Locked] = field(default_factory=dict)
    after: dict[str, Locked] = field(default_factory=dict)
    constraints: list[ConstraintEdit] = field(default_factory=list)
    moved: list[Moved] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def sites(self) -> list[JudgedSite]:
        """The sites that are rewritten."""
        return [each for each in self.judged if each.state is State.DRIFTED]

    @property
    def moving(self) -> list[str]:
        """The addresses of the pins whose version changes."""
        return [each for each in self.after if str(self.before.get(each)) != str(self.after[each])]

    def add_lock(self, changes: Sequence[Change], extra: str | None = None) -> None:
        """`changes` has a lock, then any metadata beside it. `extra` is as for `read_lock`."""
        path = changes[0].path
        before = {each.path: each.before for each in changes if each.before is not None}
        after = {each.path: each.after for each in changes}
        self.moved += moved_packages(
            path, load_lock(path, before, extra), load_lock(path, after, extra)
        )
        self.changes += [each for each in changes if each.before != each.after]
        self.locks += after

    def is_downgrade(self, address: str) -> bool:
        return address in self.before and self.after[address].version < self.before[address].version

    def had_drifted(self, judged: JudgedSite) -> bool:
        before = self.before.get(judged.locked.pin.address)
        return before is not None and not states(judged.site, before)


def plan_sync(project: Project, pins: Collection[str], may_undo: bool = False) -> Plan:
    """Make sites and checked-in files agree with the lock. `may_undo` lowers newer sites too."""
    project.require_locks(pins)
    found = find_sites(project)
    result = judge_project(project, found, pins)
    if not may_undo:
        _refuse_to_undo(result)
    return plan_edits(project, found, result, [])


def plan_edits(
    project: Project, found: OwnedSites, result: Judgement, constraints: list[ConstraintEdit]
) -> Plan:
    all_edits = [(each.place.path, each.edit) for each in constraints] + [
        (each.path, Edit(each.site.start, each.site.found.encode(), each.wanted.encode()))
        for each in result.sites
        if each.state is State.DRIFTED
    ]
    return Plan(
        project,
        changes=[*edits.changes(project.root, all_edits), *result.stale_outputs],
        leftovers=found.leftovers,
        searched=found.paths,
        judged=result.sites,
        generated=[change.path for change in result.stale_outputs],
        unfixable=sorted(set(result.unfixable)),
        constraints=constraints,
    )


def _refuse_to_undo(result: Judgement) -> None:
    """A site that is newer than the lock is somebody's bump."""
    newer = [e for e in result.sites if e.state is State.DRIFTED and is_newer(e.site, e.locked)]
    refuse_on_errors(filter(None, (each.finding for each in newer)))


def moved_packages(
    path: str, before: Lock | UnreadableLock, after: Lock | UnreadableLock
) -> list[Moved]:
    if not isinstance(before, Lock) or not isinstance(after, Lock):
        return []
    old, new = (
        {name: ", ".join(sorted(set(map(str, all_)))) for name, all_ in lock.by_name().items()}
        for lock in (before, after)
    )
    names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    return [Moved(path, name, old.get(name), new.get(name)) for name in names]


def uv_locks_to_refresh(plan: Plan) -> list[str]:
    """Each `uv.lock` that is made from a manifest which the plan edits."""
    project = plan.project
    candidates = {*plan.searched, *(pin.lock_path for pin in project.pins)} - set(plan.locks)
    edited = [change.path for change in plan.changes]
    return locks_made_from(project.root, sorted(candidates), edited)


def refresh_uv_locks(plan: Plan, uv: Uv) -> None:
    for path in uv_locks_to_refresh(plan):
        plan.add_lock([relock_project(uv, plan.project.root, path, plan.changes)], extra="")
        plan.unfixable = [each for each in plan.unfixable if each.place.path != path]
