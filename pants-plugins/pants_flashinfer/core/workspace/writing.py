"""Writes a set of files: all of them or none, and never a part of one."""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import stat
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from threading import Thread
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.workspace.files import STAGE, Change, read, real_paths

_THREADS = 6
# With a size given, `open` asks the system nothing about the file.
_BUFFER = 8192


class _Staged(NamedTuple):
    change: Change
    target: str
    new: str
    # The old file under a second name, so that undoing needs no free space.
    was: str

    def commit(self) -> None:
        if read("", self.target) != self.change.before:
            raise PinError(f"{self.change.path} was edited while `pin` ran")
        os.replace(self.new, self.target)

    def undo(self) -> None:
        if self.change.before is None:
            os.unlink(self.target)
        else:
            os.replace(self.was, self.target)


def write_all(root: str, changes: Sequence[Change], leftovers: Iterable[str] = ()) -> None:
    """Stage every file, then rename each into place, in order."""
    path = STAGE
    try:
        with ExitStack() as cleanup, ExitStack() as undo:
            folder = os.open(root, os.O_RDONLY)
            cleanup.callback(os.close, folder)
            with suppress(OSError):  # Not every network file system can lock a folder.
                fcntl.flock(folder, fcntl.LOCK_EX)
            targets = _targets(root, changes)
            stage = os.path.join(root, STAGE)
            shutil.rmtree(stage, ignore_errors=True)
            os.mkdir(stage)
            cleanup.callback(_clear, stage)
            for leftover in leftovers:
                _remove(os.path.join(root, leftover))
            staged, run = [], os.urandom(4).hex()
            for number, (target, change) in enumerate(targets.items()):
                path = change.path
                staged.append(_stage(change, target, stage, f"{STAGE}-{run}-{number}", cleanup))
            for each in staged:
                path = each.change.path
                each.commit()
                undo.callback(each.undo)
            undo.pop_all()
    except OSError as e:
        raise PinError(f"{path} cannot be written ({e.strerror})") from e


def _targets(root: str, changes: Sequence[Change]) -> dict[str, Change]:
    targets: dict[str, Change] = {}
    for change, real in zip(changes, real_paths(root, (change.path for change in changes))):
        if real is None or ".git" in real.split("/"):
            raise PinError(f"{change.path} leads outside the build root's own files")
        first = targets.setdefault(os.path.join(root, real), change)
        if first.after != change.after:
            raise PinError(f"{first.path} and {change.path} are one file, with two edits")
    return targets


def _stage(change: Change, target: str, stage: str, name: str, cleanup: ExitStack) -> _Staged:
    info = None if change.before is None else os.stat(target)
    if info and not (info.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PinError(f"{change.path} is read-only")
    in_stage = info is not None and _link(target, f"{stage}/{name}-was")
    stem = f"{stage if in_stage else os.path.dirname(target)}/{name}"
    staged = _Staged(change, target, f"{stem}-new", f"{stem}-was")
    if not in_stage:
        _make_folder(os.path.dirname(target), cleanup)
        cleanup.callback(_remove, staged.new)
        cleanup.callback(_remove, staged.was)
        if info:
            shutil.copy2(target, staged.was)
    with open(staged.new, "xb", buffering=_BUFFER) as file:
        if info:
            with suppress(PermissionError):
                os.fchown(file.fileno(), info.st_uid, info.st_gid)
            os.fchmod(file.fileno(), stat.S_IMODE(info.st_mode))
        file.write(change.after)
    return staged


def _link(source: str, name: str) -> bool:
    """False where `source` is on another mount, or its file system has no hard links."""
    try:
        os.link(source, name)
    except OSError as e:
        if e.errno not in (errno.EXDEV, errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        return False
    return True


def _make_folder(folder: str, cleanup: ExitStack) -> None:
    if not os.path.isdir(folder):
        _make_folder(os.path.dirname(folder), cleanup)
        os.mkdir(folder)
        cleanup.callback(_remove_if_empty, folder)


def _clear(stage: str) -> None:
    """Freeing a file mostly waits for the disk, so several threads free them sooner."""

    def remove(names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):
                os.unlink(f"{stage}/{name}")

    try:
        names = os.listdir(stage)
    except OSError:
        return  # The files are in place by now, so this is no failure to write them.
    threads = [Thread(target=remove, args=[names[n::_THREADS]]) for n in range(_THREADS)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    _remove_if_empty(stage)


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
