"""Writes a set of files: all of them or none, and never a part of one."""

from __future__ import annotations

import errno
import fcntl
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from pants_flashinfer.core.findings import PinError

_STAGED = ".pants-pin-"
_NO_HARD_LINKS = errno.EPERM, errno.ENOTSUP, errno.ENOSYS


class Change(NamedTuple):
    path: str
    # What the plan was made from. None for a file that did not exist.
    before: bytes | None
    after: bytes


def is_leftover(path: str) -> bool:
    return _STAGED in path and bool(
        re.search(rf"(?:^|/){re.escape(_STAGED)}\w+-\d+-(?:new|was)$", path)
    )


def real_paths(root: str, paths: Iterable[str]) -> Iterator[str | None]:
    """Each path with its links followed, or None where that leaves the build root."""
    real_folder = cache(os.path.realpath)
    real_root = os.path.join(real_folder(root), "")
    for path in paths:
        folder, name = os.path.split(os.path.join(root, path))
        real = os.path.join(real_folder(folder), name)
        real = os.path.realpath(real) if os.path.islink(real) else real
        yield real[len(real_root) :] if real.startswith(real_root) else None


def real_path(root: str, path: str) -> str | None:
    return next(real_paths(root, [path]))


def read(root: str, path: str) -> bytes | None:
    try:
        with open(os.path.join(root, path), "rb", buffering=0) as file:
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as e:
        raise PinError(f"{path} cannot be read ({e.strerror})") from e


@dataclass(frozen=True)
class _Staged:
    change: Change
    target: str
    new: str
    was: str

    def prepare(self) -> None:
        with open(self.new, "xb") as file:
            if self.change.before is not None:
                info = os.stat(self.target)
                if not info.st_mode & 0o222 or not os.access(self.target, os.W_OK):
                    raise PinError(f"{self.change.path} is read-only")
                with suppress(PermissionError):
                    os.fchown(file.fileno(), info.st_uid, info.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(info.st_mode))
            file.write(self.change.after)

    def commit(self) -> None:
        if read("", self.target) != self.change.before:
            raise PinError(f"{self.change.path} was edited while `pin` ran")
        if self.change.before is not None:
            # The old file under a second name, so that undoing needs no free space.
            try:
                os.link(self.target, self.was)
            except OSError as e:
                if e.errno not in _NO_HARD_LINKS:
                    raise
                shutil.copy2(self.target, self.was)
        os.replace(self.new, self.target)

    def undo(self) -> None:
        if self.change.before is None:
            os.unlink(self.target)
        else:
            os.replace(self.was, self.target)


def write_all(root: str, changes: Sequence[Change], leftovers: Iterable[str] = ()) -> None:
    """Stage every file beside its target, then rename each into place, in order."""
    path = ""
    try:
        with ExitStack() as cleanup, ExitStack() as undo:
            folder = os.open(root, os.O_RDONLY)
            cleanup.callback(os.close, folder)
            with suppress(OSError):  # Not every network file system can lock a folder.
                fcntl.flock(folder, fcntl.LOCK_EX)
            for path in leftovers:
                _remove(os.path.join(root, path))
            staged = _destinations(root, changes)
            for each in staged:
                path = each.change.path
                _make_folder(os.path.dirname(each.target), cleanup)
                undo.callback(_remove, each.new)
                cleanup.callback(_remove, each.was)
                each.prepare()
            for each in staged:
                path = each.change.path
                each.commit()
                undo.callback(each.undo)
            undo.pop_all()
    except OSError as e:
        raise PinError(f"{path} cannot be written ({e.strerror})") from e


def _destinations(root: str, changes: Sequence[Change]) -> list[_Staged]:
    staged: dict[str, _Staged] = {}
    run = secrets.token_hex(4)
    reals = real_paths(root, (change.path for change in changes))
    for number, (change, real) in enumerate(zip(changes, reals)):
        if real is None or ".git" in real.split("/"):
            raise PinError(f"{change.path} leads outside the build root's own files")
        target = os.path.join(root, real)
        stem = os.path.join(os.path.dirname(target), f"{_STAGED}{run}-{number}")
        first = staged.setdefault(real, _Staged(change, target, f"{stem}-new", f"{stem}-was"))
        if first.change.after != change.after:
            raise PinError(f"{first.change.path} and {change.path} are one file, with two edits")
    return list(staged.values())


def _make_folder(folder: str, cleanup: ExitStack) -> None:
    if not os.path.isdir(folder):
        _make_folder(os.path.dirname(folder), cleanup)
        os.mkdir(folder)
        cleanup.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)


def _remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
