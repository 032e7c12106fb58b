"""Every difference between Pants versions. No other module asks which Pants it runs on.

Pants finds a rule's awaits by following the async helpers that it calls. So each helper is
defined here once with `Get`, which 2.30 deprecates, and once by name, and every rule is
written once against the helpers.

This is also the only module that uses what Pants does not offer to plugins:

- `pants.engine.internals`: `RunId`, to run `check` in every run, and the rules that find targets,
  which from 2.30 must be called by name. Before 2.30, also a folder's `__defaults__`.
- The lockfile rules of the Python backend, with `LockOptions` standing in for their subsystem.
- `Workspace._scheduler`, in `forget_files`.
- A subsystem's `options` container, in `raw_option` and `is_set`.
- The `path:line` that Pants puts in a target's `description_of_origin`, in `declared_at`.
"""

# ruff: noqa: E402

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pants.version import PANTS_SEMVER

# Before the other imports, any of which could fail on a Pants that is not supported.
_RELEASE = PANTS_SEMVER.release[:2]
if not (2, 17) <= _RELEASE < (3, 0):
    raise ImportError(
        f"pants-flashinfer runs on Pants 2.x from 2.17, not on {PANTS_SEMVER}: change "
        "`pants_version` in pants.toml."
    )

from pants.backend.python.goals import lockfile
from pants.backend.python.goals.lockfile import RequestedPythonUserResolveNames
from pants.base.specs import Specs
from pants.core.goals.generate_lockfiles import GenerateLockfileResult, UserGenerateLockfiles
from pants.core.util_rules import stripped_source_files
from pants.core.util_rules.stripped_source_files import StrippedFileName, StrippedFileNameRequest
from pants.engine.addresses import Address, Addresses
from pants.engine.env_vars import EnvironmentVars, EnvironmentVarsRequest
from pants.engine.fs import CreateDigest, Digest, DigestContents, PathGlobs, Snapshot, Workspace
from pants.engine.internals.session import RunId as RunId
from pants.engine.target import (
    AllUnexpandedTargets,
    InvalidFieldException,
    Target,
    WrappedTarget,
    WrappedTargetRequest,
)


@dataclass(frozen=True)
class LockOptions:
    """Stands in for `[generate-lockfiles]`. With `sync`, the resolver starts from the old lock."""

    custom_command: str | None
    sync: bool = False


CAN_SYNC = _RELEASE >= (2, 32)
# In 2.32, uv never sees the old lock.
UV_IS_READY = _RELEASE >= (2, 33)


if _RELEASE < (2, 30):
    from pants.engine.internals.build_files import AddressFamilyDir
    from pants.engine.internals.mapper import AddressFamily
    from pants.engine.internals.parametrize import Parametrize
    from pants.engine.rules import Get

    async def missed_defaults(folder: str, alias: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """The `__defaults__` that an older Pants does not give to generated targets."""
        family = await Get(AddressFamily, AddressFamilyDir(folder))
        defaults = family.defaults.get(alias, {})
        for name, value in defaults.items():
            if isinstance(value, Parametrize) and name not in given:
                raise InvalidFieldException(
                    f"`__defaults__` parametrizes `{name}` of `{alias}`, which this Pants cannot "
                    "apply "
                    f"to the targets that are generated in `{folder}`. Give the field there."
                )
        return {name: value for name, value in defaults.items() if name not in given}

    async def contents_of_globs(globs: PathGlobs) -> DigestContents:
        return await Get(DigestContents, PathGlobs, globs)

    async def contents_of_digest(digest: Digest) -> DigestContents:
        return await Get(DigestContents, Digest, digest)

    async def snapshot_of(files: CreateDigest) -> Snapshot:
        return await Get(Snapshot, CreateDigest, files)

    async def all_targets() -> AllUnexpandedTargets:
        return await Get(AllUnexpandedTargets)

    async def addresses_of(specs: Specs) -> Addresses:
        return await Get(Addresses, Specs, specs)

    async def target_at(address: Address, origin: str) -> Target:
        wrapped = await Get(WrappedTarget, WrappedTargetRequest(address, origin))
        return wrapped.target

    async def without_source_root(path: str) -> StrippedFileName:
        return await Get(StrippedFileName, StrippedFileNameRequest(path))

    async def environment(names: Iterable[str]) -> EnvironmentVars:
        return await Get(EnvironmentVars, EnvironmentVarsRequest(tuple(names)))

    async def lock_requests(resolve: str) -> UserGenerateLockfiles:
        return await Get(UserGenerateLockfiles, RequestedPythonUserResolveNames([resolve]))

    async def generate_lock(request: Any, options: LockOptions) -> GenerateLockfileResult:
        return await Get(GenerateLockfileResult, lockfile.GeneratePythonLockfile, request)

else:
    from pants.core.util_rules.env_vars import environment_vars_subset
    from pants.engine import intrinsics
    from pants.engine.internals import graph, specs_rules
    from pants.engine.rules import implicitly

    async def missed_defaults(folder: str, alias: str, given: Mapping[str, Any]) -> dict[str, Any]:
        return {}

    async def contents_of_globs(globs: PathGlobs) -> DigestContents:
        return await intrinsics.get_digest_contents(**implicitly({globs: PathGlobs}))

    async def contents_of_digest(digest: Digest) -> DigestContents:
        return await intrinsics.get_digest_contents(digest)

    async def snapshot_of(files: CreateDigest) -> Snapshot:
        return await intrinsics.digest_to_snapshot(await intrinsics.create_digest(files))

    async def all_targets() -> AllUnexpandedTargets:
        return await graph.find_all_unexpanded_targets()

    async def addresses_of(specs: Specs) -> Addresses:
        return await specs_rules.resolve_addresses_from_specs(specs)

    async def target_at(address: Address, origin: str) -> Target:
        wrapped = await graph.resolve_target(WrappedTargetRequest(address, origin), **implicitly())
        return wrapped.target

    async def without_source_root(path: str) -> StrippedFileName:
        return await stripped_source_files.strip_file_name(StrippedFileNameRequest(path))

    async def environment(names: Iterable[str]) -> EnvironmentVars:
        return await environment_vars_subset(EnvironmentVarsRequest(tuple(names)), **implicitly())

    async def lock_requests(resolve: str) -> UserGenerateLockfiles:
        names = RequestedPythonUserResolveNames([resolve])
        return await lockfile.setup_user_lockfile_requests(names, **implicitly())

    if _RELEASE < (2, 32):

        async def generate_lock(request: Any, options: LockOptions) -> GenerateLockfileResult:
            return await lockfile.generate_lockfile(request, **implicitly())

    else:

        async def generate_lock(request: Any, options: LockOptions) -> GenerateLockfileResult:
            if isinstance(request, lockfile.GenerateUvLockfile):
                return await lockfile.generate_uv_lockfile(request, options, **implicitly())
            return await lockfile.generate_pex_lockfile(request, options, **implicitly())


def is_uv(request: Any) -> bool:
    return isinstance(request, getattr(lockfile, "GenerateUvLockfile", ()))


def forget_files(workspace: Workspace, paths: Iterable[str]) -> None:
    """Tell the engine of a write now: a later goal of this run could outrun the file watcher.

    The public way to do that, `Workspace.write_digest`, truncates files in place.
    """
    workspace._scheduler.invalidate_files(set(paths))


def raw_option(subsystem: Any, name: str) -> Any:
    """An option as the user wrote it, without the validation that can fail a whole run."""
    return getattr(subsystem.options, name, {})


def is_set(subsystem: Any, name: str) -> bool:
    """Whether this Pants has the option, and the user has given it a value."""
    return hasattr(subsystem.options, name) and not subsystem.options.is_default(name)


def declared_at(target: Target) -> tuple[str, int] | None:
    """The BUILD file and the line of a target, where Pants recorded them."""
    origin = re.fullmatch(r"(.+):(\d+)", target.description_of_origin or "")
    return (origin[1], int(origin[2])) if origin else None
