"""A lockfile, whichever tool wrote it."""

from __future__ import annotations

from dataclasses import dataclass

from packaging.version import Version


@dataclass(frozen=True)
class Package:
    name: str
    version: Version
    # File names only: an artifact's URL can hold credentials.
    files: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    commit: str = ""
    # Where that commit is, as `git+https://host/path` with no credentials.
    repository: str = ""

    def __str__(self) -> str:
        return f"{self.version} (commit {self.commit[:12]})" if self.commit else str(self.version)


@dataclass(frozen=True)
class Lock:
    packages: tuple[Package, ...]
    # What the lock was made from, where Pants recorded that.
    requirements: tuple[str, ...] | None = None
    constraints: tuple[str, ...] = ()
    # For a project's own lock: the folders of its workspace's members and of its local packages.
    folders: tuple[str, ...] = ()

    def by_name(self) -> dict[str, list[Package]]:
        """Several to a name where the lock holds several resolves."""
        packages: dict[str, list[Package]] = {}
        for package in self.packages:
            packages.setdefault(package.name, []).append(package)
        return packages


@dataclass(frozen=True)
class UnreadableLock:
    # What is wrong with it, as a sentence with no full stop.
    problem: str
