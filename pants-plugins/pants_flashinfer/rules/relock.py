"""Locks a resolve with new requirements through Pants's own rule, and writes nothing."""

from __future__ import annotations

import logging
import posixpath
from dataclasses import dataclass, replace
from typing import Any

from pants.engine.process import ProcessExecutionFailure
from pants.util.ordered_set import FrozenOrderedSet

from pants_flashinfer import compat
from pants_flashinfer.core.base.findings import PinError, redact
from pants_flashinfer.core.bump.conflicts import Resolvers
from pants_flashinfer.core.bump.preparation import Bump, RelockJob
from pants_flashinfer.core.bump.relock_failure import relock_failure
from pants_flashinfer.core.locks.reading import lock_on_disk, metadata_path, read_lock
from pants_flashinfer.core.model.lock import Lock, Package
from pants_flashinfer.core.resolving import freeze
from pants_flashinfer.core.resolving.resolver_errors import is_missing
from pants_flashinfer.core.workspace.files import Change, read

logger = logging.getLogger(__name__)


class _ResolverError(Exception):
    """It has what the resolver printed."""


@dataclass(frozen=True)
class _Request:
    # What `generate-lockfiles` would ask for, with the new requirements.
    lock: Any
    options: compat.LockOptions

    @property
    def path(self) -> str:
        return posixpath.normpath(self.lock.lockfile_dest)


async def _lock(request: _Request, frozen: dict[str, Package]) -> dict[str, bytes]:
    roots, extra = list(request.lock.requirements), freeze.as_requirements(frozen)
    lock = replace(request.lock, requirements=FrozenOrderedSet([*roots, *extra]))
    try:
        result = await compat.generate_lock(lock, request.options)
    except ProcessExecutionFailure as e:
        raise _ResolverError(str(e)) from None
    files = {file.path: file.content for file in await compat.contents_of_digest(result.digest)}
    if not frozen:
        return files
    return freeze.thaw(files, request.path, read_lock(request.path, files), extra, roots)


async def _lock_moving_little(request: _Request, job: RelockJob, old: Lock) -> dict[str, bytes]:
    """uv does this by itself. Pex either moves no other package, or locks from scratch."""
    if compat.is_uv(request.lock):
        return await _lock(request, {})
    roots = list(request.lock.requirements)
    frozen = freeze.freezable(old, roots, [p.name for p in old.packages if job.replaces(p.name)])
    try:
        return await _lock(request, {} if compat.CAN_SYNC else frozen)
    except _ResolverError as e:
        if not frozen or is_missing(str(e), job.requirements):
            raise
    logger.info("That needs other packages to move. Finding which.")
    request = replace(request, options=replace(request.options, sync=False))
    free = await _lock(request, {})
    free_lock = read_lock(request.path, free)
    frozen = freeze.still_freezable(frozen, free_lock, roots)
    if all(frozen.get(each.name, each).version == each.version for each in free_lock.packages):
        return free
    try:
        return await _lock(request, frozen)
    except _ResolverError:
        return free


async def lock_request(resolve: str) -> Any:
    requests = await compat.lock_requests(resolve)
    if not requests:
        raise PinError(
            f"Pants does not generate the lockfile of `{resolve}`. Turn on `enable_resolves` "
            "and `resolves_generate_lockfiles` in `[python]`, or lock it yourself."
        )
    return requests[0]


async def relock(
    bump: Bump, job: RelockJob, resolvers: Resolvers, options: compat.LockOptions
) -> list[Change]:
    """The new lock, and any metadata beside it."""
    root, asked = bump.project.root, await lock_request(job.resolve)
    others = [text for text in asked.requirements if not job.replaces(text)]
    asked = replace(asked, requirements=FrozenOrderedSet([*job.requirements, *others]))
    path = posixpath.normpath(asked.lockfile_dest)
    before = {each: read(root, each) for each in (path, metadata_path(path))}
    old = lock_on_disk(root, path)
    options = replace(options, sync=isinstance(old, Lock))
    request = _Request(asked, options)
    logger.info(f"Locking the resolve `{job.resolve}` with {redact(', '.join(job.requirements))}.")
    try:
        if isinstance(old, Lock):
            files = await _lock_moving_little(request, job, old)
        else:
            files = await _lock(request, {})
    except _ResolverError as e:
        raise relock_failure(job, resolvers.trial(root, job.pin), str(e)) from None
    if isinstance(old, Lock) and compat.is_uv(asked) and not compat.UV_IS_READY:
        bump.notes.append(
            f"Pants 2.32 does not show uv the old lock, so every package in {path} went to its "
            "newest release, whether or not the bump needed that. Pants 2.33 moves only what must."
        )
    return [Change(each, data, files[each]) for each, data in before.items() if each in files]
