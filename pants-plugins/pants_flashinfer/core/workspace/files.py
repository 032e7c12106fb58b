"""Reads files of the build root, and describes a change to one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.lazy import regex

# Where files are staged before they are written. It is a dot-folder, which Pants's file watcher
# ignores: each event that it sees costs the daemon time.
STAGE = ".pants-pin"
_LEFTOVER = regex(rf"(?:^|/)\{STAGE}-\w+-\d+-(?:new|was)$")


def is_leftover(path: str) -> bool:
    """Whether a write that was interrupted left this file."""
    return STAGE in path and bool(_LEFTOVER.search(path))


class Change(NamedTuple):
    path: str
    # What the plan was made from. None for a file that did not exist.
    before: bytes | None
    after: bytes


def with_folders(path: str) -> list[str]:
    """`a`, `a/b` and `a/b/c` for `a/b/c`."""
    return list(accumulate(path.split("/"), "{}/{}".format))


def real_paths(root: str, paths: Iterable[str]) -> Iterator[str | None]:
    """Each path with its links followed, or None where that leaves the build root."""

    @cache
    def real_folder(folder: str) -> str:
        return os.path.join(os.path.realpath(os.path.join(root, folder)), "")

    real_root = real_folder("")
    for path in paths:
        folder, slash, name = path.rpartition("/")
        real = real_folder(folder + slash) + name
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
