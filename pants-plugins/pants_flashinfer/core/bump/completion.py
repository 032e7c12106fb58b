"""The second half of a bump: the new locks are checked, and the sites follow them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from packaging.version import Version

from pants_flashinfer.core.base.findings import Finding, PinError, errors, warning
from pants_flashinfer.core.base.versions import exact_version, parse_requirement, public
from pants_flashinfer.core.bump.constraint_edits import (
    ConstraintEdit,
    NewConstraint,
    current_version,
)
from pants_flashinfer.core.bump.mentions import Mention, mentions
from pants_flashinfer.core.bump.plan import Plan, plan_edits, refresh_uv_locks
from pants_flashinfer.core.bump.preparation import Bump
from pants_flashinfer.core.check.comparison import State
from pants_flashinfer.core.check.images import hardware_findings
from pants_flashinfer.core.check.judge import Judgement, judge_project
from pants_flashinfer.core.check.ownership import find_sites
from pants_flashinfer.core.declarations.images import with_new_versions
from pants_flashinfer.core.declarations.outputs import with_images
from pants_flashinfer.core.locks.reading import lock_of
from pants_flashinfer.core.locks.trust import check_lock
from pants_flashinfer.core.model.project import Locked, LockStatus, Project
from pants_flashinfer.core.resolving.project_locks import relock_project
from pants_flashinfer.core.resolving.resolver_errors import indented
from pants_flashinfer.core.resolving.uv import Uv
from pants_flashinfer.core.sites.meaning.names import names_of
from pants_flashinfer.core.workspace.files import Change, read


def plan_bump(bump: Bump, relocked: Sequence[Sequence[Change]], uv: Uv) -> Plan:
    """`relocked` has, for each of the bump's jobs, its lock and any metadata beside it."""
    if bump.untried:
        raise PinError(
            "the new version could not be tried with the project's own requirements:\n"
            + indented(bump.untried)
        )
    project = bump.project
    project_locks = _relock_projects(bump, uv)
    files = {each.path: each.after for changes in (*relocked, project_locks) for each in changes}
    after = _project_after(bump, files)
    plan = _follow(bump, after)
    for changes in relocked:
        plan.add_lock(changes)
    for change in project_locks:
        plan.add_lock([change], extra="")
    refresh_uv_locks(plan, uv)
    plan.mentions = sorted(set(_mentions(project, plan)))
    plan.unfixable = sorted({*plan.unfixable, *_left_behind(bump, plan)})
    plan.notes = list(dict.fromkeys(bump.notes))
    return plan


def _follow(bump: Bump, after: Project) -> Plan:
    """Plan the edits that make everything agree with `after`."""
    project = bump.project
    before = {pin.address: now for pin in project.pins if (now := current_version(project, pin))}
    bumped = [each.pin.address for each in bump.constraints]
    # A relock can move another pin's package too, and then that pin's sites must follow.
    carried = [
        address
        for address in project.locked
        if address not in bumped and str(after.locked.get(address)) != str(before[address])
    ]
    pins = [*bumped, *carried]
    _refuse_bad_lock(bump, after, pins)
    leaving = {p: before[p] for p in pins if p in before and str(before[p]) != str(after.locked[p])}
    found = find_sites(project, [*leaving.values(), *after.locked.values()])
    result = judge_project(after, found, pins, leaving)
    _refuse_to_split(result, bump.edits)
    plan = plan_edits(after, found, result, bump.edits)
    plan.before = {address: before[address] for address in pins if address in before}
    plan.after = {address: after.locked[address] for address in pins}
    return plan


def _relock_projects(bump: Bump, uv: Uv) -> list[Change]:
    """uv must see the sites edited too: an override or a workspace member may state the version."""
    own = [each for each in bump.constraints if each.pin.is_uv_project]
    stale = [each for each in own if each.edits or each.pin.address not in bump.project.locked]
    if not stale:
        return []
    changes = _follow(bump, _project_after(bump, {}, is_assumed=True)).changes
    upgrades = [f"{e.pin.family.package}=={e.wanted.version}" for e in own if e.pin.is_temporary]
    paths = dict.fromkeys(each.pin.lock_path for each in stale)
    return [relock_project(uv, bump.project.root, path, changes, upgrades) for path in paths]


def _project_after(bump: Bump, files: Mapping[str, bytes], is_assumed: bool = False) -> Project:
    """`files` has the new locks. With `is_assumed`, each pin is taken to get what it asks for."""
    project = bump.project
    moved = {each.pin.address: each for each in bump.constraints}
    statuses = []
    for status in project.lock_statuses:
        constraint = moved.get(status.pin.address)
        pin = constraint.pin if constraint else status.pin
        if constraint and (pin.is_temporary or is_assumed):
            status = LockStatus(pin, _assumed(project, constraint))
        elif pin.lock_path in files and not pin.is_temporary:
            status = check_lock(pin, lock_of(pin, files), bump.requirements, project.commands(pin))
        statuses.append(status)
    after = replace(project, lock_statuses=tuple(statuses), requirements=tuple(bump.requirements))
    images = tuple(with_new_versions(image, after.locked) for image in after.images)
    outputs = tuple(with_images(output, images) for output in after.outputs)
    return replace(after, images=images, outputs=outputs)


def _assumed(project: Project, constraint: NewConstraint) -> Locked:
    pin, wanted = constraint.pin, constraint.wanted
    current = current_version(project, pin)
    version = wanted.version or (current.version if current else Version("0"))
    return Locked(pin, public(version), (), wanted.ref)


def _refuse_bad_lock(bump: Bump, after: Project, pins: Sequence[str]) -> None:
    problems = [
        finding
        for old, new in zip(bump.project.lock_statuses, after.lock_statuses)
        for finding in new.findings
        if new.pin.address in pins or finding not in old.findings
    ]
    for image in after.images:
        if set(image.pins) & set(pins):
            problems += hardware_findings(after, image)
    if errors(problems):
        details = "\n".join(map(str, sorted(set(errors(problems)))))
        raise PinError(f"{bump.constraints[0].wanted.text} is refused, because with it:\n{details}")
    for each in bump.constraints:
        locked, wanted = after.locked[each.pin.address], each.wanted
        if wanted.version and locked.version != public(wanted.version):
            raise PinError(
                f"the resolver locked {locked} for {each.pin.address}, not {wanted.text}."
            )


def _refuse_to_split(result: Judgement, constraints: Sequence[ConstraintEdit]) -> None:
    """Rule 5 cannot leave a constraint's file as it is, so it stops the whole bump."""
    paths = {each.place.path for each in constraints}
    stopped = [
        e.finding for e in result.sites if e.stops_its_file and e.message and e.path in paths
    ]
    if stopped:
        details = "\n".join(map(str, stopped))
        raise PinError(f"the constraint's own file cannot move whole:\n{details}")


def _mentions(project: Project, plan: Plan) -> Iterator[Mention]:
    edited: dict[str, set[int]] = {}
    for place in (
        *(each.place for each in plan.sites),
        *(each.place for each in plan.constraints),
        *(each.place for each in plan.judged if each.state is State.ERROR),
    ):
        edited.setdefault(place.path, set()).add(place.line)
    contents = {change.path: change.before for change in plan.changes}
    for address, before in plan.before.items():
        if before.version == plan.after[address].version:
            continue
        names, number = names_of(before.pin.family), str(before.version).encode()
        for path in plan.searched:
            data = contents.get(path) or read(project.root, path) or b""
            lines = edited.get(path, set())
            if number in data and not before.pin.excludes(path):
                yield from mentions(path, data, before.version, names, lines)


def _left_behind(bump: Bump, plan: Plan) -> Iterator[Finding]:
    """Versions beside a site that still fit, of packages that moved in the lock."""
    moved = {each.package: each for each in plan.moved if each.before and each.after}
    pinned = [locked.pin.family for locked in plan.after.values()]
    for each in bump.neighbours:
        requirement = parse_requirement(each.text)
        change, version = moved.get(requirement.name), exact_version(requirement.specifier)
        if (
            change
            and str(version) != change.after
            and not any(f.has(change.package) for f in pinned)
        ):
            yield warning(
                each.place,
                f"{change.package} is {version} here, and moved from {change.before} to "
                f"{change.after} in {change.lock}. Change it by hand if it should follow.",
            )
