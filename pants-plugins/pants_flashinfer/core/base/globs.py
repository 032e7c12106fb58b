"""The globs of `exclude` and `follow`."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache


@lru_cache(maxsize=1024)
def _readings(glob: str, folder: str) -> list[list[str]]:
    """A glob counts from the BUILD file's folder and from the build root; `//` is only the root."""
    rooted = {glob.lstrip("/"), posixpath.join(folder, glob).lstrip("/")}
    return [posixpath.normpath(reading).split("/") for reading in rooted]


def matches(glob: str, folder: str, path: str) -> bool:
    """`*` stays within a name, `**` spans folders, and a folder stands for all that it holds."""
    parts = path.split("/")
    for reading in _readings(glob, folder):
        reached = [0]
        for segment in reading:
            if segment == "**":
                reached = list(range(reached[0], len(parts) + 1))
            else:
                reached = [
                    i + 1 for i in reached if i < len(parts) and fnmatchcase(parts[i], segment)
                ]
            if not reached:
                break
        else:
            return True
    return False


def escape(path: str) -> str:
    return re.sub(r"([*?[])", r"[\1]", path)
