"""A pin's `platforms`: whether the lock has an artifact for each."""

from __future__ import annotations

from collections.abc import Iterator

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from pants_flashinfer.core.base.findings import Finding, PinError, error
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
    for name in dict.fromkeys(member.name for member in locked.members):
        builds = [member for member in locked.members if member.name == name]
        files = [file for build in builds for file in build.files]
        for platform in pin.platforms:
            if files and not any(_runs_on(file, *parse_platform(platform)) for file in files):
                yield error(
                    pin.place,
                    f"{pin.address}: {pin.lock_path} has no artifact of {name} {builds[0]} for "
                    f"{platform}, only {', '.join(files)}. Pick a version or an index that has "
                    f"one and run {relock}, or drop it from `platforms`.",
                )
