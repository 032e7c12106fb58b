"""Tells that a file has not changed, without reading it."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable

# A file this fresh could change again without its timestamps changing.
_SETTLE_NS = 50_000_000
_COARSE_SETTLE_NS = 2_000_000_000

# A hash of 64 bits, which is the same in every process, and far quicker to store than its parts.
Signature = int
# No hash is this large.
ABSENT, UNSETTLED = 2**64, 2**65


def signature(info: os.stat_result) -> Signature:
    """No program can set the ctime back, so an edit that keeps the size and the mtime shows."""
    return hash((info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino))


def lasting(info: os.stat_result) -> Signature:
    """The signature to remember. Take it before the file is read."""
    is_coarse = info.st_ctime_ns % 10**9 == 0
    age = time.time_ns() - info.st_ctime_ns
    return signature(info) if age > (_COARSE_SETTLE_NS if is_coarse else _SETTLE_NS) else UNSETTLED


def of_target(path: str) -> Signature:
    """The same, for the file that a path leads to."""
    try:
        return lasting(os.stat(path))
    except OSError:
        return ABSENT


def of_plain_files(root: str, paths: Iterable[str]) -> dict[str, tuple[Signature, int]]:
    """The signature to remember, and the size, of each that is no link, folder or device."""
    found, lstat, folder = {}, os.lstat, os.open(root, os.O_RDONLY)
    for path in paths:
        try:
            info = lstat(path, dir_fd=folder)
        except OSError:
            continue
        if stat.S_ISREG(info.st_mode):
            found[path] = lasting(info), info.st_size
    os.close(folder)
    return found


def of_files(root: str, paths: Iterable[str]) -> list[Signature]:
    """Each one's as it is now, with no link followed."""
    found, lstat, folder = [], os.lstat, os.open(root, os.O_RDONLY)
    for path in paths:
        try:
            found.append(signature(lstat(path, dir_fd=folder)))
        except OSError:
            found.append(ABSENT)
    os.close(folder)
    return found
