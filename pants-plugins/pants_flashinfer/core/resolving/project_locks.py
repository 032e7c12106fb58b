"""Has uv refresh a project's own `uv.lock`, without touching the project."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.locks import uv_format
from pants_flashinfer.core.locks.reading import decode
from pants_flashinfer.core.resolving.resolver_errors import indented
from pants_flashinfer.core.resolving.uv import Uv
from pants_flashinfer.core.workspace.files import Change, read
from pants_flashinfer.core.workspace.overlay import overlay


def locks_made_from(root: str, candidates: Iterable[str], changed: Collection[str]) -> list[str]:
    """Those of the `uv.lock` files among `candidates` that record one of the changed manifests."""
    folders = {
        posixpath.dirname(path) or "." for path in changed if path.endswith("pyproject.toml")
    }
    found = []
    for path in candidates if folders else ():
        if posixpath.basename(path) == "uv.lock":
            own = posixpath.dirname(path)
            members = (
                posixpath.normpath(posixpath.join(own, each)) for each in _members(root, path)
            )
            if folders.intersection(members):
                found.append(path)
    return found


def _members(root: str, path: str) -> set[str]:
    try:
        return {".", *uv_format.local_folders(uv_format.load(decode(read(root, path) or b"")))}
    except (ValueError, KeyError, TypeError):
        return {"."}  # uv will say what is wrong with it.


def relock_project(
    uv: Uv, root: str, lock_path: str, changes: Sequence[Change], upgrades: Iterable[str] = ()
) -> Change:
    """The lock as uv makes it once `changes` are written. `upgrades` are exact requirements."""
    before = read(root, lock_path)
    files = {**{change.path: change.after for change in changes}, lock_path: before}
    arguments = [f"--upgrade-package={each}" for each in upgrades]
    with overlay(root, files) as prefix:
        lock = Path(prefix + root, lock_path)
        outcome = uv.run(str(lock.parent), "lock", *arguments, as_the_project_does=True)
        if not outcome.succeeded:
            said = indented(outcome.message.replace(prefix, ""))
            raise PinError(f"uv could not refresh {lock_path}:\n{said}")
        after = lock.read_bytes().replace(os.fsencode(prefix), b"")
    if b"\r\n" in (before or b""):
        after = after.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    return Change(lock_path, before, after)
