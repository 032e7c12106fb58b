"""The locked version, and a check that it is the one installed.

Needs only the standard library: it imports no package that it checks, and uses no GPU.
Run as a script, it exits non-zero on a mismatch.
"""

from __future__ import annotations

import json
import os
import re
import sys
from importlib import metadata

PACKAGE: str = ""
VERSION: str = ""
GIT_REF: str = ""
COMMIT: str = ""
PACKAGES: dict[str, str] = {}
CUDA_VERSION: str = ""
CUDA_TAG: str = ""
INDEX_URL: str = ""
CUBIN_INDEX_URL: str = ""
_FAMILY: str = ""
_CUDA_TAG_VARIABLE: str = ""

_VERSION = re.compile(
    r"v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-._]?(a|b|rc)[-._]?(\d*))?"
    r"(?:[-._]?post[-._]?(\d+))?(?:[-._]?dev[-._]?(\d+))?(?:\+.+)?"
)


class VersionMismatch(RuntimeError):
    """What is installed is not what was locked."""


def _order(version: str) -> tuple[object, ...]:
    """A key that sorts public versions as PEP 440 does."""
    parts = _VERSION.fullmatch(version.strip().lower())
    if not parts:
        raise ValueError(f"{version!r} is not a version")
    epoch, release, phase, number, post, dev = parts.groups()
    numbers = [int(part) for part in release.split(".")]
    while numbers and not numbers[-1]:
        numbers.pop()
    pre = (phase, int(number or 0)) if phase else ("" if dev and not post else "z", 0)
    return int(epoch or 0), numbers, pre, int(post or -1), int(dev) if dev else float("inf")


def at_least(version: str) -> bool:
    """Whether the locked version is `version` or later."""
    return _order(VERSION) >= _order(version)


def _installed() -> list[tuple[str, metadata.Distribution]]:
    """The family's distributions, less those that an earlier `sys.path` entry hides."""
    found = []
    homes: dict[str, str] = {}
    for distribution in metadata.distributions():
        fields = distribution.metadata
        name = re.sub(r"[-_.]+", "-", fields["Name"]).lower() if "Name" in fields else ""
        home = str(distribution.locate_file(""))
        if re.fullmatch(_FAMILY, name) and homes.setdefault(name, home) == home:
            found.append((name, distribution))
    return sorted(found, key=lambda entry: (entry[0] != PACKAGE, entry[0]))


def _commit(distribution: metadata.Distribution) -> str:
    """The commit that it was installed from, or the ref if that is all that the lock has."""
    origin = json.loads(distribution.read_text("direct_url.json") or "{}").get("vcs_info", {})
    if origin and origin.get("requested_revision", "HEAD") == COMMIT:
        return COMMIT
    return str(origin.get("commit_id", ""))


def verify(cuda_tag: str | None = None) -> str:
    """Raise `VersionMismatch` unless every installed member of the family is as locked.

    Members with a CUDA suffix must all have the same one: `cuda_tag`, or else `CUDA_TAG`.
    Returns a sentence that says what was checked.
    """
    installed = _installed()
    wanted_tag = cuda_tag or CUDA_TAG
    problems, notes = [], []
    if all(name != PACKAGE for name, _ in installed):
        problems.append(f"{PACKAGE} is not installed")
    for name, distribution in installed:
        version = distribution.version
        if not _VERSION.fullmatch(version) or _order(version) != _order(VERSION):
            problems.append(f"{name} {version} is installed, but {VERSION} is locked")
        if suffix := re.search(r"\+(cu\d+)", version):
            wanted_tag = wanted_tag or suffix[1]
            if suffix[1] != wanted_tag:
                problems.append(f"{name} {version} is built for {suffix[1]}, not {wanted_tag}")
        if COMMIT and name == PACKAGE:
            commit = _commit(distribution)
            if not commit:
                notes.append(f" It does not record its commit, so {COMMIT} was not checked.")
            elif not commit.startswith(COMMIT):
                problems.append(f"{name} is installed from {commit}, but {COMMIT} is locked")
    if problems:
        raise VersionMismatch(
            f"{'; '.join(problems)}. Install the locked version, or uninstall a stale package "
            "that came with the base image."
        )
    checked = ", ".join(f"{name} {distribution.version}" for name, distribution in installed)
    return f"Installed at the locked version: {checked}.{''.join(notes)}"


if __name__ == "__main__":
    try:
        print(verify(os.environ.get(_CUDA_TAG_VARIABLE)))
    except VersionMismatch as mismatch:
        sys.exit(f"error: {mismatch}")
