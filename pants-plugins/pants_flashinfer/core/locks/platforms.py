"""A pin's `platforms`: whether the lock has an artifact for each."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.findings import Finding, PinError, error
from pants_flashinfer.core.base.versions import project_name
from pants_flashinfer.core.model.cuda import cuda_suffix
from pants_flashinfer.core.model.project import Locked

# The first that is in a platform's name wins. A musl wheel does not run on other Linux systems.
_SYSTEMS = {
    "musl": "musllinux",
    "linux": "linux",
    "macos": "macos",
    "darwin": "macos",
    "win": "win",
}


_CPUS = {
    "x86_64": "x86_64",
    "amd64": "x86_64",
    "aarch64": "aarch64",
    "arm64": "aarch64",
    "ppc64le": "ppc64le",
    "s390x": "s390x",
}


def parse_platform(text: str) -> tuple[str, str]:
    """A system and a CPU from `linux_aarch64`, `linux/arm64`, `aarch64` or a wheel's tag."""
    text = text.lower().replace("x86-64", "x86_64")
    cpu = next((cpu for spelling, cpu in _CPUS.items() if spelling in text), None)
    system = next((name for spelling, name in _SYSTEMS.items() if spelling in text), None)
    if cpu is None or (system is None and text not in _CPUS):
        raise PinError(f"`{text}` is not a platform such as linux_x86_64 or linux_aarch64")
    return system or "linux", cpu


def _runs_on(file: str, system: str, cpu: str) -> bool:
    from packaging.utils import InvalidWheelFilename, parse_wheel_filename  # It is slow to load.

    if not file.endswith(".whl"):
        return True
    try:
        *_, tags = parse_wheel_filename(file)
    except (InvalidWheelFilename, ValueError):
        return False
    return any(_tag_fits(tag.platform, system, cpu) for tag in tags)


def _tag_fits(tag: str, system: str, cpu: str) -> bool:
    if tag == "any" or (system == "macos" and tag.endswith("_universal2")):
        return True
    try:
        return parse_platform(tag) == (system, cpu)
    except PinError:
        return False  # A CPU that no pin can name.


def platform_findings(locked: Locked, relock: str) -> Iterator[Finding]:
    pin = locked.pin
    for platform in pin.platforms:
        system, cpu = parse_platform(platform)
        problems = [*_missing_artifacts(locked, platform, system, cpu, relock)]
        problems += _other_cpus_dependencies(locked, cpu, relock)
        yield from (error(pin.place, f"{pin.address}: {pin.lock_path} {each}") for each in problems)


def _missing_artifacts(
    locked: Locked, platform: str, system: str, cpu: str, relock: str
) -> Iterator[str]:
    for name in dict.fromkeys(member.name for member in locked.members):
        if name in locked.pin.family.arm_only and cpu != "aarch64":
            continue
        builds = [member for member in locked.members if member.name == name]
        files = [file for build in builds for file in build.files]
        if files and not any(_runs_on(file, system, cpu) for file in files):
            yield (
                f"has no artifact of {name} {builds[0]} for {platform}, only {', '.join(files)}. "
                f"Pick a version or an index that has one and run {relock}, or drop it from "
                "`platforms`."
            )


def _other_cpus_dependencies(locked: Locked, cpu: str, relock: str) -> Iterator[str]:
    """A lock records one wheel's dependencies for every CPU, though the wheels' own differ."""
    family = locked.pin.family
    present = {member.name for member in locked.members}
    for shim in (member for member in locked.members if member.name == family.cuda_builds):
        required = {project_name(text) for text in shim.requires if "platform_machine" not in text}
        if cpu != "aarch64" and (unusable := sorted(required & set(family.arm_only))):
            yield (
                f"has {shim.name}'s dependencies for aarch64, and {' and '.join(unusable)} cannot "
                f"be installed on {cpu}. No version or index changes that. Lock with Pex on {cpu}, "
                f"or leave {shim.name} out of this resolve and install it in the image."
            )
        # Those GPUs need CUDA 13, so no earlier index has their kernels.
        is_split = any(map(family.has, required)) and cuda_suffix(shim.version) >= "cu130"
        missing = [name for name in family.arm_only if name not in present]
        if cpu == "aarch64" and is_split and missing:
            yield (
                f"has {shim.name}'s dependencies for x86_64, and on aarch64 it also needs "
                f"{' and '.join(missing)}. Add those to `companions`, and run {relock}."
            )
