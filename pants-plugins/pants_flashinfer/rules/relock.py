"""Locks a resolve with new requirements through Pants's own rule, and writes nothing."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pants.engine.process import ProcessExecutionFailure
from pants.util.ordered_set import FrozenOrderedSet

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import PinError, redact
from pants_flashinfer.core.base.versions import project_name
from pants_flashinfer.core.bump import freeze
from pants_flashinfer.core.bump.constraint_edits import NewConstraint
from pants_flashinfer.core.bump.plan import Relocked
from pants_flashinfer.core.bump.resolver_errors import missing_member, resolver_failed
from pants_flashinfer.core.locks.reading import metadata_path, read_lock
from pants_flashinfer.core.model.lock import Lock, Package, UnreadableLock
from pants_flashinfer.core.model.project import Pin
from pants_flashinfer.core.workspace.files import Change, read

logger = logging.getLogger(__name__)


class _UnsatisfiableError(PinError):
    pass


@dataclass(frozen=True)
class _Job:
    # What `generate-lockfiles` would ask for.
    request: Any
    options: compat.LockOptions
    pin: Pin
    # The family's new requirements, and those together with all the others.
    family: list[str]
    roots: list[str]


async def _lock(job: _Job, frozen: dict[str, Package]) -> dict[str, bytes]:
    extra = freeze.as_requirements(frozen)
    request = replace(job.request, requirements=FrozenOrderedSet([*job.roots, *extra]))
    try:
        result = await compat.generate_lock(request, job.options)
    except ProcessExecutionFailure as e:
        raise missing_member(str(e), job.pin.family, job.family) or _UnsatisfiableError(
            resolver_failed(str(e), request.resolve_name)
        ) from None
    files = {file.path: file.content for file in await compat.contents_of_digest(result.digest)}
    if not frozen:
        return files
    return freeze.thaw(
        files, job.pin.lock_path, read_lock(job.pin.lock_path, files), extra, job.roots
    )


async def _lock_with_least_movement(job: _Job, frozen: dict[str, Package]) -> dict[str, bytes]:
    try:
        return await _lock(job, frozen)
    except _UnsatisfiableError:
        if not frozen:
            raise
    logger.info("That needs other packages to move. Finding which.")
    free = await _lock(job, {})
    free_lock = read_lock(job.pin.lock_path, free)
    kept = freeze.still_freezable(frozen, free_lock, job.roots)
    if all(
        kept.get(package.name, package).version == package.version for package in free_lock.packages
    ):
        return free
    try:
        return await _lock(job, kept)
    except _UnsatisfiableError:
        return free


async def _lock_or_name_the_cause(job: _Job, frozen: dict[str, Package]) -> dict[str, bytes]:
    try:
        return await _lock_with_least_movement(job, frozen)
    except PinError:
        if compat.is_uv(job.request) and len(job.family) > 1:
            # uv may blame a companion for a version that does not exist at all.
            with suppress(_UnsatisfiableError):
                await _lock(replace(job, roots=job.family[:1]), {})
        raise


async def relock(
    root: str,
    new_constraints: Sequence[NewConstraint],
    old: Lock | UnreadableLock,
    custom_command: str | None,
) -> Relocked:
    """`new_constraints` are the pins of one resolve."""
    pin = new_constraints[0].pin
    requests = await compat.lock_requests(pin.resolve)
    if not requests:
        raise PinError(
            f"Pants does not generate the lockfile of `{pin.resolve}`. Turn on `enable_resolves` "
            "and `resolves_generate_lockfiles` in `[python]`, or lock it yourself."
        )
    request = requests[0]
    family = [
        declared.text
        for each in new_constraints
        for declared in each.requirements
        if declared.written_in != "constraints file"
    ]
    # pip names only the first requirement that it cannot find, and that should be the main one.
    family.sort(key=lambda text: project_name(text) != pin.family.package)
    others = [text for text in request.requirements if not pin.family.has(project_name(text))]
    options = compat.LockOptions(custom_command, sync=isinstance(old, Lock))
    job = _Job(request, options, pin, family, list(dict.fromkeys([*family, *others])))
    frozen = {}
    # uv keeps other packages in place by itself.
    if isinstance(old, Lock) and not compat.is_uv(request):
        moving = [package.name for package in old.packages if pin.family.has(package.name)]
        frozen = freeze.freezable(old, job.roots, moving)
    paths = pin.lock_path, metadata_path(pin.lock_path)
    before = {path: read(root, path) for path in paths}
    logger.info(f"Locking the resolve `{pin.resolve}` with {', '.join(map(redact, family))}.")
    files = await _lock_or_name_the_cause(job, frozen)
    changes = [Change(path, before[path], files[path]) for path in paths if path in files]
    return Relocked(pin.lock_path, old, changes)
