"""What a repository declares, as values that owe nothing to Pants."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from packaging.version import Version

from pants_flashinfer.core.base.findings import Finding, Place
from pants_flashinfer.core.base.versions import Wanted, project_name
from pants_flashinfer.core.locks.reading import Package
from pants_flashinfer.core.model.family import Family


@dataclass(frozen=True)
class Pin:
    """A `flashinfer_pin` or a `package_pin`."""

    address: str
    place: Place
    family: Family
    resolve: str
    lock_path: str
    in_default_resolve: bool = True
    version: Wanted | None = None
    extras: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # (glob, pattern) pairs.
    follow: tuple[tuple[str, str], ...] = ()
    platforms: tuple[str, ...] = ()
    # (rule, reason) pairs.
    banned: tuple[tuple[str, str], ...] = ()

    @property
    def directory(self) -> str:
        return posixpath.dirname(self.place.path)


@dataclass(frozen=True)
class DeclaredRequirement:
    """A requirement that feeds a resolve, and where it is written."""

    text: str
    resolve: str
    place: Place
    written_in: Literal["pin", "target", "file", "constraints file"]


@dataclass(frozen=True)
class Locked:
    """The version that the lock gives a pin."""

    pin: Pin
    version: Version
    members: tuple[Package, ...]
    commit: str = ""

    @property
    def git_ref(self) -> str:
        return self.commit or self.pin.family.tag(self.version)

    def __str__(self) -> str:
        return f"commit {self.commit[:12]}" if self.commit else str(self.version)


@dataclass(frozen=True)
class Cuda:
    version: str
    # The wheel suffix and index name, such as `cu130`.
    tag: str


@dataclass(frozen=True)
class Output:
    """A generated file."""

    address: str
    place: Place
    kind: Literal["env", "python", "template"]
    path: str
    pins: tuple[str, ...]
    checked_in: bool = False
    cuda: Cuda | None = None
    template: str = ""


@dataclass(frozen=True)
class BuildArg:
    """A build arg that the user supplies, and the option, field or variable that it comes from."""

    name: str
    value: str
    origin: str


@dataclass(frozen=True)
class Image:
    """One variant of a `pin_docker_images`."""

    address: str
    place: Place
    pins: tuple[str, ...]
    cuda: Cuda | None = None
    gpus: tuple[str, ...] = ()
    # Its path, or nothing for an image made from `instructions`.
    dockerfile: str = ""
    # What the pins pass to `docker build`, and what the user passes under the same names.
    build_args: tuple[tuple[str, str], ...] = ()
    supplied: tuple[BuildArg, ...] = ()
    # Each `registry/repository:tag`.
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class LockStatus:
    """A pin held against its lock. `locked` is None if nothing may be derived from that lock."""

    pin: Pin
    locked: Locked | None
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Project:
    root: str
    # How the user runs Pants.
    command: str = "pants"
    lock_statuses: tuple[LockStatus, ...] = ()
    requirements: tuple[DeclaredRequirement, ...] = ()
    outputs: tuple[Output, ...] = ()
    images: tuple[Image, ...] = ()
    # Files and folders that are Pants's own: lockfiles, `dist/`, `.pants.d/`.
    unsearched: tuple[str, ...] = ()

    @property
    def pins(self) -> tuple[Pin, ...]:
        return tuple(resolution.pin for resolution in self.lock_statuses)

    @cached_property
    def locked(self) -> dict[str, Locked]:
        return {r.pin.address: r.locked for r in self.lock_statuses if r.locked}

    def constraints(self, pin: Pin) -> list[DeclaredRequirement]:
        return constraints_of(pin, self.requirements)


def constraints_of(
    pin: Pin, requirements: Iterable[DeclaredRequirement]
) -> list[DeclaredRequirement]:
    """The requirements on the pin's family that feed the pin's own resolve."""
    return [
        declared
        for declared in requirements
        if declared.resolve == pin.resolve and pin.family.has(project_name(declared.text))
    ]
