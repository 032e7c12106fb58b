"""Keeps values between runs, outside the work tree. Whatever is wrong with one, it is a miss."""

from __future__ import annotations

import marshal
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from pants_flashinfer.core.workspace.signatures import Signature, signature

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_CHECKSUM_LENGTH = 4
_OVERWRITE = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW
_LONGEST_UNUSED_SECONDS = 30 * 24 * 3600


class Entry:
    """One value, for one build root and one `key`, made by this very installation."""

    def __init__(self, root: str, key: object) -> None:
        self._key = repr((root, key))
        home = os.environ.get("XDG_CACHE_HOME", "")
        home = home if os.path.isabs(home) else os.path.expanduser("~/.cache")
        self._folder = os.path.join(home, "pants-flashinfer", "checks")
        self._path = os.path.join(self._folder, _checksum(self._key.encode()).hex())
        # Files in the work tree could come from anybody's commit, and these hold pickles.
        self._is_usable = os.path.isabs(home) and not _is_in_work_tree(self._folder, root)

    def load(self) -> Any:
        """None for a miss."""
        with suppress(OSError, EOFError, ValueError, TypeError), open(self._path, "rb") as file:
            if self._is_usable and os.fstat(file.fileno()).st_uid == os.getuid():
                checksum, data = file.read(_CHECKSUM_LENGTH), file.read()
                key, installation, value = marshal.loads(
                    data if checksum == _checksum(data) else b""
                )
                return value if (key, installation) == (self._key, _installation()) else None
        return None

    def save(self, value: Any) -> None:
        """`value` is made of built-in types. What two runs at once mix up fails the checksum."""
        if not self._is_usable:
            return
        data = marshal.dumps((self._key, _installation(), value))
        with suppress(OSError):
            if not os.path.exists(self._path):
                os.makedirs(self._folder, mode=0o700, exist_ok=True)
                self._remove_unused()
            # To replace a file, or to empty it first, makes the system go to the disk at once.
            with open(os.open(self._path, _OVERWRITE, 0o600), "wb") as file:
                file.write(_checksum(data) + data)
                file.truncate()
            return
        with suppress(OSError):
            os.unlink(self._path)  # It may be another user's, and the next run can then write it.

    def _remove_unused(self) -> None:
        for entry in os.scandir(self._folder):
            with suppress(OSError):
                if time.time() - entry.stat().st_mtime > _LONGEST_UNUSED_SECONDS:
                    os.unlink(entry.path)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_LENGTH, "big")


def _is_in_work_tree(folder: str, root: str) -> bool:
    top = root
    while not os.path.exists(os.path.join(top, ".git")) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    top = root if top == os.path.dirname(top) else top
    return os.path.realpath(folder).startswith(os.path.join(top, ""))


@cache
def _installation() -> list[object]:
    """It changes with Python, with any file of the plugin, and with any package beside it."""
    libraries = [folder for folder in sys.path[1:] if os.path.isdir(folder)]
    return [sys.version, *(signature(os.stat(each)) for each in libraries), *_sources(_PACKAGE)]


def _sources(folder: str) -> Iterator[Signature]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield signature(entry.stat())
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry.path)
