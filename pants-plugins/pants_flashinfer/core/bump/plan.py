"""Plans everything that `pin` writes, before any of it is written."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, PinError, errors, refuse_on_errors
from pants_flashinfer.core.base.versions import (
    Wanted,
    exact_version,
    parse_requirement,
    parse_version,
    public,
)
from pants_flashinfer.core.bump.constraint_edits import ConstraintEdit, NewConstraint
from pants_flashinfer.core.bump.mentions import Mention, mentions
from pants_flashinfer.core.check.comparison import State, is_newer, states
from pants_flashinfer.core.check.files import JudgedSite
from pants_flashinfer.core.check.images import hardware_findings
from pants_flashinfer.core.check.judge import Judgement, judge_project
from pants_flashinfer.core.check.ownership import OwnedSites, find_sites
from pants_flashinfer.core.generate.images import build_args
from pants_flashinfer.core.locks.reading import read_lock
from pants_flashinfer.core.locks.trust import check_lock, locked_as_is
from pants_flashinfer.core.model.lock import Lock, UnreadableLock
from pants_flashinfer.core.model.project import Image, Locked, Pin, Project
from pants_flashinfer.core.sites.meaning.names import names_of
from pants_flashinfer.core.workspace import edits
from pants_flashinfer.core.workspace.edits import Edit
from pants_flashinfer.core.workspace.files import Change, read


class Relocked(NamedTuple):
    path: str
    before: Lock | UnreadableLock
    # The lock and any metadata beside it, the lock first.
    changes: list[Change]

    @property
    def after(self) -> Lock:
        return read_lock(self.path, {change.path: change.after for change in self.changes})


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

    def had_drifted(self, judged: JudgedSite) -> bool:
        before = self.before.get(judged.locked.pin.address)
        return before is not None and not states(judged.site, before)


def plan_sync(project: Project, pins: Collection[str]) -> Plan:
    """Make sites and checked-in files agree with the lock."""
    project.require_locks(pins)
    found = find_sites(project)
    result = judge_project(project, found, pins)
    _refuse_to_undo(result)
    return _plan(project, found, result, [])


def plan_bump(
    project: Project,
    wanted: Wanted,
    new_constraints: Sequence[NewConstraint],
    relocked: Sequence[Relocked],
    locks: Mapping[str, Lock | UnreadableLock],
) -> Plan:
    """`project` and `locks` are as they stand on disk."""
    bumped = [each.pin.address for each in new_constraints]
    after = _project_after(project, new_constraints, relocked)
    before = {
        pin.address: locked
        for pin in project.pins
        if (locked := locked_as_is(pin, locks[pin.lock_path]))
    }
    # A relock can move another pin's package too, and then that pin's sites must follow.
    carried = [
        pin.address
        for pin in project.pins
        if pin.address in project.locked
        and pin.address not in bumped
        and str(after.locked.get(pin.address)) != str(before[pin.address])
    ]
    pins = [*bumped, *carried]
    _refuse_bad_lock(project, after, pins, bumped, wanted)
    leaving = {
        pin.address: left
        for pin in project.pins
        if pin.address in pins
        and (left := before.get(pin.address) or _constrained_version(project, pin))
        and str(left) != str(after.locked[pin.address])
    }
    found = find_sites(project, [*leaving.values(), *after.locked.values()])
    result = judge_project(after, found, pins, leaving)
    constraints = list(dict.fromkeys(edit for each in new_constraints for edit in each.edits))
    _refuse_to_split(result, constraints)
    plan = _plan(after, found, result, constraints)
    plan.changes += [c for each in relocked for c in each.changes if c.before != c.after]
    plan.locks = [change.path for each in relocked for change in each.changes]
    plan.before = {address: before[address] for address in pins if address in before}
    plan.after = {address: after.locked[address] for address in pins}
    plan.moved = [moved for each in relocked for moved in _moved(each)]
    plan.mentions = sorted(set(_mentions(project, found, plan)))
    plan.notes = list(dict.fromkeys(_notes(project, plan, {each.path for each in relocked})))
    return plan


def _plan(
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
        judged=result.sites,
        generated=[change.path for change in result.stale_outputs],
        unfixable=sorted(set(result.unfixable)),
        constraints=constraints,
    )


def _refuse_to_undo(result: Judgement) -> None:
    """A site that is newer than the lock is somebody's bump."""
    newer = [e for e in result.sites if e.state is State.DRIFTED and is_newer(e.site, e.locked)]
    refuse_on_errors(filter(None, (each.finding for each in newer)))


def _refuse_to_split(result: Judgement, constraints: Sequence[ConstraintEdit]) -> None:
    """Rule 5 cannot leave a constraint's file as it is, so it stops the whole bump."""
    paths = {each.place.path for each in constraints}
    stopped = [each.finding for each in result.sites if each.stops_its_file and each.path in paths]
    if stopped:
        details = "\n".join(map(str, stopped))
        raise PinError(f"the constraint's own file cannot move whole:\n{details}")


def _constrained_version(project: Project, pin: Pin) -> Locked | None:
    """What a pin with no readable lock is at, going by its constraint."""
    for declared in project.constraints(pin):
        requirement = parse_requirement(declared.text)
        version = exact_version(requirement.specifier)
        if version and requirement.name == pin.family.package:
            return Locked(pin, public(version), ())
    return None


def _project_after(
    project: Project, new_constraints: Sequence[NewConstraint], relocked: Sequence[Relocked]
) -> Project:
    replaced = [old for each in new_constraints for old in project.constraints(each.pin)]
    requirements = [declared for declared in project.requirements if declared not in replaced]
    requirements += [declared for each in new_constraints for declared in each.requirements]
    pins = {each.pin.address: each.pin for each in new_constraints}
    locks = {each.path: each.after for each in relocked}
    lock_statuses = tuple(
        check_lock(
            pins.get(r.pin.address, r.pin),
            locks[r.pin.lock_path],
            requirements,
            project.commands(r.pin),
        )
        if r.pin.lock_path in locks
        else r
        for r in project.lock_statuses
    )
    after = replace(project, lock_statuses=lock_statuses, requirements=tuple(requirements))
    return replace(after, images=tuple(_image_after(after, image) for image in after.images))


def _image_after(after: Project, image: Image) -> Image:
    pins = [after.locked[address] for address in image.pins if address in after.locked]
    values = build_args(pins, image.cuda, image.dockerfile_content)
    own = [(name, values[name]) for name, _ in image.build_args if name in values]
    return replace(image, build_args=tuple(own))


def _refuse_bad_lock(
    project: Project, after: Project, pins: Sequence[str], bumped: Sequence[str], wanted: Wanted
) -> None:
    problems = [
        finding
        for old, new in zip(project.lock_statuses, after.lock_statuses)
        for finding in new.findings
        if new.pin.address in pins or finding not in old.findings
    ]
    for image in after.images:
        if set(image.pins) & set(pins):
            problems += hardware_findings(after, image)
    if errors(problems):
        details = "\n".join(map(str, sorted(set(errors(problems)))))
        raise PinError(f"{wanted.text} is refused, because with it:\n{details}")
    for address in bumped:
        locked = after.locked[address]
        if wanted.version and locked.version != public(wanted.version):
            raise PinError(f"the resolver locked {locked} for {address}, not {wanted.text}.")


def _moved(relocked: Relocked) -> Iterator[Moved]:
    if not isinstance(relocked.before, Lock):
        return
    before, after = (
        {name: ", ".join(sorted(set(map(str, all_)))) for name, all_ in lock.by_name().items()}
        for lock in (relocked.before, relocked.after)
    )
    for name in sorted({*before, *after}):
        if before.get(name) != after.get(name):
            yield Moved(relocked.path, name, before.get(name), after.get(name))


def _mentions(project: Project, found: OwnedSites, plan: Plan) -> Iterator[Mention]:
    edited: dict[str, set[int]] = {}
    for place in (
        *(each.place for each in plan.sites),
        *(each.place for each in plan.constraints),
        *(finding.place for finding in plan.unfixable),
    ):
        edited.setdefault(place.path, set()).add(place.line)
    contents = {change.path: change.before for change in plan.changes}
    for address, before in plan.before.items():
        if before.version == plan.after[address].version:
            continue
        names, number = names_of(before.pin.family), str(before.version).encode()
        for path in found.paths:
            data = contents.get(path) or read(project.root, path) or b""
            lines = edited.get(path, set())
            if number in data and not before.pin.excludes(path):
                yield from mentions(path, data, before.version, names, lines)


def _notes(project: Project, plan: Plan, relocked: Collection[str]) -> Iterator[str]:
    for each in plan.sites:
        member, version = each.site.member, each.locked.version
        was = parse_version(each.site.found)
        index = each.locked.pin.family.extra_index(member, version)
        if index and was and not each.locked.pin.family.extra_index(member, was):
            yield f"{each.place} now needs the index {index} for {member} {version}."
    edited = {each.place.path for each in plan.constraints}
    resolves = {pin.resolve for pin in project.pins if pin.lock_path in relocked}
    for declared in project.requirements:
        path, resolve = declared.place.path, declared.resolve
        if declared.written_in == "file" and path in edited and resolve not in resolves:
            relock = f"{project.command} generate-lockfiles --resolve={resolve}"
            yield f"{path} also feeds the resolve `{resolve}`. Run `{relock}`."
