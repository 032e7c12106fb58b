"""What a repository declares, as values that owe nothing to Pants."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.findings import Finding, Place, refuse_on_errors
from pants_flashinfer.core.base.globs import matches
from pants_flashinfer.core.base.versions import Wanted, project_name
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.cuda import Cuda, cuda_suffix
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.lock import Lock, Package, UnreadableLock
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.tree import Tree

# The `group` of a manifest's requirements that limit a version, and install nothing.
CONSTRAINTS = "(constraints)"

OutputKind = Literal["env", "python", "template", "requirements", "bake"]


@dataclass(frozen=True)
class Pin:
    """A `flashinfer_pin` or a `package_pin`."""

    address: str
    place: Place
    family: Family
    resolve: str
    lock_path: str
    in_default_resolve: bool = True
    # Whether the lock is the project's own `uv.lock`. `resolve` is then only a key.
    is_uv_project: bool = False
    # The extra or dependency group of that project whose version counts.
    extra: str = ""
    # Whether it stands in for a package of `--also` that has no pin, for one bump.
    is_temporary: bool = False
    version: Wanted | None = None
    extras: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # (glob, pattern) pairs.
    follow: tuple[tuple[str, str], ...] = ()
    # (glob, version) pairs.
    keep: tuple[tuple[str, str], ...] = ()
    platforms: tuple[str, ...] = ()
    # (rule, reason) pairs.
    banned: tuple[tuple[str, str], ...] = ()

    @property
    def directory(self) -> str:
        return posixpath.dirname(self.place.path)

    @property
    def target(self) -> str:
        """Its address without `@resolve=...`, which a parametrized target's pins share."""
        return plain_address(self.address)

    @property
    def manifest(self) -> str:
        """The `pyproject.toml` beside a project's own lock."""
        return posixpath.join(posixpath.dirname(self.lock_path), "pyproject.toml")

    @property
    def source(self) -> str:
        """What its lock is made from, in words."""
        return self.manifest if self.is_uv_project else f"the resolve `{self.resolve}`"

    def excludes(self, path: str) -> bool:
        return any(matches(glob, self.directory, path) for glob in self.exclude)

    def kept_in(self, path: str) -> list[str]:
        return [version for glob, version in self.keep if matches(glob, self.directory, path)]


@dataclass(frozen=True)
class DeclaredRequirement:
    """A requirement, the resolve that it feeds, and where it is written."""

    text: str
    resolve: str
    place: Place
    # Pants reads a `file`, and only this plugin reads a `manifest`.
    written_in: Literal["pin", "target", "file", "constraints file", "override", "manifest"]
    # In a manifest: the extra or the group that it is in. What is always installed has none.
    group: str = ""
    # The bytes of the file that spell its version. There are none if it is computed.
    spans: tuple[range, ...] = ()
    # The name of the target that it is written in, if it is in one.
    target_name: str = ""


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

    @property
    def cuda_tags(self) -> list[str]:
        return sorted({cuda_suffix(member.version) for member in self.members} - {""})

    def __str__(self) -> str:
        return f"commit {self.commit[:12]}" if self.commit else str(self.version)


@dataclass(frozen=True)
class Output:
    """A generated file."""

    address: str
    place: Place
    kind: OutputKind
    path: str
    pins: tuple[str, ...]
    checked_in: bool = False
    cuda: Cuda | None = None
    template: str = ""
    # For a requirements file, where not the whole family is wanted.
    companions: tuple[str, ...] | None = None
    # For a bake file: the addresses of its images' targets, the images, and their platforms.
    image_targets: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()
    platforms: tuple[str, ...] = ()


@dataclass(frozen=True)
class BuildArg:
    """A build arg that the user supplies, and the option, field or variable that it comes from."""

    name: str
    value: str
    origin: str
    # The file that it is written in. One from the environment has none.
    path: str = ""


class Registry(NamedTuple):
    address: str = ""
    # What the registry's own options put in place of the repository, and add to the tags.
    repository: str = ""
    extra_tags: tuple[str, ...] = ()


class ImageNaming(NamedTuple):
    """The fields and options that an image's names are made from."""

    target_name: str
    repository: str
    default_repository: str
    registries: tuple[Registry, ...]
    # None for the default tag, which has the locked version in it.
    tags: tuple[str, ...] | None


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
    dockerfile_content: bytes = field(default=b"", repr=False)
    # What the pins pass to `docker build`, and what the user passes under the same names.
    build_args: tuple[tuple[str, str], ...] = ()
    supplied: tuple[BuildArg, ...] = ()
    naming: ImageNaming | None = None
    # Each `registry/repository:tag`.
    names: tuple[str, ...] = ()
    # A placeholder in those names that has no value before the build.
    unknown_in_names: str = ""
    context: str = "."
    stage: str = ""
    platforms: tuple[str, ...] = ()
    # The user's other build args: those that may be written to a file, and the names of the rest.
    literal_args: tuple[tuple[str, str], ...] = ()
    hidden_args: tuple[str, ...] = ()
    # Whether only its pins, CUDA version and GPUs are known, as they are without Pants.
    is_partial: bool = False


@dataclass(frozen=True)
class LockStatus:
    """A pin checked against its lock. `locked` is None if nothing may be derived from that lock."""

    pin: Pin
    locked: Locked | None
    findings: tuple[Finding, ...] = ()
    lock: Lock | UnreadableLock = field(default=Lock(()), repr=False)


@dataclass(frozen=True)
class Project:
    root: str
    # How the user runs Pants.
    command: str = "pants"
    lock_statuses: tuple[LockStatus, ...] = ()
    # Those on a pinned family, each located in its file, and all others.
    requirements: tuple[DeclaredRequirement, ...] = ()
    other_requirements: tuple[DeclaredRequirement, ...] = field(default=(), repr=False)
    outputs: tuple[Output, ...] = ()
    images: tuple[Image, ...] = ()
    # Files and folders that are Pants's own: lockfiles, `dist/`, `.pants.d/`.
    unsearched: tuple[str, ...] = ()
    # The user's environment variables, where they are not this process's own.
    environment: Mapping[str, str] | None = field(default=None, repr=False)
    # Without Pants: how the user runs the plugin's own command, and the files that it judges.
    standalone: str = ""
    files: Tree | None = field(default=None, repr=False)

    @property
    def tree(self) -> Tree:
        return self.files or Tree(Git(self.root, self.environment))

    @property
    def git(self) -> Git:
        return self.tree.git

    @property
    def pins(self) -> tuple[Pin, ...]:
        return tuple(status.pin for status in self.lock_statuses)

    @cached_property
    def locked(self) -> dict[str, Locked]:
        return {s.pin.address: s.locked for s in self.lock_statuses if s.locked}

    @property
    def checked_in_paths(self) -> list[str]:
        return [output.path for output in self.outputs if output.checked_in]

    def pins_named(self, addresses: Iterable[str]) -> set[str]:
        """The addresses of pins among these. A parametrized pin counts once for each resolve."""
        targets = set(map(plain_address, addresses))
        return {pin.address for pin in self.pins if pin.target in targets}

    def lock_of(self, pin: Pin) -> Lock | UnreadableLock:
        return next(s.lock for s in self.lock_statuses if s.pin.address == pin.address)

    def commands(self, pin: Pin) -> Commands:
        return commands_for(pin, self.pins, self.command, self.standalone)

    def require_locks(self, pins: Collection[str]) -> None:
        """Raise if one of these pins has no lock that can be trusted."""
        for status in self.lock_statuses:
            if status.pin.address in pins and status.locked is None:
                refuse_on_errors(status.findings)

    def with_pins(self, pins: Iterable[Pin]) -> Project:
        """With changed copies of its pins, in the same order, and the same locks."""
        statuses = (
            replace(status, pin=pin, locked=status.locked and replace(status.locked, pin=pin))
            for status, pin in zip(self.lock_statuses, pins)
        )
        return replace(self, lock_statuses=tuple(statuses))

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


def plain_address(address: str) -> str:
    """Without parameters, and with the name that Pants may leave out: `a/b:b` for `a/b@x=y`."""
    target = address.partition("@")[0]
    return target if ":" in target else f"{target}:{posixpath.basename(target)}"


def commands_for(
    pin: Pin, all_pins: Collection[Pin], program: str, standalone: str = ""
) -> Commands:
    targets = {each.target for each in all_pins if not each.is_temporary}
    address = pin.target if len(targets) > 1 else ""
    relock = [program, "generate-lockfiles", f"--resolve={pin.resolve}"]
    if pin.is_uv_project:
        folder = posixpath.dirname(pin.lock_path)
        relock = ["uv", "lock", *(["--project", shlex.quote(folder)] if folder else [])]
    return Commands(program, " ".join(relock), address, bool(pin.directory), standalone)
