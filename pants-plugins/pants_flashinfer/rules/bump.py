"""Plans `pin --to`."""

from __future__ import annotations

from collections.abc import Collection

from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.bump.constraint_edits import move_constraint
from pants_flashinfer.core.bump.plan import Plan, plan_bump
from pants_flashinfer.core.bump.selection import pins_to_bump
from pants_flashinfer.core.model.project import Project
from pants_flashinfer.rules.load_project import lock_at
from pants_flashinfer.rules.relock import relock


async def bump(
    project: Project,
    selected: Collection[str],
    is_everything: bool,
    wanted: Wanted,
    custom_command: str | None,
) -> Plan:
    locks = {}
    for pin in project.pins:
        locks[pin.lock_path] = await lock_at(pin.lock_path)
    pins = pins_to_bump(project, selected, is_everything)
    new_constraints = [move_constraint(project, pin, wanted, locks[pin.lock_path]) for pin in pins]
    relocked = []
    for path in dict.fromkeys(pin.lock_path for pin in pins):
        together = [each for each in new_constraints if each.pin.lock_path == path]
        if any(each.edits or each.pin.address not in project.locked for each in together):
            relocked.append(await relock(project.root, together, locks[path], custom_command))
    return plan_bump(project, wanted, new_constraints, relocked, locks)
